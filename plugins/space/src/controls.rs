//! Orbiting, panning and zooming. bevy_panorbit_camera reads wheels, trackpads and touch, and smooths all motion.
//!
//! It works in f32, so each frame it is lent the camera at the origin and at a distance of one,
//! and what it did there is applied to the real one.

use bevy::{
    input::{gestures::PinchGesture, mouse::MouseWheel},
    math::DVec3,
    prelude::*,
    window::PrimaryWindow,
};
use bevy_panorbit_camera::{ActiveCameraData, PanOrbitCamera, TrackpadBehavior};
use canvas_link::Pace;
use canvas_render::Scene;

use crate::{
    CameraMode, Pointer, Rig, Viewport,
    framing::{self, FARTHEST, NEAREST},
    rig::SPREAD,
};

const RADIANS_PER_POINT: f32 = 0.006;
pub const ZOOM_KEYS: [KeyCode; 4] =
    [KeyCode::SuperLeft, KeyCode::SuperRight, KeyCode::ControlLeft, KeyCode::ControlRight];

/// Add this to the window's camera.
pub fn orbit_controls() -> impl Bundle {
    // Drags come from the cursor's positions instead: raw mouse motion is wrong on remote desktops and tablets.
    let unused = MouseButton::Other(u16::MAX);
    let controls = PanOrbitCamera {
        radius: Some(1.0),
        yaw: Some(0.0),
        pitch: Some(0.0),
        initialized: true,
        button_orbit: unused,
        button_pan: unused,
        zoom_lower_limit: 0.25,
        zoom_upper_limit: Some(4.0),
        zoom_sensitivity: 0.8,
        orbit_smoothness: 0.03,
        pan_smoothness: 0.0,

        trackpad_pinch_to_zoom_enabled: true,
        ..default()
    };
    (controls, Projection::from(PerspectiveProjection { fov: SPREAD as f32, ..default() }), Lent::default())
}

#[derive(Component, Default)]
pub(crate) struct Lent {
    angles: Vec2,
    /// The point that stays under the cursor while zooming.
    anchor: Option<DVec3>,
}

pub(crate) fn measure_window(
    window: Single<&Window, With<PrimaryWindow>>,
    camera: Single<Entity, With<PanOrbitCamera>>,
    mut viewport: ResMut<Viewport>,
    mut active: ResMut<ActiveCameraData>,
) {
    // Whoever makes the window a tile knows the whole picture's size.
    if viewport.tile.is_none() {
        (viewport.size, viewport.scale) = (window.physical_size().max(UVec2::ONE), window.scale_factor());
    }
    // Left to find the camera itself, it would drop the first turn of the wheel.
    let size = Some(window.size());
    *active = ActiveCameraData { entity: Some(*camera), viewport_size: size, window_size: size, manual: true };
}

/// Slides the focus along the line of sight to the depth of `point`. The picture stays the same,
/// and the speed of panning and zooming then suits what is being looked at.
fn refocus(rig: &mut Rig, point: DVec3) {
    let pose = framing::pose(&rig.orbit);
    let depth = (pose.position - point).dot(pose.rotation * DVec3::Z);
    if rig.plan.is_none() && rig.mode == CameraMode::Free && (NEAREST..FARTHEST).contains(&depth) {
        (rig.orbit.focus, rig.orbit.radius) = (pose.position - pose.rotation * DVec3::Z * depth, depth);
    }
}

