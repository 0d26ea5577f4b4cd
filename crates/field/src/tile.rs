//! One episode, in a few hundred bytes.

use canvas_model::Bounds;
use canvas_runs::Outcome;
use glam::DVec3;
use serde::{Deserialize, Serialize};

const MOST_CORNERS: usize = 160;
const MOST_GOALS: usize = 16;
/// A trail strays from its episode's path by at most this share of the path's extent, unless it has too many corners.
const TOLERANCE: f64 = 1.0 / 400.0;
/// Of a longer path, evenly spaced positions are taken before it is simplified.
const MOST_POSITIONS: usize = 4096;
const POINT_BYTES: usize = 6;

/// Numbers that name things count in the lists of its [`Field`](crate::Field).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tile {
    pub id: String,
    pub scene: usize,
    pub outcome: Outcome,
    pub cause: Option<usize>,
    /// A file's name in the run's folder.
    pub recording: Option<String>,
    /// Its instruction, and what else its writer said of it.
    pub notes: String,
    pub(crate) metrics: Vec<f32>,
    pub(crate) marks: Marks,
}

/// The spot, the goals and then the trail, with Y up, each as three little-endian i16 from the middle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    middle: DVec3,
    unit: f64,
    goals: u8,
    #[serde(with = "serde_bytes")]
    points: Vec<u8>,
}

impl Marks {
    /// Of many goals, it keeps those nearest to the path's end.
    pub fn new(mut path: Vec<DVec3>, mut goals: Vec<DVec3>, failure_step: Option<usize>) -> Self {
        let spot = failure_step.and_then(|step| path.get(step).copied()).filter(is_placed);
        path.retain(is_placed);
        goals.retain(is_placed);
        let Some(&end) = path.last() else { return Self::default() };
        goals.sort_by(|a, b| a.distance(end).total_cmp(&b.distance(end)));
        goals.truncate(MOST_GOALS);
        let all = || goals.iter().chain(&path).copied();
        let Some(bounds) = Bounds::around(all()) else { return Self::default() };
        let (middle, unit) = (bounds.center(), bounds.size().max_element().max(1e-6) / 65_000.0);
        let points = [spot.unwrap_or(end)].into_iter().chain(goals.iter().copied()).chain(simplified(path));
        let numbers = points.flat_map(|at| ((at - middle) / unit).round().to_array());
        Self {
            middle,
            unit,
            goals: goals.len() as u8,
            points: numbers.flat_map(|n| (n as i16).to_le_bytes()).collect(),
        }
    }

    pub fn is_valid(&self) -> bool {
        is_placed(&self.middle) && (0.0..1e9).contains(&self.unit)
    }

    pub fn trail(&self) -> impl Iterator<Item = DVec3> {
        self.points().skip(1 + usize::from(self.goals))
    }

    pub fn goals(&self) -> impl Iterator<Item = DVec3> {
        self.points().skip(1).take(self.goals.into())
    }

    pub fn bounds(&self) -> Option<Bounds> {
        Bounds::around(self.points())
    }

    fn points(&self) -> impl Iterator<Item = DVec3> {
        self.points.chunks_exact(POINT_BYTES).map(|bytes| {
            let numbers = [0, 2, 4].map(|at| f64::from(i16::from_le_bytes([bytes[at], bytes[at + 1]])));
            self.middle + DVec3::from(numbers) * self.unit
        })
    }
}

fn is_placed(at: &DVec3) -> bool {
    at.abs().cmple(DVec3::splat(canvas_model::limits::DISTANCE)).all()
}

/// By Douglas and Peucker's method, taking the worst stretch first so that it can stop at a count.
fn simplified(mut path: Vec<DVec3>) -> Vec<DVec3> {
    path.dedup();
    let (stride, last) = (path.len().div_ceil(MOST_POSITIONS), path.len() - 1);
    let path: Vec<_> = (0..last).step_by(stride).chain([last]).map(|index| path[index]).collect();
    let tolerance = Bounds::around(path.iter().copied()).map_or(0.0, |all| all.size().max_element()) * TOLERANCE;
    let worst = |from: usize, to: usize| {
        let (start, along) = (path[from], path[to] - path[from]);
        let reach = along.length_squared().max(f64::MIN_POSITIVE);
        let stray = |at: DVec3| at.distance_squared(start + along * ((at - start).dot(along) / reach).clamp(0.0, 1.0));
        // The bits of positive numbers sort as they do.
        let strays = (from + 1..to).map(|index| (stray(path[index]).to_bits(), [from, index, to]));
        strays.max().filter(|(stray, _)| f64::from_bits(*stray) > tolerance * tolerance)
    };
    let mut kept = std::collections::BTreeSet::from([0, path.len() - 1]);
    let mut stretches = std::collections::BinaryHeap::from_iter(worst(0, path.len() - 1));
    while let Some((_, [from, corner, to])) = stretches.pop().filter(|_| kept.len() < MOST_CORNERS) {
        kept.insert(corner);
        stretches.extend(worst(from, corner).into_iter().chain(worst(corner, to)));
    }
    kept.into_iter().map(|index| path[index]).collect()
}

impl Tile {
    /// `None` if it lacks that metric, or its value is not finite.
    pub fn metric(&self, index: usize) -> Option<f32> {
        self.metrics.get(index).copied().filter(|value| value.is_finite())
    }

    pub fn trail(&self) -> impl Iterator<Item = DVec3> {
        self.marks.trail()
    }

    pub fn goals(&self) -> impl Iterator<Item = DVec3> {
        self.marks.goals()
    }

    /// Where it failed, or else where it ended.
    pub fn spot(&self) -> Option<DVec3> {
        self.marks.points().next()
    }

    /// Around the trail and the goals.
    pub fn bounds(&self) -> Option<Bounds> {
        self.marks.bounds()
    }
}
