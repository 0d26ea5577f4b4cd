//! A run on a thread of its own, and the watchdog that ends it if a node never returns.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use canvas_graph::{
    Current, Executor, Graph, Metrics, Options, Problem, Registry, Services, Watch,
    board::{Phase, RunStatus, Verdict},
};
use canvas_model::{Level, Transport};
use canvas_nodes::{Host, Place, script::Line};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use crate::{
    Events, Output, Pilot, Recorder, Stock,
    driver::{Driver, Order},
    hook_commands,
    hooks::Hooks,
    scribe::{Scribe, Tape},
};

const TICK: Duration = Duration::from_millis(50);
/// A firing that takes longer is logged before it is over.
const SLOW: Duration = Duration::from_millis(100);
/// What a node gets to give up by itself, once its time is up or its run is stopped.
const GRACE: Duration = Duration::from_secs(2);
const PROBLEMS_NAMED: usize = 5;

pub struct Launch {
    pub graph: Graph,
    pub stock: Stock,
    pub place: Place,
    /// The hooks' commands that a person has allowed.
    pub allowed: Vec<String>,
    pub breakpoints: bool,
    /// Without it, nothing is recorded.
    pub output: Option<Box<dyn Output>>,
    /// While this holds, the run keeps to its world's clock.
    pub is_paced: Box<dyn Fn() -> bool + Send>,
    /// Hears when it starts, pauses and ends. It must not wait.
    pub listener: Box<dyn FnMut(&RunStatus) + Send>,
    pub pilot: Option<Box<dyn Pilot>>,
    /// For the global generators of its node sets.
    pub seed: Option<u64>,
}

impl Launch {
    /// At full speed and unrecorded, with no hooks or breakpoints.
    pub fn new(graph: Graph, stock: Stock, place: Place) -> Self {
        let (is_paced, listener) = (Box::new(|| false), Box::new(|_: &RunStatus| {}));
        let (allowed, breakpoints, output, pilot, seed) = Default::default();
        Self { graph, stock, place, allowed, breakpoints, output, is_paced, listener, pilot, seed }
    }
}

/// Dropping it stops the run.
pub struct Run {
    orders: Sender<Order>,
    watch: Watch,
    events: Arc<Events>,
    watchdog: Option<JoinHandle<RunStatus>>,
}

/// Why a graph with these problems does not run.
pub fn refusal_of(problems: &[Problem]) -> anyhow::Error {
    let named: Vec<_> = problems.iter().take(PROBLEMS_NAMED).map(Problem::to_string).collect();
    let more = (problems.len() > named.len()).then(|| format!("; and {} more", problems.len() - named.len()));
    anyhow!("the graph cannot run: {}{}", named.join("; "), more.unwrap_or_default())
}

