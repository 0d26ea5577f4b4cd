//! Gathers points, as they are read, into the rows of a layer.

mod batch;
mod colors;
mod columns;
mod overflow;
mod tiles;

use std::sync::Arc;

use canvas_model::{Bounds, Entry, LayerData, LayerKind, Mode, Points, Style, Time, UpAxis, limits::POINTS_PER_ROW};
use canvas_spatial::cloud::body_by_sample;
use glam::{DVec3, Vec3};

pub use self::overflow::Overflow;
use self::{
    batch::{Batch, Used, pick},
    overflow::Waiting,
};
pub(crate) use self::{
    colors::Colors,
    columns::{Layout, Place, runs},
};
use crate::{
    Contents, Frames,
    error::{Result, fault, one_line},
    input::{Extent, Input},
    number::Number,
    origin::{is_placeable, origin_among},
    vertex::{Attributes, Vertex},
};

const LAYER: &str = "points";
pub(crate) const MOST_EXTRAS: usize = 32;
const MOST_NAME_BYTES: usize = 64;
/// How far to the side a camera sees, for each metre of depth.
const WIDEST_VIEW: f64 = 4.0;
/// Of a cloud that is not held, one point in this many says where its bulk lies.
const SAMPLE_STEP: usize = 1021;

struct Row {
    origin: DVec3,
    offsets: Vec<Vec3>,
    batch: Batch,
}

impl Row {
    fn into_entry(self, full_color: f32, used: Option<&Used>) -> Entry {
        let Self { origin, offsets, mut batch } = self;
        used.inspect(|used| used.keep(&mut batch));
        let points = Points {
            origin,
            positions: offsets.into(),
            colors: batch.colors.into_scaled(full_color).into(),
            intensities: batch.intensities.unwrap_or_default().into(),
            attributes: batch.extras,
        };
        Entry::row(LAYER, Time::default(), LayerData::Points(points))
    }
}

pub(crate) struct Cloud {
    rows: Vec<Row>,
    waiting: Option<Waiting>,
    /// Some of its points, and the bounds of each row's worth.
    outline: (Vec<DVec3>, Vec<Bounds>),
    /// If the others are to be dropped.
    used: Option<Used>,
    /// The row being filled, which stays f64 until its origin is known.
    positions: Vec<DVec3>,
    batch: Batch,
    bounds: Option<Bounds>,
    peak_color: f32,
    skipped: u64,
    extras_left_out: usize,
    /// The value of a channel at full brightness, if it is not to be told from the brightest one.
    pub full_color: Option<f32>,
}

impl Cloud {
    pub fn new(attributes: Attributes) -> Self {
        Self {
            rows: Vec::new(),
            waiting: None,
            outline: Default::default(),
            used: None,
            positions: Vec::new(),
            batch: Batch::new(attributes),
            bounds: None,
            peak_color: 0.0,
            skipped: 0,
            extras_left_out: 0,
            full_color: None,
        }
    }

    /// For a format that is read as a stream, and whose cloud need then not be held either.
    pub fn bounded_as(self, input: &Input) -> Self {
        let Extent::Bounded(overflow) = input.extent else { return self };
        Self { waiting: Some(Waiting::new(overflow.clone())), ..self }
    }

    /// Names one more value of each point, before the first is pushed, and gives its index.
    /// Those past [`MOST_EXTRAS`] are left out, with a warning.
    pub fn add_extra(&mut self, name: &str, number: Number) -> Option<usize> {
        let index = self.batch.extras.len();
        if index == MOST_EXTRAS {
            self.extras_left_out += 1;
            return None;
        }
        let mut name = one_line(&name[..name.floor_char_boundary(MOST_NAME_BYTES)]);
        while name.is_empty() || self.batch.extras.iter().any(|extra| extra.name == name) {
            name.push('_');
        }
        self.batch.add_extra(name, number);
        Some(index)
    }

    #[inline]
    pub fn push(&mut self, vertex: &Vertex) {
        self.push_with(vertex, &[]);
    }

    /// `extras` are in the order in which they were added. Missing ones are NaN.
    #[inline]
    pub fn push_with(&mut self, vertex: &Vertex, extras: &[f64]) {
        self.positions.push(vertex.position);
        self.batch.colors.push(vertex.color);
        self.batch.extend_intensities(std::iter::once(vertex.intensity));
        for index in 0..self.batch.extras.len() {
            self.batch.extend_extra(index, &[extras.get(index).copied().unwrap_or(f64::NAN)]);
        }
        if self.positions.len() == POINTS_PER_ROW {
            self.close_row();
        }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        let open = Bounds::around(self.positions.iter().copied().filter(|position| is_placeable(*position)));
        self.bounds.into_iter().chain(open).reduce(Bounds::union)
    }

    /// For points that form an image. Those that all lie before a camera are in its optical frame.
    pub fn up_if_organised(&self) -> UpAxis {
        let is_optical = |Bounds { min, max }| {
            min.z > 0.0 && min.abs().max(max.abs()).truncate().max_element() <= WIDEST_VIEW * max.z
        };
        if self.bounds().is_some_and(is_optical) { UpAxis::NegativeY } else { UpAxis::Z }
    }

