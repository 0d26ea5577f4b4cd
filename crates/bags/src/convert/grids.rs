//! Occupancy grids, costmaps and Foxglove's grids.

use std::f64::consts::FRAC_PI_2;

use canvas_model::{
    Array, Image, ImageEncoding, LayerData, LayerKind, Mesh, MeshPart, Occupancy, Pose, ValueMap, limits,
};
use glam::{DQuat, DVec2, DVec3};

use super::{clouds::Column, pixels::Raster};
use crate::{Result, schema::Value, topic::Topic};

const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];
/// In per cent.
const OCCUPIED_FROM: u8 = 50;
/// An occupancy grid's −1, and Nav2's code for no information.
const UNKNOWN: u8 = 255;

/// A ROS grid's rows grow with Y and its normal is Z. Ours has the normal Y, so its rows run the other way.
fn corner(origin: Pose, depth: f64) -> Pose {
    let position = origin.affine().transform_point3(DVec3::Y * depth);
    Pose { position, rotation: origin.rotation * DQuat::from_rotation_x(FRAC_PI_2) }
}

fn state(cell: u8) -> u8 {
    match cell {
        ..OCCUPIED_FROM => Occupancy::FREE,
        OCCUPIED_FROM..128 => Occupancy::OCCUPIED,
        _ => Occupancy::UNKNOWN,
    }
}

fn size(value: &Value) -> (usize, usize) {
    let info = value.any(&["info", "metadata"]);
    (info.any(&["width", "size_x"]).whole(), info.any(&["height", "size_y"]).whole())
}

pub(super) fn map_kind(topic: &Topic, value: &Value) -> Option<LayerKind> {
    let is_costs = topic.name.contains("costmap") || value["metadata"].exists();
    (size(value).0 * size(value).1 > 0).then_some(if is_costs { LayerKind::ValueMap } else { LayerKind::Occupancy })
}

pub(super) fn map(kind: LayerKind, value: &Value) -> Result<LayerData> {
    let (info, (width, height), data) = (value.any(&["info", "metadata"]), size(value), value["data"].bytes());
    let cells = Raster::new(&data, width, height, width, 1)?.rows().rev().flatten().copied();
    let resolution = info["resolution"].number();
    let corner = corner(info["origin"].pose(), resolution * height as f64);
    let (columns, rows, resolution) = (width as u32, height as u32, resolution as f32);
    if kind == LayerKind::ValueMap {
        // Free space is left clear, so that the map below shows.
        let values = cells.map(|cost| if matches!(cost, 0 | UNKNOWN) { f32::NAN } else { cost.into() }).collect();
        let range = Some([0.0, if value["metadata"].exists() { 254.0 } else { 100.0 }]);
        return Ok(LayerData::ValueMap(ValueMap { corner, resolution, columns, rows, values, range }));
    }

    Ok(LayerData::Occupancy(Occupancy { corner, resolution, columns, rows, cells: cells.map(state).collect() }))
}

/// A grid of colours is a picture that lies in the world.
pub(super) fn grid_kind(value: &Value) -> Option<LayerKind> {
    let columns = Column::all(value);
    let has_colors = CHANNELS[..3].iter().all(|name| columns.iter().any(|column| column.is(&[name])));
    let is_filled = !columns.is_empty() && value["column_count"].whole() > 0;
    is_filled.then_some(match columns.first() {
        _ if has_colors => LayerKind::Mesh,
        // In per cent, as ROS has it. Floats would be odds.
        Some(first) if first.is(&["occupancy"]) && value["cell_stride"].whole() == 1 => LayerKind::Occupancy,
        _ => LayerKind::ValueMap,
    })
}

pub(super) fn grid(kind: LayerKind, value: &Value) -> Result<LayerData> {
    let (data, fields, origin) = (value["data"].bytes(), Column::all(value), value["pose"].pose());
    let [width, stride, step] = ["column_count", "row_stride", "cell_stride"].map(|name| value[name].whole());
    fields.iter().try_for_each(|field| field.fits(step))?;
    let first = fields.first().ok_or("it has no fields")?;
    let height = data.len() / stride.max(1);
    let lines: Vec<_> = Raster::new(&data, width, height, stride, step)?.rows().collect();
    let cell = value["cell_size"].vector().truncate();
    let extent = cell * DVec2::new(width as f64, height as f64);
    if kind == LayerKind::Mesh {
        let channels = CHANNELS.map(|name| fields.iter().find(|field| field.is(&[name])));
        let color = |cell| channels.map(|channel| channel.map_or(u8::MAX, |channel| channel.channel(cell)));
        let data = lines.iter().flat_map(|line| line.chunks(step)).flat_map(color).collect();
        let uvs = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
        let place =
            |uv: &[f32; 2]| (origin.rotation * (glam::Vec2::from(*uv).as_dvec2() * extent).extend(0.0)).as_vec3();
        let part = MeshPart {
            positions: uvs.iter().map(place).collect(),
            triangles: vec![[0, 1, 2], [0, 2, 3]].into(),
            uvs: uvs.into(),
            texture: Some(0),
            alpha_cutoff: Some(0.1),
            unlit: true,
            ..MeshPart::default()
        };
        let texture = Image { width: width as u32, height: height as u32, encoding: ImageEncoding::Rgba8, data };
        return Ok(LayerData::Mesh(Mesh { origin: origin.position, parts: vec![part], textures: vec![texture] }));
    }
    // Our cells are square, so oblong ones are sampled, up to four times each.
    let resolution =
        cell.min_element().max(cell.max_element() / 4.0).max(extent.max_element() / f64::from(limits::IMAGE_SIDE));
    let [columns, rows] =
        (extent / resolution).round().to_array().map(|count| (count as usize).clamp(1, limits::IMAGE_SIDE as usize));
    if cell.min_element() <= 0.0 || !extent.is_finite() {
        return Err("its cells have no size".into());
    }
    let sampled = |line: &[u8], column: usize| first.read(&line[column * width / columns * step..]) as f32;
    let lines = (0..rows).rev().map(|row| lines[row * height / rows]);
    let values: Array<f32> = lines.flat_map(|line| (0..columns).map(move |column| sampled(line, column))).collect();
    let (corner, columns, rows) = (corner(origin, resolution * rows as f64), columns as u32, rows as u32);
    if kind == LayerKind::Occupancy {
        let cells =
            values.iter().map(|percent| state(if *percent >= 0.0 { *percent as u8 } else { UNKNOWN })).collect();
        return Ok(LayerData::Occupancy(Occupancy { corner, resolution: resolution as f32, columns, rows, cells }));
    }
    Ok(LayerData::ValueMap(ValueMap { corner, resolution: resolution as f32, columns, rows, values, range: None }))
}
