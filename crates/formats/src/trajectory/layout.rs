//! Whether a table is a trajectory or a cloud, and which column of a trajectory is which.

use std::path::Path;

use glam::{DMat3, DVec3, DVec4};

use super::{
    clock::{Clock, is_written},
    rotation::{Turn, UNIT_LENGTH_TOLERANCE, matrix},
    stamp::PLAUSIBLE_DATES,
};
use crate::{
    error::{Result, ensure},
    input::has_extension,
    xyz::{
        self,
        table::{Role, Shape, Table, lists, words},
    },
};

pub const TUM_COLUMNS: &str = "timestamp tx ty tz qx qy qz qw";
/// In a file's name, these make bare positions a trajectory.
const NAMES_OF_PATHS: &str = "traj trajectory path pose poses odom odometry route track waypoints groundtruth gt";
/// Unix time in nanoseconds has been above this since 1973.
const NANOSECOND_DATES: f64 = 1e17;

pub struct Layout {
    pub clock: Clock,
    pub level: [usize; 2],
    pub height: Option<usize>,
    pub turn: Turn,
    /// The rotations are known not to be a camera's.
    pub is_body: bool,
    /// What can be plotted.
    pub others: Vec<usize>,
    pub shape: Shape,
}

pub fn is_trajectory(table: &Table, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named_cloud = has_extension(path, xyz::EXTENSIONS);
    let is_named_path = !is_named_cloud && words(&name).iter().any(|word| lists(NAMES_OF_PATHS, word));
    if has_extension(path, &["tum", "kitti"]) {
        return true;
    }
    if let Some([x]) = table.columns(Role::Position) {
        let has = |role| table.column(role).is_some();
        let is_scan = [Role::Color(1), Role::PackedColor, Role::Normal(0), Role::Intensity, Role::OfScan].map(has);
        let is_scan = is_named_cloud || is_scan.contains(&true);
        // The points of one scan share their time.
        let ticks = match Clock::named(table).columns().last() {
            Some(column) => {
                2 * table.steps(*column).filter(|step| *step == 0.0).count() <= table.steps(*column).count()
            }
            None => !has(Role::Position(2)) || is_of_pose(&table.name(x)),
        };
        return has(Role::Quaternion(2)) || has(Role::Yaw) && !is_scan || is_named_path || ticks && !is_scan;
    }
    let rises = table.steps(0).all(|step| step > 0.0);
    let is_dated = is_written(table, 0) || table.values(0).next().is_some_and(|x| x >= PLAUSIBLE_DATES.start as f64);
    let has_bytes = |start| {
        table.runs(start).map(DVec3::from).all(|run| run.fract() == DVec3::ZERO)
            && table.runs::<3>(start).flatten().any(|value| value > 1.0)
    };
    let is_foreign = !table.headings.is_empty() && table.dialect.mark.is_some();
    match table.width {
        _ if holds_matrices(table) => true,
        8.. if holds_quaternions(table, 4) && (table.width == 8 && !is_named_cloud || rises) => true,
        _ if is_foreign && table.width != 8 => false,
        _ if is_dated => true,
        _ if is_named_cloud => false,
        3 => is_named_path,
        // A TUM file that lacks a column must not pass for a cloud.
        7 if holds_quaternions(table, 3) && (rises || table.values(3).any(|value| value != 0.0)) => true,
        7 | 8 => rises && !(3..=table.width - 3).any(has_bytes),
        _ => false,
    }
}

/// Names such as `tx` and `pos_x` are a pose's, where `x` and `easting` may be a point's.
fn is_of_pose(name: &str) -> bool {
    words(name).iter().any(|word| word.contains("pos") || lists("t tx p px translation robot odom agent gt", word))
}

/// Of most rows, since a tracker that is lost writes zeros.
fn holds_quaternions(table: &Table, start: usize) -> bool {
    let lengths = table.runs(start).map(|run| DVec4::from(run).length()).filter(|length| *length != 0.0);
    2 * lengths.clone().filter(|length| (length - 1.0).abs() <= UNIT_LENGTH_TOLERANCE).count() >= lengths.count().max(1)
}

/// Scaled and mirrored ones count, so that they are refused as what they are.
fn holds_matrices(table: &Table) -> bool {
    let is_square = |run: &[f64; 12]| {
        let turn = matrix(run);
        let gram = turn.transpose() * turn;
        (gram * (1.0 / gram.x_axis.x)).abs_diff_eq(DMat3::IDENTITY, 0.5)
    };
    let runs = table.runs(table.width % 4);
    matches!(table.width, 12 | 13 | 16 | 17) && 2 * runs.clone().filter(is_square).count() >= runs.count().max(1)
}

