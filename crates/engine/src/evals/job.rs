//! The thread of one run or search.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::{Result, anyhow, ensure};
use canvas_eval::{Evaluation, Request, Site};
use canvas_graph::board::Phase;
use canvas_runner::Events;
use canvas_runs::Episode;
use canvas_search::{Order, Search};
use serde_json::{Value, json};

use super::Answer;
use crate::{Handle, graphs::ask};

const EPISODE_DONE: &str = "eval_episode_done";
const PROGRESS: &str = "eval_progress";
pub(super) const EVENT_TYPES: [&str; 2] = [EPISODE_DONE, PROGRESS];
const MOST_WORKERS: usize = 16;
/// For the model calls of one start, since it spends a person's money while nobody may be looking.
const MOST_DOLLARS: f64 = 20.0;

pub(super) enum Work {
    Run(Box<Evaluation>),
    /// With the numbers of the variants that were proposed.
    Search(Box<Search>, Vec<usize>),
}

struct News<'a> {
    done: usize,
    total: usize,
    seconds_left: Option<f64>,
    variant: Option<usize>,
    latest: Option<&'a Episode>,
}

fn check_workers(request: &Request) -> Result<()> {
    ensure!(
        request.workers.is_none_or(|workers| workers <= MOST_WORKERS),
        "workers: an agent has at most {MOST_WORKERS}"
    );
    Ok(())
}

impl Work {
    pub fn run(request: Value, site: &Site) -> Result<Self> {
        let request = serde_json::from_value(request)?;
        check_workers(&request)?;
        let evaluation = Evaluation::check(&request, site)?;
        evaluation.rehearse()?;
        evaluation.begin()?;
        Ok(Self::Run(evaluation.into()))
    }

    pub fn search(order: Value, site: &Site) -> Result<Self> {
        let order: Order = serde_json::from_value(order)?;
        if let Order::Begin { request, .. } = &order {
            check_workers(request)?;
        }
        order.prepare(site).map(|(search, proposed)| Self::Search(search.into(), proposed))
    }

    fn folder(&self) -> &Path {
        match self {
            Self::Run(evaluation) => evaluation.folder(),
            Self::Search(search, _) => search.folder(),
        }
    }

    fn play(self, stop: &AtomicBool, hear: &mut dyn FnMut(News)) -> Result<()> {
        match self {
            Self::Run(evaluation) => {
                let mut pass = |progress: &canvas_eval::Progress| {
                    let (done, total, seconds_left) = (progress.done, progress.total, progress.seconds_left);
                    hear(News { done, total, seconds_left, variant: None, latest: progress.latest.as_ref() });
                };
                evaluation.play(stop, &mut pass).map(drop)
            }
            Self::Search(mut search, _) => search.run(stop, &mut |record, latest| {
                let [done, total] = record.effort(&record.contest());
                hear(News { done, total, seconds_left: None, variant: record.playing.map(|now| now.variant), latest });
            }),
        }
    }
}

impl News<'_> {
    /// The events are AgentCanvas's. Workers take from one queue and have no numbers, so `worker_id` is always 0.
    fn tell(&self, events: &Events) {
        let Some(episode) = self.latest else { return };
        let Episode { episode_id, scene, metrics, error, index, .. } = episode;
        let mut about = json!({"run_id": events.execution(), "worker_id": 0, "episode_index": index});
        self.variant.inspect(|variant| about["variant"] = json!(variant));
        let (mut done, mut progress) = (about.clone(), about);
        done["result"] = json!({
            "episode_id": episode_id,
            "scene": scene,
            "outcome": episode.outcome(),
            "steps": episode.steps(),
            "metrics": metrics,
            "error": error.as_ref().map(|error| format!("{error:.400}")),
        });
        (progress["done"], progress["total"]) = (self.done.into(), self.total.into());
        events.push(EPISODE_DONE, &done, None);
        events.push(PROGRESS, &progress, None);
    }
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("the run failed; the engine's log says where")))
}

/// Answers as soon as the work has been checked, and then plays it.
pub(super) fn carry_out(engine: &Handle, prepare: impl FnOnce() -> Result<Work>, answer: Answer) {
    let admitted = guarded(prepare).and_then(|work| {
        let (folder, verb) =
            (work.folder().to_owned(), if let Work::Run(_) = work { "Evaluating" } else { "Searching" });
        let label = format!("{verb} {}", folder.file_name().unwrap_or_default().display());
        Ok((ask(engine, move |canvas| canvas.admit_job(folder, label))?, work))
    });
    match admitted {
        Err(error) => answer(Err(error)),
        Ok((None, _)) => answer(Ok(json!({"note": "It was under way already, so this call started nothing."}))),
        Ok((Some((stop, events)), work)) => {
            events.set_phase(Phase::Running);
            answer(Ok(match &work {
                Work::Search(_, proposed) if !proposed.is_empty() => json!({"proposed": proposed}),
                _ => json!({}),
            }));
            let folder = work.folder().to_owned();
            let status = play(engine, work, &stop, &events);
            events.set_phase(Phase::Ended);
            // As one report, so that whoever hears of the end can start another.
            return engine.report(move |canvas| {
                canvas.note_job(&folder, status, None);
                canvas.evals.threads -= 1;
            });
        }
    }
    engine.report(|canvas| canvas.evals.threads -= 1);
}

/// Gives its last status.
fn play(engine: &Handle, work: Work, stop: &AtomicBool, events: &Events) -> Value {
    let (folder, mut told, mut dollars) = (work.folder().to_owned(), None, 0.0);
    let mut hear = |news: News| {
        news.tell(events);
        dollars += news.latest.and_then(|episode| episode.cost).unwrap_or(0.0);
        stop.fetch_or(dollars >= MOST_DOLLARS, Relaxed);
        let News { done, total, seconds_left, .. } = news;
        if told.replace(done) != Some(done) {
            let progress = json!({"done": done, "total": total, "seconds_left": seconds_left.map(f64::round)});
            let (folder, status) = (folder.clone(), json!({"state": "running", "progress": progress}));
            engine.report(move |canvas| canvas.note_job(&folder, status, Some(done as f32 / total.max(1) as f32)));
        }
    };
    match guarded(|| work.play(stop, &mut hear)) {
        Err(error) => json!({"state": "failed", "error": format!("{error:#}")}),
        Ok(()) if dollars >= MOST_DOLLARS => {
            json!({"state": "stopped", "note": format!("It has spent ${dollars:.2}. Ask the person before you resume it.")})
        }
        Ok(()) => json!({"state": if stop.load(Relaxed) { "stopped" } else { "finished" }}),
    }
}
