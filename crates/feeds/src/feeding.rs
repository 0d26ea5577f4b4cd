//! Which layers a card draws from, and which of their rows.

use std::hash::{Hash, Hasher};

use canvas_model::{Component, LayerData, LayerKind, World, WorldStatus};
use canvas_recording::{Sample, Track};
use canvas_widgets::cards::{Card, Feed, FeedData, Mark};

/// A path may hold several kinds. A card shows the first of these that it has, with any detections.
const SHOWN_KINDS: [LayerKind; 10] = {
    use LayerKind::*;
    [Scalar, Text, Image, Depth, Mask, Probabilities, ValueMap, ClassMap, Occupancy, Span]
};

/// A whole chart is drawn again when its playhead has moved by one of these.
const CURSOR_STEPS: f64 = 1000.0;

/// A world at a playhead. Times are in nanoseconds.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub world: &'a World,
    /// Of its first row and its last.
    pub time_range: (u64, u64),
    pub now: u64,
}

impl Moment<'_> {
    /// Seconds from the world's start.
    fn seconds(&self, nanos: u64) -> f64 {
        nanos.saturating_sub(self.time_range.0) as f64 / 1e9
    }

    /// Where a time axis ends. A live one grows in doublings, so that what is on it does not creep at every step.
    pub fn axis_seconds(&self) -> f64 {
        let (seconds, is_live) = (self.seconds(self.time_range.1), self.world.status == WorldStatus::Live);
        if is_live { 5.0 * (seconds / 5.0).max(1.0).log2().ceil().exp2() } else { seconds }
    }
}

/// What a card draws from, at one moment.
pub struct Feeding<'a> {
    component: &'a Component,
    mark: Option<Mark>,
    moment: Option<Moment<'a>>,
    tracks: Vec<&'a Track>,
}

impl<'a> Feeding<'a> {
    /// `track` looks a layer up in the world.
    pub fn new(
        component: &'a Component,
        card: &Card,
        moment: Option<Moment<'a>>,
        track: impl Fn(&str, LayerKind) -> Option<&'a Track>,
    ) -> Self {
        let shown = |path: &String, kind| {
            let world = moment?.world;
            track(path, kind).filter(|track| kind != LayerKind::Scalar || !world.style(&track.spec).hidden)
        };
        let find = |path: &String| SHOWN_KINDS.iter().find_map(|kind| shown(path, *kind));
        let found = |path: &String| shown(path, LayerKind::Detections).filter(|_| component.kind == "image");
        let tracks = component.layers.iter().filter_map(find).chain(component.layers.iter().filter_map(found));
        Self { component, mark: card.marks(), moment, tracks: tracks.collect() }
    }

    /// For a card of one layer, hidden or not.
    pub fn of_track(component: &'a Component, card: &Card, moment: Moment<'a>, track: &'a Track) -> Self {
        Self { component, mark: card.marks(), moment: Some(moment), tracks: vec![track] }
    }

    /// The layer that it shows as a picture, and the time to show.
    pub fn pictured(&self) -> Option<(&'a Track, u64)> {
        Some((*self.tracks.iter().find(|track| track.spec.key.kind.is_bulky())?, self.moment?.now))
    }

    fn past(&self, track: &'a Track, moment: &Moment) -> &'a [Sample] {
        track.until(if self.is_whole() { u64::MAX } else { moment.now })
    }

    /// In seconds.
    pub fn playhead(&self) -> Option<f64> {
        self.moment.map(|moment| moment.seconds(moment.now))
    }

    /// A chart that goes on past the playhead.
    fn is_whole(&self) -> bool {
        self.mark == Some(Mark::Cursor)
    }

    /// Changes whenever the rows give the card something else to show.
    pub fn fingerprint(&self, hasher: &mut impl Hasher) {
        self.tracks.len().hash(hasher);
        let Some(moment) = self.moment else { return };
        let seconds = moment.seconds(moment.now);
        match self.mark {
            Some(Mark::Row) => (seconds as u64).hash(hasher),
            Some(Mark::Cursor) => ((seconds / moment.axis_seconds() * CURSOR_STEPS) as u64).hash(hasher),
            None => {}
        }
        for track in &self.tracks {
            let past = self.past(track, &moment);
            (track.spec.key.kind == LayerKind::Span).then(|| version(track)).hash(hasher);
            match (self.component.kind.as_str(), past.last().and_then(|row| row.loaded())) {
                ("metric", Some(LayerData::Scalar(value))) => value.to_bits().hash(hasher),
                (_, Some(_)) => (past.len(), track.reorderings()).hash(hasher),
                _ => {}
            }
            (self.component.kind == "chart").then(|| moment.axis_seconds().to_bits()).hash(hasher);
        }
    }

    /// `picture` is of the [pictured](Self::pictured) layer.
    pub fn feeds(&self, picture: Option<FeedData<'a>>) -> Vec<Feed<'a>> {
        let picture = picture.map(|data| Feed {
            path: self.component.layers.first().map_or("", String::as_str),
            unit: if self.tracks.iter().any(|track| track.spec.key.kind == LayerKind::Depth) { "m" } else { "" },
            data,
        });
        picture.into_iter().chain(self.tracks.iter().filter_map(|track| self.feed(track))).collect()
    }

    fn feed(&self, track: &'a Track) -> Option<Feed<'a>> {
        let moment = self.moment?;
        let past = self.past(track, &moment);
        // A metric and a text show only their last row, and a list's entries have no history.
        let has_history = matches!(self.component.kind.as_str(), "chart" | "log") && !moment.world.info.is_list;
        let past = if has_history { past } else { &past[past.len().saturating_sub(1)..] };
        let rows = past.iter().filter_map(|row| Some((moment.seconds(row.nanos), row.loaded()?)));
        let data = match track.spec.key.kind {
            LayerKind::Scalar => {
                let point = |(at, data): (f64, &LayerData)| match data {
                    LayerData::Scalar(value) => Some([at, *value]),
                    _ => None,
                };
                FeedData::Series { points: rows.filter_map(point).collect(), until: moment.axis_seconds() }
            }
            LayerKind::Text => {
                let line = |(at, data): (f64, &'a LayerData)| match data {
                    LayerData::Text(text) => Some((at, text)),
                    _ => None,
                };
                FeedData::Lines(rows.filter_map(line).collect())
            }
            LayerKind::Span => {
                let span = |row: &'a Sample| match row.loaded()? {
                    LayerData::Span(span) => Some((moment.seconds(row.nanos), &**span)),
                    _ => None,
                };
                FeedData::Spans { spans: track.samples().iter().filter_map(span).collect(), version: version(track) }
            }
            _ => match past.last()?.loaded()? {
                LayerData::Detections(found) => FeedData::Detections(found),
                LayerData::Probabilities(odds) => FeedData::Probabilities(odds),
                _ => return None,
            },
        };
        let unit = moment.world.style(&track.spec).unit.as_deref().unwrap_or("");
        Some(Feed { path: &track.spec.key.path, unit, data })
    }
}

/// While its upper half stays the same, rows have only been added at the end.
fn version(track: &Track) -> u64 {
    u64::from(track.reorderings()) << 32 | track.samples().len() as u64
}