impl Layout {
    pub fn of(table: &Table, path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let Some(level) = table.columns(Role::Position) else { return Ok(Self::unnamed(table, path, warnings)) };
        let (clock, height) = (Clock::named(table), table.column(Role::Position(2)));
        let turn = Self::named_turn(table)?;
        if height.is_none() && matches!(turn, Turn::Quaternion(_)) {
            warnings.push(format!("no column of {} is z, so the poses are shown level", table.quoted_names()));
        }
        let taken: Vec<_> = level.into_iter().chain(height).chain(clock.columns()).chain(turn.columns()).collect();
        let is_body =
            matches!(turn, Turn::Angles { .. }) || words(&table.name(level[0])).iter().any(|word| word == "rs");
        let (others, shape) = (table.other_columns(&taken), Shape::named(table, &taken));
        Ok(Self { clock, level, height, turn, is_body, others, shape })
    }

    fn named_turn(table: &Table) -> Result<Turn> {
        let parts = [0, 1, 2, 3].map(|index| table.column(Role::Quaternion(index)));
        if let [Some(_), Some(_), Some(_), Some(_)] | [None, None, Some(_), Some(_)] = parts {
            return Ok(Turn::Quaternion(parts));
        }
        if let Some(yaw) = table.column(Role::Yaw) {
            let columns = [table.column(Role::Roll), table.column(Role::Pitch), Some(yaw)];
            let radians = columns.map(|column| table.headings[column?].radians());
            return Ok(Turn::Angles { columns, radians: radians.map(|own| own.or(radians[2])) });
        }
        let is_tum = table.headings.len() == 8 && table.columns(Role::Position) == Some([1, 2, 3]);
        let sure = parts.iter().flatten().filter(|column| !table.headings[**column].is_doubtful).count();
        if is_tum && sure == 0 && holds_quaternions(table, 4) {
            return Ok(Turn::after_position(is_w_first(table).unwrap_or(false)));
        }
        let missing = ["qx", "qy", "qz", "qw"][parts.iter().position(Option::is_none).unwrap_or(0)];
        let (line, count) = (table.first_line, table.headings.len());
        ensure!(
            sure < 2,
            "line {line}: the {count} columns {} have a quaternion without {missing}",
            table.quoted_names()
        );
        Ok(Turn::None)
    }

    fn unnamed(table: &Table, path: &Path, warnings: &mut Vec<String>) -> Self {
        let width = table.width;
        let stamped = |turn, shape| {
            let clock = Clock::in_column(table, 0);
            Self { clock, level: [1, 2], height: Some(3), turn, is_body: false, others: Vec::new(), shape }
        };
        let is_nanoseconds = table.values(0).next().is_some_and(|stamp| stamp >= NANOSECOND_DATES);
        let has_euroc_stamps = is_nanoseconds && (table.dialect.mark == Some(b',') || width == 17);
        if holds_matrices(table) || has_extension(path, &["kitti"]) && !holds_quaternions(table, 4) {
            let width = if matches!(width, 13 | 16 | 17) { width } else { 12 };
            let start = width % 4;
            let is_counted = table.values(0).all(|value| value.fract() == 0.0 && value < 1e6);
            let turn = Turn::Matrix { start, has_last_row: width >= 16 };
            let layout = stamped(turn, Shape::exactly(width, "a KITTI pose is a matrix, row by row"));
            let clock = match start {
                0 => Clock::None,
                _ if is_counted && !is_written(table, 0) => Clock::Frames(0),
                _ => layout.clock,
            };
            Self { clock, level: [start + 3, start + 7], height: Some(start + 11), ..layout }
        } else if width >= 8 && is_w_first(table).unwrap_or(has_euroc_stamps) {
            if is_w_first(table).is_none() {
                warnings.push(format!("with commas and nanoseconds this was read as EuRoC, with qw first; the header \"{TUM_COLUMNS}\" says otherwise"));
            }
            let layout = stamped(
                Turn::after_position(true),
                Shape::exactly(width, "timestamp x y z qw qx qy qz, and what the other rows have"),
            );
            Self { is_body: true, others: table.other_columns(&Vec::from_iter(0..8)), ..layout }
        } else if width == 3
            && !has_extension(path, &["tum"])
            && table.values(0).all(|x| x < PLAUSIBLE_DATES.start as f64)
            && !is_written(table, 0)
        {
            Self {
                clock: Clock::None,
                level: [0, 1],
                height: Some(2),
                ..stamped(Turn::None, Shape::exactly(3, "x y z"))
            }
        } else if width == 4 && !has_extension(path, &["tum"]) {
            stamped(Turn::None, Shape::exactly(4, "timestamp x y z"))
        } else {
            stamped(Turn::after_position(false), Shape::exactly(8, TUM_COLUMNS))
        }
    }
}

/// From a header whose other names are not known.
fn is_w_first(table: &Table) -> Option<bool> {
    let is_w = |column: usize| table.headings.get(column).is_some_and(|heading| heading.name.ends_with(['w', 'W']));
    (is_w(4) != is_w(7)).then(|| is_w(4))
}
