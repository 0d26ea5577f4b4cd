use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};

/// A rigid transform from a frame to its parent's. A frame looks along −Z, with +Y up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub position: DVec3,
    /// Stored as x, y, z, w.
    pub rotation: DQuat,
}

impl Pose {
    pub fn at(position: DVec3) -> Self {
        Self { position, rotation: DQuat::IDENTITY }
    }

    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_rotation_translation(self.rotation.normalize(), self.position)
    }

    pub fn is_valid(&self) -> bool {
        self.position.is_finite() && self.rotation.is_finite() && self.rotation.length_squared() > 1e-12
    }

    pub fn blend(&self, other: &Self, share: f64) -> Self {
        Self {
            position: self.position.lerp(other.position, share),
            rotation: self.rotation.normalize().slerp(other.rotation.normalize(), share),
        }
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    /// The smallest box around `points`, if there are any.
    pub fn around(points: impl IntoIterator<Item = DVec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn contains(&self, point: DVec3) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }

    pub fn center(&self) -> DVec3 {
        (self.min + self.max) / 2.0
    }

    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// Bits 0, 1 and 2 of a corner's index choose the maximum on X, Y and Z.
    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select(glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// For each axis in turn, that of the lower face and that of the upper.
    pub fn face_centers(&self) -> [DVec3; 6] {
        std::array::from_fn(|face| self.center() + DVec3::AXES[face / 2] * self.size() * ((face % 2) as f64 - 0.5))
    }

    pub fn transformed(&self, transform: &DAffine3) -> Self {
        let center = transform.transform_point3(self.center());
        let half = transform.matrix3.abs() * self.size() / 2.0;
        Self { min: center - half, max: center + half }
    }
}

/// The axis of a world's own frame that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpAxis {
    #[default]
    #[serde(rename = "y")]
    Y,
    #[serde(rename = "z")]
    Z,
    /// A camera's optical frame: X right, Y down, Z forward.
    #[serde(rename = "-y")]
    NegativeY,
    /// North, east and down, as aircraft have it.
    #[serde(rename = "-z")]
    NegativeZ,
    #[serde(rename = "x")]
    X,
    #[serde(rename = "-x")]
    NegativeX,
}

impl UpAxis {
    /// The rotation that stands this frame upright on the Y-up canvas.
    pub fn to_y_up(self) -> DQuat {
        match self {
            Self::Y => DQuat::IDENTITY,
            Self::Z => DQuat::from_rotation_x(-FRAC_PI_2),
            Self::NegativeY => DQuat::from_rotation_x(PI),
            Self::NegativeZ => DQuat::from_rotation_x(FRAC_PI_2),
            Self::X => DQuat::from_rotation_z(FRAC_PI_2),
            Self::NegativeX => DQuat::from_rotation_z(-FRAC_PI_2),
        }
    }
}

/// A pinhole camera that looks along −Z. Pixel (0, 0) is at the top left, and its centre is (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pinhole {
    pub width: u32,
    pub height: u32,
    pub fx: f32,
    pub fy: f32,
    pub cx: f32,
    pub cy: f32,
}

impl Pinhole {
    pub fn from_hfov(degrees: f32, width: u32, height: u32) -> Self {
        let focal = width as f32 / (2.0 * (degrees.to_radians() / 2.0).tan());
        Self { width, height, fx: focal, fy: focal, cx: width as f32 / 2.0, cy: height as f32 / 2.0 }
    }

    /// The same camera with an image of another size.
    pub fn resized(&self, width: u32, height: u32) -> Self {
        let (x, y) = (width as f32 / self.width as f32, height as f32 / self.height as f32);
        Self { width, height, fx: self.fx * x, fy: self.fy * y, cx: self.cx * x, cy: self.cy * y }
    }

    /// The point at a planar depth of 1 behind the image position (`u`, `v`).
    pub fn ray(&self, u: f32, v: f32) -> Vec3 {
        Vec3::new((u - self.cx) / self.fx, (self.cy - v) / self.fy, -1.0)
    }
}
