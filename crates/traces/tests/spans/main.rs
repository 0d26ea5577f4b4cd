//! What spans are read as, how they join, and what they cost.

mod conventions;
mod prices;
mod spending;
mod trees;

use canvas_model::{Span, SpanId, TraceId};
use serde_json::Value;

/// It starts at its id, in milliseconds. A parent of 0 is none.
fn span(id: u64, parent: u64, attributes: Value) -> Span {
    Span {
        trace: TraceId(1),
        id: SpanId(id),
        parent: (parent > 0).then_some(SpanId(parent)),
        name: format!("span {id}"),
        start: id * 1_000_000,
        end: Some(id * 1_000_000 + 500_000),
        attributes: attributes.as_object().cloned().unwrap_or_default(),
        ..Span::default()
    }
}
