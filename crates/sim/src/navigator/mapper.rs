//! A map of what the agent has seen, and of what it has bumped into.

use std::borrow::Cow;

use canvas_model::{Depth, Occupancy, Pose};
use canvas_spatial::occupancy::{Grid, cell_of};
use glam::{DVec3, Vec2};
use serde::{Deserialize, Serialize};

use super::{
    odometry::{Body, Feeler, Felt, place},
    storey::Storeys,
};

/// The agent's storey, with the agent on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// It is not turned.
    pub seen: Occupancy,
    /// Where something is guessed to be, as x and z, oldest first. The camera sees nothing low within about a metre.
    pub bumps: Vec<Vec2>,
    pub agent: Pose,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Mapper {
    storeys: Storeys,
    feeler: Feeler,
}

impl Mapper {
    /// Adds a frame. Also gives a line for the log, if something is noteworthy.
    pub fn add(&mut self, depth: &Depth, pose: &Pose, body: &Body, goal: Option<DVec3>) -> (Map, Option<&'static str>) {
        let mut remark = self.storeys.follow(pose.position.as_vec3()).then_some("Reached another storey");
        let storey = self.storeys.current_mut();
        storey.add(depth, &body.camera, &body.eye(pose), goal.map(|goal| goal.y as f32));
        if let Felt::Bumped { against, in_a_row } = self.feeler.feel(pose, body) {
            let (middle, half_width) = (place(pose) + against * 0.15, i32::from(in_a_row));
            storey.bumps.extend((-half_width..=half_width).map(|side| middle + against.perp() * (side as f32 * 0.035)));
            remark = Some("Bumped into something; going around it");
        }
        let seen = storey.grid.to_occupancy(&Pose::default(), storey.floor());
        (Map { seen, bumps: storey.bumps.clone(), agent: *pose }, remark)
    }
}

pub(super) fn with_bumps<'a>(seen: &'a Grid, bumps: &[Vec2]) -> Cow<'a, Grid> {
    let mut grid = Cow::Borrowed(seen);
    bumps.iter().for_each(|&bump| grid.to_mut().mark_occupied(cell_of(bump)));
    grid
}
