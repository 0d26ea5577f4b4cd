//! Everything that a person can ask for, with its name and its key.

use std::path::PathBuf;

use bevy::{
    input::keyboard::{KeyboardFocusLost, KeyboardInput},
    prelude::{Entity, KeyCode, Local, MessageReader, Res, ResMut},
};
use bevy_egui::helpers::{bevy_to_egui_key, bevy_to_egui_physical_key};
use canvas_model::{Action as Step, Align, Command, Item, Placement, WorkerOrder, WorldId, WorldLook};
use canvas_space::{Aspect, CameraMove, Viewport};
use egui::{Key, KeyboardShortcut, Modifiers};

use crate::{Asked, Shell, saving::Saving};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    NewEpisode,
    OpenDialog,
    Open(PathBuf),
    /// Opens a file that is on the canvas again, in another of its readings.
    Reread(PathBuf, String),
    Palette,
    Shortcuts,
    Undo,
    Redo,
    CloseSelection,
    Quit,
    FitAll,
    View(Aspect),
    Measure,
    Slice,
    ClipBox,
    SaveSelection,
    CompareSelection,

    FocusSelection,
    Follow,
    AgentEye,
    Back,
    PlayPause,
    StepBack,
    StepForward,
    ToStart,
    ToEnd,
    Slower,
    Faster,
    Loop,
    Drive,
    StepOnce,
    NextEpisode,
    ToggleTheme,
    ToggleOutline,
    ToggleInspector,
    Act(Step),
    Select(Entity),
    /// Beside what is selected.
    SelectAlso(Entity),
    Save(Box<Saving>),
    Send(Box<Command>),
    Hint(&'static str),
    Focus(Entity),
    Fly(CameraMove),
    Restore(String),
    Order(String, WorkerOrder),
    /// Frames a world with its boards, and puts it on the timeline.
    Visit(WorldId),
    Seek(u64),
    SetSpeed(f64),
    SetAlignment(Align),
    SetLook(WorldId, WorldLook),
    Place(Item, Placement),
}

pub(crate) struct Named {
    pub action: Action,
    pub name: &'static str,
    pub shortcut: KeyboardShortcut,
}

const fn key(key: Key, name: &'static str, action: Action) -> Named {
    Named { action, name, shortcut: KeyboardShortcut::new(Modifiers::NONE, key) }
}

/// With Cmd on a Mac, and Ctrl elsewhere.
const fn command(key: Key, name: &'static str, action: Action) -> Named {
    Named { action, name, shortcut: KeyboardShortcut::new(Modifiers::COMMAND, key) }
}

const ERASE: Key = if cfg!(target_os = "macos") { Key::Backspace } else { Key::Delete };

pub(crate) const ACTIONS: &[Named] = &[
    command(Key::N, "New episode", Action::NewEpisode),
    command(Key::O, "Open files", Action::OpenDialog),
    command(Key::S, "Save the selected layer", Action::SaveSelection),
    key(Key::Num0, "Fit all", Action::FitAll),
    key(Key::Num1, "View from above", Action::View(Aspect::Top)),
    key(Key::Num2, "View from the front", Action::View(Aspect::Front)),
    key(Key::Num3, "View from the side", Action::View(Aspect::Side)),
    key(Key::X, "Measure with the ruler", Action::Measure),
    key(Key::H, "Slice at a height", Action::Slice),
    key(Key::B, "Clip to a box", Action::ClipBox),
    key(Key::Equals, "Compare two selected trajectories", Action::CompareSelection),
    key(Key::F, "Focus on the selection", Action::FocusSelection),
    key(Key::T, "Follow the agent", Action::Follow),
    key(Key::C, "See through the agent's camera", Action::AgentEye),
    key(Key::Escape, "Fly back, or deselect", Action::Back),
    key(Key::M, "Take or hand back the controls", Action::Drive),
    key(Key::Period, "Take one step of the agent's policy", Action::StepOnce),
    key(Key::R, "Reset: start the next episode", Action::NextEpisode),
    key(Key::Space, "Play or pause", Action::PlayPause),
    key(Key::ArrowLeft, "Step back", Action::StepBack),
    key(Key::ArrowRight, "Step forward", Action::StepForward),
    key(Key::Home, "Go to the start", Action::ToStart),
    key(Key::End, "Go to the end, or back to live", Action::ToEnd),
    key(Key::OpenBracket, "Slower", Action::Slower),
    key(Key::CloseBracket, "Faster", Action::Faster),
    key(Key::L, "Loop", Action::Loop),
    command(Key::Z, "Undo", Action::Undo),
    Named {
        action: Action::Redo,
        name: "Redo",
        shortcut: KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), Key::Z),
    },
    command(ERASE, "Take the selection off the canvas", Action::CloseSelection),
    command(Key::B, "Show or hide the outline", Action::ToggleOutline),
    command(Key::I, "Show or hide the inspector", Action::ToggleInspector),
    command(Key::J, "Switch between dark and light", Action::ToggleTheme),
    command(Key::K, "Search and commands", Action::Palette),
    key(Key::Questionmark, "Keys and gestures", Action::Shortcuts),
    command(Key::Q, "Quit", Action::Quit),
];

