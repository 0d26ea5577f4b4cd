//! The REST routes. Each checks the key, then what it may do, and only then reads the body.

mod keeping;
mod reading;
mod refresh;
mod shares;
mod writing;

use std::sync::Arc;

use axum::{
    Json, Router,
    body::Body,
    http::StatusCode,
    routing::{delete, get, post, put},
};
use canvas_model::{Board, Clearance, PlacedBoard};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use shares::share_json;

use crate::{app::App, failure::Failure};

/// For a body that holds no blocks.
const SMALL_BODY_MB: usize = 1;

type Answer = Result<Json<Value>, Failure>;

pub(crate) fn routes() -> Router<Arc<App>> {
    let board = get(reading::board).put(writing::set).patch(writing::patch).delete(keeping::delete);
    Router::new()
        .route("/agents/{agent}/canvas", get(reading::list))
        .route("/agents/{agent}/canvas/context", get(reading::context))
        .route("/agents/{agent}/canvas/bulk-delete", post(keeping::delete_many))
        .route("/agents/{agent}/canvas/shares", get(shares::list))
        .route("/agents/{agent}/canvas/shares/{share}", delete(shares::revoke))
        .route("/agents/{agent}/canvas/{canvas}", board)
        .route("/agents/{agent}/canvas/{canvas}/pin", put(keeping::pin))
        .route("/agents/{agent}/canvas/{canvas}/share", post(shares::make))
        .route("/agents/{agent}/canvas/{canvas}/refresh", post(refresh::board))
        .route("/events/{name}", post(refresh::event))
        .route("/public/canvas/{token}", get(shares::open))
        .method_not_allowed_fallback(async || {
            Failure(StatusCode::METHOD_NOT_ALLOWED, "this route takes other methods".into())
        })
        .fallback(async || Failure::not_found("there is no such route"))
}

/// As RFC 3339.
pub fn timestamp(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default().to_string()
}

async fn read_body(body: Body, most_mb: usize) -> Result<Vec<u8>, Failure> {
    let too_large = || Failure(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over the limit of {most_mb} MB"));
    let (mut pieces, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(piece) = pieces.next().await {
        let piece = piece.map_err(|_| Failure::bad("the body was cut short"))?;
        if bytes.len() + piece.len() > most_mb << 20 {
            return Err(too_large());
        }
        bytes.extend_from_slice(&piece);
    }
    Ok(bytes)
}

/// An empty body is an object with no fields.
fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    let json = serde_json::from_slice(if bytes.is_empty() { b"{}" } else { bytes });
    let json: Value = json.map_err(|error| Failure::bad(format!("the body is not JSON: {error}")))?;
    if !json.is_object() {
        return Err(Failure::bad("the body must be a JSON object"));
    }
    serde_path_to_error::deserialize(json).map_err(Failure::bad)
}

async fn small_body<T: DeserializeOwned>(body: Body) -> Result<T, Failure> {
    parse(&read_body(body, SMALL_BODY_MB).await?)
}

/// A board that is for another audience is as if it were not there.
async fn find(app: &Arc<App>, clearance: Clearance, agent: &str, canvas: &str) -> Result<PlacedBoard, Failure> {
    let id = Board::id_of(agent, canvas);
    let placed = app.ask(move |desk| desk.board(id)).await?.map(|(placed, _)| placed);
    let placed = placed.filter(|placed| placed.agent.as_deref() == Some(agent) && clearance.reaches(placed.audience));
    placed.ok_or_else(|| Failure::not_found(format!("the agent {agent:?} has no board {canvas:?}")))
}
