use std::path::PathBuf;

use anyhow::{Context, Result};
use canvas_branch::{Moved, Original, Request, edit_graph};
use canvas_engine::Home;
use canvas_graph::{Json, board::Verdict};
use canvas_nodes::{Replies, Reuse};
use canvas_runner::{Setting, read_graph};
use serde_json::{Map, json};

use super::run::{new_recording, play, report};

#[derive(clap::Args)]
pub struct Branch {
    /// A recording of run, demo, eval, rollout or branch
    recording: PathBuf,
    /// How many of its actions to keep
    #[arg(long, value_name = "N")]
    step: u32,
    /// Change a node's setting from that step on. A node in a composite is OUTER__INNER
    #[arg(long, value_name = "NODE.KEY=VALUE")]
    set: Vec<Setting>,
    /// Go on with this graph, in place of the recorded one
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,
    /// Take these actions first: turn_left,move_forward, or a JSON list
    #[arg(long, value_name = "LIST", value_parser = Actions::parse)]
    actions: Option<Actions>,
    /// What a model's prompt gets from that step on
    #[arg(long, default_value = "reuse")]
    replies: Asking,
    /// Where the episode file is now
    #[arg(long, value_name = "FILE", conflicts_with = "scene")]
    episodes: Option<PathBuf>,
    /// Where the episodes' scenes are now
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// Where the scene of a drawn episode is now
    #[arg(long, value_name = "FILE")]
    scene: Option<PathBuf>,
    /// Let it start this worker of yours, and repeat the recorded actions there
    #[arg(long, value_name = "NAME")]
    worker: Option<String>,
    /// Record to this new file, not to the home
    #[arg(long, value_name = "OUT.mcap")]
    record: Option<PathBuf>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Asking {
    /// Its recorded reply if it is the same, and otherwise the model's
    Reuse,
    /// Its recorded reply if it is the same, and otherwise a failure
    Only,
    /// The model's reply
    Fresh,
}

#[derive(Clone)]
struct Actions(Vec<Json>);

impl Actions {
    fn parse(text: &str) -> Result<Self, serde_json::Error> {
        if text.trim_start().starts_with('[') {
            return serde_json::from_str(text).map(Self);
        }
        let words = text.split(',').map(str::trim).filter(|word| !word.is_empty());
        Ok(Self(words.map(|word| serde_json::from_str(word).unwrap_or(word.into())).collect()))
    }
}

impl Branch {
    pub fn run(self) -> Result<()> {
        let (home, file) = (Home::locate()?, self.recording.display().to_string());
        let (original, given) = (Original::read(&self.recording)?, self.graph.as_deref().map(read_graph).transpose()?);
        let stock = original.stock(home.path(), canvas_nodesets::NodeSets::new(home.path(), None), given.as_ref());
        stock.faults.iter().for_each(|fault| tracing::warn!("{} cannot be loaded: {}", fault.name, fault.cause));
        let edit = || {
            let graph = given.as_ref().or(original.graph_at(self.step)).context("--set: it has no graph")?;
            let edits = Setting::apply(&self.set, &mut graph.clone(), stock.registry.catalogue())?;
            edit_graph(graph, &edits, stock.registry.catalogue()).context("--set")
        };
        let request = Request {
            step: self.step,
            graph: if self.set.is_empty() { given } else { Some(edit().context(file.clone())?) },
            actions: self.actions.map_or_else(Vec::new, |actions| actions.0),
            reuse: match self.replies {
                Asking::Reuse => Reuse::WhereAlike,
                Asking::Only => Reuse::Only,
                Asking::Fresh => Reuse::Never,
            },
            moved: Moved { episodes: self.episodes, scene: self.scene, scenes: self.scenes },
            worker: self.worker,
            ..Request::default()
        };
        let title = format!("{}, branch at step {}", original.info().name, self.step);
        let (recording, output) = new_recording(&home, self.record.as_deref(), &title)?;
        let branch = canvas_branch::Branch::plan(&original, request, stock, home.path(), output)?;
        let mut status = play(branch.launch, format!("Branching at step {}", self.step)).context(file.clone())?;
        if !branch.wheel.gauge().is_restored() {
            // It holds nothing that the original does not.
            std::fs::remove_file(&recording).ok();
            let cause = status.failures.first().map_or("it was stopped".into(), |failure| match &failure.node {
                Some(node) => format!("{node} failed: {}", failure.cause.replace('\n', " ")),
                None => failure.cause.clone(),
            });
            anyhow::bail!("{file}: step {} cannot be restored: {cause}", self.step);
        }
        let mut more = Map::from_iter([("branched_at".into(), json!(self.step))]);
        more.extend(likeness(&original, &recording, &branch.replies)?);
        // Its graph may have rested, so iterations would say little.
        status.step = branch.wheel.gauge().step();
        if branch.graph.is_none() && branch.wheel.gauge().has_run_out() {
            status.verdict = status.verdict.map(|was| if was == Verdict::Stopped { Verdict::OutOfSteps } else { was });
        }
        report(&status, Some(recording), self.json, ("steps", more))
    }
}

/// How a run that had a recording's replies compares with it.
pub(super) fn likeness(
    original: &Original,
    recording: &std::path::Path,
    replies: &Replies,
) -> Result<Map<String, Json>> {
    let (parting, tally) = (original.parting(&Original::read(recording)?), replies.tally());
    let facts = [
        ("reproduced", json!(parting.is_none())),
        ("parted_at", json!(parting)),
        ("replayed_replies", json!(tally.replayed)),
        ("model_calls", json!(tally.asked)),
    ];
    Ok(facts.into_iter().map(|(name, value)| (name.into(), value)).collect())
}
