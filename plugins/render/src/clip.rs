use bevy::math::{DAffine3, DMat4, DVec3, DVec4};
use canvas_model::Bounds;

/// Keeps what lies in each of three slabs: where its plane's value is from zero to its depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clip {
    /// In canvas coordinates.
    planes: [DVec4; 3],
    depths: DVec3,
}

impl Clip {
    pub const NONE: Self = Self { planes: [DVec4::W; 3], depths: DVec3::splat(f32::MAX as f64) };

    /// Keeps a box in the frame that `to_canvas` places. Any of its sides may be infinitely far.
    pub fn inside(kept: &Bounds, to_canvas: &DAffine3) -> Self {
        let plane = |axis: usize| match (kept.min[axis], kept.max[axis]) {
            (_, high) if high.is_finite() => (-DVec3::AXES[axis]).extend(high),
            (low, _) if low.is_finite() => DVec3::AXES[axis].extend(-low),
            _ => DVec4::W,
        };
        Self { planes: [0, 1, 2].map(plane), depths: kept.size().min(Self::NONE.depths) }.in_frame(&to_canvas.inverse())
    }

    /// The same slabs in the frame that `to_canvas` places.
    pub fn in_frame(&self, to_canvas: &DAffine3) -> Self {
        Self { planes: self.planes.map(|plane| DMat4::from(*to_canvas).transpose() * plane), ..*self }
    }

    fn values(&self, point: DVec3) -> DVec3 {
        self.planes.map(|plane| plane.dot(point.extend(1.0))).into()
    }

    /// A bit for each of the six sides that `point` is beyond.
    pub(crate) fn sides_passed(&self, point: DVec3) -> u32 {
        let values = self.values(point);
        values.cmplt(DVec3::ZERO).bitmask() | values.cmpgt(self.depths).bitmask() << 3
    }

    pub fn keeps(&self, point: DVec3) -> bool {
        self.sides_passed(point) == 0
    }

    pub(crate) fn removes(&self, bounds: &Bounds) -> bool {
        let reach = DVec3::from(self.planes.map(|plane| plane.truncate().abs().dot(bounds.size() / 2.0)));
        let middle = self.values(bounds.center());
        (middle + reach).cmplt(DVec3::ZERO).any() || (middle - reach).cmpgt(self.depths).any()
    }

    /// For a shader: the planes, then the depths.
    pub(crate) fn uniform(&self) -> [[f32; 4]; 4] {
        let [x, y, z] = self.planes;
        [x, y, z, self.depths.extend(0.0)].map(|row| row.as_vec4().into())
    }
}
