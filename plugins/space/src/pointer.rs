//! Turns presses and moves into clicks, camera drags, and drags of boards and worlds.
//!
//! Events are replayed in order, so a whole gesture inside one slow frame still counts.

use std::time::{Duration, Instant};

use bevy::{
    input::ButtonState,
    math::DVec3,
    prelude::*,
    window::{CursorMoved, WindowEvent},
};
use canvas_link::{BoardState, Edit, Link, Selection, WorldState};
use canvas_model::{Command, Item, Placement};
use canvas_render::{Hit, Scene};

use crate::{Annotations, CameraMode, CardOf, Rig, Ruler, Viewport};

/// In logical pixels.
const DRAG_THRESHOLD: f32 = 4.0;
pub const DOUBLE_CLICK: Duration = Duration::from_millis(450);

#[derive(Resource, Default)]
pub struct Pointer {
    /// In pixels, while it is over the canvas.
    pub position: Option<Vec2>,
    pub hit: Option<Hit>,
    /// Set by a card that scrolls, so that the wheel does not also zoom.
    pub wheel_taken: bool,
    /// Set by a card while the pointer is on something of its own to drag.
    pub drag_taken: bool,
    /// Where the button went down and up in drags that are a card's, in pixels. The card takes these.
    pub card_buttons: Vec<(Vec2, bool)>,
    /// This frame's camera drags, in pixels, and the point that one began on.
    pub(crate) orbit: Vec2,
    pub(crate) pan: Vec2,
    pub(crate) pivot: Option<DVec3>,
    pub(crate) is_dragging: bool,
    /// Clicks that are the ruler's, in pixels.
    pub(crate) measured: Vec<Vec2>,
}

#[derive(Message, Clone, Copy, Debug)]
pub struct Click {
    pub pixel: Vec2,
    pub hit: Option<Hit>,
    pub double: bool,
    /// With Shift.
    pub adding: bool,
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
    InCard,
    /// `grip` is where it was taken hold of.
    Move {
        entity: Entity,
        grip: DVec3,
        from: Placement,
    },
}

#[derive(Default)]
pub(crate) struct Tracker {
    gesture: Gesture,
    cursor: Option<Vec2>,
    last_click: Option<(Instant, Vec2)>,
}

type Placed<'w, 's> = Query<'w, 's, AnyOf<(&'static mut BoardState, &'static mut WorldState)>>;

fn placement<'a>(placed: &'a mut Placed, entity: Entity) -> Option<(Item, &'a mut Placement)> {
    match placed.get_mut(entity).ok()? {
        (Some(board), _) => Some((Item::Board(board.board.id.clone()), &mut board.into_inner().placed.placement)),
        (_, world) => world.map(|world| (Item::World(world.id), &mut world.into_inner().0.placement)),
    }
}

