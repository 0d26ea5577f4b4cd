//! LAZ: chunks of compressed points, unpacked in parallel. The `laz` crate trusts sizes, so each is checked first.

use std::{
    io::Cursor,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc,
    thread,
};

use laz::{
    LazItem, LazItemRecordBuilder, LazItemType, LazVlr,
    laszip::ChunkTable,
    record::{LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor},
};

use super::{
    fields::extra_bytes,
    header::{Header, unsigned},
};
use crate::{
    error::{Result, ensure, fault},
    sketch::{POINTS_PER_STRETCH, STRETCHES},
    slab::Slab,
};

/// Each extra byte costs its decoder some kilobytes.
const MOST_RECORD_BYTES: usize = 1024;
/// Scans pack 5 to 15 times, and regular grids a few hundred.
const MOST_RATIO: u64 = 1000;
const LEAST_LIMIT_BYTES: u64 = 256 << 20;
/// Bound the number of chunks, since each sets up a decoder. Real ones average many kilobytes.
const FREE_CHUNKS: u64 = 4096;
const BYTES_PER_CHUNK: u64 = 256;
/// For each thread.
const CHUNKS_AHEAD: usize = 4;
/// Enough for the usual chunk of 50,000 points. Room for a larger one grows as it is unpacked.
const POINTS_PER_STEP: usize = 1 << 16;
/// The first compressor, from before chunks.
const POINTWISE: u64 = 1;

struct Chunk {
    /// In the file.
    start: u64,
    /// In the data.
    bytes: Range<u64>,
    points: usize,
}

pub struct Chunks<'a> {
    data: &'a Slab,
    chunks: Vec<Chunk>,
    /// Only so many of each chunk's points are unpacked.
    most_points: usize,
    items: Vec<LazItem>,
    record_bytes: usize,
    is_chunked: bool,
}

impl<'a> Chunks<'a> {
    /// `data` is the rest of the file from byte `start`, where its points begin.
    pub fn find(header: &Header, data: &'a Slab, start: u64) -> Result<Self> {
        let record = (header.record(LazVlr::USER_ID, LazVlr::RECORD_ID))
            .ok_or_else(|| fault!("byte 104: the points are compressed, but no LASzip record says how"))?;
        let description =
            LazVlr::from_buffer(record).map_err(|error| fault!("the LASzip record is damaged: {error}"))?;
        let Header { record_bytes, points, format, .. } = *header;
        ensure!(
            record_bytes <= MOST_RECORD_BYTES,
            "byte 105: a compressed point may have {MOST_RECORD_BYTES} bytes, not {record_bytes}"
        );
        let shape = |items: &[LazItem]| items.iter().map(|item| (item.item_type(), item.size())).collect::<Vec<_>>();
        let usual = LazItemRecordBuilder::default_for_point_format_id(format, extra_bytes(header)? as u16);
        ensure!(
            usual.is_ok_and(|usual| shape(&usual) == shape(description.items())),
            "the LASzip record does not describe a point of format {format} and {record_bytes} bytes"
        );
        let limit = data.len().saturating_mul(MOST_RATIO).max(LEAST_LIMIT_BYTES);
        ensure!(
            points.saturating_mul(record_bytes as u64) <= limit,
            "byte {start}: the header declares {points} points, too many for {} compressed bytes",
            data.len()
        );
        let is_chunked = unsigned(&record[..2]) != POINTWISE;
        let chunks = match is_chunked {
            true => listed_chunks(header, &description, data, start)?,
            false => vec![Chunk { start, bytes: 0..data.len(), points: points as usize }],
        };
        Ok(Self { data, chunks, most_points: usize::MAX, items: description.items().clone(), record_bytes, is_chunked })
    }

    /// The first points of some of the chunks. Each sets up a decoder, so they are fewer than other files' stretches.
    pub fn sketched(self) -> Result<Self> {
        ensure!(self.is_chunked, "one stream of points has no sketch");
        let step = self.chunks.len().div_ceil(STRETCHES as usize / 2);
        let chunks = self.chunks.into_iter().step_by(step).collect();
        Ok(Self { chunks, most_points: 2 * POINTS_PER_STRETCH as usize, ..self })
    }

