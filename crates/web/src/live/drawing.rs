//! What a viewer gets of a board: its part of a page, a PDF, or JSON.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use axum::body::Bytes;
use canvas_export::{Format, Options};
use canvas_model::{Audience, Keeping, PlacedBoard, Theme, World};
use serde_json::{Value, json};

use crate::{app::App, failure::Failure, pages};

const PRINTER_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Frame {
    pub title: String,
    pub html: String,
    /// Differs whenever `html` does.
    pub revision: String,
    /// All three, ready to send.
    pub(super) event: Bytes,
    pub(super) created: i64,
    pub(super) audience: Audience,
}

/// Without what is between the owner and the agent: its questions, how it is refreshed, and how that went.
fn for_viewers(placed: PlacedBoard) -> PlacedBoard {
    let keeping = Keeping { saved: placed.keeping.saved.clone(), ..Default::default() };
    let mut placed = PlacedBoard { keeping, prompts: Vec::new(), refreshed: Default::default(), ..placed };
    let guests = placed.guests.iter_mut().map(|guest| &mut guest.component);
    for image in placed.board.components.iter_mut().chain(guests).flat_map(|component| component.media.values_mut()) {
        // The cause names the owner's folders.
        if let Err(cause) = image {
            *cause = "This image is not available.".into();
        }
    }
    placed
}

/// With no engine to ask: an agent that puts a trace's card on a shared board must not publish what is stored.
fn options(theme: Theme, worlds: Vec<World>) -> Options {
    Options { theme, worlds, ..Options::default() }
}

/// Cards that follow a world change with its recording, and not with their board.
fn last_recorded(world: &World) -> Option<i64> {
    Some(jiff::Timestamp::try_from(world.recording.metadata().ok()?.modified().ok()?).ok()?.as_millisecond())
}

impl Frame {
    pub(super) fn draw(placed: PlacedBoard, worlds: Vec<World>, theme: Theme) -> Self {
        let updated = worlds.iter().filter_map(last_recorded).fold(placed.updated, i64::max);
        let (placed, options) = (PlacedBoard { updated, ..for_viewers(placed) }, options(theme, worlds));
        let cards = canvas_export::web_body(&placed, &options).inspect_err(|error| tracing::error!("{error:#}"));
        let html = pages::board_part(&placed, cards.ok().as_deref());
        let mut hasher = DefaultHasher::new();
        html.hash(&mut hasher);
        let (title, revision) = (placed.title().to_owned(), format!("{:x}", hasher.finish()));
        let event = format!("event: board\ndata: {}\n\n", json!({"revision": revision, "title": title, "html": html}));
        Self { title, html, revision, event: event.into(), created: placed.created, audience: placed.audience }
    }
}

pub(crate) async fn pdf(app: &Arc<App>, placed: PlacedBoard, worlds: Vec<World>) -> Result<Vec<u8>, Failure> {
    let turn = tokio::time::timeout(PRINTER_PATIENCE, app.live.printer.clone().acquire_owned()).await;
    let turn = turn.map_err(|_| Failure::busy("too many PDFs are being made; try again in a minute"))?;
    let print = move || {
        let _turn = turn;
        canvas_export::export(&for_viewers(placed), Format::Pdf, &options(Theme::Light, worlds))
    };
    tokio::task::spawn_blocking(print).await.map_err(Failure::internal)?.map_err(Failure::internal)
}

/// The cards that the page shows.
pub(crate) fn viewers_json(placed: PlacedBoard) -> Value {
    let mut placed = canvas_export::for_export(&for_viewers(placed), false);
    placed.board.components = placed.shown().into_iter().map(|shown| shown.component).collect();
    placed.board.title = placed.title().into();
    let agent = placed.agent.clone();
    let mut json = canvas_tools::board_json(placed);
    json.as_object_mut().map(|fields| fields.shift_remove("prompts"));
    json["agent"] = agent.into();
    json
}
