//! Fills a cloud from named columns: a point at a time from text, or a column at a time from binary data.

use std::ops::Range;

use canvas_model::limits::POINTS_PER_ROW;
use glam::DVec3;

use super::{Cloud, MOST_EXTRAS};
use crate::{
    error::{Result, ensure},
    input::Input,
    number::ByteOrder,
    vertex::{Attributes, Column, Role, Vertex, unpack_color},
};

/// Few enough for their records and columns to stay in the first cache.
const POINTS_PER_PASS: usize = 256;
const BYTES_PER_READ: usize = 1 << 17;
const POINTS_PER_REPORT: usize = 1 << 16;
/// What is shown as the intensity, if no column has that name.
const INTENSITY_NAMES: [&str; 4] = ["i", "reflectance", "reflectivity", "remission"];

/// Where a column's numbers lie in binary data.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub start: usize,
    pub stride: usize,
    pub order: ByteOrder,
}

/// The columns that are read from binary data.
pub(crate) struct Layout(Vec<(Column, Place)>);

impl Layout {
    pub fn new(columns: impl IntoIterator<Item = Column>, places: impl IntoIterator<Item = Place>) -> Self {
        Self(columns.into_iter().zip(places).filter(|(column, _)| column.role.is_some()).collect())
    }

    /// For records in which each column follows the last. Also gives the size of one.
    pub fn packed(columns: &[Column], order: ByteOrder) -> (Self, usize) {
        let (stride, mut end) = (columns.iter().map(|column| column.number.bytes()).sum(), 0);
        let places = columns.iter().map(|column| {
            end += column.number.bytes();
            Place { start: end - column.number.bytes(), stride, order }
        });
        (Self::new(columns.iter().copied(), places), stride)
    }
}

/// Padding, opacity, and the 45 coefficients of a splat's view-dependent colour.
fn is_worth_keeping(name: &str) -> bool {
    !["", "_", "alpha"].contains(&name) && !name.starts_with("f_rest_")
}

impl Cloud {
    /// Settles each column's role. Those that have none become extra values.
    pub fn for_columns(names: &[impl AsRef<str>], columns: &mut [Column]) -> Result<Self> {
        let is_intensity = |name: &str| INTENSITY_NAMES.iter().any(|one| one.eq_ignore_ascii_case(name));
        if !columns.iter().any(|column| column.role == Some(Role::Intensity))
            && let Some(index) = names.iter().position(|name| is_intensity(name.as_ref()))
        {
            columns[index].role = Some(Role::Intensity);
        }
        let mut cloud = Self::new(Attributes::settle(columns)?);
        for (name, column) in names.iter().map(AsRef::as_ref).zip(columns) {
            if matches!(column.role, None | Some(Role::Normal(_))) && is_worth_keeping(name) {
                // CloudCompare heads the name of each of its scalar fields so.
                let name = name.strip_prefix("scalar_").unwrap_or(name);
                column.role = cloud.add_extra(name, column.value_type()).map(Role::Extra);
            }
        }
        Ok(cloud)
    }

    pub fn push_values(&mut self, columns: &[Column], values: &[f64]) {
        let mut extras = [0.0; MOST_EXTRAS];
        for (column, value) in columns.iter().zip(values) {
            if let Some(Role::Extra(index)) = column.role {
                extras[index] = *value;
            }
        }
        self.push_with(&Vertex::of(columns, values), &extras);
    }

    /// Streams `count` records, having checked that the file holds them.
    pub fn read_records(&mut self, input: &mut Input, layout: &Layout, record_bytes: usize, count: u64) -> Result<()> {
        let (start, held) = (input.position(), input.remaining() / record_bytes as u64);
        ensure!(count <= held, "byte {start}: the header declares {count} points, but the file holds {held}");
        for points in
            runs(0..input.sketch_records(count, record_bytes)? as usize, BYTES_PER_READ.div_ceil(record_bytes))
        {
            self.decode(input.bytes(points.len() * record_bytes)?, layout, 0..points.len());
        }
        Ok(())
    }

    /// For data that is already in memory, since its columns may lie one after another.
    pub fn decode_all(&mut self, input: &mut Input, bytes: &[u8], layout: &Layout, count: usize) {
        for points in runs(0..count, POINTS_PER_REPORT) {
            input.report(points.start as u64, count as u64);
            self.decode(bytes, layout, points);
        }
    }

    /// `bytes` must hold these points.
    pub fn decode(&mut self, bytes: &[u8], layout: &Layout, mut points: Range<usize>) {
        let (mut axes, mut channels) = ([[0.0; POINTS_PER_PASS]; 3], [[0.0; POINTS_PER_PASS]; 3]);
        let mut other = [0.0; POINTS_PER_PASS];
        while !points.is_empty() {
            let count = points.len().min(POINTS_PER_PASS).min(POINTS_PER_ROW - self.positions.len());
            let mut has_channels = false;
            for (column, Place { start, stride, order }) in &layout.0 {
                let bytes = &bytes[start + points.start * stride..];
                if let Some(Role::Extra(index)) = column.role
                    && let Some((shift, mask)) = column.bits()
                {
                    let values = (0..count).map(|point| bytes[point * stride] >> shift & mask);
                    self.batch.extend_extra_bytes(index, values);
                    continue;
                }
                let values = &mut match column.role {
                    Some(Role::Position(axis)) => &mut axes[axis],
                    Some(Role::Color(channel)) => &mut channels[channel],
                    _ => &mut other,
                }[..count];
                column.decode(*stride, bytes, *order, values);
                match column.role {
                    Some(Role::Color(_)) => has_channels = true,
                    Some(Role::PackedColor) => self.batch.colors.extend(values.iter().copied().map(unpack_color)),
                    Some(Role::Intensity) => self.batch.extend_intensities(values.iter().map(|value| *value as f32)),
                    Some(Role::Extra(index)) => self.batch.extend_extra(index, values),
                    _ => {}
                }
            }
            self.positions.extend(triples(&axes, count));
            if has_channels {
                self.batch.colors.extend(triples(&channels, count).map(|color| color.as_vec3().to_array()));
            }
            points.start += count;
            if self.positions.len() == POINTS_PER_ROW {
                self.close_row();
            }
        }
    }
}

fn triples([x, y, z]: &[[f64; POINTS_PER_PASS]; 3], count: usize) -> impl Iterator<Item = DVec3> {
    x[..count].iter().zip(y).zip(z).map(|((x, y), z)| DVec3::new(*x, *y, *z))
}

pub(crate) fn runs(all: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(length).map(move |start| start..all.end.min(start + length))
}
