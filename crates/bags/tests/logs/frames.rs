//! The transform tree, poses, and the clock that they share.

use canvas_model::{
    LayerKind::{Pose, Scalar, Text, Trajectory},
    Level, Mode,
};
use glam::DVec3;
use serde_json::{Value, json};

use crate::{
    assert_near, row,
    write::{Channel, Log, START, header, pose, pose_stamped, poses, stamp, xyz},
};

const MILLI: u64 = 1_000_000;

fn transform(log: &mut Log, topic: &str, millis: u64, stamped: u64, [parent, child]: [&str; 2], pose: Value) {
    let transform = json!({"translation": pose["position"], "rotation": pose["orientation"]});
    let one = json!({"header": {"stamp": stamp(stamped), "frame_id": parent}, "child_frame_id": child, "transform": transform});
    log.json(topic, "tf2_msgs/msg/TFMessage", millis, json!({"transforms": [one]}));
}

fn odometry(log: &mut Log, millis: u64, stamped: u64, x: f64) {
    let (header, twist) =
        (json!({"stamp": stamp(stamped), "frame_id": "odom"}), json!({"linear": xyz([3.0, 4.0, 0.0])}));
    let pose = json!({"pose": pose([x, 0.0, 0.0], 0.0)});
    let message = json!({"header": header, "child_frame_id": "base_link", "pose": pose, "twist": {"twist": twist}});
    log.json("/odom", "nav_msgs/msg/Odometry", millis, message);
}

#[test]
fn frames_stand_in_their_parents_and_the_agent_faces_along_x() {
    let mut log = Log::new();
    transform(&mut log, "/tf", 0, 0, ["/map", "/base_link"], pose([100.0, 50.0, 0.0], 90.0));
    transform(&mut log, "/tf", 1, 0, ["base_link", "map"], pose([0.0; 3], 0.0));
    for child in ["a", "b", "c", "d", "lidar", "lidar"] {
        transform(&mut log, "/tf_static", 2, 0, ["base_link", child], pose([1.0, 0.0, 0.0], 0.0));
    }
    let scan = json!({"header": header("lidar"), "angle_increment": 0, "ranges": [9.0]});
    let read = log.json("/scan", "sensor_msgs/msg/LaserScan", 3, scan).read();
    let (lidar, base) = (read.layer("tf/lidar", Pose), read.spec("tf/base_link", Pose));
    assert_eq!((lidar.0.mode, lidar.0.style.hidden, lidar.1.len()), (Mode::Static, true, 1));
    assert_eq!((base.frame.as_deref(), base.mode, base.style.hidden), (Some("tf/map"), Mode::Latest, false));
    read.warns_once("closes a loop");

    let agent = read.reader.info.agent.as_deref().unwrap();
    assert_eq!(read.spec(agent, Pose).frame.as_deref(), Some("tf/base_link"));
    let turn = row!(Pose, read.last(agent, Pose)).rotation;
    assert_near(turn * DVec3::NEG_Z, [1.0, 0.0, 0.0]);
    assert_near(turn * DVec3::Y, [0.0, 0.0, 1.0]);
    assert_near(read.reader.info.bounds.unwrap().center().with_z(0.0), [100.0, 55.0, 0.0]);
}

#[test]
fn a_frame_that_changes_its_parent_is_still_in_the_right_place() {
    let mut log = Log::new();
    transform(&mut log, "/tf", 0, 0, ["world", "hand"], pose([5.0, 0.0, 0.0], 90.0));
    transform(&mut log, "/tf", 1, 0, ["world", "cup"], pose([1.0, 0.0, 0.0], 0.0));
    transform(&mut log, "/tf", 2, 0, ["hand", "cup"], pose([1.0, 0.0, 0.0], 0.0));
    assert_near(row!(Pose, log.read().last("tf/cup", Pose)).position, [5.0, 1.0, 0.0]);
}

#[test]
fn odometry_gives_a_trajectory_and_a_speed_and_moves_the_robot_if_nothing_else_does() {
    let mut log = Log::new();
    (0..500).for_each(|step| odometry(&mut log, step, 0, if step == 300 { 1e6 } else { step as f64 / 100.0 }));
    let read = log.read();
    assert_eq!(read.spec("odom/trajectory", Trajectory).mode, Mode::Accumulate);
    let path = row!(Trajectory, read.last("odom/trajectory", Trajectory));
    assert_eq!((path.positions.len(), path.times[499]), (500, START + 499 * MILLI));
    assert_eq!(row!(Scalar, read.last("odom/speed", Scalar)), 5.0);
    assert_eq!(read.rows("tf/base_link", Pose), read.rows("odom", Pose));
    assert!(read.reader.info.bounds.unwrap().max.x < 6.0, "the stray counts");
}

