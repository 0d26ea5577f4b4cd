use std::{io::Write, path::PathBuf, sync::Arc};

use canvas_sim::{Action, Played, rollout};
use flate2::{Compression, write::GzEncoder};
use glam::Vec3;
use serde_json::{Value, json};

use crate::houses::{room, write_glb};

struct Folder(tempfile::TempDir);

impl Folder {
    /// Holds `room.glb`, Z-up.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        write_glb(&folder.path("room.glb"), &room(2.6), |point| Vec3::new(point.x, -point.z, point.y));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, text: impl ToString) -> PathBuf {
        let mut bytes = text.to_string().into_bytes();
        if name.ends_with(".gz") {
            let mut packer = GzEncoder::new(vec![], Compression::fast());
            packer.write_all(&bytes).unwrap();
            bytes = packer.finish().unwrap();
        }
        std::fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn play(&self, episodes: impl ToString, actions: impl ToString) -> Result<Vec<Played>, String> {
        let (episodes, actions) = (self.write("episodes.json", episodes), self.write("actions.json", actions));
        rollout(&episodes, &actions, None, &mut |_, _| Ok(())).map_err(|error| error.to_string())
    }
}

/// Half a metre straight ahead, with `changes` laid over it.
fn episode(changes: Value) -> Value {
    let mut episode = json!({
        "episode_id": "a", "scene_id": "room.glb", "start_position": [4, 0.1, 3], "start_rotation": [0, 0, 0, 1],
        "goals": [{"position": [4, 0.1, 2.5], "radius": null}], "info": null,
    });
    episode.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    episode
}

fn one(changes: Value) -> String {
    json!({"episodes": [episode(changes)]}).to_string()
}

