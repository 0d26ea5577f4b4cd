//! What an agent knows of itself, and what it can tell from how it has moved.

use canvas_model::{Pinhole, Pose};
use glam::{DVec3, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

/// Counting more bumps in a row than this tells nothing more.
const MOST_BUMPS: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Body {
    pub camera: Pinhole,
    /// The camera in the agent's own frame.
    pub mount: Pose,
    /// Metres per step forward.
    pub stride: f32,
    /// Radians per turn.
    pub turn: f32,
    /// Actions taken so far.
    pub steps: u32,
}

impl Body {
    /// Where the camera is, when the agent is at `pose`.
    pub fn eye(&self, pose: &Pose) -> Pose {
        let rotation = pose.rotation.normalize();
        Pose { position: pose.position + rotation * self.mount.position, rotation: rotation * self.mount.rotation }
    }
}

pub fn place(pose: &Pose) -> Vec2 {
    pose.position.xz().as_vec2()
}

pub fn ahead(pose: &Pose) -> Vec2 {
    (pose.rotation.normalize() * DVec3::NEG_Z).xz().as_vec2().normalize_or(Vec2::NEG_Y)
}

/// How the last action went.
#[derive(Clone, Copy, PartialEq)]
pub enum Felt {
    NoStep,
    Walked,
    Bumped {
        /// The direction of what is in the way.
        against: Vec2,
        /// From 1, not counting turns.
        in_a_row: u8,
    },
}

/// It need not be told the actions, so it also works while a person drives.
#[derive(Default, Serialize, Deserialize)]
pub struct Feeler {
    last: Option<(Pose, Body)>,
    bumps: u8,
}

impl Feeler {
    pub fn feel(&mut self, pose: &Pose, body: &Body) -> Felt {
        // Only a step forward leaves the camera facing the same way.
        let stepped = |(before, was): &(Pose, Body)| {
            body.steps == was.steps.wrapping_add(1)
                && body.mount.rotation.abs_diff_eq(was.mount.rotation, 1e-3)
                && ahead(pose).distance(ahead(before)) < 0.01
        };
        let Some((before, _)) = self.last.replace((*pose, *body)).filter(stepped) else { return Felt::NoStep };
        let moved = place(pose) - place(&before);
        if moved.length() > 0.6 * body.stride {
            self.bumps = 0;
            return Felt::Walked;
        }
        self.bumps = (self.bumps + 1).min(MOST_BUMPS);
        Felt::Bumped { against: (ahead(pose) * body.stride - moved).normalize_or(ahead(pose)), in_a_row: self.bumps }
    }
}
