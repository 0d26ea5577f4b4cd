//! Builds a tree within bounded memory: surveys the rows, parts their points among buckets, and sorts each bucket.

use std::{
    fs::File,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, AtomicU32, Ordering},
    },
};

use anyhow::{Result, ensure};
use canvas_model::{Bounds, Points};
use canvas_recording::Sample;
use canvas_spatial::cloud::{Batch, Cloud, Point};
use canvas_system::files::FileExt;
use crossbeam_channel::Sender;
use glam::DVec3;
use rayon::prelude::*;

use crate::{
    DiskCache, Tree, Wake,
    levels::Branch,
    rows::{Rows, groups},
    split::{Bucket, Planes, Record},
    survey::{Preview, Survey, scattered},
    tree::{Packed, Scale, ending},
};

/// The share of the work that is done before each of the three passes, and after them.
const STAGES: [f32; 4] = [0.0, 0.15, 0.4, 1.0];

pub(crate) struct Job {
    pub cache: Arc<DiskCache>,
    pub attribute: Option<String>,
    /// That of the layer's other trees.
    pub scale: Option<Scale>,
    /// The tree is worth a place in the cache.
    pub is_kept: bool,
    /// Once a tree has turned out damaged, what the cache has under its name is replaced.
    pub trusts_cache: bool,
    pub is_previewed: bool,
    pub previews: Sender<Preview>,
    pub wake: Wake,
    /// The bits of an f32 from 0 to 1.
    pub progress: AtomicU32,
    pub is_cancelled: AtomicBool,
}

impl Job {
    pub fn show(&self, preview: Preview) {
        if self.is_previewed && self.previews.send(preview).is_ok() {
            (self.wake)();
        }
    }

    /// Fails once the tree is no longer wanted.
    pub fn reach(&self, stage: usize, share: f32) -> Result<()> {
        self.progress.store((STAGES[stage] + (STAGES[stage + 1] - STAGES[stage]) * share).to_bits(), Ordering::Relaxed);
        ensure!(!self.is_cancelled.load(Ordering::Relaxed), "it is no longer wanted");
        Ok(())
    }

    /// Also returns the tree's name in the cache, if it is there.
    pub fn run(&self, samples: Vec<Sample>) -> Result<(Tree, Option<String>)> {
        let (cache, rows) = (&*self.cache, Rows::new(samples, self.attribute.as_deref())?);
        let name = rows.name.clone().filter(|_| self.is_kept);
        name.iter().filter(|_| !self.trusts_cache).for_each(|name| cache.remove(name));
        if let Some(tree) = name.as_ref().and_then(|name| cache.open(name)) {
            return Ok((tree, name));
        }
        // However many layers there are, one takes the memory at a time. A stream's newest rows do not wait for it.
        static TURN: Mutex<()> = Mutex::new(());
        let is_costly = self.is_kept || rows.bytes() > (cache.bucket_points * size_of::<Point>()) as u64;
        let _turn = is_costly.then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner));
        let survey = Survey::take(&rows, self)?;
        let points = survey.facts.points as usize;

        let bytes = survey.file_bytes(points);
        let name = name.filter(|_| bytes <= cache.most_bytes);
        let draft = name.as_ref().map(|name| cache.draft(name, || self.reach(1, 0.0))).transpose()?;
        if let Some(tree) = name.as_ref().and_then(|name| cache.open(name)) {
            // Another viewer built it meanwhile.
            return Ok((tree, name));
        }
        cache.make_room(bytes, draft.is_some())?;
        let file = draft.as_ref().map_or_else(|| cache.nameless(), |draft| draft.file(bytes))?;
        Builder { job: self, file: &file, survey, length: 0, sorted: 0, spacings: Vec::new() }.build(&rows)?;
        // The tree still serves if the cache was deleted meanwhile.
        let name = name.filter(|_| draft.is_some_and(|draft| draft.keep().is_ok()));
        Ok((Tree::open(file)?, name))
    }
}

