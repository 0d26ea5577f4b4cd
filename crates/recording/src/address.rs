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

    /// With its step.
    pub(crate) fn read(&self) -> Result<(u32, LayerData)> {
        match &self.0 {
            Place::Own(row) => row.read(),
            Place::Foreign(log, row) => Ok((0, row.read().map_err(|cause| RecordingError::new(log, cause))?)),
        }
    }
}
