//! Plays lists of actions in Habitat's episodes.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::Arc,
};

use glam::DVec3;
use serde::Serialize;

use crate::{
    Action, Episode, Metrics, Scene, Sensors, SimError, Simulator,
    habitat::{self, stage::Stage},
};

/// The outcome of one episode.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Played {
    pub episode_id: String,
    /// As the episode file has it.
    #[serde(skip)]
    pub scene_id: String,
    /// The start, then one per action.
    pub positions: Vec<DVec3>,
    pub metrics: Metrics,
}

type Observer<'a> = dyn FnMut(&Simulator, Option<Action>) -> Result<(), String> + 'a;

struct Task {
    episode: Episode,
    scene_id: String,
    stage: Stage,
    actions: Vec<Action>,
}

/// Plays each episode that has a list in `actions`, and returns them in the order of `episodes`.
///
/// `observer` is called at each start, with `None`, and after each action; its error ends the rollout. Episodes are
/// played scene by scene, so that each scene is built once and only one is in memory.
pub fn rollout(
    episodes: &Path,
    actions: &Path,
    scenes: Option<&Path>,
    observer: &mut dyn FnMut(&Simulator, Option<Action>) -> Result<(), String>,
) -> Result<Vec<Played>, SimError> {
    let mut waiting: Vec<_> = read_tasks(episodes, actions, scenes)?.into_iter().enumerate().collect();
    let mut played = Vec::new();
    while let Some(stage) = waiting.first().map(|(_, task)| task.stage.clone()) {
        let scene = Arc::new(Scene::staged(&stage, 0)?);
        let ready = waiting.extract_if(.., |(_, task)| task.stage == stage).map(|(order, task)| {
            let simulator = Simulator::new(scene.clone(), task.episode, Sensors::default());
            let simulator = simulator.map_err(|cause| SimError::new(episodes, format_args!("in {cause}")))?;
            Ok((order, simulator, task.scene_id, task.actions))
        });
        for (order, simulator, scene_id, actions) in ready.collect::<Result<Vec<_>, SimError>>()? {
            played.push((order, play(simulator, scene_id, &actions, observer).map_err(SimError::located)?));
        }
    }
    played.sort_by_key(|(order, _)| *order);
    Ok(played.into_iter().map(|(_, outcome)| outcome).collect())
}

/// Checks all that can be checked without building a scene.
fn read_tasks(episodes: &Path, actions: &Path, scenes: Option<&Path>) -> Result<Vec<Task>, SimError> {
    let lists = habitat::actions::read(actions)?;
    let by_id: HashMap<&str, &[Action]> = lists.iter().map(|(id, list)| (id.as_str(), list.as_slice())).collect();
    let listed = habitat::episodes::Reading::default().episodes(episodes, |id| by_id.contains_key(id))?;
    let mut found = HashSet::new();
    if let Some(twin) = listed.iter().find(|episode| !found.insert(episode.episode_id.as_str())) {
        return Err(twin.refuse("two episodes have this id, so its actions could mean either"));
    }
    if let Some((id, _)) = lists.iter().find(|(id, _)| !found.contains(id.as_str())) {
        return Err(SimError::new(actions, format_args!("episode {id:?} is not in {}", episodes.display())));
    }
    let folders = habitat::stage::folders(episodes, scenes);
    let tasks = listed.iter().map(|listed| {
        Ok(Task {
            // A list is played to its end, whatever limit it was recorded under.
            episode: Episode { step_limit: u32::MAX, ..listed.to_episode()? },
            scene_id: listed.scene_id.clone(),
            stage: habitat::stage::find(listed, &folders)?,
            actions: by_id[listed.episode_id.as_str()].to_vec(),
        })
    });
    tasks.collect()
}

fn play(
    mut simulator: Simulator,
    scene_id: String,
    actions: &[Action],
    observer: &mut Observer,
) -> Result<Played, String> {
    let mut positions = vec![simulator.pose().position];
    observer(&simulator, None)?;
    for &action in actions {
        simulator.step(action);
        positions.push(simulator.pose().position);
        observer(&simulator, Some(action))?;
    }
    Ok(Played { episode_id: simulator.episode().id.clone(), scene_id, positions, metrics: simulator.metrics() })
}
