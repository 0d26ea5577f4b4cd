//! The built-in simulator as a worker: each of its episodes is a live world.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_nodes::{Place, episode_log};
use canvas_sim::{Scene, Sensors, Simulator};
use crossbeam_channel::Sender;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    canvas::Canvas,
    commands::outcome,
    episode::{self, Order},
    handle::Respond,
    manager::Seat,
};

/// How many ended episodes of a loop stay on the disk. A seed gives any other again.
pub(crate) const KEPT_EPISODES: u32 = 3;
/// Between a loop's episodes, so that each one's end is seen.
const BREATH: Duration = Duration::from_secs(4);

/// Dropping it ends the episode.
pub(crate) struct Episode {
    orders: Sender<Order>,
    options: DemoOptions,
}

/// The new episode ends the one that it `replaces`, and has its driver.
pub(crate) fn start(canvas: &mut Canvas, options: DemoOptions, replaces: Option<WorldId>, respond: Respond) {
    prepare(canvas, options, replaces, false, respond);
}

fn prepare(canvas: &mut Canvas, options: DemoOptions, replaces: Option<WorldId>, is_looped: bool, respond: Respond) {
    let task = canvas.begin_task("Furnishing the scene".into());
    let engine = canvas.handle.clone();
    std::thread::spawn(move || {
        let simulator = simulator(&options);
        engine.report(move |canvas| {
            let world = simulator.and_then(|simulator| {
                let is_called_off = is_looped && !canvas.manager.keeper.keeps(BUILT_IN_WORKER);
                anyhow::ensure!(!is_called_off, "the loop was stopped");
                launch(canvas, simulator, options, replaces, is_looped)
            });
            if world.is_err() && is_looped {
                canvas.manager.keeper.ended(BUILT_IN_WORKER);
            }
            canvas.end_task(task);
            respond(outcome(world.map(Reply::World)));
        });
    });
}

