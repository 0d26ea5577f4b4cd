//! What a policy believes, on cards: detections over an image, the classes of a mask, and action probabilities.

use canvas_model::{Detection, Probabilities};
use egui::{Align2, Color32, FontId, Painter, Rect, Sense, StrokeKind, Ui, Vec2, WidgetInfo, WidgetType, pos2, vec2};

use crate::{fonts, text, theme::Palette};

const MOST_BOXES: usize = 200;
const LEGEND_ROW: f32 = 15.0;

/// Over an image of `pixels` that is drawn in `rect`. A label keeps its colour from frame to frame.
pub(crate) fn paint_detections(ui: &Ui, rect: Rect, pixels: Vec2, found: &[Detection]) {
    let painter = ui.painter().with_clip_rect(rect);
    for (index, Detection { bounds: [left, top, right, bottom], label, score }) in
        found.iter().take(MOST_BOXES).enumerate()
    {
        let place = |x: f32, y: f32| rect.lerp_inside((vec2(x, y) / pixels).clamp(Vec2::ZERO, Vec2::splat(1.0)));
        // The dark theme's colours are the bright ones, and the picture behind is the same in both.
        let colors = &Palette::of(canvas_model::Theme::Dark).series[..5];
        let color = colors[label.bytes().map(usize::from).sum::<usize>() % colors.len()];
        let frame = Rect::from_two_pos(place(*left, *top), place(*right, *bottom));
        painter.rect_stroke(frame, 2, (1.5, color), StrokeKind::Inside);
        let words = format!("{label} {}", score.map(|score| text::number(score.into(), Some(2))).unwrap_or_default());
        let response = ui.interact(frame, ui.id().with(("detection", index)), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, words.trim()));
        if !words.trim().is_empty() {
            let galley = text::line(&painter, words.trim(), fonts::strong(10.0), Color32::BLACK, rect.width() - 6.0);
            let size = galley.size() + vec2(6.0, 1.0);
            let corner = pos2(frame.left().min(rect.right() - size.x), (frame.top() - size.y).max(rect.top()));
            painter.rect_filled(Rect::from_min_size(corner, size), 2, color);
            painter.galley(corner + vec2(3.0, 0.5), galley, Color32::BLACK);
        }
    }
}

/// Flows the classes through `room`, and returns the size that they took. Those that do not fit are left out.
pub(crate) fn paint_classes(painter: &Painter, room: Rect, classes: &[(String, Color32)], color: Color32) -> Vec2 {
    let (mut at, mut used) = (room.min, Vec2::ZERO);
    for (name, swatch) in classes {
        let galley = text::line(painter, name, FontId::proportional(11.0), color, room.width() - 12.0);
        let width = galley.size().x + 12.0;
        if at.x + width > room.right() + 0.5 {
            at = pos2(room.left(), at.y + LEGEND_ROW);
        }
        if at.y + LEGEND_ROW > room.bottom() + 0.5 {
            break;
        }
        painter.rect_filled(Rect::from_center_size(at + vec2(4.0, LEGEND_ROW / 2.0), Vec2::splat(8.0)), 2, *swatch);
        painter.galley(at + vec2(12.0, (LEGEND_ROW - galley.size().y) / 2.0), galley, color);
        used = used.max(at - room.min + vec2(width, LEGEND_ROW));
        at.x += width + 9.0;
    }
    used
}

/// A bar for each action, in their order. If they do not all fit, the likeliest and the chosen one stay.
pub(crate) fn show_probabilities(ui: &mut Ui, odds: &Probabilities) {
    let (room, palette, font) = (ui.max_rect(), Palette::current(ui), FontId::proportional(12.0));
    let is_chosen = |index: usize| odds.chosen == Some(index as u32);
    let mut shown: Vec<_> = (0..odds.values.len().min(odds.names.len())).collect();
    shown.sort_by(|a, b| is_chosen(*b).cmp(&is_chosen(*a)).then(odds.values[*b].total_cmp(&odds.values[*a])));
    shown.truncate(((room.height() / 15.0) as usize).max(1));
    shown.sort_unstable();
    let height = (room.height() / shown.len().max(1) as f32).min(26.0);
    let width = |index: &usize| {
        text::line(ui.painter(), &odds.names[*index], font.clone(), palette.text, room.width() * 0.4).size().x
    };
    let names = shown.iter().map(width).fold(0.0, f32::max) + 1.0;
    for (row, index) in shown.into_iter().enumerate() {
        let rect = Rect::from_min_size(room.min + vec2(0.0, row as f32 * height), vec2(room.width(), height));
        let (name, value) = (&odds.names[index], odds.values[index]);
        let (ink, fill) = if is_chosen(index) {
            (palette.text, palette.accent)
        } else {
            (palette.muted, palette.muted.gamma_multiply(0.6))
        };
        let figure = text::number(value.into(), Some(2));
        text::paint_line(ui.painter(), rect.with_max_x(rect.left() + names), name, font.clone(), ink);
        text::paint_figures(ui.painter(), rect.right_center(), Align2::RIGHT_CENTER, &figure, font.clone(), ink);
        let track = Rect::from_x_y_ranges(
            rect.left() + names + 8.0..=rect.right() - 36.0,
            rect.center().y - 3.0..=rect.center().y + 3.0,
        );
        ui.painter().rect_filled(track, 3, palette.raised);
        if value > 0.0 {
            ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * value.min(1.0)), 3, fill);
        }
        let response = ui.allocate_rect(rect, Sense::hover());
        response.widget_info(|| {
            WidgetInfo::selected(WidgetType::Label, true, is_chosen(index), format!("{name} {figure}"))
        });
    }
}
