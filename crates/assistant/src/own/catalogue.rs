//! The assistant's own tools, and the canvas's as a small model is told of them.

use std::sync::LazyLock;

use canvas_providers::ToolSpec;
use serde_json::{Value, json};

use crate::canvas::CANVAS_TOOLS;

pub(super) const REQUEST_TOOLS: &str = "request_tools";
pub(super) const ESCALATE: &str = "escalate";
pub(super) const SMALL_CORE: &[&str] = &["canvas_push"];
pub(super) const CORE: &[&str] =
    &["canvas_push", "canvas_update", "canvas_remove", "get_canvas", "list_canvases", "view_screenshot", "remember"];
/// With those that only read, what an orchestrator gets whose card lists no tools.
pub(super) const CARD_TOOLS: &[&str] = &["canvas_push", "canvas_update", "canvas_remove"];

fn spec(name: &str, description: &str, required: &[&str], properties: Value) -> ToolSpec {
    let schema = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec { name: name.into(), description: description.into(), schema }
}

fn text() -> Value {
    json!({"type": "string"})
}

static OWN: LazyLock<[ToolSpec; 3]> = LazyLock::new(|| {
    [
        spec(
            "remember",
            "Keeps a short note in memory for later conversations. Set `always` for a standing preference.",
            &["note"],
            json!({"note": text(), "always": {"type": "boolean"}}),
        ),
        spec("forget", "Deletes a note from memory, by its number.", &["note"], json!({"note": {"type": "integer"}})),
        spec(
            "read_board",
            "Reads any board, also another agent's or a world's, by its id. Without one, lists them.",
            &[],
            json!({"board": text()}),
        ),
    ]
});

static BRIEF: LazyLock<[ToolSpec; 2]> = LazyLock::new(|| {
    let data = json!({"type": "object", "additionalProperties": true});
    // llama.cpp holds a model to the schema, so it cannot make a type up.
    let kind = json!({"type": "string", "enum": Vec::from_iter(card_types().map(|(name, _)| name))});
    let board = json!({"type": "string", "description": "Only if the person names a board"});
    [
        spec(
            "canvas_push",
            concat!(
                r#"Shows the person a card. Each type's data: metric {"value":42,"unit":"%"}, markdown {"markdown":"text"}, "#,
                r#"table {"columns":["A","B"],"rows":[["x",1]]}, "#,
                r#"chart {"type":"bar","labels":["x","y"],"series":[{"name":"A","values":[1,2]}]}"#
            ),
            &["type", "title", "data"],
            json!({"type": kind, "title": text(), "data": data, "canvas_id": board}),
        ),
        spec(
            "canvas_update",
            "Changes a card: the keys that you give in `data` are replaced.",
            &["component_id", "data"],
            json!({"component_id": text(), "data": data}),
        ),
    ]
});

/// All but those of servers, and the two below.
pub(super) fn built_in(is_brief: bool) -> impl Iterator<Item = &'static ToolSpec> {
    let full = CANVAS_TOOLS.iter().map(|tool| &tool.spec).chain(&*OWN);
    full.map(move |tool| BRIEF.iter().find(|brief| is_brief && brief.name == tool.name).unwrap_or(tool))
}

pub(super) fn is_read_only(name: &str) -> bool {
    name == "read_board" || CANVAS_TOOLS.iter().any(|tool| tool.is_read_only && tool.spec.name == name)
}

/// Each type of card, with the line of `canvas_push`'s full description that gives its data.
pub(super) fn card_types() -> impl Iterator<Item = (&'static str, &'static str)> {
    let push = CANVAS_TOOLS.iter().map(|tool| &tool.spec).filter(|tool| tool.name == "canvas_push");
    push.flat_map(|tool| tool.description.split("\n- ").skip(1))
        .filter_map(|line| Some((line.split_once(": ")?.0, line)))
}

pub(super) fn request_tools(others: &str) -> ToolSpec {
    spec(
        REQUEST_TOOLS,
        &format!("Loads more tools, by their names or by what you want to do. {others}"),
        &["query"],
        json!({"query": text()}),
    )
}

pub(super) fn escalate() -> ToolSpec {
    spec(
        ESCALATE,
        "Asks the person to lift your scope and give you every tool.",
        &["reason"],
        json!({"reason": text()}),
    )
}

/// A pattern is a tool's name, or `server__*`.
pub(super) fn is_listed(patterns: &[String], name: &str) -> bool {
    let server = name.split_once("__").map(|(server, _)| server);
    patterns.iter().any(|pattern| pattern == name || server.is_some() && pattern.strip_suffix("__*") == server)
}
