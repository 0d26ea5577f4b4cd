//! Windows has no way to pause a browser that nobody watches, so none is started there.

use std::{
    io::{self, PipeReader, PipeWriter},
    path::{Path, PathBuf},
};

pub const INSTALL_HINT: &str = "Embeds do not run on Windows.";

pub fn find() -> Option<PathBuf> {
    None
}

pub(crate) enum Process {}

impl Process {
    pub fn start(program: &Path, lifeline: PipeReader) -> io::Result<(Self, PipeWriter, PipeReader)> {
        Self::start_with(program, lifeline, &[])
    }

    pub fn start_with(_: &Path, _: PipeReader, _: &[String]) -> io::Result<(Self, PipeWriter, PipeReader)> {
        Err(io::Error::other(INSTALL_HINT))
    }

    pub fn set_paused(&self, _: bool) {}

    pub fn complaint(&self) -> String {
        match *self {}
    }
}
