//! Which way is up in a trajectory's world, and which way its own frame faces. No format says.

use canvas_model::{Bounds, Pose, UpAxis};
use glam::{DMat3, DQuat, DVec3};

const IDENTITY_TOLERANCE: f64 = 1e-6;
/// An extent below this share of another is flat.
const FLAT: f64 = 0.25;
/// A mean direction longer than this holds steady, over at least this many poses.
const STEADY: f64 = 0.9;
const FEWEST_STEADY: usize = 10;
/// A hand-held camera slides sideways for less than this.
const LONGEST_SLIDE_METRES: f64 = 10.0;

/// The mean direction of travel in the poses' own frame, by distance. It is a unit if that never changes.
pub fn travel(poses: &[Pose]) -> DVec3 {
    let steps = poses.windows(2).map(|pair| pair[0].rotation.inverse() * (pair[1].position - pair[0].position));
    steps.sum::<DVec3>() / length(poses).max(f64::MIN_POSITIVE)
}

pub fn length(poses: &[Pose]) -> f64 {
    poses.windows(2).fold(0.0, |sum, pair| sum + pair[0].position.distance(pair[1].position))
}

/// The mean of a direction of the world, in the poses' own frame.
fn seen(poses: &[Pose], direction: DVec3) -> DVec3 {
    poses.iter().map(|pose| pose.rotation.inverse() * direction).sum::<DVec3>() / poses.len() as f64
}

fn holds_steady(poses: &[Pose], axis: DVec3) -> bool {
    poses.len() >= FEWEST_STEADY && seen(poses, axis).dot(axis) > STEADY
}

fn is_flat_in_y(bounds: Bounds) -> bool {
    bounds.size().y < FLAT * bounds.size().x.min(bounds.size().z)
}

fn upwards(up: UpAxis) -> DVec3 {
    (up.to_y_up().inverse() * DVec3::Y).round()
}

pub fn up_of_positions(bounds: Bounds) -> UpAxis {
    if is_flat_in_y(bounds) { UpAxis::Y } else { UpAxis::Z }
}

/// For poses that may be a camera's.
pub fn up_of_poses(poses: &[Pose], bounds: Bounds) -> UpAxis {
    let (first, travel) = (poses[0], travel(poses));
    let starts_at_identity = first.position.abs().max(first.rotation.xyz().abs()).max_element() < IDENTITY_TOLERANCE;
    let drives_along_x = holds_steady(poses, DVec3::Z) && travel.x > STEADY && length(poses) > LONGEST_SLIDE_METRES;
    let turns_about_y = holds_steady(poses, DVec3::Y) && is_flat_in_y(bounds);
    // Visual SLAM reports poses in the optical frame of its first image. Odometry starts there too, but is level in Z.
    let is_level = bounds.size().z < FLAT * bounds.size().y;
    if drives_along_x {
        UpAxis::Z
    } else if turns_about_y && travel.z < -0.5 {
        // Habitat's agents and OpenGL's cameras go along −Z.
        UpAxis::Y
    } else if turns_about_y || (starts_at_identity && !is_level) {
        UpAxis::NegativeY
    } else {
        UpAxis::Z
    }
}

/// For a frame that is not a camera's: the turn from it to one that looks ahead along −Z, with +Y up.
pub fn body_turn(poses: &[Pose], up: UpAxis, is_known_body: bool) -> Option<DQuat> {
    let is_body = is_known_body || (up != UpAxis::NegativeY && holds_steady(poses, upwards(up)));
    let nearest_axis = |direction: DVec3| {
        let axis = direction.abs().max_position();
        DVec3::AXES[axis] * direction[axis].signum()
    };
    let top = nearest_axis(seen(poses, upwards(up)));
    let level_travel = travel(poses).reject_from_normalized(top);
    let ahead = match top.to_array() {
        // ROS, whether Z is up or down. A robot may well reverse.
        [0.0, 0.0, _] => DVec3::X,
        _ if level_travel.length() > 0.5 => nearest_axis(level_travel),
        [0.0, 1.0, 0.0] => DVec3::NEG_Z,
        // EuRoC's IMU has X up.
        _ => DVec3::Z,
    };
    is_body.then(|| looking(ahead, top))
}

fn looking(ahead: DVec3, top: DVec3) -> DQuat {
    DQuat::from_mat3(&DMat3::from_cols(ahead.cross(top), top, -ahead))
}

/// Turns poses that have no rotations to look, level, the way that they go.
pub fn face_forwards(poses: &mut [Pose], up: UpAxis) {
    let (top, mut ahead) = (upwards(up), DVec3::X);
    for at in 0..poses.len() {
        let step = poses.get(at + 1).map_or(DVec3::ZERO, |next| next.position - poses[at].position);
        ahead = step.reject_from_normalized(top).normalize_or(ahead);
        poses[at].rotation = looking(ahead, top);
    }
}
