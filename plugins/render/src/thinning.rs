//! Draws fewer of the points that crowd a pixel. A batch is sorted along a space-filling curve, so every nth of its
//! points is an even sample, and each of those grows to cover what was left out around it.

use bevy::math::DMat4;
use canvas_spatial::cloud::Batch;

/// In pixels. Points that lie further apart cost less than the larger ones that would stand in for them.
const CROWDED: f64 = 0.55;
/// Three bits hold it.
const MOST_HALVINGS: f64 = 7.0;
/// The sample is not quite regular, so its points overlap this much to leave no holes.
const OVERLAP: f64 = 1.7;
/// In pixels.
pub(crate) const LARGEST_THINNED: u8 = 5;

pub(crate) struct Thinning {
    /// One point in two to the power of this is drawn.
    pub halvings: u16,
    /// The side that each then needs, in the cloud's units.
    pub side: f64,
}

/// `None` if all of the batch is to be drawn. `pixels_per_unit` is at a w of one.
pub(crate) fn thin(batch: &Batch, pixel_from_cloud: &DMat4, pixels_per_unit: f64, gap: f32) -> Option<Thinning> {
    // As if the points were spread over a square across the box. A line or a small patch has them closer, never further.
    let spacing = batch.bounds.size().length() * (0.5 / batch.points.len() as f64).sqrt();
    let depth = pixel_from_cloud.row(3);
    let nearest = depth.dot(batch.bounds.center().extend(1.0)) - depth.truncate().abs().dot(batch.bounds.size() / 2.0);
    let apart = spacing * pixels_per_unit / nearest;
    (nearest > 0.0 && apart < CROWDED).then(|| {
        let halvings = (2.0 * (f64::from(gap) / apart).log2()).floor().clamp(0.0, MOST_HALVINGS);
        Thinning { halvings: halvings as u16, side: spacing * (halvings / 2.0).exp2() * OVERLAP }
    })
}
