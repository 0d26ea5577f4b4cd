//! The workers that are connected, as the engine's thread knows them. Each has a thread of its own, in `stream`.

use std::collections::BTreeMap;

use canvas_model::{Outcome, WorldId};
use canvas_workers::wire::StreamId;
use crossbeam_channel::Sender;
use serde_json::Value;

use crate::{canvas::Canvas, stream::Job};

pub(crate) type Peers = BTreeMap<StreamId, Peer>;

/// It is listed from its `hello` until its `bye`, or until it has been given up for gone.
pub(crate) struct Peer {
    /// Two can have the same.
    pub name: String,
    /// The commands that it takes.
    pub controls: Vec<String>,
    pub liveness: Liveness,
    /// Those that it is streaming now.
    pub worlds: Vec<WorldId>,
    pub jobs: Sender<Job>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Liveness {
    Heard,
    /// Nothing has come for 5 seconds.
    Silent,
    /// Its connection has closed without a `bye`.
    Disconnected,
}

impl Peer {
    /// Never waits. `respond` gets `Reply::Done` once the worker's `result` has come and all that it logged before is
    /// recorded; or the worker's error; or why no result will come. It is called on another thread.
    pub fn command(
        &self,
        world: Option<WorldId>,
        name: &str,
        argument: Value,
        respond: impl FnOnce(Outcome) + Send + 'static,
    ) {
        if !self.controls.iter().any(|control| control == name) {
            return respond(Err(format!("{} does not take the command {name}", self.name)));
        }
        self.jobs.send(Job::Command { world, name: name.into(), argument, respond: Box::new(respond) }).ok();
    }

    /// Records what has come, ends its worlds as cut short for this cause, and lets it go. Never waits.
    pub fn cut_short(&self, cause: &str) {
        self.jobs.send(Job::CutShort(cause.into())).ok();
    }
}

impl Canvas {
    pub fn peer_of(&self, world: WorldId) -> Option<&Peer> {
        self.peers.values().find(|peer| peer.worlds.contains(&world))
    }

    /// Called when a peer has come or gone, and after any change to one.
    pub fn peers_changed(&mut self) {
        self.workers_changed();
    }
}
