//! The rows of a trajectory file, as poses in order of time.

use std::f64::consts::{PI, TAU};

use canvas_model::Pose;
use glam::DVec3;

use super::{
    bearing::travel,
    clock::{Clock, stamps_beside},
    layout::Layout,
    rotation::{Rotation, Turn},
};
use crate::{
    error::{Result, ensure},
    input::Input,
    origin::is_placeable,
    table::Table,
};

/// The trajectory is one row, at 32 bytes a pose.
const MOST_POSES: usize = 30_000_000;
const MOST_SERIES: usize = 256;
/// In all series together. Each is a row of its own.
const MOST_VALUES: usize = 20_000_000;

/// There is at least one.
pub(crate) struct Poses {
    pub times: Vec<u64>,
    /// As the file has them, in metres.
    pub poses: Vec<Pose>,
    /// Other columns, each with a value or NaN for each pose.
    pub series: Vec<(usize, Vec<f64>)>,
    pub skipped: usize,
    pub is_stamped: bool,
    pub is_oriented: bool,
    pub is_body: bool,
    pub warnings: Vec<String>,
}

struct Sample {
    /// In billionths of the file's unit.
    stamp: i128,
    position: DVec3,
    rotation: Rotation,
    /// Counts the rows that were skipped too.
    row: usize,
}

impl Poses {
    pub fn read(input: &mut Input, table: &Table) -> Result<Self> {
        let mut warnings = Vec::new();
        let Layout { mut clock, level, height, turn, is_body, others, shape } =
            Layout::of(table, input.path, &mut warnings)?;
        let (dialect, metres) = (table.dialect, table.metres(&mut warnings));
        let mut series: Vec<_> = others.iter().take(MOST_SERIES).map(|column| (*column, Vec::new())).collect();
        let (mut samples, mut rows) = (Vec::new(), 0);
        warnings.extend(table.read_rows(input, &shape, |cells| {
            let stamp = clock.stamp(dialect, cells, rows)?;
            let number = |column: usize| dialect.number(cells[column]);
            let position = DVec3::new(number(level[0])?, number(level[1])?, height.map_or(Ok(0.0), number)?) * metres;
            let rotation = if is_placeable(position) { turn.read(dialect, cells)? } else { None };
            samples.extend(rotation.map(|rotation| Sample { stamp, position, rotation, row: rows }));
            rows += 1;
            ensure!(rows <= MOST_POSES, "the trajectory has more than the limit of {MOST_POSES} poses");
            series.truncate(MOST_VALUES / rows);
            series.iter_mut().for_each(|(column, values)| values.push(dialect.value(cells.get(*column))));
            Ok(())
        })?);
        ensure!(!samples.is_empty(), "none of its {rows} poses is finite");
        if series.len() < others.len() {
            warnings.push(format!(
                "only the first {} of the {} other columns can be plotted",
                series.len(),
                others.len()
            ));
        }
        if let (Clock::None, Turn::Matrix { .. }) = (&clock, turn)
            && let Some(stamps) = stamps_beside(input.path, rows, &mut warnings)
        {
            samples.iter_mut().for_each(|sample| sample.stamp = stamps[sample.row]);
            clock = Clock::Number { column: 0, unit: None, fraction: None };
        }
        if !samples.is_sorted_by_key(|sample| sample.stamp) {
            samples.sort_by_key(|sample| sample.stamp);
            warnings.push("the poses were not in order of time, and have been sorted".into());
        }
        let stamps: Vec<i128> = samples.iter().map(|sample| sample.stamp).collect();
        for (_, values) in &mut series {
            *values = samples.iter().map(|sample| values[sample.row]).collect();
        }
        Ok(Self {
            times: clock.nanoseconds(&stamps, &mut warnings)?,
            poses: turned(&samples, turn, &mut warnings),
            series,
            skipped: rows - samples.len(),
            is_stamped: clock.is_stamped(),
            is_oriented: !matches!(turn, Turn::None),
            is_body,
            warnings,
        })
    }
}

fn turned(samples: &[Sample], turn: Turn, warnings: &mut Vec<String>) -> Vec<Pose> {
    let (mut unknown, mut corrected, mut worst_drift, mut widest_angle) = (0, 0, 0.0_f64, 0.0_f64);
    for sample in samples {
        match sample.rotation {
            Rotation::Known(_) => {}
            Rotation::Corrected(_, drift) => (corrected, worst_drift) = (corrected + 1, worst_drift.max(drift)),
            Rotation::Angles(angles) => widest_angle = widest_angle.max(angles.abs().max_element()),
            Rotation::Unknown => unknown += 1,
        }
    }
    if unknown > 0 && !matches!(turn, Turn::None) {
        warnings.push(format!("{unknown} poses have a zero quaternion, and are shown unrotated"));
    }
    if corrected > 0 {
        warnings.push(format!(
            "{corrected} matrices were up to {worst_drift:.1e} from a rotation, and have been re-orthonormalised"
        ));
    }
    let stated = if let Turn::Angles { radians, .. } = turn { radians } else { [None; 3] };
    let with_unit = |assumed: f64| -> Vec<Pose> {
        let radians = DVec3::from(stated.map(|unit| unit.unwrap_or(assumed)));
        samples
            .iter()
            .map(|sample| Pose { position: sample.position, rotation: sample.rotation.quaternion(radians) })
            .collect()
    };
    let in_radians = with_unit(1.0);
    if stated[2].is_some() || widest_angle <= TAU + 0.01 {
        return in_radians;
    }
    // A simulation's yaw may wind on in radians. Then it follows the direction of travel, as it would not in degrees.
    let in_degrees = with_unit(PI / 180.0);
    let winds_on = travel(&in_radians).length() > (travel(&in_degrees).length() + 0.1).max(0.9);
    let unit = if winds_on { "radians" } else { "degrees" };
    warnings.push(format!("the angles go beyond 2π, and were read as {unit}; a unit in the header settles it"));
    if winds_on { in_radians } else { in_degrees }
}
