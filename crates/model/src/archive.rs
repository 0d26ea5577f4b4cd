//! A whole canvas in one file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// `Command::OpenFile` reads a file with this ending as a canvas.
pub const CANVAS_ENDING: &str = "canvas";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SaveCanvas {
    pub path: PathBuf,
    /// Keep what models are asked.
    pub with_prompts: bool,
}
