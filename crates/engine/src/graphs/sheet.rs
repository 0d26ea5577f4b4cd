//! One graph as the desk holds it, and how it gets onto its board.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use canvas_graph::{
    Graph, Problem,
    board::{BOARD_VERSION, GRAPH_KIND, GraphBoard, RunStatus},
};
use canvas_model::*;
use canvas_runner::{Run, Stock, hook_commands, title_of};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    Entry, ask,
    desk::{Asker, Desk},
    editable,
};
use crate::{arrange, canvas::Canvas, home::file_stem, writes};

const UNDO_STEPS: usize = 200;
const UNDO_BYTES: usize = 64 << 20;
/// A graph's board is about as wide as an apartment.
const SCALE: f64 = 2.0;

pub(super) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn text_of(graph: &Graph) -> String {
    graph.to_json().to_string()
}

pub(super) struct Sheet {
    pub graph: Graph,
    pub entry: Entry,
    pub revision: u64,
    /// Earlier and later graphs as text, the nearest last.
    pub undo: VecDeque<String>,
    pub redo: Vec<String>,
    /// The file's time and length, when it was last looked at.
    pub stamp: Option<(SystemTime, u64)>,
    pub conflict: bool,
    pub problems: Vec<Problem>,
    /// With whether the board is still that run's.
    pub run: Option<(Run, Arc<AtomicBool>)>,
    pub status: RunStatus,
    pub is_hurried: Arc<AtomicBool>,
    /// The data of its board.
    pub published: Value,
}

impl Sheet {
    pub fn new(graph: Graph, entry: Entry) -> Self {
        let (undo, redo, stamp, problems, run, status, is_hurried, published) = Default::default();
        let entry = Entry { digest: digest(text_of(&graph).as_bytes()), ..entry };
        let (revision, conflict) = (0, false);
        Self { graph, entry, revision, undo, redo, stamp, conflict, problems, run, status, is_hurried, published }
    }

    pub fn is_saved(&self) -> bool {
        self.entry.file.as_ref().is_some_and(|filed| filed.graph == self.entry.digest)
    }

    /// Returns the text of the graph that it had.
    pub fn exchange(&mut self, graph: Graph) -> String {
        self.entry.digest = digest(text_of(&graph).as_bytes());
        text_of(&std::mem::replace(&mut self.graph, graph))
    }

    /// A change that can be undone.
    pub fn replace(&mut self, graph: Graph) {
        let was = self.entry.digest.clone();
        let old = self.exchange(graph);
        if self.entry.digest == was {
            return;
        }
        self.redo.clear();
        self.undo.push_back(old);
        while self.undo.len() > UNDO_STEPS || self.undo.iter().map(String::len).sum::<usize>() > UNDO_BYTES {
            self.undo.pop_front();
        }
    }

    pub fn hooks_awaiting(&self) -> Vec<String> {
        let mut commands = hook_commands(&self.graph);
        commands.retain(|command| !self.entry.allowed_hooks.contains(command));
        commands
    }

    /// Stops its run, which no longer speaks for the board.
    pub fn retire(&mut self) -> Option<Run> {
        let (run, is_current) = self.run.take()?;
        is_current.store(false, Relaxed);
        run.steer(Transport::Stop);
        Some(run)
    }

    fn view(&mut self, stock: &Stock) -> GraphBoard {
        self.problems = canvas_graph::check(&self.graph, stock.registry.catalogue());
        GraphBoard {
            version: BOARD_VERSION,
            graph: self.graph.clone(),
            revision: self.revision,
            file: self.entry.file.as_ref().map(|filed| filed.path.display().to_string()),
            saved: self.is_saved(),
            conflict: self.conflict,
            can_undo: !self.undo.is_empty(),
            can_redo: !self.redo.is_empty(),
            catalogue: stock.registry.catalogue().clone(),
            faults: stock.faults.clone(),
            problems: self.problems.clone(),
            hooks_awaiting: self.hooks_awaiting(),
            run: self.status.clone(),
            read_only: false,
        }
    }

    fn title(&self) -> String {
        let stem = self.entry.file.as_ref().and_then(|filed| filed.path.file_stem());
        stem.filter(|_| self.graph.name.trim().is_empty())
            .map_or(title_of(&self.graph), |stem| stem.display().to_string())
    }
}

/// The merge patch that makes `old` into `new`, if they differ. A field that is null counts as absent.
fn difference(old: &Value, new: &Value) -> Option<Value> {
    let (Value::Object(old_fields), Value::Object(new_fields)) = (old, new) else {
        return (old != new).then(|| new.clone());
    };
    let keys = new_fields.keys().chain(old_fields.keys().filter(|key| !new_fields.contains_key(*key)));
    let patch: serde_json::Map<_, _> =
        keys.filter_map(|key| Some((key.clone(), difference(&old[key], &new[key])?))).collect();
    (!patch.is_empty()).then(|| patch.into())
}

