//! The one way to write a file: whatever fails or is killed, its name holds all that it held or all that is new.
//!
//! Missing folders are made. A read-only file is refused, and a link is replaced, not followed. Errors name the file.

mod draft;
mod nameless;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
pub use draft::Draft;

/// The file keeps its permissions.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_whole(path, |file| file.write_all(bytes.as_ref()))
}

/// As [`write`], for what is too large to hold.
pub fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    complete(Draft::new(path)?, path, fill)
}

/// Only its owner can read the file, from its first byte.
pub fn write_private(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    complete(Draft::private(path)?, path, |file| file.write_all(bytes.as_ref()))
}

/// Makes a file that will grow, and replaces none. Where the system allows, it is never seen without its `start`.
pub fn begin(path: &Path, start: &[u8]) -> io::Result<File> {
    if let Some(mut file) = std::path::absolute(path)?.parent().and_then(|folder| nameless::create(folder, 0o666)) {
        return file.write_all(start).and_then(|()| nameless::link(&file, path)).map(|()| file);
    }
    let mut file = File::create_new(path)?;
    file.write_all(start).inspect_err(|_| _ = std::fs::remove_file(path)).map(|()| file)
}

fn complete(draft: Draft, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut file = BufWriter::new(draft.file());
    fill(&mut file).and_then(|()| file.flush()).with_context(|| path.display().to_string())?;
    drop(file);
    draft.keep().map(drop)
}
