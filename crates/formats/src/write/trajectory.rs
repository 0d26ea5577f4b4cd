//! Trajectories to TUM and CSV files.

use std::io::{self, Write};

use canvas_spatial::alignment::Route;
use glam::DQuat;

use super::series::Seconds;
use crate::trajectory::{OPTICAL_TURN, UNSTAMPED_STEP_NANOS};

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
