//! Geodesics: a corridor of polygons, then a string pulled tight through it.
//!
//! The corridor is chosen by the middles of its edges, as Detour's is. That can miss the true shortest path by a few
//! per cent, but Habitat's distances and SPL are defined by it.

use std::{cmp::Reverse, collections::BinaryHeap};

use glam::Vec3;

use super::{
    NavMesh, Spot,
    polygon::{lies_on, winding},
};

#[derive(Clone, Copy)]
struct Visit {
    /// The middle of the edge by which the polygon was first reached.
    position: Vec3,
    cost: f32,
    estimate: f32,
    /// The polygon before, and the edge crossed from it.
    from: Option<(usize, [Vec3; 2])>,
}

impl NavMesh {
    /// The corners of the way from `from` to `to`, both included, if there is one.
    pub fn path(&self, from: Vec3, to: Vec3) -> Option<Vec<Vec3>> {
        let (start, end) = (self.snap(from)?, self.snap(to)?);
        if self.island(start) != self.island(end) {
            return None;
        }
        if start.position.abs_diff_eq(end.position, 1e-5) {
            return Some(vec![start.position; 2]);
        }
        let mut gates = self.corridor(start, end)?;
        gates.push([self.polygons[end.polygon].clamp(to); 2]);
        Some(pull_tight(self.polygons[start.polygon].clamp(from), &gates))
    }

    /// The edges to cross, by A*.
    fn corridor(&self, start: Spot, end: Spot) -> Option<Vec<[Vec3; 2]>> {
        let mut visits: Vec<Option<Visit>> = vec![None; self.polygons.len()];
        visits[start.polygon] = Some(Visit { position: start.position, cost: 0.0, estimate: 0.0, from: None });
        // The bits of floats that are not negative sort as the floats do.
        let mut open = BinaryHeap::from([Reverse((0, start.polygon))]);
        loop {
            let Reverse((estimate, polygon)) = open.pop()?;
            let here = visits[polygon]?;
            if polygon == end.polygon {
                break;
            }
            if estimate != here.estimate.to_bits() {
                continue;
            }
            for (edge, neighbour) in self.polygons[polygon].edges() {
                let Some(next) = neighbour.filter(|&next| here.from.is_none_or(|(before, _)| before != next)) else {
                    continue;
                };
                let position = visits[next].map_or(edge[0].midpoint(edge[1]), |visit| visit.position);
                let cost = here.cost + here.position.distance(position);
                let estimate = cost + position.distance(end.position) * if next == end.polygon { 1.0 } else { 0.999 };
                if visits[next].is_none_or(|visit| estimate < visit.estimate) {
                    visits[next] = Some(Visit { position, cost, estimate, from: Some((polygon, edge)) });
                    open.push(Reverse((estimate.to_bits(), next)));
                }
            }
        }
        let crossings = std::iter::successors(visits[end.polygon]?.from, |&(before, _)| visits[before]?.from);
        let mut gates: Vec<_> = crossings.map(|(_, edge)| edge).collect();
        gates.reverse();
        Some(gates)
    }
}

/// The funnel algorithm. Each gate is its left and right post, and the last is the end point twice.
fn pull_tight(start: Vec3, gates: &[[Vec3; 2]]) -> Vec<Vec3> {
    let mut path = vec![start];
    let mut apex = start;
    // Each side of the funnel: its post, and the gate after that post's.
    let mut sides = [(start, 1); 2];
    let mut next = 0;
    while let Some(gate) = gates.get(next) {
        next += 1;
        // A start that lies on the first gate has already passed it.
        if next == 1 && gates.len() > 1 && lies_on(*gate, start) {
            continue;
        }
        for (side, inwards) in [(1, -1.0), (0, 1.0)] {
            let (post, own, other) = (gate[side], sides[side].0, sides[1 - side]);
            if winding(apex, own, post) * inwards < 0.0 {
                continue;
            }
            if is_same(own, apex) || winding(apex, other.0, post) * inwards < 0.0 {
                sides[side] = (post, next);
            } else {
                (apex, next) = other;
                sides = [other; 2];
                path.push(apex);
                break;
            }
        }
    }
    path.extend(gates.last().map(|gate| gate[0]));
    path.dedup_by(|a, b| is_same(*a, *b));
    path
}

fn is_same(a: Vec3, b: Vec3) -> bool {
    a.distance_squared(b) < (1.0_f32 / 16384.0).powi(2)
}
