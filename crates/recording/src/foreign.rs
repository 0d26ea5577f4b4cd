//! Other programs' logs: MCAP files and ROS 2 bags.

use std::{path::Path, sync::Arc};

use canvas_bags::{Piece, Reader};
use canvas_model::{LayerKey, LayerSpec, WorldInfo};
use serde_json::{Map, Value};

use crate::{Address, Content, Growth, RecordingError, Result, Sample, own};

/// Whether this is another program's MCAP file, a SQLite bag, or a bag's folder or its `metadata.yaml`.
pub fn is_foreign(path: &Path) -> bool {
    canvas_bags::is_log(path) && !own::claims(path)
}

/// What `info` prints for another program's log, and its warnings.
pub fn describe(path: &Path) -> Result<(Map<String, Value>, Vec<String>)> {
    canvas_bags::describe(path).map_err(|cause| RecordingError::new(path, cause))
}

/// What another program's log holds, as far as a bounded sample from all along it shows.
pub struct Survey {
    /// It always has bounds.
    pub info: WorldInfo,
    /// The most interesting first.
    pub layers: Vec<LayerSpec>,
    /// The whole span, if it is known without reading all of the log.
    pub time_range: Option<(u64, u64)>,
    pub warnings: Vec<String>,
}

impl Survey {
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = ForeignScanner::open(path, Reader::open)?.reader;
        let warnings = reader.take_warnings();
        Ok(Self { info: reader.info, layers: reader.layers, time_range: reader.time_range, warnings })
    }
}

pub(crate) type OpenLog = fn(&Path) -> std::result::Result<Reader, String>;

pub(crate) struct ForeignScanner {
    pub reader: Reader,
    /// The rows of other layers are passed over.
    pub only: Option<LayerKey>,
    path: Arc<Path>,
}

impl ForeignScanner {
    pub fn open(path: &Path, open: OpenLog) -> Result<Self> {
        let reader = open(path).map_err(|cause| RecordingError::new(path, cause))?;
        Ok(Self { reader, only: None, path: path.into() })
    }

    /// Adds the next piece, and returns whether there are more.
    pub fn grow(&mut self, growth: &mut Growth) -> bool {
        let (piece, is_more) = self.reader.advance();
        self.add(piece, growth);
        is_more
    }

    pub fn add(&self, piece: Piece, growth: &mut Growth) {
        let sample = |(nanos, content)| {
            let content = match content {
                canvas_bags::Content::Loaded(data) => Content::Loaded { step: 0, data: Arc::new(data) },
                canvas_bags::Content::Stored(row) => Content::OnDisk(Address::foreign(self.path.clone(), row).into()),
            };
            Sample { nanos, content }
        };
        for (key, (spec, rows)) in
            piece.into_iter().filter(|(key, _)| self.only.as_ref().is_none_or(|only| only == key))
        {
            growth.entry(key).or_insert((spec, Vec::new())).1.extend(rows.into_iter().map(sample));
        }
    }
}
