//! Which column of a trajectory is which.

use std::path::Path;

use super::{
    clock::{Clock, is_written},
    kind::{Unnamed, holds_quaternions, unnamed},
    rotation::Turn,
    stamp::{NANOSECONDS, Unit, billionths},
};
use crate::{
    error::{Result, ensure},
    table::{Role, Shape, Table, words},
};

pub const TUM_COLUMNS: &str = "timestamp tx ty tz qx qy qz qw";
const EUROC_WIDTH: usize = 17;
/// Whole numbers below this, before a matrix, count frames.
const MOST_FRAMES: f64 = 1e6;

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

impl Layout {
    pub fn of(table: &Table, path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let Some(level) = table.columns(Role::Position) else {
            return Ok(match unnamed(table, path).unwrap_or(Unnamed::Quaternions) {
                Unnamed::Matrices => Self::kitti(table),
                Unnamed::Quaternions => Self::tum_or_euroc(table, warnings),
                Unnamed::StampedPositions => Self::stamped(table, Turn::None, Shape::exactly(4, "timestamp x y z")),
                Unnamed::Positions => {
                    let rest = Self::stamped(table, Turn::None, Shape::exactly(3, "x y z"));
                    Self { clock: Clock::None, level: [0, 1], height: Some(2), ..rest }
                }
            });
        };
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

    /// A stamp, and then a position.
    fn stamped(table: &Table, turn: Turn, shape: Shape) -> Self {
        let clock = Clock::in_column(table, 0);
        Self { clock, level: [1, 2], height: Some(3), turn, is_body: false, others: Vec::new(), shape }
    }

    fn kitti(table: &Table) -> Self {
        let width = if matches!(table.width, 13 | 16 | 17) { table.width } else { 12 };
        let start = width % 4;
        let is_counted = !is_written(table, 0) && table.values(0).all(|x| x.fract() == 0.0 && x < MOST_FRAMES);
        let clock = match start {
            0 => Clock::None,
            _ if is_counted => Clock::Frames(0),
            _ => Clock::in_column(table, 0),
        };
        let turn = Turn::Matrix { start, has_last_row: width >= 16 };
        let rest = Self::stamped(table, turn, Shape::exactly(width, "a KITTI pose is a matrix, row by row"));
        Self { clock, level: [start + 3, start + 7], height: Some(start + 11), ..rest }
    }

    fn tum_or_euroc(table: &Table, warnings: &mut Vec<String>) -> Self {
        let mut stamps: Vec<i128> = table.sample.iter().filter_map(|row| billionths(&row[0])).collect();
        stamps.sort_unstable();
        let has_euroc_look = table.dialect.mark == Some(b',') || table.width == EUROC_WIDTH;
        if table.width < 8 || !is_w_first(table).unwrap_or(has_euroc_look && Unit::of(&stamps) == NANOSECONDS) {
            let may_be_cloud = table.width >= 7 && !holds_quaternions(table, table.width - 4);
            let hint = if may_be_cloud { "; if this is a cloud, end its name with .xyz" } else { "" };
            let shape = Shape::exactly(8, &format!("{TUM_COLUMNS}{hint}"));
            return Self::stamped(table, Turn::after_position(false), shape);
        }
        if is_w_first(table).is_none() {
            warnings.push(format!("this was read as EuRoC, with qw first; if it is TUM, head it \"{TUM_COLUMNS}\""));
        }
        let shape = Shape::exactly(table.width, "timestamp x y z qw qx qy qz, and what the other rows have");
        let rest = Self::stamped(table, Turn::after_position(true), shape);
        Self { is_body: true, others: table.other_columns(&Vec::from_iter(0..8)), ..rest }
    }
}

/// From a header whose other names are not known.
fn is_w_first(table: &Table) -> Option<bool> {
    let is_w = |column: usize| table.headings.get(column).is_some_and(|heading| heading.name.ends_with(['w', 'W']));
    (is_w(4) != is_w(7)).then(|| is_w(4))
}
