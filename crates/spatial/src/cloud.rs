//! Points in small, compact batches, each with an f64 origin: the unit of culling, paging and picking.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use canvas_model::{Bounds, Points};
use glam::{DVec3, Vec3};

use crate::ray::Ray;

pub const POINTS_PER_BATCH: usize = 4096;
/// Points this many of a ray's radii behind the nearest are taken to lie on the same, slanted surface.
const FRONT_RADII: f64 = 6.0;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Point {
    /// From the batch's origin.
    pub offset: Vec3,
    pub color: [u8; 3],
    /// Across [`Cloud::intensity_range`].
    pub intensity: u8,
}

impl Point {
    /// With the colour and the intensity of one of a row's points.
    #[inline]
    pub fn of(row: &Points, index: usize, offset: Vec3, intensity_range: Option<(f32, f32)>) -> Self {
        let (low, high) = intensity_range.unwrap_or((0.0, 1.0));
        let intensity = row.intensities.get(index).map_or(0, |value| ((value - low) / (high - low) * 255.0) as u8);
        Self { offset, color: row.colors.get(index).copied().unwrap_or([200; 3]), intensity }
    }
}

#[derive(Clone, Debug)]
pub struct Batch {
    /// Its centre is the origin of the points.
    pub bounds: Bounds,
    /// The usual distance between neighbours, in metres.
    pub spacing: f32,
    pub points: Vec<Point>,
    /// If the rows know more of a point than is drawn: its index among the points of all the rows.
    pub sources: Vec<u32>,
}

/// A point under a ray.
#[derive(Clone, Copy, Debug)]
pub struct Picked {
    pub distance: f64,
    pub position: DVec3,
    pub color: Option<[u8; 3]>,
    /// Its row, and its index there.
    pub source: Option<[u32; 2]>,
}

#[derive(Debug, Default)]
pub struct Cloud {
    pub batches: Vec<Batch>,
    /// See [`body`].
    pub bounds: Option<Bounds>,
    /// The bounds without the outermost hundredth on each side, for colour ranges.
    pub core: Option<Bounds>,
    pub has_colors: bool,
    pub intensity_range: Option<(f32, f32)>,
    /// How many points come before each row. Empty if no batch has sources.
    pub row_starts: Arc<[u32]>,
}

/// A point's place on a space-filling curve, its row, and its index there.
type Ordered = (u64, u32, u32);

const STRAY: u64 = u64::MAX;

impl Cloud {
    pub fn new(rows: &[Points]) -> Self {
        let has_sources = rows.iter().any(|row| !(row.intensities.is_empty() && row.attributes.is_empty()));
        Self::sorted(rows, has_sources, None)
    }

    /// As [`Self::new`], with sources whatever the rows know.
    pub fn with_sources(rows: &[Points]) -> Self {
        Self::sorted(rows, true, None)
    }

    /// The same points, looking the same, in as few batches as they need. What else is known of them is left out.
    pub fn joined(parts: &[Arc<Self>]) -> Self {
        let batches = || parts.iter().flat_map(|part| &part.batches);
        let row = |batch: &Batch| Points {
            origin: batch.bounds.center(),
            positions: batch.points.iter().map(|point| point.offset).collect(),
            colors: batch.points.iter().map(|point| point.color).collect(),
            intensities: batch.points.iter().map(|point| f32::from(point.intensity) + 0.5).collect(),
            ..Default::default()
        };
        let mut joined = Self::sorted(&Vec::from_iter(batches().map(row)), false, Some((0.0, 255.0)));
        let spacing = batches().map(|batch| batch.spacing).fold(0.0, f32::max);
        joined.batches.iter_mut().for_each(|batch| batch.spacing = spacing);
        let (has_colors, intensity_range) =
            parts.first().map(|one| (one.has_colors, one.intensity_range)).unwrap_or_default();
        let core = parts.iter().filter_map(|part| part.core).reduce(Bounds::union);
        Self { core, has_colors, intensity_range, ..joined }
    }

    fn sorted(rows: &[Points], has_sources: bool, intensity_range: Option<(f32, f32)>) -> Self {
        let Some(bounds) = body(&rows.iter().collect::<Vec<_>>()) else { return Self::default() };
        let count: usize = rows.iter().map(|row| row.positions.len()).sum();
        let cells = f64::from((1 << 21) - 1) / bounds.size().max_element().max(1e-9);
        let mut order: Vec<Ordered> = Vec::with_capacity(count);
        for (row, points) in (0..).zip(rows) {
            let key = |offset: &Vec3| {
                let place = points.origin + offset.as_dvec3();
                if bounds.contains(place) { morton((place - bounds.min) * cells) } else { STRAY }
            };
            order.extend(points.positions.iter().zip(0..).map(|(offset, index)| (key(offset), row, index)));
        }
        order.sort_unstable_by_key(|point| point.0);

        let sample = || order.iter().step_by(count.div_ceil(4096));
        let intensities = sample().filter_map(|&(_, row, index)| rows[row as usize].intensities.get(index as usize));
        let mut cloud = Self {
            batches: Vec::new(),
            bounds: Some(bounds),
            core: middle_bounds(sample().map(|point| position(rows, point))),
            has_colors: rows.iter().any(|row| !row.colors.is_empty()),
            intensity_range: intensity_range
                .or_else(|| middle_range(intensities.map(|&value| value.into())).map(|(a, b)| (a as f32, b as f32))),
            row_starts: Arc::default(),
        };
        if count <= u32::MAX as usize && has_sources {
            let start =
                |next: &mut u32, row: &Points| Some(std::mem::replace(next, *next + row.positions.len() as u32));
            cloud.row_starts = rows.iter().scan(0, start).collect();
        }
        cloud.split(rows, &order);
        cloud
    }

