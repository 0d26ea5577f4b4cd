mod comparing;
mod folders;
mod outcomes;
mod plans;
mod released;
mod statistics;

use canvas_runs::{Choice, Episode, Summary};
use glam::DVec3;
use serde_json::{Value, json};

/// An episode with `changes` laid over it.
fn episode(id: &str, changes: Value) -> Episode {
    let mut fields = json!({"episode_id": id, "scene": "house.glb", "metrics": {"success": 1}});
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(fields).unwrap()
}

/// A failure that walks through these places in X and Z, with its goal at (10, 0).
fn walk(places: impl IntoIterator<Item = (f64, f64)>, stops: bool) -> Episode {
    let mut walked = episode("walk", json!({"goals": [[10, 0, 0]], "metrics": {"success": 0}}));
    walked.positions = places.into_iter().map(|(x, z)| DVec3::new(x, 0.0, z)).collect();
    walked.actions = vec![Choice::Number(1); walked.positions.len() - 1];
    if stops {
        walked.actions.push(Choice::Number(0));
        walked.positions.push(walked.positions[walked.positions.len() - 1]);
    }
    walked
}

fn run(episodes: impl IntoIterator<Item = Episode>) -> Summary {
    Summary { episodes: episodes.into_iter().collect(), ..Summary::default() }
}

fn ids(summary: &Summary) -> Vec<&str> {
    summary.episodes.iter().map(|episode| episode.episode_id.as_str()).collect()
}
