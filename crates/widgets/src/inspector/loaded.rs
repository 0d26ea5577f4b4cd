//! The tools that the model was offered, which of them it has called, and when each came.

use canvas_digest::Glance;
use egui::{FontId, Rect, StrokeKind, Ui, vec2};

use super::look::{self, SMALL};
use crate::{
    cards::escaped,
    kinds::rows,
    text::{self, grouped},
    theme::Palette,
};

const MOST_CHIPS: usize = 80;
const PITCH: f32 = 24.0;

/// Each one's words, and whether it has been called.
fn chips(glance: &Glance, most: usize) -> Vec<(String, bool)> {
    let offered = glance.round.map_or(&[][..], |round| &glance.entry(round.item).offered);
    let first = glance.digest.rounds.first().map_or(0, |round| round.number);
    let chip = |name: &String| {
        let (since, call) = glance.digest.loaded.get(name).copied().unwrap_or((first, None));
        let late = (since > first).then(|| format!("round {since}"));
        let name = super::listing::excerpt(name, 80).into();
        (look::joined([Some(name), late]), call.is_some_and(|call| call < glance.begun))
    };
    let more = (offered.len() > most).then(|| (format!("{} more", grouped(offered.len() - most)), false));
    offered.iter().take(most).map(|tool| chip(&tool.name)).chain(more).collect()
}

pub fn show(ui: &mut Ui, glance: &Glance) {
    let (palette, area) = (Palette::current(ui), ui.available_rect_before_wrap());
    let (mut at, chips) = (area.min + vec2(0.0, 2.0), chips(glance, MOST_CHIPS));
    for (words, is_called) in &chips {
        let ink = if *is_called { palette.text } else { palette.muted };
        let galley = text::line(ui.painter(), words, FontId::monospace(11.0), ink, area.width() - 14.0);
        let size = vec2(galley.size().x + 14.0, PITCH - 4.0);
        if at.x + size.x > area.right() && at.x > area.left() {
            at = egui::pos2(area.left(), at.y + PITCH);
        }
        let (chip, tint) = (Rect::from_min_size(at, size), look::role_color(canvas_traces::Role::Tool, palette));
        match is_called {
            true => ui.painter().rect_filled(chip, 5, tint.gamma_multiply(0.2)),
            false => ui.painter().rect_stroke(chip, 5, (1.0, palette.border), StrokeKind::Inside),
        };
        ui.painter().galley(chip.center() - galley.size() / 2.0, galley, ink);
        rows::name(ui, chip, words);
        at.x = chip.right() + 4.0;
    }
    look::strip(ui, at.y + PITCH - area.top());
    if chips.iter().any(|(_, is_called)| *is_called) {
        let row = look::strip(ui, 16.0);
        look::say(ui, row, "Filled ones have been called", SMALL, palette.muted);
    }
}

pub fn markdown(glance: &Glance) -> String {
    let line = |(words, is_called): (String, bool)| {
        format!("- {}{}\n", escaped(&words), if is_called { " (called)" } else { "" })
    };
    chips(glance, 5000).into_iter().map(line).collect()
}
