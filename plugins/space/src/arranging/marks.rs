//! Groups' frames, and what shows while something is held: guides, the selection box, and where a card would land.

use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_link::{MarksState, Preferences, Selection};
use canvas_render::{Drawn, Lines, LinesDraw, Quad, Scene};
use canvas_widgets::{labels::Tag, theme::opaque};
use egui::Color32;

use super::{Arranging, Hold, carrying::Landing, grips};
use crate::{Annotations, Items, Label, Rig, Viewport};

/// Around a group, as a share of its diagonal.
const GROUP_MARGIN: f64 = 0.02;

type Stroke = (Vec<[DVec3; 2]>, Color32, Arc<Lines>);

/// Gives the same lines as a frame ago for the same strokes in the same order, so that the scene counts as unchanged.
#[derive(Default)]
pub(super) struct Strokes {
    kept: Vec<Stroke>,
    next: usize,
}

impl Strokes {
    pub fn begin(&mut self) {
        self.kept.truncate(std::mem::take(&mut self.next));
    }

    pub fn draw(
        &mut self,
        scene: &mut Scene,
        owner: Option<Entity>,
        segments: Vec<[DVec3; 2]>,
        color: Color32,
        width: f32,
        shows_through: f32,
    ) {
        if segments.is_empty() || !segments.iter().flatten().all(|point| point.is_finite()) {
            return;
        }
        if self.kept.get(self.next).is_none_or(|(known, known_color, _)| (known, *known_color) != (&segments, color)) {
            let lines = Arc::new(Lines::plain(segments.iter().copied(), opaque(color)));
            self.kept.splice(self.next..self.kept.len().min(self.next + 1), [(segments, color, lines)]);
        }
        let draw = LinesDraw { shows_through, ..LinesDraw::new(self.kept[self.next].2.clone(), width) };
        scene.lines.push(Drawn { owner, to_canvas: DAffine3::IDENTITY, draw });
        self.next += 1;
    }
}

pub(super) fn draw_groups(
    (mut scene, mut annotations): (ResMut<Scene>, ResMut<Annotations>),
    (marks, selection, preferences): (Res<MarksState>, Res<Selection>, Res<Preferences>),
    (viewport, rig, items): (Res<Viewport>, Res<Rig>, Items),
    mut strokes: Local<Strokes>,
) {
    strokes.begin();
    for group in marks.groups.values().filter(|_| viewport.shows_marks() && rig.faced().is_none()) {
        let members: Vec<_> = group.members.iter().filter_map(|item| items.entity(item)).collect();
        let bodies: Vec<_> = members.iter().filter_map(|member| items.body(*member)).collect();
        let Some(frame) = grips::frame(&bodies) else { continue };
        let margin = frame[0].distance(frame[2]) * GROUP_MARGIN;
        let outwards = |corner: usize, from: usize| (frame[corner] - frame[(corner + from) % 4]).normalize_or_zero();
        let frame = std::array::from_fn(|corner| frame[corner] + (outwards(corner, 1) + outwards(corner, 3)) * margin);
        let palette = preferences.palette();
        strokes.draw(
            &mut scene,
            None,
            grips::edges(frame).into(),
            palette.ground.lerp_to_gamma(palette.muted, 0.5),
            1.0,
            0.0,
        );
        let tag = Tag::Title { text: group.name.clone(), selected: members.iter().all(|one| selection.contains(*one)) };
        annotations.labels.push(Label { anchor: frame[2].midpoint(frame[3]), tag, owner: members[0] });
    }
}

pub(super) fn draw_held(
    mut scene: ResMut<Scene>,
    (arranging, preferences): (Res<Arranging>, Res<Preferences>),
    mut strokes: Local<Strokes>,
) {
    strokes.begin();
    let palette = preferences.palette();
    strokes.draw(&mut scene, None, arranging.guides.clone(), palette.series[3], 1.5, 1.0);
    let tinted = |corner, size, strength| Quad {
        fill: palette.accent.gamma_multiply(strength),
        border: palette.accent,
        ..Quad::new(corner, size)
    };
    match &arranging.hold {
        Some(Hold::Box([from, to], _)) => scene.overlays.push(tinted(from.min(*to), (*to - *from).abs(), 0.1)),
        Some(Hold::Card(carrying)) => {
            let ((to_canvas, size), lands) = (carrying.ghost(), carrying.landing.is_some());
            let draw = Quad { radius: 8.0, lift: 40.0, ..tinted(Vec2::ZERO, size, if lands { 0.2 } else { 0.05 }) };
            scene.quads.push(Drawn { owner: None, to_canvas, draw });
            if let Some(Landing::On(_, line)) = carrying.landing {
                strokes.draw(&mut scene, None, vec![line], palette.accent, 4.0, 1.0);
            }
        }
        _ => {}
    }
}
