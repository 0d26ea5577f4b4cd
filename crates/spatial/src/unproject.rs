//! Depth frames to points.

use canvas_model::{Depth, Pinhole};
use glam::Vec3;

/// Each pixel that has a depth: its index, and the point behind its centre in the camera's frame.
///
/// The camera is resized to the frame, so one camera serves colour and depth of different sizes.
pub fn points(depth: &Depth, camera: &Pinhole) -> impl Iterator<Item = (usize, Vec3)> {
    let camera = camera.resized(depth.width, depth.height);
    let width = depth.width.max(1) as usize;
    depth.metres.chunks(width).enumerate().flat_map(move |(row, line)| {
        line.iter().enumerate().filter(|(_, metres)| metres.is_finite() && **metres > 0.0).map(
            move |(column, &metres)| (row * width + column, camera.ray(column as f32 + 0.5, row as f32 + 0.5) * metres),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_pass_through_pixel_centres_and_skip_holes() {
        let depth = Depth { width: 2, height: 2, metres: vec![2.0, 0.0, f32::NAN, 4.0].into() };
        let found: Vec<_> = points(&depth, &Pinhole::from_hfov(90.0, 64, 64)).collect();
        assert_eq!(found, [(0, Vec3::new(-1.0, 1.0, -2.0)), (3, Vec3::new(2.0, -2.0, -4.0))]);
    }
}
