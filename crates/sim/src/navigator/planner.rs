//! The way to a goal on a map. It keeps to a route for as long as that holds, since swapping between near equals
//! gets nowhere.

use canvas_spatial::occupancy::{Grid, RESOLUTION, cell_of};
use glam::{DVec3, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::{
    ARRIVED, Map,
    mapper::with_bumps,
    odometry::{ahead, place},
    route::Route,
};

/// A goal this many metres up or down is on another storey.
const OTHER_STOREY: f64 = 1.0;
/// A new route is worth a remark if it is this many metres longer.
const NOTABLE_DETOUR: f32 = 1.0;
/// Metres before the agent at which the room is measured.
const PROBE: f32 = 0.5;

#[derive(Debug, Default)]
pub struct Plan {
    /// From the agent to the goal, at the agent's height. There are none at the goal, or if there is no way.
    pub corners: Vec<DVec3>,
    /// Metres from a place just before the agent to the nearest obstacle.
    pub room: f32,
    /// A line for the log, if something is noteworthy.
    pub remark: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Planner {
    seen: Grid,
    route: Option<(Route, Vec2)>,
    has_planned: bool,
    bumps_known: usize,
    /// Bumps are guesses, so they may hide a way. This many of the oldest are no longer believed.
    bumps_forgiven: usize,
}

impl Planner {
    pub fn plan(&mut self, map: &Map, goal: DVec3) -> Plan {
        if !self.seen.follow(&map.seen) || map.bumps.len() < self.bumps_known {
            (self.route, self.bumps_forgiven) = (None, 0);
        }
        if std::mem::replace(&mut self.bumps_known, map.bumps.len()) != map.bumps.len() {
            self.route = None;
        }
        let (here, heading, end) = (place(&map.agent), ahead(&map.agent), goal.xz().as_vec2());
        let without_a_way = |remark: &str| Plan { remark: Some(remark.into()), ..Default::default() };
        if f64::from(here.distance(end)) < ARRIVED {
            self.route = None;
            let is_level = (goal.y - map.agent.position.y).abs() < OTHER_STOREY;
            return without_a_way(if is_level { "At the goal" } else { "The goal is on another storey" });
        }

        let (mut grid, mut remark) = (with_bumps(&self.seen, &map.bumps[self.bumps_forgiven..]), None);
        let mut route = self.route.take().filter(|(_, old)| old.distance(end) < RESOLUTION).map(|(route, _)| route);
        if !route.as_mut().is_some_and(|route| route.advance(here) && route.holds(&grid)) {
            let old_length = route.filter(|route| route.is_near(here)).map(|route| route.length(here, &grid));
            route = Route::find(&grid, here, heading, end);
            if route.is_none() && self.bumps_forgiven < map.bumps.len() {
                (self.bumps_forgiven, grid) = (map.bumps.len(), with_bumps(&self.seen, &[]));
                route = Route::find(&grid, here, heading, end);
                remark = Some("No way on the map; trying again where it bumped".into());
            } else if let Some(length) = route.as_ref().map(|route| route.length(here, &grid)) {
                if !std::mem::replace(&mut self.has_planned, true) {
                    remark = Some(format!("Goal is {:.1} m away; first route is {length:.1} m", here.distance(end)));
                } else if old_length.is_some_and(|old| length > old + NOTABLE_DETOUR) {
                    remark = Some(format!("Way blocked; new route is {length:.1} m"));
                }
            }
        }
        let Some(route) = route else { return without_a_way("No way to the goal") };
        let lift = |corner: Vec2| DVec3::new(corner.x.into(), map.agent.position.y, corner.y.into());
        let corners = route.corners(here, &grid).into_iter().map(lift).collect();
        self.route = Some((route, end));
        Plan { corners, room: grid.get(cell_of(here + heading * PROBE)).clearance(), remark }
    }
}
