//! What is asked of a graph's board. Graphs and their edits travel as JSON, which `canvas-graph` reads and checks.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each gives `Reply::Graph`. A window is taken to the board that `New` or `Open` makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GraphOrder {
    /// Puts a graph on a board of its own, or else an empty one.
    New(Option<Value>),
    /// Puts a file's graph on a board.
    Open(PathBuf),
    /// A list of typed operations, done whole or not at all.
    Edit(Value),
    Undo,
    Redo,
    /// To this file, or else to its own.
    Save(Option<PathBuf>),
    /// Saves to its own file, although that was changed outside.
    Overwrite,
    /// Reads its file again, which can be undone.
    Reload,
    /// Puts the composite at this path of ids into the catalogue.
    SaveNode {
        node: Vec<String>,
        name: String,
    },
    Steer(Transport),
    /// Whether its runs go at full speed even while they are watched.
    Hurry(bool),
    /// A person allows these commands, which are the graph's hooks as they were shown.
    AllowHooks(Vec<String>),
    Get,
    NodeTypes,
    Follow(Following),
}

/// Asks for a run's events, which come as soon as there are any, or after the wait.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Following {
    /// Without it, the board's latest run.
    pub execution: Option<String>,
    /// The number of the last event that was passed. The first is 1.
    pub after: u64,
    /// If there are any, no other types.
    pub types: Vec<String>,
    pub with_pictures: bool,
    pub most: usize,
    pub wait_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Play,
    Pause,
    StepFiring,
    StepIteration,
    Stop,
    Reset,
}
