//! A graph's file: opening it, saving it, and following what is done to it outside.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canvas_graph::Graph;
use canvas_model::{Level, Sight};
use canvas_runner::read_graph_bytes;

use super::{
    Entry, Filed,
    desk::{Asker, Desk},
    sheet::{Sheet, digest, text_of},
};

/// With no link left in it. The file need not exist, but its folder must.
fn real(path: &Path) -> Result<PathBuf> {
    let new = || {
        Ok(path
            .parent()
            .context("it names no file")?
            .canonicalize()?
            .join(path.file_name().context("it names no file")?))
    };
    path.canonicalize().or_else(|_| new()).map_err(|error: anyhow::Error| error.context(path.display().to_string()))
}

/// One answer for all that is missing or outside, so that it tells nothing of what is outside.
fn within(workspace: &Path, path: &Path) -> Result<PathBuf> {
    let root = workspace.canonicalize().with_context(|| workspace.display().to_string())?;
    let is_plain = !path.components().any(|part| part == Component::ParentDir);
    let inside = real(&root.join(path)).ok().filter(|real| is_plain && real.starts_with(&root));
    let inside = inside
        .with_context(|| format!("{} is not in a folder of the workspace, {}", path.display(), root.display()))?;
    ensure!(inside.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")), "a graph's file must end in .json");
    Ok(inside)
}

/// What lies in a workspace may have been made a link since, so a person's order keeps to it as well.
fn reach(asker: &Asker, entry: &Entry, path: &Path) -> Result<PathBuf> {
    let holds_it = |workspace: &&PathBuf| workspace.canonicalize().is_ok_and(|root| path.starts_with(root));
    match (asker, entry.workspace.as_ref().filter(holds_it)) {
        (Asker::Agent { workspace, .. }, _) | (_, Some(workspace)) => within(workspace, path),
        (Asker::Person, None) => real(path),
    }
}

fn read(path: PathBuf) -> Result<(Graph, Filed)> {
    let bytes = read_graph_bytes(&path)?;
    let graph = Graph::parse(&bytes).with_context(|| path.display().to_string())?;
    let filed = Filed { path, bytes: digest(&bytes), graph: digest(text_of(&graph).as_bytes()) };
    Ok((graph, filed))
}

impl Sheet {
    fn filed(&self) -> Result<Filed> {
        self.entry.file.clone().context("the graph has no file yet; name one to save it to")
    }

    /// A file that has gone holds nothing that could be lost.
    fn was_changed_outside(&self, path: &Path) -> bool {
        let known = self.entry.file.as_ref().map(|filed| &filed.bytes);
        read_graph_bytes(path).is_ok_and(|bytes| known != Some(&digest(&bytes)))
    }
}

impl Desk {
    /// A person's file that stands on the canvas already is not opened twice.
    pub fn open_file(&mut self, asker: &Asker, path: &Path) -> Result<String> {
        let (graph, filed) = read(reach(asker, &Entry::default(), path)?)?;
        let Asker::Agent { workspace, .. } = asker else {
            let has_it = |sheet: &Sheet| {
                sheet.entry.workspace.is_none() && sheet.entry.file.as_ref().is_some_and(|own| own.path == filed.path)
            };
            let Some(id) = self.sheets.iter().find(|(_, sheet)| has_it(sheet)).map(|(id, _)| id.clone()) else {
                return self.put(asker, graph, Entry { file: Some(filed), ..Entry::default() });
            };
            self.follow_file(&id)?;
            let sight = Sight::Board { id: id.clone(), component: None };
            self.engine.report(|canvas| canvas.invite("", sight, false));
            return Ok(id);
        };
        self.put(asker, graph, Entry { file: Some(filed), workspace: Some(workspace.clone()), ..Entry::default() })
    }

    /// A person who names a file has been asked whether to replace it. An agent replaces only the graph's own.
    pub fn save(&mut self, asker: &Asker, id: &str, named: Option<PathBuf>, overwrites: bool) -> Result<()> {
        let sheet = self.sheet(id)?;
        let is_chosen = named.is_some() && matches!(asker, Asker::Person);
        let path = reach(asker, &sheet.entry, &named.map_or_else(|| sheet.filed().map(|filed| filed.path), Ok)?)?;
        let is_own = sheet.entry.file.as_ref().is_some_and(|filed| filed.path == path);
        if !is_chosen && !is_own {
            ensure!(path.symlink_metadata().is_err(), "{} exists; choose another name", path.display());
        } else if !is_chosen && !overwrites && sheet.was_changed_outside(&path) {
            sheet.conflict = true;
            self.publish(id, false)?;
            bail!(
                "{} was changed outside, so it was not saved: overwrite it, reload it, or save to another",
                path.display()
            );
        }
        let text = sheet.graph.to_text();
        canvas_files::write(&path, &text)?;
        sheet.entry.file = Some(Filed { path, bytes: digest(text.as_bytes()), graph: sheet.entry.digest.clone() });
        (sheet.conflict, sheet.stamp) = (false, None);
        // It is now as if they had opened that file. An agent's board stays its agent's to change.
        if is_chosen && !id.contains('/') {
            sheet.entry.workspace = None;
        }
        Ok(())
    }

    pub fn reload(&mut self, asker: &Asker, id: &str) -> Result<()> {
        let sheet = self.sheet(id)?;
        let (graph, filed) = read(reach(asker, &sheet.entry, &sheet.filed()?.path)?)?;
        sheet.replace(graph);
        (sheet.entry.file, sheet.conflict, sheet.revision) = (Some(filed), false, sheet.revision.wrapping_add(1));
        self.publish(id, false)?;
        self.pass_edit(id, false)
    }

    /// Takes a change to the file, unless there are edits that it would undo.
    pub fn follow_file(&mut self, id: &str) -> Result<()> {
        let sheet = self.sheet(id)?;
        let Some(Ok(path)) = sheet.entry.file.as_ref().map(|filed| reach(&Asker::Person, &sheet.entry, &filed.path))
        else {
            return Ok(());
        };
        let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len()))).ok();
        if std::mem::replace(&mut sheet.stamp, stamp) == stamp {
            return Ok(());
        }
        let has_changed = sheet.was_changed_outside(&path);
        if has_changed && sheet.is_saved() {
            let Err(error) = self.reload(&Asker::Person, id) else { return Ok(()) };
            self.engine.report(move |canvas| canvas.notify(Level::Warning, format!("{error:#}")));
        }
        if std::mem::replace(&mut self.sheet(id)?.conflict, has_changed) == has_changed {
            return Ok(());
        }
        self.publish(id, false)
    }
}
