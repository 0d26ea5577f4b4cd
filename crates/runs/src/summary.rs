//! What a run says of itself. It is enough to browse the run without its recordings.

use std::collections::BTreeMap;

use canvas_model::{EpisodeKey, UpAxis};
use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub settings: Value,
    /// How many episodes it will have when it is whole, if that is known.
    pub planned: Option<usize>,
    /// The privileged outputs that reach the action.
    pub ground_truth: Vec<String>,
    /// By the name that episodes give as their `scene`.
    pub scenes: BTreeMap<String, Vec<FloorPlan>>,
    pub episodes: Vec<Episode>,
}

/// Where an agent can stand on one storey, seen from above.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FloorPlan {
    pub height: f64,
    /// Closed rings in X and Z. A ring inside another is a hole.
    pub outlines: Vec<Vec<DVec2>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Episode {
    pub episode_id: String,
    pub scene: String,
    /// A file's name in the run's folder.
    pub recording: Option<String>,
    pub seed: Option<u64>,
    pub up: UpAxis,
    /// The start, then one for each action.
    pub positions: Vec<DVec3>,
    /// As the simulator takes them: Habitat's are numbers.
    pub actions: Vec<Value>,
    pub goals: Vec<DVec3>,
    /// `None` is a value that is not finite.
    pub metrics: BTreeMap<String, Option<f64>>,
    /// Why it crashed or timed out.
    pub error: Option<String>,
    pub seconds: Option<f64>,
    /// What its model calls cost, in dollars.
    pub cost: Option<f64>,
}

impl Episode {
    pub fn key(&self) -> EpisodeKey {
        EpisodeKey { scene: self.scene.clone(), id: self.episode_id.clone() }
    }
}
