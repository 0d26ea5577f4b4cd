//! The pages' style sheet and script. Their addresses change with their content, so a browser keeps them.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use axum::{http::header, response::IntoResponse};

const SCRIPT: &str = include_str!("page.js");
static STYLE: LazyLock<String> = LazyLock::new(|| [canvas_export::web_style(), include_str!("page.css")].join("\n"));

pub(super) static VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    (SCRIPT, &*STYLE).hash(&mut hasher);
    hasher.finish()
});

/// Cutting the fonts down takes too long for a thread that serves requests.
pub(crate) fn prepare() {
    LazyLock::force(&VERSION);
}

fn lasting(kind: &'static str, text: &'static str) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "public, max-age=31536000, immutable")], text)
}

pub(super) async fn style() -> impl IntoResponse {
    lasting("text/css; charset=utf-8", &STYLE)
}

pub(super) async fn script() -> impl IntoResponse {
    lasting("text/javascript; charset=utf-8", SCRIPT)
}
