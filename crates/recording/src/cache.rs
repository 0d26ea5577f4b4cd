//! Things made from bulky rows, off the caller's thread and within a byte budget.

use std::{
    any::{Any, TypeId},
    collections::{HashMap, HashSet, VecDeque},
    hash::{BuildHasher, Hash, RandomState},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender};

/// What keeping anything costs, even an empty thing or a failure.
const ENTRY_BYTES: usize = 256;
/// For frames that a playhead has left. A camera would otherwise fill the whole budget with them in minutes.
const PASSED_BYTES: usize = 64 << 20;

pub trait Weigh {
    fn bytes(&self) -> usize;
}

pub enum Fetch<T> {
    Ready(Arc<T>),
    /// Ask again after the next wake-up.
    Pending,
    /// [`Cache::collect`] has given the cause, once.
    Failed,
}

impl<T> Fetch<T> {
    pub fn ready(self) -> Option<Arc<T>> {
        if let Self::Ready(value) = self { Some(value) } else { None }
    }
}

type Value = Arc<dyn Any + Send + Sync>;
type Made = Result<(Value, usize), String>;
type Job = Box<dyn FnOnce() -> Made + Send>;

struct Kept {
    value: Option<Value>,
    bytes: usize,
    last_used: u64,
    used_at: Instant,
}

pub struct Cache {
    /// What has lain unused for this long is dropped, even within the budget.
    pub shelf_life: Option<Duration>,
    round_began: Instant,
    budget: usize,
    bytes: usize,
    round: u64,
    hasher: RandomState,
    kept: HashMap<u64, Kept>,
    /// Oldest first, each with the round in which it was last used and its bytes.
    passed: VecDeque<(u64, u64, usize)>,
    passed_bytes: usize,
    in_flight: HashSet<u64>,
    /// Requests beyond this are dropped, not queued, so scrubbing never builds a backlog.
    most_in_flight: usize,
    jobs: Sender<(u64, Job)>,
    made: Receiver<(u64, Made)>,
}

impl Cache {
    /// `wake` is called, on another thread, whenever there is something to collect.
    pub fn new(budget: usize, wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let threads = std::thread::available_parallelism().map_or(2, usize::from).min(8);
        let (jobs, queue) = crossbeam_channel::unbounded::<(u64, Job)>();
        let (done, made) = crossbeam_channel::unbounded();
        for _ in 0..threads {
            let (queue, done, wake) = (queue.clone(), done.clone(), wake.clone());
            std::thread::spawn(move || {
                for (key, job) in queue {
                    let made = catch_unwind(AssertUnwindSafe(job)).unwrap_or(Err("a layer could not be drawn".into()));
                    done.send((key, made)).ok();
                    wake();
                }
            });
        }
        Self {
            shelf_life: None,
            round_began: Instant::now(),
            budget,
            bytes: 0,
            round: 0,
            hasher: RandomState::new(),
            kept: HashMap::new(),
            passed: VecDeque::new(),
            passed_bytes: 0,
            in_flight: HashSet::new(),
            most_in_flight: threads * 8,
            jobs,
            made,
        }
    }

    /// Returns what `key` names, or starts the job that `plan` returns. It never waits.
    pub fn fetch<T, J>(&mut self, key: impl Hash, plan: impl FnOnce() -> J) -> Fetch<T>
    where
        T: Weigh + Send + Sync + 'static,
        J: FnOnce() -> Result<T, String> + Send + 'static,
    {
        let key = self.slot::<T>(key);
        if let Some(known) = self.peek(key) {
            return known;
        }
        if self.in_flight.len() < self.most_in_flight && self.in_flight.insert(key) {
            let job = plan();
            let weighed = move || job().map(|value| (value.bytes(), value)).map(|(n, v)| (Arc::new(v) as Value, n));
            self.jobs.send((key, Box::new(weighed))).ok();
        }
        Fetch::Pending
    }

