//! Ray casts against a rapier triangle mesh. Rapier has its own version of glam, which stays inside this module.

use glam::Vec3;
use rapier3d::parry::{
    math::Vector,
    query::{Ray, details::local_ray_intersection_with_triangle},
    shape::TriMesh,
};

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

    /// As [`Self::cast`], but faster when `guess` is the triangle hit, since all behind it is then skipped.
    pub fn cast_with_guess(&self, origin: Vec3, direction: Vec3, reach: f32, guess: u32) -> Option<Hit> {
        let guessed = self.hit(guess, &Ray::new(to_rapier(origin), to_rapier(direction)));
        let guessed = guessed.filter(|hit| hit.distance < reach);
        self.cast(origin, direction, guessed.map_or(reach, |hit| hit.distance * 0.9999)).or(guessed)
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
