//! Finds an episode's scene, and the rotation that stands it upright.

use std::path::{Path, PathBuf};

use canvas_model::UpAxis;
use glam::{DMat3, DQuat, DVec3};
use serde::Deserialize;

use super::episodes::Listed;
use crate::{SimError, text};

const STAGE_SUFFIX: &str = "stage_config.json";

#[derive(Clone, PartialEq)]
pub struct Stage {
    pub file: PathBuf,
    pub upright: DQuat,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object of stage attributes")]
struct Attributes {
    render_asset: Option<PathBuf>,
    up: Option<[f64; 3]>,
    front: Option<[f64; 3]>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a scene dataset config")]
struct DatasetConfig {
    stages: Stages,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "an object of stages")]
struct Stages {
    default_attributes: Attributes,
}

/// `folders` are searched in order.
pub fn find(episode: &Listed, folders: &[&Path]) -> Result<Stage, SimError> {
    let locate = |what: &str, name: &str| {
        search(name, folders).ok_or_else(|| {
            let places: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            episode.refuse(format_args!("the {what} {name:?} is not in {}", places.join(" or ")))
        })
    };
    let mut file = locate("scene", &episode.scene_id)?;
    let shared = match episode.scene_dataset_config.as_deref() {
        None | Some("" | "default") => Attributes::default(),
        Some(name) => text::read_json::<DatasetConfig>(&locate("dataset config", name)?)?.stages.default_attributes,
    };
    let names_config = episode.scene_id.ends_with(STAGE_SUFFIX);
    let config = if names_config { file.clone() } else { file.with_extension(STAGE_SUFFIX) };
    let own: Attributes = if config.is_file() { text::read_json(&config)? } else { Attributes::default() };
    if names_config {
        let asset = own.render_asset.map(|asset| config.with_file_name("").join(asset));
        file =
            asset.filter(|asset| asset.is_file()).ok_or_else(|| SimError::new(&config, "render_asset is no file"))?;
    }
    let upright = upright(own.up.or(shared.up), own.front.or(shared.front))
        .ok_or_else(|| episode.refuse("its scene's `up` and `front` are zero or not at right angles"))?;
    Ok(Stage { file, upright })
}

/// Tries the whole name and then ever shorter tails of it, since data sets are seldom where they were made.
fn search(name: &str, folders: &[&Path]) -> Option<PathBuf> {
    let tails = std::iter::successors(Some(name), |name| name.split_once(['/', '\\']).map(|(_, tail)| tail));
    tails.flat_map(|tail| folders.iter().map(move |folder| folder.join(tail))).find(|path| path.is_file())
}

/// The rotation that takes `up` to +Y and `front` to −Z.
fn upright(up: Option<[f64; 3]>, front: Option<[f64; 3]>) -> Option<DQuat> {
    if up.is_none() && front.is_none() {
        return Some(UpAxis::Z.to_y_up());
    }
    let up = up.map_or(DVec3::Z, DVec3::from).try_normalize()?;
    let usual_front = DQuat::from_rotation_arc(DVec3::Y, up) * DVec3::NEG_Z;
    let front = front.map_or(usual_front, DVec3::from).try_normalize()?;
    (up.dot(front).abs() < 1e-3).then(|| DQuat::from_mat3(&DMat3::from_cols(front.cross(up), up, -front).transpose()))
}
