//! Our own recordings, front to back.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use canvas_model::{Entry, LayerKey, LayerSpec, WorldInfo, limits};
use mcap::records::{MessageIndex, Record, op};

use crate::{
    Content, FORMAT_VERSION, Growth, PROFILE, RecordingError, Result, Sample, Weigh,
    source::{ChunkRow, Source, Span, decode},
};

/// A piece of a scan ends with the chunk that takes its rows past this much memory.
const PIECE_BYTES: usize = 4 << 20;
/// A tool that rewrites a recording may change its profile, and move its description this far.
const LEADING_RECORDS: usize = 256;

/// Follows a recording as it grows.
pub(crate) struct OwnScanner {
    pub info: WorldInfo,
    source: Arc<Source>,
    pub offset: u64,
    /// `None` marks a channel that another program added.
    channels: HashMap<u16, Option<LayerSpec>>,
    shared: Option<String>,
    pub finished: bool,
    /// The last bytes that were read.
    tail: Option<Vec<u8>>,
    /// The rows of other layers are passed over.
    pub only: Option<LayerKey>,
    /// Of the piece that is being read.
    piece_bytes: usize,
    /// What was wrong without stopping the reading.
    pub warnings: Vec<String>,
}

impl OwnScanner {
    pub fn open(path: &Path) -> Result<Self> {
        let source = Source::open(path)?;
        let (span, mut metadata) = find_metadata(&source)?;
        let version = metadata.remove("version").unwrap_or_default();
        if version != FORMAT_VERSION.to_string() {
            let cause =
                format!("format version {version:?} needs a newer Agent Canvas; this one reads {FORMAT_VERSION}");
            return Err(RecordingError::new(path, cause));
        }
        let info: WorldInfo = serde_json::from_str(metadata.get("world").map_or("", String::as_str))
            .map_err(|error| source.damage(span.start, format!("the world's description is damaged: {error}")))?;
        info.check().map_err(|refusal| source.damage(span.start, refusal))?;
        Ok(Self {
            info,
            source: Arc::new(source),
            offset: mcap::MAGIC.len() as u64,
            channels: HashMap::new(),
            shared: metadata.remove("shared"),
            finished: false,
            tail: None,
            only: None,
            piece_bytes: 0,
            warnings: Vec::new(),
        })
    }

    /// The recording beside this one whose layers belong to it too, until they have been read.
    pub fn shared(&self) -> Option<PathBuf> {
        // Only the last part of the name counts, so a recording cannot reach outside its folder.
        Some(self.source.path.with_file_name(Path::new(self.shared.as_ref()?).file_name().unwrap_or_default()))
    }

    /// Whether the recording, now whole up to `limit`, is no longer the one that was read, as after it is resumed.
    pub fn is_outdated(&self, limit: u64) -> bool {
        self.tail.is_some()
            && (limit < self.offset || self.source.is_replaced() || self.source.before(self.offset) != self.tail)
    }

    /// Reads on, as far as whole records lie within the first `limit` bytes.
    pub fn advance(&mut self, limit: u64) -> Result<Growth> {
        self.scan(limit, usize::MAX)
    }

    /// As [`Self::advance`], but stops after a few megabytes of rows. Also returns whether it did.
    pub fn advance_a_piece(&mut self, limit: u64) -> Result<(Growth, bool)> {
        Ok((self.scan(limit, PIECE_BYTES)?, self.piece_bytes >= PIECE_BYTES))
    }

    pub fn length(&self) -> Result<u64> {
        self.source.length()
    }

    fn scan(&mut self, limit: u64, most_bytes: usize) -> Result<Growth> {
        let mut growth = self.shared_layers();
        self.piece_bytes = 0;
        let length = self.source.length()?;
        let limit = limit.min(length);
        while !self.finished && self.piece_bytes < most_bytes {
            let Some(span) = self.source.span(self.offset, limit)? else {
                if limit == length && self.source.ends_with_magic(length) {
                    return Err(self.source.damage(self.offset, "a record's length or type is damaged"));
                }
                break;
            };
            self.offset = span.end;
            match span.opcode {
                op::CHUNK => self.scan_chunk(span, limit, &mut growth)?,
                op::CHANNEL | op::MESSAGE => self.read_records(span, &mut growth)?,
                op::DATA_END | op::FOOTER => self.finished = true,
                _ => {}
            }
        }
        self.tail = self.source.before(self.offset);
        Ok(growth)
    }

    fn shared_layers(&mut self) -> Growth {
        let Some(path) = self.shared() else { return Growth::new() };
        self.shared = None;
        let only = self.only.clone();
        let layers = Self::open(&path).and_then(|scanner| Self { shared: None, only, ..scanner }.advance(u64::MAX));
        layers.unwrap_or_else(|error| {
            self.warnings.push(format!("its scene is left out: {error}"));
            Growth::new()
        })
    }