    fn slot<T: 'static>(&self, key: impl Hash) -> u64 {
        self.hasher.hash_one((key, TypeId::of::<T>()))
    }

    fn peek<T: Send + Sync + 'static>(&mut self, slot: u64) -> Option<Fetch<T>> {
        let kept = self.kept.get_mut(&slot)?;
        (kept.last_used, kept.used_at) = (self.round, self.round_began);
        Some(kept.value.clone().and_then(|value| value.downcast().ok()).map_or(Fetch::Failed, Fetch::Ready))
    }

    /// A large thing is slow to make again, and is left to the whole budget.
    fn pass(&mut self, slot: u64) {
        if let Some(kept) = self.kept.get(&slot).filter(|kept| kept.bytes <= PASSED_BYTES / 4) {
            self.passed.push_back((slot, kept.last_used, kept.bytes));
            self.passed_bytes += kept.bytes;
        }
        while self.passed_bytes > PASSED_BYTES
            && let Some((slot, last_used, bytes)) = self.passed.pop_front()
        {
            self.passed_bytes -= bytes;
            if self.kept.get(&slot).is_some_and(|kept| kept.last_used == last_used && last_used < self.round) {
                self.bytes -= self.kept.remove(&slot).map_or(0, |kept| kept.bytes);
            }
        }
    }

    /// Starts a round: takes in finished jobs, drops what the budget cannot hold, and returns the new failures.
    /// Whatever the last round used stays, even over the budget.
    pub fn collect(&mut self) -> Vec<String> {
        let mut failures = Vec::new();
        self.round_began = Instant::now();
        for (key, made) in self.made.try_iter() {
            self.in_flight.remove(&key);
            let (value, bytes) = made.map_err(|cause| failures.push(cause)).ok().unzip();
            let bytes = bytes.unwrap_or(0) + ENTRY_BYTES;
            self.bytes += bytes;
            self.kept.insert(key, Kept { value, bytes, last_used: self.round, used_at: self.round_began });
        }
        if let Some(shelf_life) = self.shelf_life {
            // To drop what someone holds would free nothing.
            let is_held = |kept: &Kept| kept.value.as_ref().is_some_and(|value| Arc::strong_count(value) > 1);
            let is_stale = |_: &u64, kept: &mut Kept| {
                kept.last_used < self.round && self.round_began - kept.used_at >= shelf_life && !is_held(kept)
            };
            self.bytes -= self.kept.extract_if(is_stale).map(|(_, kept)| kept.bytes).sum::<usize>();
        }
        if self.bytes > self.budget {
            let idle = self.kept.iter().filter(|(_, kept)| kept.last_used < self.round);
            let mut idle: Vec<_> = idle.map(|(key, kept)| (kept.last_used, *key)).collect();
            idle.sort_unstable_by(|a, b| b.cmp(a));
            while self.bytes > self.budget
                && let Some((_, key)) = idle.pop()
            {
                self.bytes -= self.kept.remove(&key).map_or(0, |kept| kept.bytes);
            }
        }
        self.round += 1;
        failures
    }

    pub fn is_busy(&self) -> bool {
        !self.in_flight.is_empty()
    }
}

/// The newest thing that has been made of a changing source. It stays on show while the next is made.
pub struct Newest<T> {
    pub value: Option<Arc<T>>,
    awaited: Option<u64>,
    /// The last that it asked for.
    asked: Option<u64>,
}

impl<T> Default for Newest<T> {
    fn default() -> Self {
        Self { value: None, awaited: None, asked: None }
    }
}

impl<T: Weigh + Send + Sync + 'static> Newest<T> {
    pub fn is_pending(&self) -> bool {
        self.awaited.is_some()
    }

    /// Asks for one thing at a time, so a playhead that outruns the disk skips rows and still shows some.
    pub fn follow<J>(&mut self, cache: &mut Cache, key: impl Hash, plan: impl FnOnce() -> J) -> Option<Arc<T>>
    where
        J: FnOnce() -> Result<T, String> + Send + 'static,
    {
        let wanted = cache.slot::<T>(&key);
        if let Some(awaited) = self.awaited {
            if cache.in_flight.contains(&awaited) && !cache.kept.contains_key(&wanted) {
                return self.value.clone();
            }
            self.value = cache.peek(awaited).and_then(Fetch::ready).or(self.value.take());
        }
        self.awaited = None;
        self.asked.replace(wanted).filter(|last| *last != wanted).into_iter().for_each(|last| cache.pass(last));
        match cache.fetch(key, plan) {
            Fetch::Ready(value) => self.value = Some(value),
            Fetch::Pending => self.awaited = Some(wanted),
            Fetch::Failed => self.value = None,
        }
        self.value.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weigh for usize {
        fn bytes(&self) -> usize {
            *self
        }
    }

    #[test]
    fn the_least_recently_used_goes_first_and_a_failure_is_told_once() {
        let (woken, wakes) = crossbeam_channel::unbounded();
        let mut cache = Cache::new(250 + 2 * ENTRY_BYTES, Arc::new(move || woken.send(()).unwrap()));
        let sized = |cache: &mut Cache, key: &str| cache.fetch(key, || || Ok(100_usize));
        for key in ["a", "b", "c"] {
            assert!(matches!(sized(&mut cache, key), Fetch::Pending));
            wakes.recv().unwrap();
            cache.collect();
            assert!(sized(&mut cache, "a").ready().is_some());
        }
        assert!(sized(&mut cache, "c").ready().is_some());
        assert!(matches!(sized(&mut cache, "b"), Fetch::Pending));
        wakes.recv().unwrap();

        let broken = |cache: &mut Cache| cache.fetch::<usize, _>("broken", || || Err("no".into()));
        broken(&mut cache);
        wakes.recv().unwrap();
        assert_eq!(cache.collect(), ["no"]);
        assert!(matches!(broken(&mut cache), Fetch::Failed));
        assert!(cache.collect().is_empty());
    }

    #[test]
    fn past_its_shelf_life_only_what_is_used_or_held_stays() {
        let (woken, wakes) = crossbeam_channel::unbounded();
        let mut cache = Cache::new(usize::MAX, Arc::new(move || woken.send(()).unwrap()));
        let fetch = |cache: &mut Cache, key: &str| cache.fetch(key, || || Ok(100_usize)).ready();
        for key in ["used", "held", "idle"] {
            fetch(&mut cache, key);
            wakes.recv().unwrap();
        }
        cache.collect();
        let held = fetch(&mut cache, "held");
        cache.shelf_life = Some(Duration::ZERO);
        for _ in 0..2 {
            assert!(fetch(&mut cache, "used").is_some());
            cache.collect();
        }
        assert_eq!(cache.bytes, 2 * (100 + ENTRY_BYTES));
        assert!(held.is_some() && fetch(&mut cache, "held").is_some() && fetch(&mut cache, "idle").is_none());
        wakes.recv().unwrap();
    }
}
