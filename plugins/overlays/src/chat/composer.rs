//! Where a person types or speaks, and what the conversation has cost.

use canvas_chat::Session;
use canvas_model::{About, Partner};
use canvas_traces::{word_spending, word_tokens};
use canvas_widgets::{fonts, text, theme::Palette};
use egui::{
    Align, Align2, Button, Event, FontId, Frame, Id, Key, KeyboardShortcut, Layout, Margin, Modifiers, Rect, Response,
    RichText, ScrollArea, Sense, TextEdit, Ui, vec2,
};
use egui_phosphor::regular as icon;

use super::{
    Around, Chatting,
    lines::{Rows, note},
    name_of,
    subject::Subject,
};
use crate::{Shell, actions::Action, controls::paint_icon};

const TALLEST: f32 = 180.0;
const BUTTON: f32 = 28.0;

#[derive(Default)]
pub(super) struct Composer {
    pub wants_focus: bool,
    pub has_focus: bool,
    /// Where a click gives it the keyboard.
    pub field: Option<Rect>,
    pub is_button_down: bool,
    /// The microphone was opened, and has not been let go.
    pub is_held: bool,
    /// For each Enter of this frame, whether Shift was down at the time.
    pub shifted_enters: Vec<bool>,
    /// Each letter of this frame, and whether Ctrl or Cmd was down.
    pub chords: Vec<(String, bool)>,
    /// What was typed after an Enter within one frame, for the next message.
    deferred: Vec<Event>,
    /// The name of the subject that the person has taken away.
    dismissed: Option<String>,
}

impl Composer {
    pub fn begin_frame(&mut self, is_shown: bool) {
        self.wants_focus &= is_shown;
        (self.field, self.is_button_down, self.has_focus) = (None, false, false);
    }

    pub fn subject(&self, shell: &Shell) -> Option<Subject> {
        Subject::of(shell).filter(|subject| self.dismissed.as_ref() != Some(&subject.name))
    }

