//! A fuzzer's input is a series of named parts. The tests include this file, to save what they read as seeds.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::Read,
    path::{Path, PathBuf},
};

use flate2::read::GzDecoder;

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
    let top = opened.ancestors().find(|path| path.parent() == Some(&std::env::temp_dir()));
    let Some(top) = top.filter(|_| std::env::var_os("FUZZ_SEEDS").is_some()) else { return };
    let root = if top == opened { top.parent().unwrap() } else { top };
    let paths: Vec<_> =
        [opened.into()].into_iter().chain(files(top).into_iter().filter(|path| path != opened)).collect();
    // Damage to a gzip stream never gets past its checksum, so there is an unpacked copy too.
    for unpack in [false, true] {
        let named = |path: &PathBuf| {
            let name = path.strip_prefix(root).unwrap().to_string_lossy() + if path.is_dir() { "/" } else { "" };
            let bytes = if path.is_file() { std::fs::read(path).unwrap() } else { Vec::new() };
            let mut unpacked = Vec::new();
            let is_unpacked = unpack && GzDecoder::new(&*bytes).take(LARGEST as u64).read_to_end(&mut unpacked).is_ok();
            part(&name, if is_unpacked { &unpacked } else { &bytes })
        };
        save(&paths.iter().flat_map(named).collect::<Vec<_>>());
    }
}

fn files(path: &Path) -> Vec<PathBuf> {
    path.read_dir().map_or(vec![path.into()], |all| all.flat_map(|one| files(&one.unwrap().path())).collect())
}
