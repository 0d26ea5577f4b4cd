use canvas_formats::Contents;
use canvas_model::{Entry, LayerData, LayerKind, Mode};
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use crate::{
    areas, assert_refused,
    episodes::{Folder, layer, shared, survives_damage},
    gltf, mesh, read, rows,
};

const MUG: &str = "data/objects/ycb/configs/../meshes/025_mug/google_16k/textured.glb";

/// Turned half way round Y.
fn transform(x: f64) -> Value {
    json!({"translation": [x, 0, 0], "rotation": [0, 0, 1, 0]})
}

fn moved(key: u32, x: f64) -> Value {
    json!([{"instanceKey": key, "state": {"absTransform": transform(x)}}])
}

fn replay() -> String {
    let z_up = json!({"up": [0, 0, 1], "front": [0, 1, 0], "origin": [0, 0, 0]});
    let mug = json!({"filepath": format!("{MUG}?phong_red"), "scale": [2, 3, -4], "rigId": -1});
    let keyframes = json!([
        {
            "loads": [{"filepath": MUG, "frame": z_up}],
            "creations": [
                {"instanceKey": 0, "creation": {"filepath": "stage.glb", "isStatic": true, "isRGBD": true}},
                {"instanceKey": 1, "creation": {"filepath": "stage.semantic.glb", "isRGBD": false}},
            ],
            "userTransforms": [{"name": "agent", "transform": transform(0.0)}, {"name": "sensor_rgb", "transform": transform(0.0)}],
        },
        {"creations": [{"instanceKey": 5, "creation": mug}], "stateUpdates": moved(5, 1.0)},
        {},
        {"rigUpdates": [{"id": 0, "pose": [{"t": [0, 1, 0], "r": [1, 0, 0, 0]}]}]},
        {"stateUpdates": moved(5, 2.0)},
        {"deletions": [5]},
        {},
    ]);
    json!({"keyframes": keyframes}).to_string()
}

fn mode(contents: &Contents, path: &str, kind: LayerKind) -> Option<(Mode, bool)> {
    contents.entries.iter().find_map(|entry| match entry {
        Entry::Declare(spec) if spec.key.path == path && spec.key.kind == kind => Some((spec.mode, spec.style.hidden)),
        _ => None,
    })
}

#[test]
fn an_instance_lives_from_its_creation_to_its_deletion_and_rests_between_moves() {
    let contents = read("replay", replay());
    let expected = json!({"kind": "replay", "keyframes": 7, "loads": 1, "creations": 3, "deletions": 1,
        "stateUpdates": 2, "duration_s": 0.2, "missing_assets": 2});
    assert_eq!(json!(contents.summary), expected);
    assert!(contents.warnings.len() == 1 && contents.warnings[0].starts_with("2 of 2 assets"));
    let tell = |(step, data): (u32, &LayerData)| match data {
        LayerData::Pose(pose) => format!("{step}: at {} facing {}", pose.position.x, (pose.rotation * DVec3::NEG_Z).z),
        LayerData::Boxes(boxes) => format!("{step}: {:?}", boxes.first().map(|one| &one.label)),
        other => panic!("{other:?}"),
    };
    let life: Vec<_> = layer(&contents, "instances/025_mug_2").into_iter().map(tell).collect();
    assert_eq!(life, ["1: at 1 facing 1", "3: at 1 facing 1", "4: at 2 facing 1", "1: Some(\"025_mug\")", "5: None"]);
    assert_eq!(mode(&contents, "instances/025_mug_2", LayerKind::Pose), Some((Mode::Latest, true)));
    assert!(layer(&contents, "instances/stage_1").is_empty());
}

#[test]
fn user_transforms_and_rigs_are_shown_to_the_last_keyframe() {
    let contents = read("a.json", replay());
    assert_eq!(layer(&contents, contents.info.agent.as_ref().unwrap()).last().unwrap().0, 6);
    assert!(mode(&contents, "transforms/sensor_rgb", LayerKind::Camera).is_some());
    assert!(
        matches!(layer(&contents, "rigs/0")[..], [(3, LayerData::Points(joints))] if joints.positions[0] == Vec3::Y)
    );
}

#[test]
fn an_asset_at_hand_is_stood_upright_and_then_scaled() {
    let folder = Folder::default();
    folder.write("data/replays/a.gfx_replay.json.gz", replay());
    folder.write("data/objects/ycb/meshes/025_mug/google_16k/textured.glb", gltf::textured());
    let contents = folder.read("data/replays/a.gfx_replay.json.gz", None).unwrap();
    assert!(mesh(&contents).bounds().unwrap().max.abs_diff_eq(DVec3::new(2.0, 0.0, 4.0), 1e-5));
    assert!(Vec3::from(areas(mesh(&contents))[0]).abs_diff_eq(Vec3::Y * 4.0, 1e-5), "the mirror keeps the front");
    assert!(
        matches!(layer(&contents, "instances/025_mug_2").last(), Some((5, LayerData::Mesh(gone))) if gone.parts.is_empty())
    );

    // A replay is no mesh, though it be named as one.
    folder.write("stage.glb", replay());
    let contents = folder.read("stage.glb", None).unwrap();
    assert!(contents.summary["missing_assets"] == 0 && contents.warnings[0].contains("shown as a box"));
    assert_eq!(mode(&contents, "instances/stage_0", LayerKind::Boxes), Some((Mode::Static, false)));
}

#[test]
fn the_real_sample_plays_with_a_box_for_each_instance() {
    let Some(contents) = shared("replay/replica_cad.gfx_replay.json.gz") else { return };
    let counts = ["keyframes", "loads", "creations", "deletions", "stateUpdates"].map(|key| &contents.summary[key]);
    assert_eq!(json!(counts), json!([293, 69, 84, 0, 367]));
    assert_eq!(rows(&contents).filter(|data| data.kind() == LayerKind::Boxes).count(), 84);
}

#[test]
fn one_keyframe_opens_and_one_without_its_past_says_so() {
    let mut keyframe = json!({"stateUpdates": moved(9, 1.0)});
    assert_refused("a.json", json!({"keyframe": keyframe}).to_string(), "what earlier ones created");
    keyframe["creations"] = json!([{"instanceKey": 0, "creation": {"filepath": "cubeSolid"}}]);
    let contents = read("a.json", json!({"keyframe": keyframe}).to_string());
    assert!(contents.summary["keyframes"] == 1 && contents.warnings[0].contains("no keyframe creates"));
    assert_refused("a.json", &replay()[..200], "line 1, column 200: the file is cut short");
    assert_refused("a.json", replay().replace("[0,1,0],\"origin", "[0,0,1],\"origin"), "keyframe 0: a load's `up`");
    survives_damage("a.json", replay().as_bytes());
}
