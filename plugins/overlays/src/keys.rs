//! The actions that have a name in the palette, and their keys.

use bevy::{
    input::keyboard::{KeyboardFocusLost, KeyboardInput},
    prelude::{KeyCode, Local, MessageReader, Res, ResMut},
};
use canvas_arranging::{Axis, Formation, Side};
use canvas_cards::{CardDesk, DiveWish};
use canvas_model::Action as Step;
use canvas_space::{Aspect, Tool, Viewport};
use egui::{Key, KeyboardShortcut, Modifiers};

use crate::{
    Asked, Shell, actions::Action, card_keys, chat::Chatting, chores::Chore, contrast::Contrasting, dialogs::Wanted,
    exporting::Export, inspector::Inspecting, rendering::Product, touring::Touring,
};

pub(crate) struct Named {
    pub action: Action,
    pub name: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

/// Cmd on a Mac, and Ctrl elsewhere.
const COMMAND: Modifiers = Modifiers::COMMAND;
const BOTH: Modifiers = COMMAND.plus(Modifiers::SHIFT);

const fn with(modifiers: Modifiers, key: Key, name: &'static str, action: Action) -> Named {
    Named { action, name, shortcut: Some(KeyboardShortcut::new(modifiers, key)) }
}

const fn key(key: Key, name: &'static str, action: Action) -> Named {
    with(Modifiers::NONE, key, name, action)
}

const fn command(key: Key, name: &'static str, action: Action) -> Named {
    with(COMMAND, key, name, action)
}

const fn keyless(name: &'static str, action: Action) -> Named {
    Named { action, name, shortcut: None }
}

const fn chore(name: &'static str, chore: Chore) -> Named {
    keyless(name, Action::Chore(chore))
}

const ERASE: Key = if cfg!(target_os = "macos") { Key::Backspace } else { Key::Delete };

pub(crate) const ACTIONS: &[Named] = &[
    command(Key::N, "New episode", Action::NewEpisode),
    with(BOTH, Key::N, "New graph", Action::NewGraph(None)),
    command(Key::O, "Open files", Action::OpenDialog),
    command(Key::S, "Save the board or the selected layer", Action::SaveSelection),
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
    key(Key::Y, "Branch from this step", Action::Dialog(Wanted::Branch)),
    key(Key::Space, "Play or pause", Action::PlayPause),
    key(Key::ArrowLeft, "Step back", Action::StepBack),
    key(Key::ArrowRight, "Step forward", Action::StepForward),
    with(
        Modifiers::SHIFT,
        Key::ArrowLeft,
        "Previous episode of the field or comparison",
        Action::Dive(DiveWish::Turn(false)),
    ),
    with(
        Modifiers::SHIFT,
        Key::ArrowRight,
        "Next episode of the field or comparison",
        Action::Dive(DiveWish::Turn(true)),
    ),
    with(Modifiers::SHIFT, Key::Escape, "Back to the field or comparison", Action::Dive(DiveWish::Return)),
    key(Key::Home, "Go to the start", Action::ToStart),
    key(Key::End, "Go to the end, or back to live", Action::ToEnd),
    key(Key::OpenBracket, "Slower", Action::Slower),
    key(Key::CloseBracket, "Faster", Action::Faster),
    key(Key::L, "Loop", Action::Loop),
    key(Key::G, "Go to where two agents parted", Action::Contrast(Contrasting::ToParting)),
    keyless("Close the two agents' world", Action::Contrast(Contrasting::Close)),
    command(Key::Z, "Undo", Action::Undo),
    with(BOTH, Key::Z, "Redo", Action::Redo),
    key(Key::V, "Select with a box", Action::Tool(Tool::Select)),
    command(Key::A, "Select all", Action::Chore(Chore::SelectAll)),
    key(Key::N, "Add a note", Action::Chore(Chore::AddNote)),
    with(Modifiers::SHIFT, Key::L, "Draw an arrow", Action::Tool(Tool::Arrow)),
    command(Key::C, "Copy", Action::Chore(Chore::Copy)),
    command(Key::V, "Paste", Action::Chore(Chore::Paste)),
    command(Key::D, "Duplicate", Action::Chore(Chore::Duplicate)),
    command(Key::G, "Group", Action::Chore(Chore::Group)),
    with(BOTH, Key::G, "Ungroup", Action::Chore(Chore::Ungroup)),
    command(ERASE, "Take the selection off the canvas", Action::Chore(Chore::Delete)),
    chore("Align left", Chore::Align(Axis::Across, Side::Low)),
    chore("Align centres", Chore::Align(Axis::Across, Side::Middle)),
    chore("Align right", Chore::Align(Axis::Across, Side::High)),
    chore("Align tops", Chore::Align(Axis::Up, Side::High)),
    chore("Align middles", Chore::Align(Axis::Up, Side::Middle)),
    chore("Align bottoms", Chore::Align(Axis::Up, Side::Low)),
    chore("Distribute from left to right", Chore::Distribute(Axis::Across)),
    chore("Distribute from top to bottom", Chore::Distribute(Axis::Up)),
    chore("Lay out as a grid", Chore::Form(Formation::Grid)),
    chore("Lay out as a wall", Chore::Form(Formation::Wall)),
    chore("Lay out as an arc", Chore::Form(Formation::Arc)),
    command(Key::T, "Open a board or a template", Action::Dialog(Wanted::Picker)),
    command(Key::W, "Close the tab", Action::Chore(Chore::CloseTab)),
    command(Key::Tab, "Next tab", Action::Chore(Chore::NextTab(true))),
    with(BOTH, Key::Tab, "Previous tab", Action::Chore(Chore::NextTab(false))),
    with(BOTH, Key::P, "Pop out to a window", Action::Chore(Chore::PopOut)),
    command(Key::R, "Refresh the board now", Action::Chore(Chore::Refresh)),
    with(BOTH, Key::M, "Manage boards", Action::Dialog(Wanted::Manage)),
    with(BOTH, Key::C, "Copy a link to this", Action::Chore(Chore::CopyLink)),
    key(Key::K, "Add a stop to the tour", Action::Tour(Touring::AddStop)),
    with(Modifiers::SHIFT, Key::K, "Show or hide the tour's stops", Action::Tour(Touring::ToggleStrip)),
    key(Key::P, "Play the tour", Action::Tour(Touring::Play)),
    key(Key::PageDown, "Next stop", Action::Tour(Touring::Turn(true))),
    key(Key::PageUp, "Previous stop", Action::Tour(Touring::Turn(false))),
    key(Key::F5, "Present", Action::Tour(Touring::Present)),
    command(Key::E, "Make a picture", Action::Dialog(Wanted::Render(Product::Picture))),
    keyless("Make a video of the episode", Action::Dialog(Wanted::Render(Product::WorldVideo))),
    keyless("Make a video of the tour", Action::Dialog(Wanted::Render(Product::TourVideo))),
    keyless("Make a paper's figure", Action::Dialog(Wanted::Render(Product::Figure))),
    keyless("Take the one-minute tour of Agent Canvas", Action::Tour(Touring::Showcase)),
    keyless("Show usage: tokens, cost and latency", Action::ShowUsage),
    chore("New blank board", Chore::NewBoard),
    chore("Save or rename the board", Chore::Save),
    chore("Pin or unpin the board", Chore::Pin),
    chore("Schedule refreshes", Chore::Schedule),
    chore("Share the board", Chore::Share),
    chore("Earlier versions", Chore::Versions),
    chore("Save the board as a template", Chore::ToTemplate),
    chore("Export the board as PDF", Chore::Export(canvas_export::Format::Pdf)),
    chore("Export the board as HTML", Chore::Export(canvas_export::Format::Html)),
    chore("Export the board as SVG", Chore::Export(canvas_export::Format::Svg)),
    keyless("Export the whole canvas", Action::Export(Export::Canvas)),
    keyless("Show or hide the minimap", Action::ToggleMinimap),
    command(Key::L, "Chat with the assistant", Action::Chat(Chatting::Ask)),
    keyless("Close the chat", Action::Chat(Chatting::Close)),
    keyless("New conversation with the assistant", Action::Chat(Chatting::New)),
    keyless("Talk to an AG-UI agent", Action::Chat(Chatting::Connect)),
    keyless("Stop the assistant", Action::Chat(Chatting::Stop)),
    key(Key::F8, "Hold to speak", Action::Chat(Chatting::Speak)),
    keyless("Speak replies aloud, or do not", Action::Chat(Chatting::ToggleSpeech)),
    command(Key::B, "Show or hide the outline", Action::ToggleOutline),
    with(BOTH, Key::B, "Bookmark this view", Action::Chore(Chore::Bookmark)),
    command(Key::I, "Show or hide Properties", Action::ToggleProperties),
    with(BOTH, Key::I, "Show or hide the inspector", Action::Inspector(Inspecting::Toggle)),
    with(
        Modifiers::SHIFT,
        Key::T,
        "Show or hide thoughts along the path",
        Action::Inspector(Inspecting::ToggleThoughts),
    ),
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

    fn opens_a_field(&self) -> bool {
        matches!(
            self,
            Self::Palette
                | Self::Chat(Chatting::Ask)
                | Self::Dialog(_)
                | Self::Chore(Chore::AddNote | Chore::Bookmark | Chore::Group)
        )
    }

    pub fn named(&self) -> Option<&'static Named> {
        ACTIONS.iter().find(|named| named.action == *self)
    }
}

impl Named {
    pub fn keys(&self) -> String {
        let Some(KeyboardShortcut { modifiers, logical_key }) = self.shortcut else { return String::new() };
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
    (viewport, desk): (Res<Viewport>, Res<CardDesk>),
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
                let Some(key) = card_keys::key_of(press).filter(|key| !card_keys::is_claimed(&desk, *key, *held))
                else {
                    continue;
                };
                let step = DRIVING
                    .iter()
                    .find(|(own, _)| shell.is_driving() && *own == key)
                    .map(|(_, step)| Action::Act(*step));
                let matches = |named: &&Named| {
                    named.shortcut.is_some_and(|own| own.logical_key == key && held.matches_logically(own.modifiers))
                };
                let bare_erase = (key == ERASE && held.is_none()).then_some(Action::Chore(Chore::DeleteGently));
                let action = step.or(bare_erase).or(ACTIONS.iter().rfind(matches).map(|named| named.action.clone()));
                // What is typed after the key that opens a field is that field's, even within this frame.
                if !asked.iter().any(Action::opens_a_field) {
                    asked.extend(action.filter(|action| !press.repeat || action.repeats()));
                }
            }
            _ => {}
        }
    }
}
