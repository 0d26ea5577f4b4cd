use glam::DVec3;

use crate::{Body, Plane};

/// In degrees: angles snap to multiples of the first from within the second.
const ANGLE_STEP: (f64, f64) = (15.0, 4.0);

#[derive(Debug, Default)]
pub struct Snap {
    pub offset: DVec3,
    /// Each joins a point of what moves, once it has snapped, to the one that it lines up with.
    pub guides: Vec<[DVec3; 2]>,
}

/// The least shift, of at most `reach` each way, that lines an edge or the middle of `frame` up with one of `others`.
/// `frame` is in the order of [`Body::outline`].
pub fn snap(frame: [DVec3; 4], others: &[Body], plane: Plane, reach: f64) -> Snap {
    let with_middle =
        |outline: [DVec3; 4]| outline.into_iter().chain([outline.iter().sum::<DVec3>() / 4.0]).enumerate();
    // A middle lines up only with a middle.
    let pairs: Vec<_> = others
        .iter()
        .flat_map(|other| with_middle(other.outline()))
        .flat_map(|(their, to)| {
            with_middle(frame).filter(move |(own, _)| (*own == 4) == (their == 4)).map(move |(_, from)| (from, to))
        })
        .collect();
    let shift = |axis: DVec3| {
        let misses = pairs.iter().map(|(from, to)| (*to - *from).dot(axis));
        misses.filter(|miss| miss.abs() <= reach).min_by(|a, b| a.abs().total_cmp(&b.abs()))
    };
    let shifts = [plane.right, plane.up].map(|axis| shift(axis).map(|miss| (axis, miss)));
    let offset: DVec3 = shifts.iter().flatten().map(|(axis, miss)| *axis * *miss).sum();
    let mut guides = Vec::new();
    for (axis, _) in shifts.into_iter().flatten() {
        let moved = pairs.iter().map(|(from, to)| [*from + offset, *to]);
        let mut met: Vec<_> = moved.filter(|[from, to]| (*to - *from).dot(axis).abs() <= reach * 1e-3).collect();
        met.sort_by(|a, b| a[0].distance(a[1]).total_cmp(&b[0].distance(b[1])));
        // For each line that things meet on, the nearest two.
        let start = guides.len();
        for guide in met {
            if guides[start..].iter().all(|known: &[DVec3; 2]| (known[0] - guide[0]).dot(axis).abs() > reach * 1e-2) {
                guides.push(guide);
            }
        }
    }
    Snap { offset, guides }
}

/// In radians.
pub fn snap_angle(angle: f64) -> f64 {
    let nearest = (angle.to_degrees() / ANGLE_STEP.0).round() * ANGLE_STEP.0;
    if (nearest - angle.to_degrees()).abs() <= ANGLE_STEP.1 { nearest.to_radians() } else { angle }
}
