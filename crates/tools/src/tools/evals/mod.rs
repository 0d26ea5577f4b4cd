//! Tools that play a graph over many episodes. The engine plays; the results are read from the run's folder.

pub(crate) mod results;
pub(crate) mod searches;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_eval::{Keep, Request, Seeds, Site};
use canvas_model::{Act, Body, EvalAct, Following};
use canvas_runs::Summary;
use canvas_search::{
    Record,
    folder::{is_search, is_under_way},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::{
    block::without_nulls,
    call::{Call, unpack},
    waiting::patience,
};

const USUAL_WAIT: f64 = 30.0;
const POLL: Duration = Duration::from_millis(100);
const USUAL_EVENTS: usize = 20;
const MOST_EVENTS: usize = 1000;
/// Of a search's variants, in a status.
const LEADERS: usize = 8;

/// To five digits, which is all that a model has use for.
fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => {
            json!(format!("{:.4e}", number.as_f64().unwrap_or_default()).parse::<f64>().ok())
        }
        Value::Array(items) => items.into_iter().map(rounded).collect(),
        Value::Object(fields) => {
            without_nulls(fields.into_iter().map(|(name, value)| (name, rounded(value))).collect())
        }
        other => other,
    }
}

fn with(mut fields: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(name, value)| fields[name] = value.clone());
    fields
}

impl Call {
    fn eval_act(&self, act: EvalAct) -> Act {
        Act::Eval { act, workspace: self.link.workspace.clone() }
    }

    /// None of these acts is about one of the agent's own boards.
    fn evaluate(&mut self, act: EvalAct, how: fn(&mut Self, Act) -> Result<Body>) -> Result<Value> {
        unpack!(how(self, self.eval_act(act))?, Body::Eval(answer));
        self.canvas = None;
        Ok(answer)
    }

    fn site(&self) -> Site {
        Site { workspace: Some(self.link.workspace.clone()), ..Site::default() }
    }

    fn reach(&self, path: &Path) -> Result<PathBuf> {
        self.site().reach(path)
    }

    /// Waits for the end of whatever the engine is playing into this folder, and says how it stands.
    fn eval_status(&mut self, run: &Path, patience: Duration) -> Result<Value> {
        let (folder, deadline) = (self.reach(run)?, Instant::now() + patience);
        let mut jobs = self.evaluate(EvalAct::Status, Self::read)?;
        let job_in = |jobs: &Value| jobs[&*folder.to_string_lossy()].clone();
        while job_in(&jobs)["state"] == "running" && Instant::now() < deadline && !self.interrupt.is_raised() {
            self.turn = None;
            std::thread::sleep(POLL);
            // This starts no engine, which would undo `agent-canvas stop`.
            let answer = self.attempt(self.eval_act(EvalAct::Status))?;
            unpack!(answer.context("the engine has ended; the same call resumes the run")?, Body::Eval(latest));
            (jobs, self.canvas) = (latest, None);
        }
        let found = if is_search(&folder) {
            let record = Record::read(&folder)?;
            let state = if is_under_way(&folder) { "running" } else { state_of(record.contest().next.is_none()) };
            with(json!({"state": state}), record.to_json(run, LEADERS))
        } else {
            results::overview(&Summary::read(&self.site().run_folder(&folder)?)?)
        };
        Ok(rounded(with(with(json!({"run": run}), found), job_in(&jobs))))
    }

    fn start_eval(&mut self, act: EvalAct, out: &Path, wait_seconds: Option<f64>) -> Result<Value> {
        let patience = patience(wait_seconds.or(Some(USUAL_WAIT)))?;
        let started = self.evaluate(act, Self::change)?;
        Ok(with(self.eval_status(out, patience)?, started))
    }
}

/// Of what this engine is not playing.
fn state_of(is_whole: bool) -> &'static str {
    if is_whole { "finished" } else { "incomplete" }
}

