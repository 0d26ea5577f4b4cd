//! A fuzzer's input is a series of named parts. The tests include this file, to save what they read as seeds.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::Read,
    path::Path,
};

/// Ends each part.
pub const SEPARATOR: &[u8] = b"\n=====\n";
const LARGEST: usize = 32 << 10;

pub fn part(name: &str, bytes: &[u8]) -> Vec<u8> {
    [name.as_bytes(), b"\n", bytes, SEPARATOR].concat()
}

/// Does nothing unless `FUZZ_SEEDS` names a folder.
pub fn save(input: &[u8]) {
    if let Some(seeds) = std::env::var_os("FUZZ_SEEDS").filter(|_| input.len() <= LARGEST) {
        let name = format!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(input));
        std::fs::write(Path::new(&seeds).join(name), input).unwrap();
    }
}

/// Saves a file or folder, and all else in the temporary folder that holds it.
pub fn save_files(opened: &Path) {
    let is_top = |path: &&Path| path.parent() == Some(&std::env::temp_dir());
    let Some(top) = opened.ancestors().find(is_top).filter(|_| std::env::var_os("FUZZ_SEEDS").is_some()) else {
        return;
    };
    let root = if top == opened { top.parent().unwrap() } else { top };
    // Damage to a gzip stream never gets past its checksum, so there is an unpacked copy too.
    for unpack in [false, true] {
        let (mut input, mut paths) = (Vec::new(), vec![top.to_owned(), opened.to_owned()]);
        while let Some(path) = paths.pop() {
            paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
            let is_small_file = path.metadata().is_ok_and(|one| one.is_file() && one.len() <= LARGEST as u64);
            if if input.is_empty() { is_small_file || path.is_dir() } else { is_small_file && path != opened } {
                let name = path.strip_prefix(root).unwrap().to_string_lossy() + if is_small_file { "" } else { "/" };
                let (bytes, mut unpacked) = (std::fs::read(&path).unwrap_or_default(), Vec::new());
                let mut stream = flate2::read::GzDecoder::new(&*bytes).take(LARGEST as u64);
                let is_unpacked = unpack && stream.read_to_end(&mut unpacked).is_ok();
                input.extend(part(&name, if is_unpacked { &unpacked } else { &bytes }));
            } else if input.is_empty() {
                return;
            }
        }
        save(&input);
    }
}
