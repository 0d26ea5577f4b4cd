use std::{
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
};

use canvas_model::{Entry, LayerData, LayerKey, LayerKind, LayerSpec, Mode, Row, Style, Time, WorldInfo, limits};
use canvas_system::files::FileExt;
use mcap::records::{Record, op};

use crate::{
    FORMAT_VERSION, PROFILE, RecordingError, Result,
    own::OwnScanner,
    records::{Chunk, Fields, HEAD, parse},
    summary,
};

pub const DEFAULT_DISK_RESERVE: u64 = 256 << 20;
/// Light rows are written when they come to this, or at a flush.
const CHUNK_BYTES: usize = 1 << 20;
const MOST_LAYERS: usize = u16::MAX as usize;

type Attempt<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Debug)]
pub struct WriterOptions {
    /// Writing is refused when it would leave fewer bytes than this free on the disk.
    pub disk_reserve: u64,
    /// The name of a recording in the same folder whose layers belong to this one too.
    pub shared: Option<String>,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self { disk_reserve: DEFAULT_DISK_RESERVE, shared: None }
    }
}

/// Writes a recording. Each bulky row gets a chunk of its own, so that a reader can step over it.
pub struct Writer {
    output: Output,
    channels: HashMap<LayerKey, u16>,
    /// Channel 1 is the first.
    layers: Vec<LayerSpec>,
    light: Chunk,
    bulky: Chunk,
}

struct Output {
    path: PathBuf,
    file: File,
    /// Up to here, every write was whole.
    length: u64,
    disk_reserve: u64,
}

impl Writer {
    /// Refuses to replace a file.
    pub fn create(path: &Path, info: &WorldInfo, options: &WriterOptions) -> Result<Self> {
        Self::try_create(path, info, options).map_err(|cause| RecordingError::new(path, cause))
    }

    /// Goes on with a recording from where [`Self::flush`] returned `length`, and drops what follows that.
    pub fn resume(path: &Path, length: u64, options: &WriterOptions) -> Result<Self> {
        Self::try_resume(path, Some(length), options).map_err(|cause| RecordingError::new(path, cause))
    }

    /// Goes on after a recording's last whole record, whether or not it was finished.
    pub fn reopen(path: &Path, options: &WriterOptions) -> Result<Self> {
        Self::try_resume(path, None, options).map_err(|cause| RecordingError::new(path, cause))
    }

    /// In the order in which they first came.
    pub fn layers(&self) -> &[LayerSpec] {
        &self.layers
    }

    /// Names a declaration that contradicts the file, in which a layer's first one stands, or a layer too many.
    pub fn conflict(&self, entries: &[Entry]) -> Option<String> {
        entries.iter().find_map(|entry| match entry {
            Entry::Declare(spec) => match self.channels.get(&spec.key) {
                Some(&channel) => (self.layers[usize::from(channel) - 1] != *spec)
                    .then(|| format!("layer {} already has another mode or style", spec.key)),
                None => self.excess(&spec.key.path, spec.key.kind),
            },
            Entry::Row(row) => self.excess(&row.path, row.data.kind()),
        })
    }

    /// Why there is no room for this layer.
    pub fn excess(&self, path: &str, kind: LayerKind) -> Option<String> {
        let key = (self.layers.len() >= MOST_LAYERS).then(|| LayerKey::new(path, kind))?;
        (!self.channels.contains_key(&key)).then(|| format!("layer {key}: a world has at most {MOST_LAYERS} layers"))
    }

