//! Asking a board's agent to bring it up to date.

mod schedule;

pub use schedule::Schedule;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Refresh {
    /// What the agent is asked. Empty for a plain request to bring the board up to date.
    pub prompt: String,
    /// An interval such as `30m`, a time of day such as `07:00`, or a cron line.
    pub schedule: Option<String>,
    /// The name of an event or webhook that sets it off.
    pub event: Option<String>,
}

impl Refresh {
    pub fn is_automatic(&self) -> bool {
        self.schedule.is_some() || self.event.is_some()
    }
}

/// Times are in milliseconds since 1970.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RefreshState {
    pub running_since: Option<i64>,
    pub succeeded: Option<i64>,
    /// When and why, if the latest run failed.
    pub failed: Option<(i64, String)>,
    pub next: Option<i64>,
    /// What came with the board in a canvas file. It does nothing, and no agent sees it, until a person accepts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered: Option<Box<Refresh>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RefreshOrder {
    /// Of the board with this id.
    Now(String),
    /// Of each board that waits for this event, or of those among one agent's. Gives `Reply::Refreshing`.
    Event { name: String, agent: Option<String> },
}
