//! Simulators and programs that stream worlds, as a person sees and steers them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::WorldId;

/// The simulator within the engine, which is listed and steered as any other.
pub const BUILT_IN_WORKER: &str = "builtin";
pub const NODE_SET_ENDING: &str = ".py";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub health: Health,
    /// The engine can start and stop it. Otherwise it is a program that connected by itself.
    pub managed: bool,
    pub process: Option<u32>,
    /// What it has printed, on the engine's machine.
    pub log: Option<PathBuf>,
    /// Those that it is streaming now.
    pub worlds: Vec<WorldId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Health {
    Stopped,
    /// Its process runs, and has not yet connected.
    Starting,
    Running,
    /// Its heartbeats have stopped.
    Silent,
    /// It crashed, or its manifest is wrong. This is one line; the log has the rest.
    Failed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WorkerOrder {
    Start,
    Stop,
    Restart,
    /// Puts its log on the canvas, as the board [`Worker::board_id`].
    ShowLog,
}

impl Worker {
    /// A manifest's name means all of its instances, as `sim` does `sim.1` and `sim.2`.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.managed && self.name.rsplit_once('.').is_some_and(|(family, _)| family == name)
    }

    /// A node set is listed as `NAME.py`, which no manifest can be called.
    pub fn is_node_set(&self) -> bool {
        self.managed && self.name.ends_with(NODE_SET_ENDING)
    }

    pub fn board_id(name: &str) -> String {
        format!("worker-{name}")
    }
}
