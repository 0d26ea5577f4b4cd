//! One worker, with its own simulator and interpreters. Each episode is a new run of the graph.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use anyhow::{Result, bail};
use canvas_graph::{
    Graph,
    board::{Phase, RunFailure, RunStatus, Verdict},
};
use canvas_model::{Entry, LayerData, Row, Transport};
use canvas_nodes::{Place, RESET, Simulators};
use canvas_runner::{Launch, Run, Stock};
use canvas_runs::{Episode, FloorPlan};

use crate::{
    Evaluation,
    ledger::Ledger,
    locked, settings,
    tape::{Scrap, StoredScene, Tape, Taping, Target},
};

const POLL: Duration = Duration::from_millis(20);

pub(crate) struct Player<'a> {
    evaluation: &'a Evaluation,
    is_stopped: &'a (dyn Fn() -> bool + Sync),
    stock: Stock,
    simulators: Simulators,
    scene: StoredScene,
}

pub(crate) struct Attempt {
    pub episode: Episode,
    pub draft: Option<Scrap>,
    pub warnings: Vec<String>,
    /// It failed, and another episode that uses the same interpreter may be why.
    pub is_in_doubt: bool,
}

struct Ending {
    status: RunStatus,
    tape: Tape,
    is_late: bool,
}

fn explain(RunFailure { node, step, cause }: &RunFailure) -> String {
    format!("{} failed at step {step}: {cause}", node.as_deref().unwrap_or("the run"))
}

impl<'a> Player<'a> {
    pub fn new(evaluation: &'a Evaluation, number: usize, is_stopped: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let mut stock = evaluation.stock.clone();
        stock.node_sets = stock.node_sets.map(|sets| sets.replica(&evaluation.graph, number));
        stock.node_sets.iter().for_each(|sets| sets.add_to(&mut stock.registry));
        Self { evaluation, is_stopped, stock, simulators: evaluation.set.simulators(), scene: None }
    }

    /// Runs the node sets' `initialise`.
    pub fn prepare(&self) -> Result<()> {
        self.stock.node_sets.iter().try_for_each(|sets| sets.prepare(&self.evaluation.graph, self.is_stopped))
    }

    /// Resets the environment, and no more. What that loads stays loaded.
    pub fn try_reset(&mut self, index: usize) -> Result<()> {
        let whole = settings::playing(&self.evaluation.graph, &self.evaluation.set.source_of(index));
        let nodes = settings::nodes_of(&whole).filter(|node| node.is(RESET)).cloned().collect();
        let Ending { status, .. } = self.run(Graph { nodes, ..Graph::default() }, None, Target::default())?;
        let Some(failure) = status.failures.first() else { return Ok(()) };
        self.simulators = self.simulators.renewed();
        bail!("{}", failure.cause)
    }

