//! LZF decompression, whose output grows with what the stream holds rather than with what a header claims.

use crate::{
    error::{Result, ensure, fault},
    slab::Slab,
};

/// It unpacks to at most 88 times this.
const BLOCK_BYTES: u64 = 1 << 18;
const LONGEST_RUN: usize = 33;
const FARTHEST_REFERENCE: usize = 1 << 13;

/// Hands `keep` the output a piece at a time.
pub fn decompress(packed: &Slab, size: usize, mut keep: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut output, mut read, mut total) = (Vec::new(), 0, 0);
    while read < packed.len() {
        let (block, known) = (packed.read(read..read + BLOCK_BYTES)?, output.len());
        let spare = if read + BLOCK_BYTES < packed.len() { LONGEST_RUN } else { 0 };
        read += (block.len() - unpack_runs(&block, spare, &mut output)?) as u64;
        total += output.len() - known;
        ensure!(total <= size, "the compressed data holds more than the {size} bytes that it claims");
        keep(&output[known..])?;
        output.drain(..output.len().saturating_sub(FARTHEST_REFERENCE));
    }
    ensure!(total == size, "the compressed data holds {total} of the {size} bytes that it claims");
    Ok(())
}

/// Stops within `spare` bytes of the end, where a run may go on in the next block. Returns how many are left.
fn unpack_runs(mut stream: &[u8], spare: usize, output: &mut Vec<u8>) -> Result<usize> {
    let cut_short = || fault!("the compressed data ends inside a run");
    while stream.len() > spare
        && let Some(&control) = stream.split_off_first()
    {
        let (run, low_bits) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if run == 0 {
            output.extend_from_slice(stream.split_off(..=low_bits).ok_or_else(cut_short)?);
        } else {
            let mut next = || stream.split_off_first().map(|byte| usize::from(*byte)).ok_or_else(cut_short);
            let length = 2 + if run == 7 { run + next()? } else { run };
            let distance = (low_bits << 8) + next()? + 1;
            ensure!(distance <= output.len(), "the compressed data refers to bytes before its start");
            // A run may overlap the bytes that it writes.
            let (start, end) = (output.len() - distance, output.len() + length);
            while output.len() < end {
                output.extend_from_within(start..output.len().min(start + end - output.len()));
            }
        }
    }
    Ok(stream.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decompress(stream: &[u8], size: usize) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        let keep = |bytes: &[u8]| Ok(std::io::Write::write_all(&mut output, bytes)?);
        super::decompress(&Slab::Held(stream.into()), size, keep).map(|()| output)
    }

    #[test]
    fn runs_and_references_cross_blocks() {
        let stream = [2, b'a', b'b', b'c', 1 << 5, 2, 0, b'd', 0, b'e', 1 << 5, 7].repeat(100_000);
        assert!(decompress(&stream, 1_100_000).unwrap() == b"abcabcdeabc".repeat(100_000));
    }

    #[test]
    fn short_and_long_runs_may_overlap_their_output() {
        let stream = [2, b'a', b'b', b'c', 2 << 5, 2, 7 << 5, 1, 0];
        assert_eq!(decompress(&stream, 17).unwrap(), b"abcabcaaaaaaaaaaa");
        assert!(decompress(&[1 << 5, 0], 3).unwrap_err().0.contains("before its start"));
    }
}
