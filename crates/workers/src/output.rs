//! What a worker prints: a log file of bounded size, and the one before it.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use canvas_system::files::{self, FileExt};

use crate::secrets::Secrets;

const LARGEST_LOG: u64 = 4 << 20;
const TAIL_BYTES: u64 = 32 << 10;
const LONGEST_CAUSE: usize = 300;

pub(crate) struct Log {
    path: Option<PathBuf>,
    file: File,
    length: u64,
}

impl Log {
    /// The log that was there becomes the previous one.
    pub fn create(path: &Path) -> io::Result<Self> {
        if std::fs::rename(path, path.with_extension("old.log")).is_err() {
            std::fs::remove_file(path).ok();
        }
        Self::append_to(path)
    }

    pub fn append_to(path: &Path) -> io::Result<Self> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::options().append(true).create(true).open(path)?;
        Ok(Self { path: Some(path.into()), length: file.metadata()?.len(), file })
    }

    pub fn standard_error() -> io::Result<Self> {
        Ok(Self { path: None, file: files::standard_error()?, length: 0 })
    }

    /// Reads to the end even when the disk is full, or the worker would wait for ever to print.
    pub fn copy(mut self, mut output: impl Read) {
        let (mut buffer, mut has_warned) = (vec![0; 64 << 10], false);
        loop {
            let written = match output.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => return,
                Ok(count) => self.append(&buffer[..count]),
            };
            if let Err(error) = written
                && let Some(path) = &self.path
                && !std::mem::replace(&mut has_warned, true)
            {
                tracing::error!("{}: {error}", path.display());
            }
        }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let Some(path) = self.path.as_ref().filter(|_| self.length + bytes.len() as u64 > LARGEST_LOG) {
            *self = Self::create(path)?;
        }
        self.length += bytes.len() as u64;
        self.file.write_all(bytes)
    }
}

/// Puts what a command has printed on standard error, without its keys.
pub fn relay(command: &Command, output: impl Read) -> io::Result<()> {
    Log::standard_error().map(|log| log.copy(Secrets::of(command).hide_in(output)))
}

fn last_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = vec![0; length.min(TAIL_BYTES) as usize];
    file.read_exact_at(&mut bytes, length.saturating_sub(TAIL_BYTES))?;
    Ok(bytes)
}

/// The last lines of a log, as a terminal would leave them, without colours.
pub fn log_tail(path: &Path, most: usize) -> Vec<String> {
    let bytes = last_bytes(path).unwrap_or_default();
    let mut lines: Vec<_> = String::from_utf8_lossy(&bytes).trim_end().lines().rev().take(most).map(plain).collect();
    lines.reverse();
    lines
}

/// One line on how a process ended, with the last that it printed to `log`.
pub fn cause_of_exit(status: ExitStatus, log: &Path) -> String {
    let Some(code) = status.code() else { return format!("ended by {}", status.to_string().replace(':', "")) };
    // A traceback ends with its exception.
    match log_tail(log, 1).pop() {
        Some(line) => format!("{} (exit status {code})", String::from_iter(line.trim().chars().take(LONGEST_CAUSE))),
        None => format!("exit status {code}"),
    }
}

fn plain(line: &str) -> String {
    // A progress bar draws over itself.
    let shown = line.trim_end().rsplit('\r').next().unwrap_or_default();
    let mut parts = shown.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.filter_map(|part| Some(part.split_once(|c: char| c.is_ascii_alphabetic())?.1));
    std::iter::once(first).chain(rest).collect::<String>().replace('\t', "    ").replace(char::is_control, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_stays_bounded_and_its_tail_is_plain() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.1.log");
        let ending = b"\nfirst\n10%\r100%\r\n\x1b[1;31mValueError\x1b[0m: \xff\x07\n\n";
        Log::create(&path).unwrap().copy(io::repeat(b'x').take(3 * LARGEST_LOG).chain(&ending[..]));
        let sizes = std::fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!(sizes.map(|size| size <= LARGEST_LOG).eq([true, true]));
        assert_eq!(log_tail(&path, 3), ["first", "100%", "ValueError: \u{fffd}"]);
    }
}
