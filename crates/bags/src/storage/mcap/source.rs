//! An MCAP file's bytes and chunks. The `mcap` crate's readers can neither step over messages nor save a cut chunk.

use std::{
    collections::VecDeque,
    fs::File,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use canvas_system::files::FileExt;

use crate::{Result, cursor::Cursor, storage::unpack};

/// A record's opcode and length.
pub(super) const RECORD_HEAD: u64 = 9;
/// A message's channel, sequence number and two times.
pub(super) const MESSAGE_HEAD: u64 = 22;
/// Holds a chunk's fields.
pub(super) const CHUNK_HEAD: u64 = 128;
const WINDOW: u64 = 8 << 10;
const CACHE_BYTES: usize = 64 << 20;
const CACHED_CHUNKS: usize = 64;

/// The chunks that were last unpacked, of any file, newest first.
static CACHE: Mutex<VecDeque<(Weak<Source>, u64, Arc<Vec<u8>>)>> = Mutex::new(VecDeque::new());

pub(crate) struct Source {
    file: File,
    pub(super) length: u64,
}

/// The opcode and the length of the body.
pub(super) fn record_head(cursor: &mut Cursor) -> Result<(u8, u64)> {
    Ok((cursor.number(1)? as u8, cursor.u64()?))
}

/// Each whole record's opcode and body, and where the body starts.
pub(super) fn records(bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8], usize)> {
    let mut cursor = Cursor::new(bytes);
    std::iter::from_fn(move || {
        let (opcode, length) = record_head(&mut cursor).ok().filter(|(opcode, _)| *opcode != 0)?;
        let start = cursor.at;
        Some((opcode, cursor.take(length as usize).ok()?, start))
    })
}

pub(super) struct ChunkHead {
    pub times: (u64, u64),
    pub compression: String,
    /// Where in the file its records lie, as far as the file goes.
    pub data: (u64, u64),
    pub is_cut: bool,
    /// Unpacked, as it states.
    pub size: u64,
    checksum: u32,
}

impl ChunkHead {
    /// Of the record at `start`, whose first bytes are `bytes`.
    pub fn parse(bytes: &[u8], start: u64, file_length: u64) -> Result<Self> {
        let mut cursor = Cursor::new(bytes);
        let (opcode, length) = record_head(&mut cursor)?;
        let (times, size, checksum) = ((cursor.u64()?, cursor.u64()?), cursor.u64()?, cursor.number(4)? as u32);
        let (compression, packed) = (cursor.text()?, cursor.u64()?);
        let (first, end) = (start + cursor.at as u64, (start + RECORD_HEAD).saturating_add(length));
        let is_cut = end > file_length;
        if opcode != mcap::records::op::CHUNK || (!is_cut && first.saturating_add(packed) > end) {
            return Err("its header is damaged".into());
        }
        let data = (first, first.saturating_add(packed).min(file_length));
        Ok(Self { times, compression, data, is_cut, size, checksum })
    }
}

impl Source {
    pub(super) fn new(file: File) -> Result<Self> {
        Ok(Self { length: file.metadata().map_err(|error| error.to_string())?.len(), file })
    }

    /// Up to `count` bytes, fewer where the file ends.
    pub fn read(&self, start: u64, count: u64) -> Result<Vec<u8>> {
        let count = count.min(self.length.saturating_sub(start));
        if count > unpack::LARGEST {
            return Err(format!("byte {start}: a record is larger than the limit of 1 GiB"));
        }
        let mut bytes = vec![0; count as usize];
        self.file.read_exact_at(&mut bytes, start).map_err(|error| format!("byte {start}: {error}"))?;
        Ok(bytes)
    }

    pub(super) fn chunk_head(&self, start: u64) -> Result<ChunkHead> {
        ChunkHead::parse(&self.read(start, CHUNK_HEAD)?, start, self.length).map_err(|cause| damaged(start, &cause))
    }

    /// The records of the chunk at `start`. Of one that is cut short, those before the cut.
    pub fn unpacked(self: &Arc<Self>, start: u64) -> Result<Arc<Vec<u8>>> {
        let lock = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
        let known = {
            let mut cache = lock();
            let index = cache.iter().position(|(file, at, _)| *at == start && file.as_ptr() == Arc::as_ptr(self));
            index.and_then(|index| cache.remove(index))
        };
        let bytes = known.map_or_else(|| self.unpack(start).map(Arc::new), |(.., bytes)| Ok(bytes))?;
        let (mut cache, mut before) = (lock(), 0);
        cache.push_front((Arc::downgrade(self), start, bytes.clone()));
        cache.retain(|(file, _, bytes)| {
            let fits = before < CACHE_BYTES;
            before += bytes.len();
            fits && file.strong_count() > 0
        });
        cache.truncate(CACHED_CHUNKS);
        Ok(bytes)
    }

    fn unpack(&self, start: u64) -> Result<Vec<u8>> {
        let ChunkHead { compression, data: (first, end), is_cut, size, checksum, .. } = self.chunk_head(start)?;
        let packed = self.read(first, end.saturating_sub(first))?;
        let bytes = match compression.as_str() {
            "" => packed,
            _ => {
                unpack::leading(&compression, &packed, (!is_cut).then_some(size))
                    .map_err(|cause| damaged(start, &cause))?
                    .0
            }
        };
        match () {
            _ if is_cut => Ok(bytes),
            _ if bytes.len() as u64 != size => Err(damaged(start, "it does not unpack to its stated size")),
            _ if checksum != 0 && crc32fast::hash(&bytes) != checksum => Err(damaged(start, "it fails its checksum")),
            _ => Ok(bytes),
        }
    }
}

pub(super) fn damaged(start: u64, cause: &str) -> String {
    format!("byte {start}: a chunk cannot be read: {cause}")
}

/// Reads ahead a little, so that small records in a row take one read.
#[derive(Default)]
pub(super) struct Window {
    start: u64,
    bytes: Vec<u8>,
    /// How many bytes it has read.
    pub work: u64,
}

impl Window {
    /// Up to `count` bytes, fewer where the file ends.
    pub fn get(&mut self, source: &Source, start: u64, count: u64) -> Result<&[u8]> {
        if start < self.start || start.saturating_add(count) > self.start + self.bytes.len() as u64 {
            (self.start, self.bytes) = (start, source.read(start, count.max(WINDOW))?);
            self.work += self.bytes.len() as u64;
        }
        let rest = &self.bytes[(start - self.start) as usize..];
        Ok(&rest[..rest.len().min(count as usize)])
    }
}
