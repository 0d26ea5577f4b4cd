//! Where each card lies on its board: a bento grid, in points from the top left.

use glam::Vec2;

use crate::{Board, Bounds, Component, STANDARD_COLUMNS, Template};

const CELL: Vec2 = Vec2::new(72.0, 28.0);
const GAP: f32 = 8.0;
const MARGIN: f32 = 16.0;
const HEADER: f32 = 56.0;
/// The cells in one row of a `Position`.
const CELLS_PER_ROW: u32 = 3;
/// A board with no more columns than this stacks its cards.
pub const NARROW_COLUMNS: u32 = 6;
/// Cards share a band only if neither is taller than the other by more than this factor.
const ALIKE: f32 = 1.9;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    pub min: Vec2,
    pub size: Vec2,
}

impl Slot {
    pub fn max(&self) -> Vec2 {
        self.min + self.size
    }

    /// The same rectangle, flat in its board's plane.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.min.as_dvec2().extend(0.0), max: self.max().as_dvec2().extend(0.0) }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min + 0.5).cmplt(other.max()).all() && (other.min + 0.5).cmplt(self.max()).all()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BoardLayout {
    pub size: Vec2,
    pub header: Slot,
    /// One per card, in order.
    pub cards: Vec<Slot>,
}

/// How large cards would like to be, by their index.
pub trait Sizes {
    /// Out of 12.
    fn columns(&self, card: usize) -> u32;
    fn height(&mut self, card: usize, width: f32) -> f32;
}

struct TypicalSizes;

impl Sizes for TypicalSizes {
    fn columns(&self, _: usize) -> u32 {
        4
    }

    fn height(&mut self, _: usize, _: f32) -> f32 {
        240.0
    }
}

fn extent(cells: u32, cell: f32) -> f32 {
    cells as f32 * (cell + GAP) - GAP
}

impl BoardLayout {
    /// The width of a board of this many columns.
    pub fn width(columns: u32) -> f32 {
        extent(columns.max(1), CELL.x) + 2.0 * MARGIN
    }

    /// The size of `board` if its cards are of typical sizes.
    pub fn rough_size(board: &Board) -> Vec2 {
        Self::of(&board.components, 0, board.columns, board.template, &mut TypicalSizes).size
    }

    /// One card with nothing around it, which is as wide as the board would be.
    pub fn bare(card: &Component, columns: u32, sizes: &mut dyn Sizes) -> Self {
        let width = Self::width(columns);
        let spanned = |[across, down]: [u32; 2]| extent(down, CELL.y) * width / Self::width(across);
        let size = Vec2::new(width, card.span.map_or_else(|| sizes.height(0, width), spanned).ceil());
        Self { size, header: Slot::default(), cards: vec![Slot { min: Vec2::ZERO, size }] }
    }

    pub fn is_bare(&self) -> bool {
        self.header == Slot::default()
    }

    /// The first `prompts` cards lie above all else.
    pub fn of(
        cards: &[Component],
        prompts: usize,
        columns: u32,
        template: Option<Template>,
        sizes: &mut dyn Sizes,
    ) -> Self {
        let width = extent(columns.max(1), CELL.x);
        let narrow = columns <= NARROW_COLUMNS;
        let mut grid =
            Grid { cards, sizes, width, narrow, slots: vec![Slot::default(); cards.len()], fixed: Vec::new() };
        let top = (0..prompts).fold(0.0, |top, card| grid.flow(&[card], 0.0, width, top));
        let rest: Vec<_> = (prompts..cards.len()).collect();
        if rest.iter().all(|card| cards[*card].span.is_some()) {
            grid.fill_by_span(&rest, columns.max(1), top);
        } else {
            grid.fill(rest, template, top);
        }
        let (mut cards, corner) = (grid.slots, Vec2::new(MARGIN, HEADER));
        let bottom = cards.iter().map(|slot| slot.max().y).fold(CELL.y, f32::max);
        cards.iter_mut().for_each(|slot| slot.min += corner);
        let header = Slot { min: Vec2::new(MARGIN, GAP), size: Vec2::new(width, HEADER - 2.0 * GAP) };
        Self { size: corner + Vec2::new(width, bottom) + MARGIN, header, cards }
    }
}

struct Grid<'a> {
    cards: &'a [Component],
    sizes: &'a mut dyn Sizes,
    width: f32,
    narrow: bool,
    slots: Vec<Slot>,
    /// The slots of cards that named their place, which the others flow around.
    fixed: Vec<Slot>,
}

/// Cards one above another, beside the other stacks of a band.
#[derive(Clone, Default)]
struct Stack {
    cards: Vec<usize>,
    width: f32,
    height: f32,
    /// It holds a card that named its size.
    rigid: bool,
}

impl Stack {
    fn take(&mut self, below: Self) {
        self.cards.extend(below.cards);
        (self.width, self.height) = (self.width.max(below.width), self.height + GAP + below.height);
    }
}

