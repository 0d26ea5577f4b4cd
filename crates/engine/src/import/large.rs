//! Opening a large cloud. A sketch of it stands on the canvas while the whole is read, and one that is there already,
//! unchanged, is not read again.

use std::{path::Path, time::SystemTime};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_reading::{convert, convert_sketch};
use canvas_recording::WriterOptions;

use super::{Opened, converted};
use crate::canvas::Canvas;

const SKETCHED: &str = "only a sample of its points has been read; if it is not being opened, open it again";

pub(super) struct Import<'a> {
    pub path: &'a Path,
    pub reading: Option<&'a str>,
    pub copy: &'a Path,
    pub options: &'a WriterOptions,
}

/// When it was last written or renamed. Unlike the time of modification, no program can set this.
fn changed(path: &Path) -> std::io::Result<SystemTime> {
    Ok(canvas_system::files::changed(&path.metadata()?))
}

impl Import<'_> {
    /// The one of `worlds` that shows this file.
    pub fn known<'w>(&self, worlds: &'w [World]) -> Option<&'w World> {
        let origin = self.path.canonicalize().ok();
        worlds.iter().find(|world| origin.is_some() && world.imported_from == origin)
    }

    /// Whether reading the file again would give what the world has.
    pub fn would_repeat(&self, world: &World) -> bool {
        let chosen = world.readings.as_ref().map(|readings| readings.chosen.as_str());
        let copied = world.recording.metadata().and_then(|copy| copy.modified()).ok();
        (self.reading.is_none() || self.reading == chosen) && copied.is_some() && copied == changed(self.path).ok()
    }

    pub fn sketch(&self) -> Option<Opened> {
        let sketch = convert_sketch(self.path, self.reading, self.copy, self.options);
        Some(Opened { is_sketch: true, ..converted(self.path, self.copy, sketch?).ok()? })
    }

    /// The copy takes the sketch's name, which tells viewers to start over, and the time of the file that it holds.
    pub fn whole(&self, progress: &mut dyn FnMut(f32)) -> Result<Opened> {
        let named = || self.path.display().to_string();
        let name = format!("whole-{}", self.copy.file_name().unwrap_or_default().display());
        let (whole, changed) = (self.copy.with_file_name(name), changed(self.path).with_context(named)?);
        let outcome = convert(self.path, self.reading, &whole, self.options, progress).and_then(|file| {
            std::fs::File::open(&whole).and_then(|copy| copy.set_modified(changed)).with_context(named)?;
            std::fs::rename(&whole, self.copy).with_context(named)?;
            converted(self.path, self.copy, file)
        });
        outcome.inspect_err(|_| _ = std::fs::remove_file(&whole))
    }
}

impl Opened {
    pub(super) fn world_warnings(&self) -> Vec<String> {
        self.warnings.iter().cloned().chain(self.is_sketch.then(|| SKETCHED.into())).collect()
    }
}

/// Whatever a person has done to the sketch meanwhile stays.
pub(super) fn complete(canvas: &mut Canvas, id: WorldId, name: &str, opened: Result<Opened>) -> Result<WorldId> {
    let opened = opened.and_then(|opened| {
        canvas.world(id).map(|_| opened).ok().with_context(|| format!("{name} was closed while it was being opened"))
    });
    let Opened { info, bytes, readings, warnings, .. } = opened.inspect_err(|_| canvas.discard_world(id))?;
    warnings.iter().for_each(|warning| canvas.notify(Level::Warning, format!("{name}: {warning}")));
    canvas.edit_world(id, |world| {
        world.info = WorldInfo { name: world.info.name.clone(), up: world.info.up, ..info };
        (world.recorded_bytes, world.readings, world.warnings, world.is_sketch) = (bytes, readings, warnings, false);
    })?;
    Ok(id)
}
