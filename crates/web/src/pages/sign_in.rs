//! Signing in and out.

use axum::{
    Form,
    extract::State,
    http::{HeaderMap, Uri, header},
    response::{IntoResponse, Redirect},
};
use canvas_engine::sharing::{Denial, SIGN_IN_SECONDS};
use serde::Deserialize;

use super::{Page, notices::Notice};
use crate::{
    app::Shared,
    caller::{Visitor, sign_in_token},
};

#[derive(Deserialize)]
pub(super) struct Fields {
    /// Without it, the visitor signs out.
    key: Option<String>,
}

pub(super) async fn submit(
    State(app): Shared,
    visitor: Visitor,
    uri: Uri,
    headers: HeaderMap,
    Form(Fields { key }): Form<Fields>,
) -> Page {
    let (token, seconds) = match key {
        Some(_) if app.attempts.are_spent(visitor.address) => return Err(Notice::TooManyAttempts),
        Some(key) => match app.ask(move |desk| desk.sign_in(key.trim().into())).await? {
            Ok(token) => (token, SIGN_IN_SECONDS),
            Err(denial) => {
                (denial == Denial::SignInRequired).then(|| app.attempts.count_failure(visitor.address));
                return Err(Notice::WrongKey(denial));
            }
        },
        None => (String::new(), 0),
    };
    if let Some(old) = sign_in_token(&app, &headers) {
        app.ask(move |desk| desk.sign_out(old)).await?;
    }
    // Lax, because a link is followed from a chat or a mail, and must find its person signed in.
    let secure = if app.names.url.starts_with("https:") { "; Secure" } else { "" };
    let cookie = format!("{}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", app.names.cookie());
    let here = uri.path_and_query().map_or("/", |here| here.as_str());
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(here)).into_response())
}
