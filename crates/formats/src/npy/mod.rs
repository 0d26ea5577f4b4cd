//! NumPy arrays of points.

mod header;
mod literal;

use std::ops::RangeInclusive;

use canvas_model::UpAxis;

use self::header::{Field, Header};
use crate::{
    Contents,
    cloud::{Cloud, Layout, Place},
    error::{Result, ensure, fault},
    input::Input,
    number::Number,
    vertex::Column,
};

const VALUES_PER_POINT: RangeInclusive<usize> = 3..=7;
const SAMPLES: usize = 4096;

/// The array as columns of points.
struct Table {
    /// The array's shape, without the axis that runs over a point's values.
    shape: Vec<usize>,
    columns: Vec<(String, Number, Place)>,
    warning: Option<String>,
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    head.starts_with(header::MAGIC)
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let header = Header::read(input)?;
    let (start, held) = (input.position(), input.remaining());
    let size = header.shape.iter().fold(header.item_bytes, |size, side| size.saturating_mul(*side));
    ensure!(size as u64 <= held, "byte {start}: the header declares {size} bytes of values, but the file holds {held}");
    ensure!(size > 0, "the array is empty");
    let data = input.rest()?;
    let table = if header.is_structured { Table::structured(&header) } else { Table::plain(&header, &data)? };

    let names: Vec<_> = table.columns.iter().map(|(name, ..)| name).collect();
    let mut columns: Vec<_> = table.columns.iter().map(|(name, number, _)| Column::named(name, *number)).collect();
    let mut cloud = Cloud::for_columns(&names, &mut columns)?.bounded_as(input);
    let layout = Layout::new(columns, table.columns.iter().map(|(.., place)| *place));
    cloud.decode_all(input, &data, &layout, table.shape.iter().product());
    let is_organised = table.shape.iter().filter(|side| **side > 1).count() == 2;
    let up = if is_organised { cloud.up_if_organised() } else { UpAxis::Z };
    let mut contents = cloud.into_contents(up)?;
    contents.warnings.extend(table.warning);
    if data.len() > size {
        contents.warnings.push(format!("{} bytes follow the array, and are not shown", data.len() - size));
    }
    Ok(contents)
}

impl Table {
    fn structured(header: &Header) -> Self {
        let column = |field: &Field| {
            let place = Place { start: field.start, stride: header.item_bytes, order: field.order };
            (field.name.clone(), field.number, place)
        };
        Self { shape: header.shape.clone(), columns: header.fields.iter().map(column).collect(), warning: None }
    }

    fn plain(header: &Header, data: &[u8]) -> Result<Self> {
        let (Field { number, order, .. }, size) = (&header.fields[0], header.item_bytes);
        let sides = header.shape.iter().map(ToString::to_string).collect::<Vec<_>>().join("×");
        // A batch of one is the same as its member.
        let mut shape = header.shape.as_slice();
        while shape.len() > 2 && shape[0] == 1 {
            shape = &shape[1..];
        }
        let (width, shape, is_last) = match shape {
            [_, _, 3 | 4] if *number == Number::U8 => {
                return Err(fault!("a {sides} array of bytes is an image, not points"));
            }
            [points @ .., width] if !points.is_empty() && VALUES_PER_POINT.contains(width) => (*width, points, true),
            [width, points @ ..] if !points.is_empty() && VALUES_PER_POINT.contains(width) => (*width, points, false),
            _ => {
                let hint = if shape.len() == 2 && shape[1] > 16 {
                    "; a depth image needs a camera to become points"
                } else {
                    ""
                };
                return Err(fault!(
                    "an array of shape ({sides}) is not points, which have 3 to 7 values each, x y z first{hint}"
                ));
            }
        };
        let count: usize = shape.iter().product();
        let (step, stride) = if is_last == header.is_fortran { (count * size, size) } else { (size, width * size) };
        let every = count / SAMPLES + 1;
        let sample = |column: usize| {
            let mut values = vec![0.0; count.div_ceil(every)];
            number.read_every(every * stride, &data[column * step..], *order, &mut values);
            values
        };
        let (names, warning) = later_names(&(3..width).map(sample).collect::<Vec<_>>());
        let column = |(index, name): (usize, &&str)| {
            (name.to_string(), *number, Place { start: index * step, stride, order: *order })
        };
        Ok(Self {
            shape: shape.into(),
            columns: ["x", "y", "z"].iter().chain(names).enumerate().map(column).collect(),
            warning,
        })
    }
}

/// Tells what follows x y z from a sample of each such column. Warns if that is a guess between two layouts.
fn later_names(samples: &[Vec<f64>]) -> (&'static [&'static str], Option<String>) {
    let is_color =
        |three: &[Vec<f64>]| three.iter().flatten().all(|value| value.is_nan() || (0.0..=65_535.0).contains(value));
    let is_normal = |three: &[Vec<f64>]| {
        let squared_length = |index: usize| three.iter().map(|column| column[index].powi(2)).sum::<f64>();
        (0..three[0].len())
            .map(squared_length)
            .all(|square| square.is_nan() || square == 0.0 || (square - 1.0).abs() < 0.01)
    };
    let gap =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).filter(|gap| gap.is_finite()).sum::<f64>();
    let guess = |order: &str| {
        Some(format!("the seven columns are taken to be x y z {order}; a structured array can name them"))
    };
    match samples {
        [] => (&[], None),
        [_] => (&["intensity"], None),
        [_, _] => (&["intensity", "column_4"], None),
        [_, _, _] if is_color(samples) => (&["red", "green", "blue"], None),
        [_, _, _] if is_normal(samples) => (&["nx", "ny", "nz"], None),
        [_, _, _] => (&["column_3", "column_4", "column_5"], None),
        // The channels of a colour are nearer to one another than to an intensity or a label.
        [a, b, c, d] if is_color(&samples[1..]) && (!is_color(&samples[..3]) || gap(c, d) < gap(a, b)) => {
            (&["intensity", "red", "green", "blue"], guess("intensity r g b"))
        }
        _ if is_color(&samples[..3]) => (&["red", "green", "blue", "column_6"], guess("r g b and one more")),
        _ if is_normal(&samples[..3]) => (&["nx", "ny", "nz", "column_6"], None),
        _ => (&["column_3", "column_4", "column_5", "column_6"], None),
    }
}
