//! Keeping boards current: what sets a refresh off, and what viewers are told of it.

mod ending;
mod loops;
mod plans;
mod run;
mod starting;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use anyhow::{Result, ensure};
use canvas_model::*;
use jiff::{Zoned, tz::TimeZone};

use self::{
    loops::Loops,
    plans::Plan,
    run::{Ask, Run},
};
use crate::{Handle, STOPPED, canvas::Canvas};

/// Times are in milliseconds since 1970 on the wall clock, since a monotonic one stands still during sleep.
#[derive(Default)]
pub(crate) struct Refreshes {
    plans: BTreeMap<String, Plan>,
    runs: BTreeMap<String, Run>,
    /// The boards whose commands wait for their turn.
    queue: VecDeque<String>,
    /// Boards that have changed since they were last looked at.
    changed: BTreeSet<String>,
    loops: Loops,
    /// No plan is due, and no run is late, before this.
    quiet_until: i64,
    /// The clock, as it was last read. Absent until the stored boards have been looked at.
    last_read: Option<(i64, TimeZone)>,
    clock: Option<Box<dyn Fn() -> Zoned + Send>>,
}

impl Refreshes {
    fn read_clock(&self) -> (i64, TimeZone) {
        let now = self.clock.as_ref().map_or_else(Zoned::now, |clock| clock());
        (now.timestamp().as_millisecond(), now.time_zone().clone())
    }

    fn now(&self) -> i64 {
        self.read_clock().0
    }

    fn wake_at(&mut self, time: i64) {
        self.quiet_until = self.quiet_until.min(time);
    }
}

impl Handle {
    /// Schedules and refreshes' time limits then follow this clock, and not the system's.
    pub fn set_clock(&self, clock: impl Fn() -> Zoned + Send + 'static) {
        self.report(move |canvas| canvas.refreshes.clock = Some(Box::new(clock)));
    }
}

impl Canvas {
    pub fn order_refresh(&mut self, order: RefreshOrder) -> Result<Reply> {
        let (boards, cause) = match &order {
            RefreshOrder::Now(board) => (vec![board.clone()], "manual".into()),
            RefreshOrder::Event { name, agent } => (self.waiting_for(name, agent.as_deref()), format!("event {name}")),
        };
        boards.iter().try_for_each(|board| self.require_agent(board))?;
        if boards.iter().any(|board| self.refreshes.runs.get(board).is_none_or(Run::would_repeat)) {
            self.count_round(&order)?;
        }
        boards.iter().for_each(|board| self.trigger(board, Ask::because(&cause)));
        Ok(Reply::Refreshing(boards))
    }

    fn waiting_for(&self, event: &str, agent: Option<&str>) -> Vec<String> {
        let waits = |placed: &&PlacedBoard| {
            placed.keeping.refresh.as_ref().is_some_and(|refresh| refresh.event.as_deref() == Some(event))
                && placed.agent.as_deref().is_some_and(|own| agent.is_none_or(|agent| agent == own))
        };
        self.boards.values().filter(waits).map(|placed| placed.board.id.clone()).collect()
    }

    /// Starts a run of a board with this prompt in place of its own.
    pub fn refresh_with(&mut self, board: &str, prompt: String, cause: &str) -> Result<()> {
        self.require_agent(board)?;
        self.trigger(board, Ask { prompt: Some(prompt), ..Ask::because(cause) });
        Ok(())
    }

    fn require_agent(&self, board: &str) -> Result<()> {
        ensure!(!self.stopping, STOPPED);
        ensure!(self.board(board)?.agent.is_some(), "this board has no agent to refresh it");
        Ok(())
    }

    /// Runs after every command, and five times a second.
    pub fn tend_refreshes(&mut self) {
        if self.refreshes.last_read.is_none() {
            self.resume_refreshes();
        }
        if self.stopping || !self.has_refreshes() && self.refreshes.changed.is_empty() {
            return;
        }
        let (now, zone) = self.refreshes.read_clock();
        if let Some((then, old_zone)) = self.refreshes.last_read.replace((now, zone.clone()))
            && (now < then || zone != old_zone)
        {
            self.refreshes.runs.values_mut().for_each(|run| run.began = run.began.min(now));
            self.replan_all(now, &zone);
            self.refreshes.wake_at(now);
        }
        for board in std::mem::take(&mut self.refreshes.changed) {
            self.replan(&board, now, &zone);
            self.follow_run(&board);
            self.show_refresh(&board, None);
        }
        if now >= self.refreshes.quiet_until {
            self.end_late_runs(now);
            self.start_due(now, &zone);
            let Refreshes { plans, runs, .. } = &self.refreshes;
            let times = plans.values().filter_map(|plan| plan.next).chain(runs.values().filter_map(Run::deadline));
            self.refreshes.quiet_until = times.min().unwrap_or(i64::MAX);
        }
        self.start_queued();
    }

    /// Takes up what the store holds.
    fn resume_refreshes(&mut self) {
        let (now, zone) = self.refreshes.read_clock();
        let is_concerned = |placed: &&PlacedBoard| placed.keeping.refresh.is_some() || is_running(placed);
        let concerned = self.boards.values().filter(is_concerned);
        for (id, was_running) in concerned.map(|one| (one.board.id.clone(), is_running(one))).collect::<Vec<_>>() {
            self.resume_plan(&id, now, &zone);
            let is_cut_short = was_running && !self.refreshes.runs.contains_key(&id);
            self.show_refresh(&id, is_cut_short.then(|| Err("the engine ended during the refresh".into())));
        }
        self.refreshes.last_read = Some((now, zone));
    }

    /// The board has been put, deleted, or had its `keeping` or `updated` changed.
    pub fn refresh_may_change(&mut self, board: &str) {
        let is_concerned = self.boards.get(board).is_none_or(|placed| {
            placed.keeping.refresh.is_some() || placed.refreshed.next.is_some() || is_running(placed)
        });
        if is_concerned || self.refreshes.plans.contains_key(board) || self.refreshes.runs.contains_key(board) {
            self.refreshes.changed.insert(board.into());
        }
    }

    /// A schedule or a run keeps the engine from leaving when idle.
    pub fn has_refreshes(&self) -> bool {
        !(self.refreshes.plans.is_empty() && self.refreshes.runs.is_empty())
    }

    /// Makes a board's state agree with its plan and its run, and adds how a run ended.
    fn show_refresh(&mut self, board: &str, ending: Option<Result<(), String>>) {
        let Some(placed) = self.boards.get(board) else { return };
        let mut state = RefreshState {
            running_since: self.refreshes.runs.get(board).map(|run| run.since),
            next: self.refreshes.plans.get(board).and_then(|plan| plan.next),
            ..placed.refreshed.clone()
        };
        state.offered.take_if(|_| placed.keeping.refresh.is_some());
        match ending {
            Some(Ok(())) => (state.succeeded, state.failed) = (Some(self.refreshes.now()), None),
            Some(Err(cause)) => state.failed = Some((self.refreshes.now(), cause)),
            None => {}
        }
        if state != placed.refreshed {
            let changes = vec![Change::Refreshed(state)];
            // Viewers must hear of a run's end even when a full disk keeps it out of the store.
            self.store.change_board(board, &changes).unwrap_or_else(|error| tracing::error!("{error}"));
            self.show_changes(board, changes);
        }
    }
}

fn is_running(placed: &PlacedBoard) -> bool {
    placed.refreshed.running_since.is_some()
}
