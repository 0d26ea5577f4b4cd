//! The built-in simulator as a run's environment.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Result, ensure};
use canvas_graph::Value;
use canvas_model::*;
use canvas_sim::{Episode, Listing, Scene, Simulator, Stage, Task};
use canvas_workers::Patience;

use super::{Moment, Opening, Senses, Simulation, Truth, episode_log, reset::Settings, simulators::cached};
use crate::Host;

pub(super) struct Builtin(Simulator);

pub(super) fn load(settings: &Settings, host: &Host) -> Result<Simulator> {
    ensure!(settings.env.is_empty(), "`env` is for Gymnasium: set `simulator` to gymnasium");
    let (scene, mut episode) =
        if settings.episodes.is_empty() { drawn(settings, host)? } else { listed(settings, host)? };
    episode.step_limit = settings.step_limit.unwrap_or(episode.step_limit);
    let sensors = episode.task.sensors(settings.size().unwrap_or(episode_log::CAMERA));
    Ok(Simulator::new(scene, episode, sensors)?)
}

fn listed(settings: &Settings, host: &Host) -> Result<(Arc<Scene>, Episode)> {
    let (episode, stage) =
        listing(settings, host)?.find(settings.episode_id().as_deref(), scenes(settings, host)?.as_deref())?;
    Ok((scene(Some(admit(stage, host)?), 0, host)?, episode))
}

/// Without a stage, the apartment. The seed furnishes a description.
fn scene(stage: Option<Stage>, seed: u64, host: &Host) -> Result<Arc<Scene>> {
    let is_described = |stage: &Stage| stage.file.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    let seed = if stage.as_ref().is_none_or(is_described) { seed } else { 0 };
    let simulators = &host.place().simulators;
    // No lock is held while it loads, which may be never-ending.
    let mut slot = simulators.kept().scene.take();
    let scene = cached(&mut slot, (stage, seed), |(stage, seed)| match stage {
        Some(stage) => Scene::staged(stage, *seed),
        None => Scene::apartment(*seed),
    })?;
    simulators.kept().scene = slot;
    Ok(scene)
}

fn listing(settings: &Settings, host: &Host) -> Result<Arc<Listing>> {
    Ok(cached(&mut host.place().simulators.kept().listing, host.file(&settings.episodes)?, |file| Listing::read(file))?)
}

fn scenes(settings: &Settings, host: &Host) -> Result<Option<PathBuf>> {
    Some(&settings.scenes).filter(|named| !named.is_empty()).map(|named| host.folder(named)).transpose()
}

/// An episode file or a stage config chose its mesh, and may have chosen one that the graph may not read.
fn admit(stage: Stage, host: &Host) -> Result<Stage> {
    host.reach(&stage.file.to_string_lossy()).map(|_| stage)
}

/// For another simulator, which knows of no workspace: refuses the scenes that the graph may not read.
pub(super) fn admit_scenes(settings: &Settings, host: &Host) -> Result<()> {
    let stages = match &host.place().workspace {
        Some(_) if !settings.episodes.is_empty() => {
            listing(settings, host)?.stages(scenes(settings, host)?.as_deref())?
        }
        Some(_) if !settings.scene.is_empty() => vec![Stage::read(&host.file(&settings.scene)?, None)?],
        _ => Vec::new(),
    };
    stages.into_iter().try_for_each(|stage| admit(stage, host).map(drop))
}

pub(super) fn drawn(settings: &Settings, host: &Host) -> Result<(Arc<Scene>, Episode)> {
    ensure!(settings.episode_id().is_none(), "`episode` is for a file of `episodes`; `seed` chooses one without");
    let seed = settings.seed.unwrap_or(FIRST_SEED);
    let stage = match (settings.scene.as_str(), settings.up) {
        ("", _) => None,
        (named, Some(up)) => Some(Stage { file: host.file(named)?, upright: up.to_y_up() }),
        (named, None) => Some(admit(Stage::read(&host.file(named)?, None)?, host)?),
    };
    let scene = scene(stage, seed, host)?;
    let episode = scene.sample_episode(seed)?;
    Ok((scene, episode))
}

pub(super) fn open(simulator: Simulator) -> Opening {
    let id = simulator.episode().id.clone();
    let info = episode_log::info(&simulator, format!("{}, episode {id}", simulator.scene().name()));
    let board = episode_log::board("episode".into(), format!("Episode {id}"));
    let mut drawn = episode_log::scene(simulator.scene());
    drawn.extend(episode_log::opening(&simulator));
    drawn.push(Entry::row("boards/episode", Time::default(), LayerData::Board(board.into())));
    let builtin = Builtin(simulator);
    let mut moment = builtin.moment(None);
    moment.drawn.splice(..0, drawn);
    Opening { simulation: Box::new(builtin), id, info, moment }
}

impl Builtin {
    pub fn place(&mut self, to: impl FnOnce(Pose) -> Pose) -> Result<Moment> {
        self.0.place(to(self.0.pose()))?;
        Ok(self.moment(None))
    }

    fn moment(&self, action: Option<Action>) -> Moment {
        let (simulator, observation) = (&self.0, self.0.observe());
        let senses = Senses {
            rgb: Some(observation.rgb.clone().into()),
            depth: Some(observation.depth.clone().into()),
            pose: Some(simulator.pose()),
            // In the other tasks, the goal's place is ground truth.
            goal: (simulator.episode().task == Task::PointNav).then_some(simulator.episode().goal),
            instruction: simulator.episode().instruction.clone(),
            body: Some(simulator.body()),
            ..Default::default()
        };
        let mut drawn = episode_log::step(simulator, observation, action);
        if simulator.is_over() {
            drawn.extend(episode_log::verdict(simulator, action));
        }
        Moment { senses, drawn, is_over: simulator.is_over() }
    }
}

impl Simulation for Builtin {
    fn step(&mut self, action: &Value, _: Patience) -> Result<Moment> {
        let action = episode_log::read_action(&action.to_json())?;
        self.0.step(action);
        Ok(self.moment(Some(action)))
    }

    fn truth(&mut self, wanted: &[&str], _: Patience) -> Result<Truth> {
        let (simulator, scene) = (&self.0, self.0.scene());
        let way = || simulator.path_from(simulator.pose().position).unwrap_or_default();
        Ok(Truth {
            shortest_path: wanted.contains(&"shortest_path").then(way),
            objects: wanted.contains(&"objects").then(|| scene.objects().into()),
            navmesh: wanted.contains(&"navmesh").then(|| scene.walkable().flatten().map(Into::into).collect()),
            ..Default::default()
        })
    }

    fn as_builtin(&mut self) -> Option<&mut Builtin> {
        Some(self)
    }
}
