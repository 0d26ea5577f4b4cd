//! Parts points among buckets on disk, by planes through the medians of a sample.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use canvas_model::Bounds;
use canvas_spatial::cloud::Point;
use canvas_system::files::FileExt;
use glam::DVec3;

use crate::DiskCache;

/// Each bucket is an open file, so that its room is given back as soon as it has been sorted.
const MOST_PLANES_DEEP: u32 = 6;
const MOST_SAMPLED: usize = 1 << 16;

/// A point whose offset is still from its row's origin, so nothing has been rounded.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Record {
    pub point: Point,
    /// Its index among the points of all the rows.
    pub source: u32,
}

/// Points on a plane are parted by their sources, so even points in one spot are halved.
#[derive(Clone, Copy, Default)]
struct Plane {
    axis: usize,
    at: f64,
    source: u32,
}

/// The children of plane `n` are `2n` and `2n + 1`, from the root at 1.
pub(crate) struct Planes(Vec<Plane>);

impl Planes {
    /// For at least `buckets` of them, or as many as there may be.
    pub fn through(sample: &[(DVec3, u32)], buckets: usize) -> Self {
        let mut sample: Vec<_> = sample.iter().step_by(sample.len().div_ceil(MOST_SAMPLED).max(1)).copied().collect();
        let mut planes = Self(vec![Plane::default(); buckets.next_power_of_two().min(1 << MOST_PLANES_DEEP)]);
        planes.place(1, &mut sample);
        planes
    }

    fn place(&mut self, index: usize, sample: &mut [(DVec3, u32)]) {
        let bounds = Bounds::around(sample.iter().map(|(place, _)| *place));
        let Some(axis) = bounds.filter(|_| index < self.0.len()).map(|bounds| bounds.size().max_position()) else {
            return;
        };
        let middle = sample.len() / 2;
        // Adding zero makes one number of 0 and -0, as comparing them does.
        let order = |a: &(DVec3, u32), b: &(DVec3, u32)| (a.0[axis] + 0.0).total_cmp(&(b.0[axis] + 0.0));
        let (_, &mut (place, source), _) =
            sample.select_nth_unstable_by(middle, |a, b| order(a, b).then(a.1.cmp(&b.1)));
        self.0[index] = Plane { axis, at: place[axis], source };
        let (low, high) = sample.split_at_mut(middle);
        self.place(2 * index, low);
        self.place(2 * index + 1, high);
    }

    /// Each bucket's records, in the order in which they came.
    pub fn part(&self, points: impl ExactSizeIterator<Item = (DVec3, Record)>) -> Vec<Vec<Record>> {
        let count = self.0.len();
        let mut parts: Vec<_> = (0..count).map(|_| Vec::with_capacity(points.len() / count * 9 / 8)).collect();
        for (place, record) in points {
            let (mut index, place) = (1, place.to_array());
            while index < count {
                let Plane { axis, at, source } = self.0[index];
                index = 2 * index + usize::from((place[axis] > at) | (place[axis] == at) & (record.source >= source));
            }
            parts[index - count].push(record);
        }
        parts
    }

    pub fn buckets(&self, cache: &DiskCache) -> Result<Vec<Bucket>> {
        self.0.iter().map(|_| Ok(Bucket { file: BufWriter::new(cache.nameless()?), count: 0 })).collect()
    }
}

/// Records in the order of their sources.
pub(crate) struct Bucket {
    file: BufWriter<File>,
    pub count: usize,
}

impl Bucket {
    pub fn fill(buckets: &mut [Self], parts: Vec<Vec<Record>>, cache: &DiskCache) -> Result<()> {
        cache.require_room(parts.iter().map(|part| size_of_val(&**part) as u64).sum())?;
        for (bucket, part) in buckets.iter_mut().zip(parts) {
            bucket.file.write_all(bytemuck::cast_slice(&part))?;
            bucket.count += part.len();
        }
        Ok(())
    }

    /// Up to `most` records, from the one at `first`.
    pub fn read(&mut self, first: usize, most: usize) -> io::Result<Vec<Record>> {
        let mut records = bytemuck::zeroed_vec(most.min(self.count - first));
        self.file.flush()?;
        let start = (first * size_of::<Record>()) as u64;
        self.file.get_ref().read_exact_at(bytemuck::cast_slice_mut(&mut records), start)?;
        Ok(records)
    }
}
