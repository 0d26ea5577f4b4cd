//! A conversation's lines. Only those in sight are laid out.

use std::time::Duration;

use canvas_cards::Guest;
use canvas_chat::{Entry, Session};
use canvas_model::{ChatState, ConversationId, Level, Said};
use canvas_widgets::{text, theme::Palette};
use egui::{Align, Button, FontId, Frame, Margin, Rect, Response, ScrollArea, Sense, Ui, UiBuilder, pos2, vec2};
use egui_phosphor::regular as icon;

use super::{Around, MARGIN, calls::Call, composer::round_button};
use crate::{
    actions::Action,
    controls::{icon_button, list_row, paint_icon, panel_frame},
};

pub(super) const ROW: f32 = 26.0;
/// Of what a person pasted, so much is shown.
const SHOWN_BYTES: usize = 2000;
const PULSE: Duration = Duration::from_millis(400);

#[derive(Default)]
struct Row {
    /// As it last was in sight.
    height: Option<f32>,
    is_open: bool,
    guest: Guest,
    call: Option<Call>,
}

#[derive(Default)]
pub(super) struct Rows {
    conversation: Option<ConversationId>,
    rows: Vec<Row>,
    pub wants_end: bool,
}

/// Of a line that has not been in sight.
fn guess_height(said: &Said) -> f32 {
    match said {
        Said::Answer(text) if text.is_empty() => 0.0,
        Said::Person(text) => 44.0 + text.len().min(SHOWN_BYTES) as f32 * 0.4,
        Said::Answer(text) | Said::Note(_, text) => 28.0 + text.len() as f32 * 0.45,
        Said::Thinking(_) | Said::Tool { .. } => ROW,
    }
}

impl Rows {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, around: &mut Around) {
        if self.conversation != session.transcript.id() {
            *self = Self { conversation: session.transcript.id(), rows: Vec::new(), wants_end: true };
        }
        self.rows.resize_with(session.transcript.entries.len(), Row::default);
        let area = ScrollArea::vertical().id_salt(self.conversation).auto_shrink(false).animated(false);
        // A row that is opened stays where it was clicked.
        let is_clicked =
            ui.input(|input| input.pointer.any_click()) && ui.rect_contains_pointer(ui.available_rect_before_wrap());
        let shown = area.stick_to_bottom(!is_clicked).show(ui, |ui| {
            panel_frame(Margin::symmetric(MARGIN, 8)).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                self.lines(ui, session, around);
                ending(ui, session, around);
            });
            if std::mem::take(&mut self.wants_end) {
                ui.scroll_to_cursor(Some(Align::BOTTOM));
                ui.request_repaint();
            }
        });
        let below = shown.content_size.y - shown.state.offset.y - shown.inner_rect.height();
        if below > 60.0 {
            let rect = Rect::from_center_size(shown.inner_rect.center_bottom() - vec2(0.0, 22.0), vec2(28.0, 28.0));
            let fill = Some(Palette::current(ui).muted);
            self.wants_end = round_button(ui, rect, icon::ARROW_DOWN, "Go to the end", fill).clicked();
        }
    }

    fn lines(&mut self, ui: &mut Ui, session: &mut Session, around: &mut Around) {
        let (transcript, mut verdict) = (&session.transcript, None);
        let (corner, width, mut down) = (ui.cursor().min, ui.available_width(), 0.0);
        for (number, (entry, row)) in transcript.entries.iter().zip(&mut self.rows).enumerate() {
            let guess = row.height.unwrap_or_else(|| guess_height(&entry.said));
            let rect = Rect::from_min_size(corner + vec2(0.0, down), vec2(width, guess));
            if !ui.clip_rect().y_range().intersects(rect.y_range()) {
                down += guess;
                continue;
            }
            let ui = &mut ui.new_child(UiBuilder::new().id_salt(number).max_rect(rect.with_max_y(rect.top())));
            let next = transcript.entries.get(number + 1).map(|next| &next.said);
            let is_growing = next.is_none() && transcript.is_at_work();
            match &entry.said {
                Said::Person(words) => bubble(ui, words, around.asked),
                Said::Answer(words) if words.is_empty() => {}
                Said::Answer(words) => {
                    document(ui, entry, &mut row.guest, around);
                    if !is_growing && next.is_none_or(|next| matches!(next, Said::Person(_))) {
                        let copy =
                            ui.horizontal(|ui| (ui.add_space(-7.0), icon_button(ui, icon::COPY, "Copy as Markdown")).1);
                        around.asked.extend(copy.inner.clicked().then(|| Action::CopyText(words.clone())));
                    }
                }
                Said::Thinking(words) => thought(ui, entry, words, row, is_growing, around),
                Said::Tool { .. } => {
                    let call = Call::keep(&mut row.call, entry, ui);
                    let given = call.show(ui, entry, &mut row.is_open, &transcript.partner, around);
                    verdict = given.map(|given| (number, given)).or(verdict);
                }
                Said::Note(level, words) => drop((ui.add_space(4.0), note(ui, *level, words), ui.add_space(4.0))),
            }
            let height = (ui.cursor().top() - rect.top()).max(0.0);
            if row.height.replace(height).is_none_or(|known| (known - height).abs() > 0.5) {
                ui.request_repaint();
            }
            down += height;
        }
        ui.allocate_space(vec2(width, down));
        verdict.into_iter().for_each(|(line, verdict)| session.decide(line, verdict));
    }
}

