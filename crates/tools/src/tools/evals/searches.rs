//! Tools that look for a better graph.

use std::path::PathBuf;

use anyhow::{Result, bail};
use canvas_eval::{Keep, Request, Seeds};
use canvas_model::EvalAct;
use canvas_search::{Change, Order, Record, Source};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{super::Tool, rounded};
use crate::{call::Call, schema};

const MOST_PROPOSED: usize = 32;

/// Ranks variants of a graph by successive halving, and waits as eval_status does. A third of the episodes are held
/// out, to confirm the winner beside the unchanged graph. If you mean to go on with eval_propose, set `confirm` to
/// false. The same call resumes it. `space` has `graph` (a file), `score` (a metric), `variants` (the most to try, 32)
/// and `choice`, a list that may be empty. A choice is {setting, values}, or {name, option}, where `option` lists
/// changes as eval_propose takes them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Begin {
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    space: Option<Map<String, Value>>,
    /// In place of `space`, its TOML file.
    path: Option<PathBuf>,
    /// A new folder for the search.
    out: PathBuf,
    /// A file of Habitat's episodes.
    episodes: Option<PathBuf>,
    /// In place of a file, an episode for each seed: a count, or a range such as "100..200".
    #[schemars(with = "Option<String>")]
    seeds: Option<Seeds>,
    scenes: Option<PathBuf>,
    simulator: Option<String>,
    /// Uses only so many of the episodes.
    limit: Option<usize>,
    /// Seconds for an episode.
    time_limit: Option<f64>,
    workers: Option<usize>,
    /// True if left out.
    confirm: Option<bool>,
    /// 30 if left out; 0 returns at once.
    wait_seconds: Option<f64>,
}

impl Tool for Begin {
    const EXAMPLE: &str = r#"{"space":{"graph":"agent.json","score":"spl","choice":[{"setting":"follow.stop_within","values":[0.13,0.19]}]},"seeds":"30","out":"search","confirm":false}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { out, episodes, seeds, scenes, simulator, limit, time_limit, workers, .. } = self;
        let space = match (self.space, self.path) {
            (Some(fields), None) => Source::Fields(fields),
            (None, Some(path)) => Source::File(path),
            _ => bail!("give either `space` or `path`"),
        };
        let keep = Keep::Poses;
        let request = Request {
            out: out.clone(),
            episodes,
            seeds,
            scenes,
            simulator,
            limit,
            time_limit,
            workers,
            keep,
            ..Request::default()
        };
        let order = Order::Begin { space, request: request.into(), confirms: self.confirm != Some(false) };
        call.start_eval(EvalAct::Search(json!(order)), &out, self.wait_seconds)
    }
}

/// Adds variants to a search that is not running, and waits as eval_status does. Each plays the search's rounds for as
/// long as it keeps up, and may become the winner. Read a variant's `run` with eval_results for ideas. `confirm` plays
/// the winner on the held-out episodes: do it once, at the end. Each further winner that meets them wears them out,
/// which widens its interval and is shown to the person.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Propose {
    /// The search's folder.
    run: PathBuf,
    #[serde(default)]
    variants: Vec<Change>,
    confirm: Option<bool>,
    /// 30 if left out; 0 returns at once.
    wait_seconds: Option<f64>,
}

impl Tool for Propose {
    const EXAMPLE: &str = r#"{"run":"search","variants":[{"name":"stop sooner","set":{"follow.stop_within":0.18}}]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let count = self.variants.len();
        anyhow::ensure!(count <= MOST_PROPOSED, "variants: propose at most {MOST_PROPOSED} at a time");
        let order =
            Order::Propose { folder: self.run.clone(), variants: self.variants, confirms: self.confirm == Some(true) };
        let mut result = call.start_eval(EvalAct::Search(json!(order)), &self.run, self.wait_seconds)?;
        let (record, numbers) = (Record::read(&call.reach(&self.run)?)?, result["proposed"].take());
        let ranking = record.contest().ranking;
        let proposed =
            ranking.iter().filter(|one| numbers.as_array().is_some_and(|new| new.contains(&json!(one.number))));
        result["proposed"] = rounded(proposed.map(|one| record.describe(one, &self.run)).collect());
        Ok(result)
    }
}
