//! What is drawn around a block: the kit's boxes, and a list's markers.

use egui::{
    Align2, Color32, CornerRadius, FontId, Id, Rect, Sense, Shape, StrokeKind, Ui, WidgetInfo, WidgetType,
    epaint::{MarginF32, RectShape},
    layers::ShapeIdx,
    pos2, vec2,
};

use super::model::{Frame, Ink, Marker};
use crate::{
    cards::print::{self, Inset},
    theme::Palette,
};

impl Frame {
    pub(super) fn padding(&self) -> MarginF32 {
        let left = |left| MarginF32 { left, ..MarginF32::ZERO };
        match self {
            Self::Card => MarginF32::symmetric(12.0, 10.0),
            Self::Tile | Self::Outline | Self::Code { .. } => MarginF32::symmetric(10.0, 8.0),
            Self::Callout(_) => MarginF32 { left: 14.0, ..MarginF32::symmetric(10.0, 8.0) },
            Self::Quote => left(14.0),
            Self::Section => MarginF32 { bottom: 7.0, ..MarginF32::ZERO },
            Self::Item(Marker::Bullet) => left(18.0),
            Self::Item(Marker::Task { .. }) => left(21.0),
            Self::Item(Marker::Number { digits, .. }) => left(10.0 + 8.0 * *digits as f32),
        }
    }

    /// `slot` lies under the content.
    pub(super) fn paint(&self, ui: &Ui, slot: ShapeIdx, id: Id, rect: Rect) {
        let palette = Palette::current(ui);
        let boxed = |fill| RectShape::new(rect, 6, fill, (1.0, palette.border), StrokeKind::Inside).into();
        let bar = rect.with_max_x(rect.left() + 3.0);
        let shape: Shape = match self {
            _ if !ui.is_rect_visible(rect) => return,
            Self::Card | Self::Tile => boxed(palette.raised.gamma_multiply(0.3)),
            Self::Outline => boxed(Color32::TRANSPARENT),
            Self::Code { .. } => boxed(palette.panel),
            Self::Callout(ink) => {
                let (color, end) = (ink.color(palette), rect.with_max_x(rect.left() + 12.0));
                let corners = CornerRadius { nw: 6, sw: 6, ne: 0, se: 0 };
                ui.painter().with_clip_rect(bar).rect_filled(end, corners, color);
                Shape::rect_filled(rect, 6, color.gamma_multiply(0.1))
            }
            Self::Quote => Shape::rect_filled(bar, 2, palette.muted.gamma_multiply(0.4)),
            Self::Section => Shape::hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.border)),
            Self::Item(marker) => {
                return paint_marker(ui, *marker, id, rect.with_max_x(rect.left() + self.padding().left));
            }
        };
        ui.painter().set(slot, shape);
        print::inset(ui, rect, Inset::Whole);
    }
}

fn paint_marker(ui: &Ui, marker: Marker, id: Id, gutter: Rect) {
    let (painter, palette, middle) = (ui.painter(), Palette::current(ui), gutter.top() + 9.5);
    match marker {
        Marker::Bullet => _ = painter.circle_filled(pos2(gutter.left() + 7.0, middle), 2.0, palette.muted),
        Marker::Number { value, .. } => {
            let (at, font) = (pos2(gutter.right() - 6.0, middle), FontId::proportional(13.0));
            painter.text(at, Align2::RIGHT_CENTER, format!("{value}."), font, Ink::Muted.color(palette));
        }
        Marker::Task { done } => {
            let square = Rect::from_center_size(pos2(gutter.left() + 7.0, middle), vec2(13.0, 13.0));
            if done {
                painter.rect_filled(square, 3, palette.accent);
                let tick = [(-3.0, 0.2), (-0.9, 2.3), (3.1, -2.3)].map(|(x, y)| square.center() + vec2(x, y));
                painter.line(tick.into(), (1.5, palette.card));
            } else {
                painter.rect_stroke(square, 3, (1.0, palette.muted), StrokeKind::Inside);
            }
            let info = || WidgetInfo::selected(WidgetType::Checkbox, false, done, if done { "Done" } else { "To do" });
            ui.interact(square, id, Sense::hover()).widget_info(info);
        }
    }
}
