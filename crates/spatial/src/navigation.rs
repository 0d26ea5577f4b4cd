//! Scores of a navigation episode, as Habitat defines them.

use glam::DVec3;

/// VLN-CE's success distance, which also scales its nDTW.
const DTW_METRES: f64 = 3.0;
/// VLN-CE's ground truth has a point for each step forward.
const REFERENCE_SPACING: f64 = 0.25;
/// A longer way gets its points further apart.
const MOST_REFERENCE_POINTS: f64 = 100_000.0;

pub fn path_length(points: &[DVec3]) -> f64 {
    points.windows(2).fold(0.0, |length, pair| length + pair[0].distance(pair[1]))
}

/// Success weighted by path length.
pub fn spl(success: bool, shortest: f64, walked: f64) -> f64 {
    if success { efficiency(shortest, walked) } else { 0.0 }
}

/// SPL with success replaced by the share of the start's distance that was closed.
pub fn soft_spl(shortest: f64, remaining: f64, walked: f64) -> f64 {
    let progress = if remaining == 0.0 { 1.0 } else { 1.0 - remaining / shortest };
    if progress > 0.0 { progress * efficiency(shortest, walked) } else { 0.0 }
}

/// Habitat divides by zero when the agent starts on its goal; here standing still is then perfect.
fn efficiency(shortest: f64, walked: f64) -> f64 {
    match shortest {
        _ if !shortest.is_finite() => 0.0,
        _ if walked <= shortest => 1.0,
        _ => shortest / walked,
    }
}

/// A reference for nDTW: even points along a way, with both its ends.
pub fn reference_along(corners: &[DVec3]) -> Vec<DVec3> {
    let length = path_length(corners);
    if length == 0.0 || !length.is_finite() {
        return corners.first().into_iter().copied().collect();
    }
    let gaps = (length / REFERENCE_SPACING).ceil().min(MOST_REFERENCE_POINTS);
    let (mut corner, mut passed) = (0, 0.0);
    let stretch = |corner: usize| corners[corner].distance(corners[corner + 1]);
    let point = |gap: u32| {
        let along = length * f64::from(gap) / gaps;
        while corner + 2 < corners.len() && passed + stretch(corner) < along {
            (corner, passed) = (corner + 1, passed + stretch(corner));
        }
        corners[corner].move_towards(corners[corner + 1], along - passed)
    };
    (0..=gaps as u32).map(point).collect()
}

/// Exact dynamic time warping of a walk against a reference, one row of its table for each position.
#[derive(Clone, Debug, Default)]
pub struct Warp {
    reference: Vec<DVec3>,
    row: Vec<f64>,
    last: Option<DVec3>,
}

impl Warp {
    pub fn new(reference: Vec<DVec3>) -> Self {
        Self { row: vec![f64::INFINITY; reference.len()], reference, last: None }
    }

    /// As in VLN-CE, turning on the spot adds no point.
    pub fn add(&mut self, position: DVec3) {
        let mut diagonal = match self.last.replace(position) {
            Some(last) if last == position => return,
            Some(_) => f64::INFINITY,
            None => 0.0,
        };
        let mut left = f64::INFINITY;
        for (above, point) in self.row.iter_mut().zip(&self.reference) {
            left = point.distance(position) + left.min(*above).min(diagonal);
            diagonal = std::mem::replace(above, left);
        }
    }

    /// Zero without a reference.
    pub fn ndtw(&self) -> f64 {
        self.row.last().map_or(0.0, |warped| (-warped / (DTW_METRES * self.row.len() as f64)).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detours_and_shortfalls_lower_the_scores() {
        assert_eq!(path_length(&[DVec3::ZERO, DVec3::new(3.0, 4.0, 0.0), DVec3::new(3.0, 4.0, 1.0)]), 6.0);
        assert_eq!([spl(true, 4.0, 8.0), spl(true, 4.0, 3.9), spl(false, 4.0, 4.0)], [0.5, 1.0, 0.0]);
        assert_eq!([soft_spl(4.0, 1.0, 8.0), soft_spl(4.0, 5.0, 1.0)], [0.375, 0.0]);
    }

    #[test]
    fn no_distance_and_no_route_give_numbers() {
        assert_eq!([spl(true, 0.0, 0.0), soft_spl(0.0, 0.0, 0.0), soft_spl(0.0, 1.0, 1.0)], [1.0, 1.0, 0.0]);
        assert_eq!(soft_spl(f64::INFINITY, f64::INFINITY, 2.0), 0.0);
    }
}
