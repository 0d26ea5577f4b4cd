//! Finds the blocks of an MCAP file that has no index, from its records' heads.

use mcap::records::op;

use super::{
    Block, LARGEST_PLAIN_CHUNK, McapFile,
    block::message_head,
    source::{CHUNK_HEAD, ChunkHead, RECORD_HEAD, Window, damaged, record_head, records},
};
use crate::{Result, cursor::Cursor, storage::Catalog};

/// One search reads about this much: enough for several gigabytes of chunks.
const MOST_READ: u64 = 64 << 20;
const RUN_BYTES: u64 = 1 << 20;

impl McapFile {
    pub(super) fn walk(&mut self, mut start: u64, catalog: &mut Catalog) -> Result<()> {
        let (source, mut window) = (self.source.clone(), Window::default());
        // Blocks from an earlier search may have been read, so they do not grow.
        let mut first_new = self.blocks.len();
        loop {
            let cut = || format!("byte {start}: the file is cut short or damaged");
            let bytes = window.get(&source, start, CHUNK_HEAD)?;
            let mut head = Cursor::new(bytes);
            // A power cut can leave zeros where the tail should be.
            let (opcode, length) = record_head(&mut head).ok().filter(|(opcode, _)| *opcode != 0).ok_or_else(cut)?;
            let mut end = (start + RECORD_HEAD).saturating_add(length);
            let last = self.blocks[first_new..].last_mut();
            match opcode {
                op::CHUNK => {
                    let chunk = ChunkHead::parse(bytes, start, source.length);
                    let chunk =
                        chunk.map_err(|cause| if end > source.length { cut() } else { damaged(start, &cause) })?;
                    if chunk.compression.is_empty() && (chunk.is_cut || length > LARGEST_PLAIN_CHUNK) {
                        (end, first_new) = (chunk.data.0, self.blocks.len());
                    } else {
                        let end = end.min(source.length);
                        self.blocks.push(Block { start, end, is_chunk: true, indexes_end: end, ..Block::default() });
                        self.cover_cut_or_whole(start, &chunk);
                    }
                    catalog.compressions.insert(chunk.compression);
                }
                _ if end > source.length => {}
                op::MESSAGE_INDEX => {
                    if let Some(chunk) = last.filter(|last| last.is_chunk && last.indexes_end == start) {
                        chunk.indexes_end = end;
                        chunk.channels.extend(head.u16());
                    }
                }
                op::MESSAGE => {
                    let (_, log) = message_head(head.rest()).map_err(|_| cut())?;
                    match last.filter(|run| !run.is_chunk && end - run.start <= RUN_BYTES) {
                        Some(run) => (run.end, run.indexes_end) = (end, end),
                        None => self.blocks.push(Block {
                            start,
                            end,
                            is_chunk: false,
                            indexes_end: end,
                            ..Block::default()
                        }),
                    }
                    self.cover((log, log));
                }
                op::SCHEMA | op::CHANNEL => {
                    let body = window.get(&source, start + RECORD_HEAD, length)?;
                    self.declare(opcode, body, catalog).map_err(|_| cut())?;
                }
                op::DATA_END | op::FOOTER => {
                    if source.read(source.length - 8, 8)? != mcap::MAGIC {
                        catalog
                            .warnings
                            .add(&self.label, "the file is cut short in its index; it has all its messages");
                    }
                    return Ok(());
                }
                _ => {}
            }
            if end > source.length {
                return Err(cut());
            }
            start = end;
            // A chunk stays with its indexes.
            if window.work > MOST_READ && window.get(&source, start, 1)? != [op::MESSAGE_INDEX] {
                self.unwalked = Some(start);
                return Ok(());
            }
        }
    }

    /// The header of a chunk that is cut short names times that are lost, or none yet.
    fn cover_cut_or_whole(&mut self, start: u64, chunk: &ChunkHead) {
        if !chunk.is_cut {
            return self.cover_chunk(chunk.times);
        }
        let bytes = self.source.unpacked(start).unwrap_or_default();
        let messages = records(&bytes).filter(|(opcode, ..)| *opcode == op::MESSAGE);
        messages.filter_map(|(_, body, _)| message_head(body).ok()).for_each(|(_, log)| self.cover((log, log)));
    }
}
