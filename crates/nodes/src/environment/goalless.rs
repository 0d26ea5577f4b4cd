//! A navigation episode with its goal taken out, for exploring.

use canvas_model::*;
use serde_json::json;

use super::{Moment, episode_log::card};

/// With all that lies under them.
const ABOUT_THE_GOAL: [&str; 6] = ["goal", "shortest_path", "reference_path", "instruction", "summary", "log"];
const KEPT_METRICS: [&str; 3] = ["path_length", "collisions", "steps"];

pub(super) fn rewrite(moment: &mut Moment) {
    (moment.senses.goal, moment.senses.instruction) = (None, None);
    let is_kept = |path: &str| match path.strip_prefix("metrics/") {
        Some(name) => KEPT_METRICS.contains(&name),
        None => !lineage(path).any(|path| ABOUT_THE_GOAL.contains(&path)),
    };
    moment.drawn.retain_mut(|entry| match entry {
        Entry::Declare(spec) => is_kept(&spec.key.path),
        Entry::Row(Row { data: LayerData::Board(board), .. }) => {
            board.components.retain(|card| card.kind == "image");
            board.components.extend([
                card("walked", "metric", "Walked", &["metrics/path_length"], [2, 2], json!({"decimals": 1})),
                card("steps", "metric", "Steps", &["metrics/steps"], [2, 2], json!({})),
                card("collisions", "metric", "Collisions", &["metrics/collisions"], [2, 2], json!({})),
                card("log", "log", "Log", &["log", "collisions"], [6, 3], json!({})),
            ]);
            true
        }
        Entry::Row(row) => is_kept(&row.path),
    });
}
