//! MCAP files: by their summary if that is complete, and else by walking their records.

mod source;
mod summary;
mod walk;

use std::{collections::HashMap, fs::File, sync::Arc};

use mcap::records::op;
pub(crate) use source::Source;
use source::{MESSAGE_HEAD, RECORD_HEAD, Window, damaged, record_head, records};

use super::{Catalog, HEAD_BYTES, Message, Part, Spot, Want, Wants, message::Bytes};
use crate::{Result, cursor::Cursor, schema::Schema, topic::Topic};

/// A smaller file is read whole, so that its checksums are tested.
const STEPPED_OVER_FROM: u64 = 64 << 20;
/// A larger uncompressed chunk is walked like the rest of the file, and so is never in memory at once.
const LARGEST_PLAIN_CHUNK: u64 = 128 << 20;

/// A chunk, or a run of records outside any.
#[derive(Clone)]
struct Block {
    start: u64,
    end: u64,
    is_chunk: bool,
    /// A chunk's message indexes lie from `end` to here.
    indexes_end: u64,
    /// Those that it has indexes for.
    channels: Vec<u16>,
}

pub(super) struct McapFile {
    source: Arc<Source>,
    label: String,
    schemas: HashMap<u16, Arc<Schema>>,
    channels: HashMap<u16, Arc<Topic>>,
    blocks: Vec<Block>,
    /// Of the blocks found.
    times: (u64, u64),
    statistics: Option<summary::Statistics>,
    /// Where the search for blocks goes on.
    unwalked: Option<u64>,
    /// The blocks before this one have been read, or hold no channel that is new.
    declared: usize,
}

impl McapFile {
    pub fn open(file: File, label: &str, catalog: &mut Catalog) -> Result<Self> {
        let source = Arc::new(Source::new(file)?);
        let start = mcap::MAGIC.len() as u64;
        let head = record_head(&mut Cursor::new(&source.read(start, RECORD_HEAD)?));
        if !head.is_ok_and(|(opcode, length)| opcode == op::HEADER && length <= source.length - start - RECORD_HEAD) {
            return Err(format!("byte {start}: the file is damaged or cut short in its header"));
        }
        let mut file = Self {
            source,
            label: label.into(),
            schemas: HashMap::from([(0, Arc::new(Schema::new("", "", &[])))]),
            channels: HashMap::new(),
            blocks: Vec::new(),
            times: (u64::MAX, 0),
            statistics: None,
            unwalked: Some(start),
            declared: 0,
        };
        if let Err(cause) = file.read_summary(catalog) {
            file.statistics = None;
            catalog.warnings.add(label, format!("its index is passed over: {cause}"));
        }
        Ok(file)
    }

    /// Takes in a schema or a channel. Returns false for a channel whose schema is not known.
    fn declare(&mut self, opcode: u8, body: &[u8], catalog: &mut Catalog) -> Result<bool> {
        let mut body = Cursor::new(body);
        let id = body.u16()?;
        if opcode == op::SCHEMA && !self.schemas.contains_key(&id) {
            self.schemas.insert(id, Arc::new(Schema::new(&body.text()?, &body.text()?, body.sized()?)));
        } else if opcode == op::CHANNEL && !self.channels.contains_key(&id) {
            let Some(schema) = self.schemas.get(&body.u16()?) else { return Ok(false) };
            self.channels.insert(id, catalog.topics.add(body.text()?, body.text()?, schema.clone()));
        }
        Ok(true)
    }

