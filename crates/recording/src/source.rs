//! MCAP records at a known offset. No length in the file is trusted before it is compared with the file's own.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use canvas_model::{LayerData, limits};
use canvas_system::files::{FileExt, identity, identity_at};
use mcap::records::{Record, op};

use crate::{RecordingError, Result, records::parse};

const RECORD_HEAD: u64 = 9;
const LARGEST_CHUNK: u64 = 2 * limits::ROW_BYTES as u64;

#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    file: File,
    /// Tells open files apart in caches.
    serial: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub opcode: u8,
    pub start: u64,
    pub end: u64,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let fail = |error| RecordingError::new(path, error);
        if !std::fs::metadata(path).map_err(fail)?.is_file() {
            return Err(RecordingError::new(path, "not a regular file"));
        }
        let file = File::open(path).map_err(fail)?;
        let mut magic = [0; 8];
        let source = Self { path: path.into(), file, serial: SERIAL.fetch_add(1, Ordering::Relaxed) };
        if source.length()? == 0 {
            return Err(RecordingError::new(path, "the file is empty"));
        }
        if source.file.read_exact_at(&mut magic, 0).is_err() || magic != mcap::MAGIC {
            return Err(source.damage(0, "this is not an MCAP file"));
        }
        Ok(source)
    }

    pub fn length(&self) -> Result<u64> {
        Ok(self.file.metadata().map_err(|error| RecordingError::new(&self.path, error))?.len())
    }

    /// The bytes that lead up to `offset`: enough to hold a chunk's times, and so to tell one history from another.
    pub fn before(&self, offset: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; offset.min(1024) as usize];
        let start = offset - bytes.len() as u64;
        self.file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
    }

    /// Another file now has its path.
    pub fn is_replaced(&self) -> bool {
        matches!((identity(&self.file), identity_at(&self.path)), (Ok(a), Ok(b)) if a != b)
    }

    pub fn damage(&self, offset: u64, cause: impl std::fmt::Display) -> RecordingError {
        RecordingError::new(&self.path, format!("byte {offset}: {cause}"))
    }

    /// The record that starts at `start`, if all of it lies before `limit`.
    pub fn span(&self, start: u64, limit: u64) -> Result<Option<Span>> {
        if start + RECORD_HEAD > limit {
            return Ok(None);
        }
        let mut head = [0; RECORD_HEAD as usize];
        self.file.read_exact_at(&mut head, start).map_err(|error| self.damage(start, error))?;
        let [opcode, length @ ..] = head;
        let end = (start + RECORD_HEAD).saturating_add(u64::from_le_bytes(length));
        // A power cut can leave zeros where the tail should be.
        Ok((end <= limit && opcode != 0).then_some(Span { opcode, start, end }))
    }

    pub fn ends_with_magic(&self, length: u64) -> bool {
        let mut magic = [0; 8];
        length > 16 && self.file.read_exact_at(&mut magic, length - 8).is_ok() && magic == mcap::MAGIC
    }

    /// Calls `each` with the record, or with each record inside it if it is a chunk.
    pub fn visit(&self, span: Span, mut each: impl FnMut(Record) -> std::result::Result<(), String>) -> Result<()> {
        let mut attempt = || -> std::result::Result<(), Box<dyn std::error::Error>> {
            let mut body = vec![0; (span.end - span.start - RECORD_HEAD) as usize];
            self.file.read_exact_at(&mut body, span.start + RECORD_HEAD)?;
            let (header, data) = match parse(span.opcode, &body)? {
                Record::Chunk { header, data } => (header, data),
                other => return Ok(each(other)?),
            };
            if header.uncompressed_size > LARGEST_CHUNK {
                return Err(format!("a chunk claims {} bytes", header.uncompressed_size).into());
            }
            let decoder: Box<dyn Read> = match header.compression.as_str() {
                "" => Box::new(&*data),
                "zstd" => Box::new(zstd::Decoder::with_buffer(&*data)?),
                "lz4" => Box::new(lz4::Decoder::new(&*data)?),
                other => return Err(format!("a chunk has the unknown compression {other:?}").into()),
            };
            let mut records = Vec::new();
            let whole = decoder.take(header.uncompressed_size).read_to_end(&mut records).is_ok();
            if !whole || (header.uncompressed_crc != 0 && crc32fast::hash(&records) != header.uncompressed_crc) {
                return Err("a chunk is damaged: it fails its checksum".into());
            }
            let mut rest = records.as_slice();
            while let Some(([opcode, length @ ..], tail)) = rest.split_first_chunk::<9>() {
                let length = u64::from_le_bytes(*length) as usize;
                let (body, tail) = tail.split_at_checked(length).ok_or("a record runs past the end of its chunk")?;
                if matches!(*opcode, op::CHANNEL | op::MESSAGE) {
                    each(parse(*opcode, body)?)?;
                }
                rest = tail;
            }
            Ok(())
        };
        attempt().map_err(|cause| self.damage(span.start, cause))
    }
}

pub(crate) fn decode(data: &[u8]) -> std::result::Result<LayerData, String> {
    let data: LayerData = rmp_serde::from_slice(data).map_err(|error| format!("a row is damaged: {error}"))?;
    data.check().map_err(|refusal| format!("a {} row is damaged: {refusal}", data.kind().name()))?;
    Ok(data)
}

/// Where a bulky row of one of our own recordings lies.
#[derive(Clone, Debug)]
pub(crate) struct ChunkRow {
    pub source: Arc<Source>,
    pub span: Span,
    pub channel: u16,
    /// Which of the channel's messages in the chunk this is.
    pub ordinal: usize,
}

impl ChunkRow {
    /// Differs between any two rows of any open recordings.
    pub fn id(&self) -> (u64, u64, u16, usize) {
        (self.source.serial, self.span.start, self.channel, self.ordinal)
    }

    /// The size and the checksum of what its chunk unpacks to, unless it has no checksum.
    pub fn seal(&self) -> Result<Option<(u64, u32)>> {
        if self.span.opcode != op::CHUNK {
            return Ok(None);
        }
        // They follow the chunk's two times.
        let (mut fields, at) = ([0; 12], self.span.start + RECORD_HEAD + 16);
        self.source.file.read_exact_at(&mut fields, at).map_err(|error| self.source.damage(at, error))?;
        let [size @ .., a, b, c, d] = fields;
        Ok(Some((u64::from_le_bytes(size), u32::from_le_bytes([a, b, c, d]))).filter(|(_, checksum)| *checksum != 0))
    }

    /// With its step.
    pub fn read(&self) -> Result<(u32, LayerData)> {
        let (mut seen, mut found) = (0, None);
        self.source.visit(self.span, |record| {
            if let Record::Message { header, data } = record
                && header.channel_id == self.channel
            {
                if seen == self.ordinal {
                    found = Some((header.sequence, decode(&data)?));
                }
                seen += 1;
            }
            Ok(())
        })?;
        found.ok_or_else(|| self.source.damage(self.span.start, "the index names a row that the chunk lacks"))
    }
}
