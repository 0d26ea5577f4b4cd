//! The f64 origin that keeps far coordinates precise once they are narrowed to f32.

use canvas_model::limits;
use glam::DVec3;

/// Origins lie on a grid this coarse, so that data near zero keeps a zero origin and its exact values.
const GRID_METRES: f64 = 1024.0;
const SAMPLES: usize = 1024;

/// Whether a position is finite and near enough to show, with room to spare for rounding.
pub(crate) fn is_placeable(position: DVec3) -> bool {
    position.abs().cmplt(DVec3::splat(limits::DISTANCE * 0.999_999)).all()
}

/// Near the median, so that a stray (0, 0, 0) among far points costs them no precision.
pub(crate) fn origin_among(positions: &[DVec3]) -> DVec3 {
    let median = |axis: usize| {
        let every = positions.len() / SAMPLES + 1;
        let mut samples: Vec<f64> = positions.iter().step_by(every).map(|position| position[axis]).collect();
        samples.sort_by(f64::total_cmp);
        samples.get(samples.len() / 2).copied().unwrap_or(0.0)
    };
    (DVec3::from([0, 1, 2].map(median)) / GRID_METRES).round() * GRID_METRES
}
