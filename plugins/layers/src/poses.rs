//! The agent's marker, other frames' axes, and cameras' frustums.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{Layer, Preferences, WorldRef, Worlds};
use canvas_model::{LayerKind, Pinhole};
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_widgets::theme::{Palette, opaque};

use crate::{Memo, Stage, in_order, room_for};

/// In logical pixels.
const MARKER_RADIUS: f32 = 11.0;
/// Strong enough for white on it, and against a lit floor in either theme.
const AGENT_COLOR: [u8; 3] = [47, 111, 235];

#[derive(Component, Default)]
pub(crate) struct PoseLayer(Memo<(Option<([DVec3; 4], DVec3)>, [u8; 3]), Lines>);

/// The length of a frustum in metres: a robot's in a house, shorter on a desk.
fn frustum_length(world: &WorldRef) -> f64 {
    world.state.info.bounds.map_or(0.45, |bounds| (bounds.size().length() * 0.04).clamp(1e-3, 0.45))
}

/// Clockwise from the top left, in the camera's frame.
pub(crate) fn frustum_corners(world: &WorldRef, pinhole: &Pinhole) -> [DVec3; 4] {
    let (width, height) = (pinhole.width as f32, pinhole.height as f32);
    let corner = |(u, v)| pinhole.ray(u, v).as_dvec3() * frustum_length(world);
    [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)].map(corner)
}

fn ring(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    (0..corners.len()).map(|index| [corners[index], corners[(index + 1) % corners.len()]])
}

/// A dot for the disc, then an arrowhead on it that points forwards.
fn agent_marker(color: [u8; 3]) -> Lines {
    let arrow = [(0.0, -0.62), (0.38, 0.42), (0.0, 0.2), (-0.38, 0.42)].map(|(x, z)| DVec3::new(x, 0.0, z));
    // Nested outlines fill it.
    let nested = [1.0, 0.66, 0.33].map(|scale| arrow.map(|corner| corner * scale));
    let white = nested.iter().flat_map(|outline| ring(outline)).map(|ends| ends.map(|end| (end, [255; 3])));
    Lines::new([[(DVec3::ZERO, color); 2]].into_iter().chain(white))
}

fn axes(palette: &Palette) -> Lines {
    let axes = DVec3::AXES.into_iter().zip([palette.bad, palette.good, palette.accent].map(opaque));
    Lines::new(axes.map(|(axis, color)| [(DVec3::ZERO, color), (axis * 2.0, color)]))
}

pub(crate) fn draw(
    worlds: Worlds,
    stages: Query<&Stage>,
    mut layers: Query<(Entity, &Layer, &mut PoseLayer)>,
    mut scene: ResMut<Scene>,
    preferences: Res<Preferences>,
    mut shared_axes: Local<Memo<[u8; 3], Lines>>,
) {
    let palette = preferences.palette();
    let axes = shared_axes.get(opaque(palette.accent), || axes(palette));
    let mut layers = in_order(layers.iter_mut(), &worlds);
    let rooms = room_for(&layers, 0.25);
    // Markers go over the frustums that stand on them.
    layers.sort_by_key(|(_, layer, _)| layer.track.spec.key.kind != LayerKind::Camera);
    for (entity, Layer { world, track }, mut layer) in layers {
        let room = rooms[world];
        let (Some(world), Ok(stage)) = (worlds.get(*world), stages.get(*world)) else { continue };
        let (style, path) = (world.style(track), track.spec.key.path.as_str());
        if style.hidden || stage.seen_from_agent || track.until(world.now()).is_empty() {
            continue;
        }
        let color = style.color.unwrap_or(AGENT_COLOR);
        let to_canvas = world.to_canvas(path);
        let show = |scene: &mut Scene, to_canvas, draw| {
            scene.lines.push(Drawn { owner: Some(entity), to_canvas, draw: LinesDraw { shows_through: 1.0, ..draw } });
        };
        if track.spec.key.kind == LayerKind::Camera {
            let Some(pinhole) = world.pinhole(path) else { continue };
            let corners = frustum_corners(&world, &pinhole);
            // A mast ties the camera to the frame that carries it.
            let carrier = path.rsplit_once('/').filter(|(parent, _)| world.track(parent, LayerKind::Pose).is_some());
            let foot = carrier.map_or(DVec3::ZERO, |(parent, _)| {
                to_canvas.inverse().transform_point3(world.to_canvas(parent).translation)
            });
            let rays = corners.into_iter().chain([foot]).map(|corner| [DVec3::ZERO, corner]);
            let frustum = || Lines::plain(ring(&corners).chain(rays), color);
            show(
                &mut scene,
                to_canvas,
                LinesDraw::new(layer.0.get((Some((corners, foot)), color), frustum), style.size.unwrap_or(2.0)),
            );
            continue;
        }
        // Markers keep their size on screen, and shrink only with a world that is far away.
        let pixel = f64::from(scene.lens.scale) / scene.lens.pixels_per_metre(to_canvas.translation);
        let rival =
            world.state.contrast.as_ref().and_then(|two| (0..2).find(|side| two.agent(*side).as_deref() == Some(path)));
        // Where two agents stand on each other, the first shows as a ring around the second.
        let radius = MARKER_RADIUS * if rival == Some(0) { 1.4 } else { 1.0 } / if stage.close { 1.0 } else { 3.0 };
        let to_canvas =
            to_canvas * DAffine3::from_scale(DVec3::splat(f64::from(radius) * pixel / world.state.placement.scale));
        if world.state.info.agent.as_deref() == Some(path) || rival.is_some() {
            let lines = layer.0.get((None, color), || agent_marker(color));
            let part = |range, width| LinesDraw { range, ..LinesDraw::new(lines.clone(), width) };
            show(&mut scene, to_canvas, LinesDraw { strength: 0.1, ..part(0..1, 2.0 * radius + 3.0) });
            show(&mut scene, to_canvas, part(0..1, 2.0 * radius));
            show(
                &mut scene,
                to_canvas,
                part(1..lines.segments.len(), style.size.unwrap_or(2.0) * radius / MARKER_RADIUS),
            );
        } else if world.track(path, LayerKind::Camera).is_none() {
            let axes = LinesDraw::new(axes.clone(), style.size.unwrap_or(2.5 * room.sqrt()));
            show(&mut scene, to_canvas * DAffine3::from_scale(DVec3::splat(room.into())), axes);
        }
    }
}
