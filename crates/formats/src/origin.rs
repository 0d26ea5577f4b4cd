//! The f64 origin that keeps far coordinates precise once they are narrowed to f32.

use glam::DVec3;

/// Origins lie on a grid this coarse, so that data near zero keeps a zero origin and its exact values.
const GRID_METRES: f64 = 1024.0;

pub(crate) fn origin_near(point: DVec3) -> DVec3 {
    (point / GRID_METRES).round() * GRID_METRES
}
