use std::sync::Arc;

use bevy::{
    math::{DAffine3, DVec3},
    prelude::*,
};
use canvas_arranging::Body;
use canvas_model::{BoardLayout, CardId, Item, PlacedBoard, Placement, Slot, WorldId};
use canvas_widgets::cards::Card;

/// A board, read and laid out. Its components are in `cards`, and `board.components` is empty.
#[derive(Component, Deref, DerefMut)]
pub struct BoardState {
    /// A drag or a slider changes the placement ahead of the engine.
    #[deref]
    pub placed: PlacedBoard,
    /// The prompts, then the components.
    pub cards: Vec<CardEntry>,
    pub layout: BoardLayout,
    /// Until it is, it has no cards, and its size is a guess.
    pub is_read: bool,
    /// An earlier version stands in its place.
    pub is_preview: bool,
    /// What a search looks through: each card's id and its [words](crate::words).
    pub words: Vec<(String, Arc<str>)>,
    /// It is laid out in one column, for a narrow window.
    pub narrowed: bool,
    /// It is in sight, and large enough for its cards to be drawn.
    pub in_view: bool,
    /// It has been large enough to read for a moment, and was not just flown past.
    pub watched: bool,
    pub(crate) stored_placement: Placement,
    /// While its card is open, the layout that it has otherwise.
    pub(crate) closed_layout: Option<BoardLayout>,
}

#[derive(Clone)]
pub struct CardEntry {
    /// Without its data, unless it is a note. For a prompt, only the id is set.
    pub component: canvas_model::Component,
    pub is_prompt: bool,
    /// The world whose layers and clock it follows.
    pub world: Option<WorldId>,
    /// A person put it on this board.
    pub is_guest: bool,
    /// Where its agent writes it, if that is another board.
    pub origin: Option<CardId>,
    pub card: Arc<Card>,
    /// No other reading of any card has had this number.
    pub revision: u64,
}

impl BoardState {
    /// From points on the board to the canvas.
    pub fn to_canvas(&self) -> DAffine3 {
        let shrinking = self.shrinking();
        self.placed.to_canvas(self.layout.size * shrinking) * DAffine3::from_scale(DVec3::splat(shrinking.into()))
    }

    /// An open board has as many points as the window has room for, and stays within its own outline.
    fn shrinking(&self) -> f32 {
        self.closed_layout.as_ref().map_or(1.0, |closed| (closed.size / self.layout.size).min_element())
    }

    /// Its one card is an application, which fills the window while the board is faced.
    pub fn opens(&self) -> bool {
        matches!(&self.cards[..], [only] if only.card.opens())
    }

    /// The room that its card fills, while that is open.
    pub fn opened(&self) -> Option<Vec2> {
        self.closed_layout.as_ref().map(|_| self.layout.size)
    }

    pub fn open_to(&mut self, room: Option<Vec2>) {
        self.closed_layout.take().into_iter().for_each(|closed| self.layout = closed);
        if let Some(size) = room.filter(|_| self.opens()) {
            let filled = BoardLayout { size, header: Slot::default(), cards: vec![Slot { min: Vec2::ZERO, size }] };
            self.closed_layout = Some(std::mem::replace(&mut self.layout, filled));
        }
    }

    pub fn item(&self) -> Item {
        Item::Board(self.board.id.clone())
    }

    pub fn body(&self) -> Body {
        Body::of_board(self.placement, self.layout.size * self.shrinking())
    }

    /// It has changed since a person last looked.
    pub fn is_unseen(&self) -> bool {
        !self.watched && self.updated > self.seen
    }

    /// Takes the engine's news, and keeps what this viewer knows better.
    pub(crate) fn succeed(&mut self, mut new: Self) {
        if new.stored_placement == self.stored_placement {
            new.placement = self.placement;
        }
        (new.placed.seen, new.in_view, new.watched) = (new.seen.max(self.seen), self.in_view, self.watched);
        new.open_to(self.opened());
        *self = new;
    }
}
