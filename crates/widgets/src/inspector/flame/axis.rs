//! From nanoseconds to points. Times since 1970 are too large for an f64, so only their differences become one.

use egui::{Align2, Rangef, Rect, Ui, pos2};

use crate::{inspector::look::SMALL, kinds::round_step, theme::Palette};

/// In nanoseconds.
pub const NARROWEST: u64 = 1000;
/// In points.
const TICK_ROOM: f64 = 72.0;

#[derive(Clone, Copy)]
pub struct Axis {
    pub window: [u64; 2],
    pub across: Rangef,
}

fn since(time: u64, origin: u64) -> f64 {
    (i128::from(time) - i128::from(origin)) as f64
}

/// A window with a little room on each side.
pub fn around([from, to]: [u64; 2]) -> [u64; 2] {
    let margin = (to.saturating_sub(from) / 40).max(NARROWEST / 2);
    [from.saturating_sub(margin), to.max(from).saturating_add(margin)]
}

impl Axis {
    pub fn nanos_per_point(&self) -> f64 {
        since(self.window[1], self.window[0]) / f64::from(self.across.span().max(1.0))
    }

    pub fn x_of(&self, time: u64) -> f32 {
        self.across.min + (since(time, self.window[0]) / self.nanos_per_point()) as f32
    }

    /// Zooms about `anchor` and pans, in points, and stays within `whole`.
    pub fn steer(&mut self, zoom: f32, anchor: f32, pan: f32, whole: [u64; 2]) {
        let (old, full) = (since(self.window[1], self.window[0]), since(whole[1], whole[0]));
        let (width, across) = ((old / f64::from(zoom)).max(NARROWEST as f64), f64::from(self.across.span().max(1.0)));
        let share = (f64::from(anchor - self.across.min) / across).clamp(0.0, 1.0);
        let start = since(self.window[0], whole[0]) + share * (old - width) - f64::from(pan) / across * width;
        let start = whole[0].saturating_add(start.min(full - width).max(0.0) as u64);
        self.window = if width < full { [start, start.saturating_add(width as u64)] } else { whole };
    }

    /// Times count from `origin`.
    pub fn paint(&self, ui: &Ui, ruler: Rect, area: Rect, origin: u64) {
        let (painter, palette) = (ui.painter().with_clip_rect(ruler.union(area)), Palette::current(ui));
        let ([from, to], scale) = (self.window.map(|time| since(time, origin)), self.nanos_per_point());
        let (unit, name) = match from.abs().max(to.abs()) {
            ..2e6 => (1e3, "µs"),
            ..2e9 => (1e6, "ms"),
            _ => (1e9, "s"),
        };
        // Deep in a long trace, a label has many digits.
        let digits = (from.abs().max(to.abs()) / (scale * TICK_ROOM)).log10().max(2.0);
        let step = round_step(scale * (TICK_ROOM + (digits - 4.0).max(0.0) * 7.0));
        let decimals = (unit / step).log10().ceil().max(0.0) as usize;
        let ticks = (0..200).map(|tick| ((from / step).ceil() + f64::from(tick)) * step + 0.0);
        for time in ticks.take_while(|time| *time <= to) {
            let x = (self.across.min + ((time - from) / scale) as f32).round() + 0.5;
            painter.vline(x, ruler.top() + 4.0..=area.bottom(), (1.0, palette.border.gamma_multiply(0.7)));
            let label = painter.layout_no_wrap(format!("{:.decimals$} {name}", time / unit), SMALL, palette.muted);
            let place = Align2::LEFT_CENTER.anchor_size(pos2(x + 4.0, ruler.center().y), label.size());
            if place.right() <= ruler.right() {
                painter.galley(place.min, label, palette.muted);
            }
        }
    }
}
