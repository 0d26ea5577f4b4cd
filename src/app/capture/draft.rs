//! Files and folders of which nothing stays if this program ends early, even by SIGKILL.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use canvas_system::Janitor;
use tempfile::TempDir;

/// A temporary folder.
pub struct Scratch {
    folder: TempDir,
    _janitor: Janitor,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir().context("no temporary folder")?;
        Ok(Self { _janitor: Janitor::over(folder.path()).context("could not start /bin/sh")?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file that takes its name only once it is whole.
pub struct Draft {
    draft: canvas_files::Draft,
    _janitor: Option<Janitor>,
}

impl Draft {
    pub fn new(target: &Path) -> Result<Self> {
        let draft = canvas_files::Draft::new(target)?;
        let janitor = draft.hidden_name().map(Janitor::over).transpose().context("could not start /bin/sh")?;
        Ok(Self { draft, _janitor: janitor })
    }

    pub fn file(&self) -> &File {
        self.draft.file()
    }

    /// Lets `command` write the file, and returns the name by which it can open it.
    pub fn lend(&self, command: &mut Command) -> io::Result<PathBuf> {
        command.stdout(self.file().try_clone()?);
        Ok(self.draft.hidden_name().map_or("/proc/self/fd/1".into(), Path::to_path_buf))
    }

    pub fn keep(self) -> Result<()> {
        self.draft.keep().map(drop)
    }
}
