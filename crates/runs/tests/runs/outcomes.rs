use canvas_model::UpAxis;
use canvas_runs::{Episode, Outcome, UNFINISHED};
use glam::DVec3;
use serde_json::json;

use crate::{episode, walk};

/// Strides along X.
fn line(strides: u32) -> impl Iterator<Item = (f64, f64)> + Clone {
    (0..=strides).map(|stride| (f64::from(stride) * 0.25, 0.0))
}

fn circles(strides: u32) -> impl Iterator<Item = (f64, f64)> {
    (0..=strides).map(|stride| (f64::from(stride % 24) * 15.0).to_radians().sin_cos())
}

#[test]
fn each_kind_of_failure_follows_its_rule() {
    let against_a_wall = |steps| line(8).chain(std::iter::repeat_n((2.0, 0.0), steps));
    for (walked, outcome, step) in [
        (walk(line(8), true), Outcome::StoppedEarly, 9),
        (walk(line(8), false), Outcome::OutOfSteps, 8),
        (walk(line(48), true), Outcome::PassedGoal, 40),
        (walk(line(40), false), Outcome::PassedGoal, 40),
        // It stopped beside the goal and failed, so a wall is between them.
        (walk(line(40), true), Outcome::StoppedEarly, 41),
        (walk(against_a_wall(38), false), Outcome::Stuck, 46),
        (walk(against_a_wall(37), false), Outcome::OutOfSteps, 45),
        (walk(circles(80), false), Outcome::Looping, 24),
        (walk(circles(60), false), Outcome::OutOfSteps, 60),
    ] {
        assert_eq!((walked.outcome(), walked.failure_step()), (outcome, Some(step)));
    }
}

#[test]
fn a_goal_is_passed_only_on_its_storey_and_by_the_simulators_word() {
    let passing = walk(line(48), true);
    assert_eq!(Episode { goals: vec![DVec3::new(10.0, 3.0, 0.0)], ..passing.clone() }.outcome(), Outcome::StoppedEarly);
    let z_up = Episode { up: UpAxis::Z, goals: vec![DVec3::new(10.0, 0.0, 0.6)], ..passing.clone() };
    assert_eq!(z_up.outcome(), Outcome::PassedGoal);
    let mut behind_a_wall = passing;
    behind_a_wall.metrics.insert("oracle_success".into(), Some(0.0));
    assert_eq!(behind_a_wall.outcome(), Outcome::StoppedEarly);
}

#[test]
fn what_is_no_walk_gets_no_walkers_verdict() {
    for (fields, outcome) in [
        (json!({}), Outcome::Success),
        (json!({"error": "boom"}), Outcome::Crashed),
        (json!({"error": UNFINISHED}), Outcome::Unfinished),
        (json!({"metrics": {"return": 3}}), Outcome::Unscored),
        (json!({"metrics": {"success": 0}, "actions": [0], "positions": vec![[0, 0, 0]; 50]}), Outcome::Failed),
    ] {
        assert_eq!(episode("a", fields).outcome(), outcome);
    }
    assert!(Outcome::ALL.iter().all(|outcome| json!(outcome) == outcome.name()));
}
