//! Taking worlds and boards off the canvas, and bringing worlds back.

use anyhow::{Context, Result};
use canvas_model::*;

use crate::{canvas::Canvas, graphs, layer_board, recorder::Recorder};

/// How many closed worlds can be brought back.
const KEPT: usize = 100;

pub(crate) struct Closed {
    world: World,
    boards: Vec<PlacedBoard>,
}

impl Canvas {
    /// It also ends the world's recording and closes its boards.
    pub fn close_world(&mut self, id: WorldId) -> Result<()> {
        let mut world = self.world(id)?.clone();
        // A graph outlasts its runs.
        let graphs =
            self.boards.values().filter(|placed| placed.world == Some(id) && graphs::editable(placed).is_some());
        for graph in graphs.map(|placed| placed.board.id.clone()).collect::<Vec<_>>() {
            self.tie_graph(&graph, None)?;
        }
        let boards: Vec<_> = self.boards.values().filter(|board| board.world == Some(id)).cloned().collect();
        let items = boards.iter().map(|placed| Item::Board(placed.board.id.clone()));
        self.remove_items(&items.chain([Item::World(id)]).collect::<Vec<_>>())?;
        self.episodes.remove(&id);
        self.branches.remove(&id);
        let was_recorded = self.recorders.remove(&id).map(Recorder::finish).is_some();
        if self.release_streamed(id) || was_recorded {
            world.recorded_bytes = world.recording.metadata().map_or(world.recorded_bytes, |file| file.len());
            (world.status, world.driver) = (WorldStatus::Stopped("it was taken off the canvas".into()), None);
        }
        self.closed.push(Closed { world, boards });
        self.forget_closed(KEPT);
        Ok(())
    }

    /// Takes items out of the store and off the canvas. An agent's board can still be restored.
    pub fn remove_items(&mut self, items: &[Item]) -> Result<()> {
        let mut boards = items.iter().filter_map(|item| if let Item::Board(id) = item { Some(id) } else { None });
        self.store
            .atomically(|| boards.try_for_each(|id| self.keep_previous(id)).and_then(|()| self.store.remove(items)))?;
        for item in items {
            match item {
                Item::Board(id) => _ = self.forget_board(id),
                Item::World(id) => {
                    self.worlds.remove(id);
                    self.subscribers.publish(Event::Closed(item.clone()));
                }
            }
        }
        self.settle_guests();
        Ok(())
    }

    /// Closes a world for good, because `heir` takes its place. Returns the boards that it had.
    pub fn supersede(&mut self, id: WorldId, heir: WorldId) -> Result<Vec<PlacedBoard>> {
        self.close_world(id)?;
        self.bequeath(id, heir)?;
        Ok(self.closed.pop().map(Closed::discard).unwrap_or_default())
    }

    /// Whatever a person has tied to a world goes on to the one that follows it.
    fn bequeath(&mut self, old: WorldId, heir: WorldId) -> Result<()> {
        let world = |id: WorldId| if id == old { heir } else { id };
        let item = |item: &Item| match item {
            Item::World(id) => Item::World(world(*id)),
            Item::Board(id) => {
                Item::Board(layer_board::index(old, id).map_or(id.clone(), |n| layer_board::id(heir, n)))
            }
        };
        self.edit_tabs(|tabs| tabs.rename(&item))?;
        let mut marks = self.marks.clone();
        marks.rename(&item);
        if marks != self.marks {
            self.store.put_document(crate::editing::MARKS_DOCUMENT, &marks)?;
            self.show_marks(marks);
        }
        let hosts = self.boards.values().filter(|host| host.guests.iter().any(|guest| guest.world == Some(old)));
        for (id, mut guests) in hosts.map(|host| (host.board.id.clone(), host.guests.clone())).collect::<Vec<_>>() {
            for guest in &mut guests {
                guest.world = guest.world.map(world);
                if let Some(origin) = &mut guest.origin
                    && let Item::Board(board) = item(&Item::Board(origin.board.clone()))
                {
                    origin.board = board;
                }
            }
            self.change_board(&id, vec![Change::Guests(guests)])?;
        }
        Ok(())
    }

    /// A new file has taken this path, so a world that names it, open or closed, has lost its own.
    pub fn forget_recording(&mut self, path: &std::path::Path) -> Result<()> {
        while let Some(stale) = self.worlds.values().find(|world| world.recording == path) {
            self.close_world(stale.id)?;
        }
        self.closed.retain(|closed| closed.world.recording != path);
        Ok(())
    }

    /// Closes a world, if it is still open, so that it cannot be brought back.
    pub fn discard_world(&mut self, id: WorldId) {
        self.close_world(id).ok();
        self.closed.extract_if(.., |closed| closed.world.id == id).for_each(|closed| _ = closed.discard());
    }

    pub fn can_reopen(&self, id: WorldId) -> bool {
        self.closed.iter().any(|closed| closed.world.id == id)
    }

    pub fn reopen_world(&mut self, id: WorldId) -> Result<()> {
        let index = self.closed.iter().rposition(|closed| closed.world.id == id);
        let Closed { world, boards } = self.closed.remove(index.context("it was closed too long ago to bring back")?);
        self.put_world(world)?;
        boards.into_iter().try_for_each(|board| self.put_board(board))
    }

    /// Each has a copy of two episodes' frames, and a click makes it again.
    pub fn forget_closed_contrasts(&mut self) {
        self.closed.extract_if(.., |closed| closed.world.contrast.is_some()).for_each(|closed| _ = closed.discard());
    }

    pub fn forget_closed(&mut self, kept: usize) {
        self.closed.drain(..self.closed.len().saturating_sub(kept)).for_each(|closed| _ = closed.discard());
    }
}

impl Closed {
    /// Deletes our copy of an imported file, and never a recording.
    fn discard(self) -> Vec<PlacedBoard> {
        if crate::home::has_own_copy(&self.world) {
            std::fs::remove_file(self.world.recording).ok();
        }
        self.boards
    }
}
