//! A person's pointer and keys, as DevTools events.

use serde_json::json;

use crate::devtools::DevTools;

/// Positions and distances are in CSS pixels.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Move([f32; 2]),
    Leave,
    /// Where the pointer last moved to. `clicks` is 2 for the second of a double click.
    Button {
        button: Button,
        down: bool,
        clicks: u8,
    },
    /// Positive is rightwards and downwards through the page.
    Wheel([f32; 2]),
    /// `code` is the DOM's: `KeyA`, `Digit1`, `ArrowLeft`. What it types follows as `Text`.
    Key {
        code: String,
        down: bool,
    },
    Text(String),
    /// They hold for all that follows.
    Modifiers(Modifiers),
}

/// The numbers are the bits of the DOM's `buttons`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Left = 1,
    Right = 2,
    Middle = 4,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Modifiers {
    pub alt: bool,
    pub control: bool,
    pub meta: bool,
    pub shift: bool,
}

/// The DOM's code, the legacy key code, and the characters without and with Shift on a US keyboard.
const KEYS: &[(&str, u8, &str)] = &[
    ("Backspace", 8, ""),
    ("Tab", 9, ""),
    ("Enter", 13, ""),
    ("Escape", 27, ""),
    ("Space", 32, "  "),
    ("PageUp", 33, ""),
    ("PageDown", 34, ""),
    ("End", 35, ""),
    ("Home", 36, ""),
    ("ArrowLeft", 37, ""),
    ("ArrowUp", 38, ""),
    ("ArrowRight", 39, ""),
    ("ArrowDown", 40, ""),
    ("Delete", 46, ""),
    ("Semicolon", 186, ";:"),
    ("Equal", 187, "=+"),
    ("Comma", 188, ",<"),
    ("Minus", 189, "-_"),
    ("Period", 190, ".>"),
    ("Slash", 191, "/?"),
    ("Backquote", 192, "`~"),
    ("BracketLeft", 219, "[{"),
    ("Backslash", 220, "\\|"),
    ("BracketRight", 221, "]}"),
    ("Quote", 222, "'\""),
];

/// Where the pointer is, and what is held.
#[derive(Default)]
pub(crate) struct Devices {
    at: [f32; 2],
    buttons: u8,
    modifiers: Modifiers,
}

impl Devices {
    pub fn dispatch(&mut self, input: Input, scale: f32, tools: &mut DevTools) {
        let name = |bits: u8| ["left", "right", "middle"].get(bits.trailing_zeros() as usize).unwrap_or(&"none");
        let mut event = match input {
            Input::Modifiers(modifiers) => return self.modifiers = modifiers,
            Input::Text(text) if text.chars().count() > 1 => {
                tools.send("Input.insertText", json!({"text": text}));
                return;
            }
            Input::Text(text) => json!({"type": "char", "text": text, "key": text}),
            Input::Key { code, down } => {
                let (number, key) = self.key(&code);
                let (kind, text) = match (down, code.as_str()) {
                    (true, "Enter") => ("keyDown", "\r"),
                    (true, _) => ("rawKeyDown", ""),
                    (false, _) => ("keyUp", ""),
                };
                json!({"type": kind, "code": code, "key": key, "text": text, "windowsVirtualKeyCode": number})
            }
            Input::Move(_) | Input::Leave => {
                self.at = if let Input::Move(at) = input { at } else { [-9.0; 2] };
                json!({"type": "mouseMoved", "button": name(self.buttons)})
            }
            Input::Button { button, down, clicks } => {
                self.buttons = if down { self.buttons | button as u8 } else { self.buttons & !(button as u8) };
                let kind = if down { "mousePressed" } else { "mouseReleased" };
                json!({"type": kind, "button": name(button as u8), "clickCount": clicks})
            }
            Input::Wheel([x, y]) => json!({"type": "mouseWheel", "deltaX": x * scale, "deltaY": y * scale}),
        };
        let Modifiers { alt, control, meta, shift } = self.modifiers;
        event["modifiers"] = json!(u8::from(alt) | u8::from(control) << 1 | u8::from(meta) << 2 | u8::from(shift) << 3);
        if event["key"].is_null() {
            [event["x"], event["y"]] = self.at.map(|along| json!(along * scale));
            event["buttons"] = json!(self.buttons);
            tools.send("Input.dispatchMouseEvent", event);
        } else {
            tools.send("Input.dispatchKeyEvent", event);
        }
    }

    /// The legacy key code, and the DOM's `key`.
    fn key(&self, code: &str) -> (u8, String) {
        let shift = usize::from(self.modifiers.shift);
        if let Some(letter) = code.strip_prefix("Key").or(code.strip_prefix("Digit")).filter(|rest| rest.len() == 1) {
            return (letter.as_bytes()[0], if shift == 1 { letter.into() } else { letter.to_lowercase() });
        }
        if let Some(name) = ["Shift", "Control", "Alt"].iter().position(|name| code.starts_with(name)) {
            return (16 + name as u8, code.trim_end_matches("Left").trim_end_matches("Right").into());
        }
        let &(_, number, typed) = KEYS.iter().find(|key| key.0 == code).unwrap_or(&("", 0, ""));
        (number, typed.get(shift..=shift).unwrap_or(code).into())
    }
}
