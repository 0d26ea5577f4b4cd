//! The edges of the known floor, and which of them to walk to.

use std::collections::VecDeque;

use canvas_model::Occupancy;
use canvas_spatial::occupancy::{Grid, RESOLUTION, cell_of, centre_of};
use glam::{DVec3, IVec2, Vec2};
use serde::{Deserialize, Serialize};

use super::{
    Map,
    mapper::with_bumps,
    odometry::{ahead, place},
    search::{MOVES, TIGHT},
};

/// From this many metres, the agent has seen what there is to see of a goal.
const REACHED: f32 = 0.35;
/// A goal is kept while there is a frontier within this many metres of it.
const STILL_OPEN: f32 = 0.3;
/// Turning round counts as a walk of this many metres.
const ABOUT_TURN: f32 = 2.0;
/// A goal this many metres from the last is worth a remark.
const ELSEWHERE: f32 = 2.0;
const UNREACHED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct Frontiers {
    /// The middle of each cell, on the floor.
    pub cells: Vec<DVec3>,
    /// The place to walk to, unless nothing is left.
    pub goal: Option<DVec3>,
    /// Square metres of floor that have been seen.
    pub area: f64,
    /// A line for the log, if something is noteworthy.
    pub remark: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Explorer {
    seen: Grid,
    /// Goals that it has reached. What is still unseen around them is not worth coming back for.
    reached: Vec<Vec2>,
    goal: Option<Vec2>,
}

impl Explorer {
    /// Frontiers that are shorter than `shortest` metres, or cannot be reached, are left out.
    pub fn look(&mut self, map: &Map, shortest: f32) -> Frontiers {
        if !self.seen.follow(&map.seen) {
            (self.reached, self.goal) = Default::default();
        }
        let (grid, here) = (with_bumps(&self.seen, &map.bumps), place(&map.agent));
        self.reached.extend(self.goal.filter(|goal| goal.distance(here) < REACHED));
        let is_visited = |at: Vec2| self.reached.iter().chain([&here]).any(|past| past.distance(at) < REACHED);
        let mut edge = reachable(&grid, cell_of(here));
        edge.retain(|&(cell, _)| borders_the_unknown(&grid, cell) && !is_visited(centre_of(cell)));
        let mut frontiers = connected(edge);
        frontiers.retain(|cells| length(cells) >= shortest);

        let cells = || frontiers.iter().flatten().map(|&(cell, _)| centre_of(cell));
        let is_open = |goal: &Vec2| {
            let is_clear = grid.get(cell_of(*goal)).clearance() >= TIGHT;
            is_clear && !is_visited(*goal) && cells().any(|cell| cell.distance(*goal) < STILL_OPEN)
        };
        let effort = |&(cell, steps): &(IVec2, u32)| {
            let turn = (1.0 - (centre_of(cell) - here).normalize_or_zero().dot(ahead(&map.agent))) / 2.0;
            steps as f32 * RESOLUTION + ABOUT_TURN * turn
        };
        let easiest =
            || frontiers.iter().filter_map(|cells| middle(cells)).min_by(|a, b| effort(a).total_cmp(&effort(b)));
        let old = self.goal.take();
        self.goal = old.filter(is_open).or_else(|| easiest().map(|(cell, _)| centre_of(cell)));
        let remark = match self.goal {
            None => Some("Nothing is left to explore".into()),
            Some(goal) if old.is_some_and(|old| old.distance(goal) < ELSEWHERE) => None,
            Some(goal) => {
                Some(format!("Making for a frontier {:.1} m away, of {}", goal.distance(here), frontiers.len()))
            }
        };

        let lift = |at: Vec2| DVec3::new(at.x.into(), map.seen.corner.position.y, at.y.into());
        let free = map.seen.cells.iter().filter(|&&cell| cell == Occupancy::FREE).count();
        let area = free as f64 * f64::from(map.seen.resolution).powi(2);
        Frontiers { cells: cells().map(lift).collect(), goal: self.goal.map(lift), area, remark }
    }
}

/// The free cells that the agent can walk to, nearest first, each with its distance in cells.
fn reachable(grid: &Grid, start: IVec2) -> Vec<(IVec2, u32)> {
    let Some((low, high)) = grid.known() else { return Vec::new() };
    let (min, max) = (low.min(start) - 1, high.max(start) + 1);
    let index = |cell: IVec2| ((cell.y - min.y) * (max.x - min.x + 1) + cell.x - min.x) as usize;
    let mut steps = vec![UNREACHED; index(max) + 1];
    steps[index(start)] = 0;
    let (mut found, mut queue) = (Vec::new(), VecDeque::from([start]));
    while let Some(cell) = queue.pop_front() {
        let (so_far, clearance) = (steps[index(cell)], grid.get(cell).clearance());
        if clearance >= TIGHT {
            found.push((cell, so_far));
        }
        for next in MOVES.map(|step| cell + step) {
            let ground = grid.get(next);
            // As for the planner, a tight spot can be left.
            let fits = ground.clearance() >= TIGHT || ground.clearance() > clearance;
            if ground.state == Occupancy::FREE && fits && steps[index(next)] == UNREACHED {
                steps[index(next)] = so_far + 1;
                queue.push_back(next);
            }
        }
    }
    found
}

/// Far from the camera, rays leave single cells unseen. Those do not count.
fn borders_the_unknown(grid: &Grid, cell: IVec2) -> bool {
    let is_unknown = |cell: IVec2| grid.get(cell).state == Occupancy::UNKNOWN;
    let is_blank = |middle: IVec2| is_unknown(middle) && MOVES.iter().all(|&step| is_unknown(middle + step));
    // A thinner band would fall apart along a slanting edge.
    MOVES[..4].iter().any(|&step| (2..=4).any(|distance| is_blank(cell + step * distance)))
}

/// Groups the cells that touch.
fn connected(cells: Vec<(IVec2, u32)>) -> Vec<Vec<(IVec2, u32)>> {
    let mut loose: std::collections::HashMap<_, _> = cells.iter().copied().collect();
    let grow = |(first, _)| {
        let (mut group, mut done) = (vec![loose.remove_entry(&first)?], 0);
        while let Some(&(cell, _)) = group.get(done) {
            group.extend(MOVES.iter().filter_map(|&step| loose.remove_entry(&(cell + step))));
            done += 1;
        }
        Some(group)
    };
    cells.into_iter().filter_map(grow).collect()
}

/// Metres across the box around them.
fn length(cells: &[(IVec2, u32)]) -> f32 {
    let [min, max] = [IVec2::min, IVec2::max].map(|extreme| cells.iter().map(|(cell, _)| *cell).reduce(extreme));
    (max.unwrap_or_default() - min.unwrap_or_default()).as_vec2().length() * RESOLUTION
}

fn middle(cells: &[(IVec2, u32)]) -> Option<(IVec2, u32)> {
    let mean = cells.iter().map(|(cell, _)| cell.as_vec2()).sum::<Vec2>() / cells.len() as f32;
    cells.iter().copied().min_by_key(|(cell, _)| cell.distance_squared(mean.as_ivec2()))
}