    /// Takes a chunk of bulky rows from the indexes after it, and unpacks any other.
    fn scan_chunk(&mut self, chunk: Span, limit: u64, growth: &mut Growth) -> Result<()> {
        let mut indexes: Vec<MessageIndex> = Vec::new();
        while let Some(span) = self.source.span(self.offset, limit)?.filter(|span| span.opcode == op::MESSAGE_INDEX) {
            self.offset = span.end;
            self.source.visit(span, |record| {
                if let Record::MessageIndex(index) = record {
                    indexes.push(index);
                }
                Ok(())
            })?;
        }
        let bulky = |index: &MessageIndex| self.layer(index.channel_id).is_some_and(|spec| spec.key.kind.is_bulky());
        if indexes.is_empty() || !indexes.iter().all(bulky) {
            return self.read_records(chunk, growth);
        }
        for mut index in indexes {
            index.records.sort_by_key(|entry| entry.offset);
            for (ordinal, entry) in index.records.iter().enumerate() {
                let row = ChunkRow { source: self.source.clone(), span: chunk, channel: index.channel_id, ordinal };
                if let Some(spec) = self.layer(index.channel_id).filter(|spec| self.wants(spec)) {
                    self.piece_bytes += add(growth, spec, entry.log_time, row.into())
                        .map_err(|cause| self.source.damage(chunk.end, cause))?;
                }
            }
        }
        Ok(())
    }

    fn read_records(&mut self, span: Span, growth: &mut Growth) -> Result<()> {
        let source = self.source.clone();
        let mut ordinals: HashMap<u16, usize> = HashMap::new();
        source.visit(span, |record| match record {
            Record::Channel(channel) => {
                let spec = channel.metadata.get("layer").map(|text| parse_layer(text)).transpose()?;
                self.channels.insert(channel.id, spec);
                Ok(())
            }
            Record::Message { header, data } => {
                let channel = header.channel_id;
                let Some(spec) = self.channels.get(&channel).ok_or("a row belongs to no layer")? else { return Ok(()) };
                if !self.wants(spec) {
                    return Ok(());
                }
                let content = if spec.key.kind.is_bulky() {
                    let ordinal = *ordinals.entry(channel).and_modify(|count| *count += 1).or_default();
                    ChunkRow { source: source.clone(), span, channel, ordinal }.into()
                } else {
                    Content::Loaded { step: header.sequence, data: Arc::new(decode(&data)?) }
                };
                self.piece_bytes += add(growth, spec, header.log_time, content)?;
                Ok(())
            }
            _ => Ok(()),
        })
    }

    fn wants(&self, spec: &LayerSpec) -> bool {
        self.only.as_ref().is_none_or(|key| *key == spec.key)
    }

    fn layer(&self, channel: u16) -> Option<&LayerSpec> {
        self.channels.get(&channel)?.as_ref()
    }
}

fn parse_layer(text: &str) -> std::result::Result<LayerSpec, String> {
    let spec: LayerSpec = serde_json::from_str(text).map_err(|error| format!("a layer is damaged: {error}"))?;
    Entry::Declare(spec.clone()).check().map_err(|refusal| refusal.0)?;
    Ok(spec)
}

/// Returns the memory that the row takes.
fn add(growth: &mut Growth, spec: &LayerSpec, nanos: u64, content: Content) -> std::result::Result<usize, String> {
    if nanos > limits::NANOS {
        return Err(format!("a row's time, {nanos} ns, is past the limit"));
    }
    let sample = Sample { nanos, content };
    let bytes = sample.bytes();
    match growth.get_mut(&spec.key) {
        Some((_, samples)) => samples.push(sample),
        None => _ = growth.insert(spec.key.clone(), (spec.clone(), vec![sample])),
    }
    Ok(bytes)
}

/// Whether one of a file's first records says that it is ours, or is too damaged to tell.
pub(crate) fn claims(path: &Path) -> bool {
    let Ok((source, length)) = Source::open(path).and_then(|source| source.length().map(|length| (source, length)))
    else {
        return false;
    };
    let next = |start| source.span(start, length).ok().flatten();
    let first = next(mcap::MAGIC.len() as u64);
    let spans = std::iter::successors(first, |span| next(span.end)).take(LEADING_RECORDS);
    let mut is_ours = first.is_none();
    for span in spans.filter(|span| matches!(span.opcode, op::HEADER | op::METADATA) && span.end - span.start < 1 << 20)
    {
        let judge = |record: Record| {
            is_ours |= matches!(&record, Record::Header(header) if header.profile == PROFILE);
            is_ours |= matches!(&record, Record::Metadata(metadata) if metadata.name == PROFILE);
            Ok(())
        };
        source.visit(span, judge).ok();
    }
    is_ours
}

fn find_metadata(source: &Source) -> Result<(Span, BTreeMap<String, String>)> {
    let (mut offset, length, mut found) = (mcap::MAGIC.len() as u64, source.length()?, None);
    let mut foreign = false;
    while let Some(span) = source.span(offset, length)? {
        if matches!(span.opcode, op::HEADER | op::METADATA) {
            source.visit(span, |record| {
                match record {
                    Record::Header(header) => foreign = header.profile != PROFILE,
                    Record::Metadata(record) if record.name == PROFILE => found = Some((span, record.metadata)),
                    _ => {}
                }
                Ok(())
            })?;
        }
        if let Some(found) = found {
            return Ok(found);
        }
        offset = span.end;
    }
    Err(match foreign {
        true => RecordingError::new(&source.path, "another program wrote this MCAP file"),
        false => source.damage(offset, "the file is damaged or cut short before the world's description"),
    })
}
