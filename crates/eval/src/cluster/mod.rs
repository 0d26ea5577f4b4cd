//! Plays a run's episodes as tasks on a Ray cluster. Ray places and retries them; `ray_driver.py` talks to it.

mod task;

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail};
use canvas_runs::{Episode, Summary};
use canvas_system::processes::Apart;
use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::task::serve_task;
use self::task::{Order, Portion};
use crate::{Evaluation, Keep, Progress, Request, ledger::Ledger, name_of, progress::Pace, workers::TICK};

const DRIVER: &str = include_str!("../../../../python/agent_canvas/ray_driver.py");
/// If so many tasks fail before any has been played, the rest would too.
const TRIAL_TASKS: usize = 3;
/// A task cannot know how large the run has grown, so `Keep::Auto` goes by how many episodes come before it.
const AUTO: [(usize, Keep); 2] = [(64, Keep::Full), (1024, Keep::Small)];

#[derive(Clone, Debug)]
pub struct Cluster {
    /// As `ray.init` takes it.
    pub address: String,
    /// An interpreter that has Ray.
    pub python: PathBuf,
    /// This program, which a node is first taken to have in the same place.
    pub program: PathBuf,
    /// These are for each task.
    pub gpus: f64,
    pub retries: u32,
    pub episodes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum News {
    /// This task's files are in the inbox.
    Played(usize),
    /// A task has used up its retries.
    Failed(String),
    Warning(String),
    Ended(String),
}

/// It leaves when its input ends, also if this program is killed.
struct Driver(Child);

impl Driver {
    fn start(python: &Path, script: &Path, job: &Value) -> Result<(Self, Receiver<News>)> {
        let mut command = Command::new(python);

        command.arg(script);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).apart().spawn();
        let mut driver = Self(child.with_context(|| format!("could not start {}", python.display()))?);
        let ((tell, news), lines) = (crossbeam_channel::unbounded(), driver.0.stdout.take().map(BufReader::new));
        std::thread::spawn(move || {
            let lines = lines.into_iter().flat_map(BufRead::lines).map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str(&line).ok()).try_for_each(|news| tell.send(news))
        });
        // One that has ended already is heard of as that.
        driver.0.stdin.as_mut().map(|input| input.write_all(format!("{job}\n").as_bytes()));
        Ok((driver, news))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}

impl Evaluation {
    /// As [`Self::play`]. The episodes of a task that fails for good stay unplayed, and are then the error.
    pub fn play_on(&self, cluster: &Cluster, stop: &AtomicBool, hear: &mut dyn FnMut(&Progress)) -> Result<Progress> {
        let so_far = self.so_far()?;
        let waiting = self.lacking(&so_far);
        let (mut progress, portions) = (self.progress_of(&so_far, &waiting), self.portions(&waiting, cluster.episodes));
        let ledger = Ledger::open(self, &so_far)?;
        hear(&progress);
        let played = if portions.is_empty() {
            Ok(())
        } else {
            self.drive(cluster, &portions, &ledger, &mut progress, stop, hear)
        };
        played.and(ledger.close()).with_context(|| format!("Ray at {}", cluster.address))?;
        Ok(Progress { latest: None, ..progress })
    }

    /// A task stays in one scene, which it loads once.
    fn portions(&self, waiting: &[usize], most: usize) -> Vec<Portion> {
        let places: HashMap<_, _> = self.chosen.iter().zip(0..).collect();
        let key = |index: &usize| &self.set.items[*index].key;
        let portion = |indices: &[usize]| {
            let auto = AUTO.into_iter().find(|(before, _)| places[&indices[0]] < *before);
            let keep = if self.request.keep == Keep::Auto {
                auto.map_or(Keep::Poses, |(_, keep)| keep)
            } else {
                self.request.keep
            };
            Portion { only: indices.iter().map(key).map(name_of).collect(), keep }
        };
        let scenes = waiting.chunk_by(|a, b| key(a).scene == key(b).scene);
        scenes.flat_map(|scene| scene.chunks(most.max(1))).map(portion).collect()
    }

