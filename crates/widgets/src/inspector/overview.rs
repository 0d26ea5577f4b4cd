//! The round counter, and what has been spent.

use canvas_digest::Glance;
use canvas_traces::{word_seconds, word_spending, word_tokens};
use egui::{Align2, CursorIcon, Rect, Sense, Ui, vec2};
use egui_phosphor::regular as icons;

use super::{
    listing::{EXCERPT, excerpt},
    look::{self, SMALL},
};
use crate::{
    cards::{Stage, escaped, markdown_table},
    fonts,
    kinds::rows::{self},
    text::{self, counted, grouped},
    theme::Palette,
};

const RADIUS: f32 = 15.0;

/// The headline, and a line below it.
fn words(glance: &Glance) -> [String; 2] {
    let (digest, step) = (glance.digest, glance.beat.map(|beat| beat.moment.step));
    let headline = match (glance.round, step) {
        (Some(round), _) => match round.most {
            Some(most) => format!("Round {} of {most}", round.number),
            None => format!("Round {}", round.number),
        },
        (None, Some(step)) => format!("Step {step}"),
        (None, None) if glance.begun == 0 => "Nothing has happened yet".into(),
        (None, None) => counted(glance.begun, "span"),
    };
    let state = match () {
        () if glance.begun < digest.items.len() => None,
        () if digest.is_live_at(canvas_traces::now()) => Some("running"),
        () if digest.is_running => Some("unfinished"),
        () => Some("finished"),
    };
    let below = look::joined([
        glance.round.and_then(|round| round.model.clone()),
        glance.round.and_then(|round| look::step(glance, round.item)),
        state.map(Into::into),
        (digest.left_out > 0).then(|| format!("{} left out, past 1 GB", counted(digest.left_out, "span"))),
    ]);
    [headline, below]
}

fn figures(glance: &Glance) -> Vec<(&'static str, String)> {
    let ([from, to], spent) = (glance.digest.extent, glance.spending());
    let elapsed = word_seconds(glance.wall_time().unwrap_or(to).saturating_sub(from) as f64 / 1e9);
    let (has_calls, first_token) = (spent.calls > 0, glance.round.and_then(|round| round.first_token));
    let firings = glance.past(&glance.digest.firings).len();
    let tokens = |count| if spent.tokens.total() == 0 { "unknown".into() } else { word_tokens(count) };
    let figures = [
        has_calls.then(|| ("Tokens in", tokens(spent.tokens.input))),
        has_calls.then(|| ("Tokens out", tokens(spent.tokens.output))),
        has_calls.then(|| ("Cost", word_spending(&spent))),
        first_token.map(|seconds| ("First token", word_seconds(seconds))),
        (!has_calls && firings > 0).then(|| ("Firings", grouped(firings))),
        Some(("Elapsed", elapsed)),
    ];
    figures.into_iter().flatten().collect()
}

/// The failure that a click goes to next, and what is said of it.
fn failure(glance: &Glance) -> Option<(usize, String)> {
    let failures = glance.past(&glance.digest.failures);
    let place = glance.chosen.and_then(|chosen| failures.binary_search(&chosen).ok());
    // A failure is repeated by the spans around it, which began earlier.
    let last = failures.len().checked_sub(1)?;
    let (shown, next) = place.map_or((last, last), |place| (place, place.checked_sub(1).unwrap_or(last)));
    let entry = glance.entry(failures[shown]);
    let cause = excerpt(look::failure(entry)?, EXCERPT).replace(char::is_control, " ");
    Some((failures[next], format!("{} failed · {}: {cause}", grouped(failures.len()), entry.title)))
}

pub fn show(ui: &mut Ui, stage: &mut Stage, glance: &Glance) {
    let (palette, mut top, [headline, below]) = (Palette::current(ui), look::strip(ui, 40.0), words(glance));
    if let Some(round) = glance.round {
        let (painter, center) = (ui.painter(), top.left_center() + vec2(RADIUS + 2.0, -1.0));
        let last = glance.digest.rounds.last().map_or(0, |last| last.number);
        let share = (round.number as f32 / round.most.unwrap_or(last).max(1) as f32).min(1.0);
        let color = if round.most.is_some() && share >= 1.0 { palette.warning_fill } else { palette.accent };
        painter.circle_stroke(center, RADIUS - 1.5, (3.0, palette.raised));
        look::paint_arc(painter, center, RADIUS, [0.0, share], (3.0, color));
        let font = fonts::strong(if round.number < 100 { 12.0 } else { 9.5 });
        painter.text(center, Align2::CENTER_CENTER, word_tokens(round.number), font, palette.text);
        top.min.x += 2.0 * RADIUS + 14.0;
    }
    look::say(ui, top.with_max_y(top.top() + 22.0), &headline, fonts::strong(15.0), palette.text);
    look::say(ui, top.with_min_y(top.top() + 18.0), &below, egui::FontId::proportional(11.5), palette.muted);

    let (figures, wanted) =
        (figures(glance), |(_, figure): &(&str, String)| rows::rough_width(figure).max(52.0) + 14.0);
    let is_crowded = figures.iter().map(wanted).sum::<f32>() * 0.9 > ui.available_width();
    for figures in figures.chunks(figures.len().div_ceil(1 + usize::from(is_crowded)).max(1)) {
        let row = look::strip(ui, 42.0);
        let (scale, mut left) = (row.width() / figures.iter().map(wanted).sum::<f32>(), row.left());
        for named @ (name, figure) in figures {
            let cell =
                Rect::from_min_size(egui::pos2(left, row.top() + 6.0), vec2(wanted(named) * scale.min(1.5), 16.0));
            text::paint_line(ui.painter(), cell, name, SMALL, palette.muted);
            text::paint_line(ui.painter(), cell.translate(vec2(0.0, 17.0)), figure, fonts::strong(13.0), palette.text);
            rows::name(ui, cell, &format!("{name}: {figure}"));
            left = cell.right();
        }
    }
    if let Some((item, words)) = failure(glance) {
        let row = look::strip(ui, 28.0).shrink2(vec2(0.0, 2.0)).translate(vec2(0.0, 2.0));
        let response =
            ui.interact(row, ui.id().with("failure"), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
        ui.painter().rect_filled(row, 5, palette.bad.gamma_multiply(if response.hovered() { 0.18 } else { 0.1 }));
        let at = row.left_center() + vec2(12.0, 0.0);
        ui.painter().text(at, Align2::CENTER_CENTER, icons::WARNING_CIRCLE, fonts::icons(13.0), palette.bad);
        let rest = row.with_min_x(row.left() + 24.0).with_max_x(row.right() - 6.0);
        look::say(ui, rest, &words, egui::FontId::proportional(11.5), palette.bad);
        if response.clicked() {
            look::choose(stage, glance, Some(item));
        }
    } else if !glance.digest.failures.is_empty() {
        // Its room is kept, so that nothing below jumps while the playhead moves.
        let row = look::strip(ui, 28.0).translate(vec2(0.0, 2.0));
        look::say(ui, row, "Nothing has failed yet", egui::FontId::proportional(11.5), palette.muted);
    }
}

pub fn markdown(glance: &Glance) -> String {
    let ([headline, below], (names, figures)): (_, (Vec<_>, Vec<_>)) =
        (words(glance), figures(glance).into_iter().unzip());
    let failed = failure(glance).map(|(_, words)| format!("\n{}\n", escaped(&words))).unwrap_or_default();
    format!("**{headline}** {}\n\n{}{failed}", escaped(&below), markdown_table(&names, [figures]))
}
