//! Habitat's episode files: PointNav, ObjectNav and VLN-CE. `envs/habitat/episodes.py` reads them by the same rules.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use canvas_model::Pose;
use canvas_spatial::navigation::reference_along;
use glam::{DQuat, DVec3};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Episode, SimError, Task, text};

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of episodes")]
struct Dataset {
    episodes: Vec<Listed>,
    goals_by_category: Option<HashMap<String, Arc<[Goal]>>>,
}

/// An episode as its file has it.
#[derive(Deserialize)]
#[serde(expecting = "an episode")]
pub struct Listed {
    #[serde(deserialize_with = "number_or_string")]
    pub episode_id: String,
    pub scene_id: String,
    pub scene_dataset_config: Option<String>,
    start_position: [f64; 3],
    /// x, y, z, w.
    start_rotation: [f64; 4],
    goals: Option<Arc<[Goal]>>,
    object_category: Option<String>,
    instruction: Option<Instruction>,
    reference_path: Option<Vec<DVec3>>,
    /// From `{split}_gt.json.gz`.
    #[serde(skip)]
    locations: Option<Vec<DVec3>>,
    #[serde(skip)]
    pub file: PathBuf,
}

#[derive(Deserialize)]
#[serde(expecting = "a goal")]
struct Goal {
    position: DVec3,
    view_points: Option<Vec<ViewPoint>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a view point")]
struct ViewPoint {
    agent_state: AgentState,
}

#[derive(Deserialize)]
#[serde(expecting = "an agent's state")]
struct AgentState {
    position: DVec3,
}

#[derive(Deserialize)]
#[serde(expecting = "an instruction")]
struct Instruction {
    instruction_text: String,
    language: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an episode's ground truth")]
struct Truth {
    locations: Vec<DVec3>,
}

fn number_or_string<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(id) => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(D::Error::custom("episode_id must be a number or a string")),
    }
}

impl Goal {
    fn view_points(&self) -> impl Iterator<Item = DVec3> {
        self.view_points.iter().flatten().map(|view| view.agent_state.position)
    }
}

impl Listed {
    pub(crate) fn refuse(&self, cause: impl std::fmt::Display) -> SimError {
        SimError::new(&self.file, format_args!("episode {:?}: {cause}", self.episode_id))
    }

    fn scene_file(&self) -> &str {
        self.scene_id.rsplit('/').next().unwrap_or_default()
    }

    pub fn scene_name(&self) -> &str {
        self.scene_file().split('.').next().unwrap_or_default()
    }

    /// Most data sets number their episodes afresh in each scene.
    pub fn qualified_id(&self) -> String {
        format!("{}:{}", self.scene_name(), self.episode_id)
    }

    /// The shortest first. Replica's scenes differ only in their folders.
    pub fn names(&self) -> [String; 3] {
        [self.episode_id.clone(), self.qualified_id(), format!("{}:{}", self.scene_id, self.episode_id)]
    }

    pub(crate) fn answers_to(&self, id: &str) -> bool {
        id.ends_with(&self.episode_id) && self.names().iter().any(|name| name == id)
    }

    fn goals(&self) -> &[Goal] {
        self.goals.as_deref().unwrap_or_default()
    }

    pub fn task(&self) -> Task {
        match &self.instruction {
            _ if self.goals().iter().any(|goal| goal.view_points().next().is_some()) => Task::ObjectNav,
            Some(Instruction { language: Some(_), .. }) => Task::Rxr,
            Some(_) => Task::R2r,
            None => Task::PointNav,
        }
    }

    pub fn start(&self) -> Result<Pose, SimError> {
        let start = Pose { position: self.start_position.into(), rotation: DQuat::from_array(self.start_rotation) };
        if start.is_valid() { Ok(start) } else { Err(self.refuse("start_rotation is zero")) }
    }

    pub fn first_goal(&self) -> Result<DVec3, SimError> {
        self.goals().first().map(|goal| goal.position).ok_or_else(|| self.refuse("it has no goal position"))
    }

