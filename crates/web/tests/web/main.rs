//! The web server over real connections, with a real engine in a home of its own.

mod bench;
mod boards;
mod browser;
mod guards;
mod links;
mod routes;
mod streams;

use serde_json::{Value, json};

fn metric(value: impl Into<Value>) -> Value {
    json!({"id": "m", "type": "metric", "title": "Builds", "data": {"value": value.into()}})
}

/// A board that says `text`.
fn saying(text: &str) -> Value {
    json!({"blocks": [{"id": "m", "type": "markdown", "data": {"markdown": text}}]})
}
