//! The values under the pointer, in a box that stays inside the card.

use egui::{Color32, Pos2, Rect, Sense, StrokeKind, Ui, WidgetInfo, WidgetType, pos2, vec2};

use super::{LABEL, brief, legend::DOT_ROOM};
use crate::{fonts, text, theme::Palette};

const ROW: f32 = 16.0;
const PADDING: egui::Vec2 = vec2(8.0, 5.0);

pub struct Row<'a> {
    pub color: Option<Color32>,
    pub name: &'a str,
    pub value: String,
}

/// How many rows fit under the heading.
pub fn capacity(ui: &Ui) -> usize {
    (((ui.max_rect().height() - 2.0 * PADDING.y) / ROW) as usize).clamp(2, 13) - 1
}

/// `clear` points from `at`, on the side that has more room.
pub fn show(ui: &Ui, at: Pos2, clear: f32, heading: &str, rows: &[Row]) {
    let (painter, palette, bounds) = (ui.painter(), Palette::current(ui), ui.max_rect());
    let widest = (bounds.width() - 2.0 * PADDING.x).min(210.0);
    let head = (!heading.is_empty()).then(|| text::line(painter, heading, LABEL, palette.muted, widest));
    let lay_out = |row: &Row| {
        let value = text::line(painter, &row.value, fonts::strong(11.5), palette.text, widest - DOT_ROOM);
        let taken = DOT_ROOM + value.size().x + if row.name.is_empty() { 0.0 } else { 12.0 };
        let name =
            text::line(painter, if widest - taken > 16.0 { row.name } else { "" }, LABEL, palette.text, widest - taken);
        ((taken + name.size().x).min(widest), name, value)
    };
    let lines: Vec<_> = rows.iter().map(lay_out).collect();
    let width = lines.iter().map(|line| line.0).chain(head.iter().map(|head| head.size().x)).fold(0.0, f32::max);
    let size = vec2(width, ROW * (rows.len() + head.iter().len()) as f32) + 2.0 * PADDING;
    let left = if at.x > bounds.center().x { at.x - clear - size.x } else { at.x + clear };
    let rect = Rect::from_min_size(pos2(left, at.y - size.y / 2.0).min(bounds.max - size).max(bounds.min), size);
    painter.rect(rect, 6, palette.panel, (1.0, palette.border.lerp_to_gamma(palette.muted, 0.2)), StrokeKind::Inside);

    let mut pen = rect.min + PADDING + vec2(0.0, 1.0);
    if let Some(head) = head {
        painter.galley(pen, head, palette.muted);
        pen.y += ROW;
    }
    for (row, (_, name, value)) in rows.iter().zip(lines) {
        row.color.map(|color| painter.circle_filled(pen + vec2(3.5, 7.0), 3.5, color));
        painter.galley(pen + vec2(DOT_ROOM, 0.0), name, palette.text);
        painter.galley(pen + vec2(width - value.size().x, 0.0), value, palette.text);
        pen.y += ROW;
    }
    ui.interact(rect, ui.id().with("readout"), Sense::hover()).widget_info(|| {
        let rows: Vec<_> =
            rows.iter().map(|row| format!("{} {}", brief(row.name), row.value).trim().to_owned()).collect();
        WidgetInfo::labeled(WidgetType::Label, true, format!("{}: {}", brief(heading), rows.join(", ")))
    });
}
