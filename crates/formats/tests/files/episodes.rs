use std::{io::Write, path::Path};

use canvas_formats::Contents;
use canvas_model::{Board, Entry, LayerData, UpAxis};
use glam::DVec3;
use serde_json::{Value, json};

use crate::{areas, assert_refused, gltf, mesh, read, rows, try_read};

/// For files that name each other.
pub struct Folder(tempfile::TempDir);

impl Default for Folder {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Folder {
    /// Packs the file if its name says so.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file: Box<dyn Write> = Box::new(std::fs::File::create(path).unwrap());
        if name.ends_with(".gz") {
            file = Box::new(flate2::write::GzEncoder::new(file, flate2::Compression::fast()));
        }
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub fn read(&self, name: &str, part: Option<&str>) -> Result<Contents, String> {
        crate::seed::save_files(&self.0.path().join(name));
        let contents = canvas_formats::read_part(&self.0.path().join(name), part, &mut |_| {});
        let contents = contents.map_err(|error| error.to_string())?;
        contents.entries.iter().for_each(|entry| entry.check().unwrap());
        Ok(contents)
    }
}

/// Each damaged copy gives checked entries or one line, which `try_read` asserts.
pub fn survives_damage(name: &str, whole: &[u8]) {
    let rounds = std::env::var("MUTATION_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(11);
    let survives = |_: &usize| {
        let (mut bytes, at) = (whole.to_vec(), random.usize(..whole.len()));
        let digit = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |offset| at + offset);
        match random.u8(..6) {
            0 => bytes.truncate(at + 1),
            1 => drop(bytes.splice(digit..=digit, ["1e308", "-1", "9e11", "1e-320"][random.usize(..4)].bytes())),
            2 => bytes[digit] = random.u8(b'0'..=b'9'),
            _ => bytes[at] = random.u8(..),
        }
        try_read(name, bytes).is_ok()
    };
    assert!((1..rounds).contains(&(0..rounds).filter(survives).count()), "the damage should sometimes be fatal");
}

/// One of the public samples, which are kept outside the repository.
pub fn shared(name: &str) -> Option<Contents> {
    let path = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join("../../../shared/data").join(name);
    if !path.is_file() {
        println!("skipped: there is no {}", path.display());
        return None;
    }
    Some(canvas_formats::read(&path, &mut |_| {}).unwrap())
}

/// The rows at a path, with their steps.
pub fn layer<'a>(contents: &'a Contents, path: &str) -> Vec<(u32, &'a LayerData)> {
    let rows = contents.entries.iter().filter_map(|entry| if let Entry::Row(row) = entry { Some(row) } else { None });
    rows.filter(|row| row.path == path).map(|row| (row.time.step, &row.data)).collect()
}

fn lines(contents: &Contents, path: &str) -> Vec<(u32, Vec<DVec3>)> {
    let corners =
        |data: &LayerData| if let LayerData::Trajectory(line) = data { Some(line.positions.to_vec()) } else { None };
    layer(contents, path).into_iter().filter_map(|(step, data)| Some((step, corners(data)?))).collect()
}

fn board(contents: &Contents) -> &Board {
    rows(contents).find_map(|data| if let LayerData::Board(board) = data { Some(board) } else { None }).unwrap()
}

fn table(contents: &Contents) -> &Value {
    &board(contents).component("table").unwrap().data
}

fn episode(id: u32, scene: &str, more: Value) -> Value {
    let mut episode = json!({"episode_id": id, "scene_id": scene, "start_position": [id, 0, 0],
        "start_rotation": [0, 1, 0, 0], "goals": [{"position": [id, 0, 5], "radius": 0.2}]});
    episode.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    episode
}

fn set(episodes: &[Value]) -> String {
    json!({"episodes": episodes}).to_string()
}

fn point_nav() -> String {
    let path = json!([[{"position": [8, 0, 0], "action": 1}, {"position": [9, 0, 2]}, {"position": [8, 0, 5]}]]);
    set(&[
        episode(7, "a.glb", json!({"info": {"geodesic_distance": 5.678}, "shortest_paths": [[1, 2, null]]})),
        episode(1, "b.glb", json!({"info": null, "shortest_paths": null})),
        episode(8, "a.glb", json!({"episode_id": "x", "shortest_paths": path})),
    ])
}