    fn order(&self) -> Result<Order> {
        let request = Request {
            workers: self.request.workers.or(Some(1)),
            // The graph has these already, and the portions the rest.
            set: Vec::new(),
            only: Vec::new(),
            limit: None,
            shard: None,
            ..self.site.anchor(self.request.clone())?
        };
        Ok(Order {
            graph: self.graph.clone(),
            policy: self.policy.clone(),
            request,
            claim: self.claim.clone(),
            allowed: self.site.allowed.clone(),
        })
    }

    fn drive(
        &self,
        cluster: &Cluster,
        portions: &[Portion],
        ledger: &Ledger,
        progress: &mut Progress,
        stop: &AtomicBool,
        hear: &mut dyn FnMut(&Progress),
    ) -> Result<()> {
        let (inbox, order) = (tempfile::Builder::new().prefix("agent-canvas-ray-").tempdir()?, self.order()?);
        let job = json!({
            "address": cluster.address,
            "program": cluster.program.to_string_lossy(),
            "cpus": order.request.workers,
            "gpus": cluster.gpus,
            "retries": cluster.retries,
            "inbox": inbox.path().to_string_lossy(),
            "order": serde_json::to_string(&order)?,
            "tasks": portions,
        });
        let script = inbox.path().join("ray_driver.py");
        std::fs::write(&script, DRIVER)?;
        let (_driver, news) = Driver::start(&cluster.python, &script, &job)?;
        let (mut pace, mut played, mut failures) = (Pace::start(), 0, Vec::new());
        while played + failures.len() < portions.len() && (played > 0 || failures.len() < TRIAL_TASKS) {
            match news.recv_timeout(TICK) {
                _ if stop.load(Ordering::Relaxed) => return Ok(()),
                Ok(News::Played(task)) => {
                    let folder = inbox.path().join(task.to_string());
                    for episode in take_in(&folder, ledger)? {
                        progress.count(&episode);
                        pace.tick();
                        progress.latest = Some(episode);
                        hear(progress);
                    }
                    std::fs::remove_dir_all(folder)?;
                    played += 1;
                }
                Ok(News::Failed(cause)) => failures.push(cause),
                Ok(News::Warning(warning)) => progress.warnings.push(warning),
                Ok(News::Ended(cause)) => bail!(cause),
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("its driver ended early; the same command resumes the run")
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            (progress.latest, progress.seconds_left) =
                (None, pace.seconds_for(progress.total.saturating_sub(progress.done)));
            hear(progress);
            ledger.writer.summarise_if_due()?;
        }
        let Some(cause) = failures.first() else { return Ok(()) };
        let left = progress.total.saturating_sub(progress.done);
        bail!("{left} episodes were not played, and the same command tries them again. A task failed: {cause:.600}")
    }
}

/// Adds a task's run to the real one: first the files, and then the notes that name them.
fn take_in(folder: &Path, ledger: &Ledger) -> Result<Vec<Episode>> {
    let (Summary { scenes, episodes, .. }, writer) = (Summary::read(folder)?, &ledger.writer);
    for entry in folder.read_dir()? {
        let (from, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let to = writer.folder().join(&name);
        // A scene's file is named after its content.
        let is_known = name.as_encoded_bytes().starts_with(b"scene-") && to.exists();
        if from.extension().is_some_and(|end| end == "mcap") && !is_known {
            canvas_files::write_whole(&to, |file| std::io::copy(&mut std::fs::File::open(&from)?, file).map(drop))?;
        }
    }
    scenes.into_iter().try_for_each(|(name, plans)| writer.note_scene(&name, || plans))?;
    episodes.iter().try_for_each(|episode| writer.note(episode))?;
    Ok(episodes)
}
