//! Writes played episodes as a run: a recording each, every scene once, and a summary. It needs no engine.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use canvas_model::{Action, Entry, LayerData, Style};
use canvas_nodes::episode_log;
use canvas_recording::{Writer, WriterOptions};
use canvas_sim::{Played, Scene, Simulator};
use serde_json::json;

use crate::{Options, home::file_stem};

const RUN_VERSION: u32 = 1;

/// Plays action lists as [`canvas_sim::rollout`] does, and writes them to `out`, which must be new or empty.
pub fn write_rollout(episodes: &Path, actions: &Path, scenes: Option<&Path>, out: &Path) -> Result<Vec<Played>> {
    let is_empty = !out.exists() || out.read_dir().with_context(|| out.display().to_string())?.next().is_none();
    ensure!(is_empty, "{}: the folder is not empty; choose another", out.display());
    let disk_reserve = Options::from_environment()?.disk_reserve;
    let mut run = Run {
        folder: out,
        disk_reserve,
        scenes: Vec::new(),
        recordings: Vec::new(),
        writer: None,
        verdict: Vec::new(),
    };
    let mut observe = |simulator: &Simulator, action| run.observe(simulator, action).map_err(|e| format!("{e:#}"));
    let played = canvas_sim::rollout(episodes, actions, scenes, &mut observe)?;
    run.finish_episode()?;
    let summary = json!({
        "version": RUN_VERSION,
        "settings": {"env": "builtin", "episodes": episodes, "actions": actions},
        "recordings": serde_json::Map::from_iter(run.recordings),
        "episodes": played,
    });
    let path = out.join("summary.json");
    std::fs::create_dir_all(out)
        .and_then(|()| std::fs::write(&path, format!("{summary:#}\n")))
        .with_context(|| path.display().to_string())?;
    Ok(played)
}

struct Run<'a> {
    folder: &'a Path,
    disk_reserve: u64,
    /// Weak, so that a long run does not keep every scene in memory.
    scenes: Vec<std::sync::Weak<Scene>>,
    recordings: Vec<(String, serde_json::Value)>,
    writer: Option<Writer>,
    /// Written when the episode turns out to have ended.
    verdict: Vec<Entry>,
}

impl Run<'_> {
    fn observe(&mut self, simulator: &Simulator, action: Option<Action>) -> Result<()> {
        if action.is_none() {
            self.finish_episode()?;
            self.begin_episode(simulator)?;
        }
        self.verdict = episode_log::verdict(simulator, action).into();
        let writer = self.writer.as_mut().context("an action came before its episode")?;
        append(writer, &episode_log::step(simulator, simulator.observe(), action))
    }

    fn begin_episode(&mut self, simulator: &Simulator) -> Result<()> {
        let (id, shared) = (&simulator.episode().id, Some(self.store_scene(simulator)?));
        let name = format!("episode-{:04}-{}.mcap", self.recordings.len(), file_stem(id));
        let title = format!("Episode {id}");
        let options = WriterOptions { disk_reserve: self.disk_reserve, shared };
        let mut writer =
            Writer::create(&self.folder.join(&name), &episode_log::info(simulator, title.clone()), &options)?;
        let board = LayerData::Board(episode_log::board("episode".into(), title).into());
        append(&mut writer, &Entry::fixed("boards/episode", board, Style::default()))?;
        append(&mut writer, &episode_log::opening(simulator))?;
        self.recordings.push((id.clone(), name.into()));
        self.writer = Some(writer);
        Ok(())
    }

    fn store_scene(&mut self, simulator: &Simulator) -> Result<String> {
        let scene = std::sync::Arc::downgrade(simulator.scene());
        let known = self.scenes.iter().position(|other| other.ptr_eq(&scene));
        let title = simulator.scene().name();
        let name = format!("scene-{}-{}.mcap", known.unwrap_or(self.scenes.len()), file_stem(title));
        if known.is_none() {
            let options = WriterOptions { disk_reserve: self.disk_reserve, shared: None };
            let mut writer =
                Writer::create(&self.folder.join(&name), &episode_log::info(simulator, title.into()), &options)?;
            append(&mut writer, &episode_log::scene(simulator.scene()))?;
            writer.finish()?;
            self.scenes.push(scene);
        }
        Ok(name)
    }

    fn finish_episode(&mut self) -> Result<()> {
        if let Some(mut writer) = self.writer.take() {
            append(&mut writer, &self.verdict)?;
            writer.finish()?;
        }
        Ok(())
    }
}

fn append(writer: &mut Writer, entries: &[Entry]) -> Result<()> {
    entries.iter().try_for_each(Entry::check)?;
    writer.append(entries)?;
    writer.flush()?;
    Ok(())
}
