//! The messages of one block of an MCAP file.

use std::sync::Arc;

use mcap::records::op;

use super::{
    Block, McapFile,
    source::{MESSAGE_HEAD, RECORD_HEAD, Window, damaged, record_head, records},
};
use crate::{
    Result,
    cursor::Cursor,
    storage::{Catalog, HEAD_BYTES, Message, Spot, Want, Wants, message::Bytes},
};

/// A smaller file is read whole, so that its checksums are tested, and on one thread.
const LARGE_FILE: u64 = 64 << 20;
/// So many chunks, of up to this size, are unpacked at once. Together they fit the cache.
const MOST_AHEAD: usize = 8;
const LARGEST_AHEAD: u64 = 6 << 20;
/// Less of a message than this is copied, so that it does not keep its whole chunk in memory.
const COPIED: usize = 4 << 10;
/// A chunk is stepped through if it is this many times larger than its indexes: a kilobyte a message.
const SPARSE: u64 = 64;

/// The channel and the log time.
pub(super) fn message_head(body: &[u8]) -> Result<(u16, u64)> {
    let mut head = Cursor::new(Cursor::new(body).take(MESSAGE_HEAD as usize)?);
    let (channel, _sequence) = (head.u16()?, head.take(4)?);
    Ok((channel, head.u64()?))
}

impl McapFile {
    pub(super) fn read_block(
        &mut self,
        index: usize,
        wants: Wants,
        catalog: &mut Catalog,
        found: &mut Vec<Message>,
    ) -> Result<()> {
        let block = self.blocks[index].clone();
        let is_in_turn = index <= self.reached;
        self.reached += usize::from(index == self.reached);
        let is_onward = std::mem::replace(&mut self.previous, index) + 1 == index;
        if !self.is_wanted(&block, wants) {
            return Ok(());
        }
        let head = block.is_chunk.then(|| self.source.chunk_head(block.start)).transpose()?;
        if head.as_ref().is_some_and(|head| head.data.1 > block.end) {
            return Err(damaged(block.start, "it is longer than the index says"));
        }
        let plain = head
            .as_ref()
            .map_or(Some((block.start, block.end)), |head| head.compression.is_empty().then_some(head.data));
        let is_known = !block.channels.is_empty() && block.channels.iter().all(|id| self.channels.contains_key(id));
        let is_large = self.source.length >= LARGE_FILE;
        let is_sparse = block.end - block.start > SPARSE * (block.indexes_end - block.end);
        if let Some(data) = plain.filter(|_| is_known && is_sparse && is_large) {
            catalog.work +=
                self.step_through(&block, data, wants, found).map_err(|cause| damaged(block.start, &cause))?;
            return Ok(());
        }
        if plain.is_none() && is_large && is_onward && index > 1 && !self.ahead.contains(&index) {
            self.unpack_ahead(index, wants);
        }
        let bytes = self.load(index, catalog)?;
        let misfit = |cause: &str| format!("byte {}: a record is damaged: {cause}", block.start);
        let (mut end, mut has_orphans) = (0, false);
        for (opcode, body, at) in records(&bytes) {
            end = at + body.len();
            if opcode != op::MESSAGE {
                continue;
            }
            let (channel, log) = message_head(body).map_err(|cause| misfit(&cause))?;
            // It may have been declared in a chunk that was stepped over.
            while is_in_turn && self.searched < index && !self.channels.contains_key(&channel) {
                self.searched += 1;
                if !self.blocks[self.searched - 1].is_loaded {
                    self.load(self.searched - 1, catalog).ok();
                }
            }
            let topic = self.channels.get(&channel);
            has_orphans |= topic.is_none();
            let Some(topic) = topic.filter(|topic| wants(topic) != Want::Nothing) else { continue };
            let (file, data) = (self.source.clone(), at + MESSAGE_HEAD as usize..end);
            let (start, length) = (data.start as u32, data.len() as u32);
            let spot = match plain {
                Some((first, _)) => Spot::Plain { file, start: first + u64::from(start), length },
                None => Spot::Packed { file, chunk: block.start, start, length },
            };
            let is_head_enough = wants(topic) == Want::Head && topic.starts_with_its_head(&bytes[data.clone()]);
            let kept = data.start..if is_head_enough { data.end.min(data.start + HEAD_BYTES) } else { data.end };
            let kept = if kept.len() <= COPIED { bytes[kept].to_vec().into() } else { Bytes(bytes.clone(), kept) };
            found.push(Message::new(topic.clone(), log, spot, data.len(), kept));
        }
        match () {
            _ if end < bytes.len() && !head.is_some_and(|head| head.is_cut) => Err(misfit("it runs past its chunk")),
            _ if has_orphans && is_in_turn => {
                Err(format!("byte {}: a message's channel is never declared", block.start))
            }
            _ => Ok(()),
        }
    }

