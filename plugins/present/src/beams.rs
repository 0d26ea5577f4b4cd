//! The laser, the spotlight and the blank screen. They are part of the scene, so that a wall has them too.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::{
    input::mouse::MouseWheel,
    prelude::*,
    window::{CursorOptions, PrimaryWindow},
};
use canvas_link::Waker;
use canvas_model::{Beam, Blank};
use canvas_render::{Face, Picture, Quad, Scene};
use canvas_space::Viewport;
use egui::Color32;

use crate::{Plan, Role, Show};

const IDLE: Duration = Duration::from_secs(2);
/// Radii as shares of the picture's shorter side.
const SPOT: f32 = 0.17;
const LASER: f32 = 0.011;
/// The spotlight's picture has this many pixels a side.
const SHADE: u32 = 1024;

#[derive(Resource, Default)]
pub(crate) struct Mouse {
    /// In shares of the window, which stands for the whole of a wall.
    pub place: Option<Vec2>,
    pub is_idle: bool,
    stirred: Option<Instant>,
}

pub(crate) fn follow_mouse(
    window: Single<(&Window, &mut CursorOptions), With<PrimaryWindow>>,
    (mut moves, mut wheel): (MessageReader<CursorMoved>, MessageReader<MouseWheel>),
    (mut mouse, show, plan, waker): (ResMut<Mouse>, Res<Show>, Res<Plan>, Res<Waker>),
) {
    let (window, mut cursor) = window.into_inner();
    if moves.read().count() + wheel.read().count() > 0 {
        mouse.stirred = Some(Instant::now());
    }
    mouse.place = window.cursor_position().map(|place| (place / window.size()).clamp(Vec2::ZERO, Vec2::ONE));
    let left = mouse.stirred.and_then(|time| IDLE.checked_sub(time.elapsed()));
    left.into_iter().for_each(|left| waker.wake_after(left));
    mouse.is_idle = left.is_none();
    let is_replaced = show.standing.is_unattended || show.standing.beam.is_some() && plan.role == Role::Leader;
    let visible = plan.role == Role::Notes || !mouse.is_idle && !is_replaced;
    if cursor.visible != visible {
        cursor.visible = visible;
    }
}

/// Dark but for a hole in the middle, whose radius is this share of a side.
fn shade(hole: f32) -> Arc<Picture> {
    let pixels = image::RgbaImage::from_fn(SHADE, SHADE, |x, y| {
        let out = ((UVec2::new(x, y).as_vec2() + 0.5) / SHADE as f32 - 0.5).length() / hole;
        let edge = ((out - 0.92) / 0.16).clamp(0.0, 1.0);
        image::Rgba([0, 0, 0, (edge * edge * (3.0 - 2.0 * edge) * 185.0) as u8])
    });
    Arc::new(Picture::new(pixels))
}

pub(crate) fn draw(
    (show, viewport): (Res<Show>, Res<Viewport>),
    mut scene: ResMut<Scene>,
    mut made: Local<Option<(f32, Arc<Picture>)>>,
) {
    let size = viewport.size.as_vec2();
    let around = |middle: Vec2, radius: f32| Quad::new(middle - radius, Vec2::splat(2.0 * radius));
    let blank = show.cue.as_ref().map_or(Some(Blank::Black), |cue| cue.standing.blank);
    if let Some(blank) = blank {
        let fill = if blank == Blank::White { Color32::WHITE } else { Color32::BLACK };
        return scene.overlays.push(Quad { fill, ..around(size / 2.0, size.max_element()) });
    }
    let Some((beam, aim)) = show.cue.as_ref().and_then(|cue| cue.standing.beam.zip(cue.aim)) else { return };
    let (middle, unit) = (aim * size, size.min_element());
    if beam == Beam::Spotlight {
        let reach = size.max_element() + 4.0;
        let hole = SPOT * unit / (2.0 * reach);
        made.take_if(|(known, _)| *known != hole);
        let (_, picture) = made.get_or_insert_with(|| (hole, shade(hole)));
        return scene.overlays.push(Quad { face: Face::Picture(picture.clone()), ..around(middle, reach) });
    }
    let (red, core) = (Color32::from_rgb(255, 40, 48), Color32::from_rgb(255, 226, 220));
    let glow = (0..6).map(|ring| (2.6 - 0.27 * ring as f32, red, 0.09));
    for (times, fill, opacity) in glow.chain([(1.0, red, 1.0), (0.42, core, 0.9)]) {
        let radius = (LASER * unit).max(5.0) * times;
        scene.overlays.push(Quad { fill, opacity, radius, ..around(middle, radius) });
    }
}
