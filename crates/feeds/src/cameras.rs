//! What a world's agent saw, at any moment that a span asks for.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use canvas_model::{Contrast, LayerKind, World, lineage};
use canvas_recording::{Sample, Track};
use canvas_widgets::{
    cards::{Host, Maker, Texture},
    inspector::Sights,
};

use crate::pictures::{MAP_TINT, depth_range, picture};

pub struct Cameras<'a> {
    /// It is left off every path.
    prefix: &'a str,
    agent: Option<&'a str>,
    tracks: Vec<&'a Track>,
}

impl<'a> Cameras<'a> {
    pub fn new(world: &'a World, tracks: impl Iterator<Item = &'a Track>) -> Self {
        let tracks = tracks.filter(|track| Self::shows(track.spec.key.kind)).collect();
        Self { prefix: "", agent: world.info.agent.as_deref(), tracks }
    }

    /// Those of one of a world's two agents, by the paths that its spans know.
    pub fn of_rival(mut self, contrast: &'a Contrast, side: usize) -> Self {
        let prefix = Contrast::PREFIXES[side];
        self.tracks.retain(|track| track.spec.key.path.starts_with(prefix));
        Self { prefix, agent: contrast.rivals[side].agent.as_deref(), ..self }
    }

    /// The path of a layer of this kind, on the agent if there is one there.
    pub fn first(&self, kind: LayerKind) -> Option<&'a str> {
        let of_kind = self.tracks.iter().map(|track| &track.spec.key).filter(|key| key.kind == kind);
        let is_elsewhere = |path: &str| !lineage(path).any(|frame| Some(frame) == self.agent);
        of_kind.map(|key| &key.path[self.prefix.len()..]).min_by_key(|path| is_elsewhere(path))
    }

    pub fn track(&self, path: &str) -> Option<&'a Track> {
        self.tracks.iter().copied().find(|track| track.spec.key.path[self.prefix.len()..] == *path)
    }

    pub fn shows(kind: LayerKind) -> bool {
        kind.is_bulky() && !matches!(kind, LayerKind::Mesh | LayerKind::Points)
    }
}

impl Sights for Cameras<'_> {
    fn camera(&self) -> Option<&str> {
        self.first(LayerKind::Image)
    }

    fn picture(&self, path: &str, nanos: u64, host: &mut dyn Host) -> Option<Result<Texture, String>> {
        let track = self.track(path);
        let Some((first, row)) = track.and_then(|track| track.samples().first().zip(track.until(nanos).last())) else {
            return Some(Err(format!("{path} has no picture by then")));
        };
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((path, row.address()?.id()));
        host.picture(key, &|| -> Maker {
            let (first, row) = (first.clone(), row.clone());
            // The cause would name a file on this machine, and a card may be exported.
            let read = |row: &Sample| row.read().map(|(_, data)| data).map_err(|_| "The picture could not be read");
            Box::new(move || Ok(picture(&read(&row)?, depth_range(&read(&first)?), MAP_TINT)?.0))
        })
    }
}
