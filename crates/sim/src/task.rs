//! The rules of Habitat's benchmarks.

use crate::Sensors;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Task {
    #[default]
    PointNav,
    ObjectNav,
    R2r,
    Rxr,
}

impl Task {
    /// Metres of geodesic within which a stop is a success.
    pub fn success_distance(self) -> f64 {
        match self {
            Self::PointNav => 0.2,
            Self::ObjectNav => 0.1,
            Self::R2r | Self::Rxr => 3.0,
        }
    }

    /// Radians per turn, and per look up or down.
    pub(crate) fn turn_and_tilt(self) -> [f64; 2] {
        let degrees = match self {
            Self::PointNav => [10.0, 15.0],
            Self::R2r => [15.0, 15.0],
            Self::ObjectNav | Self::Rxr => [30.0, 30.0],
        };
        degrees.map(f64::to_radians)
    }

    pub fn sensors(self, [width, height]: [u32; 2]) -> Sensors {
        match self {
            Self::PointNav | Self::R2r => Sensors { width, height, ..Sensors::default() },
            Self::ObjectNav | Self::Rxr => Sensors { width, height, hfov: 79.0, camera_height: 0.88 },
        }
    }
}
