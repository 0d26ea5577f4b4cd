//! A whole world, read exactly, for work that has no window.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use canvas_model::{LayerKey, LayerKind, WorldInfo};
use canvas_recording::{Recording, Track, WriterOptions};

use crate::{Tracks, convert};

/// In a message that lists layers.
const MOST_NAMED: usize = 12;

pub struct Shelf {
    pub info: WorldInfo,
    pub warnings: Vec<String>,
    pub recording: PathBuf,
    tracks: BTreeMap<LayerKey, Track>,
    /// Holds the recording of a file that had to be converted.
    _scratch: Option<tempfile::TempDir>,
}

impl Shelf {
    /// Takes any file that the window opens.
    pub fn open(path: &Path, reading: Option<&str>) -> Result<Self> {
        Self::read(path, reading, Recording::open)
    }

    /// For routes that are to meet other files': a log's rows have their headers' stamps, and not the timeline's.
    pub fn by_stamps(path: &Path) -> Result<Self> {
        Self::read(path, None, Recording::by_stamps)
    }

    fn read(
        path: &Path,
        reading: Option<&str>,
        open: fn(&Path) -> canvas_recording::Result<Recording>,
    ) -> Result<Self> {
        let (mut recording, mut scratch, mut notes) = (path.to_owned(), None, Vec::new());
        if !canvas_recording::is_foreign(path) && !canvas_formats::is_recording(path) {
            recording = scratch.insert(tempfile::tempdir().context("no temporary folder")?).path().join("copy.mcap");
            notes = convert(path, reading, &recording, &WriterOptions::default(), &mut |_| {})?.warnings;
        }
        let Recording { info, tracks, warnings, .. } = open(&recording)?;
        Ok(Self { info, warnings: [notes, warnings].concat(), recording, tracks, _scratch: scratch })
    }

    /// The layer at `path`, or the only one, of the first of `kinds` that has any.
    pub fn choose(&self, path: Option<&str>, kinds: &[LayerKind], option: &str) -> Result<LayerKey> {
        let of_kind = |kind: &LayerKind| self.tracks.keys().filter(|key| key.kind == *kind).collect::<Vec<_>>();
        let list = |keys: &[&LayerKey]| {
            let names: Vec<_> = keys.iter().take(MOST_NAMED).map(|key| key.path.as_str()).collect();
            names.join(", ") + if keys.len() > MOST_NAMED { ", …" } else { "" }
        };
        let (all, kind): (Vec<_>, _) = (kinds.iter().flat_map(of_kind).collect(), kinds[0].name());
        let first = kinds.iter().map(of_kind).find(|keys| !keys.is_empty()).unwrap_or_default();
        match (path, &first[..]) {
            (_, []) => bail!("it has no {kind} layer"),
            (Some(path), _) => {
                // A log's topic is typed with a slash before it, and stands for its trajectory.
                let topic = path.trim_start_matches('/');
                let names = [path, topic, &format!("{topic}/trajectory")];
                let found = all.iter().find(|key| names.contains(&key.path.as_str()));
                found.copied().cloned().with_context(|| format!("it has no {kind} layer {path:?}, but {}", list(&all)))
            }
            (None, [only]) => Ok(LayerKey::clone(only)),
            (None, several) => bail!("it has several {kind} layers; name one with {option}: {}", list(several)),
        }
    }

    /// The scalar at `path` or, for a topic, all of its fields.
    pub fn scalars(&self, path: &str) -> Vec<String> {
        let path = path.trim_start_matches('/');
        let is_meant =
            |own: &str| own.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.', '[']));
        self.tracks
            .keys()
            .filter(|key| key.kind == LayerKind::Scalar && is_meant(&key.path))
            .map(|key| key.path.clone())
            .collect()
    }

    pub(crate) fn layer(&self, key: &LayerKey) -> Result<&Track> {
        self.tracks.get(key).with_context(|| format!("{} has no layer {key}", self.info.name))
    }

    /// The first and last time.
    pub fn time_range(&self) -> (u64, u64) {
        Track::time_range_of(self.tracks.values()).unwrap_or_default()
    }
}

impl<'a> Tracks<'a> for &'a Shelf {
    fn track(&self, path: &str, kind: LayerKind) -> Option<&'a Track> {
        self.tracks.get(&LayerKey::new(path, kind))
    }

    fn each(&self) -> impl Iterator<Item = &'a Track> {
        self.tracks.values()
    }

    fn declared_frame(&self, path: &str) -> Option<&'a str> {
        let here = self.tracks.range(LayerKey::first_at(path)..).take_while(|(key, _)| key.path == path);
        here.into_iter().find_map(|(_, track)| track.spec.frame.as_deref())
    }
}
