//! Trajectories to TUM and CSV files.

use std::io::{self, Write};

use canvas_model::{Entry, LayerData, Row};
use canvas_spatial::alignment::Route;
use glam::DQuat;

use super::series::Seconds;
use crate::{
    Contents,
    trajectory::{OPTICAL_TURN, POSE_LAYER, UNSTAMPED_STEP_NANOS},
};

/// The poses of a trajectory file, without the times or rotations that the reader had to make up.
pub fn route(contents: &Contents) -> Option<Route> {
    let mut route = Route::default();
    for entry in &contents.entries {
        if let Entry::Row(Row { path, time, data: LayerData::Pose(pose) }) = entry
            && path == POSE_LAYER
        {
            route.times.push(time.nanos);
            route.positions.push(pose.position);
            route.rotations.push(pose.rotation);
        }
    }
    let lacks = |key| contents.summary.get(key).is_some_and(|value| value == false);
    if lacks("stamped") {
        route.times.clear();
    }
    if lacks("oriented") {
        route.rotations.clear();
    }
    (!route.positions.is_empty()).then_some(route)
}

/// TUM has no way to leave a column out, so poses without times are written at 10 Hz, and without rotations unrotated.
pub fn tum(out: &mut dyn Write, route: &Route) -> io::Result<()> {
    writeln!(out, "# timestamp tx ty tz qx qy qz qw")?;
    write_rows(out, route, ' ', true, true)
}

/// Has the columns that the route has.
pub fn csv(out: &mut dyn Write, route: &Route) -> io::Result<()> {
    let (has_times, has_rotations) = (!route.times.is_empty(), !route.rotations.is_empty());
    // Positions alone would open as a cloud, so their frames are numbered.
    let clock = if has_times { "time_s" } else { "frame" };
    writeln!(out, "{clock},x,y,z{}", if has_rotations { ",qx,qy,qz,qw" } else { "" })?;
    write_rows(out, route, ',', has_times, has_rotations)
}

fn write_rows(out: &mut dyn Write, route: &Route, mark: char, has_times: bool, has_rotations: bool) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    for (index, position) in route.positions.iter().enumerate() {
        let nanos = route.times.get(index).copied().unwrap_or(index as u64 * UNSTAMPED_STEP_NANOS);
        if has_times { write!(out, "{}", Seconds(nanos)) } else { write!(out, "{index}") }?;
        let rotation = route.rotations.get(index).map_or(DQuat::IDENTITY, |own| *own * OPTICAL_TURN.conjugate());
        for value in position.to_array().into_iter().chain(rotation.to_array().into_iter().filter(|_| has_rotations)) {
            let is_tiny = value != 0.0 && value.abs() < 1e-9;
            // Adding zero turns −0 into 0.
            if is_tiny { write!(out, "{mark}{value:e}") } else { write!(out, "{mark}{}", value + 0.0) }?;
        }
        writeln!(out)?;
    }
    out.flush()
}
