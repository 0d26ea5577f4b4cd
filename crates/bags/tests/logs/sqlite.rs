//! SQLite bags and bag folders.

use std::path::Path;

use canvas_bags::{describe, is_log};
use canvas_model::LayerKind::{Boxes, Pose};
use rusqlite::{Connection, params};

use crate::{
    Read, row,
    write::{Cdr, Log, START, pose_stamped, poses},
};

/// One topic, with a message every millisecond from `first`.
fn write(path: &Path, kind: &str, first: u64, messages: impl IntoIterator<Item = Vec<u8>>) -> Connection {
    let bag = Connection::open(path).unwrap();
    let tables = "PRAGMA synchronous = OFF;
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
        CREATE INDEX timestamp_idx ON messages (timestamp ASC); BEGIN";
    bag.execute_batch(tables).unwrap();
    bag.execute("INSERT INTO topics VALUES (1, '/pose', ?, 'cdr')", [kind]).unwrap();
    for (data, millis) in messages.into_iter().zip(first..) {
        let time = (START + millis * 1_000_000) as i64;
        bag.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", params![time, data]).unwrap();
    }
    bag.execute_batch("COMMIT").unwrap();
    bag
}

fn write_poses(path: &Path, steps: std::ops::Range<u64>) -> Connection {
    write(path, poses().schema, steps.start, steps.map(|step| pose_stamped(step as f64)))
}

/// How many poses there are, which must count up from zero.
fn count(read: &Read) -> usize {
    let xs: Vec<_> = read.rows("pose", Pose).into_iter().map(|row| row!(Pose, row).position.x).collect();
    assert!(xs.iter().zip(0..).all(|(x, step)| *x == f64::from(step)), "{xs:?}");
    xs.len()
}

#[test]
fn a_split_and_compressed_bag_opens_by_its_folder_or_its_metadata() {
    let folder = tempfile::Builder::new().prefix("a bag?#%").tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    write_poses(&path("run_0.db3"), 0..3);
    write(&path("run_1.db3"), poses().schema, 3, [zstd::bulk::compress(&pose_stamped(3.0), 1).unwrap()]);
    write_poses(&path("plain"), 4..6);
    std::fs::write(path("run_2.db3.zstd"), zstd::bulk::compress(&std::fs::read(path("plain")).unwrap(), 1).unwrap())
        .unwrap();
    std::fs::write(path("run_10.mcap"), Log::new().add(&poses(), 6, &pose_stamped(6.0)).bytes()).unwrap();
    assert!(is_log(folder.path()));
    assert_eq!(count(&Read::open(folder.path()).unwrap()), 7);

    let files = "[old/run_0.db3, run_1.db3, run_2.db3.zstd, run_3.db3]";
    std::fs::write(path("metadata.yaml"), format!("rosbag2_bagfile_information:\n  relative_file_paths: {files}\n"))
        .unwrap();
    for opened in [path("metadata.yaml"), folder.path().into()] {
        let read = Read::open(&opened).unwrap();
        assert_eq!((count(&read), read.reader.time_range), (6, Some((START, START + 5_000_000))));
        read.warns_once("run_3.db3: it is left out");
        assert_eq!(describe(&opened).unwrap().0["topics"]["/pose"]["count"], 6);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 6, "reading leaves no files behind");
}

#[test]
fn a_cut_database_opens_as_far_as_it_goes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_poses(file.path(), 0..2000);
    file.as_file().set_len(file.as_file().metadata().unwrap().len() * 2 / 3).unwrap();
    let read = Read::open(file.path()).unwrap();
    read.warns_once("cut short");
    assert!((1000..1500).contains(&count(&read)), "{}", count(&read));
}

#[test]
fn what_a_recorder_left_in_its_write_ahead_log_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let bag = write_poses(&folder.path().join("a.db3"), 0..1);
    bag.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    bag.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", params![START as i64 + 1, pose_stamped(1.0)]).unwrap();
    assert_eq!(count(&Read::open(&folder.path().join("a.db3")).unwrap()), 2);

    let elsewhere = tempfile::tempdir().unwrap();
    for file in canvas_bags::files_of(&folder.path().join("a.db3")).unwrap() {
        std::fs::copy(&file, elsewhere.path().join(file.file_name().unwrap())).unwrap();
    }
    assert_eq!(count(&Read::open(&elsewhere.path().join("a.db3")).unwrap()), 2);
}

#[test]
fn a_type_needs_a_definition_unless_it_is_standard() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let bag = write(file.path(), "mine/msg/Level", 0, [Cdr::new().put(&[7_i16]).0]);
    Read::open(file.path()).unwrap().warns_once("no definition of mine/Level");
    let definitions = "CREATE TABLE message_definitions(topic_type, encoding, encoded_message_definition);
        INSERT INTO message_definitions VALUES ('mine/msg/Level', 'ros2msg', 'int16 level')";
    bag.execute_batch(definitions).unwrap();
    assert_eq!(Read::open(file.path()).unwrap().field("pose/level"), [7.0]);
}

#[test]
fn markers_from_before_they_had_textures_are_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let head = Cdr::new().header(0, "map").text("").put(&[0, 9, 0]).put(&[0.0; 10]).put(&[1_f32; 4]).put(&[0, 0]);
    let marker = head.put(&[0_u8]).put(&[0, 0]).text("dock").text("").put(&[0_u8]);
    write(file.path(), "visualization_msgs/msg/Marker", 0, [marker.0]);
    assert_eq!(row!(Boxes, Read::open(file.path()).unwrap().last("pose", Boxes))[0].label, "dock");
}

#[test]
fn another_database_is_refused_and_its_views_are_not_run() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let endless = "CREATE TABLE topics(id); CREATE VIEW messages AS
        WITH RECURSIVE counted(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM counted) SELECT id FROM counted";
    Connection::open(file.path()).unwrap().execute_batch(endless).unwrap();
    assert!(Read::open(file.path()).err().unwrap().contains("not a ROS 2 bag"));
}
