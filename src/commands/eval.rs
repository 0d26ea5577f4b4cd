mod meter;
mod ray;
mod report;

use std::{path::PathBuf, process::Stdio};

use anyhow::{Result, ensure};
use canvas_engine::Home;
use canvas_eval::{Evaluation, Keep, Progress, Request, Seeds, Shard, Site};
use canvas_runs::Summary;
use canvas_system::processes::Apart;

pub(super) use self::meter::Meter;
use super::{Told, complain, printable, stopping::stop_flag};
use crate::app;

/// Which episodes are played, and where. A search takes these too.
#[derive(clap::Args)]
pub(super) struct Setting {
    /// Habitat episodes, as .json or .json.gz [default: the graph's]
    #[arg(long, value_name = "FILE")]
    episodes: Option<PathBuf>,
    /// In place of a file, an episode for each seed: a count, or a range such as 100..200
    #[arg(long, value_name = "N", conflicts_with = "episodes")]
    seeds: Option<Seeds>,
    /// Where the scenes are, if not beside the episodes
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// builtin, habitat, gymnasium or a worker manifest's name [default: the graph's]
    #[arg(long, alias = "env", value_name = "NAME")]
    simulator: Option<String>,
    /// Fail an episode that takes longer
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<f64>,
    /// Play only so many, spread evenly over the scenes
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Episodes at once [default: the cores, or 1 with a model, a node set or another simulator]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
}

impl Setting {
    pub fn request(self, out: PathBuf, keep: Keep) -> Request {
        let Self { episodes, seeds, scenes, simulator, time_limit, limit, workers } = self;
        Request { out, episodes, seeds, scenes, simulator, limit, time_limit, keep, workers, ..Request::default() }
    }
}

#[derive(clap::Args)]
pub struct Eval {
    /// A graph's JSON file, or a Python class with act() or predict_action(), as FILE.py:CLASS
    graph: PathBuf,
    #[command(flatten)]
    setting: Setting,
    /// The run's folder. The same command resumes it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Change a node's setting for this run. A node in a composite is OUTER__INNER
    #[arg(long, value_name = "NODE.KEY=VALUE")]
    set: Vec<String>,
    /// With an episode's own seed, it seeds the random numbers of Python nodes
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// What the recordings hold: full, small, failures, poses or none. With auto, less once they pass 1 GB
    #[arg(long, value_name = "WHAT", default_value = "auto")]
    keep: Keep,
    /// Play only these episodes. An id that several scenes use is SCENE:ID
    #[arg(long, value_name = "ID,ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Play the Ith of N shares, beside other processes that write the same folder
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Play the episodes that crashed or timed out again
    #[arg(long)]
    retry: bool,
    /// Let a hook of the graph run, if its shell command is exactly this
    #[arg(long, value_name = "COMMAND")]
    allow_hook: Vec<String>,
    /// Open the run in the window, where it fills in
    #[arg(long)]
    watch: bool,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    ray: ray::Ray,
}

impl Eval {
    pub fn run(self) -> Result<()> {
        let Self { graph, setting, out, set, seed, keep, only, shard, retry, allow_hook, watch, json, .. } = self;
        ensure!(!watch || app::has_display(), "there is no display to open a window on; leave out --watch");
        let request = Request { graph, set, seed, only, shard, retry, ..setting.request(out, keep) };
        let evaluation = Evaluation::check(&request, &Site { allowed: allow_hook, ..site()? })?;
        evaluation.doubts().iter().for_each(|doubt| tracing::warn!("{}", printable(doubt)));
        if !evaluation.ground_truth().is_empty() {
            tracing::warn!("ground truth reaches the action: {}", printable(&evaluation.ground_truth().join(", ")));
        }
        let (stop, mut meter, mut unseen) = (stop_flag()?, Meter::new(), watch.then(|| evaluation.folder()));
        let mut hear = |progress: &Progress| {
            if let Some(Err(error)) = unseen.take().map(show) {
                tracing::warn!("the window could not be opened: {error:#}");
            }
            meter.show(progress);
        };
        let played = match self.ray.cluster()? {
            Some(cluster) => evaluation.play_on(&cluster, &stop, &mut hear),
            None => evaluation.play(&stop, &mut hear),
        };
        drop(meter);
        let progress = played?;
        let is_whole = progress.done == progress.total;
        if canvas_runs::is_run(evaluation.folder()) && (is_whole || !json) {
            let summary = Summary::read(evaluation.folder())?;
            if json { report::json(&summary, evaluation.folder()) } else { report::table(&summary, &request.out) }
        }
        if !is_whole {
            complain(&format!(
                "stopped after {} of {} episodes; the same command resumes it",
                progress.done, progress.total
            ));
        }
        ensure!(is_whole, Told);
        Ok(())
    }
}

/// For a person, at this home.
pub(super) fn site() -> Result<Site> {
    let disk_reserve = canvas_engine::Options::from_environment()?.disk_reserve;
    Ok(Site { home: Home::locate()?.path().into(), disk_reserve, ..Site::default() })
}

/// The window is a process of its own, so that closing it stops no run, and Ctrl+C closes no window.
pub(super) fn show(folder: &std::path::Path) -> Result<()> {
    let mut open = std::process::Command::new(std::env::current_exe()?);
    open.arg("open").arg(folder).apart().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(open.spawn().map(drop)?)
}
