//! An occupancy grid as a ROS map.

use canvas_model::{Occupancy, UpAxis};
use glam::{DAffine3, DVec3};

/// The sine of about half a degree.
const MOST_TILT: f64 = 0.01;

/// The YAML and the PGM, which is to be saved beside it as `image_name`.
///
/// `to_world` takes the layer's frame to the world's, which is turned about X to be Z-up if it is not.
pub fn ros(map: &Occupancy, to_world: DAffine3, up: UpAxis, image_name: &str) -> Result<(String, Vec<u8>), String> {
    let Occupancy { columns, rows, .. } = *map;
    if map.cells.is_empty() || map.cells.len() != columns as usize * rows as usize {
        return Err(format!("{} cells are not a {columns}×{rows} map", map.cells.len()));
    }
    let to_z_up = DAffine3::from_quat(UpAxis::Z.to_y_up().inverse() * up.to_y_up());
    let grid = to_z_up * to_world * map.corner.affine();
    let [along, down] = [DVec3::X, DVec3::Z].map(|axis| grid.transform_vector3(axis));
    if !grid.is_finite() || [along, down].iter().any(|axis| axis.z.abs() >= MOST_TILT * axis.length()) {
        return Err("the map is not level, and a ROS map must be; check the world's up axis".into());
    }

    // Seen from above, an image's rows run clockwise from its columns. A grid that faces down has them reversed.
    let is_top_first = along.cross(down).z < 0.0;
    let height = if is_top_first { f64::from(rows) * f64::from(map.resolution) } else { 0.0 };
    let origin = grid.transform_point3(DVec3::Z * height);
    let [x, y, yaw] = [(origin.x, 1e9), (origin.y, 1e9), (along.y.atan2(along.x), 1e12)]
        .map(|(value, steps)| (value * steps).round() / steps + 0.0);
    let yaml = format!(
        "image: {}\nmode: trinary\nresolution: {}\norigin: [{x}, {y}, {yaw}]\n\
         negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n",
        serde_json::Value::from(image_name),
        map.resolution * along.length() as f32,
    );

    let mut lines: Vec<_> = map.cells.chunks(columns as usize).collect();
    if !is_top_first {
        lines.reverse();
    }
    let mut image = format!("P5\n{columns} {rows}\n255\n").into_bytes();
    image.extend(lines.into_iter().flatten().map(|cell| match *cell {
        Occupancy::UNKNOWN => 205,
        Occupancy::FREE => 254,
        _ => 0,
    }));
    Ok((yaml, image))
}
