//! Two agents' goes at one episode, in one world.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{EpisodeKey, Level, Time};

/// The world's clock counts actions: at step N each agent has taken N, and is choosing the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contrast {
    /// The id of the comparison's board.
    pub board: String,
    pub episode: EpisodeKey,
    /// The index of the first action that differs.
    pub parting: Option<u32>,
    pub rivals: [Rival; 2],
    /// Such as "Regression 3 of 12".
    pub place: String,
    /// The episodes before and after it, of those that changed as it did.
    pub neighbours: [Option<EpisodeKey>; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rival {
    /// Its run's.
    pub name: String,
    /// The path of its pose, within its own layers.
    pub agent: Option<String>,
    pub outcome: String,
    pub level: Level,
    /// How many actions it took.
    pub steps: u32,
    /// Its own, on the engine's machine.
    pub recording: Option<PathBuf>,
    /// Why its frames and spans are absent, if its recording cannot be read.
    pub fault: Option<String>,
}

impl Contrast {
    /// What the paths of each agent's layers start with.
    pub const PREFIXES: [&str; 2] = ["a/", "b/"];
    /// Of each agent, a text layer that names the action that it is choosing.
    pub const CHOICE: &str = "chooses";
    /// Strong enough for white on them, and told apart with any kind of colour vision.
    pub const COLORS: [[u8; 3]; 2] = [[47, 111, 235], [224, 108, 16]];

    pub fn time(step: u32) -> Time {
        Time { step, nanos: u64::from(step) * Time::STEP_NANOS }
    }

    pub fn step_at(nanos: u64) -> u32 {
        u32::try_from(nanos / Time::STEP_NANOS).unwrap_or(u32::MAX)
    }

    /// The path of one agent's pose in the world.
    pub fn agent(&self, side: usize) -> Option<String> {
        Some([Self::PREFIXES[side], self.rivals[side].agent.as_ref()?].concat())
    }
}
