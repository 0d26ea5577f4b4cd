//! The key to a chart's series. A click hides or shows one; those that do not fit are a page further on.

use std::{collections::HashSet, sync::Arc};

use egui::{Color32, Galley, Rect, Response, Sense, Ui, WidgetInfo, WidgetType, pos2, vec2};

use super::{LABEL, brief};
use crate::{
    cards::{Stage, print},
    text,
    theme::Palette,
};

const ROW: f32 = 16.0;
pub const DOT_ROOM: f32 = 13.0;
const GAP: f32 = 12.0;
const MORE_ROOM: f32 = 56.0;
/// A name is not cut to less than this.
const SHORTEST: f32 = 110.0;
const MOST_PRINTED_ROWS: usize = 24;

/// A series is known by its name and by which of that name it is, so that it stays hidden as data changes.
pub type Key = (String, usize);

/// The key of each of `names`.
pub fn keys<'a>(names: impl Iterator<Item = &'a String>) -> Vec<Key> {
    let mut seen = std::collections::HashMap::new();
    let mut key = |name: &'a str| (name.into(), *seen.entry(name).and_modify(|count| *count += 1).or_insert(0));
    names.map(|name| key(brief(name))).collect()
}

/// A file has no pages of keys to turn, so it has rows enough for all.
fn printed_rows(keys: usize, width: f32) -> usize {
    let across = ((width - MORE_ROOM) / (DOT_ROOM + SHORTEST + GAP)) as usize;
    keys.div_ceil(across.max(1)).clamp(2, MOST_PRINTED_ROWS)
}

/// How much taller a chart is for those rows.
pub fn printed_growth(keys: usize, width: f32) -> f32 {
    (printed_rows(keys, width) - 2) as f32 * ROW
}

#[derive(Default)]
pub struct Legend {
    hidden: HashSet<Key>,
    page_start: usize,
}

impl Legend {
    /// The indices of those not hidden. An only series has no key to click, so it is always shown.
    pub fn shown(&self, keys: &[Key]) -> Vec<usize> {
        (0..keys.len()).filter(|index| keys.len() == 1 || !self.hidden.contains(&keys[*index])).collect()
    }

    /// In the title's row if all fit there, and else in rows of its own. `entry` gives the words and the colour.
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage, keys: &[Key], entry: impl Fn(usize) -> (String, Color32)) {
        let (palette, width) = (Palette::current(ui), ui.available_width());
        let rows = if ui.available_height() > 150.0 { 2 } else { 1 };
        let rows = if print::is_on(ui) { printed_rows(keys.len(), width) } else { rows };
        let first = if self.page_start < keys.len() { self.page_start } else { 0 };
        let share = (width + GAP) / keys.len().div_ceil(rows) as f32 - DOT_ROOM - GAP;
        let longest = share.max(SHORTEST).min(width - DOT_ROOM - if rows == 1 { 24.0 } else { 0.0 });
        let (mut placed, mut pen, mut row) = (Vec::new(), 0.0, 0);
        for index in first..keys.len() {
            let (words, color) = entry(index);
            let galley = text::line(ui.painter(), &words, LABEL, palette.muted, longest);
            let own = DOT_ROOM + galley.size().x;
            if pen > 0.0 && pen + own > width && row + 1 < rows {
                (pen, row) = (0.0, row + 1);
            }
            let needs_more = row + 1 == rows && (first > 0 || index + 1 < keys.len());
            if pen > 0.0 && pen + own > width + 1.0 - if needs_more { MORE_ROOM } else { 0.0 } {
                break;
            }
            placed.push((index, color, galley, Rect::from_min_size(pos2(pen, row as f32 * ROW), vec2(own, ROW))));
            pen += own + GAP;
        }
        let (next, left_out) = (first + placed.len(), keys.len() - placed.len());
        let room = if row == 0 && left_out == 0 {
            stage.take_header(ui, pen - GAP)
        } else {
            ui.allocate_exact_size(vec2(width, (row + 1) as f32 * ROW), Sense::hover()).0
        };
        for (index, color, galley, rect) in placed {
            self.switch(ui, rect.translate(room.min.to_vec2()), &keys[index], color, galley);
        }
        if left_out > 0 {
            let more = if width - pen > 40.0 { " more" } else { "" };
            let (rect, words) = (
                room.with_min_x(room.left() + pen - 4.0).with_min_y(room.bottom() - ROW),
                format!("+{left_out}{more}"),
            );
            let response = ui.interact(rect, ui.id().with("more"), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, &words));
            let color = if response.hovered() { palette.text } else { palette.accent };
            text::paint_line(ui.painter(), rect.with_max_x(rect.right() + GAP), &words, LABEL, color);
            if response.clicked() {
                self.page_start = next;
                ui.ctx().request_discard("the legend turned a page");
            }
        }
    }

    /// One entry: a dot, hollow while it is hidden, and its words.
    pub fn switch(&mut self, ui: &Ui, rect: Rect, key: &Key, color: Color32, words: Arc<Galley>) -> Response {
        let (palette, response) = (Palette::current(ui), ui.interact(rect, ui.id().with(key), Sense::click()));
        if response.clicked() {
            if !self.hidden.remove(key) {
                self.hidden.insert(key.clone());
            }
            ui.ctx().request_discard("a series was hidden or shown");
        }
        let hidden = self.hidden.contains(key);
        response.widget_info(|| WidgetInfo::selected(WidgetType::Checkbox, true, !hidden, words.text()));
        ui.painter().circle(
            rect.left_center() + vec2(4.0, 0.0),
            3.0,
            if hidden { palette.card } else { color },
            (1.0, color),
        );
        let ink = if response.hovered() { palette.text } else { palette.muted };
        let corner = rect.left_center() + vec2(DOT_ROOM, -words.size().y / 2.0);
        if hidden {
            ui.painter().hline(corner.x..=corner.x + words.size().x, rect.center().y, (1.0, ink));
        }
        ui.painter().galley_with_override_text_color(corner, words, ink);
        response
    }
}
