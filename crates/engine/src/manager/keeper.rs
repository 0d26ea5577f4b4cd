//! Keeps workers going with nobody there: it starts them again, and clears away their old episodes.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::PathBuf,
    time::{Duration, Instant},
};

use canvas_model::{BUILT_IN_WORKER, Level, WorldStatus};

use crate::{canvas::Canvas, demo};

/// The names of the workers that are kept going.
const DOCUMENT: &str = "kept_workers";
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// A worker that has run for this long also starts again after the shortest wait.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The workers of an engine that was killed take up to 7 s to end.
const FIRST_WAIT: Duration = Duration::from_secs(8);

#[derive(Default)]
pub(crate) struct Keeper {
    is_loaded: bool,
    kept: BTreeMap<String, Kept>,
    /// Of each worker that keeps only some, oldest first.
    recordings: BTreeMap<String, VecDeque<PathBuf>>,
}

struct Kept {
    started: Instant,
    wait: Duration,
    due: Option<Instant>,
}

impl Kept {
    fn new(due: Option<Instant>) -> Self {
        Self { started: Instant::now(), wait: Duration::ZERO, due }
    }
}

impl Keeper {
    pub fn keeps(&self, name: &str) -> bool {
        self.kept.contains_key(name)
    }

    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    pub fn let_go(&mut self) {
        self.is_loaded = true;
        self.kept.clear();
    }

    /// Has a worker that is kept going start again, later each time that it ends soon.
    pub fn ended(&mut self, name: &str) {
        if let Some(kept) = self.kept.get_mut(name) {
            kept.wait = next_wait(kept.wait, kept.started.elapsed());
            kept.due = Some(Instant::now() + kept.wait);
        }
    }

    /// It is not to be started a second time.
    pub fn started(&mut self, name: &str) {
        self.kept.entry(name.into()).and_modify(|kept| kept.due = None);
    }

    /// As [`Self::ended`], for one that has done all that it should.
    pub fn finished(&mut self, name: &str, pause: Duration) {
        self.kept.entry(name.into()).and_modify(|kept| *kept = Kept::new(Some(Instant::now() + pause)));
    }
}

fn next_wait(last: Duration, ran: Duration) -> Duration {
    if ran >= LONGEST_WAIT { SHORTEST_WAIT } else { (last * 2).clamp(SHORTEST_WAIT, LONGEST_WAIT) }
}

impl Canvas {
    /// Whether this worker is to be started again, by this engine and by later ones.
    pub fn keep_going(&mut self, name: &str, is_kept: bool) -> anyhow::Result<()> {
        anyhow::ensure!(!self.stopping, crate::STOPPED);
        self.load_keeper();
        let keeper = &mut self.manager.keeper;
        if keeper.keeps(name) != is_kept {
            let others = keeper.kept.keys().map(String::as_str).filter(|other| *other != name);
            self.store.put_document(DOCUMENT, &BTreeSet::from_iter(others.chain(is_kept.then_some(name))))?;
        }
        keeper.kept.remove(name);
        keeper.kept.extend(is_kept.then(|| (name.into(), Kept::new(None))));
        Ok(())
    }

    fn load_keeper(&mut self) {
        if !std::mem::replace(&mut self.manager.keeper.is_loaded, true) {
            let names: BTreeSet<String> =
                self.store.document(DOCUMENT).inspect_err(|error| tracing::error!("{error}")).unwrap_or_default();
            let due = Some(Instant::now() + FIRST_WAIT);
            self.manager.keeper.kept = names.into_iter().map(|name| (name, Kept::new(due))).collect();
        }
    }

    pub(super) fn start_due_workers(&mut self) {
        self.load_keeper();
        let (now, mut due) = (Instant::now(), Vec::new());
        for (name, kept) in &mut self.manager.keeper.kept {
            if kept.due.take_if(|due| *due <= now).is_some() {
                kept.started = now;
                due.push(name.clone());
            }
        }
        for name in due {
            let started = match self.manager.manifest(&name) {
                _ if name == BUILT_IN_WORKER => {
                    demo::go_on(self);
                    Ok(())
                }
                Some(Ok(manifest)) if !manifest.restart => self.keep_going(&name, false),
                None => self.keep_going(&name, false),
                // A manifest that is wrong may be mended.
                Some(_) => self.start_worker(&name, false),
            };
            if let Err(error) = started {
                self.notify(Level::Error, format!("{name} did not start again: {error:#}"));
                self.manager.keeper.ended(&name);
            }
        }
    }

    /// A worker has begun this recording. If it keeps only some, its older ones leave the canvas and the disk.
    pub fn clear_old_episodes(&mut self, worker: &str, recording: PathBuf) {
        let keep = match self.manager.manifest(worker) {
            _ if worker == BUILT_IN_WORKER => Some(demo::KEPT_EPISODES),
            manifest => manifest.and_then(|manifest| manifest.as_ref().ok()?.keep),
        };
        let Some(keep) = keep else { return };
        let known = self.manager.keeper.recordings.entry(worker.into()).or_default();
        known.retain(|path| *path != recording);
        known.push_back(recording);
        let is_live = |path: &PathBuf| {
            self.worlds.values().any(|world| world.recording == *path && world.status == WorldStatus::Live)
        };
        let mut old: Vec<_> = known.iter().filter(|path| !is_live(path)).cloned().collect();
        old.truncate(old.len().saturating_sub(keep as usize));
        known.retain(|path| !old.contains(path));
        for path in old {
            let cleared = self.forget_recording(&path).and_then(|()| Ok(std::fs::remove_file(&path)?));
            cleared.unwrap_or_else(|error| tracing::error!("{}: {error:#}", path.display()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_minute_and_starts_over_after_a_good_run() {
        let waits = std::iter::successors(Some(Duration::ZERO), |last| Some(next_wait(*last, Duration::from_secs(3))));
        assert_eq!(Vec::from_iter(waits.skip(1).take(8).map(|wait| wait.as_secs())), [1, 2, 4, 8, 16, 32, 60, 60]);
        assert_eq!(next_wait(LONGEST_WAIT, Duration::from_secs(61)), SHORTEST_WAIT);
    }
}
