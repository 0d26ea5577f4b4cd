//! Taking things off the canvas, and bringing them back.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use crate::{canvas::Canvas, recorder::Recorder};

const KEPT: usize = 20;

pub(crate) struct Closed {
    item: Item,
    world: Option<World>,
    boards: Vec<PlacedBoard>,
}

impl Canvas {
    /// Closing a world also ends its recording and closes its boards.
    pub fn close(&mut self, item: Item) -> Result<()> {
        let (mut world, boards): (_, Vec<_>) = match &item {
            Item::Board(id) => (None, vec![self.board(id)?.clone()]),
            Item::World(id) => (
                Some(self.world(*id)?.clone()),
                self.boards.values().filter(|board| board.world == Some(*id)).cloned().collect(),
            ),
        };
        let mut items: Vec<_> = boards.iter().map(|placed| Item::Board(placed.board.id.clone())).collect();
        items.extend(world.as_ref().map(|world| Item::World(world.id)));
        self.remove_items(&items)?;
        for (placed, agent) in boards.iter().filter_map(|placed| Some((placed, placed.agent.as_ref()?))) {
            self.tell_of_close(agent, Some(placed.name().into()), Deed::ClosedBoard)?;
        }
        if let Some(world) = &mut world {
            self.worlds.remove(&world.id);
            self.episodes.remove(&world.id);
            let was_recorded = self.recorders.remove(&world.id).map(Recorder::finish).is_some();
            if self.release_streamed(world.id) || was_recorded {
                world.recorded_bytes = world.recording.metadata().map_or(world.recorded_bytes, |file| file.len());
                (world.status, world.driver) = (WorldStatus::Stopped("it was taken off the canvas".into()), None);
            }
        }

        self.closed.push(Closed { item, world, boards });
        self.forget_closed(KEPT);
        Ok(())
    }

    /// Takes items out of the store and off the canvas. An agent's board can still be restored.
    pub fn remove_items(&mut self, items: &[Item]) -> Result<()> {
        let boards = || items.iter().filter_map(|item| if let Item::Board(id) = item { Some(id) } else { None });
        self.store.atomically(|| {
            boards().try_for_each(|id| self.keep_previous(id)).and_then(|()| self.store.remove(items))
        })?;
        boards().for_each(|id| _ = self.boards.remove(id));
        self.component_bytes.retain(|(board, _), _| self.boards.contains_key(board));
        items.iter().for_each(|item| self.subscribers.publish(Event::Closed(item.clone())));
        Ok(())
    }

    /// Closes a world for good, because another takes its place. Returns the boards that it had.
    pub fn supersede(&mut self, id: WorldId) -> Result<Vec<PlacedBoard>> {
        self.close(Item::World(id))?;
        Ok(self.closed.pop().map(Closed::discard).unwrap_or_default())
    }

    /// A new file has taken this path, so a world that names it, open or closed, has lost its own.
    pub fn forget_recording(&mut self, path: &std::path::Path) -> Result<()> {
        if let Some(stale) = self.worlds.values().find(|world| world.recording == path) {
            self.close(Item::World(stale.id))?;
        }
        self.closed.retain(|closed| closed.world.as_ref().is_none_or(|world| world.recording != path));
        Ok(())
    }

    pub fn reopen(&mut self, item: &Item) -> Result<()> {
        let is_back = matches!(item, Item::Board(id) if self.boards.contains_key(id));
        ensure!(
            !is_back,
            "its agent has made the board again; Restore previous version brings back the one that you closed"
        );
        let index = self.closed.iter().rposition(|closed| closed.item == *item);
        let Closed { world, boards, .. } =
            self.closed.remove(index.context("it was closed too long ago to bring back")?);
        world.map(|world| self.put_world(world)).transpose()?;
        boards.into_iter().try_for_each(|board| self.put_board(board))
    }

    pub fn forget_closed(&mut self, kept: usize) {
        self.closed.drain(..self.closed.len().saturating_sub(kept)).for_each(|closed| _ = closed.discard());
    }
}

impl Closed {
    /// Deletes our copy of an imported file, and never a recording.
    fn discard(self) -> Vec<PlacedBoard> {
        if let Some(world) = self.world.filter(|world| world.imported_from.is_some()) {
            std::fs::remove_file(world.recording).ok();
        }
        self.boards
    }
}
