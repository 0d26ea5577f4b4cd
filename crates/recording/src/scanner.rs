use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use canvas_model::{Entry, LayerKey, LayerSpec, WorldInfo, limits};
use mcap::records::{MessageIndex, Record, op};

use crate::{
    Address, Content, FORMAT_VERSION, PROFILE, RecordingError, Result, Sample, Track,
    source::{Source, Span, decode},
};

/// Rows that were found since the last look, by layer.
pub type Growth = BTreeMap<LayerKey, (LayerSpec, Vec<Sample>)>;

/// Follows a recording as it grows.
pub struct Scanner {
    pub info: WorldInfo,
    source: Arc<Source>,
    offset: u64,
    /// `None` marks a channel that another program added.
    channels: HashMap<u16, Option<LayerSpec>>,
    shared: Option<String>,
    finished: bool,
    /// What was wrong without stopping the reading.
    pub warnings: Vec<String>,
}

impl Scanner {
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
            warnings: Vec::new(),
        })
    }

    /// Reads on, as far as whole records lie within the first `limit` bytes.
    pub fn advance(&mut self, limit: u64) -> Result<Growth> {
        let mut growth = self.shared_layers();
        let length = self.source.length()?;
        let limit = limit.min(length);
        while !self.finished {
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
        Ok(growth)
    }

    fn shared_layers(&mut self) -> Growth {
        let Some(name) = self.shared.take() else { return Growth::new() };
        // Only the last part of the name counts, so a recording cannot reach outside its folder.
        let path = self.source.path.with_file_name(Path::new(&name).file_name().unwrap_or_default());
        let layers = Self::open(&path).and_then(|scanner| Self { shared: None, ..scanner }.advance(u64::MAX));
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
                let address = Address { source: self.source.clone(), span: chunk, channel: index.channel_id, ordinal };
                if let Some(spec) = self.layer(index.channel_id) {
                    add(growth, spec, entry.log_time, Content::OnDisk(address))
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
                let content = if spec.key.kind.is_bulky() {
                    let ordinal = *ordinals.entry(channel).and_modify(|count| *count += 1).or_default();
                    Content::OnDisk(Address { source: source.clone(), span, channel, ordinal })
                } else {
                    Content::Loaded { step: header.sequence, data: Arc::new(decode(&data)?) }
                };
                add(growth, spec, header.log_time, content)
            }
            _ => Ok(()),
        })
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

fn add(growth: &mut Growth, spec: &LayerSpec, nanos: u64, content: Content) -> std::result::Result<(), String> {
    if nanos > limits::NANOS {
        return Err(format!("a row's time, {nanos} ns, is past the limit"));
    }
    growth.entry(spec.key.clone()).or_insert_with(|| (spec.clone(), Vec::new())).1.push(Sample { nanos, content });
    Ok(())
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
        true => RecordingError::new(&source.path, "another program wrote this MCAP file; only our own recordings open"),
        false => source.damage(offset, "the file is damaged or cut short before the world's description"),
    })
}

/// A whole recording, as it is now.
pub struct Recording {
    pub info: WorldInfo,
    pub tracks: BTreeMap<LayerKey, Track>,
    /// The length that holds whole records.
    pub bytes: u64,
    /// It has its index: it is neither being written nor cut short.
    pub finished: bool,
    pub warnings: Vec<String>,
}

impl Recording {
    pub fn open(path: &Path) -> Result<Self> {
        let mut scanner = Scanner::open(path)?;
        let tracks = scanner.advance(u64::MAX)?.into_iter().map(|(key, (spec, samples))| {
            let mut track = Track::new(spec);
            track.extend(samples);
            (key, track)
        });
        let Scanner { info, offset: bytes, finished, warnings, .. } = scanner;
        Ok(Self { info, tracks: tracks.collect(), bytes, finished, warnings })
    }

    pub fn messages(&self) -> usize {
        self.tracks.values().map(|track| track.samples().len()).sum()
    }

    pub fn duration_nanos(&self) -> u64 {
        let ranges = self.tracks.values().filter_map(Track::time_range);
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map_or(0, |(start, end)| end - start)
    }

    /// Reads every bulky row, which opening does not.
    pub fn verify(&self) -> Result<()> {
        let samples = self.tracks.values().flat_map(Track::samples);
        samples.filter_map(Sample::address).try_for_each(|address| address.read().map(drop))
    }
}
