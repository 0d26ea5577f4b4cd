use std::{fmt::Display, path::Path};

/// One line that names the file, the place in it and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimError(String);

impl SimError {
    /// `source` is a file or, for what was never in one, a name.
    pub(crate) fn new(source: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::located(format_args!("{}: {cause}", source.as_ref().display()))
    }

    /// From a message that already says where.
    pub(crate) fn located(message: impl Display) -> Self {
        Self(message.to_string().trim().replace(char::is_control, " "))
    }
}
