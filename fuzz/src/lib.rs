//! What the fuzzers share: inputs as files, mutations of numbers, and what must hold of every message.

mod numbers;
pub mod seed;

use std::{
    path::{Component, Path, PathBuf},
    sync::LazyLock,
};

pub use numbers::mutate;
use tempfile::TempDir;

/// libFuzzer sees a large allocation only through a sanitizer, so the system is told to refuse it.
const MOST_MEMORY: u64 = 3 << 29;
const MOST_PARTS: usize = 48;
const LONGEST_MESSAGE: usize = 2000;

/// A run keeps to one parser by how the first part's name ends.
static ENDINGS: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_ENDINGS").unwrap_or_default());

pub type Part<'a> = (&'a str, &'a [u8]);

pub fn set_up() {
    // libFuzzer's hook would also abort on a library's panic that our code turns into an error.
    drop(std::panic::take_hook());
    rlimit::Resource::DATA.set(MOST_MEMORY, MOST_MEMORY).ok();
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// At least one part, or `None` if the input is for another parser.
pub fn parts(input: &[u8]) -> Option<Vec<Part<'_>>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for end in memchr::memmem::find_iter(input, seed::SEPARATOR).chain([input.len()]).take(MOST_PARTS) {
        let mut halves = input[start..end].splitn(2, |byte| *byte == b'\n');
        parts.extend(halves.next().and_then(|name| str::from_utf8(name).ok()).zip(halves.next()));
        start = end + seed::SEPARATOR.len();
    }
    let name = parts.first()?.0.to_lowercase();
    ENDINGS.split(',').any(|ending| name.ends_with(ending)).then_some(parts)
}

/// Writes the parts to a folder of their own, and returns the path of the first.
pub fn write(parts: &[Part]) -> Option<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in parts {
        let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        let path = (stays_inside && name.len() < 200).then(|| folder.path().join(name))?;
        if let Some((parent, _)) = name.rsplit_once('/') {
            std::fs::create_dir_all(folder.path().join(parent)).ok()?;
        }
        if !name.ends_with('/') {
            std::fs::write(path, bytes).ok()?;
        }
    }
    let first = folder.path().join(parts[0].0);
    Some((folder, first))
}

/// An error or a warning is one line that is safe to print.
#[track_caller]
pub fn check_message(message: impl ToString) {
    let message = message.to_string();
    assert!(!message.is_empty() && !message.contains(char::is_control), "not one line: {message:?}");
    assert!(message.len() <= LONGEST_MESSAGE, "too long: {message}");
}

#[track_caller]
pub fn check_info(info: &canvas_model::WorldInfo) {
    info.check().unwrap();
    assert!(info.bounds.is_some_and(|bounds| bounds.min.cmple(bounds.max).all()), "{:?}", info.bounds);
}