impl Grid<'_> {
    /// Puts each card, in order, at the highest and then leftmost place where it fits.
    fn fill_by_span(&mut self, cards: &[usize], columns: u32, top: f32) {
        let mut filled = vec![0; columns as usize];
        for &card in cards {
            let [across, down] = self.cards[card].span.unwrap_or_default();
            let (across, down) = (across.clamp(1, columns), down.max(1));
            let under = filled.windows(across as usize).map(|under| under.iter().copied().max().unwrap_or(0));
            let (row, column): (u32, usize) = under.zip(0..).min().unwrap_or_default();
            filled[column..column + across as usize].fill(row + down);
            self.slots[card] = Slot {
                min: Vec2::new(column as f32, row as f32) * (CELL + GAP) + Vec2::Y * top,
                size: Vec2::new(extent(across, CELL.x), extent(down, CELL.y)),
            };
        }
    }

    fn fill(&mut self, mut cards: Vec<usize>, template: Option<Template>, mut top: f32) {
        let all = self.cards;
        let place = |card: usize| all[card].position.filter(|at| at.col.is_some() || at.row.is_some());
        let reading_order = |card: &usize| place(*card).map(|at| (at.row.unwrap_or(u32::MAX), at.col));
        let mut placed: Vec<_> = cards.extract_if(.., |card| place(*card).is_some()).collect();
        placed.sort_by_key(reading_order);
        if self.narrow {
            top = self.flow(&placed, 0.0, self.width, top);
        } else {
            placed.into_iter().for_each(|card| self.fix(card, top));
        }
        for row in template.map_or(&[][..], Template::rows) {
            let mut take = |name| cards.extract_if(.., |card| all[*card].slot.as_deref() == Some(name)).collect();
            let mut regions: Vec<(Vec<_>, u32)> = row.iter().map(|(name, share)| (take(*name), *share)).collect();
            regions.retain(|(cards, _)| !cards.is_empty());
            top = self.side_by_side(&regions, top);
        }
        self.flow(&cards, 0.0, self.width, top);
    }

    /// The width of this many twelfths of the board.
    fn twelfths(&self, count: u32) -> f32 {
        (self.width + GAP) * count.clamp(1, STANDARD_COLUMNS) as f32 / STANDARD_COLUMNS as f32 - GAP
    }

    /// The width and height that `card` named.
    fn named_size(&self, card: usize) -> (Option<f32>, Option<f32>) {
        let position = self.cards[card].position.unwrap_or_default();
        let height = position.height.map(|rows| extent(rows.max(1) * CELLS_PER_ROW, CELL.y));
        (position.width.filter(|_| !self.narrow).map(|columns| self.twelfths(columns)), height)
    }

    fn height(&mut self, card: usize, width: f32) -> f32 {
        self.named_size(card).1.unwrap_or_else(|| self.sizes.height(card, width).ceil())
    }

    /// Puts a card where it asked to be, or as near below as is free.
    fn fix(&mut self, card: usize, top: f32) {
        let position = self.cards[card].position.unwrap_or_default();
        let column = position.col.unwrap_or(0).min(STANDARD_COLUMNS - 1);
        let columns = position.width.unwrap_or(self.sizes.columns(card).min(STANDARD_COLUMNS - column));
        let (width, pitch) = (self.twelfths(columns), CELLS_PER_ROW as f32 * (CELL.y + GAP));
        let left = (column as f32 * (self.twelfths(1) + GAP)).min(self.width - width);
        let height = ((self.height(card, width) + GAP) / pitch).ceil() * pitch - GAP;
        let mut slot = Slot {
            min: Vec2::new(left, top + position.row.unwrap_or(0) as f32 * pitch),
            size: Vec2::new(width, height),
        };
        while let Some(other) = self.fixed.iter().find(|other| other.overlaps(&slot)) {
            match position.col {
                None if other.max().x + GAP + width <= self.width + 0.5 => slot.min.x = other.max().x + GAP,
                _ => slot.min = Vec2::new(left, other.max().y + GAP),
            }
        }
        self.slots[card] = slot;
        self.fixed.push(slot);
    }

    /// Returns where the next row starts.
    fn side_by_side(&mut self, regions: &[(Vec<usize>, u32)], top: f32) -> f32 {
        if self.narrow || regions.len() < 2 {
            return regions.iter().fold(top, |top, (cards, _)| self.flow(cards, 0.0, self.width, top));
        }
        let (mut left, mut ends) = (0.0, Vec::new());
        for (cards, share) in regions {
            let width = self.twelfths(*share);
            ends.push(self.flow(cards, left, width, top));
            left += width + GAP;
        }
        let bottom = ends.iter().copied().fold(top, f32::max);
        // A region that is a little short is stretched, so that both end on one line.
        for ((cards, _), end) in regions.iter().zip(ends) {
            let factor = (bottom - top) / (end - top);
            if factor < ALIKE && self.fixed.is_empty() && cards.iter().all(|card| self.named_size(*card).1.is_none()) {
                for &card in cards {
                    let slot = &mut self.slots[card];
                    let [from, to] = [slot.min.y, slot.max().y + GAP].map(|y| (top + (y - top) * factor).round());
                    (slot.min.y, slot.size.y) = (from, to - from - GAP);
                }
            }
        }
        bottom
    }

    /// Lays `cards` out in order, in bands that fill `width`. Returns where the next band starts.
    fn flow(&mut self, cards: &[usize], left: f32, width: f32, mut top: f32) -> f32 {
        let mut band = Vec::new();
        for &card in cards {
            let (named_width, named_height) = self.named_size(card);
            let natural = if self.narrow { width } else { extent(self.sizes.columns(card), CELL.x) };
            let wanted = named_width.unwrap_or(natural).min(width);
            let rigid = named_width.is_some() || named_height.is_some();
            let stack = Stack { cards: vec![card], width: wanted, height: self.height(card, wanted), rigid };
            if let Some(left_over) = join(&mut band, stack, width) {
                top = self.set_band(&std::mem::replace(&mut band, vec![left_over]), left, width, top);
            }
        }
        if band.is_empty() { top } else { self.set_band(&band, left, width, top) }
    }

    /// Stretches the stacks to fill the width, and all to the height of the tallest.
    fn set_band(&mut self, band: &[Stack], left: f32, width: f32, top: f32) -> f32 {
        let gives = |stack: &&Stack| stack.cards.iter().all(|card| self.named_size(*card).0.is_none());
        let spare = width + GAP - band.iter().map(|stack| stack.width + GAP).sum::<f32>();
        let giving: f32 = band.iter().filter(gives).map(|stack| stack.width + GAP).sum();
        let share = |stack: &Stack| if gives(&stack) { (stack.width + GAP) / giving } else { 0.0 };
        let widths: Vec<_> = band.iter().map(|stack| stack.width + spare * share(stack)).collect();
        let mut columns = Vec::new();
        for (stack, width) in band.iter().zip(&widths) {
            columns.push(stack.cards.iter().map(|card| self.height(*card, width.round()) + GAP).collect::<Vec<_>>());
        }
        let tallest = columns.iter().map(|heights| heights.iter().sum()).fold(0.0, f32::max);
        let used: f32 = widths.iter().map(|width| width + GAP).sum();
        let mut area = Slot { min: Vec2::new(left, top), size: Vec2::new(used, tallest) - GAP };
        while let Some(other) = self.fixed.iter().find(|other| other.overlaps(&area)) {
            area.min.y = other.max().y + GAP;
        }
        let mut x = left;
        for ((stack, width), heights) in band.iter().zip(widths).zip(columns) {
            let (mut y, factor) = (area.min.y, tallest / heights.iter().sum::<f32>());
            for (&card, height) in stack.cards.iter().zip(heights) {
                let height = if self.named_size(card).1.is_some() { height } else { height * factor };
                let (min, max) = (Vec2::new(x, y).round(), Vec2::new(x + width, y + height - GAP).round());
                self.slots[card] = Slot { min, size: max - min };
                y += height;
            }
            x += width + GAP;
        }
        area.min.y + tallest
    }
}

