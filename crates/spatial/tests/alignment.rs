use canvas_model::Align;
use canvas_spatial::alignment::{MAX_GAP_NANOS, Route, Statistics, compare};
use glam::{DQuat, DVec3};

const MILLISECOND: u64 = 1_000_000;
const UTM: DVec3 = DVec3::new(636_001.5, 5_848_935.25, 406.0);

fn route(place: impl Fn(f64) -> DVec3) -> Route {
    let steps = || (0..50_u32).map(f64::from);
    Route {
        times: (0..50).map(|step| step * 100 * MILLISECOND).collect(),
        positions: steps().map(place).collect(),
        rotations: steps().map(|step| DQuat::from_rotation_z(step / 7.0)).collect(),
    }
}

fn helix(step: f64) -> DVec3 {
    DVec3::new((step / 5.0).cos(), (step / 5.0).sin(), step / 20.0)
}

fn stamped(milliseconds: &[u64]) -> Route {
    let times = milliseconds.iter().map(|time| time * MILLISECOND).collect();
    Route { times, positions: vec![DVec3::ZERO; milliseconds.len()], rotations: Vec::new() }
}

fn worst(errors: &[f64]) -> f64 {
    Statistics::of(errors).unwrap().max
}

#[test]
fn a_similarity_is_recovered_for_any_shape_and_place() {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.4, -2.0, 1.0));
    let shapes: [fn(f64) -> DVec3; 4] =
        [helix, |step| helix(step).with_z(0.0), |step| DVec3::new(1.0, 2.0, 3.0) * step, |step| helix(step) + UTM];
    for shape in shapes {
        let reference = route(shape);
        for (align, scale) in [(Align::Se3, 1.0), (Align::Sim3, 2.5)] {
            let mut estimate = route(|step| turn * (shape(step) - shape(3.0)) / scale);
            estimate.rotations.iter_mut().for_each(|rotation| *rotation = turn * *rotation);
            let found = compare(&reference, &estimate, align, MAX_GAP_NANOS).unwrap();
            assert_eq!((found.ape.len(), found.rpe.len()), (50, 49));
            assert!((found.scale - scale).abs() < 1e-8 && worst(&found.ape) < 1e-8 && worst(&found.rpe) < 1e-8);
        }
    }
}

#[test]
fn a_mirror_image_is_not_fitted_by_a_reflection() {
    let mirrored = route(|step| helix(step) * DVec3::new(1.0, -1.0, 1.0));
    let found = compare(&route(helix), &mirrored, Align::Se3, MAX_GAP_NANOS).unwrap();
    assert!((found.transform.matrix3.determinant() - 1.0).abs() < 1e-12 && worst(&found.ape) > 0.5);
}

#[test]
fn a_route_that_stands_still_is_moved_but_has_no_scale() {
    let (reference, estimate) = (route(|_| UTM), route(|_| DVec3::splat(0.1)));
    assert!(worst(&compare(&reference, &estimate, Align::Se3, 0).unwrap().ape) < 1e-8);
    assert!(compare(&route(helix), &estimate, Align::Sim3, 0).unwrap_err().contains("align with SE(3)"));
}

#[test]
fn the_shorter_route_picks_the_nearest_and_then_the_earlier() {
    let (long, short) = (stamped(&[0, 0, 250, 500, 500, 2000]), stamped(&[125, 260, 260, 510, 1000]));
    let pairs = |reference, estimate| compare(reference, estimate, Align::None, 125 * MILLISECOND).unwrap().pairs;
    assert_eq!(pairs(&long, &short), [[1, 0], [2, 1], [2, 2], [4, 3]]);
    assert_eq!(pairs(&short, &long), [[0, 1], [1, 2], [2, 2], [3, 4]]);
}

#[test]
fn steps_are_compared_in_each_poses_own_frame() {
    let reference = route(|step| DVec3::X * step);
    let turned = |route: &Route, turn: DQuat| Route {
        rotations: route.rotations.iter().map(|rotation| *rotation * turn).collect(),
        ..route.clone()
    };
    let error = |reference: &Route, estimate: &Route| worst(&compare(reference, estimate, Align::Se3, 0).unwrap().rpe);
    let (backwards, shared) = (turned(&reference, DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0)), DQuat::from_rotation_x(1.0));
    assert!((error(&reference, &backwards) - 2.0).abs() < 1e-12);
    assert!((error(&turned(&reference, shared), &turned(&backwards, shared)) - 2.0).abs() < 1e-12);
    let unturned = Route { rotations: Vec::new(), ..route(|step| DVec3::Y * step * 1.5) };
    assert!((error(&reference, &unturned) - 0.5).abs() < 1e-12);
}

#[test]
fn refusals_say_what_to_do() {
    let refusal = |reference: &Route, estimate: &Route| compare(reference, estimate, Align::Se3, 0).unwrap_err();
    let early = stamped(&[0, 1000]);
    let apart = refusal(&early, &stamped(&[5000, 6500]));
    assert!(apart.contains("0.000 to 1.000 s") && apart.contains("5.000 to 6.500 s; put both on the same clock"));
    assert!(refusal(&early, &stamped(&[500])).ends_with("allow a larger gap"));
    assert!(refusal(&early, &early).contains("needs 3 pairs of poses, but found 2"));
    let unstamped = Route { times: Vec::new(), ..route(helix) };
    assert!(refusal(&early, &unstamped).contains("the reference has 2 and the estimate 50"));
    assert_eq!(compare(&route(helix), &unstamped, Align::Se3, 0).unwrap().pairs[49], [49, 49]);
    assert_eq!(refusal(&Route::default(), &early), "the reference has no poses");
}

#[test]
fn statistics_of_an_even_count() {
    let expected = Statistics { rmse: 5.0, mean: 4.0, median: 3.0, max: 9.0 };
    assert_eq!((Statistics::of(&[9.0, 3.0, 1.0, 3.0]), Statistics::of(&[])), (Some(expected), None));
}