/// These come first while a person drives.
const DRIVING: &[(Key, Step)] = &[
    (Key::ArrowUp, Step::MoveForward),
    (Key::ArrowLeft, Step::TurnLeft),
    (Key::ArrowRight, Step::TurnRight),
    (Key::PageUp, Step::LookUp),
    (Key::PageDown, Step::LookDown),
    (Key::Enter, Step::Stop),
];

impl Action {
    /// Holding its key does it again.
    fn repeats(&self) -> bool {
        matches!(self, Self::Act(_) | Self::StepBack | Self::StepForward | Self::Undo | Self::Redo)
    }

    pub fn named(&self) -> Option<&'static Named> {
        ACTIONS.iter().find(|named| named.action == *self)
    }
}

impl Named {
    pub fn keys(&self) -> String {
        let KeyboardShortcut { modifiers, logical_key } = self.shortcut;
        let command = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
        let key = match logical_key {
            Key::ArrowLeft => "←",
            Key::ArrowRight => "→",
            Key::Escape => "Esc",
            other => other.symbol_or_name(),
        };
        [if modifiers.command { command } else { "" }, if modifiers.shift { "Shift+" } else { "" }, key].concat()
    }
}

/// Keys are replayed in order: egui gives each the modifiers of the frame's end, which in a slow frame are already released.
pub(crate) fn read_keys(
    mut presses: MessageReader<KeyboardInput>,
    mut focus_lost: MessageReader<KeyboardFocusLost>,
    mut held: Local<Modifiers>,
    viewport: Res<Viewport>,
    shell: Shell,
    mut asked: ResMut<Asked>,
) {
    if focus_lost.read().count() > 0 {
        *held = Modifiers::NONE;
    }
    for press in presses.read() {
        let down = press.state.is_pressed();
        match press.key_code {
            KeyCode::ShiftLeft | KeyCode::ShiftRight => held.shift = down,
            KeyCode::SuperLeft | KeyCode::SuperRight if cfg!(target_os = "macos") => held.command = down,
            KeyCode::ControlLeft | KeyCode::ControlRight if !cfg!(target_os = "macos") => held.command = down,
            _ if down && !viewport.keyboard_taken => {
                // On a layout without Latin letters, a key counts by its place.
                let Some(key) = bevy_to_egui_key(&press.logical_key).or(bevy_to_egui_physical_key(&press.key_code))
                else {
                    continue;
                };
                let step = DRIVING
                    .iter()
                    .find(|(own, _)| shell.is_driving() && *own == key)
                    .map(|(_, step)| Action::Act(*step));
                let matches = |named: &&Named| {
                    named.shortcut.logical_key == key && held.matches_logically(named.shortcut.modifiers)
                };
                let action = step.or(ACTIONS.iter().rfind(matches).map(|named| named.action.clone()));
                // What is typed after the palette's key is the palette's, even within this frame.
                if !asked.contains(&Action::Palette) {
                    asked.extend(action.filter(|action| !press.repeat || action.repeats()));
                }
            }
            _ => {}
        }
    }
}
