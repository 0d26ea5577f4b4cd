//! Lidar scans of bare floats, as KITTI and nuScenes store them. With no header, only their values tell them.

use canvas_model::UpAxis;

use crate::{
    Contents,
    cloud::{Cloud, Layout},
    error::{Result, ensure, fault},
    input::Input,
    number::{ByteOrder, Number},
    vertex::Column,
};

/// The likeliest first: KITTI's, nuScenes' and Lyft's, then MMDetection3D's for rooms and for Waymo.
const LAYOUTS: [&[&str]; 4] = [
    &["x", "y", "z", "intensity"],
    &["x", "y", "z", "intensity", "ring"],
    &["x", "y", "z", "red", "green", "blue"],
    &["x", "y", "z", "intensity", "column_4", "column_5"],
];
/// Other data, read as floats, is soon outside this.
const SIZES: std::ops::Range<f32> = 1e-30..1e7;
/// Digits and spaces, read as floats, are all below this.
const LEAST_REACH_METRES: f32 = 0.01;
/// Fewer values than this may differ by chance.
const LEAST_TELLING_VALUES: usize = 128;
/// How much rougher than at the smoothest width the columns may be.
const MOST_ROUGHNESS: f64 = 1.35;

pub(crate) fn recognises(_: &[u8]) -> bool {
    false
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    let sample: Vec<f32> = input.head().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let names = names(&sample, input).ok_or_else(|| {
        fault!("this is not a lidar scan: a .bin file must hold 32-bit floats, 4 to 6 for each point, x y z first")
    })?;
    let mut columns: Vec<_> = names.iter().map(|name| Column::named(name, Number::F32)).collect();
    let mut cloud = Cloud::for_columns(names, &mut columns)?.bounded_as(input);
    let (layout, record_bytes) = Layout::packed(&columns, ByteOrder::Little);
    let (count, rest) = (input.remaining() / record_bytes as u64, input.remaining() % record_bytes as u64);
    let last = input.remaining() - rest;
    ensure!(rest == 0, "byte {last}: the file is cut short: its last point has {rest} of {record_bytes} bytes");
    cloud.read_records(input, &layout, record_bytes, count)?;
    cloud.into_contents(UpAxis::Z)
}

fn names(sample: &[f32], input: &Input) -> Option<&'static [&'static str]> {
    let smoothest = (3..=8).map(|width| roughness(sample, width)).fold(f64::INFINITY, f64::min);
    let is_smooth =
        |width| sample.len() < LEAST_TELLING_VALUES || roughness(sample, width) <= MOST_ROUGHNESS * smoothest;
    // Three floats are more often a mesh's buffer than a scan, and would pass for six.
    let is_doubled = |width| width == 6 && sample.len() >= LEAST_TELLING_VALUES && is_smooth(3);
    let name = input.path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let likely =
        LAYOUTS.into_iter().filter(|names| fits(sample, names) && is_smooth(names.len()) && !is_doubled(names.len()));
    likely.min_by_key(|names| {
        let is_whole = input.remaining().is_multiple_of(4 * names.len() as u64);
        // A long file's size may not overrule its values, since it may have been cut.
        (name.contains(".pcd.bin") && names.len() != 5, sample.len() < LEAST_TELLING_VALUES && !is_whole)
    })
}

/// How much each value differs from the one a point later. At a wrong width, unlike columns are compared.
fn roughness(sample: &[f32], width: usize) -> f64 {
    let steps = sample.iter().zip(sample.iter().skip(width)).map(|(a, b)| f64::from(a - b).abs());
    steps.filter(|step| step.is_finite()).sum()
}

fn fits(sample: &[f32], names: &[&str]) -> bool {
    let points = || sample.chunks_exact(names.len()).filter(|point| !point.iter().any(|value| value.is_nan()));
    let suits = |(value, name): (&f32, &&str)| match *name {
        // It may be a time in microseconds.
        "column_5" => true,
        _ if *value != 0.0 && value.is_finite() && !SIZES.contains(&value.abs()) => false,
        "intensity" => *value >= 0.0,
        "red" | "green" | "blue" => (0.0..=255.0).contains(value),
        _ => true,
    };
    points().all(|point| point.iter().zip(names).all(suits))
        && points().any(|point| point[..3].iter().any(|value| value.abs() >= LEAST_REACH_METRES))
}
