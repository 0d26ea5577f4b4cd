use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use canvas_bags::Reader;
use canvas_model::{LayerKey, LayerSpec, WorldInfo};

use crate::{
    Result, Sample,
    foreign::{ForeignScanner, OpenLog},
    is_foreign,
    own::OwnScanner,
};

/// Rows that were found since the last look, by layer. A layer with none is a field: see [`Scanner::ask_for`].
pub type Growth = BTreeMap<LayerKey, (LayerSpec, Vec<Sample>)>;

/// Follows a recording as it grows, or reads another program's log in place.
pub struct Scanner {
    pub info: WorldInfo,
    /// What was wrong without stopping the reading.
    pub warnings: Vec<String>,
    kind: Kind,
}

enum Kind {
    Own(Box<OwnScanner>),
    Foreign(Box<ForeignScanner>),
}

impl Scanner {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, Reader::open)
    }

    pub(crate) fn open_with(path: &Path, open_log: OpenLog) -> Result<Self> {
        if is_foreign(path) {
            let mut foreign = Box::new(ForeignScanner::open(path, open_log)?);
            let (info, warnings) = (foreign.reader.info.clone(), foreign.reader.take_warnings());
            return Ok(Self { info, warnings, kind: Kind::Foreign(foreign) });
        }
        let own = Box::new(OwnScanner::open(path)?);
        Ok(Self { info: own.info.clone(), warnings: Vec::new(), kind: Kind::Own(own) })
    }

    /// The recording beside this one whose layers belong to it too, until they have been read.
    pub fn shared(&self) -> Option<PathBuf> {
        if let Kind::Own(own) = &self.kind { own.shared() } else { None }
    }

    /// Whether the recording, now whole up to `limit`, is no longer the one that was read, as after it is resumed.
    pub fn is_outdated(&self, limit: u64) -> bool {
        matches!(&self.kind, Kind::Own(own) if own.is_outdated(limit))
    }

    /// The whole span of another program's log, if it is known before the rows are read.
    pub fn time_range(&self) -> Option<(u64, u64)> {
        if let Kind::Foreign(foreign) = &self.kind { foreign.reader.time_range } else { None }
    }

    /// Makes later pieces hold all rows of a field of another program's log. Other layers come unasked.
    pub fn ask_for(&mut self, key: &LayerKey) {
        if let Kind::Foreign(foreign) = &mut self.kind {
            foreign.reader.ask_for(key);
        }
    }

    /// How far another program's log has been read, until all of it has.
    pub fn read_until(&self) -> Option<u64> {
        if let Kind::Foreign(foreign) = &self.kind { foreign.reader.read_until() } else { None }
    }

    /// The rows of another program's log around a moment past [`Self::read_until`], for [`Track::glimpse`](crate::Track::glimpse).
    pub fn glimpse(&mut self, nanos: u64) -> Growth {
        let mut growth = Growth::new();
        if let Kind::Foreign(foreign) = &mut self.kind {
            let piece = foreign.reader.glimpse(nanos);
            foreign.add(piece, &mut growth);
        }
        growth
    }

    /// Reads on, as far as whole records lie within the first `limit` bytes. Another program's log has no limit.
    pub fn advance(&mut self, limit: u64) -> Result<Growth> {
        let mut growth = Growth::new();
        match &mut self.kind {
            Kind::Own(own) => growth = own.advance(limit)?,
            Kind::Foreign(foreign) => while foreign.grow(&mut growth) {},
        }
        self.collect_warnings();
        Ok(growth)
    }

    /// As [`Self::advance`], but stops after a few megabytes of rows. Also returns whether it did.
    pub fn advance_a_piece(&mut self, limit: u64) -> Result<(Growth, bool)> {
        let (mut growth, is_more);
        match &mut self.kind {
            Kind::Own(own) => (growth, is_more) = own.advance_a_piece(limit)?,
            Kind::Foreign(foreign) => {
                growth = Growth::new();
                is_more = foreign.grow(&mut growth);
            }
        }
        self.collect_warnings();
        Ok((growth, is_more))
    }

    /// Gives `each` all rows that are left, in the file's order, holding only a piece of them at a time.
    pub fn read_all(&mut self, mut each: impl FnMut(LayerSpec, Vec<Sample>) -> Result<()>) -> Result<()> {
        let length = if let Kind::Own(own) = &self.kind { own.length()? } else { u64::MAX };
        loop {
            let (growth, is_more) = self.advance_a_piece(length)?;
            growth.into_values().try_for_each(|(spec, samples)| each(spec, samples))?;
            if !is_more {
                return Ok(());
            }
        }
    }

    fn collect_warnings(&mut self) {
        match &mut self.kind {
            Kind::Own(own) => self.warnings.append(&mut own.warnings),
            Kind::Foreign(foreign) => self.warnings.extend(foreign.reader.take_warnings()),
        }
    }

    pub(crate) fn is_foreign(&self) -> bool {
        matches!(self.kind, Kind::Foreign(_))
    }

    /// Passes over the rows of all other layers.
    pub(crate) fn keep_to(&mut self, key: &LayerKey) {
        self.ask_for(key);
        match &mut self.kind {
            Kind::Own(own) => own.only = Some(key.clone()),
            Kind::Foreign(foreign) => foreign.only = Some(key.clone()),
        }
    }

    /// The length that holds whole records, and whether it is neither being written nor cut short.
    pub(crate) fn extent(&self) -> (u64, bool) {
        match &self.kind {
            Kind::Own(own) => (own.offset, own.finished),
            Kind::Foreign(foreign) => (foreign.reader.bytes(), foreign.reader.is_whole()),
        }
    }
}
