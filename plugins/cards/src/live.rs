//! Gives the card under the pointer, and the one that was last clicked, their input in their own coordinates.

use std::{collections::VecDeque, time::Instant};

use bevy::{
    input::{
        gestures::PinchGesture,
        mouse::{MouseScrollUnit, MouseWheel},
    },
    prelude::*,
};
use canvas_link::{BoardState, Pace};
use canvas_render::Scene;
use canvas_space::{CardButton, CardOf, Click, Pointer, Rig, ZOOM_KEYS};
use egui::{Event, Key, KeyboardShortcut, Modifiers, PlatformOutput};

use crate::{boards::BoardFace, card::CardFace, easel::slot_to_canvas, zoom};

/// What passes between cards and the window's own egui, which has the keyboard, the clipboard and the cursor.
#[derive(Resource, Default)]
pub struct CardDesk {
    /// The pointer is on a card, so a press may give it the keyboard.
    pub hovering: bool,
    /// The keyboard is a card's, and its events belong in `keys`.
    pub typing: bool,
    /// A panel has taken the keyboard, so the card that was last clicked gives it up.
    pub is_dismissed: bool,
    /// A card fills the window. It hears every key, and the window does not act on these.
    pub open: Option<Vec<KeyboardShortcut>>,
    pub keys: Vec<Event>,
    /// For the field that is open.
    pub told: Vec<canvas_widgets::kinds::field::Command>,
    pub copied: Option<String>,
    pub cursor: egui::CursorIcon,
    /// With its rectangles in the window's logical pixels.
    pub ime: Option<egui::output::IMEOutput>,
}

/// A live card's place at one of the egui contexts that remember hovering, dragging and text being edited.
#[derive(Default)]
pub(crate) struct Seat {
    pub index: usize,
    card: Option<Entity>,
    pub focused: bool,
    pub is_open: bool,
    /// Not yet shown to the card.
    pub events: Vec<Event>,
    /// When they happened, if they have waited. A double click is one however slow the frames.
    pub happened: Option<Instant>,
    /// Clicks wait for a frame, because egui hits widgets where they lay in the pass before. Keys wait behind them.
    waiting: VecDeque<(Instant, Vec<Event>)>,
    at: Option<Vec2>,
    /// As of its last pass.
    pub edits_text: bool,
    pub output: PlatformOutput,
}

#[derive(Resource, Default)]
pub(crate) struct Live {
    seats: [Seat; 2],
    /// The card that a drag began in.
    held: Option<Entity>,
    hovered: Option<Entity>,
    focused: Option<Entity>,
    open: Option<Entity>,
}

impl Live {
    pub fn seat_of(&mut self, card: Entity) -> Option<&mut Seat> {
        self.seats.iter_mut().find(|seat| seat.card == Some(card))
    }

    /// Seats the hovered and the focused card, leaving each where it sits already.
    fn reseat(&mut self) {
        let wanted = [self.focused, self.hovered];
        for card in wanted.into_iter().flatten() {
            let free = self.seats.iter().position(|seat| seat.card.is_none() || !wanted.contains(&seat.card));
            if let Some(index) = free.filter(|_| self.seat_of(card).is_none()) {
                self.seats[index] = Seat { index, card: Some(card), ..default() };
            }
        }
        for seat in &mut self.seats {
            if seat.card.is_some() && !wanted.contains(&seat.card) {
                *seat = Seat::default();
            }
            seat.focused = seat.card.is_some() && seat.card == self.focused;
            seat.is_open = seat.card.is_some() && seat.card == self.open;
        }
    }
}

fn button(at: Vec2, &CardButton { button, is_pressed: pressed, modifiers, .. }: &CardButton) -> [Event; 2] {
    let button = match button {
        MouseButton::Left => egui::PointerButton::Primary,
        MouseButton::Right => egui::PointerButton::Secondary,
        _ => egui::PointerButton::Middle,
    };
    let pos = at.to_array().into();
    [Event::PointerMoved(pos), Event::PointerButton { pos, button, pressed, modifiers }]
}

/// What follows such a key may be meant for a field that it opens or closes, and so for the next pass.
fn ends_a_pass(event: &Event) -> bool {
    matches!(event, Event::Key { key, pressed: true, modifiers, .. } if modifiers.command || matches!(key, Key::Enter | Key::Tab | Key::Escape))
}

