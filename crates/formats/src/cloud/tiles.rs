//! Parts a wide cloud among origins near enough for f32 offsets to keep their millimetres.

use std::collections::HashMap;

use glam::{DVec3, Vec3};

/// An f32 within half of this from zero is right to a quarter of a millimetre.
const TILE_METRES: f64 = 16_384.0;
const MOST_LOSS_METRES: f64 = 0.000_25;
/// For each row's worth of points. They cover a square of 1,000 km.
const MOST_TILES: usize = 4096;

pub fn offsets(positions: impl Iterator<Item = DVec3>, origin: DVec3) -> Vec<Vec3> {
    positions.map(|position| (position - origin).as_vec3()).collect()
}

pub fn is_near(position: DVec3, origin: DVec3) -> bool {
    (position - origin).abs().max_element() <= TILE_METRES / 2.0
}

pub fn is_kept(position: DVec3, origin: DVec3) -> bool {
    let offset = position - origin;
    (offset - offset.as_vec3().as_dvec3()).abs().max_element() <= MOST_LOSS_METRES
}

/// Each tile's origin and points, in order of appearance. `home` also takes the points for which no tile is left.
pub fn split(positions: &[DVec3], home: DVec3) -> Vec<(DVec3, Vec<u32>)> {
    let (mut tiles, mut indices) = (Vec::new(), HashMap::new());
    for (position, id) in positions.iter().zip(0..) {
        let cell = ((*position - home) / TILE_METRES).round().as_i64vec3();
        let cell = if tiles.len() < MOST_TILES || indices.contains_key(&cell) { cell } else { Default::default() };
        let index = *indices.entry(cell).or_insert_with(|| {
            tiles.push((home + cell.as_dvec3() * TILE_METRES, Vec::new()));
            tiles.len() - 1
        });
        tiles[index].1.push(id);
    }
    tiles
}
