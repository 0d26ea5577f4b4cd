//! The workers' threads, and the one that hears from them.

use std::{
    collections::HashSet,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};
use canvas_runs::{Episode, Summary};
use crossbeam_channel::{RecvTimeoutError, Sender};

use crate::{
    Evaluation, Progress,
    ledger::Ledger,
    locked,
    player::{Attempt, Player},
    progress::Pace,
    queue::Queue,
};

pub(crate) const TICK: Duration = Duration::from_millis(250);
/// If none of so many episodes can be reset, the fault is not an episode's.
const TRIAL_RESETS: usize = 3;
const MOST_WARNINGS: usize = 20;

type Report = (Episode, Vec<String>);

impl Evaluation {
    /// Returns when all is played, or `stop` is set. An error is the run's own, such as a full disk, and never an episode's.
    ///
    /// `hear` is called on this thread: once the folder is a run, after each episode, and a few times a second.
    pub fn play(&self, stop: &AtomicBool, hear: &mut dyn FnMut(&Progress)) -> Result<Progress> {
        let has_failed = AtomicBool::new(false);
        let is_stopped = || stop.load(Ordering::Relaxed) || has_failed.load(Ordering::Relaxed);
        let so_far = self.so_far()?;
        let waiting = self.lacking(&so_far);
        let mut progress = self.progress_of(&so_far, &waiting);

        let count = self.request.workers.unwrap_or_else(|| self.usual_workers()).min(waiting.len());
        let mut players: Vec<_> = (0..count).map(|number| Player::new(self, number, &is_stopped)).collect();
        let trial = players.first_mut().map_or(Ok(()), |first| self.try_out(first, waiting[0]));
        if is_stopped() {
            return Ok(progress);
        }
        trial?;
        let ledger = Ledger::open(self, &so_far)?;
        drop(so_far);
        let crew =
            Crew { ledger: &ledger, has_failed: &has_failed, is_stopped: &is_stopped, doubted: Mutex::default() };
        let mut pace = Pace::start();
        let mut follow = |report: Option<Report>| {
            let (latest, warnings) = report.unzip();
            latest.iter().for_each(|episode| (progress.count(episode), pace.tick()).0);
            for warning in warnings.into_iter().flatten() {
                if progress.warnings.len() < MOST_WARNINGS && !progress.warnings.contains(&warning) {
                    progress.warnings.push(warning);
                }
            }
            (progress.latest, progress.seconds_left) = (latest, pace.seconds_for(progress.total - progress.done));
            hear(&progress);
        };
        follow(None);
        let played = crew.play(&mut players, Queue::new(&waiting, &self.set.items), &mut follow).and_then(|()| {
            let doubted = std::mem::take(&mut *locked(&crew.doubted));
            players.truncate(1);
            crew.play(&mut players, Queue::new(&doubted, &self.set.items), &mut follow)
        });
        played.and(ledger.close())?;
        Ok(Progress { latest: None, ..progress })
    }

    pub(crate) fn progress_of(&self, so_far: &Summary, waiting: &[usize]) -> Progress {
        let mut progress = Progress { total: self.share().len(), ..Progress::default() };
        let played: HashSet<_> = &HashSet::from_iter(self.share()) - &HashSet::from_iter(waiting);
        let is_played = |episode: &&Episode| episode.index.is_some_and(|index| played.contains(&index));
        so_far.finished().filter(is_played).for_each(|episode| progress.count(episode));
        progress
    }

    /// One for each core, unless each would load a model or a simulator, or call a provider.
    fn usual_workers(&self) -> usize {
        let is_light = ["node_sets", "models"].iter().all(|costly| self.claim.settings.get(costly).is_none());
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(crate::limits::WORKERS);
        if is_light && self.set.is_built_in() { cores } else { 1 }
    }

    /// Refuses all that [`Self::play`] would, for a caller that makes the folder first.
    pub fn rehearse(&self) -> Result<()> {
        let Some(&first) = self.lacking(&self.so_far()?).first() else { return Ok(()) };
        self.try_out(&mut Player::new(self, 0, &|| false), first)
    }

    /// Refuses a simulator or a node set that cannot start, which would otherwise fail every episode.
    fn try_out(&self, player: &mut Player, first: usize) -> Result<()> {
        player.prepare()?;
        let Err(error) = player.try_reset(first) else { return Ok(()) };
        let count = self.set.items.len();
        let others = (1..TRIAL_RESETS).map(|turn| (first + (turn * count).div_ceil(TRIAL_RESETS)) % count);
        if others.filter(|other| *other != first).any(|other| player.try_reset(other).is_ok()) {
            Ok(())
        } else {
            Err(error)
        }
    }
}

struct Crew<'a> {
    ledger: &'a Ledger<'a>,
    has_failed: &'a AtomicBool,
    is_stopped: &'a (dyn Fn() -> bool + Sync),
    /// The episodes that are to be played again, with no other beside them.
    doubted: Mutex<Vec<usize>>,
}

impl Crew<'_> {
    fn play(&self, players: &mut [Player], queue: Queue, follow: &mut dyn FnMut(Option<Report>)) -> Result<()> {
        let (queue, (tell, reports), is_alone) =
            (&Mutex::new(queue), crossbeam_channel::unbounded(), players.len() == 1);
        let halt = |_: &anyhow::Error| self.has_failed.store(true, Ordering::Relaxed);
        std::thread::scope(|scope| {
            let start = |player| {
                let tell = tell.clone();
                scope.spawn(move || self.work(player, queue, is_alone, &tell).inspect_err(halt))
            };
            let threads: Vec<_> = players.iter_mut().map(start).collect();
            drop(tell);
            let mut summarised = Ok(());
            loop {
                match reports.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    report => follow(report.ok()),
                }
                summarised = summarised.and_then(|()| self.ledger.writer.summarise_if_due()).inspect_err(halt);
            }
            let mut ends = threads.into_iter().map(|thread| thread.join().map_err(|_| anyhow!("a worker failed"))?);
            ends.try_for_each(|end| end).and(summarised)
        })
    }

    fn work(&self, player: &mut Player, queue: &Mutex<Queue>, is_alone: bool, tell: &Sender<Report>) -> Result<()> {
        let mut scene = None;
        let mut next = || locked(queue).take(&mut scene).filter(|_| !(self.is_stopped)());
        while let Some(index) = next() {
            if let Some(episode) = self.ledger.played_elsewhere(index)? {
                tell.send((episode, Vec::new()))?;
                continue;
            }
            match player.play(index, self.ledger)? {
                None => {}
                Some(Attempt { is_in_doubt: true, .. }) if !is_alone => locked(&self.doubted).push(index),
                Some(Attempt { episode, draft, warnings, .. }) => {
                    tell.send((self.ledger.enter(index, episode, draft, player.scene_file())?, warnings))?;
                }
            }
        }
        Ok(())
    }
}
