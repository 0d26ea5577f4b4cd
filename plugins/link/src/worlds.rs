//! Reading a world at a moment.

use std::collections::BTreeMap;

use bevy::{ecs::system::SystemParam, math::DAffine3, platform::collections::HashMap, prelude::*};
use canvas_model::{Contrast, LayerData, LayerKey, LayerKind, Mode, Pinhole, Style, World, WorldId, WorldStatus};
use canvas_reading::{Tracks, frames};
use canvas_recording::{Content, Track};

use crate::{Directory, Playhead, WorldState};

/// A child of its world.
#[derive(Component)]
pub struct Layer {
    pub world: Entity,
    pub track: Track,
}

/// A world's layers.
#[derive(Component, Default)]
pub struct Layers {
    pub by_key: BTreeMap<LayerKey, Entity>,
    /// The same, for the several look-ups that each layer needs in every frame.
    pub(crate) by_path: HashMap<String, Vec<(LayerKind, Entity)>>,
    /// The frames that paths were declared to stand in.
    pub(crate) frames: BTreeMap<String, String>,
    pub time_range: Option<(u64, u64)>,
    /// The recording has been read once.
    pub loaded: bool,
    pub reading: bool,
    /// A long stretch is being read in pieces, so some layers are ahead of others.
    pub partial: bool,
    /// How far a log has been read, while it is being read.
    pub read_until: Option<u64>,
    /// Why the recording cannot be read.
    pub problem: Option<String>,
    /// What its reading found wrong, without stopping.
    pub(crate) warnings: Vec<String>,
}

impl Layers {
    /// The time that is `seconds` after the world's start.
    pub fn nanos(&self, seconds: f64) -> u64 {
        self.time_range.unwrap_or_default().0.saturating_add((seconds * 1e9).round() as u64)
    }

    pub(crate) fn cover(&mut self, range: Option<(u64, u64)>) {
        self.time_range = self.time_range.into_iter().chain(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

#[derive(SystemParam)]
pub struct Worlds<'w, 's> {
    directory: Res<'w, Directory>,
    worlds: Query<'w, 's, (Entity, &'static WorldState, &'static Layers, &'static Playhead)>,
    layers: Query<'w, 's, &'static Layer>,
}

impl Worlds<'_, '_> {
    /// The world that `entity` is, or is a layer of.
    pub fn get(&self, entity: Entity) -> Option<WorldRef<'_>> {
        let (entity, state, layers, playhead) =
            self.worlds.get(self.layer(entity).map_or(entity, |layer| layer.world)).ok()?;
        Some(WorldRef { entity, state, layers, playhead, all: self.layers.as_readonly() })
    }

    pub fn by_id(&self, id: Option<WorldId>) -> Option<WorldRef<'_>> {
        self.get(self.directory.world(id?)?)
    }

    pub fn layer(&self, entity: Entity) -> Option<&Layer> {
        self.layers.get(entity).ok()
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<WorldRef<'_>> {
        let mut all: Vec<_> = self.worlds.iter().filter_map(|(entity, ..)| self.get(entity)).collect();
        all.sort_by_key(|world| world.state.id);
        all
    }
}

#[derive(Clone, Copy)]
pub struct WorldRef<'a> {
    pub entity: Entity,
    pub state: &'a World,
    pub layers: &'a Layers,
    pub playhead: &'a Playhead,
    all: Query<'a, 'a, &'static Layer>,
}

impl<'a> WorldRef<'a> {
    pub fn now(&self) -> u64 {
        self.playhead.nanos
    }

    /// Why it may not be shown whole or rightly.
    pub fn warnings(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let (opening, reading) = (&self.state.warnings, &self.layers.warnings);
        opening.iter().chain(reading.iter().filter(|warning| !opening.contains(warning)))
    }

    pub fn is_live(&self) -> bool {
        self.state.status == WorldStatus::Live
    }

