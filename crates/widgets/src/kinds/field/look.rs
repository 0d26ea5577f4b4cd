//! Colours, symbols and words.

use canvas_field::{Field, Mean, Tile};
use canvas_runs::Outcome;
use canvas_spatial::colormap::Colormap;
use egui::{Align2, Color32, FontId, Rect, Ui};
use egui_phosphor::regular as icon;

use crate::{labels, text, theme::Palette};

pub const METRIC_MAP: Colormap = Colormap::Field;

pub fn symbol(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Success => icon::CHECK,
        Outcome::PassedGoal => icon::FLAG,
        Outcome::Stuck => icon::WALL,
        Outcome::Looping => icon::ARROWS_CLOCKWISE,
        Outcome::StoppedEarly => icon::HAND_PALM,
        Outcome::OutOfSteps => icon::HOURGLASS,
        Outcome::Failed => icon::X,
        Outcome::Crashed => icon::WARNING_OCTAGON,
        Outcome::Unfinished => icon::CIRCLE_DASHED,
        Outcome::Unscored => icon::MINUS,
    }
}

pub fn color(outcome: Outcome, palette: &Palette) -> Color32 {
    match outcome {
        Outcome::Success => palette.good,
        Outcome::PassedGoal => palette.series[0],
        Outcome::Stuck => palette.series[1],
        Outcome::Looping => palette.series[3],
        Outcome::StoppedEarly => palette.series[4],
        Outcome::OutOfSteps => palette.series[5],
        Outcome::Failed | Outcome::Crashed => palette.bad,
        Outcome::Unfinished | Outcome::Unscored => palette.muted,
    }
}

/// By a metric's index, or else by outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
pub struct Colouring(pub Option<usize>);

impl Colouring {
    pub fn of(self, field: &Field, tile: &Tile, palette: &Palette) -> Color32 {
        let Some(index) = self.0.filter(|_| tile.outcome != Outcome::Crashed) else {
            return color(tile.outcome, palette);
        };
        tile.metric(index).zip(field.metrics[index].range).map_or(palette.muted, |(value, [low, high])| {
            let [red, green, blue] =
                METRIC_MAP.color(if high > low { (value - low) / (high - low) } else { 0.5 }.into());
            Color32::from_rgb(red, green, blue)
        })
    }
}

/// A colour map between its two ends' words, in one row.
pub fn ramp(ui: &Ui, row: Rect, map: Colormap, [low, high]: [&str; 2]) {
    let end = |words, at, anchor| {
        text::paint_figures(ui.painter(), at, anchor, words, FontId::proportional(11.5), Palette::current(ui).muted)
    };
    let (low, high) =
        (end(low, row.left_center(), Align2::LEFT_CENTER), end(high, row.right_center(), Align2::RIGHT_CENTER));
    let across = low.right() + 8.0..=(high.left() - 8.0).max(low.right() + 9.0);
    labels::paint_ramp(ui.painter(), Rect::from_x_y_ranges(across, row.center().y - 4.0..=row.center().y + 4.0), map);
}

pub fn metric_ramp(ui: &Ui, row: Rect, field: &Field, index: usize) {
    let [low, high] = field.metrics[index].range.unwrap_or_default().map(value);
    ramp(ui, row, METRIC_MAP, [&low, &high]);
}

pub fn caption(metric: &str) -> String {
    let known = [("spl", "SPL"), ("soft_spl", "Soft SPL"), ("ndtw", "nDTW"), ("sdtw", "SDTW")];
    known
        .iter()
        .find(|(name, _)| *name == metric)
        .map_or_else(|| text::caption(metric), |(_, caption)| (*caption).into())
}

/// With as many digits whatever its value, so that it holds still.
pub fn figure(mean: f64) -> String {
    let decimals = [10.0, 100.0, 1000.0].iter().filter(|limit| mean.abs() < **limit).count();
    text::number(mean, (mean == 0.0 || mean.abs() >= 0.01).then_some(decimals))
}

pub fn value(value: f32) -> String {
    text::number(value.into(), None)
}

pub fn interval(mean: &Mean) -> String {
    mean.ci95.map_or(String::new(), |[low, high]| format!("{} to {}", figure(low), figure(high)))
}

/// The metrics that a tile has, each with its caption, in the order of the run's means.
pub fn facts<'a>(field: &'a Field, tile: &'a Tile) -> impl Iterator<Item = (String, String)> + 'a {
    let metrics = field.metrics.iter().enumerate();
    metrics.filter_map(|(index, metric)| Some((caption(&metric.name), value(tile.metric(index)?))))
}

/// Of a traceback, the line that says what happened.
pub fn gist(cause: &str) -> &str {
    let line = if cause.contains("Traceback") { cause.lines().next_back() } else { cause.lines().next() };
    line.unwrap_or_default().trim()
}
