//! What the kinds that show one figure or one state have in common.

mod figure;
mod money;
mod prose;

use canvas_model::Level;
use egui::{Color32, Rect, ScrollArea, Sense, Ui, WidgetInfo, WidgetType, vec2};
use serde_json::Value;

pub(super) use self::{figure::*, money::*, prose::*};
use crate::{
    cards::{Reader, Stage, escaped, fields},
    theme::Palette,
};

/// The height of a simple readout, so that different kinds line up in a row.
pub const USUAL_HEIGHT: f32 = 64.0;
/// Past this a readout scrolls.
pub const TALLEST: f32 = 320.0;

/// Gives `paint` all the room there is, or else `least` points of it that scroll.
pub fn fill(ui: &mut Ui, stage: &mut Stage, least: f32, paint: impl FnOnce(&mut Ui, Rect)) {
    if least <= ui.available_height() + 1.0 {
        let rect = ui.available_rect_before_wrap();
        return paint(ui, rect);
    }
    stage.scroll(ui, ScrollArea::vertical(), |ui, _, _| {
        let rect = ui.allocate_space(vec2(ui.available_width(), least)).1;
        paint(ui, rect);
    });
}

/// Takes a row off the top of `rect`.
pub fn cut(rect: &mut Rect, height: f32) -> Rect {
    let row = rect.with_max_y((rect.top() + height).min(rect.bottom()));
    rect.min.y = row.bottom();
    row
}

/// Puts painted text in the accessibility tree.
pub fn announce(ui: &mut Ui, rect: Rect, words: &str) {
    let response = ui.interact(rect, ui.next_auto_id(), Sense::hover());
    ui.skip_ahead_auto_ids(1);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, shown(words)));
}

pub fn read_level(data: &Value, reader: &mut Reader) -> Option<Level> {
    let level = fields::level(&data["level"]);
    if level.is_none() && !data["level"].is_null() {
        reader.warn(format!(
            "The level {} is not ok, info, warning or error, so it has no colour",
            quoted(&data["level"])
        ));
    }
    level
}

/// The first of `names` as a number, if it is there at all.
pub fn read_number(data: &Value, names: &[&str]) -> Result<Option<f64>, String> {
    let Some(name) = names.iter().find(|name| !data[**name].is_null()) else { return Ok(None) };
    let percent = || data[name].as_str()?.trim().strip_suffix('%').and_then(|bare| fields::number(&bare.into()));
    let number = fields::number(&data[name]).or_else(percent);
    number.map(Some).ok_or_else(|| format!("`{name}` must be a number, not {}", quoted(&data[name])))
}

/// The start of a value, for a message.
pub fn quoted(value: &Value) -> String {
    value.to_string().chars().take(60).collect()
}

/// The parts that are not empty.
pub fn joined(parts: &[&str], between: &str) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
}

/// One line of Markdown: "label: **figure** · note · note".
pub fn summary(label: &str, figure: &str, level: Option<Level>, notes: &[&str]) -> String {
    let figure = if figure.trim().is_empty() { String::new() } else { format!("**{}**", escaped(figure)) };
    let alert = match level {
        Some(Level::Warning) => "(warning)",
        Some(Level::Error) => "(error)",
        _ => "",
    };
    let start = joined(&[&escaped(label), &joined(&[&figure, alert], " ")], ": ");
    joined(&[&start, &escaped(&joined(notes, " · "))], " · ")
}

/// The colour of a bar, an arc or a line: the accent, unless it has a status.
pub fn mark_color(palette: &Palette, level: Option<Level>) -> Color32 {
    level
        .filter(|level| !matches!(level, Level::Debug | Level::Info))
        .map_or(palette.accent, |level| palette.mark(palette.level(level)))
}
