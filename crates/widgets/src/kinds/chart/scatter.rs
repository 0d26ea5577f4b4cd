//! Scatter plots. Points that would hide each other are thinned in advance, so an outlier is never lost.

use std::ops::Range;

use egui::{Color32, Mesh, Painter, Pos2, Rect, pos2, vec2};

use super::{
    frame::Frame,
    series::{Point, Series},
};

/// The points in a block of the lowest level. Each level's blocks are twice as long as the last's.
const BLOCK: usize = 256;
/// A block keeps one point in each of this many rows of its own height, which the frame's height takes in.
const ROWS: usize = 128;
/// The side of a mark in a crowd, in points.
const CELL: f32 = 2.5;

/// For each level and each block, the points that stand for it when it is no wider than a mark.
pub struct Cloud(Vec<Vec<Vec<Point>>>);

impl Cloud {
    pub fn new(series: &Series) -> Self {
        let thinned = |range: Range<usize>| {
            let Some([low, high]) = series.extremes(range.clone()) else { return Vec::new() };
            let (mut taken, scale) = ([false; ROWS], ROWS as f64 / (high[1] - low[1]));
            let mut is_first =
                |y: f64| !std::mem::replace(&mut taken[(((y - low[1]) * scale) as usize).min(ROWS - 1)], true);
            let firsts = series.points[range].iter().filter(|point| !point[1].is_nan() && is_first(point[1]));
            [low, high].iter().chain(firsts).copied().collect()
        };
        let count = series.points.len();
        let sizes = (0..).map(|level| BLOCK << level).take_while(|size| *size <= count);
        Self(
            sizes
                .map(|size| (0..count / size).map(|block| thinned(block * size..(block + 1) * size)).collect())
                .collect(),
        )
    }

    /// Points that look like all those in the frame.
    fn sample<'a>(&'a self, series: &'a Series, frame: &Frame) -> impl Iterator<Item = &'a Point> {
        let cell = (frame.x[1] - frame.x[0]) * f64::from(CELL / frame.rect.width());
        let (mut left, points) = (series.within(frame.x), &series.points);
        let stretches = std::iter::from_fn(move || {
            let start = left.clone().next()?;
            let fits = |size: usize| {
                start % size == 0 && start + size <= left.end && points[start + size - 1][0] - points[start][0] <= cell
            };
            let level = (0..self.0.len()).take_while(|level| fits(BLOCK << level)).last();
            left.start =
                level.map_or((start + 1).next_multiple_of(BLOCK).min(left.end), |level| start + (BLOCK << level));
            Some(level.map_or(&points[start..left.start], |level| &self.0[level][start / (BLOCK << level)]))
        });
        stretches.flatten().filter(|point| !point[1].is_nan())
    }

    /// The point nearest to `pointer`, and the square of its distance.
    pub fn nearest(&self, series: &Series, frame: &Frame, pointer: Pos2, reach: f32) -> Option<(f32, Point)> {
        let [left, right] = [pointer.x - reach, pointer.x + reach].map(|x| frame.rect.x_range().clamp(x));
        let rect = frame.rect.with_min_x(left).with_max_x(right);
        let strip = Frame { rect, x: [frame.x_at(left), frame.x_at(right)], y: frame.y };
        let distances = self.sample(series, &strip).map(|point| (frame.at(*point).distance_sq(pointer), *point));
        distances.filter(|(distance, _)| *distance <= reach * reach).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// `crowd` is how many points of all series are in sight.
    pub fn paint(&self, painter: &Painter, frame: &Frame, series: &Series, color: Color32, crowd: usize) {
        if crowd <= 1500 || series.within(frame.x).len() <= 30 {
            let radius = if crowd <= 200 { 3.2 } else { 2.0 };
            for point in self.sample(series, frame) {
                painter.circle_filled(frame.at(*point), radius, color.gamma_multiply(0.8));
            }
            return;
        }
        // Marks that touch in a column of the grid become one rectangle.
        let (columns, rows) =
            ((frame.rect.width() / CELL).ceil(), (frame.rect.height() / CELL).ceil().min(ROWS as f32 - 8.0));
        let (cell, stride) = (frame.rect.size() / vec2(columns, rows), rows as usize + 2);
        let scale = [f64::from(columns) / (frame.x[1] - frame.x[0]), f64::from(rows) / (frame.y[1] - frame.y[0])];
        let mut grid: Vec<Option<&Point>> = vec![None; (columns as usize + 1) * stride];
        self.sample(series, frame).filter(|point| frame.y[0] <= point[1] && point[1] <= frame.y[1]).for_each(|point| {
            let column = (((point[0] - frame.x[0]) * scale[0]) as u32).min(columns as u32) as usize;
            let row = (((frame.y[1] - point[1]) * scale[1]) as u32).min(rows as u32) as usize;
            grid[column * stride + row] = Some(point);
        });
        let mut mesh = Mesh::default();
        for (column, cells) in grid.chunks(stride).enumerate() {
            for run in cells.split(Option::is_none) {
                let (Some(Some(top)), Some(Some(bottom))) = (run.first(), run.last()) else { continue };
                let (top, bottom) = (frame.at(**top), frame.at(**bottom));
                let x = if run.len() < 3 { top.x } else { frame.rect.left() + (column as f32 + 0.5) * cell.x };
                let rect = Rect::from_min_max(pos2(x, top.y), pos2(x, bottom.y)).expand(cell.x / 2.0);
                mesh.add_colored_rect(rect, color.gamma_multiply(0.7));
            }
        }
        painter.add(mesh);
    }
}
