use std::collections::BTreeMap;

use anyhow::{Result, bail};
use canvas_model::*;
use canvas_store::Store;

use crate::{canvas::Canvas, handle::ClientId};

#[derive(Default)]
pub(crate) struct Library {
    /// Each agent's latest finished run.
    pub runs: BTreeMap<String, AgentRun>,
}

impl Library {
    pub fn load(_: &Store) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Canvas {
    pub fn order_library(&mut self, _: LibraryOrder) -> Result<Reply> {
        bail!("not built")
    }

    /// Within the transaction that replaces or removes the board.
    pub fn keep_previous(&self, id: &str) -> canvas_store::Result<()> {
        let old = self.boards.get(id).filter(|old| old.agent.is_some() && !old.board.components.is_empty());
        old.map_or(Ok(()), |old| self.store.keep_previous(old))
    }

    /// A connection has ended.
    pub fn end_session(&mut self, _: ClientId) {}

    /// Notes an agent's latest run, and publishes it.
    pub fn agent_ran(&mut self, _agent: &str, _: AgentRun) {}

    /// Whether the agent is connected, or made a call within the last minutes.
    pub fn is_at_work(&self, _agent: &str) -> bool {
        true
    }
}
