//! How full the model's context is, and with what.

use canvas_digest::{Context, Glance};
use canvas_traces::word_tokens;
use egui::{Rect, Ui, vec2};

use super::look::{self, BODY, SMALL};
use crate::{
    cards::{escaped, markdown_table},
    fonts,
    theme::Palette,
};

/// Of the limit.
const NEARLY_FULL: f64 = 0.8;

struct Use<'a> {
    context: &'a Context,
    limit: Option<u64>,
}

impl<'a> Use<'a> {
    fn at(glance: &Glance<'a>) -> Option<Self> {
        let round = glance.round?;
        Some(Self { context: glance.entry(round.item).context.as_deref()?, limit: round.limit })
    }

    fn share(&self) -> Option<f64> {
        Some(self.context.total as f64 / self.limit? as f64)
    }

    fn amount(&self) -> String {
        let about = if self.context.is_total_estimated { "About " } else { "" };
        let limit = self.limit.map(|limit| format!(" of {}", word_tokens(limit))).unwrap_or_default();
        format!("{about}{}{limit} tokens", word_tokens(self.context.total))
    }

    fn warning(&self) -> Option<String> {
        let left = self.limit?.saturating_sub(self.context.total);
        let words =
            if left > 0 { format!("Near the limit: {} left", word_tokens(left)) } else { "At the limit".into() };
        (self.share()? >= NEARLY_FULL).then_some(words)
    }

    fn caveat(&self) -> Option<&'static str> {
        self.context.are_parts_estimated.then_some("Parts are estimated from the messages")
    }
}

pub fn tally(glance: &Glance) -> Option<String> {
    let used = Use::at(glance)?;
    Some(used.share().map_or_else(String::new, |share| match share * 100.0 {
        ..0.5 => "<1%".into(),
        percent => format!("{percent:.0}%"),
    }))
}

pub fn show(ui: &mut Ui, glance: &Glance) {
    let Some(used) = Use::at(glance) else { return };
    let (palette, Context { total, parts, .. }) = (Palette::current(ui), used.context);
    let row = look::strip(ui, 20.0);
    let amount = look::say(ui, row, &used.amount(), BODY, palette.text);
    if let Some(warning) = used.warning() {
        let rest = row.with_min_x(amount.right() + 10.0);
        look::say(ui, rest, &warning, fonts::strong(11.5), palette.warning);
    }
    // A sliver of the limit would not show its parts, so they have a bar of their own.
    if let Some(share) = used.share() {
        let track = look::strip(ui, 12.0).shrink2(vec2(0.0, 4.0));
        let color = if used.warning().is_some() { palette.warning_fill } else { palette.muted };
        ui.painter().rect_filled(track, 2, palette.raised);
        ui.painter().rect_filled(
            track.with_max_x(track.left() + (track.width() * share.min(1.0) as f32).max(3.0)),
            2,
            color,
        );
    }
    if parts.is_empty() {
        return;
    }
    let (track, sum) =
        (look::strip(ui, 16.0).shrink2(vec2(0.0, 3.0)), parts.iter().map(|part| part.1 as f64).sum::<f64>());
    let (columns, mut left) = (((track.width() / 160.0) as usize).max(1), track.left());
    let legend = look::strip(ui, 18.0 * parts.len().div_ceil(columns) as f32 + 2.0);
    for (place, (name, tokens)) in parts.iter().enumerate() {
        let color = palette.series[place % palette.series.len()];
        let width = track.width() * (*tokens as f64 / sum.max(*total as f64)) as f32;
        ui.painter().rect_filled(track.with_min_x(left).with_max_x(left + (width - 1.5).max(1.0)), 2, color);
        left += width;
        let size = vec2((legend.width() + 16.0) / columns as f32, 18.0);
        let corner = legend.min + size * vec2((place % columns) as f32, (place / columns) as f32) + vec2(0.0, 2.0);
        let cell = Rect::from_min_size(corner, size - vec2(16.0, 0.0));
        ui.painter().circle_filled(cell.left_center() + vec2(4.0, 0.0), 3.5, color);
        let font = egui::FontId::proportional(11.5);
        let free = look::paint_right(ui.painter(), cell, &word_tokens(*tokens), font.clone(), palette.text);
        look::say(ui, free.with_min_x(free.left() + 14.0), name, font, palette.muted);
    }
    if let Some(caveat) = used.caveat() {
        let row = look::strip(ui, 18.0);
        look::say(ui, row, caveat, SMALL, palette.muted);
    }
}

pub fn markdown(glance: &Glance) -> Option<String> {
    let used = Use::at(glance)?;
    let said = look::joined([Some(used.amount()), used.warning(), used.caveat().map(Into::into)]);
    let parts = used.context.parts.iter().map(|(name, tokens)| [name.clone(), tokens.to_string()]);
    let table = (parts.len() > 0).then(|| markdown_table(&["Part", "Tokens"], parts));
    Some(format!("{}\n\n{}", escaped(&said), table.unwrap_or_default()))
}
