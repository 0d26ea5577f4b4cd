//! Habitat's episode sets: PointNav, ObjectNav and VLN-CE. A world shows one scene, and lists them all.

pub(crate) mod asset;
pub(crate) mod layers;
mod list;
pub(crate) mod schema;
mod set;

use std::path::{Path, PathBuf};

use canvas_model::{Bounds, Entry, LayerData, LayerKind, Mode, Style, Time, UpAxis};
use glam::{DMat3, DVec3};

pub use self::set::content_files;
use self::{
    asset::Asset,
    layers::{Layers, START},
    schema::{Dataset, Episode},
    set::{MOST_LISTED, Set, stem},
};
use crate::{
    Contents,
    error::{Result, fault, one_line, quote},
    input::Input,
    json,
    mesh_rows::abridged,
    places::{Places, folder_of},
    stage::Stage,
};

const CONTENT: &str = "content";
const SCENE: &str = "scene";
/// How many of a folder's files are opened to find its index.
const MOST_CANDIDATES: usize = 8;

pub(crate) fn recognises(head: &[u8]) -> bool {
    // The first two may fill the head before the episodes begin.
    json::has_key(head, &["goals_by_category", "instruction_vocab", "episodes"])
}

pub(crate) fn read(input: &mut Input) -> Result<Contents> {
    read_bytes(&input.rest()?, input)
}

pub(crate) fn read_bytes(bytes: &[u8], input: &mut Input) -> Result<Contents> {
    let (index, folder, part) = (json::parse::<Dataset>(bytes)?, folder_of(input.path), input.part);
    let is_index = index.episodes.is_empty() || stem(input.path) == split_name(folder);
    let files = if is_index { content_files(&folder.join(CONTENT)) } else { Vec::new() };
    let set = Set::gather(Some(index), &files, part, &mut |share| input.report((share * 80.0) as u64, 100))?;
    contents(set, folder)
}

/// Whether this is a split's folder, or its `content/`.
pub(crate) fn holds(folder: &Path) -> bool {
    index_in(folder).is_some() || content_of(folder).first().is_some_and(|file| is_episode_file(file))
}

pub(crate) fn read_folder(folder: &Path, part: Option<&str>, progress: &mut dyn FnMut(f32)) -> Result<Contents> {
    let read_index = |path: PathBuf| {
        let index = json::load(&path).and_then(|bytes| json::parse(&bytes));
        index.map_err(|fault| fault.at(path.file_name().unwrap_or_default().display()))
    };
    let index = index_in(folder).map(read_index).transpose()?;
    contents(Set::gather(index, &content_of(folder), part, &mut |share| progress(share * 0.8))?, folder)
}

fn split_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    folder.file_name().unwrap_or_default().to_string_lossy().into()
}

fn content_of(folder: &Path) -> Vec<PathBuf> {
    content_files(&if split_name(folder) == CONTENT { folder.into() } else { folder.join(CONTENT) })
}

fn is_episode_file(path: &Path) -> bool {
    Input::open(path, &mut |_| {}).is_ok_and(|input| recognises(input.head()))
}

/// The file that is named after the split. RxR adds a role, of which the guide's comes first.
fn index_in(folder: &Path) -> Option<PathBuf> {
    let split = split_name(folder);
    let mut files = if split == CONTENT { Vec::new() } else { content_files(folder) };
    files.sort_by_cached_key(|file| [split.clone(), format!("{split}_guide")].map(|name| stem(file) != name));
    files.into_iter().take(MOST_CANDIDATES).find(|file| is_episode_file(file))
}

fn contents(set: Set, folder: &Path) -> Result<Contents> {
    let scene = &set.scenes[0];
    let shown = &scene.episodes[..scene.episodes.len().min(MOST_LISTED)];
    let Layers { entries, bounds, mut warnings } = Layers::of(&set, shown);
    if shown.len() < scene.episodes.len() {
        warnings
            .push(format!("only the first {MOST_LISTED} of the scene's {} episodes are shown", scene.episodes.len()));
    }
    let bounds = bounds.ok_or_else(|| fault!("it lists no episodes"))?;
    let roomy = Bounds { min: bounds.min - DVec3::new(1.0, 0.0, 1.0), max: bounds.max + DVec3::ONE };
    let mut contents = Contents::new("episodes", UpAxis::Y, roomy);
    (contents.info.agent, contents.info.is_list) = (Some(START.into()), true);
    match stage(&shown[0], folder) {
        Ok(asset) => {
            contents.info.bounds = Some(asset.bounds.union(bounds));
            warnings.extend(asset.warnings.iter().map(|warning| format!("its scene: {warning}")));
            contents.entries.push(Entry::declare(SCENE, LayerKind::Mesh, Mode::Static, Style::default()));
            let rows = asset.meshes.into_iter().map(|mesh| Entry::row(SCENE, Time::default(), LayerData::Mesh(mesh)));
            contents.entries.extend(rows);
        }
        Err(fault) => warnings.insert(0, one_line(&format!("shown without its scene: {fault}"))),
    }

    let task = task(&set);
    contents.state("episodes", set.episodes().count());
    contents.state("scenes", set.scenes.len() + set.unread.len());
    contents.state("task", task);
    contents.state("scene", scene.part.as_str());
    if !set.unread.is_empty() {
        contents.state("unread_scenes", set.unread.len());
    }
    let mut parts: Vec<_> = set.scenes.iter().map(|scene| &scene.part).chain(&set.unread).collect();
    parts.sort();
    contents.offer("Scene", &scene.part, parts.into_iter().map(|part| (part, part)));
    contents.entries.extend(entries);
    let board = LayerData::Board(list::board(&set, task).into());
    contents.entries.extend(Entry::fixed("episodes", board, Style::default()));
    contents.warnings = abridged([set.warnings, warnings].concat());
    Ok(contents)
}

fn stage(episode: &Episode, folder: &Path) -> Result<Asset> {
    let (places, id) = (Places::around(folder), &episode.scene_id);
    let tail = &id[id.ceil_char_boundary(id.len().saturating_sub(60))..];
    let file = places.find(id).ok_or_else(|| fault!("{} is not {}", quote(tail), Places::sought()))?;
    let config = episode.scene_dataset_config.as_deref().and_then(|name| places.find(name));
    let stage = Stage::read(&file, config.as_deref()).map_err(|error| fault!("{error}"))?;
    Asset::read(&stage.file).map_err(|error| fault!("{error}"))?.transformed(DMat3::from_quat(stage.upright))
}

fn task(set: &Set) -> &'static str {
    if set.episodes().any(Episode::is_vln) {
        "VLN-CE"
    } else if set.episodes().any(|episode| episode.goal_object_id.is_some()) {
        "InstanceImageNav"
    } else if set.episodes().any(|episode| episode.category().is_some()) {
        "ObjectNav"
    } else if set.episodes().any(|episode| !set.goals(episode).is_empty()) {
        "PointNav"
    } else {
        "Other"
    }
}
