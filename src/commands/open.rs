use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canvas_model::Command;

use super::{Remote, Up};
use crate::app;

#[derive(clap::Args, Default)]
pub struct Open {
    /// Point clouds (PCD, PLY), meshes (PLY, GLB), TUM trajectories or recordings
    pub(super) files: Vec<PathBuf>,
    /// The files' up axis, if it is not their format's usual one: z for Habitat's scanned scenes
    #[arg(long)]
    pub(super) up: Option<Up>,
}

#[derive(clap::Args, Default)]
pub struct Window {
    #[command(flatten)]
    open: Open,
    /// Start in front of this board
    #[arg(long, value_name = "ID", conflicts_with = "files")]
    canvas: Option<String>,
    #[command(flatten)]
    remote: Remote,
}

impl Window {
    pub fn run(self) -> Result<()> {
        let board = self.canvas.map(|name| self.remote.find_board(&name)).transpose()?;
        app::window::run_on(&self.remote, self.open.commands()?, board)
    }
}

impl Open {
    /// The engine may have been started in another folder, so it gets whole paths.
    pub(super) fn commands(&self) -> Result<Vec<Command>> {
        let open = |file: &PathBuf| {
            ensure!(file.to_str().is_some(), "{}: the name is not UTF-8; rename the file", file.display());
            Ok(Command::OpenFile {
                path: std::path::absolute(file).with_context(|| format!("{file:?}"))?,
                up: self.up.map(Into::into),
            })
        };
        self.files.iter().map(open).collect()
    }
}
