//! Nodes written in Python. Each set runs in an interpreter of its own, as a ZMQ worker. It needs no engine.

mod batching;
mod interpreter;
mod packing;
mod proxy;
mod replicas;
mod set;
mod sources;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use canvas_graph::{Graph, Registry};
use canvas_model::{NODE_SET_ENDING, Worker};

pub use self::packing::{Frames, unpack};
use self::set::Set;

pub const POLICY_SET: &str = "policy";
const POLL: Duration = Duration::from_millis(10);

/// The folder of a home that node sets are put in. No agent's workspace holds it.
pub fn folder(home: &Path) -> PathBuf {
    home.join("node-sets")
}

/// A node set that cannot be loaded as it is now. An earlier version may still run.
#[derive(Clone, Debug, PartialEq)]
pub struct Flaw {
    pub name: String,
    /// A traceback, or one line.
    pub cause: String,
}

/// Clones share the same sets. Dropping the last waits until their shutdown hooks have run.
#[derive(Clone)]
pub struct NodeSets(Arc<Shelf>);

struct Shelf {
    folder: PathBuf,
    logs: Option<PathBuf>,
    sets: Mutex<BTreeMap<String, Arc<Set>>>,
    revision: Arc<AtomicU64>,
    /// Each process holds a clone until it has ended.
    processes: Arc<()>,
    /// Of a replica: the sets that it was made from, which own those that it only borrows.
    origin: Option<NodeSets>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_used(name: &str, graph: &Graph) -> bool {
    let is_its = |node_type: &str| node_type.strip_prefix(name).is_some_and(|rest| rest.starts_with("__"));
    graph.levels().iter().any(|level| level.nodes.iter().any(|node| is_its(&node.node_type)))
}

impl NodeSets {
    /// Loads nothing yet. What the sets print goes to files in `logs`, or else to standard error.
    pub fn new(home: &Path, logs: Option<PathBuf>) -> Self {
        let (sets, revision, processes) = Default::default();
        Self(Arc::new(Shelf { folder: folder(home), logs, sets, revision, processes, origin: None }))
    }

    /// Only the set [`POLICY_SET`], whose nodes call the policy of this name in `file`. It waits for it to load.
    pub fn of_policy(home: &Path, file: PathBuf, name: &str) -> Self {
        let sets = Self::new(home, None);
        let set = Set::new(POLICY_SET, Some(name.into()), &sets.0);
        set.follow(file);
        set.settle();
        locked(&sets.0.sets).insert(POLICY_SET.into(), set);
        sets
    }

    /// Begins to load each set that is new or was saved, and unloads those that have gone. It does not wait.
    pub fn scan(&self) {
        self.scan_for(|_| true);
    }

    /// Loads the sets that this graph uses, and waits for them. It runs no initialise hook, so it suits `check`.
    pub fn load_for(&self, graph: &Graph) {
        self.scan_for(|name| is_used(name, graph));
        self.sets().iter().filter(|set| is_used(&set.name, graph)).for_each(|set| set.settle());
    }

    /// Waits until no set is loading.
    pub fn settle(&self) {
        self.sets().iter().for_each(|set| set.settle());
    }

    /// Before a run: as `load_for`, and then runs their initialise hooks, so that no firing's time limit has to.
    pub fn prepare(&self, graph: &Graph, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        self.scan_for(|name| is_used(name, graph));
        let mut used = self.sets().into_iter().filter(|set| is_used(&set.name, graph));
        used.try_for_each(|set| set.initialise(is_cancelled).with_context(|| format!("node set {}", set.name)))
    }

    /// Adds the node types that are loaded now, as `SET__NAME`. Their nodes follow later reloads by themselves.
    pub fn add_to(&self, registry: &mut Registry) {
        self.sets().iter().for_each(|set| proxy::add_types(set, registry));
    }

    /// It rises whenever the node types or the flaws may have changed.
    pub fn revision(&self) -> u64 {
        self.0.revision.load(Ordering::Relaxed)
    }

    pub fn flaws(&self) -> Vec<Flaw> {
        self.sets().iter().filter_map(|set| Some(Flaw { name: set.name.clone(), cause: set.flaw()? })).collect()
    }

    /// Each as `NAME.py`.
    pub fn workers(&self) -> Vec<Worker> {
        self.sets().iter().map(|set| set.as_worker()).collect()
    }

    /// Begins to load a set, by its worker's name. One that runs is left alone, unless `again`.
    pub fn load(&self, worker: &str, again: bool) -> Result<()> {
        self.named(worker).map(|set| set.start(again))
    }

    /// It stays unloaded, also when its file is saved.
    pub fn unload(&self, worker: &str) -> Result<()> {
        self.named(worker).map(|set| set.unload())
    }

    fn named(&self, worker: &str) -> Result<Arc<Set>> {
        let name = worker.strip_suffix(NODE_SET_ENDING).unwrap_or(worker);
        locked(&self.0.sets).get(name).cloned().with_context(|| format!("there is no node set {name}"))
    }

    fn sets(&self) -> Vec<Arc<Set>> {
        locked(&self.0.sets).values().cloned().collect()
    }

    fn scan_for(&self, is_wanted: impl Fn(&str) -> bool) {
        if self.0.origin.is_some() || self.sets().iter().any(|set| set.policy.is_some()) {
            return;
        }
        let (found, mut sets) = (sources::find(&self.0.folder), locked(&self.0.sets));
        sets.extract_if(.., |name, _| !found.contains_key(name)).for_each(|(_, set)| set.unload());
        for (name, path) in found.into_iter().filter(|(name, _)| is_wanted(name)) {
            sets.entry(name).or_insert_with_key(|name| Set::new(name, None, &self.0)).follow(path);
        }
    }
}

impl Drop for Shelf {
    fn drop(&mut self) {
        let borrowed = self.origin.as_ref().map(NodeSets::sets).unwrap_or_default();
        let is_own = |set: &&Arc<Set>| !borrowed.iter().any(|other| Arc::ptr_eq(set, other));
        locked(&self.sets).values().filter(is_own).for_each(|set| set.unload());
        while Arc::strong_count(&self.processes) > 1 {
            std::thread::sleep(POLL);
        }
    }
}
