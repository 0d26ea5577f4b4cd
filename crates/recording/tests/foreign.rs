//! Other programs' logs, through the same readers as our own recordings.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use canvas_model::{LayerData, LayerKey, LayerKind};
use canvas_recording::{Overview, Recording, Scanner, Survey, describe, is_foreign, read_range};
use serde_json::{Value, json};

/// Three scans, a second apart, whose one beam and whose `gain` count up from 1.
fn write_scans(folder: &Path) -> PathBuf {
    let path = folder.join("scans.mcap");
    let mut writer = mcap::Writer::new(std::fs::File::create(&path).unwrap()).unwrap();
    let schema = writer.add_schema("foxglove.LaserScan", "jsonschema", b"{}").unwrap();
    let channel_id = writer.add_channel(schema, "/scan", "json", &BTreeMap::new()).unwrap();
    for step in 1..=3 {
        let log_time = step * 1_000_000_000;
        let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time, publish_time: 0 };
        writer.write_to_known_channel(&header, json!({"ranges": [step], "gain": step}).to_string().as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    path
}

#[test]
fn a_foreign_log_opens_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = write_scans(folder.path());
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/version-1.mcap");
    assert!(is_foreign(&path) && !is_foreign(&own) && !is_foreign(folder.path()));
    assert_eq!(Scanner::open(&path).unwrap().time_range(), Some((1_000_000_000, 3_000_000_000)));
    assert_eq!(Scanner::open(&own).unwrap().time_range(), None);
    assert_eq!(Survey::read(&path).unwrap().layers[0].key, LayerKey::new("scan", LayerKind::Points));
    assert_eq!(Overview::read(&path, true).unwrap().messages(), 3);

    let recording = Recording::open(&path).unwrap();
    let (scans, hasher) = (recording.tracks[&LayerKey::new("scan", LayerKind::Points)].samples(), RandomState::new());
    assert_eq!(scans.iter().map(|scan| hasher.hash_one(scan.address().unwrap().id())).collect::<HashSet<_>>().len(), 3);
    assert!(matches!(scans[1].read().unwrap().1, LayerData::Points(points) if points.positions[0].x == 2.0));
    assert!(recording.finished);
}

#[test]
fn a_field_is_read_when_it_is_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let (path, gain) = (write_scans(folder.path()), LayerKey::new("scan/gain", LayerKind::Scalar));
    let mut scanner = Scanner::open(&path).unwrap();
    assert!(scanner.advance(0).unwrap()[&gain].1.is_empty());
    scanner.ask_for(&gain);
    assert_eq!(scanner.advance(0).unwrap()[&gain].1.len(), 3);

    let track = read_range(&path, &gain, 2_000_000_000, u64::MAX, 1).unwrap().unwrap();
    assert_eq!(track.samples().iter().map(|row| row.loaded()).collect::<Vec<_>>(), [Some(&LayerData::Scalar(2.0))]);
}

fn samples() -> Option<PathBuf> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    data.is_dir().then_some(data).or_else(|| {
        eprintln!("skipped: ../shared/data is absent");
        None
    })
}

#[test]
fn the_samples_are_described_as_the_reference_reader_does() {
    let Some(data) = samples() else { return };
    let expected: Value = serde_json::from_slice(&std::fs::read(data.join("expected.json")).unwrap()).unwrap();
    let logs: Vec<_> = expected["files"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["file"].as_str().is_some_and(|file| file.ends_with(".mcap")))
        .collect();
    assert!(!logs.is_empty());
    for entry in logs {
        let (mut summary, warnings) = describe(&data.join(entry["file"].as_str().unwrap())).unwrap();
        assert_eq!((summary.shift_remove("kind"), warnings), (Some("recording".into()), vec![]));
        assert_eq!(Value::from(summary).to_string(), entry["expect"].to_string());
    }
}

#[test]
fn the_turtlebots_frames_and_odometry_move_together() {
    let Some(data) = samples() else { return };
    let recording = Recording::open(&data.join("mcap/nav2_turtlebot.mcap")).unwrap();
    let rows = |path| {
        recording.tracks[&LayerKey::new(path, LayerKind::Pose)].samples().iter().map(|row| (row.nanos, row.loaded()))
    };
    assert!(rows("odom").count() == 2639 && rows("odom").eq(rows("tf/base_link")));
    assert!((97.0..97.4).contains(&(recording.duration_nanos() as f64 / 1e9)));
}
