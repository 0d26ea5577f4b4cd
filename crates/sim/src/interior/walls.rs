//! The building as one solid: space is cut into cells along every wall and opening, and faces part solid from air.
//!
//! The floor and the ceiling of each room are left for `floors` to close.

use glam::{USizeVec3, Vec3, Vec3Swizzles};

use super::{
    description::{CEILING, Description, LINTEL, WALL},
    palette::Palette,
    solids::{Finish, GRAIN, Solids, face_axes, stops},
};

/// Navmesh heights are 0.2 m apart from the underside up, so this slab puts the agent just above the rugs.
const SLAB: f32 = 0.17;
const ROOF: f32 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Solid,
    Outside,
    Opening,
    Room(u8),
}

struct Cells {
    /// Where cells meet, on each axis. The first and the last cell are outside.
    lines: [Vec<f32>; 3],
    spaces: Vec<Space>,
}

impl Cells {
    fn new(plan: &Description) -> Self {
        let holes: Vec<_> = plan.openings().map(|opening| (plan.hole(opening), opening.sill)).collect();
        let outsides: Vec<_> = plan.rooms.iter().map(|room| room.outline().grown(WALL / 2.0)).collect();
        let areas = || {
            plan.rooms.iter().map(|room| room.inside()).chain(holes.iter().map(|hole| hole.0)).chain(outsides.clone())
        };
        let lines = [
            areas().flat_map(|area| [area.min.x, area.max.x]).collect(),
            holes.iter().map(|hole| hole.1).chain([-SLAB, 0.0, LINTEL, CEILING, CEILING + ROOF]).collect(),
            areas().flat_map(|area| [area.min.y, area.max.y]).collect(),
        ];
        let lines = lines.map(|mut line: Vec<f32>| {
            line.sort_by(f32::total_cmp);
            line.dedup_by(|later, earlier| *later - *earlier < 1e-4);
            [&[line[0] - 1.0], &line[..], &[line[line.len() - 1] + 1.0]].concat()
        });
        let space = |point: Vec3| match plan.rooms.iter().position(|room| room.inside().contains(point.xz())) {
            Some(room) if (0.0..CEILING).contains(&point.y) => Space::Room(room as u8),
            _ if holes.iter().any(|(hole, sill)| hole.contains(point.xz()) && (*sill..LINTEL).contains(&point.y)) => {
                Space::Opening
            }
            _ if (-SLAB..CEILING + ROOF).contains(&point.y)
                && outsides.iter().any(|area| area.contains(point.xz())) =>
            {
                Space::Solid
            }
            _ => Space::Outside,
        };
        let [xs, ys, zs] =
            lines.each_ref().map(|line| line.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect::<Vec<_>>());
        let mut spaces = Vec::new();
        for &z in &zs {
            for &y in &ys {
                spaces.extend(xs.iter().map(|&x| space(Vec3::new(x, y, z))));
            }
        }
        Self { lines, spaces }
    }

    fn count(&self, axis: usize) -> usize {
        self.lines[axis].len() - 1
    }

    fn space(&self, cell: USizeVec3) -> Space {
        self.spaces[(cell.z * self.count(1) + cell.y) * self.count(0) + cell.x]
    }
}

pub fn build(plan: &Description, palette: &Palette, solids: &mut Solids) {
    let cells = Cells::new(plan);
    for axis in 0..3 {
        for line in 1..cells.count(axis) {
            for positive in [false, true] {
                let paint = |air: Space| match air {
                    Space::Room(room) => (axis != 1).then(|| plan.rooms[usize::from(room)].walls.as_str()),
                    Space::Opening if axis == 1 && cells.lines[1][line] == 0.0 => Some("threshold"),
                    Space::Opening => Some("trim"),
                    Space::Outside => Some("exterior"),
                    Space::Solid => None,
                };
                add_plane(&cells, axis, line, positive, solids, |air| Some(Finish::solid(palette.get(paint(air)?))));
            }
        }
    }
}

/// The faces in one plane that look one way. They share one grid, so no crack opens between them.
fn add_plane(
    cells: &Cells,
    axis: usize,
    line: usize,
    positive: bool,
    solids: &mut Solids,
    finish: impl Fn(Space) -> Option<Finish>,
) {
    let [u, v] = face_axes(axis, positive);
    let (behind, before) = if positive { (line - 1, line) } else { (line, line - 1) };
    let air = |i: usize, j: usize| {
        let space =
            |layer: usize| cells.space(USizeVec3::AXES[axis] * layer + USizeVec3::AXES[u] * i + USizeVec3::AXES[v] * j);
        if space(behind) == Space::Solid { space(before) } else { Space::Solid }
    };
    let us: Vec<_> = (1..cells.count(u)).filter(|&i| (0..cells.count(v)).any(|j| air(i, j) != air(i - 1, j))).collect();
    let vs: Vec<_> = (1..cells.count(v)).filter(|&j| (0..cells.count(u)).any(|i| air(i, j) != air(i, j - 1))).collect();
    let is_indoors = us.iter().any(|&i| vs.iter().any(|&j| matches!(air(i, j), Space::Room(_))));
    let grain = if is_indoors { GRAIN } else { f32::INFINITY };
    let (normal, origin) =
        (Vec3::AXES[axis] * if positive { 1.0 } else { -1.0 }, Vec3::AXES[axis] * cells.lines[axis][line]);
    for (across, up) in us.windows(2).flat_map(|across| vs.windows(2).map(move |up| (across, up))) {
        let Some(finish) = finish(air(across[0], up[0])) else { continue };
        let divide = |axis: usize, span: &[usize]| stops(cells.lines[axis][span[0]], cells.lines[axis][span[1]], grain);
        solids.sheet(&divide(u, across), &divide(v, up), finish, |a, b| {
            (origin + Vec3::AXES[u] * a + Vec3::AXES[v] * b, normal)
        });
    }
}