    pub fn len(&self) -> usize {
        self.batches.iter().map(|batch| batch.points.len()).sum()
    }

    pub fn bytes(&self) -> usize {
        self.batches.iter().map(|batch| size_of_val(&*batch.points) + size_of_val(&*batch.sources)).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// Of the front points within the ray's width that `keep` accepts, the one closest to its middle.
    pub fn pick(&self, ray: &Ray, keep: impl Fn(DVec3) -> bool) -> Option<Picked> {
        self.pick_among(&self.batches, ray, keep)
    }

    /// As [`Self::pick`], from any batches of the same rows.
    pub fn pick_among<'a>(
        &self,
        batches: impl IntoIterator<Item = &'a Batch>,
        ray: &Ray,
        keep: impl Fn(DVec3) -> bool,
    ) -> Option<Picked> {
        let batches = batches.into_iter().filter(|batch| ray.may_hit(&batch.bounds));
        let hits = batches.flat_map(|batch| {
            let center = batch.bounds.center();
            batch.points.iter().enumerate().filter_map(move |(index, point)| {
                let position = center + point.offset.as_dvec3();
                Some((ray.hit_point(position)?, position, batch, index))
            })
        });
        let hits: Vec<_> = hits.filter(|hit| keep(hit.1)).collect();
        let nearest = hits.iter().map(|hit| hit.0).reduce(f64::min)?;
        let behind = nearest + FRONT_RADII * ray.radius(nearest) / ray.direction.length();
        let miss = |distance, position: DVec3| ray.at(distance).distance(position);
        let front = hits.into_iter().filter(|hit| hit.0 <= behind);
        let (distance, position, batch, index) = front.min_by(|a, b| miss(a.0, a.1).total_cmp(&miss(b.0, b.1)))?;
        let source = batch.sources.get(index).map(|source| {
            let row = self.row_starts.partition_point(|start| start <= source) - 1;
            [row as u32, source - self.row_starts[row]]
        });
        Some(Picked { distance, position, color: self.has_colors.then_some(batch.points[index].color), source })
    }

    /// Cuts where the curve jumps, so that a batch's box stays tight.
    fn split(&mut self, rows: &[Points], order: &[Ordered]) {
        let strays = order.partition_point(|point| point.0 != STRAY);
        if (1..order.len()).contains(&strays) {
            // In a batch with others, a stray would cost them their precision.
            self.split(rows, &order[..strays]);
            return self.split(rows, &order[strays..]);
        }
        if order.len() <= POINTS_PER_BATCH {
            return self.batches.extend(self.batch(rows, order));
        }
        let middle = match (order[0].0 ^ order[order.len() - 1].0).checked_ilog2() {
            Some(bit) => order.partition_point(|point| point.0 >> bit & 1 == 0),
            None => order.len() / 2,
        };
        self.split(rows, &order[..middle]);
        self.split(rows, &order[middle..]);
    }

    fn batch(&self, rows: &[Points], order: &[Ordered]) -> Option<Batch> {
        let bounds = Bounds::around(order.iter().map(|point| position(rows, point)))?;
        let points = order.iter().map(|point @ &(_, row, index)| {
            let offset = (position(rows, point) - bounds.center()).as_vec3();
            Point::of(&rows[row as usize], index as usize, offset, self.intensity_range)
        });
        let points: Vec<_> = points.collect();
        let sources = order.iter().map_while(|&(_, row, index)| Some(self.row_starts.get(row as usize)? + index));
        Some(Batch { bounds, spacing: spacing(&points), points, sources: sources.collect() })
    }
}

/// The usual distance between neighbours, of points that follow a space-filling curve.
pub fn spacing(points: &[Point]) -> f32 {
    let pairs = points.windows(2).step_by(points.len().div_ceil(128).max(1));
    let mut gaps: Vec<_> = pairs.map(|pair| pair[0].offset.distance(pair[1].offset)).collect();
    gaps.sort_by(f32::total_cmp);
    gaps.get(gaps.len() / 2).copied().unwrap_or(0.0)
}

/// The distance between `count` points that are spread over a square across the box. On a line or a small patch they
/// are closer, and never further apart.
pub fn spread(bounds: &Bounds, count: usize) -> f64 {
    bounds.size().length() * (0.5 / count as f64).sqrt()
}

