//! A page that a person has run: its frames, its errors, and the Stop button.

use std::sync::{Arc, Weak};

use canvas_browser::{Page, Session, Theme, View};
use egui::{
    Align2, Color32, CornerRadius, FontId, Rect, Sense, StrokeKind, Ui, WidgetInfo, WidgetType, emath::GuiRounding,
    epaint::RectShape, pos2, text::LayoutJob, vec2,
};

use super::{label, relay::Relay};
use crate::{
    cards::Stage,
    fonts, text,
    theme::{Palette, opaque},
};

const MARK: &str = "Agent's page";
const STOP_WIDTH: f32 = 42.0;

pub(super) struct Live {
    page: Weak<Page>,
    /// It starts at the first drawing, when the page's size is known.
    session: Option<Session>,
    relay: Relay,
    /// How many of the problems the person has dismissed.
    dismissed: usize,
}

impl Live {
    pub fn new(page: &Arc<Page>) -> Self {
        Self { page: Arc::downgrade(page), session: None, relay: Relay::default(), dismissed: 0 }
    }

    /// An error says that it is over, with the reason unless the person stopped it.
    pub fn show(&mut self, ui: &mut Ui, stage: &mut Stage) -> Result<(), Option<String>> {
        let (palette, scale) = (Palette::current(ui), ui.pixels_per_point());
        if header(ui, stage) {
            return Err(None);
        }
        // Whole CSS pixels, so that a canvas of `innerWidth` fits; on the pixel grid, so that text is sharp.
        let room = ui.available_rect_before_wrap();
        let rect = Rect::from_min_size(room.min, room.size().floor().max(vec2(1.0, 1.0)));
        let [background, text, muted, accent] = [palette.card, palette.text, palette.muted, palette.accent].map(opaque);
        let theme = Theme { dark: ui.visuals().dark_mode, background, text, muted, accent };
        let view = View { size: rect.size().into(), scale, theme };
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(Session::start(&self.page.upgrade().ok_or(None)?, view, stage.host.alarm())?),
        };
        let sight = session.look(view);
        if sight.ended.is_some() {
            return Err(sight.ended);
        }
        let painter = ui.painter();
        if let Some(texture) = sight.frame.and_then(|frame| stage.host.frame(&frame)) {
            let placed = Rect::from_min_size(rect.min.round_to_pixels(scale), (rect.size() * scale).round() / scale);
            let all = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            painter.add(RectShape::filled(placed, 6, Color32::WHITE).with_texture(texture.id, all));
            ui.interact(rect, ui.id().with("page"), Sense::hover())
                .widget_info(|| WidgetInfo::labeled(WidgetType::Image, true, "The running page"));
        } else {
            let font = FontId::proportional(12.5);
            label(
                ui,
                painter.text(rect.center(), Align2::CENTER_CENTER, "Starting…", font, palette.muted),
                "Starting…",
            );
        }
        let mut reach = rect;
        if let Some(problem) = sight.problems.get(self.dismissed) {
            let (strip, is_dismissed) = problem_strip(ui, rect, problem, sight.problems.len() - self.dismissed - 1);
            reach.max.y = strip.top();
            if is_dismissed {
                self.dismissed += 1;
                ui.ctx().request_repaint();
            }
        }
        // The page cannot draw over this edge or the mark above it, so it cannot pass for our own controls.
        painter.rect_stroke(rect, 6, (1.0, palette.accent.gamma_multiply(0.45)), StrokeKind::Inside);
        stage.state.takes_drag.push(reach);
        if stage.focused {
            stage.state.takes_wheel.push(reach);
            stage.state.takes_keys = true;
        }
        self.relay.pass_on(ui, reach, stage.focused, session);
        Ok(())
    }
}

/// Returns whether Stop was pressed.
fn header(ui: &mut Ui, stage: &mut Stage) -> bool {
    let (palette, font) = (Palette::current(ui), FontId::proportional(11.0));
    let mark = text::line(ui.painter(), MARK, font.clone(), palette.accent, f32::INFINITY).size().x + 26.0;
    let row = stage.take_header(ui, mark + STOP_WIDTH);
    let (left, button) = row.split_left_right_at_x((row.right() - STOP_WIDTH).max(row.left()));
    let painter = ui.painter();
    if left.width() > 30.0 {
        painter.text(
            left.left_center(),
            Align2::LEFT_CENTER,
            egui_phosphor::regular::CODE,
            fonts::icons(12.0),
            palette.accent,
        );
        label(ui, text::paint_line(painter, left.with_min_x(left.left() + 16.0), MARK, font, palette.accent), MARK);
    }
    // It takes no keyboard focus: Tab and Enter are the page's.
    let stop = ui.interact(button.expand(2.0), ui.id().with("stop"), Sense::CLICK);
    stop.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, "Stop"));
    let fill = palette.raised.lerp_to_gamma(palette.text, if stop.hovered() { 0.1 } else { 0.0 });
    painter.rect_filled(button.expand2(vec2(0.0, 1.0)), 5, fill);
    painter.text(button.center(), Align2::CENTER_CENTER, "Stop", fonts::strong(11.0), palette.text);
    stop.clicked()
}

/// Lies over the foot of the page. Returns where, and whether it was clicked away.
fn problem_strip(ui: &Ui, page: Rect, problem: &str, more: usize) -> (Rect, bool) {
    let (palette, painter) = (Palette::current(ui), ui.painter_at(page));
    let words = if more == 0 { problem.into() } else { format!("{problem}  (+{more} more)") };
    let mut job = LayoutJob::simple(words, FontId::proportional(11.5), palette.bad, (page.width() - 38.0).max(8.0));
    job.wrap.max_rows = 3;
    let galley = painter.layout_job(job);
    let strip = page.with_min_y((page.bottom() - galley.size().y - 12.0).max(page.top()));
    painter.rect_filled(strip, CornerRadius { sw: 6, se: 6, ..CornerRadius::ZERO }, palette.panel);
    painter.hline(strip.x_range(), strip.top(), (1.0, palette.border));
    painter.galley(strip.min + vec2(10.0, 6.0), galley, palette.bad);
    let response = ui.interact(strip, ui.id().with("problem"), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, problem));
    let (at, color) =
        (strip.right_center() - vec2(14.0, 0.0), if response.hovered() { palette.text } else { palette.muted });
    painter.text(at, Align2::CENTER_CENTER, egui_phosphor::regular::X, fonts::icons(12.0), color);
    (strip, response.clicked())
}
