//! A run's results, for a person or a script.

use std::path::Path;

use canvas_runs::{Episode, Mean, Summary, scene_title};
use serde_json::{Map, json};

use crate::commands::{printable, say};

const FAILURES_LISTED: usize = 10;

pub fn failure(episode: &Episode) -> String {
    let cause = episode.error.as_deref().unwrap_or_default().replace('\n', " ");
    printable(&format!("episode {} of {}: {cause:.400}", episode.episode_id, scene_title(&episode.scene)))
}

fn cost(summary: &Summary) -> Option<f64> {
    summary.episodes.iter().filter_map(|episode| episode.cost).reduce(|all, more| all + more)
}

pub fn json(summary: &Summary, folder: &Path) {
    let means = summary.means();
    let each = |part: fn(&Mean) -> serde_json::Value| {
        Map::from_iter(means.iter().map(|(name, mean)| (name.clone(), part(mean))))
    };
    let failures =
        summary.crashed().map(|one| json!({"episode_id": one.episode_id, "scene": one.scene, "error": one.error}));
    say(json!({
        "episodes": summary.finished().count(),
        "failed": summary.crashed().count(),
        "metrics": each(|mean| json!(mean.mean)),
        "ground_truth": summary.ground_truth,
        "ci95": each(|mean| json!(mean.ci95)),
        "outcomes": summary.outcomes(),
        "failures": Vec::from_iter(failures),
        "planned": summary.planned,
        "cost": cost(summary),
        "run": folder.to_string_lossy(),
    }));
}

pub fn table(summary: &Summary, folder: &Path) {
    let (means, count) = (summary.means(), summary.finished().count());
    let width = means.iter().map(|(name, _)| name.chars().count()).fold(14, usize::max).min(40) + 2;
    let field = |name: &str, value: String| say(printable(format!("{name:<width$}{value}").trim_end()));
    if !means.is_empty() {
        field("metric", format!("{:>10}  {:^20}", "mean", "95% interval"));
    }
    for (name, Mean { mean, ci95, count: having }) in &means {
        let interval = ci95.map(|[low, high]| format!("{low:>8.3} to {high:<8.3}")).unwrap_or_default();
        let among = if *having < count { format!("  in {having} episodes") } else { String::new() };
        field(name, format!("{mean:>10.3}  {interval:<20}{among}"));
    }
    say("");
    let planned = summary.planned.filter(|planned| *planned > count).map(|planned| format!(" of {planned}"));
    let outcomes =
        summary.outcomes().into_iter().map(|(kind, count)| format!("{count} {}", kind.label().to_lowercase()));
    let outcomes = if count > 0 { format!(": {}", Vec::from_iter(outcomes).join(", ")) } else { String::new() };
    field("episodes", format!("{count}{}{outcomes}", planned.unwrap_or_default()));
    if let Some(seconds) = Mean::of(&Vec::from_iter(summary.episodes.iter().filter_map(|episode| episode.seconds))) {
        field("time", format!("{} an episode", canvas_traces::word_seconds(seconds.mean)));
    }
    cost(summary).into_iter().for_each(|dollars| field("model cost", canvas_traces::word_dollars(dollars)));
    if !summary.ground_truth.is_empty() {
        field("ground truth", format!("{} reaches the action", summary.ground_truth.join(", ")));
    }
    summary.crashed().take(FAILURES_LISTED).for_each(|episode| field("crashed", failure(episode)));
    match summary.crashed().count() {
        0 => {}
        1..=FAILURES_LISTED => field("", "--retry plays them again".into()),
        all => field("", format!("and {} more in results.csv; --retry plays them again", all - FAILURES_LISTED)),
    }
    field("run", folder.display().to_string());
}