/// Plays a graph over a set of episodes, into a run's folder, and waits as eval_status does. The same call resumes a
/// run that was stopped or cut off. Paths are in your workspace: graph_save writes a graph there.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    /// A graph's JSON file.
    graph: PathBuf,
    /// A new folder for the run, which the other eval tools take as `run`.
    out: PathBuf,
    /// A file of Habitat's episodes.
    episodes: Option<PathBuf>,
    /// In place of a file, an episode for each seed: a count, or a range such as "100..200".
    #[schemars(with = "Option<String>")]
    seeds: Option<Seeds>,
    /// The scenes' folder, if they are not beside the episodes.
    scenes: Option<PathBuf>,
    /// builtin, habitat or gymnasium. Left out: the graph's.
    simulator: Option<String>,
    /// Changes to nodes' settings, each as NODE.KEY=VALUE.
    set: Option<Vec<String>>,
    /// Only these episodes, each as ID or SCENE:ID.
    only: Option<Vec<String>>,
    /// Only so many episodes. A later call may raise it.
    limit: Option<usize>,
    /// Seconds for an episode.
    time_limit: Option<f64>,
    /// Which episodes' frames to record.
    #[schemars(with = "Option<String>", extend("enum" = ["auto", "full", "small", "failures", "poses", "none"]))]
    keep: Option<Keep>,
    workers: Option<usize>,
    /// Plays the episodes that crashed again.
    retry: Option<bool>,
    /// 30 if left out; 0 returns at once. Stay under your client's timeout.
    wait_seconds: Option<f64>,
}

impl Tool for Start {
    const EXAMPLE: &str = r#"{"graph":"agent.json","seeds":"20","out":"runs/first","wait_seconds":50}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { graph, out, episodes, seeds, scenes, simulator, limit, time_limit, workers, .. } = self;
        let request = Request {
            graph,
            out: out.clone(),
            episodes,
            seeds,
            scenes,
            simulator,
            limit,
            time_limit,
            workers,
            set: self.set.unwrap_or_default(),
            only: self.only.unwrap_or_default(),
            keep: self.keep.unwrap_or_default(),
            retry: self.retry == Some(true),
            ..Request::default()
        };
        call.start_eval(EvalAct::Start(json!(request)), &out, self.wait_seconds)
    }
}

/// Waits for a run or a search to end, and says how it stands. `state` is running, finished, stopped, failed (with
/// `error`), or incomplete. A run has its `metrics` with 95% intervals, and how many episodes had each outcome.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Status {
    /// The folder of a run or a search.
    run: PathBuf,
    /// 30 if left out; 0 returns at once.
    wait_seconds: Option<f64>,
}

impl Tool for Status {
    const EXAMPLE: &str = r#"{"run":"runs/first","wait_seconds":50}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        call.eval_status(&self.run, patience(self.wait_seconds.or(Some(USUAL_WAIT)))?)
    }
}

/// Gives the events of a run or a search that you started, oldest first: eval_episode_done and eval_progress after each
/// episode. Pass the result's `after` to read on, until `phase` is ended.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Events {
    run: PathBuf,
    after: Option<u64>,
    /// Left out: both.
    types: Option<Vec<String>>,
    /// 20 if left out.
    limit: Option<usize>,
    /// How long to wait if there are none yet, up to 5.
    wait_seconds: Option<f64>,
}

impl Tool for Events {
    const EXAMPLE: &str = r#"{"run":"runs/first","types":["eval_episode_done"]}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let following = Following {
            after: self.after.unwrap_or(0),
            types: self.types.unwrap_or_default(),
            most: self.limit.unwrap_or(USUAL_EVENTS).min(MOST_EVENTS),
            wait_ms: patience(self.wait_seconds)?.as_millis() as u64,
            ..Following::default()
        };
        call.turn = None;
        call.evaluate(EvalAct::Follow { run: call.reach(&self.run)?, following }, Call::read)
    }
}

/// Stops a run or a search that you started. What has been played is kept, and the call that started it resumes it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stop {
    run: PathBuf,
}

impl Tool for Stop {
    const EXAMPLE: &str = r#"{"run":"runs/first"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        call.evaluate(EvalAct::Stop(call.reach(&self.run)?), Call::read)?;
        call.eval_status(&self.run, Duration::from_secs_f64(USUAL_WAIT))
    }
}