type Cards<'w, 's> = (Query<'w, 's, (&'static CardOf, &'static CardFace)>, Query<'w, 's, &'static BoardState>);

/// From a card's points to the canvas, while it can be read.
fn plane((cards, boards): &Cards, card: Entity) -> Option<bevy::math::DAffine3> {
    let (of, _) = cards.get(card).ok()?;
    let board = boards.get(of.board).ok().filter(|board| board.in_view)?;
    Some(slot_to_canvas(&board.to_canvas(), *board.layout.cards.get(of.index)?))
}

/// Runs on last frame's scene, before the camera takes what is left.
pub(crate) fn route_input(
    (mut live, mut desk): (ResMut<Live>, ResMut<CardDesk>),
    (mut pointer, mut pace): (ResMut<Pointer>, ResMut<Pace>),
    (scene, keys, rig): (Res<Scene>, Res<ButtonInput<KeyCode>>, Res<Rig>),
    faces: Query<&BoardFace>,
    all: Cards,
    (mut clicks, mut wheel, mut pinch): (MessageReader<Click>, MessageReader<MouseWheel>, MessageReader<PinchGesture>),
) {
    let live = &mut *live;
    let point = |card: Entity, pixel: Vec2| zoom::point_under(&scene.lens, &plane(&all, card)?, pixel);
    let card_at = |hit: Option<canvas_render::Hit>| hit.map(|hit| hit.owner).filter(|owner| all.0.contains(*owner));
    let mut buttons = Vec::new();
    for click in clicks.read() {
        live.focused = card_at(click.hit);
        let half =
            |is_pressed| CardButton { pixel: click.pixel, button: MouseButton::Left, is_pressed, modifiers: default() };
        buttons.extend(live.focused.into_iter().flat_map(|card| [(card, half(true)), (card, half(false))]));
    }
    for one in std::mem::take(&mut pointer.card_buttons) {
        if one.is_pressed {
            live.held = card_at(scene.pick(one.pixel));
            live.focused = live.held;
        }
        buttons.extend(live.held.map(|card| (card, one)));
        live.held = live.held.filter(|_| one.is_pressed);
    }
    let faced = rig.faced().and_then(|board| Some((all.1.get(board).ok()?, faces.get(board).ok()?)));
    live.open = faced.filter(|(board, _)| board.opened().is_some()).and_then(|(_, face)| Some(face.cards.first()?.1));
    pointer.open_card = live.open;
    let escaped = std::mem::take(&mut desk.is_dismissed)
        || desk.keys.iter().any(|event| matches!(event, Event::Key { key: Key::Escape, pressed: true, .. }));
    live.focused = live.open.or(live.focused.filter(|card| !escaped && plane(&all, *card).is_some()));
    live.hovered = live.held.or(card_at(pointer.hit));
    live.reseat();

    let command = keys.any_pressed(ZOOM_KEYS);
    let modifiers = Modifiers {
        command,
        ctrl: command,
        shift: keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]),
        ..default()
    };
    let turns: Vec<_> = wheel.read().map(|turn| scroll(turn, modifiers, scene.lens.scale)).collect();
    let pinches: Vec<_> = pinch.read().map(|pinch| Event::Zoom(1.0 + pinch.0)).collect();
    (pointer.wheel_taken, pointer.drag_taken, desk.hovering, desk.typing) =
        (false, false, live.hovered.is_some(), false);
    for seat in &mut live.seats {
        let Some((card, (_, face))) = seat.card.and_then(|card| Some((card, all.0.get(card).ok()?))) else { continue };
        // What a card that is out of sight has not taken is dropped.
        let own = buttons.iter().filter(|(own, _)| *own == card);
        let pressed: Vec<_> = own.filter_map(|(_, one)| Some(button(point(card, one.pixel)?, one))).collect();
        let now = Instant::now();
        if seat.is_open {
            // Its widgets have been laid out all along. Each pass gets one press or release.
            seat.waiting.extend(pressed.iter().map(|events| (now, events.to_vec())));
            let mut keys = std::mem::take(&mut desk.keys);
            // A key may act where the pointer is.
            let at = pointer.position.filter(|_| !keys.is_empty() && live.hovered == Some(card));
            keys.splice(
                ..0,
                at.and_then(|pixel| point(card, pixel)).map(|at| Event::PointerMoved(at.to_array().into())),
            );
            seat.waiting.extend(keys.split_inclusive(ends_a_pass).map(|events| (now, events.to_vec())));
        }
        let next = seat.waiting.pop_front();
        (seat.happened, seat.events) = (next.as_ref().map(|(time, _)| *time), next.unwrap_or((now, Vec::new())).1);
        seat.at = seat.at.filter(|_| pressed.is_empty());
        if !pressed.is_empty() && !seat.is_open {
            seat.events.push(pressed[0][0].clone());
            seat.waiting.extend([(now, pressed.concat()), (now, Vec::new())]);
        }
        let at = pointer.position.filter(|_| live.hovered == Some(card)).and_then(|pixel| point(card, pixel));
        // A move after a click would take the click to where the pointer is now.
        let is_clicked = seat.events.iter().any(|event| matches!(event, Event::PointerButton { .. }));
        if seat.waiting.is_empty() && !is_clicked && std::mem::replace(&mut seat.at, at) != at {
            seat.events.push(at.map_or(Event::PointerGone, |at| Event::PointerMoved(at.to_array().into())));
        }
        if seat.focused {
            desk.typing = seat.edits_text || face.state.takes_keys || !seat.waiting.is_empty() && !seat.is_open;
            seat.waiting.back_mut().map_or(&mut seat.events, |(_, events)| events).append(&mut desk.keys);
        }
        pace.moving |= !seat.waiting.is_empty() || is_clicked;
        let Some(at) = at else { continue };
        let is_in = |rects: &[egui::Rect]| rects.iter().any(|rect| rect.contains(at.to_array().into()));
        let zooms = command || !pinches.is_empty();
        pointer.wheel_taken =
            seat.is_open || is_in(if zooms { &face.state.takes_zoom } else { &face.state.takes_wheel });
        pointer.drag_taken = is_in(&face.state.takes_drag);
        seat.events.extend(turns.iter().chain(&pinches).filter(|_| pointer.wheel_taken).cloned());
    }
    desk.keys.clear();
}

