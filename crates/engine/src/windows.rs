//! Who is looking, and how agents get their attention.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_model::*;

use crate::{agents::Caller, canvas::Canvas, handle::ClientId};

/// Once one agent has been told to open a window, no other is for this long.
const OPENING: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct Windows {
    open: BTreeMap<ClientId, Presence>,
    opening_since: Option<Instant>,
    /// The agents that have asked for a window since the engine started, and those that have written.
    summoners: BTreeSet<String>,
    pub writers: BTreeSet<String>,
}

impl Windows {
    pub fn is_any_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// One that can be taken anywhere.
    pub fn has_main(&self) -> bool {
        self.open.values().any(|presence| !presence.is_popped_out)
    }

    /// The newest window's first.
    pub fn open_boards(&self) -> impl Iterator<Item = &String> {
        self.open.values().rev().filter_map(|presence| presence.open_board.as_ref())
    }
}

impl Canvas {
    pub fn attend(&mut self, client: ClientId, presence: Presence) -> Result<()> {
        if !self.clients.contains(&client) {
            return Ok(());
        }
        self.windows.opening_since = None;
        if let Some(id) = presence.open_board.as_ref().filter(|id| self.windows.open_boards().all(|open| open != *id)) {
            self.library.person_faces(id);
        }
        let is_new = self.windows.open.insert(client, presence).is_none();
        if is_new { self.forget_window_closes() } else { Ok(()) }
    }

    /// When the last window goes, the agents that are at work or waiting for an answer hear of it.
    pub fn forget_window(&mut self, client: ClientId) -> Result<()> {
        if self.windows.open.remove(&client).is_none() || self.windows.is_any_open() {
            return Ok(());
        }
        let asking = self.boards.values().filter(|placed| !placed.prompts.is_empty());
        let mut agents = self.windows.writers.clone();
        agents.extend(asking.filter_map(|placed| placed.agent.clone()));
        agents.iter().try_for_each(|agent| self.tell_of_close(agent, None, Deed::ClosedWindow))
    }

    pub fn summon(&mut self, caller: &Caller, new_session: bool, has_display: bool) -> Body {
        let is_first = self.windows.summoners.insert(caller.agent.clone()) || new_session;
        let is_opening = self.windows.opening_since.is_some_and(|since| since.elapsed() < OPENING);
        // A window would come up in front of a show.
        let is_watched = self.windows.is_any_open() || self.subscribers.shows.is_any_on();
        let opens = is_first && has_display && self.options.opens_windows && !is_watched && !is_opening;

        if is_first && self.boards.contains_key(&caller.board_id()) {
            self.offer_tab(&caller.board_id());
        }
        if opens {
            self.windows.opening_since = Some(Instant::now());
        } else if is_first && self.boards.contains_key(&caller.board_id()) {
            self.invite(&caller.agent, Sight::Board { id: caller.board_id(), component: None }, true);
        }
        Body::OpenWindow(opens)
    }

    pub fn fly_to(&mut self, caller: &Caller, target: Target) -> Result<Flight> {
        let sight = self.sight(caller, target)?;
        self.invite(&caller.agent, sight, false);
        Ok(match self.windows.open.values().filter(|one| !one.is_popped_out).map(|presence| presence.busy).min() {
            None => Flight::NoWindow,
            Some(true) => Flight::Offered,
            Some(false) => Flight::Flown,
        })
    }

    /// Each window decides whether to go there, or only to offer it.
    pub fn invite(&mut self, agent: &str, sight: Sight, unasked: bool) {
        self.subscribers.publish(Event::Invited(Invitation { agent: agent.into(), sight, unasked }));
    }

    pub fn sight(&self, caller: &Caller, target: Target) -> Result<Sight> {
        Ok(match target {
            Target::Board { component } => {
                component.as_ref().map(|id| self.component(caller, id)).transpose()?;
                Sight::Board { id: self.own_board(caller)?.board.id.clone(), component }
            }
            Target::World(name) => Sight::World(self.world_named(&name).context("world")?.id),
            Target::Everything => Sight::Everything,
        })
    }
}
