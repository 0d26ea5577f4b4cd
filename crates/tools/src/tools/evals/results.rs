//! Tools that read runs. What they give is bounded, however large a run is.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_model::EvalAct;
use canvas_runs::{Comparison, Episode, Outcome, Summary, is_lower_better, is_run, scene_title};
use canvas_search::folder::{is_held_out, is_search};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{super::Tool, rounded, state_of, with};
use crate::{arguments::brief, call::Call};

const MOST_METRICS: usize = 24;
const USUAL_ROWS: usize = 10;
const MOST_ROWS: usize = 100;
/// Of an episode's actions, on each side of the step at which it failed.
const ACTIONS_AROUND: usize = 10;
/// How far `eval_list` looks.
const DEEPEST: usize = 3;
const MOST_FOLDERS: usize = 5000;

pub(super) fn overview(run: &Summary) -> Value {
    let done = run.finished().count();
    let means = run.means().into_iter().take(MOST_METRICS);
    json!({
        "state": state_of(done >= run.planned.unwrap_or(run.episodes.len())),
        "episodes": done,
        "planned": run.planned,
        "failed": run.crashed().count(),
        "metrics": Map::from_iter(means.map(|(name, mean)| (name, json!({"mean": mean.mean, "ci95": mean.ci95})))),
        "outcomes": run.outcomes(),
        "dollars": run.episodes.iter().filter_map(|episode| episode.cost).reduce(|sum, cost| sum + cost),
        "ground_truth": run.ground_truth,
    })
}

/// As the tools take it.
fn name_of(episode: &Episode) -> String {
    canvas_eval::name_of(&episode.key())
}

fn find<'a>(run: &'a Summary, name: &str) -> Result<&'a Episode> {
    let answers = |episode: &&Episode| {
        let scene = name.strip_suffix(&episode.episode_id).and_then(|start| start.strip_suffix(':'));
        episode.episode_id == name
            || scene.is_some_and(|scene| [&*episode.scene, scene_title(&episode.scene)].contains(&scene))
    };
    match run.episodes.iter().filter(answers).take(2).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => bail!("episode: the run has no episode {name:?}; eval_results lists them"),
        [first, ..] => bail!("episode: several scenes have an episode {name:?}; name it as in {:?}", name_of(first)),
    }
}

fn rows(limit: Option<usize>) -> usize {
    limit.unwrap_or(USUAL_ROWS).min(MOST_ROWS)
}

impl Call {
    fn read_run(&mut self, run: &Path) -> Result<Summary> {
        let folder = self.site().run_folder(run)?;
        ensure!(!is_search(&folder), "{} is a search; eval_status gives each variant's `run`", run.display());
        if is_held_out(&folder) {
            let advice = "so a variant that is made from what you see here cannot be confirmed on them";
            self.warnings.push(format!("These are a search's held-out episodes, {advice}"));
        }
        Summary::read(&folder)
    }

    fn show_runs(&mut self, act: EvalAct) -> Result<Value> {
        let shown = self.evaluate(act, Self::read)?;
        self.summon_to(shown["board"].as_str().map(Into::into));
        self.canvas = None;
        Ok(shown)
    }

    /// It also learns whether a window is open, which every result tells.
    fn eval_jobs(&mut self) -> Result<Value> {
        self.evaluate(EvalAct::Status, Self::read)
    }
}

/// Lists the runs and searches in your workspace, down to three folders deep, the latest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {
    /// Look only in this folder.
    under: Option<PathBuf>,
}

