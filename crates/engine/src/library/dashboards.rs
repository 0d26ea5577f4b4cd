//! An agent's saving, finding and loading of its dashboards.

use anyhow::{Context, Result, bail};
use canvas_model::*;

use super::{first_free, is_same_name};
use crate::{
    agents::{Caller, listed},
    canvas::Canvas,
    writes::{json_bytes, stamp},
};

impl Canvas {
    /// A named board is saved in place. `main` is scratch, so it is copied to the dashboard of that name.
    pub(super) fn save_dashboard(&mut self, caller: &mut Caller, saving: Saving) -> Result<Body> {
        let standing = self.boards.get(&caller.board_id());
        let title = standing.filter(|placed| placed.keeping.saved.is_some() || !placed.board.title.is_empty());
        let own_name = (caller.canvas != DEFAULT_BOARD).then_some(caller.canvas.as_str());
        let name = saving.name.as_deref().or(title.map(PlacedBoard::title)).or(own_name);
        let name = name.context("name: give the dashboard one")?.trim().to_owned();
        let namesake = self.saved_as(&caller.agent, &name);
        let is_same = |other: &PlacedBoard| other.name() == caller.canvas;
        let mut renamed_from = None;
        let replaced = if caller.canvas != DEFAULT_BOARD || namesake.is_some_and(is_same) {
            let placed = self.own_board(caller)?;
            let is_renamed = placed.keeping.saved.is_none() || !is_same_name(placed.title(), &name);
            if let Some(other) = namesake.filter(|_| is_renamed) {
                bail!("name: dashboard {:?} has it already; choose another, or give that canvas_id", other.name());
            }
            renamed_from = (is_renamed && placed.keeping.saved.is_some()).then(|| placed.title().into());
            self.keep_as(caller, name, &saving)?;
            false
        } else {
            self.save_scratch(caller, name, &saving)?
        };
        self.offer_tab(&caller.board_id());
        Ok(Body::Saved { dashboard: self.summary(self.own_board(caller)?).into(), replaced, renamed_from })
    }

    fn keep_as(&mut self, caller: &Caller, name: String, saving: &Saving) -> Result<()> {
        let keeping = kept(&self.own_board(caller)?.keeping, name, saving)?;
        self.change_board(&caller.board_id(), vec![Change::Keep(keeping)])
    }

    /// Returns whether the dashboard had other cards. It keeps them if `main` has nothing newer and was not asked for.
    fn save_scratch(&mut self, caller: &mut Caller, name: String, saving: &Saving) -> Result<bool> {
        let scratch = self.boards.get(&caller.board_id()).filter(|scratch| !scratch.board.components.is_empty());
        let Some(known) = self.saved_as(&caller.agent, &name) else {
            let scratch =
                scratch.context("`main` is empty, so there is nothing to save; write to it, or give a canvas_id")?;
            caller.canvas = self.free_name(&caller.agent, &name);
            let copy = PlacedBoard {
                board: Board { id: caller.board_id(), ..scratch.board.clone() },
                audience: scratch.audience,
                seating: scratch.seating.clone(),
                sized_by_person: scratch.sized_by_person,
                keeping: kept(&Keeping::default(), name, saving)?,
                ..self.new_board(caller)?
            };
            return self.put_dashboard(copy).map(|()| false);
        };
        caller.canvas = known.name().into();
        let newer = scratch.filter(|scratch| caller.named || scratch.updated >= known.updated).map(|one| &one.board);
        let board = newer.map(|new| Board { id: caller.board_id(), columns: known.board.columns, ..new.clone() });
        match board.filter(|board| *board != known.board) {
            Some(board) => {
                let keeping = kept(&known.keeping, name, saving)?;
                self.put_dashboard(PlacedBoard { board, keeping, ..known.clone() }).map(|()| true)
            }
            None => self.keep_as(caller, name, saving).map(|()| false),
        }
    }