pub(crate) fn pass_on(live: Res<Live>, mut desk: ResMut<CardDesk>, mut faces: Query<&mut CardFace>) {
    for command in desk.told.drain(..) {
        live.open.and_then(|card| faces.get_mut(card).ok()).into_iter().for_each(|mut face| face.tell(command));
    }
}

fn scroll(turn: &MouseWheel, modifiers: Modifiers, scale: f32) -> Event {
    let (unit, scale) = match turn.unit {
        MouseScrollUnit::Line => (egui::MouseWheelUnit::Line, 1.0),
        MouseScrollUnit::Pixel => (egui::MouseWheelUnit::Point, scale),
    };
    Event::MouseWheel { unit, delta: egui::vec2(turn.x, turn.y) / scale, phase: egui::TouchPhase::Move, modifiers }
}

/// Hands what live cards asked of the platform to the window.
pub(crate) fn route_output(
    mut live: ResMut<Live>,
    mut desk: ResMut<CardDesk>,
    mut pace: ResMut<Pace>,
    scene: Res<Scene>,
    all: Cards,
) {
    let (live, before) = (&mut *live, (desk.cursor, desk.ime.is_some()));
    (desk.cursor, desk.ime) = (default(), None);
    desk.open = live.open.and_then(|card| all.0.get(card).ok()).map(|(_, face)| face.state.takes_shortcuts.clone());
    for seat in &mut live.seats {
        for command in seat.output.commands.drain(..) {
            match command {
                egui::OutputCommand::CopyText(text) => desk.copied = Some(text),
                // Only a person's click gets here, and only the web is opened.
                egui::OutputCommand::OpenUrl(link)
                    if ["https://", "http://"].iter().any(|web| link.url.starts_with(web)) =>
                {
                    std::thread::spawn(move || webbrowser::open(&link.url));
                }
                _ => {}
            }
        }
        if seat.card == live.hovered {
            desk.cursor = seat.output.cursor_icon;
        }
        if let Some((plane, ime)) =
            seat.card.filter(|_| seat.focused).and_then(|card| plane(&all, card)).zip(seat.output.ime)
        {
            let in_window = |at: egui::Pos2| {
                let pixel = scene.lens.project(plane.transform_point3([at.x.into(), at.y.into(), 0.0].into()));
                egui::Pos2::from((pixel.unwrap_or_default() / scene.lens.scale).to_array())
            };
            let rect = egui::Rect::from_two_pos(in_window(ime.cursor_rect.min), in_window(ime.cursor_rect.max));
            desk.ime = Some(egui::output::IMEOutput { rect, cursor_rect: rect, ..ime });
        }
        desk.typing |= seat.focused && seat.edits_text;
    }
    pace.moving |= desk.copied.is_some() || before != (desk.cursor, desk.ime.is_some());
}
