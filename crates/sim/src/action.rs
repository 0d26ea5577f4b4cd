//! How far each action goes.

/// Metres per step forward.
pub(crate) const STRIDE: f64 = 0.25;
pub(crate) const TURN: f64 = 10_f64.to_radians();
pub(crate) const TILT: f64 = 15_f64.to_radians();
