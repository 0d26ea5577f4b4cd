use std::path::PathBuf;

use anyhow::{Context, Result};
use canvas_model::Command;

use crate::app;

#[derive(clap::Args, Default)]
pub struct Open {
    /// Point clouds (PCD, PLY), meshes (PLY, GLB), TUM trajectories or recordings
    files: Vec<PathBuf>,
}

impl Open {
    pub fn run(self) -> Result<()> {
        app::window::run(open_commands(&self.files)?)
    }
}

/// The engine may have been started in another folder, so it gets whole paths.
pub(super) fn open_commands(files: &[PathBuf]) -> Result<Vec<Command>> {
    files
        .iter()
        .map(|file| std::path::absolute(file).map(Command::OpenFile).with_context(|| format!("{file:?}")))
        .collect()
}