impl Tool for List {
    const EXAMPLE: &str = "{}";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (jobs, root) = (call.eval_jobs()?, call.reach(Path::new(""))?);
        let (mut open, mut found) = (VecDeque::from([(call.reach(&self.under.unwrap_or_default())?, 0)]), Vec::new());
        for _ in 0..MOST_FOLDERS {
            let Some((folder, depth)) = open.pop_front() else { break };
            if is_search(&folder) || is_run(&folder) {
                found.push((folder.metadata().and_then(|about| about.modified()).ok(), folder));
            } else if depth < DEEPEST {
                let inside = folder.read_dir().into_iter().flatten().flatten();
                let inside = inside.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                let inside = inside.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
                open.extend(inside.map(|entry| (entry.path(), depth + 1)));
            }
        }
        found.sort_by(|a, b| b.cmp(a));
        if found.len() > MOST_ROWS || !open.is_empty() {
            call.warnings.push("There may be more: give `under`".into());
        }
        let line = |(_, folder): &(_, PathBuf)| {
            json!({
                "run": folder.strip_prefix(&root).unwrap_or(folder).to_string_lossy(),
                "kind": if is_search(folder) { "search" } else { "run" },
                "running": jobs[&*folder.to_string_lossy()]["state"] == "running",
            })
        };
        Ok(json!({"runs": Value::from_iter(found.iter().take(MOST_ROWS).map(line))}))
    }
}

/// Gives a run's means and a page of its episodes, the worst first. eval_episode says why one failed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Results {
    run: PathBuf,
    /// Only episodes with this outcome, as `outcomes` names them.
    #[schemars(with = "Option<String>")]
    outcome: Option<Outcome>,
    /// Only scenes whose name has this in it.
    scene: Option<String>,
    /// The metric that says which are worst. Left out: spl, or else the first.
    sort_by: Option<String>,
    best_first: Option<bool>,
    offset: Option<usize>,
    /// 10 if left out, and at most 100.
    limit: Option<usize>,
}

impl Tool for Results {
    const EXAMPLE: &str = r#"{"run":"runs/first","outcome":"stuck","limit":5}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (jobs, run) = (call.eval_jobs()?, call.read_run(&self.run)?);
        let names = run.metric_names();
        if let Some(unknown) = self.sort_by.as_ref().filter(|name| !names.contains(name)) {
            bail!("sort_by: the run has no metric {unknown:?}, but {}", names.join(", "));
        }
        let usual = names.iter().find(|name| *name == "spl").or(names.first());
        let metric = self.sort_by.or(usual.cloned()).unwrap_or_default();
        let is_wanted = |(episode, _): &(&Episode, _)| {
            self.scene.as_ref().is_none_or(|scene| episode.scene.contains(scene))
                && self.outcome.is_none_or(|outcome| episode.outcome() == outcome)
        };
        let mut episodes: Vec<_> = run.episodes.iter().zip(run.counted(&metric)).filter(is_wanted).collect();
        let sign = if is_lower_better(&metric) == (self.best_first == Some(true)) { 1.0 } else { -1.0 };
        let place = |value: &Option<f64>| value.map_or(f64::INFINITY, |value| sign * value);
        episodes.sort_by(|(_, a), (_, b)| place(a).total_cmp(&place(b)));
        let line = |(episode, _): &(&Episode, _)| {
            let shown = names.iter().take(3).chain([&metric]).map(|name| (name.clone(), json!(episode.metric(name))));
            let error = episode.error.as_deref().map(|error| format!("{error:.120}"));
            let fields = json!({"episode": name_of(episode), "outcome": episode.outcome(), "error": error});
            with(Value::from_iter(shown), with(fields, json!({"steps": episode.steps()})))
        };
        let page = Value::from_iter(episodes.iter().skip(self.offset.unwrap_or(0)).take(rows(self.limit)).map(line));
        let job = jobs[&*call.reach(&self.run)?.to_string_lossy()].clone();
        Ok(rounded(with(with(overview(&run), job), json!({"matching": episodes.len(), "page": page}))))
    }
}

/// Says how one episode of a run ended and why: the kind of failure with its rule, the step, and the actions around
/// it. eval_show puts it in 3D, where world_query and view_screenshot can read it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Inspect {
    run: PathBuf,
    /// Its ID, or SCENE:ID.
    episode: String,
}

