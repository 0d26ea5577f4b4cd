//! The command palette, and the sheet of keys and gestures.

use std::path::PathBuf;

use bevy::prelude::Resource;
use canvas_widgets::{fonts, text, theme::Palette as Colors};
use egui::{Align2, Area, Context, FontId, Id, Key, Modal, Modifiers, RichText, TextEdit, Ui, vec2};

use crate::{
    Shell,
    actions::{ACTIONS, Action},
    controls::{floating_frame, list_row},
};

const LISTED: usize = 10;

const GESTURES: &[(&str, &str)] = &[
    ("Orbit", "Drag"),
    ("Pan", "Right-drag, Shift+drag, two fingers"),
    ("Zoom to the cursor", "Wheel, pinch"),
    ("Fly", "W A S D, Q E; Shift is faster"),
    ("Select", "Click"),
    ("Select a second trajectory", "Shift+click"),
    ("Go to a moment", "Click a trail, chart or log line"),
    ("Read a board", "Double-click it"),
    ("Move a board", "Drag it"),
    ("Zoom a chart", "Click it, then scroll"),
    ("Move a world", "Drag its name"),
    ("Drive", "↑ ← →, Page Up, Page Down, Enter"),
];

#[derive(Resource, Default)]
pub(crate) enum Palette {
    #[default]
    Closed,
    Search {
        query: String,
        cursor: usize,
    },
    Shortcuts,
}

impl Palette {
    pub fn is_open(&self) -> bool {
        !matches!(self, Self::Closed)
    }

    pub fn open_search(&mut self) {
        *self = Self::Search { query: String::new(), cursor: 0 };
    }

    pub fn open_shortcuts(&mut self) {
        *self = Self::Shortcuts;
    }

    pub fn show(&mut self, context: &Context, shell: &Shell, asked: &mut Vec<Action>) {
        if !self.is_open() {
            return;
        }
        let id = Id::new(std::mem::discriminant(self));
        let area =
            Area::new(id).order(egui::Order::Foreground).anchor(Align2::CENTER_TOP, vec2(0.0, 72.0)).fade_in(false);
        let modal = Modal::new(id).area(area).frame(floating_frame(&context.global_style(), 10));
        let shown = modal.show(context, |ui| match self {
            Self::Search { query, cursor } => search(ui, shell, query, cursor),
            _ => (shortcuts(ui), None).1,
        });
        if shown.should_close() || shown.inner.is_some() {
            *self = Self::Closed;
            context.request_repaint();
        }
        asked.extend(shown.inner.into_iter().flatten());
    }
}

/// Each candidate's name, a hint, and what choosing it does.
fn candidates(shell: &Shell, query: &str) -> Vec<(String, String, Vec<Action>)> {
    let go_to = |entity| vec![Action::Select(entity), Action::Focus(entity)];
    let mut all: Vec<_> =
        ACTIONS.iter().map(|named| (named.name.to_owned(), named.keys(), vec![named.action.clone()])).collect();
    all.extend(
        shell.worlds.all().iter().map(|world| (world.state.info.name.clone(), "World".into(), go_to(world.entity))),
    );
    all.extend(shell.items.boards().map(|(entity, placed)| {
        (placed.title().into(), placed.agent.clone().unwrap_or("Board".into()), go_to(entity))
    }));
    let layers = shell.active().into_iter().flat_map(|world| world.tracks());
    all.extend(layers.map(|(entity, track)| {
        (track.spec.key.path.clone(), text::caption(track.spec.key.kind.name()), vec![Action::Select(entity)])
    }));
    let file_name = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    all.extend(
        shell
            .engine
            .recordings
            .iter()
            .map(|path| (file_name(path), "Recording".into(), vec![Action::Open(path.clone())])),
    );
    let words = query.to_lowercase();
    all.retain(|(name, ..)| words.split_whitespace().all(|word| name.to_lowercase().contains(word)));
    let typed = query.trim();
    let path =
        typed.strip_prefix("~/").zip(std::env::home_dir()).map_or(PathBuf::from(typed), |(rest, home)| home.join(rest));
    if let Some(path) = typed.contains(['/', '.']).then(|| std::path::absolute(path).ok()).flatten() {
        all.push((format!("Open {typed}"), "File".into(), vec![Action::Open(path)]));
    }
    all
}

fn search(ui: &mut Ui, shell: &Shell, query: &mut String, cursor: &mut usize) -> Option<Vec<Action>> {
    ui.set_width(480.0);
    let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
        .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
    let field = TextEdit::singleline(query).hint_text("Search commands, worlds and layers, or type a file's path");
    let field = ui.add(
        field.font(FontId::proportional(15.0)).frame(egui::Frame::new().inner_margin(8)).desired_width(f32::INFINITY),
    );
    field.request_focus();
    let found = candidates(shell, query);
    *cursor = if field.changed() { 0 } else { (*cursor + down).saturating_sub(up).min(found.len().saturating_sub(1)) };
    ui.separator();
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut chosen = (enter > 0).then_some(*cursor);
    for (index, (name, hint, _)) in found.iter().enumerate().skip((*cursor + 1).saturating_sub(LISTED)).take(LISTED) {
        let (rect, response) = list_row(ui, 30.0, index == *cursor, name);
        pair(ui, rect.shrink2(vec2(8.0, 0.0)), name, hint);
        chosen = chosen.or(response.clicked().then_some(index));
    }
    if found.is_empty() {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), egui::Sense::hover());
        pair(ui, rect.shrink2(vec2(8.0, 0.0)), "Nothing matches", "");
    }
    Some(found.into_iter().nth(chosen?)?.2)
}

fn pair(ui: &Ui, rect: egui::Rect, name: &str, hint: &str) {
    let colors = Colors::current(ui);
    let hint =
        ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, hint, FontId::proportional(12.0), colors.muted);
    text::paint_line(ui.painter(), rect.with_max_x(hint.left() - 8.0), name, FontId::proportional(13.0), colors.text);
}

fn shortcuts(ui: &mut Ui) {
    let keys = ACTIONS.iter().map(|named| (named.name, named.keys()));
    let rows: Vec<_> = GESTURES.iter().map(|(name, how)| (*name, how.to_string())).chain(keys).collect();
    egui::Frame::new().inner_margin(12).show(ui, |ui| {
        ui.set_width(740.0_f32.min(ui.content_rect().width() - 64.0));
        ui.label(RichText::new("Keys and gestures").font(fonts::strong(16.0)).strong());
        ui.spacing_mut().item_spacing = vec2(40.0, 0.0);
        ui.add_space(4.0);
        let room = ui.content_rect().height() - 160.0;
        egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, |ui| {
            ui.columns(2, |columns| {
                for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(2))) {
                    for (name, how) in rows {
                        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 23.0), egui::Sense::hover());
                        pair(ui, rect, name, how);
                    }
                }
            })
        });
    });
}
