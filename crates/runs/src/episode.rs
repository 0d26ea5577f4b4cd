//! What a run keeps of one episode beside its recording.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use canvas_model::{EpisodeKey, UpAxis};
use glam::DVec3;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::Choice;

/// The `error` of an episode that is noted when it begins. Its next note takes that one's place.
pub const UNFINISHED: &str = "the recording was not finished";
/// What the Python package notes on SIGTERM.
const TERMINATED: &str = "ended by SIGTERM";
/// These are written as whole numbers.
const COUNTS: [&str; 2] = ["steps", "collisions"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Episode {
    pub episode_id: String,
    /// Its id is only its world's name, which a loop may give to every episode. Those after the first are numbered.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_default_id: bool,
    /// The [`scene_name`](crate::scene_name) of its `scene_id`, or empty if that is not known.
    pub scene: String,
    /// Its place in the episode set, which orders the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// A file's name in the run's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<String>,
    /// Seconds since 1970, which tell attempts apart. [`RunWriter`](crate::RunWriter) fills it in if it is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// Of `positions` and `goals`.
    pub up: UpAxis,
    /// The start, then one for each action.
    pub positions: Vec<DVec3>,
    pub actions: Vec<Choice>,
    pub goals: Vec<DVec3>,
    /// To stop within this many metres of a goal is a success.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_distance: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    /// `None` is a value that is not finite. One that crashed has those of its last step.
    #[serde(serialize_with = "with_whole_counts")]
    pub metrics: BTreeMap<String, Option<f64>>,
    /// Why it crashed or timed out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// What its model calls cost, in dollars.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Whatever else its writer says of it.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
}

impl Episode {
    pub fn key(&self) -> EpisodeKey {
        EpisodeKey { scene: self.scene.clone(), id: self.episode_id.clone() }
    }

    /// It never lies outside the folder, whatever the summary says.
    pub fn recording_in(&self, folder: &Path) -> Option<PathBuf> {
        Some(folder.join(Path::new(self.recording.as_ref()?).file_name()?))
    }

    /// Its own finite value. [`Summary::counted`](crate::Summary::counted) is what it adds to a mean.
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.metrics.get(name).copied().flatten().filter(|value| value.is_finite())
    }

    pub fn is_success(&self) -> bool {
        self.error.is_none() && self.metric("success").is_some_and(|success| success >= 0.5)
    }

    /// It is being played, or its process was ended. A run that resumes plays it again.
    pub fn is_unfinished(&self) -> bool {
        matches!(self.error.as_deref(), Some(UNFINISHED | TERMINATED))
    }

    /// It walks to a goal, so its actions are taken to be Habitat's.
    pub fn is_navigation(&self) -> bool {
        !self.goals.is_empty() || self.metrics.contains_key("distance_to_goal")
    }

    pub fn steps(&self) -> usize {
        if self.actions.is_empty() { self.positions.len().saturating_sub(1) } else { self.actions.len() }
    }

    /// For a person to read.
    pub fn action_name(&self, step: usize) -> Option<String> {
        let choice = self.actions.get(step)?;
        let known = choice.habitat().filter(|_| self.is_navigation());
        Some(known.map_or_else(|| choice.to_string(), |action| action.name().into()))
    }

    /// Its positions with Y up, as floor plans are.
    pub fn upright_positions(&self) -> impl Iterator<Item = DVec3> + '_ {
        let turn = self.up.to_y_up();
        self.positions.iter().map(move |position| turn * *position)
    }

    pub fn upright_goals(&self) -> impl Iterator<Item = DVec3> + '_ {
        self.goals.iter().map(|goal| self.up.to_y_up() * *goal)
    }

    /// Of an episode's attempts, the last that got furthest stands for it.
    pub(crate) fn outranks(&self, other: &Self) -> bool {
        let rank = |one: &Self| (one.error.is_none(), !one.is_unfinished(), one.started.unwrap_or_default());
        rank(self) >= rank(other)
    }
}

fn with_whole_counts<S: Serializer>(metrics: &BTreeMap<String, Option<f64>>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_map(metrics.iter().map(|(name, value)| match value {
        Some(count) if COUNTS.contains(&name.as_str()) && *count == *count as u64 as f64 => {
            (name, Value::from(*count as u64))
        }
        _ => (name, Value::from(*value)),
    }))
}
