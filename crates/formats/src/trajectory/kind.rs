//! Tells a trajectory from a cloud: by the header's names, by the first rows' values, and last by the file's name.

use std::path::Path;

use canvas_model::Bounds;
use glam::{DMat3, DVec3, DVec4};

use super::{
    clock::{Clock, is_written},
    rotation::{UNIT_LENGTH_TOLERANCE, matrix},
    stamp::PLAUSIBLE_DATES,
};
use crate::{
    input::has_extension,
    table::{Role, Table, lists, words},
    xyz,
};

/// Words in a file's name.
const OF_PATHS: &str = "traj trajectory path pose poses odom odometry route track waypoints groundtruth";
const OF_CLOUDS: &str = "cloud pointcloud points pcd scan lidar landmarks";
/// Over this many rows, a path's steps are a smaller share of its extent than this.
const FEWEST_SCATTERED: usize = 50;
const SCATTERED_STEP: f64 = 0.15;

/// What a table with no header holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unnamed {
    Matrices,
    /// TUM or EuRoC, or what is meant to be.
    Quaternions,
    StampedPositions,
    Positions,
}

pub fn is_trajectory(table: &Table, path: &Path) -> bool {
    let Some([x, y]) = table.columns(Role::Position) else { return unnamed(table, path).is_some() };
    let has = |role| table.column(role).is_some();
    if has(Role::Quaternion(2)) || has_extension(path, &["tum", "kitti"]) {
        return true;
    }
    let of_scans = [Role::Color(1), Role::PackedColor, Role::Normal(0), Role::Intensity, Role::OfScan];
    if has_extension(path, xyz::EXTENSIONS) || of_scans.into_iter().any(has) {
        return false;
    }
    let is_ordered = match Clock::named(table).columns().last() {
        // The points of one scan share their time.
        Some(time) => 2 * table.steps(*time).filter(|step| *step == 0.0).count() <= table.steps(*time).count(),
        None => !has(Role::Position(2)) || is_of_pose(&table.name(x)),
    };
    has(Role::Yaw) || (is_ordered || is_named_path(path)) && !is_scattered(table, [x, y])
}

/// None for a cloud.
pub fn unnamed(table: &Table, path: &Path) -> Option<Unnamed> {
    let rises = table.steps(0).all(|step| step > 0.0);
    let is_dated = |column| {
        is_written(table, column) || table.values(column).next().is_some_and(|x| x >= PLAUSIBLE_DATES.start as f64)
    };
    // A normal that follows a column of zeros has unit length too.
    let turns = |at| holds_quaternions(table, at) && (rises || table.values(at).any(|value| value != 0.0));
    let holds_bytes = |start| {
        let mut values = table.runs::<3>(start).flatten();
        values.clone().all(|value| value.fract() == 0.0) && values.any(|value| value > 1.0)
    };
    let holds_axes = |start| mostly(table.runs(start), |run| (DVec3::from(run).length() - 1.0).abs() < 1e-3);
    let is_named_cloud = has_extension(path, xyz::EXTENSIONS);
    match table.width {
        _ if holds_matrices(table) => Some(Unnamed::Matrices),
        8.. if turns(4) && (rises || table.width == 8 && !is_named_cloud) => Some(Unnamed::Quaternions),
        _ if has_extension(path, &["kitti"]) => Some(Unnamed::Matrices),
        _ if has_extension(path, &["tum"]) => Some(Unnamed::Quaternions),
        width if width != 8 && table.names_other_things() => None,
        4 if is_dated(0) => Some(Unnamed::StampedPositions),
        _ if is_dated(0) || is_dated(1) => Some(Unnamed::Quaternions),
        _ if is_named_cloud => None,
        3 if is_named_path(path) && !is_scattered(table, [0, 1]) => Some(Unnamed::Positions),
        // A trajectory that lacks a column must be refused, and not pass for a cloud.
        7 if turns(3) => Some(Unnamed::Quaternions),
        7 | 8 if rises && !(3..=table.width - 3).any(holds_bytes) => Some(Unnamed::Quaternions),
        11 if holds_axes(0) || holds_axes(3) && holds_axes(7) => Some(Unnamed::Matrices),
        _ => None,
    }
}

fn is_named_path(path: &Path) -> bool {
    let words = words(&path.file_name().unwrap_or_default().to_string_lossy());
    let has = |list| words.iter().any(|word| lists(list, word.trim_end_matches(char::is_numeric)));
    has(OF_PATHS) && !has(OF_CLOUDS)
}

/// Names such as `tx` and `pos_x` are a pose's, where `x` and `easting` may be a point's.
fn is_of_pose(name: &str) -> bool {
    words(name).iter().any(|word| word.contains("pos") || lists("t tx p px translation robot odom agent", word))
}

/// Whether the rows jump about, as no path does.
fn is_scattered(table: &Table, [x, y]: [usize; 2]) -> bool {
    let places: Vec<DVec3> = table.values(x).zip(table.values(y)).map(|(x, y)| DVec3::new(x, y, 0.0)).collect();
    let extent = Bounds::around(places.iter().copied()).map_or(0.0, |bounds| bounds.size().length());
    let is_long = |pair: &[DVec3]| pair[0].distance(pair[1]) > SCATTERED_STEP * extent;
    places.len() >= FEWEST_SCATTERED && mostly(places.windows(2), is_long)
}

/// False of nothing.
fn mostly<T>(items: impl Iterator<Item = T>, holds: impl Fn(T) -> bool) -> bool {
    let (count, holding) = items.fold((0, 0), |(count, holding), item| (count + 1, holding + u32::from(holds(item))));
    count > 0 && 2 * holding >= count
}

/// A tracker that is lost writes zeros, so those do not count.
pub fn holds_quaternions(table: &Table, start: usize) -> bool {
    let lengths = table.runs(start).map(|run| DVec4::from(run).length()).filter(|length| *length != 0.0);
    mostly(lengths, |length| (length - 1.0).abs() <= UNIT_LENGTH_TOLERANCE)
}

/// Scaled and mirrored ones count, so that they are refused as what they are.
fn holds_matrices(table: &Table) -> bool {
    let is_square = |run: [f64; 12]| {
        let gram = matrix(&run).transpose() * matrix(&run);
        (gram * (1.0 / gram.x_axis.x)).abs_diff_eq(DMat3::IDENTITY, 0.5)
    };
    matches!(table.width, 12 | 13 | 16 | 17) && mostly(table.runs(table.width % 4), is_square)
}
