//! Each room's planks or tiles, and its ceiling.

use fastrand::Rng;
use glam::Vec3;

use super::{
    description::{Area, CEILING, Description},
    palette::Palette,
    solids::{Finish, GRAIN, Solids, stops},
};

const PLANK_WIDTH: f32 = 0.18;
/// Planks end on one grid, so that their vertices meet those of the next row.
const PLANK_STEP: f32 = 0.36;
const GROUT: f32 = 0.012;

pub fn build(plan: &Description, palette: &Palette, rng: &mut Rng, solids: &mut Solids) {
    for room in &plan.rooms {
        let (area, color) = (room.inside(), palette.get(&room.floor));
        match room.tiles {
            Some(side) => lay_tiles(area, side, color, rng, solids),
            None => lay_planks(area, color, rng, solids),
        }
        let [xs, zs] = [0, 1].map(|axis| stops(area.min[axis], area.max[axis], 1.6 * GRAIN));
        solids.sheet(&xs, &zs, Finish::solid(palette.get("ceiling")), |x, z| (Vec3::new(x, CEILING, z), Vec3::NEG_Y));
    }
}

fn lay(xs: &[f32], zs: &[f32], color: Vec3, solids: &mut Solids) {
    solids.sheet(zs, xs, Finish::solid(color), |z, x| (Vec3::new(x, 0.0, z), Vec3::Y));
}

fn lay_planks(area: Area, color: Vec3, rng: &mut Rng, solids: &mut Solids) {
    let xs = stops(area.min.x, area.max.x, PLANK_STEP);
    for row in stops(area.min.y, area.max.y, PLANK_WIDTH).windows(2) {
        let (mut start, mut length) = (0, rng.u8(1..=6));
        while start < xs.len() - 1 {
            let end = (start + usize::from(length)).min(xs.len() - 1);
            // Darker boards are also warmer, as wood is.
            lay(&xs[start..=end], row, color * (1.0 + (rng.f32() - 0.5) * Vec3::new(0.2, 0.25, 0.32)), solids);
            (start, length) = (end, rng.u8(4..=7));
        }
    }
}

fn lay_tiles(area: Area, side: f32, color: Vec3, rng: &mut Rng, solids: &mut Solids) {
    let [xs, zs] = [0, 1].map(|axis| {
        let joints = stops(area.min[axis], area.max[axis], side);
        let edges = joints[1..joints.len() - 1].iter().flat_map(|joint| [joint - GROUT / 2.0, joint + GROUT / 2.0]);
        [area.min[axis]].into_iter().chain(edges).chain([area.max[axis]]).collect::<Vec<_>>()
    });
    for (row, strip) in zs.windows(2).enumerate() {
        if row % 2 == 1 {
            lay(&xs, strip, color * 0.72, solids);
            continue;
        }
        for (column, span) in xs.windows(2).enumerate() {
            lay(span, strip, color * if column % 2 == 1 { 0.72 } else { 0.94 + 0.12 * rng.f32() }, solids);
        }
    }
}
