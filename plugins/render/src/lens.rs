use bevy::math::{DMat4, DVec2, DVec3, DVec4, URect, UVec2, Vec2, Vec4Swizzles};
use canvas_model::{Bounds, Pose};
use canvas_spatial::ray::Ray;

/// How far from a pointer something may be and still be picked, in logical pixels.
const PICK_RADIUS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// `spread` is the height of the view at a distance of one. There is no far plane.
    Perspective { spread: f64, near: f64 },
    /// Sees `height` metres, from the camera to `depth` metres ahead.
    Parallel { height: f64, depth: f64 },
}

/// A camera and its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    pub pose: Pose,
    pub projection: Projection,
    /// The picture's size in pixels.
    pub size: UVec2,
    /// The pixel that the camera's axis passes through, which may lie outside the picture.
    pub center: DVec2,
    /// The number of pixels that the projection's height spans.
    pub span: f64,
    /// Pixels per logical pixel.
    pub scale: f32,
    /// Only these pixels are drawn. All else here speaks of the whole picture, so that its tiles agree on what it shows.
    pub tile: Option<URect>,
}

impl Default for Lens {
    fn default() -> Self {
        Self::new(Pose::default(), Projection::Perspective { spread: 1.0, near: 0.01 }, UVec2::ONE)
    }
}

impl Lens {
    pub fn new(pose: Pose, projection: Projection, size: UVec2) -> Self {
        Self { pose, projection, size, center: size.as_dvec2() / 2.0, span: size.y.into(), scale: 1.0, tile: None }
    }

    /// This picture, of which only the part that starts at `corner` is drawn.
    pub fn tile(&self, corner: UVec2, size: UVec2) -> Self {
        Self { tile: Some(URect { min: corner, max: corner + size }), ..*self }
    }

    /// The part that is drawn, as a picture of its own.
    pub fn drawn(&self) -> Self {
        let Some(tile) = self.tile else { return *self };
        Self { size: tile.size(), center: self.center - tile.min.as_dvec2(), tile: None, ..*self }
    }

    /// Gives pixels from the top left in x and y, and depth from 1 (near) to 0, each times w.
    pub fn pixel_from_canvas(&self) -> DMat4 {
        let (focal, center) = (self.focal(), self.center);
        let (ahead, origin) = match self.projection {
            Projection::Perspective { near, .. } => (DVec4::new(-center.x, -center.y, 0.0, -1.0), DVec4::Z * near),
            Projection::Parallel { depth, .. } => (DVec4::Z / depth, DVec4::new(center.x, center.y, 1.0, 1.0)),
        };
        DMat4::from_cols(DVec4::X * focal, DVec4::NEG_Y * focal, ahead, origin) * self.pose.affine().inverse()
    }

    pub fn clip_from_pixel(&self) -> DMat4 {
        let scale = DVec2::new(2.0, -2.0) / self.size.as_dvec2();
        DMat4::from_translation(DVec3::new(-1.0, 1.0, 0.0)) * DMat4::from_scale(scale.extend(1.0))
    }

    /// As [`Self::pixel_from_canvas`], with depths as if things were `lift` pixels' worth nearer.
    /// This lets points, lines and maps win against the surface that they lie on.
    pub fn lifted(&self, lift: f64) -> DMat4 {
        let mut toward = DMat4::IDENTITY;
        match self.projection {
            Projection::Perspective { .. } => toward.z_axis.z += lift / self.focal(),
            Projection::Parallel { depth, .. } => toward.w_axis.z += lift / self.focal() / depth,
        }
        toward * self.pixel_from_canvas()
    }

    /// The width of the ground's lines and of borders, in pixels.
    pub(crate) fn hairline(&self) -> f32 {
        (self.scale / 1.5).max(1.0)
    }

    /// Pixels per metre at a w of one.
    pub fn focal(&self) -> f64 {
        match self.projection {
            Projection::Perspective { spread: height, .. } | Projection::Parallel { height, .. } => self.span / height,
        }
    }

    /// The pixel of a point that is ahead of the camera.
    pub fn project(&self, point: DVec3) -> Option<Vec2> {
        let clip = self.pixel_from_canvas() * point.extend(1.0);
        (clip.z > 0.0 && clip.z < clip.w).then(|| (clip.xy() / clip.w).as_vec2())
    }

    pub fn pixels_per_metre(&self, at: DVec3) -> f64 {
        self.focal() / (self.pixel_from_canvas() * at.extend(1.0)).w.max(1e-9)
    }

    pub fn ray(&self, pixel: Vec2) -> Ray {
        let offset = (pixel.as_dvec2() - self.center) * DVec2::new(1.0, -1.0) / self.focal();
        let width = PICK_RADIUS * f64::from(self.scale) / self.focal();
        let ray = match self.projection {
            Projection::Perspective { .. } => {
                Ray { origin: DVec3::ZERO, direction: offset.extend(-1.0).normalize(), width: (0.0, width) }
            }
            Projection::Parallel { .. } => {
                Ray { origin: offset.extend(0.0), direction: DVec3::NEG_Z, width: (width, 0.0) }
            }
        };
        ray.transformed(&self.pose.affine())
    }

    /// The pixels that a box may cover, grown by `margin`; `None` if it is out of sight.
    pub fn cover(&self, pixel_from_local: &DMat4, bounds: &Bounds, margin: f64) -> Option<(UVec2, UVec2)> {
        let corners = bounds.corners().map(|corner| pixel_from_local * corner.extend(1.0));
        let size = self.size.as_dvec2();
        let all = |outside: &dyn Fn(&DVec4) -> bool| corners.iter().all(outside);
        let beyond = |axis: usize| all(&|c| c[axis] < -margin * c.w) || all(&|c| c[axis] > (size[axis] + margin) * c.w);
        if all(&|c| c.z > c.w) || beyond(0) || beyond(1) {
            return None;
        }
        if corners.iter().any(|corner| corner.z > corner.w) {
            return Some((UVec2::ZERO, self.size));
        }
        let pixels = Bounds::around(corners.map(|corner| corner.xyz() / corner.w))?;
        let inside = |pixel: DVec2| pixel.clamp(DVec2::ZERO, size).as_uvec2();
        Some((inside(pixels.min.truncate() - margin), inside(pixels.max.truncate() + margin + 1.0)))
    }
}
