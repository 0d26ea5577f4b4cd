//! A visitor who has been let in to see one board.

use std::{sync::Arc, time::Duration};

use axum::http::StatusCode;
use canvas_engine::sharing::{Credential, Denial, Entrance, Pass};
use canvas_model::{PlacedBoard, Theme, World};
use tokio::sync::watch;

use super::{
    drawing::Frame,
    feed::{Drawn, Feed},
};
use crate::{app::App, caller::Visitor, failure::Failure};

pub(crate) struct Seat {
    pub pass: Pass,
    pub(super) entrance: Entrance,
    credential: Credential,
    pub(super) access: watch::Receiver<()>,
}

/// With its name in the API.
pub(crate) fn status_of(denial: Denial) -> (StatusCode, &'static str) {
    match denial {
        Denial::SignInRequired | Denial::KeyRevoked => (StatusCode::UNAUTHORIZED, "sign_in_required"),
        Denial::NotAuthorized => (StatusCode::FORBIDDEN, "not_authorized"),
        Denial::NotFound => (StatusCode::NOT_FOUND, "not_found"),
        Denial::Revoked => (StatusCode::GONE, "revoked"),
        Denial::Expired => (StatusCode::GONE, "expired"),
    }
}

async fn admit(app: &Arc<App>, entrance: &Entrance, credential: &Credential) -> Result<Result<Pass, Denial>, Failure> {
    let (entrance, credential) = (entrance.clone(), credential.clone());
    app.ask(move |desk| desk.admit(entrance, credential)).await
}

impl Seat {
    pub async fn take(app: &Arc<App>, visitor: Visitor, entrance: Entrance) -> Result<Result<Self, Denial>, Failure> {
        // Before admission, so that no revocation falls between the two.
        let access = app.live.access.subscribe();
        let verdict = visitor.note(app, admit(app, &entrance, &visitor.credential).await?)?;
        Ok(verdict.map(|pass| Self { pass, entrance, credential: visitor.credential, access }))
    }

    /// Returns why not, if the visitor may no longer stay.
    pub(super) async fn renew(&mut self, app: &Arc<App>) -> Result<Option<Denial>, Failure> {
        self.access.mark_unchanged();
        Ok(admit(app, &self.entrance, &self.credential).await?.map(|pass| self.pass = pass).err())
    }

    pub(super) fn time_left(&self) -> Duration {
        let left = |ends: i64| (ends - jiff::Timestamp::now().as_millisecond()).max(0) as u64;
        self.pass.ends.map(left).map_or(Duration::MAX, Duration::from_millis)
    }

    pub async fn board(&self, app: &Arc<App>) -> Result<Option<(PlacedBoard, Vec<World>)>, Failure> {
        let id = self.pass.board.clone();
        let found = app.ask(move |desk| desk.board(id)).await?;
        Ok(found.filter(|(placed, _)| self.pass.covers(placed.created, placed.audience)))
    }

    pub async fn frame(&self, app: &Arc<App>, theme: Theme) -> Result<Option<Arc<Frame>>, Failure> {
        let drawn = Feed::watch(app, &self.pass.board, theme).await?.borrow().clone();
        Ok(self.may_see(drawn))
    }

    pub(super) fn may_see(&self, drawn: Drawn) -> Option<Arc<Frame>> {
        drawn.frame.filter(|frame| self.pass.covers(frame.created, frame.audience))
    }
}
