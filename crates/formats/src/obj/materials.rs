//! MTL files: each material's diffuse colour and texture.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use canvas_model::Image;
use glam::Vec2;

use super::{model::Model, number, statement};
use crate::{
    error::{Result, ensure, one_line, quote},
    input::{Input, read_whole},
    pixels::{linear, textures},
    places::{find_file, folder_of},
};

const MOST_LIBRARIES: usize = 1000;
const MOST_LIBRARIES_IN_A_LINE: usize = 16;
const MOST_IMAGE_BYTES: u64 = 1 << 29;

#[derive(Clone, Default)]
pub struct Material {
    /// Linear RGB.
    pub color: Option<[f32; 3]>,
    /// An index into [`Library::textures`].
    pub texture: Option<u32>,
    pub has_holes: bool,
    pub map: Option<Map>,
}

/// A `map_Kd` statement.
#[derive(Clone)]
pub struct Map {
    pub offset: Vec2,
    pub scale: Vec2,
    name: String,
    folder: PathBuf,
}

pub struct Library {
    /// One for each of the model's names.
    pub materials: Vec<Material>,
    pub textures: Vec<Image>,
}

/// Finds what a model names. One made on Windows may have the letter case wrong.
struct Files<'a> {
    folder: &'a Path,
    by_lowercase_name: HashMap<String, PathBuf>,
}

impl<'a> Files<'a> {
    fn beside(model: &'a Path) -> Self {
        let folder = folder_of(model);
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let named = entries.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path()));
        Self { folder, by_lowercase_name: named.collect() }
    }

    fn find(&self, name: &str, near: &Path) -> Option<PathBuf> {
        let name = name.trim_matches('"');
        let exact = find_file(name, &[near, self.folder, &self.folder.join("textures")]);
        exact.or_else(|| self.by_lowercase_name.get(&name.rsplit(['/', '\\']).next()?.to_lowercase()).cloned())
    }
}

impl Library {
    /// What is missing or damaged costs a warning, not the model.
    pub fn read(model: &Model, path: &Path, warnings: &mut Vec<String>) -> Self {
        let files = Files::beside(path);
        let (mut known, known_warnings) = (HashMap::new(), warnings.len());
        let libraries = libraries(model, path, &files, warnings);
        for library in &libraries {
            if let Err(fault) = read_materials(library, &mut known) {
                warnings.push(format!("its materials are incomplete: {}", fault.in_file(library)));
            }
        }
        let is_explained = libraries.is_empty() || warnings.len() > known_warnings;
        let is_unknown =
            |name: &&String| !known.contains_key(*name) && !["", "(null)", "None"].contains(&name.as_str());
        if let Some(name) = model.materials.iter().find(is_unknown).filter(|_| !is_explained) {
            warnings.push(format!("the material {} is in none of its material files", quote(name)));
        }
        // Photogrammetry tools may write one material, and never choose it.
        let only = known.values().next().filter(|_| known.len() == 1 && model.materials == [""]);
        let materials = model.materials.iter().map(|name| known.get(name).or(only).cloned().unwrap_or_default());
        let mut library = Self { materials: materials.collect(), textures: Vec::new() };
        library.load_textures(&files, warnings);
        library
    }

    fn load_textures(&mut self, files: &Files, warnings: &mut Vec<String>) {
        let (mut slots, mut names, mut loaded, mut missing) = (HashMap::new(), Vec::new(), Vec::new(), HashSet::new());
        for material in &mut self.materials {
            let Some(map) = &material.map else { continue };
            let Some(path) = files.find(&map.name, &map.folder) else {
                if missing.insert(map.name.clone()) {
                    warnings.push(format!("the texture {} is missing", quote(&map.name)));
                }
                continue;
            };
            material.texture = Some(*slots.entry(path.canonicalize().unwrap_or(path)).or_insert_with_key(|path| {
                names.push(quote(&map.name));
                loaded.push(read_image(path));
                loaded.len() as u32 - 1
            }));
        }
        let mut ids = Vec::new();
        for (name, texture) in names.iter().zip(textures(&loaded, warnings)) {
            ids.push(texture.is_ok().then_some(self.textures.len() as u32));
            match texture {
                Ok(texture) => self.textures.push(texture),
                Err(fault) => warnings.push(one_line(&format!("the texture {name} is not shown: {fault}"))),
            }
        }
        self.materials.iter_mut().for_each(|one| one.texture = one.texture.and_then(|slot| ids[slot as usize]));
    }
}

