//! A graph as its file has it: AgentCanvas's JSON.

mod hooks;
mod kept;
mod locate;
mod read;
mod write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::hooks::HOOKS;
pub use self::{hooks::ScopedHook, kept::Kept, read::ReadError};
use crate::{Json, Settings, structural};

/// Of the format, under a key that AgentCanvas ignores.
pub const VERSION: u64 = 1;
const VERSION_KEY: &str = "agent_canvas_version";
const ABSENT_BUDGET: u64 = 500;
const NULL_BUDGET: u64 = 1000;

/// It serialises as its file's JSON. See also `parse`, `from_json`, `to_text`, `to_json`, `edit` and `copy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph {
    pub name: String,
    pub description: String,
    pub nodes: Vec<NodeDef>,
    pub edges: Vec<Edge>,
    pub containers: Vec<Container>,
    pub grants: Vec<Grant>,
    pub hooks: Vec<Hook>,
    /// The most iterations of a loop that has no budget of its own.
    pub step_budget: u64,
    /// Whether it says that it gives results to score.
    pub eval_graph: Option<bool>,
    /// A saved composite, with `"kind": "node"`.
    pub is_node: bool,
    pub group: String,
    pub kept: Kept,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            name: String::new(),
            description: String::new(),
            nodes: Vec::new(),
            edges: Vec::new(),
            containers: Vec::new(),
            grants: Vec::new(),
            hooks: Vec::new(),
            step_budget: ABSENT_BUDGET,
            eval_graph: None,
            is_node: false,
            group: String::new(),
            kept: Kept::default(),
        }
    }
}

impl Graph {
    pub fn node(&self, id: &str) -> Option<&NodeDef> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn container(&self, id: &str) -> Option<&Container> {
        self.containers.iter().find(|container| container.id == id)
    }

    /// The inside of the composite at this path of ids. The empty path is the graph itself.
    pub fn at(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |graph, id| graph.node(id)?.subgraph.as_deref())
    }

    pub fn at_mut(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter()
            .try_fold(self, |graph, id| graph.nodes.iter_mut().find(|node| node.id == *id)?.subgraph.as_deref_mut())
    }

    /// This graph, and then the inside of each composite at any depth.
    pub fn levels(&self) -> Vec<&Self> {
        let inner = self.nodes.iter().filter_map(|node| node.subgraph.as_deref()).flat_map(Self::levels);
        std::iter::once(self).chain(inner).collect()
    }
}

/// Of a top left corner, in points. Y grows downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeDef {
    pub id: String,
    pub node_type: String,
    pub label: String,
    pub position: Position,
    pub config: Settings,
    /// What makes it a composite, whatever its type.
    pub subgraph: Option<Box<Graph>>,
    pub breakpoint: bool,
    /// In seconds, for one firing.
    pub time_limit: Option<f64>,
    /// Its rank among the nodes of all levels. Grouping writes it, so that the order of firing stays.
    pub order: Option<u64>,
    pub kept: Kept,
}

impl NodeDef {
    pub fn new(id: impl Into<String>, node_type: impl Into<String>) -> Self {
        Self { id: id.into(), node_type: node_type.into(), ..Self::default() }
    }

    pub fn is(&self, node_type: &str) -> bool {
        self.subgraph.is_none() && self.node_type == node_type
    }

    pub fn is_gate(&self) -> bool {
        self.is(structural::ITER_IN) || self.is(structural::ITER_OUT)
    }

    pub fn is_boundary(&self) -> bool {
        self.is(structural::GRAPH_IN) || self.is(structural::GRAPH_OUT)
    }

    pub fn text_setting(&self, name: &str) -> Option<&str> {
        self.config.get(name)?.as_str().filter(|text| !text.is_empty())
    }

    /// The id of a gate's other half.
    pub fn paired_with(&self) -> Option<&str> {
        self.text_setting(structural::PAIRED_WITH).filter(|_| self.is_gate())
    }

    /// The port of its composite that a boundary node stands for.
    pub fn boundary_port(&self) -> Option<&str> {
        let unnamed = if self.is(structural::GRAPH_IN) { "input" } else { "output" };
        self.is_boundary().then(|| self.text_setting(structural::PORT_NAME).unwrap_or(unnamed))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edge {
    pub id: String,
    pub source: String,
    pub source_port: String,
    pub target: String,
    pub target_port: String,
    /// As a node's.
    pub order: Option<u64>,
    pub kept: Kept,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub id: String,
    pub label: String,
    pub position: Position,
    pub states: Vec<(String, StateDef)>,
    pub kept: Kept,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Reducer {
    Accumulator,
    #[default]
    LastWrite,
    Counter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Lifetime {
    #[default]
    Forever,
    Step,
    Episode,
    Run,
    Custom,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StateDef {
    pub reducer: Reducer,
    /// One of `STATE_TYPES`.
    pub value_type: String,
    /// `initial_value`, and an accumulator's `max_size`.
    pub config: Settings,
    pub lifetime: Lifetime,
    /// The signals that clear it, if its lifetime is custom.
    pub reset_on: Vec<String>,
    pub kept: Kept,
}

pub const STATE_TYPES: [&str; 9] =
    ["ANY", "TEXT", "BOOL", "METRICS", "POSE", "POINTCLOUD", "OCCUPANCY_MAP", "EMBEDDING", "EPISODE_CONTEXT"];

impl Default for StateDef {
    fn default() -> Self {
        Self {
            reducer: Reducer::default(),
            value_type: "ANY".into(),
            config: Settings::new(),
            lifetime: Lifetime::default(),
            reset_on: Vec::new(),
            kept: Kept::default(),
        }
    }
}

/// Lets a node, or all that a composite holds, read and write a container of its own level or of one around it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grant {
    pub id: String,
    pub node: String,
    pub container: String,
    pub kept: Kept,
}

/// A shell command for an event of a run. Nothing here runs it.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub event: String,
    pub command: String,
    /// `*` for any.
    pub match_node_type: String,
    pub match_node_id: Option<String>,
    pub timeout_ms: u64,
    pub enabled: bool,
    pub kept: Kept,
}

impl Serialize for Graph {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
