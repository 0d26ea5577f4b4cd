//! An episode's recording. It is a draft until the episode is over, and its scene lies in a file of its own.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, anyhow};
use canvas_model::*;
use canvas_recording::{Writer, WriterOptions};
use canvas_runner::Output;
use sha2::{Digest, Sha256};

use crate::{
    hex, locked, plain,
    thinning::{Detail, Thinning},
    trace::Trace,
};

/// The layers that a worker's last scene had, and the file that holds them.
pub(crate) type StoredScene = Option<(Vec<Entry>, String)>;

/// Where one episode is written.
#[derive(Default)]
pub(crate) struct Target {
    pub folder: PathBuf,
    /// Each draft's path begins with this.
    pub draft: PathBuf,
    pub scene_name: String,
    /// A draft is written in each, when only the outcome will say which is wanted.
    pub details: Vec<Detail>,
    pub disk_reserve: u64,
}

#[derive(Default)]
pub(crate) struct Tape {
    pub trace: Trace,
    pub scene: StoredScene,
    /// Why it could not be written, which is no fault of the episode.
    pub fault: Option<anyhow::Error>,
    pub target: Target,
    info: Option<WorldInfo>,
    /// What has come before the reset's end, and with it the whole scene.
    held: Vec<Entry>,
    drafts: Option<Vec<Draft>>,
    now: Time,
}

struct Draft {
    thinning: Thinning,
    writer: Writer,
    file: Scrap,
}

/// A file that is removed unless it is given its name.
pub(crate) struct Scrap(PathBuf);

impl Scrap {
    pub fn keep_as(self, path: &Path) -> std::io::Result<()> {
        std::fs::rename(&self.0, path)
    }
}

impl Drop for Scrap {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).ok();
    }
}

pub(crate) struct Taping(pub Arc<Mutex<Tape>>);

impl Output for Taping {
    fn open(&mut self, info: WorldInfo) -> Result<()> {
        let mut tape = locked(&self.0);
        (tape.trace.agent, tape.trace.episode.up) = (info.agent.clone(), info.up);
        tape.info = Some(info);
        Ok(())
    }

    fn log(&mut self, entries: Vec<Entry>) -> Result<()> {
        let mut tape = locked(&self.0);
        tape.log(entries).map_err(|fault| anyhow!("{:#}", tape.fault.insert(fault)))
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Tape {
    pub fn new(target: Target, scene: StoredScene) -> Self {
        Self { target, scene, ..Self::default() }
    }

    fn log(&mut self, entries: Vec<Entry>) -> Result<()> {
        for entry in &entries {
            let Entry::Row(row) = entry else { continue };
            self.trace.hear(row);
            self.now = std::cmp::max_by_key(self.now, row.time, |time| (time.nanos, time.step));
            if let LayerData::Span(span) = &row.data {
                canvas_otlp::export::offer(span);
            }
        }
        self.held.extend(entries);
        if self.trace.began.is_some() { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        if self.drafts.is_none() {
            let shared = self.store_scene()?;
            let draft = |&detail: &Detail| {
                let (writer, file) =
                    self.create(&format!("{detail:?}"), self.info.clone().unwrap_or_default(), shared.clone())?;
                Ok(Draft { thinning: Thinning::new(detail), writer, file })
            };
            self.drafts = Some(self.target.details.iter().map(draft).collect::<Result<_>>()?);
        }
        let entries = std::mem::take(&mut self.held);
        for Draft { thinning, writer, .. } in self.drafts.iter_mut().flatten() {
            writer.append(&Vec::from_iter(entries.iter().filter_map(|entry| thinning.thin(entry))))?;
        }
        Ok(())
    }

    fn create(&self, ending: &str, info: WorldInfo, shared: Option<String>) -> Result<(Writer, Scrap)> {
        let file = Scrap(self.target.draft.with_extension(ending));
        Ok((Writer::create(&file.0, &info, &WriterOptions { disk_reserve: self.target.disk_reserve, shared })?, file))
    }

    /// Takes the static meshes out of what is held. Returns the name of their file, which their content decides.
    fn store_scene(&mut self) -> Result<Option<String>> {
        let mut meshes = HashSet::new();
        let is_mesh = |entry: &mut Entry| match entry {
            Entry::Declare(spec) if spec.key.kind == LayerKind::Mesh && spec.mode == Mode::Static => {
                meshes.insert(spec.key.path.clone())
            }
            Entry::Declare(_) => false,
            Entry::Row(row) => row.data.kind() == LayerKind::Mesh && meshes.contains(&row.path),
        };
        let layers: Vec<_> = self.held.extract_if(.., is_mesh).collect();
        if self.scene.as_ref().is_none_or(|(known, _)| *known != layers) {
            let digest = hex(&Sha256::digest(rmp_serde::to_vec(&layers)?));
            self.scene = Some((layers, format!("scene-{}-{digest}.mcap", plain(&self.target.scene_name))));
        }
        let Some((layers, name)) = self.scene.as_ref().filter(|(layers, _)| !layers.is_empty()) else {
            return Ok(None);
        };
        let path = self.target.folder.join(name);
        if !self.target.details.is_empty() && !path.exists() {
            let info = WorldInfo { name: self.target.scene_name.clone(), ..self.info.clone().unwrap_or_default() };
            let (mut writer, file) = self.create("scene", info, None)?;
            writer.append(layers)?;
            writer.finish()?;
            // A twin of this command removes our drafts once it has played the episode, and so stored its scene.
            file.keep_as(&path)
                .or_else(|error| if path.exists() { Ok(()) } else { Err(error) })
                .with_context(|| path.display().to_string())?;
        }
        Ok(Some(name.clone()))
    }

    /// Gives the last draft if the episode is a success, and else the first. `remark` is what its rows do not say.
    pub fn finish(&mut self, is_success: bool, remark: Option<&str>) -> Result<Option<Scrap>> {
        let text = remark.map(|text| LayerData::Text(Text { text: text.into(), level: Level::Error, position: None }));
        self.held.extend(text.map(|text| Entry::row("log", self.now, text)));
        self.write()?;
        let mut drafts = self.drafts.take().into_iter().flatten();
        let Some(Draft { thinning, mut writer, file }) = (if is_success { drafts.last() } else { drafts.next() })
        else {
            return Ok(None);
        };
        writer.append(&thinning.rest())?;
        writer.finish()?;
        Ok(Some(file))
    }
}
