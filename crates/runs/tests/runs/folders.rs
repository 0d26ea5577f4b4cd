use std::{io::Write, path::Path};

use canvas_runs::{Claim, FloorPlan, Follower, RunWriter, Summary, UNFINISHED, is_run, summarise};
use serde_json::{Value, json};

use crate::{episode, ids, run};

fn claim(settings: Value) -> Claim {
    Claim { settings, planned: Some(24), ..Claim::default() }
}

fn refusal(folder: &Path, settings: Value) -> String {
    format!("{:#}", RunWriter::claim(folder, &claim(settings)).err().unwrap())
}

fn append(folder: &Path, writer: &str, text: &str) {
    std::fs::create_dir_all(folder.join("writers")).unwrap();
    let path = folder.join(format!("writers/{writer}.jsonl"));
    std::fs::File::options().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn read_notes(notes: &[Value]) -> Summary {
    let folder = tempfile::tempdir().unwrap();
    append(folder.path(), "w", "{\"version\":2}\n");
    notes.iter().for_each(|note| append(folder.path(), "w", &format!("{note}\n")));
    Summary::read(folder.path()).unwrap()
}

#[test]
fn shards_that_claim_at_once_write_one_run_whose_summary_stands_alone() {
    let parent = tempfile::tempdir().unwrap();
    let (folder, start) = (parent.path().join("new/run"), std::sync::Barrier::new(8));
    std::thread::scope(|scope| {
        for shard in 0..8 {
            let (folder, start) = (&folder, &start);
            scope.spawn(move || {
                start.wait();
                let writer = RunWriter::claim(folder, &claim(json!({"seed": 1}))).unwrap();
                writer.note_scene("house.glb", || vec![FloorPlan::default()]).unwrap();
                for index in (shard..24).step_by(8) {
                    let fields = json!({"index": index, "actions": [1, "stop", [0.5, 1], {"grip": true}]});
                    writer.note(&episode(&index.to_string(), fields)).unwrap();
                }
                summarise(folder).unwrap();
            });
        }
    });
    let whole = Summary::read(&folder).unwrap();
    assert_eq!(ids(&whole), (0..24).map(|index| index.to_string()).collect::<Vec<_>>());
    assert_eq!((whole.planned, whole.scenes.len(), &whole.settings), (Some(24), 1, &json!({"seed": 1})));
    std::fs::rename(folder.join("summary.json"), parent.path().join("summary.json")).unwrap();
    assert_eq!(Summary::read(&parent.path().join("summary.json")).unwrap(), whole);
    let text = std::fs::read(parent.path().join("summary.json")).unwrap();
    let sorted: std::collections::BTreeMap<String, serde_json::Value> = serde_json::from_slice(&text).unwrap();
    std::fs::write(parent.path().join("summary.json"), serde_json::to_vec(&sorted).unwrap()).unwrap();
    assert!(canvas_runs::is_run(parent.path()));
    assert_eq!(Summary::read(parent.path()).unwrap(), whole);
}

#[test]
fn of_rival_claims_exactly_one_holds() {
    let folder = tempfile::tempdir().unwrap();
    let held: Vec<_> = std::thread::scope(|scope| {
        let path = folder.path();
        let rivals: Vec<_> = (0..8)
            .map(|seed| scope.spawn(move || RunWriter::claim(path, &claim(json!({"seed": seed}))).is_ok()))
            .collect();
        rivals.into_iter().map(|rival| rival.join().unwrap()).collect()
    });
    assert_eq!(held.iter().filter(|held| **held).count(), 1);
}

#[test]
fn changed_settings_are_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let settings = |margin: f64| json!({"graph": {"nodes": [{"id": "plan", "margin": margin}]}, "limit": 500});
    RunWriter::claim(folder.path(), &claim(settings(0.1))).unwrap();
    let mut same = settings(0.1);
    same["limit"] = 500.0.into();
    RunWriter::claim(folder.path(), &Claim { about: json!({"program": "newer"}), ..claim(same) }).unwrap();
    let said = refusal(folder.path(), settings(0.2));
    assert!(said.contains("`graph.nodes.plan.margin` was 0.1, and is now 0.2") && !said.contains("limit"), "{said}");
    assert!(refusal(folder.path(), json!({"limit": 500, "new": true})).contains("`new` was not set"));
}

