use canvas_arranging::*;
use canvas_model::{Bounds, Placement};
use glam::{DQuat, DVec3, Vec2};

/// 4 m wide and `height` points tall, leaning as a new board does.
fn board(x: f64, z: f64, height: f32) -> Body {
    let placement = Placement { position: DVec3::new(x, 0.0, z), rotation: DQuat::from_rotation_x(-1.0), scale: 1.0 };
    Body::of_board(placement, Vec2::new(1000.0, height))
}

fn scattered(random: &mut fastrand::Rng) -> Vec<Body> {
    let count = random.usize(2..30);
    let body = |_| {
        let mut body = board(random.f64() * 50.0, random.f64() * 50.0, 100.0 + random.f32() * 1500.0);
        body.placement.scale = 0.5 + random.f64();
        if random.u8(..5) == 0 {
            (body.is_board, body.placement.rotation) = (false, DQuat::IDENTITY);
            body.local = Bounds { min: DVec3::new(-3.0, 0.0, -1.0), max: DVec3::new(5.0, 2.5, 6.0) };
        }
        body
    };
    (0..count).map(body).collect()
}

fn formed(bodies: &[Body], formation: Formation) -> Vec<Body> {
    bodies.iter().zip(form(bodies, formation)).map(|(body, placement)| Body { placement, ..*body }).collect()
}

#[test]
fn aligning_moves_a_group_as_one_and_along_one_axis() {
    let units = [vec![board(0.0, 0.0, 500.0)], vec![board(10.0, 3.0, 500.0), board(15.0, 9.0, 500.0)]];
    assert_eq!(align(&units, Axis::Across, Side::Low), [DVec3::ZERO, DVec3::X * -10.0]);
    assert_eq!(align(&units, Axis::Across, Side::Middle), [DVec3::X * 7.5, DVec3::X * -5.0]);
    assert_eq!(align(&units, Axis::Up, Side::Low), [DVec3::Z * 9.0, DVec3::ZERO]);
}

#[test]
fn distributing_makes_the_gaps_equal() {
    let mut wide = board(30.0, 0.0, 100.0);
    wide.placement.scale = 3.0;
    let offsets = distribute(&[vec![wide], vec![board(0.0, 0.0, 100.0)], vec![board(5.0, 0.0, 100.0)]], Axis::Across);
    // From 2 m to 24 m there is a board of 4 m, and two gaps of 9.
    assert!(offsets[0].length() + offsets[1].length() + offsets[2].distance(DVec3::X * 8.0) < 1e-9, "{offsets:?}");
}

#[test]
fn a_near_edge_snaps_and_a_far_one_does_not() {
    let (others, plane) = ([board(0.0, 0.0, 500.0)], Plane::ground(0.0));
    let near = snap(board(9.0, 0.07, 200.0).outline(), &others, plane, 0.1);
    assert!(near.offset.distance(DVec3::Z * -0.07) < 1e-12);
    let [[from, to]] = near.guides[..] else { panic!("{near:?}") };
    assert!(from.distance(DVec3::X * 7.0) + to.distance(DVec3::X * 2.0) < 1e-9);
    let far = snap(board(9.0, 0.3, 200.0).outline(), &others, plane, 0.1);
    assert_eq!((far.offset, far.guides.len()), (DVec3::ZERO, 0));
    assert_eq!([43.0_f64, 38.0].map(|degrees| snap_angle(degrees.to_radians()).to_degrees().round()), [45.0, 38.0]);
}

#[test]
fn nothing_overlaps_in_a_grid_or_a_wall() {
    let mut random = fastrand::Rng::with_seed(1);
    for (formation, up) in [(Formation::Grid, DVec3::Z), (Formation::Wall, DVec3::Y)].repeat(50) {
        let bodies = formed(&scattered(&mut random), formation);
        let rooms: Vec<_> = bodies.iter().map(|body| body.local.transformed(&body.placement.affine())).collect();
        for (index, one) in rooms.iter().enumerate() {
            assert!(one.min.y > -1e-9, "nothing is under the ground");
            for other in &rooms[..index] {
                let apart = (one.min - other.max).max(other.min - one.max);
                assert!(apart.x > 0.0 || apart.dot(up) > 0.0, "{formation:?}: {one:?} {other:?}");
            }
        }
    }
}

#[test]
fn an_arc_faces_one_point_and_keeps_the_order() {
    let bodies = formed(&[10.0, -5.0, 0.0, 5.0].map(|x| board(x, 0.0, 800.0)), Formation::Arc);
    let towards = |body: &Body| body.placement.rotation * DVec3::Z;
    let radius = (2.5 - bodies[1].placement.position.x) / towards(&bodies[1]).x;
    for body in &bodies {
        assert!((body.placement.position + towards(body) * radius).distance(DVec3::new(2.5, 0.0, radius)) < 1e-9);
    }
    assert!([1, 2, 3, 0].map(|index| bodies[index].placement.position.x).is_sorted());
}

#[test]
fn laying_out_twice_changes_nothing() {
    let bodies: Vec<_> = (0..7).map(|n| board(f64::from(n * 5), f64::from(n % 3), 300.0 + 90.0 * n as f32)).collect();
    for formation in [Formation::Grid, Formation::Wall] {
        let once = formed(&bodies, formation);
        for (first, second) in once.iter().zip(form(&once, formation)) {
            assert!(first.placement.position.distance(second.position) < 0.2, "{formation:?}");
        }
    }
}

#[test]
fn a_flight_is_steady_on_screen_at_any_change_of_scale() {
    let view = |x: f64, radius| canvas_model::Orbit { focus: DVec3::X * x, yaw: 0.0, pitch: 1.0, radius };
    let flights =
        [(view(0.0, 0.005), view(1e5, 0.01)), (view(0.0, 1e7), view(30.0, 0.005)), (view(3.0, 2.0), view(3.0, 900.0))];
    for (from, to) in flights.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let path: Vec<_> = (0..=400).map(|step| between(&from, &to, f64::from(step) / 400.0)).collect();
        for (end, wanted) in [(path[0], from), (path[400], to)] {
            assert!(
                end.focus.distance(wanted.focus) < 1e-3 * wanted.radius
                    && (end.radius / wanted.radius - 1.0).abs() < 1e-6
            );
        }
        // What the eye sees: zoom as a factor, and travel as a share of the view.
        let seen = |pair: &[canvas_model::Orbit]| {
            let across = 2.0 * pair[0].focus.distance(pair[1].focus) / (pair[0].radius * pair[1].radius).sqrt();
            across.hypot((pair[1].radius / pair[0].radius).ln())
        };
        let steps: Vec<_> = path.windows(2).map(seen).collect();
        assert!(steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 0.05), "{from:?} {to:?}");
    }
    assert!(between(&flights[0].0, &flights[0].1, 0.5).radius > 5e4, "both ends are in sight on the way");
}
