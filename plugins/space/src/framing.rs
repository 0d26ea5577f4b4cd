//! The arithmetic of orbits.

use bevy::math::{DQuat, DVec2, DVec3, EulerRot};
use canvas_model::{Orbit, Pose};

pub(crate) const NEAREST: f64 = 0.005;
pub(crate) const FARTHEST: f64 = 1e7;

pub(crate) fn rotation(orbit: &Orbit) -> DQuat {
    DQuat::from_euler(EulerRot::YXZ, orbit.yaw, -orbit.pitch, 0.0)
}

pub fn pose(orbit: &Orbit) -> Pose {
    let rotation = rotation(orbit);
    Pose { position: orbit.focus + rotation * DVec3::Z * orbit.radius, rotation }
}

/// The orbit of a camera at `pose`, without its roll.
pub(crate) fn from_pose(pose: Pose, radius: f64) -> Orbit {
    let (yaw, pitch, _) = pose.rotation.to_euler(EulerRot::YXZ);
    Orbit { focus: pose.position - pose.rotation * DVec3::Z * radius, yaw, pitch: -pitch, radius }
}

/// Keeps the direction of `orbit`, and comes as close as shows all `points` between the slopes `low` and `high`.
pub(crate) fn fit(orbit: &Orbit, points: &[DVec3], low: DVec2, high: DVec2) -> Orbit {
    let (turn, origin) = (rotation(orbit), points.iter().sum::<DVec3>() / points.len() as f64);
    let seen = || points.iter().map(|point| turn.inverse() * (*point - origin));
    let upper = seen().map(|p| p.truncate() + high * p.z).fold(DVec2::MIN, DVec2::max);
    let lower = seen().map(|p| p.truncate() + low * p.z).fold(DVec2::MAX, DVec2::min);
    let needed = ((upper - lower) / (high - low)).max_element();
    // A single point has no size to fit.
    let radius = if needed > 1e-6 { needed.clamp(NEAREST, FARTHEST) } else { 3.0 };
    let shift = (upper + lower - (high + low) * radius) / 2.0;
    Orbit { focus: origin + turn * shift.extend(0.0), radius, ..*orbit }
}
