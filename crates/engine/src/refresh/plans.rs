//! When each scheduled board is next due.

use canvas_model::Schedule;
use jiff::tz::TimeZone;

use super::run::{Ask, BY_SCHEDULE};
use crate::canvas::Canvas;

/// A clock that is set back by less than this does not repeat a time of day.
const CORRECTION: i64 = 3 * 3_600_000;

pub(super) struct Plan {
    text: String,
    schedule: Schedule,
    pub next: Option<i64>,
    last_due: Option<i64>,
}

impl Plan {
    /// After the clock or the time zone may have changed. A run that was missed stays due.
    fn correct(&mut self, now: i64, zone: &TimeZone) {
        if self.next.is_some_and(|next| next <= now) {
            return;
        }
        self.next = match self.schedule {
            Schedule::Every(interval) => self.next.into_iter().chain([now + interval]).min(),
            Schedule::Cron(_) => {
                let done = self.last_due.filter(|due| (now..now + CORRECTION).contains(due));
                self.schedule.next_after(done.unwrap_or(now), zone)
            }
        };
    }

    /// Past all the runs that are due.
    fn advance(&mut self, now: i64, zone: &TimeZone) {
        self.last_due = self.next;
        // Counting from when it was due keeps an interval from drifting.
        let in_step = self.next.and_then(|due| self.schedule.next_after(due, zone)).filter(|next| *next > now);
        self.next = in_step.or_else(|| self.schedule.next_after(now, zone));
    }
}

impl Canvas {
    /// Follows a change to a board's schedule.
    pub(super) fn replan(&mut self, board: &str, now: i64, zone: &TimeZone) {
        let placed = self.boards.get(board).filter(|placed| placed.agent.is_some());
        let text = placed.and_then(|placed| placed.keeping.refresh.as_ref()?.schedule.as_ref());
        if text == self.refreshes.plans.get(board).map(|plan| &plan.text) {
            return;
        }
        self.refreshes.plans.remove(board);
        if let Some(text) = text
            && let Ok(schedule) = Schedule::parse(text)
        {
            let next = schedule.next_after(now, zone);
            self.refreshes.plans.insert(board.into(), Plan { text: text.clone(), schedule, next, last_due: None });
            self.refreshes.wake_at(next.unwrap_or(i64::MAX));
        }
    }

    /// Goes on from the time that was stored.
    pub(super) fn resume_plan(&mut self, board: &str, now: i64, zone: &TimeZone) {
        self.replan(board, now, zone);
        if let Some(plan) = self.refreshes.plans.get_mut(board) {
            plan.next = self.boards.get(board).and_then(|placed| placed.refreshed.next);
            plan.correct(now, zone);
            self.refreshes.wake_at(now);
        }
    }

    pub(super) fn replan_all(&mut self, now: i64, zone: &TimeZone) {
        for (board, plan) in &mut self.refreshes.plans {
            plan.correct(now, zone);
            self.refreshes.changed.insert(board.clone());
        }
    }

    pub(super) fn start_due(&mut self, now: i64, zone: &TimeZone) {
        let mut due = Vec::new();
        for (board, plan) in self.refreshes.plans.iter_mut().filter(|(_, plan)| plan.next.is_some_and(|at| at <= now)) {
            plan.advance(now, zone);
            due.push(board.clone());
        }
        due.iter().for_each(|board| self.trigger(board, Ask::because(BY_SCHEDULE)));
    }
}
