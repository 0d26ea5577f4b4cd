//! Moving, copying and adding cards. Each changes only seatings and guests, so putting those back undoes it.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::draft::Draft;
use crate::writes::json_bytes;

impl Draft<'_> {
    pub(super) fn seat(&mut self, board: &str, seating: Seating, guests: Option<Vec<Guest>>) -> Result<()> {
        let old = self.board(board)?;
        let (was, had) = (old.seating.clone(), guests.as_ref().map(|_| old.guests.clone()));
        self.undo.push(Step::Seat { board: board.into(), seating: was, guests: had });
        self.change(board, Change::Seat(seating))?;
        guests.map_or(Ok(()), |guests| self.change(board, Change::Guests(guests)))
    }

    pub(super) fn move_card(&mut self, card: &CardId, to: &Spot) -> Result<()> {
        if card.board == to.board {
            self.as_guest(card)?;
            return self.take_seat(&card.component, to, None);
        }
        let guest = self.as_guest(card)?;
        if self.board(&card.board)?.guest(&card.component).is_some() {
            self.remove_card(card)?;
        }
        match &guest.origin {
            Some(home)
                if home.board == to.board && self.board(&to.board)?.board.component(&home.component).is_some() =>
            {
                self.take_seat(&home.component, to, None)
            }
            _ => self.welcome(guest, to),
        }
    }

    pub(super) fn copy_card(&mut self, card: &CardId, to: &Spot) -> Result<()> {
        self.welcome(Guest { origin: None, ..self.as_guest(card)? }, to)
    }

    pub(super) fn add_card(&mut self, component: Component, world: Option<WorldId>, to: &Spot) -> Result<()> {
        let host = self.board(&to.board)?;
        let (seating, mut guests) = (host.seating.clone(), host.guests.clone());
        let new = Guest { component, world, origin: None, is_absent: false };
        let Some(known) = guests.iter_mut().find(|guest| guest.component.id == new.component.id) else {
            return self.welcome(new, to);
        };
        ensure!(known.origin.is_none(), "that card is its agent's to write");
        self.added_bytes += json_bytes(&new);
        *known = new;
        self.seat(&to.board, seating, Some(guests))
    }

    pub(super) fn remove_card(&mut self, card: &CardId) -> Result<()> {
        let host = self.board(&card.board)?;
        ensure!(host.guest(&card.component).is_some(), "only its agent removes that card; you can drag it away");
        let (mut seating, mut guests) = (host.seating.clone(), host.guests.clone());
        guests.retain(|guest| guest.component.id != card.component);
        seating.order.retain(|id| *id != card.component);
        seating.seats.remove(&card.component);
        if guests.is_empty() && host.form != Form::Board {
            let emptied = self.discard_board(&card.board)?;
            self.undo.push(Step::PutBack(emptied.into()));
            return Ok(());
        }
        self.seat(&card.board, seating, Some(guests))
    }

    /// The card as it would be on another board.
    fn as_guest(&self, card: &CardId) -> Result<Guest> {
        let host = self.board(&card.board)?;
        let own = host.board.component(&card.component).filter(|own| !host.lent.contains(&own.id)).map(|component| {
            Guest { component: component.clone(), world: host.world, origin: Some(card.clone()), is_absent: false }
        });
        host.guest(&card.component).cloned().or(own).context("the card is no longer there")
    }

    fn welcome(&mut self, mut guest: Guest, to: &Spot) -> Result<()> {
        let (host, most) = (self.board(&to.board)?, self.canvas.settings.limits.components_per_board);
        ensure!(host.guests.len() < most, "the board already has {most} cards from elsewhere, which is the limit");
        let is_free = |id: &String| host.guest(id).is_none() && host.board.component(id).is_none();
        let id = (1..).map(|number| format!("~{number}")).find(is_free).unwrap_or_default();
        guest.component.id.clone_from(&id);
        let bytes = json_bytes(&guest);
        let guests = host.guests.iter().cloned().chain([guest]).collect();
        self.added_bytes += bytes;
        self.take_seat(&id, to, Some(guests))
    }

    /// A card joins the slot of the one that it is put beside. If that one has a fixed place, it takes that place,
    /// and gives its own in return.
    fn take_seat(&mut self, id: &str, to: &Spot, guests: Option<Vec<Guest>>) -> Result<()> {
        let host = self.board(&to.board)?;
        let shown: Vec<_> = host.shown().into_iter().map(|shown| shown.component).collect();
        let seat_of = |id: &str| {
            let card = shown.iter().find(|card| card.id == id)?;
            Some(Seat { slot: card.slot.clone(), position: card.position })
        };
        let mut seating = host.seating.clone();
        let beside = to.beside.as_ref().filter(|(other, _)| other != id);
        seating.order = shown.iter().map(|card| card.id.clone()).filter(|other| other != id).collect();
        let place = beside.and_then(|(other, after)| {
            Some(seating.order.iter().position(|known| known == other)? + usize::from(*after))
        });
        seating.order.insert(place.unwrap_or(seating.order.len()), id.into());
        seating.seats.retain(|known, _| seating.order.contains(known));
        let (own, theirs) = (seat_of(id).unwrap_or_default(), beside.and_then(|(other, _)| seat_of(other)));
        let is_fixed = |seat: &Seat| seat.position.is_some_and(|at| at.col.is_some() || at.row.is_some());
        let seat = match beside.zip(theirs) {
            Some(((other, _), theirs)) if is_fixed(&theirs) => {
                seating.seats.insert(other.clone(), own);
                theirs
            }
            other => Seat {
                slot: other.and_then(|(_, theirs)| theirs.slot),
                position: own.position.map(|size| Position { col: None, row: None, ..size }),
            },
        };
        seating.seats.insert(id.into(), seat);
        self.seat(&to.board, seating, guests)
    }
}
