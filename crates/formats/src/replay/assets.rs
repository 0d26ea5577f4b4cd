//! The meshes of a replay's instances, as far as they are at hand and fit.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use glam::{DMat3, DVec3};

use super::history::Instance;
use crate::{
    episodes::asset::Asset,
    error::{one_line, quote},
    mesh_rows,
    places::{Places, segments},
};

/// Every instance holds a copy of its asset, and a viewer decodes each copy's textures.
const MOST_BYTES: usize = 1 << 30;
const MOST_PIXELS: usize = 1 << 30;
const MOST_SOUGHT: usize = 5000;
const NAME_BYTES: usize = 60;
/// Data sets give these names to every object's file, or to the folders around it.
const GENERIC_NAMES: [&str; 9] =
    ["textured", "textured_simple", "model", "model_normalized", "models", "mesh", "meshes", "visual", "google_16k"];

pub struct Assets<'a> {
    places: Places,
    files: HashMap<&'a str, Option<PathBuf>>,
    /// With the bytes and the pixels of one copy.
    loaded: HashMap<PathBuf, Option<(Asset, [usize; 2])>>,
    spent: [usize; 2],
    pub missing: BTreeSet<&'a str>,
    left_out: usize,
    warnings: BTreeSet<String>,
}

/// What to call the asset, in a label and in a layer's path.
pub fn short_name(filepath: &str) -> &str {
    let mut names = segments(filepath);
    if let Some(file) = names.last_mut() {
        *file = file.split('.').next().unwrap_or_default();
    }
    let name = names.iter().rev().find(|name| !name.is_empty() && !GENERIC_NAMES.contains(name)).or(names.last());
    name.map_or("asset", |name| &name[..name.floor_char_boundary(NAME_BYTES)])
}

fn weight(asset: &Asset) -> [usize; 2] {
    let textures = || asset.meshes.iter().flat_map(|mesh| &mesh.textures);
    let geometry: usize = asset.meshes.iter().flat_map(|mesh| &mesh.parts).map(mesh_rows::bytes).sum();
    let pixels = textures().map(|image| image.width as usize * image.height as usize).sum();
    [geometry + textures().map(|image| image.data.len()).sum::<usize>(), pixels]
}

impl<'a> Assets<'a> {
    pub fn around(folder: &Path) -> Self {
        let (files, loaded, spent, missing, left_out, warnings) = Default::default();
        Self { places: Places::around(folder), files, loaded, spent, missing, left_out, warnings }
    }

    /// In the instance's frame. Like habitat-sim, this applies a load's `up` and `front`, but not its origin or units.
    pub fn of(&mut self, instance: &Instance<'a>) -> Option<Asset> {
        let name = instance.creation.asset();
        let is_sought = self.files.len() < MOST_SOUGHT;
        let find = || self.places.find(name)?.canonicalize().ok();
        let Some(file) = self.files.entry(name).or_insert_with(|| is_sought.then(find).flatten()) else {
            self.missing.insert(name);
            return None;
        };
        if instance.creation.rig().is_some() {
            self.warnings.insert("a skinned mesh is shown as a box and the points of its joints".into());
            return None;
        }
        // Once one has not fitted, no more are read.
        if self.left_out > 0 && !self.loaded.contains_key(file) {
            self.left_out += 1;
            return None;
        }
        let label = short_name(name);
        let loaded = self.loaded.entry(file.clone()).or_insert_with_key(|file| {
            let note = |error| self.warnings.insert(format!("an asset is shown as a box: {error}"));
            let asset = Asset::read(file).map_err(note).ok()?;
            self.warnings.extend(asset.warnings.iter().map(|warning| one_line(&format!("{label}: {warning}"))));
            let weight = weight(&asset);
            Some((asset, weight))
        });
        let (asset, [bytes, pixels]) = loaded.as_ref()?;
        let spent = [self.spent[0] + bytes, self.spent[1] + pixels];
        if spent[0] > MOST_BYTES || spent[1] > MOST_PIXELS {
            self.left_out += 1;
            return None;
        }
        self.spent = spent;
        let scale = DMat3::from_diagonal(instance.creation.scale.map_or(DVec3::ONE, DVec3::from));
        let placed = asset.clone().transformed(scale * DMat3::from_quat(instance.upright));
        placed.map_err(|fault| self.warnings.insert(format!("{} is shown as a box: {fault}", quote(label)))).ok()
    }

    pub fn into_warnings(self) -> Vec<String> {
        let missing = self.missing.first().map(|first| {
            let (count, all, example) = (self.missing.len(), self.files.len(), quote(short_name(first)));
            format!("{count} of {all} assets, such as {example}, are shown as boxes: they are not {}", Places::sought())
        });
        let count = self.left_out;
        let left_out =
            (count > 0).then(|| format!("{count} instances are shown as boxes: the meshes pass the size limit"));
        missing.into_iter().chain(left_out).chain(self.warnings).collect()
    }
}
