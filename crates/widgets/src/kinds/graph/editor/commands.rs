//! What a key, a button or a menu can ask for.

use canvas_graph::{Graph, board::Phase};
use egui::{Event, Key, KeyboardShortcut, Modifiers, Ui, Vec2};
use egui_phosphor::regular as icon;

use super::{
    Editor, Gesture, Hit,
    gestures::{SNAP, snapped},
};
use crate::kinds::graph::plan::Role;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Add,
    Catalogue,
    Copy,
    Cut,
    Paste,
    Duplicate,
    Delete,
    SelectAll,
    Rename,
    Group,
    Ungroup,
    Enter,
    SaveNode,
    Arrange,
    Undo,
    Redo,
    Save,
    SaveAs,
    Play,
    StepFiring,
    StepIteration,
    Stop,
    Reset,
    Breakpoint,
    Hurry,
    Watch,
    Fit,
    ZoomIn,
    ZoomOut,
    ActualSize,
    Grants,
    Back,
}

use Command::*;

const NONE: Modifiers = Modifiers::NONE;
const SHIFT: Modifiers = Modifiers::SHIFT;
const COMMAND: Modifiers = Modifiers::COMMAND;
const BOTH: Modifiers = COMMAND.plus(SHIFT);

/// A command's first key is the one that is shown.
const KEYS: &[(Modifiers, Key, Command)] = &[
    (NONE, Key::A, Add),
    (SHIFT, Key::A, Add),
    (NONE, Key::Slash, Add),
    (NONE, Key::C, Catalogue),
    (COMMAND, Key::C, Copy),
    (COMMAND, Key::X, Cut),
    (COMMAND, Key::V, Paste),
    (COMMAND, Key::D, Duplicate),
    (NONE, Key::Delete, Delete),
    (NONE, Key::Backspace, Delete),
    (COMMAND, Key::Delete, Delete),
    (COMMAND, Key::Backspace, Delete),
    (COMMAND, Key::A, SelectAll),
    (NONE, Key::F2, Rename),
    (COMMAND, Key::G, Group),
    (BOTH, Key::G, Ungroup),
    (NONE, Key::Enter, Enter),
    (NONE, Key::L, Arrange),
    (COMMAND, Key::Z, Undo),
    (BOTH, Key::Z, Redo),
    (COMMAND, Key::Y, Redo),
    (COMMAND, Key::S, Save),
    (BOTH, Key::S, SaveAs),
    (NONE, Key::Space, Play),
    (NONE, Key::Period, StepFiring),
    (NONE, Key::N, StepIteration),
    (SHIFT, Key::Space, Stop),
    (NONE, Key::R, Reset),
    (NONE, Key::B, Breakpoint),
    (NONE, Key::W, Watch),
    (NONE, Key::F, Fit),
    (NONE, Key::Equals, ZoomIn),
    (NONE, Key::Plus, ZoomIn),
    (NONE, Key::Minus, ZoomOut),
    (NONE, Key::Num1, ActualSize),
    (NONE, Key::G, Grants),
    (NONE, Key::Escape, Back),
];

const NUDGES: [(Key, Vec2); 4] = [
    (Key::ArrowLeft, Vec2::LEFT),
    (Key::ArrowRight, Vec2::RIGHT),
    (Key::ArrowUp, Vec2::UP),
    (Key::ArrowDown, Vec2::DOWN),
];

pub const MORE: &[&[Command]] = &[&[Save, SaveAs], &[Undo, Redo], &[Arrange, Fit, Grants], &[Watch, Hurry]];

pub fn menu_of(hit: &Hit) -> &'static [&'static [Command]] {
    match hit {
        Hit::Nothing => &[&[Add, Paste], &[SelectAll, Arrange, Fit]],
        Hit::Wire(_) | Hit::Grant(_) => &[&[Delete]],
        _ => &[&[Rename, Breakpoint], &[Group, Enter, Ungroup, SaveNode], &[Copy, Cut, Duplicate, Delete]],
    }
}

impl Command {
    pub fn keys(self) -> String {
        let Some((modifiers, key, _)) = KEYS.iter().find(|(.., own)| *own == self) else { return String::new() };
        let command = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
        [
            if modifiers.command { command } else { "" },
            if modifiers.shift { "Shift+" } else { "" },
            key.symbol_or_name(),
        ]
        .concat()
    }
}

impl Editor {
    /// Its icon and its name.
    pub fn caption(&self, command: Command) -> (&'static str, &'static str) {
        match command {
            Add => (icon::PLUS, "Add a node"),
            Catalogue => (icon::SQUARES_FOUR, "Catalogue"),
            Copy => (icon::COPY, "Copy"),
            Cut => (icon::SCISSORS, "Cut"),
            Paste => (icon::CLIPBOARD, "Paste"),
            Duplicate => (icon::COPY_SIMPLE, "Duplicate"),
            Delete => (icon::TRASH, "Delete"),
            SelectAll => (icon::SELECTION_ALL, "Select all"),
            Rename => (icon::PENCIL_SIMPLE, "Rename"),
            Group => (icon::STACK, "Group into a composite"),
            Ungroup => (icon::SELECTION_SLASH, "Ungroup"),
            Enter => (icon::SIGN_IN, "Go inside"),
            SaveNode => (icon::BOOKMARK_SIMPLE, "Save as a reusable node"),
            Arrange => (icon::MAGIC_WAND, "Arrange"),
            Undo => (icon::ARROW_U_UP_LEFT, "Undo"),
            Redo => (icon::ARROW_U_UP_RIGHT, "Redo"),
            Save => (icon::FLOPPY_DISK, "Save"),
            SaveAs => (icon::FLOPPY_DISK_BACK, "Save as…"),
            Play if self.board().run.phase == Phase::Running => (icon::PAUSE, "Pause"),
            Play if self.board().run.phase == Phase::Paused => (icon::PLAY, "Resume"),
            Play => (icon::PLAY, "Run"),
            StepFiring => (icon::ARROW_LINE_RIGHT, "Fire one node"),
            StepIteration => (icon::REPEAT_ONCE, "Run one iteration"),
            Stop => (icon::STOP, "Stop"),
            Reset => (icon::ARROW_COUNTER_CLOCKWISE, "Reset"),
            Breakpoint => (icon::RECORD, "Set or clear a breakpoint"),
            Hurry if self.board().run.hurried => (icon::PERSON_SIMPLE_WALK, "Run at walking pace"),
            Hurry => (icon::FAST_FORWARD, "Run at full speed"),
            Watch => (icon::GLOBE_SIMPLE, "Watch it with its world"),
            Fit => (icon::CORNERS_OUT, "Fit"),
            ZoomIn => (icon::PLUS, "Zoom in"),
            ZoomOut => (icon::MINUS, "Zoom out"),
            ActualSize => (icon::MAGNIFYING_GLASS, "Zoom to 100%"),
            Grants if self.hides_grants => (icon::DATABASE, "Show access grants"),
            Grants => (icon::DATABASE, "Hide access grants"),
            Back => (icon::ARROW_LEFT, "Back"),
        }
    }

