//! Zooming and panning along the horizontal axis.

use egui::{Align2, Rangef, Rect, Response, Sense, StrokeKind, Ui, WidgetInfo, WidgetType, vec2};

use super::{SMALL, series::Span};
use crate::{cards::Stage, theme::Palette};

/// Zoom for each point that the wheel scrolls, as egui has it with Ctrl.
const WHEEL_ZOOM: f32 = 1.0 / 200.0;

#[derive(Default)]
pub struct View {
    zoomed: Option<Span>,
    /// Where the window lay when it was last drawn. The room that the labels take depends on the window.
    pub across: Option<Rangef>,
}

impl View {
    /// Follows the wheel and drags, and returns the part of `whole` in sight, which is `least` wide or more.
    pub fn steer(&mut self, ui: &Ui, response: &Response, stage: &mut Stage, whole: Span, least: f64) -> Span {
        let [from, to] = self.zoomed.unwrap_or(whole);
        let (across, full) = (self.across.unwrap_or(response.rect.x_range()), whole[1] - whole[0]);
        let (mut zoom, mut pan, mut anchor) = (1.0, response.drag_delta().x, 0.5);
        if let Some(pointer) = response.hover_pos() {
            let wheel = if stage.focused { ui.input(|input| input.smooth_scroll_delta()) } else { egui::Vec2::ZERO };
            (zoom, pan) = (ui.input(|input| input.zoom_delta()) * (wheel.y * WHEEL_ZOOM).exp(), pan + wheel.x);
            anchor = f64::from(((pointer.x - across.min) / across.span().max(1.0)).clamp(0.0, 1.0));
        }
        let least = least.max(whole[0].abs().max(whole[1].abs()) * 1e-12).max(1e-290);
        let width = ((to - from) / f64::from(zoom)).max(least);
        let start = from + anchor * (to - from - width) - f64::from(pan / across.span().max(1.0)) * width;
        let start = start.min(whole[1] - width).max(whole[0]);
        self.zoomed = (width < full * 0.9999).then_some([start, start + width]);

        let area = response.rect.intersect(ui.clip_rect());
        stage.state.takes_zoom.push(area);
        stage.state.takes_wheel.extend((stage.focused && least < full).then_some(area));
        stage.state.takes_drag.extend(self.zoomed.map(|_| area));
        self.zoomed.unwrap_or(whole)
    }

    /// Shows the button that ends a zoom, in the corner of `frame`. Returns whether the pointer is on it.
    pub fn reset_button(&mut self, ui: &Ui, frame: Rect) -> bool {
        if self.zoomed.is_none() {
            return false;
        }
        let (palette, rect) =
            (Palette::current(ui), Align2::RIGHT_TOP.anchor_size(frame.right_top(), vec2(44.0, 18.0)));
        let response = ui.interact(rect, ui.id().with("reset"), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, "Reset"));
        let color = if response.hovered() { palette.text } else { palette.muted };
        ui.painter().rect(rect, 5, palette.raised, (1.0, palette.border), StrokeKind::Inside);
        ui.painter().text(rect.center(), Align2::CENTER_CENTER, "Reset", SMALL, color);
        if response.clicked() {
            self.zoomed = None;
            ui.ctx().request_discard("the zoom ended");
        }
        response.hovered()
    }
}
