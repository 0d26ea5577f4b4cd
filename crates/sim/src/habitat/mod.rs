//! Habitat's files: episodes, action lists, and the configs that say where a scene is and which way is up.

pub mod actions;
pub mod episodes;
pub mod stage;

use std::path::{Path, PathBuf};

use crate::{Episode, Scene, SimError};

/// The PointNav episodes of a file.
pub struct Listing {
    file: PathBuf,
    episodes: Vec<episodes::Listed>,
}

impl Listing {
    pub fn read(file: &Path) -> Result<Self, SimError> {
        Ok(Self { file: file.into(), episodes: episodes::read(file, |_| true)? })
    }

    /// The episode with this id, which may be written `SCENE:ID`, or else the first. `scenes` is searched for its scene.
    pub fn find(&self, id: Option<&str>, scenes: Option<&Path>) -> Result<(Episode, stage::Stage), SimError> {
        let mut found = self.episodes.iter().filter(|listed| id.is_none_or(|id| listed.answers_to(id)));
        let missing = || SimError::new(&self.file, format_args!("there is no episode {:?}", id.unwrap_or_default()));
        let listed = found.next().ok_or_else(missing)?;
        if id.is_some() && found.next().is_some() {
            return Err(listed.refuse(format_args!("several have this id; write it as {:?}", listed.qualified_id())));
        }
        Ok((listed.to_episode()?, stage::find(listed, &stage::folders(&self.file, scenes))?))
    }
}

impl Scene {
    /// A file that is Z-up unless a stage config says otherwise, or a description that `seed` furnishes.
    pub fn as_habitat_loads(file: &Path, seed: u64) -> Result<Self, SimError> {
        let stage = stage::Stage::read(file, None).map_err(SimError::located)?;
        Self::read(&stage.file, stage.upright, seed)
    }

    /// The scene of a listed episode.
    pub fn staged(stage: &stage::Stage) -> Result<Self, SimError> {
        Self::read(&stage.file, stage.upright, 0)
    }
}
