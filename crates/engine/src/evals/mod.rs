//! Runs and searches that agents start. Each has a thread of its own, and is a task for as long as it plays.

mod job;
mod search_boards;
mod showing;

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_eval::Site;
use canvas_model::{Body, EvalAct, Following};
use canvas_runner::Events;
use serde_json::{Value, json};

pub(crate) use self::search_boards::{SearchBoards, open as open_search};
use self::showing::Showing;
use crate::{STOPPED, agents::Caller, canvas::Canvas, graphs::CONFINED_MODEL_CALLS, handle::Respond};

const MOST_JOBS: usize = 4;
/// Of those that have ended, for their events and their errors.
const KEPT_JOBS: usize = 16;
const LONGEST_WAIT_MS: u64 = 5000;

type Answer = Box<dyn FnOnce(Result<Value>) + Send>;

struct Job {
    folder: PathBuf,
    stop: Arc<AtomicBool>,
    events: Arc<Events>,
    /// It has one until it ends.
    task: Option<u32>,
    /// As the tools tell it.
    status: Value,
}

#[derive(Default)]
pub(crate) struct Evals {
    /// No two have the same folder. The latest is last.
    jobs: Vec<Job>,
    /// With those that are still being checked.
    threads: usize,
}

impl Evals {
    pub fn is_busy(&self) -> bool {
        self.threads > 0
    }

    fn job(&mut self, folder: &Path) -> Option<&mut Job> {
        self.jobs.iter_mut().find(|job| job.folder == folder)
    }
}

impl Canvas {
    pub fn serve_eval(&mut self, caller: Caller, act: EvalAct, workspace: PathBuf, respond: Respond) {
        let (engine, agent) = (self.handle.clone(), caller.agent.clone());
        let answer: Answer =
            Box::new(move |result| engine.report(move |canvas| canvas.answer(caller, result.map(Body::Eval), respond)));
        let site = Site {
            home: self.home.path().into(),
            workspace: Some(workspace),
            model_calls: Some(CONFINED_MODEL_CALLS),
            disk_reserve: self.options.disk_reserve,
            ..Site::default()
        };
        match act {
            EvalAct::Start(request) => self.start_job(answer, move || job::Work::run(request, &site)),
            EvalAct::Search(order) => self.start_job(answer, move || job::Work::search(order, &site)),
            EvalAct::Status => {
                let theirs = self.evals.jobs.iter().filter(|job| site.reach(&job.folder).is_ok());
                answer(Ok(theirs.map(|job| (job.folder.to_string_lossy(), job.status.clone())).collect()));
            }
            EvalAct::Follow { run, following } => {
                let events = self.job_of(&site, &run).map(|job| job.events.clone());
                std::thread::spawn(move || answer(events.and_then(|events| follow(&events, following))));
            }
            EvalAct::Stop(run) => answer(self.job_of(&site, &run).map(|job| {
                job.stop.store(true, Relaxed);
                serde_json::Value::Null
            })),
            EvalAct::Show { run, episode } => {
                let showing = Showing { engine: self.handle.clone(), agent, site };
                std::thread::spawn(move || answer(showing.run(run, episode)));
            }
            EvalAct::Compare { a, b, episode } => {
                let showing = Showing { engine: self.handle.clone(), agent, site };
                std::thread::spawn(move || answer(showing.comparison(a, b, episode)));
            }
        }
    }

    pub fn tend_evals(&mut self) {
        self.tend_search_boards();
        self.evals.jobs.iter().filter(|_| self.stopping).for_each(|job| job.stop.store(true, Relaxed));
    }

    fn job_of(&mut self, site: &Site, run: &Path) -> Result<&mut Job> {
        let folder = site.reach(run)?;
        self.evals.job(&folder).with_context(|| format!("run: this engine has not lately played {}", run.display()))
    }

    fn start_job(&mut self, answer: Answer, prepare: impl FnOnce() -> Result<job::Work> + Send + 'static) {
        if self.stopping {
            return answer(Err(anyhow!(STOPPED)));
        } else if self.evals.threads >= MOST_JOBS {
            return answer(Err(anyhow!(
                "{MOST_JOBS} runs are under way, which is the limit; wait for one, or stop it"
            )));
        }
        self.evals.threads += 1;
        let engine = self.handle.clone();
        std::thread::spawn(move || job::carry_out(&engine, prepare, answer));
    }

    /// Gives nothing if the engine is playing into that folder already.
    fn admit_job(&mut self, folder: PathBuf, label: String) -> Result<Option<(Arc<AtomicBool>, Arc<Events>)>> {
        ensure!(!self.stopping, STOPPED);
        if self.evals.job(&folder).is_some_and(|job| job.task.is_some()) {
            return Ok(None);
        }
        let mut surplus = self.evals.jobs.len().saturating_sub(KEPT_JOBS);
        self.evals.jobs.retain(|job| {
            let goes = job.task.is_none() && (job.folder == folder || surplus > 0);
            surplus = surplus.saturating_sub(goes.into());
            !goes
        });
        let (stop, events) = (Arc::<AtomicBool>::default(), Arc::new(Events::new(&folder.to_string_lossy())));
        let (task, status) = (Some(self.begin_task(label)), json!({"state": "running"}));
        self.evals.jobs.push(Job { folder, stop: stop.clone(), events: events.clone(), task, status });
        Ok(Some((stop, events)))
    }

    /// With no share done, it has ended.
    fn note_job(&mut self, folder: &Path, status: Value, share: Option<f32>) {
        let Some(job) = self.evals.job(folder) else { return };
        job.status = status;
        match (share, if share.is_some() { job.task } else { job.task.take() }) {
            (Some(share), Some(id)) => {
                self.edit_tasks(|tasks| tasks.get_mut(&id).into_iter().for_each(|task| task.progress = share))
            }
            (None, Some(id)) => self.end_task(id),
            (_, None) => {}
        }
    }
}

fn follow(events: &Events, asked: Following) -> Result<Value> {
    let unknown = asked.types.iter().find(|kind| !job::EVENT_TYPES.contains(&kind.as_str()));
    ensure!(unknown.is_none(), "types: the types are {}", job::EVENT_TYPES.join(", "));
    Ok(json!(events.follow(&Following { wait_ms: asked.wait_ms.min(LONGEST_WAIT_MS), ..asked })))
}
