//! A mesh's triangles, grouped for picking.

use canvas_model::{Bounds, Mesh};
use glam::{DVec3, Vec3};

use crate::{cloud::morton, ray::Ray};

const TRIANGLES_PER_GROUP: usize = 128;

#[derive(Debug, Default)]
pub struct Surface {
    pub origin: DVec3,
    pub triangles: Vec<[Vec3; 3]>,
    pub bounds: Option<Bounds>,
    /// Its faces look inwards, as those of a room scanned from within do. Built solids look outwards.
    pub faces_inwards: bool,
    groups: Vec<Bounds>,
}

impl Surface {
    pub fn new(mesh: &Mesh) -> Self {
        let Some(bounds) = mesh.bounds() else { return Self::default() };
        let place = |corner: Vec3| mesh.origin + corner.as_dvec3();
        let cells = 1e6 / bounds.size().max_element().max(1e-9);
        let mut triangles: Vec<_> = mesh.triangles().collect();
        triangles.sort_by_cached_key(|corners| morton((place(corners[0]) - bounds.min) * cells));
        let groups = triangles.chunks(TRIANGLES_PER_GROUP);
        let groups =
            groups.filter_map(|group| Bounds::around(group.as_flattened().iter().copied().map(place))).collect();
        let volumes = triangles.iter().map(|corners| corners.map(|corner| place(corner) - bounds.center()));
        let volume: f64 = volumes.map(|[a, b, c]| a.dot(b.cross(c))).sum();
        Self { origin: mesh.origin, triangles, bounds: Some(bounds), faces_inwards: volume < 0.0, groups }
    }

    /// The distance and the corners of the nearest hit that `keep` accepts, given its place and whether it is on a front face.
    pub fn pick(&self, ray: &Ray, keep: impl Fn(DVec3, bool) -> bool) -> Option<(f64, [DVec3; 3])> {
        let groups = self.triangles.chunks(TRIANGLES_PER_GROUP).zip(&self.groups);
        let triangles = groups.filter(|(_, bounds)| ray.may_hit(bounds)).flat_map(|(group, _)| group);
        let hits = triangles.filter_map(|corners| {
            let [a, b, c] = corners.map(|corner| self.origin + corner.as_dvec3());
            let normal = (b - a).cross(c - a);
            let distance = ray.hit_plane(a, normal)?;
            let point = ray.at(distance);
            let inside = [(a, b), (b, c), (c, a)].iter().all(|&(p, q)| (q - p).cross(point - p).dot(normal) >= 0.0);
            (inside && keep(point, normal.dot(ray.direction) < 0.0)).then_some((distance, [a, b, c]))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
