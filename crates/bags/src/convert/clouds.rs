//! Point clouds and laser scans.

use canvas_model::{Attribute, Points, Values, limits};
use glam::{DAffine3, DVec3};

use crate::{
    Result,
    schema::{Number, Value},
};

const MOST_POINTS: usize = 32 << 20;
const MOST_ATTRIBUTES: usize = 16;
/// Nearer than this, points are their own offsets.
const NEAR: f64 = 4096.0;
const INTENSITY: [&str; 4] = ["intensity", "intensities", "i", "reflectivity"];
const COLOR: [&str; 2] = ["rgb", "rgba"];
const CHANNELS: [[&str; 2]; 3] = [["r", "red"], ["g", "green"], ["b", "blue"]];

/// One field of each point or cell in a block of bytes.
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub number: Number,
    offset: usize,
    is_big_endian: bool,
}

impl<'a> Column<'a> {
    /// Those of known types.
    pub fn all(value: &'a Value) -> Vec<Self> {
        use Number::*;
        let column = |field: &'a Value| {
            // Foxglove numbers the unsigned types first, and ROS the signed.
            let (code, numbers): (_, &[_]) = match field["datatype"].exists() {
                true => (field["datatype"].whole(), &[I8, U8, I16, U16, I32, U32, F32, F64, I64, U64, U8]),
                false => (field["type"].whole(), &[U8, I8, U16, I16, U32, I32, F32, F64]),
            };
            let (name, number) = (field["name"].text(), *numbers.get(code.checked_sub(1)?)?);
            Some(Self {
                name,
                number,
                offset: field["offset"].whole(),
                is_big_endian: value["is_bigendian"].whole() != 0,
            })
        };
        value["fields"].items().iter().filter_map(column).collect()
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    pub fn fits(&self, step: usize) -> Result<()> {
        let fits = self.offset + self.number.width() <= step;
        fits.then_some(()).ok_or_else(|| format!("its field {:?} lies beyond its step of {step} bytes", self.name))
    }

    #[inline]
    pub fn read(&self, item: &[u8]) -> f64 {
        self.number.read(item.get(self.offset..).unwrap_or_default(), self.is_big_endian)
    }

    /// Floats run from 0 to 1, and wider integers over 16 bits.
    pub fn channel(&self, item: &[u8]) -> u8 {
        match self.number {
            Number::F32 | Number::F64 if self.read(item) <= 1.0 => (self.read(item) * 255.0).round() as u8,
            Number::U16 => (self.read(item) / 257.0).round() as u8,
            _ => self.read(item) as u8,
        }
    }
}

fn unpack_color(bits: u32) -> [u8; 3] {
    let [_, red, green, blue] = bits.to_be_bytes();
    [red, green, blue]
}

/// The places that are finite, and the items that they came from.
fn keep<T>(places: impl Iterator<Item = (DVec3, T)>) -> (Points, Vec<T>) {
    let mut places =
        places.filter(|(place, _)| place.is_finite() && place.abs().max_element() < limits::DISTANCE / 2.0).peekable();
    let origin =
        places.peek().map(|(first, _)| first.round()).filter(|first| first.length() > NEAR).unwrap_or_default();
    let (positions, items): (Vec<_>, _) = places.map(|(place, item)| ((place - origin).as_vec3(), item)).unzip();
    (Points { origin, positions: positions.into(), ..Points::default() }, items)
}

/// Foxglove places the data within its frame.
fn placement(value: &Value) -> DAffine3 {
    value["pose"].pose().affine()
}

pub(super) fn check_fields(value: &Value) -> Result<()> {
    let columns = Column::all(value);
    let axes = columns.iter().filter(|column| column.is(&["x", "y", "z"])).count();
    if columns.is_empty() || axes >= 2 {
        Ok(())
    } else {
        Err("its clouds are not shown: they lack the fields x and y".into())
    }
}

