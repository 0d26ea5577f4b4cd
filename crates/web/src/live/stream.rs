//! An open page's server-sent events: `board` with each new drawing, and `ended` when it may see no more.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes},
    response::{IntoResponse, Response},
};
use canvas_engine::sharing::{Denial, Entrance};
use canvas_model::Theme;
use tokio::sync::watch;

use super::{
    Live, Seat,
    feed::{Drawn, Feed},
    lock, status_of,
};
use crate::{app::App, failure::Failure};

const MOST_STREAMS: usize = 2000;
/// So that one link cannot shut out the others.
const STREAMS_PER_LINK: usize = 500;
const HEARTBEAT: Duration = Duration::from_secs(15);
const BEAT: &[u8] = b"event: beat\ndata:\n\n";

struct Stream {
    app: Arc<App>,
    seat: Seat,
    drawn: watch::Receiver<Drawn>,
    /// The revision that the page has.
    shown: Option<String>,
    is_greeted: bool,
    _place: Place,
}

struct Place(Arc<Live>, Entrance);

impl Place {
    fn take(live: &Arc<Live>, entrance: &Entrance) -> Result<Self, Failure> {
        let mut streams = lock(&live.streams);
        if streams.values().sum::<usize>() >= MOST_STREAMS || streams.get(entrance) >= Some(&STREAMS_PER_LINK) {
            return Err(Failure::busy(format!(
                "too many pages are open; the limits are {STREAMS_PER_LINK} for a link and {MOST_STREAMS} in all"
            )));
        }
        *streams.entry(entrance.clone()).or_default() += 1;
        Ok(Self(live.clone(), entrance.clone()))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut streams = lock(&self.0.streams);
        if let Some(count) = streams.remove(&self.1).filter(|count| *count > 1) {
            streams.insert(self.1.clone(), count - 1);
        }
    }
}

/// A denial too is an event, because a browser does not tell a page the status of its stream.
pub(crate) async fn events(
    app: Arc<App>,
    seat: Result<Seat, Denial>,
    theme: Theme,
    shown: Option<String>,
) -> Result<Response, Failure> {
    let body = match seat {
        Err(denial) => Body::from(ended(denial)),
        Ok(seat) => {
            let _place = Place::take(&app.live, &seat.entrance)?;
            let drawn = Feed::watch(&app, &seat.pass.board, theme).await?;
            let stream = Stream { app, seat, drawn, shown, is_greeted: false, _place };
            Body::from_stream(futures_util::stream::unfold(Some(stream), |stream| async move {
                let mut stream = stream?;
                let (bytes, rest) = match stream.next().await? {
                    Ok(bytes) => (bytes, Some(stream)),
                    Err(denial) => (ended(denial), None),
                };
                Some((Ok::<_, Infallible>(bytes), rest))
            }))
        }
    };
    // The second keeps nginx from holding events back.
    Ok(([("content-type", "text/event-stream"), ("x-accel-buffering", "no")], body).into_response())
}

fn ended(denial: Denial) -> Bytes {
    format!("event: ended\ndata: {}\n\n", status_of(denial).1).into()
}

impl Stream {
    /// A page that reads slowly skips to the newest drawing. `None` once the engine has gone.
    async fn next(&mut self) -> Option<Result<Bytes, Denial>> {
        loop {
            // The drawing is taken before the pass is looked at, so that none made after a revocation is sent.
            let drawn = self.drawn.borrow_and_update().clone();
            let is_in_doubt = self.seat.access.has_changed().ok()?
                || self.seat.time_left().is_zero()
                || self.seat.may_see(drawn.clone()).is_none();
            if is_in_doubt && let Some(denial) = self.seat.renew(&self.app).await.ok()? {
                return Some(Err(denial));
            }
            let is_first = !std::mem::replace(&mut self.is_greeted, true);
            if let Some(frame) = self.seat.may_see(drawn).filter(|frame| self.shown.as_ref() != Some(&frame.revision)) {
                self.shown = Some(frame.revision.clone());
                return Some(Ok(frame.event.clone()));
            }
            if is_first {
                return Some(Ok(BEAT.into()));
            }
            let pause = tokio::time::sleep(self.seat.time_left().min(HEARTBEAT));
            tokio::select! {
                changed = self.drawn.changed() => changed.ok()?,
                _ = self.seat.access.changed() => self.seat.access.mark_changed(),
                () = pause => return Some(Ok(BEAT.into())),
            }
        }
    }
}
