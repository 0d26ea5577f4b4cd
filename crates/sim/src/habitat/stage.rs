//! Finds an episode's scene, and the rotation that stands it upright.

use std::path::Path;

pub use canvas_formats::Stage;

use super::episodes::Listed;
use crate::SimError;

/// Where the scenes of an episode file may be.
pub fn folders<'a>(episodes: &'a Path, scenes: Option<&'a Path>) -> Vec<&'a Path> {
    let beside = episodes.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    scenes.into_iter().chain([beside]).collect()
}

/// `folders` are searched in order.
pub fn find(episode: &Listed, folders: &[&Path]) -> Result<Stage, SimError> {
    let locate = |what: &str, name: &str| {
        canvas_formats::find_file(name, folders).ok_or_else(|| {
            let places: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            episode.refuse(format_args!("the {what} {name:?} is not in {}", places.join(" or ")))
        })
    };
    let scene = locate("scene", &episode.scene_id)?;
    let config = episode.scene_dataset_config.as_deref().filter(|name| !["", "default"].contains(name));
    let config = config.map(|name| locate("dataset config", name)).transpose()?;
    Stage::read(&scene, config.as_deref()).map_err(SimError::located)
}
