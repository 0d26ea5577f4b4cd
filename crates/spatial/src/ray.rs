use canvas_model::Bounds;
use glam::{DAffine3, DVec3};

/// A ray that widens, as the few pixels around a pointer do.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    /// Not always of unit length: a distance along the ray means the same in every frame that it is moved to.
    pub direction: DVec3,
    /// The radius at the origin, and its growth per unit along the ray, both in lengths of `direction`.
    pub width: (f64, f64),
}

impl Ray {
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    pub fn transformed(&self, transform: &DAffine3) -> Self {
        let (origin, direction) =
            (transform.transform_point3(self.origin), transform.transform_vector3(self.direction));
        Self { origin, direction, ..*self }
    }

    pub fn radius(&self, distance: f64) -> f64 {
        (self.width.0 + self.width.1 * distance) * self.direction.length()
    }

    pub fn hit_plane(&self, point: DVec3, normal: DVec3) -> Option<f64> {
        Some((point - self.origin).dot(normal) / self.direction.dot(normal)).filter(|t| t.is_finite() && *t > 0.0)
    }

    /// How far along the ray `point` lies, if it is within the ray's width.
    pub fn hit_point(&self, point: DVec3) -> Option<f64> {
        let distance = (point - self.origin).dot(self.direction) / self.direction.length_squared();
        (distance > 0.0 && self.at(distance).distance(point) <= self.radius(distance)).then_some(distance)
    }

    /// The share of the way from `a` to `b` at which that segment is closest to the ray.
    pub fn nearest_on_segment(&self, a: DVec3, b: DVec3) -> f64 {
        let (offset, along) = ((a - self.origin).reject_from(self.direction), (b - a).reject_from(self.direction));
        (-offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    /// Whether the ray, with its width, may touch `bounds`.
    pub fn may_hit(&self, bounds: &Bounds) -> bool {
        let farthest = (bounds.center().distance(self.origin) + bounds.size().length()) / self.direction.length();
        let margin = self.radius(farthest) + 1e-6;
        let low = (bounds.min - margin - self.origin) / self.direction;
        let high = (bounds.max + margin - self.origin) / self.direction;
        low.min(high).max_element().max(0.0) <= low.max(high).min_element()
    }
}
