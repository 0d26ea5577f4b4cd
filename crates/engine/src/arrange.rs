//! Where new things go: in a row along +X, clear of what is there.

use canvas_model::{Board, Bounds, METRES_PER_POINT, Placement};
use glam::{DQuat, DVec3};

/// A board leans back like a lectern, square to the camera that first shows it.
const LEAN: f64 = canvas_model::OVERVIEW_PITCH;
const SMALLEST_GAP: f64 = 0.5;

/// The space that is kept for a world whose extent is not known.
pub(crate) fn room_at(placement: Placement) -> Bounds {
    let half = DVec3::new(5.0, 0.0, 5.0);
    Bounds { min: placement.position - half, max: placement.position + half }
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
    let size = board.layout().size.as_dvec2() * METRES_PER_POINT;
    let scale = world.map_or(1.0, |world| (world.size().x.max(world.size().z) * 0.7 / size.y).clamp(0.25, 1e4));
    let gap = (size.x * scale * 0.11).max(SMALLEST_GAP / 2.0);
    let x = occupied.map_or(0.0, |occupied| occupied.max.x + gap + size.x * scale / 2.0);
    let z = world.map_or(0.0, |world| world.center().z + size.y * scale * 0.48);
    Placement { position: DVec3::new(x, 0.0, z), rotation: DQuat::from_rotation_x(-LEAN), scale }
}
