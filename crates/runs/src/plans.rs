//! A scene's storeys, seen from above. The Python package makes them in the same way.

use std::collections::BTreeMap;

use canvas_model::Bounds;
use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};

const CELL_METRES: f64 = 0.05;
/// Cells grow to keep within these.
const MOST_CELLS_ACROSS: f64 = 1024.0;
const MOST_SAMPLES: f64 = 2e7;
const MOST_STOREYS: usize = 12;
const HEIGHT_STEP: f64 = 0.2;
const STOREY_GAP: f64 = 1.5;
/// Of the largest storey's area.
const SMALLEST_STOREY: f64 = 0.05;
/// Metres above a mesh's floor: what is lower is floor too, and what is higher is walked under.
const IN_THE_WAY: [f64; 2] = [0.3, 1.2];
/// In cells.
const SMALLEST_RING: i32 = 16;
const STRAIGHTNESS: f64 = 1.0;

type Triangle = [DVec3; 3];

/// Where an agent can stand on one storey, with Y up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FloorPlan {
    pub height: f64,
    /// Closed rings in X and Z. A ring inside another is a hole.
    pub outlines: Vec<Vec<DVec2>>,
}

impl FloorPlan {
    /// One for each storey, from the lowest. Stairs go to the nearest.
    pub fn of_navmesh(triangles: impl IntoIterator<Item = Triangle>) -> Vec<Self> {
        let triangles = finite(triangles);
        let heights = storeys(triangles.iter());
        let draw = |grid: &mut Grid, height: f64| {
            let is_nearest = |y: f64| heights.iter().all(|other| (y - height).abs() <= (y - other).abs());
            triangles.iter().for_each(|triangle| grid.paint(triangle, true, is_nearest));
        };
        plans(&triangles, &heights, draw)
    }

    /// From a scene's own Y-up surfaces: its floors, less what stands on them.
    pub fn of_mesh(triangles: impl IntoIterator<Item = Triangle>) -> Vec<Self> {
        let triangles = finite(triangles);
        let faces_up = |[a, b, c]: &&Triangle| (b - a).cross(c - a).normalize_or_zero().y > 0.8;
        let [low, high] = IN_THE_WAY;
        let draw = |grid: &mut Grid, height: f64| {
            let between = |from: f64, to: f64| {
                let reaches = move |corners: &&Triangle| {
                    corners.iter().any(|one| one.y >= height + from) && corners.iter().any(|one| one.y <= height + to)
                };
                triangles.iter().filter(reaches)
            };
            between(-low, low)
                .filter(faces_up)
                .for_each(|floor| grid.paint(floor, true, |y| (y - height).abs() <= low));
            between(low, high).for_each(|thing| grid.paint(thing, false, |y| (low..=high).contains(&(y - height))));
        };
        plans(&triangles, &storeys(triangles.iter().filter(faces_up)), draw)
    }
}

fn finite(triangles: impl IntoIterator<Item = Triangle>) -> Vec<Triangle> {
    triangles.into_iter().filter(|corners| corners.iter().all(|corner| corner.as_vec3().is_finite())).collect()
}

/// The heights with the most floor.
fn storeys<'a>(floors: impl Iterator<Item = &'a Triangle>) -> Vec<f64> {
    let mut levels = BTreeMap::<i64, (f64, f64)>::new();
    for [a, b, c] in floors {
        let (area, height) = ((b - a).cross(c - a).y.abs(), (a.y + b.y + c.y) / 3.0);
        let level = levels.entry((height / HEIGHT_STEP).round() as i64).or_default();
        *level = (level.0 + area, level.1 + area * height);
    }
    let mut levels: Vec<_> = levels.into_values().filter(|(area, _)| *area > 0.0).collect();
    levels.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut heights = Vec::<f64>::new();
    for (area, moment) in levels.iter().take_while(|(area, _)| *area >= SMALLEST_STOREY * levels[0].0) {
        if heights.len() < MOST_STOREYS && heights.iter().all(|other| (moment / area - other).abs() >= STOREY_GAP) {
            heights.push(moment / area);
        }
    }
    heights.sort_by(f64::total_cmp);
    heights
}

