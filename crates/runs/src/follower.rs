//! Reads a run, and then only what is added to it.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    hash::{DefaultHasher, Hash, Hasher},
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    CLAIM, Claim, Episode, FloorPlan, SUMMARY, Summary, WRITERS, recovery,
    roll::Roll,
    summary::{check_version, folder_of, parse, read_bytes, refuse_newer},
};

const LONGEST_NOTE: u64 = 256 << 20;
/// Of notes that are parsed side by side.
const BATCH_BYTES: usize = 8 << 20;
const MOST_WARNINGS: usize = 20;
/// How the notes begin that are about the run, and not about an episode.
const HEADS: [&[u8]; 3] = [b"{\"version\"", b"{\"settings\"", b"{\"scenes\""];

/// `summary.json`, or a note that is not an episode's.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    version: Option<u32>,
    settings: Value,
    about: Value,
    planned: Option<usize>,
    ground_truth: Vec<String>,
    scenes: BTreeMap<String, Vec<FloorPlan>>,
    recordings: HashMap<String, String>,
    episodes: Option<Vec<Episode>>,
}

/// What changed at one look.
#[derive(Debug, Default, PartialEq)]
pub struct News {
    /// Places in `episodes` that are new or were replaced, in ascending order.
    pub episodes: Vec<usize>,
    /// The scenes that have got their floor plans.
    pub scenes: Vec<String>,
    /// Episodes have changed places, so nothing that was read before holds.
    pub is_fresh: bool,
}

impl News {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Default)]
struct Progress {
    bytes: u64,
    lines: usize,
    version: u32,
}

/// An episode keeps its place in `episodes`, which are in the order in which they were found.
#[derive(Default)]
pub struct Follower {
    folder: PathBuf,
    summary: Summary,
    roll: Roll,
    notes: HashMap<PathBuf, Progress>,
    /// The size and time of `summary.json`, if that is what was read.
    stamp: Option<(u64, SystemTime)>,
    is_claimed: bool,
    news: News,
}

pub(crate) fn notes_in(folder: &Path) -> Result<BTreeMap<PathBuf, u64>> {
    let writers = folder.join(WRITERS);
    if !writers.is_dir() {
        return Ok(BTreeMap::new());
    }
    let paths = writers.read_dir().with_context(|| writers.display().to_string())?.flatten().map(|entry| entry.path());
    let notes = paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    // Opening a file is what makes a network file system say how long it is now.
    let length = |path: &Path| File::open(path)?.metadata().map(|about| about.len());
    let sized = notes.filter(|path| path.is_file()).map(|path| {
        let bytes = length(&path).with_context(|| path.display().to_string())?;
        Ok((path, bytes))
    });
    sized.collect()
}

/// A number that changes when the run does. It costs a look at each writer's notes, and reads none.
pub fn stamp(folder: &Path) -> Result<u64> {
    folder.metadata().with_context(|| folder.display().to_string())?;
    let (notes, mut hasher) = (notes_in(folder)?, DefaultHasher::new());
    let about = folder.join(if notes.is_empty() { SUMMARY } else { CLAIM }).metadata();
    (notes, about.and_then(|about| Ok((about.len(), about.modified()?))).ok()).hash(&mut hasher);
    Ok(hasher.finish())
}

impl Follower {
    /// Reads all that is there. `folder` may also be the summary in it.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut follower = Self { folder: folder_of(folder), ..Self::default() };
        follower.poll()?;
        Ok(follower)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub fn into_summary(self) -> Summary {
        self.summary
    }

    /// Reads on. With nothing new, it costs a look at each writer's notes.
    pub fn poll(&mut self) -> Result<News> {
        let (notes, summary) = (notes_in(&self.folder)?, self.folder.join(SUMMARY));
        refuse_newer(&summary)?;
        let stamp = summary.metadata().and_then(|about| Ok((about.len(), about.modified()?))).ok();
        let stamp = stamp.filter(|_| notes.is_empty());
        let has_shrunk = self.notes.iter().any(|(path, read)| notes.get(path).is_none_or(|bytes| *bytes < read.bytes));
        if has_shrunk || stamp != self.stamp {
            let mut fresh = Self { folder: self.folder.clone(), stamp, ..Self::default() };
            if stamp.is_some() {
                fresh.read_summary(&summary)?;
            }
            *self = fresh;
            self.news.is_fresh = true;
        }
        if stamp.is_none() {
            self.read_claim()?;
            if notes.is_empty() && !self.is_claimed {
                self.folder.metadata().with_context(|| self.folder.display().to_string())?;
                bail!("{}: it is not a run, which is a folder with a {SUMMARY}", self.folder.display());
            }
        }
        for (path, bytes) in notes {
            if self.notes.get(&path).is_none_or(|read| read.bytes < bytes) {
                self.read_notes(&path)?;
            }
        }
        if self.news.is_fresh {
            self.news.episodes = (0..self.summary.episodes.len()).collect();
        }
        self.news.episodes.sort_unstable();
        self.news.episodes.dedup();
        Ok(std::mem::take(&mut self.news))
    }

    fn read_claim(&mut self) -> Result<()> {
        if !self.is_claimed && self.folder.join(WRITERS).is_dir() && self.folder.join(CLAIM).exists() {
            let Claim { settings, about, planned, ground_truth } = Claim::read(&self.folder)?;
            self.summary = Summary { settings, about, planned, ground_truth, ..std::mem::take(&mut self.summary) };
            self.is_claimed = true;
        }
        Ok(())
    }

