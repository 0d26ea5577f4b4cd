//! With the navigator, on the built-in simulator.

use canvas_branch::Request;
use canvas_model::LayerData;
use serde_json::json;

use crate::{Bench, Played, at, example, graph};

const LAYERS: [&str; 6] = ["agent", "action", "map", "agent/camera/rgb", "agent/camera/depth", "metrics/spl"];

fn turning(step: u32, turns: usize) -> Request {
    Request { actions: vec![json!("turn_left"); turns], ..at(step) }
}

fn places(played: &Played, path: &str) -> Vec<glam::DVec3> {
    let of = |(_, data)| match data {
        LayerData::Pose(pose) => vec![pose.position],
        LayerData::Trajectory(way) => way.positions.to_vec(),
        _ => Vec::new(),
    };
    played.rows(path).into_iter().flat_map(of).collect()
}

#[test]
fn a_branch_with_nothing_changed_reproduces_the_original_from_any_step() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let steps = original.steps();
    assert!(steps > 15 && original.status.metrics["success"] == 1.0, "{steps} steps");
    for step in (0..steps).step_by(4).chain([1, steps - 1]) {
        bench.assert_reproduces(&original, step, &LAYERS);
    }
}

#[test]
fn other_actions_part_at_the_step_and_are_drawn_as_a_fork() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let step = original.texts("action").iter().rposition(|action| action == "move_forward").unwrap() - 3;
    let branch = bench.branch(&original, turning(step as u32, 5)).whole();
    assert_eq!((branch.parting(&original), &branch.status.metrics["success"]), (Some(step as u32), &json!(1.0)));
    assert_eq!(branch.texts("action")[..step], original.texts("action")[..step]);
    assert_eq!(branch.texts("action")[step..step + 5], ["turn_left"; 5]);

    let (was, is) = (places(&original, "agent"), places(&branch, "agent"));
    assert_eq!(places(&branch, "branch/past"), was[..=step]);
    assert_eq!(places(&branch, "branch/original"), was[step..]);
    assert_eq!(places(&branch, "branch/trail"), is[step..]);
    assert_eq!(branch.texts("branch/fork"), [format!("Branch at step {step}")]);
    assert_eq!(
        branch.texts("branch/original/end"),
        [format!("Original: reached the goal ({} steps)", original.steps())]
    );
}

#[test]
fn a_branch_stands_alone_and_can_be_branched() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let first = bench.branch(&original, turning(6, 4)).whole();
    std::fs::remove_file(&original.path).unwrap();
    // Before the person's actions, among them, and after them.
    for step in [2, 8, 14] {
        bench.assert_reproduces(&first, step, &LAYERS);
    }
    let second = bench.branch(&first, Request { actions: vec![json!(3), json!(3)], ..at(8) }).whole();
    assert_eq!(second.texts("action")[6..10], ["turn_left", "turn_left", "turn_right", "turn_right"]);
    assert_eq!(places(&second, "branch/earlier/1"), places(&first, "branch/original"));
    assert_eq!(second.original().info().name, first.original().info().name.replace("step 6", "step 8"));
}

#[test]
fn another_graph_takes_over_at_the_step() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let kindred = example("oracle");
    let unrelated = serde_json::from_str(&kindred.to_string().replace(r#""loop""#, r#""round""#)).unwrap();
    for other in [kindred, unrelated] {
        let branch = bench.branch(&original, Request { graph: Some(graph(&other)), ..at(5) }).whole();
        assert!(branch.parting(&original).is_none_or(|step| step >= 5) && branch.status.metrics["success"] == 1.0);
        assert_eq!(branch.original().graph_at(5).unwrap().name, other["name"].as_str().unwrap());
        assert!(branch.rows("map").iter().all(|(time, _)| time.step < 5), "the old graph has gone");
        bench.assert_reproduces(&branch, 3, &["agent", "action"]);
    }
}

#[test]
fn the_script_alone_is_enough_even_after_its_project_has_moved() {
    let bench = Bench::new();
    let original = bench.run(&example("pointnav"));
    let bare = original.tampered(&bench, |_| {});
    std::fs::rename(bench.path("project"), bench.path("moved")).unwrap();
    assert!(bench.refusal(&bare, at(9)).contains("episodes.json has gone or changed: `branch --episodes`"));
    let moved = canvas_branch::Moved { episodes: Some(bench.path("moved/data/episodes.json")), ..Default::default() };
    assert_eq!(bench.branch(&original, Request { moved, ..at(9) }).whole().parting(&original), None);

    std::fs::create_dir(bench.path("moved/runs")).unwrap();
    std::fs::rename(bare, bench.path("moved/runs/bare.mcap")).unwrap();
    let bare =
        Played { path: bench.path("moved/runs/bare.mcap"), status: Default::default(), tally: Default::default() };
    assert_eq!(bench.branch(&bare, at(9)).whole().rows("agent"), original.rows("agent"));
}
