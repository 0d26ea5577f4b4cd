use std::path::{Path, PathBuf};

const LONGEST_CAUSE: usize = 1000;

pub type Result<T> = std::result::Result<T, RecordingError>;

#[derive(Debug, thiserror::Error)]
#[error("{}", format!("{}: {cause}", path.display()).replace(char::is_control, " "))]
pub struct RecordingError {
    pub path: PathBuf,
    pub cause: String,
}

impl RecordingError {
    /// Keeps the first line of `cause`: parsers add pages of context.
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string();
        let line = cause[..cause.floor_char_boundary(LONGEST_CAUSE)].lines().next().unwrap_or_default();
        Self { path: path.into(), cause: line.into() }
    }
}
