//! An episode set by scene, gathered from its index and the files in `content/`.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use super::schema::{Dataset, Episode, Goal, Lenient};
use crate::{
    error::{Result, ensure, fault, one_line, quote},
    input::has_extension,
    json,
    places::segments,
};

/// A split set is read whole only if it is within all three; otherwise only the shown scene's file is.
pub const MOST_LISTED: usize = 100_000;
const MOST_STORED_BYTES: u64 = 32 << 20;
const MOST_UNPACKED_BYTES: usize = 256 << 20;

pub struct Scene {
    /// What a link calls it, to have it shown.
    pub part: String,
    /// Never empty.
    pub episodes: Vec<Episode>,
}

#[derive(Default)]
pub struct Set {
    /// In the end, the first is the one that is shown.
    pub scenes: Vec<Scene>,
    /// The parts whose files were not read.
    pub unread: Vec<String>,
    pub warnings: Vec<String>,
    shared_goals: HashMap<String, Vec<Goal>>,
    scenes_by_id: HashMap<String, usize>,
    short_names: HashSet<String>,
}

/// The episode files in a split's `content/`, in order.
pub fn content_files(folder: &Path) -> Vec<PathBuf> {
    // macOS leaves `._name` files in archives.
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(|path| has_extension(path, &["json"]) && !is_hidden(path)).collect();
    files.sort();
    files
}

/// A file's name without the extensions of episode files and scenes. Other dots stay.
pub fn short_name(name: &str) -> &str {
    let extensions = [".gz", ".json", ".glb", ".gltf", ".ply", ".obj", ".basis", ".stage_config", ".scene_instance"];
    let file = segments(name).pop().unwrap_or(name);
    extensions.into_iter().fold(file, |name, extension| name.strip_suffix(extension).unwrap_or(name))
}

pub fn stem(path: &Path) -> String {
    short_name(&path.file_name().unwrap_or_default().to_string_lossy()).into()
}

fn in_content(path: &Path) -> String {
    format!("content/{}", path.file_name().unwrap_or_default().to_string_lossy())
}

impl Set {
    /// `part` is a scene's short name or its whole `scene_id`.
    pub fn gather(
        index: Option<Dataset>,
        files: &[PathBuf],
        part: Option<&str>,
        progress: &mut dyn FnMut(f32),
    ) -> Result<Self> {
        let mut set = Self::default();
        index.into_iter().for_each(|dataset| set.add(dataset));
        let shown = match read_all(files, progress) {
            Some(datasets) => set.add_all(files, datasets).map(|()| set.position(part))?,
            None => set.add_one(files, part)?,
        };
        ensure!(!set.scenes.is_empty(), "it lists no episodes, and there are none in content/ beside it");
        let shown = shown.ok_or_else(|| fault!("it has no scene named {}", quote(part.unwrap_or_default())))?;
        set.scenes[..=shown].rotate_right(1);
        Ok(set)
    }

    pub fn episodes(&self) -> impl Iterator<Item = &Episode> {
        self.scenes.iter().flat_map(|scene| &scene.episodes)
    }

    pub fn goals<'a>(&'a self, episode: &'a Episode) -> &'a [Goal] {
        let shared = || {
            if let Some(Lenient::Known(object)) = &episode.goal_object_id {
                return self.shared_goals.get(&format!("{}_{object}", short_name(&episode.scene_id)));
            }
            let file = segments(&episode.scene_id).pop()?;
            self.shared_goals.get(&format!("{file}_{}", episode.category()?))
        };
        episode.goals.as_ref().filter(|own| !own.is_empty()).or_else(shared).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, dataset: Dataset) {
        self.shared_goals.extend(dataset.goals_by_category.into_iter().flatten());
        let objects = dataset.goals.and_then(Lenient::known).into_iter().flatten();
        self.shared_goals.extend(objects.map(|(key, goal)| (key, vec![goal])));
        for episode in dataset.episodes {
            let index = *self.scenes_by_id.entry(episode.scene_id.clone()).or_insert_with_key(|id| {
                // Replica calls every scene's file the same.
                let is_new = self.short_names.insert(short_name(id).into());
                let part = if is_new { short_name(id) } else { id }.into();
                self.scenes.push(Scene { part, episodes: Vec::new() });
                self.scenes.len() - 1
            });
            self.scenes[index].episodes.push(episode);
        }
    }

    /// A damaged file costs a warning, unless there is nothing else.
    fn add_all(&mut self, files: &[PathBuf], datasets: Vec<Result<Dataset>>) -> Result<()> {
        let mut faults = Vec::new();
        for (file, dataset) in files.iter().zip(datasets) {
            match dataset {
                Ok(dataset) => self.add(dataset),
                Err(fault) => faults.push(fault.at(in_content(file))),
            }
        }
        self.warnings.extend(faults.iter().map(|fault| one_line(&format!("some episodes are left out: {fault}"))));
        faults.into_iter().next().filter(|_| self.scenes.is_empty()).map_or(Ok(()), Err)
    }

    /// Reads only the file that `part` names, and gives the index of the scene to show.
    fn add_one(&mut self, files: &[PathBuf], part: Option<&str>) -> Result<Option<usize>> {
        let in_index = self.position(part).filter(|_| !self.scenes.is_empty());
        let is_named = |file: &&PathBuf| {
            part.is_none_or(|part| [short_name(part), part.split('/').next().unwrap_or(part)].contains(&&*stem(file)))
        };
        let chosen = files.iter().find(is_named).filter(|_| in_index.is_none());
        self.unread = files.iter().filter(|file| Some(*file) != chosen).map(|file| stem(file)).collect();
        let Some(file) = chosen else {
            ensure!(in_index.is_some(), "it has no scene named {}", quote(part.unwrap_or_default()));
            return Ok(in_index);
        };
        let first = self.scenes.len();
        self.add(json::load(file).and_then(|bytes| json::parse(&bytes)).map_err(|fault| fault.at(in_content(file)))?);
        ensure!(self.scenes.len() > first, "{}: it lists no episodes", in_content(file));
        // A link has to lead to the file first.
        let stem = stem(file);
        for scene in self.scenes[first..].iter_mut().filter(|scene| scene.part != stem) {
            scene.part = format!("{stem}/{}", scene.part);
        }
        Ok(self.position(part).or(Some(first)))
    }

    fn position(&self, part: Option<&str>) -> Option<usize> {
        let Some(part) = part else { return Some(0) };
        self.scenes.iter().position(|scene| scene.part == part || scene.episodes[0].scene_id == part)
    }
}

/// None if that would take long.
fn read_all(files: &[PathBuf], progress: &mut dyn FnMut(f32)) -> Option<Vec<Result<Dataset>>> {
    let stored: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let (mut datasets, mut unpacked, mut episodes) = (Vec::new(), 0, 0);
    for (index, file) in files.iter().enumerate() {
        if stored > MOST_STORED_BYTES || unpacked > MOST_UNPACKED_BYTES || episodes > MOST_LISTED {
            return None;
        }
        let bytes = json::load(file).inspect(|bytes| unpacked += bytes.len());
        let dataset = bytes.and_then(|bytes| json::parse::<Dataset>(&bytes));
        datasets.push(dataset.inspect(|dataset| episodes += dataset.episodes.len()));
        progress((index + 1) as f32 / files.len() as f32);
    }
    Some(datasets)
}
