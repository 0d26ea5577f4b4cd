use canvas_model::{Bounds, METRES_PER_POINT, OVERVIEW_PITCH, Placement, World};
use glam::{DQuat, DVec3, EulerRot, Vec2};

/// Half the side of the room that a world of unknown extent is taken to need, in metres.
const UNKNOWN_REACH: f64 = 2.5;
/// A board that leans less than this, in radians, is part of a wall.
const UPRIGHT: f64 = 0.2;

/// A board or a world, as the room that it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub placement: Placement,
    /// In the frame of its placement.
    pub local: Bounds,
    pub is_board: bool,
}

impl Body {
    /// `size` is in points.
    pub fn of_board(placement: Placement, size: Vec2) -> Self {
        let size = size.as_dvec2() * METRES_PER_POINT;
        let local = Bounds { min: DVec3::new(-size.x / 2.0, 0.0, 0.0), max: DVec3::new(size.x / 2.0, size.y, 0.0) };
        Self { placement, local, is_board: true }
    }

    pub fn of_world(world: &World) -> Self {
        let half = DVec3::new(UNKNOWN_REACH, 0.0, UNKNOWN_REACH);
        let known = world.info.bounds.or(world.reach).map(|bounds| bounds.transformed(&world.upright()));
        Self { placement: world.placement, local: known.unwrap_or(Bounds { min: -half, max: half }), is_board: false }
    }

    /// Of a board's face or a world's base: the near left, near right, far right and far left.
    pub fn outline(&self) -> [DVec3; 4] {
        let (corners, to_canvas) = (self.local.corners(), self.placement.affine());
        if self.is_board { [0, 1, 3, 2] } else { [4, 5, 1, 0] }.map(|index| to_canvas.transform_point3(corners[index]))
    }

    pub fn middle(&self) -> DVec3 {
        self.outline().iter().sum::<DVec3>() / 4.0
    }

    pub fn yaw(&self) -> f64 {
        self.placement.rotation.to_euler(EulerRot::YXZ).0
    }

    pub(crate) fn lean(&self) -> f64 {
        -self.placement.rotation.to_euler(EulerRot::YXZ).1
    }

    pub(crate) fn is_upright(&self) -> bool {
        self.is_board && self.lean().abs() < UPRIGHT
    }

    pub fn moved(mut self, by: DVec3) -> Self {
        self.placement.position += by;
        self
    }

    /// About the vertical through `pivot`.
    pub fn turned(mut self, pivot: DVec3, angle: f64) -> Self {
        let (turn, placement) = (DQuat::from_rotation_y(angle), &mut self.placement);
        placement.position = pivot + turn * (placement.position - pivot);
        placement.rotation = (turn * placement.rotation).normalize();
        self
    }

    pub fn scaled(mut self, pivot: DVec3, factor: f64) -> Self {
        self.placement.position = pivot + (self.placement.position - pivot) * factor;
        self.placement.scale *= factor;
        self
    }
}

/// The two directions in which things are arranged: along the ground or, for upright boards, along their wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub right: DVec3,
    /// Up the wall, or away along the ground.
    pub up: DVec3,
}

impl Plane {
    pub fn ground(yaw: f64) -> Self {
        let turn = DQuat::from_rotation_y(yaw);
        Self { right: turn * DVec3::X, up: turn * DVec3::NEG_Z }
    }

    pub fn of(bodies: &[Body]) -> Self {
        let facing: DVec3 = bodies.iter().map(|body| DQuat::from_rotation_y(body.yaw()) * DVec3::Z).sum();
        let ground = Self::ground(facing.x.atan2(facing.z));
        if bodies.iter().all(Body::is_upright) { Self { up: DVec3::Y, ..ground } } else { ground }
    }

    pub fn normal(&self) -> DVec3 {
        self.right.cross(self.up)
    }

    /// The rectangle around `bodies`, in the order of [`Body::outline`]. On the ground it lies under them.
    pub fn frame(&self, bodies: &[Body]) -> [DVec3; 4] {
        let [across, along, out] = [self.right, self.up, self.normal()].map(|axis| Span::of(bodies, axis));
        // A board that leans rises from the ground, and hides more of it than it stands on.
        let hidden = |corner: DVec3| corner.dot(self.up) + (corner.y - out.low) / OVERVIEW_PITCH.tan();
        let leaning = bodies.iter().filter(|body| body.is_board && self.up != DVec3::Y).flat_map(Body::outline);
        let along = Span { high: leaning.map(hidden).fold(along.high, f64::max), ..along };
        let depth = self.normal() * if self.up == DVec3::Y { out.high } else { out.low };
        [(across.low, along.low), (across.high, along.low), (across.high, along.high), (across.low, along.high)]
            .map(|(x, y)| self.right * x + self.up * y + depth)
    }
}

/// How far bodies reach along one direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn of(bodies: &[Body], axis: DVec3) -> Self {
        let reaches = bodies.iter().flat_map(Body::outline).map(|corner| corner.dot(axis));
        let (low, high) = reaches.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
        Self { low, high }
    }

    pub fn middle(&self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub fn length(&self) -> f64 {
        self.high - self.low
    }
}
