//! A whole run as data: to go on from later, elsewhere, or with an edited graph.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Checkpoint, Course, Executor, Outcome, Plan, Status, Waiting,
    gates::{Looping, Settling},
    queue::Queue,
};
use crate::{Flat, Graph, Problem, Registry, flat::Role, loops::reach};

const VERSION: u32 = 1;

/// It names nodes by their flat ids, so it also fits a graph that has been edited since.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    version: u32,
    pub outcome: Outcome,
    pub containers: Checkpoint,
    course: Course,
    queue: Vec<String>,
    waiting: Vec<(String, Waiting)>,
    /// By their starts.
    loops: Vec<(String, Looping)>,
    settling: Option<(String, usize)>,
}

/// Where each old node is now, by its old id. One that was only grouped or ungrouped is found by its own id.
fn whereabouts<'a>(old: &'a Flat, new: &Flat) -> HashMap<&'a str, usize> {
    let (old_index, new_index) = (old.index(), new.index());
    let mut moved: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, node) in new.nodes.iter().enumerate().filter(|(_, node)| !old_index.contains_key(&*node.id)) {
        moved.entry((node.path.last(), &node.node_type)).or_default().push(at);
    }
    let found = old.nodes.iter().filter_map(|node| {
        let same = new_index.get(&*node.id).copied().filter(|at| new.nodes[*at].node_type == node.node_type);
        let elsewhere = || moved.remove(&(node.path.last(), &node.node_type)).filter(|all| all.len() == 1)?.pop();
        Some((node.id.as_str(), same.or_else(elsewhere)?))
    });
    found.collect()
}

impl Executor {
    /// Between any two firings. It holds what each node saves of itself.
    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        let mut snapshot = self.bare_snapshot();
        for ((id, waiting), instance) in snapshot.waiting.iter_mut().zip(&self.instances) {
            if let Some(instance) = instance {
                waiting.memory = instance.save().with_context(|| format!("{id} cannot be saved"))?;
            }
        }
        Ok(snapshot)
    }

    /// Goes on from a snapshot, with new nodes. Each gets what it saved before it first fires.
    pub fn resume(&mut self, snapshot: &Snapshot) -> anyhow::Result<()> {
        ensure!(
            snapshot.version <= VERSION,
            "the snapshot has version {}, which is newer than this program",
            snapshot.version
        );
        let plan = self.plan.clone();
        *self = Self::fresh(plan.clone(), self.options.clone(), self.watch.clone());
        self.take_on(snapshot, &plan.flat.index());
        Ok(())
    }

    /// Goes on with an edited graph, best between iterations. If that has problems, nothing changes.
    ///
    /// State, waiting inputs and nodes with the same settings stay. A new or changed entry node fires, unless it
    /// gives a loop its first values: that would begin the episode anew.
    pub fn swap(&mut self, graph: &Graph, registry: &Registry) -> Result<(), Vec<Problem>> {
        let plan = Plan::new(graph, registry, &self.options)?;
        let fresh = Self::fresh(plan.clone(), self.options.clone(), self.watch.clone());
        let mut old = std::mem::replace(self, fresh);
        let places = whereabouts(&old.plan.flat, &plan.flat);
        self.take_on(&old.bare_snapshot(), &places);
        self.checkpoints = std::mem::take(&mut old.checkpoints);
        let mut is_same = vec![false; plan.flat.nodes.len()];
        for (was, instance) in old.plan.flat.nodes.iter().zip(old.instances) {
            let Some(&at) = places.get(&*was.id) else { continue };
            let now = &plan.flat.nodes[at];
            if now.settings == was.settings {
                is_same[at] = now.wired_outputs.iter().all(|output| was.wired_outputs.contains(output));
                self.instances[at] = instance;
            } else {
                self.waiting[at].memory = None;
            }
        }
        if self.outcome.status == Status::Running {
            let after: Vec<Vec<_>> =
                plan.flat.outgoing.iter().map(|all| all.iter().map(|edge| edge.target).collect()).collect();
            for &entry in plan.entries.iter().filter(|entry| !is_same[**entry] && !plan.seeds_a_loop(&after, **entry)) {
                self.queue.push(entry);
                self.course.is_priming = true;
            }
        }
        Ok(())
    }

    fn bare_snapshot(&self) -> Snapshot {
        let id = |node: usize| self.plan.flat.nodes[node].id.clone();
        let loop_id = |of: usize| id(self.plan.loops.all[of].start);
        Snapshot {
            version: VERSION,
            outcome: self.outcome.clone(),
            containers: self.state.checkpoint(),
            course: self.course.clone(),
            queue: self.queue.iter().map(id).collect(),
            waiting: self.waiting.iter().enumerate().map(|(node, waiting)| (id(node), waiting.clone())).collect(),
            loops: self.loops.iter().enumerate().map(|(of, looping)| (loop_id(of), looping.clone())).collect(),
            settling: self.settling.as_ref().map(|settling| (loop_id(settling.of), settling.left)),
        }
    }

    /// On a fresh executor.
    fn take_on(&mut self, snapshot: &Snapshot, places: &HashMap<&str, usize>) {
        if snapshot.outcome.status == Status::Ready {
            return;
        }
        let plan = self.plan.clone();
        let place = |id: &String| places.get(id.as_str()).copied();
        let loop_at = |id| place(id).and_then(|start| plan.loops.all.iter().position(|of| of.start == start));
        (self.outcome, self.course) = (snapshot.outcome.clone(), snapshot.course.clone());
        self.state.restore(&snapshot.containers);
        for (at, waiting) in snapshot.waiting.iter().filter_map(|(id, waiting)| Some((place(id)?, waiting))) {
            let node = &plan.flat.nodes[at];
            let ports = if node.role == Role::Start { &node.ports.outputs } else { &node.ports.inputs };
            let still_fits = |(name, value): &(_, crate::Value)| {
                let port = ports.iter().find(|port| port.name == *name)?;
                Some((port.name.clone(), value.clone().conform(port.wire).ok()?))
            };
            let inputs = crate::Values(waiting.inputs.0.iter().filter_map(still_fits).collect());
            self.waiting[at] = Waiting { inputs, ..waiting.clone() };
        }
        for (of, looping) in snapshot.loops.iter().filter_map(|(id, looping)| Some((loop_at(id)?, looping))) {
            self.loops[of] = looping.clone();
        }
        self.settling =
            snapshot.settling.as_ref().and_then(|(id, left)| Some(Settling { of: loop_at(id)?, left: *left }));
        let may_fire =
            |at: &usize| self.is_ready(*at) || plan.entries.contains(at) || plan.flat.nodes[*at].role == Role::Start;
        self.queue = Queue::of(plan.flat.nodes.len(), snapshot.queue.iter().filter_map(place).filter(may_fire));
    }
}

impl Plan {
    /// Whether it leads to a slot of a loop's start that is no constant.
    fn seeds_a_loop(&self, after: &[Vec<usize>], entry: usize) -> bool {
        let is_start = |node: usize| self.flat.nodes[node].role == Role::Start;
        let reached = reach(after, entry, is_start);
        let mut into_starts =
            self.flat.edges().filter(|edge| reached[edge.source] && !is_start(edge.source) && is_start(edge.target));
        into_starts.any(|edge| {
            let slot = &self.flat.nodes[edge.target].ports.inputs[edge.input].name;
            self.loops.of_node[edge.target].is_some_and(|of| !self.loops.all[of].persistent.contains(slot))
        })
    }
}
