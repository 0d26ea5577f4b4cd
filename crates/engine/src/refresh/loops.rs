//! Ends a loop in which refreshes set each other off.
//!
//! Who gave an order cannot be known. So its rounds are counted for as long as runs follow with no pause.

use std::collections::HashMap;

use anyhow::{Result, bail};
use canvas_model::{Level, RefreshOrder};

use super::{Refreshes, run::Run};
use crate::canvas::Canvas;

const MOST_ROUNDS: u32 = 10;
/// A webhook may come a little after the run that caused it.
const PAUSE: i64 = 10_000;

#[derive(Default)]
pub(super) struct Loops {
    rounds_by_event: HashMap<String, u32>,
    rounds_by_board: HashMap<String, u32>,
    last_end: Option<i64>,
}

impl Loops {
    pub fn run_ended(&mut self, now: i64) {
        self.last_end = Some(now);
    }
}

impl Canvas {
    /// For an order that would add a run.
    pub(super) fn count_round(&mut self, order: &RefreshOrder) -> Result<()> {
        let (now, Refreshes { loops, runs, .. }) = (self.refreshes.now(), &mut self.refreshes);
        if !runs.values().any(Run::may_be_in_a_loop) {
            loops.rounds_by_board.clear();
            if loops.last_end.is_none_or(|end| !(end..end + PAUSE).contains(&now)) {
                loops.rounds_by_event.clear();
            }
        }
        let (all, name, what) = match order {
            RefreshOrder::Now(board) => (&mut loops.rounds_by_board, board, "asking for the board"),
            RefreshOrder::Event { name, .. } => (&mut loops.rounds_by_event, name, "the event"),
        };
        let rounds = all.entry(name.clone()).or_default();
        *rounds = rounds.saturating_add(1);
        if *rounds <= MOST_ROUNDS {
            return Ok(());
        }
        let cause = format!(
            "{what} {name:?} has set off {MOST_ROUNDS} refreshes in a row, which looks like a loop; \
             try again {} seconds after they have ended",
            PAUSE / 1000
        );
        if *rounds == MOST_ROUNDS + 1 {
            self.notify(Level::Warning, cause.clone());
        }
        bail!(cause)
    }
}
