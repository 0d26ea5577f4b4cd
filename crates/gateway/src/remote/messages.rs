//! The headers that a remote viewer and an engine exchange. `docs/wire.md` describes them.

use std::time::Duration;

use canvas_model::WorldId;
use serde::{Deserialize, Serialize};

/// Nothing from the engine is longer, so that a slow link is never taken for a silent one.
pub(crate) const PIECE_BYTES: usize = 256 << 10;
/// The most that the engine sends of events beyond what the viewer has taken.
pub(crate) const EVENT_WINDOW: u64 = 2 << 20;
pub(crate) const MOST_UNANSWERED: usize = 256;
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum FromViewer {
    Hello { viewer: bool, protocol: u32, token: String, name: String, stream: String },
    Request,
    Read(Range),
    Ping { taken: u64 },
    Bye,
}

/// Of a world's recording or, with `shared`, of the scene that it names.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Range {
    pub world: WorldId,
    pub shared: bool,
    pub offset: u64,
    pub length: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(crate) enum ToViewer {
    Welcome,
    Events,
    /// Answers a read with the whole file's size, or with why it failed.
    Bytes {
        size: u64,
        error: Option<String>,
    },
    Error {
        error: String,
    },
    Pong,
    #[serde(other)]
    Unknown,
}
