//! Habitat's episode files.

use std::path::{Path, PathBuf};

use canvas_model::Pose;
use glam::{DQuat, DVec3};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

use crate::{Episode, SimError, text};

#[derive(Deserialize)]
#[serde(expecting = "an object with a list of episodes")]
struct Dataset {
    episodes: Vec<Listed>,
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
    goals: Option<Vec<Goal>>,
    #[serde(skip)]
    pub file: PathBuf,
}

#[derive(Deserialize)]
#[serde(expecting = "a goal")]
struct Goal {
    position: [f64; 3],
}

fn number_or_string<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(id) => Ok(id),
        Value::Number(id) => Ok(id.to_string()),
        _ => Err(D::Error::custom("episode_id must be a number or a string")),
    }
}

impl Listed {
    pub fn refuse(&self, cause: impl std::fmt::Display) -> SimError {
        SimError::new(&self.file, format_args!("episode {:?}: {cause}", self.episode_id))
    }

    /// Most data sets number their episodes afresh in each scene.
    pub fn qualified_id(&self) -> String {
        let file = self.scene_id.rsplit('/').next().unwrap_or_default();
        format!("{}:{}", file.split('.').next().unwrap_or_default(), self.episode_id)
    }

    pub fn answers_to(&self, id: &str) -> bool {
        id == self.episode_id || id.ends_with(&self.episode_id) && id == self.qualified_id()
    }

    pub fn to_episode(&self) -> Result<Episode, SimError> {
        let start = Pose { position: self.start_position.into(), rotation: DQuat::from_array(self.start_rotation) };
        if !start.is_valid() {
            return Err(self.refuse("start_rotation is zero"));
        }
        let mut goals = self.goals.iter().flatten().map(|goal| DVec3::from(goal.position));
        let goal = goals.next().ok_or_else(|| self.refuse("it has no goal position; only PointNav can be scored"))?;
        Ok(Episode { other_goals: goals.collect(), ..Episode::new(&self.episode_id, start, goal) })
    }
}

/// The episodes whose ids are `wanted`: from the file or, if it lists none, from `content/` beside it.
pub fn read(path: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<Listed>, SimError> {
    let mut episodes = read_file(path)?;
    if !episodes.is_empty() {
        episodes.retain(|episode| wanted(&episode.episode_id));
        return Ok(episodes);
    }
    let files = canvas_formats::content_files(&path.with_file_name("content"));
    if files.is_empty() {
        return Err(SimError::new(path, "the file lists no episodes, and there are none in content/ beside it"));
    }
    for file in files {
        episodes.extend(read_file(&file)?.into_iter().filter(|episode| wanted(&episode.episode_id)));
    }
    Ok(episodes)
}

fn read_file(path: &Path) -> Result<Vec<Listed>, SimError> {
    let Dataset { mut episodes } = text::read_json(path)?;
    episodes.iter_mut().for_each(|episode| episode.file = path.into());
    Ok(episodes)
}
