use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use canvas_branch::Original;
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_graph::{
    Edit,
    board::{RunStatus, Verdict},
};
use canvas_model::{Command, GraphOrder, Reply, Sight, Transport};
use canvas_nodes::{Place, Reuse};
use canvas_recording::WriterOptions;
use canvas_runner::{FileOutput, Launch, Setting, Shelf, hook_commands, read_graph, title_of};
use canvas_system::Stops;
use serde_json::{Map, Value as Json, json};

use super::{Told, branch::likeness, complain, printable, progress_bar, say, say_field};
use crate::app;

const POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Run {
    /// A graph's JSON file
    graph: PathBuf,
    /// Change a node's setting for this run. A node in a composite is OUTER__INNER
    #[arg(long, value_name = "NODE.KEY=VALUE")]
    set: Vec<Setting>,
    /// Record to this new file, not to the home
    #[arg(long, value_name = "OUT.mcap")]
    record: Option<PathBuf>,
    /// Let a hook of the graph run, if its shell command is exactly this
    #[arg(long, value_name = "COMMAND")]
    allow_hook: Vec<String>,
    /// Ask no model: a prompt gets its reply in this recording, and any other fails
    #[arg(long, value_name = "RECORDING")]
    replay: Option<PathBuf>,
    /// Open the graph in the window, and run it there
    #[arg(long, conflicts_with_all = ["record", "json", "allow_hook", "replay"])]
    watch: bool,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn run(self) -> Result<()> {
        let (home, mut graph) = (Home::locate()?, read_graph(&self.graph)?);
        let shelf = Shelf::for_graph(home.path(), &graph);
        let (stock, file) = (shelf.stock(), self.graph.display().to_string());
        stock.faults.iter().for_each(|fault| tracing::warn!("{} cannot be loaded: {}", fault.name, fault.cause));
        let edits = Setting::apply(&self.set, &mut graph, stock.registry.catalogue()).context(file.clone())?;
        if self.watch {
            drop(shelf);
            return self.watch(&home, &edits);
        }

        let commands = hook_commands(&graph);
        if let Some(unknown) = self.allow_hook.iter().find(|allowed| !commands.contains(allowed)) {
            bail!("{file}: --allow-hook: no hook has the command {unknown:?}");
        }
        let original = self.replay.as_deref().map(Original::read).transpose()?;
        let replies = original.as_ref().map(|original| original.replies(Reuse::Only));
        let title = title_of(&graph);
        let (recording, output) = new_recording(&home, self.record.as_deref(), &title)?;
        let folder = self.graph.canonicalize()?.parent().map(Into::into).unwrap_or_default();
        let place = Place { home: home.path().into(), folder, replies: replies.clone(), ..Place::default() };
        let launch = Launch {
            allowed: self.allow_hook.clone(),
            output: Some(output),
            ..Launch::new(graph, stock.clone(), place)
        };
        let status = play(launch, format!("Running {title}")).context(file)?;
        let recording = recording.is_file().then_some(recording);
        let more = match (&original, &recording, &replies) {
            (Some(original), Some(recording), Some(replies)) => likeness(original, recording, replies)?,
            _ => Map::new(),
        };
        report(&status, recording, self.json, ("iterations", more))
    }

    fn watch(&self, home: &Home, edits: &[Edit]) -> Result<()> {
        ensure!(app::has_display(), "there is no display to open a window on; leave out --watch");
        let mut client = Client::for_calls(home, &std::env::current_exe()?)?;
        let order = GraphOrder::Open(std::path::absolute(&self.graph)?);
        let Reply::Graph(opened) = client.call(Command::Graph { board: None, order })? else {
            bail!("no graph was opened")
        };
        let id = opened["board"].as_str().unwrap_or_default();
        let edit = (!edits.is_empty()).then(|| GraphOrder::Edit(json!(edits)));
        let orders = edit.into_iter().chain([Transport::Reset, Transport::Play].map(GraphOrder::Steer));
        let commands = orders.map(|order| Command::Graph { board: Some(id.into()), order }).collect();
        let sight = Sight::Board { id: id.into(), component: None };
        app::window::run_on(&Default::default(), commands, Some(sight))
    }
}

/// The file that is named, or else one in the home. It is made when its world opens.
pub(super) fn new_recording(home: &Home, named: Option<&Path>, title: &str) -> Result<(PathBuf, Box<FileOutput>)> {
    let path = match named {
        Some(path) => std::path::absolute(path)?,
        None => home.create().map(|()| home.new_recording(&format!("{title} {}", std::process::id())))?,
    };
    ensure!(!path.exists(), "{}: the file exists; remove it or choose another name", path.display());
    let options =
        WriterOptions { disk_reserve: canvas_engine::Options::from_environment()?.disk_reserve, shared: None };
    Ok((path.clone(), Box::new(FileOutput::new(path, options))))
}

/// `counted` is the word for the status's steps, which `more` follows.
pub(super) fn report(
    status: &RunStatus,
    recording: Option<PathBuf>,
    as_json: bool,
    (counted, more): (&str, Map<String, Json>),
) -> Result<()> {
    let RunStatus { execution, verdict, step, metrics, failures, warnings, .. } = status;
    warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
    if as_json {
        let mut told = json!({
            "execution_id": execution,
            "verdict": verdict,
            "steps": step,
            "metrics": metrics,
            "failures": failures,
            "warnings": warnings,
            "recording": recording.as_ref().map(|path| path.to_string_lossy()),
        });
        more.into_iter().for_each(|(name, value)| told[name] = value);
        say(told);
    } else {
        say_field("verdict", json!(verdict).as_str().unwrap_or_default().replace('_', " "));
        say_field(counted, step);
        more.iter()
            .filter(|(_, value)| !value.is_null())
            .for_each(|(name, value)| say_field(&name.replace('_', " "), value));
        for (name, value) in metrics.iter().filter(|(name, _)| *name != counted) {
            say_field(name, canvas_widgets::text::number(value.as_f64().unwrap_or(f64::NAN), None));
        }
        recording.iter().for_each(|path| say_field("recording", path.display()));
    }
    for failure in failures {
        let who = failure.node.as_deref().unwrap_or("the run");
        complain(&format!("{who} failed at step {}: {}", failure.step, failure.cause.replace('\n', " ")));
    }
    if *verdict == Some(Verdict::Stopped) {
        complain("the run was stopped before its end");
    }
    ensure!(matches!(verdict, Some(Verdict::Completed | Verdict::OutOfSteps)), Told);
    Ok(())
}

/// Ctrl+C and its kin stop the run, which then ends as it would by a button.
#[tokio::main(flavor = "current_thread")]
pub(super) async fn play(launch: Launch, label: String) -> Result<RunStatus> {
    let mut stops = Stops::listen()?;
    let _bar = progress_bar(label);
    let run = canvas_runner::Run::start(launch)?;
    run.steer(Transport::Play);
    while !run.has_ended() {
        if tokio::time::timeout(POLL, stops.next()).await.is_ok() {
            run.steer(Transport::Stop);
        }
    }
    run.wait()
}
