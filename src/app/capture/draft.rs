//! Files and folders of which nothing stays if this program ends early, even by SIGKILL.

use std::{
    fs::File,
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

/// Removes a path once its input ends, as it does when this program ends in any way. It tries twice, since an ffmpeg
/// that outlives this program may still create its file.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1"; sleep 2; rm -rf -- "$1""#;

struct Watchdog(Child);

impl Watchdog {
    fn over(path: &Path) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG, "canvas-draft-watchdog"]).arg(path).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// A temporary folder.
pub struct Scratch {
    folder: TempDir,
    _watchdog: Watchdog,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir().context("no temporary folder")?;
        Ok(Self { _watchdog: Watchdog::over(folder.path()).context("could not start /bin/sh")?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file that takes its name only once it is whole.
pub struct Draft {
    draft: canvas_files::Draft,
    _watchdog: Option<Watchdog>,
}

impl Draft {
    pub fn new(target: &Path) -> Result<Self> {
        let draft = canvas_files::Draft::new(target)?;
        let watchdog = draft.hidden_name().map(Watchdog::over).transpose().context("could not start /bin/sh")?;
        Ok(Self { draft, _watchdog: watchdog })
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
