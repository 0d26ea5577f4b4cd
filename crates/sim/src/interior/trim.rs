//! Skirting boards, door frames and windows.

use glam::{Affine3A, Quat, Vec2, Vec3};

use super::{
    description::{Description, LINTEL, Opening, Room, WALL},
    palette::Palette,
    solids::{Finish, Solids},
};

const SKIRTING_HEIGHT: f32 = 0.1;
const SKIRTING_DEPTH: f32 = 0.016;
const FRAME: f32 = 0.045;
/// Frames stand this far out from each face of the wall.
const PROUD: f32 = 0.02;
const PANE_WIDTH: f32 = 0.75;

pub fn build(plan: &Description, palette: &Palette, solids: &mut Solids) {
    let trim = Finish::slight(palette.get("trim"));
    plan.rooms.iter().for_each(|room| skirt(plan, room, trim, solids));
    plan.openings().for_each(|opening| line(frame_of(plan, opening), opening, trim, solids));
    plan.windows.iter().for_each(|window| glaze(frame_of(plan, window), window, palette, solids));
}

/// On the floor below the opening's middle, with X along the wall.
fn frame_of(plan: &Description, opening: &Opening) -> Affine3A {
    let along = plan.along(opening).unwrap_or(Vec2::X);
    Affine3A::from_rotation_translation(
        Quat::from_rotation_y(along.to_angle()),
        Vec3::new(opening.at.x, 0.0, opening.at.y),
    )
}

fn line(frame: Affine3A, opening: &Opening, finish: Finish, solids: &mut Solids) {
    let (half, depth) = (opening.width / 2.0, WALL / 2.0 + PROUD);
    for left in [-half, half - FRAME] {
        solids.between(
            frame,
            Vec3::new(left, opening.sill, -depth),
            Vec3::new(left + FRAME, LINTEL - FRAME, depth),
            finish,
        );
    }
    solids.between(frame, Vec3::new(-half, LINTEL - FRAME, -depth), Vec3::new(half, LINTEL, depth), finish);
}

fn glaze(frame: Affine3A, window: &Opening, palette: &Palette, solids: &mut Solids) {
    let trim = Finish::slight(palette.get("trim"));
    let (half, bottom, top) = (window.width / 2.0 - FRAME, window.sill + FRAME, LINTEL - FRAME);
    let ledge = WALL / 2.0 + 2.0 * PROUD;
    solids.between(frame, Vec3::new(-half, window.sill, -ledge), Vec3::new(half, bottom, ledge), trim);
    let panes = (window.width / PANE_WIDTH).round().max(2.0);
    for bar in 1..panes as u32 {
        let x = half * (2.0 * bar as f32 / panes - 1.0);
        solids.between(frame, Vec3::new(x - 0.022, bottom, -0.03), Vec3::new(x + 0.022, top, 0.03), trim);
    }
    // The pane reaches into the frame, so that no ray slips past its edge.
    let (half, bottom, top) = (half + 0.004, bottom - 0.004, top + 0.004);
    let first = solids.vertices.len();
    solids.between(
        frame,
        Vec3::new(-half, bottom, -0.008),
        Vec3::new(half, top, 0.008),
        Finish { glows: true, ..trim },
    );
    for vertex in &mut solids.vertices[first..] {
        vertex.finish.color =
            palette.get("horizon").lerp(palette.get("sky"), vertex.position.y / LINTEL * 1.6 - 0.6).max(Vec3::ZERO);
    }
}

fn skirt(plan: &Description, room: &Room, finish: Finish, solids: &mut Solids) {
    let inside = room.inside();
    for (along, across) in [(0, 1), (1, 0)] {
        // Boards along Z stop short of those along X.
        let inset = along as f32 * SKIRTING_DEPTH;
        for near in [inside.min[across], inside.max[across] - SKIRTING_DEPTH] {
            let is_here = |opening: &&Opening| {
                let in_wall = room.wall_with(opening) == Some(Vec2::AXES[along]);
                in_wall && opening.sill < SKIRTING_HEIGHT && (opening.at[across] - near).abs() < WALL
            };
            let gaps = plan
                .openings()
                .filter(is_here)
                .flat_map(|gap| [-0.5, 0.5].map(|side| gap.at[along] + side * gap.width));
            let mut ends: Vec<f32> = gaps.chain([inside.min[along] + inset, inside.max[along] - inset]).collect();
            ends.sort_by(f32::total_cmp);
            for board in ends.chunks_exact(2).filter(|board| board[1] - board[0] > 0.02) {
                let corner = |length: f32, y: f32, depth: f32| {
                    Vec3::AXES[2 * along] * length + Vec3::Y * y + Vec3::AXES[2 * across] * depth
                };
                let far = corner(board[1], SKIRTING_HEIGHT, near + SKIRTING_DEPTH);
                solids.between(Affine3A::IDENTITY, corner(board[0], 0.0, near), far, finish);
            }
        }
    }
}
