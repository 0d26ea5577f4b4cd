//! Recast's ledge and headroom filters, as they were in the release that Habitat pins.
//!
//! That release wants more than the agent's height in cells. rerecast follows a later one, which is content with
//! exactly that height, and so walks under lintels and tables that stop Habitat's agent.

use rerecast::{AreaType, Heightfield, SpanKey};

const SKY: i32 = u16::MAX as i32;

/// The open air above a span, in cells.
#[derive(Clone, Copy)]
struct Gap {
    floor: i32,
    ceiling: i32,
}

pub fn mark_ledges_and_low_ceilings(field: &mut Heightfield, height: u16, climb: u16) {
    let mut unfit = Vec::new();
    for z in 0..i32::from(field.height) {
        for x in 0..i32::from(field.width) {
            let walkable = spans(field, x, z).filter(|&key| field.span(key).area.is_walkable());
            unfit.extend(walkable.filter(|&key| !is_fit(field, [x, z], gap(field, key), height.into(), climb.into())));
            unfit.drain(..).for_each(|key| field.span_mut(key).area = AreaType::NOT_WALKABLE);
        }
    }
}

fn is_fit(field: &Heightfield, [x, z]: [i32; 2], own: Gap, height: i32, climb: i32) -> bool {
    let (mut lowest, mut highest) = (own.floor, own.floor);
    for (x, z) in [(x - 1, z), (x, z + 1), (x + 1, z), (x, z - 1)] {
        let underside = spans(field, x, z).next().map_or(SKY, |key| field.span(key).min.into());
        let void = Gap { floor: -climb, ceiling: underside };
        for other in spans(field, x, z).map(|key| gap(field, key)).chain([void]) {
            let is_open = own.ceiling.min(other.ceiling) - own.floor.max(other.floor) > height;
            if is_open && other.floor <= own.floor + climb {
                (lowest, highest) = (lowest.min(other.floor), highest.max(other.floor));
            }
        }
    }
    // A drop and a steep slope both spread the floors around by more than a step.
    own.ceiling - own.floor > height && highest - lowest <= climb
}

/// A column from the bottom up. There is nothing outside the field.
fn spans(field: &Heightfield, x: i32, z: i32) -> impl Iterator<Item = SpanKey> {
    let is_inside = (0..field.width.into()).contains(&x) && (0..field.height.into()).contains(&z);
    let first = if is_inside { field.span_key_at(x as u16, z as u16) } else { None };
    std::iter::successors(first, |&key| field.span(key).next)
}

fn gap(field: &Heightfield, key: SpanKey) -> Gap {
    let span = field.span(key);
    Gap { floor: span.max.into(), ceiling: span.next.map_or(SKY, |above| field.span(above).min.into()) }
}
