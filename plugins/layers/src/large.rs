//! Static clouds that are too large to hold, which are drawn from trees on disk.

use std::sync::Arc;

use bevy::prelude::*;
use canvas_clouds::{DiskCache, Grove, Nodes, Wake};
use canvas_link::{Pace, Waker};
use canvas_recording::Track;
use canvas_render::Scene;
use canvas_space::{Pointer, Viewport};

/// A layer is held, however much others take, if it is this many times smaller than the room for all.
const SMALL: u64 = 32;

#[derive(Resource)]
pub struct CloudRoom {
    /// For the rows of all the static clouds that are held in memory.
    pub held_bytes: u64,
    pub cache: Arc<DiskCache>,
}

impl CloudRoom {
    /// About ten million points in colour.
    pub const USUAL_BYTES: u64 = 160 << 20;

    pub(crate) fn left(&self, taken: u64) -> u64 {
        self.held_bytes.saturating_sub(taken).max(self.held_bytes / SMALL)
    }
}

pub(crate) struct Large {
    pub grove: Grove,
    /// The attribute that it shows, and the order of the track's rows.
    basis: (Option<String>, u32),
}

impl Large {
    pub fn new(room: &CloudRoom, track: &Track, attribute: Option<&str>, waker: &Waker) -> Self {
        let basis = (attribute.map(Into::into), track.reorderings());
        Self { grove: Grove::new(room.cache.clone(), basis.0.clone(), wake(waker)), basis }
    }

    pub fn is_of(&self, track: &Track, attribute: Option<&str>) -> bool {
        (self.basis.0.as_deref(), self.basis.1) == (attribute, track.reorderings())
    }
}

fn wake(waker: &Waker) -> Wake {
    let waker = waker.clone();
    Arc::new(move || waker.wake())
}

/// A capture draws every point, and needs nothing to stand in for them.
pub(crate) fn choose_nodes(
    (mut scene, mut pace): (ResMut<Scene>, ResMut<Pace>),
    (viewport, pointer, waker): (Res<Viewport>, Res<Pointer>, Res<Waker>),
    mut nodes: Local<Option<Nodes>>,
) {
    if scene.trees.is_empty() || viewport.headless {
        return *nodes = None;
    }
    let nodes = nodes.get_or_insert_with(|| Nodes::new(wake(&waker)));
    nodes.collect();
    scene.choose_nodes(nodes, pointer.position.filter(|_| pointer.hit.is_some()));
    pace.waiting |= nodes.is_busy();
}