    pub(crate) fn to_episode(&self) -> Result<Episode, SimError> {
        let (start, first, task) = (self.start()?, self.first_goal()?, self.task());
        let places = self.goals().iter().map(|goal| goal.position).collect();
        let (mut goals, sought): (Vec<_>, _) = match task {
            Task::ObjectNav => (self.goals().iter().flat_map(Goal::view_points).collect(), places),
            _ => (places, Vec::new()),
        };
        let spoken = self.instruction.as_ref().map(|instruction| instruction.instruction_text.clone());
        let route = || reference_along(self.reference_path.as_deref().unwrap_or_default());
        Ok(Episode {
            goal: goals.remove(0),
            other_goals: goals,
            sought,
            task,
            instruction: spoken.or_else(|| self.object_category.as_ref().map(|category| format!("Find: {category}"))),
            reference: self.locations.clone().unwrap_or_else(route),
            success_distance: task.success_distance(),
            ..Episode::new(&self.episode_id, start, first)
        })
    }
}

pub type Admit<'a> = dyn Fn(&Path) -> Result<(), String> + 'a;

#[derive(Default)]
pub struct Reading<'a> {
    pub admit: Option<&'a Admit<'a>>,
    /// Of all that has been read.
    pub digest: Sha256,
}

impl Reading<'_> {
    /// The episodes whose ids are `wanted`: from the file or, if it lists none, from `content/` beside it.
    pub fn episodes(&mut self, path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<Listed>, SimError> {
        let mut episodes = self.of_file(path)?;
        let is_index = episodes.is_empty();
        episodes.retain(|episode| wanted(&episode.episode_id));
        if is_index {
            let files = canvas_formats::content_files(&path.with_file_name("content"));
            if files.is_empty() {
                let cause = "the file lists no episodes, and there are none in content/ beside it";
                return Err(SimError::new(path, cause));
            }
            for file in files {
                episodes.extend(self.of_file(&file)?.into_iter().filter(|episode| wanted(&episode.episode_id)));
            }
        }
        self.add_truth(path, &mut episodes).map(|()| episodes)
    }

    fn json<T: DeserializeOwned>(&mut self, path: &Path) -> Result<T, SimError> {
        self.admit.map_or(Ok(()), |admit| admit(path)).map_err(SimError::located)?;
        let text = text::read(path)?;
        self.digest.update(&text);
        serde_json::from_str(&text).map_err(|cause| SimError::new(path, cause))
    }

    fn of_file(&mut self, path: &Path) -> Result<Vec<Listed>, SimError> {
        let Dataset { mut episodes, goals_by_category } = self.json(path)?;
        for (index, episode) in episodes.iter_mut().enumerate() {
            episode.file = path.into();
            if let Some(category) = episode.object_category.as_ref().filter(|_| episode.goals().is_empty()) {
                let key = format!("{}_{category}", episode.scene_file());
                let shared = goals_by_category.as_ref().and_then(|all| all.get(&key)).cloned();
                episode.goals = Some(shared.ok_or_else(|| episode.refuse(format!("goals_by_category lacks {key:?}")))?);
            }
            // Habitat numbers ObjectNav's episodes itself.
            if episode.task() == Task::ObjectNav {
                episode.episode_id = index.to_string();
            }
        }
        Ok(episodes)
    }

    fn add_truth(&mut self, listing: &Path, episodes: &mut [Listed]) -> Result<(), SimError> {
        let name = listing.file_name().unwrap_or_default().to_string_lossy();
        let path = listing.with_file_name(name.replace(".json", "_gt.json"));
        if path == listing || !path.is_file() {
            return Ok(());
        }
        let truths: HashMap<String, Truth> = self.json(&path)?;
        for episode in episodes {
            let id = &episode.episode_id;
            let lack = || SimError::new(&path, format_args!("it has no `locations` for episode {id:?}"));
            let truth = truths.get(id).filter(|truth| !truth.locations.is_empty()).ok_or_else(lack)?;
            episode.locations = Some(truth.locations.clone());
        }
        Ok(())
    }
}
