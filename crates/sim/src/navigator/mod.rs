//! A PointNav agent that maps with depth and odometry, and plans through whatever it has not yet seen blocked.
//!
//! It works in the frame of the episode's start, and has no access to the scene. It does not look for stairs.

mod route;
mod search;
mod storey;

use std::f32::consts::{PI, TAU};

use canvas_model::{Occupancy, Pinhole, Pose};
use canvas_spatial::occupancy::{Grid, cell_of};
use glam::{DQuat, DVec3, Vec2, Vec3, Vec3Swizzles};
use route::Route;
use storey::Storeys;

use crate::{
    Action, Observation,
    action::{STRIDE, TURN},
};

/// Metres from the goal at which to stop: inside the task's 0.2, and more than half a stride.
const ARRIVED: f32 = 0.16;
/// A goal this many metres up or down is on another storey.
const OTHER_STOREY: f32 = 1.0;
/// A new route is worth a remark if it is this many metres longer.
const NOTABLE_DETOUR: f32 = 1.0;
/// The sine of a tilt that shows the floor at the agent's feet.
const GLANCE: f64 = -0.7;

pub struct Navigator {
    pinhole: Pinhole,
    storeys: Storeys,
    last: Option<Odometry>,
    route: Option<Route>,
    /// Steps in a row that got nowhere, not counting turns.
    bumps: u8,
    /// It means to look down at what it bumped into.
    glancing: bool,
    /// Bumps are guesses, so a map that holds any may show no way where there is one.
    map_has_guesses: bool,
    remark: Option<String>,
}

#[derive(Clone, Copy)]
struct Odometry {
    position: Vec3,
    heading: f32,
    mount: Pose,
    step: u32,
}

impl Odometry {
    fn ahead(&self) -> Vec2 {
        -Vec2::from(self.heading.sin_cos())
    }

    fn camera(&self) -> Pose {
        let rotation = DQuat::from_rotation_y(self.heading.into());
        Pose {
            position: self.position.as_dvec3() + rotation * self.mount.position,
            rotation: rotation * self.mount.rotation,
        }
    }

    /// Whether the one action since `before` was a step forward. Nothing else leaves the camera facing the same way.
    fn stepped_from(&self, before: &Self) -> bool {
        self.step == before.step.wrapping_add(1)
            && self.mount == before.mount
            && self.ahead().distance(before.ahead()) < 0.01
    }
}

impl Navigator {
    pub fn new(pinhole: Pinhole) -> Self {
        Self {
            pinhole,
            storeys: Storeys::default(),
            last: None,
            route: None,
            bumps: 0,
            glancing: false,
            map_has_guesses: false,
            remark: None,
        }
    }

    /// Maps, plans and chooses. The action need not be taken: odometry tells what happened.
    pub fn act(&mut self, observation: &Observation) -> Action {
        let now = Odometry {
            position: observation.gps.as_vec3(),
            heading: observation.compass as f32,
            mount: observation.camera_mount,
            step: observation.step,
        };
        let before = self.last.replace(now).filter(|before| now.stepped_from(before));
        self.remark = None;
        if self.storeys.follow(now.position) {
            self.route = None;
            self.remark = Some("Reached another storey".into());
        }
        self.storeys.current_mut().add(&observation.depth, &self.pinhole, &now.camera());
        if let Some(before) = before {
            self.feel(&before, &now);
        }

        let (here, goal) = (now.position.xz(), observation.point_goal.as_vec3());
        if here.distance(goal.xz()) < ARRIVED {
            let on_this_storey = (goal.y - now.position.y).abs() < OTHER_STOREY;
            self.route = None;
            self.remark = Some(if on_this_storey { "At the goal" } else { "The goal is on another storey" }.into());
            return Action::Stop;
        }
        self.update_route(&now, goal.xz());
        let Some(route) = &self.route else {
            self.remark = Some("No way to the goal".into());
            return Action::Stop;
        };
        let pitch = (now.mount.rotation * DVec3::NEG_Z).y;
        self.glancing &= pitch > GLANCE;
        match pitch {
            _ if self.glancing => Action::LookDown,
            0.1.. => Action::LookDown,
            ..-0.1 => Action::LookUp,
            _ => steer(&now, route, &self.storeys.current().grid, before.is_some()),
        }
    }

