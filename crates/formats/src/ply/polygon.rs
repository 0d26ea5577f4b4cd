//! Cuts a polygon into triangles that keep its winding.

use glam::DVec3;

/// Ear clipping takes cubic time at worst, so larger polygons are taken to be convex.
const MOST_CLIPPED_CORNERS: usize = 128;

pub fn triangulate(corners: &[u32], positions: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    if !(4..=MOST_CLIPPED_CORNERS).contains(&corners.len()) {
        return triangles.extend(fan(corners));
    }
    let area = |ids: [u32; 3]| {
        let [a, b, c] = ids.map(|id| positions[id as usize]);
        (b - a).cross(c - a)
    };
    let normal: DVec3 = fan(corners).map(area).sum();
    let turn = |ids: [u32; 3]| area(ids).dot(normal);
    if fan(corners).all(|ids| turn(ids) >= 0.0) {
        return triangles.extend(fan(corners));
    }

    let mut ring = corners.to_vec();
    while ring.len() > 3 {
        let around = |at: usize| [at + ring.len() - 1, at, at + 1].map(|index| ring[index % ring.len()]);
        let is_ear = |[a, b, c]: [u32; 3]| {
            let covers = |id: u32| [[a, b, id], [b, c, id], [c, a, id]].into_iter().all(|ids| turn(ids) >= 0.0);
            turn([a, b, c]) > 0.0 && !ring.iter().any(|id| ![a, b, c].contains(id) && covers(*id))
        };
        let Some(ear) = (0..ring.len()).find(|at| is_ear(around(*at))) else { break };
        triangles.push(around(ear));
        ring.remove(ear);
    }
    triangles.extend(fan(&ring));
}

fn fan(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    corners.windows(3).map(|ids| [corners[0], ids[1], ids[2]])
}
