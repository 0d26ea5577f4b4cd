//! Worlds whose worker has gone, and the quiet mark on them.

use std::collections::BTreeMap;

use bevy::{math::DVec3, prelude::*};
use canvas_link::{EngineState, Preferences, Worlds};
use canvas_model::{Health, WorldId, WorldStatus};
use canvas_space::{Annotations, CameraMode, Items, Label, Rig};
use canvas_widgets::labels::Tag;

#[derive(Resource, Default)]
pub(crate) struct Losses {
    /// Who streamed each world. The engine lists only those that are live.
    workers: BTreeMap<WorldId, String>,
    /// Whom each lost world waits for.
    pub awaited: BTreeMap<WorldId, String>,
}

pub(crate) fn find(mut losses: ResMut<Losses>, engine: Res<EngineState>, worlds: Worlds) {
    let Losses { workers, awaited } = &mut *losses;
    workers.extend(engine.workers.iter().flat_map(|worker| worker.worlds.iter().map(|id| (*id, worker.name.clone()))));
    awaited.clear();
    workers.retain(|id, name| {
        let Some(world) = worlds.by_id(Some(*id)) else { return false };
        let worker = engine.workers.iter().find(|worker| worker.name == *name);
        let is_lost = match &world.state.status {
            WorldStatus::Finished => false,
            WorldStatus::Live => engine.stopped || worker.is_some_and(|worker| worker.health == Health::Silent),
            // It is back, with a world of another name.
            WorldStatus::Stopped(_) if worker.is_some_and(|worker| worker.worlds.iter().any(|new| new > id)) => {
                return false;
            }
            WorldStatus::Stopped(_) => true,
        };
        awaited.extend(is_lost.then(|| (*id, name.clone())));
        true
    });
}

pub(crate) fn mark(
    (losses, engine, preferences, rig): (Res<Losses>, Res<EngineState>, Res<Preferences>, Res<Rig>),
    (worlds, items): (Worlds, Items),
    mut annotations: ResMut<Annotations>,
) {
    let waiting = |name: &str| Tag::Note { text: format!("Waiting for {name}"), color: preferences.palette().muted };
    if engine.stopped && losses.awaited.is_empty() {
        annotations.legends.insert(0, waiting("the engine"));
    }
    for (id, name) in &losses.awaited {
        let Some(world) = worlds.by_id(Some(*id)) else { continue };
        let middle = world.state.footprint().map_or(world.state.placement.position, |bounds| bounds.center());
        let faced = rig.faced().and_then(|board| items.board_of(board));
        let anchor = match faced.filter(|(_, board)| board.world == Some(*id)) {
            _ if rig.mode == CameraMode::Eye(*id) => rig.orbit.focus,
            // Among the words of the board's head, which are at its ends.
            Some((_, board)) => {
                board.to_canvas().transform_point3(DVec3::new(f64::from(board.layout.size.x) * 0.7, 56.0, 0.0))
            }
            None => world.agent().map_or(middle, |agent| world.to_canvas(agent).translation),
        };
        annotations.labels.insert(0, Label { anchor, tag: waiting(name), owner: world.entity });
    }
}
