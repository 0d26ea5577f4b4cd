//! The folder of trees that viewers share.
//!
//! A tree is named after what its rows hold, so a changed source has another. It is written as a locked draft and then
//! renamed. Nothing is synced: what a power cut damages fails its checksum, and is built again.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};
use canvas_system::files::{create_private_folder, identity, identity_at};

use crate::Tree;

const TREE: &str = "cloud";
const DRAFT: &str = "cloud-draft";
/// How often a draft that another viewer holds is looked at.
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct DiskCache {
    pub folder: PathBuf,
    /// Of all its trees. One that is larger by itself has no name, and goes when it is closed.
    pub most_bytes: u64,
    /// Building is refused when it would leave fewer bytes than this free on the disk.
    pub disk_reserve: u64,
    /// The most points that are sorted in one piece. Each takes about 70 bytes meanwhile.
    pub bucket_points: usize,
}

impl DiskCache {
    pub fn new(folder: PathBuf, disk_reserve: u64) -> Self {
        Self { folder, most_bytes: 20 << 30, disk_reserve, bucket_points: 4 << 20 }
    }

    fn path(&self, name: &str, kind: &str) -> PathBuf {
        self.folder.join(name).with_extension(kind)
    }

    fn create(&self) -> Result<()> {
        create_private_folder(&self.folder).with_context(|| self.folder.display().to_string())
    }

    /// `None` if it is absent or damaged.
    pub(crate) fn open(&self, name: &str) -> Option<Tree> {
        let file = File::open(self.path(name, TREE)).ok()?;
        file.set_modified(SystemTime::now()).ok();
        Tree::open(file).ok()
    }

    /// Whoever has it open can go on reading.
    pub(crate) fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name, TREE)).ok();
    }

    /// A file of which nothing stays, however this program ends.
    pub(crate) fn nameless(&self) -> Result<File> {
        self.create()?;
        tempfile::tempfile_in(&self.folder).with_context(|| self.folder.display().to_string())
    }

    /// Waits while another viewer builds the same tree, for as long as `goes_on` succeeds.
    pub(crate) fn draft(&self, name: &str, goes_on: impl Fn() -> Result<()>) -> Result<Draft> {
        self.create()?;
        let path = self.path(name, DRAFT);
        loop {
            goes_on()?;
            match lock(&path).with_context(|| path.display().to_string())? {
                Some(file) => return Ok(Draft { file, path, target: self.path(name, TREE) }),
                None => std::thread::sleep(POLL),
            }
        }
    }

    pub(crate) fn require_room(&self, bytes: u64) -> Result<()> {
        self.create()?;
        let free = fs4::available_space(&self.folder).with_context(|| self.folder.display().to_string())?;
        let [needed, had, kept] = [bytes, free, self.disk_reserve].map(|bytes| bytes.div_ceil(1 << 20));
        ensure!(
            free >= self.disk_reserve.saturating_add(bytes),
            "{}: the disk is nearly full ({needed} MB needed, {had} MB free, {kept} MB kept spare)",
            self.folder.display()
        );
        Ok(())
    }

    /// Removes the drafts of viewers that were killed, and then the trees that were opened longest ago.
    pub(crate) fn make_room(&self, bytes: u64, is_kept: bool) -> Result<()> {
        self.create()?;
        let (mut trees, mut total) = (Vec::new(), if is_kept { bytes } else { 0 });
        for path in self.folder.read_dir()?.flatten().map(|entry| entry.path()) {
            let (Ok(file), Some(kind)) = (path.metadata(), path.extension()) else { continue };
            if kind == TREE {
                total += file.len();
                trees.push((file.modified()?, file.len(), path));
            } else if kind == DRAFT {
                match lock(&path) {
                    Ok(Some(_held)) => _ = std::fs::remove_file(&path),
                    _ => total += file.len(),
                }
            }
        }
        trees.sort();
        // If even an empty cache would leave too little room, it is not emptied in vain.
        self.require_room(bytes.saturating_sub(trees.iter().map(|(_, size, _)| size).sum()))?;
        for (_, size, path) in trees {
            if total <= self.most_bytes && self.require_room(bytes).is_ok() {
                break;
            }
            std::fs::remove_file(path).ok();
            total -= size;
        }
        self.require_room(bytes)
    }
}

/// `None` if another holds it, or has just renamed or removed it.
fn lock(path: &Path) -> std::io::Result<Option<File>> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(is_named(&file, path).then_some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn is_named(file: &File, path: &Path) -> bool {
    matches!((identity(file), identity_at(path)), (Ok(ours), Ok(named)) if ours == named)
}

pub(crate) struct Draft {
    file: File,
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// It is given its likely length at once, so that other viewers count it when they make room.
    pub fn file(&self, bytes: u64) -> Result<File> {
        self.file.set_len(bytes)?;
        Ok(self.file.try_clone()?)
    }

    pub fn keep(self) -> Result<()> {
        std::fs::rename(&self.path, &self.target).with_context(|| self.target.display().to_string())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if is_named(&self.file, &self.path) {
            std::fs::remove_file(&self.path).ok();
        }
    }
}
