//! One convex piece of the navmesh. Its tests are made from above, in X and Z.
//!
//! A sliding agent stands exactly on an edge, where rounding decides whether it is inside, and with that its height and
//! the polygon that its geodesic starts from. So the arithmetic here is Detour's, operation for operation.

use glam::{Vec3, Vec3Swizzles};

use super::contours::edges;

pub struct Polygon {
    pub corners: Vec<Vec3>,
    /// Across the edge that starts at each corner.
    pub neighbours: Vec<Option<usize>>,
    /// Triangles that follow the ground's height more closely than the corners do.
    pub surface: Vec<[Vec3; 3]>,
    /// The edges of `surface` that lie on the outline.
    rim: Vec<[Vec3; 2]>,
    pub island: usize,
}

/// Twice the area of the triangle from above; positive if it winds as the polygons do.
pub fn winding(a: Vec3, b: Vec3, c: Vec3) -> f32 {
    (c - a).xz().perp_dot((b - a).xz())
}

fn nearest_on_edge([a, b]: [Vec3; 2], point: Vec3) -> Vec3 {
    let along = (b - a).xz();
    let share = (point - a).xz().dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
    a + (b - a) * share.clamp(0.0, 1.0)
}

/// The nearest point of the edge, and the square of its distance.
pub fn approach(edge: [Vec3; 2], point: Vec3) -> (Vec3, f32) {
    let nearest = nearest_on_edge(edge, point);
    (nearest, nearest.xz().distance_squared(point.xz()))
}

/// Within a millimetre.
pub fn lies_on(edge: [Vec3; 2], point: Vec3) -> bool {
    approach(edge, point).1 < 0.001 * 0.001
}

fn nearest_on_edges(edges: impl Iterator<Item = [Vec3; 2]>, point: Vec3) -> Option<Vec3> {
    edges.map(|edge| approach(edge, point)).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(nearest, _)| nearest)
}

fn sides(surface: &[[Vec3; 3]]) -> impl Iterator<Item = [Vec3; 2]> {
    surface.iter().flat_map(|&[a, b, c]| [[c, a], [a, b], [b, c]])
}

impl Polygon {
    pub fn new(corners: Vec<Vec3>, neighbours: Vec<Option<usize>>, surface: Vec<[Vec3; 3]>) -> Self {
        let is_rim = |side: &[Vec3; 2]| edges(&corners).any(|edge| side.iter().all(|&end| lies_on(edge, end)));
        let rim = sides(&surface).filter(is_rim).collect();
        Self { corners, neighbours, surface, rim, island: usize::MAX }
    }

    pub fn edge(&self, index: usize) -> ([Vec3; 2], Option<usize>) {
        ([self.corners[index], self.corners[(index + 1) % self.corners.len()]], self.neighbours[index])
    }

    pub fn edges(&self) -> impl Iterator<Item = ([Vec3; 2], Option<usize>)> {
        (0..self.corners.len()).map(|index| self.edge(index))
    }

    pub fn centre(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / self.corners.len() as f32
    }

    pub fn area(&self) -> f32 {
        self.surface.iter().map(|&[a, b, c]| (b - a).cross(c - b).length() / 2.0).sum()
    }

    /// Counts the edges that a ray towards +X crosses.
    pub fn covers(&self, point: Vec3) -> bool {
        let crossed = edges(&self.corners).filter(|[a, b]| {
            (a.z > point.z) != (b.z > point.z) && point.x < (a.x - b.x) * (point.z - b.z) / (a.z - b.z) + b.x
        });
        crossed.count() % 2 == 1
    }

    /// The point itself if the polygon covers it, or else the nearest on the outline.
    pub fn clamp(&self, point: Vec3) -> Vec3 {
        if self.covers(point) { point } else { nearest_on_edges(edges(&self.corners), point).unwrap_or(point) }
    }

    pub fn nearest_on_rim(&self, point: Vec3) -> Vec3 {
        nearest_on_edges(self.rim.iter().copied(), point).unwrap_or_else(|| self.clamp(point))
    }

    /// The place on the surface above or below the point, if the polygon covers it.
    pub fn ground(&self, point: Vec3) -> Option<Vec3> {
        if !self.covers(point) {
            return None;
        }
        let within = self.surface.iter().find_map(|&[a, b, c]| {
            let whole = winding(a, b, c);
            let [of_c, of_b] = [winding(a, b, point), winding(a, point, c)].map(|part| part * whole.signum());
            let is_inside = whole.abs() >= 1e-6 && of_c >= 0.0 && of_b >= 0.0 && of_c + of_b <= whole.abs();
            is_inside.then(|| a.y + ((c.y - a.y) * of_c + (b.y - a.y) * of_b) / whole.abs())
        });
        Some(point.with_y(within.or_else(|| Some(nearest_on_edges(sides(&self.surface), point)?.y))?))
    }
}
