//! MCAP files: by their summary if that is complete, and else by walking their records.

mod block;
mod source;
mod summary;
mod walk;

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    sync::Arc,
};

use mcap::records::op;
pub(crate) use source::Source;
use source::{RECORD_HEAD, record_head};

use super::{Catalog, Message, Part, Wants};
use crate::{Result, cursor::Cursor, schema::Schema, topic::Topic};

/// A larger uncompressed chunk is walked like the rest of the file, and so is never in memory at once.
const LARGEST_PLAIN_CHUNK: u64 = 128 << 20;

/// A chunk, or a run of records outside any.
#[derive(Clone, Default)]
struct Block {
    start: u64,
    end: u64,
    is_chunk: bool,
    /// A chunk's message indexes lie from `end` to here.
    indexes_end: u64,
    /// Those that it has indexes for.
    channels: Vec<u16>,
    /// Its schemas and channels have been taken in.
    is_loaded: bool,
}

pub(super) struct McapFile {
    source: Arc<Source>,
    label: String,
    schemas: HashMap<u16, Arc<Schema>>,
    channels: HashMap<u16, Arc<Topic>>,
    /// By the schema that is not known yet: channels, with their topics and encodings.
    awaiting: HashMap<u16, BTreeMap<u16, (String, String)>>,
    blocks: Vec<Block>,
    /// Of the blocks found.
    times: (u64, u64),
    statistics: Option<summary::Statistics>,
    /// Where the search for blocks goes on.
    unwalked: Option<u64>,
    /// The blocks before this one have had their turn. Others are read out of turn, for a sample.
    reached: usize,
    /// The blocks before this one have been searched for channels.
    searched: usize,
    /// The block that was last read, and those that were last unpacked together.
    previous: usize,
    ahead: std::ops::Range<usize>,
}

impl McapFile {
    pub fn open(file: File, label: &str, catalog: &mut Catalog) -> Result<Self> {
        let source = Arc::new(Source::new(file)?);
        let start = mcap::MAGIC.len() as u64;
        let head = record_head(&mut Cursor::new(&source.read(start, RECORD_HEAD)?));
        if !head.is_ok_and(|(opcode, length)| opcode == op::HEADER && length <= source.length - start - RECORD_HEAD) {
            return Err(format!("byte {start}: the file is damaged or cut short in its header"));
        }
        let mut file = Self {
            source,
            label: label.into(),
            schemas: HashMap::from([(0, Arc::new(Schema::new("", "", &[])))]),
            channels: HashMap::new(),
            blocks: Vec::new(),
            times: (u64::MAX, 0),
            statistics: None,
            unwalked: Some(start),
            reached: 0,
            searched: 0,
            previous: 0,
            ahead: 0..0,
            awaiting: HashMap::new(),
        };
        if let Err(cause) = file.read_summary(catalog) {
            file.statistics = None;
            catalog.warnings.add(label, format!("its index is passed over: {cause}"));
        }
        Ok(file)
    }

    /// Takes in a schema or a channel.
    fn declare(&mut self, opcode: u8, body: &[u8], catalog: &mut Catalog) -> Result<()> {
        let mut body = Cursor::new(body);
        let id = body.u16()?;
        let schema = if opcode == op::SCHEMA { id } else { body.u16()? };
        if opcode == op::SCHEMA && !self.schemas.contains_key(&id) {
            self.schemas.insert(id, Arc::new(Schema::new(&body.text()?, &body.text()?, body.sized()?)));
        } else if opcode == op::CHANNEL && !self.channels.contains_key(&id) {
            self.awaiting.entry(schema).or_default().insert(id, (body.text()?, body.text()?));
        }
        if let Some(known) = self.schemas.get(&schema) {
            for (id, (name, encoding)) in self.awaiting.remove(&schema).unwrap_or_default() {
                self.channels.insert(id, catalog.topics.add(name, encoding, known.clone()));
            }
        }
        Ok(())
    }

    fn cover(&mut self, (first, last): (u64, u64)) {
        self.times = (self.times.0.min(first), self.times.1.max(last));
    }
}

impl Part for McapFile {
    fn blocks(&self) -> usize {
        self.blocks.len()
    }

    fn discover(&mut self, catalog: &mut Catalog) -> bool {
        let Some(start) = self.unwalked.take() else { return false };
        if let Err(cause) = self.walk(start, catalog) {
            catalog.lacks(&self.label, format!("{cause}; it opens as far as it goes"));
        }
        true
    }

    fn topics(&self, block: usize) -> Vec<usize> {
        // A channel that is not known yet stands for a topic of its own.
        let id =
            |channel: &u16| self.channels.get(channel).map_or(usize::MAX - usize::from(*channel), |topic| topic.id);
        self.blocks[block].channels.iter().map(id).collect()
    }

    fn read(&mut self, block: usize, wants: Wants, catalog: &mut Catalog, found: &mut Vec<Message>) -> Result<()> {
        self.read_block(block, wants, catalog, found)
    }

    fn times(&self) -> Option<(u64, u64)> {
        if self.unwalked.is_none() { Some(self.times) } else { self.statistics.as_ref().map(|all| all.times) }
    }

    fn counts(&self) -> Option<Vec<(Arc<Topic>, u64)>> {
        let summary::Statistics { messages, counts, .. } = self.statistics.as_ref()?;
        let total = counts.iter().try_fold(0_u64, |total, (_, count)| total.checked_add(*count));
        total.filter(|total| total == messages)?;
        counts.iter().map(|(channel, count)| Some((self.channels.get(channel)?.clone(), *count))).collect()
    }
}
