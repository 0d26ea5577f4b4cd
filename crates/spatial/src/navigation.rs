//! Scores of a navigation episode, as Habitat defines them.

use glam::DVec3;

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
