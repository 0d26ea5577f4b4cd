//! The tile that lies over the window during a dive. It is painted once, at its full size.

use bevy::prelude::*;
use canvas_link::{Preferences, RowCache, Waker};
use canvas_render::{Face, Lens, Quad, Scene};
use canvas_space::Items;

use super::{Dive, FADING_SECONDS, GROWING_SECONDS, Phase, RISING_SECONDS};
use crate::{
    card::{CardFace, Guest},
    easel::slot_to_canvas,
    painter::{Job, Painter},
};

/// Of the window's shorter side. It does not follow the panels, which come and go behind it.
const SHARE: f32 = 0.76;

#[derive(Default)]
pub(super) struct Veil {
    pub face: Option<Face>,
    guest: Guest,
}

/// The whole tile, in its own points.
pub(super) fn points(lens: &Lens) -> egui::Rect {
    let side = (lens.size.min_element() as f32 / lens.scale * SHARE).round();
    egui::Rect::from_min_size(egui::Pos2::ZERO, egui::Vec2::splat(side))
}

pub(crate) fn draw(
    (mut dive, mut scene, mut cache): (ResMut<Dive>, ResMut<Scene>, ResMut<RowCache>),
    (painter, preferences, waker): (Res<Painter>, Res<Preferences>, Res<Waker>),
    (items, faces): (Items, Query<&CardFace>),
) {
    let Some(dive) = &mut dive.under_way else { return };
    let share = |seconds: f64| egui::emath::easing::cubic_out((dive.seconds / seconds).min(1.0) as f32);
    let (growth, opacity) = match dive.phase {
        Phase::Growing => (share(GROWING_SECONDS), 1.0),
        Phase::Arriving | Phase::Returning => (1.0, 1.0),
        Phase::Fading => (1.0, 1.0 - share(FADING_SECONDS)),
        Phase::Watching => return dive.veil.face = None,
        Phase::Rising => (1.0, (dive.seconds / RISING_SECONDS * 2.5 - 1.5).clamp(0.0, 1.0) as f32),
        Phase::Shrinking => (1.0 - share(GROWING_SECONDS), 1.0),
    };
    let (lens, size) = (scene.lens, Vec2::splat(points(&scene.lens).width()));
    let face = dive.veil.face.take().unwrap_or_else(|| {
        let (id, theme) = (Entity::PLACEHOLDER, preferences.theme);
        let job = Job { id, theme, size, pixels_per_point: lens.scale, slanted: true, seat: None };
        let painted = painter.paint(&mut scene, job, |ui| {
            let mut pictures = Vec::new();
            dive.veil.guest.draw((&mut cache, &waker), &mut pictures, |stage| dive.walk.paint(ui, stage));
            (Rect::from_corners(Vec2::ZERO, size), pictures)
        });
        Face::Sheet(painted.sheet, painted.region)
    });
    // Its floor plan may be among what is still being made.
    dive.veil.face = (!cache.is_busy() || !matches!(dive.phase, Phase::Growing | Phase::Rising)).then(|| face.clone());

    let whole = Rect::from_center_size(lens.size.as_vec2() / 2.0, size * lens.scale);
    let on_card = || {
        let ((board, slot), spot) = (items.slot_of(dive.card)?, faces.get(dive.card).ok()?.state.spot?);
        let plane = slot_to_canvas(&board.to_canvas(), slot);
        let pixel = |at: egui::Pos2| lens.project(plane.transform_point3([at.x.into(), at.y.into(), 0.0].into()));
        Some(Rect::from_corners(pixel(spot.min)?, pixel(spot.max)?))
    };
    let small = on_card().unwrap_or(whole);
    let rect = Rect { min: small.min.lerp(whole.min, growth), max: small.max.lerp(whole.max, growth) };
    let Face::Sheet(sheet, region) = face else { return };
    let face = Face::Sheet(sheet, Rect { min: rect.min, max: rect.min + region.max * rect.size() / size });
    let ground = Quad { fill: preferences.palette().ground, ..Quad::new(Vec2::splat(-2.0), lens.size.as_vec2() + 4.0) };
    scene.overlays.push(Quad { opacity: opacity * growth, ..ground });
    scene.overlays.push(Quad { face, opacity: opacity * (growth * 4.0).min(1.0), ..Quad::new(rect.min, rect.size()) });
}
