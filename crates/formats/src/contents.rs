//! What a file turned out to hold.

use std::sync::Arc;

use canvas_model::{Bounds, Entry, Readings, UpAxis, WorldInfo};
use glam::{DVec3, U64Vec3};
use serde_json::{Map, Value};

use crate::FormatError;

#[derive(Clone, Debug)]
pub struct Contents {
    pub info: WorldInfo,
    pub entries: Vec<Entry>,
    /// What `info --json` prints, in the file's own frame and units.
    pub summary: Map<String, Value>,
    pub warnings: Vec<String>,
    pub readings: Option<Readings>,
    /// What follows `entries`, if it is too much to hold at once.
    pub frames: Option<Frames>,
}

/// Groups of entries, in time order, that are read one at a time.
#[derive(Clone)]
pub struct Frames {
    pub count: usize,
    /// How many may be in memory together.
    pub at_once: usize,
    pub read: Arc<dyn Fn(usize) -> Result<Vec<Entry>, FormatError> + Send + Sync>,
}

impl std::fmt::Debug for Frames {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{} frames]", self.count)
    }
}

impl Contents {
    pub(crate) fn new(kind: &str, up: UpAxis, bounds: Bounds) -> Self {
        let info = WorldInfo { up, bounds: Some(bounds), ..Default::default() };
        let summary = Map::from_iter([("kind".into(), kind.into())]);
        Self { info, entries: Vec::new(), summary, warnings: Vec::new(), readings: None, frames: None }
    }

    /// Tells of the other ways to read the file, each with its name and what a person calls it.
    pub(crate) fn offer<S: Into<String>>(
        &mut self,
        subject: &str,
        chosen: &str,
        options: impl IntoIterator<Item = (S, S)>,
    ) {
        let options = options.into_iter().map(|(name, label)| (name.into(), label.into())).collect();
        self.readings = Some(Readings { subject: subject.into(), options, chosen: chosen.into() });
    }

    pub(crate) fn state(&mut self, key: &str, value: impl Into<Value>) {
        self.summary.insert(key.into(), value.into());
    }

    pub(crate) fn state_bounds(&mut self) {
        if let Some(Bounds { min, max }) = self.info.bounds {
            self.state("min", min.to_array());
            self.state("max", max.to_array());
        }
    }

    pub(crate) fn state_colors(&mut self, colors: &[[u8; 3]]) {
        let sum: U64Vec3 = colors.iter().map(|color| U64Vec3::from(color.map(u64::from))).sum();
        self.state_mean_color((!colors.is_empty()).then(|| sum.as_dvec3() / colors.len() as f64));
    }

    pub(crate) fn state_mean_color(&mut self, mean: Option<DVec3>) {
        self.state("has_color", mean.is_some());
        if let Some(mean) = mean {
            self.state("mean_rgb", mean.to_array());
        }
    }

    pub(crate) fn state_skipped(&mut self, count: u64) {
        if count > 0 {
            self.state("skipped_points", count);
        }
    }
}