struct Builder<'a> {
    job: &'a Job,
    file: &'a File,
    survey: Survey,
    length: u64,
    sorted: usize,
    /// Of each leaf.
    spacings: Vec<f32>,
}

/// A bucket's branch, the bytes that its nodes' offsets count from, and its leaves' spacings.
type Sorted = (Option<Branch>, Vec<u8>, Vec<f32>);

impl Builder<'_> {
    fn build(mut self, rows: &Rows) -> Result<()> {
        let buckets = self.distribute(rows)?;
        let mut branches = Vec::new();
        self.sort_all(buckets, &mut branches)?;
        let mut packed = Packed { start: self.length, bytes: Vec::new() };
        let mut nodes = Branch::join(branches, &mut packed).map_or(Vec::new(), |root| root.nodes);
        self.append(&packed.bytes)?;
        (0..).zip(&mut nodes).for_each(|(index, node)| node.end += index);
        self.spacings.sort_by(f32::total_cmp);
        let scale = &mut self.survey.facts.scale;
        scale.spacing = scale.spacing.or(self.spacings.get(self.spacings.len() / 2).copied());
        self.append(&ending(&nodes, &self.survey.facts)?)?;
        Ok(self.file.set_len(self.length)?)
    }

    fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        self.job.cache.require_room(bytes.len() as u64)?;
        self.file.write_all_at(bytes, self.length)?;
        self.length += bytes.len() as u64;
        Ok(self.length - bytes.len() as u64)
    }

    /// A quarter of what a bucket may hold is quicker to sort, and leaves room for chance.
    fn planes(&self, sample: &[(DVec3, u32)], points: usize) -> Planes {
        Planes::through(sample, points.div_ceil(self.job.cache.bucket_points / 4))
    }

    fn distribute(&mut self, rows: &Rows) -> Result<Vec<Bucket>> {
        let sample = std::mem::take(&mut self.survey.sample);
        let (facts, cache) = (&self.survey.facts, &*self.job.cache);
        let planes = self.planes(&sample, facts.points as usize);
        drop(sample);
        let mut buckets = planes.buckets(cache)?;
        let part = |index: usize, row: Points| {
            planes.part((0..row.positions.len()).map(|at| {
                let point = Point::of(&row, at, row.positions[at], facts.scale.intensity_range);
                (row.origin + point.offset.as_dvec3(), Record { point, source: facts.row_starts[index] + at as u32 })
            }))
        };
        rows.each(facts.scale.shown.as_ref(), part, |index, parts| {
            Bucket::fill(&mut buckets, parts, cache)?;
            self.job.reach(1, (index + 1) as f32 / rows.count() as f32)
        })?;
        Ok(buckets)
    }

    fn sort_all(&mut self, buckets: Vec<Bucket>, branches: &mut Vec<Branch>) -> Result<()> {
        let most = self.job.cache.bucket_points;
        let (large, mut small): (Vec<_>, Vec<_>) = buckets.into_iter().partition(|bucket| bucket.count > most);
        let counts: Vec<_> = small.iter().map(|bucket| bucket.count as u64).collect();
        for length in groups(&counts, most as u64 * 7 / 4) {
            let group: Vec<_> = small.drain(..length).collect();
            self.sorted += group.iter().map(|bucket| bucket.count).sum::<usize>();
            let sorted = group.into_par_iter().map(|bucket| self.sort(bucket)).collect::<Result<Vec<_>>>()?;
            for (mut branch, bytes, spacings) in sorted {
                let start = self.append(&bytes)?;
                branch.iter_mut().flat_map(|branch| &mut branch.nodes).for_each(|node| node.offset += start);
                branches.extend(branch);
                self.spacings.extend(spacings);
            }
            self.job.reach(2, self.sorted as f32 / self.survey.facts.points.max(1) as f32)?;
        }
        large.into_iter().try_for_each(|bucket| self.split(bucket).and_then(|parts| self.sort_all(parts, branches)))
    }

    /// The planes pass between points of the bucket itself, so every part is smaller than it.
    fn split(&self, mut bucket: Bucket) -> Result<Vec<Bucket>> {
        let (cache, count, mut sample) = (&*self.job.cache, bucket.count, Vec::new());
        let (at_once, step) = (cache.bucket_points / 4, (count >> 14).clamp(1, cache.bucket_points / 4));
        for first in (0..count).step_by(at_once) {
            let records = bucket.read(first, at_once)?;
            let chosen: Vec<_> = scattered(records.len(), step, first).map(|index| records[index]).collect();
            sample.extend(self.placed(&chosen).into_iter().map(|(place, record)| (place, record.source)));
        }
        let planes = self.planes(&sample, count);
        let mut parts = planes.buckets(cache)?;
        for first in (0..count).step_by(at_once) {
            Bucket::fill(&mut parts, planes.part(self.placed(&bucket.read(first, at_once)?).into_iter()), cache)?;
            self.job.reach(2, self.sorted as f32 / self.survey.facts.points as f32)?;
        }
        Ok(parts)
    }

    /// The runs of records that come from one row, each with that row's origin.
    fn by_row<'a>(&'a self, mut records: &'a [Record]) -> impl Iterator<Item = (DVec3, &'a [Record])> {
        std::iter::from_fn(move || {
            let (starts, first) = (&self.survey.facts.row_starts, records.first()?.source);
            let next = starts.partition_point(|start| *start <= first);
            let length = records.partition_point(|record| starts.get(next).is_none_or(|end| record.source < *end));
            Some((self.survey.origins[next - 1], records.split_off(..length)?))
        })
    }

    fn placed(&self, records: &[Record]) -> Vec<(DVec3, Record)> {
        let place = |origin: DVec3| move |record: &Record| (origin + record.point.offset.as_dvec3(), *record);
        self.by_row(records).flat_map(|(origin, run)| run.iter().map(place(origin))).collect()
    }

    fn sort(&self, mut bucket: Bucket) -> Result<Sorted> {
        let records = bucket.read(0, bucket.count)?;
        drop(bucket);
        let row = |(origin, run): (DVec3, &[Record])| Points {
            origin,
            positions: run.iter().map(|record| record.point.offset).collect(),
            ..Default::default()
        };
        let mut batches = Cloud::with_sources(&self.by_row(&records).map(row).collect::<Vec<_>>()).batches;
        close_slivers(&mut batches);
        for batch in &mut batches {
            for (point, source) in batch.points.iter_mut().zip(&mut batch.sources) {
                let record = records[*source as usize];
                (*point, *source) = (Point { offset: point.offset, ..record.point }, record.source);
            }
            if !self.survey.has_sources {
                batch.sources = Vec::new();
            }
            // A stream's newest points may lie among the earlier ones, and would grow to cover them.
            batch.spacing = batch.spacing.min(self.survey.facts.scale.spacing.map_or(f32::MAX, |usual| 2.0 * usual));
        }
        let mut packed = Packed { start: 0, bytes: Vec::with_capacity(self.survey.file_bytes(records.len()) as usize) };
        drop(records);
        let spacings = batches.iter().map(|batch| batch.spacing).collect();
        let leaves = batches.into_iter().map(|batch| Branch::leaf(batch, &mut packed)).collect();
        Ok((Branch::join(leaves, &mut packed), packed.bytes, spacings))
    }
}

/// A bucket's side can shave a sliver off the curve's cells. Its points seem far apart, though their neighbours lie
/// just across, and would grow into a seam.
fn close_slivers(batches: &mut [Batch]) {
    let Some(bucket) = batches.iter().map(|batch| batch.bounds).reduce(Bounds::union) else { return };
    let mut spacings = Vec::from_iter(batches.iter().map(|batch| batch.spacing));
    let usual = *spacings.select_nth_unstable_by(batches.len() / 2, f32::total_cmp).1;
    for batch in batches {
        let reach = DVec3::splat(2.0 * f64::from(batch.spacing));
        if ((bucket.max - batch.bounds.min).cmplt(reach) & bucket.size().cmpgt(16.0 * reach)).any() {
            batch.spacing = batch.spacing.min(usual);
        }
    }
}