    pub fn time_range(&self) -> (u64, u64) {
        self.layers.time_range.unwrap_or_default()
    }

    /// Seconds from the world's start.
    pub fn seconds(&self, nanos: u64) -> f64 {
        nanos.saturating_sub(self.time_range().0) as f64 / 1e9
    }

    pub fn tracks(&self) -> impl Iterator<Item = (Entity, &'a Track)> + use<'a> {
        let all = self.all;
        self.layers.by_key.values().filter_map(move |&entity| Some((entity, &all.get_inner(entity).ok()?.track)))
    }

    pub fn track(&self, path: &str, kind: LayerKind) -> Option<&'a Track> {
        let (_, entity) = self.layers.by_path.get(path)?.iter().find(|(own, _)| *own == kind)?;
        Some(&self.all.get_inner(*entity).ok()?.track)
    }

    pub fn style(&self, track: &'a Track) -> &'a Style {
        self.state.style(&track.spec)
    }

    /// From the frame at `path` to the world's own.
    pub fn pose(&self, path: &str, nanos: u64) -> DAffine3 {
        frames::pose(*self, path, nanos)
    }

    /// From the frame at `path` to the canvas, at the playhead.
    pub fn to_canvas(&self, path: &str) -> DAffine3 {
        self.state.to_canvas() * self.pose(path, self.now())
    }

    /// From a layer's frame to the canvas, for what it shows at the playhead.
    pub fn place(&self, track: &Track) -> DAffine3 {
        let row = track.until(self.now()).last().filter(|_| track.spec.stays);
        self.state.to_canvas() * self.pose(&track.spec.key.path, row.map_or(self.now(), |row| row.nanos))
    }

    /// The path of the agent, once it has a pose.
    pub fn agent(&self) -> Option<&'a str> {
        self.state.info.agent.as_deref().filter(|path| self.track(path, LayerKind::Pose).is_some())
    }

    /// Of a world with two agents: the action that one of them is choosing at the playhead.
    pub fn choice(&self, side: usize) -> Option<&'a str> {
        let choices = self.track(&[Contrast::PREFIXES[side], Contrast::CHOICE].concat(), LayerKind::Text)?;
        match choices.samples().get(Contrast::step_at(self.now()) as usize)?.loaded()? {
            LayerData::Text(name) => Some(&name.text),
            _ => None,
        }
    }

    /// The optics, at the playhead, of the camera at `path` or at its nearest parent.
    pub fn pinhole(&self, path: &str) -> Option<Pinhole> {
        frames::pinhole(frames::camera_of(*self, path)?, self.now())
    }

    /// The time of the first row after the playhead, or of the last before it.
    pub fn neighbouring_row(&self, forwards: bool) -> Option<u64> {
        let timed = self.tracks().map(|(_, track)| track).filter(|track| track.spec.mode != Mode::Static);
        match forwards {
            true => {
                timed.filter_map(|track| track.samples().get(track.until(self.now()).len())).map(|row| row.nanos).min()
            }
            false => {
                timed.filter_map(|track| track.until(self.now().checked_sub(1)?).last()).map(|row| row.nanos).max()
            }
        }
    }

    pub fn step(&self) -> Option<u32> {
        let timed = self.tracks().filter(|(_, track)| track.spec.mode != Mode::Static);
        let steps = timed.filter_map(|(_, track)| match track.until(self.now()).last()?.content {
            Content::Loaded { step, .. } => Some(step),
            Content::OnDisk(_) => None,
        });
        steps.max()
    }
}

impl<'a> Tracks<'a> for WorldRef<'a> {
    fn track(&self, path: &str, kind: LayerKind) -> Option<&'a Track> {
        self.track(path, kind)
    }

    fn each(&self) -> impl Iterator<Item = &'a Track> {
        self.tracks().map(|(_, track)| track)
    }

    fn declared_frame(&self, path: &str) -> Option<&'a str> {
        self.layers.frames.get(path).map(String::as_str)
    }
}
