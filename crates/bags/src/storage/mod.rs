//! A log's files as blocks of messages.

mod locate;
mod mcap;
mod message;
mod sqlite;
pub(crate) mod unpack;

use std::{collections::BTreeSet, path::Path, sync::Arc};

pub use locate::{files_of, is_log};
pub(crate) use message::{HEAD_BYTES, Message, Spot, Want};

use crate::{
    Result,
    topic::{Topic, Topics},
    warnings::Warnings,
};

pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// Of the files without an index, so many are looked through when a log opens.
const WALKED_AT_FIRST: usize = 2;

pub(crate) type Wants<'a> = &'a dyn Fn(&Topic) -> Want;

/// What a log's files add to as they are read.
#[derive(Default)]
pub(crate) struct Catalog {
    pub topics: Topics,
    pub warnings: Warnings,
    pub compressions: BTreeSet<String>,
    /// Something is missing from it.
    pub is_incomplete: bool,
    /// About how many bytes have been read or unpacked.
    pub work: u64,
}

impl Catalog {
    fn lacks(&mut self, file: &str, cause: impl AsRef<str>) {
        self.is_incomplete = true;
        self.warnings.add(file, cause);
    }
}

/// One file of a log.
trait Part: Send {
    /// How many blocks have been found.
    fn blocks(&self) -> usize;
    /// Finds a bounded number more. Returns false if there was nowhere left to look.
    fn discover(&mut self, _: &mut Catalog) -> bool {
        false
    }
    /// The ids of the topics that an index says a block holds.
    fn topics(&self, _block: usize) -> Vec<usize> {
        Vec::new()
    }
    /// Adds the block's messages, as far as it can be read.
    fn read(&mut self, block: usize, wants: Wants, catalog: &mut Catalog, found: &mut Vec<Message>) -> Result<()>;
    /// The first and last log time, if they are known. With no messages, the first is the greater.
    fn times(&self) -> Option<(u64, u64)>;
    /// Messages by topic, if the file tells them without being read.
    fn counts(&self) -> Option<Vec<(Arc<Topic>, u64)>>;
}

/// Of a block among a log's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position {
    part: usize,
    block: usize,
}

impl Position {
    pub fn next(self) -> Self {
        Self { block: self.block + 1, ..self }
    }
}

pub(crate) struct Store {
    pub name: String,
    /// On disk.
    pub bytes: u64,
    pub catalog: Catalog,
    /// With the names that warnings give them.
    parts: Vec<(String, Box<dyn Part>)>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let locate::Log { name, files, is_bag } = locate::log(path)?;
        let mut store = Self { name, bytes: 0, catalog: Catalog::default(), parts: Vec::new() };
        let (mut failure, mut walked) = (None, 0);
        for file in files {
            let label = file.file_name().filter(|_| is_bag).unwrap_or_default().to_string_lossy().into_owned();
            match locate::part(&file, &label, &mut store.catalog) {
                Ok(mut part) => {
                    walked += usize::from(walked < WALKED_AT_FIRST && part.discover(&mut store.catalog));
                    store.bytes += file.metadata().map_or(0, |file| file.len());
                    store.parts.push((label, part));
                }
                Err(cause) => {
                    store.catalog.lacks(&label, format!("it is left out: {cause}"));
                    failure.get_or_insert(if is_bag { format!("{label}: {cause}") } else { cause });
                }
            }
        }
        if store.parts.is_empty() { Err(failure.unwrap_or("the bag names no files".into())) } else { Ok(store) }
    }

    /// The blocks that have been found, in order.
    pub fn positions(&self) -> Vec<Position> {
        let counts = self.parts.iter().map(|(_, part)| part.blocks()).enumerate();
        counts.flat_map(|(part, count)| (0..count).map(move |block| Position { part, block })).collect()
    }

    /// The first block at or after `from`.
    pub fn seek(&mut self, mut from: Position) -> Option<Position> {
        loop {
            let (_, part) = self.parts.get_mut(from.part)?;
            if from.block < part.blocks() {
                return Some(from);
            }
            if !part.discover(&mut self.catalog) {
                from = Position { part: from.part + 1, block: 0 };
            }
        }
    }

    pub fn topics_at(&self, at: Position) -> Vec<usize> {
        self.parts[at.part].1.topics(at.block)
    }

    pub fn read(&mut self, at: Position, wants: Wants) -> Vec<Message> {
        let ((label, part), mut found) = (&mut self.parts[at.part], Vec::new());
        if let Err(cause) = part.read(at.block, wants, &mut self.catalog, &mut found) {
            self.catalog.lacks(label, format!("{cause}; some messages are left out"));
        }
        found
    }

    /// The first and last log time, if every file tells them.
    pub fn times(&self) -> Option<(u64, u64)> {
        let mut all = self.parts.iter().map(|(_, part)| part.times());
        let times = all.try_fold((u64::MAX, 0), |(first, last), part| Some((first.min(part?.0), last.max(part?.1))));
        times.filter(|(first, last)| first <= last)
    }

    pub fn counts(&self) -> Option<Vec<(Arc<Topic>, u64)>> {
        Some(self.parts.iter().map(|(_, part)| part.counts()).collect::<Option<Vec<_>>>()?.concat())
    }
}
