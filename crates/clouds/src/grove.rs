//! The trees of one layer. New rows get a tree of their own, and small trees are built again as one larger, so a
//! stream has only a few and each point is built only a few times. A layer that has ended has one, which is cached.

use std::{
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering},
};

use anyhow::{Result, anyhow};
use canvas_recording::Sample;
use canvas_spatial::cloud::Cloud;
use crossbeam_channel::Receiver;

use crate::{DiskCache, Shown, Tree, Wake, build::Job, survey::Preview};

/// A tree is merged with those after it once they have this many times its points.
const GROWTH: usize = 3;
/// After this, damage is taken for a failing disk.
const MOST_REBUILDS: u32 = 2;

struct Part {
    rows: Range<usize>,
    tree: Arc<Tree>,
    /// In the cache.
    name: Option<String>,
    /// It was built for a layer that had ended.
    is_final: bool,
}

struct Running {
    rows: Range<usize>,
    job: Arc<Job>,
    previews: Receiver<Preview>,
    outcome: Receiver<Result<(Tree, Option<String>)>>,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.job.is_cancelled.store(true, Ordering::Relaxed);
    }
}

/// No method waits for the disk.
pub struct Grove {
    cache: Arc<DiskCache>,
    attribute: Option<String>,
    wake: Wake,
    /// They cover the first rows, in order.
    parts: Vec<Part>,
    preview: Option<Preview>,
    /// Of the rows that no tree has yet.
    adding: Option<Running>,
    merging: Option<Running>,
    rebuilds: u32,
    has_failed: bool,
}

impl Grove {
    /// `attribute` stands in for the intensity, if the rows have it.
    pub fn new(cache: Arc<DiskCache>, attribute: Option<String>, wake: Wake) -> Self {
        let (parts, preview, adding, merging, rebuilds, has_failed) = Default::default();
        Self { cache, attribute, wake, parts, preview, adding, merging, rebuilds, has_failed }
    }

    /// Takes in what has been built, and starts what is due. `rows` may only grow. Returns a failure once, after
    /// which what was built still shows, and nothing more is.
    pub fn update(&mut self, rows: &[Sample], is_live: bool) -> Result<()> {
        if self.has_failed {
            return Ok(());
        }
        let outcome = self.collect().and_then(|()| self.drop_damaged());
        if outcome.is_err() {
            (self.adding, self.merging, self.has_failed) = (None, None, true);
            return outcome;
        }
        // A long recording seems live until it has been read, and the cache may have its tree.
        self.adding.take_if(|adding| !is_live && adding.rows.start == 0 && !adding.job.is_kept);
        let covered = self.parts.last().map_or(0, |part| part.rows.end);
        if self.adding.is_none() && covered < rows.len() {
            self.adding = Some(self.start(rows, covered..rows.len(), !is_live && covered == 0));
        }
        let has_ended = !is_live && self.adding.is_none();
        let is_whole = |rows: &Range<usize>, is_kept: bool| is_kept && *rows == (0..covered);
        if has_ended {
            self.merging.take_if(|merging| !is_whole(&merging.rows, merging.job.is_kept));
        }
        let first = if has_ended { self.parts.iter().any(|part| !part.is_final).then_some(0) } else { self.outgrown() };
        if let Some(first) = first.filter(|_| self.merging.is_none()) {
            self.merging = Some(self.start(rows, self.parts[first].rows.start..covered, has_ended));
        }
        Ok(())
    }

    /// The first tree that those after it have outgrown.
    fn outgrown(&self) -> Option<usize> {
        let points = |parts: &[Part]| parts.iter().map(|part| part.tree.points() + 1).sum::<usize>();
        // Trees that shrink and shrink would never outgrow each other, so their number counts too.
        let is_outgrown = |index: &usize| {
            let (own, later) = (points(&self.parts[*index..=*index]), &self.parts[index + 1..]);
            points(later) >= GROWTH * own || later.len() > GROWTH && points(later) >= own
        };
        (0..self.parts.len()).find(is_outgrown)
    }

