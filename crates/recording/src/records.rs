//! MCAP records as bytes. The `mcap` crate's writer can neither go on with a file nor leave one chunk uncompressed.

use std::collections::BTreeMap;

use canvas_model::Time;
use mcap::records::{Record, op};

/// A record's opcode and length.
pub(crate) const HEAD: usize = 9;
const SAMPLE: usize = 16 << 10;

/// The `mcap` crate takes the room for a string before it looks whether the record holds it.
pub(crate) fn parse(opcode: u8, body: &[u8]) -> Result<Record<'_>, Box<dyn std::error::Error>> {
    check_strings(opcode, body).ok_or("a string runs past the end of its record")?;
    Ok(mcap::parse_record(opcode, body)?)
}

fn check_strings(opcode: u8, body: &[u8]) -> Option<()> {
    fn sized<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
        rest.split_off(..length as usize)
    }
    let (start, strings, has_map) = match opcode {
        op::HEADER => (0, 2, false),
        op::METADATA => (0, 1, true),
        op::CHANNEL => (4, 2, true),
        op::CHUNK => (28, 1, false),
        _ => return Some(()),
    };
    let mut rest = body.get(start..)?;
    (0..strings).try_for_each(|_| sized(&mut rest).map(drop))?;
    let mut map = if has_map { sized(&mut rest)? } else { &[] };
    while !map.is_empty() {
        let (_key, _value) = (sized(&mut map)?, sized(&mut map)?);
    }
    Some(())
}

/// A record's body, field by field.
#[derive(Default)]
pub(crate) struct Fields(Vec<u8>);

impl Fields {
    pub fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.extend_from_slice(bytes.as_ref());
        self
    }

    pub fn u16(self, number: u16) -> Self {
        self.raw(number.to_le_bytes())
    }

    pub fn u32(self, number: u32) -> Self {
        self.raw(number.to_le_bytes())
    }

    pub fn u64(self, number: u64) -> Self {
        self.raw(number.to_le_bytes())
    }

    /// A string, or the bytes of a list or a map.
    pub fn sized(self, bytes: impl AsRef<[u8]>) -> Self {
        self.u32(bytes.as_ref().len() as u32).raw(bytes)
    }

    pub fn texts(self, map: &[(&str, String)]) -> Self {
        self.sized(map.iter().fold(Self::default(), |all, (key, value)| all.sized(key).sized(value)).0)
    }

    pub fn by_channel(self, map: &BTreeMap<u16, u64>) -> Self {
        self.sized(map.iter().fold(Self::default(), |all, (channel, number)| all.u16(*channel).u64(*number)).0)
    }

    pub fn record(self, opcode: u8) -> Vec<u8> {
        self.record_before(opcode, 0)
    }

    /// The start of a record whose last `rest` bytes are written separately.
    fn record_before(self, opcode: u8, rest: usize) -> Vec<u8> {
        Self::default().raw([opcode]).u64((self.0.len() + rest) as u64).raw(self.0).0
    }
}

/// Messages that will be one chunk.
#[derive(Default)]
pub(crate) struct Chunk {
    pub records: Vec<u8>,
    /// For each channel, its messages' times and offsets.
    indexes: BTreeMap<u16, Vec<u8>>,
    times: Option<(u64, u64)>,
}

impl Chunk {
    /// Adds a message whose data `encode` appends, unless that fails.
    pub fn add<E>(
        &mut self,
        channel: u16,
        Time { step, nanos }: Time,
        encode: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (start, time) = (self.records.len(), nanos.to_le_bytes());
        let head: [&[u8]; 6] = [&[op::MESSAGE], &[0; 8], &channel.to_le_bytes(), &step.to_le_bytes(), &time, &time];
        head.into_iter().for_each(|field| self.records.extend_from_slice(field));
        encode(&mut self.records).inspect_err(|_| self.records.truncate(start))?;
        let length = (self.records.len() - start - HEAD) as u64;
        self.records[start + 1..start + HEAD].copy_from_slice(&length.to_le_bytes());
        self.indexes.entry(channel).or_default().extend_from_slice([time, (start as u64).to_le_bytes()].as_flattened());
        self.times = Some(self.times.map_or((nanos, nanos), |(first, last)| (first.min(nanos), last.max(nanos))));
        Ok(())
    }

    /// Gives `write` the chunk and its message indexes, in parts.
    pub fn encode(&self, write: impl FnOnce(&[&[u8]]) -> std::io::Result<()>) -> std::io::Result<()> {
        let compressed = is_compressible(&self.records).then(|| zstd::bulk::compress(&self.records, 1)).transpose()?;
        let (compression, body) = compressed.as_ref().map_or(("", &self.records), |body| ("zstd", body));
        let (first, last) = self.times.unwrap_or_default();
        let head = Fields::default().u64(first).u64(last).u64(self.records.len() as u64);
        let head = head.u32(crc32fast::hash(&self.records)).sized(compression).u64(body.len() as u64);
        let index = |(channel, index)| Fields::default().u16(channel).sized(index).record(op::MESSAGE_INDEX);
        let indexes: Vec<_> = self.indexes.iter().map(|(channel, entries)| index((*channel, entries))).collect();
        write(&[&head.record_before(op::CHUNK, body.len()), body, &indexes.concat()])
    }

    /// Keeps up to `capacity` bytes for the next chunk.
    pub fn clear(&mut self, capacity: usize) {
        self.records.clear();
        self.records.shrink_to(capacity);
        self.indexes.clear();
        self.times = None;
    }
}

/// Whether a sample shrinks by a quarter. A camera's noise does not, and compressing it would be most of the work.
fn is_compressible(bytes: &[u8]) -> bool {
    let shrinks = |start: usize| {
        zstd::bulk::compress(&bytes[start..start + SAMPLE], 1).is_ok_and(|small| small.len() < SAMPLE * 3 / 4)
    };
    bytes.len() < 8 * SAMPLE || [1, 3, 5].into_iter().any(|sixth| shrinks(bytes.len() / 6 * sixth))
}
