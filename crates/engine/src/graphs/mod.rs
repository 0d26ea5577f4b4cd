//! Graphs' boards. A thread of their own, the desk, reads, edits, checks and saves them, and starts their runs.
//!
//! A board is only a picture of its graph: anyone may have written it. Which file a graph belongs to, what it may read
//! and which hooks it may run is in the [`Ledger`], and holds for exactly the graph that the desk last put there.

mod branches;
mod desk;
mod files;
mod orders;
mod running;
mod sheet;
mod worlds;

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, anyhow};
use canvas_graph::board::{GRAPH_KIND, Phase, RunFailure, RunStatus, Verdict};
use canvas_model::*;
use crossbeam_channel::Sender;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::branches::Branch;
use self::desk::{Asker, Job, Order};
pub(crate) use self::running::CONFINED_MODEL_CALLS;
use crate::{
    Handle, STOPPED,
    agents::{Caller, listed},
    canvas::Canvas,
    commands::outcome,
    handle::Respond,
};

const LEDGER: &str = "graphs";
const WAITING_JOBS: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// Of the graph's text on its board.
    digest: String,
    file: Option<Filed>,
    /// If there is one, the graph is not a person's own, and reads nothing outside it.
    workspace: Option<PathBuf>,
    allowed_hooks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Filed {
    path: PathBuf,
    /// Digests of the file and of its graph, as it was last read or written.
    bytes: String,
    graph: String,
}

/// By board.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    entries: BTreeMap<String, Entry>,
    /// Of the last run.
    worlds: BTreeMap<String, WorldId>,
}

#[derive(Default)]
pub(crate) struct Graphs {
    ledger: Ledger,
    /// It is started for the first graph, and is gone once its runs have ended with the engine.
    desk: Option<Sender<Job>>,
    is_closing: bool,
    /// The change under way is the desk's own.
    is_publishing: bool,
    is_watched: Arc<AtomicBool>,
}

impl Graphs {
    pub fn is_open(&self) -> bool {
        self.desk.is_some()
    }
}

/// The data of a board's graph, unless it came with a recording.
pub(crate) fn editable(placed: &PlacedBoard) -> Option<&Arc<Value>> {
    let card = placed.board.component(GRAPH_KIND).filter(|card| card.kind == GRAPH_KIND)?;
    Some(&card.data).filter(|data| data["read_only"] != true)
}

/// For a canvas file: these name this machine's files.
pub(crate) fn redact(card: &mut Component) {
    if card.kind == GRAPH_KIND && card.data.is_object() {
        if card.data["read_only"] == true {
            canvas_nodes::script::hide_folders(Arc::make_mut(&mut card.data));
        }
        merge(
            Arc::make_mut(&mut card.data),
            &json!({"file": null, "faults": null, "run": {"failures": null, "warnings": null}}),
        );
    }
}

/// What is left of a run that nothing carries on.
fn orphaned(run: RunStatus) -> RunStatus {
    if matches!(run.phase, Phase::Idle | Phase::Ended) {
        return run;
    }
    let failure = RunFailure { node: None, step: run.step, cause: "it was cut off before its end".into() };
    let (execution, step, failures) = (run.execution, run.step, vec![failure]);
    RunStatus { execution, step, failures, phase: Phase::Ended, verdict: Some(Verdict::Error), ..Default::default() }
}

/// Has the engine's thread do something, and waits for it.
pub(crate) fn ask<T: Send + 'static>(
    engine: &Handle,
    work: impl FnOnce(&mut Canvas) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, answer) = crossbeam_channel::bounded(1);
    engine.report(move |canvas| drop(sender.send(work(canvas))));
    answer.recv().unwrap_or_else(|_| Err(anyhow!(STOPPED)))
}

impl Canvas {
    pub fn load_graphs(&mut self) -> Result<()> {
        let mut ledger: Ledger = self.store.document(LEDGER)?;
        ledger.entries.retain(|id, _| self.boards.contains_key(id));
        ledger.worlds.retain(|id, _| self.boards.contains_key(id));
        self.graphs.ledger = ledger;
        let run_of = |placed: &PlacedBoard| Some((placed.board.id.clone(), editable(placed)?["run"].clone()));
        for (id, run) in self.boards.values().filter_map(run_of).collect::<Vec<_>>() {
            if run["phase"] == "running" || run["phase"] == "paused" {
                let patch = json!({"run": orphaned(RunStatus::deserialize(run).unwrap_or_default())}).into();
                let changed = self.change_board(&id, vec![Change::Merge { id: GRAPH_KIND.into(), patch }]);
                changed.unwrap_or_else(|error| tracing::error!("{error:#}"));
            }
            self.graph_may_change(&id);
        }
        Ok(())
    }

