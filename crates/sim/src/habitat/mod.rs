//! Habitat's files: episodes, action lists, and the configs that say where a scene is and which way is up.

pub mod actions;
pub mod episodes;
pub mod stage;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use sha2::Digest;

use crate::{Episode, Scene, SimError};

/// The episodes of a file.
pub struct Listing {
    file: PathBuf,
    episodes: Vec<episodes::Listed>,
    /// Of its files' text, so it is the same wherever they lie.
    pub digest: [u8; 32],
}

impl Listing {
    /// The scenes of all its episodes.
    pub fn stages(&self, scenes: Option<&Path>) -> Result<Vec<stage::Stage>, SimError> {
        let (folders, mut seen) = (stage::folders(&self.file, scenes), HashSet::new());
        let firsts =
            self.episodes.iter().filter(|listed| seen.insert((&listed.scene_id, &listed.scene_dataset_config)));
        firsts.map(|listed| stage::find(listed, &folders)).collect()
    }

    pub fn read(file: &Path) -> Result<Self, SimError> {
        Self::read_admitting(file, &|_| Ok(()))
    }

    /// `admit` is asked before each file is read, and gives the cause if that may not be.
    pub fn read_admitting(file: &Path, admit: &episodes::Admit) -> Result<Self, SimError> {
        let mut reading = episodes::Reading { admit: Some(admit), ..Default::default() };
        let episodes = reading.episodes(file, |_| true)?;
        Ok(Self { file: file.into(), episodes, digest: reading.digest.finalize().into() })
    }

    pub fn episodes(&self) -> &[episodes::Listed] {
        &self.episodes
    }

    /// `scenes` is searched before the file's own folder.
    pub fn stage_of(&self, listed: &episodes::Listed, scenes: Option<&Path>) -> Result<stage::Stage, SimError> {
        stage::find(listed, &stage::folders(&self.file, scenes))
    }

    /// The episode with this id, which may be written `SCENE:ID`, or else the first. `scenes` is searched for its scene.
    pub fn find(&self, id: Option<&str>, scenes: Option<&Path>) -> Result<(Episode, stage::Stage), SimError> {
        let mut found = self.episodes.iter().filter(|listed| id.is_none_or(|id| listed.answers_to(id)));
        let missing = || SimError::new(&self.file, format_args!("there is no episode {:?}", id.unwrap_or_default()));
        let listed = found.next().ok_or_else(missing)?;
        if id.is_some() && found.next().is_some() {
            return Err(listed.refuse(format_args!("several have this id; write it as {:?}", listed.qualified_id())));
        }
        Ok((listed.to_episode()?, self.stage_of(listed, scenes)?))
    }
}

impl Scene {
    /// `seed` furnishes a description.
    pub fn staged(stage: &stage::Stage, seed: u64) -> Result<Self, SimError> {
        Self::read(&stage.file, stage.upright, seed)
    }
}
