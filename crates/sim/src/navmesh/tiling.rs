//! Turns outlines into convex polygons that know their neighbours.
//!
//! rerecast's own step fails the whole scene at an outline that crosses itself, and misjudges cuts of over 12.8 m.

use std::collections::HashMap;

use glam::{U16Vec3, Vec3Swizzles};
use rerecast::{ContourSet, PolygonNavmesh};

use super::contours::{around, bend, edges, join_holes, triangulate};

/// Corners at one place are one vertex if they are no more cells than this apart in height.
const WELD_HEIGHT: u16 = 2;
const NONE: u16 = PolygonNavmesh::NO_INDEX;

/// Fills what the detail mesh and the queries read: vertices, polygons, neighbours and regions.
pub fn tile(mut set: ContourSet, max_corners: u16) -> Result<PolygonNavmesh, String> {
    join_holes(&mut set.contours);
    let count: usize = set.contours.iter().map(|contour| contour.vertices.len()).sum();
    if count >= NONE.into() {
        return Err(format!("its outlines have {count} corners; the limit is {}", NONE - 1));
    }
    let (mut vertices, mut polygons, mut regions) = (Vec::<U16Vec3>::new(), Vec::new(), Vec::new());
    let mut columns = HashMap::<_, Vec<u16>>::new();
    for contour in &set.contours {
        let weld = contour.vertices.iter().map(|&(corner, _)| {
            let column = columns.entry(corner.xz()).or_default();
            let known = column.iter().rfind(|&&id| vertices[usize::from(id)].y.abs_diff(corner.y) <= WELD_HEIGHT);
            known.copied().unwrap_or_else(|| {
                column.push(vertices.len() as u16);
                vertices.push(corner);
                vertices.len() as u16 - 1
            })
        });
        let ids: Vec<_> = weld.collect();
        let triangles = triangulate(contour).iter().map(|corners| corners.map(|index| ids[index]).to_vec()).collect();
        polygons.extend(merge(triangles, &vertices, max_corners.into()));
        regions.resize(polygons.len(), contour.region);
    }
    let padded = |rows: &[Vec<u16>]| {
        rows.iter().flat_map(|row| (0..max_corners.into()).map(|slot| *row.get(slot).unwrap_or(&NONE))).collect()
    };
    Ok(PolygonNavmesh {
        vertices,
        polygons: padded(&polygons),
        polygon_neighbors: padded(&neighbours(&polygons)),
        regions,
        max_vertices_per_polygon: max_corners,
        aabb: set.aabb,
        cell_size: set.cell_size,
        cell_height: set.cell_height,
        max_edge_error: set.max_error,
        ..PolygonNavmesh::default()
    })
}

/// Removes shared edges, the longest first, for as long as the polygons stay convex.
fn merge(mut polygons: Vec<Vec<u16>>, vertices: &[U16Vec3], max_corners: usize) -> Vec<Vec<u16>> {
    let place = |id: u16| vertices[usize::from(id)].xz().as_ivec2();
    let union = |a: &[u16], b: &[u16]| {
        if a.len() + b.len() - 2 > max_corners {
            return None;
        }
        let (in_a, in_b) = (0..a.len()).rev().find_map(|in_a| {
            let [_, from, to] = around(a, in_a);
            Some((in_a, edges(b).position(|edge| edge == [to, from] || edge == [from, to])?))
        })?;
        let rest = |ring: &[u16], edge: usize| (1..ring.len()).map(|n| ring[(edge + n) % ring.len()]).collect();
        let rests: [Vec<u16>; 2] = [rest(a, in_a), rest(b, in_b)];
        let is_convex = [(a, in_a, &rests[1]), (b, in_b, &rests[0])].iter().all(|&(ring, edge, other)| {
            let [before, joint, _] = around(ring, edge);
            bend([before, joint, other[1]].map(place)) > 0
        });
        let length = place(a[in_a]).distance_squared(place(rests[0][0]));
        (is_convex && length > 0).then(|| (length, rests.concat()))
    };
    loop {
        let pairs = (0..polygons.len()).flat_map(|a| (a + 1..polygons.len()).map(move |b| (a, b)));
        let unions = pairs.filter_map(|(a, b)| Some((a, b, union(&polygons[a], &polygons[b])?)));
        let Some((a, b, (_, merged))) = unions.min_by_key(|(_, _, (length, _))| -length) else { return polygons };
        polygons[a] = merged;
        polygons.swap_remove(b);
    }
}

/// The polygon across each edge of each polygon.
fn neighbours(polygons: &[Vec<u16>]) -> Vec<Vec<u16>> {
    let all = polygons.iter().enumerate().flat_map(|(id, ring)| edges(ring).enumerate().map(move |edge| (id, edge)));
    let mut unpaired = HashMap::<_, Vec<_>>::new();
    for (id, (slot, edge)) in all.clone().filter(|(_, (_, [from, to]))| from < to) {
        unpaired.entry(edge).or_default().push((id, slot));
    }
    let mut across: Vec<_> = polygons.iter().map(|ring| vec![NONE; ring.len()]).collect();
    for (id, (slot, [from, to])) in all {
        let twin = unpaired.get_mut(&[to, from]).and_then(|twins| twins.pop_if(|twin| twin.0 != id));
        if let Some((other, other_slot)) = twin {
            (across[id][slot], across[other][other_slot]) = (other as u16, id as u16);
        }
    }
    across
}
