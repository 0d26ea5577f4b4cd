//! How far a stream is recorded: a file in the home with a line of JSON for each acknowledgement.
//!
//! A line is written after the rows that it covers, and the last whole line counts. So it holds for all of a stream's
//! recordings at once, wherever the engine is killed: what a recording has beyond its length here is sent again.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{ErrorKind, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, bail};
use canvas_files::Draft;
use canvas_model::WorldInfo;
use serde::{Deserialize, Serialize};

use super::stalled::Stalled;

/// Beyond this, the file starts again from its last line.
const LONGEST: usize = 1 << 20;
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub seq: u64,
    /// By the worker's number for each.
    pub open: BTreeMap<u64, Extent>,
    /// Worlds that are no longer recorded, as the worker has been told.
    pub dropped: BTreeSet<u64>,
    /// Those of them that go on when the disk has room.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stalled: BTreeMap<u64, Stalled>,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    checkpoint: &'a Checkpoint,
}

/// The first release's lines state none.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Extent {
    pub info: WorldInfo,
    /// Relative to the home, which may move.
    pub recording: PathBuf,
    pub bytes: u64,
}

pub(super) struct Journal {
    path: PathBuf,
    /// With its length. `None` before the first line, and after a failed one.
    file: Option<(File, usize)>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Result<(Self, Checkpoint)> {
        let text = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            text => text.with_context(|| path.display().to_string())?,
        };
        let lines = || text.rsplit(|byte| *byte == b'\n');
        let stated = lines().find_map(|line| serde_json::from_slice::<Versioned>(line).ok()?.version);
        if let Some(newer) = stated.filter(|stated| *stated > VERSION) {
            bail!("{}: it is of version {newer}, which needs a newer Agent Canvas", path.display());
        }
        let last = lines().find_map(|line| serde_json::from_slice(line).ok());
        Ok((Self { path, file: None }, last.unwrap_or_default()))
    }

    pub fn write(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let line = serde_json::to_string(&Line { version: VERSION, checkpoint })? + "\n";
        let Some((mut file, length)) = self.file.take().filter(|(_, length)| *length < LONGEST) else {
            return self.start_again(&line);
        };
        file.write_all(line.as_bytes()).with_context(|| self.path.display().to_string())?;
        self.file = Some((file, length + line.len()));
        Ok(())
    }

    fn start_again(&mut self, line: &str) -> Result<()> {
        let draft = Draft::new(&self.path)?;
        draft.file().write_all(line.as_bytes()).with_context(|| self.path.display().to_string())?;
        self.file = Some((draft.keep()?, line.len()));
        Ok(())
    }

    /// Leaves only this line.
    pub fn compact(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.file = None;
        self.write(checkpoint)
    }
}
