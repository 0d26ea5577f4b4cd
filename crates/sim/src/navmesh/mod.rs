//! Where the agent can stand, and how it moves there. The queries answer as Habitat's `PathFinder` does.

mod build;
mod contours;
mod filters;
mod index;
mod path;
mod polygon;
mod tiling;
mod voxels;

use std::collections::VecDeque;

use glam::Vec3;
use index::Index;
use polygon::{Polygon, approach};

/// A point is matched with polygons no further away than this on each axis.
const SNAP_REACH: Vec3 = Vec3::new(2.0, 4.0, 2.0);
/// The highest step that the agent climbs, in metres.
const CLIMB: f32 = 0.2;

pub struct NavMesh {
    polygons: Vec<Polygon>,
    index: Index,
}

/// A point on the navmesh.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub position: Vec3,
    polygon: usize,
}

impl NavMesh {
    pub fn snap(&self, point: Vec3) -> Option<Spot> {
        let scored = self.index.near(point, SNAP_REACH).map(|polygon| {
            // Ground directly underfoot wins over a nearer edge, as long as it is within a step.
            let (position, distance_squared) = match self.polygons[polygon].ground(point) {
                Some(ground) => (ground, ((point.y - ground.y).abs() - CLIMB).max(0.0).powi(2)),
                None => {
                    let nearest = self.polygons[polygon].nearest_on_rim(point);
                    (nearest, point.distance_squared(nearest))
                }
            };
            (distance_squared, Spot { position, polygon })
        });
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, spot)| spot)
    }

    /// Where a step from `from` towards `to` ends, having slid along whatever is in the way.
    pub fn step(&self, from: Vec3, to: Vec3) -> Vec3 {
        let Some((start, aim)) = self.snap(from).zip(self.snap(to)) else { return from };
        // Habitat refuses the whole step, without sliding, if it aims nearer to another island.
        if self.island(start) != self.island(aim) {
            return from;
        }
        let Some(end) = self.slide(start, to) else { return from };
        let polygon = &self.polygons[end.polygon];
        let position = polygon.ground(end.position).unwrap_or(end.position);
        if self.snap(position).is_some_and(|spot| self.island(spot) == self.island(start)) {
            return position;
        }
        // On an edge that two islands share, keep to this side.
        position + (polygon.centre() - position).normalize_or_zero() * 1e-4
    }

    /// There is no way between spots whose numbers differ.
    pub fn island(&self, spot: Spot) -> usize {
        self.polygons[spot.polygon].island
    }

    /// Every triangle of the surface, with its island.
    pub fn triangles(&self) -> impl Iterator<Item = (usize, [Vec3; 3])> {
        self.polygons.iter().flat_map(|polygon| polygon.surface.iter().map(|&corners| (polygon.island, corners)))
    }

    /// Spreads over the polygons that the step's circle touches. It ends at `to`, or else on the wall nearest to it.
    fn slide(&self, start: Spot, to: Vec3) -> Option<Spot> {
        let middle = start.position + (to - start.position) * 0.5;
        let radius = start.position.distance(to) / 2.0 + 0.001;
        let (mut best, mut best_distance) = (None, f32::INFINITY);
        let (mut seen, mut queue) = (vec![start.polygon], VecDeque::from([start.polygon]));
        while let Some(polygon) = queue.pop_front() {
            if self.polygons[polygon].covers(to) {
                return Some(Spot { position: to, polygon });
            }
            // The first of two equally near walls wins, and Detour begins with the closing edge.
            let last = self.polygons[polygon].corners.len() - 1;
            for (edge, neighbour) in [last].into_iter().chain(0..last).map(|index| self.polygons[polygon].edge(index)) {
                match neighbour {
                    None => {
                        let (position, distance) = approach(edge, to);
                        if distance < best_distance {
                            (best, best_distance) = (Some(Spot { position, polygon }), distance);
                        }
                    }
                    Some(next) => {
                        if !seen.contains(&next) && approach(edge, middle).1 <= radius * radius {
                            seen.push(next);
                            queue.push_back(next);
                        }
                    }
                }
            }
        }
        best
    }
}
