//! Two steps of Recast that rerecast lacks, and that cluttered rooms need: it neither joins a region's holes to its
//! outline, nor goes on past an outline that cannot be triangulated.

use glam::{IVec2, U16Vec3, Vec3Swizzles};
use rerecast::{Contour, ContourSet};

/// Corners whose removal is tried on an outline that crosses itself.
const REPAIR_ATTEMPTS: usize = 64;

type Corner = (U16Vec3, u32);

pub fn repair(mut set: ContourSet) -> ContourSet {
    let (mut holes, outlines): (Vec<_>, Vec<_>) =
        std::mem::take(&mut set.contours).into_iter().partition(|contour| is_hole(&contour.vertices));
    // From left to right, as Recast does, so that each hole can see the outline or a hole already joined to it.
    holes.sort_by_key(|hole| hole.vertices.iter().map(|corner| place(corner).to_array()).min());
    let triangulates = |vertices: &[Corner]| {
        let contours = vec![Contour { vertices: vertices.to_vec(), ..Contour::default() }];
        ContourSet { contours, ..ContourSet::default() }.into_polygon_mesh(3).is_ok()
    };
    for mut outline in outlines {
        let own: Vec<_> =
            holes.extract_if(.., |hole| hole.region == outline.region).map(|hole| hole.vertices).collect();
        (0..own.len()).for_each(|next| join(&mut outline.vertices, &own[next..]));
        let whole = outline.vertices;
        let mut slightest: Vec<_> = (0..whole.len()).collect();
        slightest.sort_by_key(|&index| bend(around(&whole, index)).abs());
        let trimmed =
            slightest.iter().take(REPAIR_ATTEMPTS).map(|&index| [&whole[..index], &whole[index + 1..]].concat());
        let sound = std::iter::once(whole.clone()).chain(trimmed).find(|vertices| triangulates(vertices));
        set.contours.extend(sound.map(|vertices| Contour { vertices, ..outline }));
    }
    set
}

/// Splices the first of `holes` into the outline, along the shortest clear line from its leftmost corner that has one.
fn join(outline: &mut Vec<Corner>, holes: &[Vec<Corner>]) {
    let hole = &holes[0];
    let leftmost = (0..hole.len()).min_by_key(|&index| place(&hole[index]).to_array()).unwrap_or(0);
    let bridge = (leftmost..hole.len()).chain(0..leftmost).find_map(|inner| {
        let from = place(&hole[inner]);
        let mut facing: Vec<_> =
            (0..outline.len()).filter(|&outer| opens_towards(around(outline, outer), from)).collect();
        facing.sort_by_key(|&outer| place(&outline[outer]).distance_squared(from));
        let is_clear = |&outer: &usize| {
            !holes
                .iter()
                .chain([&*outline])
                .flat_map(|ring| edges(ring))
                .any(|edge| meets([from, place(&outline[outer])], edge))
        };
        Some((facing.into_iter().find(is_clear)?, inner))
    });
    if let Some((outer, inner)) = bridge {
        *outline = [&outline[outer..], &outline[..=outer], &hole[inner..], &hole[..=inner]].concat();
    }
}

fn place(corner: &Corner) -> IVec2 {
    corner.0.xz().as_ivec2()
}

fn edges(ring: &[Corner]) -> impl Iterator<Item = [IVec2; 2]> {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(from, to)| [place(from), place(to)])
}

/// A corner, between the one before and the one after.
fn around(ring: &[Corner], index: usize) -> [IVec2; 3] {
    [ring.len() - 1, 0, 1].map(|offset| place(&ring[(index + offset) % ring.len()]))
}

/// Positive if the way through three points bends as an outline does at a convex corner.
fn bend([a, b, c]: [IVec2; 3]) -> i32 {
    (c - a).perp_dot(b - a)
}

fn is_hole(ring: &[Corner]) -> bool {
    edges(ring).map(|[from, to]| i64::from(bend([IVec2::ZERO, from, to]))).sum::<i64>() < -2
}

fn opens_towards([before, corner, after]: [IVec2; 3], point: IVec2) -> bool {
    let inside = [bend([before, corner, point]) > 0, bend([corner, after, point]) > 0];
    if bend([before, corner, after]) >= 0 { inside[0] && inside[1] } else { inside[0] || inside[1] }
}

/// Whether two lines cross or touch, other than end to end.
fn meets(line: [IVec2; 2], other: [IVec2; 2]) -> bool {
    let straddles = |[a, b]: [IVec2; 2], [c, d]: [IVec2; 2]| bend([a, b, c]).signum() != bend([a, b, d]).signum();
    !line.iter().any(|end| other.contains(end)) && straddles(line, other) && straddles(other, line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ring(corners: &[(u16, u16)]) -> Contour {
        Contour { vertices: corners.iter().map(|&(x, z)| (U16Vec3::new(x, 0, z), 0)).collect(), ..Contour::default() }
    }

    /// Twice the area of the polygons that the contours become.
    fn meshed_area(contours: Vec<Contour>) -> i32 {
        let mesh = repair(ContourSet { contours, ..ContourSet::default() }).into_polygon_mesh(3).unwrap();
        let corner = |id: u16| mesh.vertices[usize::from(id)].xz().as_ivec2();
        mesh.polygons.chunks(3).take(mesh.polygon_count()).map(|ids| bend([ids[0], ids[1], ids[2]].map(corner))).sum()
    }

    #[test]
    fn holes_are_cut_out_of_their_region() {
        let room = ring(&[(0, 0), (0, 40), (60, 40), (60, 0)]);
        let legs = [40, 20].map(|x| ring(&[(x, 10), (x + 4, 10), (x + 4, 15), (x, 15)]));
        assert_eq!(meshed_area([&[room], &legs[..]].concat()), 2 * (60 * 40 - 2 * 4 * 5));
    }
}