fn document(ui: &mut Ui, entry: &Entry, guest: &mut Guest, around: &mut Around) {
    ui.add_space(5.0);
    guest.draw((around.cache, around.waker), around.pictures, |stage| {
        stage.begin(ui);
        entry.card.iter().for_each(|card| card.show_nested(ui, 0, false, stage));
    });
    ui.add_space(5.0);
}

fn bubble(ui: &mut Ui, words: &str, asked: &mut Vec<Action>) {
    let (palette, padding) = (Palette::current(ui), vec2(12.0, 8.0));
    let start = &words[..words.floor_char_boundary(SHOWN_BYTES)];
    let shown = if start.len() < words.len() { format!("{start}…") } else { start.into() };
    let galley =
        ui.painter().layout(shown, FontId::proportional(13.0), palette.text, ui.available_width() * 0.86 - 24.0);
    let (row, _) =
        ui.allocate_exact_size(vec2(ui.available_width(), galley.size().y + 2.0 * padding.y + 16.0), Sense::hover());
    let rect = row.shrink2(vec2(0.0, 8.0)).with_min_x(row.right() - galley.size().x - 2.0 * padding.x);
    ui.painter().rect_filled(rect, 12, palette.raised);
    ui.painter().galley(rect.min + padding, galley, palette.text);
    if ui.rect_contains_pointer(row) {
        let place = Rect::from_center_size(pos2(rect.left() - 18.0, rect.bottom() - 16.0), vec2(24.0, 24.0));
        asked.extend(
            round_button(ui, place, icon::COPY, "Copy", None).clicked().then(|| Action::CopyText(words.into())),
        );
    }
}

/// A row that opens: an icon, a name, and a hint of what is inside.
pub(super) fn disclosure(
    ui: &mut Ui,
    is_open: &mut bool,
    (symbol, color): (&str, egui::Color32),
    name: &str,
    hint: &str,
) {
    let (palette, width) = (Palette::current(ui), ui.available_width());
    let wider = Rect::from_min_size(ui.cursor().min - vec2(6.0, 0.0), vec2(width + 12.0, ROW));
    let (rect, response) = list_row(&mut ui.new_child(UiBuilder::new().max_rect(wider)), ROW, false, name);
    ui.allocate_space(vec2(width, ROW));
    paint_icon(ui, rect.left_center() + vec2(13.0, 0.0), symbol, 14.0, color);
    let words = rect.with_min_x(rect.left() + 27.0).with_max_x(rect.right() - 24.0);
    let name = text::paint_line(ui.painter(), words, name, FontId::proportional(12.5), palette.text);
    if !*is_open && words.right() - name.right() > 40.0 {
        text::paint_line(
            ui.painter(),
            words.with_min_x(name.right() + 8.0),
            hint,
            FontId::proportional(12.0),
            palette.muted,
        );
    }
    let caret = if *is_open { icon::CARET_DOWN } else { icon::CARET_RIGHT };
    paint_icon(ui, rect.right_center() - vec2(12.0, 0.0), caret, 11.0, palette.muted);
    *is_open ^= response.clicked();
}

