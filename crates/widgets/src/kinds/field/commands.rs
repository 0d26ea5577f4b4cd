//! What a key, a button or the palette can ask of a field.

use canvas_field::Choice;
use canvas_runs::Outcome;
use egui::{Event, Key, KeyboardShortcut, Modifiers, Ui};

use super::{
    grid::PITCH,
    menu::{Menu, Subject},
    tiles::WORDED,
    toolbar,
    viewer::Viewer,
    walk::Walk,
};
use crate::cards::{Intent, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Find,
    Sort,
    Reverse,
    Resort,
    Group,
    Colour,
    Scene,
    Failures,
    All,
    Overlay,
    Storey,
    Replay,
    Next,
    Previous,
    Below,
    Above,
    Fit,
    ZoomIn,
    ZoomOut,
    Back,
    /// From a replay, to the tile with this index.
    ReturnTo(usize),
}

use Command::*;

/// Each with its name and its key.
pub const COMMANDS: &[(Command, &str, Key)] = &[
    (Find, "Find or filter episodes", Key::Slash),
    (Sort, "Sort episodes", Key::S),
    (Reverse, "Reverse the episodes' order", Key::R),
    (Resort, "Sort in the new episodes", Key::N),
    (Group, "Group episodes", Key::G),
    (Colour, "Colour episodes", Key::C),
    (Scene, "Pick a scene", Key::P),
    (Failures, "Show only unsuccessful episodes", Key::U),
    (All, "Show all episodes", Key::A),
    (Overlay, "Overlay a scene's trails, with a heat map", Key::H),
    (Storey, "Next storey of the overlay", Key::T),
    (Replay, "Replay the episode in 3D", Key::Enter),
    (Next, "Choose the next episode", Key::ArrowRight),
    (Previous, "Choose the previous episode", Key::ArrowLeft),
    (Below, "Choose the episode below", Key::ArrowDown),
    (Above, "Choose the episode above", Key::ArrowUp),
    (Fit, "Fit the episodes", Key::F),
    (ZoomIn, "Zoom in on the episodes", Key::Plus),
    (ZoomOut, "Zoom out from the episodes", Key::Minus),
];

const UNLISTED: [(Command, Key); 2] = [(ZoomIn, Key::Equals), (Back, Key::Escape)];

fn keyed() -> impl Iterator<Item = (Command, Key)> {
    COMMANDS.iter().map(|(command, _, key)| (*command, *key)).chain(UNLISTED)
}

impl Command {
    pub fn name(self) -> &'static str {
        COMMANDS.iter().find(|(own, ..)| *own == self).map_or("", |(_, name, _)| name)
    }

    pub fn keys(self) -> String {
        let key = keyed().find(|(own, _)| *own == self).map_or("", |(_, key)| key.symbol_or_name());
        key.replace('⏵', "→").replace('⏴', "←").replace('⏷', "↓").replace('⏶', "↑")
    }
}

impl Viewer {
    /// With nothing left to back out of, Esc is the window's.
    pub(super) fn claimed_keys(&self) -> Vec<KeyboardShortcut> {
        let has_way_back = self.menu.is_some() || self.overlay.is_some() || self.chosen.is_some();
        let keys = keyed().filter(|(command, _)| *command != Back || has_way_back).map(|(_, key)| key);
        keys.flat_map(|key| [Modifiers::NONE, Modifiers::SHIFT].map(|held| KeyboardShortcut::new(held, key))).collect()
    }

    pub(super) fn take_keys(&mut self, ui: &Ui, stage: &mut Stage) {
        for (index, event) in ui.input(|input| input.events.clone()).into_iter().enumerate() {
            let Event::Key { key, modifiers, repeat, pressed: true, .. } = event else { continue };
            let is_ours = !self.was_typing && !modifiers.command;
            let Some((command, _)) = keyed().find(|(_, own)| *own == key && is_ours) else { continue };
            if self.steer_menu(command)
                || repeat && !matches!(command, Next | Previous | Below | Above | ZoomIn | ZoomOut)
            {
                continue;
            }
            // The arrows would otherwise move egui's focus too, and Enter then press a button.
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
            self.run(ui, command, stage);
            self.arrange(&self.reading.clone());
            if command == Find {
                // The key is not for the field that it opens.
                let is_its_own = |event: &Event| matches!(event, Event::Text(text) if text == "/");
                return ui.input_mut(|input| {
                    input.events.drain(..=index);
                    input.events.first().is_some_and(is_its_own).then(|| input.events.remove(0));
                });
            }
        }
    }

