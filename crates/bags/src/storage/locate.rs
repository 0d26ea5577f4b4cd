//! Which files make up a log, and what kind each is.

use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{Catalog, Part, ZSTD_MAGIC, mcap::McapFile, sqlite::SqliteFile, unpack};
use crate::{Result, topic::path_of};

const METADATA: &str = "metadata.yaml";
const METADATA_KEY: &str = "rosbag2_bagfile_information";
const LARGEST_METADATA: u64 = 16 << 20;
const SNIFFED: u64 = 4096;
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mcap,
    Sqlite,
    Metadata,
}

fn open(path: &Path) -> Result<File> {
    if !path.metadata().map_err(|error| error.to_string())?.is_file() {
        return Err("not a regular file".into());
    }
    File::open(path).map_err(|error| error.to_string())
}

/// Up to `most` bytes, or as many as can be read.
fn start(source: impl Read, most: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    source.take(most).read_to_end(&mut bytes).ok();
    bytes
}

/// A file's kind, and how it is compressed as a whole.
fn sniff(path: &Path) -> Result<(Kind, Option<&'static str>)> {
    let mut head = start(open(path)?, SNIFFED);
    let magics = [("zstd", ZSTD_MAGIC), ("gzip", b"\x1f\x8b")];
    let compression = magics.into_iter().find(|(_, magic)| head.starts_with(magic)).map(|(name, _)| name);
    if let Some(compression) = compression {
        head = start(unpack::decoder(compression, BufReader::new(open(path)?.take(1 << 20)))?, SNIFFED);
    }
    let is_key = |line: &str| line.trim_start_matches(['\u{feff}', '{', '"', ' ']).starts_with(METADATA_KEY);
    let kind = match () {
        _ if head.starts_with(::mcap::MAGIC) => Kind::Mcap,
        _ if head.starts_with(SQLITE_MAGIC) => Kind::Sqlite,
        _ if compression.is_none() && String::from_utf8_lossy(&head).lines().any(is_key) => Kind::Metadata,
        _ if head.is_empty() => return Err("the file is empty".into()),
        _ => return Err("byte 0: this is neither an MCAP file nor a SQLite bag".into()),
    };
    Ok((kind, compression))
}

/// Whether this is an MCAP or SQLite file, compressed or not, or a bag's folder or its `metadata.yaml`.
pub fn is_log(path: &Path) -> bool {
    match path.is_dir() {
        true => has_metadata(path) || !numbered_files(path).is_empty(),
        false => sniff(path).is_ok(),
    }
}

fn has_metadata(folder: &Path) -> bool {
    matches!(sniff(&folder.join(METADATA)), Ok((Kind::Metadata, _)))
}

/// The files `NAME_0.db3`, `NAME_1.db3` and so on, all that a recorder which was killed leaves.
fn numbered_files(folder: &Path) -> Vec<PathBuf> {
    let parse = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.trim_end_matches(".zstd");
        let (stem, number) = name.strip_suffix(".db3").or(name.strip_suffix(".mcap"))?.rsplit_once('_')?;
        Some((number.parse::<u32>().ok()?, stem.to_owned(), path))
    };
    let mut files: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().filter_map(|one| parse(one.path())).collect();
    files.sort();
    // A file that was being compressed is there twice, and whole only under its shorter name.
    files.dedup_by(|a, b| (a.0, &a.1) == (b.0, &b.1));
    let is_one_bag =
        files.first().is_some_and(|(number, ..)| *number == 0) && files.iter().all(|(_, stem, _)| *stem == files[0].1);
    files.into_iter().filter(|_| is_one_bag).map(|(.., path)| path).collect()
}

fn listed_files(metadata: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Metadata {
        rosbag2_bagfile_information: Information,
    }
    #[derive(Deserialize)]
    struct Information {
        relative_file_paths: Vec<PathBuf>,
    }
    let text = start(open(metadata)?, LARGEST_METADATA);
    let parsed: Metadata =
        serde_saphyr::from_str(&String::from_utf8_lossy(&text)).map_err(|error| format!("{METADATA}: {error}"))?;
    // Old recorders put the folder's name first. Only the last part counts, so a bag cannot reach outside it.
    let beside = |path: &PathBuf| {
        let listed = folder.join(path.file_name()?);
        let unpacked = listed.with_extension("");
        Some(if !listed.exists() && unpacked.is_file() { unpacked } else { listed })
    };
    let mut seen = std::collections::HashSet::new();
    let files = parsed.rosbag2_bagfile_information.relative_file_paths.iter().filter_map(beside);
    Ok(files.filter(|file| seen.insert(file.clone())).collect())
}

pub(super) struct Log {
    pub name: String,
    pub files: Vec<PathBuf>,
    pub is_bag: bool,
}

pub(super) fn log(path: &Path) -> Result<Log> {
    let path = &std::path::absolute(path).map_err(|error| error.to_string())?;
    let named = |path: &Path, files, is_bag| {
        let name = path.file_name().map_or("log".into(), |name| path_of(&name.to_string_lossy()).into());
        Ok(Log { name, files, is_bag })
    };
    let (folder, metadata) = match path.is_dir() {
        true => (path.as_path(), has_metadata(path).then(|| path.join(METADATA))),
        false if sniff(path)?.0 == Kind::Metadata => (path.parent().unwrap_or(path), Some(path.clone())),
        false => return named(path, vec![path.clone()], false),
    };
    let files = match metadata {
        Some(metadata) => listed_files(&metadata, folder)?,
        None => numbered_files(folder),
    };
    named(folder, files, true)
}

/// The files that reading a log takes, all in one folder. What a bag names is among them only if it is a log's.
pub fn files_of(path: &Path) -> Result<Vec<PathBuf>> {
    let Log { files, is_bag, .. } = log(path)?;
    let metadata = is_bag.then(|| if path.is_dir() { path.join(METADATA) } else { path.into() });
    let with_write_ahead_log = |file: PathBuf| {
        let mut beside = file.clone().into_os_string();
        beside.push("-wal");
        [Some(file), Some(PathBuf::from(beside)).filter(|beside| beside.is_file())]
    };
    let readable = metadata.into_iter().chain(files).filter(|file| sniff(file).is_ok());
    Ok(readable.flat_map(with_write_ahead_log).flatten().collect())
}

pub(super) fn part(path: &Path, label: &str, catalog: &mut Catalog) -> Result<Box<dyn Part>> {
    let (kind, compression) = sniff(path)?;
    let copy = compression.map(|compression| unpack::to_file(compression, open(path)?)).transpose()?;
    catalog.compressions.extend(compression.map(String::from));
    if let Some((_, false)) = copy {
        catalog.lacks(label, "its compressed data is damaged or cut short; it opens as far as it goes");
    }
    // The copy loses its name on return, and its space when it is closed.
    let path = copy.as_ref().map_or(path, |(copy, _)| copy.path());
    Ok(match kind {
        Kind::Mcap => Box::new(McapFile::open(open(path)?, label, catalog)?),
        Kind::Sqlite => Box::new(SqliteFile::open(path, label, catalog)?),
        Kind::Metadata => return Err("it is neither an MCAP file nor a SQLite bag".into()),
    })
}
