//! The first pass over the rows. It takes a sample, which is shown meanwhile and says where to split the cloud.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use canvas_model::{Bounds, Points};
use canvas_spatial::cloud::{Cloud, body_by_sample};
use glam::DVec3;

use crate::{
    Shown,
    build::Job,
    rows::Rows,
    tree::{Facts, Scale},
};

/// Rows of bare positions give this many. Those that hold more of each point give fewer.
const SAMPLE_POINTS: u64 = 1_200_000;
/// Each wait for a fuller preview is twice as long as the last.
const FIRST_PREVIEW: Duration = Duration::from_millis(200);

/// What stands in for a layer until its first tree is built.
pub(crate) struct Preview {
    pub cloud: std::sync::Arc<Cloud>,
    pub points: usize,
    pub attributes: Vec<String>,
    pub shown: Option<Shown>,
}

pub(crate) struct Survey {
    pub facts: Facts,
    pub origins: Vec<DVec3>,
    /// Some row knows more of its points than is drawn.
    pub has_sources: bool,
    /// Places, each with its index among the points of all the rows.
    pub sample: Vec<(DVec3, u32)>,
}

/// One index from each `step`, at random, so that no pattern in the data falls between them.
pub(crate) fn scattered(count: usize, step: usize, seed: usize) -> impl Iterator<Item = usize> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..count).step_by(step).map(move |first| first + random.usize(..step)).filter(move |index| *index < count)
}

struct Seen {
    count: usize,
    bounds: Option<Bounds>,
    has_sources: bool,
    indices: Vec<usize>,
    sample: Points,
}

fn look(row: &Points, step: usize, seed: usize) -> Seen {
    fn pick<T: Copy>(values: &[T], indices: &[usize]) -> canvas_model::Array<T> {
        indices.iter().filter_map(|index| values.get(*index).copied()).collect()
    }
    let indices: Vec<_> = scattered(row.positions.len(), step, seed).collect();
    let corners = row.positions.iter().map(|offset| [*offset; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    Seen {
        count: row.positions.len(),
        bounds: corners.and_then(|corners| Bounds::around(corners.map(|offset| row.origin + offset.as_dvec3()))),
        has_sources: !(row.intensities.is_empty() && row.attributes.is_empty()),
        sample: Points {
            origin: row.origin,
            positions: pick(&row.positions, &indices),
            colors: pick(&row.colors, &indices),
            intensities: pick(&row.intensities, &indices),
            attributes: Vec::new(),
        },
        indices,
    }
}

impl Survey {
    /// The most that so many points take in a tree's file. The levels above the leaves add up to a third.
    pub fn file_bytes(&self, points: usize) -> u64 {
        points as u64 * if self.has_sources { 27 } else { 22 }
    }

    pub fn take(rows: &Rows, job: &Job) -> Result<Self> {
        let first = rows.read(0)?;
        let attributes: Vec<_> = first.attributes.iter().map(|attribute| attribute.name.clone()).collect();
        let own = || job.attribute.as_ref().and_then(|name| Shown::of(&first, name));
        let shown = job.scale.as_ref().map_or_else(own, |scale| scale.shown.clone());
        drop(first);

        let step = (rows.bytes() / size_of::<glam::Vec3>() as u64).div_ceil(SAMPLE_POINTS).max(1) as usize;
        let (mut parts, mut bounds, mut row_starts, mut sample) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut points, mut has_sources, began, mut due) = (0_u32, false, Instant::now(), FIRST_PREVIEW);
        let preview = |parts: &[Points], points: u32| {
            let mut cloud = Cloud::new(parts);
            cloud.batches.iter_mut().for_each(|batch| batch.sources = Vec::new());
            let (cloud, attributes, shown) = (std::sync::Arc::new(cloud), attributes.clone(), shown.clone());
            job.show(Preview { cloud: cloud.clone(), points: points as usize, attributes, shown });
            cloud
        };
        let take = |index: usize, seen: Seen| {
            let start = points;
            let sum = u32::try_from(seen.count).ok().and_then(|count| start.checked_add(count));
            points = sum.with_context(|| format!("a layer can show at most {} points", u32::MAX))?;
            let places = seen.sample.positions.iter().map(|offset| seen.sample.origin + offset.as_dvec3());
            sample.extend(places.zip(seen.indices.iter().map(|index| start + *index as u32)));
            row_starts.push(start);
            bounds.extend(seen.bounds);
            parts.push(seen.sample);
            has_sources |= seen.has_sources;
            if job.is_previewed && began.elapsed() > due {
                preview(&parts, points);
                due = 2 * began.elapsed();
            }
            job.reach(0, (index + 1) as f32 / rows.count() as f32)
        };
        rows.each(shown.as_ref(), |index, row| look(&row, step, index), take)?;

        let Cloud { core, has_colors, intensity_range, .. } = *preview(&parts, points);
        let places: Vec<_> = sample.iter().map(|(place, _)| *place).collect();
        let facts = Facts {
            points,
            bounds: body_by_sample(&places, bounds),
            core,
            has_colors,
            attributes,
            scale: job.scale.clone().unwrap_or(Scale { shown, intensity_range, spacing: None }),
            row_starts: row_starts.into(),
        };
        Ok(Self { facts, origins: parts.iter().map(|part| part.origin).collect(), has_sources, sample })
    }
}
