//! A series, and the pyramid that finds the extremes of any stretch of it without reading the stretch.

use std::{collections::HashMap, ops::Range};

use egui::Color32;

pub type Point = [f64; 2];
/// From the least to the greatest.
pub type Span = [f64; 2];

pub const NO_SPAN: Span = [f64::INFINITY, f64::NEG_INFINITY];
/// How many entries of one level of the pyramid an entry of the next stands for.
const FAN: usize = 8;
const BLOCK: usize = FAN * FAN;

/// The least span that holds `values`, leaving out NaN.
pub fn span(values: impl IntoIterator<Item = f64>) -> Span {
    values.into_iter().fold(NO_SPAN, |[low, high], value| [low.min(value), high.max(value)])
}

/// The lowest and the highest point of a stretch.
#[derive(Clone, Copy)]
struct Extremes(Point, Point);

impl Extremes {
    const NONE: Self = Self([0.0, f64::INFINITY], [0.0, f64::NEG_INFINITY]);

    fn with(self, other: Self) -> Self {
        Self(
            if other.0[1] < self.0[1] { other.0 } else { self.0 },
            if other.1[1] > self.1[1] { other.1 } else { self.1 },
        )
    }
}

#[derive(Default)]
pub struct Series {
    pub name: String,
    pub unit: String,
    pub color: Option<Color32>,
    /// In order of x. A y of NaN is a gap.
    pub points: Vec<Point>,
    /// The names of single points, by their bits.
    pub notes: HashMap<[u64; 2], String>,
    pyramid: Vec<Vec<Extremes>>,
    /// The x of the first point of each block.
    block_starts: Vec<f64>,
}

impl Series {
    pub fn new(name: String, unit: String, mut points: Vec<Point>) -> Self {
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let block_starts = points.iter().step_by(BLOCK).map(|point| point[0]).collect();
        let mut series = Self { name, unit, points, block_starts, ..Default::default() };
        let mut count = series.points.len() / FAN;
        while count > 0 {
            let below = series.pyramid.len();
            let level = (0..count).map(|index| series.scan(below, index * FAN..(index + 1) * FAN)).collect();
            series.pyramid.push(level);
            count /= FAN;
        }
        series
    }

    /// Level 0 is the points themselves.
    fn scan(&self, level: usize, range: Range<usize>) -> Extremes {
        match level.checked_sub(1) {
            None => self.points[range].iter().fold(Extremes::NONE, |all, point| all.with(Extremes(*point, *point))),
            Some(level) => self.pyramid[level][range].iter().fold(Extremes::NONE, |all, one| all.with(*one)),
        }
    }

    /// The lowest and the highest of these points, unless all are gaps.
    pub fn extremes(&self, Range { mut start, mut end }: Range<usize>) -> Option<[Point; 2]> {
        let (mut found, mut level) = (Extremes::NONE, 0);
        while start.div_ceil(FAN) < end / FAN {
            let (left, right) = (start..start.next_multiple_of(FAN), end / FAN * FAN..end);
            found = found.with(self.scan(level, left)).with(self.scan(level, right));
            (start, end, level) = (start.div_ceil(FAN), end / FAN, level + 1);
        }
        let Extremes(low, high) = found.with(self.scan(level, start..end));
        (low[1] <= high[1]).then_some([low, high])
    }

    pub fn within(&self, [from, to]: Span) -> Range<usize> {
        let start = self.points.partition_point(|point| point[0] < from);
        start..start + self.points[start..].partition_point(|point| point[0] <= to)
    }

    /// The points in `window`, grouped by which of `count` equal columns they fall in, to within half a column.
    pub fn columns(&self, window: Span, count: f32) -> impl Iterator<Item = Range<usize>> {
        let (mut left, step) = (self.within(window), (window[1] - window[0]) / f64::from(count.max(1.0)));
        std::iter::from_fn(move || {
            let (start, rest) = (left.start, &self.points[left.clone()]);
            let edge = window[0] + (((rest.first()?[0] - window[0]) / step).floor() + 1.0) * step;
            let edge = edge.max(rest[0][0].next_up());
            let block = self.block_starts.partition_point(|x| *x < edge);
            let (from, to) = ((block.saturating_sub(1) * BLOCK).max(start), (block * BLOCK).min(left.end));
            // A crowded column ends with a whole block, so that neither it nor `extremes` waits for the points.
            let is_near = self.block_starts.get(block).is_some_and(|x| x - edge < step / 2.0);
            let exact = || from.min(to) + self.points[from.min(to)..to].partition_point(|point| point[0] < edge);
            left.start = if is_near { to } else { exact() };
            Some(start..left.start)
        })
    }

    /// The lowest and the highest point of each column.
    pub fn peaks(&self, window: Span, count: f32) -> Vec<Point> {
        let mut peaks: Vec<_> =
            self.columns(window, count).filter_map(|range| self.extremes(range)).flatten().collect();
        peaks.dedup();
        peaks
    }

    /// Where the line through the points is at `x`, if that is between two of them.
    pub fn crossing(&self, x: f64) -> Option<Point> {
        let after = self.points.partition_point(|point| point[0] < x);
        let (a, b) = (self.points[after.checked_sub(1)?], self.points.get(after)?);
        Some([x, a[1] + (b[1] - a[1]) * ((x - a[0]) / (b[0] - a[0]))]).filter(|point| b[0] > x && point[1].is_finite())
    }

    pub fn nearest(&self, x: f64) -> Option<Point> {
        let after = self.points.partition_point(|point| point[0] < x);
        let around = &self.points[after.saturating_sub(1)..self.points.len().min(after + 1)];
        around.iter().copied().min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pyramid_agrees_with_reading_every_point() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..60 {
            let count = random.usize(0..1500);
            let mut point = |_| [random.u16(..900).into(), if random.u8(..5) == 0 { f64::NAN } else { random.f64() }];
            let series = Series::new(String::new(), String::new(), (0..count).map(&mut point).collect());
            let window = span([random.f64() * 1000.0, random.f64() * 1000.0]);
            let columns: Vec<_> = series.columns(window, random.u8(1..40).into()).collect();
            assert!(columns.iter().cloned().flatten().eq(series.within(window)));
            for range in columns {
                let found = series.extremes(range.clone()).map_or(NO_SPAN, |[low, high]| [low[1], high[1]]);
                assert_eq!(found, span(series.points[range].iter().map(|point| point[1])));
            }
        }
    }
}
