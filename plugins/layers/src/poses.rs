//! The agent's marker, other frames' axes, and cameras' frustums.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{Layer, Preferences, WorldRef, Worlds};
use canvas_model::{LayerKind, Pinhole};
use canvas_render::{Drawn, Lines, LinesDraw, Scene};
use canvas_widgets::theme::{Palette, opaque};

use crate::{Memo, Stage};

/// In logical pixels.
const SMALLEST_MARKER: f64 = 13.0;

#[derive(Component, Default)]
pub(crate) struct PoseLayer(Memo<(Option<[DVec3; 4]>, [u8; 3]), Lines>);

/// The size of markers in metres: a robot's in a house, smaller on a desk.
fn marker_size(world: &WorldRef) -> f64 {
    world.state.info.bounds.map_or(0.3, |bounds| (bounds.size().length() * 0.025).clamp(1e-3, 0.3))
}

/// Clockwise from the top left, in the camera's frame.
pub(crate) fn frustum_corners(world: &WorldRef, pinhole: &Pinhole) -> [DVec3; 4] {
    let (width, height) = (pinhole.width as f32, pinhole.height as f32);
    let corner = |(u, v)| pinhole.ray(u, v).as_dvec3() * marker_size(world) * 1.5;
    [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)].map(corner)
}

fn ring(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    (0..corners.len()).map(|index| [corners[index], corners[(index + 1) % corners.len()]])
}

/// A circle with an arrowhead inside it, which points forwards.
fn agent_marker(color: [u8; 3]) -> Lines {
    let circle: Vec<_> = (0..32)
        .map(|step| f64::from(step) / 32.0 * std::f64::consts::TAU)
        .map(|a| DVec3::new(a.cos(), 0.0, a.sin()))
        .collect();
    let arrow = [(0.0, -0.68), (0.42, 0.46), (0.0, 0.2), (-0.42, 0.46)].map(|(x, z)| DVec3::new(x, 0.0, z));
    Lines::plain(ring(&circle).chain(ring(&arrow)), color)
}

fn axes(palette: &Palette) -> Lines {
    let axes = DVec3::AXES.into_iter().zip([palette.bad, palette.good, palette.accent].map(opaque));
    Lines::new(axes.map(|(axis, color)| [(DVec3::ZERO, color), (axis, color)]))
}

pub(crate) fn draw(
    worlds: Worlds,
    stages: Query<&Stage>,
    mut layers: Query<(Entity, &Layer, &mut PoseLayer)>,
    mut scene: ResMut<Scene>,
    preferences: Res<Preferences>,
) {
    let palette = preferences.palette();
    for (entity, Layer { world, track }, mut layer) in &mut layers {
        let (Some(world), Ok(stage)) = (worlds.get(*world), stages.get(*world)) else { continue };
        let (style, path) = (world.style(track), track.spec.key.path.as_str());
        if style.hidden || stage.seen_from_agent || track.until(world.now()).is_empty() {
            continue;
        }
        let color = style.color.unwrap_or(opaque(palette.text));
        let mut to_canvas = world.to_canvas(path);
        let (lines, width): (Arc<Lines>, _) = if track.spec.key.kind == LayerKind::Camera {
            let Some(corners) = WorldRef::pinhole(track, world.now()).map(|pinhole| frustum_corners(&world, &pinhole))
            else {
                continue;
            };
            let frustum = || Lines::plain(ring(&corners).chain(corners.map(|corner| [DVec3::ZERO, corner])), color);
            (layer.0.get((Some(corners), color), frustum), 1.5)
        } else if world.agent() == Some(path) || world.track(path, LayerKind::Camera).is_none() {
            let pixel = f64::from(scene.lens.scale) / scene.lens.pixels_per_metre(to_canvas.translation);
            let size = marker_size(&world).max(SMALLEST_MARKER * pixel / world.state.placement.scale);
            to_canvas *= DAffine3::from_scale(DVec3::splat(size));
            (
                layer.0.get((None, color), || {
                    if world.agent() == Some(path) { agent_marker(color) } else { axes(palette) }
                }),
                2.5,
            )
        } else {
            continue;
        };
        let draw = LinesDraw { shows_through: true, ..LinesDraw::new(lines, style.size.unwrap_or(width)) };
        scene.lines.push(Drawn { owner: Some(entity), to_canvas, draw });
    }
}