#[test]
fn stamps_on_the_recorders_clock_are_kept_unless_they_are_stale() {
    let mut log = Log::new();
    let stamps = [START, START + 950 * MILLI, START + 950 * MILLI, 0, START + 3900 * MILLI];
    stamps.into_iter().zip(0..).for_each(|(stamped, step)| odometry(&mut log, step * 1000, stamped, 0.0));
    transform(&mut log, "/tf", 2000, 77 * MILLI, ["map", "old"], pose([0.0; 3], 0.0));
    let read = log.read();
    assert_eq!(read.times("odom", Pose), [0, 950, 1950, 3000, 3900]);
    assert_eq!(read.times("tf/old", Pose), [2000]);
}

#[test]
fn a_slow_simulators_stamps_agree_with_each_other_and_span_the_run() {
    let mut log = Log::new();
    for step in 0..=200 {
        // Simulated time runs at a quarter of the speed, and transforms arrive late.
        let (millis, stamped) = (step * 200, (500_000 + step * 50) * MILLI);
        odometry(&mut log, millis, stamped, 0.0);
        transform(&mut log, "/tf", millis + 130, stamped, ["odom", "base_link"], pose([0.0; 3], 0.0));
        transform(&mut log, "/tf", millis + 131, stamped + 500 * MILLI, ["map", "odom"], pose([0.0; 3], 0.0));
    }
    let read = log.read();
    let (odometry, base, ahead) =
        (read.times("odom", Pose), read.times("tf/base_link", Pose), read.times("tf/odom", Pose));
    assert_eq!(odometry, base);
    assert_eq!((odometry[200] - odometry[100], ahead[90], ahead[200]), (20_000, odometry[100], 40_131));
}

#[test]
fn a_converted_log_follows_its_stamps() {
    let mut log = Log::new();
    (0..5).for_each(|step| odometry(&mut log, 999_000, START + step * 1000 * MILLI, 0.0));
    assert_eq!(log.read().times("odom", Pose), [0, 1000, 2000, 3000, 4000]);
}

#[test]
fn a_log_time_of_zero_does_not_stretch_the_timeline() {
    let latched = Channel { topic: "/latched", ..poses() };
    let mut log = Log::new();
    log.add_at(&latched, 0, &pose_stamped(0.0)).add(&poses(), 10, &pose_stamped(0.0)).add(
        &poses(),
        20,
        &pose_stamped(0.0),
    );
    assert_eq!(log.read().reader.time_range, Some((START + 10 * MILLI, START + 20 * MILLI)));
}

#[test]
fn a_topic_has_a_layer_for_each_of_its_frames() {
    let mut log = Log::new();
    for (frame, millis) in ["map", "odom", "map"].into_iter().zip(0..) {
        let poses = [0.0, 2.0].map(|x| json!({"pose": pose([x, 0.0, 0.0], 0.0)}));
        log.json("/plan", "nav_msgs/msg/Path", millis, json!({"header": header(frame), "poses": poses}));
    }
    let read = log.read();
    assert_eq!((read.times("plan", Trajectory), read.times("plan/odom", Trajectory)), (vec![0, 2], vec![1]));
    assert_eq!(read.spec("plan/odom", Trajectory).frame.as_deref(), Some("tf/odom"));
    assert_near(row!(Trajectory, read.last("plan", Trajectory)).positions[1], [2.0, 0.0, 0.0]);
}

#[test]
fn each_kind_of_log_has_its_own_levels() {
    let mut log = Log::new();
    log.json("/log", "rcl_interfaces/msg/Log", 0, json!({"level": 10, "name": "nav", "msg": "a"}));
    log.json("/log", "rosgraph_msgs/Log", 1, json!({"header": header(""), "level": 4, "msg": "b"}));
    log.json("/log", "foxglove.Log", 2, json!({"level": 4, "message": "c"}));
    let lines: Vec<_> = log
        .read()
        .rows("log", Text)
        .into_iter()
        .map(|row| row!(Text, row))
        .map(|line| (line.text, line.level))
        .collect();
    assert_eq!(lines, [("nav: a".into(), Level::Debug), ("b".into(), Level::Warning), ("c".into(), Level::Error)]);
}

