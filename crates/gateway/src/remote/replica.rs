//! Local copies of an engine's files, and the folder that holds them.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use canvas_system::{
    Janitor,
    files::{FileExt, private_scratch},
};

use super::messages::PIECE_BYTES;

/// Each read starts this far back, which shows whether the file is still the one that was copied.
const OVERLAP: u64 = 1024;

/// Goes when this process does, however that ends.
pub(super) struct Folder {
    folder: tempfile::TempDir,
    _janitor: Option<Janitor>,
}

impl Folder {
    pub fn create(parent: &Path) -> io::Result<Self> {
        let folder = private_scratch("agent-canvas-copies-", parent)?;
        Ok(Self { _janitor: Janitor::over(folder.path()).ok(), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A copy of the start of a file, in a folder of its own that goes with it.
pub(super) struct Replica {
    pub path: PathBuf,
    file: File,
    _folder: tempfile::TempDir,
    pub copied: u64,
    /// How far it should reach.
    pub wanted: u64,
    asked: u64,
    /// The original may have changed, so it is read even if nothing is missing.
    pub is_in_doubt: bool,
    /// The last read failed, or found less than was expected.
    pub has_failed: bool,
    /// It asks for nothing until [`Self::start_over`].
    pub is_resting: bool,
}

/// A read that has been asked for.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub length: usize,
    overlap: usize,
}

impl Replica {
    pub fn create(parent: &Path, original: &Path, wanted: u64) -> io::Result<Self> {
        let folder = tempfile::tempdir_in(parent)?;
        let path = folder.path().join(original.file_name().unwrap_or("recording.mcap".as_ref()));
        Ok(Self {
            file: File::create_new(&path)?,
            path,
            _folder: folder,
            copied: 0,
            wanted,
            asked: 0,
            is_in_doubt: true,
            has_failed: false,
            is_resting: false,
        })
    }

    pub fn missing(&self) -> u64 {
        self.wanted.saturating_sub(self.copied)
    }

    pub fn next_piece(&mut self) -> Option<Piece> {
        if self.is_resting || !std::mem::take(&mut self.is_in_doubt) && self.asked >= self.wanted {
            return None;
        }
        let (offset, from) = (self.asked.saturating_sub(OVERLAP), self.asked);
        self.asked = self.wanted.min(offset + PIECE_BYTES as u64).max(from);
        Some(Piece { offset, length: (self.asked - offset) as usize, overlap: (from - offset) as usize })
    }

    /// Whether a piece follows on from what is here. One that was asked for before a failure may not.
    pub fn awaits(&self, piece: Piece) -> bool {
        !self.is_resting && piece.offset + piece.overlap as u64 == self.copied
    }

    /// Returns whether the original still begins as this copy does.
    pub fn append(&mut self, piece: Piece, bytes: &[u8]) -> io::Result<bool> {
        let mut tail = vec![0; piece.overlap];
        self.file.read_exact_at(&mut tail, piece.offset)?;
        let Some(new) = bytes.strip_prefix(tail.as_slice()) else { return Ok(false) };
        self.file.write_all_at(new, self.copied)?;
        (self.copied, self.has_failed) = (self.copied + new.len() as u64, false);
        if bytes.len() != piece.length {
            self.fail();
        }
        Ok(true)
    }

    pub fn fail(&mut self) {
        (self.has_failed, self.is_resting) = (true, true);
    }

    /// Forgets the reads that are on their way.
    pub fn start_over(&mut self) {
        (self.asked, self.is_in_doubt, self.is_resting) = (self.copied, true, false);
    }
}
