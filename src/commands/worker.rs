use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{BUILT_IN_WORKER, Command, Control, Event, Health, NODE_SET_ENDING, Worker, WorkerOrder};
use canvas_system::files::identity;
use canvas_workers::{Manifest, log_tail};
use serde_json::{Value, json};

use super::{Told, complain, printable, progress_bar, say};

const TAIL_LINES: usize = 20;
/// Many a worker fails between connecting and its first world, so that is waited for too.
const FIRST_WORLD: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Subcommand)]
pub enum Workers {
    /// List the workers and their health
    List {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// Write a manifest for a worker that runs in the current folder
    Add {
        name: String,
        /// The program that runs the command, such as a Python
        #[arg(long, value_name = "PROGRAM")]
        interpreter: Option<String>,
        /// A setting for the worker. The value is TOML, or else text
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
        /// Start it again whenever it ends, and with the engine, until it is stopped by name
        #[arg(long)]
        restart: bool,
        /// Delete its ended episodes but for the newest N
        #[arg(long, value_name = "N")]
        keep: Option<u32>,
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Start a worker or load a node set, and wait until it has connected or failed
    #[command(visible_alias = "load")]
    Start {
        name: String,
        /// For `builtin`: play episode after episode, until it is stopped
        #[arg(long = "loop")]
        loops: bool,
    },
    /// Stop a worker and all that it started, or unload a node set
    #[command(visible_alias = "unload")]
    Stop { name: String },
    /// Stop a worker, and start it from its manifest as that is now
    Restart { name: String },
    /// Print what a worker has printed since it last started
    Log {
        name: String,
        /// Go on printing, also across restarts
        #[arg(long, short)]
        follow: bool,
    },
    /// Send a worker a command, and wait for its result
    Send {
        name: String,
        command: Verb,
        /// The options of reset, the action of step, or the state
        #[arg(value_name = "JSON", allow_negative_numbers = true, required_if_eq("command", "set-state"))]
        argument: Option<String>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Verb {
    Reset,
    Step,
    Pause,
    Resume,
    SetState,
}

impl Workers {
    pub fn run(self) -> Result<()> {
        let home = Home::locate()?;
        match self {
            Self::List { json } => list(&await_workers(&home, |_| true)?, json),
            Self::Add { name, interpreter, set, restart, keep, command } => {
                let mut manifest = Manifest::new(command);
                let directory = std::env::current_dir()?;
                manifest.directory = Some(directory.to_str().context("the current folder's path is not UTF-8")?.into());
                (manifest.interpreter, manifest.restart, manifest.keep) = (interpreter, restart, keep);
                set.iter().try_for_each(|assignment| manifest.set(assignment))?;
                home.create()?;
                say(manifest.write(&home.workers(), &name)?.display());
            }
            Self::Start { name, loops: true } => {
                ensure!(name == BUILT_IN_WORKER, "--loop is for {BUILT_IN_WORKER}; a manifest has `restart = true`");
                call(&home, Command::Steer { name, control: Control::Reset(json!({"loop": true})) })?;
                eprintln!("{BUILT_IN_WORKER} is running.");
            }
            Self::Start { name, .. } => start(&home, &name, WorkerOrder::Start)?,
            Self::Restart { name } => start(&home, &name, WorkerOrder::Restart)?,
            Self::Stop { name } => {
                call(&home, Command::Worker { name: name.clone(), order: WorkerOrder::Stop })?;
                await_workers(&home, |worker| !worker.answers_to(&name) || worker.process.is_none())?;
                eprintln!("{} has stopped.", printable(&name));
            }
            Self::Log { name, follow } => print_log(&find_log(&home, &name)?, follow)?,
            Self::Send { name, command, argument } => {
                call(&home, Command::Steer { name, control: command.control(argument)? })?;
            }
        }
        Ok(())
    }
}

impl Verb {
    fn control(self, argument: Option<String>) -> Result<Control> {
        let read = |text: String| match serde_json::from_str(&text) {
            // An action may be a bare word.
            Err(_) if matches!(self, Self::Step) && !text.starts_with(['{', '[', '"']) => Ok(text.into()),
            parsed => parsed.context("the argument is not JSON"),
        };
        let argument: Value = argument.map(read).transpose()?.unwrap_or_default();
        Ok(match self {
            Self::Pause | Self::Resume if !argument.is_null() => bail!("pause and resume take no argument"),
            Self::Pause => Control::TakeOver,
            Self::Resume => Control::HandBack,
            Self::Step => Control::Step(argument),
            Self::Reset => Control::Reset(argument),
            Self::SetState => Control::SetState(argument),
        })
    }
}

fn call(home: &Home, command: Command) -> Result<()> {
    Client::for_calls(home, &std::env::current_exe()?)?.call(command).map(drop)
}

/// The workers, as soon as each is settled. A new connection hears nothing from before an order.
fn await_workers(home: &Home, is_settled: impl Fn(&Worker) -> bool) -> Result<Vec<Worker>> {
    let mut client = Client::connect(home, &std::env::current_exe()?)?;
    loop {
        let workers = match client.event()? {
            Event::Snapshot(snapshot) => snapshot.workers,
            Event::Workers(workers) => workers,
            _ => continue,
        };
        if workers.iter().all(&is_settled) {
            return Ok(workers);
        }
    }
}

fn start(home: &Home, name: &str, order: WorkerOrder) -> Result<()> {
    call(home, Command::Worker { name: name.into(), order })?;
    let bar = progress_bar(format!("Waiting for {name} to connect; it goes on starting after Ctrl+C"));
    let connected = || await_workers(home, |worker| !worker.answers_to(name) || worker.health != Health::Starting);
    let is_unproven = |worker: &Worker| {
        worker.answers_to(name) && worker.process.is_some() && worker.worlds.is_empty() && !worker.is_node_set()
    };
    let (mut workers, deadline) = (connected()?, Instant::now() + FIRST_WORLD);
    while workers.iter().any(is_unproven) && Instant::now() < deadline {
        std::thread::sleep(POLL);
        workers = connected()?;
    }
    drop(bar);
    let mut has_failed = false;
    for worker in workers.iter().filter(|worker| worker.answers_to(name)) {
        worker.log.iter().flat_map(|log| log_tail(log, TAIL_LINES)).for_each(|line| eprintln!("  {line}"));
        match &worker.health {
            Health::Failed(cause) => {
                has_failed = true;
                complain(&format!("{} failed: {cause}", worker.name));
            }
            Health::Stopped => eprintln!("{} has ended.", worker.name),
            health => eprintln!("{} is {}.", worker.name, word(health)),
        }
    }
    ensure!(!has_failed, Told);
    Ok(())
}

fn word(health: &Health) -> &'static str {
    match health {
        Health::Stopped => "stopped",
        Health::Starting => "starting",
        Health::Running => "running",
        Health::Silent => "silent",
        Health::Failed(_) => "failed",
    }
}

fn list(workers: &[Worker], as_json: bool) {
    let cause = |worker: &Worker| if let Health::Failed(cause) = &worker.health { Some(cause.clone()) } else { None };
    if as_json {
        let describe = |worker: &Worker| {
            let Worker { name, health, managed, process, log, worlds } = worker;
            let (health, error) = (word(health), cause(worker));
            json!({"name": name, "health": health, "error": error, "managed": managed, "pid": process, "log": log, "worlds": worlds})
        };
        return say(json!({"workers": workers.iter().map(describe).collect::<Value>()}));
    }
    let width = workers.iter().map(|worker| worker.name.chars().count()).max().unwrap_or_default();
    say(format!("{:width$}  {:8}  {:>7}  WORLDS", "NAME", "HEALTH", "PID"));
    for worker in workers {
        let (name, health, worlds) = (&worker.name, word(&worker.health), worker.worlds.len());
        let process = worker.process.map_or("-".into(), |id| id.to_string());
        let note = cause(worker).unwrap_or(if worker.managed { "" } else { "connected by itself" }.into());
        say(printable(format!("{name:width$}  {health:8}  {process:>7}  {worlds:>6}  {note}").trim_end()));
    }
}

fn find_log(home: &Home, name: &str) -> Result<PathBuf> {
    if let Some(Ok(manifest)) = Manifest::read_all(&home.workers()).get(name)
        && let [first, .., last] = &manifest.instance_names(name)[..]
    {
        bail!("each instance of {name} has a log; name one of {first} to {last}");
    }
    let of_node_set = home.worker_log(&format!("{name}{NODE_SET_ENDING}"));
    let path = Some(home.worker_log(name)).filter(|path| path.exists()).unwrap_or(of_node_set);
    ensure!(
        !name.contains(std::path::is_separator) && path.exists(),
        "{name} has no log; only a worker that the engine has started does"
    );
    Ok(path)
}

fn print_log(path: &Path, follow: bool) -> Result<()> {
    let mut file = File::open(path).with_context(|| path.display().to_string())?;
    let mut out = std::io::stdout();
    loop {
        // Looked for first, so that the old file's last lines are printed.
        let current = identity(&file)?;
        let newer = File::open(path).ok().filter(|other| identity(other).is_ok_and(|other| other != current));
        match std::io::copy(&mut file, &mut out).and_then(|_| out.flush()) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => return Ok(()),
            copied => copied.with_context(|| path.display().to_string())?,
        }
        match newer {
            _ if !follow => return Ok(()),
            Some(newer) => file = newer,
            None => std::thread::sleep(POLL),
        }
    }
}
