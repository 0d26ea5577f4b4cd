//! Starting, steering and following a board's run.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::{Context, Result, ensure};
use canvas_graph::board::{Phase, RunStatus};
use canvas_model::{Following, Transport};
use canvas_nodes::Place;
use canvas_runner::{EVENT_TYPES, Events, Launch, Run, refusal_of};

use super::{
    ask,
    desk::{Answer, Desk, Job},
    sheet::Sheet,
    worlds::RunWorld,
};

const MOST_RUNS: usize = 16;
/// How many runs' events are kept once they have ended.
const KEPT_EVENTS: usize = 8;
/// In one run of a graph that is not a person's own, since it spends their money.
pub(crate) const CONFINED_MODEL_CALLS: u32 = 2000;
const LONGEST_WAIT_MS: u64 = 5000;

impl Sheet {
    pub fn active_run(&self) -> Option<&Run> {
        self.run.as_ref().map(|(run, _)| run).filter(|_| self.status.phase != Phase::Ended)
    }
}

impl Desk {
    pub fn steer(&mut self, id: &str, transport: Transport) -> Result<()> {
        match transport {
            Transport::Pause | Transport::Stop => {
                self.sheet(id)?.active_run().into_iter().for_each(|run| run.steer(transport))
            }
            Transport::Reset => {
                let sheet = self.sheet(id)?;
                let run = sheet.retire();
                sheet.status = RunStatus { hurried: sheet.status.hurried, ..RunStatus::default() };
                self.retiring.extend(run);
                let board = id.to_owned();
                ask(&self.engine, move |canvas| canvas.tie_graph(&board, None))?;
            }
            Transport::Play | Transport::StepFiring | Transport::StepIteration => {
                if self.sheet(id)?.active_run().is_none() {
                    self.start(id)?;
                }
                let sheet = self.sheet(id)?;
                ensure!(sheet.problems.is_empty(), refusal_of(&sheet.problems));
                sheet.active_run().into_iter().for_each(|run| run.steer(transport));
                let status = &mut sheet.status;
                (status.phase, status.next, status.at_breakpoint, status.takes_edits) =
                    (Phase::Running, None, false, false);
            }
        }
        self.publish_status(id)
    }

    pub fn hurry(&mut self, id: &str, is_hurried: bool) -> Result<()> {
        let sheet = self.sheet(id)?;
        sheet.is_hurried.store(is_hurried, Relaxed);
        sheet.status.hurried = is_hurried;
        self.publish_status(id)
    }

    /// A run keeps the last graph that had no problems.
    pub fn pass_edit(&mut self, id: &str, is_only_breakpoints: bool) -> Result<()> {
        let registry = self.shelf.stock().registry.clone();
        let sheet = self.sheet(id)?;
        if let Some(run) = sheet.active_run().filter(|_| sheet.problems.is_empty()) {
            run.edit(sheet.graph.clone(), registry, is_only_breakpoints);
        }
        Ok(())
    }

    pub fn note_run(&mut self, id: &str, status: RunStatus) -> Result<()> {
        let Some(sheet) = self.sheets.get_mut(id).filter(|sheet| sheet.status.execution == status.execution) else {
            return Ok(());
        };
        sheet.status = RunStatus { hurried: sheet.status.hurried, ..status };
        if sheet.status.phase == Phase::Ended {
            self.retiring.extend(sheet.run.take().map(|(run, _)| run));
        }
        self.publish_status(id)
    }

    fn start(&mut self, id: &str) -> Result<()> {
        let running = self.sheets.values().filter_map(Sheet::active_run).count();
        ensure!(running < MOST_RUNS, "{MOST_RUNS} graphs are running or paused, which is the limit; stop one first");
        let (is_current, jobs, board) = (Arc::new(AtomicBool::new(true)), self.jobs.clone(), id.to_owned());
        let output = RunWorld::new(&self.engine, id, is_current.clone());
        let (stock, home) = (self.shelf.stock().clone(), self.home.path().to_owned());
        let (simulators, is_watched) = (self.simulators.clone(), self.is_watched.clone());
        let sheet = self.sheet(id)?;
        let (workspace, is_hurried) = (sheet.entry.workspace.clone(), sheet.is_hurried.clone());
        workspace.iter().try_for_each(std::fs::create_dir_all)?;
        let beside_file = sheet.entry.file.as_ref().and_then(|filed| Some(filed.path.parent()?.to_owned()));
        let folder = beside_file.or(workspace.clone()).or_else(std::env::home_dir).unwrap_or(home.clone());
        let model_calls = workspace.is_some().then_some(CONFINED_MODEL_CALLS);
        let place = Place { home, folder, workspace, model_calls, simulators, ..Place::default() };
        let run = Run::start(Launch {
            allowed: sheet.entry.allowed_hooks.clone(),
            breakpoints: true,
            output: Some(Box::new(output)),
            is_paced: Box::new(move || is_watched.load(Relaxed) && !is_hurried.load(Relaxed)),
            listener: Box::new(move |status| {
                jobs.send(Job::Ran { board: board.clone(), status: status.clone().into() }).ok();
            }),
            ..Launch::new(sheet.graph.clone(), stock, place)
        })?;
        let (execution, hurried, events) = (Some(run.execution().into()), sheet.status.hurried, run.events().clone());
        sheet.status = RunStatus { execution, hurried, ..RunStatus::default() };
        sheet.run = Some((run, is_current));
        self.keep_events(id, events);
        let board = id.to_owned();
        ask(&self.engine, move |canvas| canvas.tie_graph(&board, None))
    }

    pub fn keep_events(&mut self, id: &str, events: Arc<Events>) {
        self.events.push_back((id.into(), events));
        self.events.drain(..self.events.len().saturating_sub(KEPT_EVENTS));
    }

    pub fn follow(&mut self, board: Result<String>, mut asked: Following, answer: Answer) {
        let events = board.and_then(|id| {
            let unknown = asked.types.iter().find(|kind| !EVENT_TYPES.contains(&kind.as_str()));
            ensure!(unknown.is_none(), "types: the types are {}", EVENT_TYPES.join(", "));
            let sheet = self.sheet(&id)?;
            let execution =
                asked.execution.clone().or(sheet.status.execution.clone()).context("the graph has not been run")?;
            let active = sheet.active_run().map(|run| run.events().clone());
            let kept = self.events.iter().filter(|(board, _)| *board == id).map(|(_, events)| events.clone());
            let found = active.into_iter().chain(kept).find(|events| events.execution() == execution);
            found.with_context(|| format!("this graph has no run {execution:?} whose events are still kept"))
        });
        asked.wait_ms = asked.wait_ms.min(LONGEST_WAIT_MS);
        std::thread::spawn(move || answer(events.and_then(|events| Ok(serde_json::to_value(events.follow(&asked))?))));
    }
}