fn plans(triangles: &[Triangle], heights: &[f64], draw: impl Fn(&mut Grid, f64)) -> Vec<FloorPlan> {
    let Some(bounds) = Bounds::around(triangles.iter().flatten().copied()) else { return Vec::new() };
    let spanned: f64 =
        triangles.iter().map(|corners| sides(corners).1.map(DVec3::length).iter().product::<f64>()).sum();
    let cell = CELL_METRES.max(bounds.size().max_element() / MOST_CELLS_ACROSS);
    let cell = cell.max(2.0 * (spanned / MOST_SAMPLES).sqrt());
    // An empty cell all round closes every ring.
    let (corner, size) = (bounds.min.xz() - 1.5 * cell, (bounds.size().xz() / cell).as_ivec2() + 4);
    let plan = |&height: &f64| {
        let mut grid = Grid { corner, cell, size, is_free: vec![false; size.element_product() as usize] };
        draw(&mut grid, height);
        FloorPlan { height: (height * 1e3).round() / 1e3, outlines: grid.outlines() }
    };
    heights.iter().map(plan).filter(|plan| !plan.outlines.is_empty()).collect()
}

/// A corner and the two sides from it, of which one is the shortest, so that a sliver takes few samples.
fn sides(&[a, b, c]: &Triangle) -> (DVec3, [DVec3; 2]) {
    let is_opposite = b.distance_squared(c) < a.distance_squared(b).min(a.distance_squared(c));
    if is_opposite { (b, [c - b, a - b]) } else { (a, [b - a, c - a]) }
}

struct Grid {
    corner: DVec2,
    cell: f64,
    size: IVec2,
    is_free: Vec<bool>,
}

impl Grid {
    fn index(&self, cell: IVec2) -> usize {
        (cell.y * self.size.x + cell.x) as usize
    }

    /// Sets the cells under the part of a triangle whose height counts.
    fn paint(&mut self, triangle: &Triangle, is_free: bool, counts: impl Fn(f64) -> bool) {
        let (origin, sides) = sides(triangle);
        let [along, across] = sides.map(|side| (2.0 * side.length() / self.cell).ceil().max(1.0));
        for u in (0..=along as u32).map(|step| f64::from(step) / along) {
            for v in (0..=(across * (1.0 - u)).ceil() as u32).map(|step| (f64::from(step) / across).min(1.0 - u)) {
                let point = origin + sides[0] * u + sides[1] * v;
                if counts(point.y) {
                    let cell = ((point.xz() - self.corner) / self.cell).as_ivec2().clamp(IVec2::ONE, self.size - 2);
                    let index = self.index(cell);
                    self.is_free[index] = is_free;
                }
            }
        }
    }

    fn outlines(&self) -> Vec<Vec<DVec2>> {
        // Each side between a free cell and another, from corner to corner, with the free one on its left.
        let mut edges = BTreeMap::<[i32; 2], Vec<IVec2>>::new();
        let cells = (0..self.size.y).flat_map(|y| (0..self.size.x).map(move |x| IVec2::new(x, y)));
        for cell in cells.filter(|cell| self.is_free[self.index(*cell)]) {
            let mut from = cell;
            for way in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
                if !self.is_free[self.index(cell - way.perp())] {
                    edges.entry(from.into()).or_default().push(way);
                }
                from += way;
            }
        }
        let mut rings = Vec::new();
        while let Some(start) = edges.keys().next().copied().map(IVec2::from) {
            let (mut ring, mut at, mut way) = (vec![start], start, IVec2::ZERO);
            while let Some(ways) = edges.get_mut(&at.to_array()) {
                // Where two cells touch at a corner, turning left keeps their rings apart.
                way = ways.swap_remove(ways.iter().position(|next| *next == way.perp()).unwrap_or(0));
                if ways.is_empty() {
                    edges.remove(&at.to_array());
                }
                at += way;
                ring.push(at);
                if at == start {
                    break;
                }
            }
            let twice_area: i64 = ring.windows(2).map(|side| i64::from(side[0].perp_dot(side[1]))).sum();
            let corners = straightened(&ring.iter().map(|at| at.as_dvec2()).collect::<Vec<_>>());
            if twice_area.abs() >= i64::from(2 * SMALLEST_RING) && corners.len() >= 3 {
                rings.push(corners.iter().map(|at| ((self.corner + at * self.cell) * 1e3).round() / 1e3).collect());
            }
        }
        rings
    }
}

/// Douglas and Peucker's simplification. The last point, which repeats the first, is left off.
fn straightened(ring: &[DVec2]) -> Vec<DVec2> {
    let (mut kept, mut spans) = (Vec::new(), vec![(0, ring.len() - 1)]);
    while let Some((first, last)) = spans.pop() {
        let (from, chord) = (ring[first], ring[last] - ring[first]);
        let gap = |point: DVec2| {
            let share = ((point - from).dot(chord) / chord.length_squared().max(1.0)).clamp(0.0, 1.0);
            point.distance(from + chord * share)
        };
        match (first + 1..last).map(|index| (gap(ring[index]), index)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((gap, index)) if gap > STRAIGHTNESS => spans.extend([(index, last), (first, index)]),
            _ => kept.push(from),
        }
    }
    kept
}