pub(crate) fn lend(
    camera: Single<(&mut PanOrbitCamera, &mut Lent)>,
    mut rig: ResMut<Rig>,
    (pointer, viewport, scene): (Res<Pointer>, Res<Viewport>, Res<Scene>),
    keys: Res<ButtonInput<KeyCode>>,
    (mut wheel, mut pinch): (MessageReader<MouseWheel>, MessageReader<PinchGesture>),
) {
    let (mut controls, mut lent) = camera.into_inner();
    let zooms = wheel.read().count() + pinch.read().count() > 0;
    let taken = if zooms { pointer.position.is_none() || pointer.wheel_taken } else { viewport.pointer_taken };
    controls.enabled = !taken;
    // Trackpads report physical pixels.
    controls.trackpad_sensitivity = viewport.scale.recip();
    // Two fingers pan, and zoom with Cmd or Ctrl.
    let modifier_zoom = ZOOM_KEYS.into_iter().find(|key| keys.pressed(*key)).or(Some(ZOOM_KEYS[0]));
    controls.trackpad_behavior = TrackpadBehavior::BlenderLike { modifier_pan: None, modifier_zoom };
    if let Some(pixel) = pointer.position.filter(|_| zooms && !taken) {
        let (ray, sight) = (scene.lens.ray(pixel), framing::rotation(&rig.orbit) * DVec3::Z);
        let ground = ray.hit_plane(DVec3::ZERO, DVec3::Y).filter(|distance| *distance < 3.0 * rig.orbit.radius);
        let in_air = ground.or(ray.hit_plane(rig.orbit.focus, sight)).map(|distance| ray.at(distance));
        lent.anchor =
            pointer.hit.map(|hit| hit.point).or(in_air).filter(|_| !matches!(rig.mode, CameraMode::Follow(_)));
        lent.anchor.into_iter().for_each(|anchor| refocus(&mut rig, anchor));
    }
    pointer.pivot.into_iter().for_each(|pivot| refocus(&mut rig, pivot));

    // What is left of a gesture must not interrupt a flight that was asked for after it.
    if (rig.is_flying() || rig.next_flight.is_some()) && !zooms {
        controls.target_radius = controls.radius.unwrap_or(1.0);
        (controls.target_yaw, controls.target_pitch) = (controls.yaw.unwrap_or(0.0), controls.pitch.unwrap_or(0.0));
    }
    let behind = Vec2::new(controls.target_yaw, controls.target_pitch)
        - Vec2::new(controls.yaw.unwrap_or(0.0), controls.pitch.unwrap_or(0.0));
    lent.angles = Vec2::new(0.0, rig.orbit.pitch as f32);
    let target = lent.angles + behind + pointer.orbit * Vec2::new(-1.0, 1.0) * RADIANS_PER_POINT / viewport.scale;
    (controls.yaw, controls.pitch) = (Some(lent.angles.x), Some(lent.angles.y));
    (controls.target_yaw, controls.target_pitch) = (target.x, target.y);
    controls.target_radius /= controls.radius.replace(1.0).unwrap_or(1.0);
    (controls.focus, controls.target_focus) = (Vec3::ZERO, Vec3::ZERO);
    // Its pans follow the transform that it last wrote.
    controls.force_update = true;
}

pub(crate) fn take_back(
    camera: Single<(&PanOrbitCamera, &Lent, &Transform)>,
    mut rig: ResMut<Rig>,
    mut pace: ResMut<Pace>,
    (pointer, viewport): (Res<Pointer>, Res<Viewport>),
) {
    let (controls, lent, transform) = *camera;
    let angles = Vec2::new(controls.yaw.unwrap_or(0.0), controls.pitch.unwrap_or(0.0));
    let (turn, zoom) = ((angles - lent.angles).as_dvec2(), f64::from(controls.radius.unwrap_or(1.0)));
    let dragged = pointer.pan * Vec2::new(-1.0, 1.0) * SPREAD as f32 / viewport.size.y as f32;
    let pan = (transform.rotation.inverse() * controls.target_focus + dragged.extend(0.0)).as_dvec3();
    pace.moving |= angles != Vec2::new(controls.target_yaw, controls.target_pitch)
        || controls.radius != Some(controls.target_radius);
    if turn.length() < 1e-6 && zoom == 1.0 && pan == DVec3::ZERO {
        return;
    }
    rig.interrupt();
    if turn.length() >= 1e-6 && matches!(rig.mode, CameraMode::Facing(_)) {
        rig.mode = CameraMode::Free;
    }
    let orbit = &mut rig.orbit;
    let radius = (orbit.radius * zoom).clamp(NEAREST, FARTHEST);
    let anchor = lent.anchor.unwrap_or(orbit.focus);
    orbit.focus = anchor + (orbit.focus - anchor) * (radius / orbit.radius) + framing::rotation(orbit) * pan * radius;
    (orbit.yaw, orbit.pitch, orbit.radius) = (orbit.yaw + turn.x, orbit.pitch + turn.y, radius);
}

/// WASD flies along the line of sight, and Q and E down and up, at a speed that suits the zoom.
pub(crate) fn fly(
    keys: Res<ButtonInput<KeyCode>>,
    (viewport, pointer): (Res<Viewport>, Res<Pointer>),
    mut rig: ResMut<Rig>,
    mut pace: ResMut<Pace>,
) {
    use KeyCode::*;
    let modifiers = [ControlLeft, ControlRight, SuperLeft, SuperRight, AltLeft];
    let is_taken = viewport.keyboard_taken || pointer.open_card.is_some();
    if is_taken || keys.any_pressed(modifiers) || keys.any_just_released(modifiers) {
        return;
    }
    let held = |key| f64::from(u8::from(keys.pressed(key) || keys.just_pressed(key)));
    let along = DVec3::new(held(KeyD) - held(KeyA), 0.0, held(KeyS) - held(KeyW));
    let direction = framing::rotation(&rig.orbit) * along + DVec3::Y * (held(KeyE) - held(KeyQ));
    if direction != DVec3::ZERO {
        rig.interrupt();
        let speed = rig.orbit.radius * if keys.any_pressed([ShiftLeft, ShiftRight]) { 1.6 } else { 0.5 };
        rig.orbit.focus += direction.normalize() * speed * pace.delta;
        (rig.mode, pace.moving) = (CameraMode::Free, true);
    }
}
