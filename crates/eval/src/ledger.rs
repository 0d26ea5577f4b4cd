//! A run's folder, as the workers of one process write it. Other processes may be writing it too.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Context, Result};
use canvas_runs::{Episode, Follower, RunWriter, Summary, scene_title};

use crate::{
    Evaluation, Keep, locked, plain,
    tape::{Scrap, Target},
    thinning::Detail,
};

const RESULTS: &str = "results.csv";
const RACES: usize = 3;
const DRAFTS: &str = "playing";
/// `Keep::Auto` keeps this much until the recordings come to so many bytes.
const BUDGETS: [(Detail, u64); 2] = [(Detail::Full, 1 << 30), (Detail::Small, 3 << 30)];

pub(crate) struct Ledger<'a> {
    pub writer: RunWriter,
    evaluation: &'a Evaluation,
    /// Of this shard's recordings, and of the scenes that it has met.
    bytes: AtomicU64,
    scenes: Mutex<HashSet<String>>,
    /// The attempts that stood when this process began, by their indices and starts.
    earlier: HashSet<(Option<usize>, Option<u64>)>,
    follower: Mutex<Option<Follower>>,
}

fn attempt(episode: &Episode) -> (Option<usize>, Option<u64>) {
    (episode.index, episode.started.map(f64::to_bits))
}

fn size_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

impl<'a> Ledger<'a> {
    pub fn open(evaluation: &'a Evaluation, so_far: &Summary) -> Result<Self> {
        let share: HashSet<_> = evaluation.share().iter().collect();
        let own = so_far.episodes.iter().filter(|episode| episode.index.is_some_and(|index| share.contains(&index)));
        let bytes = own.filter_map(|episode| episode.recording_in(evaluation.folder())).map(|path| size_of(&path));
        let (bytes, earlier) = (AtomicU64::new(bytes.sum()), so_far.episodes.iter().map(attempt).collect());
        let (scenes, follower) = Default::default();
        Ok(Self { writer: evaluation.begin()?, evaluation, bytes, scenes, earlier, follower })
    }

    pub fn target(&self, index: usize) -> Target {
        let Evaluation { request, site, set, chosen, .. } = self.evaluation;
        let share = self.evaluation.share().len() as f64 / chosen.len() as f64;
        let has_room = |(_, bytes): &(_, u64)| (self.bytes.load(Ordering::Relaxed) as f64) < *bytes as f64 * share;
        let details = match request.keep {
            Keep::Auto => vec![BUDGETS.into_iter().find(has_room).map_or(Detail::Poses, |(detail, _)| detail)],
            Keep::Full => vec![Detail::Full],
            Keep::Small => vec![Detail::Small],
            Keep::Failures => vec![Detail::Full, Detail::Poses],
            Keep::Poses => vec![Detail::Poses],
            Keep::None => Vec::new(),
        };
        Target {
            folder: self.writer.folder().into(),
            draft: self.writer.folder().join(DRAFTS).join(format!("{index}-{}", self.writer.name())),
            scene_name: scene_title(&set.items[index].key.scene).into(),
            details,
            disk_reserve: site.disk_reserve,
        }
    }

    fn recording(&self, index: usize) -> (String, PathBuf) {
        let name = format!("episode-{index:05}-{}.mcap", plain(&self.evaluation.set.items[index].key.id));
        (name.clone(), self.writer.folder().join(name))
    }

    /// The episode, if another process has played it since this one began.
    pub fn played_elsewhere(&self, index: usize) -> Result<Option<Episode>> {
        // Reading every shard's notes for every episode would be slow.
        if !self.recording(index).1.exists() {
            return Ok(None);
        }
        let mut slot = locked(&self.follower);
        let follower = match &mut *slot {
            Some(follower) => follower.poll().map(|_| follower)?,
            None => slot.insert(Follower::open(self.writer.folder())?),
        };
        let found = follower.summary().finished().find(|episode| episode.index == Some(index));
        Ok(found.filter(|episode| !self.earlier.contains(&attempt(episode))).cloned())
    }

    /// Returns the attempt that stands, which is another's if that came first.
    pub fn enter(
        &self,
        index: usize,
        mut episode: Episode,
        draft: Option<Scrap>,
        scene: Option<&str>,
    ) -> Result<Episode> {
        let (name, path) = self.recording(index);
        if let Some(theirs) = self.played_elsewhere(index)? {
            return Ok(theirs);
        }
        if let Some(draft) = draft {
            if let Err(error) = draft.keep_as(&path) {
                return self.played_elsewhere(index)?.ok_or(error).with_context(|| path.display().to_string());
            }
            let scene = scene.filter(|scene| locked(&self.scenes).insert(scene.to_string()));
            let bytes = size_of(&path) + scene.map_or(0, |scene| size_of(&path.with_file_name(scene)));
            self.bytes.fetch_add(bytes, Ordering::Relaxed);
            episode.recording = Some(name);
        }
        self.writer.note(&episode)?;
        self.remove_drafts(|of| of == index);
        Ok(episode)
    }

    /// Those that a killed process has left.
    fn remove_drafts(&self, is_played: impl Fn(usize) -> bool) {
        for entry in self.writer.folder().join(DRAFTS).read_dir().into_iter().flatten().flatten() {
            let index = entry.file_name().to_str().and_then(|name| name.split_once('-')?.0.parse().ok());
            if index.is_some_and(&is_played) {
                std::fs::remove_file(entry.path()).ok();
            }
        }
    }

    pub fn close(self) -> Result<()> {
        let mut summary = canvas_runs::summarise(self.writer.folder())?;
        let played = summary.finished().filter(|episode| episode.error.is_none());
        let played: HashSet<_> = played.filter_map(|episode| episode.index).collect();
        self.remove_drafts(|index| played.contains(&index));
        for _ in 0..RACES {
            let mut table = Vec::new();
            summary.write_csv(&mut table)?;
            canvas_files::write(&self.writer.folder().join(RESULTS), table)?;
            // A shard that ends at the same time may have written a fuller one first.
            let now = Summary::read(self.writer.folder())?;
            if now.episodes == summary.episodes {
                break;
            }
            summary = now;
        }
        Ok(())
    }
}
