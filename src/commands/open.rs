use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Error, Result, ensure};
use canvas_engine::Home;
use canvas_model::{Address, Command, Reply, Sight};

use super::{Remote, Up};
use crate::app;

#[derive(clap::Args, Default)]
pub struct Open {
    /// Clouds, meshes, trajectories, maps, ROS 2 and Foxglove logs, Habitat episodes and replays, traces, recordings, runs, graphs or canvases; or one agent-canvas:// link
    pub(super) files: Vec<PathBuf>,
    /// The files' up axis, if it is not their format's usual one: z for Habitat's scanned scenes
    #[arg(long, allow_hyphen_values = true)]
    pub(super) up: Option<Up>,
    /// How to read them: an episode set's scene, 8-bit or 16-bit for LAS colours, or unknown-grey for a map
    #[arg(long = "as", value_name = "READING")]
    pub(super) reading: Option<String>,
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
        let link = self.open.files.iter().filter_map(|file| file.to_str()).find(|text| Address::is_one(text));
        let Some(link) = link else {
            let board = self.canvas.map(|name| self.remote.find_board(&name)).transpose()?;
            let sight = board.map(|id| Sight::Board { id, component: None });
            return app::window::run_on(&self.remote, self.open.commands()?, sight);
        };
        ensure!(self.open.files.len() == 1, "open a link by itself, with no files");
        let address = Address::parse(link).map_err(Error::msg)?;
        let Reply::Shown(sight, false) = self.remote.call(Command::Navigate(address))? else { return Ok(()) };
        app::window::run_on(&self.remote, Vec::new(), Some(sight))
    }
}

#[derive(clap::Args)]
pub struct PopOut {
    id: u32,
    #[command(flatten)]
    remote: Remote,
}

impl PopOut {
    pub fn run(self) -> Result<()> {
        // Each main window starts one, and only the first shows.
        let home = Home::locate()?;
        home.create()?;
        let path = home.path().join(format!(
            "window-{}{}.lock",
            self.id,
            if self.remote.engine.is_some() { "-remote" } else { "" }
        ));
        let lock = std::fs::File::create(&path).with_context(|| path.display().to_string())?;
        // The one before it may still be closing.
        let is_only =
            (0..40).any(|_| lock.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(100))).is_ok());
        if is_only { app::window::run_popped_out(&self.remote, self.id) } else { Ok(()) }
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
                reading: self.reading.clone(),
            })
        };
        self.files.iter().map(open).collect()
    }
}
