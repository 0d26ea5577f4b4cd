//! The layers that a board's cards follow, as they are at the end of their recording.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
};

use canvas_feeds::{
    Feeding, Moment,
    pictures::{MAP_TINT, Meaning, depth_range, picture},
};
use canvas_model::{Component, LayerKey, LayerKind, Mode, World};
use canvas_recording::{Sample, Scanner, Track};
use canvas_widgets::cards::Card;

use crate::pictures::Picture;

const MOST_KEPT: usize = 4;

/// A shared page is drawn again at each update, and most updates leave its recording as it was.
static KEPT: Mutex<Vec<Arc<Ending>>> = Mutex::new(Vec::new());

pub struct Ending {
    world: World,
    /// Of the recording, when it was read.
    length: Option<u64>,
    paths: BTreeSet<String>,
    time_range: (u64, u64),
    tracks: BTreeMap<LayerKey, Track>,
}

impl Ending {
    /// Keeps only the layers at `paths`, so a log of any size can be read.
    pub fn read(world: &World, paths: BTreeSet<String>) -> canvas_recording::Result<Arc<Self>> {
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let length = world.recording.metadata().ok().map(|file| file.len());
        let is_same = |known: &&Arc<Self>| known.world == *world && known.length == length && known.paths == paths;
        if let Some(known) = kept().iter().find(is_same) {
            return Ok(known.clone());
        }
        let mut scanner = Scanner::open(&world.recording)?;
        for path in &paths {
            scanner.ask_for(&LayerKey::new(path, LayerKind::Scalar));
        }
        let (mut tracks, mut range) = (BTreeMap::new(), scanner.time_range());
        scanner.read_all(|spec, samples| {
            for nanos in samples.iter().map(|sample| sample.nanos).filter(|_| spec.mode != Mode::Static) {
                range = Some(range.map_or((nanos, nanos), |(start, end)| (start.min(nanos), end.max(nanos))));
            }
            if paths.contains(&spec.key.path) {
                tracks.entry(spec.key.clone()).or_insert_with(|| Track::new(spec)).extend(samples);
            }
            Ok(())
        })?;
        let ending =
            Arc::new(Self { world: world.clone(), length, paths, time_range: range.unwrap_or_default(), tracks });
        let mut kept = kept();
        kept.retain(|known| known.world.recording != world.recording || known.paths != ending.paths);
        kept.insert(0, ending.clone());
        kept.truncate(MOST_KEPT);
        Ok(ending)
    }

    pub fn feeding<'a>(&'a self, component: &'a Component, card: &Card) -> Feeding<'a> {
        let moment = Moment { world: &self.world, time_range: self.time_range, now: self.time_range.1 };
        Feeding::new(component, card, Some(moment), |path, kind| self.tracks.get(&LayerKey::new(path, kind)))
    }
}

/// The last picture of the layer that a card shows as one, if it has any.
pub fn last_picture(feeding: &Feeding) -> Option<Result<(Arc<Picture>, Meaning), String>> {
    let (track, now) = feeding.pictured()?;
    let (first, last) = (track.samples().first()?, track.until(now).last()?);
    // The cause would name a file on this machine.
    let read = |row: &Sample| row.read().map(|(_, data)| data).map_err(|_| "Its last picture could not be read");
    let make = || {
        let (pixels, meaning) = picture(&read(last)?, depth_range(&read(first)?), MAP_TINT)?;
        Ok((Picture::encode(pixels)?.into(), meaning))
    };
    Some(make())
}
