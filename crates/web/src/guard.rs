//! What every request must pass, and what every answer says.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{app::Shared, failure::Failure, names::Names};

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; font-src data:; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    // A page's address is its secret.
    ("referrer-policy", "no-referrer"),
    ("x-robots-tag", "noindex, nofollow"),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-frame-options", "DENY"),
];

pub(crate) async fn guard(State(app): Shared, request: Request, next: Next) -> Response {
    let mut response = match check(&app.names, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(names: &Names, headers: &HeaderMap) -> Result<(), Failure> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).filter(|host| names.is_own_host(host)).ok_or_else(|| {
        let cause = "this server does not answer to that host name; its owner can give one with --public-url";
        Failure(StatusCode::MISDIRECTED_REQUEST, cause.into())
    })?;
    match text(header::ORIGIN) {
        Some(origin) if !names.is_own_origin(origin, host) => Err(Failure::forbidden(
            "another site's page may not call this server; behind a proxy, its owner must give --public-url",
        )),
        _ => Ok(()),
    }
}