pub(super) fn packed(value: &Value) -> Result<Points> {
    let (data, step, columns) =
        (value["data"].bytes(), value.any(&["point_step", "point_stride"]).whole(), Column::all(value));
    let (width, height) = match value["width"].exists() {
        true => (value["width"].whole(), value["height"].whole()),
        false => (data.len().div_ceil(step.max(1)), 1),
    };
    if width * height == 0 {
        return Ok(Points::default());
    }
    check_fields(value)?;
    columns.iter().try_for_each(|column| column.fits(step))?;
    // Some drivers leave the row step at zero, or count it in points.
    let (line, row_step) = (width * step, value["row_step"].whole().max(width * step));
    if columns.is_empty() || row_step.saturating_mul(height - 1).saturating_add(line) > data.len() {
        return Err(format!("its {} bytes do not hold {width}×{height} points of {step} bytes", data.len()));
    }
    if width * height > MOST_POINTS {
        return Err(format!("it has more points than the limit of {MOST_POINTS}"));
    }
    let find = |names: &[&str]| names.iter().find_map(|name| columns.iter().find(|column| column.is(&[name])));
    let (axes, pose) = (["x", "y", "z"].map(|axis| find(&[axis])), placement(value));
    let place = |point| DVec3::from_array(axes.map(|axis| axis.map_or(0.0, |axis| axis.read(point))));
    let all = data.chunks(row_step).take(height).flat_map(|row| row[..line].chunks(step));
    let (mut points, kept) = keep(all.map(|point| (pose.transform_point3(place(point)), point)));

    if let Some(color) = find(&COLOR).filter(|color| color.number.width() == 4) {
        let bits = Column { number: Number::U32, ..*color };
        points.colors = kept.iter().map(|point| unpack_color(bits.read(point) as u32)).collect();
    } else if let [Some(red), Some(green), Some(blue)] = CHANNELS.map(|names| find(&names)) {
        points.colors = kept.iter().map(|point| [red, green, blue].map(|channel| channel.channel(point))).collect();
    }
    let intensity = find(&INTENSITY);
    points.intensities =
        intensity.iter().flat_map(|column| kept.iter().map(|point| column.read(point) as f32)).collect();
    let is_shown = |column: &Column| {
        let is_color = !points.colors.is_empty() && (column.is(&COLOR) || column.is(CHANNELS.as_flattened()));
        is_color || column.is(&["x", "y", "z", "", "_"]) || intensity.is_some_and(|shown| shown.name == column.name)
    };
    let attribute = |column: &Column| {
        let numbers = kept.iter().map(|point| column.read(point));
        let values = match column.number {
            Number::U8 => Values::U8(numbers.map(|number| number as u8).collect()),
            Number::I8 | Number::U16 | Number::I16 | Number::F32 => {
                Values::F32(numbers.map(|number| number as f32).collect())
            }
            _ => Values::F64(numbers.collect()),
        };
        Attribute { name: column.name.into(), values }
    };
    // Fields that overlap would otherwise take more memory than the message.
    let attributes =
        columns.iter().filter(|column| !is_shown(column)).take(MOST_ATTRIBUTES.min(step)).map(attribute).collect();
    Ok(Points { attributes, ..points })
}

/// A list of points with channels beside it, or one point.
pub(super) fn listed(value: &Value) -> Points {
    let list = value.any(&["points", "cells"]);
    let all = if list.exists() { list.items() } else { std::slice::from_ref(&value["point"]) };
    let (mut points, kept) = keep(all.iter().map(Value::vector).zip(0..));
    let channels = value["channels"].items().iter().filter(|channel| channel["values"].count() == all.len());
    for channel in channels.take(MOST_ATTRIBUTES) {
        let (name, values) = (channel["name"].text(), &channel["values"]);
        let numbers = kept.iter().map(|index| values.number_at(*index).unwrap_or(f64::NAN) as f32);
        match name {
            _ if COLOR.contains(&name) => points.colors = numbers.map(|bits| unpack_color(bits.to_bits())).collect(),
            _ if INTENSITY.contains(&name) => points.intensities = numbers.collect(),
            _ => points.attributes.push(Attribute { name: name.into(), values: Values::F32(numbers.collect()) }),
        }
    }
    points
}

pub(super) fn scan(value: &Value) -> Points {
    let (ranges, intensities, pose) = (&value["ranges"], &value["intensities"], placement(value));
    let first = value.any(&["angle_min", "start_angle"]).number();
    let step = match value["angle_increment"].exists() {
        true => value["angle_increment"].number(),
        false => (value["end_angle"].number() - first) / (ranges.count().max(2) - 1) as f64,
    };
    let furthest = Some(value["range_max"].number()).filter(|furthest| *furthest > 0.0).unwrap_or(f64::MAX);
    let measured = value["range_min"].number().max(f64::MIN_POSITIVE)..=furthest;
    let echoes = |all: &'_ Value, beam: usize| all.items().get(beam).map_or(0, |beam| beam["echoes"].count());
    let echo = |all: &Value, beam: usize, echo: usize| {
        all.number_at(beam).or_else(|| all.items().get(beam)?["echoes"].number_at(echo))
    };
    let returns = (0..ranges.count()).flat_map(|beam| (0..echoes(ranges, beam).max(1)).map(move |index| (beam, index)));
    let (mut points, kept) = keep(returns.filter_map(|(beam, index)| {
        let range = echo(ranges, beam, index).filter(|range| measured.contains(range))?;
        let (sine, cosine) = (first + step * beam as f64).sin_cos();
        Some((pose.transform_point3(DVec3::new(cosine, sine, 0.0) * range), echo(intensities, beam, index)))
    }));
    points.intensities =
        kept.into_iter().map(|intensity| Some(intensity? as f32)).collect::<Option<_>>().unwrap_or_default();
    points
}
