//! A recording's index is made from the file when it ends, so that a writer's memory does not grow with its length.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufWriter, Seek, SeekFrom, Write},
};

use canvas_system::files::FileExt;
use mcap::records::op;

use crate::{
    PROFILE,
    records::{Fields, HEAD},
};

/// Holds all of a chunk's fields, and a message index's first two.
const PEEK: usize = 64;

/// A record in the data section.
pub(crate) struct Found {
    pub opcode: u8,
    pub start: u64,
    pub end: u64,
    peek: [u8; PEEK],
}

impl Found {
    /// The little-endian number at this offset in the body.
    fn number(&self, offset: usize, width: usize) -> u64 {
        self.peek[HEAD + offset..][..width].iter().rfold(0, |number, byte| number << 8 | u64::from(*byte))
    }

    pub fn read(&self, file: &File) -> io::Result<Vec<u8>> {
        let mut record = vec![0; (self.end - self.start) as usize];
        file.read_exact_at(&mut record, self.start).map(|()| record)
    }
}

/// The data section's whole records within the first `length` bytes.
pub(crate) fn records(file: &File, length: u64) -> impl Iterator<Item = io::Result<Found>> {
    let mut start = mcap::MAGIC.len() as u64;
    std::iter::from_fn(move || {
        let mut found = Found { opcode: 0, start, end: 0, peek: [0; PEEK] };
        let known = length.saturating_sub(start).min(PEEK as u64) as usize;
        if let Err(error) = file.read_exact_at(&mut found.peek[..known], start) {
            start = length;
            return Some(Err(error));
        }
        let [opcode, size @ ..] = *found.peek.first_chunk::<HEAD>()?;
        start = start.saturating_add(HEAD as u64).saturating_add(u64::from_le_bytes(size));
        (start <= length && !matches!(opcode, 0 | op::DATA_END)).then_some(Ok(Found { opcode, end: start, ..found }))
    })
}

/// Ends a file whose data is `length` bytes, and returns its new length.
pub(crate) fn write(file: &File, length: u64) -> io::Result<u64> {
    file.set_len(length)?;
    let mut out = BufWriter::new(file);
    out.seek(SeekFrom::Start(length))?;
    out.write_all(&Fields::default().u32(0).record(op::DATA_END))?;
    let summary_start = out.stream_position()?;

    let (mut channels, mut metadata, mut counts) = (Vec::new(), Vec::new(), BTreeMap::new());
    let (mut chunks, mut first, mut last) = (0, u64::MAX, 0);
    let mut all = records(file, length).peekable();
    while let Some(record) = all.next().transpose()? {
        let place = |fields: Fields| fields.u64(record.start).u64(record.end - record.start);
        match record.opcode {
            op::CHANNEL => channels.push(record.read(file)?),
            op::METADATA => metadata.extend(place(Fields::default()).sized(PROFILE).record(op::METADATA_INDEX)),
            op::CHUNK => {
                let (mut offsets, mut end) = (BTreeMap::new(), record.end);
                while let Some(Ok(index)) = all.next_if(|next| matches!(next, Ok(r) if r.opcode == op::MESSAGE_INDEX)) {
                    let channel = index.number(0, 2) as u16;
                    *counts.entry(channel).or_default() += index.number(2, 4) / 16;
                    offsets.insert(channel, index.start);
                    end = index.end;
                }
                let (from, to) = (record.number(0, 8), record.number(8, 8));
                (chunks, first, last) = (chunks + 1, first.min(from), last.max(to));
                let compression = if record.number(28, 4) == 0 { "" } else { "zstd" };
                let index = place(Fields::default().u64(from).u64(to)).by_channel(&offsets).u64(end - record.end);
                let index = index.sized(compression).u64(record.number(32 + compression.len(), 8));
                out.write_all(&index.u64(record.number(16, 8)).record(op::CHUNK_INDEX))?;
            }
            _ => {}
        }
    }

    let statistics = Fields::default().u64(counts.values().sum()).u16(0).u32(channels.len() as u32).u32(0).u32(1);
    let statistics = statistics.u32(chunks).u64(first.min(last)).u64(last).by_channel(&counts).record(op::STATISTICS);
    let (mut offsets, mut start) = (Vec::new(), summary_start);
    // The chunk indexes are written already.
    for (opcode, group) in [
        (op::CHUNK_INDEX, Vec::new()),
        (op::CHANNEL, channels.concat()),
        (op::METADATA_INDEX, metadata),
        (op::STATISTICS, statistics),
    ] {
        out.write_all(&group)?;
        let end = out.stream_position()?;
        if end > start {
            offsets.extend(Fields::default().raw([opcode]).u64(start).u64(end - start).record(op::SUMMARY_OFFSET));
        }
        start = end;
    }
    let footer = Fields::default().u64(summary_start).u64(start).u32(0).record(op::FOOTER);
    out.write_all(&[&offsets, &footer, mcap::MAGIC].concat())?;
    out.stream_position()
}
