//! The thread that plays one episode of the built-in simulator, with the example graph as its navigator.

use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};
use canvas_graph::{Executor, Fired, FlatNode, Graph, Observer, Options, Progress, Values};
use canvas_model::*;
use canvas_nodes::{Host, Place, episode_log::read_action};
use canvas_runner::Recorder;
use canvas_sim::Simulator;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde_json::Value;

use crate::{Handle, commands::outcome, handle::Respond};

pub(crate) const OVER: &str = "the episode is over";
const ACTION: &str = "action";

/// It is answered even if the episode ends first.
pub(crate) struct Order {
    control: Control,
    respond: Option<Respond>,
}

impl Order {
    pub fn new(control: Control, respond: Respond) -> Self {
        Self { control, respond: Some(respond) }
    }

    fn answer(&mut self, result: Result<()>) {
        if let Some(respond) = self.respond.take() {
            respond(outcome(result.map(|()| Reply::Done)));
        }
    }
}

impl Drop for Order {
    fn drop(&mut self) {
        self.answer(Err(Error::msg(OVER)));
    }
}

pub(crate) fn start(
    engine: Handle,
    world: WorldId,
    simulator: Simulator,
    place: Place,
    driver: Driver,
    pace: Duration,
) -> Sender<Order> {
    let (sender, orders) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        let wheel = Wheel { orders, driver, pace, due: Instant::now() };
        let host = Host::new(place).playing(simulator);
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(&engine, world, host, wheel)));
        let failure = match played {
            Ok(Ok(failure)) => failure.map(|cause| format!("The navigator failed: {cause}")),
            // The engine has already told why the recording ended.
            Ok(Err(error)) => {
                tracing::debug!("the episode ended early: {error}");
                None
            }
            Err(_) => Some("The simulator failed".into()),
        };
        failure.into_iter().for_each(|text| engine.report(|canvas| canvas.notify(Level::Error, text)));
        engine.call(Command::FinishWorld(world)).ok();
    });
    sender
}

/// Gives the first node's failure, if one failed.
fn play(engine: &Handle, world: WorldId, host: Host, mut wheel: Wheel) -> Result<Option<String>> {
    let graph = Graph::parse(canvas_nodes::POINTNAV)?;
    let execution = format!("demo-{}", world.0);
    let mut logbook = Logbook { recorder: Recorder::new(&graph, &execution, host.clone()), turn: Turn::default() };
    // Setting the state takes an iteration and is no step, so the simulator alone says when the episode is over.
    let mut options = Options { execution, step_budget: Some(u32::MAX.into()), ..Default::default() };
    options.services.insert(host.clone());
    let mut executor =
        Executor::new(&graph, &canvas_nodes::registry(), options).map_err(|problems| anyhow!("{problems:?}"))?;
    let mut driver = Driver::Agent;
    while !executor.outcome().status.has_ended() {
        let next = executor.next().filter(|(node, _)| node.node_type == canvas_nodes::STEP);
        if let Some(wish) = next.and_then(|(_, inputs)| inputs.get(ACTION)) {
            logbook.write(engine, world)?;
            let Some(turn) = wheel.next(&host, read_action(&wish.to_json())?) else { break };
            if turn.order.is_some() {
                host.overrule();
            }
            logbook.turn = turn;
            if std::mem::replace(&mut driver, wheel.driver) != driver {
                host.announce(if driver == Driver::Person { "A person took over" } else { "The navigator took over" });
                host.hush(driver == Driver::Person);
            }
        }
        if executor.step(&mut logbook) == Progress::Iterated {
            logbook.recorder.end_iteration();
        }
    }
    host.end();
    let failure = executor.outcome().failures.first().map(ToString::to_string);
    logbook.recorder.finish(executor.outcome().step, failure.clone());
    logbook.write(engine, world).map(|()| failure)
}

/// What changes the simulator next. The order is answered once its effect is recorded.
#[derive(Default)]
struct Turn {
    action: Option<Action>,
    order: Option<Order>,
}

/// Records the graph's firings, and has it take the turn's action in place of its own.
struct Logbook {
    recorder: Recorder,
    turn: Turn,
}

impl Logbook {
    fn write(&mut self, engine: &Handle, world: WorldId) -> Result<()> {
        engine.call(Command::Log { world, entries: self.recorder.take_news().rows }).map_err(Error::msg)?;
        self.turn.order.iter_mut().for_each(|order| order.answer(Ok(())));
        Ok(())
    }
}

impl Observer for Logbook {
    fn firing(&mut self, node: &FlatNode, step: u64, inputs: &mut Values) -> bool {
        if node.node_type == canvas_nodes::STEP {
            inputs.set(ACTION, self.turn.action.map(|action| action.name().into()).unwrap_or_default());
        }
        self.recorder.firing(node, step, inputs)
    }

    fn fired(&mut self, fired: &Fired<'_>) {
        self.recorder.fired(fired);
    }
}

/// Chooses between the navigator and a person, and keeps the pace.
struct Wheel {
    orders: Receiver<Order>,
    driver: Driver,
    pace: Duration,
    due: Instant,
}

impl Wheel {
    /// Waits for the next change to the simulator, unless the episode has been called off.
    fn next(&mut self, host: &Host, wish: Action) -> Option<Turn> {
        self.due = (self.due + self.pace).max(Instant::now());
        loop {
            let received = match self.driver {
                Driver::Agent => self.orders.recv_deadline(self.due),
                Driver::Person => self.orders.recv().map_err(RecvTimeoutError::from),
            };
            let mut order = match received {
                Ok(order) => order,
                Err(RecvTimeoutError::Timeout) => {
                    return Some(Turn { action: self.take(wish), order: None });
                }
                Err(RecvTimeoutError::Disconnected) => return None,
            };
            let changed = match &order.control {
                Control::Act(action) => Ok(self.take(*action)),
                Control::Step(Value::Null) => Ok(self.take(wish)),
                Control::Step(action) => read_action(action).map(|action| self.take(action)),
                Control::SetState(state) => set_state(host, state).map(|()| None),
                control => {
                    self.driver = if *control == Control::HandBack { Driver::Agent } else { Driver::Person };
                    order.answer(Ok(()));
                    continue;
                }
            };
            match changed {
                Ok(action) => return Some(Turn { action, order: Some(order) }),
                Err(error) => order.answer(Err(error)),
            }
        }
    }

    fn take(&mut self, action: Action) -> Option<Action> {
        match self.due.checked_duration_since(Instant::now()) {
            Some(early) => std::thread::sleep(early),
            None if self.driver == Driver::Person => self.due = Instant::now(),
            None => {}
        }
        Some(action)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    position: Option<DVec3>,
    rotation: Option<DQuat>,
}

fn set_state(host: &Host, given: &Value) -> Result<()> {
    let usage = r#"set_state takes {"position": [x, y, z], "rotation": [x, y, z, w]}"#;
    let State { position, rotation } = State::deserialize(given).context(usage)?;
    host.move_agent(|now| Pose {
        position: position.unwrap_or(now.position),
        rotation: rotation.unwrap_or(now.rotation),
    })
}
