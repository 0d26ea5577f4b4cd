//! Files and folders of which nothing stays if this program ends early, even by SIGKILL.

use std::{
    fs::File,
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use tempfile::{TempDir, TempPath};

const HIDDEN: &str = ".saving";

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
    file: File,
    /// Where the system has no files without names.
    hidden: Option<(TempPath, Watchdog)>,
    target: PathBuf,
}

impl Draft {
    pub fn new(target: &Path) -> Result<Self> {
        let attempt = || {
            let target = std::path::absolute(target)?;
            ensure!(!target.is_dir(), "this is a folder");
            let folder = target.parent().context("this is not a file's name")?;
            std::fs::create_dir_all(folder)?;
            if let Some(file) = nameless::create(folder) {
                return Ok(Self { file, hidden: None, target });
            }
            let (file, path) =
                tempfile::Builder::new().prefix(HIDDEN).make_in(folder, |path| File::create_new(path))?.into_parts();
            let watchdog = Watchdog::over(&path).context("could not start /bin/sh")?;
            Ok(Self { file, hidden: Some((path, watchdog)), target })
        };
        attempt().with_context(|| target.display().to_string())
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Lets `command` write the file, and returns the name by which it can open it.
    pub fn lend(&self, command: &mut Command) -> io::Result<PathBuf> {
        command.stdout(self.file.try_clone()?);
        Ok(self.hidden.as_ref().map_or("/proc/self/fd/1".into(), |(path, _)| path.to_path_buf()))
    }

    pub fn keep(self) -> Result<()> {
        let Self { file, hidden, target } = self;
        let attempt = || -> io::Result<()> {
            file.sync_all()?;
            let (named, _watchdog) = hidden.unzip();
            // A link cannot replace a file, and a rename can.
            let folder = target.parent().unwrap_or(&target);
            let link = || tempfile::Builder::new().prefix(HIDDEN).make_in(folder, |path| nameless::link(&file, path));
            let named = named.map_or_else(|| link().map(|linked| linked.into_temp_path()), Ok)?;
            Ok(named.persist(&target)?)
        };
        attempt().with_context(|| target.display().to_string())
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::{fs::File, io, os::fd::AsRawFd, path::Path};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    fn address(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?.into();
        File::open(address(&file)).is_ok().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, address(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::{fs::File, io, path::Path};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
