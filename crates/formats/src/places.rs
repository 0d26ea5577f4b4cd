//! Finds the files that another file names, on a machine where they may lie elsewhere.

use std::path::{Path, PathBuf};

const SCENES_VARIABLE: &str = "AGENT_CANVAS_SCENES";
const SCENES_FOLDER: &str = "scene_datasets";
/// Of a name's folders, this many of the innermost are tried.
const MOST_TAILS: usize = 8;
const MOST_DATA_SETS: usize = 32;

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The name's folders and file, with each `..` taken back, since the folder before it may not exist here.
pub(crate) fn segments(name: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in name.split(['/', '\\']).filter(|segment| !["", "."].contains(segment)) {
        match segments.last() {
            Some(last) if segment == ".." && *last != ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments
}

/// Tries the whole name and then ever shorter tails of it, since data sets are seldom where they were made.
/// `folders` are searched in order, and only a regular file is found.
pub fn find_file(name: &str, folders: &[impl AsRef<Path>]) -> Option<PathBuf> {
    let segments = segments(name);
    let starts = (0..segments.len()).filter(|start| *start == 0 || start + MOST_TAILS >= segments.len());
    let tails = starts.map(|start| segments[start..].iter().collect::<PathBuf>());
    let mut names = std::iter::once(PathBuf::from(name)).chain(tails);
    names.find_map(|name| folders.iter().map(|folder| folder.as_ref().join(&name)).find(|path| path.is_file()))
}

/// Where the scenes and assets of an episode set or a replay may be.
pub(crate) struct Places {
    folders: Vec<PathBuf>,
}

impl Places {
    /// Habitat keeps `data/scene_datasets/` beside `data/datasets/`, and names files from any of these levels.
    pub fn around(folder: &Path) -> Self {
        let chosen = std::env::var_os(SCENES_VARIABLE).unwrap_or_default();
        let mut folders: Vec<_> = std::env::split_paths(&chosen).collect();
        // Links are not followed, as `data/datasets` is often one, to a disk that has no scenes.
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        folders.extend(folder.ancestors().map(Path::to_path_buf));
        folders.retain(|folder| folder.is_dir());

        let below = |folder: &PathBuf| [folder.join(SCENES_FOLDER), folder.join("data").join(SCENES_FOLDER)];
        let scene_folders: Vec<_> = folders.iter().flat_map(below).filter(|folder| folder.is_dir()).collect();
        // A data set's folder may have been renamed, as `hm3d` and `hm3d_v0.2` are.
        let data_sets = scene_folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let mut data_sets: Vec<_> = data_sets.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        data_sets.sort();
        data_sets.truncate(MOST_DATA_SETS);
        Self { folders: [folders, scene_folders, data_sets].concat() }
    }

    pub fn find(&self, name: &str) -> Option<PathBuf> {
        find_file(name, &self.folders)
    }

    /// Says where [`Self::find`] looks.
    pub fn sought() -> String {
        format!("beside this file, in the folders above it and their data/{SCENES_FOLDER}, or under ${SCENES_VARIABLE}")
    }
}
