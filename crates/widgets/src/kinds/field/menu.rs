//! The toolbar's menus.

use canvas_field::Key;
use egui::{Align, Layout, Rect, ScrollArea, Sense, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Command, look, viewer::Viewer};
use crate::{
    cards::Stage,
    kinds::graph::parts::{self, ROW},
    text::grouped,
    theme::Palette,
};

const MOST_ROWS: usize = 14;

#[derive(Clone, Copy, PartialEq, Hash, Debug)]
pub enum Subject {
    Sort,
    Group,
    Colour,
    Scene,
}

impl Subject {
    pub fn command(self) -> Command {
        [Command::Sort, Command::Group, Command::Colour, Command::Scene][self as usize]
    }
}

pub struct Menu {
    pub subject: Subject,
    pub button: Rect,
    /// The row that the keys are on, once they have moved.
    cursor: Option<usize>,
}

impl Menu {
    pub fn new(subject: Subject) -> Self {
        Self { subject, button: Rect::ZERO, cursor: None }
    }
}

pub fn caption(key: &Key) -> String {
    match key {
        Key::Id => "Id".into(),
        Key::Scene => "Scene".into(),
        Key::Outcome => "Outcome".into(),
        Key::Metric(name) => look::caption(name),
    }
}

#[derive(Clone, PartialEq)]
enum Pick {
    Key(Option<Key>),
    Scene(Option<String>),
}

struct Entry {
    name: String,
    aside: String,
    pick: Pick,
}

impl Viewer {
    /// With the place of the one that is in force.
    fn entries(&self, subject: Subject) -> (Vec<Entry>, usize) {
        let field = &self.reading.field;
        let keys = |none: Option<&str>, first: &[Key]| {
            let metrics = field.metrics.iter().map(|metric| Key::Metric(metric.name.clone()));
            let keys = first.iter().cloned().chain(metrics).map(|key| (caption(&key), Some(key)));
            let all = none.map(|name| (name.to_owned(), None)).into_iter().chain(keys);
            all.map(|(name, key)| Entry { name, aside: String::new(), pick: Pick::Key(key) }).collect()
        };
        let (entries, chosen): (Vec<_>, _) = match subject {
            Subject::Sort => {
                (keys(Some("As they came"), &[Key::Id, Key::Scene, Key::Outcome]), Pick::Key(self.choice.sort.clone()))
            }
            Subject::Group => {
                (keys(Some("No groups"), &[Key::Outcome, Key::Scene]), Pick::Key(self.choice.group.clone()))
            }
            Subject::Colour => {
                let metric = self.colouring().0.map(|index| Key::Metric(field.metrics[index].name.clone()));
                (keys(None, &[Key::Outcome]), Pick::Key(metric.or(Some(Key::Outcome))))
            }
            Subject::Scene => {
                let mut scenes = Vec::from_iter(field.scenes.iter().filter(|scene| scene.episodes > 0));
                scenes.sort_by_key(|scene| scene.title());
                let all = self.overlay.is_none().then_some(("All scenes", field.tiles.len(), None));
                let each = scenes.into_iter().map(|scene| (scene.title(), scene.episodes, Some(scene.name.clone())));
                let entry = |(name, count, scene): (&str, _, _)| Entry {
                    name: name.into(),
                    aside: grouped(count),
                    pick: Pick::Scene(scene),
                };
                (all.into_iter().chain(each).map(entry).collect(), Pick::Scene(self.choice.scene.clone()))
            }
        };
        let place = entries.iter().position(|entry| entry.pick == chosen).unwrap_or(0);
        (entries, place)
    }

    fn pick(&mut self, pick: Pick) {
        match (self.menu.take().map(|menu| menu.subject), pick) {
            (Some(Subject::Sort), Pick::Key(key)) => (self.choice.sort, self.arranged) = (key, None),
            (Some(Subject::Group), Pick::Key(key)) => self.choice.group = key,
            (_, Pick::Key(key)) => self.colour_by = key,
            (_, Pick::Scene(scene)) => {
                self.choice.scene = scene;
                self.overlay.iter_mut().for_each(|overlay| overlay.forget_storey());
            }
        }
    }

    /// Returns whether an open menu took the command.
    pub(super) fn steer_menu(&mut self, command: Command) -> bool {
        let Some(Menu { subject, cursor, .. }) = self.menu else { return false };
        let (entries, chosen) = self.entries(subject);
        let (cursor, last) = (cursor.unwrap_or(chosen), entries.len().saturating_sub(1));
        let moved = match command {
            Command::Below => (cursor + 1).min(last),
            Command::Above => cursor.saturating_sub(1),
            Command::Replay => {
                entries.into_iter().nth(cursor).into_iter().for_each(|entry| self.pick(entry.pick));
                return true;
            }
            _ => return false,
        };
        self.menu.iter_mut().for_each(|menu| menu.cursor = Some(moved));
        true
    }

    pub(super) fn show_menu(&mut self, ui: &mut Ui, stage: &mut Stage) {
        let Some(Menu { subject, button, cursor }) = self.menu else { return };
        let ((entries, chosen), palette) = (self.entries(subject), Palette::current(ui));
        let size = vec2(240.0, (entries.len().min(MOST_ROWS) as f32 * ROW + 12.0).min(self.room().height()));
        let rect = parts::kept_within(ui, button.left_bottom() + vec2(0.0, 6.0), size);
        let pressed = ui.input(|input| input.pointer.press_origin().filter(|_| input.pointer.any_pressed()));
        let has_keyed =
            ui.input(|input| input.key_pressed(egui::Key::ArrowDown) || input.key_pressed(egui::Key::ArrowUp));
        let ui = &mut parts::floating(ui, &format!("{subject:?}"), rect, 6.0, Layout::top_down(Align::Min));
        let picked = stage.scroll(ui, ScrollArea::vertical(), |ui, _, _| {
            let rows = entries.iter().enumerate().map(|(place, entry)| {
                let tick = (if place == chosen { icon::CHECK } else { "" }, palette.accent);
                let row = parts::row(ui, tick, &entry.name, &entry.aside, cursor == Some(place), Sense::click());
                (has_keyed && cursor == Some(place)).then(|| row.scroll_to_me(None));
                row.clicked().then(|| entry.pick.clone())
            });
            rows.flatten().last()
        });
        let is_left = pressed.is_some_and(|at| !rect.contains(at) && !button.contains(at));
        picked.into_iter().for_each(|pick| self.pick(pick));
        self.menu.take_if(|_| is_left);
        self.menu.is_none().then(|| ui.ctx().request_repaint());
    }
}
