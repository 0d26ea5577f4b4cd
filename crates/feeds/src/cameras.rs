//! What a world's agent saw, at any moment that a span asks for.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use canvas_model::{LayerKind, World, lineage};
use canvas_recording::{Sample, Track};
use canvas_widgets::{
    cards::{Host, Maker, Texture},
    inspector::Sights,
};

use crate::pictures::{MAP_TINT, depth_range, picture};

pub struct Cameras<'a> {
    agent: Option<&'a str>,
    tracks: Vec<&'a Track>,
}

impl<'a> Cameras<'a> {
    pub fn new(world: &'a World, tracks: impl Iterator<Item = &'a Track>) -> Self {
        let tracks = tracks.filter(|track| Self::shows(track.spec.key.kind)).collect();
        Self { agent: world.info.agent.as_deref(), tracks }
    }

    pub fn shows(kind: LayerKind) -> bool {
        kind.is_bulky() && !matches!(kind, LayerKind::Mesh | LayerKind::Points)
    }
}

impl Sights for Cameras<'_> {
    fn camera(&self) -> Option<&str> {
        let keys = self.tracks.iter().map(|track| &track.spec.key).filter(|key| key.kind == LayerKind::Image);
        let is_elsewhere = |path: &str| !lineage(path).any(|frame| Some(frame) == self.agent);
        keys.map(|key| key.path.as_str()).min_by_key(|path| is_elsewhere(path))
    }

    fn picture(&self, path: &str, nanos: u64, host: &mut dyn Host) -> Option<Result<Texture, String>> {
        let track = self.tracks.iter().find(|track| track.spec.key.path == path);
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
