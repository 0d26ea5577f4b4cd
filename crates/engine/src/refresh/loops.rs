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
    /// By the event's name and whose boards it reaches, or by a board's id.
    counts: HashMap<Order, Count>,
}

#[derive(PartialEq, Eq, Hash)]
enum Order {
    Event(String, Option<String>),
    Board(String),
}

/// Only runs that began at or after the first round can be part of its loop.
struct Count {
    since: i64,
    rounds: u32,
    last_end: Option<i64>,
}

impl Loops {
    pub fn run_ended(&mut self, run: &Run, now: i64) {
        self.counts.values_mut().filter(|count| count.since <= run.since).for_each(|count| count.last_end = Some(now));
    }
}

impl Canvas {
    /// For an order that would add a run.
    pub(super) fn count_round(&mut self, order: &RefreshOrder) -> Result<()> {
        let (now, Refreshes { loops, runs, .. }) = (self.refreshes.now(), &mut self.refreshes);
        loops.counts.retain(|order, count| {
            let is_recent = count.last_end.is_some_and(|end| (end..end + PAUSE).contains(&now));
            matches!(order, Order::Event(..)) && is_recent
                || runs.values().any(|run| run.may_be_in_a_loop() && run.since >= count.since)
        });
        let (key, name, what) = match order {
            RefreshOrder::Now(board) => (Order::Board(board.clone()), board, "asking for the board"),
            RefreshOrder::Event { name, agent } => (Order::Event(name.clone(), agent.clone()), name, "the event"),
        };
        let rounds = &mut loops.counts.entry(key).or_insert(Count { since: now, rounds: 0, last_end: None }).rounds;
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