    pub(super) fn put_dashboard(&mut self, placed: PlacedBoard) -> Result<()> {
        self.has_room_for(json_bytes(&placed.board))?;
        self.put_board(PlacedBoard { updated: stamp(&placed), ..placed })
    }

    pub(super) fn saved_as(&self, agent: &str, name: &str) -> Option<&PlacedBoard> {
        self.boards_of(agent).find(|placed| placed.keeping.saved.is_some() && is_same_name(placed.title(), name))
    }

    /// A `canvas_id` for a new dashboard.
    pub(super) fn free_name(&self, agent: &str, name: &str) -> String {
        first_free(&slug(name, "dashboard"), '-', |id| {
            [DEFAULT_BOARD, TODAY].contains(&id) || self.boards.contains_key(&Board::id_of(agent, id))
        })
    }

    pub(super) fn find_dashboard(&self, caller: &mut Caller, name: &str) -> Result<Body> {
        let (agent, link) = (&caller.agent, Address::parse(name));
        let id = if let Ok(Address::Dashboard { id, .. }) = &link { id } else { name };
        let by_id = self.boards.get(&Board::id_of(agent, id));
        let by_id = by_id.or(self.boards.get(id).filter(|placed| placed.agent.as_ref() == Some(agent)));
        let titled: Vec<_> = self.boards_of(agent).filter(|placed| is_same_name(placed.title(), name)).collect();
        let saved: Vec<_> = titled.iter().copied().filter(|placed| placed.keeping.saved.is_some()).collect();
        let placed = match (by_id, if saved.is_empty() { &titled[..] } else { &saved[..] }) {
            (Some(placed), _) | (_, &[placed]) => placed,
            // `main` is there to be loaded even before it is written.
            _ if name == DEFAULT_BOARD => &self.new_board(&Caller { canvas: name.into(), ..caller.clone() })?,
            (_, []) => {
                let saved = self.boards_of(agent).filter(|placed| placed.keeping.saved.is_some());
                bail!("name: this agent has no dashboard {name:?}; {}", listed(saved.map(PlacedBoard::title)))
            }
            (_, several) => {
                let ids = listed(several.iter().map(|placed| placed.name()));
                bail!("name: several dashboards have it, so give a canvas_id; {ids}")
            }
        };
        caller.canvas = placed.name().into();
        Ok(Body::Dashboard(self.summary(placed).into()))
    }

    pub(super) fn load_dashboard(&mut self, caller: &Caller) {
        self.library.loaded.insert(caller.agent.clone(), caller.canvas.clone());
        if self.boards.contains_key(&caller.board_id()) {
            self.offer_tab(&caller.board_id());
        }
    }

    pub(super) fn refresh_dashboards(&mut self, caller: &Caller, event: Option<String>) -> Result<Body> {
        let order = match event {
            Some(name) => RefreshOrder::Event { name, agent: Some(caller.agent.clone()) },
            None => RefreshOrder::Now(self.own_board(caller)?.board.id.clone()),
        };
        let ids = match (self.order_refresh(order.clone())?, order) {
            (Reply::Refreshing(ids), _) => ids,
            (_, RefreshOrder::Now(id)) => vec![id],
            _ => Vec::new(),
        };
        Ok(Body::Refreshing(ids.iter().filter_map(|id| self.boards.get(id)).map(|one| one.name().into()).collect()))
    }
}

fn kept(old: &Keeping, name: String, saving: &Saving) -> Result<Keeping> {
    let icon = saving.icon.clone().or(old.saved.as_ref().map(|saved| saved.icon.clone())).unwrap_or_default();
    let keeping = Keeping {
        saved: Some(Saved { name, icon }),
        pin_suggested: !old.pinned && saving.suggests_pin.unwrap_or(old.pin_suggested),
        refresh: saving.refresh_over(old.refresh.clone()),
        ..old.clone()
    };
    keeping.check()?;
    Ok(keeping)
}