pub(crate) fn track(
    mut events: MessageReader<WindowEvent>,
    mut tracker: Local<Tracker>,
    (mut pointer, mut link, mut selection): (ResMut<Pointer>, ResMut<Link>, ResMut<Selection>),
    (scene, viewport, annotations, rig): (Res<Scene>, Res<Viewport>, Res<Annotations>, Res<Rig>),
    (keys, ruler): (Res<ButtonInput<KeyCode>>, Res<Ruler>),
    (mut placed, parents, cards): (Placed, Query<&ChildOf>, Query<&CardOf>),
    mut clicks: MessageWriter<Click>,
) {
    let pick = |pixel: Vec2| match annotations.placed.iter().find(|(rect, _)| !ruler.on && rect.contains(pixel)) {
        Some(&(_, owner)) => {
            let ray = scene.lens.ray(pixel);
            let distance = ray.hit_plane(DVec3::ZERO, DVec3::Y).unwrap_or(f64::MAX).min(3.0 * rig.orbit.radius);
            Some(Hit::at(owner, &ray, distance))
        }
        None => scene.pick(pixel),
    };
    let shift = keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    // In a slow frame, the key may be up again already.
    let adding = shift || keys.any_just_released([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    (pointer.orbit, pointer.pan, pointer.pivot) = (Vec2::ZERO, Vec2::ZERO, None);
    for event in events.read() {
        match event {
            WindowEvent::CursorLeft(_) if matches!(tracker.gesture, Gesture::None) => tracker.cursor = None,
            WindowEvent::CursorMoved(CursorMoved { position, .. }) => {
                let pixel = *position * viewport.scale;
                let mut from = tracker.cursor.replace(pixel).unwrap_or(pixel);
                if let Gesture::Pressed { button, at, hit } = tracker.gesture
                    && at.distance(pixel) > DRAG_THRESHOLD * viewport.scale
                {
                    from = at;
                    // A board moves by any part. A world moves by its name, or by any part once it is selected.
                    let movable = hit.filter(|_| button == MouseButton::Left && !shift && !ruler.on).and_then(|hit| {
                        let parent = parents.get(hit.owner).ok().map(ChildOf::parent);
                        let entity = parent.filter(|parent| cards.contains(hit.owner) || selection.0 == Some(*parent));
                        let entity = entity.unwrap_or(hit.owner);
                        Some(Gesture::Move { entity, grip: hit.point, from: *placement(&mut placed, entity)?.1 })
                    });
                    let reading = matches!(rig.mode, CameraMode::Facing(_));
                    tracker.gesture = match movable {
                        Some(gesture) if !reading => gesture,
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
                    Gesture::Move { entity, grip, from } => {
                        let offset = drag_offset(&scene, pixel, grip);
                        if let Some(((_, placement), offset)) = placement(&mut placed, entity).zip(offset) {
                            placement.position = from.position + offset;
                        }
                    }
                    _ => {}
                }
            }
            WindowEvent::MouseButtonInput(input) if input.state == ButtonState::Pressed => {
                if let (Gesture::None, Some(at)) =
                    (tracker.gesture, tracker.cursor.filter(|at| viewport.is_canvas_at(*at)))
                {
                    // The claim was made for where the pointer was a frame ago.
                    let is_claimed =
                        pointer.drag_taken && pointer.hit.map(|hit| hit.owner) == pick(at).map(|hit| hit.owner);
                    let in_card = is_claimed && input.button == MouseButton::Left;
                    tracker.gesture = if in_card {
                        pointer.card_buttons.push((at, true));
                        Gesture::InCard
                    } else {
                        Gesture::Pressed { button: input.button, at, hit: pick(at) }
                    };
                }
            }
            WindowEvent::MouseButtonInput(_) => match std::mem::take(&mut tracker.gesture) {
                Gesture::Pressed { button: MouseButton::Left, at, .. } if ruler.on && scene.board_at(at).is_none() => {
                    pointer.measured.push(at);
                }
                Gesture::Pressed { button: MouseButton::Left, at, hit } => {
                    let is_first_half = |(time, place): (Instant, Vec2)| {
                        time.elapsed() < DOUBLE_CLICK && place.distance(at) < DRAG_THRESHOLD * viewport.scale
                    };
                    let double = tracker.last_click.is_some_and(is_first_half);
                    tracker.last_click = (!double).then(|| (Instant::now(), at));
                    clicks.write(Click { pixel: at, hit, double, adding });
                }
                Gesture::InCard => pointer.card_buttons.extend(tracker.cursor.map(|at| (at, false))),
                Gesture::Move { entity, from, .. } => {
                    if let Some((item, placement)) = placement(&mut placed, entity) {
                        let place = |placement| Command::from(canvas_model::Step::place(item.clone(), placement));
                        link.edit(Edit { apply: place(*placement), revert: place(from) });
                        selection.0 = Some(entity);
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }
    let dragging_in_card = matches!(tracker.gesture, Gesture::InCard);
    pointer.position = tracker.cursor.filter(|at| dragging_in_card || viewport.is_canvas_at(*at));
    let hovers = matches!(tracker.gesture, Gesture::None | Gesture::Pressed { .. });
    pointer.is_dragging = !hovers;
    pointer.hit = pointer.position.filter(|_| hovers).and_then(pick);
}

/// How far, on the level, the point `grip` has to go to be under `pixel`.
fn drag_offset(scene: &Scene, pixel: Vec2, grip: DVec3) -> Option<DVec3> {
    let (ray, sight) = (scene.lens.ray(pixel), scene.lens.pose.rotation * DVec3::Z);
    let to_grip = grip - scene.lens.pose.position;
    // Seen edge-on, the level plane would throw things to the horizon.
    let normal = if to_grip.normalize().y.abs() > 0.12 { DVec3::Y } else { sight };
    let distance = ray.hit_plane(grip, normal)?.min(to_grip.length() * 10.0);
    Some((ray.at(distance) - grip).with_y(0.0))
}
