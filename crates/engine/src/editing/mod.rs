//! A person's edits. They are tried on a draft, and then stored in one transaction.

mod cards;
mod copies;
mod draft;

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use self::draft::Draft;
use crate::{canvas::Canvas, writes::now};

pub(crate) const MARKS_DOCUMENT: &str = "marks";

impl Canvas {
    pub fn arrange(&mut self, steps: Vec<Step>, by: &Actor) -> Result<Arranged> {
        let mut draft = Draft::new(self);
        steps.into_iter().try_for_each(|step| draft.take(step))?;
        draft.finish()?.commit(self, by)
    }
}

impl Draft<'_> {
    fn take(&mut self, step: Step) -> Result<()> {
        let undo = match step {
            Step::Place { item: Item::Board(id), placement, by_person } => {
                let old = self.board(&id)?;
                let undo = Step::Place {
                    item: Item::Board(id.clone()),
                    placement: old.placement,
                    by_person: old.placed_by_person,
                };
                self.change(&id, Change::Place { placement, by_person })?;
                undo
            }
            Step::Place { item: Item::World(id), placement, by_person } => {
                let world = self.world_mut(id)?;
                Step::Place {
                    item: Item::World(id),
                    placement: std::mem::replace(&mut world.placement, placement),
                    by_person: std::mem::replace(&mut world.placed_by_person, by_person),
                }
            }
            Step::Columns { board, columns, by_person } => {
                let old = self.board(&board)?;
                let (was, was_by_person) = (old.board.columns, old.sized_by_person);
                self.change(&board, Change::Columns(columns))?;
                self.change(&board, Change::SizedByPerson(by_person))?;
                Step::Columns { board, columns: was, by_person: was_by_person }
            }
            Step::SetLook { world, look } => {
                Step::SetLook { world, look: std::mem::replace(&mut self.world_mut(world)?.look, look) }
            }
            Step::NewBoard { id, name, form, columns, placement } => {
                let board = Board { id, columns, ..Default::default() };
                let keeping = Keeping { saved: Some(Saved { name, ..Default::default() }), ..Default::default() };
                self.add_board(fresh(PlacedBoard { board, form, placement, keeping, ..Default::default() }))?
            }
            Step::MoveCard { card, to } => return self.move_card(&card, &to),
            Step::CopyCard { card, to } => return self.copy_card(&card, &to),
            Step::AddCard { component, world, to } => return self.add_card(component, world, &to),
            Step::RemoveCard(card) => return self.remove_card(&card),
            Step::Seat { board, seating, guests } => return self.seat(&board, seating, guests),
            Step::Duplicate { item: Item::Board(id), placement } => self.duplicate_board(&id, None, placement)?,
            Step::SaveCopy { board, name, placement } => self.duplicate_board(&board, Some(name), placement)?,
            Step::Duplicate { item: Item::World(id), placement } => self.duplicate_world(id, placement)?,
            Step::Delete(Item::Board(id)) => Step::PutBack(self.delete_board(&id)?.into()),
            Step::Discard(id) => {
                let is_as_made =
                    self.board(&id).is_ok_and(|placed| placed.updated == placed.created || placed.form == Form::Card);
                Step::PutBack(if is_as_made { self.discard_board(&id) } else { self.delete_board(&id) }?.into())
            }
            Step::Delete(Item::World(id)) => {
                self.world_mut(id)?;
                self.closed_worlds.push(id);
                Step::ReopenWorld(id)
            }
            Step::PutBack(placed) => {
                let id = placed.board.id.clone();
                self.audited.extend((placed.form == Form::Board).then(|| (Audited::Undelete, id.clone())));
                self.add_board(PlacedBoard {
                    refreshed: RefreshState { running_since: None, ..placed.refreshed },
                    ..*placed
                })?;
                Step::Delete(Item::Board(id))
            }
            Step::ReopenWorld(id) => {
                ensure!(
                    self.canvas.can_reopen(id),
                    "the world was closed too long ago to bring back; open its file again"
                );
                self.reopened_worlds.push(id);
                self.made.push(Item::World(id));
                Step::Delete(Item::World(id))
            }
            Step::Restore { board, number } => {
                let old = self.canvas.store.version(&board, Some(number))?.context("that version is no longer kept")?;
                return self.restore(old);
            }
            Step::Rewrite(board) => {
                let old = self.board(&board.id)?.clone();
                let board = Board { columns: old.board.columns, ..*board };
                self.put(PlacedBoard { board, updated: now().max(old.seen + 1), ..old.clone() });
                Step::Rewrite(old.board.into())
            }
            Step::Save { board, saved: None } => self.keep(board, |keeping| *keeping = Keeping::default())?,
            Step::Save { board, saved } => self.keep(board, |keeping| keeping.saved = saved)?,
            Step::Pin { board, pinned } => self.keep(board, |keeping| {
                (keeping.pinned, keeping.pin_suggested) = (pinned, false);
                pinned.then(|| keeping.saved.get_or_insert_default());
            })?,
            Step::Schedule { board, refresh } => {
                ensure!(
                    refresh.is_none() || self.board(&board)?.agent.is_some(),
                    "this board has no agent to refresh it"
                );
                self.keep(board, |keeping| {
                    refresh.is_some().then(|| keeping.saved.get_or_insert_default());
                    keeping.refresh = refresh;
                })?
            }
            Step::Keep { board, keeping: new } => self.keep(board, |keeping| *keeping = new)?,
            Step::Audience { board, audience } => {
                let was = self.board(&board)?.audience;
                self.change(&board, Change::Audience(audience))?;
                Step::Audience { board, audience: was }
            }
            Step::Group(id, group) => Step::Group(id.clone(), swap(&mut self.marks_mut().groups, id, group)),
            Step::Arrow(id, arrow) => Step::Arrow(id.clone(), swap(&mut self.marks_mut().arrows, id, arrow)),
            Step::Tour(id, tour) => Step::Tour(id.clone(), swap(&mut self.marks_mut().tours, id, tour)),
            Step::Bookmark(id, mark) => Step::Bookmark(id.clone(), swap(&mut self.marks_mut().bookmarks, id, mark)),
        };
        self.undo.push(undo);
        Ok(())
    }

    /// A board that was deleted comes back whole, also in place of a newer one that nobody has saved.
    fn restore(&mut self, old: PlacedBoard) -> Result<()> {
        let id = old.board.id.clone();
        match self.board(&id) {
            Ok(standing) if standing.created == old.created || standing.keeping != Keeping::default() => {
                // All the cards of a person's own board are guests.
                let is_own = standing.agent.is_none();
                self.take(Step::Rewrite(old.board.into()))?;
                if is_own { self.seat(&id, old.seating, Some(old.guests)) } else { Ok(()) }
            }
            Ok(_) => self.take(Step::Delete(Item::Board(id))).and_then(|()| self.take(Step::PutBack(old.into()))),
            Err(_) => self.take(Step::PutBack(old.into())),
        }
    }

    fn keep(&mut self, board: String, edit: impl FnOnce(&mut Keeping)) -> Result<Step> {
        let was = self.board(&board)?.keeping.clone();
        let mut keeping = was.clone();
        edit(&mut keeping);
        if keeping.pinned != was.pinned {
            self.audited.push((if keeping.pinned { Audited::Pin } else { Audited::Unpin }, board.clone()));
        }
        self.change(&board, Change::Keep(keeping))?;
        Ok(Step::Keep { board, keeping: was })
    }
}

/// As one that a person has just made, and so has seen.
fn fresh(placed: PlacedBoard) -> PlacedBoard {
    let now = now();
    PlacedBoard { created: now, updated: now, seen: now, placed_by_person: true, ..placed }
}

fn swap<T>(all: &mut std::collections::BTreeMap<String, T>, id: String, new: Option<T>) -> Option<T> {
    match new {
        Some(new) => all.insert(id, new),
        None => all.remove(&id),
    }
}
