use bevy::{math::DVec3, prelude::*};
use canvas_link::{MarksState, Preferences, Selection};
use canvas_model::{Arrow, End};
use canvas_render::Scene;
use canvas_widgets::labels::Tag;

use super::{Arranging, Hold, marks::Strokes};
use crate::{Annotations, Items, Label, Viewport};

/// In logical pixels.
const HEAD: f64 = 13.0;
const CLEARANCE: f64 = 8.0;

/// Stands for the arrow with this id, so that it can be picked and selected.
#[derive(Component)]
pub struct ArrowOf(pub String);

pub(super) fn sync(
    mut commands: Commands,
    marks: Res<MarksState>,
    arrows: Query<(Entity, &ArrowOf)>,
    (mut arranging, mut selection): (ResMut<Arranging>, ResMut<Selection>),
) {
    if marks.is_changed() {
        let mut new: std::collections::BTreeSet<_> = marks.arrows.keys().collect();
        arrows.iter().filter(|(_, of)| !new.remove(&of.0)).for_each(|(entity, _)| commands.entity(entity).despawn());
        for id in new {
            let arrow = commands.spawn(ArrowOf(id.clone())).id();
            arranging.drawn_arrow.take_if(|drawn| drawn == id).into_iter().for_each(|_| selection.set([arrow]));
        }
    }
}

/// `None` while something that it is tied to is off the canvas.
pub(super) fn ends(arrow: &Arrow, items: &Items) -> Option<[DVec3; 2]> {
    let body = |end: &End| items.body(items.entity(&end.item()?)?);
    let aim = |end: &End| match end {
        End::At(point) => Some(*point),
        End::Edge(_) => Some(body(end)?.middle()),
        End::In(world, point) => Some(items.world_to_canvas(*world)?.transform_point3(*point)),
    };
    let aims = [aim(&arrow.ends[0])?, aim(&arrow.ends[1])?];
    Some([0, 1].map(|index| match (&arrow.ends[index], body(&arrow.ends[index])) {
        // Where the way to the other end leaves its outline.
        (End::Edge(_), Some(body)) => {
            let ([near_left, near_right, _, far_left], way) = (body.outline(), aims[1 - index] - aims[index]);
            let halves = [near_right - near_left, far_left - near_left].map(|side| side / 2.0);
            let shares = halves.map(|half| way.dot(half) / half.length_squared().max(1e-18));
            let longest = shares[0].abs().max(shares[1].abs()).max(1.0);
            aims[index] + (halves[0] * shares[0] + halves[1] * shares[1]) / longest
        }
        _ => aims[index],
    }))
}

pub(super) fn draw(
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    (marks, arranging, selection): (Res<MarksState>, Res<Arranging>, Res<Selection>),
    (preferences, viewport): (Res<Preferences>, Res<Viewport>),
    (items, arrows): (Items, Query<(Entity, &ArrowOf)>),
    mut strokes: Local<Strokes>,
) {
    strokes.begin();
    let (lens, palette) = (scene.lens, preferences.palette());
    let held = if let Some(Hold::Arrow(id, arrow, _)) = &arranging.hold { Some((id, arrow)) } else { None };
    let resting = arrows.iter().filter(|(_, of)| held.is_none_or(|(id, _)| *id != of.0));
    let resting = resting.filter_map(|(entity, of)| Some((Some(entity), marks.arrows.get(&of.0)?)));
    for (owner, arrow) in resting.chain(held.map(|(_, arrow)| (None, arrow))).filter(|_| viewport.shows_marks()) {
        let Some([tail, tip]) = ends(arrow, &items) else { continue };
        let (way, length) = (tip - tail).normalize_and_length();
        let pixels = |count: f64, at| (count * f64::from(lens.scale) / lens.pixels_per_metre(at)).min(length / 4.0);
        let gap = |end: usize, at| if let End::Edge(_) = arrow.ends[end] { pixels(CLEARANCE, at) } else { 0.0 };
        let (tail, tip) = (tail + way * gap(0, tail), tip - way * gap(1, tip));
        // The head faces the camera, however steeply the arrow points away.
        let sight = (tip - lens.pose.position).normalize_or_zero();
        let across = way.cross(sight).normalize_or_zero();
        let barb = |side: f64| [tip + (across * side * 0.5 + across.cross(sight)) * pixels(HEAD, tip), tip];
        let color = if owner.is_none_or(|owner| selection.contains(owner)) { palette.accent } else { palette.text };
        strokes.draw(&mut scene, owner, vec![[tail, tip], barb(1.0), barb(-1.0)], color, 2.0, 0.6);
        if let Some(owner) = owner.filter(|_| !arrow.label.is_empty()) {
            let tag = Tag::Note { text: arrow.label.clone(), color };
            annotations.labels.push(Label { anchor: tail.midpoint(tip), tag, owner });
        }
    }
}
