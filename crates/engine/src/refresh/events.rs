//! Named events, and the end of a loop in which a refresh fires the event that set it off.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use canvas_model::{Level, PlacedBoard};

use super::run::{Ask, Cause, Run};
use crate::{STOPPED, canvas::Canvas};

const MOST_ROUNDS: u32 = 10;
const PAUSE_SECONDS: i64 = 10;

/// Who fired an event cannot be known. So rounds are counted for as long as events' runs follow with no pause.
#[derive(Default)]
pub(super) struct Streaks {
    rounds: HashMap<String, u32>,
    last_end: Option<i64>,
}

impl Streaks {
    pub fn run_ended(&mut self, now: i64) {
        self.last_end = Some(now);
    }
}

impl Canvas {
    /// Returns the boards that wait for it.
    pub(super) fn fire_event(&mut self, name: &str, agent: Option<&str>) -> Result<Vec<String>> {
        ensure!(!self.stopping, STOPPED);
        let waits = |placed: &&PlacedBoard| {
            placed.keeping.refresh.as_ref().is_some_and(|refresh| refresh.event.as_deref() == Some(name))
                && placed.agent.as_deref().is_some_and(|own| agent.is_none_or(|agent| agent == own))
        };
        let boards: Vec<_> = self.boards.values().filter(waits).map(|placed| placed.board.id.clone()).collect();
        if boards.iter().any(|board| self.refreshes.runs.get(board).is_none_or(Run::would_repeat)) {
            self.count_round(name)?;
        }
        boards.iter().for_each(|board| self.trigger(board, Ask { prompt: None, cause: Cause::Event(name.into()) }));
        Ok(boards)
    }

    fn count_round(&mut self, name: &str) -> Result<()> {
        let (now, streaks) = (self.refreshes.now(), &mut self.refreshes.streaks);
        let has_just_ended = streaks.last_end.is_some_and(|end| (end..end + PAUSE_SECONDS * 1000).contains(&now));
        if !has_just_ended && !self.refreshes.runs.values().any(Run::may_be_in_a_loop) {
            streaks.rounds.clear();
        }
        let rounds = streaks.rounds.entry(name.into()).or_default();
        *rounds = rounds.saturating_add(1);
        if *rounds <= MOST_ROUNDS {
            return Ok(());
        }
        let cause = format!(
            "the event {name:?} has set off {MOST_ROUNDS} refreshes in a row, so a refresh may be firing it; \
             it is taken again {PAUSE_SECONDS} seconds after they end"
        );
        if *rounds == MOST_ROUNDS + 1 {
            self.notify(Level::Warning, cause.clone());
        }
        bail!(cause)
    }
}
