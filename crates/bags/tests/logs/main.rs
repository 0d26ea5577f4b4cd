//! Logs that are written here, and read as a viewer reads them.

mod containers;
mod encodings;
mod fields;
mod frames;
mod markers;
#[path = "../../../../fuzz/src/seed.rs"]
mod seed;
mod sensors;
mod sqlite;
mod write;

use std::{collections::BTreeMap, path::Path};

use canvas_bags::{Content, Reader};
use canvas_model::{LayerData, LayerKey, LayerKind, LayerSpec};
use glam::DVec3;

/// The one variant that a row must be.
#[macro_export]
macro_rules! row {
    ($kind:ident, $data:expr) => {
        match $data {
            canvas_model::LayerData::$kind(inner) => inner,
            other => panic!("{other:?}"),
        }
    };
}

/// All of a log.
struct Read {
    reader: Reader,
    layers: BTreeMap<LayerKey, (LayerSpec, Vec<(u64, Content)>)>,
    warnings: Vec<String>,
}

impl Read {
    fn open(path: &Path) -> Result<Self, String> {
        seed::save_files(path);
        let mut read = Self { reader: Reader::open(path)?, layers: BTreeMap::new(), warnings: Vec::new() };
        read.finish();
        Ok(read)
    }

    /// The file is gone on return, but stays open.
    fn of(bytes: &[u8]) -> Self {
        Self::open(write::file(bytes).path()).unwrap()
    }

    /// Returns whether there is more.
    fn advance(&mut self) -> bool {
        let (piece, is_more) = self.reader.advance();
        for (key, (spec, rows)) in piece {
            self.layers.entry(key).or_insert((spec, Vec::new())).1.extend(rows);
        }
        self.warnings.extend(self.reader.take_warnings());
        is_more
    }

    fn finish(&mut self) {
        while self.advance() {}
    }

    fn layer(&self, path: &str, kind: LayerKind) -> &(LayerSpec, Vec<(u64, Content)>) {
        let found = self.layers.get(&LayerKey::new(path, kind));
        found.unwrap_or_else(|| panic!("no {path} among {:?}; {:?}", self.layers.keys(), self.warnings))
    }

    fn spec(&self, path: &str, kind: LayerKind) -> &LayerSpec {
        &self.layer(path, kind).0
    }

    fn attempts(&self, path: &str, kind: LayerKind) -> Vec<Result<LayerData, String>> {
        self.layer(path, kind).1.iter().map(|(_, content)| load(content)).collect()
    }

    fn rows(&self, path: &str, kind: LayerKind) -> Vec<LayerData> {
        self.attempts(path, kind).into_iter().map(Result::unwrap).collect()
    }

    fn last(&self, path: &str, kind: LayerKind) -> LayerData {
        self.rows(path, kind).pop().unwrap()
    }

    /// In milliseconds from the start of the log's clock.
    fn times(&self, path: &str, kind: LayerKind) -> Vec<u64> {
        self.layer(path, kind).1.iter().map(|(nanos, _)| (nanos - write::START) / 1_000_000).collect()
    }

    fn field(&mut self, path: &str) -> Vec<f64> {
        self.reader.ask_for(&LayerKey::new(path, LayerKind::Scalar));
        self.finish();
        self.rows(path, LayerKind::Scalar).into_iter().map(|row| row!(Scalar, row)).collect()
    }

    #[track_caller]
    fn warns_once(&self, words: &str) {
        assert_eq!(self.warnings.iter().filter(|warning| warning.contains(words)).count(), 1, "{:?}", self.warnings);
    }
}

fn load(content: &Content) -> Result<LayerData, String> {
    match content {
        Content::Loaded(data) => Ok(data.clone()),
        Content::Stored(stored) => stored.read(),
    }
}

#[track_caller]
fn assert_near(found: impl Into<DVec3>, expected: [f64; 3]) {
    let found = found.into();
    assert!(found.distance(expected.into()) < 1e-4, "{found} is not {expected:?}");
}
