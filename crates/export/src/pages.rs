//! Which cards go on which page. Only a card that is taller than a page is cut, and then between its rows or lines.

use egui::Rangef;

use crate::arrangement::Printed;

const GAP: f32 = 8.0;
/// The room for the title above a piece that goes on from the page before.
pub const CONTINUED: f32 = 28.0;
/// Below a piece that goes on to the next page.
const FOOT: f32 = 8.0;
/// A card that has to be cut starts on a page only if this share of it is free.
const LEAST_START: f32 = 0.25;

/// A card, or as much of it as is on one page.
pub struct Piece {
    pub card: usize,
    pub page: usize,
    pub top: f32,
    pub height: f32,
    /// The part of the card that it shows.
    pub part: Rangef,
    /// The part that is a table's head, and is shown again above that.
    pub head: Option<Rangef>,
}

/// A page, and a height on it.
type Place = (usize, f32);

/// `cards` are in order from the top, and `room` is a page's height.
pub fn paginate(cards: &[Printed], room: f32) -> Vec<Piece> {
    let (mut pieces, mut start, mut first) = (Vec::<Piece>::new(), (0, 0.0), 0);
    while first < cards.len() {
        // Cards that stand side by side stay on one page if they can.
        let (top, mut bottom, mut end) = (cards[first].rect.top(), cards[first].rect.bottom(), first + 1);
        while let Some(card) = cards.get(end).filter(|card| card.rect.top() < bottom) {
            (bottom, end) = (bottom.max(card.rect.bottom()), end + 1);
        }
        start = fitted(start, bottom - top, room);
        let known = pieces.len();
        for (index, card) in cards.iter().enumerate().take(end).skip(first) {
            let is_above =
                |piece: &&Piece| cards[piece.card].rect.x_range().shrink(1.0).intersects(card.rect.x_range());
            let place = pieces[known..].iter().filter(is_above).map(Piece::below).fold(start, later);
            let level = if bottom - top <= room { (start.0, start.1 + card.rect.top() - top) } else { place };
            cut(index, card, fitted(level, card.rect.height(), room), room, &mut pieces);
        }
        (start, first) = (pieces[known..].iter().map(Piece::below).fold(start, later), end);
    }
    pieces
}

impl Piece {
    fn below(&self) -> Place {
        (self.page, self.top + self.height + GAP)
    }
}

fn later(a: Place, b: Place) -> Place {
    if a < b { b } else { a }
}

/// `place`, or the top of the next page if something this tall should not start there.
fn fitted((page, top): Place, height: f32, room: f32) -> Place {
    let needed = if height <= room { height } else { room * LEAST_START };
    if top + needed <= room + 0.01 { (page, top) } else { (page + 1, 0.0) }
}

fn cut(index: usize, card: &Printed, (mut page, mut top): Place, room: f32, pieces: &mut Vec<Piece>) {
    let (mut from, end) = (0.0, card.rect.height());
    loop {
        let head = card.drawing.head_at(from).filter(|head| head.span() < room / 4.0);
        let lead = if from > 0.0 { CONTINUED + head.map_or(0.0, |head| head.span()) } else { 0.0 };
        let free = room - top - lead;
        // What is left past the drawing is only stretching, or padding.
        if end - from <= free + 0.01 || card.drawing.bottom() - from <= free {
            let height = lead + (end - from).min(free);
            return pieces.push(Piece { card: index, page, top, height, part: Rangef::new(from, end), head });
        }
        let to = card.drawing.break_within(Rangef::new(from, from + free - FOOT), room - CONTINUED - FOOT);
        pieces.push(Piece {
            card: index,
            page,
            top,
            height: lead + to - from + FOOT,
            part: Rangef::new(from, to),
            head,
        });
        (from, page, top) = (to, page + 1, 0.0);
    }
}
