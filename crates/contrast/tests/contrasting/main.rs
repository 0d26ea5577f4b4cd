//! Runs that are written here, compared and joined.

mod boards;
mod joining;

use std::path::{Path, PathBuf};

use canvas_contrast::Compared;
use canvas_model::{Action, UpAxis};
use canvas_runs::{Choice, Episode, Summary};
use glam::DVec3;

/// It goes 1 m along +X at each step until `turn`, and then along +Z, if it ever turns. Only a straight walk succeeds.
fn walk(scene: &str, id: &str, turn: Option<usize>) -> Episode {
    let straight = turn.unwrap_or(6);
    let place = |step: usize| DVec3::new(step.min(straight) as f64, 0.0, step.saturating_sub(straight) as f64);
    let action = |step| Choice::Named(if step < straight { Action::MoveForward } else { Action::TurnRight });
    let success = f64::from(turn.is_none());
    Episode {
        episode_id: id.into(),
        scene: scene.into(),
        up: UpAxis::Y,
        positions: (0..=6).map(place).collect(),
        actions: (0..6).map(action).collect(),
        goals: vec![DVec3::X * 6.0],
        metrics: [("success".into(), Some(success)), ("spl".into(), Some(0.8 * success))].into(),
        ..Episode::default()
    }
}

fn compared(folder: &Path, runs: [Vec<Episode>; 2]) -> Compared {
    Compared::new(
        runs.map(|episodes| Summary { episodes, ..Summary::default() }),
        ["old", "new"].map(|name| folder.join(name)),
    )
}

fn nowhere() -> PathBuf {
    "/runs".into()
}
