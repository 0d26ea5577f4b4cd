//! What people did, until its agent has read it.

use canvas_model::AgentEvent;
use rusqlite::params;

use crate::{Result, Store, attempt};

impl Store {
    /// Each with its agent, oldest first.
    pub fn events(&self) -> Result<Vec<(String, AgentEvent)>> {
        self.all("events")
    }

    /// Stores `event` under an id that no other has had, and returns it with that id.
    pub fn add_event(&self, agent: &str, event: AgentEvent) -> Result<AgentEvent> {
        self.atomically(|| {
            let id = self.count("event")?;
            let event = AgentEvent { id: id as u64, ..event };
            self.put("events", id, &(agent, &event))?;
            Ok(event)
        })
    }

    pub fn remove_events(&self, ids: &[u64]) -> Result<()> {
        let list = attempt(&self.path, || Ok(serde_json::to_string(ids)?))?;
        self.execute("DELETE FROM events WHERE id IN (SELECT value FROM json_each(?1))", params![list])
    }
}
