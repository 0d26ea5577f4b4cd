//! A question from the agent, at the top of its board.

use std::collections::HashSet;

use canvas_model::{Prompt, PromptKind};
use egui::{Align2, Rect, Ui, UiBuilder, vec2};
use serde_json::Value;

use super::controls::{self, Choices, Emphasis, TextField, paragraph};
use crate::{
    cards::{Content, Intent, Stage, escaped, print},
    fonts,
    theme::Palette,
};

const BADGE: f32 = 32.0;
const SUBMIT_WIDTH: f32 = 80.0;

pub struct Question {
    question: String,
    /// Without any, the answer is typed.
    choices: Option<Choices>,
}

#[derive(Default)]
struct Draft {
    ticked: HashSet<String>,
    typed: String,
}

impl Question {
    pub fn new(prompt: &Prompt) -> Self {
        let mut seen = HashSet::new();
        let options: Vec<_> = prompt.options.iter().filter(|option| seen.insert(*option)).cloned().collect();
        let has_choices = prompt.kind != PromptKind::Text && !options.is_empty();
        let choices = has_choices.then(|| Choices::new(options, prompt.kind == PromptKind::Checkbox));
        Self { question: prompt.question.trim().into(), choices }
    }

    fn choose(choices: &Choices, ui: &mut Ui, ticked: &mut HashSet<String>, stage: &mut Stage) -> Option<Value> {
        let options = &choices.labels;
        ticked.retain(|option| choices.takes_many && options.contains(option));
        let pressed = choices.show(ui, ui.id().with("options"), &|index| ticked.contains(&options[index]), stage);
        let pressed = pressed.map(|index| options[index].clone());
        if !choices.takes_many || print::is_on(ui) {
            return pressed.map(Value::from);
        }
        if let Some(option) = pressed.filter(|option| !ticked.remove(option)) {
            ticked.insert(option);
        }
        ui.add_space(2.0);
        let footer = ui.horizontal_wrapped(|ui| {
            let is_submitted = controls::button(ui, "Submit", Emphasis::Primary);
            ui.weak(format!("{} of {} chosen", ticked.len(), options.len()));
            is_submitted
        });
        footer.inner.then(|| options.iter().filter(|option| ticked.contains(*option)).cloned().collect())
    }

    fn write(ui: &mut Ui, typed: &mut String, stage: &mut Stage) -> Option<Value> {
        let (id, width) = (ui.id().with("answer"), ui.available_width());
        let field = TextField { label: "Answer", placeholder: "Type your answer", ..Default::default() };
        let row = ui.horizontal_wrapped(|ui| {
            let size = vec2(if width > 3.0 * SUBMIT_WIDTH { width - SUBMIT_WIDTH } else { width }, controls::HEIGHT);
            let layout = egui::Layout::top_down(egui::Align::Min);
            let (_, is_entered) = ui.allocate_ui_with_layout(size, layout, |ui| field.show(ui, id, typed, stage)).inner;
            controls::button(ui, "Submit", Emphasis::Primary) || is_entered
        });
        if row.inner && typed.trim().is_empty() {
            ui.memory_mut(|memory| memory.request_focus(id));
            return None;
        }
        row.inner.then(|| typed.as_str().into())
    }
}

impl Content for Question {
    fn columns(&self) -> u32 {
        12
    }

    fn tallest(&self) -> f32 {
        640.0
    }

    fn show(&self, ui: &mut Ui, stage: &mut Stage) {
        let (palette, mut room) = (Palette::current(ui), ui.available_rect_before_wrap());
        room.min.y += 4.0;
        if room.width() > 240.0 {
            let (badge, icon) =
                (Rect::from_min_size(room.min, vec2(BADGE, BADGE)), egui_phosphor::fill::CHAT_CIRCLE_DOTS);
            ui.painter().rect_filled(badge, 8, palette.accent);
            ui.painter().text(badge.center(), Align2::CENTER_CENTER, icon, fonts::filled_icons(19.0), palette.card);
            room.min.x += BADGE + 12.0;
        }
        ui.scope_builder(UiBuilder::new().max_rect(room), |ui| {
            let call = match &self.choices {
                Some(choices) if choices.takes_many => "Your agent asks · choose any",
                Some(_) => "Your agent asks · choose one",
                None => "Your agent asks",
            };
            paragraph(ui, call, fonts::strong(11.5), palette.accent);
            ui.add_space(-5.0);
            paragraph(
                ui,
                &self.question,
                fonts::strong(if self.question.len() > 240 { 13.0 } else { 16.0 }),
                palette.text,
            );
            ui.add_space(2.0);
            let answer = stage.remember(ui.id(), |draft: &mut Draft, stage| match &self.choices {
                Some(choices) => Self::choose(choices, ui, &mut draft.ticked, stage),
                None if print::is_on(ui) => None,
                None => Self::write(ui, &mut draft.typed, stage),
            });
            stage.state.intents.extend(answer.map(Intent::Answer));
        });
    }

    fn markdown(&self) -> String {
        let question = format!("**{}**", escaped(&self.question));
        let Some(choices) = &self.choices else { return format!("{question}\n\nReply with your answer.") };
        let list: String =
            choices.labels.iter().zip(1..).map(|(option, number)| format!("{number}. {}\n", escaped(option))).collect();
        format!(
            "{question}\n\n{list}\nReply with the number{}.",
            if choices.takes_many { " of each that applies" } else { "" }
        )
    }
}
