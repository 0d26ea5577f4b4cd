//! Exact readers, for those that are not viewers.

use std::{collections::BTreeMap, path::Path};

use canvas_model::{LayerKey, LayerSpec, Mode, WorldInfo};

use crate::{Result, Sample, Scanner, Track};

/// A whole recording, as it is now, in memory. [`Overview`] and [`read_range`] suit one of any length.
pub struct Recording {
    pub info: WorldInfo,
    pub tracks: BTreeMap<LayerKey, Track>,
    /// The length that holds whole records.
    pub bytes: u64,
    /// It has its index: it is neither being written nor cut short.
    pub finished: bool,
    pub warnings: Vec<String>,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(Scanner::open(path)?)
    }

    /// The rows of another program's log have their headers' stamps, which other files of the same run share.
    pub fn by_stamps(path: &Path) -> Result<Self> {
        Self::read(Scanner::open_with(path, canvas_bags::Reader::by_stamps)?)
    }

    fn read(mut scanner: Scanner) -> Result<Self> {
        let tracks = scanner.advance(u64::MAX)?.into_iter().map(|(key, (spec, samples))| {
            let mut track = Track::new(spec);
            track.extend(samples);
            (key, track)
        });
        let ((bytes, finished), Scanner { info, warnings, .. }) = (scanner.extent(), scanner);
        Ok(Self { info, tracks: tracks.collect(), bytes, finished, warnings })
    }

    pub fn messages(&self) -> usize {
        self.tracks.values().map(|track| track.samples().len()).sum()
    }

    pub fn duration_nanos(&self) -> u64 {
        Track::time_range_of(self.tracks.values()).map_or(0, |(start, end)| end - start)
    }

    /// Reads every bulky row, which opening does not.
    pub fn verify(&self) -> Result<()> {
        let samples = self.tracks.values().flat_map(Track::samples);
        samples.filter_map(Sample::address).try_for_each(|address| address.read().map(drop))
    }
}

pub struct LayerOverview {
    pub spec: LayerSpec,
    pub rows: usize,
    pub latest: Sample,
}

/// What a recording holds, without its rows.
pub struct Overview {
    pub info: WorldInfo,
    pub layers: BTreeMap<LayerKey, LayerOverview>,
    pub time_range: Option<(u64, u64)>,
    /// The length that holds whole records.
    pub bytes: u64,
    /// It has its index: it is neither being written nor cut short.
    pub finished: bool,
    pub warnings: Vec<String>,
}

impl Overview {
    /// With `verify`, it also reads every bulky row of one of our own recordings.
    pub fn read(path: &Path, verify: bool) -> Result<Self> {
        let mut scanner = Scanner::open(path)?;
        let (mut layers, mut time_range) = (BTreeMap::new(), scanner.time_range());
        // In another program's log, a message that cannot be shown does not condemn the rest.
        let verify = verify && !scanner.is_foreign();
        scanner.read_all(|spec, samples| {
            let Some(first) = samples.first() else { return Ok(()) };
            let LayerOverview { spec, rows, latest } =
                layers.entry(spec.key.clone()).or_insert(LayerOverview { spec, rows: 0, latest: first.clone() });
            *rows += samples.len();
            for sample in samples {
                sample.address().filter(|_| verify).map(|address| address.read()).transpose()?;
                if spec.mode != Mode::Static {
                    let (start, end) = time_range.unwrap_or((u64::MAX, 0));
                    time_range = Some((start.min(sample.nanos), end.max(sample.nanos)));
                }
                if sample.nanos >= latest.nanos {
                    *latest = sample;
                }
            }
            Ok(())
        })?;
        let ((bytes, finished), Scanner { info, warnings, .. }) = (scanner.extent(), scanner);
        Ok(Self { info, layers, time_range, bytes, finished, warnings })
    }

    pub fn messages(&self) -> usize {
        self.layers.values().map(|layer| layer.rows).sum()
    }

    pub fn duration_nanos(&self) -> u64 {
        self.time_range.map_or(0, |(start, end)| end - start)
    }
}

/// A layer's rows from `from` to `to`, both included, or `None` if there is no such layer.
/// Of more than `most`, it keeps those that were written first.
pub fn read_range(path: &Path, layer: &LayerKey, from: u64, to: u64, most: usize) -> Result<Option<Track>> {
    let mut scanner = Scanner::open(path)?;
    scanner.keep_to(layer);
    let (mut found, mut rows) = (None, Vec::new());
    scanner.read_all(|spec, samples| {
        let wanted = samples.into_iter().filter(|one| spec.mode == Mode::Static || (from..=to).contains(&one.nanos));
        rows.extend(wanted.take(most - rows.len()));
        found = Some(Track::new(spec));
        Ok(())
    })?;
    found.iter_mut().for_each(|track| track.extend(std::mem::take(&mut rows)));
    Ok(found)
}
