//! Bars: side by side, stacked away from zero, or a histogram's over each other.

use egui::{Color32, CornerRadius, Mesh, Painter, Rect, emath::GuiRounding, vec2};

use super::{
    Form,
    frame::Frame,
    histogram::bin_of,
    plot::Plot,
    series::{Series, Span},
};

/// The share of its slot that a group of bars takes.
const FILL: f64 = 0.72;
const WIDEST: f32 = 56.0;

#[derive(Default)]
pub struct Bars {
    /// A histogram's.
    pub edges: Vec<f64>,
    /// If they are stacked: the bottom and the top of each stack, to find the ones that stand out.
    totals: Option<Series>,
}

pub struct Bar {
    pub series: usize,
    pub x: Span,
    /// From its foot to its tip.
    pub y: [f64; 2],
    /// Nothing is stacked on it.
    pub outermost: bool,
}

impl Bars {
    pub fn new(plot: &Plot, edges: Vec<f64>) -> Self {
        if plot.form == Form::Histogram || (plot.form == Form::Bar && !plot.apart) {
            return Self { edges, totals: None };
        }
        let mut points: Vec<_> = plot.series.iter().flat_map(|one| &one.points).collect();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let ends = points.chunk_by(|a, b| a[0] == b[0]).flat_map(|stack| {
            [f64::min, f64::max].map(|side| [stack[0][0], stack.iter().map(|point| side(point[1], 0.0)).sum()])
        });
        Self { edges, totals: Some(Series::new(String::new(), String::new(), ends.collect())) }
    }

    /// The stretch of the axis that belongs to the bars at `x`.
    pub fn slot(&self, x: f64, gap: f64) -> Span {
        if self.edges.is_empty() {
            return [x - gap / 2.0, x + gap / 2.0];
        }
        let bin = bin_of(&self.edges, x);
        [self.edges[bin], self.edges[bin + 1]]
    }

    /// Those of the `shown` series in `window`. Where several share a point of `width`, the longest stand for them.
    pub fn in_sight(&self, plot: &Plot, shown: &[usize], window: Span, width: f32) -> Vec<Bar> {
        let columns = width / 1.5;
        let around = [self.slot(window[0], plot.gap)[0], self.slot(window[1], plot.gap)[1]];
        let widest = (window[1] - window[0]) * f64::from(WIDEST / width.max(1.0));
        let lane = |x: f64, lane: usize, lanes: usize| {
            let each = (plot.gap * FILL / lanes as f64).min(widest);
            let left = x + each * (lane as f64 - lanes as f64 / 2.0);
            if self.edges.is_empty() { [left, left + each] } else { self.slot(x, plot.gap) }
        };
        let mut bars = Vec::new();
        let Some(totals) = &self.totals else {
            for (place, &series) in shown.iter().enumerate() {
                let peaks = plot.series[series].peaks(around, columns).into_iter();
                bars.extend(peaks.map(|[x, y]| Bar {
                    series,
                    x: lane(x, place, shown.len()),
                    y: [0.0, y],
                    outermost: true,
                }));
            }
            return bars;
        };
        // The totals count hidden series too, so with any hidden the others point out their own peaks.
        let own = shown.iter().map(|index| &plot.series[*index]).filter(|_| shown.len() < plot.series.len());
        let peaks = own.chain([totals]).flat_map(|guide| guide.peaks(around, columns));
        let mut xs: Vec<_> = peaks.map(|point| point[0]).collect();
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let mut last_bars = vec![[None::<usize>; 2]; xs.len()];
        for &series in shown {
            let one = &plot.series[series];
            let (Some(first), Some(last)) = (one.points.first(), one.points.last()) else { continue };
            for slot in xs.partition_point(|x| *x < first[0])..xs.partition_point(|x| *x <= last[0]) {
                let Some([x, y]) = one.nearest(xs[slot]).filter(|[x, y]| *x == xs[slot] && y.abs() > 0.0) else {
                    continue;
                };
                let foot = last_bars[slot][usize::from(y > 0.0)].replace(bars.len()).map_or(0.0, |under| {
                    bars[under].outermost = false;
                    bars[under].y[1]
                });
                bars.push(Bar { series, x: lane(x, 0, 1), y: [foot, foot + y], outermost: true });
            }
        }
        bars
    }
}

pub fn paint(painter: &Painter, frame: &Frame, bars: &[Bar], color: impl Fn(usize) -> Color32) {
    let mut thin = Mesh::default();
    for bar in bars.iter().filter(|bar| bar.y[0] != bar.y[1]) {
        let rect = Rect::from_two_pos(frame.at([bar.x[0], bar.y[0]]), frame.at([bar.x[1], bar.y[1]]));
        // Hairlines stand for their neighbours too, so they widen until they meet.
        let width = if rect.width() < 0.75 { 2.5 } else { (rect.width() - 1.0).max(1.5) };
        let rect = Rect::from_center_size(rect.center(), vec2(width, rect.height().max(1.0)));
        if width < 4.0 {
            thin.add_colored_rect(rect.round_to_pixels(painter.pixels_per_point()), color(bar.series));
        } else {
            let round = if bar.outermost { (width / 5.0).min(3.0) as u8 } else { 0 };
            let (top, bottom) = if bar.y[1] > bar.y[0] { (round, 0) } else { (0, round) };
            painter.rect_filled(rect, CornerRadius { nw: top, ne: top, sw: bottom, se: bottom }, color(bar.series));
        }
    }
    painter.add(thin);
}
