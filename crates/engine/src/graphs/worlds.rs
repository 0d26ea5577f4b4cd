//! A run's world, which stands beside its graph and takes the place of the last run's.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::{Context, Error, Result};
use canvas_model::*;
use canvas_runner::Output;

use super::{LEDGER, ask};
use crate::{Handle, Session, arrange, canvas::Canvas};

/// The world, with where the last run's viewers stood. A run that was reset meanwhile gets none.
type Opened = Option<(WorldId, Option<Placement>)>;
type Opener = Box<dyn FnOnce(&mut Canvas, WorldInfo) -> Result<Opened> + Send>;

pub(super) struct RunWorld {
    engine: Handle,
    /// It keeps the engine running.
    session: Session,
    opener: Option<Opener>,
    world: Option<WorldId>,
    has_board: bool,
    /// Where the last run's viewers stood.
    inherited: Option<Placement>,
}

impl RunWorld {
    pub fn new(engine: &Handle, board: &str, is_current: Arc<AtomicBool>) -> Self {
        let board = board.to_owned();
        Self::opened_by(engine, move |canvas, info| {
            is_current.load(Relaxed).then(|| canvas.open_run_world(&board, info)).transpose()
        })
    }

    pub fn opened_by(
        engine: &Handle,
        opener: impl FnOnce(&mut Canvas, WorldInfo) -> Result<Opened> + Send + 'static,
    ) -> Self {
        let (session, opener) = (engine.session(), Some(Box::new(opener) as Opener));
        Self { engine: engine.clone(), session, opener, world: None, has_board: false, inherited: None }
    }

    fn call(&self, command: impl FnOnce(WorldId) -> Command) -> Result<()> {
        // A run that was reset before it had a world leaves none.
        self.world.map_or(Ok(()), |world| self.session.call(command(world)).map(drop).map_err(Error::msg))
    }
}

impl Output for RunWorld {
    fn open(&mut self, info: WorldInfo) -> Result<()> {
        info.check()?;
        let opener = self.opener.take().context("the run has a world already")?;
        let opened = ask(&self.engine, move |canvas| opener(canvas, info))?;
        (self.world, self.inherited) = opened.map_or((None, None), |(world, inherited)| (Some(world), inherited));
        Ok(())
    }

    fn log(&mut self, entries: Vec<Entry>) -> Result<()> {
        self.call(|world| Command::Log { world, entries })
    }

    fn show(&mut self, board: Board) {
        let Some(world) = self.world else { return };
        let (is_new, inherited) = (!std::mem::replace(&mut self.has_board, true), self.inherited);
        self.engine.report(move |canvas| canvas.show_world_board(world, 0, board, is_new, inherited));
    }

    fn finish(&mut self) -> Result<()> {
        self.call(Command::FinishWorld)
    }
}

impl Canvas {
    /// Has a graph's board show this world's firings, or none.
    pub fn tie_graph(&mut self, id: &str, world: Option<WorldId>) -> Result<()> {
        let placed = self.board(id)?;
        if placed.world != world {
            let placed = PlacedBoard { world, ..placed.clone() };
            self.store.put_board(&placed)?;
            self.as_the_desk(|canvas| canvas.show_whole_board(placed));
        }
        Ok(())
    }

    fn open_run_world(&mut self, board: &str, info: WorldInfo) -> Result<(WorldId, Option<Placement>)> {
        let graph = arrange::room_of_board(self.board(board).context("its board has gone")?);
        let id = self.open_world(info, None)?;
        let old = self.graphs.ledger.worlds.insert(board.into(), id).and_then(|old| self.worlds.get(&old)).cloned();
        let mut world = self.world(id)?.clone();
        let mut arrange = || {
            self.store.put_document(LEDGER, &self.graphs.ledger)?;
            self.tie_graph(board, Some(id))?;
            let boards = old.as_ref().map(|old| self.supersede(old.id, id)).transpose()?.unwrap_or_default();
            let alike = old.as_ref().filter(|old| old.placed_by_person || old.info.bounds == world.info.bounds);
            match alike {
                Some(old) => {
                    (world.placement, world.placed_by_person) = (old.placement, old.placed_by_person);
                    world.look = old.look.clone();
                }
                None => {
                    let others = self.worlds.values().filter(|other| other.id != id).map(arrange::room_of);
                    let others: Vec<_> = others.chain(self.boards.values().map(arrange::room_of_board)).collect();
                    world.placement = arrange::near(graph, &others, &world).unwrap_or(world.placement);
                }
            }
            self.put_world(world.clone())?;
            anyhow::Ok(boards.first().filter(|_| alike.is_some()).map(|placed| placed.placement))
        };
        // The run can be recorded wherever its world stands.
        Ok((id, arrange().inspect_err(|error| tracing::error!("{error:#}")).unwrap_or_default()))
    }
}