/// A model may name any file, however large.
fn read_image(path: &Path) -> Result<Vec<u8>> {
    ensure!(path.metadata()?.len() <= MOST_IMAGE_BYTES, "it is larger than the limit of {MOST_IMAGE_BYTES} bytes");
    read_whole(path)
}

/// An `mtllib` line holds one name with spaces, or several. Failing those, the model's namesake is read.
fn libraries(model: &Model, path: &Path, files: &Files, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let find = |name: &str| files.find(name, files.folder);
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for line in model.libraries.iter().take(MOST_LIBRARIES) {
        let several = || line.split_ascii_whitespace().take(MOST_LIBRARIES_IN_A_LINE).filter_map(find).collect();
        let named: Vec<_> = find(line).map_or_else(several, |one| vec![one]);
        if named.is_empty() {
            missing.push(format!("the material file {} is missing", quote(line)));
        }
        found.extend(named.into_iter().filter_map(|path| path.canonicalize().ok()));
    }
    let namesake = path.with_extension("mtl");
    if found.is_empty() && model.materials != [""] && namesake.is_file() {
        return vec![namesake];
    }
    warnings.extend(missing);
    found.sort();
    found.dedup();
    found
}

fn read_materials(path: &Path, known: &mut HashMap<String, Material>) -> Result<()> {
    let mut progress = |_| {};
    let mut input = Input::open(path, &mut progress)?;
    let mut current = None;
    while let Some(line) = input.line()? {
        let (keyword, rest) = statement(&line.text);
        match (keyword.to_ascii_lowercase().as_str(), current.as_deref_mut()) {
            ("newmtl", _) => current = Some(known.entry(rest.into()).or_default()),
            ("kd", Some(Material { color, .. })) => *color = diffuse(rest),
            ("map_kd", Some(Material { map, .. })) => *map = Map::read(rest, folder_of(path)),
            ("map_d", Some(Material { has_holes, .. })) => *has_holes = true,
            _ => {}
        }
    }
    Ok(())
}

/// One number is a grey. Spectral and CIE colours are passed over.
fn diffuse(text: &str) -> Option<[f32; 3]> {
    let channel = |word| number(word).ok().filter(|value| value.is_finite());
    let channels: Vec<f64> = text.split_ascii_whitespace().take(3).map_while(channel).collect();
    let rgb = channels.first_chunk().copied().or(channels.first().map(|grey| [*grey; 3]))?;
    let full = if rgb.iter().any(|channel| *channel >= 2.0) { 255.0 } else { 1.0 };
    Some(rgb.map(|channel| linear((channel / full).clamp(0.0, 1.0) as f32)))
}

impl Map {
    /// Options come first, and all that follows them is the name.
    fn read(mut text: &str, folder: &Path) -> Option<Self> {
        let (mut offset, mut scale) = ([0.0; 3], [1.0; 3]);
        loop {
            let (option, mut rest) = statement(text);
            let values = match option {
                "-o" => &mut offset[..],
                "-s" => &mut scale[..],
                "-t" | "-mm" => &mut [0.0; 3][..],
                "-blendu" | "-blendv" | "-bm" | "-boost" | "-cc" | "-clamp" | "-colorspace" | "-imfchan"
                | "-texres" | "-type" => {
                    rest = statement(rest).1;
                    &mut []
                }
                _ => break,
            };
            for value in values {
                let (word, after) = statement(rest);
                let Some(given) = number(word).ok().filter(|given| given.is_finite()) else { break };
                (*value, rest) = (given as f32, after);
            }
            text = rest;
        }
        let (offset, scale) = (Vec2::from_slice(&offset), Vec2::from_slice(&scale));
        (!text.is_empty()).then(|| Self { offset, scale, name: text.into(), folder: folder.into() })
    }
}
