use anyhow::{Result, bail};
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Event, PlacedBoard, Refresh, RefreshState};
use canvas_workers::RefreshCommands;
use jiff::{Timestamp, tz::TimeZone};
use serde_json::{Value, json};

use super::command::say_command;
use crate::commands::{printable, say, say_field};

pub fn list(home: &Home, json: bool) -> Result<()> {
    let commands = RefreshCommands::read(&home.refresh_commands())?.agents;
    let Event::Snapshot(mut snapshot) = Client::connect(home, &std::env::current_exe()?)?.event()? else {
        bail!("the engine sent no snapshot")
    };
    let boards = &mut snapshot.boards;
    boards.retain(|placed| placed.keeping.refresh.is_some() || placed.refreshed != RefreshState::default());
    if json {
        say(json!({"boards": boards.iter().map(to_json).collect::<Value>(), "commands": commands}));
    } else if boards.is_empty() && commands.is_empty() {
        eprintln!("No board has a schedule. To set one: agent-canvas refresh schedule ID 30m");
    } else {
        boards.iter().for_each(say_board);
        commands.iter().for_each(|(agent, command)| say_command(agent, command));
    }
    Ok(())
}

fn instant(milliseconds: i64) -> Timestamp {
    Timestamp::from_millisecond(milliseconds).unwrap_or_default()
}

fn to_json(placed: &PlacedBoard) -> Value {
    let (refresh, state) = (placed.keeping.refresh.clone().unwrap_or_default(), &placed.refreshed);
    let time = |time: i64| instant(time).to_string();
    json!({
        "id": placed.board.id,
        "schedule": refresh.schedule,
        "event": refresh.event,
        "prompt": refresh.prompt,
        "next": state.next.map(time),
        "running_since": state.running_since.map(time),
        "succeeded": state.succeeded.map(time),
        "failed": state.failed.as_ref().map(|(when, cause)| json!({"time": time(*when), "cause": cause})),
        "offered": state.offered,
    })
}

pub fn say_refresh(refresh: &Refresh) {
    refresh.schedule.iter().for_each(|schedule| say_field("  schedule", schedule));
    refresh.event.iter().for_each(|event| say_field("  event", event));
    for (number, line) in refresh.prompt.lines().enumerate() {
        say_field(if number == 0 { "  prompt" } else { "" }, line);
    }
}

pub fn say_board(placed: &PlacedBoard) {
    let (id, state) = (&placed.board.id, &placed.refreshed);
    let local = |time: i64| instant(time).to_zoned(TimeZone::system()).strftime("%a %Y-%m-%d %H:%M").to_string();
    say(printable(id));
    match (&placed.keeping.refresh, &state.offered) {
        (Some(refresh), _) => say_refresh(refresh),
        (None, Some(_)) => {
            say_field("  schedule", format!("came in a file, and is off: agent-canvas refresh accept {id}"))
        }
        (None, None) => say_field("  schedule", "none"),
    }
    for (name, time) in
        [("  next", state.next), ("  running since", state.running_since), ("  succeeded", state.succeeded)]
    {
        time.into_iter().for_each(|time| say_field(name, local(time)));
    }
    state.failed.iter().for_each(|(time, cause)| say_field("  failed", format!("{}: {cause}", local(*time))));
}
