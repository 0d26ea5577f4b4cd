//! The edits that an editor or an agent can ask for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Json, Lifetime, Position, Reducer, Settings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// The ids of the composites to go into, from the outside. Empty for the top level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<String>,
    #[serde(flatten)]
    pub op: Op,
}

impl From<Op> for Edit {
    fn from(op: Op) -> Self {
        Self { at: Vec::new(), op }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Op {
    /// Adds a node. A new gate is paired with one that lacks a partner.
    AddNode {
        #[serde(rename = "type")]
        node_type: String,
        /// Made from the type, if absent.
        id: Option<String>,
        label: Option<String>,
        /// A free place, if absent.
        position: Option<Position>,
        #[serde(default)]
        config: Settings,
    },
    /// Removes nodes or containers, with their wires and grants.
    Remove {
        ids: Vec<String>,
    },
    /// Moves a node or a container.
    Move {
        id: String,
        position: Position,
    },
    /// Labels a node or a container.
    Label {
        id: String,
        label: String,
    },
    /// Sets these settings and leaves the others. Null gives one its default again. Wires follow a renamed port.
    Configure {
        id: String,
        config: Settings,
    },
    /// Wires an output to an input, if their types agree.
    Connect {
        source: String,
        source_port: String,
        target: String,
        target_port: String,
    },
    Disconnect {
        source: String,
        source_port: String,
        target: String,
        target_port: String,
    },
    /// Adds a state container. The graph's own is `graph_state`.
    AddContainer {
        id: Option<String>,
        label: Option<String>,
        position: Option<Position>,
        #[serde(default)]
        states: BTreeMap<String, StateSpec>,
    },
    /// Adds or replaces a state of a container, or with no `state` removes it.
    SetState {
        container: String,
        name: String,
        state: Option<StateSpec>,
    },
    /// Lets a node read and write a container of its own level or of one around it.
    Grant {
        node: String,
        container: String,
    },
    Revoke {
        node: String,
        container: String,
    },
    /// Puts nodes into a new composite, with a port for each wire that crosses. Results stay the same.
    Group {
        ids: Vec<String>,
        id: Option<String>,
        label: Option<String>,
    },
    /// Replaces a composite by what it holds.
    Ungroup {
        id: String,
    },
    /// Adds the nodes, wires, containers and grants of a graph's JSON. Ids that are taken get fresh ones.
    Paste {
        fragment: Json,
        /// Of its top left corner. A free place, if absent.
        position: Option<Position>,
    },
    /// Whether a run pauses before this node fires.
    Breakpoint {
        id: String,
        on: bool,
    },
    /// How long one firing may take. Without `seconds`, the default.
    TimeLimit {
        id: String,
        seconds: Option<f64>,
    },
    /// Changes those of the graph's own settings that are given.
    SetGraph {
        name: Option<String>,
        description: Option<String>,
        step_budget: Option<u64>,
        eval_graph: Option<bool>,
    },
    /// Arranges this level from left to right.
    Layout {},
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StateSpec {
    #[serde(rename = "type")]
    pub reducer: Reducer,
    /// ANY (the default), TEXT, BOOL, METRICS, POSE, POINTCLOUD, OCCUPANCY_MAP, EMBEDDING or EPISODE_CONTEXT.
    pub value_type: Option<String>,
    pub initial_value: Option<Json>,
    /// The most items that an accumulator keeps.
    pub max_size: Option<u64>,
    pub lifetime: Lifetime,
    /// The signals that clear it, if its lifetime is custom.
    pub reset_on: Vec<String>,
}

/// What a list of edits did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edited {
    /// For each edit, the ids of the nodes and containers that it made.
    pub made: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("edit {}: {cause}", index + 1)]
pub struct EditError {
    /// Of the edit that was refused, from 0.
    pub index: usize,
    pub cause: String,
}