    pub fn about(&self, shell: &Shell) -> About {
        self.subject(shell).map(|subject| subject.about).unwrap_or_default()
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, rows: &mut Rows, around: &mut Around) {
        let (palette, id) = (Palette::current(ui), Id::new("draft"));
        if let Some((level, words)) = &session.remark
            && note(ui, *level, words).on_hover_text("Dismiss").clicked()
        {
            session.remark = None;
        }
        if std::mem::take(&mut self.wants_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let (had_focus, levels) = (ui.memory(|memory| memory.has_focus(id)), session.levels());
        let edge = if had_focus || levels.is_some() { palette.accent.gamma_multiply(0.7) } else { palette.border };
        let margin = Margin { left: 10, right: 6, top: 9, bottom: 6 };
        let frame = Frame::new().fill(palette.card).stroke((1.0, edge)).corner_radius(10).inner_margin(margin);
        let shown = frame.show(ui, |ui| {
            ui.set_width(ui.available_width());
            self.chip(ui, around.shell);
            let is_entered = self.take_keys(ui, had_focus, around.asked);
            let hint = format!("Ask {}…", name_of(&session.transcript.partner));
            let field = TextEdit::multiline(&mut session.draft).id(id).hint_text(hint).frame(Frame::NONE);
            let field = field.return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter)).text_color(palette.text);
            let field = field.font(FontId::proportional(13.5)).desired_rows(2).desired_width(f32::INFINITY);
            let area = ScrollArea::vertical().max_height(TALLEST).min_scrolled_height(TALLEST).animated(false);
            let shown = area.show(ui, |ui| ui.add(field));
            (self.field, self.has_focus) = (Some(shown.inner_rect), shown.inner.has_focus());
            let is_sent = self.buttons(ui, session, levels, around.asked) || is_entered;
            if is_sent && !session.draft.trim().is_empty() {
                session.send_draft(self.about(around.shell));
                (rows.wants_end, self.wants_focus) = (true, true);
            }
        });
        footer(ui, session, around);
        // The panel learns its height a frame late.
        let height = shown.response.rect.bottom() - ui.min_rect().top();
        if ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default::<f32>(id.with("height")), height))
            != height
        {
            ui.request_repaint();
        }
    }

    /// Returns whether Enter sends the draft.
    fn take_keys(&mut self, ui: &mut Ui, has_focus: bool, asked: &mut Vec<Action>) -> bool {
        if !has_focus {
            return false;
        }
        let is_entered = ui.input_mut(|input| {
            // A chord that is let go within one frame reaches egui as a plain letter.
            let mut letters = self.chords.drain(..).peekable();
            for event in &mut input.events {
                if let Event::Text(text) = event
                    && letters.next_if(|(letter, _)| letter == text).is_some_and(|(_, is_chord)| is_chord)
                    && let Some(key) = Key::from_name(text)
                {
                    let modifiers = Modifiers::COMMAND;
                    *event = Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
                }
            }
            asked.extend(input.consume_key(Modifiers::COMMAND, Key::L).then_some(Action::Chat(Chatting::Close)));
            let mut shifts = self.shifted_enters.drain(..);
            for event in &mut input.events {
                if let Event::Key { key: Key::Enter, pressed: true, modifiers, .. } = event {
                    modifiers.shift = shifts.next().unwrap_or(modifiers.shift);
                }
            }
            input.events.splice(..0, self.deferred.drain(..));
            let sends = |event: &Event| matches!(event, Event::Key { key: Key::Enter, pressed: true, modifiers, .. } if !modifiers.shift);
            let Some(place) = input.events.iter().position(sends) else { return false };
            let is_typed = |event: &mut Event| matches!(event, Event::Key { .. } | Event::Text(_) | Event::Paste(_));
            self.deferred.extend(input.events.extract_if(place.., is_typed).skip(1));
            true
        });
        is_entered.then(|| ui.request_repaint());
        is_entered
    }

    fn chip(&mut self, ui: &mut Ui, shell: &Shell) {
        let Some(Subject { icon: symbol, name, moment, .. }) = self.subject(shell) else { return };
        let (palette, font) = (Palette::current(ui), FontId::proportional(12.0));
        let time = if moment.is_some() { 48.0 } else { 0.0 };
        let words = text::line(ui.painter(), &name, font.clone(), palette.text, ui.available_width() - 52.0 - time);
        let (rect, response) = ui.allocate_exact_size(vec2(words.size().x + 46.0 + time, 22.0), Sense::CLICK);
        ui.painter().rect_filled(rect, 6, palette.raised);
        paint_icon(ui, rect.left_center() + vec2(13.0, 0.0), symbol, 13.0, palette.accent);
        ui.painter().galley(rect.left_center() + vec2(24.0, -words.size().y / 2.0), words, palette.text);
        let end = rect.right_center() - vec2(22.0, 0.0);
        moment.map(|moment| text::paint_figures(ui.painter(), end, Align2::RIGHT_CENTER, &moment, font, palette.muted));
        paint_icon(
            ui,
            end + vec2(11.0, 0.0),
            icon::X,
            11.0,
            if response.hovered() { palette.text } else { palette.muted },
        );
        if response.on_hover_text("“This” means it. Click to leave it out.").clicked() {
            (self.dismissed, self.wants_focus) = (Some(name), true);
        }
    }

    /// Returns whether Send was pressed.
    fn buttons(
        &mut self,
        ui: &mut Ui,
        session: &mut Session,
        levels: Option<Vec<f32>>,
        asked: &mut Vec<Action>,
    ) -> bool {
        let palette = Palette::current(ui);
        let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), BUTTON), Sense::hover());
        let place = |index: f32| {
            Rect::from_center_size(
                row.right_center() - vec2(BUTTON / 2.0 + index * (BUTTON + 4.0), 0.0),
                vec2(BUTTON, BUTTON),
            )
        };

        let talk = round_button(
            ui,
            place(1.0),
            icon::MICROPHONE,
            "Hold to speak (F8)",
            levels.is_some().then_some(palette.bad),
        );
        self.is_button_down = talk.is_pointer_button_down_on();
        asked.extend((talk.clicked() && !session.is_transcribing()).then_some(Action::Chat(Chatting::Speak)));
        let (free, font) = (row.with_max_x(place(1.0).left() - 8.0), FontId::proportional(12.0));
        let doing = [(session.is_transcribing(), "Transcribing…"), (session.is_speaking(), "Speaking…")];
        if let Some(levels) = levels {
            let words = text::paint_line(ui.painter(), free, "Listening", font, palette.muted);
            meter(ui, free.with_min_x(words.right() + 10.0), &levels);
        } else if let Some((_, words)) = doing.iter().find(|(is_so, _)| *is_so) {
            text::paint_line(ui.painter(), free, words, font, palette.muted);
        }

        let has_words = !session.draft.trim().is_empty();
        if !has_words && (session.transcript.is_at_work() || doing.iter().any(|(is_so, _)| *is_so)) {
            let stop = round_button(ui, place(0.0), "", "Stop", Some(palette.text));
            ui.painter().rect_filled(Rect::from_center_size(place(0.0).center(), vec2(9.0, 9.0)), 2, palette.panel);
            self.wants_focus |= stop.clicked().then(|| session.stop()).is_some();
            return false;
        }
        round_button(
            ui,
            place(0.0),
            icon::ARROW_UP,
            "Send (Enter). Shift+Enter starts a line.",
            has_words.then_some(palette.accent),
        )
        .clicked()
    }
}

