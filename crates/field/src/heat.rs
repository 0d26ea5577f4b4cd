//! How many episodes ended near each place on a storey.

use canvas_model::Bounds;
use glam::{DVec3, IVec2, Vec2, Vec3Swizzles};

/// Along the longer side.
const CELLS: f64 = 128.0;
/// In cells.
const REACH: i32 = 8;

pub struct Heat {
    /// It reaches past those that it was made for.
    pub bounds: Bounds,
    /// In metres. An ending counts as one where it lies, and as less and less out to this distance.
    pub reach: f64,
    pub peak: f32,
    cell: f64,
    size: IVec2,
    values: Vec<f32>,
}

impl Heat {
    pub fn new(around: Bounds, ends: impl IntoIterator<Item = DVec3>) -> Self {
        let cell = around.size().xz().max_element().max(0.01) / CELLS;
        let reach = cell * f64::from(REACH);
        let bounds = Bounds { min: around.min - reach, max: around.max + reach };
        let size = (bounds.size().xz() / cell).ceil().as_ivec2().min(IVec2::splat(2 * CELLS as i32)) + 1;
        let mut heat =
            Self { bounds, reach, peak: 0.0, cell, size, values: vec![0.0; size.element_product() as usize] };
        let mut counts = std::collections::HashMap::<IVec2, f32>::new();
        for end in ends.into_iter().map(|end| heat.in_cells(end).round().as_ivec2()) {
            heat.index(end).into_iter().for_each(|_| *counts.entry(end).or_default() += 1.0);
        }
        // In a fixed order, so that the sums round the same way each time.
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(cell, _)| cell.to_array());
        let offsets = (-REACH..=REACH).flat_map(|y| (-REACH..=REACH).map(move |x| IVec2::new(x, y)));
        for offset in offsets.filter(|offset| offset.length_squared() < REACH * REACH) {
            let weight = (1.0 - offset.length_squared() as f32 / (REACH * REACH) as f32).powi(2);
            for (cell, count) in &counts {
                heat.index(*cell + offset).into_iter().for_each(|index| heat.values[index] += weight * count);
            }
        }
        Self { peak: heat.values.iter().copied().fold(0.0, f32::max), ..heat }
    }

    fn in_cells(&self, at: DVec3) -> Vec2 {
        ((at - self.bounds.min).xz() / self.cell).as_vec2().clamp(Vec2::splat(-1e6), Vec2::splat(1e6))
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        (cell.min_element() >= 0 && cell.cmplt(self.size).all()).then(|| (cell.y * self.size.x + cell.x) as usize)
    }

    pub fn at(&self, point: DVec3) -> f32 {
        let at = self.in_cells(point);
        let (corner, share) = (at.floor().as_ivec2(), at - at.floor());
        let value = |x, y| self.index(corner + IVec2::new(x, y)).map_or(0.0, |index| self.values[index]);
        let row = |y| value(0, y) * (1.0 - share.x) + value(1, y) * share.x;
        row(0) * (1.0 - share.y) + row(1) * share.y
    }
}
