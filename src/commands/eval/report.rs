//! A run's results, for a person or a script.

use std::path::Path;

use canvas_runs::{Episode, Mean, Summary, scene_title};
use canvas_traces::{word_dollars, word_seconds};
use serde_json::json;

use crate::commands::{printable, results::say_run, say, say_field};

const FAILURES_LISTED: usize = 10;

pub fn failure(episode: &Episode) -> String {
    let cause = episode.error.as_deref().unwrap_or_default().replace('\n', " ");
    printable(&format!("episode {} of {}: {cause:.400}", episode.episode_id, scene_title(&episode.scene)))
}

fn cost(summary: &Summary) -> Option<f64> {
    summary.episodes.iter().filter_map(|episode| episode.cost).reduce(|all, more| all + more)
}

pub fn json(summary: &Summary, folder: &Path) {
    let failure = |one: &Episode| json!({"episode_id": one.episode_id, "scene": one.scene, "error": one.error});
    let mut described = summary.describe();
    described["failures"] = summary.crashed().map(failure).collect();
    described["cost"] = json!(cost(summary));
    described["run"] = folder.to_string_lossy().into();
    say(described);
}

pub fn table(summary: &Summary, folder: &Path) {
    say_field("run", folder.display());
    if let Some(seconds) = Mean::of(&Vec::from_iter(summary.episodes.iter().filter_map(|episode| episode.seconds))) {
        say_field("time", format!("{} an episode", word_seconds(seconds.mean)));
    }
    cost(summary).into_iter().for_each(|dollars| say_field("model cost", word_dollars(dollars)));
    say_run(summary);
    let crashed = summary.crashed().count();
    if crashed > 0 {
        say("");
        summary.crashed().take(FAILURES_LISTED).for_each(|episode| say(failure(episode)));
        let rest = if crashed > FAILURES_LISTED { "results.csv has the rest. " } else { "" };
        say(format!("{rest}--retry plays those that crashed again."));
    }
}
