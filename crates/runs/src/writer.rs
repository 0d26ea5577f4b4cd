//! One process's part in a run.

use std::{
    collections::HashSet,
    fs::OpenOptions,
    hash::{BuildHasher, RandomState},
    io::Write,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use crate::{Claim, Episode, FORMAT_VERSION, FloorPlan, Summary, WRITERS, follower::notes_in};

const SUMMARY_INTERVAL: Duration = Duration::from_secs(5);
const RACES: usize = 8;

/// Threads can share it. It keeps no file open, so that other machines see each note at once.
pub struct RunWriter {
    folder: PathBuf,
    name: String,
    /// Whether the last note may have been written in part.
    is_torn: Mutex<bool>,
    scenes: Mutex<HashSet<String>>,
    next_summary: Mutex<Instant>,
}

impl RunWriter {
    /// Begins a run in a new or empty folder, or joins the one there if its settings are the same.
    /// Any number of processes may do so at once.
    pub fn claim(folder: &Path, claim: &Claim) -> Result<Self> {
        claim.stake(folder)?;
        Self::join(folder)
    }

    /// For a process whose parent has claimed the folder.
    pub fn join(folder: &Path) -> Result<Self> {
        Claim::read(folder)?;
        let writer = Self {
            folder: folder.into(),
            // Seeded by the system, so that machines which start together still differ.
            name: format!("{:012x}", RandomState::new().hash_one(std::process::id()) >> 16),
            is_torn: Mutex::default(),
            scenes: Mutex::default(),
            next_summary: Mutex::new(Instant::now()),
        };
        writer.append(&json!({"version": FORMAT_VERSION}))?;
        Ok(writer)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// No other writer has it, so it keeps the names of files apart.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Note an episode once its recording is whole. A later attempt takes the place of one that crashed.
    pub fn note(&self, episode: &Episode) -> Result<()> {
        ensure!(!episode.episode_id.is_empty(), "an episode's id is empty");
        let mut places = episode.positions.iter().chain(&episode.goals);
        ensure!(
            places.all(|place| place.is_finite()),
            "episode {:?} has a position that is not finite",
            episode.episode_id
        );
        match episode.started {
            Some(_) => self.append(episode),
            None => {
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
                self.append(&Episode { started: Some(now - episode.seconds.unwrap_or_default()), ..episode.clone() })
            }
        }
    }

    /// For a run that is extended: it is to have at least so many episodes.
    pub fn plan(&self, episodes: usize) -> Result<()> {
        self.append(&json!({"version": FORMAT_VERSION, "planned": episodes}))
    }

    /// Calls `plans` only the first time that this writer is told of the scene.
    pub fn note_scene(&self, name: &str, plans: impl FnOnce() -> Vec<FloorPlan>) -> Result<()> {
        let is_new = self.scenes.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into());
        if is_new { self.append(&json!({"scenes": {name: plans()}})) } else { Ok(()) }
    }

    /// Renews `summary.json` now and then. However large the run grows, this takes a small share of the time.
    pub fn summarise_if_due(&self) -> Result<()> {
        if let Ok(mut next) = self.next_summary.try_lock()
            && *next <= Instant::now()
        {
            let began = Instant::now();
            let merged = merge(&self.folder);
            *next = Instant::now() + SUMMARY_INTERVAL.max(200 * began.elapsed());
            merged?;
        }
        Ok(())
    }

    fn append(&self, note: &impl Serialize) -> Result<()> {
        let path = self.folder.join(WRITERS).join(format!("{}.jsonl", self.name));
        let text = serde_json::to_string(note)?;
        let mut is_torn = self.is_torn.lock().unwrap_or_else(PoisonError::into_inner);
        let line = format!("{}{text}\n", if *is_torn { "\n" } else { "" });
        let written = OpenOptions::new().append(true).create(true).open(&path);
        let written = written.and_then(|mut file| file.write_all(line.as_bytes()));
        *is_torn = written.is_err();
        written.with_context(|| path.display().to_string())
    }
}

/// Merges every writer's notes into `summary.json`. Each writer calls it when it is done.
pub fn summarise(folder: &Path) -> Result<Summary> {
    // Two writers can race, and the one with the older view win. It then sees that the notes have grown.
    for _ in 1..RACES {
        let seen = notes_in(folder)?;
        let summary = merge(folder)?;
        if notes_in(folder)? == seen {
            return Ok(summary);
        }
    }
    merge(folder)
}

fn merge(folder: &Path) -> Result<Summary> {
    let summary = Summary::read(folder)?;
    summary.write(folder)?;
    Ok(summary)
}