pub(crate) fn lock(scribe: &Mutex<Scribe>) -> MutexGuard<'_, Scribe> {
    scribe.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Run {
    /// Nothing fires until it is steered.
    pub fn start(launch: Launch) -> Result<Self> {
        let Launch {
            graph,
            stock: Stock { registry, node_sets, .. },
            place,
            allowed,
            breakpoints,
            output,
            is_paced,
            listener,
            pilot,
            seed,
        } = launch;
        let execution = format!("run-{:012x}", fastrand::u64(..1 << 48));
        let (hooks, host) = (Hooks::new(&graph, &allowed, &place.folder), Host::new(place));
        let mut services = Services::default();
        services.insert(host.clone());
        let options = Options { execution: execution.clone(), services, breakpoints, ..Options::default() };
        let executor = Executor::new(&graph, &registry, options).map_err(|problems| refusal_of(&problems))?;
        let (watch, events) = (executor.watch(), Arc::new(Events::new(&execution)));
        let left_out: Vec<_> = hook_commands(&graph).into_iter().filter(|command| !allowed.contains(command)).collect();
        let mut scribe = Scribe {
            tape: output.map(|output| Tape::new(Recorder::new(&graph, &execution, host.clone()), output)),
            awaits_world: canvas_nodes::has_environment(&graph),
            host,
            graph,
            catalogue: registry.catalogue().clone(),
            events: events.clone(),
            status: RunStatus { execution: Some(execution), ..RunStatus::default() },
            listener,
            step: 0,
        };
        scribe.record_graph();
        seed.into_iter().for_each(|seed| scribe.host.note(0, &Line::Seed(seed)));
        for command in left_out {
            scribe.warn("hook", format!("The hook `{command:.200}` does not run: no person has allowed it"));
        }
        hooks.strays(&executor.flat().nodes).into_iter().for_each(|warning| scribe.warn("hook", warning));
        let scribe = Arc::new(Mutex::new(scribe));
        let ((orders, queue), (alive, ended)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(0));
        let driver = Driver::new(executor, scribe.clone(), hooks, queue, is_paced).with(pilot, registry);
        std::thread::Builder::new().name("graph run".into()).stack_size(8 << 20).spawn(move || {
            let _alive: Sender<()> = alive;
            // They are unloaded with their last handle, which may be this one.
            driver.drive(node_sets.as_ref(), seed);
        })?;
        let guarded = watch.clone();
        let watchdog = std::thread::Builder::new().name("graph watchdog".into());
        let watchdog = Some(watchdog.spawn(move || guard(&scribe, &guarded, &ended))?);
        Ok(Self { orders, watch, events, watchdog })
    }

    pub fn execution(&self) -> &str {
        self.events.execution()
    }

    pub fn events(&self) -> &Arc<Events> {
        &self.events
    }

    /// Returns at once. `Reset` only stops it: the next run is a new one.
    pub fn steer(&self, transport: Transport) {
        match transport {
            Transport::Stop | Transport::Reset => self.watch.stop(),
            Transport::Pause => {}
            Transport::Play | Transport::StepFiring | Transport::StepIteration => self.events.set_phase(Phase::Running),
        }
        self.orders.send(Order::Steer(transport)).ok();
    }

    /// Goes on with this graph from the next iteration or, if only its breakpoints differ, from the next firing.
    pub fn edit(&self, graph: Graph, registry: Registry, is_only_breakpoints: bool) {
        self.orders.send(Order::Edit { graph: graph.into(), registry, is_only_breakpoints }).ok();
    }

    /// Its recording is then finished.
    pub fn has_ended(&self) -> bool {
        self.watchdog.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub fn wait(mut self) -> Result<RunStatus> {
        self.watchdog.take().and_then(|watchdog| watchdog.join().ok()).ok_or_else(|| anyhow!("the run failed"))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.steer(Transport::Stop);
    }
}

/// Returns once the run has ended, although its thread may never.
fn guard(scribe: &Mutex<Scribe>, watch: &Watch, ended: &Receiver<()>) -> RunStatus {
    let mut stopped = None;
    loop {
        let is_gone = ended.recv_timeout(TICK) == Err(RecvTimeoutError::Disconnected);
        let (mut scribe, now) = (lock(scribe), Instant::now());
        if scribe.has_ended() {
            // The run's thread drops its nodes, which lets their processes go.
            let status = scribe.status.clone();
            drop(scribe);
            ended.recv_timeout(GRACE).ok();
            return status;
        }
        stopped = watch.is_stopping().then(|| stopped.unwrap_or(now));
        let is_late = |current: &Current| now > current.deadline + GRACE;
        let is_deaf = |current: &Current| stopped.is_some_and(|at: Instant| now > at.max(current.since) + GRACE);
        if is_gone {
            scribe.fail(None, "panic", "its thread failed".into());
            scribe.end(Verdict::Error, Metrics::new());
        } else if let Some(hung) = watch.abandon_if(|current| is_late(current) || is_deaf(current)) {
            abandon(&mut scribe, &hung, now > hung.deadline);
            return scribe.status.clone();
        } else {
            note_slow(&mut scribe, watch.current().filter(|current| now > current.since + SLOW));
            if !scribe.flush() {
                watch.stop();
            }
        }
    }
}

/// Until there is a world to log it to, the status names it.
fn note_slow(scribe: &mut Scribe, slow: Option<Current>) {
    slow.iter().for_each(|slow| scribe.record(|recorder| recorder.under_way(slow, None)));
    let named = slow.filter(|_| scribe.awaits_world && !scribe.has_world()).map(|slow| slow.node.id.clone());
    if scribe.status.phase == Phase::Running && scribe.status.next != named {
        scribe.status.next = named;
        (scribe.listener)(&scribe.status);
    }
}

fn abandon(scribe: &mut Scribe, hung: &Current, is_late: bool) {
    let cause = if is_late { hung.timed_out().cause } else { "it was still at work when the run was stopped".into() };
    scribe.record(|recorder| recorder.under_way(hung, Some(&cause)));
    if is_late {
        scribe.record(|recorder| recorder.trouble(Level::Error, format!("{} failed: {cause}", hung.node.label)));
        scribe.fail(Some(hung.node.id.clone()), "timed_out", cause);
    }
    scribe.end(Verdict::Stopped, Metrics::new());
}
