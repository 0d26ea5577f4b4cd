//! Each part is a file, and the first is opened.

#![no_main]

use canvas_formats::Contents;
use canvas_fuzz::{check_info, check_message, parts, write};
use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target};

const FRAMES_READ: usize = 3;

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { canvas_fuzz::mutate(data, size, most, seed) });
fuzz_target!(init: canvas_fuzz::set_up(), |input: &[u8]| -> Corpus { open(input).map_or(Corpus::Reject, |()| Corpus::Keep) });

fn open(input: &[u8]) -> Option<()> {
    let mut parts = parts(input)?;
    let mended = mend_glb(parts[0].1);
    parts[0].1 = mended.as_deref().unwrap_or(parts[0].1);
    let ((_folder, path), mut shares) = (write(&parts)?, Vec::new());
    match canvas_formats::read(&path, &mut |share| shares.push(share)) {
        Ok(contents) => check(&contents),
        Err(error) => check_message(error),
    }
    assert!(shares.is_sorted() && shares.iter().all(|share| (0.0..=1.0).contains(share)), "{shares:?}");
    Some(())
}

/// Lets the JSON of a GLB grow and shrink, unless the stated length of the file is odd.
fn mend_glb(bytes: &[u8]) -> Option<Vec<u8>> {
    let rest = bytes.get(20..).filter(|_| bytes.starts_with(b"glTF") && bytes[8].is_multiple_of(2))?;
    let length = memchr::memmem::find(rest, b"BIN\0").map_or(rest.len(), |at| at.saturating_sub(4));
    Some([&bytes[..12], &(length as u32).to_le_bytes(), &bytes[16..]].concat())
}

fn check(contents: &Contents) {
    check_info(&contents.info);
    contents.warnings.iter().for_each(check_message);
    contents.entries.iter().for_each(|entry| entry.check().unwrap());
    let Some(frames) = &contents.frames else { return };
    for index in 0..frames.count.min(FRAMES_READ) {
        match (frames.read)(index) {
            Ok(entries) => entries.iter().for_each(|entry| entry.check().unwrap()),
            Err(error) => check_message(error),
        }
    }
}
