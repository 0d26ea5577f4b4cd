//! Other programs' logs, through the same readers as our own recordings.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
};

use canvas_model::{LayerData, LayerKey, LayerKind};
use canvas_recording::{Overview, Recording, Scanner, Survey, Track, is_foreign, read_range};
use serde_json::json;

const SECONDS: [u64; 3] = [1_000_000_000, 2_000_000_000, 3_000_000_000];

/// Scans whose one beam and whose `gain` count up from 1.
fn write_scans(folder: &Path, times: impl IntoIterator<Item = u64>) -> PathBuf {
    let path = folder.join("scans.mcap");
    let mut writer =
        mcap::WriteOptions::new().chunk_size(Some(4096)).create(std::fs::File::create(&path).unwrap()).unwrap();
    let schema = writer.add_schema("foxglove.LaserScan", "jsonschema", b"{}").unwrap();
    let channel_id = writer.add_channel(schema, "/scan", "json", &BTreeMap::new()).unwrap();
    for (step, log_time) in (1..).zip(times) {
        let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time, publish_time: 0 };
        writer.write_to_known_channel(&header, json!({"ranges": [step], "gain": step}).to_string().as_bytes()).unwrap();
    }
    writer.finish().unwrap();
    path
}

#[test]
fn a_foreign_log_opens_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = write_scans(folder.path(), SECONDS);
    let own = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("tests/released/version-1.mcap");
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
    let (path, gain) = (write_scans(folder.path(), SECONDS), LayerKey::new("scan/gain", LayerKind::Scalar));
    let mut scanner = Scanner::open(&path).unwrap();
    assert!(scanner.advance(0).unwrap()[&gain].1.is_empty());
    scanner.ask_for(&gain);
    assert_eq!(scanner.advance(0).unwrap()[&gain].1.len(), 3);

    let track = read_range(&path, &gain, 2_000_000_000, u64::MAX, 1).unwrap().unwrap();
    assert_eq!(track.samples().iter().map(|row| row.loaded()).collect::<Vec<_>>(), [Some(&LayerData::Scalar(2.0))]);
}

fn samples() -> Option<PathBuf> {
    let data = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data");
    data.is_dir().then_some(data).or_else(|| {
        eprintln!("skipped: ../shared/data is absent");
        None
    })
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

#[test]
fn a_moment_ahead_of_the_reading_is_glimpsed_and_then_read_once() {
    const TENTH: u64 = 100_000_000;
    let folder = tempfile::tempdir().unwrap();
    let path = write_scans(folder.path(), (1..=8000).map(|step| step * TENTH));
    let (key, mut scanner) = (LayerKey::new("scan", LayerKind::Points), Scanner::open(&path).unwrap());
    let (spec, first) = scanner.advance_a_piece(0).unwrap().0.remove(&key).unwrap();
    let mut track = Track::new(spec);
    track.extend(first);
    assert!(scanner.read_until().unwrap() < 6000 * TENTH);
    for step in [7500, 7000] {
        track.glimpse(scanner.glimpse(step * TENTH).remove(&key).unwrap().1);
        let shown = track.shown(step * TENTH)[0].read().unwrap().1;
        assert!(
            matches!(shown, LayerData::Points(points) if points.origin.x + f64::from(points.positions[0].x) == step as f64)
        );
    }
    assert!(track.time_range().unwrap().1 < 7500 * TENTH, "one glimpse takes the place of another");
    track.extend(scanner.advance(0).unwrap().remove(&key).unwrap().1);
    assert!(track.samples().iter().map(|row| row.nanos).eq((1..=8000).map(|step| step * TENTH)));
    assert_eq!(scanner.read_until(), None);
}

#[test]
fn the_names_of_a_file_and_a_topic_cannot_put_control_characters_in_an_error() {
    let file = tempfile::NamedTempFile::with_suffix("\n.mcap").unwrap();
    let mut writer = mcap::Writer::new(file.as_file()).unwrap();
    let schema = writer.add_schema("foxglove.RawImage", "jsonschema", b"{}").unwrap();
    let channel_id = writer.add_channel(schema, "/a\0\u{1b}\n", "json", &BTreeMap::new()).unwrap();
    let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time: 1, publish_time: 1 };
    writer.write_to_known_channel(&header, br#"{"width": 2, "height": 2, "encoding": "mono8"}"#).unwrap();
    writer.finish().unwrap();
    let refusal = Recording::open(file.path()).unwrap().verify().unwrap_err().to_string();
    assert!(refusal.contains(" .mcap: /a   : ") && refusal.contains("do not hold"), "{refusal:?}");
}

#[test]
fn a_string_that_claims_gigabytes_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let record = |opcode: u8, body: &[u8]| [&[opcode], &(body.len() as u64).to_le_bytes()[..], body].concat();
    let header = record(1, b"\x0c\0\0\0agent_canvas\0\0\0\0");
    for (opcode, before) in [(1, &[][..]), (1, &[0; 4]), (12, &[]), (12, &[0, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0])] {
        let damaged = record(opcode, &[before, &u32::MAX.to_le_bytes()].concat());
        std::fs::write(&file, [mcap::MAGIC, &header, &damaged].concat()).unwrap();
        let refusal = Scanner::open(file.path()).err().unwrap().cause;
        assert_eq!(refusal, "byte 37: a string runs past the end of its record");
    }
}
