//! Steady frames: the choice of detail against made-up costs, and thinned points on a real adapter.

use super::*;

const BUDGET: f64 = 0.014;

/// Runs frames whose cost, in milliseconds by level, wavers by a tenth and is heard of two frames late.
/// Returns each frame's level.
fn levels(governor: &mut Governor, frames: usize, costs: [f64; 6]) -> Vec<usize> {
    let (mut random, mut drawn) = (fastrand::Rng::with_seed(3), Vec::<usize>::new());
    for frame in 0..frames {
        drawn.push(Detail::LEVELS.iter().position(|level| *level == governor.detail()).unwrap());
        if let Some(level) = frame.checked_sub(2).map(|earlier| drawn[earlier]) {
            governor.observe(Detail::LEVELS[level], costs[level] * (0.9 + 0.2 * random.f64()) / 1e3);
        }
    }
    drawn
}

#[test]
fn quick_frames_lose_nothing_even_after_a_hitch() {
    let mut governor = Governor::new(BUDGET);
    [0.5, 0.5].into_iter().for_each(|seconds| governor.observe(Detail::FULL, seconds));
    governor.observe(Detail::FULL, 0.01);
    assert_eq!(levels(&mut governor, 500, [12.0; 6]), [0; 500]);
}

#[test]
fn the_finest_level_that_is_quick_enough_is_found_and_kept() {
    let cases = [
        ([200.0, 3.0, 2.5, 2.0, 1.5, 1.0], 1),
        ([60.0, 40.0, 20.0, 12.0, 8.0, 5.0], 3),
        // Only just too slow, and then far quicker than it need be.
        ([15.0, 14.9, 6.0, 5.0, 4.0, 3.0], 2),
        // None is quick enough: the floor if that helps, and no blur if it does not.
        ([400.0, 300.0, 200.0, 140.0, 100.0, 60.0], 5),
        ([300.0, 50.0, 50.0, 50.0, 50.0, 50.0], 1),
        ([50.0; 6], 0),
    ];
    for (costs, expected) in cases {
        let drawn = levels(&mut Governor::new(BUDGET), 3000, costs);
        assert!(drawn[200..].iter().all(|level| *level == expected), "{costs:?}: {:?}", &drawn[..300]);
    }
}

#[test]
fn detail_comes_back_when_the_view_gets_lighter() {
    let heavy = [400.0, 300.0, 200.0, 140.0, 100.0, 60.0];
    let mut governor = Governor::new(BUDGET);
    assert_eq!(levels(&mut governor, 100, heavy)[99], 5);
    let drawn = levels(&mut governor, 300, [9.0, 8.0, 7.0, 6.0, 5.0, 4.0]);
    assert!(drawn.is_sorted_by(|a, b| a >= b) && drawn[299] == 0, "{drawn:?}");

    assert_eq!(levels(&mut governor, 100, heavy)[99], 5);
    governor.observe(Detail::FULL, 0.005);
    assert_eq!(governor.detail(), Detail::FULL, "a quick frame at rest");
}

#[test]
fn thinned_points_leave_a_surface_closed_and_where_it_was() {
    let (mut random, mut points) = (fastrand::Rng::with_seed(5), Points::default());
    for _ in 0..600_000 {
        let place = Vec2::new(random.f32(), random.f32()) * 2.0 - 1.0;
        points.positions.push(place.extend(0.3 * place.x));
        points.colors.push([255, random.u8(..), random.u8(..)]);
    }
    let (mut renderer, full) = (renderer(), scene(points, PERSPECTIVE, None));
    let whole = picture(&mut renderer, &full);
    for detail in &Detail::LEVELS[1..] {
        let thinned = picture(&mut renderer, &Scene { detail: *detail, ..full.clone() });
        let size = (SIZE.as_vec2() * detail.resolution).round().as_uvec2();
        assert_eq!(UVec2::from(thinned.dimensions()), size);
        let is_lit = |pixel: &image::Rgba<u8>| pixel[0] > 0;
        let share = |picture: &RgbaImage| {
            picture.pixels().filter(|pixel| is_lit(pixel)).count() as f64 * 4.0 / picture.len() as f64
        };
        assert!((1.0..1.15).contains(&(share(&thinned) / share(&whole))), "{detail:?} changes its size");
        let (corner, side) = (size / 2 - size.y / 5, 2 * size.y / 5);
        let inside: Vec<_> = thinned.view(corner.x, corner.y, side, side).pixels().map(|(.., pixel)| pixel).collect();
        let holes = inside.iter().filter(|pixel| !is_lit(pixel)).count();
        assert!(holes * 200 <= inside.len(), "{detail:?} leaves {holes} holes in {}", inside.len());
        // Each point has a colour of its own, and few pixels still have their nearest.
        let all = picture(&mut renderer, &Scene { detail: Detail { point_gap: None, ..*detail }, ..full.clone() });
        let all = all.view(corner.x, corner.y, side, side);
        let kept = all.pixels().zip(&inside).filter(|((.., before), after)| before == *after).count();
        assert!(kept * 2 < inside.len(), "{detail:?} thins nothing");
    }
}
