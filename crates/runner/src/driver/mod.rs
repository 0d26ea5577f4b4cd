//! A run's own thread: it steps the executor as it is told, and passes on what happens.

mod piloting;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use canvas_graph::{
    Event, Executor, Fired, FlatNode, Graph, Json, Observer, Progress, Registry, Status, Value, Values, Watch,
    board::{Phase, Verdict},
};
use canvas_model::Transport;
use canvas_nodesets::NodeSets;
use crossbeam_channel::Receiver;
use serde_json::json;

use self::piloting::Cockpit;
use crate::{
    hooks::{Action, Hooks},
    refusal_of,
    run::lock,
    scribe::Scribe,
};

/// A pause waits this long for the iteration to end, and then takes the next chance.
const PAUSE_PATIENCE: Duration = Duration::from_millis(500);
const LONGEST_STRIDE: Duration = Duration::from_secs(1);
/// With more rows than this waiting, the run waits for its recording.
const WAITING_ROWS: usize = 256;

pub(crate) enum Order {
    Steer(Transport),
    Edit { graph: Box<Graph>, registry: Registry, is_only_breakpoints: bool },
}

#[derive(Clone, Copy, PartialEq)]
enum Gait {
    Paused,
    Playing,
    Pausing(Instant),
    OneFiring,
    OneIteration,
    Stopping,
}

pub(crate) struct Driver {
    executor: Executor,
    witness: Witness,
    orders: Receiver<Order>,
    gait: Gait,
    is_between_iterations: bool,
    /// With whether it need not wait for the iteration's end.
    edit: Option<(Box<Graph>, Registry, bool)>,
    is_paced: Box<dyn Fn() -> bool + Send>,
    /// A time on the world's clock, and when it was due.
    paced: (u64, Instant),
    cockpit: Cockpit,
}

impl Driver {
    pub fn new(
        executor: Executor,
        scribe: Arc<Mutex<Scribe>>,
        hooks: Hooks,
        orders: Receiver<Order>,
        is_paced: Box<dyn Fn() -> bool + Send>,
    ) -> Self {
        let witness = Witness { scribe, hooks, watch: executor.watch(), was_told_to_stop: true, overruling: None };
        let (gait, paced) = (Gait::Paused, (0, Instant::now()));
        let cockpit = Cockpit::default();
        Self { executor, witness, orders, gait, is_between_iterations: true, edit: None, is_paced, paced, cockpit }
    }

    pub fn drive(mut self, node_sets: Option<&NodeSets>, seed: Option<u64>) {
        self.take_orders();
        let (graph, watch) = (lock(&self.witness.scribe).graph.clone(), &self.witness.watch);
        let prepared = node_sets.map_or(Ok(()), |sets| {
            sets.prepare(&graph, &|| watch.is_stopping())?;
            seed.map_or(Ok(()), |seed| sets.seed(&graph, seed, &|| watch.is_stopping()))
        });
        if let Some(error) = prepared.err().filter(|_| !watch.is_stopping()) {
            let mut scribe = lock(&self.witness.scribe);
            scribe.fail(None, "node_set", format!("{error:#}"));
            return scribe.end(Verdict::Error, Default::default());
        }
        self.witness.hook("GraphStart", None, json!({"name": graph.name}), None);
        let status = loop {
            self.take_orders();
            if !self.ask_pilot() {
                continue;
            }
            let progress = self.executor.step(&mut self.witness);
            self.is_between_iterations = progress == Progress::Iterated
                || self.is_between_iterations && matches!(progress, Progress::Breakpoint(_));
            let mut scribe = lock(&self.witness.scribe);
            match progress {
                Progress::Abandoned => return,
                Progress::Ended(status) => break status,
                Progress::Iterated => {
                    scribe.record(|recorder| recorder.end_iteration());
                    (scribe.awaits_world, self.cockpit.has_acted_alone) = (false, false);
                }
                Progress::Fired | Progress::Breakpoint(_) => {}
            }
            let is_heavy = scribe.tape.as_ref().is_some_and(|tape| tape.recorder.waiting_rows() > WAITING_ROWS);
            if (is_heavy || progress == Progress::Iterated) && !scribe.flush() {
                self.witness.watch.stop();
            }
            let clock = scribe.host.now(self.executor.outcome().step).nanos;
            drop(scribe);
            let pauses = match (self.gait, &progress) {
                (Gait::Stopping, _) => false,
                (_, Progress::Breakpoint(_)) if self.cockpit.is_hurried() => false,
                // One who steps to a breakpoint has seen it coming.
                (Gait::OneFiring, Progress::Breakpoint(_)) => false,
                (Gait::OneFiring, _) | (_, Progress::Breakpoint(_)) => true,
                (Gait::OneIteration | Gait::Pausing(_), Progress::Iterated) => true,
                (Gait::Pausing(since), _) => since.elapsed() > PAUSE_PATIENCE,
                _ => false,
            };
            if pauses {
                self.pause(matches!(progress, Progress::Breakpoint(_)));
            } else if self.is_between_iterations || self.is_at_a_loops_start() {
                self.keep_pace(clock);
            }
        };
        self.conclude(status);
    }

