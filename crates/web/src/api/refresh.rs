//! Webhooks. Their bodies are never read, so nothing in one can reach a prompt.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
};
use canvas_model::{Clearance, Command, KeyHolder, RefreshOrder, Reply};
use serde_json::{Value, json};

use super::find;
use crate::{
    app::{App, Shared},
    caller::Caller,
    failure::Failure,
};

type Accepted = Result<(StatusCode, Json<Value>), Failure>;

pub(super) async fn board(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
) -> Accepted {
    let id = find(&app, caller.needs(Clearance::Operates, &agent)?, &agent, &canvas).await?.board.id;
    order(&app, vec![RefreshOrder::Now(id.clone())]).await?;
    accepted(vec![id])
}

pub(super) async fn event(State(app): Shared, Caller(key): Caller, Path(name): Path<String>) -> Accepted {
    let operates = |agent: Option<&str>| key.clearance(agent) >= Some(Clearance::Operates);
    let agents = match &key.holder {
        _ if operates(None) => vec![None],
        KeyHolder::Agent(agent) => vec![Some(agent.clone())],
        KeyHolder::Person(all) => all.keys().filter(|agent| operates(Some(agent))).cloned().map(Some).collect(),
    };
    if agents.is_empty() {
        return Err(Failure::forbidden("this takes an agent's key, or one that operates an agent"));
    }
    let orders = agents.into_iter().map(|agent| RefreshOrder::Event { name: name.clone(), agent });
    accepted(order(&app, orders.collect()).await?)
}

async fn order(app: &Arc<App>, orders: Vec<RefreshOrder>) -> Result<Vec<String>, Failure> {
    app.ask(move |desk| {
        let mut boards = Vec::new();
        for order in orders {
            if let Reply::Refreshing(ids) = desk.call(Command::Refresh(order))? {
                boards.extend(ids);
            }
        }
        Ok(boards)
    })
    .await
}

fn accepted(boards: Vec<String>) -> Accepted {
    Ok((StatusCode::ACCEPTED, Json(json!({"refreshing": boards}))))
}
