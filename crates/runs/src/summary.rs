//! What a run says of itself. It is enough to browse the run without its recordings.

use std::{
    collections::BTreeMap,
    io::{BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use canvas_model::EpisodeKey;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{CLAIM, Episode, FORMAT_VERSION, FloorPlan, Follower, SUMMARY, WRITERS};

/// Of `summary.json` or `run.json`. Ten thousand long episodes take an eighth of it.
const MOST_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub settings: Value,
    /// What else its first writer said of it, such as the versions of programs.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub about: Value,
    /// How many episodes it will have when it is whole, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planned: Option<usize>,
    /// The privileged outputs that reach the action.
    pub ground_truth: Vec<String>,
    /// By the name that episodes give as their `scene`.
    pub scenes: BTreeMap<String, Vec<FloorPlan>>,
    /// No two have the same key.
    pub episodes: Vec<Episode>,
    /// Other attempts at those episodes, which count for nothing.
    #[serde(skip)]
    pub superseded: Vec<Episode>,
    /// What was wrong without stopping the reading.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// Whether `path` is a run's folder, or the summary in one.
pub fn is_run(path: &Path) -> bool {
    let folder = folder_of(path);
    let has_summary = || opening(&folder.join(SUMMARY)).is_some_and(|text| version_in(&text).is_some());
    let has_notes = || crate::follower::notes_in(&folder).is_ok_and(|notes| !notes.is_empty());
    let has_claim = || folder.join(CLAIM).is_file() && folder.join(WRITERS).is_dir();
    has_summary() || has_notes() || has_claim() || is_reordered_summary(&folder.join(SUMMARY))
}

/// A program that rewrites the file may sort its keys.
fn is_reordered_summary(path: &Path) -> bool {
    let keys = read_bytes(path).and_then(|text| parse::<BTreeMap<String, serde::de::IgnoredAny>>(&text));
    keys.is_ok_and(|keys| ["version", "episodes", "recordings"].iter().all(|key| keys.contains_key(*key)))
}

pub(crate) fn folder_of(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.ends_with(SUMMARY)) {
        Some(parent) if parent == Path::new("") => ".".into(),
        parent => parent.unwrap_or(path).into(),
    }
}

impl Summary {
    /// The run as it is now, in the order of its episode set.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut summary = Follower::open(folder)?.into_summary();
        let start = |episode: &Episode| episode.started.unwrap_or_default();
        summary.episodes.sort_by(|a, b| a.index.cmp(&b.index).then(start(a).total_cmp(&start(b))));
        Ok(summary)
    }

    /// Replaces `summary.json`. Where a run has notes, they stand, and [`summarise`](crate::summarise) writes it.
    pub fn write(&self, folder: &Path) -> Result<()> {
        #[derive(Serialize)]
        struct Stored<'a> {
            version: u32,
            metrics: BTreeMap<String, f64>,
            recordings: Map<String, Value>,
            #[serde(flatten)]
            summary: &'a Summary,
        }
        let recorded = |one: &Episode| Some((one.episode_id.clone(), one.recording.clone()?.into()));
        let stored = Stored {
            version: FORMAT_VERSION,
            metrics: self.means().into_iter().map(|(name, mean)| (name, mean.mean)).collect(),
            recordings: self.episodes.iter().filter_map(recorded).collect(),
            summary: self,
        };
        canvas_files::write_whole(&folder.join(SUMMARY), |out| {
            // The serialiser's many small writes are slow through a trait object.
            let mut out = BufWriter::new(out);
            serde_json::to_writer(&mut out, &stored)?;
            out.write_all(b"\n")?;
            out.flush()
        })
    }

    pub fn find(&self, key: &EpisodeKey) -> Option<&Episode> {
        self.episodes.iter().find(|episode| episode.episode_id == key.id && episode.scene == key.scene)
    }

    /// Those that a run which resumes need not play again. A crash is a result too.
    pub fn finished(&self) -> impl Iterator<Item = &Episode> {
        self.episodes.iter().filter(|episode| !episode.is_unfinished())
    }

    /// Those that crashed or timed out.
    pub fn crashed(&self) -> impl Iterator<Item = &Episode> {
        self.finished().filter(|episode| episode.error.is_some())
    }

    /// The storey on which an episode starts.
    pub fn plan_of(&self, episode: &Episode) -> Option<&FloorPlan> {
        let height = episode.upright_positions().next().unwrap_or_default().y;
        let gap = |plan: &FloorPlan| (plan.height - height).abs();
        self.scenes.get(&episode.scene)?.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }
}

/// The first bytes of a file.
fn opening(path: &Path) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    std::fs::File::open(path.is_file().then_some(path)?).ok()?.take(256).read_to_end(&mut text).ok()?;
    Some(text)
}

/// It is the first key, so that a large file need not be read for it.
fn version_in(opening: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(opening);
    let rest = text.trim_start_matches(|letter: char| letter.is_whitespace() || "\u{feff}{".contains(letter));
    let number = rest.strip_prefix("\"version\"")?.trim_start().strip_prefix(':')?.trim_start();
    number.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

pub(crate) fn check_version(version: u32, path: &Path) -> Result<()> {
    ensure!(
        version <= FORMAT_VERSION,
        "{}: the run is of version {version}, and this program reads up to {FORMAT_VERSION}; update Agent Canvas",
        path.display()
    );
    Ok(())
}

/// Refuses a file that says that it is newer, whatever else it holds.
pub(crate) fn refuse_newer(path: &Path) -> Result<()> {
    opening(path).and_then(|text| version_in(&text)).map_or(Ok(()), |version| check_version(version, path))
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let about = path.metadata()?;
        ensure!(about.is_file(), "it is not a file");
        ensure!(about.len() <= MOST_BYTES, "it is larger than the limit of {} GB", MOST_BYTES >> 30);
        Ok(std::fs::read(path)?)
    };
    read().with_context(|| path.display().to_string())
}

pub(crate) fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    serde_json::from_slice(text).or_else(|cause| {
        // Keeping track of the place is slow, so only a second reading does.
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(text)) {
            Err(located) if cause.is_data() => bail!("{located:.300}"),
            _ => bail!("{cause}"),
        }
    })
}
