//! Decompression, within limits.

use std::io::{self, BufRead, Read, Write};

use tempfile::NamedTempFile;

use crate::Result;

/// Of a chunk or a message.
pub(crate) const LARGEST: u64 = 1 << 30;
/// Anything may unpack to this much, as a few blank images do.
const ALWAYS_ALLOWED: u64 = 128 << 20;
const GREATEST_RATIO: u64 = 1000;
/// A stated size is believed ahead only up to this.
const LIKELY_RATIO: u64 = 8;
const GREATEST_FILE_RATIO: u64 = 200;
const LARGEST_FILE: u64 = 64 << 30;

pub(super) fn decoder<'a>(compression: &str, packed: impl BufRead + 'a) -> Result<Box<dyn Read + 'a>> {
    let failed = |error: io::Error| error.to_string();
    Ok(match compression {
        "zstd" => Box::new(zstd::Decoder::with_buffer(packed).map_err(failed)?),
        "lz4" => Box::new(lz4::Decoder::new(packed).map_err(failed)?),
        "gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        other => return Err(format!("the compression {other:?} is not read")),
    })
}

/// What can be unpacked, and whether that is all. It stops one byte past the `stated` size.
pub(super) fn leading(compression: &str, packed: &[u8], stated: Option<u64>) -> Result<(Vec<u8>, bool)> {
    let most = (packed.len() as u64 * GREATEST_RATIO).clamp(ALWAYS_ALLOWED, LARGEST);
    let too_large = || format!("{} bytes unpack to more than the limit of {} MiB", packed.len(), most >> 20);
    if stated.is_some_and(|stated| stated > most) {
        return Err(too_large());
    }
    // In one step zstd needs no window of its own.
    let likely = stated.filter(|stated| *stated <= packed.len() as u64 * LIKELY_RATIO).unwrap_or(0) as usize;
    if let Some(Ok(bytes)) = (compression == "zstd" && likely > 0).then(|| zstd::bulk::decompress(packed, likely)) {
        return Ok((bytes, true));
    }
    let mut bytes = Vec::with_capacity(likely);
    let is_whole = decoder(compression, packed)?.take(stated.unwrap_or(most) + 1).read_to_end(&mut bytes).is_ok();
    if bytes.len() as u64 > most {
        return Err(too_large());
    }
    bytes.shrink_to_fit();
    Ok((bytes, is_whole))
}

pub(crate) fn whole(compression: &str, packed: &[u8]) -> Result<Vec<u8>> {
    let (bytes, is_whole) = leading(compression, packed, None)?;
    is_whole.then_some(bytes).ok_or_else(|| format!("its {compression} data is damaged"))
}

/// A compressed file cannot be read in place. Returns a temporary copy, and whether that is all of it.
pub(super) fn to_file(compression: &str, packed: std::fs::File) -> Result<(NamedTempFile, bool)> {
    let failed = |error: io::Error| format!("it cannot be unpacked to a temporary file: {error}");
    let length = packed.metadata().map_err(failed)?.len();
    let most = length.saturating_mul(GREATEST_FILE_RATIO).clamp(2 * ALWAYS_ALLOWED, LARGEST_FILE);
    let mut decoder = decoder(compression, io::BufReader::with_capacity(1 << 17, packed))?;
    let (mut copy, mut buffer, mut written) = (NamedTempFile::new().map_err(failed)?, vec![0; 1 << 17], 0);
    loop {
        match decoder.read(&mut buffer) {
            Ok(count @ 1..) if written + count as u64 <= most => {
                copy.write_all(&buffer[..count]).map_err(failed)?;
                written += count as u64;
            }
            Ok(1..) => return Err(format!("it unpacks to more than the limit of {} MiB; unpack it first", most >> 20)),
            end => return Ok((copy, end.is_ok())),
        }
    }
}
