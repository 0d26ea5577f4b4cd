//! A tool's call: a row that opens, or a question while it waits for the person.

use canvas_chat::Entry;
use canvas_model::{Partner, Said, ToolState, Verdict};
use canvas_widgets::{fonts, theme::Palette};
use egui::{Button, Frame, Label, Margin, RichText, Ui, vec2};
use egui_phosphor::regular as icon;

use super::{Around, lines::disclosure};
use crate::{
    actions::Action,
    controls::{filled_button, panel_frame},
    verbatim::{self, Verbatim},
};

const PADDING: f32 = 12.0;
const INDENT: i8 = 21;

/// What is shown of a call, at one revision and width.
pub(super) struct Call {
    of: (u64, f32),
    appeared: f64,
    hint: String,
    /// The arguments and the result, once they have been asked for.
    texts: [Option<Verbatim>; 2],
}

/// The values at the start of indented JSON, without their names.
fn hint_of(text: &str) -> String {
    let values = text[..text.floor_char_boundary(600)]
        .lines()
        .map(|line| line.split_once("\": ").map_or(line, |(_, value)| value));
    let words =
        values.map(|value| value.trim().trim_matches(['{', '}', '[', ']', '"', ','])).filter(|value| !value.is_empty());
    words.collect::<Vec<_>>().join(", ")
}

impl Call {
    pub fn keep<'a>(kept: &'a mut Option<Self>, entry: &Entry, ui: &Ui) -> &'a mut Self {
        let of = (entry.revision, ui.available_width().round());
        kept.take_if(|call| call.of != of);
        kept.get_or_insert_with(|| {
            let hint = match &entry.said {
                Said::Tool { state: ToolState::Declined, .. } => "Declined".into(),
                Said::Tool { state: ToolState::Failed(text), .. } | Said::Tool { arguments: text, .. } => hint_of(text),
                _ => String::new(),
            };
            Self { of, appeared: ui.time(), hint, texts: [None, None] }
        })
    }

    fn text(&mut self, ui: &mut Ui, index: usize, text: &str) {
        let shown = self.texts[index].get_or_insert_with(|| Verbatim::new(text, ui.available_width()));
        ui.push_id(index, |ui| shown.show(ui));
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        entry: &Entry,
        is_open: &mut bool,
        partner: &Partner,
        around: &mut Around,
    ) -> Option<Verdict> {
        let (palette, Said::Tool { name, arguments, state }) = (Palette::current(ui), &entry.said) else { return None };
        let (mark, outcome) = match state {
            ToolState::Asking => return self.ask(ui, name, arguments, partner, around),
            ToolState::Running => ((icon::CIRCLE_DASHED, palette.accent), ("", "")),
            ToolState::Done(result) => ((icon::CHECK_CIRCLE, palette.good), ("Result", result.as_str())),
            ToolState::Failed(why) => ((icon::X_CIRCLE, palette.bad), ("Error", why.as_str())),
            ToolState::Declined => ((icon::PROHIBIT, palette.muted), ("", "")),
        };
        disclosure(ui, is_open, mark, name, &self.hint);
        let parts = [("Arguments", arguments.as_str()), outcome].into_iter().enumerate();
        for (index, (title, text)) in parts.filter(|(_, (_, text))| *is_open && !text.is_empty()) {
            panel_frame(Margin { left: INDENT, bottom: 6, ..Margin::ZERO }).show(ui, |ui| {
                let small = |words: &str| RichText::new(words).size(11.5).color(palette.muted);
                let copy = |ui: &mut Ui| ui.add(Button::new(small("Copy")).frame(false)).clicked();
                let is_copied = egui::Sides::new().height(22.0).show(ui, |ui| ui.label(small(title)), copy).1;
                around.asked.extend(is_copied.then(|| Action::CopyText(text.into())));
                self.text(ui, index, text);
            });
        }
        None
    }

    fn ask(&mut self, ui: &mut Ui, name: &str, arguments: &str, partner: &Partner, around: &Around) -> Option<Verdict> {
        let (palette, is_armed) = (Palette::current(ui), verbatim::is_armed(ui.ctx(), self.appeared, around.waker));
        let frame = Frame::new().fill(palette.card).stroke((1.0, palette.warning_fill.gamma_multiply(0.6)));
        let shown =
            frame.corner_radius(10).inner_margin(PADDING).outer_margin(Margin::symmetric(0, 6)).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.spacing_mut().item_spacing = vec2(6.0, 10.0);
                let question = format!("Allow {}?", name.escape_debug());
                ui.add(Label::new(RichText::new(question).font(fonts::strong(13.5)).color(palette.text)).wrap());
                if !arguments.is_empty() {
                    self.text(ui, 0, arguments);
                }
                let plain = |words| Button::new(words).min_size(vec2(64.0, 28.0));
                // Only a tool of an MCP server can be allowed for good.
                let is_lasting = *partner == Partner::Assistant && name.contains("__");
                let once = filled_button(if is_lasting { "Allow once" } else { "Allow" }, palette.accent, ui);
                let always = is_lasting.then(|| (plain("Always"), Verdict::Always));
                let buttons =
                    [(once, Verdict::Once)].into_iter().chain(always).chain([(plain("Decline"), Verdict::Decline)]);
                let row = ui.horizontal(|ui| {
                    buttons
                        .filter_map(|(button, verdict)| ui.add_enabled(is_armed, button).clicked().then_some(verdict))
                        .last()
                });
                row.inner
            });
        // The buttons rest until the engine has answered.
        shown.inner.inspect(|_| self.appeared = ui.time())
    }
}