fn thought(ui: &mut Ui, entry: &Entry, words: &str, row: &mut Row, is_growing: bool, around: &mut Around) {
    let palette = Palette::current(ui);
    let (name, line) =
        if is_growing { ("Thinking", words.trim_end().lines().next_back()) } else { ("Thought", words.lines().next()) };
    let hint = line.unwrap_or_default().trim_matches(['*', '#', ' ']);
    disclosure(ui, &mut row.is_open, (icon::BRAIN, palette.muted), name, hint);
    if row.is_open {
        let inner =
            panel_frame(Margin { left: 21, ..Margin::ZERO }).show(ui, |ui| document(ui, entry, &mut row.guest, around));
        let rect = inner.response.rect;
        ui.painter().vline(rect.left() + 7.0, rect.y_range().shrink(2.0), (1.5, palette.border));
    }
}

pub(super) fn note(ui: &mut Ui, level: Level, words: &str) -> Response {
    let palette = Palette::current(ui);
    let (color, is_plain) = (palette.level(level), matches!(level, Level::Debug | Level::Info | Level::Success));
    let margin = if is_plain { Margin::symmetric(0, 4) } else { Margin::symmetric(10, 8) };
    let fill = if is_plain { egui::Color32::TRANSPARENT } else { palette.mark(color).gamma_multiply(0.1) };
    let shown = Frame::new().fill(fill).corner_radius(8).inner_margin(margin).show(ui, |ui| {
        let mut letters = words[..words.floor_char_boundary(SHOWN_BYTES)].chars();
        let first = (!words.starts_with("http")).then(|| letters.next()).flatten();
        let words = first.into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let ink = if is_plain { palette.muted } else { palette.text };
        let galley = ui.painter().layout(words, FontId::proportional(12.5), ink, ui.available_width() - 22.0);
        let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), galley.size().y), Sense::hover());
        paint_icon(
            ui,
            rect.min + vec2(7.0, 8.0),
            if is_plain { icon::INFO } else { icon::WARNING_CIRCLE },
            14.0,
            color,
        );
        ui.painter().galley(rect.min + vec2(21.0, 0.0), galley, ink);
    });
    shown.response.interact(Sense::CLICK)
}

fn ending(ui: &mut Ui, session: &mut Session, around: &Around) {
    let palette = Palette::current(ui);
    match session.transcript.state() {
        ChatState::Interrupted => {
            ui.add_space(4.0);
            ui.horizontal(|ui| ui.add(Button::new("Retry").min_size(vec2(72.0, 28.0))))
                .inner
                .clicked()
                .then(|| session.retry());
        }
        ChatState::Busy if !around.shell.engine.stopped => {
            let (rect, _) = ui.allocate_exact_size(vec2(40.0, ROW), Sense::hover());
            let lit = (ui.time() / PULSE.as_secs_f64()) as usize % 3;
            for dot in 0..3 {
                let color = if dot == lit { palette.accent } else { palette.muted.gamma_multiply(0.45) };
                ui.painter().circle_filled(rect.left_center() + vec2(4.0 + dot as f32 * 9.0, 0.0), 2.5, color);
            }
            around.waker.wake_after(PULSE);
        }
        _ => {}
    }
}
