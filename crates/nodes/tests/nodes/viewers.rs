use canvas_model::{LayerData, Occupancy, Points};
use canvas_nodes::Place;
use glam::DVec3;
use serde_json::json;

use crate::playing::{Run, fire, graph, place, play, repeating};

fn cards(run: &Run) -> Vec<String> {
    run.board.components.iter().map(|card| format!("{} {}", card.kind, card.title)).collect()
}

fn places(data: &LayerData) -> Vec<DVec3> {
    match data {
        LayerData::Points(Points { origin, positions, .. }) => {
            positions.iter().map(|at| origin + at.as_dvec3()).collect()
        }
        LayerData::Trajectory(line) => line.positions.to_vec(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn viewers_add_their_cards_to_the_episodes_board_and_keep_its_clock() {
    let nodes = json!({
        "images": ["imageViewer", {"rows": 1, "cols": 3, "ports": [{"name": "past", "wire_type": "LIST[IMAGE]"}]}],
        "past": ["recent", {"count": 2}], "steps": ["scalarViewer"], "scores": ["metrics"], "actions": ["actionLog"],
    });
    let wires = "observe.depth>images.depth observe.rgb>past.value past.values>images.past loop.step>steps.value \
                 act.metrics>scores.metrics policy.value>actions.action";
    let run = play(&repeating(json!("turn_left"), nodes, wires), place(json!({"width": 8, "step_limit": 3})));
    run.outcome();
    run.assert_board_is_fed();
    let cards = cards(&run);
    assert_eq!(cards[0], "image RGB");
    for card in ["image Past 2", "chart Show number", "metric SPL", "log Log actions"] {
        assert_eq!(cards[8..].iter().filter(|known| *known == card).count(), 1, "{card} in {cards:?}");
    }
    let rows = run.rows.iter().filter(|row| row.path == "viewers/steps");
    assert!(
        rows.map(|row| (row.time.step, row.data.clone())).eq((0..3).map(|step| (step, LayerData::Scalar(step.into()))))
    );
    assert_eq!(run.texts("viewers/actions"), ["turn_left"; 3]);
}

#[test]
fn unprojected_depth_lies_in_the_world_with_its_colours() {
    let nodes = json!({"points": ["depthToPoints", {"every": 1}], "show": ["pointCloudViewer", {"point_size": "1.5"}]});
    let wires = "observe.depth>points.depth observe.pose>points.pose observe.rgb>points.rgb points.points>show.cloud";
    let run =
        play(&repeating(json!("look_down"), nodes, wires), place(json!({"width": 32, "height": 24, "step_limit": 4})));
    run.outcome();
    let cloud = run.layer("viewers/show").pop().unwrap();
    let on_the_floor = places(cloud).iter().filter(|place| place.y.abs() < 0.02).count();
    assert!(on_the_floor > 32 * 24 / 3 && places(cloud).iter().all(|place| place.y > -0.02), "{on_the_floor}");
    let (LayerData::Points(points), LayerData::Image(rgb)) = (cloud, run.layer("agent/camera/rgb")[3]) else {
        panic!()
    };
    assert_eq!(points.colors.as_flattened(), &rgb.data[..]);
}

#[test]
fn an_estimated_trail_lies_on_the_true_one() {
    let nodes = json!({"truth": ["envTruth"], "show": ["trajectoryViewer", {"axes": "XZ", "max_points": "5000"}]});
    let wires = "loop.step>truth.when truth.true_pose>show.gt_pose observe.pose>show.pose";
    let run = play(&repeating(json!(1), nodes, wires), place(json!({"width": 8, "step_limit": 4})));
    let [estimate, truth] = ["estimate", "truth"].map(|part| places(run.layer(&format!("viewers/show/{part}"))[3])[0]);
    assert!(estimate.distance(truth) < 1e-6 && truth == run.poses()[3].position);
}

#[test]
fn plain_data_serves_for_maps_paths_and_clouds() {
    let agent = json!({"position": [0.5, 0, 0.5], "orientation": [0, 0, 0, 1]});
    let walled = [[1, 1, 1, 1], [2, 2, 2, 1], [1, 1, 1, 1], [1, 1, 1, 1]];
    let map = json!({"cells": walled, "corner": [0, 0, -2], "resolution": 1, "agent": agent});
    let shown = fire("mapViewer", json!({}), json!({"map": map}));
    assert_eq!((shown.map().cells[4], shown.map().columns), (Occupancy::OCCUPIED, 4));
    let goal = json!({"position": [0.5, 0, -1.5], "orientation": [0, 0, 0, 1]});
    let planned = fire("planPath", json!({}), json!({"map": map, "goal": goal})).only("path");
    let metres: f64 = planned["summary"].as_str().unwrap().split(' ').nth(2).unwrap().parse().unwrap();
    assert!(metres > 2.5, "it goes round the wall, and not {metres} m through it");

    let action = |path| fire("followPath", json!({}), json!({"path": path, "pose": agent})).only("action");
    assert_eq!(action(json!([[0.5, 0, 2], [0.5, 0, 1], [0.5, 0, -3]])), "move_forward");
    assert_eq!(
        [action(json!([[-3, 0, 0]])), action(json!([[3, 0, 0]])), action(json!([]))],
        ["turn_left", "turn_right", "stop"]
    );

    let cloud =
        fire("pointCloudViewer", json!({"max_points": 1}), json!({"cloud": [[1, 2, 3, 1, 0, 0], [4, 5, 6, 0, 1, 0]]}));
    let [LayerData::Points(points)] = cloud.layer("viewers/it")[..] else { panic!() };
    assert_eq!((points.origin, &points.colors[..]), (DVec3::new(1.0, 2.0, 3.0), &[[255, 0, 0]][..]));
}

#[test]
fn a_value_of_the_wrong_shape_fails_its_node_by_name() {
    let cases = [
        ("mapViewer", json!({"map": "kitchen"}), "expected a map"),
        ("mapViewer", json!({"map": {"cells": [[7]]}}), "a cell is 0 unknown"),
        ("pathViewer", json!({"path": [[1, 2]]}), "expected N×3 numbers"),
        ("frontierViewer", json!({"frontiers": [[1, 2, 3], [1]]}), "its rows differ in length"),
        ("scalarViewer", json!({"value": [1, 2]}), "expected one number"),
        ("metrics", json!({"metrics": "spl is 1"}), "is not JSON"),
        ("pointCloudViewer", json!({"cloud": "absent.ply"}), "absent.ply: No such file"),
    ];
    for (node_type, inputs, cause) in cases {
        let failure = fire(node_type, json!({}), inputs).failure();
        assert!(failure.contains(cause), "{failure}");
    }
}

#[test]
fn a_graph_with_no_environment_has_a_board_and_two_viewers_never_share_a_layer() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scan.xyz"), "0 0 0\n1 2 3\n").unwrap();
    let nodes = json!({
        "line": ["constant", {"value": [[0, 0, 0], [1, 0, 0]]}], "one": ["pathViewer"], "two": ["pathViewer"],
        "file": ["constant", {"value": "scan.xyz"}], "scan": ["pointCloudViewer"], "name": ["textViewer"],
    });
    let wires = "line.value>one.path line.value>two.path file.value>scan.cloud file.value>name.text";
    let run = play(&graph(nodes, wires), Place { folder: folder.path().into(), ..Default::default() });
    run.outcome();
    assert_eq!(["plan", "plan_two", "viewers/scan"].map(|path| places(run.layer(path)[0]).len()), [2; 3]);
    assert_eq!((cards(&run), run.info), (vec!["markdown Show text".to_owned()], None));
}
