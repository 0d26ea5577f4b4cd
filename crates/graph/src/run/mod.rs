//! The executor: a machine that fires one node each time it is stepped, on the caller's thread.

mod event;
mod fire;
mod firing;
mod gates;
mod queue;
mod snapshot;
mod state;
mod watch;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

pub(crate) use self::state::check_state;
pub use self::{
    event::{Event, Failure, FailureKind, Fired, Latest, Observer, Status},
    firing::{Firing, Node, Services, signal},
    snapshot::Snapshot,
    state::{Checkpoint, State},
    watch::{Current, Watch},
};
use self::{
    gates::{Looping, Settling},
    queue::Queue,
};
use crate::{Flat, FlatNode, Graph, Maker, Metrics, Problem, Registry, Value, Values, Wire, flat::Role, loops::Loops};

#[derive(Clone)]
pub struct Options {
    pub execution: String,
    pub services: Services,
    /// What the graph's own `graphIn` nodes give, by port.
    pub inputs: Values,
    /// In place of the budget of each outermost loop.
    pub step_budget: Option<u64>,
    /// For one firing, unless its node or its type has one.
    pub time_limit: Duration,
    /// Whether breakpoints count.
    pub breakpoints: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            execution: String::new(),
            services: Services::default(),
            inputs: Values::default(),
            step_budget: None,
            time_limit: Duration::from_secs(30),
            breakpoints: true,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Fired,
    /// That firing completed an iteration of an outermost loop.
    Iterated,
    /// Nothing fired, as this node is next. The next step fires it.
    Breakpoint(String),
    Ended(Status),
    Abandoned,
}

/// How a run stands, or how it ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// How many iterations of the outermost loops have ended.
    pub step: u64,
    pub firings: u64,
    /// The last value of each of the graph's own `graphOut` nodes, by port.
    pub results: Values,
    /// The first hundred.
    pub failures: Vec<Failure>,
    /// Why a loop ran dry, before its stop or its budget, though nothing failed.
    pub stalled: Option<String>,
    pub latest: Latest,
}

impl Outcome {
    /// The results that are metrics, numbers or truths. Without any, the last metrics that a node gave.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = Metrics::new();
        for (name, value) in self.results.iter() {
            if let Some(number) = value.as_number().or(value.as_bool().map(f64::from)) {
                metrics.insert(name.into(), number);
            } else if let Ok(Value::Metrics(more)) = value.clone().conform(Wire::METRICS) {
                metrics.extend(Metrics::clone(&more));
            }
        }
        self.latest.metrics.as_metrics().filter(|_| metrics.is_empty()).map_or(metrics, |last| Metrics::clone(last))
    }
}

/// What does not change while a graph runs.
struct Plan {
    flat: Flat,
    loops: Loops,
    makers: Vec<Option<Maker>>,
    entries: Vec<usize>,
    firing_cap: u64,
}

impl Plan {
    fn new(graph: &Graph, registry: &Registry, options: &Options) -> Result<Arc<Self>, Vec<Problem>> {
        let flat = crate::check::flatten(graph, registry.catalogue())?;
        let loops = Loops::of(&flat, graph.step_budget, options.step_budget);
        let mut is_fed = vec![false; flat.nodes.len()];
        flat.edges().for_each(|edge| is_fed[edge.target] = true);
        let may_enter = |node: &FlatNode| matches!(node.role, Role::Work | Role::Input | Role::Null);
        let entries = (0..is_fed.len()).filter(|at| !is_fed[*at] && may_enter(&flat.nodes[*at])).collect();
        let makers = flat.nodes.iter().map(|node| registry.maker(&node.node_type).cloned()).collect();
        let budget = loops.iterations().max(options.step_budget.unwrap_or(graph.step_budget)).max(1);
        let firing_cap = budget.saturating_mul(3 * flat.nodes.len() as u64);
        Ok(Arc::new(Self { flat, loops, makers, entries, firing_cap }))
    }
}

/// What a node holds between firings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Waiting {
    /// Or a loop start's slots, or what a latch holds.
    inputs: Values,
    /// Why a value that came did not fit. The node then fails in place of firing.
    misfit: Option<String>,
    /// From a snapshot, for the instance once it is made.
    memory: Option<Value>,
}

/// What steers the run, besides its queue and its loops.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Course {
    /// It was stopped, and only what follows its loops still fires.
    is_winding_down: bool,
    /// An edit's new constants reach their loops before those go on.
    is_priming: bool,
    /// The node whose breakpoint has been reported.
    passed: Option<String>,
}

pub struct Executor {
    plan: Arc<Plan>,
    options: Options,
    watch: Watch,
    outcome: Outcome,
    course: Course,
    queue: Queue,
    waiting: Vec<Waiting>,
    instances: Vec<Option<Box<dyn Node>>>,
    loops: Vec<Looping>,
    settling: Option<Settling>,
    state: State,
    checkpoints: VecDeque<(u64, Checkpoint)>,
}

