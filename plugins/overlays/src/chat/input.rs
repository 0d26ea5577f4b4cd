//! What the chat reads of the keyboard itself, since egui knows neither what is held nor in which order.

use bevy::{
    input::keyboard::{Key, KeyboardFocusLost, KeyboardInput},
    prelude::*,
    window::PrimaryWindow,
};
use canvas_cards::CardDesk;
use canvas_link::Pace;
use canvas_space::Viewport;

use super::{Chat, Chatting, Page};
use crate::{Asked, Shell, actions::Action};

const TALK_KEY: KeyCode = KeyCode::F8;
pub(super) const HOLD_HINT: &str = "Hold F8, or the microphone, while you speak.";

/// What is typed right after a click on the field is the field's, and not a shortcut or a card's.
pub(crate) fn guard_keys(
    chat: Res<Chat>,
    mouse: Res<ButtonInput<MouseButton>>,
    window: Single<&Window, With<PrimaryWindow>>,
    (mut viewport, mut desk): (ResMut<Viewport>, ResMut<CardDesk>),
) {
    let is_over = |at: Vec2| chat.composer.field.is_some_and(|field| field.contains(at.to_array().into()));
    let is_clicked = mouse.just_pressed(MouseButton::Left) && window.cursor_position().is_some_and(is_over);
    if is_clicked || chat.composer.wants_focus {
        (viewport.keyboard_taken, desk.typing, desk.is_dismissed) = (true, false, true);
    }
}

pub(crate) fn read_keys(
    (mut chat, mut asked, mut pace): (ResMut<Chat>, ResMut<Asked>, ResMut<Pace>),
    (mut presses, mut focus_lost): (MessageReader<KeyboardInput>, MessageReader<KeyboardFocusLost>),
    (keys, mouse): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    window: Single<&Window, With<PrimaryWindow>>,
    shell: Shell,
    (mut is_shifted, mut is_commanded, mut was_pressed): (Local<bool>, Local<bool>, Local<bool>),
) {
    let Chat { session, composer, page, .. } = &mut *chat;
    let is_away = focus_lost.read().count() > 0 || !window.focused;
    *is_shifted &= !is_away;
    *is_commanded &= !is_away;
    composer.shifted_enters.clear();
    composer.chords.clear();
    for press in presses.read() {
        match press.key_code {
            KeyCode::ShiftLeft | KeyCode::ShiftRight => *is_shifted = press.state.is_pressed(),
            KeyCode::SuperLeft | KeyCode::SuperRight | KeyCode::ControlLeft | KeyCode::ControlRight => {
                *is_commanded = press.state.is_pressed();
            }
            KeyCode::Enter | KeyCode::NumpadEnter if press.state.is_pressed() => {
                composer.shifted_enters.push(*is_shifted)
            }
            _ => {
                if let (Key::Character(letter), true) = (&press.logical_key, press.state.is_pressed()) {
                    composer.chords.push((letter.to_string(), *is_commanded));
                }
            }
        }
    }
    if shell.solo.0.is_some() {
        return;
    }
    let is_pressed = keys.pressed(TALK_KEY) || composer.is_button_down && mouse.pressed(MouseButton::Left);
    let is_new = !std::mem::replace(&mut *was_pressed, is_pressed) && is_pressed;
    let is_escaped = keys.just_pressed(KeyCode::Escape);
    let status = &shell.engine.chat;
    if is_escaped {
        session.silence();
    }
    if composer.is_held && (is_away || is_escaped || !is_pressed) {
        session.stop_listening(!is_away && !is_escaped);
        composer.is_held = false;
    } else if is_new && !is_away && (status.can_hear || status.settings.is_empty()) {
        session.listen(composer.about(&shell));
        (composer.is_held, *page, pace.moving) = (true, Page::Talk, true);
        asked.extend((!shell.preferences.chat_shown).then_some(Action::Chat(Chatting::Ask)));
    } else if is_new || keys.just_pressed(TALK_KEY) {
        asked.push(Action::Chat(Chatting::Speak));
    }
}
