//! Measuring between two points, which snap to clouds, lines, surfaces and their corners.

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{Pace, Preferences, Worlds};
use canvas_render::{Drawn, Lines, LinesDraw, Projection, Scene};
use canvas_widgets::{labels::Tag, text, theme::opaque};

use crate::{Annotations, Label, Pointer, Rig};

#[derive(Clone, Copy, PartialEq)]
struct End {
    /// The world that it was put on, and moves with.
    world: Option<Entity>,
    /// In that world's own frame, or else on the canvas.
    point: DVec3,
}

#[derive(Resource, Default)]
pub struct Ruler {
    pub on: bool,
    /// In pairs. An odd one awaits its other end.
    ends: Vec<End>,
    hovered: Option<End>,
    /// The newest span, with Y up.
    pub reading: Option<DVec3>,
}

impl Ruler {
    pub fn toggle(&mut self) {
        *self = Self { on: !self.on, ..default() };
    }

    /// Drops a span that is half made or, with none, puts the ruler away.
    pub fn cancel(&mut self) {
        if self.awaits_end() { _ = self.ends.pop() } else { self.toggle() }
    }

    pub fn awaits_end(&self) -> bool {
        self.ends.len() % 2 == 1
    }
}

pub(crate) fn mark(
    mut ruler: ResMut<Ruler>,
    mut pointer: ResMut<Pointer>,
    scene: Res<Scene>,
    rig: Res<Rig>,
    worlds: Worlds,
) {
    if !ruler.on {
        return;
    }
    let end_at = |pixel: Vec2| match scene.pick(pixel) {
        Some(hit) => worlds.get(hit.owner).map(|world| {
            let point = world.state.to_canvas().inverse().transform_point3(hit.corner.unwrap_or(hit.point));
            End { world: Some(world.entity), point }
        }),
        None => {
            // With nothing to snap to: the ground or, in a plan, the plane of the picture.
            let (ray, back) = (scene.lens.ray(pixel), scene.lens.pose.rotation * DVec3::Z);
            let point = match scene.lens.projection {
                Projection::Parallel { .. } if back.y < 0.5 => {
                    ray.origin + back * (rig.orbit.focus - ray.origin).dot(back)
                }
                _ => ray.at(ray.hit_plane(DVec3::ZERO, DVec3::Y)?),
            };
            Some(End { world: None, point })
        }
    };
    ruler.ends.extend(pointer.measured.drain(..).filter_map(end_at));
    ruler.hovered = pointer.position.filter(|_| !pointer.is_dragging).and_then(end_at);
}

pub(crate) fn draw(
    (mut ruler, mut pace): (ResMut<Ruler>, ResMut<Pace>),
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    preferences: Res<Preferences>,
    worlds: Worlds,
    mut last: Local<Option<(Vec<DVec3>, [u8; 3], [std::sync::Arc<Lines>; 2])>>,
) {
    ruler.ends.retain(|end| end.world.is_none_or(|world| worlds.get(world).is_some()));
    let world_of = |end: &End| end.world.and_then(|world| worlds.get(world));
    let on_canvas =
        |end: &End| world_of(end).map_or(end.point, |world| world.state.to_canvas().transform_point3(end.point));
    let ends: Vec<_> = ruler.ends.iter().chain(&ruler.hovered).copied().collect();
    let points: Vec<_> = ends.iter().map(on_canvas).collect();
    let (color, mut reading) = (preferences.palette().warning, None);
    for (pair, ends) in points.chunks_exact(2).zip(ends.chunks_exact(2)) {
        let scale = world_of(&ends[0]).map_or(1.0, |world| world.state.placement.scale);
        let span = *reading.insert((pair[1] - pair[0]) / scale);
        let tag = Tag::Note { text: text::length(span.length()), color };
        annotations.labels.insert(0, Label { anchor: pair[0].midpoint(pair[1]), tag, owner: Entity::PLACEHOLDER });
    }
    // The panels show it a frame late.
    pace.moving |= std::mem::replace(&mut ruler.reading, reading) != reading;
    if points.is_empty() {
        return;
    }
    let color = opaque(color);
    last.take_if(|(known, known_color, _)| (&*known, *known_color) != (&points, color));
    let (.., lines) = last.get_or_insert_with(|| {
        let spans = Lines::plain(points.chunks_exact(2).map(|pair| [pair[0], pair[1]]), color);
        let dots = Lines::plain(points.iter().map(|point| [*point; 2]), color);
        (points.clone(), color, [spans.into(), dots.into()])
    });
    for (lines, width) in lines.iter().zip([2.0, 8.0]) {
        let draw = LinesDraw { shows_through: 1.0, ..LinesDraw::new(lines.clone(), width) };
        scene.lines.extend([draw.rim(), draw].map(|draw| Drawn { owner: None, to_canvas: DAffine3::IDENTITY, draw }));
    }
}
