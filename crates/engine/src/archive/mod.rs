//! A whole canvas in one file. `docs/canvas-files.md` describes the format.

mod admitting;
mod checking;
mod manifest;
mod packing;
mod reading;
mod redacting;
mod references;

use std::{
    io::{Read, Write},
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_model::*;

use self::{manifest::Manifest, reading::Archive};
use crate::{Engine, Handle, canvas::Canvas, commands::outcome, handle::Respond, settings::Limits};

pub(crate) fn save(canvas: &mut Canvas, SaveCanvas { path, with_prompts }: SaveCanvas, respond: Respond) {
    let (manifest, reserve) = (Manifest::of(canvas), canvas.options.disk_reserve);
    let pack = move |path: &Path, progress: &mut Progress| {
        ensure!(is_canvas_file(path), "the name must end in .{CANVAS_ENDING}");
        ensure!(path.is_absolute(), "give the whole path");
        packing::pack(manifest, with_prompts, path, reserve, progress)
    };
    in_background(canvas, "Saving", path, pack, |_, _, ()| Ok(()), respond);
}

pub(crate) fn open(canvas: &mut Canvas, path: PathBuf, respond: Respond) {
    let Limits { components_per_board, component_mb, canvas_mb, .. } = canvas.settings.limits;
    let (home, reserve) = (canvas.home.clone(), canvas.options.disk_reserve);
    let unpack = move |path: &Path, progress: &mut Progress| {
        let archive = Archive::open(path, canvas_mb)?;
        checking::check_sizes(&archive.manifest, components_per_board, component_mb)?;
        archive.unpack(&home, reserve, progress)
    };
    in_background(canvas, "Opening", path, unpack, Canvas::admit_canvas, respond);
}

impl Engine {
    /// What `info` prints for a canvas file. It needs no engine.
    pub fn describe_canvas_file(path: &Path) -> Result<serde_json::Value> {
        let described = Archive::open(path, u16::MAX).and_then(Archive::verify).map(|manifest| manifest.describe());
        described.with_context(|| path.display().to_string())
    }
}

/// Does `work` on a thread of its own, as a task, and then `finish` on the engine's, with the file's name.
fn in_background<T: Send + 'static>(
    canvas: &mut Canvas,
    doing: &str,
    path: PathBuf,
    work: impl FnOnce(&Path, &mut Progress) -> Result<T> + Send + 'static,
    finish: fn(&mut Canvas, &str, T) -> Result<()>,
    respond: Respond,
) {
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let task = canvas.begin_task(format!("{doing} {name}"));
    let mut progress = Progress { engine: canvas.handle.clone(), task, total: 0, done: 0, told: 0 };
    std::thread::spawn(move || {
        let worked = catch_unwind(AssertUnwindSafe(|| work(&path, &mut progress)));
        let worked = worked.unwrap_or_else(|_| Err(anyhow!("the reader failed on it, or on one of its recordings")));
        progress.engine.report(move |canvas| {
            let result = worked.and_then(|worked| finish(canvas, &name, worked));
            canvas.end_task(task);
            respond(outcome(result.map(|()| Reply::Done).with_context(|| path.display().to_string())));
        });
    });
}

/// Of a task, in bytes.
struct Progress {
    engine: Handle,
    task: u32,
    total: u64,
    done: u64,
    told: u64,
}

impl Progress {
    /// Fails unless `from` has exactly this many bytes. It reads to the end, which is when a checksum is compared.
    fn copy(&mut self, mut from: impl Read, to: &mut impl Write, bytes: u64) -> Result<()> {
        let (mut buffer, mut left) = (vec![0; bytes.clamp(1, 1 << 20) as usize], bytes);
        while let count @ 1.. = from.read(&mut buffer)? {
            left = left.checked_sub(count as u64).with_context(|| format!("it is longer than {bytes} bytes"))?;
            to.write_all(&buffer[..count])?;
            self.advance(count as u64);
        }
        ensure!(left == 0, "it ends after {} of {bytes} bytes", bytes - left);
        Ok(())
    }

    fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        if self.done - self.told > self.total / 50 {
            self.told = self.done;
            let (id, share) = (self.task, (self.done as f32 / self.total as f32).min(1.0));
            let update = move |task: &mut Task| task.progress = share;
            self.engine
                .report(move |canvas| canvas.edit_tasks(|tasks| tasks.get_mut(&id).into_iter().for_each(update)));
        }
    }
}

fn require_room(folder: &Path, bytes: u64, reserve: u64) -> Result<()> {
    let Ok(free) = fs4::available_space(folder) else { return Ok(()) };
    let [needed, had, kept] = [bytes, free, reserve].map(|bytes| bytes.div_ceil(1 << 20));
    ensure!(
        bytes.saturating_add(reserve) <= free,
        "it takes {needed} MB, and the disk is too full ({had} MB free, {kept} MB kept spare)"
    );
    Ok(())
}