    /// Hands each chunk's records to `keep` in order, while threads take the later chunks in turn.
    pub fn unpack(&self, mut keep: impl FnMut(&[u8])) -> Result<()> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(self.chunks.len());
        thread::scope(|scope| {
            let start = |first: usize| {
                let (sender, receiver) = mpsc::sync_channel(CHUNKS_AHEAD);
                let mut own = self.chunks[first..].iter().step_by(threads);
                scope.spawn(move || own.try_for_each(|chunk| sender.send(self.unpack_one(chunk))));
                receiver
            };
            let receivers: Vec<_> = (0..threads).map(start).collect();
            for receiver in receivers.iter().cycle().take(self.chunks.len()) {
                keep(&receiver.recv().expect("each thread sends all of its chunks")?);
            }
            Ok(())
        })
    }

    fn unpack_one(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        let attempt = || {
            let (bytes, points) = (self.data.read(chunk.bytes.clone())?, chunk.points.min(self.most_points));
            if self.items[0].item_type() == LazItemType::Point14 {
                self.check_layers(chunk, &bytes)?;
                return self.records(&mut LayeredPointRecordDecompressor::new(Cursor::new(&*bytes)), points);
            }
            let mut decoder = SequentialPointRecordDecompressor::new(&*bytes);
            let records = self.records(&mut decoder, points)?;
            // There is no checksum, but a decoder that has gone astray seldom ends where the chunk does.
            ensure!(
                !self.is_chunked || points < chunk.points || decoder.get().is_empty(),
                "it is damaged, or holds more than that"
            );
            Ok(records)
        };
        let outcome = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| Err(fault!("it is damaged")));
        outcome.map_err(|fault| fault.at(format_args!("byte {}: a chunk of {} points", chunk.start, chunk.points)))
    }

    fn records<R>(&self, decoder: &mut impl RecordDecompressor<R>, points: usize) -> Result<Vec<u8>> {
        decoder.set_fields_from(&self.items).map_err(|error| fault!("{error}"))?;
        let (mut records, size) = (Vec::new(), points * self.record_bytes);
        while records.len() < size {
            let done = records.len();
            records.resize(size.min(done + POINTS_PER_STEP * self.record_bytes), 0);
            decoder.decompress_many(&mut records[done..]).map_err(|_| fault!("it is damaged or cut short"))?;
        }
        Ok(records)
    }

    /// A layered chunk has its first point, the number of its points, each layer's size, then the layers.
    fn check_layers(&self, chunk: &Chunk, bytes: &[u8]) -> Result<()> {
        let layers = self.items.iter().map(|item| match item.item_type() {
            LazItemType::Point14 => 9,
            LazItemType::RGBNIR14 => 2,
            LazItemType::Byte14(count) => usize::from(count),
            _ => 1,
        });
        let end = self.record_bytes + 4 * (1 + layers.sum::<usize>());
        let mut numbers = bytes.get(self.record_bytes..end).unwrap_or_default().chunks(4).map(unsigned);
        let points = numbers.next().ok_or_else(|| fault!("it is cut short"))?;
        ensure!(points == chunk.points as u64, "it says that it holds {points}");
        ensure!(numbers.sum::<u64>() <= (bytes.len() - end) as u64, "its layers are longer than it is");
        Ok(())
    }
}

fn listed_chunks(header: &Header, description: &LazVlr, data: &Slab, start: u64) -> Result<Vec<Chunk>> {
    let end = start + data.len();
    ensure!(data.len() >= 16, "byte {end}: the file is cut short");
    // A writer that cannot seek puts the table's place at the end of the file instead.
    let [first, last] = [0, data.len() - 8].map(|at| data.read(at..at + 8).map(|bytes| unsigned(&bytes)));
    let place = Some(first?).filter(|place| *place != u64::MAX).unwrap_or(last?);
    ensure!(place >= start + 8, "byte {start}: the file was not finished: it has no chunk table");
    ensure!(place <= end - 8, "byte {end}: the file is cut short: its chunk table is at byte {place}");
    let (mut packed, table) = (8..place - start, data.read(place - start..u64::MAX)?);
    let damaged = || fault!("byte {place}: the chunk table is damaged or cut short");
    if unsigned(&table[4..8]) > FREE_CHUNKS + (packed.end - packed.start) / BYTES_PER_CHUNK {
        return Err(damaged());
    }
    let is_variable = description.uses_variable_size_chunks();
    let table = catch_unwind(|| ChunkTable::read(&mut Cursor::new(&*table), is_variable).ok());

    let (mut chunks, mut left) = (Vec::new(), header.points);
    for entry in &table.ok().flatten().ok_or_else(damaged)? {
        let (start, bytes) = (start + packed.start, packed.start..packed.start.saturating_add(entry.byte_count));
        packed.start = Some(bytes.end).filter(|end| *end <= packed.end).ok_or_else(damaged)?;
        let points = if is_variable { entry.point_count } else { left.min(description.chunk_size().into()) };
        ensure!(
            points <= left && (is_variable || points > 0 || entry.byte_count < header.record_bytes as u64),
            "byte {start}: the chunks hold more than the {} points that the header declares",
            header.points
        );
        left -= points;
        chunks.extend((points > 0).then_some(Chunk { start, bytes, points: points as usize }));
    }
    let declared = header.points;
    ensure!(left == 0, "byte {place}: the header declares {declared} points, but the chunks hold {}", declared - left);
    Ok(chunks)
}
