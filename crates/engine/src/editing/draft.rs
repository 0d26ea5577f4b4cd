//! The canvas as it would be, and how that is stored.

use std::collections::{BTreeMap, btree_map::Entry as Slot};

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::MARKS_DOCUMENT;
use crate::canvas::Canvas;

enum Edited {
    Changed(PlacedBoard, Vec<Change>),
    Whole(PlacedBoard),
    Deleted,
    /// Deleted, with no trace.
    Discarded,
}

/// All that the steps so far have done.
#[derive(Default)]
pub(super) struct Edits {
    boards: BTreeMap<String, Edited>,
    pub worlds: BTreeMap<WorldId, World>,
    marks: Option<Marks>,
    pub closed_worlds: Vec<WorldId>,
    pub reopened_worlds: Vec<WorldId>,
    /// Each item's copy.
    pub copies: BTreeMap<Item, Item>,
    pub audited: Vec<(Audited, String)>,
    /// In the order of the steps that they undo.
    pub undo: Vec<Step>,
    pub made: Vec<Item>,
    /// What the cards that are new take as JSON.
    pub added_bytes: usize,
}

pub(super) struct Draft<'a> {
    pub canvas: &'a Canvas,
    edits: Edits,
}

impl std::ops::Deref for Draft<'_> {
    type Target = Edits;

    fn deref(&self) -> &Edits {
        &self.edits
    }
}

impl std::ops::DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Edits {
        &mut self.edits
    }
}

impl<'a> Draft<'a> {
    pub fn new(canvas: &'a Canvas) -> Self {
        Self { canvas, edits: Edits::default() }
    }

    pub fn board(&self, id: &str) -> Result<&PlacedBoard> {
        let placed = match self.boards.get(id) {
            Some(Edited::Changed(placed, _) | Edited::Whole(placed)) => Some(placed),
            Some(Edited::Deleted | Edited::Discarded) => None,
            None => self.canvas.boards.get(id),
        };
        placed.with_context(|| format!("there is no board {id:?}"))
    }

    pub fn change(&mut self, id: &str, change: Change) -> Result<()> {
        if !matches!(self.boards.get(id), Some(Edited::Changed(..) | Edited::Whole(_))) {
            let placed = self.board(id)?.clone();
            self.boards.insert(id.into(), Edited::Changed(placed, Vec::new()));
        }
        match self.boards.get_mut(id) {
            Some(Edited::Changed(placed, changes)) => {
                placed.apply(change.clone());
                changes.push(change);
            }
            Some(Edited::Whole(placed)) => placed.apply(change),
            _ => {}
        }
        Ok(())
    }

    pub fn put(&mut self, placed: PlacedBoard) {
        self.boards.insert(placed.board.id.clone(), Edited::Whole(placed));
    }

    /// Returns the step that takes it away again.
    pub fn add_board(&mut self, placed: PlacedBoard) -> Result<Step> {
        let id = placed.board.id.clone();
        ensure!(
            self.board(&id).is_err(),
            "there is a new board {id:?} by now; the one that was deleted is among its earlier versions"
        );
        self.made.push(Item::Board(id.clone()));
        self.put(placed);
        Ok(Step::Discard(id))
    }

    pub fn discard_board(&mut self, id: &str) -> Result<PlacedBoard> {
        let placed = self.board(id)?.clone();
        self.boards.insert(id.into(), Edited::Discarded);
        Ok(placed)
    }

    pub fn delete_board(&mut self, id: &str) -> Result<PlacedBoard> {
        let placed = self.board(id)?.clone();
        self.boards.insert(id.into(), Edited::Deleted);
        self.audited.extend((placed.form == Form::Board).then(|| (Audited::Delete, id.into())));
        Ok(placed)
    }

    pub fn world_mut(&mut self, id: WorldId) -> Result<&mut World> {
        Ok(match self.edits.worlds.entry(id) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(free) => free.insert(self.canvas.world(id)?.clone()),
        })
    }

    pub fn marks_mut(&mut self) -> &mut Marks {
        self.edits.marks.get_or_insert_with(|| self.canvas.marks.clone())
    }

    pub fn finish(mut self) -> Result<Edits> {
        self.duplicate_marks();
        self.marks.iter().try_for_each(Marks::check)?;
        if self.added_bytes > 0 {
            self.canvas.has_room_for(self.added_bytes)?;
        }
        Ok(self.edits)
    }
}

impl Edits {
    pub fn commit(mut self, canvas: &mut Canvas, by: &Actor) -> Result<Arranged> {
        canvas.store.atomically(|| self.store(canvas, by))?;
        self.worlds.into_values().for_each(|world| canvas.show_world(world));
        let mut abandoned = Vec::new();
        for (id, edited) in self.boards {
            match edited {
                Edited::Changed(_, changes) => canvas.show_changes(&id, changes),
                Edited::Whole(placed) => canvas.show_whole_board(placed),
                Edited::Discarded => _ = canvas.forget_board(&id),
                Edited::Deleted => abandoned.extend(canvas.forget_board(&id)),
            }
        }
        if let Some(marks) = self.marks {
            canvas.show_marks(marks);
        }
        canvas.settle_guests();
        for (placed, agent) in abandoned.iter().filter_map(|placed| Some((placed, placed.agent.as_ref()?))) {
            let told = canvas.tell_of_close(agent, Some(placed.name().into()), Deed::ClosedBoard);
            told.unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
        for (_, board) in self.audited.into_iter().filter(|(deed, _)| *deed == Audited::Pin) {
            canvas.order_tabs(TabOrder::Open(Item::Board(board))).ok();
        }
        // Ending or resuming a recording is no part of a transaction.
        self.reopened_worlds.into_iter().try_for_each(|id| canvas.reopen_world(id))?;
        self.closed_worlds.into_iter().try_for_each(|id| canvas.close_world(id))?;
        self.undo.reverse();
        self.made.retain(|item| canvas.has(item));
        Ok(Arranged { undo: self.undo, made: self.made })
    }

    fn store(&self, canvas: &Canvas, by: &Actor) -> canvas_store::Result<()> {
        let store = &canvas.store;
        for (id, edited) in &self.boards {
            match edited {
                Edited::Changed(_, changes) => {
                    let writes = changes.iter().any(|change| matches!(change, Change::Guests(_)));
                    let own = canvas.boards.get(id).filter(|old| writes && old.agent.is_none() && old.world.is_none());
                    own.into_iter().try_for_each(|old| canvas.keep_now_and_then(old))?;
                    store.change_board(id, changes)?;
                }
                Edited::Discarded => store.remove(&[Item::Board(id.clone())])?,
                Edited::Whole(placed) => canvas.keep_previous(id).and_then(|()| store.put_board(placed))?,
                Edited::Deleted => canvas.keep_previous(id).and_then(|()| store.remove(&[Item::Board(id.clone())]))?,
            }
        }
        self.worlds.values().try_for_each(|world| canvas.store_world(world))?;
        self.marks.iter().try_for_each(|marks| store.put_document(MARKS_DOCUMENT, marks))?;
        self.audited.iter().try_for_each(|(deed, board)| canvas.audit(by, *deed, board))
    }
}
