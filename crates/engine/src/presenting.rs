//! Passes a show's cues and orders to its viewers. Each asks for one cue at a time, so a slow one skips and never lags.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use canvas_model::*;

use crate::{canvas::Canvas, handle::ClientId};

const MOST_SHOWS: usize = 64;

/// By name. A show and its last cue are kept for as long as any of its viewers is connected.
#[derive(Default)]
pub(crate) struct Shows(HashMap<String, Show>);

#[derive(Default)]
struct Show {
    leader: Option<ClientId>,
    cue: Option<Box<Cue>>,
    seats: HashMap<ClientId, Seat>,
}

#[derive(Default)]
struct Seat {
    is_ready: bool,
    has_newest: bool,
}

impl Shows {
    pub fn is_any_on(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn forget(&mut self, client: ClientId) {
        self.0.retain(|_, show| {
            show.seats.remove(&client);
            show.leader.take_if(|leader| *leader == client);
            show.leader.is_some() || !show.seats.is_empty()
        });
    }

    /// A viewer that gets a snapshot may have missed a cue.
    pub fn doubt(&mut self, client: ClientId) {
        self.0.values_mut().filter_map(|show| show.seats.get_mut(&client)).for_each(|seat| seat.has_newest = false);
    }

    /// Returns who is to be told what.
    fn hear(
        &mut self,
        client: ClientId,
        Presenting { show: name, news }: Presenting,
    ) -> Result<Vec<(ClientId, ShowNews)>> {
        if let ShowNews::Order(_) = news {
            let seats = self.0.get(&name).into_iter().flat_map(|show| show.seats.keys());
            return Ok(seats.map(|client| (*client, news.clone())).collect());
        }
        ensure!(self.0.len() < MOST_SHOWS || self.0.contains_key(&name), "there are {MOST_SHOWS} shows already");
        let show = self.0.entry(name.clone()).or_default();
        if let ShowNews::Cue(cue) = news {
            let leader = *show.leader.get_or_insert(client);
            ensure!(leader == client, "the show {name:?} has a leader already; give this one another name with --show");
            show.cue = Some(cue);
            show.seats.values_mut().for_each(|seat| seat.has_newest = false);
        } else {
            show.seats.entry(client).or_default().is_ready = true;
        }
        let Some(cue) = &show.cue else { return Ok(Vec::new()) };
        let due = show.seats.iter_mut().filter(|(_, seat)| seat.is_ready && !seat.has_newest);
        let serve = |(client, seat): (&ClientId, &mut Seat)| {
            *seat = Seat { is_ready: false, has_newest: true };
            (*client, ShowNews::Cue(cue.clone()))
        };
        Ok(due.map(serve).collect())
    }
}

impl Canvas {
    pub fn present(&mut self, client: ClientId, presenting: Presenting) -> Result<Reply> {
        presenting.check()?;
        // A command can outlast its connection, and must not bring back a leader that has gone.
        if self.clients.contains(&client) {
            let show = presenting.show.clone();
            for (viewer, news) in self.subscribers.shows.hear(client, presenting)? {
                self.subscribers.tell(viewer, Event::Present(Presenting { show: show.clone(), news }));
            }
        }
        Ok(Reply::Done)
    }
}
