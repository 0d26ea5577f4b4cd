//! A stretch of a file that is read in any order, and need not fit in memory.

use std::{borrow::Cow, fs::File, ops::Range};

use canvas_system::files::FileExt;

use crate::error::{Result, fault};

pub(crate) enum Slab {
    Held(Vec<u8>),
    InFile(File, Range<u64>),
}

impl Slab {
    pub fn len(&self) -> u64 {
        match self {
            Self::Held(bytes) => bytes.len() as u64,
            Self::InFile(_, range) => range.end - range.start,
        }
    }

    /// As much of `range` as it has.
    pub fn read(&self, range: Range<u64>) -> Result<Cow<'_, [u8]>> {
        let [start, end] = [range.start, range.end.max(range.start)].map(|place| place.min(self.len()));
        match self {
            Self::Held(bytes) => Ok(bytes[start as usize..end as usize].into()),
            Self::InFile(file, whole) => {
                let mut bytes = vec![0; (end - start) as usize];
                let read = file.read_exact_at(&mut bytes, whole.start + start);
                read.map_err(|error| fault!("the file could not be read, or shrank meanwhile: {error}"))?;
                Ok(bytes.into())
            }
        }
    }
}
