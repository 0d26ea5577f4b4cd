//! Laying bodies out in rows, in the order in which they read now, about where they are now.

use canvas_model::{OVERVIEW_PITCH, Placement};
use glam::{DQuat, DVec2, DVec3, EulerRot};

use crate::{Body, Plane, Span};

/// As a share of a typical width.
const GAP: f64 = 0.06;
/// What an arc of many columns spans, seen from its centre, and the most that one column does. In radians.
const ARC: (f64, f64) = (1.9, 0.5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formation {
    /// On the ground, with no board in the way of the one behind it.
    Grid,
    Wall,
    /// A wall that curves around the viewer.
    Arc,
}

/// A body turned to face +Z, with the left, bottom and front of its room at the origin.
struct Piece {
    index: usize,
    body: Body,
    size: DVec2,
}

impl Piece {
    fn new(index: usize, mut body: Body, formation: Formation) -> Self {
        let on_ground = formation == Formation::Grid;
        let lean = match () {
            () if !body.is_board || !on_ground => 0.0,
            () if body.is_upright() => OVERVIEW_PITCH,
            () => body.lean(),
        };
        body.placement.rotation = DQuat::from_euler(EulerRot::YXZ, 0.0, -lean, 0.0);
        body.placement.position = DVec3::ZERO;
        let room = body.local.transformed(&body.placement.affine());
        let size = room.size();
        let hidden = if body.is_board { size.y / OVERVIEW_PITCH.tan() } else { 0.0 };
        let body = body.moved(-room.min.with_z(room.max.z));
        Self { index, body, size: DVec2::new(size.x, if on_ground { size.z + hidden } else { size.y }) }
    }
}

/// Row by row from the top, and each from the left.
fn reading_order(bodies: &[Body], plane: Plane) -> Vec<usize> {
    let span = |index: usize, axis| Span::of(&bodies[index..=index], axis);
    let mut order: Vec<_> = (0..bodies.len()).collect();
    order.sort_by(|a, b| span(*b, plane.up).high.total_cmp(&span(*a, plane.up).high));
    let mut rest = &mut order[..];
    while let Some(first) = rest.first().map(|first| span(*first, plane.up)) {
        let count = rest.iter().position(|other| span(*other, plane.up).high < first.low + first.length() * 0.1);
        let row;
        (row, rest) = rest.split_at_mut(count.unwrap_or(usize::MAX).clamp(1, rest.len()));
        row.sort_by(|a, b| span(*a, plane.right).middle().total_cmp(&span(*b, plane.right).middle()));
    }
    order
}

pub fn form(bodies: &[Body], formation: Formation) -> Vec<Placement> {
    let plane = Plane::of(bodies);
    let pieces: Vec<_> =
        reading_order(bodies, plane).into_iter().map(|index| Piece::new(index, bodies[index], formation)).collect();
    let count = pieces.len();
    let typical = pieces.iter().map(|piece| piece.size).sum::<DVec2>() / count.max(1) as f64;
    let wanted_aspect = if formation == Formation::Arc { 5.0 } else { 1.8 };
    let ideal = (count as f64 * wanted_aspect * typical.y / typical.x.max(1e-9)).sqrt();
    let rows = ((count as f64 / ideal.max(1.0)).round() as usize).clamp(1, count.max(1));
    let columns = if count <= 3 { count.max(1) } else { count.div_ceil(rows) };
    let gap = typical.x * GAP;
    let widest = |column| pieces.iter().skip(column).step_by(columns).map(|piece| piece.size.x).fold(0.0, f64::max);
    let widths: Vec<_> = (0..columns).map(|column| widest(column) + gap).collect();
    let tallest = |row: &[Piece]| row.iter().map(|piece| piece.size.y).fold(0.0, f64::max) + gap;
    let height = pieces.chunks(columns).map(tallest).sum::<f64>() - gap;
    let stations = stations(&widths, formation);

    let ground = Plane::ground((-plane.right.z).atan2(plane.right.x));
    let (turn, depth) = (DQuat::from_rotation_y((-plane.right.z).atan2(plane.right.x)), Span::of(bodies, ground.up));
    let origin = ground.right * Span::of(bodies, ground.right).middle() + ground.up * depth.low;
    let (mut placements, mut top) = (vec![Placement::default(); count], height);
    for row in pieces.chunks(columns) {
        for (piece, (middle, yaw)) in row.iter().zip(&stations) {
            let shift = match formation {
                Formation::Grid => DVec3::NEG_Z * (top - tallest(row) + gap),
                Formation::Wall | Formation::Arc => DVec3::Y * (top - piece.size.y),
            };
            let body = piece.body.moved(shift - DVec3::X * piece.size.x / 2.0).turned(DVec3::ZERO, *yaw).moved(*middle);
            let Placement { position, rotation, scale } = body.placement;
            placements[piece.index] =
                Placement { position: origin + turn * position, rotation: turn * rotation, scale };
        }
        top -= tallest(row);
    }
    placements
}

/// The middle of each column's foot, and its turn.
fn stations(widths: &[f64], formation: Formation) -> Vec<(DVec3, f64)> {
    let total: f64 = widths.iter().sum();
    let radius = (total / ARC.0).max(widths.iter().copied().fold(0.0, f64::max) / ARC.1);
    // On an arc each column touches the circle, and takes the angle that it hides.
    let extent = |width: &f64| if formation == Formation::Arc { 2.0 * (width / 2.0 / radius).atan() } else { *width };
    let mut left = -widths.iter().map(extent).sum::<f64>() / 2.0;
    let station = |width: &f64| {
        let at = left + extent(width) / 2.0;
        left += extent(width);
        match formation {
            Formation::Arc => (DVec3::new(at.sin(), 0.0, 1.0 - at.cos()) * radius, -at),
            Formation::Grid | Formation::Wall => (DVec3::X * at, 0.0),
        }
    };
    widths.iter().map(station).collect()
}