/// The bounds of points without their strays: those that lie further from the bulk than three times its size.
pub fn body(rows: &[&Points]) -> Option<Bounds> {
    let all = |step| {
        rows.iter().flat_map(move |row| row.positions.iter().step_by(step).map(|offset| row.origin + offset.as_dvec3()))
    };
    without_strays(rows.iter().map(|row| row.positions.len()).sum(), all)
}

/// As [`body`], for a trajectory's positions.
pub fn body_of(positions: &[DVec3]) -> Option<Bounds> {
    without_strays(positions.len(), |step| positions.iter().step_by(step).copied())
}

/// As [`body`], for points of which only a sample is at hand, and the bounds of each of their rows.
pub fn body_by_sample(sample: &[DVec3], rows: impl IntoIterator<Item = Bounds>) -> Option<Bounds> {
    let bulk = body_of(sample)?;
    let fence = fence(bulk);
    Some(rows.into_iter().filter(|row| fence.contains(row.min) && fence.contains(row.max)).fold(bulk, Bounds::union))
}

fn fence(bulk: Bounds) -> Bounds {
    let margin = if bulk.size() == DVec3::ZERO { f64::INFINITY } else { 3.0 * bulk.size().max_element() };
    Bounds { min: bulk.min - margin, max: bulk.max + margin }
}

fn without_strays<I: Iterator<Item = DVec3> + Clone>(count: usize, all: impl Fn(usize) -> I) -> Option<Bounds> {
    let fence = fence(middle_bounds(all(count.div_ceil(4096).max(1)))?);
    Bounds::around(all(1).filter(|place| fence.contains(*place)))
}

fn middle_bounds(places: impl Iterator<Item = DVec3> + Clone) -> Option<Bounds> {
    let [x, y, z] = [0, 1, 2].map(|axis| middle_range(places.clone().map(|place| place[axis])));
    Some(Bounds { min: DVec3::new(x?.0, y?.0, z?.0), max: DVec3::new(x?.1, y?.1, z?.1) })
}

fn position(rows: &[Points], &(_, row, index): &Ordered) -> DVec3 {
    let row = &rows[row as usize];
    row.origin + row.positions[index as usize].as_dvec3()
}

/// From the first to the ninety-ninth percentile of the finite values.
pub fn middle_range(values: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    let mut values: Vec<_> = values.filter(|value| value.is_finite()).collect();
    values.sort_by(f64::total_cmp);
    let margin = values.len() / 100;
    Some((*values.get(margin)?, values[values.len() - 1 - margin]))
}

/// Interleaves 21 bits of each coordinate.
pub(crate) fn morton(cell: DVec3) -> u64 {
    let spread = |value: f64| {
        let steps = [
            (32, 0x001f_0000_0000_ffff),
            (16, 0x001f_0000_ff00_00ff),
            (8, 0x100f_00f0_0f00_f00f),
            (4, 0x10c3_0c30_c30c_30c3),
            (2, 0x1249_2492_4924_9249),
        ];
        steps.iter().fold(value as u64, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_points_are_all_kept_in_tight_batches_and_can_be_picked() {
        let origin = DVec3::new(512_345.678, 120.0, 4_876_543.21);
        let grid = (0..40_000).map(|i| Vec3::new((i % 200) as f32, 0.0, (i / 200) as f32) * 0.05);
        let cloud = Cloud::new(&[Points { origin, positions: grid.collect(), ..Default::default() }]);
        assert_eq!(cloud.len(), 40_000);
        let area: f64 = cloud.batches.iter().map(|batch| batch.bounds.size().x * batch.bounds.size().z).sum();
        assert!(area < 100.0, "batches overlap: {area}");
        assert!(
            cloud.batches.iter().all(|b| b.points.len() <= POINTS_PER_BATCH && (0.049..0.072).contains(&b.spacing))
        );

        let wanted = origin + DVec3::new(1.0, 0.0, 2.05);
        let ray = Ray { origin: wanted + DVec3::new(0.004, 3.0, 0.0), direction: DVec3::NEG_Y, width: (0.0, 0.003) };
        let Picked { distance, position: found, .. } = cloud.pick(&ray, |_| true).unwrap();
        assert!(found.distance(wanted) < 1e-5 && (distance - 3.0).abs() < 1e-5);
        assert!(cloud.pick(&ray, |_| false).is_none());
    }

    #[test]
    fn a_stray_point_is_kept_but_sets_neither_the_bounds_nor_the_precision() {
        let grid = (0..900).map(|i| Vec3::new((i % 30) as f32, 0.0, (i / 30) as f32) * 0.001);
        let cloud =
            Cloud::new(&[Points { positions: grid.chain([Vec3::splat(-5e6)]).collect(), ..Default::default() }]);
        assert!(cloud.len() == 901 && cloud.bounds.unwrap().size().length() < 0.05);
        assert_eq!(cloud.batches[0].bounds, cloud.bounds.unwrap());
    }

    #[test]
    fn identical_points_are_split_too() {
        let cloud = Cloud::new(&[Points { positions: vec![Vec3::ONE; 10_000].into(), ..Default::default() }]);
        assert!(cloud.len() == 10_000 && cloud.batches.iter().all(|batch| batch.points.len() <= POINTS_PER_BATCH));
    }
}
