//! What the assistant is doing, and what waits for it.

use std::time::Duration;

use canvas_model::{ChatState, ChatStatus};
use canvas_traces::{word_spending, word_tokens};
use egui::{Ui, vec2};

use super::{
    Assistant,
    look::{self, BODY},
};
use crate::{
    cards::{Stage, escaped},
    fonts,
    theme::Palette,
};

pub fn state(status: &ChatStatus) -> &'static str {
    match status.state {
        ChatState::Idle => "Idle",
        ChatState::Busy => "Busy",
        ChatState::Blocked => "Waiting for you",
        ChatState::Interrupted => "Interrupted",
    }
}

fn facts(Assistant { status, open_boards }: Assistant) -> impl Iterator<Item = (&'static str, String)> {
    let listed = |names: &[String]| match names.len() {
        0 => "None".into(),
        count => format!("{count}: {}", names[..count.min(8)].join(", ")),
    };
    let ([messages, actions, refreshes], spent) = (status.queue, &status.spending);
    let cost = (spent.calls > spent.unpriced).then(|| word_spending(spent));
    let facts = [
        Some(("Queue", format!("Messages {messages} · actions {actions} · refreshes {refreshes}"))),
        Some(("Orchestrators", listed(&status.orchestrators))),
        open_boards.map(|titles| ("Open boards", listed(titles))),
        Some(("Tokens", look::joined([Some(word_tokens(spent.tokens.total())), cost]))),
    ];
    facts.into_iter().flatten()
}

pub fn show(ui: &mut Ui, stage: &mut Stage, assistant: Assistant) {
    let (palette, status, row) = (Palette::current(ui), assistant.status, look::strip(ui, 24.0));
    let dot = row.left_center() + vec2(6.0, 0.0);
    match status.state {
        ChatState::Busy => {
            let turn = stage.now.subsec_millisecond() as f32 / 1000.0;
            look::paint_arc(ui.painter(), dot, 4.5, [turn, turn + 0.7], (1.8, palette.accent));
            stage.draw_again_in(Duration::from_millis(100));
        }
        ChatState::Idle => _ = ui.painter().circle_filled(dot, 4.0, palette.good),
        ChatState::Blocked => _ = ui.painter().circle_filled(dot, 4.0, palette.warning_fill),
        ChatState::Interrupted => _ = ui.painter().circle_filled(dot, 4.0, palette.bad),
    }
    let said = look::say(ui, row.with_min_x(row.left() + 18.0), state(status), fonts::strong(12.5), palette.text);
    let model = status.model.as_deref().unwrap_or("No model is set up");
    look::say(ui, row.with_min_x(said.right() + 10.0), model, egui::FontId::proportional(11.5), palette.muted);
    for (name, value) in facts(assistant) {
        let row = look::strip(ui, 22.0);
        ui.push_id(name, |ui| {
            look::say(ui, row, name, BODY, palette.muted);
            look::say(ui, row.with_min_x(row.left() + 96.0), &value, BODY, palette.text);
        });
    }
}

pub fn markdown(assistant: Assistant) -> String {
    let lines = facts(assistant).map(|(name, value)| format!("- {name}: {}\n", escaped(&value)));
    format!("**{}**\n\n{}", state(assistant.status), lines.collect::<String>())
}
