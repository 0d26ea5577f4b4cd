use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use canvas_system::files;
use tempfile::{NamedTempFile, TempPath};

use crate::nameless;

/// A file that takes its name only once it is whole. Nothing stays of one that is dropped.
pub struct Draft {
    file: File,
    /// Where the system has no files without names.
    hidden: Option<TempPath>,
    target: PathBuf,
}

impl Draft {
    /// With the permissions of the file that it replaces, or the usual ones.
    pub fn new(target: &Path) -> Result<Self> {
        Self::create(target, None).with_context(|| target.display().to_string())
    }

    /// For its owner alone.
    pub fn private(target: &Path) -> Result<Self> {
        Self::create(target, Some(0o600)).with_context(|| target.display().to_string())
    }

    fn create(target: &Path, mode: Option<u32>) -> Result<Self> {
        let target = std::path::absolute(target)?;
        let old = target.metadata().ok();
        if let Some(old) = &old {
            ensure!(!old.is_dir(), "this is a folder");
            ensure!(old.is_file(), "this is a device or a pipe, and not a file");
            ensure!(!old.permissions().readonly(), "the file is read-only");
        }
        let folder = target.parent().context("this is not a file's name")?;
        std::fs::create_dir_all(folder)?;
        let exact = mode.or(old.map(|old| files::mode(&old)));
        let mode = exact.unwrap_or(0o666);
        let create = |path: &Path| files::options(mode).read(true).write(true).create_new(true).open(path);
        let (file, hidden) = match nameless::create(folder, mode) {
            Some(file) => (file, None),
            None => hide_in(folder, create).map(NamedTempFile::into_parts).map(|(file, path)| (file, Some(path)))?,
        };
        // The umask may have taken some away. A memory stick has no permissions to set.
        if exact.is_some() {
            files::set_mode(&file, mode).ok();
        }
        Ok(Self { file, hidden, target })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Its name meanwhile, if it needs one. That stays behind if the program is killed.
    pub fn hidden_name(&self) -> Option<&Path> {
        self.hidden.as_deref()
    }

    /// Returns the file, still open.
    pub fn keep(self) -> Result<File> {
        let Self { file, hidden, target } = self;
        let folder = target.parent().unwrap_or(&target);
        let attempt = || -> io::Result<()> {
            file.sync_all()?;
            // A link cannot replace a file, and a rename can.
            let link = || hide_in(folder, |path| nameless::link(&file, path)).map(NamedTempFile::into_temp_path);
            Ok(hidden.map_or_else(link, Ok)?.persist(&target)?)
        };
        attempt().with_context(|| target.display().to_string())?;
        // So that the name outlasts a power cut, where the file system can see to that.
        File::open(folder).and_then(|folder| folder.sync_all()).ok();
        Ok(file)
    }
}

fn hide_in<F>(folder: &Path, make: impl FnMut(&Path) -> io::Result<F>) -> io::Result<NamedTempFile<F>> {
    tempfile::Builder::new().prefix(".saving").make_in(folder, make)
}
