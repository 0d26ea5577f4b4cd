//! Passes a person's pointer and keys on to a running page.

use canvas_browser::{Button, Input, Modifiers, Session};
use egui::{Event, ImeEvent, Key, MouseWheelUnit, PointerButton, Pos2, Rect, Ui};

const DOUBLE_CLICK_SECONDS: f64 = 0.4;

#[derive(Default)]
pub(super) struct Relay {
    is_over: bool,
    /// Pressed on the page and not yet let go.
    buttons: Vec<Button>,
    keys: Vec<Key>,
    /// When and where the last press was, and which of a series.
    last_press: (f64, Pos2, u8),
}

impl Relay {
    /// The wheel and the keys are the page's only while its card is `focused`.
    pub fn pass_on(&mut self, ui: &Ui, page: Rect, focused: bool, session: &Session) {
        let (events, now) = ui.input(|input| (input.events.clone(), input.time));
        let reach = page.intersect(ui.clip_rect());
        let hold = |held: egui::Modifiers| {
            let modifiers = Modifiers { alt: held.alt, control: held.ctrl, meta: held.mac_cmd, shift: held.shift };
            session.send(Input::Modifiers(modifiers));
        };
        for event in events {
            match event {
                Event::PointerMoved(at) if reach.contains(at) || !self.buttons.is_empty() => {
                    self.is_over = true;
                    session.send(Input::Move((at - page.min).into()));
                }
                Event::PointerMoved(_) | Event::PointerGone if self.is_over => {
                    self.is_over = false;
                    self.buttons
                        .drain(..)
                        .for_each(|button| session.send(Input::Button { button, down: false, clicks: 0 }));
                    session.send(Input::Leave);
                }
                Event::PointerButton { pos, button, pressed, modifiers } => {
                    let button = match button {
                        PointerButton::Primary => Button::Left,
                        PointerButton::Secondary => Button::Right,
                        PointerButton::Middle => Button::Middle,
                        _ => continue,
                    };
                    if !(if pressed { reach.contains(pos) } else { self.buttons.contains(&button) }) {
                        continue;
                    }
                    self.buttons.retain(|held| *held != button);
                    if pressed {
                        let (then, there, clicks) = self.last_press;
                        let follows = now - then < DOUBLE_CLICK_SECONDS && there.distance(pos) < 5.0;
                        self.last_press = (now, pos, if follows { clicks % 3 + 1 } else { 1 });
                        self.buttons.push(button);
                    }
                    self.is_over = true;
                    hold(modifiers);
                    session.send(Input::Move((pos - page.min).into()));
                    session.send(Input::Button { button, down: pressed, clicks: self.last_press.2 });
                }
                _ if !focused => {}
                // With Ctrl or Cmd the wheel zooms the camera.
                Event::MouseWheel { unit, delta, modifiers, .. } if self.is_over && !modifiers.command => {
                    let points = match unit {
                        MouseWheelUnit::Point => 1.0,
                        MouseWheelUnit::Line => 60.0,
                        MouseWheelUnit::Page => page.height(),
                    };
                    hold(modifiers);
                    session.send(Input::Wheel((-delta * points).into()));
                }
                Event::Key { key, pressed, modifiers, .. } => {
                    self.keys.retain(|held| *held != key);
                    self.keys.extend(pressed.then_some(key));
                    hold(modifiers);
                    session.send(Input::Key { code: code(key), down: pressed });
                }
                Event::ModifiersChanged(modifiers) => hold(modifiers),
                Event::Text(text) | Event::Paste(text) | Event::Ime(ImeEvent::Commit(text)) => {
                    session.send(Input::Text(text));
                }
                _ => {}
            }
        }
        if !focused {
            self.keys.drain(..).for_each(|key| session.send(Input::Key { code: code(key), down: false }));
        }
    }
}

/// The DOM's name for a key. Most of egui's are the same.
fn code(key: Key) -> String {
    match key {
        Key::Colon => "Semicolon".into(),
        Key::Pipe => "Backslash".into(),
        Key::Questionmark => "Slash".into(),
        Key::Plus | Key::Equals => "Equal".into(),
        Key::Backtick => "Backquote".into(),
        Key::OpenBracket | Key::OpenCurlyBracket => "BracketLeft".into(),
        Key::CloseBracket | Key::CloseCurlyBracket => "BracketRight".into(),
        _ => match format!("{key:?}") {
            letter if letter.len() == 1 => format!("Key{letter}"),
            name => name.replace("Num", "Digit"),
        },
    }
}
