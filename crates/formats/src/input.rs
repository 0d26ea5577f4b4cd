//! Opening files.

use std::{fs::File, io::Read, path::Path};

use crate::error::{Result, ensure};

/// Refuses pipes and devices before opening them, since they may block or never end.
fn open_regular(path: &Path) -> Result<(File, u64)> {
    let metadata = path.metadata()?;
    ensure!(!metadata.is_dir(), "this is a folder, not a file");
    ensure!(metadata.is_file(), "this is not a regular file");
    ensure!(metadata.len() > 0, "the file is empty");
    Ok((File::open(path)?, metadata.len()))
}

pub(crate) fn read_whole(path: &Path) -> Result<Vec<u8>> {
    let (file, length) = open_regular(path)?;
    let mut bytes = Vec::new();
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
