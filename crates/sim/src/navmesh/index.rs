//! Finds the polygons near a point, in the order of Detour's bounding volume tree.
//!
//! The order matters: of the polygons that are equally near, as all those around a corner are, the first is taken.

use glam::{IVec3, Vec3};

pub struct Index {
    origin: Vec3,
    cells_per_metre: f32,
    entries: Vec<Entry>,
}

struct Entry {
    polygon: usize,
    min: IVec3,
    max: IVec3,
}

impl Index {
    /// Takes the points of each polygon.
    pub fn new<'a>(origin: Vec3, cell_size: f32, polygons: impl Iterator<Item = &'a [Vec3]>) -> Self {
        let mut index = Self { origin, cells_per_metre: 1.0 / cell_size, entries: vec![] };
        for (polygon, points) in polygons.enumerate() {
            let (min, max) = bounds(points.iter().map(|&point| index.cell(point)));
            index.entries.push(Entry { polygon, min, max });
        }
        arrange(&mut index.entries);
        index
    }

    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.entries.retain(|entry| keep(entry.polygon));
    }

    pub fn near(&self, point: Vec3, reach: Vec3) -> impl Iterator<Item = usize> {
        let (min, max) = (self.cell(point - reach) & !1, self.cell(point + reach).saturating_add(IVec3::ONE) | 1);
        let near = self.entries.iter().filter(move |entry| entry.min.cmple(max).all() && entry.max.cmpge(min).all());
        near.map(|entry| entry.polygon)
    }

    fn cell(&self, point: Vec3) -> IVec3 {
        ((point - self.origin) * self.cells_per_metre).as_ivec3()
    }
}

fn bounds(cells: impl Iterator<Item = IVec3>) -> (IVec3, IVec3) {
    cells.fold((IVec3::MAX, IVec3::MIN), |(min, max), cell| (min.min(cell), max.max(cell)))
}

/// Sorts along the longest axis, and then each half likewise.
fn arrange(entries: &mut [Entry]) {
    if entries.len() > 1 {
        let (min, max) = bounds(entries.iter().flat_map(|entry| [entry.min, entry.max]));
        let axis = (max - min).max_position();
        entries.sort_by_key(|entry| entry.min[axis]);
        let (low, high) = entries.split_at_mut(entries.len() / 2);
        arrange(low);
        arrange(high);
    }
}