#[test]
fn a_folder_that_holds_something_else_or_is_newer_is_left_as_it_was() {
    for (name, text, cause) in [
        ("thesis.tex", "mine", "something else (thesis.tex)"),
        ("summary.json", "{\"loss\": 3}", "something else"),
        ("summary.json", "{\"version\": 2, \"episodes\": []}", "cannot be resumed"),
        ("summary.json", "{\n  \"version\": 3, \"episodes\": \"elsewhere\"}", "version 3"),
        ("run.json", "{\"name\": \"mine\"}", "another program's"),
        ("run.json", "{\"settings\": {}, \"version\": 3}", "version 3"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
        let said = refusal(folder.path(), json!({}));
        assert!(said.contains(cause), "{said}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        assert_eq!(std::fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
}

#[test]
fn a_bad_summary_is_refused_with_the_place() {
    let folder = tempfile::tempdir().unwrap();
    let deep = format!("{{\"version\": 2, \"settings\": {}", "[".repeat(100_000));
    for (text, cause) in [
        ("{\"version\": 3, \"episodes\": 7}", "version 3"),
        ("{\"episodes\": [], \"version\": 3}", "version 3"),
        ("{\"loss\": 3}", "not a run's summary"),
        ("{\"version\": 2, \"episodes\": [{}]}", "episodes[0] has no `episode_id`"),
        ("{\"version\": 2, \"episodes\": [{\"positions\": [[1, 2]]}]}", "episodes[0].positions[0]"),
        ("{\"version\": 2, \"episodes\": [", "line 1"),
        (&deep, "recursion"),
    ] {
        std::fs::write(folder.path().join("summary.json"), text).unwrap();
        let said = format!("{:#}", Summary::read(folder.path()).unwrap_err());
        assert!(said.contains("summary.json") && said.contains(cause), "{said}");
    }
    std::fs::remove_file(folder.path().join("summary.json")).unwrap();
    assert!(!is_run(folder.path()));
    append(folder.path(), "w", "{\"version\":3}\n");
    assert!(Summary::read(folder.path()).unwrap_err().to_string().contains("version 3"));
}

#[test]
fn a_summary_that_an_editor_saved_reads_the_same() {
    let (folder, original) = (tempfile::tempdir().unwrap(), run([episode("a", json!({"metrics": {"steps": 3}}))]));
    original.write(folder.path()).unwrap();
    let path = folder.path().join("summary.json");
    let stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert!(stored["episodes"][0]["metrics"]["steps"].is_u64());
    std::fs::write(&path, format!("\u{feff}{stored:#}\n\n").replace('\n', "\r\n")).unwrap();
    assert!(is_run(folder.path()));
    assert_eq!(Summary::read(folder.path()).unwrap(), original);
}

#[test]
fn a_follower_gets_each_whole_note_once() {
    let folder = tempfile::tempdir().unwrap();
    let writer = RunWriter::claim(folder.path(), &claim(json!({}))).unwrap();
    let mut follower = Follower::open(folder.path()).unwrap();
    writer.note(&episode("a", json!({"started": 1, "error": UNFINISHED}))).unwrap();
    writer.note(&episode("b", json!({}))).unwrap();
    assert_eq!(follower.poll().unwrap().episodes, [0, 1]);
    assert!(follower.poll().unwrap().is_empty());

    append(folder.path(), "slow", "{\"version\":2}\nnonsense\n{\"episode_id\":\"c\",\"metr");
    writer.note(&episode("a", json!({"started": 1}))).unwrap();
    assert_eq!(follower.poll().unwrap().episodes, [0]);
    append(folder.path(), "slow", "ics\":{}}\n");
    assert_eq!(follower.poll().unwrap().episodes, [2]);
    let summary = follower.summary();
    assert_eq!((ids(summary), summary.finished().count(), summary.superseded.len()), (vec!["a", "b", "c"], 3, 0));
    assert!(matches!(&summary.warnings[..], [only] if only.contains("slow.jsonl: line 2")));

    std::fs::remove_dir_all(folder.path()).unwrap();
    RunWriter::claim(folder.path(), &claim(json!({"new": 1}))).unwrap().note(&episode("z", json!({}))).unwrap();
    assert!(follower.poll().unwrap().is_fresh);
    assert_eq!((ids(follower.summary()), &follower.summary().settings), (vec!["z"], &json!({"new": 1})));
}

#[test]
fn the_last_attempt_that_got_furthest_stands_in_whatever_order_they_are_read() {
    let attempt = |started: u32, error: Option<&str>| json!({"episode_id": "a", "started": started, "error": error});
    let mut notes = [attempt(1, None), attempt(2, None), attempt(3, Some("boom")), attempt(4, Some(UNFINISHED))];
    for _ in 0..notes.len() {
        notes.rotate_left(1);
        let summary = read_notes(&notes);
        assert_eq!((summary.episodes.len(), summary.episodes[0].started, summary.superseded.len()), (1, Some(2.0), 2));
    }
}

#[test]
fn worlds_that_share_a_name_are_all_episodes_though_each_learns_its_scene_late() {
    let notes = (0..3).flat_map(|number| {
        let note = |scene: &str, error: Option<&str>| {
            json!({"episode_id": "w", "has_default_id": true, "recording": number.to_string(), "started": number, "scene": scene, "error": error})
        };
        [note("", Some(UNFINISHED)), note("room", Some(UNFINISHED)), note("room", None)]
    });
    let summary = read_notes(&notes.collect::<Vec<_>>());
    assert_eq!((ids(&summary), summary.finished().count()), (vec!["w", "w (2)", "w (3)"], 3));
}

#[test]
fn a_killed_attempt_that_never_learned_its_scene_is_no_episode_of_its_own() {
    let killed = json!({"episode_id": "a", "index": 0, "started": 1, "error": UNFINISHED});
    let played = json!({"episode_id": "a", "index": 0, "started": 2, "scene": "room"});
    for notes in [[killed.clone(), played.clone()], [played, killed]] {
        let summary = read_notes(&notes);
        assert!(matches!(&summary.episodes[..], [only] if only.scene == "room" && only.error.is_none()));
    }
}

#[test]
fn a_recording_is_never_looked_for_outside_its_run() {
    let found = episode("a", json!({"recording": "../../secret.mcap"})).recording_in(Path::new("run"));
    assert_eq!(found.unwrap(), Path::new("run/secret.mcap"));
}
