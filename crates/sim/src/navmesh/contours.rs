//! Joins each region's holes to its outline, which rerecast does not do, and cuts outlines into triangles.
//!
//! Habitat's geodesics depend on the very polygons, so every choice between equals falls as it does in Recast.

use glam::{IVec2, U16Vec3, Vec3Swizzles};
use rerecast::Contour;

type Corner = (U16Vec3, u32);

pub fn join_holes(contours: &mut [Contour]) {
    let (mut holes, outlines): (Vec<_>, Vec<_>) = (0..contours.len()).partition(|&id| is_hole(&ring(&contours[id])));
    // From left to right, so that each hole can see the outline or a hole already joined to it.
    holes.sort_by_cached_key(|&id| (contours[id].region, ring(&contours[id]).iter().map(IVec2::to_array).min()));
    let regions: Vec<_> = contours.iter().map(|contour| contour.region).collect();
    for own in holes.chunk_by(|&a, &b| regions[a] == regions[b]) {
        let Some(&outline) = outlines.iter().rfind(|&&id| regions[id] == regions[own[0]]) else { continue };
        let rings: Vec<_> = own.iter().map(|&id| ring(&contours[id])).collect();
        for (turn, &id) in own.iter().enumerate() {
            let Some((outer, inner)) = bridge(&ring(&contours[outline]), &rings, turn) else { continue };
            let hole = std::mem::take(&mut contours[id].vertices);
            let around: &mut Vec<Corner> = &mut contours[outline].vertices;
            *around = [&around[outer..], &around[..=outer], &hole[inner..], &hole[..=inner]].concat();
        }
    }
}

/// The corners of the outline and of `holes[turn]` that end the shortest clear line from the hole's leftmost corner,
/// or else from the next corner that has one.
fn bridge(outline: &[IVec2], holes: &[Vec<IVec2>], turn: usize) -> Option<(usize, usize)> {
    let hole = &holes[turn];
    let leftmost = (0..hole.len()).min_by_key(|&index| hole[index].to_array())?;
    (leftmost..hole.len()).chain(0..leftmost).find_map(|inner| {
        let from = hole[inner];
        let mut facing: Vec<_> =
            (0..outline.len()).filter(|&outer| opens_towards(around(outline, outer), from, Touch::Blocks)).collect();
        facing.sort_by_key(|&outer| outline[outer].distance_squared(from));
        // Recast overlooks the two edges at this corner.
        let overlooked = facing.get(turn).copied();
        let walls = edges(outline)
            .enumerate()
            .filter(|&(index, _)| ![Some(index), Some((index + 1) % outline.len())].contains(&overlooked));
        let walls = walls.map(|(_, edge)| edge).chain(holes[turn..].iter().flat_map(|hole| edges(hole)));
        let is_clear = |&&outer: &&usize| !walls.clone().any(|edge| meets([from, outline[outer]], edge, Touch::Blocks));
        Some((*facing.iter().find(is_clear)?, inner))
    })
}

/// Clips ears, the shortest cut first. Where an outline crosses itself and no ear is left, the rest is lost.
pub fn triangulate(contour: &Contour) -> Vec<[usize; 3]> {
    let mut ring = ring(contour);
    let mut ids: Vec<_> = (0..ring.len()).collect();
    let mut ears: Vec<_> = (0..ring.len()).map(|tip| is_ear(&ring, tip, Touch::Blocks)).collect();
    let mut triangles = Vec::new();
    while ring.len() > 3 {
        let count = ring.len();
        let tips = || (1..count).chain([0]);
        let span = |tip: usize, ahead: usize| around(&ring, tip)[0].distance_squared(ring[(tip + ahead) % count]);
        let clean = tips().filter(|&tip| ears[tip]).min_by_key(|&tip| span(tip, 1));
        let grazing = || tips().filter(|&tip| is_ear(&ring, tip, Touch::Passes)).min_by_key(|&tip| span(tip, 2));
        let Some(tip) = clean.or_else(grazing) else { return triangles };
        triangles.push(around(&ids, tip));
        ring.remove(tip);
        ids.remove(tip);
        ears.remove(tip);
        for beside in [tip + ring.len() - 1, tip].map(|index| index % ring.len()) {
            ears[beside] = is_ear(&ring, beside, Touch::Blocks);
        }
    }
    triangles.extend(<[usize; 3]>::try_from(ids));
    triangles
}

