//! Unpacks gzip, within bounds.

use std::io::{BufRead, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use crate::error::{Result, ensure, fault};

/// Real data packs 3 to 20 times. Small files may pack far better, as an empty map does.
const MOST_RATIO: u64 = 100;
const LIMIT_BYTES: (u64, u64) = (256 << 20, 4 << 30);
const STEP_BYTES: u64 = 1 << 22;

pub(crate) fn recognises(head: &[u8]) -> bool {
    matches!(head, [0x1f, 0x8b, 8, ..0x20, ..])
}

/// Joins every member of the stream. `report` is given the number of packed bytes read.
pub(crate) fn unpack(packed: impl BufRead, length: u64, mut report: impl FnMut(u64)) -> Result<Vec<u8>> {
    let limit = length.saturating_mul(MOST_RATIO).clamp(LIMIT_BYTES.0, LIMIT_BYTES.1);
    let (mut packed, mut bytes) = (packed.take(length), Vec::new());
    loop {
        let mut member = GzDecoder::new(&mut packed);
        loop {
            let outcome = (&mut member).take(STEP_BYTES).read_to_end(&mut bytes);
            let at = length - member.get_ref().limit();
            let count = outcome.map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => fault!("byte {at}: the gzip stream is cut short"),
                _ => fault!("byte {at}: the gzip stream is damaged: {error}"),
            })?;
            ensure!(
                bytes.len() as u64 <= limit,
                "the gzip stream unpacks to more than {} MiB, the limit for its size; unpack it with gunzip first",
                limit >> 20
            );
            report(at);
            if (count as u64) < STEP_BYTES {
                break;
            }
        }
        if !skip_padding(&mut packed)? {
            ensure!(!bytes.is_empty(), "the gzip stream is empty");
            return Ok(bytes);
        }
    }
}

/// Passes over the zeros that fill a last block, and says whether anything follows.
fn skip_padding(packed: &mut impl BufRead) -> Result<bool> {
    loop {
        let ahead = packed.fill_buf()?;
        match ahead.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => packed.consume(zeros),
        }
    }
}
