//! Lists workers, and starts and stops those that have a manifest or are node sets.

mod board;
mod drive;
mod keeper;
mod node_sets;
mod runs;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use canvas_model::*;
use canvas_workers::{Manifest, wire::StreamId};
pub(crate) use drive::{Pause, Seat};

use crate::{
    agents::listed,
    canvas::Canvas,
    commands::outcome,
    demo,
    handle::Respond,
    peers::{Liveness, Peer},
};

/// How often manifests and logs are looked at.
const ROUND: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(crate) struct Manager {
    manifests: BTreeMap<String, Result<Manifest, String>>,
    /// The latest of each instance that has been started.
    runs: BTreeMap<String, runs::Run>,
    /// Streams whose process has ended, while their last messages are recorded.
    orphans: BTreeSet<StreamId>,
    pub pauses: BTreeMap<Seat, Pause>,
    /// Steps that are not yet answered.
    steps: BTreeMap<Seat, usize>,
    /// What the built-in simulator ran last.
    pub last_demo: Option<(WorldId, DemoOptions)>,
    /// The episode that its loop is playing.
    pub looped: Option<WorldId>,
    pub keeper: keeper::Keeper,
    /// The node sets' failures that a person has been told of.
    announced: BTreeMap<String, String>,
    published: Vec<Worker>,
    last_round: Option<Instant>,
}

impl Manager {
    /// Counting those that are about to start again.
    pub fn has_processes(&self) -> bool {
        self.runs.values().any(|run| run.process.is_some()) || !self.keeper.is_empty()
    }

    fn manifest(&self, instance: &str) -> Option<&Result<Manifest, String>> {
        self.manifests.get(instance).or_else(|| self.manifests.get(family(instance)))
    }

    fn startable(&self) -> impl Iterator<Item = String> {
        self.manifests.iter().flat_map(|(name, manifest)| match manifest {
            Ok(manifest) => manifest.instance_names(name),
            Err(_) => vec![name.clone()],
        })
    }
}

/// `sim` for `sim.2`.
fn family(instance: &str) -> &str {
    instance.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(instance, |(name, _)| name)
}

impl Canvas {
    /// The engine's loop calls it on each turn.
    pub fn tend_workers(&mut self) {
        if self.stopping {
            self.manager.runs.values_mut().for_each(runs::Run::stop);
            // The store still names them, for the next engine.
            self.manager.keeper.let_go();
        }
        if self.manager.last_round.is_none_or(|last| last.elapsed() > ROUND) {
            self.manager.last_round = Some(Instant::now());
            self.current_workers();
            if !self.stopping {
                demo::mind_loop(self);
                self.start_due_workers();
                self.announce_broken_node_sets();
            }
            self.refresh_worker_boards();
        }
    }

    /// With the manifests as they are now.
    pub fn current_workers(&mut self) -> Vec<Worker> {
        self.manager.manifests = Manifest::read_all(&self.home.workers());
        self.node_sets.scan();
        self.workers_changed();
        self.manager.published.clone()
    }

    pub fn workers_changed(&mut self) {
        self.follow_streams();
        self.show_drivers();
        let workers = self.workers();
        if workers != self.manager.published {
            self.subscribers.publish(Event::Workers(workers.clone()));
            self.manager.published = workers;
        }
    }

    fn workers(&self) -> Vec<Worker> {
        let startable: BTreeSet<_> = self.manager.startable().collect();
        let running = self.manager.runs.iter().filter(|(_, run)| run.process.is_some()).map(|(name, _)| name);
        let mut names: BTreeSet<_> = startable.iter().chain(running).collect();
        names.extend(self.living_peers().map(|(_, peer)| &peer.name));
        let mut names = Vec::from_iter(names.into_iter().filter(|name| *name != BUILT_IN_WORKER));
        // So that `sim.10` follows `sim.9`.
        names.sort_by_key(|name| (family(name), name.len()));
        let others = names.into_iter().map(|name| self.worker(name, startable.contains(name)));
        std::iter::once(self.built_in_worker()).chain(others).chain(self.node_sets.workers()).collect()
    }

