//! One of the files that a figure is made of.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use canvas_model::{LayerData, LayerKey, LayerKind, UpAxis};
use canvas_reading::{Shelf, Tracks, frames};
use canvas_recording::Track;
use canvas_runs::{Episode, Follower, scene_title};
use glam::{DAffine3, DVec3};
use serde_json::Value;

use crate::Choices;

/// In a message that lists episodes.
const MOST_NAMED: usize = 8;

pub struct Source {
    /// As it was typed, which may be a run's folder.
    pub given: PathBuf,
    pub file: PathBuf,
    pub shelf: Shelf,
    pub up: UpAxis,
    /// The end of a recording, or the chosen episode of a set.
    pub now: u64,
}

impl Source {
    pub fn open(given: &Path, choices: &Choices) -> Result<Self> {
        let file = in_run(given, choices.episode.as_deref()).with_context(|| given.display().to_string())?;
        let file = file.unwrap_or(given.into());
        let shelf = Shelf::open(&file, choices.reading.as_deref())?;
        let (up, now) = (choices.up.unwrap_or(shelf.info.up), shelf.time_range().1);
        Ok(Self { given: given.into(), file, shelf, up, now })
    }

    pub fn name(&self) -> String {
        self.given.display().to_string()
    }

    /// Moves an episode set to this episode, or to its only one.
    pub fn turn_to(&mut self, id: Option<&str>) -> Result<()> {
        let Some(LayerData::Board(board)) = self.latest("episodes", LayerKind::Board) else { return Ok(()) };
        let Some(table) = board.components.iter().find(|card| card.kind == "table") else { return Ok(()) };
        let column = |name: &str| table.data[name].as_array().into_iter().flatten();
        let here = column("rows").zip(column("links")).filter(|(_, link)| link["part"].is_null());
        let text = |id: &Value| id.as_str().map_or_else(|| id.to_string(), String::from);
        let listed = here.filter_map(|(row, link)| Some((text(&row[0]), link["seconds"].as_u64()?))).collect();
        // A run of several scenes writes `scene:id`.
        let second = chosen(listed, id.and_then(|id| id.rsplit(':').next())).with_context(|| self.name())?;
        self.now = second.saturating_mul(1_000_000_000);
        Ok(())
    }

    /// From the file's own frame to one in metres that is Y-up.
    pub fn upright(&self) -> DAffine3 {
        DAffine3::from_quat(self.up.to_y_up()) * DAffine3::from_scale(self.shelf.info.unit.unwrap_or(DVec3::ONE))
    }

    /// From a layer's frame to the upright one.
    pub fn place(&self, path: &str, nanos: u64) -> DAffine3 {
        self.upright() * frames::pose(&self.shelf, path, nanos)
    }

    pub fn track(&self, path: &str, kind: LayerKind) -> Option<&Track> {
        (&self.shelf).track(path, kind)
    }

    /// Those that have rows.
    pub fn tracks(&self, kind: LayerKind) -> Vec<&Track> {
        (&self.shelf).each().filter(|track| track.spec.key.kind == kind && !track.samples().is_empty()).collect()
    }

    pub fn latest(&self, path: &str, kind: LayerKind) -> Option<&LayerData> {
        self.track(path, kind)?.until(self.now).last()?.loaded()
    }

    pub fn scalar(&self, paths: &[&str]) -> Option<f64> {
        paths.iter().find_map(|path| match self.latest(path, LayerKind::Scalar)? {
            LayerData::Scalar(value) => Some(*value).filter(|value| value.is_finite()),
            _ => None,
        })
    }

    /// The layer that a person named.
    pub fn named(&self, path: &str, kinds: &[LayerKind]) -> Result<LayerKey> {
        self.shelf.choose(Some(path), kinds, "").with_context(|| self.name())
    }

    pub fn is_log(&self) -> bool {
        canvas_recording::is_foreign(&self.file)
    }
}

/// The first of the sources that has the layer that `option` names. If none has, the error lists what the first has.
pub fn holder<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
    option: &str,
    path: &str,
    kinds: &[LayerKind],
) -> Result<(&'a Source, LayerKey)> {
    let mut tried: Vec<Result<_>> =
        sources.into_iter().map(|source| Ok((source, source.named(path, kinds)?))).collect();
    tried.swap_remove(tried.iter().position(Result::is_ok).unwrap_or(0)).with_context(|| option.to_owned())
}

/// The recording of an episode, if `folder` is a run.
fn in_run(folder: &Path, id: Option<&str>) -> Result<Option<PathBuf>> {
    if !canvas_runs::is_run(folder) {
        return Ok(None);
    }
    let run = Follower::open(folder)?;
    let episodes = &run.summary().episodes;
    let qualified = |episode: &Episode| format!("{}:{}", scene_title(&episode.scene), episode.episode_id);
    let mut uses = HashMap::<&str, usize>::new();
    episodes.iter().for_each(|episode| *uses.entry(&episode.episode_id).or_default() += 1);
    let named = episodes.iter().map(|episode| {
        let is_qualified = uses[episode.episode_id.as_str()] > 1 || id == Some(&qualified(episode));
        (if is_qualified { qualified(episode) } else { episode.episode_id.clone() }, episode)
    });
    let episode = chosen(named.collect(), id)?;
    episode
        .recording_in(run.folder())
        .with_context(|| format!("episode {:?} has no recording", episode.episode_id))
        .map(Some)
}

fn chosen<T: Copy>(episodes: Vec<(String, T)>, id: Option<&str>) -> Result<T> {
    let names: Vec<_> = episodes.iter().take(MOST_NAMED).map(|(id, _)| id.as_str()).collect();
    let names = names.join(", ") + if episodes.len() > MOST_NAMED { ", …" } else { "" };
    match (id, &episodes[..]) {
        (_, []) => bail!("it has no episodes"),
        (None, [(_, only)]) => Ok(*only),
        (None, _) => bail!("it has {} episodes; choose one with --episode: {names}", episodes.len()),
        (Some(id), _) => {
            let found = episodes.iter().find(|(own, _)| own == id).map(|(_, found)| *found);
            found.with_context(|| format!("it has no episode {id:?}, but {names}"))
        }
    }
}
