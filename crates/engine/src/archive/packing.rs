//! Writing a canvas file. Nothing in it is compressed: recordings are already, and a reader can then bound its sizes.

use std::{
    collections::HashMap,
    fs::File,
    io::{BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_files::Draft;
use canvas_model::{World, WorldStatus};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{
    Progress,
    manifest::{ENTRY, Folder, Manifest, PackedFile},
    redacting::{copy_redacted, needs_redacting, redact_board, redact_world},
    require_room,
};
use crate::{home::file_stem, writes::json_bytes};

/// The files that go in, each once.
struct Contents<'a> {
    folders: Vec<Folder>,
    /// By the log, the imported copy, or the folder of recordings that each stands for.
    indexes: HashMap<PathBuf, usize>,
    /// By entry.
    sources: HashMap<String, PathBuf>,
    /// For recordings that are written again.
    scratch: &'a Path,
    with_prompts: bool,
    reserve: u64,
}

pub(super) fn pack(
    mut manifest: Manifest,
    with_prompts: bool,
    path: &Path,
    reserve: u64,
    progress: &mut Progress,
) -> Result<()> {
    ensure!(manifest.items().next().is_some(), "the canvas is empty");
    ensure!(!path.is_dir(), "it is a folder");
    let beside = path.parent().unwrap_or(path);
    std::fs::create_dir_all(beside)?;
    let scratch = tempfile::Builder::new().prefix("canvas-").suffix(".partial").tempdir_in(beside)?;
    let (folders, indexes, sources) = Default::default();
    let mut contents = Contents { folders, indexes, sources, scratch: scratch.path(), with_prompts, reserve };
    for packed in &mut manifest.worlds {
        let unread =
            || format!("the world {:?} cannot be read, so close it or bring its file back", packed.world.info.name);
        (packed.folder, packed.file) = contents.add(&packed.world).with_context(unread)?;
        redact_world(&mut packed.world);
    }
    manifest.boards.iter_mut().for_each(|placed| redact_board(placed, with_prompts));
    (manifest.folders, manifest.with_prompts) = (contents.folders, with_prompts);
    manifest.forget_absent();
    // A file that would be refused is of no use to its owner.
    manifest.check()?;

    progress.total = manifest.bytes_of_files();
    require_room(beside, progress.total + json_bytes(&manifest) as u64, reserve)?;
    // Whoever asked names the file.
    let cause = |error: anyhow::Error| anyhow!("{}", error.root_cause());
    let draft = Draft::new(path).map_err(cause)?;
    write(&manifest, &contents.sources, draft.file(), progress)?;
    draft.keep().map(drop).map_err(cause)
}

fn write(manifest: &Manifest, sources: &HashMap<String, PathBuf>, file: &File, progress: &mut Progress) -> Result<()> {
    let options = |bytes: u64| {
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(bytes >= 1 << 31)
    };
    let mut zip = ZipWriter::new(file);
    zip.start_file(ENTRY, options(json_bytes(manifest) as u64))?;
    let mut text = BufWriter::with_capacity(1 << 20, &mut zip);
    serde_json::to_writer(&mut text, manifest)?;
    text.flush()?;
    drop(text);
    for (folder, file) in manifest.files() {
        let (entry, bytes) = (file.entry(folder), file.bytes);
        zip.start_file(&entry, options(bytes))?;
        let source = &sources[&entry];
        let copied =
            File::open(source).map_err(Into::into).and_then(|from| progress.copy(from.take(bytes), &mut zip, bytes));
        copied.with_context(|| format!("copying {}", source.display()))?;
    }
    Ok(zip.finish().map(drop)?)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Contents<'_> {
    /// Returns the world's folder, and its file there.
    fn add(&mut self, world: &World) -> Result<(usize, Option<String>)> {
        let path = &world.recording;
        let mut files = canvas_recording::files_of(path)?;
        // Recordings that lie together stay together, and so still share their scene.
        let origin = path.parent().filter(|_| !world.is_log && world.imported_from.is_none()).unwrap_or(path);
        let folder = *self.indexes.entry(origin.into()).or_insert_with(|| {
            self.folders.push(Folder { name: file_stem(&world.info.name), files: Vec::new() });
            self.folders.len() - 1
        });
        let name = world.imported_from.as_ref().map_or(name_of(path), |file| format!("{}.mcap", name_of(file)));
        if !world.is_log {
            let length = if world.status == WorldStatus::Live { world.recorded_bytes } else { path.metadata()?.len() };
            if needs_redacting(path, length, self.with_prompts)? {
                let copy = self.scratch.join(format!("{}.mcap", world.id.0));
                let length = copy_redacted(path, length, self.with_prompts, &copy, self.reserve)?;
                self.put(folder, name.clone(), copy, length);
                return Ok((folder, Some(name)));
            }
            self.put(folder, name.clone(), files.remove(0), length);
        }
        for file in files {
            let bytes = file.metadata()?.len();
            self.put(folder, name_of(&file), file, bytes);
        }
        Ok((folder, (!path.is_dir()).then_some(name)))
    }

    fn put(&mut self, folder: usize, name: String, source: PathBuf, bytes: u64) {
        let file = PackedFile { name, bytes };
        self.sources.entry(file.entry(folder)).or_insert_with(|| {
            self.folders[folder].files.push(file);
            source
        });
    }
}
