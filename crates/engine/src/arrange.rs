//! Where new things go: in a row along +X, clear of what is there. Agents' boards fill a grid.

use std::collections::HashSet;

use canvas_model::{Board, BoardLayout, Bounds, METRES_PER_POINT, PlacedBoard, Placement, World};
use glam::{DQuat, DVec3};

/// A board leans back like a lectern, square to the camera that first shows it.
const LEAN: f64 = canvas_model::OVERVIEW_PITCH;
const SMALLEST_GAP: f64 = 0.5;

/// The room for one agent's board, across and in depth, in metres.
const PLOT: (f64, f64) = (4.4, 8.0);
/// A board that covers more plots across than this is taken to cover only these.
const WIDEST: i64 = 256;

/// The space that is kept for a world whose extent is not known.
fn room_at(placement: Placement) -> Bounds {
    let half = DVec3::new(5.0, 0.0, 5.0);
    Bounds { min: placement.position - half, max: placement.position + half }
}

pub(crate) fn room_of(world: &World) -> Bounds {
    world.footprint().unwrap_or(room_at(world.placement))
}

pub(crate) fn room_of_board(placed: &PlacedBoard) -> Bounds {
    placed.canvas_bounds(BoardLayout::rough_size(&placed.board))
}

/// Around all of these, or nothing if there are none.
pub(crate) fn occupied<'a>(
    worlds: impl IntoIterator<Item = &'a World>,
    boards: impl IntoIterator<Item = &'a PlacedBoard>,
) -> Option<Bounds> {
    worlds.into_iter().map(room_of).chain(boards.into_iter().map(room_of_board)).reduce(Bounds::union)
}

/// A place for something that covers `footprint` when it stands at the origin.
pub(crate) fn after(occupied: Option<Bounds>, footprint: Option<Bounds>) -> Placement {
    let footprint = footprint.unwrap_or(room_at(Placement::default()));
    let gap = (footprint.size().x * 0.3).max(SMALLEST_GAP);
    let x = occupied.map_or(0.0, |occupied| occupied.max.x + gap - footprint.min.x);
    Placement { position: DVec3::X * x, ..Default::default() }
}

/// A board that follows a world is sized to it, and stands at its side.
pub(crate) fn board(occupied: Option<Bounds>, world: Option<Bounds>, board: &Board) -> Placement {
    let size = BoardLayout::rough_size(board).as_dvec2() * METRES_PER_POINT;
    let scale = world.map_or(1.0, |world| (world.size().x.max(world.size().z) * 0.7 / size.y).clamp(0.25, 1e4));
    let gap = (size.x * scale * 0.11).max(SMALLEST_GAP / 2.0);
    let x = occupied.map_or(0.0, |occupied| occupied.max.x + gap + size.x * scale / 2.0);
    let z = world.map_or(0.0, |world| world.center().z + size.y * scale * 0.48);
    Placement { position: DVec3::new(x, 0.0, z), rotation: DQuat::from_rotation_x(-LEAN), scale }
}

fn half_width(columns: u32, scale: f64) -> f64 {
    f64::from(BoardLayout::width(columns)) * METRES_PER_POINT * scale / 2.0
}

/// The first free plot to the right of `occupied`, in a grid that stays about as wide as it is deep.
/// Boards grow up their slope, so those in different rows never cross.
pub(crate) fn in_grid(occupied: Option<Bounds>, boards: &[&PlacedBoard]) -> Placement {
    let column = |x: f64| (x / PLOT.0).round() as i64;
    let covered = |placed: &&PlacedBoard| {
        let (at, half) = (placed.placement.position, half_width(placed.board.columns, placed.placement.scale));
        let (first, row) = (column(at.x - half), (-at.z / PLOT.1).round() as i64);
        (first..=column(at.x + half).min(first + WIDEST)).map(move |column| (column, row))
    };
    let taken: HashSet<_> = boards.iter().flat_map(covered).collect();
    let first = occupied.map_or(0, |occupied| column(occupied.max.x + SMALLEST_GAP) + 1);
    let block = |rows: i64| (0..rows).flat_map(move |row| (first..first + 3 * rows).map(move |column| (column, row)));
    let (column, row) = (1..).flat_map(block).find(|plot| !taken.contains(plot)).unwrap_or_default();
    let position = DVec3::new(column as f64 * PLOT.0, 0.0, -row as f64 * PLOT.1);
    Placement { position, rotation: DQuat::from_rotation_x(-LEAN), scale: 1.0 }
}

pub(crate) fn beside_board(other: &PlacedBoard, columns: u32, scale: f64) -> Placement {
    let Placement { position, rotation, scale: theirs } = other.placement;
    let distance = half_width(other.board.columns, theirs) + half_width(columns, scale) + SMALLEST_GAP * scale * 0.5;
    Placement { position: position + rotation * DVec3::X * distance, rotation, scale }
}

/// Past whatever boards stand there already. Without a `scale`, it is sized to the world.
pub(crate) fn beside_world<'a>(
    world: &World,
    others: impl Iterator<Item = &'a PlacedBoard>,
    columns: u32,
    scale: Option<f64>,
) -> Placement {
    let bounds = room_of(world);
    let scale =
        scale.unwrap_or((bounds.size().x.max(bounds.size().z) * 0.4 / half_width(columns, 1.0)).clamp(0.25, 1e4));
    let (half, gap) = (half_width(columns, scale), SMALLEST_GAP * scale * 0.5);
    let rough = others.map(room_of_board);
    let mut in_the_way: Vec<_> =
        rough.filter(|other| other.min.z < bounds.max.z && other.max.z > bounds.min.z).collect();
    in_the_way.sort_by(|a, b| a.min.x.total_cmp(&b.min.x));
    let pass = |left: f64, other: &Bounds| {
        if other.min.x < left + 2.0 * half + gap { left.max(other.max.x + gap) } else { left }
    };
    let left = in_the_way.iter().fold(bounds.max.x + gap, pass);
    Placement { position: DVec3::new(left + half, 0.0, bounds.max.z), rotation: DQuat::from_rotation_x(-LEAN), scale }
}
