//! Tools that run graphs.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use canvas_graph::board::Phase;
use canvas_model::{Body, Following, GraphOrder, Transport};
use canvas_runner::Page;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Tool, graphs::picked};
use crate::{
    call::{Call, unpack},
    waiting::patience,
};

/// A wait is made of these, so that it can be called off.
const SLICE: Duration = Duration::from_millis(500);
const USUAL_WAIT: f64 = 30.0;
const USUAL_EVENTS: usize = 100;
const MOST_EVENTS: usize = 5000;

/// How a board's run stands.
pub(super) fn standing(answer: &Value) -> Value {
    let run = &answer["run"];
    let mut result = picked(run, &["phase", "verdict", "next", "failures"]);
    let more = [
        ("execution_id", &run["execution"], true),
        ("step", &run["step"], run["phase"] == "paused" || run["phase"] == "ended"),
        ("at_breakpoint", &run["at_breakpoint"], run["at_breakpoint"] == true),
        ("metrics", &run["metrics"], run["phase"] == "ended"),
        ("world", &answer["world"], true),
        ("recording", &answer["recording"], true),
    ];
    for (name, value, _) in more.into_iter().filter(|(_, value, is_told)| *is_told && !value.is_null()) {
        result[name] = value.clone();
    }
    result
}

impl Call {
    /// Asks until `is_enough` or the time is up. It starts no engine, as that would have no run.
    fn follow_run(&mut self, mut asked: Following, patience: Duration, is_enough: fn(&Page) -> bool) -> Result<Page> {
        let (deadline, mut skipped) = (Instant::now() + patience, 0);
        asked.wait_ms = 0;
        loop {
            let answer = self.attempt(self.graph_act(GraphOrder::Follow(asked.clone())))?;
            unpack!(answer.context("the run has ended with its engine")?, Body::Graph(page));
            let page = Page::deserialize(page)?;
            skipped += page.skipped;
            let left = deadline.saturating_duration_since(Instant::now());
            if is_enough(&page) || left.is_zero() || self.interrupt.is_raised() {
                return Ok(Page { skipped, ..page });
            }
            self.turn = None;
            (asked.execution, asked.after) = (Some(page.execution_id), page.after);
            asked.wait_ms = left.min(SLICE).as_millis() as u64;
        }
    }

    /// With no transport, it only waits.
    fn steer_graph(&mut self, transport: Option<Transport>, wait_seconds: Option<f64>) -> Result<Value> {
        let patience = patience(wait_seconds.or(Some(USUAL_WAIT)))?;
        let mut answer = match transport {
            Some(transport) => self.change_graph(GraphOrder::Steer(transport))?,
            None => self.read_graph(GraphOrder::Get)?,
        };
        let is_under_way = answer["run"]["phase"] == "running" || answer["run"]["phase"] == "paused";
        if is_under_way && !patience.is_zero() {
            let execution = answer["run"]["execution"].as_str().map(Into::into);
            let asked =
                Following { execution, types: vec!["nav_status".into()], most: MOST_EVENTS, ..Default::default() };
            match transport {
                Some(Transport::Stop) => self.follow_run(asked, patience, |page| page.phase == Phase::Ended)?,
                _ => self.follow_run(asked, patience, |page| matches!(page.phase, Phase::Paused | Phase::Ended))?,
            };
            answer = self.read_graph(GraphOrder::Get)?;
        }
        let warnings = answer["run"]["warnings"].as_array().into_iter().flatten();
        self.warnings.extend(warnings.filter_map(Value::as_str).map(Into::into));
        Ok(standing(&answer))
    }
}

/// Runs one of your graphs from its start, beside its world, and waits until it ends or meets a breakpoint. `phase` is
/// ended (with `verdict`, `metrics` and `failures`), paused, or still running: then graph_control with wait goes on waiting.
/// world_query and view_screenshot read its `world`. Several graphs can run at once.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Run {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    /// 30 if left out; 0 returns at once. Stay under your client's timeout.
    wait_seconds: Option<f64>,
    /// While a window is open, a run goes at walking pace unless this is set.
    full_speed: Option<bool>,
}

impl Tool for Run {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","wait_seconds":50}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        patience(self.wait_seconds)?;
        let phase = call.aim(self.canvas_id).read_graph(GraphOrder::Get)?["run"]["phase"].take();
        let is_free = phase == "idle" || phase == "ended";
        ensure!(
            is_free,
            "its last run is still {}: graph_control plays, stops or resets it",
            phase.as_str().unwrap_or_default()
        );
        call.read_graph(GraphOrder::Hurry(self.full_speed == Some(true)))?;
        call.steer_graph(Some(Transport::Play), self.wait_seconds)
    }
}

/// Steers a graph's run, waits until it has paused or ended, and says how it stands, as graph_run does. The two steps
/// start a run if there is none; play only goes on with one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Control {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    #[schemars(with = "String", extend("enum" = ["wait", "play", "pause", "step_firing", "step_iteration", "stop", "reset"]))]
    action: Action,
    /// 30 if left out; 0 returns at once.
    wait_seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Wait,
    Play,
    Pause,
    StepFiring,
    StepIteration,
    Stop,
    Reset,
}

impl Tool for Control {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","action":"stop"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let call = call.aim(self.canvas_id);
        let transport = match self.action {
            Action::Wait => None,
            Action::Play => {
                let phase = call.read_graph(GraphOrder::Get)?["run"]["phase"].take();
                ensure!(phase != "idle", "the graph has no run to go on with; graph_run starts one");
                (phase != "ended").then_some(Transport::Play)
            }
            Action::Pause => Some(Transport::Pause),
            Action::StepFiring => Some(Transport::StepFiring),
            Action::StepIteration => Some(Transport::StepIteration),
            Action::Stop => Some(Transport::Stop),
            Action::Reset => Some(Transport::Reset),
        };
        call.steer_graph(transport, self.wait_seconds)
    }
}

/// Gives a run's events, oldest first: nav_status, nav_step (an iteration's action, pose, metrics and state), nav_complete,
/// exec_log (a firing), viewer_data, error_event, eval_progress and eval_episode_done. Pass the result's `after` to read on,
/// until `phase` is ended. `skipped` counts events that were too old to keep.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Events {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    /// Left out: its latest run.
    execution_id: Option<String>,
    after: Option<u64>,
    /// Left out: all of them.
    types: Option<Vec<String>>,
    /// 100 if left out.
    limit: Option<usize>,
    /// Adds rgb_base64 and depth_base64 to nav_step. They are large.
    pictures: Option<bool>,
    /// How long to wait if there are none yet; 0 if left out.
    wait_seconds: Option<f64>,
}

impl Tool for Events {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","types":["nav_step","error_event"],"limit":20}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let asked = Following {
            execution: self.execution_id,
            after: self.after.unwrap_or(0),
            types: self.types.unwrap_or_default(),
            with_pictures: self.pictures == Some(true),
            most: self.limit.unwrap_or(USUAL_EVENTS).min(MOST_EVENTS),
            wait_ms: 0,
        };
        let is_enough = |page: &Page| !page.events.is_empty() || page.phase == Phase::Ended;
        Ok(json!(call.aim(self.canvas_id).follow_run(asked, patience(self.wait_seconds)?, is_enough)?))
    }
}
