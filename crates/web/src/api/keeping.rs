//! Pinning and deleting.

use std::{collections::BTreeSet, sync::Arc};

use axum::{
    Json,
    body::Body,
    extract::{Path, State},
};
use canvas_model::{Act, AgentCall, AgentReply, Board, Clearance, Command, Item, Reply, Step};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, find, reading::overview, small_body};
use crate::{
    app::{App, Shared},
    caller::Caller,
    failure::Failure,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pin {
    pinned: bool,
}

pub(super) async fn pin(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
    body: Body,
) -> Answer {
    let board = find(&app, caller.needs(Clearance::Owns, &agent)?, &agent, &canvas).await?.board.id;
    let Pin { pinned } = small_body(body).await?;
    arrange(&app, &caller, vec![Step::Pin { board, pinned }]).await?;
    Ok(Json(json!({"canvas_id": canvas, "pinned": pinned})))
}

pub(super) async fn delete(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
) -> Answer {
    let deleted = if caller.0.is_personal() {
        caller.needs(Clearance::Owns, &agent)?;
        !delete_as_person(&app, &caller, &agent, [canvas.clone()].into()).await?.is_empty()
    } else {
        caller.needs(Clearance::Operates, &agent)?;
        let clear = Command::Agent(AgentCall { agent, canvas: Some(canvas.clone()), act: Act::Clear });
        let reply = app.ask(move |desk| desk.call(clear)).await?;
        matches!(reply, Reply::Agent(AgentReply { body: canvas_model::Body::Existed(true), .. }))
    };
    Ok(Json(json!({"canvas_id": canvas, "deleted": deleted})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Many {
    canvas_ids: BTreeSet<String>,
}

pub(super) async fn delete_many(State(app): Shared, caller: Caller, Path(agent): Path<String>, body: Body) -> Answer {
    caller.needs(Clearance::Owns, &agent)?;
    let Many { canvas_ids } = small_body(body).await?;
    let (requested, deleted) = (canvas_ids.len(), delete_as_person(&app, &caller, &agent, canvas_ids).await?);
    Ok(Json(json!({"requested": requested, "deleted": deleted.len(), "deleted_ids": deleted})))
}

/// Returns those that there were.
async fn delete_as_person(
    app: &Arc<App>,
    caller: &Caller,
    agent: &str,
    names: BTreeSet<String>,
) -> Result<BTreeSet<String>, Failure> {
    let known = overview(app, caller, agent).await?.boards.into_iter().map(|board| board.name);
    let known: BTreeSet<_> = known.filter(|name| names.contains(name)).collect();
    let steps = known.iter().map(|name| Step::Delete(Item::Board(Board::id_of(agent, name))));
    arrange(app, caller, steps.collect()).await?;
    Ok(known)
}

async fn arrange(app: &Arc<App>, caller: &Caller, steps: Vec<Step>) -> Result<(), Failure> {
    let command = Command::Arrange { steps, by: caller.0.actor() };
    app.ask(move |desk| desk.call(command).map(drop)).await
}
