//! The built-in simulator as a worker: each of its episodes is a live world.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_sim::{Scene, Sensors, Simulator};
use crossbeam_channel::Sender;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    canvas::Canvas,
    commands::outcome,
    episode::{self, Order},
    episode_log,
    handle::Respond,
    manager::Seat,
};

/// Dropping it ends the episode.
pub(crate) struct Episode {
    orders: Sender<Order>,
    options: DemoOptions,
}

/// The new episode ends the one that it `replaces`, and has its driver.
pub(crate) fn start(canvas: &mut Canvas, options: DemoOptions, replaces: Option<WorldId>, respond: Respond) {
    let task = canvas.begin_task("Furnishing the scene".into());
    let engine = canvas.handle.clone();
    std::thread::spawn(move || {
        let simulator = simulator(&options);
        engine.report(move |canvas| {
            let world = simulator.and_then(|simulator| launch(canvas, simulator, options, replaces));
            canvas.end_task(task);
            respond(outcome(world.map(Reply::World)));
        });
    });
}

pub(crate) fn order(canvas: &mut Canvas, order: WorkerOrder, respond: Respond) {
    if order != WorkerOrder::Start {
        canvas.episodes.clear();
        canvas.workers_changed();
    }
    if order == WorkerOrder::Stop || !canvas.episodes.is_empty() {
        return respond(Ok(Reply::Done));
    }
    let options = canvas.manager.last_demo.as_ref().map(|(_, last)| again(last, last.seed));
    start(canvas, options.unwrap_or_default(), None, respond);
}

pub(crate) fn control(canvas: &mut Canvas, world: WorldId, control: Control, respond: Respond) {
    match (control, canvas.episodes.get(&world)) {
        (Control::Reset(options), _) => reset(canvas, Some(world), &options, respond),
        (control, Some(episode)) => _ = episode.orders.send(Order::new(control, respond)),
        // It is over, so nothing is paused.
        (Control::HandBack, None) => respond(Ok(Reply::Done)),
        (_, None) => respond(Err(episode::OVER.into())),
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ResetOptions {
    seed: Option<u64>,
}

/// Follows the episode in `world`, or else the latest, with the next seed unless one is given.
pub(crate) fn reset(canvas: &mut Canvas, world: Option<WorldId>, options: &Value, respond: Respond) {
    let seed = match Option::<ResetOptions>::deserialize(options).context(r#"reset takes {"seed": NUMBER}"#) {
        Ok(options) => options.unwrap_or_default().seed,
        Err(error) => return respond(outcome(Err(error))),
    };
    let running = world.or(canvas.episodes.keys().max().copied());
    let running = running.and_then(|world| Some((world, canvas.episodes.get(&world)?.options.clone())));
    let (replaces, last) = running.or(canvas.manager.last_demo.clone()).unzip();
    let seed = seed.or(last.as_ref().map(|last| last.seed.wrapping_add(1))).unwrap_or_default();
    start(canvas, again(&last.unwrap_or_default(), seed), replaces, respond);
}

fn again(last: &DemoOptions, seed: u64) -> DemoOptions {
    DemoOptions { seed, scene: last.scene.clone(), ..Default::default() }
}

fn simulator(options: &DemoOptions) -> Result<Simulator> {
    let scene = match &options.scene {
        Some((path, up)) => Scene::load(path, *up)?,
        None => Scene::apartment(options.seed)?,
    };
    let episode = scene.sample_episode(options.seed)?;
    Ok(Simulator::new(Arc::new(scene), episode, Sensors { width: 256, height: 192, ..Default::default() })?)
}

fn launch(
    canvas: &mut Canvas,
    simulator: Simulator,
    options: DemoOptions,
    replaces: Option<WorldId>,
) -> Result<WorldId> {
    let name = format!("{}, seed {}", simulator.scene().name(), options.seed);
    let world = canvas.open_world(episode_log::info(&simulator, name), options.record_to.clone())?;
    for warning in simulator.scene().warnings() {
        canvas.notify(Level::Warning, format!("{}: {warning}", simulator.scene().name()));
    }
    let title = format!("Point navigation, seed {}", options.seed);
    canvas.show_board(episode_log::board(format!("world-{}-board-0", world.0), title), Some(world))?;
    let pause = replaces.and_then(|old| {
        canvas.episodes.remove(&old);
        canvas.manager.pauses.remove(&Seat::Episode(old))
    });
    canvas.manager.pauses.extend(pause.map(|pause| (Seat::Episode(world), pause)));
    let driver = if pause.is_some() { Driver::Person } else { Driver::Agent };
    let pace = if options.unpaced { Duration::ZERO } else { Duration::from_nanos(Time::STEP_NANOS) };
    let orders = episode::start(canvas.handle.clone(), world, simulator, driver, pace);
    canvas.manager.last_demo = Some((world, options.clone()));
    canvas.episodes.insert(world, Episode { orders, options });
    canvas.workers_changed();
    Ok(world)
}
