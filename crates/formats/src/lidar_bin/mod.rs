//! Lidar scans of bare floats, as KITTI and nuScenes store them. With no header, only their values tell them.

use std::path::Path;

use canvas_model::UpAxis;

use crate::{
    Contents,
    cloud::{Cloud, Layout},
    error::{Result, ensure, fault},
    input::Input,
    number::{ByteOrder, Number},
    vertex::Column,
};

const KITTI: &[&str] = &["x", "y", "z", "intensity"];
const NUSCENES: &[&str] = &["x", "y", "z", "intensity", "ring"];
/// Other data, read as floats, is soon outside this.
const SIZES: std::ops::Range<f32> = 1e-30..1e7;
/// Digits and spaces, read as floats, are all below this.
const LEAST_REACH_METRES: f32 = 0.01;
/// So many whole ring numbers are no accident.
const LEAST_TELLING_POINTS: usize = 32;

pub(crate) fn recognises(_: &[u8]) -> bool {
    false
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let sample: Vec<f32> = input.head().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let names = names(&sample, input.path).ok_or_else(|| {
        fault!("this is not a lidar scan: a .bin file must hold 32-bit floats, as x y z reflectance or x y z intensity ring")
    })?;
    let mut columns: Vec<_> = names.iter().map(|name| Column::named(name, Number::F32)).collect();
    let mut cloud = Cloud::for_columns(names, &mut columns)?;
    let (layout, record_bytes) = Layout::packed(&columns, ByteOrder::Little);
    let (count, rest) = (input.remaining() / record_bytes as u64, input.remaining() % record_bytes as u64);
    let last = input.remaining() - rest;
    ensure!(rest == 0, "byte {last}: the file is cut short: its last point has {rest} of {record_bytes} bytes");
    cloud.read_records(input, &layout, record_bytes, count)?;
    cloud.into_contents(UpAxis::Z)
}

/// Read with the wrong width, coordinates pass through the column of intensities, where none may be negative.
fn names(sample: &[f32], path: &Path) -> Option<&'static [&'static str]> {
    let points =
        |names: &[&str]| sample.chunks_exact(names.len()).filter(|point| !point.iter().any(|value| value.is_nan()));
    let fits = |names: &&[&str]| {
        let is_sized = |value: &f32| *value == 0.0 || value.is_infinite() || SIZES.contains(&value.abs());
        points(names).all(|point| point.iter().all(is_sized) && point[3] >= 0.0)
            && points(names).any(|point| point[..3].iter().any(|value| value.abs() >= LEAST_REACH_METRES))
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let has_rings = points(NUSCENES).count() >= LEAST_TELLING_POINTS
        && points(NUSCENES).all(|point| point[4].fract() == 0.0 && (0.0..256.0).contains(&point[4]))
        && points(KITTI).any(|point| point[3] > 1.0 && point[3].fract() != 0.0);
    let likelier_first = if has_rings || name.contains(".pcd.bin") { [NUSCENES, KITTI] } else { [KITTI, NUSCENES] };
    likelier_first.into_iter().find(fits)
}
