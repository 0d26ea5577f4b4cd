//! A search's folder.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::{Record, limits, record::VERSION};

const RECORD: &str = "search.json";
const LOCK: &str = "search.lock";
pub const WINNER: &str = "winner.json";
const HELD_OUT: &str = "held-out";

/// These are relative to the folder.
pub fn graph_of(variant: usize) -> String {
    format!("graphs/variant-{variant}.json")
}

pub fn run_of(variant: usize) -> String {
    format!("runs/variant-{variant}")
}

pub fn held_out_run_of(variant: usize) -> String {
    format!("{HELD_OUT}/variant-{variant}")
}

/// Whether one of the two above could have given it.
pub fn is_run_name(name: &str) -> bool {
    let number = name.rsplit('-').next().and_then(|number| number.parse().ok());
    number.is_some_and(|number| name == run_of(number) || name == held_out_run_of(number))
}

pub fn is_search(folder: &Path) -> bool {
    folder.join(RECORD).is_file() && folder.join(LOCK).is_file()
}

/// Whether this is a run on a search's held-out episodes.
pub fn is_held_out(run: &Path) -> bool {
    run.parent().filter(|parent| parent.ends_with(HELD_OUT)).and_then(Path::parent).is_some_and(is_search)
}

/// Whether some process is carrying the search on.
pub fn is_under_way(folder: &Path) -> bool {
    let lock = is_search(folder).then(|| File::open(folder.join(LOCK)).ok()).flatten();
    lock.is_some_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// It changes whenever the record does.
pub fn stamp(folder: &Path) -> Option<(SystemTime, u64)> {
    folder.join(RECORD).metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

impl Record {
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            search_version: u64,
        }
        let path = folder.join(RECORD);
        ensure!(path.is_file(), "{}: it is not a search, which is a folder with a {RECORD}", folder.display());
        let attempt = || {
            ensure!(path.metadata()?.len() <= limits::RECORD_BYTES, "it is over {} MB", limits::RECORD_BYTES >> 20);
            let text = std::fs::read(&path)?;
            let Head { search_version } = serde_json::from_slice(&text)?;
            ensure!(
                search_version <= VERSION,
                "it is of version {search_version}, and this program reads up to {VERSION}; update Agent Canvas"
            );
            let record: Self = serde_json::from_slice(&text)?;
            ensure!(record.is_sound(), "its rounds do not fit its variants and episodes");
            Ok(record)
        };
        attempt().with_context(|| path.display().to_string())
    }

    /// The folder's record, if it has one. A folder that holds anything else is refused.
    pub(crate) fn find(folder: &Path) -> Result<Option<Self>> {
        if folder.join(RECORD).exists() {
            return Self::read(folder).map(Some);
        }
        if folder.exists() {
            let names = folder.read_dir().with_context(|| folder.display().to_string())?.flatten();
            let mut names = names.map(|entry| PathBuf::from(entry.file_name()));
            if let Some(other) = names.find(|name| name != Path::new(LOCK)) {
                bail!("{}: the folder holds something else ({}); choose another", folder.display(), other.display());
            }
        }
        Ok(None)
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        canvas_files::write(&folder.join(RECORD), serde_json::to_vec(self)?)
    }
}

/// One process at a time carries a search on, for as long as it holds this.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let attempt = || {
        std::fs::create_dir_all(folder)?;
        let path = folder.join(LOCK);
        ensure!(path.symlink_metadata().ok().is_none_or(|found| found.is_file()), "its {LOCK} is not a file");
        let file = File::options().append(true).create(true).open(path)?;
        // Whoever looks whether it is under way holds the lock for an instant.
        for _ in 0..20 {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
                locked => return Ok(locked.map(|()| file)?),
            }
        }
        bail!("this search is under way; wait for its end, or stop it")
    };
    attempt().with_context(|| folder.display().to_string())
}
