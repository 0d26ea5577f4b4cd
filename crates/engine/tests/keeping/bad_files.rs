//! Canvas files that cannot be saved or opened leave everything as it was.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read, Write},
    path::{Path, PathBuf},
};

use canvas_engine::Options;
use canvas_model::*;
use serde_json::{Value, json};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{Machine, assert_says, canvas_files::furnished, recordings::record, reward};

type Entries = BTreeMap<String, Vec<u8>>;

/// As another program would pack it again, with these changes.
fn repacked(file: &Path, edit: impl FnOnce(&mut Value, &mut Entries)) -> Vec<u8> {
    let (mut zip, mut entries) = (ZipArchive::new(std::fs::File::open(file).unwrap()).unwrap(), Entries::new());
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).unwrap();
        let name = entry.name().unwrap().into_owned();
        entry.read_to_end(entries.entry(name).or_default()).unwrap();
    }
    let mut manifest = serde_json::from_slice(&entries.remove("manifest.json").unwrap()).unwrap();
    edit(&mut manifest, &mut entries);
    entries.entry("manifest.json".into()).or_insert(manifest.to_string().into());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated)).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Gives the one recording another name and content.
fn replace_recording(manifest: &mut Value, entries: &mut Entries, name: &str, bytes: Vec<u8>) {
    manifest["worlds"][0]["file"] = name.into();
    manifest["folders"][0]["files"] = json!([{"name": name, "bytes": bytes.len()}]);
    *entries = [(format!("recordings/0/{name}"), bytes)].into();
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn open_bytes(machine: &Machine, bytes: &[u8]) -> Outcome {
    std::fs::write(machine.path("sent.canvas"), bytes).unwrap();
    machine.open(&machine.path("sent.canvas"))
}

#[test]
fn a_bad_file_is_refused_whole_with_its_cause() {
    let (here, there) = (furnished(), Machine::new());
    let good = here.saves("good.canvas", true);
    let whole = std::fs::read(&good).unwrap();
    let with =
        |pointer: &str, value: Value| repacked(&good, |manifest, _| *manifest.pointer_mut(pointer).unwrap() = value);
    let with_recording =
        |name, bytes| repacked(&good, |manifest, entries| replace_recording(manifest, entries, name, bytes));
    let mut flipped = whole.clone();
    flipped[whole.windows(5).position(|bytes| bytes == b"\x89MCAP").unwrap() + 200] ^= 1;
    let many = (0..501).map(|id| json!({"id": id.to_string(), "type": "metric"})).collect();
    let cases = [
        (Vec::new(), "not a canvas file"),
        (br#"{"nodes": [], "edges": []}"#.to_vec(), "not a canvas file"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (flipped, "checksum"),
        (repacked(&good, |manifest, _| *manifest = json!({"version": 2, "boards": 5})), "version 2 needs a newer"),
        (repacked(&good, |_, entries| entries.clear()), "recordings/0/"),
        (repacked(&good, |_, entries| _ = entries.insert("manifest.json".into(), vec![b' '; 17 << 20])), "30 times"),
        (with_recording("zeros.mcap", vec![0; 17 << 20]), "30 times"),
        (with_recording("text.mcap", b"no recording".to_vec()), "the recording of \"kitchen\""),
        (with_recording("../../up.mcap", vec![0]), "no name for a recording"),
        (with_recording("..", vec![0]), "no name for a recording"),
        (with("/folders/0/files/0/bytes", json!(5)), "should have 5"),
        (with("/worlds/0/file", json!(here.path("good.canvas"))), "not among the file's"),
        (with("/worlds/0/folder", json!(9)), "not among the file's"),
        (with("/worlds/0/world/placement/scale", json!(0)), "world 1: the scale"),
        (with("/boards/0/agent", json!("other")), "names another agent"),
        (with("/boards/0/agent", Value::Null), "only an agent's board"),
        (with("/boards/0/board/components", many), "501 components"),
        (with("/boards/0/keeping/refresh/schedule", json!("1s")), "1 minute to 366 days"),
        (with("/boards/1/board/id", json!("world-1-board-0")), "twice"),
        (with("/boards/1/guests/0/component/id", json!("")), "a component's id"),
        (with("/view/camera/radius", json!(-1)), "the view"),
        (with("/marks/groups/g/name", json!("n".repeat(301))), "at most 300"),
    ];
    open_bytes(&there, b"").unwrap_err();
    let before = (there.snapshot(), files_in(&there.path("")));
    for (bytes, cause) in cases {
        let refusal = open_bytes(&there, &bytes).unwrap_err();
        ["sent.canvas", cause].into_iter().for_each(|part| assert_says(&refusal, part));
        assert_eq!((there.snapshot(), files_in(&there.path(""))), before, "{cause}");
    }
}

#[test]
fn a_file_reaches_nothing_that_it_did_not_bring() {
    let (here, there) = (furnished(), Machine::new());
    there.writes("local/main");
    let outside = there.path("outside.mcap");
    record(&outside, None, &[Entry::row("private", Time::default(), LayerData::Scalar(1.0))]);
    record(&here.path("nosy.mcap"), outside.to_str(), &[reward(1.0)]);
    let bytes = repacked(&here.saves("good.canvas", true), |manifest, entries| {
        replace_recording(manifest, entries, "nosy.mcap", std::fs::read(here.path("nosy.mcap")).unwrap());
        entries.insert("../../stray".into(), vec![1]);
        manifest["folders"][0]["name"] = "../../..".into();
        ["recording", "imported_from"].into_iter().for_each(|key| manifest["worlds"][0]["world"][key] = json!(outside));
        manifest["boards"][0]["prompts"] = json!([{"id": "p", "type": "text", "question": "Password?", "options": []}]);
        manifest["boards"][1]["guests"][0]["origin"]["board"] = "local/main".into();
        manifest["tabs"] = json!([{"Board": "local/main"}]);
    });
    open_bytes(&there, &bytes).unwrap();
    let world = there.snapshot().worlds.remove(0);
    assert!(world.recording.starts_with(there.path("home/recordings")) && world.imported_from.is_none());
    assert_eq!(canvas_recording::Recording::open(&world.recording).unwrap().messages(), 1);
    assert!(there.board("local/main").lent.is_empty() && there.board("bot/ci").prompts.is_empty());
    assert!(files_in(&there.path("")).iter().all(|file| !file.ends_with("stray")));
}

#[test]
fn a_full_disk_or_a_limit_changes_nothing() {
    let mut machine = furnished();
    let file = machine.saves("all.canvas", false);
    let bytes = std::fs::read(&file).unwrap();
    let save = |machine: &Machine, path| {
        machine.call(Command::SaveCanvas(SaveCanvas { path, with_prompts: true })).unwrap_err()
    };
    assert_says(&save(&machine, machine.home().store()), "must end in .canvas");
    machine.restart(Options { disk_reserve: u64::MAX, ..Options::default() });
    let before = files_in(&machine.path(""));
    assert_says(&save(&machine, file.clone()), "the disk is too full");
    assert_says(&machine.open(&file).unwrap_err(), "the disk is too full");
    assert_eq!(files_in(&machine.path("")), before);

    std::fs::write(machine.home().settings(), "[limits]\nboards_per_agent = 1").unwrap();
    machine.restart(Options::default());
    let before = files_in(&machine.path(""));
    assert_says(&machine.open(&file).unwrap_err(), "bot would have 2 boards");
    assert_eq!((files_in(&machine.path("")), machine.snapshot().boards.len()), (before, 3));
    std::fs::remove_file(&machine.snapshot().worlds[0].recording).unwrap();
    assert_says(&save(&machine, file.clone()), "the world \"kitchen\" cannot be read");
    assert_eq!(std::fs::read(&file).unwrap(), bytes);
}