impl Desk {
    pub fn sheet(&mut self, id: &str) -> Result<&mut Sheet> {
        self.sheets.get_mut(id).with_context(|| format!("board {id:?} holds no graph that can be changed or run"))
    }

    /// Puts a new graph on a new board, and returns the board's id.
    pub fn place(&mut self, mut sheet: Sheet, asker: &Asker) -> Result<String> {
        let (board, entry) = (sheet.view(self.shelf.stock()).board(String::new(), sheet.title()), sheet.entry.clone());
        sheet.published = Value::clone(&board.components[0].data);
        let caller = if let Asker::Agent { caller, .. } = asker { Some(caller.clone()) } else { None };
        let id = ask(&self.engine, move |canvas| {
            canvas.admit(&board.components, 1)?;
            let (id, agent) = match &caller {
                Some(caller) => {
                    let is_free = !canvas.boards.contains_key(&caller.board_id());
                    ensure!(is_free, "canvas_id: board {:?} holds something else; choose another name", caller.canvas);
                    (canvas.new_board(caller)?.board.id, Some(caller.agent.clone()))
                }
                None => (canvas.free_graph_id(&board.title), None),
            };
            canvas.place_graph(Board { id: id.clone(), ..board }, agent, entry)?;
            Ok(id)
        })?;
        self.sheets.insert(id.clone(), sheet);
        Ok(id)
    }

    /// Brings the board up to date, at the cost of what has changed.
    pub fn publish(&mut self, id: &str, is_by_its_agent: bool) -> Result<()> {
        let Some(sheet) = self.sheets.get_mut(id) else { return Ok(()) };
        let data = serde_json::to_value(sheet.view(self.shelf.stock()))?;
        let patch = difference(&sheet.published, &data);
        self.send(id, patch, is_by_its_agent)
    }

    pub fn publish_status(&mut self, id: &str) -> Result<()> {
        let sheet = self.sheet(id)?;
        let patch = difference(&sheet.published["run"], &json!(sheet.status));
        self.send(id, patch.map(|patch| json!({ "run": patch })), false)
    }

    fn send(&mut self, id: &str, patch: Option<Value>, is_by_its_agent: bool) -> Result<()> {
        let (engine, board, patch) = (self.engine.clone(), id.to_owned(), patch.map(Arc::new));
        let sheet = self.sheet(id)?;
        let (entry, title, sent) = (sheet.entry.clone(), sheet.title(), patch.clone());
        ask(&engine, move |canvas| canvas.change_graph(&board, sent, title, entry, is_by_its_agent))?;
        patch.iter().for_each(|patch| merge(&mut sheet.published, patch));
        Ok(())
    }
}

impl Canvas {
    fn free_graph_id(&self, title: &str) -> String {
        let stem = format!("graph-{}", file_stem(title));
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        std::iter::once(stem.clone()).chain(numbered).find(|id| !self.boards.contains_key(id)).unwrap_or_default()
    }

    fn place_graph(&mut self, board: Board, agent: Option<String>, entry: Entry) -> Result<()> {
        let (id, now) = (board.id.clone(), writes::now());
        let placement = arrange::at_scale(self.occupied(), &board, SCALE);
        let seen = if agent.is_none() { now } else { 0 };
        let placed = PlacedBoard {
            board,
            placement,
            agent: agent.clone(),
            created: now,
            updated: now,
            seen,
            ..Default::default()
        };
        self.graphs.ledger.worlds.remove(&id);
        self.store_entry(&id, entry, |store| store.put_board(&placed))?;
        self.as_the_desk(|canvas| canvas.show_whole_board(placed));
        self.offer_tab(&id);
        self.windows.writers.extend(agent.clone());
        self.invite(agent.as_deref().unwrap_or_default(), Sight::Board { id, component: None }, agent.is_some());
        Ok(())
    }

    fn change_graph(
        &mut self,
        id: &str,
        patch: Option<Arc<Value>>,
        title: String,
        entry: Entry,
        is_by_its_agent: bool,
    ) -> Result<()> {
        let placed = self.board(id)?;
        let data = editable(placed).context("the board no longer holds the graph")?;
        let length = |data: &Value| data["graph"].as_str().map_or(0, str::len);
        let growth = patch.as_ref().map_or(0, |patch| length(patch).saturating_sub(length(data)));
        (growth > 0).then(|| self.has_room_for(growth)).transpose()?;
        let mut changes = Vec::from_iter(patch.map(|patch| Change::Merge { id: GRAPH_KIND.into(), patch }));
        changes.extend((placed.board.title != title).then_some(Change::Title(title)));
        changes.extend(is_by_its_agent.then(|| Change::Updated(writes::stamp(placed))));
        self.store_entry(
            id,
            entry,
            |store| if changes.is_empty() { Ok(()) } else { store.change_board(id, &changes) },
        )?;
        if !changes.is_empty() {
            self.as_the_desk(|canvas| canvas.show_changes(id, changes));
        }
        Ok(())
    }
}