    fn built_in_worker(&self) -> Worker {
        let mut worlds: Vec<_> = self.episodes.keys().copied().collect();
        worlds.sort();
        let health = if worlds.is_empty() { Health::Stopped } else { Health::Running };
        Worker { name: BUILT_IN_WORKER.into(), health, managed: true, process: None, log: None, worlds }
    }

    fn worker(&self, name: &str, is_startable: bool) -> Worker {
        let peers = || self.living_peers().map(|(_, peer)| peer).filter(|peer| peer.name == name);
        let heard = peers().map(|peer| peer.liveness == Liveness::Heard).max();
        let run = self.manager.runs.get(name);
        let process = run.and_then(|run| run.process.as_ref()).map(|process| process.id());
        let flaw = self.manager.manifest(name).and_then(|manifest| manifest.as_ref().err());
        let health = match heard {
            _ if process.is_some() && run.is_some_and(|run| run.is_starting()) => Health::Starting,
            Some(true) => Health::Running,
            Some(false) => Health::Silent,
            // It has said `bye`, and is leaving or will connect again.
            None if process.is_some() => Health::Running,
            None => flaw.or(run.and_then(|run| run.failure.as_ref())).cloned().map_or(Health::Stopped, Health::Failed),
        };
        let managed = is_startable || process.is_some();
        let log = managed.then(|| self.home.worker_log(name)).filter(|log| log.to_str().is_some() && log.exists());
        let worlds = peers().flat_map(|peer| peer.worlds.iter().copied()).collect();
        Worker { name: name.into(), health, managed, process, log, worlds }
    }

    fn living_peers(&self) -> impl Iterator<Item = (&StreamId, &Peer)> {
        self.peers.iter().filter(|(stream, _)| !self.manager.orphans.contains(stream))
    }

    /// One worker, or all the instances of a manifest.
    fn workers_named(&mut self, name: &str) -> Result<Vec<Worker>> {
        let all = self.current_workers();
        let named: Vec<_> = all.iter().filter(|worker| worker.answers_to(name)).cloned().collect();
        let known = || listed(all.iter().map(|worker| worker.name.as_str()));
        ensure!(!named.is_empty(), "there is no worker {name:?}; {}", known());
        Ok(named)
    }

    pub fn order_worker(&mut self, name: &str, order: WorkerOrder, respond: Respond) {
        if name == BUILT_IN_WORKER && order != WorkerOrder::ShowLog {
            return demo::order(self, order, respond);
        }
        let result = self.workers_named(name).and_then(|workers| {
            // One that fails does not hold back the others.
            let results: Vec<_> = workers.iter().map(|worker| self.carry_out(worker, order)).collect();
            results.into_iter().collect::<Result<()>>()
        });
        self.workers_changed();
        respond(outcome(result.map(|()| Reply::Done)));
    }

    fn carry_out(&mut self, worker: &Worker, order: WorkerOrder) -> Result<()> {
        let name = &worker.name;
        let is_foreign = worker.process.is_none() && matches!(worker.health, Health::Running | Health::Silent);
        match order {
            WorkerOrder::ShowLog => self.show_worker_board(name),
            WorkerOrder::Stop if worker.is_node_set() => self.node_sets.unload(name),
            _ if worker.is_node_set() => self.node_sets.load(name, order == WorkerOrder::Restart),
            _ if !worker.managed || is_foreign && order != WorkerOrder::Start => {
                bail!("{name} was not started by the engine, so only whoever runs it can start or stop it")
            }
            WorkerOrder::Stop => {
                self.manager.runs.get_mut(name).map(runs::Run::stop);
                self.keep_going(name, false)
            }
            WorkerOrder::Start | WorkerOrder::Restart => {
                self.start_worker(name, order == WorkerOrder::Restart)?;
                self.keep_going(name, matches!(self.manager.manifest(name), Some(Ok(manifest)) if manifest.restart))
            }
        }
    }
}