    fn is_at_a_loops_start(&self) -> bool {
        self.executor.next().is_some_and(|(node, _)| node.node_type == canvas_graph::structural::ITER_IN)
    }

    /// Returns when there is something to fire.
    fn take_orders(&mut self) {
        loop {
            self.take_edit();
            if self.witness.watch.is_stopping() {
                self.gait = Gait::Stopping;
            }
            match if self.gait == Gait::Paused { self.orders.recv().ok() } else { self.orders.try_recv().ok() } {
                Some(order) => self.obey(order),
                None => return,
            }
        }
    }

    fn obey(&mut self, order: Order) {
        let transport = match order {
            Order::Steer(transport) => transport,
            Order::Edit { graph, registry, is_only_breakpoints } => {
                let is_urgent = is_only_breakpoints && self.edit.as_ref().is_none_or(|(.., is_urgent)| *is_urgent);
                self.edit = Some((graph, registry, is_urgent));
                return;
            }
        };
        let was = self.gait;
        self.gait = match (transport, was) {
            (Transport::Stop | Transport::Reset, _) | (_, Gait::Stopping) => Gait::Stopping,
            (Transport::Pause, Gait::Paused | Gait::Pausing(_) | Gait::OneFiring) => was,
            (Transport::Pause, _) if self.is_between_iterations => return self.pause(false),
            (Transport::Pause, _) => Gait::Pausing(Instant::now()),
            (Transport::Play, _) => Gait::Playing,
            (Transport::StepFiring, _) => Gait::OneFiring,
            (Transport::StepIteration, _) => Gait::OneIteration,
        };
        if was == Gait::Paused && ![Gait::Paused, Gait::Stopping].contains(&self.gait) {
            self.paced.1 = Instant::now();
            self.announce(Phase::Running, false);
        }
    }

    fn take_edit(&mut self) {
        let is_due = |(.., is_urgent): &mut (_, _, bool)| *is_urgent || self.is_between_iterations;
        let Some((graph, registry, is_only_breakpoints)) = self.edit.take_if(is_due) else { return };
        let swapped = self.executor.swap(&graph, &registry);
        let mut scribe = lock(&self.witness.scribe);
        match swapped {
            Ok(()) => {
                self.witness.hooks.follow(&graph);
                if !is_only_breakpoints {
                    scribe.record(|recorder| recorder.note_graph(&graph, self.executor.outcome().step));
                }
                (scribe.graph, scribe.catalogue) = (*graph, registry.catalogue().clone());
                scribe.record_graph();
            }
            Err(problems) => scribe.warn("edit", format!("An edit was left out, as {}", refusal_of(&problems))),
        }
        let at_breakpoint = scribe.status.at_breakpoint;
        let has_moved = scribe.status.next.as_ref() != self.executor.next().map(|(node, _)| &node.id);
        let was_announced = scribe.status.phase == Phase::Paused;
        drop(scribe);
        if was_announced && has_moved {
            self.announce(Phase::Paused, at_breakpoint);
        }
    }

    fn pause(&mut self, at_breakpoint: bool) {
        self.gait = Gait::Paused;
        self.announce(Phase::Paused, at_breakpoint);
    }

    fn announce(&mut self, phase: Phase, at_breakpoint: bool) {
        let (mut scribe, is_paused) = (lock(&self.witness.scribe), phase == Phase::Paused);
        if !scribe.flush() {
            self.witness.watch.stop();
        }
        scribe.status.phase = phase;
        scribe.status.next = self.executor.next().filter(|_| is_paused).map(|(node, _)| node.id.clone());
        scribe.status.at_breakpoint = at_breakpoint;
        scribe.status.takes_edits = is_paused && self.is_between_iterations;
        scribe.announce();
    }

