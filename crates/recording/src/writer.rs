use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::BufWriter,
    path::{Path, PathBuf},
};

use canvas_model::{Entry, LayerKey, LayerSpec, Mode, Row, Style, WorldInfo, limits};
use mcap::records::{MessageHeader, Metadata};

use crate::{FORMAT_VERSION, PROFILE, RecordingError, Result};

pub const DEFAULT_DISK_RESERVE: u64 = 256 << 20;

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
    path: PathBuf,
    file: File,
    mcap: mcap::Writer<BufWriter<File>>,
    channels: HashMap<LayerKey, (u16, LayerSpec)>,
    light_rows: Vec<(MessageHeader, Vec<u8>)>,
    disk_reserve: u64,
}

impl Writer {
    /// Refuses to replace a file.
    pub fn create(path: &Path, info: &WorldInfo, options: &WriterOptions) -> Result<Self> {
        Self::try_create(path, info, options).map_err(|cause| RecordingError::new(path, cause))
    }

    /// Names a declaration that contradicts the file, in which a layer's first one stands.
    pub fn conflict(&self, entries: &[Entry]) -> Option<String> {
        entries.iter().find_map(|entry| match entry {
            Entry::Declare(spec) if self.channels.get(&spec.key).is_some_and(|(_, known)| known != spec) => {
                Some(format!("layer {} already has another mode or style", spec.key))
            }
            _ => None,
        })
    }

    /// Takes entries that have been checked. They are safe once [`Self::flush`] returns.
    pub fn append(&mut self, entries: &[Entry]) -> Result<()> {
        let written = entries.iter().try_for_each(|entry| match entry {
            Entry::Declare(spec) => self.declare(spec),
            Entry::Row(row) => self.write_row(row),
        });
        written.map_err(|cause| RecordingError::new(&self.path, cause))
    }

    /// Hands everything to the operating system, and returns the file's length.
    pub fn flush(&mut self) -> Result<u64> {
        self.try_flush().map_err(|cause| RecordingError::new(&self.path, cause))
    }

    /// Writes the index, for which the disk reserve leaves room, and returns the file's length.
    pub fn finish(mut self) -> Result<u64> {
        self.try_finish().map_err(|cause| RecordingError::new(&self.path, cause))
    }

    fn try_create(path: &Path, info: &WorldInfo, options: &WriterOptions) -> Attempt<Self> {
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        std::fs::create_dir_all(&folder)?;
        require_room(&folder, options.disk_reserve, 0)?;
        let file = File::create_new(path).map_err(|error| match error.kind() {
            std::io::ErrorKind::AlreadyExists => "the file exists; remove it or choose another name".into(),
            _ => error.to_string(),
        })?;
        let mut mcap = mcap::WriteOptions::new()
            .profile(PROFILE)
            .library(concat!("agent-canvas ", env!("CARGO_PKG_VERSION")))
            .compression(Some(mcap::Compression::Zstd))
            .compression_level(1)
            .compression_threads(0)
            // A chunk then reaches the file front to back, so a crash can only cut it short.
            .disable_seeking(true)
            .create(BufWriter::new(file.try_clone()?))?;
        let mut metadata = BTreeMap::from([
            ("version".into(), FORMAT_VERSION.to_string()),
            ("world".into(), serde_json::to_string(info)?),
        ]);
        metadata.extend(options.shared.clone().map(|name| ("shared".into(), name)));
        mcap.write_metadata(&Metadata { name: PROFILE.into(), metadata })?;
        mcap.flush()?;
        let disk_reserve = options.disk_reserve;
        Ok(Self { path: path.into(), file, mcap, channels: HashMap::new(), light_rows: Vec::new(), disk_reserve })
    }

    fn declare(&mut self, spec: &LayerSpec) -> Attempt<()> {
        if !self.channels.contains_key(&spec.key) {
            let metadata = BTreeMap::from([("layer".into(), serde_json::to_string(spec)?)]);
            let channel = self.mcap.add_channel(0, &spec.key.to_string(), "msgpack", &metadata)?;
            self.channels.insert(spec.key.clone(), (channel, spec.clone()));
        }
        Ok(())
    }

    fn write_row(&mut self, row: &Row) -> Attempt<()> {
        let key = LayerKey::new(&row.path, row.data.kind());
        self.declare(&LayerSpec { key: key.clone(), mode: Mode::Latest, style: Style::default() })?;
        let data = rmp_serde::to_vec_named(&row.data)?;
        if data.len() > limits::ROW_BYTES {
            return Err(format!("a row of layer {key} is larger than {} MiB", limits::ROW_BYTES >> 20).into());
        }
        let header = MessageHeader {
            channel_id: self.channels[&key].0,
            sequence: row.time.step,
            log_time: row.time.nanos,
            publish_time: row.time.nanos,
        };
        if key.kind.is_bulky() {
            require_room(&self.path, self.disk_reserve, data.len())?;
            self.mcap.flush()?;
            self.mcap.write_to_known_channel(&header, &data)?;
            self.mcap.flush()?;
        } else {
            self.light_rows.push((header, data));
        }
        Ok(())
    }

    fn try_flush(&mut self) -> Attempt<u64> {
        let rows = std::mem::take(&mut self.light_rows);
        // Bulky rows are in the file already, and must not be refused for the room that they took.
        if !rows.is_empty() {
            require_room(&self.path, self.disk_reserve, rows.iter().map(|(_, data)| data.len()).sum())?;
        }
        rows.iter().try_for_each(|(header, data)| self.mcap.write_to_known_channel(header, data))?;
        self.mcap.flush()?;
        Ok(self.file.metadata()?.len())
    }

    fn try_finish(&mut self) -> Attempt<u64> {
        if !self.light_rows.is_empty() {
            self.try_flush()?;
        }
        self.mcap.finish()?;
        self.file.sync_all()?;
        Ok(self.file.metadata()?.len())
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
