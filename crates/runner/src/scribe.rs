//! What is written and told of a run. Its own thread and its watchdog share this, so either can end it.

use std::sync::Arc;

use anyhow::Result;
use canvas_graph::{
    Catalogue, Graph, Json, Metrics,
    board::{Phase, RunFailure, RunStatus, Verdict},
};
use canvas_model::{Board, Entry, LayerData, Level, Style, WorldInfo};
use canvas_nodes::{Host, News};
use serde_json::json;

use crate::{Events, Output, Recorder, recorded_board, title_of};

/// Of failures, and of warnings.
const MOST_KEPT: usize = 100;
const LONGEST_CAUSE: usize = 4000;

pub(crate) struct Tape {
    pub recorder: Recorder,
    output: Box<dyn Output>,
    is_open: bool,
    /// What waits for the world to open.
    held: News,
}

impl Tape {
    pub fn new(recorder: Recorder, output: Box<dyn Output>) -> Self {
        Self { recorder, output, is_open: false, held: News::default() }
    }

    /// A world opens as `fallback` says if the environment has not described one.
    fn flush(&mut self, fallback: Option<WorldInfo>) -> Result<()> {
        let News { info, rows, board } = self.recorder.take_news();
        self.held.rows.extend(rows);
        self.held.board = board.or(self.held.board.take());
        if !self.is_open {
            let Some(info) = info.or(fallback) else { return Ok(()) };
            self.output.open(info)?;
            self.is_open = true;
        }
        let News { mut rows, board, .. } = std::mem::take(&mut self.held);
        let fixed =
            |board: &Board| Entry::fixed("boards/episode", LayerData::Board(board.clone().into()), Style::default());
        rows.extend(board.iter().flat_map(fixed));
        if !rows.is_empty() {
            self.output.log(rows)?;
        }
        board.into_iter().for_each(|board| self.output.show(board));
        Ok(())
    }
}

pub(crate) struct Scribe {
    pub host: Host,
    pub graph: Graph,
    pub catalogue: Catalogue,
    /// Absent if the run is not recorded, or no longer can be.
    pub tape: Option<Tape>,
    pub events: Arc<Events>,
    pub status: RunStatus,
    pub listener: Box<dyn FnMut(&RunStatus) + Send>,
    /// Its environment may yet say what the world is like.
    pub awaits_world: bool,
    /// How many iterations have ended.
    pub step: u64,
}

impl Scribe {
    pub fn has_ended(&self) -> bool {
        self.status.phase == Phase::Ended
    }

    pub fn has_world(&self) -> bool {
        self.tape.as_ref().is_some_and(|tape| tape.is_open)
    }

    pub fn record(&mut self, work: impl FnOnce(&mut Recorder)) {
        if let Some(tape) = &mut self.tape {
            work(&mut tape.recorder);
        }
    }

    pub fn record_graph(&mut self) {
        if let Some(tape) = &mut self.tape {
            tape.held.rows.extend(recorded_board(&self.graph, &self.catalogue, &self.status));
        }
    }

    /// Whether the run can go on.
    pub fn flush(&mut self) -> bool {
        let fallback = (!self.awaits_world).then(|| WorldInfo { name: title_of(&self.graph), ..WorldInfo::default() });
        let Some(Err(error)) = self.tape.as_mut().map(|tape| tape.flush(fallback)) else { return true };
        self.tape.take().map(|mut tape| tape.output.finish());
        self.fail(None, "recording", format!("it could not be recorded: {error:#}"));
        false
    }

    pub fn fail(&mut self, node: Option<String>, code: &str, mut cause: String) {
        // A traceback ends with its exception.
        cause.drain(..cause.ceil_char_boundary(cause.len().saturating_sub(LONGEST_CAUSE)));
        let title = format!("{} failed", node.as_deref().unwrap_or("The run"));
        self.tell_of("error", code, &title, &cause, node.as_deref());
        if self.status.failures.len() < MOST_KEPT {
            self.status.failures.push(RunFailure { node, step: self.clock(), cause });
        }
    }

    pub fn warn(&mut self, code: &str, text: String) {
        if self.status.warnings.len() < MOST_KEPT && !self.status.warnings.contains(&text) {
            self.tell_of("warning", code, "Warning", &text, None);
            self.record(|recorder| recorder.trouble(Level::Warning, text.clone()));
            self.status.warnings.push(text);
        }
    }

    fn tell_of(&self, severity: &str, code: &str, title: &str, message: &str, node: Option<&str>) {
        let data = json!({
            "id": format!("{:016x}", fastrand::u64(..)),
            "ts": canvas_traces::now() as f64 / 1e9,
            "severity": severity,
            "source": if node.is_some() { "node" } else { "run" },
            "code": code,
            "title": title,
            "message": message,
            "scope": {"node_id": node, "step": self.step, "execution_id": self.status.execution},
        });
        self.events.push("error_event", &data, None);
    }

    fn clock(&self) -> u32 {
        self.step.try_into().unwrap_or(u32::MAX)
    }

    /// The listener hears first, so that whoever follows the events finds the status up to date.
    pub fn announce(&mut self) {
        self.status.step = self.clock();
        (self.listener)(&self.status);
        let word = match (self.status.phase, self.status.verdict) {
            (_, Some(Verdict::Error)) => "error",
            (_, Some(Verdict::Stopped)) => "stopped",
            (_, Some(_)) => "done",
            (Phase::Paused, _) => "paused",
            _ => "running",
        };
        self.events.push("nav_status", &json!({"status": word, "step": self.step}), None);
        self.events.set_phase(self.status.phase);
    }

    /// Lets the episode go, finishes the recording, and says how it went.
    pub fn end(&mut self, verdict: Verdict, metrics: Metrics) {
        self.host.end();
        let (episode, mut all) = self.host.outcome().map_or((None, Metrics::new()), |(id, all)| (Some(id), all));
        all.extend(metrics);
        self.status.metrics = all.into_iter().map(|(name, value)| (name, Json::from(value))).collect();
        (self.status.step, self.status.next, self.awaits_world) = (self.clock(), None, false);
        (self.status.phase, self.status.at_breakpoint, self.status.takes_edits) = (Phase::Ended, false, false);
        let judge = |status: &RunStatus| Some(if status.failures.is_empty() { verdict } else { Verdict::Error });
        self.status.verdict = judge(&self.status);
        let (step, error) = (self.step, self.status.failures.first().map(|failure| failure.cause.clone()));
        self.record(|recorder| recorder.finish(step, error));
        self.record_graph();
        self.flush();
        if let Some(Err(error)) = self.tape.take().map(|mut tape| tape.output.finish()) {
            self.fail(None, "recording", format!("its recording could not be finished: {error:#}"));
        }
        self.status.verdict = judge(&self.status);

        let RunStatus { metrics, failures, execution, .. } = &self.status;
        if failures.is_empty() {
            self.events.push("nav_complete", &json!({"step": step, "metrics": metrics}), None);
        }
        if let Some(episode) = episode {
            let error = failures.first().map(|failure| &failure.cause);
            let result = json!({"episode_id": episode, "steps": step, "metrics": metrics, "error": error});
            let done = json!({"run_id": execution, "worker_id": 0, "episode_index": 0, "result": result});
            self.events.push("eval_episode_done", &done, None);
            let progress = json!({"run_id": execution, "worker_id": 0, "episode_index": 0, "done": 1, "total": 1});
            self.events.push("eval_progress", &progress, None);
        }
        self.announce();
    }
}
