//! Small worlds, recorded here, then read back, compared and saved.

use std::{
    f64::consts::FRAC_PI_2,
    path::{Path, PathBuf},
};

use canvas_model::*;
use canvas_reading::{Compared, Contender, Output, Shelf, frames, save};
use canvas_recording::Writer;
use glam::{DQuat, DVec3, Vec3};

const SECOND: u64 = 1_000_000_000;

fn at(seconds: u64) -> Time {
    Time { step: 0, nanos: seconds * SECOND }
}

fn shelf(folder: &Path, up: UpAxis, entries: Vec<Entry>) -> Shelf {
    let path = folder.join("world.mcap");
    let info = WorldInfo { name: "world".into(), up, ..Default::default() };
    let mut writer = Writer::create(&path, &info, &Default::default()).unwrap();
    writer.append(&entries).unwrap();
    writer.finish().unwrap();
    Shelf::open(&path, None).unwrap()
}

fn file(folder: &Path, name: &str, text: &str) -> PathBuf {
    std::fs::write(folder.join(name), text).unwrap();
    folder.join(name)
}

/// Saves the only layer that the name's format can hold, at the end.
fn saved(shelf: &Shelf, out: &Path) -> anyhow::Result<String> {
    save(shelf, &shelf.choose(None, Output::of_name(out)?.kinds(), "--layer")?, u64::MAX, shelf.info.up, out)?;
    Ok(String::from_utf8_lossy(&std::fs::read(out)?).into())
}

fn pose_in(path: &str, frame: &str, rows: &[(u64, Pose)]) -> Vec<Entry> {
    let spec = LayerSpec::new(path, LayerKind::Pose, Mode::Latest, Style::default());
    let rows = rows.iter().map(|(seconds, pose)| Entry::row(path, at(*seconds), LayerData::Pose(*pose)));
    [Entry::Declare(LayerSpec { frame: Some(frame.into()), ..spec })].into_iter().chain(rows).collect()
}

#[test]
fn declared_frames_are_followed_and_blended_and_a_ring_ends() {
    let turned = Pose { position: DVec3::Y, rotation: DQuat::from_rotation_z(FRAC_PI_2) };
    let entries = [
        pose_in("tf/odom", "tf/map", &[(0, turned)]),
        pose_in("tf/base", "tf/odom", &[(0, Pose::at(DVec3::ZERO)), (4, Pose::at(DVec3::X * 4.0)), (60, turned)]),
        pose_in("tf/lidar", "tf/base", &[(0, Pose::at(DVec3::Z))]),
        pose_in("a", "b", &[(0, Pose::at(DVec3::X))]),
        pose_in("b", "a", &[(0, Pose::at(DVec3::Z))]),
    ];
    let folder = tempfile::tempdir().unwrap();
    let world = &shelf(folder.path(), UpAxis::Z, entries.concat());
    let place = |path, seconds| frames::pose(world, path, seconds * SECOND).translation;
    assert!(place("tf/base/laser", 1).abs_diff_eq(DVec3::Y * 2.0, 1e-12));
    assert!(place("tf/base", 30).abs_diff_eq(DVec3::Y * 5.0, 1e-12), "a long gap is not blended");
    assert_eq!(place("a", 0), DVec3::X + DVec3::Z);

    let mount = world.route(&LayerKey::new("tf/lidar", LayerKind::Pose), 0).unwrap();
    assert_eq!(mount.times, [0, 4 * SECOND, 60 * SECOND], "a fixed mount moves with the robot");
    assert!(mount.positions[1].abs_diff_eq(DVec3::new(0.0, 5.0, 1.0), 1e-12));
}

#[test]
fn a_tum_file_is_saved_with_the_same_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let rows =
        "1700000000.000000001 512345.678 2 3 0.6 0 0 0.8\n1700000000.5 4 5.25 6 0 0 0 1\n1700000000.5 4 5 7 0 1 0 0\n";
    let world = Shelf::open(&file(folder.path(), "in.txt", rows), None).unwrap();
    let tum = saved(&world, &folder.path().join("out.txt")).unwrap();
    assert_eq!(tum.split_once('\n').unwrap().1, rows);
    saved(&world, &folder.path().join("out.csv")).unwrap();
    let again = Shelf::open(&folder.path().join("out.csv"), None).unwrap();
    assert_eq!(saved(&again, &folder.path().join("again.tum")).unwrap(), tum);
}

#[test]
fn accumulated_scans_are_saved_fused_and_in_the_worlds_frame() {
    let scan = LayerData::Points(Points { positions: vec![Vec3::X, Vec3::Y].into(), ..Default::default() });
    let mut entries = vec![Entry::declare("robot/scan", LayerKind::Points, Mode::Accumulate, Style::default())];
    for (seconds, x) in [(0, 0.0), (1, 0.0), (2, 10.0)] {
        entries.push(Entry::row("robot", at(seconds), LayerData::Pose(Pose::at(DVec3::X * x))));
        entries.push(Entry::row("robot/scan", at(seconds), scan.clone()));
    }
    let folder = tempfile::tempdir().unwrap();
    let (world, out) = (shelf(folder.path(), UpAxis::Z, entries), folder.path().join("fused.ply"));
    for (seconds, count, furthest) in [(1, 2, 1.0), (2, 4, 11.0)] {
        save(&world, &LayerKey::new("robot/scan", LayerKind::Points), seconds * SECOND, UpAxis::Z, &out).unwrap();
        let summary = canvas_formats::read(&out, &mut |_| {}).unwrap().summary;
        assert_eq!((summary["points"].as_u64(), summary["max"][0].as_f64()), (Some(count), Some(furthest)));
    }
}

