//! A graph's board, as the engine writes it and the editor reads it.
//!
//! The board has one component, whose data is a [`GraphBoard`]. It changes with an edit and when a run starts, pauses
//! or ends, and never with a step. What happens in between is in the board's world: each firing is a row of
//! [`SPANS_PATH`], which [`FiringSpan::of`] reads.

use canvas_model::{Board, Component, SPANS_PATH, Span, attribute};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Catalogue, Graph, Problem};

/// The component's type, and its id.
pub const GRAPH_KIND: &str = "graph";
pub const BOARD_VERSION: u32 = 1;
const COLUMNS: u32 = 18;
const ROWS: u32 = 22;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GraphBoard {
    pub version: u32,
    /// Held as text, which a merge patch replaces whole, nulls and all.
    #[serde(with = "as_text")]
    pub graph: Graph,
    /// It rises by one for each `Edit`, `Undo` and `Redo`, even one that is refused, and when the file is read again.
    /// An editor that has sent `n` of those since it saw revision `r` has them all back at `r + n`.
    pub revision: u64,
    pub file: Option<String>,
    /// The file holds this graph.
    pub saved: bool,
    /// The file has changed as well, so `Save` is refused: `Overwrite` keeps this graph, and `Reload` the file's.
    pub conflict: bool,
    pub can_undo: bool,
    pub can_redo: bool,
    /// With the saved composites, and the nodes of node sets.
    #[serde(with = "as_text")]
    pub catalogue: Catalogue,
    /// Node sets and saved composites that cannot be loaded.
    pub faults: Vec<CatalogueFault>,
    pub problems: Vec<Problem>,
    /// Commands that runs leave out until a person sends this very list in `AllowHooks`.
    pub hooks_awaiting: Vec<String>,
    pub run: RunStatus,
    /// It came from a recording, and takes no orders. `New` makes a copy that does.
    pub read_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CatalogueFault {
    pub name: String,
    /// For a node set, its traceback.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Idle,
    Running,
    Paused,
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Its loop was told to stop, or nothing was left to fire.
    Completed,
    OutOfSteps,
    /// By a person or an agent.
    Stopped,
    Error,
}

/// Nodes are named by their ids in the flattened graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStatus {
    pub execution: Option<String>,
    pub phase: Phase,
    /// When the phase began. While it runs, the world's clock has the step.
    pub step: u32,
    /// While it is paused, the node that fires next. While it runs, a slow one that fires before there is a world.
    pub next: Option<String>,
    /// That node's breakpoint paused it.
    pub at_breakpoint: bool,
    /// It is paused between iterations, so an edit counts at once. Otherwise it counts from the next iteration.
    pub takes_edits: bool,
    /// `Hurry` has lifted the walking pace.
    pub hurried: bool,
    pub verdict: Option<Verdict>,
    pub failures: Vec<RunFailure>,
    /// Such as a hook that failed, or why a loop ran dry.
    pub warnings: Vec<String>,
    /// Once it has ended.
    pub metrics: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunFailure {
    /// Absent if no node is at fault, as with a full disk.
    pub node: Option<String>,
    pub step: u32,
    pub cause: String,
}

impl GraphBoard {
    pub fn read(data: &Value) -> Result<Self, String> {
        match data["version"].as_u64() {
            Some(version) if version > BOARD_VERSION.into() => {
                Err("a newer Agent Canvas wrote this graph's board".into())
            }
            _ => Self::deserialize(data).map_err(|error| error.to_string()),
        }
    }

    pub fn board(&self, id: String, title: String) -> Board {
        let component = Component {
            id: GRAPH_KIND.into(),
            kind: GRAPH_KIND.into(),
            data: serde_json::to_value(self).unwrap_or_default().into(),
            layers: vec![SPANS_PATH.into()],
            span: Some([COLUMNS, ROWS]),
            ..Default::default()
        };
        Board { id, title, columns: COLUMNS, components: vec![component], template: None }
    }
}

/// A value as a span holds it. Text, numbers, actions, poses, metrics and other small values are plain JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "__type", rename_all = "snake_case")]
pub enum Shown {
    /// `thumbnail` is a JPEG in base64, at most [`THUMBNAIL_SIDE`] pixels a side.
    Image { width: u32, height: u32, thumbnail: String, layer: String, step: u32 },
    /// Its layer is in metres, as are the nearest and the farthest reading.
    Depth { width: u32, height: u32, near: f32, far: f32, thumbnail: String, layer: String, step: u32 },
    /// A map, a cloud, a path or a large array, which is in the recording only if a viewer draws it.
    Bulky { summary: String },
    /// The newest items of a long list, so that growing state costs each step the same. Each is a `Shown`.
    List { length: usize, last: Vec<Value> },
    /// The two ends of a long text.
    Text { length: usize, head: String, tail: String },
    /// The items of a list and the fields of an object in here are each a `Shown` again.
    #[serde(untagged)]
    Plain(Value),
}

pub const THUMBNAIL_SIDE: u32 = 96;

impl Shown {
    pub fn read(value: &Value) -> Self {
        Self::deserialize(value).unwrap_or_else(|_| Self::Plain(value.clone()))
    }
}

/// A firing's span. One that is slow comes twice: with no `end` and no outputs, and again when it is over.
pub struct FiringSpan<'a> {
    pub execution: &'a str,
    pub node: &'a str,
    /// By port; each is a [`Shown`].
    pub inputs: Option<&'a Map<String, Value>>,
    pub outputs: Option<&'a Map<String, Value>>,
    /// By container and then by state: the containers that changed since the firing before, whole.
    pub state: Option<&'a Map<String, Value>>,
}

impl<'a> FiringSpan<'a> {
    pub fn of(span: &'a Span) -> Option<Self> {
        let object = |name| span.attributes.get(name).and_then(Value::as_object);
        Some(Self {
            execution: span.attributes.get(attribute::EXECUTION)?.as_str()?,
            node: span.attributes.get(attribute::NODE)?.as_str()?,
            inputs: object(attribute::INPUTS),
            outputs: object(attribute::OUTPUTS),
            state: object(attribute::STATE),
        })
    }
}

mod as_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

    pub fn serialize<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(value).map_err(ser::Error::custom)?)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: de::DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
