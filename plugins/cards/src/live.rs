//! Gives the card under the pointer its input, in its own coordinates.

use bevy::{
    input::mouse::{MouseScrollUnit, MouseWheel},
    prelude::*,
};
use canvas_link::{BoardState, Pace};
use canvas_render::Scene;
use canvas_space::{CardOf, Click, Pointer};
use egui::Event;

use crate::{boards::CardFace, zoom};

/// The width of the strip at a scrolling card's right edge where a drag is the scroll bar's, in points.
const SCROLL_BAR: f32 = 22.0;

#[derive(Resource, Default)]
pub(crate) struct Live {
    pub card: Option<Entity>,
    /// Not yet shown to the card.
    pub events: Vec<Event>,
    at: Vec2,
    held: bool,
    /// Clicks wait for a frame: egui hits widgets where they lay in the pass before.
    waiting: Vec<Event>,
}

fn button(at: Vec2, pressed: bool) -> Event {
    Event::PointerButton {
        pos: at.to_array().into(),
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: default(),
    }
}

pub(crate) fn route_input(
    mut live: ResMut<Live>,
    (mut pointer, mut pace): (ResMut<Pointer>, ResMut<Pace>),
    scene: Res<Scene>,
    (cards, boards): (Query<(&CardOf, &CardFace)>, Query<&BoardState>),
    (mut clicks, mut wheel): (MessageReader<Click>, MessageReader<MouseWheel>),
) {
    let live = &mut *live;
    let click = clicks.read().last().filter(|click| click.hit.is_some_and(|hit| cards.contains(hit.owner)));
    let (hit, pixel) = click.map_or((pointer.hit, pointer.position), |click| (click.hit, Some(click.pixel)));
    let busy = pointer.dragging_in_card || live.held || !live.waiting.is_empty();
    let target = if busy && click.is_none() { live.card } else { hit.map(|hit| hit.owner) };
    let found = target.and_then(|entity| {
        let (card, face) = cards.get(entity).ok()?;
        let placed = boards.get(card.board).ok()?;
        let layout = placed.board.layout();
        let slot = *layout.cards.get(card.index)?;
        let at = pixel.and_then(|pixel| zoom::point_under(&scene.lens, &placed.to_canvas(layout.size), pixel));
        Some((entity, face, slot.size, at.map_or(live.at, |at| at - slot.min)))
    });
    let scrolls: Vec<_> = wheel.read().collect();
    let Some((entity, face, size, at)) = found else {
        *live = Live::default();
        (pointer.wheel_taken, pointer.drag_taken) = (false, false);
        return;
    };
    if live.card != Some(entity) {
        *live = Live { card: Some(entity), at: Vec2::NAN, ..default() };
    }
    live.events.append(&mut live.waiting);
    if std::mem::replace(&mut live.at, at) != at {
        live.events.push(Event::PointerMoved(at.to_array().into()));
    }
    if std::mem::replace(&mut live.held, pointer.dragging_in_card) != live.held {
        live.events.push(button(at, live.held));
    }
    if click.is_some() {
        live.waiting.extend([button(at, true), button(at, false)]);
        pace.moving = true;
    }
    if pointer.wheel_taken {
        live.events.extend(scrolls.iter().map(|scroll| Event::MouseWheel {
            unit: if scroll.unit == MouseScrollUnit::Line {
                egui::MouseWheelUnit::Line
            } else {
                egui::MouseWheelUnit::Point
            },
            delta: egui::vec2(scroll.x, scroll.y)
                / if scroll.unit == MouseScrollUnit::Line { 1.0 } else { scene.lens.scale },
            phase: egui::TouchPhase::Move,
            modifiers: default(),
        }));
    }
    pointer.wheel_taken = face.state.overflows;
    pointer.drag_taken = face.state.overflows && at.x > size.x - SCROLL_BAR;
}
