//! Worlds of every origin in a canvas file.

use std::path::Path;

use canvas_engine::Options;
use canvas_model::*;
use canvas_recording::{Recording, Writer, WriterOptions};
use serde_json::json;

use crate::{Machine, card, holds, reward};

pub fn record(path: &Path, shared: Option<&str>, entries: &[Entry]) {
    let info = WorldInfo { name: path.file_stem().unwrap().to_str().unwrap().into(), ..Default::default() };
    let mut writer =
        Writer::create(path, &info, &WriterOptions { disk_reserve: 0, shared: shared.map(Into::into) }).unwrap();
    writer.append(entries).unwrap();
    writer.finish().unwrap();
}

/// Another program's log, with one pose.
fn log(path: &Path, log_time: u64) {
    let mut writer = mcap::Writer::new(std::fs::File::create(path).unwrap()).unwrap();
    let schema = writer.add_schema("foxglove.PoseInFrame", "jsonschema", b"{}").unwrap();
    let channel_id = writer.add_channel(schema, "/pose", "json", &Default::default()).unwrap();
    let pose = json!({"position": {"x": 1, "y": 2, "z": 3}, "orientation": {"x": 0, "y": 0, "z": 0, "w": 1}});
    let header = mcap::records::MessageHeader { channel_id, sequence: 0, log_time, publish_time: log_time };
    writer.write_to_known_channel(&header, json!({"frame_id": "map", "pose": pose}).to_string().as_bytes()).unwrap();
    writer.finish().unwrap();
}

fn rows(machine: &Machine) -> Vec<(String, usize, bool)> {
    let read = |world: World| {
        let recording = Recording::open(&world.recording).unwrap();
        (world.info.name, recording.messages(), world.is_log)
    };
    machine.snapshot().worlds.into_iter().map(read).collect()
}

#[test]
fn every_kind_of_world_opens_on_another_machine_and_stays_there() {
    let (here, mut there) = (Machine::new(), Machine::new());
    here.records("live");
    record(&here.path("run/scene.mcap"), None, &Entry::fixed("floor", LayerData::Scalar(1.0), Style::default()));
    ["run/one.mcap", "run/two.mcap"]
        .into_iter()
        .for_each(|name| record(&here.path(name), Some("scene.mcap"), &[reward(1.0)]));
    std::fs::write(here.path("run/private.txt"), "PRIVATE").unwrap();
    record(&here.path("run/nosy.mcap"), Some("private.txt"), &[reward(1.0)]);
    std::fs::write(here.path("path.tum"), "0 0 0 0 0 0 0 1\n1 1 0 0 0 0 0 1\n").unwrap();
    std::fs::create_dir(here.path("bag")).unwrap();
    [("bag/a.mcap", 1 << 60), ("bag/b.mcap", (1 << 60) + 9), ("alone.mcap", 1 << 60)]
        .into_iter()
        .for_each(|(name, at)| log(&here.path(name), at));
    std::fs::write(here.path("bag/notes.txt"), "PRIVATE").unwrap();
    let metadata = "rosbag2_bagfile_information:\n  relative_file_paths: [a.mcap, b.mcap, notes.txt]\n";
    std::fs::write(here.path("bag/metadata.yaml"), metadata).unwrap();
    for name in ["run/one.mcap", "run/two.mcap", "run/nosy.mcap", "path.tum", "bag", "bag/metadata.yaml", "alone.mcap"]
    {
        here.open(&here.path(name)).unwrap();
    }
    let (file, expected) = (here.saves("all.canvas", false), rows(&here));
    assert!(expected.len() == 8 && expected[1].1 == 2 && expected[5].1 > expected[7].1, "{expected:?}");
    let zip = zip::ZipArchive::new(std::fs::File::open(&file).unwrap()).unwrap();
    assert_eq!(zip.file_names().flatten().filter(|name| name.ends_with("scene.mcap")).count(), 1);
    assert!(!holds(&file, "PRIVATE") && !holds(&file, here.path("").to_str().unwrap()));

    there.open(&file).unwrap();
    drop(here);
    there.restart(Options::default());
    assert_eq!(rows(&there), expected);
    let worlds = there.snapshot().worlds;
    assert!(matches!(worlds[0].status, WorldStatus::Stopped(_)));
    worlds.iter().for_each(|world| _ = there.does(Step::Delete(Item::World(world.id))));
    there.restart(Options::default());
    assert!(worlds.iter().all(|world| world.recording.exists() && world.recording.starts_with(there.home().path())));
    assert!(there.snapshot().recordings.contains(&worlds[1].recording));
}

#[test]
fn assignments_in_a_recordings_boards_stay_behind() {
    let (here, there) = (Machine::new(), Machine::new());
    let components = vec![card("c", "card", json!({"actions": [{"label": "Go", "_assignment": "SECRET"}]}))];
    let board = LayerData::Board(Board { id: "b".into(), columns: 4, components, ..Default::default() }.into());
    let cloud = LayerData::Points(Points { positions: vec![glam::Vec3::X].into(), ..Default::default() });
    let entries = [("board", board), ("cloud", cloud)].map(|(path, data)| Entry::row(path, Time::default(), data));
    record(&here.path("asked.mcap"), None, &entries);
    here.open(&here.path("asked.mcap")).unwrap();
    [false, true].into_iter().for_each(|with_prompts| _ = there.open(&here.saves("all.canvas", with_prompts)).unwrap());
    let read = |world: &World| {
        let tracks = Recording::open(&world.recording).unwrap().tracks;
        let rows: Vec<_> = tracks.values().map(|track| track.samples()[0].read().unwrap()).collect();
        (rows.len(), format!("{rows:?}").contains("SECRET"))
    };
    assert_eq!(there.snapshot().worlds.iter().map(read).collect::<Vec<_>>(), [(2, false), (2, true)]);
}
