//! Making, listing, revoking and opening share links.

use axum::{
    Json,
    body::Body,
    extract::{Path, Query, State},
    http::StatusCode,
};
use canvas_engine::sharing::{Denial, Entrance};
use canvas_model::{Board, Clearance, Reply, Scope, Share, SharingOrder, SharingReply};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, find, reading::Named, small_body, timestamp};
use crate::{
    app::Shared,
    caller::{Caller, Visitor},
    failure::Failure,
    live::{Seat, status_of, viewers_json},
};

/// `url` is known only when the link is made.
pub fn share_json(share: &Share, url: Option<&str>) -> Value {
    let mut json = json!({
        "id": share.id, "board": share.board,
        "canvas_id": share.board.split_once('/').map_or(&*share.board, |(_, name)| name), "scope": share.scope,
        "created_at": timestamp(share.created), "expires_at": share.expires.map(timestamp),
    });
    if let Some(url) = url {
        (json["url"], json["token"]) = (url.into(), url.rsplit('/').next().into());
    }
    json
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Terms {
    scope: Option<Scope>,
    expires_at: Option<String>,
}

pub(super) async fn make(
    State(app): Shared,
    caller: Caller,
    Path((agent, canvas)): Path<(String, String)>,
    body: Body,
) -> Answer {
    let board = find(&app, caller.needs(Clearance::Owns, &agent)?, &agent, &canvas).await?.board.id;
    let Terms { scope, expires_at } = small_body(body).await?;
    let expires = expires_at.map(|text| text.parse().map(jiff::Timestamp::as_millisecond)).transpose();
    let expires =
        expires.map_err(|_| Failure::bad("expires_at: give a time with its zone, as in 2027-06-30T17:00:00Z"))?;
    let order = SharingOrder::Share { board, scope: scope.unwrap_or_default(), expires };
    match app.ask(move |desk| desk.order(caller.0.actor(), order)).await? {
        Reply::Sharing(SharingReply::Link { share, url }) => Ok(Json(share_json(&share, Some(&url)))),
        _ => Err(Failure::internal("the engine gave no link")),
    }
}

fn is_of(agent: &str, share: &Share) -> bool {
    share.board.split_once('/').is_some_and(|(writer, _)| writer == agent)
}

pub(super) async fn list(
    State(app): Shared,
    caller: Caller,
    Path(agent): Path<String>,
    Query(named): Query<Named>,
) -> Answer {
    caller.needs(Clearance::Owns, &agent)?;
    let order = SharingOrder::Shares(named.canvas_id.map(|canvas| Board::id_of(&agent, &canvas)));
    let reply = app.ask(move |desk| desk.order(caller.0.actor(), order)).await?;
    let Reply::Sharing(SharingReply::Shares { shares, .. }) = reply else {
        return Err(Failure::internal("the engine gave no links"));
    };
    let shares = shares.iter().filter(|share| is_of(&agent, share)).map(|share| share_json(share, None));
    Ok(Json(json!({"shares": shares.collect::<Value>()})))
}

pub(super) async fn revoke(State(app): Shared, caller: Caller, Path((agent, id)): Path<(String, String)>) -> Answer {
    caller.needs(Clearance::Owns, &agent)?;
    let share = app.ask(move |desk| desk.share(id)).await?.filter(|share| is_of(&agent, share));
    let id = share.ok_or_else(|| Failure::not_found(format!("the agent {agent:?} has no link with that id")))?.id;
    let order = SharingOrder::Revoke(id.clone());
    app.ask(move |desk| desk.order(caller.0.actor(), order)).await?;
    Ok(Json(json!({"id": id, "revoked": true})))
}

pub(super) async fn open(
    State(app): Shared,
    visitor: Visitor,
    Path(token): Path<String>,
) -> Result<(StatusCode, Json<Value>), Failure> {
    let read = async {
        let seat = match Seat::take(&app, visitor, Entrance::Link(token)).await? {
            Ok(seat) => seat,
            Err(denial) => return Ok::<_, Failure>(Err(denial)),
        };
        let found = seat.board(&app).await?;
        app.ask(move |_| Ok(found.map(|(placed, _)| viewers_json(placed)).ok_or(Denial::NotFound))).await
    };
    Ok(match read.await? {
        Ok(canvas) => (StatusCode::OK, Json(json!({"status": "ok", "canvas": canvas}))),
        Err(denial) => (status_of(denial).0, Json(json!({"status": status_of(denial).1}))),
    })
}