    fn read_summary(&mut self, path: &Path) -> Result<()> {
        let stored: Stored = parse(&read_bytes(path)?).with_context(|| path.display().to_string())?;
        let Stored { version, settings, about, planned, ground_truth, scenes, recordings, episodes } = stored;
        version.map(|version| check_version(version, path)).transpose()?;
        let (Some(version), Some(mut episodes)) = (version, episodes) else {
            bail!("{}: it is not a run's summary, which has a `version` and `episodes`", path.display());
        };
        if let Some(place) = episodes.iter().position(|episode| episode.episode_id.is_empty()) {
            bail!("{}: episodes[{place}] has no `episode_id`", path.display());
        }
        self.summary = Summary { settings, about, planned, ground_truth, scenes, ..Summary::default() };
        for episode in episodes.iter_mut().filter(|episode| version < 2 && episode.recording.is_none()) {
            episode.recording = recordings.get(&episode.episode_id).cloned();
        }
        self.add_all(episodes, version);
        Ok(())
    }

    fn read_notes(&mut self, path: &Path) -> Result<()> {
        let named = || path.display().to_string();
        let mut read = self.notes.get(path).cloned().unwrap_or(Progress { version: 1, ..Progress::default() });
        let mut file = BufReader::with_capacity(1 << 16, File::open(path).with_context(named)?);
        file.seek(SeekFrom::Start(read.bytes)).with_context(named)?;
        loop {
            let lines = whole_lines(&mut file).with_context(named)?;
            let is_head = |line: &[u8]| HEADS.iter().any(|head| line.trim_ascii_start().starts_with(head));
            let parsed: Vec<_> = lines.par_iter().map(|line| (!is_head(line)).then(|| episode_in(line))).collect();
            let mut episodes = Vec::new();
            for (line, episode) in lines.iter().zip(parsed) {
                (read.bytes, read.lines) = (read.bytes + line.len() as u64, read.lines + 1);
                let taken = match episode {
                    _ if line.trim_ascii().is_empty() => Ok(()),
                    Some(episode) => episode.map(|episode| episodes.push(episode)),
                    None => parse(line).map(|head| read.version = self.take_head(head).unwrap_or(read.version)),
                };
                check_version(read.version, path)?;
                if let Err(cause) = taken {
                    self.warn(format!("{}: line {} is left out: {cause}", path.display(), read.lines));
                }
            }
            self.add_all(episodes, read.version);
            self.notes.insert(path.into(), read.clone());
            if lines.iter().map(Vec::len).sum::<usize>() < BATCH_BYTES {
                return Ok(());
            }
        }
    }

    /// Returns the version that it states.
    fn take_head(&mut self, head: Stored) -> Option<u32> {
        if let Value::Object(settings) = head.settings {
            if !self.summary.settings.is_object() {
                self.summary.settings = Value::Object(Default::default());
            }
            settings.into_iter().for_each(|(name, value)| self.summary.settings[name] = value);
        }
        self.summary.planned = self.summary.planned.max(head.planned);
        head.scenes.into_iter().for_each(|(name, plans)| self.add_scene(name, || plans));
        head.version
    }

    fn add_scene(&mut self, name: String, plans: impl FnOnce() -> Vec<FloorPlan>) {
        if !self.summary.scenes.contains_key(&name) {
            self.news.scenes.push(name.clone());
            self.summary.scenes.insert(name, plans());
        }
    }

    fn add_all(&mut self, mut episodes: Vec<Episode>, version: u32) {
        if version < 2 {
            let found: Vec<_> = episodes.par_iter_mut().map(|one| recovery::complete(one, &self.folder)).collect();
            for (episode, found) in episodes.iter().zip(found) {
                match found {
                    Ok(Some(file)) => {
                        self.add_scene(episode.scene.clone(), || recovery::plans(&file).unwrap_or_default())
                    }
                    Ok(None) => {}
                    Err(cause) => {
                        self.warn(format!("the actions of episode {:?} are not known: {cause}", episode.episode_id))
                    }
                }
            }
        }
        episodes.into_iter().for_each(|episode| self.roll.add(episode, &mut self.summary, &mut self.news));
    }

    fn warn(&mut self, warning: String) {
        if self.summary.warnings.len() < MOST_WARNINGS {
            self.summary.warnings.push(warning);
        }
    }
}

fn episode_in(line: &[u8]) -> Result<Episode> {
    let episode: Episode = parse(line)?;
    ensure!(!episode.episode_id.is_empty(), "it has no `episode_id`");
    Ok(episode)
}

/// About a batch of them. A last line with no end is being written, or its writer was killed.
fn whole_lines(file: &mut impl BufRead) -> Result<Vec<Vec<u8>>> {
    let (mut lines, mut bytes) = (Vec::new(), 0);
    while bytes < BATCH_BYTES {
        let mut line = Vec::new();
        bytes += file.by_ref().take(LONGEST_NOTE).read_until(b'\n', &mut line)?;
        if line.last() != Some(&b'\n') {
            ensure!((line.len() as u64) < LONGEST_NOTE, "a line is over the limit of {} MB", LONGEST_NOTE >> 20);
            break;
        }
        lines.push(line);
    }
    Ok(lines)
}