    fn start(&self, all: &[Sample], rows: Range<usize>, is_kept: bool) -> Running {
        let ((previews, previewed), (done, outcome)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
        let earlier = self.parts.iter().find(|part| part.tree.points() > 0).filter(|_| !is_kept);
        let job = Arc::new(Job {
            cache: self.cache.clone(),
            attribute: self.attribute.clone(),
            scale: earlier.map(|part| part.tree.facts.scale.clone()),
            is_kept,
            trusts_cache: self.rebuilds == 0,
            is_previewed: self.parts.is_empty(),
            previews,
            wake: self.wake.clone(),
            progress: 0.into(),
            is_cancelled: false.into(),
        });
        let (worker, samples) = (job.clone(), all[rows.clone()].to_vec());
        std::thread::spawn(move || {
            let built = catch_unwind(AssertUnwindSafe(|| worker.run(samples)));
            done.send(built.unwrap_or_else(|_| Err(anyhow!("its levels of detail could not be built")))).ok();
            (worker.wake)();
        });
        Running { rows, job, previews: previewed, outcome }
    }

    fn collect(&mut self) -> Result<()> {
        let mut finished = Vec::new();
        for lane in [&mut self.adding, &mut self.merging] {
            let Some(running) = lane else { continue };
            let outcome = running.outcome.try_recv();
            self.preview = running.previews.try_iter().last().or(self.preview.take());
            if let Ok(outcome) = outcome {
                finished.push((running.rows.clone(), running.job.is_kept, outcome));
                *lane = None;
            }
        }
        for (rows, is_final, outcome) in finished {
            let (tree, name) = outcome?;
            let place = self.parts.partition_point(|part| part.rows.start < rows.start);
            let replaced = self.parts.extract_if(.., |part| rows.contains(&part.rows.start)).collect();
            self.parts.insert(place, Part { rows, tree: tree.into(), name, is_final });
            self.preview = None;
            self.discard(replaced);
        }
        Ok(())
    }

    fn drop_damaged(&mut self) -> Result<()> {
        let Some(first) = self.parts.iter().position(|part| part.tree.is_damaged()) else { return Ok(()) };
        let dropped = self.parts.split_off(first);
        (self.adding, self.merging, self.rebuilds) = (None, None, self.rebuilds + 1);
        self.discard(dropped.into_iter().map(|part| Part { name: None, ..part }).collect());
        anyhow::ensure!(
            self.rebuilds <= MOST_REBUILDS,
            "{}: what is written there gets damaged",
            self.cache.folder.display()
        );
        Ok(())
    }

    fn discard(&self, parts: Vec<Part>) {
        let cache = self.cache.clone();
        if !parts.is_empty() {
            std::thread::spawn(move || {
                parts.into_iter().filter_map(|part| part.name).for_each(|name| cache.remove(&name))
            });
        }
    }

    /// Each with the index of its first row.
    pub fn trees(&self) -> impl Iterator<Item = (usize, &Arc<Tree>)> {
        let is_shown = |part: &&Part| part.tree.points() > 0 && !(self.has_failed && part.tree.is_damaged());
        self.parts.iter().filter(is_shown).map(|part| (part.rows.start, &part.tree))
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed
    }

    /// A sample of the rows, until there is a tree.
    pub fn preview(&self) -> Option<&Arc<Cloud>> {
        self.preview.as_ref().map(|preview| &preview.cloud)
    }

    /// How many have been read.
    pub fn points(&self) -> usize {
        self.preview.as_ref().map_or(self.trees().map(|(_, tree)| tree.points()).sum(), |preview| preview.points)
    }

    pub fn attributes(&self) -> &[String] {
        let built = self.parts.first().map(|part| &part.tree.facts.attributes);
        built.or(self.preview.as_ref().map(|preview| &preview.attributes)).map_or(&[], Vec::as_slice)
    }

    pub fn shown(&self) -> Option<&Shown> {
        let built = self.parts.first().map(|part| &part.tree.facts.scale.shown);
        built.or(self.preview.as_ref().map(|preview| &preview.shown))?.as_ref()
    }

    /// From 0 to 1, while some rows have no tree, or the layer has ended and is not yet one.
    pub fn progress(&self) -> Option<f32> {
        let running = self.adding.as_ref().or(self.merging.as_ref().filter(|merging| merging.job.is_kept))?;
        Some(f32::from_bits(running.job.progress.load(Ordering::Relaxed)))
    }
}
