//! The rectangle that data is drawn in, with the grid and the labels round it.

use egui::{Align, Align2, Color32, Painter, Pos2, Rangef, Rect, pos2, text::LayoutJob, vec2};

use super::{
    Form, SMALL,
    axis::{Axis, number_ticks, round_step, widened},
    brief,
    plot::Plot,
    series::{Point, Span},
};
use crate::{text, theme::Palette};

pub const ROW: f32 = 14.0;
/// A name gets this much room before some are left out, so that enough of each can be read.
pub const NAME_ROOM: Rangef = Rangef { min: 46.0, max: 130.0 };

pub struct Frame {
    pub rect: Rect,
    pub x: Span,
    pub y: Span,
}

impl Frame {
    pub fn at(&self, [x, y]: Point) -> Pos2 {
        // What lies far outside is clipped anyway, and must not overflow.
        let share = |value: f64, [low, high]: Span| ((value - low) / (high - low)).clamp(-100.0, 100.0) as f32;
        self.rect.lerp_inside(vec2(share(x, self.x), 1.0 - share(y, self.y)))
    }

    pub fn x_at(&self, screen: f32) -> f64 {
        let share = ((screen - self.rect.left()) / self.rect.width()).clamp(0.0, 1.0);
        self.x[0] + f64::from(share) * (self.x[1] - self.x[0])
    }

    /// Paints axes in `area` that hold the window `x` and the `values` in it.
    pub fn paint(
        painter: &Painter,
        palette: &Palette,
        plot: &Plot,
        area: Rect,
        x: Span,
        values: Span,
        unit: &str,
    ) -> Self {
        let mut rect = area.shrink2(vec2(4.0, 0.0)).with_min_y(area.top() + 7.0);
        if plot.form == Form::Sparkline {
            return Self::new(rect.with_max_y(area.bottom() - 4.0), x, limited(widened(values), plot.limits));
        }
        let (unit, y_caption) = captioned(unit, &plot.captions[1]);
        if !y_caption.is_empty() {
            text::paint_line(painter, area.with_max_y(area.top() + ROW), &y_caption, SMALL, palette.muted);
            rect.min.y += ROW + 2.0;
        }
        if !plot.captions[0].is_empty() {
            let galley = text::line(painter, &plot.captions[0], SMALL, palette.muted, area.width());
            painter.galley(
                Align2::CENTER_BOTTOM.anchor_size(area.center_bottom(), galley.size()).min,
                galley,
                palette.muted,
            );
            rect.max.y -= ROW + 2.0;
        }
        rect.max.y -= ROW + 5.0;

        let (y, step) = rounded(values, plot, (rect.height() / 26.0).clamp(2.0, 7.0).into());
        let ticks = number_ticks(y, step, unit).into_iter();
        let ticks: Vec<_> =
            ticks.map(|(y, label)| (y, text::line(painter, &label, SMALL, palette.muted, 140.0))).collect();
        let gutter = ticks.iter().map(|(_, galley)| galley.size().x).fold(0.0, f32::max);
        let gutter = Some((gutter / 4.0).ceil() * 4.0 + 8.0).filter(|gutter| *gutter < area.width() * 0.5);
        rect.min.x = area.left() + gutter.unwrap_or(4.0);
        let names = if let Axis::Names(names) = &plot.axis { &names[..] } else { &[] };
        let names = NameRow::new(painter, names, x, rect.width(), rect.height() > 90.0);
        rect.max.y -= ROW * (names.rows - 1) as f32;

        let (frame, mut free) = (Self::new(rect, x, y), f32::INFINITY);
        for (value, galley) in ticks {
            let level = frame.at([x[0], value]).y;
            painter.hline(frame.rect.x_range(), level, (1.0, grid_color(palette, value)));
            if gutter.is_some() && level < free {
                painter.galley(pos2(rect.left() - 8.0, level) - galley.size() * vec2(1.0, 0.5), galley, palette.muted);
                free = level - 12.0;
            }
        }
        let count = f64::from(rect.width() / 64.0).max(2.0);
        let ticks = match &plot.axis {
            Axis::Index => number_ticks(x, round_step(((x[1] - x[0]) / count).max(1.0)), ""),
            Axis::Numbers(unit) => number_ticks(x, round_step(((x[1] - x[0]) / count).max(plot.least_step)), unit),
            Axis::Dates(calendar) => calendar.ticks(x, count * 1.25),
            Axis::Names(_) => names.ticks.clone(),
        };
        let ticks = ticks.into_iter().map(|(x, label)| (frame.at([x, y[0]]).x, label));
        names.paint(painter, palette, ticks, area.with_min_y(frame.rect.bottom() + 7.0));
        frame
    }

