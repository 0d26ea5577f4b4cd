//! The action that keeps an agent on a path.

use canvas_model::{Action, Pose};
use glam::{DVec3, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::odometry::{Body, Feeler, Felt, ahead, place};

/// Metres from the goal at which to stop: inside PointNav's 0.2, and more than half a stride.
pub const ARRIVED: f64 = 0.16;
/// A corner within this many metres counts as passed.
const PASSED: f32 = 0.1;
/// The sine of a tilt that shows the floor at the agent's feet.
const GLANCE: f64 = -0.7;

#[derive(Default, Serialize, Deserialize)]
pub struct Follower {
    feeler: Feeler,
    /// It means to look down at what it bumped into.
    glancing: bool,
}

impl Follower {
    /// `room` is as in a [`Plan`](super::Plan). It stops when less than `arrived` metres of the path are left.
    pub fn act(&mut self, path: &[DVec3], room: f32, arrived: f64, pose: &Pose, body: &Body) -> Action {
        let felt = self.feeler.feel(pose, body);
        let pitch = (body.mount.rotation * DVec3::NEG_Z).y;
        self.glancing = pitch > GLANCE
            && match felt {
                Felt::NoStep => self.glancing,
                Felt::Walked => false,
                Felt::Bumped { in_a_row, .. } => in_a_row == 1,
            };
        let here = place(pose);
        let corners: Vec<_> = path[passed(path, pose.position)..].iter().map(|at| at.xz().as_vec2()).collect();
        let left = corners.iter().fold((0.0, here), |(length, from), &to| (length + from.distance(to), to)).0;
        let aim = corners.iter().find(|corner| corner.distance(here) > PASSED).or(corners.last());
        let Some(aim) = aim.filter(|_| f64::from(left) >= arrived) else { return Action::Stop };
        match pitch {
            _ if self.glancing => Action::LookDown,
            0.1.. => Action::LookDown,
            ..-0.1 => Action::LookUp,
            _ => steer(aim - here, ahead(pose), body.turn, felt != Felt::NoStep && room > 0.25),
        }
    }
}

/// How many corners are behind: all up to the start of the nearest stretch.
fn passed(path: &[DVec3], here: DVec3) -> usize {
    let distance = |stretch: &[DVec3]| {
        let along = stretch[1] - stretch[0];
        let share = ((here - stretch[0]).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
        here.distance(stretch[0] + along * share)
    };
    (1..).zip(path.windows(2).map(distance)).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(count, _)| count)
}

fn steer(aim: Vec2, ahead: Vec2, turn: f32, is_striding: bool) -> Action {
    let to_the_left = (-ahead.perp_dot(aim)).atan2(ahead.dot(aim));
    // In the open, a walk puts up with more error than a turn leaves, or the two would alternate.
    let tolerance = turn * if is_striding && aim.length() > 0.75 { 1.3 } else { 0.6 };
    match to_the_left {
        _ if to_the_left.abs() <= tolerance => Action::MoveForward,
        0.0.. => Action::TurnLeft,
        _ => Action::TurnRight,
    }
}
