use std::{path::Path, sync::Arc};

use canvas_bags::Stored;
use canvas_model::LayerData;

use crate::{Content, RecordingError, Result, source::ChunkRow};

/// Where a bulky row lies. It can be read from any thread.
#[derive(Clone, Debug)]
pub struct Address(Place);

#[derive(Clone, Debug)]
enum Place {
    Own(ChunkRow),
    Foreign(Arc<Path>, Box<Stored>),
}

/// Tells rows apart by what they hold, in whatever file they lie.
#[derive(Clone, Copy, Debug)]
pub struct Seal {
    /// Of its chunk, unpacked.
    pub bytes: u64,
    pub checksum: u32,
    /// Its channel, and which of that channel's rows in the chunk it is.
    pub place: (u16, u32),
}

impl From<ChunkRow> for Content {
    fn from(row: ChunkRow) -> Self {
        Self::OnDisk(Arc::new(Address(Place::Own(row))))
    }
}

impl Address {
    pub(crate) fn foreign(log: Arc<Path>, row: Stored) -> Self {
        Self(Place::Foreign(log, row.into()))
    }

    /// Differs between any two rows of any open recordings.
    pub fn id(&self) -> impl std::hash::Hash + use<> {
        match &self.0 {
            Place::Own(row) => row.id(),
            Place::Foreign(_, row) => (u64::MAX, row.id(), 0, 0),
        }
    }

    /// What it takes on the disk, where it may be compressed. Of a log's rows that is not known.
    pub fn stored_bytes(&self) -> u64 {
        if let Place::Own(row) = &self.0 { row.span.end - row.span.start } else { 0 }
    }

    /// May wait for the disk, but reads only a few bytes. A log's rows have none.
    pub fn seal(&self) -> Result<Option<Seal>> {
        let Place::Own(row) = &self.0 else { return Ok(None) };
        Ok(row.seal()?.map(|(bytes, checksum)| Seal { bytes, checksum, place: (row.channel, row.ordinal as u32) }))
    }

    /// With its step.
    pub(crate) fn read(&self) -> Result<(u32, LayerData)> {
        match &self.0 {
            Place::Own(row) => row.read(),
            Place::Foreign(log, row) => Ok((0, row.read().map_err(|cause| RecordingError::new(log, cause))?)),
        }
    }
}
