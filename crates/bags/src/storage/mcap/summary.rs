//! The index at the end of an MCAP file. Every part of it is optional.

use mcap::records::op;

use super::{
    Block, LARGEST_PLAIN_CHUNK, McapFile,
    source::{RECORD_HEAD, record_head, records},
};
use crate::{Result, cursor::Cursor, storage::Catalog};

/// The footer and the magic after it.
const TAIL: u64 = RECORD_HEAD + 20 + 8;
/// The summary's checksum covers the tail up to itself.
const UNCHECKED: u64 = 4 + 8;

pub(super) struct Statistics {
    pub messages: u64,
    pub chunks: u64,
    pub times: (u64, u64),
    pub counts: Vec<(u16, u64)>,
}

struct Indexed {
    block: Block,
    times: (u64, u64),
    compression: String,
}

fn by_channel(body: &mut Cursor) -> Result<Vec<(u16, u64)>> {
    let entries = body.sized()?.chunks(10).map(Cursor::new);
    entries.map(|mut entry| Ok((entry.u16()?, entry.u64()?))).collect()
}

fn statistics(mut body: Cursor) -> Result<Statistics> {
    let (messages, _other_counts, chunks) = (body.u64()?, body.take(14)?, body.number(4)?);
    let times = Some((body.u64()?, body.u64()?)).filter(|_| messages > 0).unwrap_or((u64::MAX, 0));
    Ok(Statistics { messages, chunks, times, counts: by_channel(&mut body)? })
}

fn chunk_index(mut body: Cursor) -> Result<Indexed> {
    let (times, start) = ((body.u64()?, body.u64()?), body.u64()?);
    let end = start.saturating_add(body.u64()?);
    let channels = by_channel(&mut body)?.into_iter().map(|(channel, _)| channel).collect();
    let block =
        Block { start, end, is_chunk: true, indexes_end: end.saturating_add(body.u64()?), channels, is_loaded: false };
    Ok(Indexed { block, times, compression: body.text()? })
}

impl McapFile {
    /// Takes the blocks from the summary if it has them all, with their channels. Otherwise they are left to be walked.
    pub(super) fn read_summary(&mut self, catalog: &mut Catalog) -> Result<()> {
        let footer = self.source.length.saturating_sub(TAIL);
        let tail = self.source.read(footer, TAIL)?;
        let mut fields = Cursor::new(&tail);
        if !tail.ends_with(mcap::MAGIC) || record_head(&mut fields) != Ok((op::FOOTER, 20)) {
            return Ok(());
        }
        let (start, _offsets, checksum) = (fields.u64()?, fields.u64()?, fields.number(4)? as u32);
        if start == 0 {
            return Ok(());
        }
        let length =
            footer.checked_sub(start).ok_or_else(|| format!("byte {footer}: it starts past the file's end"))?;
        let summary = self.source.read(start, length + TAIL - UNCHECKED)?;
        if checksum != 0 && crc32fast::hash(&summary) != checksum {
            return Err(format!("byte {start}: it fails its checksum"));
        }
        let mut chunks = Vec::new();
        for (opcode, body, at) in records(&summary[..length as usize]) {
            let misfit = |cause| format!("byte {}: a record is damaged: {cause}", start + at as u64 - RECORD_HEAD);
            match opcode {
                op::SCHEMA | op::CHANNEL => self.declare(opcode, body, catalog).map_err(misfit)?,
                op::CHUNK_INDEX => chunks.push(chunk_index(Cursor::new(body)).map_err(misfit)?),
                op::STATISTICS => self.statistics = Some(statistics(Cursor::new(body)).map_err(misfit)?),
                _ => {}
            }
        }
        chunks.sort_by_key(|chunk| chunk.block.start);
        let starts = chunks.iter().skip(1).map(|next| next.block.start).chain([start]);
        if chunks
            .iter()
            .zip(starts)
            .any(|(Indexed { block, .. }, next)| block.indexes_end > next || block.start == next)
        {
            return Err(format!("byte {start}: the chunks that it names overlap"));
        }
        let is_usable = |Indexed { block, compression, .. }: &Indexed| {
            block.channels.iter().all(|channel| self.channels.contains_key(channel))
                && (!compression.is_empty() || block.end - block.start <= LARGEST_PLAIN_CHUNK)
        };
        let has_chunks = self.statistics.as_ref().is_none_or(|all| all.chunks <= chunks.len() as u64);
        let has_channels = !self.channels.is_empty() && self.awaiting.is_empty();
        if chunks.is_empty() || !(has_channels && has_chunks && chunks.iter().all(is_usable)) {
            return Ok(());
        }
        chunks.sort_by_key(|chunk| chunk.times.0);
        for Indexed { block, times, compression } in chunks {
            self.cover_chunk(times);
            catalog.compressions.insert(compression);
            self.blocks.push(block);
        }
        self.unwalked = None;
        Ok(())
    }

    /// A chunk with no messages has zero for both times.
    pub(super) fn cover_chunk(&mut self, times: (u64, u64)) {
        if times != (0, 0) || self.statistics.as_ref().is_some_and(|all| all.times.0 == 0) {
            self.cover(times);
        }
    }
}
