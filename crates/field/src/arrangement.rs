//! Where the chosen tiles stand. A tile is one unit square, and Y runs down.

use std::ops::Range;

use canvas_runs::Outcome;
use glam::Vec2;

use crate::{Choice, Field, MOST_TILES, choice::Grouping};

/// The shape of the room that a field is laid out for. It is fixed, so that no tile moves when a panel does.
const ROOM: Vec2 = Vec2::new(2.0, 1.0);
/// A growing field keeps its columns until others would show it this many times as large.
const PATIENCE: f32 = 1.6;
/// A group's heading, as a share of the field's width.
const HEADING: f32 = 0.03;
/// Fewer groups than this stand one above another.
const STACKED: usize = 10;

pub struct Group {
    pub title: String,
    /// Its part of the order.
    pub members: Range<usize>,
    pub successes: usize,
    /// Of its first tile.
    pub corner: Vec2,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Shape {
    /// Of one group.
    columns: usize,
    /// How many groups stand side by side.
    across: usize,
    heading: f32,
}

#[derive(Default)]
pub struct Arrangement {
    /// The indices of the tiles that are shown. A *position* counts in this.
    pub order: Vec<usize>,
    pub groups: Vec<Group>,
    /// Places are kept after the last tile for this many episodes.
    pub awaited: usize,
    /// How many stand at the ends of their groups, because they came after the sorting.
    pub unsorted: usize,
    pub size: Vec2,
    /// What is wrong with the query.
    pub fault: Option<String>,
    shape: Shape,
    /// By index.
    positions: Vec<Option<u32>>,
    /// How many tiles the field had when it was sorted.
    sorted: usize,
}

impl Shape {
    /// Returns the size of it all.
    fn lay_out(&self, counts: &[usize], mut place: impl FnMut(usize, Vec2)) -> Vec2 {
        let (pitch, mut top) = (self.columns as f32 + self.heading * 0.5, 0.0);
        for (shelf, counts) in counts.chunks(self.across).enumerate() {
            top += self.heading;
            (0..counts.len()).for_each(|at| place(shelf * self.across + at, Vec2::new(at as f32 * pitch, top)));
            top += counts.iter().map(|count| count.div_ceil(self.columns)).max().unwrap_or(0) as f32;
        }
        Vec2::new(pitch * self.across as f32 - self.heading * 0.5, top)
    }

    fn zoom(&self, counts: &[usize]) -> f32 {
        (ROOM / self.lay_out(counts, |_, _| {})).min_element()
    }

    fn best(counts: &[usize], has_headings: bool) -> Self {
        let across = if counts.len() < STACKED { 1 } else { (counts.len() as f32 * 0.6).sqrt().ceil() as usize };
        let widest = (counts.iter().sum::<usize>().isqrt() * 4 / across).max(1) + 8;
        let shapes = (1..=widest).map(|columns| {
            let heading = (columns * across) as f32 * HEADING / (across as f32 / 8.0).max(1.0);
            Self { columns, across, heading: if has_headings { heading.max(0.25) } else { 0.0 } }
        });
        let scored = shapes.map(|shape| (shape.zoom(counts), shape));
        scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).unwrap_or_default().1
    }
}

impl Arrangement {
    /// `before` is the same choice's arrangement of the field as it was. Tiles then keep their order and columns, and new
    /// ones go at the ends of their groups.
    pub fn new(field: &Field, choice: &Choice, before: Option<&Self>) -> Self {
        let (mut order, fault) = choice.filter(field).map_or_else(|fault| (Vec::new(), Some(fault)), |all| (all, None));
        let before = before.filter(|before| !before.groups.is_empty());
        let sorted = before.map_or(field.tiles.len(), |before| before.sorted);
        let settled = order.partition_point(|index| *index < sorted);
        choice.sort(field, &mut order[..settled]);
        let grouping = Grouping::new(field, choice.group.as_ref());
        let rank = |index: &usize| grouping.rank(&field.tiles[*index]);
        order.sort_by_key(rank);

        let (mut groups, mut start) = (Vec::new(), 0);
        for members in order.chunk_by(|a, b| rank(a) == rank(b)) {
            let successes = members.iter().filter(|index| field.tiles[**index].outcome == Outcome::Success).count();
            let title = grouping.title(&field.tiles[members[0]]);
            groups.push(Group { title, members: start..start + members.len(), successes, corner: Vec2::ZERO });
            start += members.len();
        }
        let planned = field.head.planned.filter(|_| choice.group.is_none() && !choice.is_filtering());
        let awaited = planned.map_or(0, |planned| planned.min(MOST_TILES).saturating_sub(order.len()));
        if groups.is_empty() && awaited > 0 {
            groups.push(Group { title: String::new(), members: 0..0, successes: 0, corner: Vec2::ZERO });
        }
        let counts: Vec<_> = groups.iter().map(|group| group.members.len() + awaited).collect();
        let best = Shape::best(&counts, groups.iter().any(|group| !group.title.is_empty()));
        let kept = before.map(|before| before.shape).filter(|own| own.zoom(&counts) * PATIENCE > best.zoom(&counts));
        let shape = kept.unwrap_or(best);
        let size = shape.lay_out(&counts, |group, corner| groups[group].corner = corner);

        let mut positions = vec![None; field.tiles.len()];
        (0..).zip(&order).for_each(|(position, index)| positions[*index] = Some(position));
        let unsorted = if choice.is_sorting() { order.len() - settled } else { 0 };
        Self { order, groups, awaited, unsorted, size, fault, shape, positions, sorted }
    }

    /// Of a group.
    pub fn columns(&self) -> usize {
        self.shape.columns
    }

    /// The height that is free above each group.
    pub fn heading(&self) -> f32 {
        self.shape.heading
    }

    pub fn position_of(&self, index: usize) -> Option<usize> {
        self.positions.get(index)?.map(|position| position as usize)
    }

    /// The corner of a tile, if it is shown.
    pub fn place_of(&self, index: usize) -> Option<Vec2> {
        let position = self.position_of(index)?;
        let group = &self.groups[self.groups.partition_point(|group| group.members.end <= position)];
        let within = position - group.members.start;
        Some(group.corner + Vec2::new((within % self.columns()) as f32, (within / self.columns()) as f32))
    }

    /// The places that reach into a rectangle, row by row, each with its tile's index unless that is awaited.
    /// It costs what it gives, and a little for each group.
    pub fn within(&self, min: Vec2, max: Vec2) -> impl Iterator<Item = (Vec2, Option<usize>)> {
        self.groups.iter().flat_map(move |group| {
            let (columns, count) = (self.columns(), group.members.len() + self.awaited);
            let [from, to] = [min - group.corner, max - group.corner + 1.0].map(|at| at.as_usizevec2());
            let across = from.x..to.x.min(columns);
            let rows = from.y..if across.is_empty() { 0 } else { to.y.min(count.div_ceil(columns)) };
            let cells = rows.flat_map(move |row| across.clone().map(move |column| (column, row)));
            cells.filter(move |(column, row)| row * columns + column < count).map(move |(column, row)| {
                let index = self.order[group.members.clone()].get(row * columns + column);
                (group.corner + Vec2::new(column as f32, row as f32), index.copied())
            })
        })
    }

    pub fn tile_at(&self, point: Vec2) -> Option<usize> {
        self.within(point, point).find_map(|(_, index)| index)
    }
}
