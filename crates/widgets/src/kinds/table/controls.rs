//! The filter's field and the button that copies.

use std::time::Duration;

use egui::{
    Align, Align2, CursorIcon, FontId, Frame, Id, Key, Rect, RichText, Sense, StrokeKind, TextEdit, Ui, UiBuilder,
    WidgetInfo, WidgetType, vec2,
};
use egui_phosphor::regular as icons;
use jiff::Timestamp;

use super::view::{Job, View};
use crate::{cards::Stage, fonts, text, theme::Palette};

pub const FILTER_WIDTH: f32 = 112.0;
pub const COPY_WIDTH: f32 = 82.0;
pub const ICON_WIDTH: f32 = 22.0;
const COPIED_FOR: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Controls {
    /// egui forgets its focus whenever it paints another card.
    is_typing: bool,
    wants_copy: bool,
    csv: Job<String>,
    copied_at: Option<Timestamp>,
}

impl Controls {
    /// Returns whether the filter changed.
    pub fn filter(&mut self, ui: &mut Ui, stage: &mut Stage, rect: Rect, hint: &str, filter: &mut String) -> bool {
        // Cards may share their ids, but not the address of their state.
        let (palette, id) = (Palette::current(ui), Id::new(("filter", std::ptr::from_ref(self))));
        self.is_typing &=
            !(stage.focused && ui.input(|input| input.key_pressed(Key::Enter) || input.key_pressed(Key::Escape)));
        let is_active = self.is_typing && stage.focused;
        ui.memory_mut(|memory| match (is_active, memory.has_focus(id)) {
            (true, false) => memory.request_focus(id),
            (false, true) => memory.surrender_focus(id),
            _ => {}
        });
        let edge = if is_active { palette.accent } else { palette.border };
        ui.painter().rect_stroke(rect, 5, (1.0, edge), StrokeKind::Inside);
        let lens = rect.left_center() + vec2(11.0, 0.0);
        ui.painter().text(lens, Align2::CENTER_CENTER, icons::MAGNIFYING_GLASS, fonts::icons(11.0), palette.muted);

        let cross = rect.with_min_x(rect.right() - if filter.is_empty() { 4.0 } else { 18.0 });
        let inner = rect.with_min_x(rect.left() + 21.0).with_max_x(cross.left());
        let field = TextEdit::singleline(filter)
            .id(id)
            .frame(Frame::NONE)
            .font(FontId::proportional(11.5))
            .text_color(palette.text)
            .hint_text(RichText::new(hint).size(11.5).color(palette.muted))
            .vertical_align(Align::Center)
            .char_limit(200);
        let response = ui.new_child(UiBuilder::new().max_rect(inner)).add_sized(inner.size(), field);
        ui.ctx().accesskit_node_builder(id, |node| node.set_label(hint));
        stage.state.takes_drag.push(rect);
        let pressed = ui.input(|input| {
            input.pointer.press_origin().or(input.pointer.interact_pos()).filter(|_| input.pointer.any_pressed())
        });
        let is_typing = pressed.map_or(self.is_typing || response.has_focus(), |at| rect.contains(at));
        if std::mem::replace(&mut self.is_typing, is_typing) != is_typing {
            ui.ctx().request_repaint();
        }
        let is_cleared = !filter.is_empty() && button(ui, cross, icons::X, "Clear filter", "");
        if is_cleared {
            filter.clear();
            ui.ctx().request_repaint();
        }
        response.changed() || is_cleared
    }

    /// A copy waits until the view is ready: sorted and filtered as asked.
    pub fn copy(&mut self, ui: &Ui, stage: &mut Stage, rect: Rect, view: &View, is_ready: bool) {
        let since = self.copied_at.and_then(|at| Duration::try_from(stage.now.duration_since(at)).ok());
        let left = since.and_then(|since| COPIED_FOR.checked_sub(since));
        let (icon, words) = match left {
            _ if self.wants_copy || self.csv.is_running() => (icons::HOURGLASS, "Copying"),
            Some(_) => (icons::CHECK, "Copied"),
            None => (icons::COPY, "Copy CSV"),
        };
        left.into_iter().for_each(|left| stage.draw_again_in(left));
        self.wants_copy |= button(ui, rect, icon, "Copy CSV", words);
        if is_ready && !self.csv.is_running() && std::mem::take(&mut self.wants_copy) {
            let rows = view.clone();
            self.csv.start(&view.sheet, stage, move || rows.csv());
            ui.ctx().request_repaint();
        }
        if let Some(csv) = self.csv.result() {
            ui.ctx().copy_text(csv);
            self.copied_at = Some(stage.now);
            ui.ctx().request_repaint();
        }
    }
}

/// `words` follow the icon if there is room. Returns whether it was clicked.
fn button(ui: &Ui, rect: Rect, icon: &str, name: &str, words: &str) -> bool {
    let (painter, palette) = (ui.painter(), Palette::current(ui));
    let response = ui.interact(rect, ui.id().with(name), Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, name));
    let color = if response.hovered() { palette.text } else { palette.muted };
    if response.hovered() && !words.is_empty() {
        painter.rect_filled(rect, 5, palette.raised);
    }
    let at = rect.left_center() + vec2(rect.width().min(ICON_WIDTH) / 2.0, 0.0);
    painter.text(at, Align2::CENTER_CENTER, icon, fonts::icons(12.0), color);
    if rect.width() > ICON_WIDTH + 1.0 {
        text::paint_line(painter, rect.with_min_x(rect.left() + ICON_WIDTH), words, FontId::proportional(11.5), color);
    }
    response.clicked()
}
