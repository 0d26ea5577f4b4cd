//! Gives the card under the pointer, and the one that was last clicked, their input in their own coordinates.

use bevy::{
    input::{
        gestures::PinchGesture,
        mouse::{MouseScrollUnit, MouseWheel},
    },
    prelude::*,
};
use canvas_link::{BoardState, Pace};
use canvas_render::Scene;
use canvas_space::{CardOf, Click, Pointer, ZOOM_KEYS};
use egui::{Event, Modifiers, PlatformOutput};

use crate::{card::CardFace, easel::slot_to_canvas, zoom};

/// What passes between cards and the window's own egui, which has the keyboard, the clipboard and the cursor.
#[derive(Resource, Default)]
pub struct CardDesk {
    /// The pointer is on a card, so a press may give it the keyboard.
    pub hovering: bool,
    /// The keyboard is a card's, and its events belong in `keys`.
    pub typing: bool,
    /// A panel has taken the keyboard, so the card that was last clicked gives it up.
    pub is_dismissed: bool,
    pub keys: Vec<Event>,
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
    /// Not yet shown to the card.
    pub events: Vec<Event>,
    /// Clicks wait for a frame, because egui hits widgets where they lay in the pass before. Keys wait behind them.
    waiting: std::collections::VecDeque<Vec<Event>>,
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
        }
    }
}

fn button(at: Vec2, pressed: bool) -> Event {
    Event::PointerButton {
        pos: at.to_array().into(),
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: default(),
    }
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
    (scene, keys): (Res<Scene>, Res<ButtonInput<KeyCode>>),
    all: Cards,
    (mut clicks, mut wheel, mut pinch): (MessageReader<Click>, MessageReader<MouseWheel>, MessageReader<PinchGesture>),
) {
    let live = &mut *live;
    let point = |card: Entity, pixel: Vec2| zoom::point_under(&scene.lens, &plane(&all, card)?, pixel);
    let card_at = |hit: Option<canvas_render::Hit>| hit.map(|hit| hit.owner).filter(|owner| all.0.contains(*owner));
    let mut buttons = Vec::new();
    for click in clicks.read() {
        live.focused = card_at(click.hit);
        buttons.extend(
            live.focused.map(|card| [(card, click.pixel, true), (card, click.pixel, false)]).into_iter().flatten(),
        );
    }
    for (pixel, pressed) in std::mem::take(&mut pointer.card_buttons) {
        if pressed {
            live.held = card_at(scene.pick(pixel));
            live.focused = live.held;
        }
        buttons.extend(live.held.map(|card| (card, pixel, pressed)));
        live.held = live.held.filter(|_| pressed);
    }
    let escaped = std::mem::take(&mut desk.is_dismissed)
        || desk.keys.iter().any(|event| matches!(event, Event::Key { key: egui::Key::Escape, pressed: true, .. }));
    live.focused = live.focused.filter(|card| !escaped && plane(&all, *card).is_some());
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
        seat.events = seat.waiting.pop_front().unwrap_or_default();
        let mut pressed = Vec::new();
        for (_, pixel, down) in buttons.iter().filter(|(own, ..)| *own == card) {
            pressed.extend(
                point(card, *pixel)
                    .into_iter()
                    .flat_map(|at| [Event::PointerMoved(at.to_array().into()), button(at, *down)]),
            );
        }
        if !pressed.is_empty() {
            seat.events.push(pressed[0].clone());
            seat.at = None;
            seat.waiting.extend([pressed, Vec::new()]);
        }
        let at = pointer.position.filter(|_| live.hovered == Some(card)).and_then(|pixel| point(card, pixel));
        if seat.waiting.is_empty() && std::mem::replace(&mut seat.at, at) != at {
            seat.events.push(at.map_or(Event::PointerGone, |at| Event::PointerMoved(at.to_array().into())));
        }
        if seat.focused {
            desk.typing = seat.edits_text || face.state.takes_keys || !seat.waiting.is_empty();
            seat.waiting.back_mut().unwrap_or(&mut seat.events).append(&mut desk.keys);
        }
        pace.moving |= !seat.waiting.is_empty();
        let Some(at) = at else { continue };
        let is_in = |rects: &[egui::Rect]| rects.iter().any(|rect| rect.contains(at.to_array().into()));
        let zooms = command || !pinches.is_empty();
        pointer.wheel_taken = is_in(if zooms { &face.state.takes_zoom } else { &face.state.takes_wheel });
        pointer.drag_taken = is_in(&face.state.takes_drag);
        seat.events.extend(turns.iter().chain(&pinches).filter(|_| pointer.wheel_taken).cloned());
    }
    desk.keys.clear();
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
