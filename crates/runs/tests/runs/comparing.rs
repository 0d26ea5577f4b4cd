use canvas_runs::{Change, Comparison, scene_name};
use serde_json::{Value, json};

use crate::{episode, run, walk};

/// Each is `SCENE#ID`.
fn paired(a: &[&str], b: &[&str]) -> Vec<(usize, usize)> {
    let listed = |names: &[&str]| {
        run(names.iter().map(|name| name.split_once('#').unwrap()).map(|(scene, id)| {
            episode(id, json!({"scene": scene_name(scene), "positions": [[scene.matches("far").count(), 0, 0]]}))
        }))
    };
    let (a, b) = (listed(a), listed(b));
    let (forward, backward) = (Comparison::new(&a, &b), Comparison::new(&b, &a));
    assert_eq!(forward.unpaired[0], backward.unpaired[1]);
    assert_eq!(forward.pairs.len() + forward.unpaired[1].len(), b.episodes.len());
    forward.pairs.iter().map(|pair| (pair.a, pair.b)).collect()
}

#[test]
fn one_scene_pairs_however_its_path_is_written() {
    for other in [
        "data/scene_datasets/mp3d/x/x.glb#7",
        "/home/me/scenes/mp3d/x/x.glb#x:7",
        "./mp3d\\x\\x.basis.glb#7",
        "x#7",
        "#7",
        "scene-0123456789abcdef#7",
    ] {
        assert_eq!(paired(&["mp3d/x/x.glb#7"], &["mp3d/x/x.glb#8", other]), [(0, 1)], "{other}");
    }
    assert_eq!(paired(&["/mine/x.glb#7"], &["/yours/x.glb#7"]), [(0, 0)]);
}

#[test]
fn scenes_that_only_share_a_file_name_are_told_apart() {
    let rooms = ["room_0/habitat/mesh.ply#1", "room_1/habitat/mesh.ply#1"];
    assert_eq!(paired(&rooms, &["/d/room_1/habitat/mesh.ply#1", "/d/room_0/habitat/mesh.ply#1"]), [(0, 1), (1, 0)]);
    assert_eq!(paired(&rooms[..1], &rooms[1..]), []);
    assert_eq!(paired(&rooms, &["mesh.ply#1"]), [], "it could be either");
    assert_eq!(paired(&["/near/x.glb#7"], &["/far/x.glb#7"]), []);
    assert_eq!(paired(&["x.glb#7"], &["y.glb#7"]), []);
}

#[test]
fn the_first_different_action_is_found_however_actions_are_written() {
    let parting = |a: Value, b: Value| {
        let [a, b] = [a, b].map(|actions| episode("a", json!({"actions": actions})));
        assert_eq!(a.first_divergent_step(&b), b.first_divergent_step(&a));
        a.first_divergent_step(&b)
    };
    assert_eq!(parting(json!([1, 2, 0]), json!(["move_forward", {"action": "TURN_LEFT"}, "Stop"])), None);
    assert_eq!(parting(json!([1, 2, 0]), json!(["move_forward", "turn_right", "stop"])), Some(1));
    assert_eq!(parting(json!([1, 2]), json!([1, 2, 0])), Some(2));
    assert_eq!(parting(json!([]), json!([0])), Some(0));
    assert_eq!(parting(json!([[0.1, 1], 2]), json!([[0.1_f32, 1.0], [2.0]])), None);
    assert_eq!(parting(json!([{"v": [0.1]}, [0.5, 0.5]]), json!([{"v": [0.1_f32]}, [0.5, 0.501]])), Some(1));
    assert_eq!(parting(json!(["pick", 9]), json!(["pick", 10])), Some(1));

    let mut unsaid = walk([(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)], false);
    unsaid.actions.clear();
    assert_eq!(walk([(0.0, 0.0), (1.0, 0.0), (2.0, 0.0)], false).first_divergent_step(&unsaid), Some(1));
}

#[test]
fn a_comparison_is_over_the_pairs_and_reports_the_rest() {
    let failed = || json!({"metrics": {"success": 0}, "actions": [0]});
    let mut a = run([episode("worse", json!({})), episode("better", failed()), episode("crash", json!({}))]);
    a.episodes.push(episode("alone", failed()));
    a.superseded.push(episode("worse", json!({})));
    let b = run([episode("crash", json!({"error": "boom"})), episode("better", json!({})), episode("worse", failed())]);
    let comparison = Comparison::new(&a, &b);
    let changes: Vec<_> = comparison.pairs.iter().map(|pair| pair.change).collect();
    assert_eq!(changes, [Change::Regression, Change::Improvement, Change::Regression]);
    let report = comparison.to_json(&a, &b);
    let success = ["a", "b", "delta"].map(|key| report["metrics"]["success"][key].as_f64().unwrap());
    assert_eq!(success, [2.0 / 3.0, 1.0 / 3.0, -1.0 / 3.0]);
    assert_eq!(report["unpaired"], json!({"a": [{"episode_id": "alone", "scene": "house.glb"}], "b": []}));
    assert_eq!(report["duplicates"]["a"], json!([{"episode_id": "worse", "scene": "house.glb", "count": 2}]));
    assert_eq!(report["regressions"][1]["b"]["outcome"], "crashed");
}
