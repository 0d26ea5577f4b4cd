use std::borrow::Cow;

use canvas_model::Level;
use egui::{Align2, FontId, Sense, Ui, WidgetInfo, WidgetType, vec2};

use super::{Card, CardState, FeedData, as_text, scroll_area};
use crate::{text, theme::Palette};

const ROW_HEIGHT: f32 = 18.0;

struct Line<'a> {
    seconds: Option<f64>,
    time: String,
    level: Level,
    text: Cow<'a, str>,
}

fn lines<'a>(card: &Card<'a>) -> Result<Vec<Line<'a>>, String> {
    if !card.is_fed() {
        let entries = card.field("entries").as_array().ok_or("A log needs a list of entries")?;
        let lines = entries.iter().map(|entry| Line {
            seconds: None,
            time: as_text(&entry["time"]),
            level: match as_text(&entry["level"]).to_lowercase().as_str() {
                "warn" => Level::Warning,
                name => serde_json::from_value(name.into()).unwrap_or_default(),
            },
            text: as_text(entry.get("text").unwrap_or(entry)).into(),
        });
        return Ok(lines.collect());
    }
    let mut lines = Vec::new();
    for feed in &card.feeds {
        let FeedData::Lines(rows) = &feed.data else {
            return Err(format!("A log needs text layers, and {:?} is not one", feed.path));
        };
        lines.extend(rows.iter().map(|&(seconds, row)| Line {
            seconds: Some(seconds),
            time: String::new(),
            level: row.level,
            text: row.text.as_str().into(),
        }));
    }
    lines.sort_by(|a, b| a.seconds.unwrap_or_default().total_cmp(&b.seconds.unwrap_or_default()));
    Ok(lines)
}

pub(super) fn show(ui: &mut Ui, card: &Card, state: &mut CardState) -> Result<(), String> {
    let (lines, palette) = (lines(card)?, Palette::current(ui));
    // Whole rows only, so that the tail does not leave half a line under the title.
    let height = (ui.available_height() / ROW_HEIGHT).floor().max(1.0) * ROW_HEIGHT;
    let tail = (lines.len() as f32 * ROW_HEIGHT - height).max(0.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = scroll_area(state).max_height(height).vertical_scroll_offset(state.scroll.unwrap_or(tail).min(tail));
    let output = area.show_rows(ui, ROW_HEIGHT, lines.len(), |ui, rows| {
        for line in &lines[rows] {
            let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
            response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, &line.text));
            if response.hovered() && line.seconds.is_some() {
                ui.painter().rect_filled(rect, 4, palette.raised);
            }
            if response.clicked() {
                state.seek = line.seconds;
            }
            let time = line.seconds.map_or_else(|| line.time.clone(), text::clock);
            let font = FontId::proportional(12.0);
            let stamp =
                text::paint_figures(ui.painter(), rect.left_center(), Align2::LEFT_CENTER, &time, font, palette.muted);
            let color = if line.level == Level::Info { palette.text } else { palette.level(line.level) };
            let words = rect.with_min_x(stamp.right() + if time.is_empty() { 0.0 } else { 10.0 });
            text::paint_line(ui.painter(), words, &line.text, FontId::proportional(12.5), color);
        }
    });
    state.keep_scroll(&output, true);
    Ok(())
}
