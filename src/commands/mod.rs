mod agent;
mod ape;
mod assistant;
mod branch;
mod check;
mod compare;
mod completions;
mod convert;
mod demo;
mod doctor;
mod eval;
mod export;
mod figure;
mod info;
mod library;
mod links;
mod open;
mod photographer;
mod present;
mod refreshing;
mod remote;
mod render;
mod results;
mod rollout;
mod run;
mod search;
mod serve;
mod sharing;
mod stopping;
mod usage;
mod worker;

use std::io::Write;

use anyhow::Result;
pub use remote::Remote;

#[derive(clap::Subcommand)]
pub enum Subcommand {
    /// Open the window as it was left, plus these files
    Open(open::Window),
    /// Serve the agent tools over MCP, on standard input and output
    Mcp(agent::Identity),
    /// Call one agent tool, and print its result as JSON
    Call(agent::Call),
    /// Build a board from JSON lines on standard input, and print what a person does on it
    Pipe(agent::Pipe),
    #[command(flatten)]
    Assistant(assistant::Commands),
    /// Save a board as PDF, HTML, SVG, PNG, Markdown or JSON, a chart's data as CSV, or the whole canvas
    Export(export::Export),
    #[command(flatten)]
    Sharing(sharing::Commands),
    #[command(flatten)]
    Library(library::Commands),
    #[command(flatten)]
    Refreshing(refreshing::Commands),
    /// Run an episode in the built-in simulator
    Demo(demo::Demo),
    /// Show what model calls have cost, and how long they and tools took
    Usage(usage::Usage),
    /// Say what a file holds
    Info(info::Info),
    /// Measure how far an estimated trajectory is from its reference
    Ape(ape::Ape),
    /// Save a file's trajectory as TUM or CSV, its cloud as PLY, its map as ROS YAML, or its scalars or a run's results as CSV
    Convert(convert::Convert),
    /// Draw files or a tour to a picture or a video, with no display. With no file, draw the home's canvas
    Render(render::Render),
    /// Draw episodes as a paper's figure, in SVG or PDF
    Figure(figure::Figure),
    /// Show a tour or live agents full screen: for a talk, unattended, or on a video wall
    Present(present::Present),
    /// Play lists of actions in Habitat episodes, and score them
    Rollout(rollout::Rollout),
    /// Compare two runs episode by episode: each metric's difference, and where the agents parted
    Compare(compare::Compare),
    /// Say what is wrong with an agent's graph, without running it
    Check(check::Check),
    /// Run an agent's graph once, and record it
    Run(run::Run),
    /// Play an agent's graph over a set of episodes, and write a run. The same command resumes it
    Eval(Box<eval::Eval>),
    /// Go on from a step of a recording with other actions, another prompt or another graph
    Branch(branch::Branch),
    /// Rank variants of a graph, and confirm the best on held-out episodes
    Search(search::Search),
    /// Add, start, stop and steer simulators that run as processes of their own
    #[command(subcommand)]
    Worker(worker::Workers),
    /// Have agent-canvas:// links open in this program
    #[command(subcommand)]
    Links(links::Links),
    /// Print the script that completes commands in a shell
    Completions(completions::Completions),
    /// Report the graphics adapter, and anything that is missing
    Doctor(doctor::Doctor),
    /// Run the engine in the foreground
    Serve(serve::Serve),
    /// Stop the engine, finishing its recordings
    Stop,
    #[command(hide = true)]
    EvalTask,
    #[command(hide = true)]
    Photographer,
    #[command(hide = true)]
    PopOut(open::PopOut),
}

impl Default for Subcommand {
    fn default() -> Self {
        Self::Open(open::Window::default())
    }
}

impl Subcommand {
    /// The others leave their work to the engine, and need not wait for an exporter to start.
    pub fn makes_spans(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Run(_) | Self::Eval(_) | Self::Branch(_) | Self::Search(_))
    }

    pub fn run(self) -> Result<()> {
        match self {
            Self::Open(command) => command.run(),
            Self::Mcp(identity) => identity.serve_mcp(),
            Self::Call(command) => command.run(),
            Self::Pipe(command) => command.run(),
            Self::Assistant(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Sharing(command) => command.run(),
            Self::Library(command) => command.run(),
            Self::Refreshing(command) => command.run(),
            Self::Photographer => photographer::run(),
            Self::PopOut(command) => command.run(),
            Self::Links(command) => command.run(),
            Self::Demo(command) => command.run(),
            Self::Usage(command) => command.run(),
            Self::Info(command) => command.run(),
            Self::Ape(command) => command.run(),
            Self::Convert(command) => command.run(),
            Self::Render(command) => command.run(),
            Self::Figure(command) => command.run(),
            Self::Present(command) => command.run(),
            Self::Rollout(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Eval(command) => command.run(),
            Self::Branch(command) => command.run(),
            Self::Search(command) => command.run(),
            Self::EvalTask => canvas_eval::serve_task(eval::site()?),
            Self::Worker(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Doctor(command) => command.run(),
            Self::Serve(command) => command.run(),
            Self::Stop => serve::stop(),
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Up {
    X,
    Y,
    Z,
    #[value(name = "-x")]
    NegativeX,
    #[value(name = "-y")]
    NegativeY,
    #[value(name = "-z")]
    NegativeZ,
}

impl From<Up> for canvas_model::UpAxis {
    fn from(up: Up) -> Self {
        match up {
            Up::Y => Self::Y,
            Up::Z => Self::Z,
            Up::X => Self::X,
            Up::NegativeX => Self::NegativeX,
            Up::NegativeY => Self::NegativeY,
            Up::NegativeZ => Self::NegativeZ,
        }
    }
}

/// A failure whose cause has been printed already.
#[derive(Debug)]
pub struct Told;

impl std::fmt::Display for Told {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("see above")
    }
}

impl std::error::Error for Told {}

pub fn complain(cause: &str) {
    remark(format!("error: {}", printable(cause)));
}

/// Names come from files, and must not steer the terminal or break the line.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn warn_of(file: &std::path::Path, warnings: &[String]) {
    warnings.iter().for_each(|warning| tracing::warn!("{}: {warning}", file.display()));
}

/// Prints a line. A reader that has left, as `head` does, is no failure.
fn say(line: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{line}").ok();
}

/// As [`say`], on standard error. Long work may outlive its terminal.
fn remark(line: impl std::fmt::Display) {
    writeln!(std::io::stderr(), "{line}").ok();
}

fn say_field(name: &str, value: impl std::fmt::Display) {
    say(printable(&format!("{name:<16} {value}")));
}

/// Shown only on a terminal, and gone when dropped.
fn progress_bar(label: String) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{spinner} {msg} {elapsed}")
        .unwrap_or_else(|_| indicatif::ProgressStyle::default_spinner());
    let bar = indicatif::ProgressBar::new_spinner()
        .with_style(style)
        .with_message(label)
        .with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(std::time::Duration::from_millis(120));
    bar
}
