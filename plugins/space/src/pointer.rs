//! Turns presses and moves into clicks, camera drags, and drags that arrange.
//!
//! Events are replayed in order, so a whole gesture inside one slow frame still counts.

use std::time::{Duration, Instant};

use bevy::{
    input::ButtonState,
    math::DVec3,
    prelude::*,
    window::{CursorMoved, PrimaryWindow, WindowEvent},
};
use canvas_render::{Hit, Scene};

use crate::{
    Annotations, CameraMode, Rig, Ruler, Viewport, ZOOM_KEYS,
    arranging::{Hands, Keys},
};

/// In logical pixels.
const DRAG_THRESHOLD: f32 = 4.0;
pub const DOUBLE_CLICK: Duration = Duration::from_millis(450);

#[derive(Resource, Default)]
pub struct Pointer {
    /// In pixels, while it is over the canvas.
    pub position: Option<Vec2>,
    pub hit: Option<Hit>,
    /// Every drag moves the camera, and nothing is clicked.
    pub only_looks: bool,
    /// Nor does a card learn that the pointer is over it.
    pub passes_cards: bool,
    /// Set by a card that scrolls, so that the wheel does not also zoom.
    pub wheel_taken: bool,
    /// Set by a card while the pointer is on something of its own to drag.
    pub drag_taken: bool,
    /// The card that fills the window. Every button is its own.
    pub open_card: Option<Entity>,
    /// The presses and releases of drags that are a card's. The card takes these.
    pub card_buttons: Vec<CardButton>,
    /// This frame's camera drags, in pixels, and the point that one began on.
    pub(crate) orbit: Vec2,
    pub(crate) pan: Vec2,
    pub(crate) pivot: Option<DVec3>,
    pub(crate) is_dragging: bool,
    /// Clicks that are the ruler's, in pixels.
    pub(crate) measured: Vec<Vec2>,
}

#[derive(Clone, Copy, Debug)]
pub struct CardButton {
    pub pixel: Vec2,
    pub button: MouseButton,
    pub is_pressed: bool,
    pub modifiers: egui::Modifiers,
}

#[derive(Message, Clone, Copy, Debug)]
pub struct Click {
    pub pixel: Vec2,
    pub hit: Option<Hit>,
    pub double: bool,
    /// With Shift.
    pub adding: bool,
    /// With Ctrl or Cmd, which reaches into a group.
    pub deep: bool,
}

/// A click with the second button.
#[derive(Message, Clone, Copy, Debug)]
pub struct MenuClick {
    pub pixel: Vec2,
    pub hit: Option<Hit>,
}

#[derive(Clone, Copy, Default)]
enum Gesture {
    #[default]
    None,
    Pressed {
        button: MouseButton,
        at: Vec2,
        hit: Option<Hit>,
    },
    Orbit,
    Pan,
    InCard(MouseButton),
    Arrange,
}

#[derive(Default)]
pub(crate) struct Tracker {
    gesture: Gesture,
    cursor: Option<Vec2>,
    last_click: Option<(Instant, Vec2)>,
}