pub(super) fn round_button(ui: &Ui, rect: Rect, symbol: &str, name: &str, fill: Option<egui::Color32>) -> Response {
    let palette = Palette::current(ui);
    let response = ui.interact(rect, ui.id().with(name), Sense::CLICK | Sense::DRAG);
    let behind = fill.or(response.hovered().then_some(palette.raised));
    behind.map(|fill| ui.painter().circle_filled(rect.center(), rect.width() / 2.0, fill));
    let ink = fill.map_or(if response.hovered() { palette.text } else { palette.muted }, |_| palette.panel);
    paint_icon(ui, rect.center(), symbol, 16.0, ink);
    response.on_hover_text(name)
}

/// The latest level is at the right.
fn meter(ui: &Ui, rect: Rect, levels: &[f32]) {
    let palette = Palette::current(ui);
    for index in 0..(rect.width() / 4.0) as usize {
        let level = levels.len().checked_sub(index + 1).map(|place| levels[place]);
        let size = vec2(2.0, (level.unwrap_or(0.0).powi(2) * 24.0).max(2.0));
        let bar = Rect::from_center_size(rect.right_center() - vec2(index as f32 * 4.0 + 1.0, 0.0), size);
        ui.painter().rect_filled(bar, 1, level.map_or(palette.border, |_| palette.accent));
    }
}

fn footer(ui: &mut Ui, session: &Session, Around { shell, asked, .. }: &mut Around) {
    let (palette, transcript, status) = (Palette::current(ui), &session.transcript, &shell.engine.chat);
    let who =
        if transcript.partner == Partner::Assistant { status.model.as_deref().unwrap_or("No model") } else { "AG-UI" };
    let spent = transcript.conversation.as_ref().map(|one| one.spending).filter(|spent| spent.calls > 0);
    let figures = spent.map(|spent| {
        let cost = if spent.unpriced >= spent.calls { "cost unknown".into() } else { word_spending(&spent) };
        let tokens = (spent.tokens.total() > 0).then(|| format!("{} tokens  ·  ", word_tokens(spent.tokens.total())));
        format!("  ·  {}{cost}", tokens.unwrap_or_default())
    });
    ui.add_space(-4.0);
    ui.allocate_ui_with_layout(vec2(ui.available_width(), 22.0), Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().interact_size.y = 20.0;
        ui.add_space(4.0);
        if let Some(trace) = transcript.conversation.as_ref().and_then(|one| one.trace) {
            let link =
                Button::new(RichText::new("Inspect").font(fonts::strong(11.5)).color(palette.accent)).frame(false);
            asked.extend(
                ui.add(link)
                    .on_hover_text("Open the latest turn in the inspector")
                    .clicked()
                    .then_some(Action::Inspect(trace)),
            );
        }
        let (rest, response) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
        let (font, figures) = (FontId::proportional(11.5), figures.unwrap_or_default());
        let figures = text::line(ui.painter(), &figures, font.clone(), palette.muted, rest.width() - 60.0);
        let name = Rect::from_x_y_ranges(rest.left() + 4.0..=rest.right() - figures.size().x, rest.y_range());
        let name = text::paint_line(ui.painter(), name, who, font, palette.muted);
        ui.painter().galley(name.right_top(), figures, palette.muted);
        if let Some(canvas_model::Spending { tokens, calls, .. }) = spent {
            let [input, cached, output] = [tokens.input, tokens.cache_read, tokens.output].map(word_tokens);
            response.on_hover_text(format!("Model calls: {calls}. In: {input}, with {cached} cached. Out: {output}."));
        }
    });
}
