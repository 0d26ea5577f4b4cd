//! Draws fewer of the points that crowd a pixel. A batch is sorted along a space-filling curve, so every nth of its
//! points is an even sample, and each of those grows to cover what was left out around it.

use bevy::math::DMat4;
use canvas_model::Bounds;
use canvas_spatial::cloud::{Batch, spread};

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
    let (spacing, nearest) = (spread(&batch.bounds, batch.points.len()), nearest(&batch.bounds, pixel_from_cloud));
    let apart = spacing * pixels_per_unit / nearest;
    (nearest > 0.0 && apart < CROWDED).then(|| {
        let halvings = (2.0 * (f64::from(gap) / apart).log2()).floor().clamp(0.0, MOST_HALVINGS);
        Thinning { halvings: halvings as u16, side: spacing * (halvings / 2.0).exp2() * OVERLAP }
    })
}

/// The least w in a box, which is negative if it reaches behind the camera.
pub(crate) fn nearest(bounds: &Bounds, pixel_from_cloud: &DMat4) -> f64 {
    let depth = pixel_from_cloud.row(3);
    depth.dot(bounds.center().extend(1.0)) - depth.truncate().abs().dot(bounds.size() / 2.0)
}