    /// For formats with fixed fields, which writers leave at zero if unused. Comes after the last point.
    pub fn drop_zero_fields(&mut self) {
        let color = self.peak_color() > 0.0;
        let mut used = Used { color, ..self.waiting.as_ref().map(|waiting| waiting.used).unwrap_or_default() };
        self.rows.iter().for_each(|row| used.add(&row.batch));
        self.used = Some(used);
    }

    /// The brightest channel of any colour, on the file's own scale.
    pub fn peak_color(&mut self) -> f32 {
        self.close_row();
        self.peak_color
    }

    pub fn into_contents(mut self, up: UpAxis) -> Result<Contents> {
        self.close_row();
        let waiting = self.waiting.filter(|waiting| waiting.points > 0);
        waiting.iter().try_for_each(|waiting| waiting.outcome.clone())?;
        let bounds = self.bounds.ok_or_else(|| match self.skipped {
            0 => fault!("the file holds no points"),
            count => fault!("none of its {count} points is finite"),
        })?;
        let full = self.full_color.unwrap_or(self.batch.colors.full_scale(self.peak_color));
        let color_sum: Option<DVec3> = self.rows.iter().map(|row| row.batch.colors.sum(full)).sum();
        let color_sum = color_sum.filter(|_| self.used.is_none_or(|used| used.color));
        let color_sum = color_sum.map(|held| waiting.iter().fold(held, |held, rest| held + rest.color_sum(full)));
        let held: u64 = self.rows.iter().map(|row| row.offsets.len() as u64).sum();
        let count = held + waiting.as_ref().map_or(0, |waiting| waiting.points);

        let mut contents = Contents::new("points", up, bounds);
        contents.state("points", count);
        contents.state("stored_points", count + self.skipped);
        contents.state_bounds();
        contents.state_mean_color(color_sum.map(|sum| sum / count as f64));
        contents.state_skipped(self.skipped);
        if self.extras_left_out > 0 {
            let all = MOST_EXTRAS + self.extras_left_out;
            contents.warnings.push(format!("only the first {MOST_EXTRAS} of each point's {all} other values are kept"));
        }
        contents.entries.push(Entry::declare(LAYER, LayerKind::Points, Mode::Static, Style::default()));
        let used = self.used;
        contents.entries.extend(self.rows.into_iter().map(|row| row.into_entry(full, used.as_ref())));
        if let Some(waiting) = waiting {
            contents.info.bounds = body_by_sample(&self.outline.0, self.outline.1);
            let (count, place) = (waiting.count(), waiting.place());
            let read = move |index| match waiting.read(index) {
                Ok(row) => Ok(vec![row.into_entry(full, used.as_ref())]),
                Err(fault) => Err(fault.in_file(&place)),
            };
            contents.frames = Some(Frames { count, at_once: 2, read: Arc::new(read) });
        }
        Ok(contents)
    }

    fn close_row(&mut self) {
        let empty = self.batch.pick(&[]);
        let mut batch = std::mem::replace(&mut self.batch, empty);
        let positions = &mut self.positions;
        let bounds = bounds_if_placeable(positions).or_else(|| {
            let ids: Vec<u32> =
                (0..positions.len() as u32).filter(|id| is_placeable(positions[*id as usize])).collect();
            self.skipped += (positions.len() - ids.len()) as u64;
            (*positions, batch) = (pick(positions, &ids), batch.pick(&ids));
            bounds_if_placeable(positions)
        });
        let Some(bounds) = bounds else { return };
        self.bounds = Some(self.bounds.map_or(bounds, |earlier| earlier.union(bounds)));
        self.peak_color = self.peak_color.max(batch.colors.peak());
        self.outline.0.extend(positions.iter().step_by(SAMPLE_STEP));
        self.outline.1.push(bounds);
        let origin = origin_among(positions);
        let mut keep = |row| match &mut self.waiting {
            Some(waiting) => self.rows.extend(waiting.offer(row)),
            None => self.rows.push(row),
        };
        if [bounds.min, bounds.max].iter().all(|corner| tiles::is_near(*corner, origin))
            || positions.iter().all(|position| tiles::is_kept(*position, origin))
        {
            keep(Row { origin, offsets: tiles::offsets(positions.iter().copied(), origin), batch });
        } else {
            tiles::split(positions, origin).into_iter().for_each(|(origin, ids)| {
                keep(Row {
                    origin,
                    offsets: tiles::offsets(ids.iter().map(|id| positions[*id as usize]), origin),
                    batch: batch.pick(&ids),
                })
            });
        }
        positions.clear();
    }
}

/// One pass with no branch, in which a NaN shows in the sum.
fn bounds_if_placeable(positions: &[DVec3]) -> Option<Bounds> {
    let (mut min, mut max, mut sum) = (DVec3::INFINITY, DVec3::NEG_INFINITY, DVec3::ZERO);
    for position in positions {
        (min, max, sum) = (min.min(*position), max.max(*position), sum + *position);
    }
    (is_placeable(min) && is_placeable(max) && !sum.is_nan()).then_some(Bounds { min, max })
}
