//! A* over the map, keeping clear of obstacles and assuming that unseen ground is open.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::SQRT_2};

use canvas_model::Occupancy;
use canvas_spatial::occupancy::{Cell, Grid, MAX_CLEARANCE};
use glam::{IVec2, Vec2};

/// With less clearance than this, in metres, the agent may not fit.
pub const TIGHT: f32 = 0.125;
/// With less than this it surely does not.
const SHUT: f32 = 0.06;
/// The extra cost of unseen ground. With less, the agent keeps turning round for doors that might be behind it.
const DOUBT: f32 = 2.5;
/// Cells beyond the known map through which a route may go.
const MARGIN: i32 = 24;
/// Within this many cells of the start, going against the agent's heading costs extra.
const TURNING_RANGE: i32 = 10;
pub const MOVES: [IVec2; 8] = [
    IVec2::new(1, 0),
    IVec2::new(0, 1),
    IVec2::new(-1, 0),
    IVec2::new(0, -1),
    IVec2::new(1, 1),
    IVec2::new(-1, 1),
    IVec2::new(-1, -1),
    IVec2::new(1, -1),
];

/// What crossing a cell costs, where open floor costs 1.
pub fn cost(cell: Cell) -> f32 {
    let crowding = 1.0 - cell.clearance() / MAX_CLEARANCE;
    let doubt = if cell.state == Occupancy::UNKNOWN { DOUBT } else { 0.0 };
    let squeeze = if cell.clearance() < TIGHT { 20.0 } else { 0.0 };
    1.0 + doubt + 6.0 * crowding * crowding * crowding + squeeze
}

/// The cells from `start` to `goal`, both included. Tight gaps are tried only if there is no other way.
pub fn cheapest(grid: &Grid, start: IVec2, ahead: Vec2, goal: IVec2) -> Option<Vec<IVec2>> {
    [TIGHT, SHUT].into_iter().find_map(|needed| search(grid, start, ahead, goal, needed))
}

fn search(grid: &Grid, start: IVec2, ahead: Vec2, goal: IVec2, needed: f32) -> Option<Vec<IVec2>> {
    let (low, high) = grid.known().unwrap_or((start, start));
    let min = low.min(start).min(goal) - MARGIN;
    let size = high.max(start).max(goal) + MARGIN + 1 - min;
    let index = |cell: IVec2| ((cell.y - min.y) * size.x + cell.x - min.x) as usize;
    let estimate = |cell: IVec2| {
        let gap = (goal - cell).abs().as_vec2();
        gap.max_element() + (SQRT_2 - 1.0) * gap.min_element()
    };
    let mut costs = vec![f32::INFINITY; size.element_product() as usize];
    let mut arrivals = vec![0_u8; costs.len()];
    let mut closed = vec![false; costs.len()];
    costs[index(start)] = 0.0;
    // The bits of floats that are not negative sort as the floats do.
    let mut open = BinaryHeap::from([Reverse((0, start.x as i16, start.y as i16))]);
    loop {
        let Reverse((_, x, z)) = open.pop()?;
        let cell = IVec2::new(x.into(), z.into());
        if cell == goal {
            break;
        }
        if std::mem::replace(&mut closed[index(cell)], true) {
            continue;
        }
        let (so_far, clearance) = (costs[index(cell)], grid.get(cell).clearance());
        let is_turning = cell.distance_squared(start) < TURNING_RANGE * TURNING_RANGE;
        for (arrival, step) in (0..).zip(MOVES) {
            let next = cell + step;
            if next.cmplt(min).any() || next.cmpge(min + size).any() || closed[index(next)] {
                continue;
            }
            let ground = grid.get(next);
            // A tight spot can be left, and entered only for a goal that lies in it.
            if ground.clearance() < needed && ground.clearance() <= clearance && next.distance_squared(goal) > 9 {
                continue;
            }
            let length = if arrival < 4 { 1.0 } else { SQRT_2 };
            let turning = if is_turning { length - step.as_vec2().dot(ahead) } else { 0.0 };
            let total = so_far + length * cost(ground) + turning.max(0.0);
            if total < costs[index(next)] {
                (costs[index(next)], arrivals[index(next)]) = (total, arrival);
                open.push(Reverse(((total + estimate(next)).to_bits(), next.x as i16, next.y as i16)));
            }
        }
    }
    let back = |&cell: &IVec2| (cell != start).then(|| cell - MOVES[usize::from(arrivals[index(cell)])]);
    let mut cells: Vec<_> = std::iter::successors(Some(goal), back).collect();
    cells.reverse();
    Some(cells)
}
