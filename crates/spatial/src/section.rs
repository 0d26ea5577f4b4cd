//! Cutting a building open: where its storeys are, and the faces that a level cut exposes.

use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

use crate::surface::Surface;

/// The least height of a room, and the height at which one is cut, in metres.
const HEADROOM: f64 = 2.0;
pub const CUT_ABOVE_FLOOR: f64 = 1.6;
const TALLEST_ROOM: f64 = 8.0;
const TALLEST_BUILDING: f64 = 200.0;
const SLICE: f64 = 0.1;
/// A cut through more triangles than this is left open.
const MOST_EDGES: usize = 8_000;

fn upright_triangles<'a>(surface: &'a Surface, upright: &'a DAffine3) -> impl Iterator<Item = [DVec3; 3]> + 'a {
    surface.triangles.iter().map(|corners| corners.map(|p| upright.transform_point3(surface.origin + p.as_dvec3())))
}

/// The heights of the floors that have walls around them and a ceiling over them, lowest first. `upright` makes the surface Y-up.
pub fn covered_floors(surface: &Surface, upright: &DAffine3) -> Vec<f64> {
    let Some(bounds) = surface.bounds.map(|bounds| bounds.transformed(upright)) else { return Vec::new() };
    let size = bounds.size();
    if size.y > TALLEST_BUILDING || size.x.min(size.z) < HEADROOM {
        return Vec::new();
    }
    // Level area in each slice of height: facing up, and facing down.
    let mut areas = vec![[0.0; 2]; (size.y / SLICE) as usize + 1];
    let mut walls = 0.0;
    for [a, b, c] in upright_triangles(surface, upright) {
        let normal = (b - a).cross(c - a);
        if normal.y.abs() < 0.3 * normal.length() {
            walls += normal.length() / 2.0;
        }
        if normal.y.abs() > 0.9 * normal.length() {
            let slice = (((a.y - bounds.min.y) / SLICE) as usize).min(areas.len() - 1);
            areas[slice][usize::from(normal.y < 0.0)] += normal.y.abs() / 2.0;
        }
    }
    if walls < (size.x + size.z) * HEADROOM {
        return Vec::new();
    }
    let is_wide = |slice: usize, side: usize| {
        areas[slice.saturating_sub(1)..=slice].iter().map(|area| area[side]).sum::<f64>() > 0.2 * size.x * size.z
    };
    let mut floors: Vec<f64> = Vec::new();
    for slice in (0..areas.len()).filter(|&slice| is_wide(slice, 0)) {
        let height = bounds.min.y + (slice as f64 + 0.5) * SLICE;
        let ceilings = slice + (HEADROOM / SLICE) as usize..areas.len().min(slice + (TALLEST_ROOM / SLICE) as usize);
        let covered = ceilings.into_iter().any(|above| is_wide(above, 1));
        if covered && floors.last().is_none_or(|last| height - last > HEADROOM) {
            floors.push(height);
        }
    }
    floors
}

