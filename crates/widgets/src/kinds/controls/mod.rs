//! The buttons, fields and choices of cards, forms and prompts.

mod choices;
pub mod dispatch;

use egui::{
    Align, Color32, CursorIcon, FontId, Frame, Id, Key, Margin, Response, Sense, StrokeKind, TextEdit, Ui, WidgetInfo,
    WidgetType, text_edit::TextEditState, vec2,
};

pub(super) use self::choices::{Choices, tick_box};
use super::readout;
use crate::{cards::Stage, fonts, text, theme::Palette};

pub const HEIGHT: f32 = 30.0;
/// The most characters that a field takes.
pub const LONGEST_ENTRY: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Emphasis {
    Primary,
    Plain,
    Danger,
}

/// Returns whether it was pressed.
pub fn button(ui: &mut Ui, label: &str, emphasis: Emphasis) -> bool {
    let palette = Palette::current(ui);
    let (fill, ink) = match emphasis {
        Emphasis::Primary => (palette.accent, palette.card),
        Emphasis::Plain => (palette.raised, palette.text),
        Emphasis::Danger => (palette.raised, palette.bad),
    };
    let galley = text::line(ui.painter(), label, fonts::strong(12.5), ink, ui.max_rect().width() - 12.0);
    let width = (galley.size().x + 26.0).min(ui.max_rect().width());
    let (rect, response) = ui.allocate_exact_size(vec2(width, HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, true, readout::shown(label)));
    let fill = if response.hovered() { fill.lerp_to_gamma(palette.text, 0.1) } else { fill };
    ui.painter().rect_filled(rect, 6, fill);
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, ink);
    pressed(ui, response)
}

/// Shows the keyboard's focus on a control, and tells whether it was pressed.
fn pressed(ui: &Ui, response: Response) -> bool {
    if response.has_focus() {
        ui.painter().rect_stroke(response.rect, 6, (1.5, Palette::current(ui).text), StrokeKind::Inside);
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}

/// Wrapped text at the cursor.
pub fn paragraph(ui: &mut Ui, words: &str, font: FontId, color: Color32) {
    if !words.is_empty() {
        let room = egui::Rect::from_min_size(ui.cursor().min, vec2(ui.available_width(), f32::INFINITY));
        let height = readout::paint_words(ui, room, words, font, color, Align::Min);
        ui.allocate_space(vec2(room.width(), height));
    }
}

#[derive(Default)]
pub struct TextField<'a> {
    pub label: &'a str,
    pub placeholder: &'a str,
    pub is_multiline: bool,
    pub is_secret: bool,
    pub is_wrong: bool,
}

impl TextField<'_> {
    /// Returns its response, and whether Enter was pressed to send it.
    pub fn show(&self, ui: &mut Ui, id: Id, typed: &mut String, stage: &mut Stage) -> (Response, bool) {
        let palette = Palette::current(ui);
        let edge = match ui.memory(|memory| memory.has_focus(id)) {
            _ if self.is_wrong => palette.bad,
            true => palette.accent,
            false => palette.border.lerp_to_gamma(palette.muted, 0.15),
        };
        let frame =
            Frame::new().fill(palette.panel).stroke((1.0, edge)).corner_radius(6).inner_margin(Margin::symmetric(8, 6));
        let edit =
            if self.is_multiline { TextEdit::multiline(typed).desired_rows(3) } else { TextEdit::singleline(typed) };
        let edit = edit.id(id).frame(frame).password(self.is_secret).hint_text(readout::shown(self.placeholder));
        // The cursor and the undo history are this card's, though its context may paint others.
        let response = stage.remember(id, |kept: &mut TextEditState, _| {
            kept.clone().store(ui.ctx(), id);
            let output = edit.char_limit(LONGEST_ENTRY).desired_width(ui.available_width()).show(ui);
            *kept = output.state;
            output.response.response
        });
        ui.ctx().accesskit_node_builder(id, |node| node.set_label(readout::shown(self.label)));
        stage.state.takes_drag.push(response.rect.intersect(ui.clip_rect()));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        if response.gained_focus() || response.changed() {
            // The border and the first letter show only in the next pass.
            ui.ctx().request_repaint();
        }
        let is_entered = !self.is_multiline && response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        (response, is_entered)
    }
}
