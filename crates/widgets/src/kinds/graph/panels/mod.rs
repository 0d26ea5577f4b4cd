//! What lies around and over the graph.

mod banners;
mod catalogue;
mod finder;
mod form;
mod menu;
pub mod parts;
mod reports;
mod schema;
mod settings;
mod toolbar;

use egui::{Align, Layout, Rect, ScrollArea, Ui, UiBuilder, vec2};

use super::{
    editor::{Editor, Popup, Tab},
    replay::Moment,
};
use crate::{
    cards::Stage,
    theme::{Palette, RADIUS},
};

const TOOLBAR_HEIGHT: f32 = 44.0;
const CATALOGUE_WIDTH: f32 = 208.0;
pub const SIDE_WIDTH: f32 = 284.0;

/// What the panels leave of the card.
pub fn room(whole: Rect, editor: &Editor) -> Rect {
    let right = if editor.tab.is_some() { SIDE_WIDTH } else { 0.0 };
    let has_catalogue = editor.shows_catalogue == Some(true) && whole.width() - right > 2.0 * CATALOGUE_WIDTH;
    let left = if has_catalogue { CATALOGUE_WIDTH } else { 0.0 };
    Rect::from_min_max(whole.min + vec2(left, TOOLBAR_HEIGHT), whole.max - vec2(right.min(whole.width() - 1.0), 0.0))
}

pub fn show(ui: &mut Ui, editor: &mut Editor, moment: &Moment, stage: &mut Stage) {
    let (whole, palette) = (ui.max_rect(), Palette::current(ui));
    let (room, below) = (room(whole, editor), whole.with_min_y(whole.top() + TOOLBAR_HEIGHT));
    let mut panel = |name: &str, rect: Rect, edge: [egui::Pos2; 2]| {
        ui.painter().rect_filled(rect, 0, palette.card);
        ui.painter().line_segment(edge, (1.0, palette.border));
        let mut panel = ui.new_child(
            UiBuilder::new()
                .id_salt(name)
                .max_rect(rect.shrink(f32::from(RADIUS)))
                .layout(Layout::top_down(Align::Min)),
        );
        panel.set_clip_rect(rect);
        panel
    };
    if room.left() > whole.left() {
        catalogue::show(
            &mut panel("catalogue", below.with_max_x(room.left()), [room.left_top(), room.left_bottom()]),
            editor,
            stage,
        );
    }
    if let Some(tab) = editor.tab {
        side(
            &mut panel("side", below.with_min_x(room.right()), [room.right_top(), room.right_bottom()]),
            tab,
            editor,
            moment,
            stage,
        );
    }
    toolbar::show(
        &mut panel("toolbar", whole.with_max_y(below.top()), [below.left_top(), below.right_top()]),
        editor,
        moment,
    );
    banners::show(ui, room, editor);
    toolbar::zoom(ui, room, editor);
    // The popup is the last that floats.
    match editor.popup.take() {
        Some(Popup::Finder { at, query, cursor, wire }) => finder::show(ui, editor, at, (query, cursor), wire, stage),
        Some(Popup::Menu { at, commands }) => menu::show(ui, editor, at, commands),
        None => {}
    }
}

fn side(ui: &mut Ui, tab: Tab, editor: &mut Editor, moment: &Moment, stage: &mut Stage) {
    let ui = &mut ui.new_child(
        UiBuilder::new()
            .id_salt((tab as u8, editor.only_chosen().filter(|_| tab == Tab::Settings)))
            .max_rect(ui.max_rect().expand2(vec2(4.0, 6.0)).with_min_x(ui.max_rect().left() + 4.0)),
    );
    stage.scroll(ui, ScrollArea::vertical(), |ui, _, stage| {
        ui.set_max_width(SIDE_WIDTH - 26.0);
        ui.add_space(8.0);
        match tab {
            Tab::Settings => settings::show(ui, editor, moment, stage),
            Tab::State => reports::state(ui, editor, moment, stage),
            Tab::Problems => reports::problems(ui, editor),
        }
        ui.add_space(12.0);
    });
}