#[test]
fn a_scenes_episodes_are_the_steps_of_the_timeline() {
    let contents = read("set", point_nav());
    let expected = json!({"kind": "episodes", "episodes": 3, "scenes": 2, "task": "PointNav", "scene": "a"});
    assert_eq!((json!(contents.summary), contents.info.up), (expected, UpAxis::Y));
    let starts = layer(&contents, contents.info.agent.as_ref().unwrap());
    let [(0, _), (1, LayerData::Pose(start))] = starts[..] else { panic!("{starts:?}") };
    assert_eq!((start.position.x, start.rotation * DVec3::NEG_Z), (8.0, DVec3::Z));
    assert_eq!(lines(&contents, "straight_line"), [(0, vec![DVec3::X * 7.0, DVec3::new(7.0, 0.0, 5.0)]), (1, vec![])]);
    assert!(matches!(&lines(&contents, "shortest_path")[..], [(1, corners)] if corners.len() == 3));
    assert!(matches!(&lines(&contents, "goal_radius")[..], [(0, ring)] if ring[0] == DVec3::X * 0.2));
    let expected = json!({
        "columns": ["Episode", "Scene", "Geodesic (m)"],
        "rows": [[7, "a", 5.68], ["x", "a", null], [1, "b", null]],
        "links": [{"seconds": 0}, {"seconds": 1}, {"seconds": 0, "part": "b"}],
    });
    assert_eq!(*table(&contents), expected);
    assert!(contents.warnings[0].contains("\"a.glb\" is not beside this file"), "{:?}", contents.warnings);
}

#[test]
fn object_nav_takes_its_goals_and_view_points_from_the_category() {
    let goal = |x: u32| json!({"position": [x, 1, 0], "radius": null, "view_points": [{"agent_state": {"position": [x, 0, 1]}}]});
    let wants =
        |id, category| episode(id, "hm3d/val/1-a/a.basis.glb", json!({"goals": [], "object_category": category}));
    let file = json!({
        "goals_by_category": {"a.basis.glb_chair": [goal(9), goal(3)], "a.basis.glb_bed": [goal(5)]},
        "episodes": [wants(0, "chair"), wants(1, "chair"), wants(2, "bed")],
    });
    let contents = read("a.json", file.to_string());
    assert!(contents.summary["task"] == "ObjectNav" && table(&contents)["rows"][2] == json!([2, "a", "bed"]));
    let goals = layer(&contents, "goals");
    let [(0, LayerData::Boxes(chairs)), (2, LayerData::Boxes(beds))] = goals[..] else { panic!("{goals:?}") };
    assert_eq!((chairs.len(), &*chairs[1].label, &*beds[0].label), (2, "chair", "bed"));
    assert!(matches!(layer(&contents, "view_points")[0].1, LayerData::Points(views) if views.positions.len() == 2));
    assert_eq!(lines(&contents, "straight_line")[0].1[1], DVec3::new(3.0, 1.0, 0.0));
    survives_damage("a.json", file.to_string().as_bytes());
}

#[test]
fn instance_image_nav_takes_its_goal_from_the_object() {
    let episodes = [episode(0, "a.basis.glb", json!({"goals": [], "goal_object_id": "7", "object_category": "bed"}))];
    let contents = read("a.json", json!({"goals": {"a_7": {"position": [1, 2, 3]}}, "episodes": episodes}).to_string());
    assert_eq!(contents.summary["task"], "InstanceImageNav");
    assert_eq!(lines(&contents, "straight_line")[0].1[1], DVec3::new(1.0, 2.0, 3.0));
    assert!(
        lines(&read("a.json", json!({"goals": [1], "episodes": episodes}).to_string()), "straight_line").is_empty()
    );
}

