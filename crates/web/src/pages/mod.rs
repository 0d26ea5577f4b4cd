//! What a browser asks for. A form posts to the page that it is on, so nothing names a place to go next.

mod assets;
mod html;
mod notices;
mod sign_in;

use std::sync::Arc;

pub(crate) use assets::prepare;
use axum::{
    Router,
    extract::{Path, Query, State},
    http::header,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use canvas_engine::sharing::{Denial, Entrance};
use canvas_model::Theme;
pub(crate) use html::board_part;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use self::notices::Notice;
use crate::{
    app::{App, Shared},
    caller::Visitor,
    live::{self, Seat},
};

type Page = Result<Response, Notice>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(index).post(sign_in::submit))
        .route("/share/{token}", get(by_link).post(sign_in::submit))
        .route("/board/{*id}", get(by_id).post(sign_in::submit))
        .route("/assets/page.css", get(assets::style))
        .route("/assets/page.js", get(assets::script))
        .fallback(async || Notice::from(Denial::NotFound))
}

#[derive(Deserialize)]
struct Wanted {
    /// `events` or `pdf`, in place of the page.
    format: Option<String>,
    theme: Option<String>,
    /// The revision that a page has already.
    shown: Option<String>,
}

async fn index(State(app): Shared, visitor: Visitor) -> Page {
    let key = visitor.identify(&app).await??;
    let (name, is_personal) = (key.name.clone(), key.is_personal());
    if !is_personal {
        return Err(Denial::NotAuthorized.into());
    }
    let overview = app.ask(move |desk| desk.overview(key, None)).await?;
    Ok(Html(html::index(&name, &overview.boards)).into_response())
}

async fn by_link(
    State(app): Shared,
    visitor: Visitor,
    Path(token): Path<String>,
    Query(wanted): Query<Wanted>,
) -> Page {
    show(app, visitor, Entrance::Link(token), wanted).await
}

async fn by_id(State(app): Shared, visitor: Visitor, Path(id): Path<String>, Query(wanted): Query<Wanted>) -> Page {
    show(app, visitor, Entrance::Board(id), wanted).await
}

async fn show(app: Arc<App>, visitor: Visitor, entrance: Entrance, wanted: Wanted) -> Page {
    let seat = Seat::take(&app, visitor, entrance).await?;
    let theme = if wanted.theme.as_deref() == Some("dark") { Theme::Dark } else { Theme::Light };
    match wanted.format.as_deref() {
        Some("events") => Ok(live::events(app, seat, theme, wanted.shown).await?),
        Some("pdf") => {
            let (placed, worlds) = seat?.board(&app).await?.ok_or(Denial::NotFound)?;
            let name: String = placed.title().chars().filter(|c| !c.is_control()).take(80).collect();
            let saving = format!("attachment; filename*=UTF-8''{}.pdf", utf8_percent_encode(&name, NON_ALPHANUMERIC));
            let headers = [(header::CONTENT_TYPE, "application/pdf".into()), (header::CONTENT_DISPOSITION, saving)];
            Ok((headers, live::pdf(&app, placed, worlds).await?).into_response())
        }
        _ => {
            let seat = seat?;
            let frame = seat.frame(&app, theme).await?.ok_or(Denial::NotFound)?;
            let page = html::board(&frame.title, &frame.html, &frame.revision, seat.pass.person.as_deref(), theme);
            Ok(Html(page).into_response())
        }
    }
}
