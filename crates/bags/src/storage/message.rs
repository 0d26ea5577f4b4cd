use std::{ops::Range, sync::Arc};

use canvas_model::limits;

use super::{mcap, sqlite::Database};
use crate::{Result, schema::Value, topic::Topic};

/// The start of a message that is this long holds its stamp, its frame and its format.
pub(crate) const HEAD_BYTES: usize = 1024;

/// How much of a topic's messages to fetch with their block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    Nothing,
    Head,
    Whole,
}

/// A part of a buffer that others may share.
pub(crate) struct Bytes(pub Arc<Vec<u8>>, pub Range<usize>);

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        let all = 0..bytes.len();
        Self(Arc::new(bytes), all)
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        self.0.get(self.1.clone()).unwrap_or_default()
    }
}

/// Where a message lies. It can be read from any thread.
#[derive(Clone)]
pub(crate) enum Spot {
    Plain { file: Arc<mcap::Source>, start: u64, length: u32 },
    Packed { file: Arc<mcap::Source>, chunk: u64, start: u32, length: u32 },
    Row { database: Arc<Database>, id: i64 },
}

impl Spot {
    /// Gives `with` the whole message's value.
    pub fn decode<T>(&self, topic: &Topic, with: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        let bytes = match *self {
            Self::Plain { ref file, start, length } => file.read(start, length.into())?.into(),
            Self::Packed { ref file, chunk, start, length } => {
                Bytes(file.unpacked(chunk)?, start as usize..start as usize + length as usize)
            }
            Self::Row { ref database, id } => Bytes::from(database.message(id)?),
        };
        topic.decode(&bytes, true, with)
    }
}

pub(crate) struct Message {
    pub topic: Arc<Topic>,
    /// When it was recorded, in nanoseconds.
    pub log: u64,
    pub spot: Spot,
    /// Of the whole message.
    pub length: usize,
    bytes: Bytes,
}

impl Message {
    pub(super) fn new(topic: Arc<Topic>, log: u64, spot: Spot, length: usize, bytes: Bytes) -> Self {
        Self { topic, log: log.min(limits::NANOS), spot, length, bytes }
    }

    /// Gives `with` the whole message's value, fetching the rest of it if need be.
    pub fn decode<T>(&self, with: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
        match self.bytes.len() == self.length {
            true => self.topic.decode(&self.bytes, true, with),
            false => self.spot.decode(&self.topic, with),
        }
    }

    /// Gives `with` at least the message's first fields, and whether they are all of them.
    pub fn peek<T>(&self, with: impl FnOnce(&Value, bool) -> Result<T>) -> Result<T> {
        if self.length <= HEAD_BYTES || self.topic.encoding == "json" || self.topic.is_packed(&self.bytes) {
            return self.decode(|value| with(value, true));
        }
        // ROS puts the bulk last, so its head will do. Protobuf may not, but steps over the bulk at no cost.
        let is_whole = self.topic.encoding == "protobuf" && self.bytes.len() == self.length;
        let bytes = if is_whole { &self.bytes } else { &self.bytes[..HEAD_BYTES.min(self.bytes.len())] };
        self.topic.decode(bytes, is_whole, |value| with(value, is_whole))
    }
}
