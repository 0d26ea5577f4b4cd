//! A person's edits. The engine answers a list of them with the list that undoes it.

use serde::{Deserialize, Serialize};

use crate::{
    Arrow, Audience, Bookmark, CardId, Component, Form, Group, Guest, Item, Keeping, PlacedBoard, Placement, Refresh,
    Saved, Seating, Tour, WorldId, WorldLook,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// Unless `by_person`, as it is not when a first move is undone, the board's agent may move it again.
    Place {
        item: Item,
        placement: Placement,
        by_person: bool,
    },
    Columns {
        board: String,
        columns: u32,
        by_person: bool,
    },
    SetLook {
        world: WorldId,
        look: WorldLook,
    },
    /// A saved board of the person's own, with no cards. Its id must be free.
    NewBoard {
        id: String,
        name: String,
        form: Form,
        columns: u32,
        placement: Placement,
    },
    MoveCard {
        card: CardId,
        to: Spot,
    },
    /// A copy of the card as it is now.
    CopyCard {
        card: CardId,
        to: Spot,
    },
    /// With the id of one that the person added before, it takes that one's place.
    AddCard {
        component: Component,
        world: Option<WorldId>,
        to: Spot,
    },
    /// One that came from another board goes back there.
    RemoveCard(CardId),
    Seat {
        board: String,
        seating: Seating,
        guests: Option<Vec<Guest>>,
    },
    Duplicate {
        item: Item,
        placement: Placement,
    },
    /// As `Duplicate`, for a board of an agent, which gives the copy this `canvas_id`.
    SaveCopy {
        board: String,
        name: String,
        placement: Placement,
    },
    /// A world goes with its boards, and its recording stays on disk.
    Delete(Item),
    /// Undoes the making of a board. Unless that has been written since, no version of it is kept.
    Discard(String),
    PutBack(Box<PlacedBoard>),
    ReopenWorld(WorldId),
    /// An earlier version's cards and title take the place of the present ones, or bring a deleted board back.
    Restore {
        board: String,
        number: u64,
    },
    /// As `Restore`, from what undo holds.
    Rewrite(Box<crate::Board>),
    Save {
        board: String,
        saved: Option<Saved>,
    },
    /// Pinning also saves, and either way settles the agent's suggestion.
    Pin {
        board: String,
        pinned: bool,
    },
    Schedule {
        board: String,
        refresh: Option<Refresh>,
    },
    Keep {
        board: String,
        keeping: Keeping,
    },
    Audience {
        board: String,
        audience: Audience,
    },
    Group(String, Option<Group>),
    Arrow(String, Option<Arrow>),
    Bookmark(String, Option<Bookmark>),
    Tour(String, Option<Tour>),
}

/// Where on a board a card goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub board: String,
    /// A card, and whether to go after it. Without one, the end.
    pub beside: Option<(String, bool)>,
}

impl Spot {
    pub fn end_of(board: &str) -> Self {
        Self { board: board.into(), beside: None }
    }
}

impl Step {
    pub fn place(item: Item, placement: Placement) -> Self {
        Self::Place { item, placement, by_person: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arranged {
    pub undo: Vec<Step>,
    /// What is new on the canvas, or back on it.
    pub made: Vec<Item>,
}