impl Executor {
    /// Checks the graph, and runs nothing yet.
    pub fn new(graph: &Graph, registry: &Registry, options: Options) -> Result<Self, Vec<Problem>> {
        Ok(Self::fresh(Plan::new(graph, registry, &options)?, options, Watch::default()))
    }

    fn fresh(plan: Arc<Plan>, options: Options, watch: Watch) -> Self {
        let count = plan.flat.nodes.len();
        Self {
            options,
            watch,
            outcome: Outcome::default(),
            course: Course::default(),
            queue: Queue::of(count, plan.entries.iter().copied()),
            waiting: vec![Waiting::default(); count],
            instances: (0..count).map(|_| None).collect(),
            loops: vec![Looping::default(); plan.loops.all.len()],
            settling: None,
            state: State::new(&plan.flat.containers),
            checkpoints: VecDeque::new(),
            plan,
        }
    }

    /// Back to before the first firing, with new nodes and fresh state.
    pub fn reset(&mut self, execution: String) {
        self.watch.take_stop();
        *self = Self::fresh(self.plan.clone(), Options { execution, ..self.options.clone() }, self.watch.clone());
    }

    pub fn watch(&self) -> Watch {
        self.watch.clone()
    }

    pub fn flat(&self) -> &Flat {
        &self.plan.flat
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    /// The node that fires next, with the inputs that it has.
    pub fn next(&self) -> Option<(&FlatNode, &Values)> {
        let node = self.queue.at(self.next_place()?);
        Some((&self.plan.flat.nodes[node], &self.waiting[node].inputs))
    }

    /// The containers as they were when each of the latest steps ended, oldest first.
    pub fn checkpoints(&self) -> impl Iterator<Item = &(u64, Checkpoint)> {
        self.checkpoints.iter()
    }

    /// Of the containers alone. `resume` takes back a whole run.
    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.state.restore(checkpoint);
    }

    /// Fires one node.
    pub fn step(&mut self, observer: &mut dyn Observer) -> Progress {
        if self.watch.is_abandoned() {
            return Progress::Abandoned;
        }
        if self.outcome.status.has_ended() {
            return Progress::Ended(self.outcome.status);
        }
        if self.outcome.status == Status::Ready {
            self.outcome.status = Status::Running;
            observer.event(&Event::NavStatus { status: Status::Running, step: 0 });
            self.state.signal(signal::RUN_START);
        }
        self.tidy(observer);
        let Some(place) = self.next_place() else { return self.finish(observer) };
        let node = &self.plan.flat.nodes[self.queue.at(place)];
        let passed = self.course.passed.take();
        if node.breakpoint
            && self.options.breakpoints
            && !self.course.is_winding_down
            && passed.as_ref() != Some(&node.id)
        {
            self.course.passed = Some(node.id.clone());
            return Progress::Breakpoint(node.id.clone());
        }
        let node = self.queue.take(place);
        self.fire(node, observer);
        if self.watch.is_abandoned() {
            return Progress::Abandoned;
        }
        let has_iterated = self.tidy(observer);
        match self.next_place() {
            None => self.finish(observer),
            Some(_) if has_iterated => Progress::Iterated,
            Some(_) => Progress::Fired,
        }
    }

    /// Steps until an iteration of an outermost loop is complete, a breakpoint is next, or the run ends.
    pub fn iterate(&mut self, observer: &mut dyn Observer) -> Progress {
        self.step_while(observer, |progress| *progress == Progress::Fired)
    }

    /// Steps until a breakpoint is next, or the run ends.
    pub fn play(&mut self, observer: &mut dyn Observer) -> Progress {
        self.step_while(observer, |progress| matches!(progress, Progress::Fired | Progress::Iterated))
    }

    fn step_while(&mut self, observer: &mut dyn Observer, goes_on: fn(&Progress) -> bool) -> Progress {
        loop {
            let progress = self.step(observer);
            if !goes_on(&progress) {
                return progress;
            }
        }
    }

    fn finish(&mut self, observer: &mut dyn Observer) -> Progress {
        let status = match (self.outcome.failures.is_empty(), self.course.is_winding_down) {
            (false, _) => Status::Error,
            (true, true) => Status::Stopped,
            (true, false) => Status::Done,
        };
        let step = self.outcome.step;
        self.outcome.status = status;
        self.state.signal(signal::RUN_END);
        if status != Status::Error {
            observer.event(&Event::NavComplete { step, metrics: &self.outcome.metrics() });
        }
        observer.event(&Event::NavStatus { status, step });
        Progress::Ended(status)
    }
}
