//! Aligning and distributing. A unit is one body, or a group that moves as one. Each function gives each unit's offset.

use glam::DVec3;

use crate::{Body, Plane, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Across,
    Up,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Low,
    Middle,
    High,
}

fn direction(units: &[Vec<Body>], axis: Axis) -> DVec3 {
    let plane = Plane::of(&units.concat());
    if axis == Axis::Across { plane.right } else { plane.up }
}

pub fn align(units: &[Vec<Body>], axis: Axis, side: Side) -> Vec<DVec3> {
    let direction = direction(units, axis);
    let edge = |bodies: &[Body]| {
        let span = Span::of(bodies, direction);
        [span.low, span.middle(), span.high][side as usize]
    };
    let goal = edge(&units.concat());
    units.iter().map(|unit| direction * (goal - edge(unit))).collect()
}

/// Makes the gaps equal. The two outermost stay.
pub fn distribute(units: &[Vec<Body>], axis: Axis) -> Vec<DVec3> {
    let direction = direction(units, axis);
    let mut spans: Vec<_> = units.iter().map(|unit| Span::of(unit, direction)).enumerate().collect();
    spans.sort_by(|a, b| a.1.middle().total_cmp(&b.1.middle()));
    let mut offsets = vec![DVec3::ZERO; units.len()];
    let [(_, first), .., (_, last)] = spans[..] else { return offsets };
    let filled: f64 = spans.iter().map(|(_, span)| span.length()).sum();
    let (gap, mut next) = ((last.high - first.low - filled) / (spans.len() - 1) as f64, first.low);
    for (unit, span) in spans {
        offsets[unit] = direction * (next - span.low);
        next += span.length() + gap;
    }
    offsets
}