    /// A board was put, removed, or had a card changed.
    pub fn graph_may_change(&mut self, id: &str) {
        let is_graph = self.graphs.ledger.entries.contains_key(id) || self.boards.get(id).and_then(editable).is_some();
        if is_graph && !self.graphs.is_publishing {
            self.give_desk(Job::Touched(id.into()));
        }
    }

    pub fn tend_graphs(&mut self) {
        self.graphs.is_watched.store(self.windows.is_any_open(), Relaxed);
        if self.stopping && !std::mem::replace(&mut self.graphs.is_closing, true) {
            self.graphs.desk.iter().for_each(|desk| _ = desk.send(Job::Close));
        }
    }

    pub fn order_graph(&mut self, board: Option<String>, order: GraphOrder, respond: Respond) {
        let answer = move |result: Result<Value>| respond(outcome(result.map(Reply::Graph)));
        self.give_desk(Job::Order(Order { asker: Asker::Person, board, order, answer: Box::new(answer) }));
    }

    /// Opens a graph's file, and leaves any other to `otherwise`.
    pub fn open_graph_or(
        &mut self,
        path: PathBuf,
        respond: Respond,
        otherwise: impl FnOnce(&mut Self, PathBuf, Respond) + Send + 'static,
    ) {
        if !path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) || path.ends_with("summary.json") {
            return otherwise(self, path, respond);
        }
        let engine = self.handle.clone();
        std::thread::spawn(move || match canvas_runner::is_graph_file(&path) {
            true => engine.report(|canvas| canvas.order_graph(None, GraphOrder::Open(path), respond)),
            false => engine.report(|canvas| otherwise(canvas, path, respond)),
        });
    }

    pub fn serve_graph(&mut self, mut caller: Caller, order: GraphOrder, workspace: PathBuf, respond: Respond) {
        if !matches!(order, GraphOrder::New(_) | GraphOrder::Open(_) | GraphOrder::NodeTypes) {
            match self.graph_meant(&caller) {
                Ok(name) => caller.canvas = name,
                Err(error) => return self.answer(caller, Err(error), respond),
            }
        }
        let (engine, board) = (self.handle.clone(), Some(caller.board_id()));
        let asker = Asker::Agent { caller: caller.clone(), workspace };
        let answer = move |result: Result<Value>| {
            engine.report(move |canvas| canvas.answer(caller, result.map(Body::Graph), respond));
        };
        self.give_desk(Job::Order(Order { asker, board, order, answer: Box::new(answer) }));
    }

    /// Unless the call names one, or a person has one open, it is the graph that the agent changed last.
    fn graph_meant(&self, caller: &Caller) -> Result<String> {
        let graphs = || self.boards_of(&caller.agent).filter(|placed| editable(placed).is_some());
        let named = graphs().find(|placed| placed.name() == caller.canvas);
        let meant = named.or_else(|| graphs().max_by_key(|placed| placed.updated).filter(|_| !caller.named));
        meant.map(|placed| placed.name().into()).with_context(|| match caller.named {
            true => format!(
                "canvas_id: this agent has no graph {:?}; {}",
                caller.canvas,
                listed(graphs().map(PlacedBoard::name))
            ),
            false => "this agent has no graph yet; graph_open makes one".into(),
        })
    }

    fn give_desk(&mut self, job: Job) {
        if self.graphs.desk.is_none() && !self.stopping {
            self.graphs.desk = Some(desk::open(
                self.handle.clone(),
                self.home.clone(),
                self.node_sets.clone(),
                self.graphs.is_watched.clone(),
            ));
        }
        match (&self.graphs.desk, job) {
            (Some(desk), Job::Order(Order { answer, .. })) if desk.len() > WAITING_JOBS => {
                answer(Err(anyhow!("too many orders for graphs are waiting")));
            }
            (Some(desk), job) if !self.stopping => _ = desk.send(job),
            (_, Job::Order(Order { answer, .. })) => answer(Err(anyhow!(STOPPED))),
            _ => {}
        }
    }

    /// Stores a board's entry together with what `write` stores.
    fn store_entry(
        &mut self,
        id: &str,
        entry: Entry,
        write: impl FnOnce(&canvas_store::Store) -> canvas_store::Result<()>,
    ) -> Result<()> {
        let old = self.graphs.ledger.entries.insert(id.into(), entry.clone());
        let stored = self.store.atomically(|| {
            (old.as_ref() != Some(&entry)).then(|| self.store.put_document(LEDGER, &self.graphs.ledger)).transpose()?;
            write(&self.store)
        });
        if stored.is_err() {
            self.graphs.ledger.entries.remove(id);
            self.graphs.ledger.entries.extend(old.map(|old| (id.into(), old)));
        }
        Ok(stored?)
    }

    fn as_the_desk(&mut self, show: impl FnOnce(&mut Self)) {
        self.graphs.is_publishing = true;
        show(self);
        self.graphs.is_publishing = false;
    }
}