    /// Takes entries that have been checked. They are safe once [`Self::flush`] returns.
    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        let written = entries.iter().try_for_each(|entry| match entry {
            Entry::Declare(spec) => self.declare(spec).map(drop),
            Entry::Row(row) => self.write_row(row),
        });
        self.named(written)
    }

    /// As [`Self::append`], for many rows of one scalar.
    pub fn append_scalars(&mut self, path: &str, rows: impl IntoIterator<Item = (Time, f64)>) -> Result<()> {
        let attempt = || {
            let channel = self.channel(path, LayerKind::Scalar)?;
            // Every row is these bytes, of which the last eight are the number.
            let form = rmp_serde::to_vec_named(&LayerData::Scalar(0.5))?;
            rows.into_iter().try_for_each(|(time, value)| {
                self.write_light(channel, time, |out| {
                    out.extend_from_slice(&form[..form.len() - 8]);
                    out.extend_from_slice(&value.to_be_bytes());
                    Ok(())
                })
            })
        };
        let written = attempt();
        self.named(written)
    }

    /// Hands everything to the operating system, and returns the file's length.
    pub fn flush(&mut self) -> Result<u64> {
        let written = self.output.write_chunk(&mut self.light);
        self.named(written).map(|()| self.output.length)
    }

    /// Writes the index, for which the disk reserve leaves room, and returns the file's length.
    pub fn finish(mut self) -> Result<u64> {
        let (flushed, Output { file, length, .. }) = (self.flush(), &self.output);
        // Half an index would pass for a whole one.
        let indexed = summary::write(file, *length).inspect_err(|_| _ = file.set_len(*length));
        let finished = indexed.and_then(|length| file.sync_all().map(|()| length));
        flushed.and(self.named(finished.map_err(Into::into)))
    }

    fn named<T>(&self, attempt: Attempt<T>) -> Result<T> {
        attempt.map_err(|cause| RecordingError::new(&self.output.path, cause))
    }

    fn on(file: File, path: &Path, options: &WriterOptions) -> Self {
        let output = Output { path: path.into(), file, length: 0, disk_reserve: options.disk_reserve };
        Self { output, channels: HashMap::new(), layers: Vec::new(), light: Chunk::default(), bulky: Chunk::default() }
    }

    fn try_create(path: &Path, info: &WorldInfo, options: &WriterOptions) -> Attempt<Self> {
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        std::fs::create_dir_all(&folder)?;
        require_room(&folder, options.disk_reserve, 0)?;
        let header = Fields::default().sized(PROFILE).sized(concat!("agent-canvas ", env!("CARGO_PKG_VERSION")));
        let mut metadata = vec![("version", FORMAT_VERSION.to_string()), ("world", serde_json::to_string(info)?)];
        metadata.extend(options.shared.clone().map(|name| ("shared", name)));
        let metadata = Fields::default().sized(PROFILE).texts(&metadata);
        let start = [mcap::MAGIC, &header.record(op::HEADER), &metadata.record(op::METADATA)].concat();
        let file = canvas_files::begin(path, &start).map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => "the file exists; remove it or choose another name".into(),
            _ => error.to_string(),
        })?;
        let mut writer = Self::on(file, path, options);
        writer.output.length = start.len() as u64;
        Ok(writer)
    }

    fn try_resume(path: &Path, length: Option<u64>, options: &WriterOptions) -> Attempt<Self> {
        // One of a newer version is not ours to cut or to add to.
        OwnScanner::open(path).map_err(|error| error.cause)?;
        let file = File::options().read(true).write(true).open(path)?;
        let mut writer = Self::on(file.try_clone()?, path, options);
        for record in summary::records(&file, length.unwrap_or(u64::MAX).min(file.metadata()?.len())) {
            let record = record?;
            writer.output.length = record.end;
            if record.opcode == op::CHANNEL
                && let Record::Channel(channel) = parse(op::CHANNEL, &record.read(&file)?[HEAD..])?
            {
                let spec = serde_json::from_str(channel.metadata.get("layer").map_or("", String::as_str))?;
                if writer.add_layer(spec) != channel.id {
                    return Err(format!("byte {}: a layer is out of order", record.start).into());
                }
            }
        }
        let length = length.unwrap_or(writer.output.length.max(mcap::MAGIC.len() as u64));
        if writer.output.length != length {
            return Err(format!("it is whole up to byte {}, and was up to {length}", writer.output.length).into());
        }
        file.set_len(length)?;
        Ok(writer)
    }

    fn add_layer(&mut self, spec: LayerSpec) -> u16 {
        let channel = (self.layers.len() + 1) as u16;
        self.channels.insert(spec.key.clone(), channel);
        self.layers.push(spec);
        channel
    }

    fn declare(&mut self, spec: &LayerSpec) -> Attempt<u16> {
        if let Some(&channel) = self.channels.get(&spec.key) {
            return Ok(channel);
        }
        self.excess(&spec.key.path, spec.key.kind).map_or(Ok(()), Err)?;
        let channel = Fields::default().u16(self.layers.len() as u16 + 1).u16(0).sized(spec.key.to_string());
        let channel = channel.sized("msgpack").texts(&[("layer", serde_json::to_string(spec)?)]);
        self.output.write(&[&channel.record(op::CHANNEL)])?;
        Ok(self.add_layer(spec.clone()))
    }

    fn channel(&mut self, path: &str, kind: LayerKind) -> Attempt<u16> {
        self.declare(&LayerSpec::new(path, kind, Mode::Latest, Style::default()))
    }

    fn write_row(&mut self, row: &Row) -> Attempt<()> {
        let kind = row.data.kind();
        let channel = self.channel(&row.path, kind)?;
        let encode = |out: &mut Vec<u8>| {
            let start = out.len();
            rmp_serde::encode::write_named(out, &row.data)?;
            if out.len() - start > limits::ROW_BYTES {
                let key = LayerKey::new(&row.path, kind);
                return Err(format!("a row of layer {key} is larger than {} MiB", limits::ROW_BYTES >> 20).into());
            }
            Ok(())
        };
        if !kind.is_bulky() {
            return self.write_light(channel, row.time, encode);
        }
        self.bulky.add(channel, row.time, encode)?;
        self.output.write_chunk(&mut self.bulky)
    }

    fn write_light(
        &mut self,
        channel: u16,
        time: Time,
        encode: impl FnOnce(&mut Vec<u8>) -> Attempt<()>,
    ) -> Attempt<()> {
        self.light.add(channel, time, encode)?;
        if self.light.records.len() < CHUNK_BYTES { Ok(()) } else { self.output.write_chunk(&mut self.light) }
    }
}

impl Output {
    /// Writes front to back, so that a crash can only cut the last record short.
    fn write(&mut self, parts: &[&[u8]]) -> std::io::Result<()> {
        let write = |at: u64, part: &&[u8]| self.file.write_all_at(part, at).map(|()| at + part.len() as u64);
        self.length = parts.iter().try_fold(self.length, write)?;
        Ok(())
    }

    /// Empties the chunk, also when it is refused.
    fn write_chunk(&mut self, chunk: &mut Chunk) -> Attempt<()> {
        if chunk.records.is_empty() {
            return Ok(());
        }
        let room = require_room(&self.path, self.disk_reserve, chunk.records.len());
        let written = room.and_then(|()| Ok(chunk.encode(|parts| self.write(parts))?));
        chunk.clear(4 * CHUNK_BYTES);
        written
    }
}

fn require_room(on: &Path, reserve: u64, bytes: usize) -> Attempt<()> {
    // A recording that was moved while open has no path to measure, and still takes writes.
    let Ok(free) = fs4::available_space(on) else { return Ok(()) };
    if free < reserve.saturating_add(bytes as u64) {
        return Err(format!("the disk is nearly full ({} MB free, {} MB kept spare)", free >> 20, reserve >> 20).into());
    }
    Ok(())
}
