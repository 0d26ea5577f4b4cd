//! How far a stream is recorded: a file in the home with a line of JSON for each acknowledgement.
//!
//! A line is written after the rows that it covers, and the last whole line counts. So it holds for all of a stream's
//! recordings at once, wherever the engine is killed: what a recording has beyond its length here is sent again.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use canvas_model::WorldInfo;
use serde::{Deserialize, Serialize};

/// Beyond this, the file starts again from its last line.
const LONGEST: usize = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    pub seq: u64,
    /// By the worker's number for each.
    pub open: BTreeMap<u64, Extent>,
    /// Worlds that are no longer recorded, as the worker has been told.
    pub dropped: BTreeSet<u64>,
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
        let last = text.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice(line).ok());
        Ok((Self { path, file: None }, last.unwrap_or_default()))
    }

    pub fn write(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let line = serde_json::to_string(checkpoint)? + "\n";
        let file = match self.file.take().filter(|(_, length)| *length < LONGEST) {
            Some((mut file, length)) => file.write_all(line.as_bytes()).map(|()| (file, length + line.len())),
            None => replace(&self.path, &line).map(|file| (file, line.len())),
        };
        self.file = Some(file.with_context(|| self.path.display().to_string())?);
        Ok(())
    }

    /// Leaves only this line.
    pub fn compact(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.file = None;
        self.write(checkpoint)
    }
}

fn replace(path: &Path, line: &str) -> std::io::Result<File> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    let draft = path.with_extension("new");
    let mut file = File::create(&draft)?;
    file.write_all(line.as_bytes())?;
    std::fs::rename(draft, path).map(|()| file)
}
