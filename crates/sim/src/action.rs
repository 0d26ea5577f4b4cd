//! How far an action goes.

/// Metres per step forward.
pub(crate) const STRIDE: f64 = 0.25;