pub(crate) fn order(canvas: &mut Canvas, order: WorkerOrder, respond: Respond) {
    if order != WorkerOrder::Start {
        if let Err(error) = canvas.keep_going(BUILT_IN_WORKER, false) {
            return respond(outcome(Err(error)));
        }
        canvas.episodes.clear();
        canvas.workers_changed();
    }
    if order == WorkerOrder::Stop || !canvas.episodes.is_empty() || canvas.manager.keeper.keeps(BUILT_IN_WORKER) {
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
    /// Another episode follows each.
    #[serde(rename = "loop")]
    loops: Option<bool>,
}

/// Follows the episode in `world`, or else the latest, with the next seed unless one is given.
pub(crate) fn reset(canvas: &mut Canvas, world: Option<WorldId>, options: &Value, respond: Respond) {
    let usage = r#"reset takes {"seed": NUMBER}, and "loop": true or false"#;
    let seed = Option::<ResetOptions>::deserialize(options).context(usage).and_then(|options| {
        let ResetOptions { seed, loops } = options.unwrap_or_default();
        loops.map(|loops| canvas.keep_going(BUILT_IN_WORKER, loops)).transpose().map(|_| seed)
    });
    let seed = match seed {
        Ok(seed) => seed,
        Err(error) => return respond(outcome(Err(error))),
    };
    let running = world.or(canvas.episodes.keys().max().copied());
    let running = running.and_then(|world| Some((world, canvas.episodes.get(&world)?.options.clone())));
    let (replaces, last) = running.or(canvas.manager.last_demo.clone()).unzip();
    let seed = seed.or(last.as_ref().map(|last| last.seed.wrapping_add(1))).unwrap_or_default();
    let is_looped = canvas.manager.keeper.keeps(BUILT_IN_WORKER);
    prepare(canvas, again(&last.unwrap_or_default(), seed), replaces, is_looped, respond);
}

/// Starts a loop's next episode.
pub(crate) fn go_on(canvas: &mut Canvas) {
    let last = canvas.manager.last_demo.clone().map(|(_, last)| last).unwrap_or_default();
    let next = again(&last, last.seed.wrapping_add(1));
    // A seed that fails is not tried again.
    canvas.manager.last_demo.iter_mut().for_each(|(_, last)| last.seed = next.seed);
    prepare(canvas, next, None, true, Box::new(|outcome| _ = outcome.inspect_err(|cause| tracing::error!("{cause}"))));
}

/// Has the next episode follow, once the loop's last has ended.
pub(crate) fn mind_loop(canvas: &mut Canvas) {
    if canvas.manager.looped.take_if(|world| !canvas.episodes.contains_key(world)).is_some() {
        canvas.manager.keeper.finished(BUILT_IN_WORKER, BREATH);
    }
}

/// In a loop, each episode takes the place of the last, which has the same name. Returns where that one's board stood.
fn succeed(canvas: &mut Canvas, world: WorldId, replaces: Option<WorldId>) -> Result<Option<Placement>> {
    let World { info, recording, .. } = canvas.world(world)?.clone();
    let is_last =
        |old: &&World| canvas.gives_way(old, &info.name) || Some(old.id) == replaces && old.info.name == info.name;
    let mut boards = Vec::new();
    if let Some(old) = canvas.worlds.values().rfind(is_last).cloned() {
        boards = canvas.supersede(old.id, world)?;
        canvas.edit_world(world, |new| (new.placement, new.look) = (old.placement, old.look))?;
    }
    canvas.clear_old_episodes(BUILT_IN_WORKER, recording);
    canvas.manager.looped = Some(world);
    canvas.manager.keeper.started(BUILT_IN_WORKER);
    Ok(boards.first().map(|placed| placed.placement))
}

fn again(last: &DemoOptions, seed: u64) -> DemoOptions {
    DemoOptions { seed, scene: last.scene.clone(), ..Default::default() }
}

fn simulator(options: &DemoOptions) -> Result<Simulator> {
    let scene = match &options.scene {
        Some((path, up)) => Scene::load_seeded(path, *up, options.seed)?,
        None => Scene::apartment(options.seed)?,
    };
    let episode = scene.sample_episode(options.seed)?;
    let [width, height] = episode_log::CAMERA;
    Ok(Simulator::new(Arc::new(scene), episode, Sensors { width, height, ..Default::default() })?)
}

/// With the settings that give the same simulator again.
fn place(options: &DemoOptions) -> Place {
    let scene =
        options.scene.iter().flat_map(|(path, up)| [("scene", json!(path.to_string_lossy())), ("up", json!(up))]);
    let episode = scene.chain([("seed", json!(options.seed))]).map(|(name, value)| (name.into(), value)).collect();
    Place { episode, ..Place::default() }
}

fn launch(
    canvas: &mut Canvas,
    simulator: Simulator,
    options: DemoOptions,
    replaces: Option<WorldId>,
    is_looped: bool,
) -> Result<WorldId> {
    let name = simulator.scene().name();
    let name = if is_looped { name.into() } else { format!("{name}, seed {}", options.seed) };
    let world = canvas.open_world(episode_log::info(&simulator, name), options.record_to.clone())?;
    for warning in simulator.scene().warnings() {
        canvas.notify(Level::Warning, format!("{}: {warning}", simulator.scene().name()));
    }
    let title = format!("Point navigation, seed {}", options.seed);
    let board = episode_log::board(format!("world-{}-board-0", world.0), title);
    match is_looped.then(|| succeed(canvas, world, replaces)).transpose()?.flatten() {
        Some(placement) => canvas.put_own_board(board, placement, Some(world))?,
        None => canvas.show_board(board, Some(world))?,
    }
    let pause = replaces.and_then(|old| {
        canvas.episodes.remove(&old);
        canvas.manager.pauses.remove(&Seat::Episode(old))
    });
    canvas.manager.pauses.extend(pause.map(|pause| (Seat::Episode(world), pause)));
    let driver = if pause.is_some() { Driver::Person } else { Driver::Agent };
    let pace = if options.unpaced { Duration::ZERO } else { Duration::from_nanos(Time::STEP_NANOS) };
    let orders = episode::start(canvas.handle.clone(), world, simulator, place(&options), driver, pace);
    canvas.manager.last_demo = Some((world, options.clone()));
    canvas.episodes.insert(world, Episode { orders, options });
    canvas.workers_changed();
    Ok(world)
}
