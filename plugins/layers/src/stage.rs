//! What all of a world's layers share in a frame: where it is cut open, and its name.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Selection, Waker, WorldRef, Worlds};
use canvas_model::{Cut, LayerKind};
use canvas_render::{Clip, Scene};
use canvas_space::{Annotations, CameraMode, Label, Rig};
use canvas_spatial::section::CUT_ABOVE_FLOOR;
use canvas_widgets::labels::Tag;

use crate::MeshLayer;

/// An agent this far below a floor already counts as on it.
const LAST_STAIR: f64 = 0.7;
/// A world smaller than this on screen, in logical pixels, goes without notes, legends and fusion.
const SMALLEST_ANNOTATED: f64 = 160.0;

#[derive(Component, Default)]
pub struct Stage {
    /// The height of the cut above the world's base.
    pub cut: Option<f64>,
    /// Part of it is still being made ready to draw; how far along, from 0 to 1, if that is known.
    pub preparing: Option<Option<f32>>,
    /// It is in sight, and large enough to annotate.
    pub(crate) close: bool,
    pub(crate) seen_from_agent: bool,
}

impl Stage {
    pub(crate) fn clip(&self, world: &WorldRef) -> Clip {
        self.cut.map_or(Clip::NONE, |height| Clip::below(height, &world.state.placement.affine()))
    }
}

fn automatic_cut(world: &WorldRef, floors: &[f64]) -> Option<f64> {
    let agent = world.agent().map(|path| (world.state.upright() * world.pose(path, world.now())).translation.y);
    let Some(agent) = agent else { return floors.last().map(|floor| floor + CUT_ABOVE_FLOOR) };
    let floor = floors.iter().rfind(|floor| **floor < agent + LAST_STAIR).or(floors.first());
    // Where no floor is known, or the agent is off it, the cut rises with the agent in steps.
    let above_agent = |clearance: f64| ((agent + clearance) * 4.0).round() / 4.0;
    match floor {
        Some(floor) => Some((floor + CUT_ABOVE_FLOOR).max(above_agent(1.2))),
        None => world
            .tracks()
            .any(|(_, track)| track.spec.key.kind == LayerKind::Depth)
            .then(|| above_agent(CUT_ABOVE_FLOOR)),
    }
}

pub(crate) fn set(
    worlds: Worlds,
    mut stages: Query<&mut Stage>,
    meshes: Query<&MeshLayer>,
    (rig, scene, selection): (Res<Rig>, Res<Scene>, Res<Selection>),
    mut annotations: ResMut<Annotations>,
) {
    annotations.labels.clear();
    annotations.legends.clear();
    for world in worlds.all() {
        let Ok(mut stage) = stages.get_mut(world.entity) else { continue };
        let floors = world
            .tracks()
            .filter_map(|(entity, _)| meshes.get(entity).ok())
            .map(MeshLayer::floors)
            .max_by_key(|f| f.len());
        stage.preparing = None;
        stage.seen_from_agent = rig.mode == CameraMode::Eye(world.state.id);
        stage.cut = match world.state.look.cut {
            _ if stage.seen_from_agent => None,
            Cut::Auto => automatic_cut(&world, floors.unwrap_or_default()),
            Cut::Off => None,
            Cut::At(height) => Some(height),
        };
        let (bounds, lens) = (world.state.canvas_bounds(), &scene.lens);
        stage.close = bounds.is_none_or(|bounds| {
            let size = bounds.size().length() * lens.pixels_per_metre(bounds.center()) / f64::from(lens.scale);
            size > SMALLEST_ANNOTATED.min(lens.span / 4.0)
                && lens.cover(&lens.pixel_from_canvas(), &bounds, 0.0).is_some()
        });
        if !stage.seen_from_agent {
            // Over the far edge, as a frame's name stands over it on a flat canvas.
            let anchor = world.state.footprint().map_or(world.state.placement.position, |bounds| {
                let cut = stage.cut.map_or(f64::MAX, |cut| bounds.min.y + cut * world.state.placement.scale);
                DVec3::new(bounds.center().x, bounds.max.y.min(cut), bounds.min.z)
            });
            let tag = Tag::Title { text: world.state.info.name.clone(), selected: selection.0 == Some(world.entity) };
            annotations.labels.push(Label { anchor, tag, owner: world.entity });
        }
    }
}

/// The panels read [`Stage::preparing`] a frame late, and nothing else would bring that frame before the work ends.
pub(crate) fn wake_while_preparing(stages: Query<&Stage>, waker: Res<Waker>) {
    if stages.iter().any(|stage| stage.preparing.is_some()) {
        waker.wake_after(std::time::Duration::from_millis(200));
    }
}
