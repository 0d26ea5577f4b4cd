//! Reads text files, gzipped or not.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use flate2::bufread::MultiGzDecoder;
use serde::de::DeserializeOwned;

use crate::SimError;

const MAX_BYTES: u64 = 1 << 30;

/// The file's text, without any byte-order mark.
pub fn read(path: &Path) -> Result<String, SimError> {
    let bytes = unpack(path).map_err(|cause| SimError::new(path, cause))?;
    let mut text = String::from_utf8(bytes).map_err(|_| SimError::new(path, "the file is not UTF-8 text"))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.trim().is_empty() { Err(SimError::new(path, "the file is empty")) } else { Ok(text) }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, SimError> {
    serde_json::from_str(&read(path)?).map_err(|cause| SimError::new(path, cause))
}

fn unpack(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = BufReader::new(File::open(path)?);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let source: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(io::Error::other("the text is longer than the limit of 1 GiB"));
    }
    Ok(bytes)
}
