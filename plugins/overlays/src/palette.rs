//! The command palette, and the sheet of keys and gestures.

use bevy::prelude::Resource;
use canvas_widgets::fonts;
use egui::{Align2, Area, Context, Id, Key, Modal, Modifiers, RichText, Ui, vec2};

use crate::{
    Shell,
    actions::Action,
    controls::{floating_frame, hinted_row, paint_pair as pair, search_field},
    keys::ACTIONS,
    search::{self, Found},
};

const LISTED: usize = 10;

const GESTURES: &[(&str, &str)] = &[
    ("Orbit", "Drag"),
    ("Pan", "Right-drag, Shift+drag, two fingers"),
    ("Zoom to the cursor", "Wheel, pinch"),
    ("Fly", "W A S D, Q E; Shift is faster"),
    ("Select", "Click"),
    ("Select more", "Shift+click, Ctrl+drag"),
    ("Select within a group", "Ctrl+click"),
    ("Menu", "Right-click"),
    ("Go to a moment", "Click a trail, chart or log line"),
    ("Read a board", "Double-click it"),
    ("Move a board", "Drag it"),
    ("Move without snapping", "Hold Ctrl while dragging"),
    ("Move a card; copy it", "Drag its top; with Alt"),
    ("Make a card of a layer", "Drag it from the outline"),
    ("Make a card of a section", "Drag its title from the inspector"),
    ("Zoom a chart", "Click it, then scroll"),
    ("Move a world", "Drag its name"),
    ("Drive", "↑ ← →, Page Up, Page Down, Enter"),
];

#[derive(Resource, Default)]
pub(crate) enum Palette {
    #[default]
    Closed,
    Search(Search),
    Shortcuts,
}

#[derive(Default)]
pub(crate) struct Search {
    query: String,
    cursor: usize,
    found: Option<Vec<Found>>,
}

impl Palette {
    pub fn is_open(&self) -> bool {
        !matches!(self, Self::Closed)
    }

    pub fn open_search(&mut self) {
        *self = Self::Search(Search::default());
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
            Self::Search(state) => search(ui, shell, state),
            _ => (shortcuts(ui, shell), None).1,
        });
        if shown.should_close() || shown.inner.is_some() {
            *self = Self::Closed;
            context.request_repaint();
        }
        asked.extend(shown.inner.into_iter().flatten());
    }
}

fn search(ui: &mut Ui, shell: &Shell, state: &mut Search) -> Option<Vec<Action>> {
    let Search { query, cursor, found } = state;
    ui.set_width(560.0_f32.min(ui.content_rect().width() - 64.0));
    let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
        .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
    let field = search_field(ui, query, "Search commands, boards, cards and layers, or type a path or a link");
    found.take_if(|_| field.changed()).inspect(|_| *cursor = 0);
    let found = found.get_or_insert_with(|| search::find(shell, query));
    *cursor = (*cursor + down).saturating_sub(up).min(found.len().saturating_sub(1));
    ui.separator();
    ui.spacing_mut().item_spacing.y = 2.0;
    let mut chosen = (enter > 0).then_some(*cursor);
    for (index, one) in found.iter().enumerate().skip((*cursor + 1).saturating_sub(LISTED)).take(LISTED) {
        let response = hinted_row(ui, index == *cursor, [one.icon, &one.name, &one.hint], 0.0);
        chosen = chosen.or(response.clicked().then_some(index));
    }
    if found.is_empty() {
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 30.0), egui::Sense::hover());
        pair(ui, rect.shrink2(vec2(8.0, 0.0)), "Nothing matches", "");
    }
    Some(found.get(chosen?)?.actions.clone())
}

fn shortcuts(ui: &mut Ui, shell: &Shell) {
    let keys = ACTIONS.iter().filter(|named| named.shortcut.is_some()).map(|named| (named.name, named.keys()));
    let fields = shell.field_commands().map(|command| (command.name(), command.keys()));
    let rows: Vec<_> = fields.chain(GESTURES.iter().map(|(name, how)| (*name, how.to_string()))).chain(keys).collect();
    egui::Frame::new().inner_margin(12).show(ui, |ui| {
        ui.set_width(1120.0_f32.min(ui.content_rect().width() - 64.0));
        ui.label(RichText::new("Keys and gestures").font(fonts::strong(16.0)).strong());
        ui.spacing_mut().item_spacing = vec2(40.0, 0.0);
        ui.add_space(4.0);
        let room = ui.content_rect().height() - 160.0;
        egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).show(ui, |ui| {
            let count = (ui.available_width() as usize / 340).max(1);
            ui.columns(count, |columns| {
                for (ui, rows) in columns.iter_mut().zip(rows.chunks(rows.len().div_ceil(count))) {
                    for (name, how) in rows {
                        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 23.0), egui::Sense::hover());
                        pair(ui, rect, name, how);
                    }
                }
            })
        });
    });
}
