//! Keeping boards current: `refresh` and `service`.

mod command;
mod listing;
mod service;

use std::io::IsTerminal;

use anyhow::{Context, Result, bail, ensure};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Change, Command, Event, Item, PlacedBoard, RefreshOrder, RefreshState, Reply, Step};
use serde_json::json;

use super::{printable, progress_bar, say};

const LOG_LINES: usize = 200;

#[derive(clap::Subcommand)]
pub enum Commands {
    /// Ask a board's agent to bring it up to date: now, on a schedule, or on an event
    Refresh(Refresh),
    /// Run the engine as a user service, so that schedules hold while no window is open
    #[command(subcommand)]
    Service(service::Order),
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, arg_required_else_help = true)]
pub struct Refresh {
    /// The board to refresh now: its canvas_id, or AGENT/ID
    #[arg(value_name = "ID", required = true)]
    board: Option<String>,
    /// Wait for the refresh to end, and fail if it does
    #[arg(long)]
    wait: bool,
    #[command(subcommand)]
    order: Option<Order>,
}

#[derive(clap::Subcommand)]
enum Order {
    /// Set when a board is refreshed, and what its agent is asked. What is left out stays as it is
    #[command(group = clap::ArgGroup::new("setting").required(true).multiple(true))]
    #[command(override_usage = "agent-canvas refresh schedule <ID> [WHEN]... [--on <EVENT>] [--prompt <TEXT>]")]
    Schedule {
        #[arg(value_name = "ID")]
        board: String,
        /// An interval such as 30m, a time of day such as 07:00, a cron line in quotes, or off
        #[arg(group = "setting")]
        when: Vec<String>,
        /// The event or webhook that sets it off, or off
        #[arg(long, value_name = "EVENT", group = "setting")]
        on: Option<String>,
        #[arg(long, value_name = "TEXT", group = "setting", allow_hyphen_values = true)]
        prompt: Option<String>,
    },
    /// Remove a board's schedule, event and prompt
    Clear {
        #[arg(value_name = "ID")]
        board: String,
    },
    /// Show the schedule and prompt that came with a board in a canvas file, and switch them on
    Accept {
        #[arg(value_name = "ID")]
        board: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
    /// Refresh every board that waits for an event
    Event {
        name: String,
        /// Only among this agent's boards
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// Set the program that refreshes an agent's boards, or show it
    Command(command::Setting),
    /// List schedules, how the last runs ended, and commands
    List {
        /// Print one JSON value
        #[arg(long)]
        json: bool,
    },
    /// Print the end of what a board's latest command printed
    Log {
        #[arg(value_name = "ID")]
        board: String,
    },
}

impl Commands {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Service(order) => order.run(&Home::locate()?),
            Self::Refresh(Refresh { order: Some(order), .. }) => order.run(&Home::locate()?),
            Self::Refresh(Refresh { board, wait, .. }) => refresh(&Home::locate()?, &board.unwrap_or_default(), wait),
        }
    }
}

