//! Tools for whole boards.

use anyhow::{Result, ensure};
use canvas_graph::board::GRAPH_KIND;
use canvas_model::{Act, Audience, BoardSummary, Body, DEFAULT_BOARD, PlacedBoard, Prompt, Template};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Tool;
use crate::{
    block::{self, Block},
    call::{Call, unpack},
    events::timestamp,
    guide,
};

/// Writes a whole dashboard, all or nothing, in place of what the board held. Keep one board per topic, not one per
/// run. canvas_push describes the types of block.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Set {
    pub blocks: Vec<Block>,
    /// The board. Left out: the one of yours that the person has open, else `main`.
    pub canvas_id: Option<String>,
    /// Left out, it stays as it is.
    pub title: Option<String>,
    /// A layout whose slots the blocks fill. Without it they pack themselves.
    #[schemars(with = "Option<String>", extend("enum" = Template::ALL))]
    pub template: Option<Template>,
    /// Whom it is meant for. This shares nothing: only a person can.
    #[schemars(with = "Option<String>", extend("enum" = [Audience::Operator, Audience::Roster]))]
    pub audience: Option<Audience>,
}

impl Tool for Set {
    const EXAMPLE: &str = guide::DASHBOARD;
    /// The rest of what `get_canvas` gives.
    const IGNORED: &[&str] = &["prompts", "updated_at", "visible_to_requester", "visibility_note"];

    fn guide() -> Option<String> {
        Some(guide::templates())
    }

    fn run(self, call: &mut Call) -> Result<Value> {
        let Self { blocks, canvas_id, title, template, audience } = self;
        let set = |components| Act::Set { title: title.clone(), template, audience, components };
        Ok(json!({"component_ids": call.aim(canvas_id).write_blocks(blocks, set)?}))
    }
}

/// Replaces whole blocks by id, all or nothing, and leaves the rest of the board. An unknown id is refused.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Patch {
    /// Each with the id of the block that it replaces. A title or slot that is left out is lost.
    blocks: Vec<Block>,
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
}

impl Tool for Patch {
    const EXAMPLE: &str = r#"{"blocks":[{"id":"b1","type":"metric","title":"Builds","data":{"value":129}}]}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        Ok(json!({"component_ids": call.aim(self.canvas_id).write_blocks(self.blocks, Act::Replace)?}))
    }
}

/// Reads a board, with its blocks' ids and its open questions. The result is valid for set_canvas.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Get {
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
}

impl Tool for Get {
    const EXAMPLE: &str = r#"{"canvas_id":"ci"}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        get(call, self.canvas_id, "prompt_id")
    }
}

/// The default board is empty until it is written; any other must exist.
pub(crate) fn get(call: &mut Call, canvas: Option<String>, prompt_key: &str) -> Result<Value> {
    let named = canvas.clone().filter(|name| name != call.canvas.as_deref().unwrap_or(DEFAULT_BOARD));
    unpack!(call.aim(canvas).read(Act::Get)?, Body::Board(placed));
    if let Some(name) = named {
        ensure!(placed.is_some(), "canvas_id: this agent has no board {name:?}; list_canvases names those it has");
    }
    Ok(describe(placed.map(|placed| *placed), prompt_key))
}

fn describe(placed: Option<PlacedBoard>, prompt_key: &str) -> Value {
    let updated = placed.as_ref().map(|placed| timestamp(placed.updated));
    let PlacedBoard { board, audience, prompts, .. } = placed.unwrap_or_default();
    let prompt = |Prompt { id, kind, question, options }| json!({prompt_key: id, "type": kind, "question": question, "options": options});
    let mut result =
        json!({"title": board.title, "template": board.template, "audience": audience, "updated_at": updated});
    result["blocks"] = board.components.into_iter().map(block::to_json).collect();
    // The engine puts it back, and graph_node_types lists it. A recording's has only the types that it uses.
    for block in result["blocks"].as_array_mut().into_iter().flatten() {
        if block["type"] == GRAPH_KIND && block["id"] == GRAPH_KIND && block["data"]["read_only"] == false {
            block["data"].as_object_mut().map(|data| data.shift_remove("catalogue"));
        }
    }
    result["prompts"] = prompts.into_iter().map(prompt).collect();
    result
}

/// A board as `get_canvas` gives it.
pub fn board_json(placed: PlacedBoard) -> Value {
    let (name, mut json) = (placed.name().into(), describe(Some(placed), "prompt_id"));
    json.as_object_mut().map(|fields| fields.shift_insert(0, "canvas_id".into(), name));
    json
}

/// Lists your boards, and the 3D worlds on the canvas. `open` marks the board that the person is facing, and `seen`
/// those that they have looked at since you last wrote.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct List {}

impl Tool for List {
    const EXAMPLE: &str = "{}";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.read(Act::List)?, Body::Listing { boards, worlds, most_boards });
        call.canvas = None;
        let describe = |board: BoardSummary| {
            let saved = board.keeping.saved.map(|saved| saved.name).filter(|name| !name.is_empty());
            json!({
                "canvas_id": board.name, "title": saved.unwrap_or(board.title), "pinned": board.keeping.pinned,
                "lifecycle": board.lifecycle, "audience": board.audience, "block_count": board.components,
                "prompt_count": board.prompts, "updated_at": timestamp(board.updated),
                "agent_last_run_at": board.agent_ran.map(timestamp), "seen": board.seen, "open": board.open,
            })
        };
        let canvases: Value = boards.into_iter().map(describe).collect();
        Ok(json!({"canvases": canvases, "max_canvases": most_boards, "worlds": worlds}))
    }
}

/// Retires a board whose topic is finished. It succeeds whether or not the board exists.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clear {
    pub canvas_id: String,
}

impl Tool for Clear {
    const EXAMPLE: &str = r#"{"canvas_id":"ci"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.aim(Some(self.canvas_id)).change(Act::Clear)?, Body::Existed(existed));
        Ok(json!({"existed": existed}))
    }
}

/// Brings back the version of a board that set_canvas, clear_canvas or restore_canvas last replaced.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Restore {
    /// The board. Left out: the one of yours that the person has open, else `main`.
    canvas_id: Option<String>,
}

impl Tool for Restore {
    const EXAMPLE: &str = r#"{"canvas_id":"ci"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        unpack!(call.aim(self.canvas_id).write(Act::Restore)?, Body::Components(ids));
        Ok(json!({"component_ids": ids}))
    }
}
