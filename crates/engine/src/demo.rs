//! Runs an episode of the built-in simulator as a live world.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Error, Result};
use canvas_model::*;
use canvas_sim::{Navigator, Scene, Sensors, Simulator};
use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::{Handle, canvas::Canvas, commands::outcome, episode_log, handle::Respond};

pub(crate) fn start(canvas: &mut Canvas, options: DemoOptions, respond: Respond) {
    let task = canvas.begin_task("Furnishing the scene".into());
    let engine = canvas.handle.clone();
    std::thread::spawn(move || {
        let simulator = simulator(&options);
        engine.report(move |canvas| {
            let world = simulator.and_then(|simulator| launch(canvas, simulator, options));
            canvas.end_task(task);
            respond(outcome(world.map(Reply::World)));
        });
    });
}

fn simulator(options: &DemoOptions) -> Result<Simulator> {
    let scene = match &options.scene {
        Some((path, up)) => Scene::load(path, *up)?,
        None => Scene::apartment(options.seed)?,
    };
    let episode = scene.sample_episode(options.seed)?;
    Ok(Simulator::new(Arc::new(scene), episode, Sensors { width: 256, height: 192, ..Default::default() })?)
}

fn launch(canvas: &mut Canvas, simulator: Simulator, options: DemoOptions) -> Result<WorldId> {
    let name = format!("{}, seed {}", simulator.scene().name(), options.seed);
    let world = canvas.open_world(episode_log::info(&simulator, name), options.record_to)?;
    for warning in simulator.scene().warnings() {
        canvas.notify(Level::Warning, format!("{}: {warning}", simulator.scene().name()));
    }
    let title = format!("Point navigation, seed {}", options.seed);
    canvas.show_board(episode_log::board(format!("world-{}-board-0", world.0), title), Some(world))?;
    canvas.edit_world(world, |world| world.driver = Some(Driver::Agent))?;
    let (controls, control_queue) = crossbeam_channel::bounded(16);
    canvas.episodes.insert(world, controls);
    let pace = if options.unpaced { Duration::ZERO } else { Duration::from_nanos(episode_log::STEP_NANOS) };
    let engine = canvas.handle.clone();
    std::thread::spawn(move || {
        let wheel = Wheel { controls: control_queue, driver: Driver::Agent, pace, due: Instant::now() };
        let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| play(&engine, world, simulator, wheel)));
        match played {
            // The engine has already told why the recording ended.
            Ok(result) => result.unwrap_or_else(|error| tracing::debug!("the episode ended early: {error}")),
            Err(_) => engine.report(|canvas| canvas.notify(Level::Error, "The simulator failed".into())),
        }
        engine.call(Command::FinishWorld(world)).ok();
    });
    Ok(world)
}

fn play(engine: &Handle, world: WorldId, mut simulator: Simulator, mut wheel: Wheel) -> Result<()> {
    let log = |entries| engine.call(Command::Log { world, entries }).map_err(Error::msg);
    log(episode_log::scene(simulator.scene()))?;
    log(episode_log::opening(&simulator))?;
    let mut navigator = Navigator::new(simulator.pinhole());
    let (mut action, mut driver) = (None, Driver::Agent);
    loop {
        let observation = simulator.observe();
        let wish = navigator.act(&observation);
        let mut entries = episode_log::step(&simulator, observation, action);
        entries.extend(episode_log::beliefs(&simulator, &navigator));
        if std::mem::replace(&mut driver, wheel.driver) != driver {
            let text = if driver == Driver::Person { "A person took over" } else { "The navigator took over" };
            entries.push(episode_log::remark(&simulator, Level::Info, text.into()));
        }
        let said = navigator.remark().filter(|_| driver == Driver::Agent && !simulator.is_over());
        entries.extend(said.map(|text| episode_log::remark(&simulator, Level::Info, text.into())));
        log(entries)?;
        if simulator.is_over() {
            return log(episode_log::verdict(&simulator, action).into()).map(drop);
        }
        let chosen = wheel.next(wish)?;
        simulator.step(chosen);
        action = Some(chosen);
    }
}

/// Chooses between the navigator and a person, and keeps the pace.
struct Wheel {
    controls: Receiver<Control>,
    driver: Driver,
    pace: Duration,
    due: Instant,
}

impl Wheel {
    fn next(&mut self, wish: Action) -> Result<Action> {
        self.due = (self.due + self.pace).max(Instant::now());
        loop {
            let control = match self.driver {
                Driver::Agent => self.controls.recv_deadline(self.due),
                Driver::Person => self.controls.recv().map_err(RecvTimeoutError::from),
            };
            match control {
                Ok(Control::TakeOver) => self.driver = Driver::Person,
                Ok(Control::HandBack) => self.driver = Driver::Agent,
                Ok(Control::Act(action)) => {
                    self.driver = Driver::Person;
                    std::thread::sleep(self.due.saturating_duration_since(Instant::now()));
                    self.due = self.due.max(Instant::now());
                    return Ok(action);
                }
                Ok(Control::Step(_) | Control::Reset(_) | Control::SetState(_)) => {}
                Err(RecvTimeoutError::Timeout) => return Ok(wish),
                Err(closed) => return Err(closed.into()),
            }
        }
    }
}
