//! Which agents are at work, and when each last finished a run.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use canvas_model::*;

use crate::{canvas::Canvas, handle::ClientId, writes::now};

pub(super) const DOCUMENT: &str = "runs";
/// An agent that calls from a shell is connected only for an instant at a time.
const LINGERING: Duration = Duration::from_secs(120);

pub(super) struct Attendance {
    /// An agent whose engine was restarted has yet to connect again.
    since: Instant,
    connected: HashMap<ClientId, Visit>,
    left: HashMap<String, Instant>,
}

struct Visit {
    agent: String,
    /// When the run began that lasts as long as this connection.
    run: Option<i64>,
}

impl Default for Attendance {
    fn default() -> Self {
        Self { since: Instant::now(), connected: HashMap::new(), left: HashMap::new() }
    }
}

impl Attendance {
    fn has_run(&self, agent: &str) -> bool {
        self.connected.values().any(|visit| visit.agent == agent && visit.run.is_some())
    }

    fn leave(&mut self, agent: String) {
        self.left.retain(|_, time| time.elapsed() < LINGERING);
        self.left.insert(agent, Instant::now());
    }

    fn is_at_work(&self, agent: &str, now: Instant) -> bool {
        now.duration_since(*self.left.get(agent).unwrap_or(&self.since)) < LINGERING
            || self.connected.values().any(|visit| visit.agent == agent)
    }
}

impl Canvas {
    pub fn note_call(&mut self, client: ClientId, agent: &str) {
        let attendance = &mut self.library.attendance;
        // Its leaving can overtake its last command.
        if !self.clients.contains(&client) {
            attendance.leave(agent.into());
        } else if attendance.connected.get(&client).is_none_or(|visit| visit.agent != agent)
            && let Some(other) = attendance.connected.insert(client, Visit { agent: agent.into(), run: None })
        {
            attendance.leave(other.agent);
        }
    }

    /// A run starts on `main`, whatever an earlier one had loaded.
    pub fn begin_run(&mut self, client: ClientId, agent: &str, started: i64) {
        if !self.library.attendance.has_run(agent) {
            self.library.loaded.remove(agent);
        }
        if let Some(visit) = self.library.attendance.connected.get_mut(&client) {
            visit.run = Some(started);
        }
    }

    /// A connection has ended.
    pub fn end_session(&mut self, client: ClientId) {
        let Some(Visit { agent, run }) = self.library.attendance.connected.remove(&client) else { return };
        if let Some(started) = run.filter(|_| !self.stopping) {
            if !self.library.attendance.has_run(&agent) {
                self.library.loaded.remove(&agent);
            }
            self.agent_ran(&agent, AgentRun { started, finished: now() });
        }
        self.library.attendance.leave(agent);
    }

    /// Notes an agent's latest run, and publishes it. Of runs that overlap, the later start counts.
    pub fn agent_ran(&mut self, agent: &str, run: AgentRun) {
        let mut runs = std::mem::take(&mut self.library.runs);
        let started = runs.get(agent).map_or(run.started, |last| last.started.max(run.started)).min(run.finished);
        let run = AgentRun { started, ..run };
        runs.retain(|other, _| self.boards_of(other).next().is_some());
        runs.insert(agent.into(), run);
        // It is only a hint, so a full disk does not hold it back.
        self.store.put_document(DOCUMENT, &runs).unwrap_or_else(|error| tracing::error!("{error}"));
        self.library.runs = runs;
        self.subscribers.publish(Event::Ran { agent: agent.into(), run });
    }

    /// Whether the agent is connected, or made a call within the last minutes.
    pub fn is_at_work(&self, agent: &str) -> bool {
        self.library.attendance.is_at_work(agent, Instant::now())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_is_at_work_while_connected_and_for_a_while_after() {
        let mut attendance = Attendance::default();
        let after = |seconds| attendance.since + Duration::from_secs(seconds);
        let (soon, later, much_later) = (after(60), after(150), after(3600));
        attendance.connected.insert(1, Visit { agent: "connected".into(), run: None });
        attendance.left.insert("gone".into(), soon);
        let at_work = |now| ["connected", "gone", "unheard"].map(|agent| attendance.is_at_work(agent, now));
        assert_eq!([soon, later, much_later].map(at_work), [[true; 3], [true, true, false], [true, false, false]]);
    }
}