pub(crate) fn track(
    mut events: MessageReader<WindowEvent>,
    mut tracker: Local<Tracker>,
    (mut pointer, mut hands): (ResMut<Pointer>, Hands),
    (scene, viewport, annotations, rig): (Res<Scene>, Res<Viewport>, Res<Annotations>, Res<Rig>),
    (keys, ruler): (Res<ButtonInput<KeyCode>>, Res<Ruler>),
    (mut clicks, mut menus): (MessageWriter<Click>, MessageWriter<MenuClick>),
    (mouse, window): (Res<ButtonInput<MouseButton>>, Single<&Window, With<PrimaryWindow>>),
) {
    let handles = !pointer.only_looks;
    let pick = |pixel: Vec2| match annotations.placed.iter().find(|(rect, _)| !ruler.on && rect.contains(pixel)) {
        Some(&(_, owner)) => {
            let ray = scene.lens.ray(pixel);
            let distance = ray.hit_plane(DVec3::ZERO, DVec3::Y).unwrap_or(f64::MAX).min(3.0 * rig.orbit.radius);
            Some(Hit::at(owner, &ray, distance))
        }
        None => scene.pick(pixel),
    };
    // In a slow frame, a key may be up again already.
    let is_down = |codes: &[KeyCode]| codes.iter().any(|key| keys.pressed(*key) || keys.just_released(*key));
    let (shift, alt) =
        (is_down(&[KeyCode::ShiftLeft, KeyCode::ShiftRight]), is_down(&[KeyCode::AltLeft, KeyCode::AltRight]));
    let held = Keys { shift, alt, command: is_down(&ZOOM_KEYS) };
    let modifiers = egui::Modifiers { shift, alt, command: held.command, ctrl: held.command, mac_cmd: false };
    hands.tend(tracker.cursor);
    if hands.is_holding() {
        tracker.gesture = Gesture::Arrange;
    }
    (pointer.orbit, pointer.pan, pointer.pivot) = (Vec2::ZERO, Vec2::ZERO, None);
    for event in events.read() {
        match event {
            WindowEvent::CursorLeft(_) if matches!(tracker.gesture, Gesture::None) => tracker.cursor = None,
            WindowEvent::CursorMoved(CursorMoved { position, .. }) => {
                let pixel = *position * window.scale_factor() + viewport.tile.unwrap_or_default().min.as_vec2();
                let mut from = tracker.cursor.replace(pixel).unwrap_or(pixel);
                if let Gesture::Pressed { button, at, hit } = tracker.gesture
                    && at.distance(pixel) > DRAG_THRESHOLD * viewport.scale
                {
                    from = at;
                    let reading = matches!(rig.mode, CameraMode::Facing(_));
                    tracker.gesture = match () {
                        _ if handles && button == MouseButton::Left && !ruler.on && hands.grab(at, hit, held) => {
                            Gesture::Arrange
                        }
                        _ if button == MouseButton::Left && !shift && !reading => Gesture::Orbit,
                        _ => Gesture::Pan,
                    };
                    pointer.pivot = match tracker.gesture {
                        Gesture::Orbit => scene.pick(viewport.size.as_vec2() / 2.0).or(hit).map(|hit| hit.point),
                        Gesture::Pan => hit.map(|hit| hit.point),
                        _ => None,
                    };
                }
                match tracker.gesture {
                    Gesture::Orbit => pointer.orbit += pixel - from,
                    Gesture::Pan => pointer.pan += pixel - from,
                    Gesture::Arrange => hands.drag(pixel, viewport.is_canvas_at(pixel), held),
                    _ => {}
                }
            }
            WindowEvent::MouseButtonInput(input) if input.state == ButtonState::Pressed => {
                if let (Gesture::None, Some(at)) =
                    (tracker.gesture, tracker.cursor.filter(|at| viewport.is_canvas_at(*at)))
                {
                    // The claim was made for where the pointer was a frame ago.
                    let (owner, button) = (pick(at).map(|hit| hit.owner), input.button);
                    let is_claimed =
                        pointer.drag_taken && pointer.hit.map(|hit| hit.owner) == owner && button == MouseButton::Left;
                    let is_open = owner.is_some() && owner == pointer.open_card;
                    tracker.gesture = if handles && (is_claimed || is_open) && !hands.claims(at) {
                        pointer.card_buttons.push(CardButton { pixel: at, button, is_pressed: true, modifiers });
                        Gesture::InCard(button)
                    } else {
                        Gesture::Pressed { button: input.button, at, hit: pick(at) }
                    };
                }
            }
            WindowEvent::MouseButtonInput(_) => match std::mem::take(&mut tracker.gesture) {
                _ if !handles => {}
                Gesture::Pressed { button: MouseButton::Left, at, .. } if ruler.on && scene.board_at(at).is_none() => {
                    pointer.measured.push(at);
                }
                Gesture::Pressed { button: MouseButton::Left, at, hit } => {
                    let is_first_half = |(time, place): (Instant, Vec2)| {
                        time.elapsed() < DOUBLE_CLICK && place.distance(at) < DRAG_THRESHOLD * viewport.scale
                    };
                    let double = tracker.last_click.is_some_and(is_first_half);
                    tracker.last_click = (!double).then(|| (Instant::now(), at));
                    clicks.write(Click { pixel: at, hit, double, adding: held.shift, deep: held.command });
                }
                Gesture::Pressed { button: MouseButton::Right, at, hit } => {
                    _ = menus.write(MenuClick { pixel: at, hit })
                }
                Gesture::InCard(button) => {
                    let release = |pixel| CardButton { pixel, button, is_pressed: false, modifiers };
                    pointer.card_buttons.extend(tracker.cursor.map(release));
                }
                Gesture::Arrange => hands.release(held),
                _ => {}
            },
            _ => {}
        }
    }
    // A panel may hand a layer over in the frame in which it is let go.
    if let Some(pixel) = tracker.cursor.filter(|_| hands.is_holding() && !mouse.pressed(MouseButton::Left)) {
        hands.drag(pixel, viewport.is_canvas_at(pixel), held);
        hands.release(held);
        tracker.gesture = Gesture::None;
    }
    let dragging_in_card = matches!(tracker.gesture, Gesture::InCard(_));
    pointer.position = tracker.cursor.filter(|at| dragging_in_card || viewport.is_canvas_at(*at));
    let hovers = matches!(tracker.gesture, Gesture::None | Gesture::Pressed { .. });
    pointer.is_dragging = !hovers;
    pointer.hit = pointer.position.filter(|_| hovers && !pointer.passes_cards).and_then(pick);
}
