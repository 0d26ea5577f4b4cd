//! Where a request's paths lead.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use canvas_nodes::Place;

use crate::{Request, Site};

impl Site {
    /// From which the request's own paths start.
    pub(crate) fn asker(&self) -> Place {
        let (home, workspace) = (self.home.clone(), self.workspace.clone());
        Place { home, folder: workspace.clone().unwrap_or_default(), workspace, ..Place::default() }
    }

    /// The whole path of a file or a folder, which need not exist yet. In a workspace, no link is left in it.
    pub fn reach(&self, named: &Path) -> Result<PathBuf> {
        let asker = self.asker();
        let path = std::path::absolute(asker.folder.join(canvas_workers::expand(&named.to_string_lossy())))?;
        let Some(workspace) = &self.workspace else { return Ok(path) };
        let refusal = || anyhow!("{} is not in the workspace, {}", named.display(), workspace.display());
        let existing = path.ancestors().find(|path| path.is_symlink() || path.exists()).ok_or_else(refusal)?;
        let rest = path.strip_prefix(existing)?;
        ensure!(rest.components().all(|part| matches!(part, Component::Normal(_))), refusal());
        let real = asker.file(&existing.to_string_lossy()).map_err(|_| refusal())?;
        Ok(real.components().chain(rest.components()).collect())
    }

    /// As [`Self::reach`]. A run is read and written through whatever it holds, so in a workspace that may be no link.
    pub fn run_folder(&self, named: &Path) -> Result<PathBuf> {
        ensure!(named != Path::new(""), "name a folder for the run");
        let folder = self.reach(named)?;
        if self.workspace.is_none() {
            return Ok(folder);
        }
        ensure!(!folder.ends_with("summary.json"), "name the run's folder, and not its summary.json");
        let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let link = inside(&folder).flat_map(|path| inside(&path).chain([path.clone()])).find(|path| path.is_symlink());
        link.map_or(Ok(folder), |link| Err(anyhow!("{}: a run's folder may hold no link", link.display())))
    }

    /// The request with the whole paths of what it reads, so that it means the same from anywhere.
    pub fn anchor(&self, request: Request) -> Result<Request> {
        let whole = |path: &Option<PathBuf>| path.as_deref().map(|path| self.reach(path)).transpose();
        let (episodes, scenes) = (whole(&request.episodes)?, whole(&request.scenes)?);
        Ok(Request { graph: self.reach(&request.graph)?, episodes, scenes, ..request })
    }
}