#[test]
fn an_outcome_has_the_start_and_one_position_per_action() {
    let played =
        Folder::new().play(format!("\u{feff}{}", one(json!({}))), r#"{"a": [1, "MOVE_FORWARD", 4, 0]}"#).unwrap();
    let outcome = serde_json::to_value(&played[0]).unwrap();
    assert_eq!(outcome["episode_id"], "a");
    let along: Vec<_> = outcome["positions"].as_array().unwrap().iter().map(|position| position[2].clone()).collect();
    assert_eq!(along, [3.0, 2.75, 2.5, 2.5, 2.5]);
    for (name, value) in [("success", 1.0), ("spl", 1.0), ("soft_spl", 1.0), ("distance_to_goal", 0.0)] {
        assert!((outcome["metrics"][name].as_f64().unwrap() - value).abs() < 1e-4, "{outcome}");
    }
}

#[test]
fn a_split_data_set_plays_scene_by_scene_and_reports_in_order() {
    let folder = Folder::new();
    std::fs::copy(folder.path("room.glb"), folder.path("twin/twin.glb")).unwrap();
    let listed =
        |id: u32, scene: &str| episode(json!({"episode_id": id, "scene_id": format!("data/scene_datasets/{scene}")}));
    let unplayed = listed(9, "absent.glb");
    folder.write("val/content/a.json.gz", json!({"episodes": [listed(1, "room.glb"), listed(2, "twin/twin.glb")]}));
    folder.write("val/content/b.json.gz", json!({"episodes": [listed(3, "room.glb"), unplayed]}));
    let index = folder.write("val/val.json.gz", json!({"episodes": []}));
    let actions = folder.write("actions.json", json!({"3": [], "2": vec![2; 600], "1": [0]}));
    let (mut starts, mut steps) = (vec![], vec![]);
    let played = rollout(&index, &actions, Some(folder.0.path()), &mut |simulator, action| {
        starts.extend(action.is_none().then(|| simulator.scene().clone()));
        steps.extend(action);
        Ok(())
    });
    let outcomes: Vec<_> =
        played.unwrap().into_iter().map(|played| (played.episode_id, played.metrics.steps)).collect();
    assert_eq!(outcomes, [("1".into(), 1), ("2".into(), 600), ("3".into(), 0)]);
    assert!(Arc::ptr_eq(&starts[0], &starts[1]) && starts[2].name() == "twin");
    assert_eq!((steps.len(), steps[0]), (601, Action::Stop));
    let stopped = rollout(&index, &actions, Some(folder.0.path()), &mut |_, _| Err("the disk is full".into()));
    assert_eq!(stopped.unwrap_err().to_string(), "the disk is full");
}

#[test]
fn a_config_says_which_way_is_up() {
    let folder = Folder::new();
    ["own.glb", "shared.glb"].iter().for_each(|name| write_glb(&folder.path(name), &room(2.6), |point| point));
    let y_up = json!({"up": [0, 1, 0], "front": [0, 0, -1], "render_asset": "own.glb"});
    folder.write("own.stage_config.json", &y_up);
    folder.write("set.scene_dataset_config.json", json!({"stages": {"default_attributes": y_up}}));
    folder.write("room.stage_config.json", json!({"up": [0, 0, 1], "front": [0, 1, 0]}));
    let cases = [
        json!({"scene_id": "own.glb"}),
        json!({"scene_id": "own.stage_config.json"}),
        json!({"scene_id": "shared.glb", "scene_dataset_config": "data/set.scene_dataset_config.json"}),
        json!({"scene_id": "room.glb", "scene_dataset_config": "set.scene_dataset_config.json"}),
    ];
    for changes in cases {
        let played = folder.play(one(changes.clone()), r#"{"a": [1, 1, 0]}"#);
        assert_eq!(played.map(|played| played[0].metrics.success), Ok(1.0), "{changes}");
    }
}

#[test]
fn the_nearest_of_several_goals_counts() {
    let goals = json!({"goals": [{"position": [1, 0.1, 1]}, {"position": [4, 0.1, 2.75]}]});
    assert_eq!(Folder::new().play(one(goals), r#"{"a": [1, 0]}"#).unwrap()[0].metrics.success, 1.0);
}

#[test]
fn bad_input_gets_one_line_with_the_file_and_the_cause() {
    let folder = Folder::new();
    folder.write("broken.glb", "glTF and then nonsense");
    let (good, stop) = (one(json!({})), r#"{"a": [0]}"#);
    let twins = json!({"episodes": [episode(json!({})), episode(json!({}))]}).to_string();
    let cases = [
        (good.clone(), r#"{"a": [1, 7]}"#, r#"actions.json: episode "a": action 2 is 7; the actions are 0 stop, 1"#),
        (good.clone(), r#"{"a": [1, 0, 1]}"#, r#"actions.json: episode "a": action 2 of 3 is stop"#),
        (good.clone(), r#"{"a": 1}"#, r#"actions.json: episode "a": expected a list"#),
        (good.clone(), r#"{"b": [0]}"#, r#"actions.json: episode "b" is not in"#),
        (good.clone(), "[0]", "actions.json: expected an object"),
        (good.clone(), "{}", "actions.json: the file names no episodes"),
        (good.clone(), "", "actions.json: the file is empty"),
        (good[..40].into(), stop, "episodes.json: EOF while parsing"),
        (r#"{"episodes": []}"#.into(), stop, "episodes.json: the file lists no episodes"),
        (twins, stop, r#"episodes.json: episode "a": two episodes have this id"#),
        (one(json!({"start_position": [1, 2]})), stop, "episodes.json: invalid length 2"),
        (one(json!({"start_rotation": [0, 0, 0, 0]})), stop, r#"episodes.json: episode "a": start_rotation is zero"#),
        (one(json!({"start_position": [1e300, 0, 0]})), stop, r#"episode "a": the start is not near any floor"#),
        (one(json!({"goals": []})), stop, r#"episodes.json: episode "a": it has no goal"#),
        (one(json!({"scene_id": "gone.glb"})), stop, r#"episode "a": the scene "gone.glb" is not in"#),
        (one(json!({"scene_id": "broken.glb"})), stop, "broken.glb: "),
    ];
    for (episodes, actions, cause) in cases {
        let error = folder.play(episodes, actions).unwrap_err();
        assert!(error.contains(cause) && !error.contains('\n'), "{error}");
    }
}
