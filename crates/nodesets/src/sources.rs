//! A node set's files.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use canvas_system::{files::identity_at, processes::PYTHON};
use sha2::{Digest, Sha256};

const MOST_ENTRIES: usize = 5000;
const MOST_BYTES: u64 = 32 << 20;
const PACKAGE_FILE: &str = "__init__.py";

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten();
    // Editors keep hidden files beside the one that is open.
    let named = all.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())));
    named.filter(|(name, _)| !name.starts_with('.'))
}

/// Each `NAME.py` or package in the folder, by name. As in Python, a package comes before a file.
pub(crate) fn find(folder: &Path) -> BTreeMap<String, PathBuf> {
    let mut found = BTreeMap::new();
    for (name, path) in entries(folder).filter(|(name, _)| !name.starts_with('_')) {
        if path.join(PACKAGE_FILE).is_file() {
            found.insert(name, path);
        } else if let Some(name) = name.strip_suffix(".py").filter(|_| path.is_file()) {
            found.entry(name.into()).or_insert(path);
        }
    }
    found
}

/// Its Python files, in order. A folder without `__init__.py`, such as one of data, is not entered.
fn files(set: &Path) -> Vec<PathBuf> {
    let (mut open, mut found, mut room) = (vec![set.to_owned()], Vec::new(), MOST_ENTRIES);
    while let Some(path) = open.pop() {
        if path.extension().is_some_and(|ending| ending == "py") && path.is_file() {
            found.push(path);
        } else if path.join(PACKAGE_FILE).is_file() {
            let before = open.len();
            open.extend(entries(&path).map(|(_, path)| path).take(room));
            room -= open.len() - before;
        }
    }
    found.sort();
    found
}

/// What differs once a set has been saved.
#[derive(Default, PartialEq)]
pub(crate) struct Stamp(Vec<(PathBuf, Option<(Option<(u64, u64)>, u64, Option<std::time::SystemTime>)>)>);

impl Stamp {
    pub fn of(set: &Path) -> Self {
        let stamped = |path: PathBuf| {
            let facts = path.metadata().ok().map(|file| (identity_at(&path).ok(), file.len(), file.modified().ok()));
            (path, facts)
        };
        Self(files(set).into_iter().map(stamped).collect())
    }
}

/// A set as it was at one moment. An interpreter imports these bytes, so a good version outlasts a bad save.
pub(crate) struct Sources {
    pub name: String,
    pub path: PathBuf,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// If it is no set of nodes, the name of the policy in it.
    pub policy: Option<String>,
}

impl Sources {
    pub fn read(name: &str, path: &Path, policy: Option<String>) -> Result<Self> {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        ensure!(is_plain, "{}: a node set's name has only letters, digits, hyphens and underscores", path.display());
        let paths = files(path);
        let bytes: u64 = paths.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        ensure!(bytes <= MOST_BYTES, "{}: a node set may have at most {} MB of code", path.display(), MOST_BYTES >> 20);
        let read =
            |file: PathBuf| Ok((file.clone(), std::fs::read(&file).with_context(|| file.display().to_string())?));
        Ok(Self {
            name: name.into(),
            path: path.into(),
            files: paths.into_iter().map(read).collect::<Result<_>>()?,
            policy,
        })
    }

    /// Of its code, wherever that lies.
    pub fn digest(&self) -> [u8; 32] {
        let mut digest = Sha256::new_with_prefix(self.policy.as_deref().unwrap_or_default());
        for (file, bytes) in &self.files {
            digest.update(file.strip_prefix(&self.path).unwrap_or(file).as_os_str().as_encoded_bytes());
            digest.update(Sha256::digest(bytes));
        }
        digest.finalize().into()
    }

    /// What its first line names after `#!`, or else the usual one.
    pub fn interpreter(&self) -> Command {
        let main = self.files.iter().find(|(file, _)| *file == self.path || *file == self.path.join(PACKAGE_FILE));
        let text = main.map(|(_, bytes)| String::from_utf8_lossy(bytes)).unwrap_or_default();
        let line =
            text.trim_start_matches('\u{feff}').trim_start().lines().next().and_then(|line| line.strip_prefix("#!"));
        let line = line.unwrap_or_default().trim();
        // A whole line that names a file is a path with spaces.
        let words = if canvas_workers::expand(line).is_file() { vec![line] } else { line.split_whitespace().collect() };
        let mut words = words.into_iter().map(|word| canvas_workers::expand(word).into_os_string());
        let usual = || std::env::var_os("AGENT_CANVAS_PYTHON").filter(|path| !path.is_empty());
        let mut command = Command::new(words.next().or_else(usual).unwrap_or_else(|| PYTHON.into()));
        command.args(words);
        command
    }
}
