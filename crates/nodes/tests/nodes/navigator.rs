//! `pointnav.json` in houses that are made to try it.

use canvas_model::{Action, LayerData, Occupancy};
use canvas_nodes::{Host, Place};
use canvas_sim::Simulator;
use glam::DVec3;

use crate::{
    houses::{UPSTAIRS, room, scene, start, two_storeys},
    playing::{Run, example},
};

fn navigator(simulator: Simulator) -> Run {
    Run::new(&example("pointnav"), Host::new(Place::default()).playing(simulator))
}

/// A person drives, and the navigator only watches.
fn take_over(run: &mut Run, moves: &[(Action, usize)]) {
    run.heard.forced = moves.iter().rev().flat_map(|&(action, times)| std::iter::repeat_n(action, times)).collect();
    run.iterate(run.heard.forced.len());
}

pub fn cell(map: &Occupancy, place: [f64; 3]) -> u8 {
    let local = map.corner.affine().inverse().transform_point3(place.into()) / f64::from(map.resolution);
    map.cells[local.z as usize * map.columns as usize + local.x as usize]
}

#[test]
fn the_map_and_the_plan_lie_in_the_world() {
    let simulator = start(&scene(&room(2.6)), [6.0, 0.0, 3.0], 70.0, [1.0, 0.0, 2.0]);
    let (origin, goal, mut run) = (simulator.pose(), simulator.episode().goal, navigator(simulator));
    run.iterate(1);
    let map = run.map();
    assert!(map.corner.position.y.abs() < 0.01, "the map is on the floor, not at {}", map.corner.position.y);
    assert_eq!(cell(map, [3.0, 0.0, 2.0]), Occupancy::FREE);
    assert!([1.9, 1.95, 2.0, 2.05].iter().any(|&z| cell(map, [0.0, 0.0, z]) == Occupancy::OCCUPIED), "the far wall");
    let [LayerData::Trajectory(plan)] = run.layer("plan")[..] else { panic!("no plan") };
    let ends = [plan.positions[0], plan.positions[plan.positions.len() - 1]];
    assert!(ends[0].distance(origin.position) < 1e-3 && ends[1].distance(goal) < 1e-3);
    assert!(run.rows.iter().filter(|row| ["map", "plan"].contains(&&*row.path)).all(|row| row.time.step == 0));
}

#[test]
fn it_feels_its_way_round_what_is_too_low_to_see() {
    let scene = scene(&[room(2.6), vec![[[3.0, 0.0, 3.5], [5.0, 0.45, 3.7]]]].concat());
    let run = navigator(start(&scene, [4.0, 0.0, 4.0], 0.0, [4.0, 0.0, 1.0])).finish();
    assert!(run.metric("success") == 1.0 && run.metric("collisions") > 0.0, "{:?}", run.outcome().metrics());
    assert!(run.texts("action").contains(&"look_down"));
}

#[test]
fn it_finishes_after_a_person_has_driven() {
    let mut run = navigator(start(&scene(&room(2.6)), [4.0, 0.0, 3.0], 0.0, [1.0, 0.0, 5.0]));
    take_over(&mut run, &[(Action::TurnRight, 5), (Action::MoveForward, 30), (Action::LookUp, 8)]);
    let run = run.finish();
    let Some(LayerData::Pose(mount)) = run.layer("agent/camera").pop() else { panic!("no camera") };
    assert_eq!((run.metric("success"), mount.rotation.x.abs() < 1e-6), (1.0, true));
}

#[test]
fn each_storey_has_its_own_map() {
    let table = [[6.5, 0.0, 3.0], [7.5, 0.8, 4.0]];
    let scene = scene(&[two_storeys(), vec![table]].concat());
    let mut run = navigator(start(&scene, [0.7, 0.0, 0.6], -120.0, [7.0, UPSTAIRS.into(), 5.0]));
    take_over(&mut run, &[(Action::TurnLeft, 3)]);
    assert!(run.map().corner.position.y.abs() < 0.02);
    take_over(&mut run, &[(Action::MoveForward, 26), (Action::TurnRight, 9), (Action::MoveForward, 3)]);
    let run = run.finish();
    let map = run.map();
    assert!((map.corner.position.y - f64::from(UPSTAIRS)).abs() < 0.02, "{}", map.corner.position);
    assert_eq!((cell(map, [7.0, 0.0, 3.5]), run.metric("success")), (Occupancy::FREE, 1.0));
}

#[test]
fn it_stops_and_says_why_when_it_cannot_arrive() {
    let run = navigator(start(&scene(&two_storeys()), [6.0, 0.0, 4.0], 90.0, [2.0, 3.0, 4.0])).finish();
    assert!(run.texts("log").ends_with(&["The goal is on another storey", "Stopped short"]));
    assert!(run.poses().pop().unwrap().position.distance(DVec3::new(2.0, 0.1, 4.0)) < 0.2);

    let divided = scene(&[room(2.6), vec![[[3.0, 0.0, 0.0], [3.1, 2.6, 6.0]]]].concat());
    let run = navigator(start(&divided, [1.5, 0.0, 3.0], 0.0, [6.0, 0.0, 3.0])).finish();
    assert!(run.texts("log").ends_with(&["No way to the goal", "Stopped short"]), "{:?}", run.texts("log"));
}

#[test]
fn a_run_that_is_resumed_from_a_snapshot_goes_on_as_it_would_have() {
    let house = scene(&[room(2.6), vec![[[3.0, 0.0, 3.5], [5.0, 0.45, 3.7]]]].concat());
    let begin = || navigator(start(&house, [4.0, 0.0, 4.0], 0.0, [4.0, 0.0, 1.0]));
    let (whole, mut resumed) = (begin().finish(), begin());
    resumed.iterate(12);
    let snapshot = resumed.executor.snapshot().unwrap();
    resumed.executor.resume(&snapshot).unwrap();
    assert!(resumed.finish().rows == whole.rows);
}
