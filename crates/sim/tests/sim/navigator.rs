use canvas_model::{LayerData, Occupancy};
use canvas_sim::{Action, Navigator, Simulator};
use glam::DVec3;

use crate::houses::{UPSTAIRS, drive, room, scene, start, two_storeys};

fn navigate(mut simulator: Simulator) -> (Simulator, Navigator) {
    let mut navigator = Navigator::new(simulator.pinhole());
    drive(&mut simulator, &mut navigator);
    (simulator, navigator)
}

/// A person drives, and the navigator only watches.
fn take_over(simulator: &mut Simulator, navigator: &mut Navigator, moves: &[(Action, usize)]) {
    for action in moves.iter().flat_map(|&(action, times)| std::iter::repeat_n(action, times)) {
        navigator.act(&simulator.observe());
        simulator.step(action);
    }
}

fn cell(map: &Occupancy, place: [f64; 3]) -> u8 {
    let local = map.corner.affine().inverse().transform_point3(place.into()) / f64::from(map.resolution);
    map.cells[local.z as usize * map.columns as usize + local.x as usize]
}

#[test]
fn the_map_and_the_plan_lie_in_the_world() {
    let simulator = start(&scene(&room(2.6)), [6.0, 0.0, 3.0], 70.0, [1.0, 0.0, 2.0]);
    let (mut navigator, origin) = (Navigator::new(simulator.pinhole()), simulator.pose());
    assert_eq!(LayerData::Occupancy(navigator.map(&origin)).check(), Ok(()), "even before it has seen anything");
    navigator.act(&simulator.observe());
    let (map, plan) = (navigator.map(&origin), navigator.plan(&origin));
    assert!(map.corner.position.y.abs() < 0.01, "the map is on the floor, not at {}", map.corner.position.y);
    assert_eq!(cell(&map, [3.0, 0.0, 2.0]), Occupancy::FREE);
    assert!([1.9, 1.95, 2.0, 2.05].iter().any(|&z| cell(&map, [0.0, 0.0, z]) == Occupancy::OCCUPIED), "the far wall");
    assert!(plan[0].distance(origin.position) < 1e-3 && plan[plan.len() - 1].distance(simulator.episode().goal) < 1e-3);
}

#[test]
fn it_feels_its_way_round_what_is_too_low_to_see() {
    let scene = scene(&[room(2.6), vec![[[3.0, 0.0, 3.5], [5.0, 0.45, 3.7]]]].concat());
    let metrics = navigate(start(&scene, [4.0, 0.0, 4.0], 0.0, [4.0, 0.0, 1.0])).0.metrics();
    assert!(metrics.success == 1.0 && metrics.collisions > 0, "{metrics:?}");
}

#[test]
fn it_finishes_after_a_person_has_driven() {
    let mut simulator = start(&scene(&room(2.6)), [4.0, 0.0, 3.0], 0.0, [1.0, 0.0, 5.0]);
    let mut navigator = Navigator::new(simulator.pinhole());
    let moves = [(Action::TurnRight, 5), (Action::MoveForward, 30), (Action::LookUp, 8)];
    take_over(&mut simulator, &mut navigator, &moves);
    drive(&mut simulator, &mut navigator);
    assert_eq!((simulator.metrics().success, simulator.camera_mount().rotation.x.abs() < 1e-6), (1.0, true));
}

#[test]
fn each_storey_has_its_own_map() {
    let table = [[6.5, 0.0, 3.0], [7.5, 0.8, 4.0]];
    let scene = scene(&[two_storeys(), vec![table]].concat());
    let mut simulator = start(&scene, [0.7, 0.0, 0.6], -120.0, [7.0, UPSTAIRS.into(), 5.0]);
    let (mut navigator, origin) = (Navigator::new(simulator.pinhole()), simulator.pose());
    take_over(&mut simulator, &mut navigator, &[(Action::TurnLeft, 3)]);
    assert!(navigator.map(&origin).corner.position.y.abs() < 0.02);
    take_over(
        &mut simulator,
        &mut navigator,
        &[(Action::MoveForward, 26), (Action::TurnRight, 9), (Action::MoveForward, 3)],
    );
    drive(&mut simulator, &mut navigator);
    let map = navigator.map(&origin);
    assert!((map.corner.position.y - f64::from(UPSTAIRS)).abs() < 0.02, "{}", map.corner.position);
    assert_eq!((cell(&map, [7.0, 0.0, 3.5]), simulator.metrics().success), (Occupancy::FREE, 1.0));
}

#[test]
fn it_stops_and_says_why_when_it_cannot_arrive() {
    let (simulator, navigator) = navigate(start(&scene(&two_storeys()), [6.0, 0.0, 4.0], 90.0, [2.0, 3.0, 4.0]));
    assert_eq!(navigator.remark(), Some("The goal is on another storey"));
    assert!(simulator.pose().position.distance(DVec3::new(2.0, 0.1, 4.0)) < 0.2);

    let divided = scene(&[room(2.6), vec![[[3.0, 0.0, 0.0], [3.1, 2.6, 6.0]]]].concat());
    let (simulator, navigator) = navigate(start(&divided, [1.5, 0.0, 3.0], 0.0, [6.0, 0.0, 3.0]));
    assert_eq!(navigator.remark(), Some("No way to the goal"), "{:?}", simulator.metrics());
}
