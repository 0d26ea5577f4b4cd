//! One convex piece of the navmesh. Its tests are made from above, in X and Z.

use glam::{Vec3, Vec3Swizzles};

pub struct Polygon {
    pub corners: Vec<Vec3>,
    /// Across the edge that starts at each corner.
    pub neighbours: Vec<Option<usize>>,
    /// Triangles that follow the ground's height more closely than the corners do.
    pub surface: Vec<[Vec3; 3]>,
    pub island: usize,
    pub min: Vec3,
    pub max: Vec3,
}

/// Twice the area of the triangle from above; positive if it winds as the polygons do.
pub fn winding(a: Vec3, b: Vec3, c: Vec3) -> f32 {
    (c - a).xz().perp_dot((b - a).xz())
}

pub fn nearest_on_edge([a, b]: [Vec3; 2], point: Vec3) -> Vec3 {
    let along = (b - a).xz();
    let share = (point - a).xz().dot(along) / along.length_squared().max(f32::MIN_POSITIVE);
    a + (b - a) * share.clamp(0.0, 1.0)
}

fn nearest_on_edges(edges: impl Iterator<Item = [Vec3; 2]>, point: Vec3) -> Vec3 {
    let distance = |other: &Vec3| other.xz().distance_squared(point.xz());
    edges.map(|edge| nearest_on_edge(edge, point)).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(point)
}

impl Polygon {
    pub fn new(corners: Vec<Vec3>, neighbours: Vec<Option<usize>>, surface: Vec<[Vec3; 3]>) -> Self {
        let points = surface.as_flattened().iter().chain(&corners);
        let (min, max) = points.fold((Vec3::MAX, Vec3::MIN), |(min, max), &point| (min.min(point), max.max(point)));
        Self { corners, neighbours, surface, island: usize::MAX, min, max }
    }

    pub fn edges(&self) -> impl Iterator<Item = ([Vec3; 2], Option<usize>)> {
        let count = self.corners.len();
        (0..count).map(move |i| ([self.corners[i], self.corners[(i + 1) % count]], self.neighbours[i]))
    }

    pub fn centre(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / self.corners.len() as f32
    }

    pub fn covers(&self, point: Vec3) -> bool {
        self.edges().all(|([a, b], _)| winding(a, b, point) >= 0.0)
    }

    /// The point itself if the polygon covers it, or else the nearest on the outline.
    pub fn clamp(&self, point: Vec3) -> Vec3 {
        if self.covers(point) { point } else { nearest_on_edges(self.edges().map(|(edge, _)| edge), point) }
    }

    pub fn nearest(&self, point: Vec3) -> Vec3 {
        let inside = self.clamp(point);
        inside.with_y(self.height_at(inside))
    }

    pub fn height_at(&self, point: Vec3) -> f32 {
        let within = self.surface.iter().find_map(|&[a, b, c]| {
            let weights = Vec3::new(winding(b, c, point), winding(c, a, point), winding(a, b, point));
            let weights = weights / weights.element_sum();
            weights.cmpge(Vec3::ZERO).all().then_some(a.y + weights.y * (b.y - a.y) + weights.z * (c.y - a.y))
        });
        let edges = self.surface.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        within.filter(|height| height.is_finite()).unwrap_or_else(|| nearest_on_edges(edges, point).y)
    }
}
