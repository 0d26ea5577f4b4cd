//! One node set: its last good version, the interpreter that runs it, and reloading.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, MutexGuard, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::{Graph, NodeType};
use canvas_model::{Health, NODE_SET_ENDING, Worker};

use crate::{
    POLL, Shelf,
    batching::Batcher,
    interpreter::{Interpreter, Patience, Raised},
    locked,
    sources::{Sources, Stamp},
};

pub(crate) struct Set {
    pub name: String,
    pub batcher: Batcher,
    /// If its file holds a policy and not nodes, the policy's name there.
    pub policy: Option<String>,
    log: Option<PathBuf>,
    revision: Arc<AtomicU64>,
    processes: Weak<()>,
    standing: Mutex<Standing>,
}

#[derive(Default)]
struct Standing {
    path: PathBuf,
    stamp: Stamp,
    is_unloaded: bool,
    /// Counts the loads. Only the latest counts, and the others give up.
    attempt: u64,
    is_loading: bool,
    /// It has been used, so a new interpreter takes over only once it is initialised.
    is_in_use: bool,
    good: Option<Arc<Sources>>,
    types: Vec<NodeType>,
    interpreter: Option<Arc<Interpreter>>,
    /// Of the files as they are now.
    flaw: Option<Raised>,
}

impl Standing {
    fn living(&self) -> Option<&Arc<Interpreter>> {
        self.interpreter.as_ref().filter(|interpreter| interpreter.ending().is_none())
    }
}

