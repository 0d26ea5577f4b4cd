//! Gathers points, as they are read, into the rows of a layer.

mod batch;
mod colors;
mod columns;
mod tiles;

use canvas_model::{Bounds, Entry, LayerData, LayerKind, Mode, Points, Style, Time, UpAxis, limits::POINTS_PER_ROW};
use glam::{DVec3, Vec3};

use self::batch::{Batch, pick};
pub(crate) use self::{
    colors::Colors,
    columns::{Layout, Place},
};
use crate::{
    Contents,
    error::{Result, fault, one_line},
    number::Number,
    origin::{is_placeable, origin_among},
    vertex::{Attributes, Vertex},
};

const LAYER: &str = "points";
pub(crate) const MOST_EXTRAS: usize = 32;
const MOST_NAME_BYTES: usize = 64;
/// How far to the side a camera sees, for each metre of depth.
const WIDEST_VIEW: f64 = 4.0;

struct Row {
    origin: DVec3,
    offsets: Vec<Vec3>,
    batch: Batch,
}

pub(crate) struct Cloud {
    rows: Vec<Row>,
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
            positions: Vec::new(),
            batch: Batch::new(attributes),
            bounds: None,
            peak_color: 0.0,
            skipped: 0,
            extras_left_out: 0,
            full_color: None,
        }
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
        let has_color = self.peak_color() > 0.0;
        let batches = || self.rows.iter().map(|row| &row.batch);
        let has_intensity = batches().any(|batch| batch.intensities.iter().flatten().any(|value| *value != 0.0));
        let has_extra = |index| batches().any(|batch| batch.has_extra(index));
        let has_extras: Vec<bool> = (0..self.batch.extras.len()).map(has_extra).collect();
        for Row { batch, .. } in &mut self.rows {
            if !has_color {
                batch.colors = Colors::None;
            }
            batch.intensities.take_if(|_| !has_intensity);
            let mut has_extras = has_extras.iter();
            batch.extras.retain(|_| has_extras.next() == Some(&true));
        }
    }

    /// The brightest channel of any colour, on the file's own scale.
    pub fn peak_color(&mut self) -> f32 {
        self.close_row();
        self.peak_color
    }

    pub fn into_contents(mut self, up: UpAxis) -> Result<Contents> {
        self.close_row();
        let bounds = self.bounds.ok_or_else(|| match self.skipped {
            0 => fault!("the file holds no points"),
            count => fault!("none of its {count} points is finite"),
        })?;
        let full = self.full_color.unwrap_or(self.batch.colors.full_scale(self.peak_color));
        let color_sum: Option<DVec3> = self.rows.iter().map(|row| row.batch.colors.sum(full)).sum();
        let finish = |Row { origin, offsets, batch }| Points {
            origin,
            positions: offsets.into(),
            colors: batch.colors.into_scaled(full).into(),
            intensities: batch.intensities.unwrap_or_default().into(),
            attributes: batch.extras,
        };
        let rows: Vec<Points> = self.rows.into_iter().map(finish).collect();
        let count: u64 = rows.iter().map(|row| row.positions.len() as u64).sum();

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
        contents.entries.extend(rows.into_iter().map(|row| Entry::row(LAYER, Time::default(), LayerData::Points(row))));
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
        let origin = origin_among(positions);
        if [bounds.min, bounds.max].iter().all(|corner| tiles::is_near(*corner, origin))
            || positions.iter().all(|position| tiles::is_kept(*position, origin))
        {
            self.rows.push(Row { origin, offsets: tiles::offsets(positions.iter().copied(), origin), batch });
        } else {
            self.rows.extend(tiles::split(positions, origin).into_iter().map(|(origin, ids)| Row {
                origin,
                offsets: tiles::offsets(ids.iter().map(|id| positions[*id as usize]), origin),
                batch: batch.pick(&ids),
            }));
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
