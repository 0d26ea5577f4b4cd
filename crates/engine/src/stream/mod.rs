//! A worker's stream, from its messages to its recordings.

use canvas_model::WorldId;

use crate::handle::Respond;

pub(crate) enum Job {
    Command { world: Option<WorldId>, name: String, argument: serde_json::Value, respond: Respond },
    CutShort(String),
}
