//! How long a board is meant to last: ephemeral, saved, pinned or live.

use serde::{Deserialize, Serialize};

use crate::{PlacedBoard, Refresh};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Keeping {
    pub saved: Option<Saved>,
    /// Only a person pins.
    pub pinned: bool,
    /// Its agent would like it pinned.
    pub pin_suggested: bool,
    pub refresh: Option<Refresh>,
    /// The id of the template that it was made from.
    pub from_template: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// It is shown in place of the title, which the agent may go on changing.
    pub name: String,
    /// As a status card names one. Empty for the usual one.
    pub icon: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Lifecycle {
    Ephemeral,
    Saved,
    Pinned,
    Live,
}

impl Lifecycle {
    pub fn name(self) -> &'static str {
        ["ephemeral", "saved", "pinned", "live"][self as usize]
    }
}

/// An agent's latest finished run: a session, or a refresh. Both times are in milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentRun {
    pub started: i64,
    pub finished: i64,
}

impl PlacedBoard {
    pub fn lifecycle(&self) -> Lifecycle {
        match &self.keeping {
            Keeping { refresh: Some(refresh), .. } if refresh.is_automatic() => Lifecycle::Live,
            Keeping { pinned: true, .. } => Lifecycle::Pinned,
            Keeping { saved: None, .. } if self.agent.is_some() => Lifecycle::Ephemeral,
            _ => Lifecycle::Saved,
        }
    }

    /// Its agent has been through a whole run since, and left it as it was.
    pub fn is_stale(&self, last_run: Option<&AgentRun>) -> bool {
        last_run.is_some_and(|run| run.started > self.updated)
    }
}