    fn cover(&mut self, (first, last): (u64, u64)) {
        self.times = (self.times.0.min(first), self.times.1.max(last));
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

impl Part for McapFile {
    fn blocks(&self) -> usize {
        self.blocks.len()
    }

    fn discover(&mut self, catalog: &mut Catalog) -> bool {
        let Some(start) = self.unwalked.take() else { return false };
        if let Err(cause) = self.walk(start, catalog) {
            catalog.lacks(&self.label, format!("{cause}; it opens as far as it goes"));
        }
        true
    }

    fn topics(&self, block: usize) -> Vec<usize> {
        // A channel that is not known yet stands for a topic of its own.
        let id =
            |channel: &u16| self.channels.get(channel).map_or(usize::MAX - usize::from(*channel), |topic| topic.id);
        self.blocks[block].channels.iter().map(id).collect()
    }

    fn read(&mut self, index: usize, wants: Wants, catalog: &mut Catalog, found: &mut Vec<Message>) -> Result<()> {
        let (block, file) = (self.blocks[index].clone(), self.source.clone());
        let is_in_turn = index <= self.declared;
        self.declared += usize::from(index == self.declared);
        let wanted: Option<Vec<_>> =
            block.channels.iter().map(|id| self.channels.get(id).map(|one| wants(one))).collect();
        let wanted = wanted.filter(|wanted| !wanted.is_empty());
        if wanted.as_ref().is_some_and(|wanted| wanted.iter().all(|want| *want == Want::Nothing)) {
            return Ok(());
        }
        let head = block.is_chunk.then(|| file.chunk_head(block.start)).transpose()?;
        let plain = head
            .as_ref()
            .map_or(Some((block.start, block.end)), |head| head.compression.is_empty().then_some(head.data));
        if let (Some(data), Some(_), true) = (plain, wanted, file.length >= STEPPED_OVER_FROM)
            && data.1 - data.0 > 64 * (block.indexes_end - block.end)
        {
            catalog.work +=
                self.step_through(&block, data, wants, found).map_err(|cause| damaged(block.start, &cause))?;
            return Ok(());
        }
        catalog.work += block.end - block.start;
        let bytes = if block.is_chunk {
            file.unpacked(block.start)?
        } else {
            file.read(block.start, block.end - block.start)?.into()
        };
        catalog.work += (bytes.len() as u64).saturating_sub(block.end - block.start);
        let (mut end, mut has_orphans) = (0, false);
        let misfit = |cause: String| format!("byte {}: a record is damaged: {cause}", block.start);
        for (opcode, body, at) in records(&bytes) {
            end = at + body.len();
            if matches!(opcode, op::SCHEMA | op::CHANNEL) {
                self.declare(opcode, body, catalog).map_err(misfit)?;
            } else if opcode == op::MESSAGE {
                let (channel, log) = message_head(body).map_err(misfit)?;
                let topic = self.channels.get(&channel);
                has_orphans |= topic.is_none();
                let Some(topic) = topic.filter(|topic| wants(topic) != Want::Nothing) else { continue };
                let (file, data) = (file.clone(), at + MESSAGE_HEAD as usize..end);
                let (start, length) = (data.start as u32, data.len() as u32);
                let spot = match plain {
                    Some((first, _)) => Spot::Plain { file, start: first + u64::from(start), length },
                    None => Spot::Packed { file, chunk: block.start, start, length },
                };
                found.push(Message::new(topic.clone(), log, spot, data.len(), Bytes(bytes.clone(), data)));
            }
        }
        match () {
            _ if end < bytes.len() && !head.is_some_and(|head| head.is_cut) => {
                Err(misfit("it runs past its chunk".into()))
            }
            _ if has_orphans && is_in_turn => {
                Err(format!("byte {}: a message's channel is never declared", block.start))
            }
            _ => Ok(()),
        }
    }

    fn times(&self) -> Option<(u64, u64)> {
        if self.unwalked.is_none() { Some(self.times) } else { self.statistics.as_ref().map(|all| all.times) }
    }

    fn counts(&self) -> Option<Vec<(Arc<Topic>, u64)>> {
        let summary::Statistics { messages, counts, .. } = self.statistics.as_ref()?;
        let total = counts.iter().try_fold(0_u64, |total, (_, count)| total.checked_add(*count));
        total.filter(|total| total == messages)?;
        counts.iter().map(|(channel, count)| Some((self.channels.get(channel)?.clone(), *count))).collect()
    }
}

/// The channel and the log time.
fn message_head(body: &[u8]) -> Result<(u16, u64)> {
    let mut head = Cursor::new(Cursor::new(body).take(MESSAGE_HEAD as usize)?);
    let (channel, _sequence) = (head.u16()?, head.take(4)?);
    Ok((channel, head.u64()?))
}
