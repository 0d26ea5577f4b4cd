//! Writes played episodes as a run: a recording each, every scene once, and a summary. It needs no engine.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use canvas_model::{Action, Entry, LayerData, Style};
use canvas_nodes::{episode_log, script};
use canvas_recording::{Writer, WriterOptions};
use canvas_runs::{Episode, FloorPlan, Summary, scene_name};
use canvas_sim::{Played, Scene, Simulator};
use serde_json::{Value, json};

use crate::{Options, home::file_stem};

/// Plays action lists as [`canvas_sim::rollout`] does, and writes them to `out`, which must be new or empty.
pub fn write_rollout(episodes: &Path, actions: &Path, scenes: Option<&Path>, out: &Path) -> Result<Vec<Played>> {
    let is_empty = !out.exists() || out.read_dir().with_context(|| out.display().to_string())?.next().is_none();
    ensure!(is_empty, "{}: the folder is not empty; choose another", out.display());
    let disk_reserve = Options::from_environment()?.disk_reserve;
    let mut run = Run {
        folder: out,
        sources: (episodes, scenes),
        disk_reserve,
        scenes: Vec::new(),
        plans: Vec::new(),
        episodes: Vec::new(),
        writer: None,
        verdict: Vec::new(),
    };
    let mut observe = |simulator: &Simulator, action| run.observe(simulator, action).map_err(|e| format!("{e:#}"));
    let played = canvas_sim::rollout(episodes, actions, scenes, &mut observe)?;
    run.finish_episode()?;
    let settings =
        json!({"env": "builtin", "episodes": episodes.to_string_lossy(), "actions": actions.to_string_lossy()});
    run.summary(&played, settings)?.write(out)?;
    Ok(played)
}

struct Run<'a> {
    folder: &'a Path,
    /// The episode file, and the scenes' folder.
    sources: (&'a Path, Option<&'a Path>),
    disk_reserve: u64,
    /// Weak, so that a long run does not keep every scene in memory.
    scenes: Vec<std::sync::Weak<Scene>>,
    /// Of each of those.
    plans: Vec<Vec<FloorPlan>>,
    /// In the order of playing, each with the number of its scene.
    episodes: Vec<(Episode, usize)>,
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
        if let Some((episode, _)) = self.episodes.last_mut() {
            episode.actions.extend(action.map(Into::into));
        }
        self.verdict = episode_log::verdict(simulator, action).into();
        let writer = self.writer.as_mut().context("an action came before its episode")?;
        append(writer, &episode_log::step(simulator, simulator.observe(), action))
    }

    fn begin_episode(&mut self, simulator: &Simulator) -> Result<()> {
        let (task, (scene, shared)) = (simulator.episode(), self.store_scene(simulator)?);
        let name = format!("episode-{:04}-{}.mcap", self.episodes.len(), file_stem(&task.id));
        let title = format!("Episode {}", task.id);
        let options = WriterOptions { disk_reserve: self.disk_reserve, shared: Some(shared) };
        let mut writer =
            Writer::create(&self.folder.join(&name), &episode_log::info(simulator, title.clone()), &options)?;
        let board = LayerData::Board(episode_log::board("episode".into(), title).into());
        append(&mut writer, &Entry::fixed("boards/episode", board, Style::default()))?;
        append(&mut writer, &episode_log::opening(simulator))?;
        append(&mut writer, &script::of_listed(&task.id, self.sources.0, self.sources.1))?;
        let episode = Episode {
            episode_id: task.id.clone(),
            recording: Some(name),
            goals: if task.sought.is_empty() {
                [&[task.goal], &task.other_goals[..]].concat()
            } else {
                task.sought.clone()
            },
            success_distance: task.sought.is_empty().then_some(task.success_distance),
            instruction: task.instruction.clone(),
            ..Episode::default()
        };
        self.episodes.push((episode, scene));
        self.writer = Some(writer);
        Ok(())
    }

    /// Returns its number and its file's name.
    fn store_scene(&mut self, simulator: &Simulator) -> Result<(usize, String)> {
        let scene = std::sync::Arc::downgrade(simulator.scene());
        let known = self.scenes.iter().position(|other| other.ptr_eq(&scene));
        let (number, title) = (known.unwrap_or(self.scenes.len()), simulator.scene().name());
        let name = format!("scene-{number}-{}.mcap", file_stem(title));
        if known.is_none() {
            let options = WriterOptions { disk_reserve: self.disk_reserve, shared: None };
            let mut writer =
                Writer::create(&self.folder.join(&name), &episode_log::info(simulator, title.into()), &options)?;
            append(&mut writer, &episode_log::scene(simulator.scene()))?;
            writer.finish()?;
            self.scenes.push(scene);
            self.plans.push(FloorPlan::of_navmesh(simulator.scene().walkable().map(|corners| corners.map(Into::into))));
        }
        Ok((number, name))
    }

    fn summary(self, played: &[Played], settings: Value) -> Result<Summary> {
        let mut summary = Summary { settings, ..Summary::default() };
        let mut by_id: HashMap<_, _> = self.episodes.into_iter().map(|one| (one.0.episode_id.clone(), one)).collect();
        for Played { episode_id, scene_id, positions, metrics } in played {
            let (episode, number) = by_id.remove(episode_id).context("an episode was not recorded")?;
            let (scene, metrics) = (scene_name(scene_id), serde_json::from_value(json!(metrics))?);
            summary.scenes.entry(scene.clone()).or_insert_with(|| self.plans[number].clone());
            summary.episodes.push(Episode { scene, positions: positions.clone(), metrics, ..episode });
        }
        Ok(summary)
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
