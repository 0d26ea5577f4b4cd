//! The thread that plays one episode of the built-in simulator.

use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result};
use canvas_model::*;
use canvas_sim::{Navigator, Simulator};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde_json::Value;

use crate::{Handle, commands::outcome, episode_log, handle::Respond};

pub(crate) const OVER: &str = "the episode is over";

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
    driver: Driver,
    pace: Duration,
) -> Sender<Order> {
    let (sender, orders) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        let wheel = Wheel { orders, driver, pace, due: Instant::now() };
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(&engine, world, simulator, wheel)));
        match played {
            // The engine has already told why the recording ended.
            Ok(result) => result.unwrap_or_else(|error| tracing::debug!("the episode ended early: {error}")),
            Err(_) => engine.report(|canvas| canvas.notify(Level::Error, "The simulator failed".into())),
        }
        engine.call(Command::FinishWorld(world)).ok();
    });
    sender
}

fn play(engine: &Handle, world: WorldId, mut simulator: Simulator, mut wheel: Wheel) -> Result<()> {
    let log = |entries| engine.call(Command::Log { world, entries }).map(drop).map_err(Error::msg);
    log(episode_log::scene(simulator.scene()))?;
    log(episode_log::opening(&simulator))?;
    let mut navigator = Navigator::new(simulator.pinhole());
    let (mut turn, mut driver) = (Turn::default(), Driver::Agent);
    loop {
        let observation = simulator.observe();
        let wish = navigator.act(&observation);
        let mut entries = episode_log::step(&simulator, observation, turn.action);
        entries.extend(episode_log::beliefs(&simulator, &navigator));
        if std::mem::replace(&mut driver, wheel.driver) != driver {
            let text = if driver == Driver::Person { "A person took over" } else { "The navigator took over" };
            entries.push(episode_log::remark(&simulator, Level::Info, text.into()));
        }
        let said = navigator.remark().filter(|_| driver == Driver::Agent && !simulator.is_over());
        entries.extend(said.map(|text| episode_log::remark(&simulator, Level::Info, text.into())));
        if simulator.is_over() {
            entries.extend(episode_log::verdict(&simulator, turn.action));
        }
        log(entries)?;
        turn.order.iter_mut().for_each(|order| order.answer(Ok(())));
        if simulator.is_over() {
            return Ok(());
        }
        match wheel.next(&mut simulator, wish) {
            Some(next) => turn = next,
            None => return log(episode_log::interruption(&simulator).into()),
        }
    }
}

/// What last changed the simulator. The order is answered once its effect is recorded.
#[derive(Default)]
struct Turn {
    action: Option<Action>,
    order: Option<Order>,
}

/// Chooses between the navigator and a person, and keeps the pace.
struct Wheel {
    orders: Receiver<Order>,
    driver: Driver,
    pace: Duration,
    due: Instant,
}

impl Wheel {
    /// Changes the simulator once, unless the episode has been called off.
    fn next(&mut self, simulator: &mut Simulator, wish: Action) -> Option<Turn> {
        self.due = (self.due + self.pace).max(Instant::now());
        loop {
            let received = match self.driver {
                Driver::Agent => self.orders.recv_deadline(self.due),
                Driver::Person => self.orders.recv().map_err(RecvTimeoutError::from),
            };
            let mut order = match received {
                Ok(order) => order,
                Err(RecvTimeoutError::Timeout) => {
                    return Some(Turn { action: self.take(simulator, wish), order: None });
                }
                Err(RecvTimeoutError::Disconnected) => return None,
            };
            let changed = match &order.control {
                Control::Act(action) => Ok(self.take(simulator, *action)),
                Control::Step(Value::Null) => Ok(self.take(simulator, wish)),
                Control::Step(action) => read_action(action).map(|action| self.take(simulator, action)),
                Control::SetState(state) => set_state(simulator, state).map(|()| None),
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

    fn take(&mut self, simulator: &mut Simulator, action: Action) -> Option<Action> {
        match self.due.checked_duration_since(Instant::now()) {
            Some(early) => std::thread::sleep(early),
            None if self.driver == Driver::Person => self.due = Instant::now(),
            None => {}
        }
        simulator.step(action);
        Some(action)
    }
}

fn read_action(given: &Value) -> Result<Action> {
    let found = Action::ALL.into_iter().find(|action| *given == action.name() || *given == *action as u64);
    found.with_context(|| format!("an action is 0 to 5, or one of {}", Action::ALL.map(Action::name).join(", ")))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct State {
    position: Option<DVec3>,
    rotation: Option<DQuat>,
}

fn set_state(simulator: &mut Simulator, given: &Value) -> Result<()> {
    let usage = r#"set_state takes {"position": [x, y, z], "rotation": [x, y, z, w]}"#;
    let (State { position, rotation }, now) = (State::deserialize(given).context(usage)?, simulator.pose());
    Ok(simulator
        .place(Pose { position: position.unwrap_or(now.position), rotation: rotation.unwrap_or(now.rotation) })?)
}