    /// The map of the agent's storey. `start` is the episode's start pose, and only places the map in the world.
    pub fn map(&self, start: &Pose) -> Occupancy {
        let storey = self.storeys.current();
        storey.grid.to_occupancy(start, storey.floor())
    }

    /// The way that it means to go, from the agent to the goal, at the agent's height.
    pub fn plan(&self, start: &Pose) -> Vec<DVec3> {
        let Some((route, now)) = self.route.as_ref().zip(self.last) else { return vec![] };
        let corners = route.corners(now.position.xz(), &self.storeys.current().grid);
        let place =
            |corner: Vec2| start.affine().transform_point3(Vec3::new(corner.x, now.position.y, corner.y).into());
        corners.into_iter().map(place).collect()
    }

    /// A line for the log, if the last [`Self::act`] met something noteworthy.
    pub fn remark(&self) -> Option<&str> {
        self.remark.as_deref()
    }

    /// Maps what cut a step short: the camera sees nothing low within about a metre.
    fn feel(&mut self, before: &Odometry, now: &Odometry) {
        let moved = (now.position - before.position).xz();
        if moved.length() > 0.6 * STRIDE as f32 {
            (self.bumps, self.glancing) = (0, false);
            return;
        }
        self.bumps = (self.bumps + 1).min(6);
        (self.glancing, self.map_has_guesses) = (self.bumps == 1, true);
        let against = (now.ahead() * STRIDE as f32 - moved).normalize_or(now.ahead());
        let half_width = i32::from(self.bumps);
        for side in -half_width..=half_width {
            let place = now.position.xz() + against * 0.15 + against.perp() * (side as f32 * 0.035);
            self.storeys.current_mut().grid.mark_occupied(cell_of(place));
        }
        self.route = None;
        self.remark = Some("Bumped into something; going around it".into());
    }

    /// Keeps to a route for as long as it holds, since swapping between two near equals gets nowhere.
    fn update_route(&mut self, now: &Odometry, goal: Vec2) {
        let here = now.position.xz();
        let grid = &self.storeys.current().grid;
        if self.route.as_mut().is_some_and(|route| route.advance(here) && route.holds(goal, grid)) {
            return;
        }
        let old_length = self.route.take().filter(|route| route.is_near(here)).map(|route| route.length(here, grid));
        self.route = Route::find(grid, here, now.ahead(), goal);
        if self.route.is_none() && std::mem::take(&mut self.map_has_guesses) {
            self.storeys.current_mut().grid = Grid::default();
            self.route = Route::find(&self.storeys.current().grid, here, now.ahead(), goal);
            self.remark = Some("No way on the map; mapping afresh".into());
        } else if let Some(length) = self.route.as_ref().map(|route| route.length(here, grid)) {
            if now.step == 0 {
                self.remark = Some(format!("Goal is {:.1} m away; first route is {length:.1} m", here.distance(goal)));
            } else if old_length.is_some_and(|old| length > old + NOTABLE_DETOUR) {
                self.remark = Some(format!("Way blocked; new route is {length:.1} m"));
            }
        }
    }
}

fn steer(now: &Odometry, route: &Route, grid: &Grid, walking: bool) -> Action {
    let here = now.position.xz();
    let aim = route.aim(here, grid) - here;
    let error = ((-aim.x).atan2(-aim.y) - now.heading + PI).rem_euclid(TAU) - PI;
    // In the open, a walk puts up with more error than a turn leaves, or the two would alternate.
    let is_open = grid.get(cell_of(here + now.ahead() * 2.0 * STRIDE as f32)).clearance() > 0.25;
    let tolerance = TURN as f32 * if walking && is_open && aim.length() > 0.75 { 1.3 } else { 0.6 };
    match error {
        _ if error.abs() <= tolerance => Action::MoveForward,
        0.0.. => Action::TurnLeft,
        _ => Action::TurnRight,
    }
}