/// Triangles, in the upright frame, that close the solids cut at `height`. Open surfaces give none.
pub fn caps(surface: &Surface, upright: &DAffine3, height: f64) -> Vec<[DVec3; 3]> {
    let edges: Vec<_> = upright_triangles(surface, upright).filter_map(|corners| crossing(corners, height)).collect();
    if surface.faces_inwards || edges.len() > MOST_EDGES {
        return Vec::new();
    }
    let mut levels: Vec<f64> = edges.iter().flat_map(|(from, to)| [from.y, to.y]).collect();
    levels.sort_by(f64::total_cmp);
    levels.dedup_by(|a, b| *a - *b < 1e-4);

    // Between two levels no edge ends, so the inside is a row of trapezoids.
    let mut triangles = Vec::new();
    for strip in levels.windows(2) {
        let middle = (strip[0] + strip[1]) / 2.0;
        let x = |(from, to): &(DVec2, DVec2), z: f64| {
            from.x + (to.x - from.x) * ((z - from.y) / (to.y - from.y)).clamp(0.0, 1.0)
        };
        let turn = |(from, to): &(DVec2, DVec2)| if to.y > from.y { 1 } else { -1 };
        let mut crossed: Vec<_> = edges.iter().filter(|(from, to)| (from.y < middle) != (to.y < middle)).collect();
        if crossed.iter().copied().map(turn).sum::<i32>() != 0 {
            continue;
        }
        crossed.sort_by(|a, b| x(a, middle).total_cmp(&x(b, middle)));
        let (mut winding, mut left) = (0, None);
        for edge in crossed {
            winding += turn(edge);
            if winding > 0 {
                left.get_or_insert(edge);
            } else if let Some(left) = left.take() {
                let corner = |edge, z| DVec3::new(x(edge, z), height, z);
                let quad =
                    [corner(left, strip[0]), corner(left, strip[1]), corner(edge, strip[1]), corner(edge, strip[0])];
                triangles.extend([[quad[0], quad[1], quad[2]], [quad[0], quad[2], quad[3]]]);
            }
        }
    }
    triangles
}

/// Where a triangle crosses `height`, in X and Z. An edge that runs towards +Z has its solid on the +X side.
fn crossing(corners: [DVec3; 3], height: f64) -> Option<(DVec2, DVec2)> {
    let through = |rising: bool| {
        let mut sides = (0..3).map(|side| (corners[side], corners[(side + 1) % 3]));
        let (a, b) = sides.find(|(a, b)| (a.y < height) == rising && (b.y < height) != rising)?;
        Some(a.lerp(b, (height - a.y) / (b.y - a.y)).xz())
    };
    Some((through(false)?, through(true)?))
}

#[cfg(test)]
mod tests {
    use canvas_model::{Bounds, Mesh, MeshPart};

    use super::*;
    use crate::ray::Ray;

    fn solids(boxes: &[([f64; 3], [f64; 3])]) -> Surface {
        let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
        let parts = boxes.iter().map(|&(min, max)| MeshPart {
            positions: Bounds { min: min.into(), max: max.into() }.corners().iter().map(|p| p.as_vec3()).collect(),
            triangles: faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect(),
            ..Default::default()
        });
        Surface::new(&Mesh { parts: parts.collect(), ..Default::default() })
    }

    #[test]
    fn overlapping_walls_are_capped_once() {
        let walls = solids(&[([0.0, 0.0, 0.0], [4.0, 3.0, 0.5]), ([1.0, 0.0, -2.0], [1.5, 3.0, 2.0])]);
        let caps = caps(&walls, &DAffine3::IDENTITY, 1.0);
        let area: f64 = caps.iter().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).sum();
        assert!((area - (2.0 + 2.0 - 0.25)).abs() < 1e-6, "{area}");
    }

    #[test]
    fn a_roof_is_no_floor_and_a_pick_passes_the_cut() {
        let slab = |top: f64| ([0.0, top - 0.2, 0.0], [8.0, top, 6.0]);
        let shelves = solids(&[slab(0.0), slab(3.0), slab(6.0)]);
        assert!(covered_floors(&shelves, &DAffine3::IDENTITY).is_empty());
        let house = solids(&[slab(0.0), slab(3.0), slab(6.0), ([0.0, 0.0, 5.8], [8.0, 6.0, 6.0])]);
        let floors = covered_floors(&house, &DAffine3::IDENTITY);
        assert!(floors.len() == 2 && floors[0].abs() < 0.11 && (floors[1] - 3.0).abs() < 0.11, "{floors:?}");
        assert!(covered_floors(&solids(&[([0.0; 3], [3.0; 3])]), &DAffine3::IDENTITY).is_empty());

        let ray = Ray { origin: DVec3::new(1.0, 10.0, 2.0), direction: DVec3::NEG_Y, width: (0.0, 0.0) };
        assert_eq!(house.pick(&ray, |point, front| front && point.y < 4.8).map(|hit| hit.0), Some(7.0));
    }
}
