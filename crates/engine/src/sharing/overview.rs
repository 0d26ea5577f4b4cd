//! Lists of boards, without their content.

use std::cmp::Reverse;

use anyhow::Result;
use canvas_model::*;

use super::Desk;

pub struct Summary {
    pub id: String,
    pub agent: Option<String>,
    /// Its `canvas_id`.
    pub name: String,
    pub title: String,
    pub audience: Audience,
    pub components: usize,
    pub updated: i64,
    pub is_pinned: bool,
    pub is_stale: bool,
}

pub struct Overview {
    /// Pinned first, then newest first.
    pub boards: Vec<Summary>,
    /// The one of them that a person is facing in a window.
    pub open: Option<String>,
    pub last_run: Option<AgentRun>,
    pub most_boards: usize,
}

/// Who could see a board, outside the window.
pub enum Onlookers {
    Some,
    /// Some would if its audience were the roster.
    OnlyTheRoster,
    None,
}

impl Desk {
    /// The boards that `key` may read, of one agent or of all.
    pub fn overview(&self, key: AccessKey, agent: Option<String>) -> Result<Overview> {
        self.ask(move |canvas| {
            let last_run = |agent: &Option<String>| canvas.library.runs.get(agent.as_ref()?);
            let is_listed = |placed: &&PlacedBoard| {
                (agent.is_none() || placed.agent == agent)
                    && placed.form != Form::Note
                    && key.clearance(placed.agent.as_deref()).is_some_and(|may| may.reaches(placed.audience))
            };
            let summary = |placed: &PlacedBoard| Summary {
                id: placed.board.id.clone(),
                agent: placed.agent.clone(),
                name: placed.name().into(),
                title: placed.title().into(),
                audience: placed.audience,
                components: placed.board.components.len(),
                updated: placed.updated,
                is_pinned: placed.keeping.pinned,
                is_stale: placed.is_stale(last_run(&placed.agent)),
            };
            let mut boards: Vec<_> = canvas.boards.values().filter(is_listed).map(summary).collect();
            boards.sort_by_key(|board| Reverse((board.is_pinned, board.updated)));
            let open = canvas.windows.open_boards().find_map(|id| boards.iter().find(|board| board.id == *id));
            let (open, most_boards) = (open.map(|board| board.name.clone()), canvas.settings.limits.boards_per_agent);
            Ok(Overview { boards, open, last_run: last_run(&agent).copied(), most_boards })
        })
    }

    pub fn onlookers(&self, board: String) -> Result<Onlookers> {
        self.ask(move |canvas| {
            let Some(placed) = canvas.boards.get(&board) else { return Ok(Onlookers::None) };
            let keys = canvas.store.keys()?;
            let reaches_any = |audience| keys.iter().any(|key| key.opens(placed.agent.as_deref(), audience));
            let is_public = canvas.working_shares(Some(&board))?.iter().any(|share| share.scope == Scope::Public);
            Ok(match () {
                _ if is_public || reaches_any(placed.audience) => Onlookers::Some,
                _ if reaches_any(Audience::Roster) => Onlookers::OnlyTheRoster,
                _ => Onlookers::None,
            })
        })
    }
}