impl Tool for Inspect {
    const EXAMPLE: &str = r#"{"run":"runs/first","episode":"0"}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        call.eval_jobs()?;
        let run = call.read_run(&self.run)?;
        let episode = find(&run, &self.episode)?;
        let (outcome, failed_at) = (episode.outcome(), episode.failure_step());
        let step = failed_at.unwrap_or(episode.steps());
        let first = step.saturating_sub(ACTIONS_AROUND);
        let actions =
            (first..step + ACTIONS_AROUND).filter_map(|step| Some(format!("{:.80}", episode.action_name(step)?)));
        Ok(rounded(json!({
            "episode": name_of(episode),
            "outcome": outcome,
            "rule": outcome.rule(),
            "error": episode.error.as_deref().map(brief),
            "instruction": episode.instruction.as_deref().map(brief),
            "steps": episode.steps(),
            "failure_step": failed_at,
            "actions_from": first,
            "actions": Value::from_iter(actions),
            "start": episode.positions.first(),
            "failure_position": failed_at.and_then(|step| episode.positions.get(step)),
            "end": episode.positions.last(),
            "goals": Value::from_iter(episode.goals.iter().take(3).map(|goal| json!(goal))),
            "metrics": Map::from_iter(episode.metrics.iter().take(MOST_METRICS).map(|(name, value)| (name.clone(), json!(value)))),
            "dollars": episode.cost,
            "has_recording": episode.recording.is_some(),
        })))
    }
}

/// Shows the person a run as a field of small maps, or a search's board; both fill in live. With `episode`, it puts
/// that episode in 3D, and gives its `world`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Show {
    run: PathBuf,
    /// Its ID, or SCENE:ID.
    episode: Option<String>,
}

impl Tool for Show {
    const EXAMPLE: &str = r#"{"run":"runs/first","episode":"0"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let key = |name: String| anyhow::Ok(find(&call.read_run(&self.run)?, &name)?.key());
        let episode = self.episode.map(key).transpose()?;
        call.show_runs(EvalAct::Show { run: call.reach(&self.run)?, episode })
    }
}

/// Pairs two runs' episodes. Each metric's `delta` is b − a, with its paired 95% interval. A regression succeeds in a
/// only, and comes with the first step at which the actions differ.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Compare {
    a: PathBuf,
    b: PathBuf,
    /// Of regressions and of improvements: 10 if left out, and at most 100.
    limit: Option<usize>,
    offset: Option<usize>,
    /// Puts the comparison on a board for the person.
    show: Option<bool>,
    /// Also shows both agents of this episode in one world, where they parted.
    episode: Option<String>,
}

impl Tool for Compare {
    const EXAMPLE: &str = r#"{"a":"runs/first","b":"runs/second","show":true}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let (a, b) = (call.read_run(&self.a).context("a")?, call.read_run(&self.b).context("b")?);
        let episode = self.episode.map(|name| find(&a, &name).map(Episode::key)).transpose()?;
        let mut all = Comparison::new(&a, &b).to_json(&a, &b);
        let count = |list: &Value| list.as_array().map_or(0, Vec::len);
        let page = |list: &Value| {
            Value::from_iter(
                list.as_array().into_iter().flatten().skip(self.offset.unwrap_or(0)).take(rows(self.limit)).cloned(),
            )
        };
        call.warnings.extend(all["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str).map(brief));
        let metrics = all["metrics"].take();
        let result = json!({
            "paired": all["paired"],
            "unpaired": {"a": count(&all["unpaired"]["a"]), "b": count(&all["unpaired"]["b"])},
            "metrics": Map::from_iter(metrics.as_object().cloned().into_iter().flatten().take(MOST_METRICS)),
            "counts": Map::from_iter(["regressions", "improvements", "diverged"].map(|name| (name.into(), count(&all[name]).into()))),
            "regressions": page(&all["regressions"]),
            "improvements": page(&all["improvements"]),
        });
        if self.show != Some(true) && episode.is_none() {
            return call.eval_jobs().map(|_| rounded(result));
        }
        let act = EvalAct::Compare { a: call.reach(&self.a)?, b: call.reach(&self.b)?, episode };
        Ok(with(rounded(result), call.show_runs(act)?))
    }
}
