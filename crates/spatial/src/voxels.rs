//! Accumulation that keeps one point for each voxel, from the first row that reaches it.
//!
//! Nothing that was kept ever changes, so the cloud at any moment is a prefix of the whole, and
//! rewinding it needs no checkpoints.

use canvas_model::Points;
use glam::{DAffine3, DVec3, IVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cloud::Cloud;

/// Each time this many voxels are filled, later ones get twice as wide, so any run stays bounded.
const VOXELS_PER_SIZE: usize = 4_000_000;
/// So they do after this many rows have added points: noise would let each row add a few, in a cloud of its own.
const ROWS_PER_SIZE: usize = 120_000;

const HALF_RANGE: f64 = (1_u32 << 31) as f64;

pub struct Accumulator {
    size: f64,
    capacity: usize,
    rows_left: usize,
    origin: Option<DVec3>,
    filled: FxHashSet<IVec3>,
}

impl Accumulator {
    pub fn new(size: f64) -> Self {
        Self { size, capacity: VOXELS_PER_SIZE, rows_left: ROWS_PER_SIZE, origin: None, filled: FxHashSet::default() }
    }

    /// Moves `points` into the world by `pose`, and returns those that fall in empty voxels.
    pub fn sift(&mut self, points: &Points, pose: &DAffine3) -> Points {
        if self.filled.len() > self.capacity || self.rows_left == 0 {
            self.rows_left = ROWS_PER_SIZE;
            self.size *= 2.0;
            self.filled = self.filled.iter().map(|cell| *cell >> 1).collect();
        }
        let mut kept = Points { origin: pose.transform_point3(points.origin), ..Default::default() };
        // An odd offset keeps level floors and square walls off the voxels' faces, where they would fill two layers.
        let shift = kept.origin - *self.origin.get_or_insert(kept.origin.round() + 0.371 * self.size);
        // Of a new voxel's points, the one nearest its middle is kept, which spaces the cloud evenly.
        let mut fresh: FxHashMap<IVec3, (f64, usize)> = FxHashMap::default();
        let mut last_filled = None;
        for (index, offset) in points.positions.iter().enumerate() {
            let place = (pose.transform_vector3(offset.as_dvec3()) + shift) / self.size;
            // Truncating a shifted value is much quicker than `floor`, which is a call on x86-64.
            let cell = ((place + HALF_RANGE).as_uvec3() ^ (1 << 31)).as_ivec3();
            if last_filled == Some(cell) || self.filled.contains(&cell) {
                last_filled = Some(cell);
                continue;
            }
            let candidate = (place.distance_squared(cell.as_dvec3() + 0.5), index);
            let best = fresh.entry(cell).or_insert(candidate);
            *best = if candidate.0 < best.0 { candidate } else { *best };
        }
        self.rows_left -= usize::from(!fresh.is_empty());
        for (cell, (_, index)) in fresh {
            self.filled.insert(cell);
            kept.positions.push(pose.transform_vector3(points.positions[index].as_dvec3()).as_vec3());
            kept.colors.extend(points.colors.get(index));
            kept.intensities.extend(points.intensities.get(index));
        }
        kept
    }

    /// As [`Self::sift`], ready to draw.
    pub fn add(&mut self, points: &Points, pose: &DAffine3) -> Cloud {
        let mut cloud = Cloud::new(&[self.sift(points, pose)]);
        cloud.batches.iter_mut().for_each(|batch| batch.sources = Vec::new());
        // These points fill gaps between earlier ones, so their own spacing says nothing.
        cloud.batches.iter_mut().for_each(|batch| batch.spacing = self.size as f32);
        cloud
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    fn floor() -> Points {
        let grid = (0..10_000).map(|i| Vec3::new((i % 100) as f32, 0.0, (i / 100) as f32) * 0.01);
        Points { positions: grid.collect(), ..Default::default() }
    }

    #[test]
    fn only_unseen_voxels_add_points() {
        let mut accumulator = Accumulator::new(0.1);
        assert_eq!(accumulator.add(&floor(), &DAffine3::IDENTITY).len(), 11 * 11);
        assert_eq!(accumulator.add(&floor(), &DAffine3::IDENTITY).len(), 0);
        assert_eq!(accumulator.add(&floor(), &DAffine3::from_translation(DVec3::X * 0.5)).len(), 5 * 11);
    }

    #[test]
    fn a_long_trickle_of_points_widens_the_voxels() {
        let mut accumulator = Accumulator { rows_left: 2, ..Accumulator::new(0.1) };
        let point = Points { positions: vec![Vec3::ZERO].into(), ..Default::default() };
        let sizes = [0.0, 0.0, 1.0, 2.0].map(|metres| {
            accumulator.add(&point, &DAffine3::from_translation(DVec3::X * metres));
            accumulator.size
        });
        assert_eq!(sizes, [0.1, 0.1, 0.1, 0.2]);
    }

    #[test]
    fn an_endless_walk_stays_bounded() {
        let mut accumulator = Accumulator { capacity: 1000, ..Accumulator::new(0.1) };
        let step = |metres| accumulator.add(&floor(), &DAffine3::from_translation(DVec3::X * f64::from(metres))).len();
        assert!((0..200).map(step).sum::<usize>() < 4000);
    }
}
