//! Where the agent can stand, and how it moves there. The queries answer as Habitat's `PathFinder` does.

mod build;
mod contours;
mod path;
mod polygon;

use std::collections::VecDeque;

use glam::{Vec3, Vec3Swizzles};
use polygon::{Polygon, nearest_on_edge};

/// A point is matched with polygons no further away than this on each axis.
const SNAP_REACH: Vec3 = Vec3::new(2.0, 4.0, 2.0);
/// The highest step that the agent climbs, in metres.
const CLIMB: f32 = 0.2;

pub struct NavMesh {
    polygons: Vec<Polygon>,
}

/// A point on the navmesh.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub position: Vec3,
    polygon: usize,
}

impl NavMesh {
    pub fn snap(&self, point: Vec3) -> Option<Spot> {
        let within_reach = self.polygons.iter().enumerate().filter(|(_, polygon)| {
            polygon.min.cmple(point + SNAP_REACH).all() && polygon.max.cmpge(point - SNAP_REACH).all()
        });
        let scored = within_reach.map(|(id, polygon)| {
            let position = polygon.nearest(point);
            // Ground directly underfoot wins over a nearer edge, as long as it is within a step.
            let distance = match polygon.covers(point) {
                true => ((point.y - position.y).abs() - CLIMB).max(0.0),
                false => point.distance(position),
            };
            (distance, Spot { position, polygon: id })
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
        let end = self.slide(start, to);
        let polygon = &self.polygons[end.polygon];
        let position = end.position.with_y(polygon.height_at(end.position));
        if self.snap(position).is_some_and(|spot| self.island(spot) == self.island(start)) {
            return position;
        }
        // On an edge that two islands share, keep to this side.
        position + (polygon.centre() - position).normalize_or_zero() * 1e-4
    }

    /// Spots with one number can be walked between.
    pub fn island(&self, spot: Spot) -> usize {
        self.polygons[spot.polygon].island
    }

    /// Every triangle of the surface, with its island.
    pub fn triangles(&self) -> impl Iterator<Item = (usize, [Vec3; 3])> {
        self.polygons.iter().flat_map(|polygon| polygon.surface.iter().map(|&corners| (polygon.island, corners)))
    }

    /// Spreads over the polygons that the step's circle touches. It ends at `to`, or else on the wall nearest to it.
    fn slide(&self, start: Spot, to: Vec3) -> Spot {
        let (middle, radius) = (start.position.midpoint(to), start.position.distance(to) / 2.0 + 0.001);
        let (mut best, mut best_distance) = (start, f32::INFINITY);
        let (mut seen, mut queue) = (vec![start.polygon], VecDeque::from([start.polygon]));
        while let Some(polygon) = queue.pop_front() {
            if self.polygons[polygon].covers(to) {
                return Spot { position: to, polygon };
            }
            for (edge, neighbour) in self.polygons[polygon].edges() {
                match neighbour {
                    None => {
                        let position = nearest_on_edge(edge, to);
                        let distance = position.xz().distance_squared(to.xz());
                        if distance < best_distance {
                            (best, best_distance) = (Spot { position, polygon }, distance);
                        }
                    }
                    Some(next) => {
                        if !seen.contains(&next) && nearest_on_edge(edge, middle).xz().distance(middle.xz()) <= radius {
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
