//! What the kinds that are lists share: reading their items, and drawing only the rows in sight.

pub mod items;
pub mod outline;
mod row;
mod scroll;

use egui::{Align2, FontId, Rect, Sense, Ui, UiBuilder, WidgetInfo, WidgetType, vec2};

pub use self::{row::*, scroll::Scroll};
use crate::{
    cards::{Stage, print},
    text::{self, counted},
    theme::Palette,
};

/// A list of up to this many rows is measured and drawn whole.
const FEW: usize = 40;
pub const EMPTY_HEIGHT: f32 = 44.0;

/// The height of a list that [`flow`] draws.
pub fn flow_height(count: usize) -> Option<f32> {
    match count {
        0 => Some(EMPTY_HEIGHT),
        1..=FEW => None,
        _ => Some(440.0),
    }
}

/// Draws a short list down the page, and scrolls a long one in the room that is left.
pub fn flow<'a>(ui: &mut Ui, stage: &mut Stage, count: usize, fill: impl Fn(usize, &mut Row<'a>)) {
    if count > FEW {
        let area = ui.available_rect_before_wrap();
        stage.remember(ui.id(), |scroll: &mut Scroll, stage| scroll.show(ui, stage, area, count, fill));
        return;
    }
    whole(ui, count, fill);
}

/// Draws every row, down the page, and returns the one that was clicked.
pub fn whole<'a>(ui: &mut Ui, count: usize, fill: impl Fn(usize, &mut Row<'a>)) -> Option<usize> {
    let (mut rect, mut clicked) = (ui.available_rect_before_wrap(), None);
    rect.set_height(0.0);
    for index in 0..count {
        let mut row = Row::new(ui, rect.width(), 0.0);
        fill(index, &mut row);
        let place = Rect::from_min_size(rect.left_bottom(), vec2(rect.width(), row.height));
        clicked = row.show(ui, index, place).then_some(index).or(clicked);
        rect.max.y = place.bottom();
    }
    ui.allocate_rect(rect, Sense::hover());
    clicked
}

/// For a file: draws rows from the top of `area` on, and says how many are left out. Returns where they end.
pub fn print<'a>(ui: &mut Ui, area: Rect, count: usize, keeps_tail: bool, fill: impl Fn(usize, &mut Row<'a>)) -> f32 {
    let (most, mut top) = (print::most_rows(ui).unwrap_or(count), area.top());
    let first = if keeps_tail { count.saturating_sub(most) } else { 0 };
    if first > 0 {
        top = print::note(ui, top - 4.0, &format!("{} left out", counted(first, "earlier row")));
    }
    for index in first..count {
        let mut row = Row::new(ui, area.width(), 0.0);
        fill(index, &mut row);
        if index - first == most || top + row.height + 3.0 * LINE > ui.clip_rect().bottom() {
            return print::note(ui, top, &format!("{} left out", counted(count - index, "more row")));
        }
        let place = Rect::from_min_size(egui::pos2(area.left(), top), vec2(area.width(), row.height));
        row.show(ui, index, place);
        top = place.bottom();
    }
    ui.expand_to_include_y(top);
    top
}

/// The calm note in the place of a list with nothing in it.
pub fn empty(ui: &mut Ui, area: Rect, note: &str) {
    let color = Palette::current(ui).muted;
    let galley = text::line(ui.painter(), note, FontId::proportional(12.5), color, area.width());
    let rect = Align2::CENTER_CENTER.anchor_size(area.center(), galley.size());
    ui.painter().galley(rect.min, galley, color);
    name(ui, rect, note);
}

/// Tells the accessibility tree of words that were painted.
pub fn name(ui: &Ui, rect: Rect, words: &str) {
    let response = ui.interact(rect, ui.id().with(("name", words)), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, words));
}

/// A `Ui` that takes no room from `ui` and paints only in `area`, and in the margins that a row's shading covers.
pub fn clipped(ui: &mut Ui, area: Rect) -> Ui {
    let mut child = ui.new_child(UiBuilder::new().id_salt("rows").max_rect(area));
    child.shrink_clip_rect(area.expand2(vec2(BLEED, 0.0)));
    child
}

/// About how wide the start of `words` is in the interface's typeface at 12.5 points. Reading has no fonts to ask.
pub fn rough_width(words: &str) -> f32 {
    let width = |letter| match letter {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | '!' | ' ' => 3.7,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' => 4.9,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '—' => 11.8,
        'A'..='Z' => 8.9,
        'a'..='z' | '-' | '_' => 7.4,
        '\u{2190}'.. => 12.8,
        _ => 7.9,
    };
    words.chars().take(200).map(width).sum()
}

/// Many strings in one allocation.
#[derive(Default)]
pub struct Texts {
    all: String,
    ends: Vec<usize>,
}

impl Texts {
    pub fn push(&mut self, text: impl std::fmt::Display) {
        std::fmt::Write::write_fmt(&mut self.all, format_args!("{text}")).ok();
        self.ends.push(self.all.len());
    }

    pub fn get(&self, index: usize) -> &str {
        &self.all[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}
