//! How an episode ended, and the kinds of failure.

use std::collections::HashMap;

use canvas_model::Action;
use glam::{DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::{Choice, Episode};

// `Outcome::rule` states these.
const USUAL_SUCCESS_METRES: f64 = 0.2;
const STUCK_STEPS: usize = 40;
const STUCK_METRES: f64 = 0.5;
const LOOP_CELL_METRES: f64 = 0.5;
const LOOP_METRES: f64 = 2.0;
const LOOP_RETURNS: u32 = 3;
/// A goal that is further above or below is on another storey.
const STOREY_METRES: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Success,
    PassedGoal,
    Stuck,
    Looping,
    StoppedEarly,
    OutOfSteps,
    Failed,
    Crashed,
    Unfinished,
    Unscored,
}

impl Outcome {
    /// Of the kinds of failure, the first whose rule holds is an episode's.
    pub const ALL: [Self; 10] = [
        Self::Success,
        Self::PassedGoal,
        Self::Stuck,
        Self::Looping,
        Self::StoppedEarly,
        Self::OutOfSteps,
        Self::Failed,
        Self::Crashed,
        Self::Unfinished,
        Self::Unscored,
    ];

    /// As JSON and CSV have it.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    pub fn label(self) -> &'static str {
        self.words()[1]
    }

    pub fn rule(self) -> &'static str {
        self.words()[2]
    }

    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Success | Self::Unscored | Self::Unfinished)
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Success => ["success", "Success", "Its success metric is 1."],
            Self::PassedGoal => [
                "passed_goal",
                "Passed the goal",
                "It came within the success distance of a goal, and did not stop there.",
            ],
            Self::Stuck => ["stuck", "Stuck", "Through its last 40 steps, it stayed within 0.5 m of where it ended."],
            Self::Looping => {
                ["looping", "Looping", "It came back to one half-metre square 3 times, each after walking 2 m or more."]
            }
            Self::StoppedEarly => ["stopped_early", "Stopped early", "It called stop away from the goal."],
            Self::OutOfSteps => ["out_of_steps", "Out of steps", "It ended without calling stop."],
            Self::Failed => {
                ["failed", "Failed", "Its success metric is 0, and it has no goal or no actions to say why."]
            }
            Self::Crashed => ["crashed", "Crashed", "It ended with an error, or ran out of time."],
            Self::Unfinished => ["unfinished", "Unfinished", "It is being played, or its process was ended."],
            Self::Unscored => ["unscored", "Not scored", "It has no success metric."],
        }
    }
}

impl Episode {
    /// It reads the whole path, so keep the answer.
    pub fn outcome(&self) -> Outcome {
        self.ending().0
    }

    /// The index in `positions` at which it failed: where it was nearest the goal that it passed, where it first
    /// came round its loop, or else where it ended.
    pub fn failure_step(&self) -> Option<usize> {
        let (outcome, step) = self.ending();
        step.or(self.positions.len().checked_sub(1)).filter(|_| outcome.is_failure())
    }

    fn ending(&self) -> (Outcome, Option<usize>) {
        let plain = match () {
            _ if self.is_unfinished() => Outcome::Unfinished,
            _ if self.error.is_some() => Outcome::Crashed,
            _ if self.is_success() => Outcome::Success,
            _ if !self.metrics.contains_key("success") => Outcome::Unscored,
            _ if !self.is_navigation() => Outcome::Failed,
            _ => return self.way_of_failing(),
        };
        (plain, None)
    }

    fn way_of_failing(&self) -> (Outcome, Option<usize>) {
        let path: Vec<_> = self.upright_positions().collect();
        let has_stopped = self.actions.last().and_then(Choice::habitat) == Some(Action::Stop);
        let nearest = self.nearest_approach(&path);
        let radius = self.success_distance.unwrap_or(USUAL_SUCCESS_METRES);
        // A straight line may cross a wall, which the simulator's own measure does not.
        let has_passed = self.metric("oracle_success").map_or_else(
            || nearest.is_some_and(|(step, gap)| gap < radius && !(has_stopped && path.last() == path.get(step))),
            |oracle| oracle >= 0.5,
        );
        if has_passed {
            return (Outcome::PassedGoal, nearest.map(|(step, _)| step));
        }
        if is_stuck(&path) {
            return (Outcome::Stuck, None);
        }
        match first_of_loop(&path) {
            Some(step) => (Outcome::Looping, Some(step)),
            None if has_stopped => (Outcome::StoppedEarly, None),
            None if self.actions.is_empty() && path.len() != 1 => (Outcome::Failed, None),
            None => (Outcome::OutOfSteps, None),
        }
    }

    fn nearest_approach(&self, path: &[DVec3]) -> Option<(usize, f64)> {
        let gaps = self.upright_goals().flat_map(|goal| {
            let level = path.iter().enumerate().filter(move |(_, place)| (place.y - goal.y).abs() < STOREY_METRES);
            level.map(move |(step, place)| (step, place.xz().distance(goal.xz())))
        });
        gaps.min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn is_stuck(path: &[DVec3]) -> bool {
    let Some(last) = path.last_chunk::<{ STUCK_STEPS + 1 }>() else { return false };
    last.iter().all(|place| place.distance(last[STUCK_STEPS]) <= STUCK_METRES)
}

/// The step of its first return to the square that it kept coming back to.
fn first_of_loop(path: &[DVec3]) -> Option<usize> {
    let (mut squares, mut walked) = (HashMap::new(), 0.0);
    for (step, place) in path.iter().enumerate() {
        walked += place.distance(path[step.saturating_sub(1)]);
        let square = ((place.xz() / LOOP_CELL_METRES).floor().as_i64vec2(), (place.y / STOREY_METRES).round() as i64);
        let (left_at, returns, first) = squares.entry(square).or_insert((walked, 0, None));
        if walked - *left_at >= LOOP_METRES {
            (*returns, *first) = (*returns + 1, first.or(Some(step)));
        }
        if *returns == LOOP_RETURNS {
            return *first;
        }
        *left_at = walked;
    }
    None
}
