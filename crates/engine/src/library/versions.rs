//! When a board's version is kept, and an agent's deleting and restoring.

use anyhow::{Context, Result};
use canvas_model::*;

use crate::{agents::Caller, canvas::Canvas, writes::now};

/// A world's board is made from its recording, and a worker's is put again at every step.
fn has_history(placed: &PlacedBoard) -> bool {
    let is_a_persons = placed.keeping.saved.is_some() || placed.board.components.is_empty();
    // A card that stands alone goes home when it is deleted.
    let is_lent = placed.form == Form::Card && placed.guests.iter().all(|guest| guest.origin.is_some());
    placed.agent.is_some() || placed.world.is_none() && is_a_persons && !is_lent
}

fn has_cards(placed: &PlacedBoard) -> bool {
    !(placed.board.components.is_empty() && placed.guests.is_empty())
}

impl Canvas {
    /// Within the transaction that replaces or removes the board.
    pub fn keep_previous(&self, id: &str) -> canvas_store::Result<()> {
        self.keep_last(id, false)
    }

    fn keep_last(&self, id: &str, by_its_agent: bool) -> canvas_store::Result<()> {
        let has_settings = |old: &PlacedBoard| old.agent.is_some() && old.keeping != Keeping::default();
        match self.boards.get(id).filter(|old| has_history(old) && (has_cards(old) || has_settings(old))) {
            Some(old) => self.store.keep_last_version(old, now(), by_its_agent).and_then(|()| self.trim_versions(id)),
            None => Ok(()),
        }
    }

    /// Before a patch, so that a board which is never replaced has a history too.
    pub fn keep_now_and_then(&self, placed: &PlacedBoard) -> canvas_store::Result<()> {
        let (id, now) = (&placed.board.id, now());
        let last = self.store.last_kept(id)?.unwrap_or(0).max(placed.created);
        if !has_cards(placed) || now.abs_diff(last) < u64::from(self.settings.limits.version_minutes) * 60_000 {
            return Ok(());
        }
        self.store.atomically(|| self.store.keep_passing_version(placed, now).and_then(|()| self.trim_versions(id)))
    }

    fn trim_versions(&self, id: &str) -> canvas_store::Result<()> {
        let limits = &self.settings.limits;
        self.store.trim_versions(id, limits.versions_per_board, u64::from(limits.versions_mb) << 20)
    }

    pub fn clear(&mut self, caller: &Caller) -> Result<bool> {
        let id = caller.board_id();
        if !self.boards.contains_key(&id) {
            return Ok(false);
        }
        self.store.atomically(|| {
            self.keep_last(&id, true)?;
            self.audit(&Actor::Agent(caller.agent.clone()), Audited::Delete, &id)?;
            self.store.remove(&[Item::Board(id.clone())])
        })?;
        if let Some(gone) = self.forget_board(&id).filter(|gone| gone.keeping.pinned) {
            let (agent, title) = (&caller.agent, gone.title());
            self.notify(Level::Warning, format!("{agent} deleted the pinned board {title}. Manage can bring it back."));
        }
        if self.library.loaded(&caller.agent) == Some(&caller.canvas) {
            self.library.loaded.remove(&caller.agent);
        }
        self.settle_guests();
        Ok(true)
    }

    /// A board that its agent deleted comes back whole. One that a person deleted gets only its cards back, because
    /// its pin, schedule and share links were theirs to end.
    pub fn restore(&mut self, caller: &Caller) -> Result<Vec<String>> {
        let id = caller.board_id();
        let (old, by_its_agent) =
            self.store.last_version(&id)?.with_context(|| format!("board {id:?} has no previous version"))?;
        let ids = old.board.components.iter().map(|component| component.id.clone()).collect();
        let placed = match self.boards.get(&id).cloned() {
            Some(standing)
                if !by_its_agent
                    || standing.created == old.created
                    || standing.keeping != Keeping::default()
                    || old.keeping == Keeping::default() =>
            {
                let columns = if standing.sized_by_person { standing.board.columns } else { old.board.columns };

                PlacedBoard { board: Board { columns, ..old.board }, audience: old.audience, ..standing }
            }
            Some(standing) => {
                let placement = if old.placed_by_person { old.placement } else { standing.placement };
                let refreshed = RefreshState { running_since: None, ..old.refreshed };
                PlacedBoard { placement, refreshed, prompts: standing.prompts, ..old }
            }
            None if by_its_agent => {
                let free = self.new_board(caller)?.placement;
                let placement = if old.placed_by_person { old.placement } else { free };
                let refreshed = RefreshState { running_since: None, ..old.refreshed };
                PlacedBoard { placement, refreshed, prompts: Vec::new(), ..old }
            }
            None => PlacedBoard { board: old.board, audience: old.audience, ..self.new_board(caller)? },
        };
        let was_gone = self.boards.get(&id).is_none_or(|standing| standing.created != placed.created);
        self.put_version(placed)?;
        if was_gone {
            let audited = self.audit(&Actor::Agent(caller.agent.clone()), Audited::Undelete, &id);
            audited.unwrap_or_else(|error| tracing::error!("{error}"));
        }
        Ok(ids)
    }
}
