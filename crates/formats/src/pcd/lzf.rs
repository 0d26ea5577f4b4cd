//! LZF decompression, whose output grows with what the stream holds rather than with what a header claims.

use crate::error::{Result, ensure, fault};

pub fn decompress(mut stream: &[u8], size: usize) -> Result<Vec<u8>> {
    let cut_short = || fault!("the compressed data ends inside a run");
    let mut output = Vec::new();
    while let Some(&control) = stream.split_off_first() {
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
        ensure!(output.len() <= size, "the compressed data holds more than the {size} bytes that it claims");
    }
    ensure!(output.len() == size, "the compressed data holds {} of the {size} bytes that it claims", output.len());
    Ok(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_runs_may_overlap_their_output() {
        let stream = [2, b'a', b'b', b'c', 2 << 5, 2, 7 << 5, 1, 0];
        assert_eq!(decompress(&stream, 17).unwrap(), b"abcabcaaaaaaaaaaa");
        assert!(decompress(&[1 << 5, 0], 3).unwrap_err().0.contains("before its start"));
    }
}
