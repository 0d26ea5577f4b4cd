use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, RecordingError>;

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct RecordingError {
    pub path: PathBuf,
    pub cause: String,
}

impl RecordingError {
    /// Keeps the first line of `cause`: parsers add pages of context.
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self { path: path.into(), cause: cause.to_string().lines().next().unwrap_or_default().into() }
    }
}