    fn is_wanted(&self, block: &Block, wants: Wants) -> bool {
        let is_wanted = |id| self.channels.get(id).is_none_or(|topic| wants(topic) != Want::Nothing);
        block.channels.is_empty() || block.channels.iter().any(is_wanted)
    }

    /// Unpacks the next chunks into the cache, a thread for each. What fails here fails again in its turn.
    fn unpack_ahead(&mut self, first: usize, wants: Wants) {
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_AHEAD);
        self.ahead = first..self.blocks.len().min(first + threads);
        let source = &self.source;
        let unpack = |start| {
            let fits =
                source.chunk_head(start).is_ok_and(|head| head.size <= LARGEST_AHEAD && !head.compression.is_empty());
            fits.then(|| source.unpacked(start));
        };
        std::thread::scope(|scope| {
            for block in
                self.blocks[self.ahead.clone()].iter().filter(|block| block.is_chunk && self.is_wanted(block, wants))
            {
                std::thread::Builder::new().spawn_scoped(scope, move || unpack(block.start)).ok();
            }
        });
    }

    /// All of a block's records. Takes in the schemas and channels among them.
    fn load(&mut self, index: usize, catalog: &mut Catalog) -> Result<Arc<Vec<u8>>> {
        let Block { start, end, is_chunk, .. } = self.blocks[index];
        self.blocks[index].is_loaded = true;
        catalog.work += end - start;
        let bytes = if is_chunk { self.source.unpacked(start)? } else { self.source.read(start, end - start)?.into() };
        catalog.work += (bytes.len() as u64).saturating_sub(end - start);
        for (opcode, body, _) in records(&bytes).filter(|(opcode, ..)| matches!(*opcode, op::SCHEMA | op::CHANNEL)) {
            self.declare(opcode, body, catalog)
                .map_err(|cause| format!("byte {start}: a record is damaged: {cause}"))?;
        }
        Ok(bytes)
    }

    /// Reads an uncompressed chunk's messages one by one, through its indexes, and of bulky ones only the start.
    fn step_through(&self, block: &Block, data: (u64, u64), wants: Wants, found: &mut Vec<Message>) -> Result<u64> {
        let mut entries = Vec::new();
        for (_, body, _) in records(&self.source.read(block.end, block.indexes_end - block.end)?) {
            let mut body = Cursor::new(body);
            let Some(topic) = self.channels.get(&body.u16()?).filter(|topic| wants(topic) != Want::Nothing) else {
                continue;
            };
            let offset = |entry: &[u8; 16]| Cursor::new(&entry[8..]).u64().unwrap_or_default();
            entries.extend(body.sized()?.as_chunks().0.iter().map(|entry| (offset(entry), topic)));
        }
        entries.sort_unstable_by_key(|(offset, _)| *offset);
        let (mut window, mut end) = (Window::default(), data.0);
        for (offset, topic) in entries {
            let at = data.0.saturating_add(offset).min(data.1);
            let mut head = Cursor::new(window.get(&self.source, at, RECORD_HEAD + MESSAGE_HEAD)?);
            let ((opcode, size), _, log) = (record_head(&mut head)?, head.take(6)?, head.u64()?);
            let (start, length) = (at + RECORD_HEAD + MESSAGE_HEAD, size.wrapping_sub(MESSAGE_HEAD));
            if opcode != op::MESSAGE || at < end || length > data.1.saturating_sub(start) {
                return Err("its index does not lead to a message".into());
            }
            end = start + length;
            let count = if wants(topic) == Want::Whole { length } else { length.min(HEAD_BYTES as u64) };
            let bytes = window.get(&self.source, start, count)?.to_vec();
            let spot = Spot::Plain { file: self.source.clone(), start, length: length as u32 };
            found.push(Message::new(topic.clone(), log, spot, length as usize, bytes.into()));
        }
        Ok(window.work)
    }
}
