//! Firings of one node in several runs, gathered into one call. The one that has waited longest makes it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Condvar, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::Result;
use canvas_graph::{Firing, Settings, Value, Values};

use crate::{POLL, interpreter::Patience, locked};

/// A call waits for the other runs as long as the last call took, within these bounds. So waiting at most doubles the time.
const SHORTEST_WAIT: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub(crate) type Outputs = Vec<(String, Value)>;

#[derive(Default)]
pub(crate) struct Batcher {
    gathering: Mutex<Gathering>,
    changed: Condvar,
}

#[derive(Default)]
struct Gathering {
    /// The run of each node that has fired, and so may fire again, by its instance.
    runs: HashMap<u64, String>,
    /// Oldest first.
    waiting: Vec<Ticket>,
    /// `None` if its batch failed.
    answered: HashMap<u64, Option<Outputs>>,
    is_calling: bool,
    /// When the last call ended, and how long it took.
    last: Option<(Instant, Duration)>,
}

struct Ticket {
    instance: u64,
    /// Only those of one kind share a call.
    kind: (String, Settings),
    inputs: Values,
    since: Instant,
}

impl Gathering {
    /// How long until this one should make a call, if it is the one to make the next.
    fn turn_of(&self, instance: u64, most: usize) -> Option<Duration> {
        let first = self.waiting.first().filter(|first| first.instance == instance && !self.is_calling)?;
        let is_full = self.waiting.iter().filter(|ticket| ticket.kind == first.kind).count() >= most;
        if is_full || self.waiting.len() >= self.runs.values().collect::<HashSet<_>>().len() {
            return Some(Duration::ZERO);
        }
        let (ended, took) = self.last.unwrap_or((first.since, SHORTEST_WAIT));
        Some(took.clamp(SHORTEST_WAIT, LONGEST_WAIT).saturating_sub(ended.max(first.since).elapsed()))
    }
}

impl Batcher {
    /// `call` gives outputs for each of its inputs. If a batch fails, each of its firings calls again by itself,
    /// so that one bad input fails no other run.
    pub fn fire(
        &self,
        instance: u64,
        firing: &Firing,
        most: usize,
        patience: Patience,
        call: impl Fn(&[&Values]) -> Result<Vec<Outputs>>,
    ) -> Result<Outputs> {
        let alone = || Ok(call(&[firing.inputs])?.remove(0));
        let kind = (firing.node.node_type.clone(), firing.node.settings.clone());
        let mut gathering = locked(&self.gathering);
        gathering.runs.entry(instance).or_insert_with(|| firing.execution.into());
        gathering.waiting.push(Ticket {
            instance,
            kind: kind.clone(),
            inputs: firing.inputs.clone(),
            since: Instant::now(),
        });
        self.changed.notify_all();
        loop {
            if let Some(answer) = gathering.answered.remove(&instance) {
                drop(gathering);
                return answer.map_or_else(alone, Ok);
            }
            if let Err(error) = patience.lasts("its worker was busy with other runs") {
                drop(gathering);
                self.forget(instance);
                return Err(error);
            }
            let wait = gathering.turn_of(instance, most).unwrap_or(POLL).min(POLL);
            if wait.is_zero() {
                break;
            }
            gathering = self.changed.wait_timeout(gathering, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        let batch: Vec<_> = gathering.waiting.extract_if(.., |ticket| ticket.kind == kind).take(most).collect();
        gathering.is_calling = true;
        drop(gathering);

        let began = Instant::now();
        let (mut answers, error) = match call(&Vec::from_iter(batch.iter().map(|ticket| &ticket.inputs))) {
            Ok(answers) => (answers.into_iter(), None),
            Err(error) => (Vec::new().into_iter(), Some(error)),
        };
        let (own, mut gathering) = (answers.next(), locked(&self.gathering));
        for Ticket { instance, .. } in &batch[1..] {
            let answer = answers.next();
            if gathering.runs.contains_key(instance) {
                gathering.answered.insert(*instance, answer);
            }
        }
        (gathering.is_calling, gathering.last) = (false, Some((Instant::now(), began.elapsed())));
        drop(gathering);
        self.changed.notify_all();
        match error {
            Some(error) if batch.len() == 1 || patience.lasts("").is_err() => Err(error),
            _ => own.map_or_else(alone, Ok),
        }
    }

    /// No call waits for this node any longer.
    pub fn forget(&self, instance: u64) {
        let mut gathering = locked(&self.gathering);
        gathering.runs.remove(&instance);
        gathering.answered.remove(&instance);
        gathering.waiting.retain(|ticket| ticket.instance != instance);
        self.changed.notify_all();
    }
}