    pub fn can(&self, command: Command) -> bool {
        let (board, plan, has_chosen) = (self.board(), &self.document.plan, !self.chosen.is_empty());
        let is_composite =
            self.only_chosen().and_then(|id| plan.block(id)).is_some_and(|block| block.role == Role::Composite);
        let has_node = || self.chosen.iter().filter_map(|id| plan.block(id)).any(|block| !block.is_container());
        match command {
            Copy => has_chosen,
            Enter => is_composite,
            Watch => board.run.execution.is_some(),
            SelectAll | Fit | ZoomIn | ZoomOut | ActualSize | Grants => true,
            Back => {
                let is_busy = !matches!(self.gesture, Gesture::None) || self.popup.is_some() || self.tab.is_some();
                is_busy || has_chosen || self.chosen_line != Hit::Nothing || !self.document.path.is_empty()
            }
            _ if board.read_only => false,
            Cut | Duplicate => has_chosen,
            Delete => has_chosen || self.chosen_line != Hit::Nothing,
            Paste => self.copied.is_some(),
            Rename => self.chosen.len() == 1,
            Group | Breakpoint => has_node(),
            Ungroup | SaveNode => is_composite,
            Undo => board.can_undo || self.document.is_ahead(),
            Redo => board.can_redo,
            Play | StepFiring | StepIteration => !self.document.root().nodes.is_empty(),
            Stop => matches!(board.run.phase, Phase::Running | Phase::Paused),
            Reset => board.run.phase != Phase::Idle,
            Arrange => !plan.blocks.is_empty(),
            Add | Catalogue | Save | SaveAs | Hurry => true,
        }
    }

    /// With nothing left to back out of, Esc is the window's. So are Space in a recording, and the arrows with nothing chosen.
    pub(super) fn claimed_keys(&self) -> Vec<KeyboardShortcut> {
        let is_claimed = |command: &Command| !matches!(command, Back | Play | Stop) || self.can(*command);
        let nudges = NUDGES.iter().filter(|_| self.can(Cut)).flat_map(|(key, _)| [(NONE, *key), (SHIFT, *key)]);
        let keys =
            KEYS.iter().filter(|(.., command)| is_claimed(command)).map(|(modifiers, key, _)| (*modifiers, *key));
        keys.chain(nudges).map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key)).collect()
    }

    pub(super) fn take_keys(&mut self, ui: &Ui) {
        let has_focus = ui.memory(|memory| memory.focused().is_some()) || egui::Popup::is_any_open(ui.ctx());
        for (index, event) in ui.input(|input| input.events.clone()).into_iter().enumerate() {
            let is_typing = self.was_typing || matches!(self.popup, Some(super::Popup::Finder { .. }));
            let (key, modifiers, repeat) = match event {
                Event::Key { key, modifiers, repeat, pressed: true, .. } => (key, modifiers, repeat),
                Event::Paste(text) if !is_typing => {
                    match Graph::parse(&text).ok().filter(|part| !part.nodes.is_empty() || !part.containers.is_empty())
                    {
                        Some(part) => self.paste(part.to_json(), snapped(self.view.in_graph(self.aim()))),
                        None => self.say("The clipboard holds no nodes"),
                    }
                    continue;
                }
                _ => continue,
            };
            let found = KEYS.iter().rfind(|(own, own_key, _)| *own_key == key && modifiers.matches_logically(*own));
            match found.map(|(.., command)| *command) {
                Some(Back) if is_typing => (self.typing, self.popup) = (None, None),
                Some(command @ (Save | SaveAs)) => self.run(ui, command),
                _ if is_typing || has_focus && !modifiers.command => {}
                // The clipboard's text comes as an event of its own.
                Some(Paste) => {}
                Some(command)
                    if !repeat || matches!(command, Undo | Redo | StepFiring | StepIteration | ZoomIn | ZoomOut) =>
                {
                    self.run(ui, command);
                    if matches!(command, Add | Rename) {
                        // The key is not for the field that it opens.
                        return ui.input_mut(|input| drop(input.events.drain(..=index)));
                    }
                }
                _ => {
                    let nudge = NUDGES.iter().find(|(own, _)| *own == key && self.can(Cut));
                    nudge
                        .into_iter()
                        .for_each(|(_, way)| self.move_chosen(*way * SNAP * if modifiers.shift { 5.0 } else { 1.0 }));
                }
            }
        }
    }
}
