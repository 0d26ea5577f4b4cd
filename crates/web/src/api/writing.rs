//! PUT and PATCH, which are the tools `set_canvas` and `patch_canvas`.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
};
use canvas_engine::sharing::Onlookers;
use canvas_model::{Act, AgentCall, Board, Clearance, Command};
use canvas_tools::{Agent, Options};
use serde_json::{Map, Value};

use super::{Answer, find, parse, read_body, reading::ADDED_FIELDS};
use crate::{
    app::{App, Shared},
    caller::Caller,
    failure::Failure,
};

const BODY_MB: usize = 64;

pub(super) async fn set(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
    body: Body,
) -> Answer {
    caller.needs(Clearance::Operates, &agent)?;
    write(app, caller, "set_canvas", agent, canvas, body).await
}

pub(super) async fn patch(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
    body: Body,
) -> Answer {
    find(&app, caller.needs(Clearance::Operates, &agent)?, &agent, &canvas).await?;
    write(app, caller, "patch_canvas", agent, canvas, body).await
}

async fn write(app: Arc<App>, caller: Caller, tool: &'static str, agent: String, canvas: String, body: Body) -> Answer {
    let names = AgentCall { agent: agent.clone(), canvas: Some(canvas.clone()), act: Act::Get };
    Command::Agent(names).check().map_err(Failure::bad)?;
    let turn = app.writes.clone().acquire_owned().await.map_err(Failure::internal)?;
    let bytes = read_body(body, BODY_MB).await?;
    let work = move || {
        let _turn = turn;
        let mut arguments: Map<String, Value> = parse(&bytes)?;
        arguments.retain(|field, _| !ADDED_FIELDS.contains(&field.as_str()));
        arguments.insert("canvas_id".into(), canvas.clone().into());
        let mut result = call(&app, &agent, tool, arguments.into())?;
        if result["visible_to_requester"] != true {
            let (is_visible, note) = visibility(&app, &caller, Board::id_of(&agent, &canvas))?;
            (result["visible_to_requester"], result["visibility_note"]) = (is_visible.into(), note.into());
        } else {
            result["visibility_note"] = Value::Null;
        }
        Ok(Json(result))
    };
    tokio::task::spawn_blocking(work).await.map_err(Failure::internal)?
}

fn call(app: &App, agent: &str, tool: &str, arguments: Value) -> Result<Value, Failure> {
    // A write from elsewhere opens no window on this machine.
    let (home, program) = (app.home.clone(), app.program.clone());
    let options = Options { home, program, agent: Some(agent.into()), workspace: None, has_display: false };
    let mut result = Value::Null;
    let outcome = Agent::new(options).map_err(Failure::internal)?.call(tool, arguments, |output| {
        result = output.json.clone();
        // A missing image's warning says where it was looked for.
        let home = app.home.path().display().to_string();
        for warning in result.get_mut("warnings").and_then(Value::as_array_mut).into_iter().flatten() {
            *warning = warning.as_str().unwrap_or_default().replace(&home, "…").into();
        }
        Ok(())
    });
    // A tool adds an example to each refusal that is the caller's to mend.
    outcome.map(|()| result).map_err(|error| match error.to_string().rsplit_once(&format!(". A valid {tool}: ")) {
        Some((cause, _)) => Failure::refusal(cause),
        None if error.to_string().contains("store.sqlite: ") => error.into(),
        None => Failure::internal(error),
    })
}

/// When no window is open.
fn visibility(app: &App, caller: &Caller, board: String) -> Result<(Option<bool>, Option<&'static str>), Failure> {
    if caller.0.is_personal() {
        return Ok((Some(true), None));
    }
    let (is_visible, note) = match app.desk.onlookers(board)? {
        Onlookers::Some => (None, "No window is open. Some people can open this board on the web."),
        Onlookers::OnlyTheRoster => {
            (Some(false), "No window is open, and those who have keys see only boards whose audience is roster.")
        }
        Onlookers::None => (Some(false), "No window is open, and nobody has a key or a link. Ask the owner for one."),
    };
    Ok((is_visible, Some(note)))
}
