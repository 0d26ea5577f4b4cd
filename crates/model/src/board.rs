use glam::{DAffine3, DVec3, Vec2};
use serde::{Deserialize, Serialize};

use crate::{Bounds, Placement, WorldId};

/// A dashboard: a titled grid of components.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Board {
    pub id: String,
    pub title: String,
    pub columns: u32,
    pub components: Vec<Component>,
}

/// One card on a board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub data: serde_json::Value,
    /// Paths of layers in the board's world. If there are any, the card shows them at the playhead.
    #[serde(default)]
    pub layers: Vec<String>,
    /// Columns and rows covered.
    pub span: [u32; 2],
}

/// A board as it stands on the canvas.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedBoard {
    pub board: Board,
    /// Places the middle of the bottom edge. The board faces +Z.
    pub placement: Placement,
    /// The world whose layers and clock its cards follow.
    pub world: Option<WorldId>,
}

/// A rectangle on a board, in points from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Slot {
    pub min: Vec2,
    pub size: Vec2,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BoardLayout {
    pub size: Vec2,
    pub header: Slot,
    /// One per component, in order.
    pub cards: Vec<Slot>,
}

pub const METRES_PER_POINT: f64 = 0.004;
const CELL: Vec2 = Vec2::new(72.0, 28.0);
const GAP: f32 = 8.0;
const MARGIN: f32 = 16.0;
const HEADER: f32 = 56.0;

impl Board {
    /// Puts each card, in order, at the highest and then leftmost place where it fits.
    pub fn layout(&self) -> BoardLayout {
        let extent = |cells: Vec2| cells * (CELL + GAP) - GAP;
        let mut filled = vec![0; self.columns.max(1) as usize];
        let mut cards = Vec::with_capacity(self.components.len());
        for component in &self.components {
            let (columns, rows) = ((component.span[0] as usize).clamp(1, filled.len()), component.span[1].max(1));
            let places = filled.windows(columns).map(|under| under.iter().copied().max().unwrap_or(0)).zip(0..);
            let (row, column): (u32, usize) = places.min().unwrap_or_default();
            filled[column..column + columns].fill(row + rows);
            cards.push(Slot {
                min: Vec2::new(MARGIN, HEADER) + Vec2::new(column as f32, row as f32) * (CELL + GAP),
                size: extent(Vec2::new(columns as f32, rows as f32)),
            });
        }
        let rows = filled.iter().copied().max().unwrap_or(0).max(1);
        let size = extent(Vec2::new(filled.len() as f32, rows as f32)) + Vec2::new(2.0 * MARGIN, HEADER + MARGIN);
        let header = Slot { min: Vec2::new(MARGIN, GAP), size: Vec2::new(size.x - 2.0 * MARGIN, HEADER - 2.0 * GAP) };
        BoardLayout { size, header, cards }
    }
}

impl PlacedBoard {
    /// From points on a board of this `size` (X right, Y down) to the canvas.
    pub fn to_canvas(&self, size: Vec2) -> DAffine3 {
        self.placement.affine()
            * DAffine3::from_scale(DVec3::new(1.0, -1.0, 1.0) * METRES_PER_POINT)
            * DAffine3::from_translation(DVec3::new(-f64::from(size.x) / 2.0, -f64::from(size.y), 0.0))
    }

    pub fn canvas_bounds(&self) -> Bounds {
        let size = self.board.layout().size;
        Bounds { min: DVec3::ZERO, max: size.as_dvec2().extend(0.0) }.transformed(&self.to_canvas(size))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_fill_the_highest_gap_and_never_overlap() {
        let card = |span| Component {
            id: String::new(),
            kind: "metric".into(),
            title: String::new(),
            data: serde_json::Value::Null,
            layers: vec![],
            span,
        };
        let components = [[2, 2], [1, 1], [1, 1], [9, 1]].map(card).into();
        let layout = Board { id: "b".into(), title: String::new(), columns: 3, components }.layout();
        let corners: Vec<_> = layout.cards.iter().map(|slot| slot.min.to_array()).collect();
        assert_eq!(corners, [[16.0, 56.0], [176.0, 56.0], [176.0, 92.0], [16.0, 128.0]]);
        assert_eq!(layout.cards[3].size.x, layout.size.x - 32.0, "a card wider than the board is narrowed");
    }
}