impl Order {
    fn run(self, home: &Home) -> Result<()> {
        let connect = || Client::for_calls(home, &std::env::current_exe()?);
        match self {
            Self::Schedule { board, when, on, prompt } => {
                let client = &mut connect()?;
                let placed = find(client, &board)?;
                let old = placed.keeping.refresh.clone().unwrap_or_default();
                let over = |new: Option<String>, old| new.map_or(old, |new| (new != "off").then_some(new));
                let refresh = canvas_model::Refresh {
                    prompt: prompt.unwrap_or(old.prompt),
                    schedule: over((!when.is_empty()).then(|| when.join(" ")), old.schedule),
                    event: over(on, old.event),
                };
                schedule(client, home, &placed, Some(refresh).filter(|refresh| *refresh != Default::default()))
            }
            Self::Clear { board } => {
                let client = &mut connect()?;
                let placed = find(client, &board)?;
                schedule(client, home, &placed, None)
            }
            Self::Accept { board, yes } => {
                let client = &mut connect()?;
                let placed = find(client, &board)?;
                let offered =
                    placed.refreshed.offered.as_deref().context("no schedule or prompt came with that board")?;
                listing::say_refresh(offered);
                ensure!(yes || is_confirmed()?, "nothing was changed; to accept it without being asked, add --yes");
                schedule(client, home, &placed, Some(offered.clone()))
            }
            Self::Event { name, agent, json } => {
                let Reply::Refreshing(boards) =
                    connect()?.call(Command::Refresh(RefreshOrder::Event { name, agent }))?
                else {
                    bail!("the engine named no boards")
                };
                match json {
                    true => say(json!({"refreshing": boards})),
                    false if boards.is_empty() => eprintln!("No board waits for that event."),
                    false => boards.iter().for_each(|board| say(printable(board))),
                }
                Ok(())
            }
            Self::Command(setting) => setting.run(home),
            Self::List { json } => listing::list(home, json),
            Self::Log { board } => {
                let log = home.refresh_log(&find(&mut connect()?, &board)?.board.id);
                ensure!(log.exists(), "no command has refreshed that board");
                eprintln!("{}", log.display());
                canvas_workers::log_tail(&log, LOG_LINES).iter().for_each(say);
                Ok(())
            }
        }
    }
}

fn find(client: &mut Client, name: &str) -> Result<PlacedBoard> {
    match client.call(Command::FindBoard { name: name.into(), agent: canvas_tools::default_agent_name() })? {
        Reply::Board(placed) => Ok(*placed),
        _ => bail!("the engine gave no board"),
    }
}

fn is_confirmed() -> Result<bool> {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        eprint!("Hand this to the board's agent from now on? [y/N] ");
        std::io::stdin().read_line(&mut answer)?;
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn schedule(
    client: &mut Client,
    home: &Home,
    placed: &PlacedBoard,
    refresh: Option<canvas_model::Refresh>,
) -> Result<()> {
    let is_set = refresh.is_some();
    super::assistant::lend_keys(client, home)?;
    client.call(Step::Schedule { board: placed.board.id.clone(), refresh }.into())?;
    listing::say_board(&find(client, &placed.board.id)?);
    if is_set { command::mention_if_missing(home, placed) } else { Ok(()) }
}

fn refresh(home: &Home, name: &str, wait: bool) -> Result<()> {
    let connect = if wait { Client::connect } else { Client::for_calls };
    let client = &mut connect(home, &std::env::current_exe()?)?;
    super::assistant::lend_keys(client, home)?;
    let placed = find(client, name)?;
    let id = &placed.board.id;
    client.call(Command::Refresh(RefreshOrder::Now(id.clone())))?;
    let mut state = find(client, id)?.refreshed;
    if state.running_since.is_some() {
        command::mention_if_missing(home, &placed)?;
        if !wait {
            eprintln!("Refreshing {}.", printable(id));
            return Ok(());
        }
        let _bar = progress_bar(format!("Refreshing {}", printable(id)));
        state = await_end(client, id)?;
    }
    if let Some((_, cause)) = state.failed {
        bail!("{id} was not refreshed: {cause}");
    }
    eprintln!("Refreshed {}.", printable(id));
    Ok(())
}

/// A run that was under way is followed at once by the one that was asked for, so the board itself is asked.
fn await_end(client: &mut Client, id: &str) -> Result<RefreshState> {
    let mut starts = Vec::new();
    loop {
        let is_news = match client.event()? {
            Event::Edited { board, changes } => {
                board == id && changes.iter().any(|change| matches!(change, Change::Refreshed(_)))
            }
            Event::Snapshot(_) => true,
            Event::Closed(Item::Board(board)) if board == id => bail!("{id} was deleted during the refresh"),
            _ => false,
        };
        if is_news {
            let state = find(client, id)?.refreshed;
            starts.extend(state.running_since);
            starts.dedup();
            // On a short schedule, a board may never be at rest.
            if state.running_since.is_none() || starts.len() > 2 {
                return Ok(state);
            }
        }
    }
}
