use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, Query, State},
};
use canvas_engine::sharing::{Overview, Summary};
use canvas_model::{Clearance, DEFAULT_BOARD};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, find, timestamp};
use crate::{
    app::{App, Shared},
    caller::Caller,
    failure::Failure,
    live::viewers_json,
};

/// What a read adds to a board, and a write takes no notice of.
pub(super) const ADDED_FIELDS: [&str; 4] = ["agent", "pinned", "stale", "agent_last_run_at"];

pub(super) async fn overview(app: &Arc<App>, caller: &Caller, agent: &str) -> Result<Overview, Failure> {
    caller.needs(Clearance::Sees, agent)?;
    let (key, agent) = (caller.0.clone(), agent.to_owned());
    app.ask(move |desk| desk.overview(key, Some(agent))).await
}

fn last_run(overview: &Overview) -> Option<String> {
    overview.last_run.map(|run| timestamp(run.finished))
}

pub(super) async fn list(State(app): Shared, caller: Caller, Path(agent): Path<String>) -> Answer {
    let overview = overview(&app, &caller, &agent).await?;
    let row = |board: &Summary| {
        json!({
            "canvas_id": board.name, "title": board.title, "audience": board.audience, "block_count": board.components,
            "pinned": board.is_pinned, "stale": board.is_stale, "updated_at": timestamp(board.updated),
            "agent_last_run_at": last_run(&overview),
        })
    };
    let canvases: Value = overview.boards.iter().map(row).collect();
    Ok(Json(json!({"canvases": canvases, "max_canvases": overview.most_boards})))
}

#[derive(Deserialize)]
pub(super) struct Named {
    pub canvas_id: Option<String>,
}

pub(super) async fn context(
    State(app): Shared,
    caller: Caller,
    Path(agent): Path<String>,
    Query(named): Query<Named>,
) -> Answer {
    let open = overview(&app, &caller, &agent).await?.open;
    let (canvas, source) = match (&named.canvas_id, &open) {
        (Some(named), _) => (named.as_str(), "explicit"),
        (None, Some(open)) => (open.as_str(), "open"),
        (None, None) => (DEFAULT_BOARD, "default"),
    };
    Ok(Json(json!({"canvas_id": canvas, "source": source, "open_canvas_id": open, "default_canvas_id": DEFAULT_BOARD})))
}

pub(super) async fn board(State(app): Shared, caller: Caller, Path((agent, canvas)): Path<(String, String)>) -> Answer {
    let clearance = caller.needs(Clearance::Sees, &agent)?;
    let (placed, overview) = (find(&app, clearance, &agent, &canvas).await?, overview(&app, &caller, &agent).await?);
    let added = [
        json!(agent),
        json!(placed.keeping.pinned),
        json!(placed.is_stale(overview.last_run.as_ref())),
        json!(last_run(&overview)),
    ];
    let describe = if clearance == Clearance::Sees { viewers_json } else { canvas_tools::board_json };
    let mut json = app.ask(move |_| Ok(describe(placed))).await?;
    ADDED_FIELDS.into_iter().zip(added).for_each(|(field, value)| json[field] = value);
    Ok(Json(json))
}
