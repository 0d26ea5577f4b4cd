//! Where new things go: in a row along +X, clear of what is there. Agents' boards fill a grid.

use std::ops::RangeInclusive;

use canvas_model::{Board, BoardLayout, Bounds, METRES_PER_POINT, PlacedBoard, Placement, TODAY, World};
use glam::{DQuat, DVec3, Vec2};

/// A board leans back like a lectern, square to the camera that first shows it.
const LEAN: f64 = canvas_model::OVERVIEW_PITCH;
const SMALLEST_GAP: f64 = 0.5;

/// The room for one agent's board, across and in depth, in metres.
const PLOT: (f64, f64) = (4.4, 8.0);
/// The grid starts beyond a board that covers more plots than this.
const MOST_PLOTS: i64 = 256;
/// What a card adds to its board's height, in points, where laying the board out would cost too much.
const CARD_HEIGHT: f32 = 160.0;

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

/// For a board that follows no world, and stands about where a world would.
pub(crate) fn at_scale(occupied: Option<Bounds>, board: &Board, scale: f64) -> Placement {
    let size = BoardLayout::rough_size(board).as_dvec2() * METRES_PER_POINT * scale;
    let x = occupied.map_or(0.0, |occupied| occupied.max.x + size.x * 0.2 + size.x / 2.0);
    Placement {
        position: DVec3::new(x, 0.0, size.y * LEAN.sin() / 2.0),
        rotation: DQuat::from_rotation_x(-LEAN),
        scale,
    }
}

/// At the right of `neighbour`, or else in front of it or behind it, if one of those is clear of `others`.
pub(crate) fn near(neighbour: Bounds, others: &[Bounds], world: &World) -> Option<Placement> {
    let room = room_of(&World { placement: Placement::default(), ..world.clone() });
    let reach = (neighbour.size() + room.size()) / 2.0 + 2.0 * SMALLEST_GAP;
    let place = |offset: DVec3| (neighbour.center() + offset - room.center()).with_y(0.0);
    let is_clear = |position: &DVec3| {
        let shared = |other: &Bounds| (room.max + *position).min(other.max) - (room.min + *position).max(other.min);
        others.iter().map(shared).all(|shared| shared.x <= 0.0 || shared.z <= 0.0)
    };
    let position =
        [DVec3::X * reach.x, DVec3::Z * reach.z, DVec3::NEG_Z * reach.z].map(place).into_iter().find(is_clear)?;
    Some(Placement { position, ..Default::default() })
}

fn half_width(columns: u32, scale: f64) -> f64 {
    f64::from(BoardLayout::width(columns)) * METRES_PER_POINT * scale / 2.0
}

fn column_at(x: f64) -> i64 {
    (x / PLOT.0).round() as i64
}

/// The columns and rows of the plots that a board covers. One that a person placed may lie any way, across several.
fn plots_of(placed: &PlacedBoard) -> [RangeInclusive<i64>; 2] {
    let Placement { position, scale, .. } = placed.placement;
    if !placed.placed_by_person {
        let (half, row) = (half_width(placed.board.columns, scale), (-position.z / PLOT.1).round() as i64);
        return [column_at(position.x - half)..=column_at(position.x + half), row..=row];
    }
    let cards = placed.board.components.len() + placed.guests.len();
    let size = Vec2::new(BoardLayout::width(placed.board.columns), CARD_HEIGHT * (cards + 1) as f32);
    let Bounds { min, max } = placed.canvas_bounds(size);
    let row_at = |z: f64| ((SMALLEST_GAP - z) / PLOT.1).floor() as i64;
    [column_at(min.x)..=column_at(max.x), row_at(max.z)..=row_at(min.z)]
}

/// The first free plot to the right of `worlds` and their boards, in a grid that stays about as wide as it is deep.
/// Boards grow up their slope, so those in different rows never cross.
pub(crate) fn in_grid<'a>(worlds: Option<Bounds>, boards: impl Iterator<Item = &'a PlacedBoard>) -> Placement {
    let (mut occupied, mut taken) = (worlds, Vec::with_capacity(boards.size_hint().0));
    for placed in boards {
        let [columns, rows] = plots_of(placed);
        let count = (columns.end() - columns.start() + 1).saturating_mul(rows.end() - rows.start() + 1);
        if count <= MOST_PLOTS && (placed.agent.is_some() || placed.placed_by_person || placed.board.id == TODAY) {
            rows.for_each(|row| taken.extend(columns.clone().map(|column| (column, row))));
        } else {
            occupied = occupied.into_iter().chain([room_of_board(placed)]).reduce(Bounds::union);
        }
    }
    let first = occupied.map_or(0, |occupied| column_at(occupied.max.x + SMALLEST_GAP) + 1);
    let (column, row) = first_free(taken.iter().map(|(column, row)| (column - first, *row)));
    let position = DVec3::new((first + column) as f64 * PLOT.0, 0.0, -row as f64 * PLOT.1);
    Placement { position, rotation: DQuat::from_rotation_x(-LEAN), scale: 1.0 }
}

/// Plots are given out in shells, each of which adds three columns and then a row.
fn first_free(taken: impl ExactSizeIterator<Item = (i64, i64)>) -> (i64, i64) {
    let mut is_free = vec![true; taken.len() + 1];
    let reach = is_free.len() as i64;
    for (column, row) in taken.filter(|(column, row)| (0..reach).contains(column) && (0..reach).contains(row)) {
        let shell = row.max(column / 3);
        let rank = 3 * shell * shell + 3 * row + if row < shell { column - 3 * shell } else { column };
        is_free.get_mut(rank as usize).into_iter().for_each(|is_free| *is_free = false);
    }
    let rank = is_free.iter().position(|is_free| *is_free).unwrap_or(0) as i64;
    let shell = (rank / 3).isqrt();
    let within = rank - 3 * shell * shell;
    if within < 3 * shell { (3 * shell + within % 3, within / 3) } else { (within - 3 * shell, shell) }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(placement: Placement, by_person: bool) -> PlacedBoard {
        let board = Board { columns: 12, components: vec![Default::default(); 6], ..Default::default() };
        PlacedBoard { board, placement, agent: Some("a".into()), placed_by_person: by_person, ..Default::default() }
    }

    #[test]
    fn plots_fill_a_block_and_a_gap_is_used_again() {
        let mut taken = Vec::new();
        (0..300).for_each(|_| taken.push(first_free(taken.iter().copied())));
        assert!((0..30).all(|column| (0..10).all(|row| taken.contains(&(column, row)))));
        let gap = taken.remove(100);
        assert_eq!(first_free(taken.into_iter()), gap);
    }

    #[test]
    fn a_new_board_keeps_clear_of_those_that_a_person_placed() {
        for (x, z, yaw, scale) in
            [(2.0, -5.0, 0.0, 1.0), (6.0, 3.0, 1.2, 3.0), (0.0, -3.9, 3.0, 0.5), (9.0, 9.0, 0.0, 90.0)]
        {
            let rotation = DQuat::from_rotation_y(yaw) * DQuat::from_rotation_x(-LEAN);
            let mut boards = vec![standing(Placement { position: DVec3::new(x, 0.0, z), rotation, scale }, true)];
            (0..30).for_each(|_| boards.push(standing(in_grid(None, boards.iter()), false)));
            let theirs = room_of_board(&boards[0]);
            for new in boards[1..].iter().map(room_of_board) {
                let shared = new.max.min(theirs.max) - new.min.max(theirs.min);
                assert!(shared.x < 0.0 || shared.z < 0.0, "{new:?} is on {theirs:?}");
            }
        }
    }
}
