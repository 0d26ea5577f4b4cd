//! An episode that is replayed, among those that the field showed with it.

use std::sync::Arc;

use canvas_field::{Arrangement, Tile};
use canvas_model::EpisodeKey;
use egui::{Rect, Ui};

use super::{
    Command, Reading,
    look::Colouring,
    tiles::{self, Tiles},
    viewer::Viewer,
};
use crate::{cards::Stage, maps::Frame, text::grouped};

#[derive(Clone)]
pub struct Walk {
    reading: Arc<Reading>,
    arrangement: Arc<Arrangement>,
    colouring: Colouring,
    position: usize,
}

impl std::fmt::Debug for Walk {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.key().fmt(formatter)
    }
}

impl PartialEq for Walk {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Walk {
    pub(super) fn from(viewer: &Viewer, index: usize) -> Option<Self> {
        let (reading, arrangement) = (viewer.reading.clone(), viewer.arrangement.clone());
        Some(Self { position: arrangement.position_of(index)?, reading, arrangement, colouring: viewer.colouring() })
    }

    fn tile_at(&self, position: usize) -> &Tile {
        &self.reading.field.tiles[self.arrangement.order[position]]
    }

    pub fn key(&self) -> EpisodeKey {
        self.reading.field.key(self.tile_at(self.position))
    }

    /// Its outcome, and its place among the others.
    pub fn standing(&self) -> String {
        let [place, count] = [self.position + 1, self.arrangement.order.len()].map(grouped);
        format!("{} · {place} of {count}", self.tile_at(self.position).outcome.label())
    }

    /// The nearest in that direction that has a recording.
    pub fn beside(&self, forwards: bool) -> Option<Self> {
        let is_recorded = |position: &usize| self.tile_at(*position).recording.is_some();
        let position = match forwards {
            true => (self.position + 1..self.arrangement.order.len()).find(is_recorded),
            false => (0..self.position).rfind(is_recorded),
        };
        Some(Self { position: position?, ..self.clone() })
    }

    /// For the field, when the replay is left.
    pub fn way_back(&self) -> Command {
        Command::ReturnTo(self.arrangement.order[self.position])
    }

    /// Fills `ui` with its tile.
    pub fn paint(&self, ui: &Ui, stage: &mut Stage) {
        let mut tiles = Tiles::new(ui, &self.reading, self.colouring, ui.max_rect().width(), false);
        tiles.add(ui, stage, self.tile_at(self.position), ui.max_rect());
        tiles.paint(ui);
    }

    /// How its map lies in a tile that fills `rect`. The frame's middle is at the height where it failed or ended.
    pub fn frame(&self, rect: Rect) -> Option<Frame> {
        let tile = self.tile_at(self.position);
        let frame = tiles::frame_of(&self.reading, tile, rect)?;
        Some(Frame { middle: frame.middle.with_y(tile.spot()?.y), ..frame })
    }
}
