//! Shares the keyboard between the window and its cards.

use bevy::{
    input::keyboard::{self, KeyboardFocusLost, KeyboardInput},
    prelude::{ButtonInput, Local, MessageReader, MouseButton, Res, ResMut, Single},
};
use bevy_egui::{
    EguiClipboard, EguiInput,
    helpers::{bevy_to_egui_key, bevy_to_egui_physical_key},
};
use canvas_cards::CardDesk;
use canvas_space::Viewport;
use egui::{Event, Key, Modifiers};

/// On a layout without Latin letters, a key counts by its place.
pub(crate) fn key_of(press: &KeyboardInput) -> Option<Key> {
    bevy_to_egui_key(&press.logical_key).or(bevy_to_egui_physical_key(&press.key_code))
}

/// A card that fills the window has the shortcuts that it names, and all plain letters and digits.
pub(crate) fn is_claimed(desk: &CardDesk, key: Key, held: Modifiers) -> bool {
    desk.open.as_ref().is_some_and(|claims| {
        key.name().len() == 1 && !held.command
            || claims.iter().any(|own| own.logical_key == key && held.matches_exact(own.modifiers))
    })
}

/// While a card is being typed in, the keyboard's events are its alone. So are those that follow a click on a card
/// within one frame, which would otherwise be taken for shortcuts. An open card hears whatever no panel is waiting for.
///
/// The events are made here: bevy_egui gives each key the modifiers of the frame's end, and pastes as if by typing.
pub(crate) fn lend(
    mut input: Single<&mut EguiInput>,
    (mut desk, mut viewport, mut clipboard): (ResMut<CardDesk>, ResMut<Viewport>, ResMut<EguiClipboard>),
    (mut presses, mut focus_lost): (MessageReader<KeyboardInput>, MessageReader<KeyboardFocusLost>),
    mouse: Res<ButtonInput<MouseButton>>,
    mut held: Local<Modifiers>,
) {
    let mut events = Vec::new();
    if focus_lost.read().count() > 0 {
        *held = Modifiers::NONE;
        events.push(Event::ModifiersChanged(*held));
    }
    let is_taken = desk.typing || desk.hovering && desk.open.is_none() && mouse.just_released(MouseButton::Left);
    let is_heard = is_taken || desk.open.is_some() && !viewport.keyboard_taken;
    let mut is_windows = !is_heard;
    for press in presses.read() {
        if hold(&mut held, press) {
            events.push(Event::ModifiersChanged(*held));
        } else if !is_windows {
            events.extend(events_of(press, *held, &mut clipboard));
            // What is typed after one of the window's commands may be for the field that it opens.
            is_windows = !is_taken
                && held.command
                && press.state.is_pressed()
                && key_of(press).is_some_and(|key| !is_claimed(&desk, key, *held));
        }
    }
    if is_heard {
        events.extend(input.events.extract_if(.., |event| matches!(event, Event::Ime(_))));
        input.events.retain(|event| !matches!(event, Event::Key { .. } | Event::Text(_) | Event::Copy | Event::Cut));
    }
    if is_heard || desk.open.is_some() {
        desk.keys.append(&mut events);
    }
    viewport.keyboard_taken |= is_taken;
}

/// Returns whether the key was a modifier.
fn hold(held: &mut Modifiers, press: &KeyboardInput) -> bool {
    let is_mac = cfg!(target_os = "macos");
    match press.logical_key {
        keyboard::Key::Shift => held.shift = press.state.is_pressed(),
        keyboard::Key::Alt => held.alt = press.state.is_pressed(),
        keyboard::Key::Control => held.ctrl = press.state.is_pressed(),
        keyboard::Key::Super if is_mac => held.mac_cmd = press.state.is_pressed(),
        _ => return false,
    }
    held.command = if is_mac { held.mac_cmd } else { held.ctrl };
    true
}

fn events_of(press: &KeyboardInput, modifiers: Modifiers, clipboard: &mut EguiClipboard) -> Vec<Event> {
    let (pressed, key) = (press.state.is_pressed(), key_of(press));
    // Ctrl with Alt stands for AltGr.
    let is_typed = !modifiers.mac_cmd && (!modifiers.ctrl || modifiers.alt);
    let meaning = match (&press.logical_key, key) {
        _ if !pressed => None,
        (keyboard::Key::Character(text), _) if is_typed && !text.contains(char::is_control) => {
            Some(Event::Text(text.to_string()))
        }
        (keyboard::Key::Space, _) if is_typed => Some(Event::Text(" ".into())),
        (_, Some(Key::C)) if modifiers.command => Some(Event::Copy),
        (_, Some(Key::X)) if modifiers.command => Some(Event::Cut),
        (_, Some(Key::V)) if modifiers.command => clipboard.get_text().map(Event::Paste),
        _ => None,
    };
    let physical_key = bevy_to_egui_physical_key(&press.key_code);
    let stroke = key.map(|key| Event::Key { key, physical_key, pressed, repeat: press.repeat, modifiers });
    meaning.into_iter().chain(stroke).collect()
}