impl Set {
    pub fn new(name: &str, policy: Option<String>, shelf: &Shelf) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            batcher: Batcher::default(),
            policy,
            log: shelf.logs.as_ref().map(|logs| logs.join(format!("{name}{NODE_SET_ENDING}.log"))),
            revision: shelf.revision.clone(),
            processes: Arc::downgrade(&shelf.processes),
            standing: Mutex::default(),
        })
    }

    /// The same version for another shelf. Its interpreter starts when it is first needed.
    pub fn replica(&self, shelf: &Shelf) -> Arc<Self> {
        let (replica, standing) = (Self::new(&self.name, self.policy.clone(), shelf), self.standing());
        let (path, good, types) = (standing.path.clone(), standing.good.clone(), standing.types.clone());
        *replica.standing() = Standing { path, good, types, ..Standing::default() };
        replica
    }

    /// Whether the graph has a node that asks for one interpreter for all runs.
    pub fn is_shared_in(&self, graph: &Graph) -> bool {
        let Some(interpreter) = self.standing().interpreter.clone() else { return false };
        graph
            .levels()
            .iter()
            .flat_map(|level| &level.nodes)
            .any(|node| interpreter.shared.contains_key(&node.node_type))
    }

    pub fn digest(&self) -> Option<[u8; 32]> {
        self.standing().good.as_ref().map(|sources| sources.digest())
    }

    /// It rises whenever an interpreter is lost.
    pub fn lives(&self) -> u64 {
        let standing = self.standing();
        standing.attempt + u64::from(standing.living().is_none() && !standing.is_loading)
    }

    fn standing(&self) -> MutexGuard<'_, Standing> {
        locked(&self.standing)
    }

    pub fn types(&self) -> Vec<NodeType> {
        self.standing().types.clone()
    }

    pub fn flaw(&self) -> Option<String> {
        self.standing().flaw.as_ref().map(|flaw| flaw.traceback.clone())
    }

    pub fn as_worker(&self) -> Worker {
        let standing = self.standing();
        let process = standing.living().map(|interpreter| interpreter.id);
        let ending = standing.interpreter.as_ref().and_then(|interpreter| interpreter.ending());
        let health = match (&standing.flaw, ending) {
            _ if standing.is_loading => Health::Starting,
            (Some(flaw), _) if process.is_some() => {
                Health::Failed(format!("{flaw}. The last good version still runs."))
            }
            (Some(flaw), _) => Health::Failed(flaw.to_string()),
            (None, Some(cause)) => Health::Failed(cause.clone()),
            (None, None) if process.is_some() => Health::Running,
            (None, None) => Health::Stopped,
        };
        let log = self.log.clone().filter(|log| log.to_str().is_some() && log.exists());
        Worker {
            name: format!("{}{NODE_SET_ENDING}", self.name),
            health,
            managed: true,
            process,
            log,
            worlds: Vec::new(),
        }
    }

    /// Loads it if its files have changed.
    pub fn follow(self: &Arc<Self>, path: PathBuf) {
        let (stamp, mut standing) = (Stamp::of(&path), self.standing());
        if stamp != standing.stamp {
            (standing.path, standing.stamp) = (path, stamp);
            if !standing.is_unloaded {
                self.load(&mut standing, None);
            }
        }
    }

    pub fn start(self: &Arc<Self>, again: bool) {
        let mut standing = self.standing();
        standing.is_unloaded = false;
        if again || standing.living().is_none() && !standing.is_loading {
            self.load(&mut standing, None);
        }
    }

    pub fn unload(&self) {
        let mut standing = self.standing();
        standing.interpreter.iter().for_each(|interpreter| drop(interpreter.end("its node set was unloaded")));
        let (path, stamp) = (std::mem::take(&mut standing.path), std::mem::take(&mut standing.stamp));
        *standing = Standing { path, stamp, is_unloaded: true, attempt: standing.attempt + 1, ..Standing::default() };
        self.revision.fetch_add(1, Ordering::Relaxed);
    }

    pub fn settle(&self) {
        while self.standing().is_loading {
            std::thread::sleep(POLL);
        }
    }

    pub fn initialise(self: &Arc<Self>, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        while self.standing().is_loading {
            ensure!(!is_cancelled(), "gave up while it was loading");
            std::thread::sleep(POLL);
        }
        self.interpreter(Patience::of(std::time::Duration::from_secs(3600), is_cancelled))?.initialise(is_cancelled)
    }

    /// The one that runs now. If there is none, it waits for one.
    pub fn interpreter(self: &Arc<Self>, patience: Patience<'_>) -> Result<Arc<Interpreter>> {
        self.replace_if_lost();
        loop {
            let mut standing = self.standing();
            standing.is_in_use = true;
            if let Some(interpreter) = standing.living() {
                return Ok(interpreter.clone());
            }
            ensure!(
                !standing.is_unloaded,
                "its node set is unloaded: `agent-canvas worker load {}` loads it",
                self.name
            );
            if !standing.is_loading {
                bail!(
                    "{}",
                    standing.flaw.as_ref().map_or("its worker ended as soon as it had started", |flaw| &flaw.summary)
                );
            }
            drop(standing);
            patience.lasts("its node set was loading")?;
            std::thread::sleep(POLL);
        }
    }

    pub fn replace_if_lost(self: &Arc<Self>) {
        let mut standing = self.standing();
        if let Some(good) = standing.good.clone().filter(|_| standing.living().is_none() && !standing.is_loading) {
            self.load(&mut standing, Some(good));
        }
    }

    /// On another thread: this good version again, or else the files as they are now.
    fn load(self: &Arc<Self>, standing: &mut Standing, good: Option<Arc<Sources>>) {
        (standing.attempt, standing.is_loading) = (standing.attempt + 1, true);
        let (set, path, attempt, is_anew) = (self.clone(), standing.path.clone(), standing.attempt, good.is_none());
        let living = self.processes.upgrade();
        std::thread::spawn(move || {
            let is_outrun = || set.standing().attempt != attempt;
            let read = || Sources::read(&set.name, &path, set.policy.clone()).map(Arc::new);
            let loaded = good.map_or_else(read, Ok).and_then(|sources| {
                let living = living.context("the program is ending")?;
                let (interpreter, types) = Interpreter::start(&sources, set.log.as_deref(), living, &is_outrun)?;
                let is_in_use = set.standing().is_in_use;
                is_in_use.then(|| interpreter.initialise(&is_outrun)).transpose()?;
                Ok((sources, interpreter, types))
            });
            let mut standing = set.standing();
            if standing.attempt != attempt {
                return;
            }
            standing.is_loading = false;
            match loaded {
                Ok((sources, interpreter, types)) => {
                    standing.flaw.take_if(|_| is_anew);
                    (standing.good, standing.interpreter, standing.types) =
                        (Some(sources), Some(Arc::new(interpreter)), types);
                }
                Err(error) => {
                    let plain = |error| Raised { summary: format!("{error:#}"), traceback: format!("{error:#}") };
                    standing.flaw = Some(error.downcast().unwrap_or_else(plain));
                    if let Some(good) = standing.good.clone().filter(|_| is_anew && standing.living().is_none()) {
                        set.load(&mut standing, Some(good));
                    }
                }
            }
            set.revision.fetch_add(1, Ordering::Relaxed);
        });
    }
}