#[test]
fn a_map_is_saved_with_its_image_and_replaces_no_other() {
    let map = Occupancy { corner: Pose::default(), resolution: 0.5, columns: 3, rows: 1, cells: vec![0, 1, 2].into() };
    let folder = tempfile::tempdir().unwrap();
    let world = shelf(folder.path(), UpAxis::Y, vec![Entry::row("map", at(0), LayerData::Occupancy(map))]);
    let out = folder.path().join("floor.yaml");
    for _ in 0..2 {
        saved(&world, &out).unwrap();
        let summary = canvas_formats::read(&out, &mut |_| {}).unwrap().summary;
        assert!(["occupied", "free", "unknown"].iter().all(|key| summary[*key] == 1), "{summary:?}");
    }
    let other = file(folder.path(), "photo.pgm", "mine");
    assert!(saved(&world, &folder.path().join("photo.yaml")).unwrap_err().to_string().contains("photo.pgm exists"));
    assert_eq!(std::fs::read_to_string(other).unwrap(), "mine");
}

#[test]
fn an_unclear_or_failed_save_says_why_and_changes_nothing() {
    let scalar = |path| Entry::row(path, at(1), LayerData::Scalar(0.5));
    let empty = Entry::row("scan", at(1), LayerData::Points(Points::default()));
    let folder = tempfile::tempdir().unwrap();
    let world = shelf(folder.path(), UpAxis::Y, vec![scalar("reward"), scalar("loss"), empty]);
    for (name, cause) in
        [("a.csv", "name one with --layer: loss, reward"), ("a.ply", "no points"), ("a.txt", "no trajectory")]
    {
        let out = file(folder.path(), name, "before");
        let error = saved(&world, &out).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read_to_string(out).unwrap(), "before");
    }
}

#[test]
fn a_comparison_is_recorded_aligned_with_its_errors() {
    let folder = tempfile::tempdir().unwrap();
    let contender = |name: &str, scale: f64, bump: f64| {
        let row = |step: u32| {
            let (sine, cosine) = (f64::from(step) * 0.2).sin_cos();
            format!(
                "{step} {} {} {} 0 0 0 1\n",
                cosine * scale + scale,
                sine * scale,
                if step == 20 { bump } else { 0.0 }
            )
        };
        let world = Shelf::open(&file(folder.path(), name, &(0..30).map(row).collect::<String>()), None).unwrap();
        Contender {
            name: name.into(),
            route: world.route(&LayerKey::new("trajectory", LayerKind::Trajectory), 0).unwrap(),
        }
    };
    let compared =
        Compared::new(contender("truth.txt", 1.0, 0.0), contender("slam.txt", 3.0, 0.3), Align::Sim3, None).unwrap();
    assert!((compared.errors.scale - 1.0 / 3.0).abs() < 1e-3);
    let path = folder.path().join("comparison.mcap");
    compared.record(UpAxis::Z, &path, &Default::default()).unwrap();

    let recorded = Shelf::open(&path, None).unwrap();
    let route = |path| recorded.route(&LayerKey::new(path, LayerKind::Trajectory), 0).unwrap().positions;
    let gaps: Vec<_> = route("reference").into_iter().zip(route("estimate")).map(|(a, b)| a.distance(b)).collect();
    let table = folder.path().join("errors.csv");
    canvas_reading::save_series(&path, &["error/APE".into()], &table).unwrap();
    let table = std::fs::read_to_string(table).unwrap();
    let plotted: Vec<f64> =
        table.lines().skip(1).map(|line| line.split_once(',').unwrap().1.parse().unwrap()).collect();
    assert!(plotted.len() == 30 && plotted.iter().zip(&gaps).all(|(plotted, gap)| (plotted - gap).abs() < 1e-12));
    assert!(gaps[20] > 0.08 && gaps[5] < 0.02, "{gaps:?}");
}

#[test]
fn a_stray_pose_does_not_set_the_bounds() {
    let row = |step: u32| format!("{step} {} 0 0 0 0 0 1\n", if step == 150 { 9e6 } else { f64::from(step) * 0.01 });
    let folder = tempfile::tempdir().unwrap();
    let world = Shelf::open(&file(folder.path(), "gps.txt", &(0..300).map(row).collect::<String>()), None).unwrap();
    assert_eq!(world.info.bounds.unwrap().max.x, 2.99);
}

#[test]
fn a_spike_does_not_set_a_meshs_bounds_but_a_wide_floor_does() {
    let strip = (0..400).map(|index| format!("v {} {} 0\n", f64::from(index / 2) * 0.01, index % 2));
    let strip: String = strip.chain((1..399).map(|first| format!("f {first} {} {}\n", first + 1, first + 2))).collect();
    let folder = tempfile::tempdir().unwrap();
    for (more, reach) in [("v 9000 0 0\nf 1 2 -1\n", 1.99), ("v 50 0 0\nv 50 50 0\nv 0 50 0\nf -3 -2 -1\n", 50.0)] {
        let world = Shelf::open(&file(folder.path(), "scan.obj", &(strip.clone() + more)), None).unwrap();
        assert!((world.info.bounds.unwrap().max.x - reach).abs() < 1e-6, "{:?}", world.info.bounds);
    }
}