#[test]
fn vln_shows_the_instruction_and_its_path_even_with_no_goal() {
    let told = json!({"instruction": {"instruction_text": "Say \"NaN\". ", "language": "en-IN", "instruction_tokens": [1]},
        "reference_path": [[0, 0, 0], [1, 0, 1]], "info": {"geodesic_distance": 12345}});
    let hidden = json!({"instruction": {"instruction_text": "Wait."}, "goals": null});
    let file = set(&[episode(0, "a.glb", told), episode(1, "a.glb", hidden)]).replace("12345", "Infinity");
    let contents = read("a.json", format!(r#"{{"other": "{}", {}"#, "x".repeat(300_000), &file[1..]));
    assert_eq!(contents.summary["task"], "VLN-CE");
    assert_eq!(table(&contents)["rows"][0], json!([0, "a", "en-IN", "Say \"NaN\"."]));
    assert!(matches!(layer(&contents, "instruction")[1], (1, LayerData::Text(text)) if text.text == "Wait."));
    assert_eq!(board(&contents).component("log").unwrap().layers, ["instruction"]);
    assert_eq!(lines(&contents, "reference_path"), [(0, vec![DVec3::ZERO, DVec3::new(1.0, 0.0, 1.0)]), (1, vec![])]);
    assert_eq!(layer(&contents, "goals")[1], (1, &LayerData::Boxes(vec![])));
}

const SPLIT: &str = "data/datasets/pointnav/v1/val";

fn split() -> Folder {
    let folder = Folder::default();
    folder.write(&format!("{SPLIT}/val.json.gz"), set(&[]));
    folder.write(&format!("{SPLIT}/content/._a.json.gz"), "junk");
    for (name, scene) in [("a", "data/scene_datasets/gibson/a.glb"), ("b", "hm3d_v0.2/val/b.basis.glb")] {
        folder.write(&format!("{SPLIT}/content/{name}.json.gz"), set(&[0, 1].map(|id| episode(id, scene, json!({})))));
    }
    folder.write("data/scene_datasets/gibson/a.glb", gltf::textured());
    folder.write("data/scene_datasets/hm3d/val/b.basis.glb", gltf::textured());
    folder.write("data/scene_datasets/hm3d/val/b.basis.stage_config.json", r#"{"up": [0, 1, 0], "front": [0, 0, -1]}"#);
    folder
}

#[test]
fn a_split_opens_by_its_index_or_its_folders_and_stands_each_scene_upright() {
    let folder = split();
    for name in ["/val.json.gz", "", "/content"] {
        for (part, faces, other) in [(None, DVec3::Y, "b"), (Some("b"), DVec3::Z, "a")] {
            let contents = folder.read(&format!("{SPLIT}{name}"), part).unwrap();
            assert_eq!((&contents.summary["episodes"], &contents.warnings[..]), (&json!(4), &[][..]));
            assert!(glam::Vec3::from(areas(mesh(&contents))[0]).as_dvec3().abs_diff_eq(faces / 2.0, 1e-6));
            assert_eq!(table(&contents)["links"][3], json!({"seconds": 1, "part": other}));
        }
    }
    assert_eq!(folder.read(&format!("{SPLIT}/content/b.json.gz"), None).unwrap().summary["episodes"], 2);
    assert!(folder.read(SPLIT, Some("c")).unwrap_err().contains("no scene named \"c\""));
    folder.write(&format!("{SPLIT}/content/c.json"), &point_nav()[..99]);
    let warnings = folder.read(SPLIT, None).unwrap().warnings;
    assert!(warnings[0].contains("content/c.json: line 1, column 99: the file is cut short"), "{warnings:?}");
}

#[test]
fn of_a_large_split_only_the_shown_scene_is_read() {
    let folder = split();
    std::fs::File::create(folder.0.path().join(SPLIT).join("content/vast.json")).unwrap().set_len(40 << 20).unwrap();
    folder.write(
        &format!("{SPLIT}/content/mixed.json"),
        set(&["x.glb", "y.glb"].map(|scene| episode(0, scene, json!({})))),
    );
    let contents = folder.read(SPLIT, Some("b")).unwrap();
    let counts = ["episodes", "scenes", "unread_scenes"].map(|key| contents.summary[key].clone());
    assert_eq!((json!(counts), contents.warnings.len()), (json!([2, 4, 3]), 0));
    assert_eq!(table(&contents)["rows"], json!([[0, "b"], [1, "b"], [null, "a"], [null, "mixed"], [null, "vast"]]));
    let mixed = folder.read(SPLIT, Some("mixed")).unwrap();
    let link = table(&mixed)["links"][1]["part"].as_str();
    assert_eq!(folder.read(SPLIT, link).unwrap().summary["scene"], "mixed/y");
}

#[test]
fn habitats_own_episodes_start_on_the_floor_of_their_house() {
    let Some(contents) = shared("habitat/episodes.json.gz") else { return };
    let (house, starts) = (mesh(&contents).bounds().unwrap(), layer(&contents, "start"));
    let is_inside = |data: &LayerData| matches!(data, LayerData::Pose(start) if house.contains(start.position));
    assert!(starts.len() == 30 && starts.iter().all(|(_, start)| is_inside(start)) && house.size().y < 3.0);
}

#[test]
fn goals_that_many_episodes_share_are_thinned_with_a_warning() {
    let goals: Vec<_> = (0..4000).map(|x| json!({"position": [x, 0, 0]})).collect();
    let episodes = vec![episode(0, "a", json!({"goals": [], "object_category": "cup"})); 1000];
    let contents = read("a.json", json!({"episodes": episodes, "goals_by_category": {"a_cup": goals}}).to_string());
    assert!(matches!(layer(&contents, "goals")[..], [(0, LayerData::Boxes(goals))] if goals.len() == 2000));
    assert!(contents.warnings[1].contains("at most 2000 of its goals"));
}

#[test]
fn a_fault_names_its_place() {
    assert_refused("a.json", set(&[]), "lists no episodes, and there are none in content/");
    assert_refused("a.json", "{\"episodes\": [\n{}]}", "line 2, column 2: missing field `scene_id`");
    assert_refused("a.json", set(&[episode(0, "a", json!({"start_position": [1e13, 0, 0]}))]), "beyond 1e12 m");
    assert_refused("a.json", "{\"name\": 1}", "neither Habitat's `episodes` nor its `keyframes`");
    survives_damage("a.json", point_nav().as_bytes());
}