/// Adds one card to a band, or gives it back if it must start the next.
fn join(band: &mut Vec<Stack>, card: Stack, width: f32) -> Option<Stack> {
    let tallest = band.iter().map(|stack| stack.height).fold(0.0, f32::max);
    let used: f32 = band.iter().map(|stack| stack.width + GAP).sum();
    let fits_beside = |used: f32| used + card.width <= width + 0.5;
    let Some(last) = band.last_mut() else {
        band.push(card);
        return None;
    };
    let has_room_below = last.height + GAP + card.height <= tallest * 1.2 && fits_beside(used - last.width - GAP);
    if has_room_below && !last.rigid && !card.rigid {
        last.take(card);
    } else if fits_beside(used) && (card.height <= tallest * ALIKE || card.rigid) {
        // A small card beside a tall one leaves room below it for the next.
        band.push(card);
    } else {
        // Small cards may make one stack beside a tall one.
        let mut stacked = band[0].clone();
        band[1..].iter().for_each(|stack| stacked.take(stack.clone()));
        // Prose bears more stretching than a lone figure does.
        let stretch = if stacked.height > 3.0 * (CELL.y + GAP) { 1.4 * ALIKE } else { ALIKE };
        let is_alike = (card.height / stretch..=card.height * 1.2).contains(&stacked.height);
        if !is_alike || !fits_beside(stacked.width + GAP) || band.iter().any(|stack| stack.rigid) || band.len() > 2 {
            return Some(card);
        }
        *band = vec![stacked, card];
    }
    None
}

#[cfg(test)]
mod tests;
