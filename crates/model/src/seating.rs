//! Where a person has put cards. It lies over what the agent wrote, so that no update undoes it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{BoardLayout, Component, PlacedBoard, Position, Sizes, WorldId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seating {
    /// A card that is not listed follows the one that its agent put before it.
    pub order: Vec<String>,
    pub seats: BTreeMap<String, Seat>,
}

/// In place of a component's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub slot: Option<String>,
    pub position: Option<Position>,
}

/// A card that a person put on a board. The board's agent neither sees nor replaces it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guest {
    pub component: Component,
    /// The world whose layers and clock it follows.
    pub world: Option<WorldId>,
    /// Where it was taken from. It stays there for its agent, whose changes the engine passes on.
    pub origin: Option<CardId>,
    /// Its agent has removed it. It keeps its seat, in case it is written again.
    pub is_absent: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CardId {
    pub board: String,
    pub component: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Board,
    /// While it holds one card, that stands alone, with no header.
    Card,
    Note,
}

/// A card as a person sees it.
#[derive(Clone, Debug)]
pub struct Shown<'a> {
    pub component: Component,
    pub world: Option<WorldId>,
    pub origin: Option<&'a CardId>,
}

impl PlacedBoard {
    pub fn guest(&self, id: &str) -> Option<&Guest> {
        self.guests.iter().find(|guest| guest.component.id == id)
    }

    /// Its own cards and its guests, in the order and the seats that a person gave them.
    pub fn shown(&self) -> Vec<Shown<'_>> {
        let own = self.board.components.iter().filter(|component| !self.lent.contains(&component.id));
        let guests = self.guests.iter().filter(|guest| !guest.is_absent);
        let all = own
            .map(|component| (component, self.world, None))
            .chain(guests.map(|guest| (&guest.component, guest.world, guest.origin.as_ref())));
        let ranks: HashMap<_, _> = self.seating.order.iter().zip(1..).collect();
        let mut rank = 0;
        let mut ranked: Vec<_> = all
            .map(|(component, world, origin)| {
                rank = ranks.get(&component.id).copied().unwrap_or(rank);
                let mut component = component.clone();
                if let Some(Seat { slot, position }) = self.seating.seats.get(&component.id).cloned() {
                    (component.slot, component.position) = (slot, position);
                }
                (rank, Shown { component, world, origin })
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, shown)| shown).collect()
    }

    /// Lays out `cards`, which are its prompts and then what is [shown](Self::shown), in this many columns.
    pub fn lay_out(&self, cards: &[Component], prompts: usize, columns: u32, sizes: &mut dyn Sizes) -> BoardLayout {
        match cards {
            [only] if self.form != Form::Board => BoardLayout::bare(only, columns, sizes),
            _ => BoardLayout::of(cards, prompts, columns, self.board.template, sizes),
        }
    }
}