    /// Gives nothing if the run was stopped meanwhile. An error is the run's own, and never the episode's.
    pub fn play(&mut self, index: usize, ledger: &Ledger) -> Result<Option<Attempt>> {
        let Evaluation { graph, set, request, prices, .. } = self.evaluation;
        let (item, started) = (&set.items[index], SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64());
        let (sets, seed) = (self.stock.node_sets.clone(), u64::from(request.seed) << 32 | item.seed);
        let lives = || sets.as_ref().and_then(|sets| sets.shared_lives(graph));
        let ready = sets.iter().try_for_each(|sets| sets.seed(graph, seed, self.is_stopped));
        if (self.is_stopped)() {
            return Ok(None);
        }
        ready?;
        let lives_before = lives();
        let Ending { status, mut tape, is_late } =
            self.run(settings::playing(graph, &set.source_of(index)), Some(seed), ledger.target(index))?;
        tape.fault.take().map_or(Ok(()), Err)?;
        let lateness =
            request.time_limit.filter(|_| is_late).map(|limit| format!("it ran past its time limit of {limit} s"));
        let idleness = || tape.trace.began.is_none().then(|| "the graph ended without starting the episode".into());
        let error = lateness.clone().or_else(|| status.failures.first().map(explain)).or_else(idleness);
        if (self.is_stopped)() && (error.is_some() || status.verdict == Some(Verdict::Stopped)) {
            return Ok(None);
        }

        let spent = tape.trace.calls.spending(prices);
        let mut episode = Episode {
            episode_id: item.key.id.clone(),
            scene: item.key.scene.clone(),
            index: Some(index),
            started: Some(started),
            seed: Some(item.seed),
            seconds: tape.trace.began.map(|began| began.elapsed().as_secs_f64()),
            cost: (spent.calls > spent.unpriced).then_some(spent.dollars),
            error,
            ..std::mem::take(&mut tape.trace.episode)
        };
        episode.metrics.extend(status.metrics.iter().map(|(name, value)| (name.clone(), value.as_f64())));
        if spent.calls > 0 {
            episode.metrics.entry("model_calls".into()).or_insert(Some(spent.calls as f64));
        }
        let draft = tape.finish(episode.is_success(), lateness.as_deref())?;
        self.scene = tape.scene;
        if tape.trace.began.is_some() {
            ledger.writer.note_scene(&item.key.scene, || self.floor_plans(&episode))?;
        }
        if episode.error.is_some() {
            self.simulators = self.simulators.renewed();
        }
        let is_in_doubt = episode.error.is_some() && lives_before.is_some() && (is_late || lives() != lives_before);
        Ok(Some(Attempt { episode, draft, warnings: status.warnings, is_in_doubt }))
    }

    /// The name of the last scene's file.
    pub fn scene_file(&self) -> Option<&str> {
        self.scene.as_ref().map(|(_, name)| name.as_str())
    }

    fn run(&mut self, graph: Graph, seed: Option<u64>, target: Target) -> Result<Ending> {
        let Evaluation { place, site, request, .. } = self.evaluation;
        let tape = Arc::new(Mutex::new(Tape::new(target, self.scene.take())));
        let (tell, ended) = crossbeam_channel::bounded(1);
        let run = Run::start(Launch {
            allowed: site.allowed.clone(),
            seed,
            output: Some(Box::new(Taping(tape.clone()))),
            listener: Box::new(move |status| _ = (status.phase == Phase::Ended).then(|| tell.try_send(()))),
            ..Launch::new(graph, self.stock.clone(), Place { simulators: self.simulators.clone(), ..place.clone() })
        })?;
        run.steer(Transport::Play);
        let is_late = |tape: &Tape| {
            let taken = tape.trace.began.map(|began| began.elapsed().as_secs_f64());
            taken.zip(request.time_limit).is_some_and(|(taken, limit)| taken > limit)
        };
        while ended.recv_timeout(POLL).is_err() && !run.has_ended() {
            if is_late(&locked(&tape)) || (self.is_stopped)() {
                run.steer(Transport::Stop);
            }
        }
        let is_late = is_late(&locked(&tape));
        let (status, tape) = (run.wait()?, std::mem::take(&mut *locked(&tape)));
        Ok(Ending { status, tape, is_late })
    }

    fn floor_plans(&self, episode: &Episode) -> Vec<FloorPlan> {
        if let Some(scene) = self.simulators.scene() {
            return FloorPlan::of_navmesh(scene.walkable().map(|corners| corners.map(|corner| corner.as_dvec3())));
        }
        let triangles = |wanted: &str| {
            self.scene.iter().flat_map(|(layers, _)| layers).find_map(|entry| match entry {
                Entry::Row(Row { path, data: LayerData::Mesh(mesh), .. }) if path == wanted => {
                    let upright = |corner: glam::Vec3| episode.up.to_y_up() * (mesh.origin + corner.as_dvec3());
                    Some(Vec::from_iter(mesh.triangles().map(|corners| corners.map(upright))))
                }
                _ => None,
            })
        };
        let walkable = triangles("navmesh").map(FloorPlan::of_navmesh);
        walkable.or_else(|| triangles("scene").map(FloorPlan::of_mesh)).unwrap_or_default()
    }
}
