//! Habitat's rule for which way up a scene stands: Z-up, unless a config says otherwise.

use std::path::{Path, PathBuf};

use canvas_model::UpAxis;
use glam::{DMat3, DQuat, DVec3};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{FormatError, error::fault, json, places::folder_of};

const STAGE_SUFFIX: &str = "stage_config.json";

/// A scene's mesh file, and the rotation that makes it Y-up.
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

impl Stage {
    /// `scene` is a mesh or a stage config. A config beside a mesh overrides that of the data set.
    pub fn read(scene: &Path, dataset_config: Option<&Path>) -> Result<Self, FormatError> {
        let shared = dataset_config.map(config::<DatasetConfig>).transpose()?.unwrap_or_default();
        let shared = shared.stages.default_attributes;
        let is_config = scene.to_string_lossy().ends_with(STAGE_SUFFIX);
        let path = if is_config { scene.into() } else { scene.with_extension(STAGE_SUFFIX) };
        let own: Attributes = if path.is_file() { config(&path)? } else { Attributes::default() };
        let file = if is_config {
            let asset = own.render_asset.map(|asset| folder_of(&path).join(asset));
            asset.filter(|asset| asset.is_file()).ok_or_else(|| fault!("render_asset is no file").in_file(&path))?
        } else {
            scene.into()
        };
        let upright = upright(own.up.or(shared.up), own.front.or(shared.front))
            .ok_or_else(|| fault!("its `up` and `front` are zero or not at right angles").in_file(scene))?;
        Ok(Self { file, upright })
    }
}

fn config<T: DeserializeOwned>(path: &Path) -> Result<T, FormatError> {
    json::load(path).and_then(|bytes| json::parse(&bytes)).map_err(|fault| fault.in_file(path))
}

/// The up axis of a mesh file, if its name or its neighbours show it to be one of Habitat's stages.
pub(crate) fn up_axis(path: &Path) -> Result<Option<UpAxis>, FormatError> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let scene = name.split('.').next().unwrap_or_default();
    // HM3D's plain and semantic meshes lie beside the navmesh of its Basis one.
    let neighbours = ["navmesh", STAGE_SUFFIX].map(|suffix| path.with_extension(suffix));
    let mut neighbours = neighbours.into_iter().chain([path.with_file_name(format!("{scene}.basis.navmesh"))]);
    if !name.to_lowercase().ends_with(".basis.glb") && !neighbours.any(|neighbour| neighbour.is_file()) {
        return Ok(None);
    }
    let up = Stage::read(path, None)?.upright.inverse() * DVec3::Y;
    let is_up = |axis: &UpAxis| (axis.to_y_up() * up).y > 0.9;
    let axis = [UpAxis::Y, UpAxis::Z, UpAxis::NegativeY].into_iter().find(is_up);
    axis.map(Some).ok_or_else(|| fault!("its stage config's `up` is not Y, Z or −Y").in_file(path))
}

/// The rotation that takes `up` to +Y and `front` to −Z.
pub(crate) fn upright(up: Option<[f64; 3]>, front: Option<[f64; 3]>) -> Option<DQuat> {
    if up.is_none() && front.is_none() {
        return Some(UpAxis::Z.to_y_up());
    }
    let up = up.map_or(DVec3::Z, DVec3::from).try_normalize()?;
    let usual_front = DQuat::from_rotation_arc(DVec3::Y, up) * DVec3::NEG_Z;
    let front = front.map_or(usual_front, DVec3::from).try_normalize()?;
    (up.dot(front).abs() < 1e-3).then(|| DQuat::from_mat3(&DMat3::from_cols(front.cross(up), up, -front).transpose()))
}
