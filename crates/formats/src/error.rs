//! Why a file could not be read, said in one line.

use std::{
    fmt,
    path::{Path, PathBuf},
};

/// Displays as one line: the file, the place in it, and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}", one_line(&format!("{}: {fault}", path.display())))]
pub struct FormatError {
    path: PathBuf,
    fault: Fault,
}

/// What is wrong, headed by its place. Readers do not know the file's name.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(pub String);

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl Fault {
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {self}"))
    }

    pub fn in_file(self, path: &Path) -> FormatError {
        FormatError { path: path.into(), fault: self }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self(if error.kind() == std::io::ErrorKind::NotFound { "no such file".into() } else { error.to_string() })
    }
}

macro_rules! fault {
    ($($cause:tt)+) => { $crate::error::Fault(format!($($cause)+)) };
}

macro_rules! ensure {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::fault!($($cause)+));
        }
    };
}

pub(crate) use {ensure, fault};

/// A short quotation from a file, safe to print.
pub(crate) fn quote(text: &str) -> String {
    const MOST_CHARS: usize = 60;
    match text.char_indices().nth(MOST_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A library's message may quote any amount of the file. The cause is at its start, and the place often at its end.
pub(crate) fn one_line(text: &str) -> String {
    const END_BYTES: usize = 750;
    let (head, tail) =
        (text.floor_char_boundary(END_BYTES), text.ceil_char_boundary(text.len().saturating_sub(END_BYTES)));
    let short = if head < tail { &format!("{}…{}", &text[..head], &text[tail..]) } else { text };
    short.replace(char::is_control, " ")
}
