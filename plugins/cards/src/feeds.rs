//! A world's layers, as a card shows them at the playhead.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use canvas_layers::pictures::{self, Pictured};
use canvas_link::{CardEntry, WorldRef};
use canvas_model::{Component, LayerData, LayerKind};
use canvas_recording::{Cache, Newest, Sample, Track};
use canvas_render::Picture;
use canvas_widgets::cards::{Card, Feed, FeedData, Mark, Texture};

/// A path may hold several kinds. A card shows the first of these that it has, with any detections.
const SHOWN_KINDS: [LayerKind; 9] = {
    use LayerKind::*;
    [Scalar, Text, Image, Depth, Mask, Probabilities, ValueMap, ClassMap, Occupancy]
};

/// A whole chart is drawn again when its playhead has moved by one of these.
const CURSOR_STEPS: f64 = 1000.0;

/// What a card draws from, at one moment.
pub struct Sources<'a> {
    component: &'a Component,
    mark: Option<Mark>,
    world: Option<WorldRef<'a>>,
    tracks: Vec<&'a Track>,
    picture: Option<Arc<Pictured>>,
}

impl<'a> Sources<'a> {
    /// For a card that shows no picture.
    pub fn rows(CardEntry { component, card, .. }: &'a CardEntry, world: Option<WorldRef<'a>>) -> Self {
        let shown = |path: &String, kind| {
            world?
                .track(path, kind)
                .filter(|track| kind != LayerKind::Scalar || !world.is_some_and(|w| w.style(track).hidden))
        };
        let find = |path: &String| SHOWN_KINDS.iter().find_map(|kind| shown(path, *kind));
        let found = |path: &String| shown(path, LayerKind::Detections).filter(|_| component.kind == "image");
        let tracks = component.layers.iter().filter_map(find).chain(component.layers.iter().filter_map(found));
        Self { component, mark: card.marks(), world, tracks: tracks.collect(), picture: None }
    }

    /// For a card of one layer, hidden or not.
    pub fn of_track(component: &'a Component, card: &Card, world: WorldRef<'a>, track: &'a Track) -> Self {
        Self { component, mark: card.marks(), world: Some(world), tracks: vec![track], picture: None }
    }

    pub(crate) fn gather(
        entry: &'a CardEntry,
        world: Option<WorldRef<'a>>,
        newest: &mut Newest<Pictured>,
        cache: &mut Cache,
    ) -> Self {
        let rows = Self::rows(entry, world);
        let bulky = rows.tracks.iter().find(|track| track.spec.key.kind.is_bulky()).zip(world);
        let picture =
            bulky.and_then(|(track, world)| pictures::follow(newest, cache, track, world.now(), egui::Color32::WHITE));
        Self { picture, ..rows }
    }

    fn past(&self, track: &'a Track, world: &WorldRef) -> &'a [Sample] {
        track.until(if self.is_whole() { u64::MAX } else { world.now() })
    }

    pub(crate) fn pictures(&self) -> Vec<Arc<Picture>> {
        self.picture.iter().map(|pictured| pictured.picture.clone()).collect()
    }

    /// In seconds.
    pub fn playhead(&self) -> Option<f64> {
        self.world.map(|world| world.seconds(world.now()))
    }

    /// A chart that goes on past the playhead.
    fn is_whole(&self) -> bool {
        self.mark == Some(Mark::Cursor)
    }

    /// Changes whenever the layers give the card something else to show.
    pub(crate) fn hash(&self, hasher: &mut impl Hasher) {
        (self.tracks.len(), self.picture.as_ref().map(Arc::as_ptr)).hash(hasher);
        if self.mark == Some(Mark::Row) {
            self.playhead().map(|seconds| seconds as u64).hash(hasher);
        } else if let Some(world) = self.world.filter(|_| self.is_whole()) {
            ((world.seconds(world.now()) / world.axis_seconds() * CURSOR_STEPS) as u64).hash(hasher);
        }
        for (track, world) in self.tracks.iter().zip(std::iter::repeat(self.world).flatten()) {
            let past = self.past(track, &world);
            match (self.component.kind.as_str(), past.last().and_then(|row| row.loaded())) {
                ("metric", Some(LayerData::Scalar(value))) => value.to_bits().hash(hasher),
                (_, Some(_)) => (past.len(), track.reorderings()).hash(hasher),
                _ => {}
            }
            (self.component.kind == "chart").then(|| world.axis_seconds().to_bits()).hash(hasher);
        }
    }

    pub fn feeds(&self) -> Vec<Feed<'a>> {
        let picture = self.picture.as_ref().map(|pictured| {
            let size = pictured.size.map(|side| side as f32).into();
            FeedData::Picture {
                texture: Texture { id: egui::TextureId::User(0), size },
                range: pictured.range,
                classes: pictured.classes.clone(),
            }
        });
        let rows = self.tracks.iter().filter_map(|track| {
            let world = self.world?;
            let past = self.past(track, &world);
            // A metric and a text show only their last row, and a list's entries have no history.
            let past = if matches!(self.component.kind.as_str(), "chart" | "log") && !world.state.info.is_list {
                past
            } else {
                &past[past.len().saturating_sub(1)..]
            };
            let rows = past.iter().filter_map(|row| Some((world.seconds(row.nanos), row.loaded()?)));
            let data = match track.spec.key.kind {
                LayerKind::Scalar => {
                    let points =
                        rows.filter_map(
                            |(at, data)| if let LayerData::Scalar(value) = data { Some([at, *value]) } else { None },
                        );
                    FeedData::Series { points: points.collect(), until: world.axis_seconds() }
                }
                LayerKind::Text => FeedData::Lines(
                    rows.filter_map(
                        |(at, data)| if let LayerData::Text(text) = data { Some((at, text)) } else { None },
                    )
                    .collect(),
                ),
                _ => match past.last()?.loaded()? {
                    LayerData::Detections(found) => FeedData::Detections(found),
                    LayerData::Probabilities(odds) => FeedData::Probabilities(odds),
                    _ => return None,
                },
            };
            Some(Feed { path: &track.spec.key.path, unit: world.style(track).unit.as_deref().unwrap_or(""), data })
        });
        let feeds = picture.map(|data| Feed {
            path: self.component.layers.first().map_or("", String::as_str),
            unit: if self.tracks.iter().any(|track| track.spec.key.kind == LayerKind::Depth) { "m" } else { "" },
            data,
        });
        feeds.into_iter().chain(rows).collect()
    }
}
