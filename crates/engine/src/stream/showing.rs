//! Streamed worlds and their boards on the canvas. This runs on the engine's thread.

use std::collections::BTreeMap;

use anyhow::Result;
use canvas_model::*;
use canvas_workers::wire::StreamId;

use super::{Job, journal::Extent};
use crate::{canvas::Canvas, layer_board, peers::Liveness};

impl Canvas {
    /// Shows a recording as a live world, in the place of its own earlier world or of an ended one of its name.
    /// A resumed recording gets a new id, because a viewer may have read rows that were not acknowledged.
    /// Returns the id, and where the replaced world's boards stood.
    pub(super) fn show_streamed(
        &mut self,
        stream: StreamId,
        Extent { info, recording, bytes }: Extent,
    ) -> Result<(WorldId, BTreeMap<usize, Placement>)> {
        let (id, path) = (self.store.next_world_id()?, self.home.path().join(recording));
        let own = self.worlds.values().find(|world| world.recording == path);
        let is_resumed = own.is_some();
        let old = own.or_else(|| self.worlds.values().rfind(|world| self.gives_way(world, &info.name))).cloned();
        let mut boards = BTreeMap::new();
        if let Some(old) = &old {
            if let Some(peer) = self.peers.values_mut().find(|peer| peer.worlds.contains(&old.id)) {
                // It is not released, so its recording is resumed if its worker comes back after all.
                peer.worlds.retain(|world| *world != old.id);
                peer.cut_short("its worker went away");
            }
            let index = |placed: &PlacedBoard| layer_board::index(old.id, &placed.board.id);
            boards.extend(self.supersede(old.id, id)?.into_iter().filter_map(|placed| Some((index(&placed)?, placed))));
        }
        self.forget_recording(&path)?;
        let mut world = World { status: WorldStatus::Live, recorded_bytes: bytes, ..self.draft_world(id, info, path) };
        let is_new = old.is_none();
        if let Some(old) = old {
            world.placed_by_person = old.placed_by_person;
            (world.placement, world.look, world.reach) = (old.placement, old.look, old.reach);
        }
        let recording = world.recording.clone();
        self.put_world(world)?;
        if let Some(worker) = self.peers.get(&stream).map(|peer| peer.name.clone()) {
            self.clear_old_episodes(&worker, recording);
        }
        if let Some(name) = self.peers.get(&stream).filter(|_| is_new).map(|peer| peer.name.clone()) {
            self.invite(&name, Sight::World(id), true);
        }
        self.peers.entry(stream).and_modify(|peer| peer.worlds.push(id));
        self.peers_changed();
        self.subscribers.publish(Event::Recordings(self.home.latest_recordings()));
        for (index, placed) in boards.iter().filter(|_| is_resumed) {
            self.show_world_board(id, *index, placed.board.clone(), true, Some(placed.placement));
        }
        Ok((id, boards.into_iter().map(|(index, placed)| (index, placed.placement)).collect()))
    }

    /// Whether this is a world of that name which was recorded here, and has ended or lost its worker.
    pub fn gives_way(&self, world: &World, name: &str) -> bool {
        let is_orphan = || self.peer_of(world.id).is_some_and(|peer| peer.liveness == Liveness::Disconnected);
        world.info.name == name
            && world.writer.is_none()
            && world.recording.starts_with(self.home.path().join("recordings"))
            && (world.status != WorldStatus::Live || is_orphan())
    }

    /// Has its worker told that a world is off the canvas. Returns whether it was being streamed.
    pub fn release_streamed(&mut self, id: WorldId) -> bool {
        let Some(peer) = self.peers.values_mut().find(|peer| peer.worlds.contains(&id)) else { return false };
        peer.worlds.retain(|world| *world != id);
        peer.jobs.send(Job::Release(id)).ok();
        self.peers_changed();
        true
    }
}