    pub(super) fn run(&mut self, ui: &Ui, command: Command, stage: &mut Stage) {
        let (columns, menu) = (self.arrangement.columns() as isize, self.menu.take().map(|menu| menu.subject));
        let mut open = |subject| self.menu = (menu != Some(subject)).then(|| Menu::new(subject));
        match command {
            Find => ui.memory_mut(|memory| memory.request_focus(toolbar::query_id())),
            Sort => open(Subject::Sort),
            Group => open(Subject::Group),
            Colour => open(Subject::Colour),
            Scene => open(Subject::Scene),
            Reverse => self.choice.is_reversed ^= true,
            Resort => self.arranged = None,
            Failures => {
                let failures = Outcome::ALL.into_iter().filter(|outcome| outcome.is_failure()).collect();
                self.choice.outcomes = if self.choice.outcomes == failures { Default::default() } else { failures };
            }
            All => {
                let Choice { sort, is_reversed, group, scene, .. } = std::mem::take(&mut self.choice);
                let scene = scene.filter(|_| self.overlay.is_some());
                self.choice = Choice { sort, is_reversed, group, scene, ..Choice::default() };
            }
            Overlay => self.toggle_overlay(),
            Storey => self.overlay.iter_mut().for_each(|overlay| overlay.go_up()),
            Replay => self.replay(stage),
            Next => self.choose_beside(1),
            Previous => self.choose_beside(-1),
            Below => self.choose_beside(columns),
            Above => self.choose_beside(-columns),
            Fit => self.fit(),
            ZoomIn | ZoomOut => {
                let chosen = self.chosen.and_then(|index| self.rect_of(index)).map(|rect| rect.center());
                let about = chosen.filter(|at| self.room().contains(*at)).unwrap_or(self.room().center());
                self.zoom(ui, if command == ZoomIn { 1.6 } else { 1.0 / 1.6 }, about, stage);
            }
            Back if menu.is_some() || self.chosen.take().is_some() => {}
            Back if self.overlay.is_some() => self.toggle_overlay(),
            Back => {}
            ReturnTo(index) => {
                self.chosen = self.arrangement.position_of(index).map(|_| index);
                let most = (self.closest() * 0.6).max(self.fitting(self.room()).zoom);
                let view = self.revealing(index, 0.0, most).filter(|_| self.is_steered);
                view.into_iter().for_each(|view| self.steer(view));
            }
        }
    }

    fn choose_beside(&mut self, step: isize) {
        let (order, position) =
            (&self.arrangement.order, self.chosen.and_then(|index| self.arrangement.position_of(index)));
        let next = position.map_or(0, |position| position.saturating_add_signed(step).min(order.len() - 1));
        self.chosen = order.get(next).copied();
        let view = self.chosen.and_then(|index| self.revealing(index, 0.0, f32::MAX)).filter(|_| self.is_steered);
        view.into_iter().for_each(|view| self.fly_to(view));
    }

    /// Goes to the episode whose id was typed, or else to the first that matches.
    pub(super) fn choose_found(&mut self) {
        self.arrange(&self.reading.clone());
        let (order, tiles, typed) = (&self.arrangement.order, &self.reading.field.tiles, self.choice.query.trim());
        let named = order.iter().find(|index| tiles[**index].id.eq_ignore_ascii_case(typed));
        self.chosen = named.or(order.first()).copied();
        let view = named.and_then(|index| self.revealing(*index, 1.2 * WORDED / PITCH, f32::MAX));
        view.into_iter().for_each(|view| self.fly_to(view));
    }

    /// An episode that has no recording is shown as closely as it can be, and the side panel says why.
    fn replay(&mut self, stage: &mut Stage) {
        let Some(index) = self.chosen else { return };
        if self.reading.field.tiles[index].recording.is_some() {
            stage.state.intents.extend(Walk::from(self, index).map(Intent::Replay));
        } else if let Some(view) = self.revealing(index, self.closest(), f32::MAX) {
            self.fly_to(view);
        }
    }
}
