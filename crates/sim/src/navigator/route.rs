//! A planned way, and the agent's progress along it.

use canvas_spatial::occupancy::{Grid, RESOLUTION, cell_of, centre_of};
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::search::{self, TIGHT};

/// Metres off the route at which it is planned again.
const STRAYED: f32 = 0.6;
/// New obstacles may raise a route's cost by this many cells of open floor before it is planned again.
const PATIENCE: f32 = 12.0;
/// Points ahead that are considered as a place to head for.
const LOOKAHEAD: usize = 60;
/// Points ahead that are always far enough to head for.
const NEAREST_AIM: usize = 4;
/// Metres that a short cut keeps from obstacles, unless the route itself is tighter.
const COMFORT: f32 = 0.3;

#[derive(Serialize, Deserialize)]
pub struct Route {
    /// A cell apart, ending on the goal; never empty.
    points: Vec<Waypoint>,
}

/// A place on the route, and how its cell looked when the route was planned.
#[derive(Serialize, Deserialize)]
struct Waypoint {
    place: Vec2,
    was_passable: bool,
    cost: f32,
}

impl Route {
    pub fn find(grid: &Grid, from: Vec2, ahead: Vec2, goal: Vec2) -> Option<Self> {
        let cells = search::cheapest(grid, cell_of(from), ahead, cell_of(goal))?;
        let waypoint = |cell| {
            let ground = grid.get(cell);
            Waypoint { place: centre_of(cell), was_passable: ground.clearance() >= TIGHT, cost: search::cost(ground) }
        };
        let mut points: Vec<_> = cells.into_iter().map(waypoint).collect();
        points.last_mut()?.place = goal;
        Some(Self { points })
    }

    /// Drops the part that is behind the agent, and tells whether the agent is still on the route.
    pub fn advance(&mut self, here: Vec2) -> bool {
        let distance = |index: usize| self.points[index].place.distance_squared(here);
        let nearest = (0..self.points.len().min(LOOKAHEAD / 3)).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        self.points.drain(..nearest.unwrap_or(0));
        self.is_near(here)
    }

    pub fn is_near(&self, here: Vec2) -> bool {
        self.points[0].place.distance(here) < STRAYED
    }

    /// Whether what has been seen since it was planned leaves it about as good.
    pub fn holds(&self, grid: &Grid) -> bool {
        let mut rise = 0.0;
        for point in &self.points {
            let ground = grid.get(cell_of(point.place));
            if point.was_passable && ground.clearance() < TIGHT {
                return false;
            }
            rise += (search::cost(ground) - point.cost).max(0.0);
        }
        rise < PATIENCE
    }

    /// From the agent to the goal. Each is the furthest that a straight walk from the last reaches in comfort.
    pub fn corners(&self, here: Vec2, grid: &Grid) -> Vec<Vec2> {
        let (mut corners, mut index) = (vec![here], 0);
        loop {
            index = self.furthest_in_sight(corners[corners.len() - 1], index, grid);
            corners.push(self.points[index].place);
            if index == self.points.len() - 1 {
                return corners;
            }
        }
    }

    pub fn length(&self, here: Vec2, grid: &Grid) -> f32 {
        self.corners(here, grid).windows(2).map(|pair| pair[0].distance(pair[1])).sum()
    }

    fn furthest_in_sight(&self, from: Vec2, first: usize, grid: &Grid) -> usize {
        let clearance = |place: Vec2| grid.get(cell_of(place)).clearance();
        let last = self.points.len() - 1;
        let nearest = (first + NEAREST_AIM).min(last);
        let mut best = nearest;
        let mut needed = clearance(from).min(COMFORT);
        for index in nearest..=(first + LOOKAHEAD).min(last) {
            let to = self.points[index].place;
            needed = needed.min(clearance(to));
            let samples = (from.distance(to) / RESOLUTION).min(2.0 * LOOKAHEAD as f32) as u32;
            if (1..samples).all(|sample| clearance(from.lerp(to, sample as f32 / samples as f32)) >= needed) {
                best = index;
            }
        }
        best
    }
}
