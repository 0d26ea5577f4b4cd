//! Ray casts against a rapier triangle mesh. Rapier has its own version of glam, which stays inside this module.

use std::cell::RefCell;

use glam::{Mat3, Vec3, Vec4};
use rapier3d::parry::{
    math::Vector,
    partitioning::BvhNode,
    query::{Ray, details::local_ray_intersection_with_triangle},
    shape::TriMesh,
};

/// Rays along each side of a bundle.
pub const BUNDLE_SIDE: usize = 8;
const BUNDLE: usize = BUNDLE_SIDE * BUNDLE_SIDE;
const NO_TRIANGLE: u32 = u32::MAX;

pub struct Surfaces(TriMesh);

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub triangle: u32,
    /// In lengths of the ray's direction.
    pub distance: f32,
    /// Of the triangle's three corners.
    pub weights: Vec3,
    /// Of unit length, on the side that was hit.
    pub normal: Vec3,
    pub from_behind: bool,
}

fn to_rapier(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

fn from_rapier(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

impl Surfaces {
    /// `None` if there are no triangles.
    pub fn new(positions: &[Vec3], triangles: Vec<[u32; 3]>) -> Option<Self> {
        TriMesh::new(positions.iter().copied().map(to_rapier).collect(), triangles).ok().map(Self)
    }

    pub fn corners(&self, triangle: u32) -> [u32; 3] {
        self.0.indices()[triangle as usize]
    }

    /// The nearest hit, from either side, within `reach` lengths of `direction`.
    pub fn cast(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
        let ray = Ray::new(to_rapier(origin), to_rapier(direction));
        let (triangle, _) = self.0.bvh().cast_ray(&ray, reach, |id, _| Some(self.hit(id, &ray)?.distance))?;
        self.hit(triangle, &ray)
    }

    /// As [`Self::cast`] for a square of rays, row by row, at the cost of one walk through the tree.
    ///
    /// A ray's direction is `spread` × (column, row, 1).
    pub fn cast_bundle(&self, origin: Vec3, spread: Mat3, reach: f32, mut found: impl FnMut(usize, &Hit)) {
        let bundle = RefCell::new(Bundle::new(spread, reach));
        let pyramid = Pyramid::new(spread);
        // The cost is how far the bundle still sees, so boxes hidden from all of its rays are skipped.
        self.0.bvh().find_best(
            reach,
            |node: &BvhNode, _| pyramid.entry(from_rapier(node.mins()) - origin, from_rapier(node.maxs()) - origin),
            |id, _| {
                let shape = self.0.triangle(id);
                bundle.borrow_mut().meet(id, [shape.a, shape.b, shape.c].map(|corner| from_rapier(corner) - origin))
            },
        );
        for (index, &triangle) in bundle.borrow().triangles.iter().enumerate().filter(|(_, id)| **id != NO_TRIANGLE) {
            let direction = spread * Vec3::new(COLUMNS[index], ROWS[index], 1.0);
            // On an edge, rounding can give the ray to the triangle next door.
            let hit = self.hit(triangle, &Ray::new(to_rapier(origin), to_rapier(direction)));
            if let Some(hit) = hit.or_else(|| self.cast(origin, direction, reach)) {
                found(index, &hit);
            }
        }
    }

    #[inline]
    fn hit(&self, triangle: u32, ray: &Ray) -> Option<Hit> {
        let shape = self.0.triangle(triangle);
        let (found, weights) = local_ray_intersection_with_triangle(shape.a, shape.b, shape.c, ray)?;
        Some(Hit {
            triangle,
            distance: found.time_of_impact,
            weights: from_rapier(weights),
            normal: from_rapier(found.normal),
            from_behind: shape.scaled_normal().dot(ray.dir) > 0.0,
        })
    }
}

const COLUMNS: [f32; BUNDLE] = ray_numbers(1);
const ROWS: [f32; BUNDLE] = ray_numbers(BUNDLE_SIDE);

const fn ray_numbers(stride: usize) -> [f32; BUNDLE] {
    let (mut numbers, mut index) = ([0.0; BUNDLE], 0);
    while index < BUNDLE {
        numbers[index] = (index / stride % BUNDLE_SIDE) as f32;
        index += 1;
    }
    numbers
}

/// The space that a bundle's rays pass through, with their origin at zero.
struct Pyramid {
    /// X, Y and Z of the four sides' inward normals.
    sides: [Vec4; 3],
    /// A point's product with this is its distance along any of the rays.
    depth: Vec3,
}

impl Pyramid {
    fn new(spread: Mat3) -> Self {
        let Mat3 { x_axis: column, y_axis: row, z_axis: depth } = spread.inverse().transpose();
        let (low, high) = (0.1 * depth, (BUNDLE_SIDE as f32 - 0.9) * depth);
        let normals = [column + low, high - column, row + low, high - row];
        Self { sides: [0, 1, 2].map(|axis| Vec4::from(normals.map(|normal| normal[axis]))), depth }
    }

    /// No ray enters the box sooner than this.
    #[inline]
    fn entry(&self, min: Vec3, max: Vec3) -> f32 {
        let [x, y, z] = self.sides;
        let innermost = (x * min.x).max(x * max.x) + (y * min.y).max(y * max.y) + (z * min.z).max(z * max.z);
        if innermost.cmplt(Vec4::ZERO).any() {
            f32::MAX
        } else {
            (self.depth * min).min(self.depth * max).element_sum()
        }
    }
}

/// What each ray has met so far.
struct Bundle {
    /// From a plane's normal to its product with a ray's direction, as factors of (column, row, 1).
    to_factors: Mat3,
    /// One over the distance, which is linear in the column and the row.
    nearness: [f32; BUNDLE],
    triangles: [u32; BUNDLE],
}

impl Bundle {
    fn new(spread: Mat3, reach: f32) -> Self {
        Self { to_factors: spread.transpose(), nearness: [1.0 / reach; BUNDLE], triangles: [NO_TRIANGLE; BUNDLE] }
    }

    /// Tests every ray with a triangle whose corners are relative to their origin, and gives the longest ray's length.
    #[inline]
    fn meet(&mut self, id: u32, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let normal = (b - a).cross(c - a);
        let offset = normal.dot(a);
        let edges = [a.cross(b), b.cross(c), c.cross(a)].map(|edge| self.to_factors * edge * offset.signum());
        let best = |edge: &Vec3| edge.z + (BUNDLE_SIDE - 1) as f32 * (edge.x.max(0.0) + edge.y.max(0.0));
        if offset == 0.0 || edges.iter().any(|edge| best(edge) < 0.0) {
            return None;
        }
        let plane = self.to_factors * normal / offset;
        // Without branches, so that it compiles to vector instructions.
        for index in 0..BUNDLE {
            let at = |factors: Vec3| factors.x * COLUMNS[index] + factors.y * ROWS[index] + factors.z;
            let inside = (at(edges[0]) >= 0.0) & (at(edges[1]) >= 0.0) & (at(edges[2]) >= 0.0);
            let mask = u32::from(inside & (at(plane) > self.nearness[index])).wrapping_neg();
            self.nearness[index] = f32::from_bits(at(plane).to_bits() & mask | self.nearness[index].to_bits() & !mask);
            self.triangles[index] = id & mask | self.triangles[index] & !mask;
        }
        Some(1.0 / self.nearness.chunks_exact(4).map(Vec4::from_slice).fold(Vec4::MAX, Vec4::min).min_element())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_finds_what_its_rays_find_one_by_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = |size: f32| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * size;
        let corners: Vec<_> = (0..600).flat_map(|_| [point(10.0); 3].map(|centre| centre + point(2.0))).collect();
        let surfaces =
            Surfaces::new(&corners, (0..600).map(|id| [0, 1, 2].map(|corner| 3 * id + corner)).collect()).unwrap();
        let mut hits = 0;
        for _ in 0..100 {
            let (origin, ahead) = (point(8.0), point(1.0).normalize());
            let (right, down) = ahead.any_orthonormal_pair();
            let spread = Mat3::from_cols(right * 0.02, down * 0.03, ahead + right * 0.5);
            let mut together = [None; BUNDLE];
            surfaces.cast_bundle(origin, spread, 6.0, |index, hit| together[index] = Some(hit.triangle));
            let alone = |index| surfaces.cast(origin, spread * Vec3::new(COLUMNS[index], ROWS[index], 1.0), 6.0);
            assert_eq!(together, std::array::from_fn(|index| alone(index).map(|hit| hit.triangle)));
            hits += together.iter().flatten().count();
        }
        assert!(hits > 2000, "only {hits} rays hit anything");
    }
}