    fn new(rect: Rect, x: Span, y: Span) -> Self {
        Self { rect: Rect::from_min_size(rect.min, rect.size().max(vec2(1.0, 1.0))), x, y }
    }
}

/// The unit for the ticks, and the caption. A long unit is said once, and not at every tick.
pub fn captioned<'a>(unit: &'a str, caption: &str) -> (&'a str, String) {
    match (unit.chars().nth(4), brief(caption)) {
        (None, caption) => (unit, caption.into()),
        (_, "") => ("", brief(unit).into()),
        (_, caption) => ("", format!("{caption} ({})", brief(unit))),
    }
}

pub fn grid_color(palette: &Palette, value: f64) -> Color32 {
    if value == 0.0 { palette.border.lerp_to_gamma(palette.muted, 0.3) } else { palette.border }
}

fn limited([low, high]: Span, limits: [Option<f64>; 2]) -> Span {
    let [low, high] = [limits[0].unwrap_or(low), limits[1].unwrap_or(high)];
    widened(if limits[0].is_some() { [low, high.max(low)] } else { [low.min(high), high] })
}

/// The span of values, out to round values where they are near, and the step between its ticks.
pub fn rounded(values: Span, plot: &Plot, count: f64) -> (Span, f64) {
    let [low, high] = limited(widened(values), plot.limits);
    let step = round_step((high - low) / count / 1.25).max(if plot.form == Form::Histogram { 1.0 } else { 0.0 });
    let outward = |value: f64| {
        let round = (value / step - 1e-9).ceil() * step;
        let has_two_ticks = (high / step).floor() > (low / step).ceil();
        if round - value < 0.7 * step || !has_two_ticks { round } else { value + 0.1 * step }
    };
    (limited([-outward(-low), outward(high)], plot.limits), step)
}

/// As many of an axis's names as can be read side by side.
pub struct NameRow {
    pub ticks: Vec<(f64, String)>,
    pub rows: usize,
    room: f32,
}

impl NameRow {
    pub fn new(painter: &Painter, names: &[String], [from, to]: Span, width: f32, may_wrap: bool) -> Self {
        let seen = from.ceil() as usize..names.len().min((to.floor() + 1.0) as usize);
        let measure = |index: usize| text::line(painter, &names[index], SMALL, Color32::WHITE, 400.0).size().x;
        let widest = seen.clone().step_by(seen.len() / 40 + 1).map(measure).fold(0.0, f32::max) + 8.0;
        let slot = width / (to - from) as f32;
        let stride = if slot >= NAME_ROOM.min { 1.0 } else { (widest.min(NAME_ROOM.max) / slot).ceil().max(1.0) };
        let shown = (seen.start.min(seen.end).next_multiple_of(stride as usize)..seen.end).step_by(stride as usize);
        let room = if names.is_empty() { width } else { (slot * stride).min(width) };
        let rows = if may_wrap && widest > room { 2 } else { 1 };
        Self { ticks: shown.map(|index| (index as f64, brief(&names[index]).into())).collect(), rows, room }
    }

    /// Centres each label on its place along the top of `strip`, leaving out any that would touch the one before.
    pub fn paint(&self, painter: &Painter, palette: &Palette, ticks: impl Iterator<Item = (f32, String)>, strip: Rect) {
        let mut free = f32::NEG_INFINITY;
        for (x, label) in ticks {
            let mut job = LayoutJob::simple(label, SMALL, palette.muted, (self.room - 6.0).max(1.0));
            (job.wrap.max_rows, job.wrap.break_anywhere, job.halign) = (self.rows, self.rows == 1, Align::Center);
            let galley = painter.layout_job(job);
            let half = galley.size().x / 2.0;
            let x = x.min(strip.right() - half).max(strip.left() + half);
            if x - half >= free {
                painter.galley(pos2(x, strip.top()), galley, palette.muted);
                free = x + half + 4.0;
            }
        }
    }
}
