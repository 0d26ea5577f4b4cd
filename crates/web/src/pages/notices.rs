//! The pages that stand in for a board. None says anything of the board.

use axum::{
    http::StatusCode,
    response::{Html, IntoResponse, Response},
};
use canvas_engine::sharing::Denial;
use canvas_export::escaped;

use super::html;
use crate::{failure::Failure, live::status_of};

// Paths in a square of 24.
const LOCK: &str =
    "M6 11h12a1 1 0 0 1 1 1v7a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-7a1 1 0 0 1 1-1zM8 11V8a4 4 0 0 1 8 0v3M12 15v1";
const BARRED: &str = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM5.6 5.6l12.8 12.8";
const LENS: &str = "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5";
const POWER: &str = "M12 3.5v8M7 6.5a8 8 0 1 0 10 0";
const CLOCK: &str = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7.5V12l3 2";

pub(super) enum Notice {
    Denied(Denial),
    /// What came of the key that was typed.
    WrongKey(Denial),
    TooManyAttempts,
    Failed(Failure),
}

impl From<Denial> for Notice {
    fn from(denial: Denial) -> Self {
        Self::Denied(denial)
    }
}

impl From<Failure> for Notice {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// An icon, a heading, what to do, and whether a key may help.
fn words(denial: Denial) -> (&'static str, &'static str, &'static str, bool) {
    match denial {
        Denial::SignInRequired => (LOCK, "Sign in to continue", "Use the key that you were given.", true),
        Denial::KeyRevoked => (POWER, "Your key was revoked", "Ask whoever gave it to you for a new one.", true),
        Denial::NotAuthorized => {
            (BARRED, "Your key does not open this board", "Ask for access, or use another key.", true)
        }
        Denial::NotFound => {
            (LENS, "There is no board here", "The link may be incomplete, or its board deleted.", false)
        }
        Denial::Revoked => (POWER, "This link was turned off", "The board’s owner revoked it.", false),
        Denial::Expired => (CLOCK, "This link has expired", "Ask whoever sent it for a new one.", false),
    }
}

fn form(complaint: Option<&str>) -> String {
    let invalid = if complaint.is_some() { r#" aria-invalid="true" aria-describedby="complaint""# } else { "" };
    let complaint = complaint.map(|text| format!(r#"<p id="complaint" role="alert">{text}</p>"#)).unwrap_or_default();
    format!(
        r#"<form method="post"><label class="ac-strong" for="key">Key</label>
<input id="key" name="key" type="password" autocomplete="current-password" placeholder="ack_…" required autofocus{invalid}>
{complaint}<button class="site-primary">Sign in</button></form>"#
    )
}

fn page(name: &str, icon: &str, heading: &str, text: &str, form: Option<String>) -> String {
    let (has_form, form) = (form.is_some(), form.unwrap_or_default());
    let body = format!(
        r#"<main class="site-notice" data-status="{name}"><section>
<svg viewBox="0 0 24 24" aria-hidden="true"><path d="{icon}"/></svg>
<h1 class="ac-strong">{heading}</h1><p>{text}</p>{form}</section><footer>Agent Canvas</footer></main>"#
    );
    html::document(heading, None, has_form, &body)
}

impl IntoResponse for Notice {
    fn into_response(self) -> Response {
        let (status, denial, complaint) = match self {
            Self::Denied(denial) => (status_of(denial).0, denial, None),
            Self::WrongKey(denial) => {
                let complaint = match denial {
                    Denial::KeyRevoked => "That key was revoked.",
                    Denial::NotAuthorized => "That is an agent’s key. Use a person’s.",
                    _ => "That key is not known. Check that you copied all of it.",
                };
                (status_of(denial).0, Denial::SignInRequired, Some(complaint))
            }
            Self::TooManyAttempts => {
                (StatusCode::TOO_MANY_REQUESTS, Denial::SignInRequired, Some("Too many wrong keys. Wait a minute."))
            }
            Self::Failed(Failure(status, cause)) => {
                let text = format!("The cause: {}.", escaped(&cause));
                return (status, Html(page("failed", BARRED, "This cannot be shown now", &text, None))).into_response();
            }
        };
        let (icon, heading, text, takes_key) = words(denial);
        let form = takes_key.then(|| form(complaint));
        (status, Html(page(status_of(denial).1, icon, heading, text, form))).into_response()
    }
}