/// What becomes of a line that touches an edge without crossing it.
#[derive(Clone, Copy, PartialEq)]
enum Touch {
    Blocks,
    Passes,
}

fn is_ear(ring: &[IVec2], tip: usize, touch: Touch) -> bool {
    let [before, _, after] = around(ring, tip);
    opens_towards(around(ring, tip + ring.len() - 1), after, touch)
        && !edges(ring).any(|edge| meets([before, after], edge, touch))
}

fn ring(contour: &Contour) -> Vec<IVec2> {
    contour.vertices.iter().map(|corner| corner.0.xz().as_ivec2()).collect()
}

pub fn edges<T: Copy>(ring: &[T]) -> impl Iterator<Item = [T; 2]> + Clone {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// A corner, between the one before and the one after.
pub fn around<T: Copy>(ring: &[T], index: usize) -> [T; 3] {
    [ring.len() - 1, 0, 1].map(|offset| ring[(index + offset) % ring.len()])
}

/// Positive if the way through three points bends as an outline does at a convex corner.
pub fn bend([a, b, c]: [IVec2; 3]) -> i32 {
    (c - a).perp_dot(b - a)
}

fn is_hole(ring: &[IVec2]) -> bool {
    edges(ring).map(|[from, to]| i64::from(bend([IVec2::ZERO, from, to]))).sum::<i64>() < -2
}

fn opens_towards([before, corner, after]: [IVec2; 3], point: IVec2, touch: Touch) -> bool {
    let sides = [bend([before, corner, point]), bend([corner, after, point])];
    if bend([before, corner, after]) < 0 {
        return sides.iter().any(|&side| side > 0);
    }
    sides.iter().all(|&side| side > 0 || (side == 0 && touch == Touch::Passes))
}

/// Whether one line stops the other. Lines that share an end never do.
fn meets(line: [IVec2; 2], other: [IVec2; 2], touch: Touch) -> bool {
    let straddles = |[a, b]: [IVec2; 2], [c, d]: [IVec2; 2]| bend([a, b, c]).signum() * bend([a, b, d]).signum() < 0;
    let holds = |[a, b]: [IVec2; 2], ends: [IVec2; 2]| {
        let axis = usize::from(a.x == b.x);
        ends.iter().any(|&end| bend([a, b, end]) == 0 && (a - end)[axis] * (b - end)[axis] <= 0)
    };
    let crosses = straddles(line, other) && straddles(other, line);
    !line.iter().any(|end| other.contains(end))
        && (crosses || (touch == Touch::Blocks && (holds(line, other) || holds(other, line))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contour(corners: &[(u16, u16)]) -> Contour {
        Contour { vertices: corners.iter().map(|&(x, z)| (U16Vec3::new(x, 0, z), 0)).collect(), ..Contour::default() }
    }

    /// Twice the area of the triangles that the contour becomes.
    fn meshed_area(contour: &Contour) -> i32 {
        triangulate(contour).iter().map(|ids| bend(ids.map(|id| ring(contour)[id]))).sum()
    }

    #[test]
    fn holes_are_cut_out_of_their_region() {
        let room = contour(&[(0, 0), (0, 40), (60, 40), (60, 0)]);
        let legs = [40, 20].map(|x| contour(&[(x, 10), (x + 4, 10), (x + 4, 15), (x, 15)]));
        let mut contours = [&[room], &legs[..]].concat();
        join_holes(&mut contours);
        assert_eq!(contours.iter().map(meshed_area).collect::<Vec<_>>(), [2 * (60 * 40 - 2 * 4 * 5), 0, 0]);
    }

    #[test]
    fn an_outline_that_crosses_itself_keeps_its_sound_ears() {
        let twisted = contour(&[(0, 0), (0, 20), (20, 20), (40, 0), (40, 20), (20, 0)]);
        assert!(meshed_area(&twisted) >= 2 * 20 * 20);
    }

    #[test]
    fn the_shortest_cut_comes_first_in_a_large_hall() {
        // The square of the longer diagonal does not fit in 16 bits.
        let hall = contour(&[(0, 50), (130, 100), (260, 50), (130, 0)]);
        assert_eq!(triangulate(&hall)[0], [1, 2, 3]);
    }
}
