//! Clouds as binary PLY.

use std::io::{self, Write};

use canvas_model::{Points, Values};
use glam::{DAffine3, DVec3};

use crate::{number::Number, vertex::Column};

const MOST_LOSS_METRES: f64 = 1e-4;
const BYTES_PER_WRITE: usize = 1 << 18;
/// For the points of a cloud with no colour, among others that have one.
const GREY: [u8; 3] = [128; 3];
const NORMAL_NAMES: [[&str; 3]; 2] = [["nx", "ny", "nz"], ["normal_x", "normal_y", "normal_z"]];

/// An attribute of any of the clouds, in the widest type that one of them gives it.
struct Property<'a> {
    name: &'a str,
    number: Number,
}

/// Writes the clouds as one, each moved by its transform to the world. Values that a cloud lacks are zero.
pub fn ply(out: &mut dyn Write, clouds: &[(DAffine3, &Points)]) -> io::Result<()> {
    let is_kept = |position: DVec3| position.abs_diff_eq(position.as_vec3().as_dvec3(), MOST_LOSS_METRES);
    let coordinate = if clouds.iter().flat_map(placed).all(is_kept) { Number::F32 } else { Number::F64 };
    let has_color = clouds.iter().any(|(_, points)| !points.colors.is_empty());
    let has_intensity = clouds.iter().any(|(_, points)| !points.intensities.is_empty());
    let properties = properties(clouds);

    let mut columns: Vec<(String, Number)> = ["x", "y", "z"].map(|name| (name.into(), coordinate)).into();
    columns.extend(["red", "green", "blue"].iter().filter(|_| has_color).map(|name| (name.to_string(), Number::U8)));
    columns.extend(has_intensity.then(|| ("intensity".into(), Number::F32)));
    for Property { name, number } in &properties {
        columns.push((free_name(name, &columns), *number));
    }
    let count: usize = clouds.iter().map(|(_, points)| points.positions.len()).sum();
    let mut bytes = format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n").into_bytes();
    for (name, number) in &columns {
        let kind = match number {
            Number::U8 => "uchar",
            Number::F32 => "float",
            _ => "double",
        };
        writeln!(bytes, "property {kind} {name}")?;
    }
    bytes.extend_from_slice(b"end_header\n");

    for cloud @ (to_world, points) in clouds {
        let find = |name: &str| points.attributes.iter().find(|one| one.name == name).map(|one| &one.values);
        let sources: Vec<_> = properties.iter().map(|property| find(property.name)).collect();
        let place = |name| properties.iter().position(|property| property.name == name);
        let normal = NORMAL_NAMES.iter().find_map(|[x, y, z]| Some([place(*x)?, place(*y)?, place(*z)?]));
        let (turn, mut values) = (to_world.matrix3 / to_world.matrix3.x_axis.length(), vec![0.0; sources.len()]);
        for (index, position) in placed(cloud).enumerate() {
            position.to_array().into_iter().for_each(|value| put(&mut bytes, coordinate, value));
            if has_color {
                bytes.extend_from_slice(points.colors.get(index).unwrap_or(&GREY));
            }
            if has_intensity {
                bytes.extend_from_slice(&points.intensities.get(index).unwrap_or(&0.0).to_le_bytes());
            }
            for (value, source) in values.iter_mut().zip(&sources) {
                *value = source.and_then(|source| source.get(index)).unwrap_or(0.0);
            }
            if let Some(places) = normal {
                let turned = turn * DVec3::from(places.map(|place| values[place]));
                (0..3).for_each(|axis| values[places[axis]] = turned[axis]);
            }
            properties.iter().zip(&values).for_each(|(property, value)| put(&mut bytes, property.number, *value));
            if bytes.len() >= BYTES_PER_WRITE {
                out.write_all(&bytes)?;
                bytes.clear();
            }
        }
    }
    out.write_all(&bytes)
}

fn placed((to_world, points): &(DAffine3, &Points)) -> impl Iterator<Item = DVec3> {
    points.positions.iter().map(|offset| to_world.transform_point3(points.origin + offset.as_dvec3()))
}

fn properties<'a>(clouds: &[(DAffine3, &'a Points)]) -> Vec<Property<'a>> {
    let mut properties: Vec<Property> = Vec::new();
    for attribute in clouds.iter().flat_map(|(_, points)| &points.attributes) {
        let number = match attribute.values {
            Values::U8(_) => Number::U8,
            Values::F32(_) => Number::F32,
            Values::F64(_) => Number::F64,
        };
        match properties.iter_mut().find(|property| property.name == attribute.name) {
            Some(property) => property.number = std::cmp::max_by_key(property.number, number, |one| one.bytes()),
            None => properties.push(Property { name: &attribute.name, number }),
        }
    }
    properties
}

/// One word of ASCII that no other column has, and that readers will not take for a coordinate or a colour.
fn free_name(name: &str, columns: &[(String, Number)]) -> String {
    let mut name = name.replace(|one: char| !one.is_ascii_graphic(), "_");
    let has_role =
        |name: &str| Column::named(name, Number::F32).role.is_some() && !NORMAL_NAMES.as_flattened().contains(&name);
    while name.is_empty() || has_role(&name) || columns.iter().any(|(taken, _)| *taken == name) {
        name.push('_');
    }
    name
}

fn put(bytes: &mut Vec<u8>, number: Number, value: f64) {
    match number {
        Number::U8 => bytes.push(value as u8),
        Number::F32 => bytes.extend_from_slice(&(value as f32).to_le_bytes()),
        _ => bytes.extend_from_slice(&value.to_le_bytes()),
    }
}