    fn keep_pace(&mut self, clock: u64) {
        let (last, due) = self.paced;
        let due = due + Duration::from_nanos(clock.saturating_sub(last)).min(LONGEST_STRIDE);
        while self.gait == Gait::Playing
            && !self.cockpit.is_hurried()
            && (self.is_paced)()
            && let Ok(order) = self.orders.recv_deadline(due)
        {
            self.obey(order);
        }
        self.paced = (clock, Instant::now());
    }

    fn conclude(&mut self, status: Status) {
        let status = self.land_pilot(status);
        let outcome = self.executor.outcome();
        // The graph's are then older than the episode's own.
        let metrics = if self.cockpit.has_acted_alone { Default::default() } else { outcome.metrics() };
        let error = outcome.failures.first().map(ToString::to_string);
        let event = if error.is_some() { "GraphError" } else { "GraphComplete" };
        self.witness.hook(event, None, json!({"step": outcome.step, "metrics": metrics, "error": error}), None);
        let verdict = match status {
            Status::Error => Verdict::Error,
            Status::Stopped => Verdict::Stopped,
            _ if self.witness.was_told_to_stop || outcome.stalled.is_some() => Verdict::Completed,
            _ => Verdict::OutOfSteps,
        };
        let mut scribe = lock(&self.witness.scribe);
        outcome.stalled.iter().for_each(|why| scribe.warn("stalled", why.clone()));
        scribe.end(verdict, metrics);
    }
}

struct Witness {
    scribe: Arc<Mutex<Scribe>>,
    hooks: Hooks,
    watch: Watch,
    /// Its last iteration said so, or it has had none.
    was_told_to_stop: bool,
    /// The pilot's action, for the next firing.
    overruling: Option<Value>,
}

impl Witness {
    /// Whether the hooks let it go on. They may change `values`.
    fn hook(&self, event: &str, node: Option<&FlatNode>, data: Json, values: Option<&mut Values>) -> bool {
        let warn = |text| lock(&self.scribe).warn("hook", text);
        let was_stopping = self.watch.is_stopping();
        let answer = self.hooks.run(event, node, data, &|| !was_stopping && self.watch.is_stopping(), warn);
        if let Some((values, changes)) = values.zip(answer.modified_data) {
            changes.into_iter().for_each(|(port, value)| values.set(port, value.into()));
        }
        answer.action != Action::Block
    }
}

impl Observer for Witness {
    fn firing(&mut self, node: &FlatNode, step: u64, inputs: &mut Values) -> bool {
        self.overruling.take().into_iter().for_each(|action| inputs.set(piloting::ACTION, action));
        lock(&self.scribe).record(|recorder| _ = recorder.firing(node, step, inputs));
        if !self.hooks.has_any() {
            return true;
        }
        let data = json!({"step": step, "inputs": inputs.summary()});
        self.hook("PreNodeExecute", Some(node), data, Some(inputs))
    }

    fn amend(&mut self, node: &FlatNode, outputs: &mut Values) {
        if self.hooks.has_any() {
            let data = json!({"outputs": outputs.summary()});
            self.hook("PostNodeExecute", Some(node), data, Some(outputs));
        }
    }

    fn fired(&mut self, fired: &Fired<'_>) {
        lock(&self.scribe).record(|recorder| recorder.fired(fired));
    }

    fn event(&mut self, event: &Event<'_>) {
        let mut scribe = lock(&self.scribe);
        match event {
            // The scribe tells of these once the recording is safe.
            Event::NavStatus { .. } | Event::NavComplete { .. } => {}
            Event::Error(failure) => {
                let code = json!(failure.kind);
                scribe.fail(Some(failure.node.clone()), code.as_str().unwrap_or_default(), failure.cause.clone());
            }
            Event::NavStep { step, done, latest, .. } => {
                (scribe.step, self.was_told_to_stop) = (*step, *done);
                scribe.events.push(event.name(), &event.data(), Some(latest));
            }
            Event::ExecLog(_) | Event::ViewerData { .. } => scribe.events.push(event.name(), &event.data(), None),
        }
    }
}
