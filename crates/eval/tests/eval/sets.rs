//! Habitat's other tasks, and their scores.

use canvas_spatial::navigation::{Warp, reference_along};
use glam::DVec3;
use serde_json::{Value, json};

use crate::{Lab, assert_says, listed};

#[test]
fn scenes_may_share_a_file_name_and_ids() {
    let lab = Lab::new();
    for room in ["room_0", "room_1"] {
        std::fs::create_dir(lab.path(room)).unwrap();
        std::fs::copy(lab.path("hall.glb"), lab.path(&format!("{room}/mesh.glb"))).unwrap();
    }
    let episodes = [crate::listed("room_0/mesh", 0, [4.0, 3.0]), crate::listed("room_1/mesh", 0, [4.0, 1.0])];
    lab.write("episodes.json", json!({"episodes": episodes}));
    let run = lab.play("run", json!({}));
    assert_eq!(run.crashed().count(), 0);
    assert!(run.episodes[0].positions.len() < run.episodes[1].positions.len(), "each has its own goal");
}

#[test]
fn ndtw_equals_that_of_the_fastdtw_package() {
    let reference = Vec::from_iter((0..40).map(f64::from).map(|at| DVec3::new(at * 0.25, 0.0, (at * 0.3).sin())));
    // From fastdtw 0.3.4, whose exact and fast functions agree on these.
    let walks = [
        (1, 0.0, 0.0, 0.19137284685827255),
        (7, 1.4, 0.2, 0.7659794870781246),
        (40, 0.25, 0.0, 0.8062370426403194),
        (95, 0.1, 0.6, 0.6228219663895034),
        (60, -0.1, 1.5, 0.03921758722984514),
    ];
    for (count, stride, sway, expected) in walks {
        let mut warp = Warp::new(reference.clone());
        let walk = (0..count).map(f64::from).map(|at| DVec3::new(at * stride, sway * 0.1, sway * (at * 0.2).cos()));
        // Each comes twice, as after a turn.
        walk.flat_map(|place| [place; 2]).for_each(|place| warp.add(place));
        assert!((warp.ndtw() - expected).abs() < 1e-12, "{count}: {}", warp.ndtw());
    }
    let even = reference_along(&[DVec3::ZERO, DVec3::X * 0.3, DVec3::X * 0.3, DVec3::new(0.3, 0.0, 0.3)]);
    let expected = [DVec3::ZERO, DVec3::X * 0.2, DVec3::new(0.3, 0.0, 0.1), DVec3::new(0.3, 0.0, 0.3)];
    assert!(even.len() == 4 && even.iter().zip(expected).all(|(point, expected)| point.abs_diff_eq(expected, 1e-9)));
}

fn oracle(lab: &Lab, episodes: &str, stop_within: f64) -> Value {
    std::fs::copy(crate::repository().join("examples/graphs/oracle.json"), lab.path("oracle.json")).unwrap();
    let set = ["environment.width=8".into(), format!("follow.stop_within={stop_within}")];
    json!({"graph": "oracle.json", "episodes": episodes, "set": set, "scenes": "."})
}

#[test]
fn vln_is_scored_against_its_ground_truth_and_within_three_metres() {
    let (lab, mut episode) = (Lab::new(), listed("hall", 7, [4.0, 0.5]));
    episode["instruction"] = json!({"instruction_text": "Walk to the wall."});
    episode["reference_path"] = json!([[4, 0.1, 4], [4, 0.1, 0.5]]);
    lab.write("val.json", json!({"episodes": [episode]}));
    lab.write("val_gt.json", json!({"8": {"locations": [[0, 0, 0]]}}));
    assert_says(&lab.refusal("run", oracle(&lab, "val.json", 2.6)), "no `locations` for episode \"7\"");
    lab.write("val_gt.json", json!({"7": {"locations": [[5, 0.1, 4], [5, 0.1, 3]]}}));
    let played = &lab.play("run", oracle(&lab, "val.json", 2.6)).episodes[0];
    assert_eq!((played.instruction.as_deref(), played.positions.len()), (Some("Walk to the wall."), 6));
    // The first two or three places go with the first point, and the rest with the second.
    let gaps = [0.0, 0.25, 0.5, 0.25, 0.0].map(|along| f64::hypot(1.0, along));
    let expected = (-gaps.iter().sum::<f64>() / (3.0 * 2.0)).exp();
    for (name, value) in [("ndtw", expected), ("sdtw", expected), ("success", 1.0), ("oracle_success", 1.0)] {
        assert!((played.metric(name).unwrap() - value).abs() < 1e-4, "{name}: {:?}", played.metrics);
    }
}

#[test]
fn objectnav_in_content_files_ends_at_the_nearest_view_point() {
    let lab = Lab::new();
    lab.write("split/val.json", json!({"episodes": []}));
    for scene in ["hall", "den"] {
        let mut episode = listed(scene, 99, [0.0; 2]);
        (episode["goals"], episode["object_category"]) = (json!([]), "chair".into());
        let views = [[7.0, 5.0], [4.0, 3.0]].map(|[x, z]| json!({"agent_state": {"position": [x, 0.1, z]}}));
        let goals = json!({format!("{scene}.glb_chair"): [{"position": [4, 0.5, 2], "view_points": views}]});
        lab.write(&format!("split/content/{scene}.json"), json!({"episodes": [episode], "goals_by_category": goals}));
    }
    let run = lab.play("run", oracle(&lab, "split/val.json", 0.1));
    assert_eq!(run.episodes.len(), 2);
    for episode in &run.episodes {
        assert_eq!((&*episode.episode_id, episode.instruction.as_deref()), ("0", Some("Find: chair")));
        assert_eq!(
            (episode.is_success(), episode.steps(), &episode.goals[..]),
            (true, 5, &[DVec3::new(4.0, 0.5, 2.0)][..])
        );
    }
    let cheat = lab.play("cheat", json!({"episodes": "split/val.json", "scenes": ".", "limit": 1}));
    assert_says(cheat.episodes[0].error.as_ref().unwrap(), "`goal` is wired, but this episode has none");
}
