//! Shows an agent's runs to the person, by the orders that a person's own window gives.

use std::path::PathBuf;

use anyhow::{Context, Error, Result, bail, ensure};
use canvas_eval::Site;
use canvas_model::{Command, EpisodeKey, Reply, RunOrder, Sight, WorldId};
use serde::Deserialize;
use serde_json::{Value, json};

use super::search_boards;
use crate::{Handle, fields, graphs::ask};

/// Not for the engine's thread.
pub(super) struct Showing {
    pub engine: Handle,
    pub agent: String,
    pub site: Site,
}

impl Showing {
    pub fn run(self, run: PathBuf, episode: Option<EpisodeKey>) -> Result<Value> {
        let folder = self.site.run_folder(&run)?;
        let board = if canvas_search::folder::is_search(&folder) {
            search_boards::open(&self.engine, &folder)?
        } else {
            ensure!(canvas_runs::is_run(&folder), "run: {} is neither a run nor a search", run.display());
            fields::open(&self.engine, &folder)?
        };
        let replay = episode.map(|episode| self.order(RunOrder::Replay { board: board.clone(), episode }));
        self.invite(board, replay.transpose()?)
    }

    pub fn comparison(self, a: PathBuf, b: PathBuf, episode: Option<EpisodeKey>) -> Result<Value> {
        let shown = self.order(RunOrder::Compare { a: self.site.run_folder(&a)?, b: self.site.run_folder(&b)? })?;
        let board = shown["board"].as_str().context("the comparison has no board")?.to_owned();
        let contrast = episode.map(|episode| self.order(RunOrder::Contrast { board: board.clone(), episode }));
        self.invite(board, contrast.transpose()?)
    }

    fn order(&self, order: RunOrder) -> Result<Value> {
        let Reply::Run(reply) = self.engine.call(Command::Run(order)).map_err(Error::msg)? else {
            bail!("nothing was shown")
        };
        Ok(reply)
    }

    /// A world is named by its id, since the replays of different runs have the same names.
    fn invite(self, board: String, replay: Option<Value>) -> Result<Value> {
        let world = replay.and_then(|replay| WorldId::deserialize(&replay["world"]).ok());
        let sight = world.map_or_else(|| Sight::Board { id: board.clone(), component: None }, Sight::World);
        let Self { engine, agent, .. } = self;
        ask(&engine, move |canvas| {
            canvas.invite(&agent, sight, false);
            Ok(())
        })?;
        let mut shown = json!({"board": board});
        world.inspect(|world| shown["world"] = format!("#{}", world.0).into());
        Ok(shown)
    }
}
