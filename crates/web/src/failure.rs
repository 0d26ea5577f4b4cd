//! Why a request was refused, and with which status.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;

/// The engine's refusals are sentences. Those with a status of their own are known by these words.
const STATUSES: [(&str, StatusCode); 5] = [
    ("(boards_per_agent in", StatusCode::CONFLICT),
    ("(components_per_board in", StatusCode::PAYLOAD_TOO_LARGE),
    ("(component_mb in", StatusCode::PAYLOAD_TOO_LARGE),
    ("(canvas_mb in", StatusCode::INSUFFICIENT_STORAGE),
    (canvas_engine::STOPPED, StatusCode::SERVICE_UNAVAILABLE),
];

#[derive(Clone, Debug)]
pub(crate) struct Failure(pub StatusCode, pub String);

impl Failure {
    pub fn bad(cause: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, cause.to_string())
    }

    pub fn forbidden(cause: impl ToString) -> Self {
        Self(StatusCode::FORBIDDEN, cause.to_string())
    }

    pub fn not_found(cause: impl ToString) -> Self {
        Self(StatusCode::NOT_FOUND, cause.to_string())
    }

    pub fn busy(cause: impl ToString) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, cause.to_string())
    }

    /// The cause may name the owner's files, so it goes only to the log.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("a web request failed: {cause:#}");
        Self(StatusCode::INTERNAL_SERVER_ERROR, "the server failed; the engine's log has the cause".into())
    }

    pub fn refusal(cause: &str) -> Self {
        if !cause.contains("store.sqlite: ") {
            let known = STATUSES.iter().find(|(words, _)| cause.contains(words));
            Self(known.map_or(StatusCode::BAD_REQUEST, |(_, status)| *status), cause.into())
        } else if cause.contains("disk is full") {
            Self(StatusCode::INSUFFICIENT_STORAGE, "the server's disk is full, so nothing was changed".into())
        } else {
            Self::internal(cause)
        }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::refusal(&format!("{error:#}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.0, Json(json!({"error": self.1}))).into_response();
        let advice = match self.0 {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "60")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
