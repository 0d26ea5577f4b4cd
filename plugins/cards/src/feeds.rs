//! A world's layers, as a card shows them at the playhead.

use std::{
    hash::{Hash, Hasher},
    sync::Arc,
};

use canvas_layers::{
    Feeding, Moment,
    pictures::{self, Pictured},
};
use canvas_link::{CardEntry, WorldRef};
use canvas_model::Component;
use canvas_recording::{Cache, Newest, Track};
use canvas_render::Picture;
use canvas_widgets::cards::{Card, Feed};

/// What a card draws from, at one moment.
pub struct Sources<'a> {
    feeding: Feeding<'a>,
    picture: Option<Arc<Pictured>>,
}

pub fn moment(world: WorldRef<'_>) -> Moment<'_> {
    Moment { world: world.state, time_range: world.time_range(), now: world.now() }
}

impl<'a> Sources<'a> {
    /// For a card that shows no picture.
    pub fn rows(CardEntry { component, card, .. }: &'a CardEntry, world: Option<WorldRef<'a>>) -> Self {
        let feeding = Feeding::new(component, card, world.map(moment), |path, kind| world?.track(path, kind));
        Self { feeding, picture: None }
    }

    /// For a card of one layer, hidden or not.
    pub fn of_track(component: &'a Component, card: &Card, world: WorldRef<'a>, track: &'a Track) -> Self {
        Self { feeding: Feeding::of_track(component, card, moment(world), track), picture: None }
    }

    pub(crate) fn gather(
        entry: &'a CardEntry,
        world: Option<WorldRef<'a>>,
        newest: &mut Newest<Pictured>,
        cache: &mut Cache,
    ) -> Self {
        let rows = Self::rows(entry, world);
        let follow = |(track, now)| pictures::follow(newest, cache, track, now, egui::Color32::WHITE);
        Self { picture: rows.feeding.pictured().and_then(follow), ..rows }
    }

    pub(crate) fn pictures(&self) -> Vec<Arc<Picture>> {
        self.picture.iter().map(|pictured| pictured.picture.clone()).collect()
    }

    /// In seconds.
    pub fn playhead(&self) -> Option<f64> {
        self.feeding.playhead()
    }

    /// Changes whenever the layers give the card something else to show.
    pub(crate) fn hash(&self, hasher: &mut impl Hasher) {
        self.picture.as_ref().map(Arc::as_ptr).hash(hasher);
        self.feeding.fingerprint(hasher);
    }

    pub fn feeds(&self) -> Vec<Feed<'a>> {
        self.feeding.feeds(self.picture.as_ref().map(|pictured| pictured.meaning.feed(egui::TextureId::User(0))))
    }
}
