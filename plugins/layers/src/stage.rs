//! What all of a world's layers share in a frame: where it is cut open, and its name.

use bevy::{math::DVec3, prelude::*};
use canvas_link::{Preferences, Selection, Waker, WorldRef, Worlds};
use canvas_model::{Bounds, Cut, LayerKind};
use canvas_render::{Clip, Drawn, Lines, LinesDraw, Scene};
use canvas_space::{Annotations, CameraMode, Label, Rig};
use canvas_spatial::section::CUT_ABOVE_FLOOR;
use canvas_widgets::{labels::Tag, theme::opaque};

use crate::{Memo, MeshLayer};

/// An agent this far below a floor already counts as on it.
const LAST_STAIR: f64 = 0.7;
/// A world smaller than this on screen, in logical pixels, goes without notes, legends and fusion.
const SMALLEST_ANNOTATED: f64 = 160.0;

#[derive(Component, Default)]
pub struct Stage {
    /// The height of the cut above the world's base.
    pub cut: Option<f64>,
    /// What the cut and the clipping box leave, in the upright frame. Sides may be infinitely far.
    pub(crate) kept: Option<Bounds>,
    /// Part of it is still being made ready to draw; how far along, from 0 to 1, if that is known.
    pub preparing: Option<Option<f32>>,
    /// It is in sight, and large enough to annotate.
    pub(crate) close: bool,
    pub(crate) seen_from_agent: bool,
}

impl Stage {
    pub(crate) fn clip(&self, world: &WorldRef) -> Clip {
        self.kept.map_or(Clip::NONE, |kept| Clip::inside(&kept, &world.state.placement.affine()))
    }

    /// For what lies in the plane of the cut.
    pub(crate) fn clip_sideways(&self, world: &WorldRef) -> Clip {
        let tall =
            |kept: Bounds| Bounds { min: kept.min.with_y(f64::NEG_INFINITY), max: kept.max.with_y(f64::INFINITY) };
        self.kept.map_or(Clip::NONE, |kept| Clip::inside(&tall(kept), &world.state.placement.affine()))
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

fn kept(world: &WorldRef, cut: Option<f64>) -> Option<Bounds> {
    let look = &world.state.look;
    let boxed = look.clip_box.map(|bounds| bounds.transformed(&world.state.upright()));
    let mut kept = boxed.or(cut.map(|_| Bounds { min: DVec3::NEG_INFINITY, max: DVec3::INFINITY }))?;
    kept.max.y = kept.max.y.min(cut.unwrap_or(f64::INFINITY));
    if let Cut::Slice { middle, thickness } = look.cut {
        kept.min.y = kept.min.y.max(middle - thickness / 2.0);
    }
    Some(kept)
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
            Cut::Slice { middle, thickness } => Some(middle + thickness / 2.0),
        };
        stage.kept = kept(&world, stage.cut).filter(|_| !stage.seen_from_agent);
        stage.cut = stage.kept.map(|kept| kept.max.y);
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

/// Shows the clipping box of the world that is selected, with a handle on each face.
pub(crate) fn outline_clip_box(
    worlds: Worlds,
    (selection, preferences): (Res<Selection>, Res<Preferences>),
    mut scene: ResMut<Scene>,
    mut lines: Local<Memo<(Bounds, [u8; 3]), Lines>>,
) {
    let Some(world) = selection.0.and_then(|entity| worlds.get(entity)) else { return };
    let Some(bounds) = world.state.look.clip_box else { return };
    let color = opaque(preferences.palette().accent);
    let handles = bounds.face_centers().map(|center| [center; 2]);
    let lines =
        lines.get((bounds, color), || Lines::plain(handles.into_iter().chain(Lines::edges(bounds.corners())), color));
    let part = |range, width, shows_through| LinesDraw { range, shows_through, ..LinesDraw::new(lines.clone(), width) };
    let (edges, handles) = (part(6..lines.segments.len(), 1.5, 0.4), part(0..6, 11.0, 1.0));
    let to_canvas = world.state.to_canvas();
    scene.lines.extend([edges, handles.rim(), handles].map(|draw| Drawn { owner: None, to_canvas, draw }));
}

/// The panels read [`Stage::preparing`] a frame late, and nothing else would bring that frame before the work ends.
pub(crate) fn wake_while_preparing(stages: Query<&Stage>, waker: Res<Waker>) {
    if stages.iter().any(|stage| stage.preparing.is_some()) {
        waker.wake_after(std::time::Duration::from_millis(200));
    }
}