#[test]
fn a_replayed_runs_own_stamps_can_be_had_exactly() {
    let (mut log, stamp_of) = (crate::write::Log::new(), |step: u64| 1_311_868_164_363_181_001 + step * 100_000_003);
    for step in 0..100 {
        let message = serde_json::json!({"timestamp": crate::write::stamp(stamp_of(step)), "frame_id": "map", "pose": crate::write::pose([0.0; 3], 0.0)});
        log.json("/estimate", "foxglove.PoseInFrame", step * 200 + step % 7, message);
    }
    let reader = canvas_bags::Reader::by_stamps(crate::write::file(&log.bytes()).path()).unwrap();
    let mut read = crate::Read { reader, layers: Default::default(), warnings: Vec::new() };
    read.finish();
    assert!(
        read.layer("estimate", canvas_model::LayerKind::Pose)
            .1
            .iter()
            .map(|(nanos, _)| *nanos)
            .eq((0..100).map(stamp_of))
    );
}

#[test]
fn robots_with_the_same_frame_names_keep_their_own_trees() {
    let mut log = Log::new();
    for (robot, x) in [("one", 1.0), ("two", 2.0)] {
        transform(&mut log, &format!("/{robot}/tf"), 0, 0, ["map", "base_link"], pose([x, 0.0, 0.0], 0.0));
        let scan = json!({"header": header("base_link"), "angle_increment": 0, "ranges": [9.0]});
        log.json(&format!("/{robot}/scan"), "sensor_msgs/msg/LaserScan", 1, scan);
    }
    let read = log.read();
    for (robot, x) in [("one", 1.0), ("two", 2.0)] {
        let frame = format!("tf/{robot}/base_link");
        assert_eq!(read.spec(&format!("{robot}/scan"), canvas_model::LayerKind::Points).frame, Some(frame.clone()));
        assert_eq!(read.spec(&frame, Pose).frame.as_deref(), Some("tf/map"));
        assert_near(row!(Pose, read.last(&frame, Pose)).position, [x, 0.0, 0.0]);
    }
    assert_eq!(read.warnings, [""; 0]);
}

#[test]
fn a_frame_that_no_transform_reaches_is_named_and_a_lone_optical_one_stands_upright() {
    let scan = |frame| json!({"header": header(frame), "angle_increment": 0, "ranges": [9.0]});
    let mut log = Log::new();
    transform(&mut log, "/tf", 0, 0, ["map", "base_link"], pose([0.0; 3], 0.0));
    log.json("/scan", "sensor_msgs/msg/LaserScan", 1, scan("laser"))
        .read()
        .warns_once("/scan: no transform joins laser to map");

    let alone = Log::new().json("/scan", "sensor_msgs/msg/LaserScan", 1, scan("camera_optical_frame")).read();
    assert_eq!((alone.reader.info.up, alone.warnings.len()), (canvas_model::UpAxis::NegativeY, 0));
}

#[test]
fn a_path_has_its_poses_stamps_and_rotations_for_saving() {
    let stamped =
        |step: u64| json!({"header": {"stamp": stamp(START + step)}, "pose": pose([step as f64, 0.0, 0.0], 90.0)});
    let bytes = Log::new()
        .json("/path", "nav_msgs/msg/Path", 0, json!({"header": header("map"), "poses": [stamped(1), stamped(2)]}))
        .bytes();
    let mut reader = canvas_bags::Reader::by_stamps(crate::write::file(&bytes).path()).unwrap();
    let (_, rows) = reader.advance().0.remove(&canvas_model::LayerKey::new("path", Trajectory)).unwrap();
    let path = row!(Trajectory, crate::load(&rows[0].1).unwrap());
    assert_eq!(*path.times, [START + 1, START + 2]);
    assert_near(path.rotations[1] * DVec3::X, [0.0, 1.0, 0.0]);
}

#[test]
fn transforms_alone_leave_a_trail_in_the_roots_frame() {
    let mut log = Log::new();
    transform(&mut log, "/tf", 0, 0, ["map", "odom"], pose([0.0, 5.0, 0.0], 0.0));
    (1..=3).for_each(|step| {
        transform(&mut log, "/tf", step, 0, ["odom", "base_link"], pose([step as f64, 0.0, 0.0], 0.0))
    });
    let trail = row!(Trajectory, log.read().last("trail", Trajectory));
    assert_eq!(*trail.positions, [1.0, 2.0, 3.0].map(|x| DVec3::new(x, 5.0, 0.0)));
}
