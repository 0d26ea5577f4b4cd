//! A whole canvas in one file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// `Command::OpenFile` reads a file with this ending as a canvas.
pub const CANVAS_ENDING: &str = "canvas";

pub fn is_canvas_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case(CANVAS_ENDING))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SaveCanvas {
    pub path: PathBuf,
    /// Keep what models are asked.
    pub with_prompts: bool,
}
