//! The environment's nodes, on the built-in simulator.

use canvas_graph::Value;
use canvas_nodes::{Host, Place};
use glam::DVec3;
use serde_json::json;

use crate::{
    houses::{room, write_glb},
    playing::{Run, example, graph, place, play, repeating},
};

/// A Z-up room, and two episodes in it.
fn data_set() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_glb(&folder.path().join("room.glb"), &room(2.6), |at| glam::Vec3::new(at.x, -at.z, at.y));
    let episode = |id, x| json!({"episode_id": id, "scene_id": "data/room.glb", "start_position": [x, 0.1, 5], "start_rotation": [0, 0, 0, 1], "goals": [{"position": [x, 0.1, 2]}]});
    std::fs::write(folder.path().join("val.json"), json!({"episodes": [episode(4, 2), episode(9, 6)]}).to_string())
        .unwrap();
    folder
}

fn oracle_in(folder: &std::path::Path, settings: serde_json::Value) -> Run {
    let mut place = Place { folder: folder.into(), ..place(settings) };
    place.episode.insert("width".into(), 8.into());
    play(&example("oracle"), place)
}

#[test]
fn an_episode_comes_from_a_file_or_is_drawn_in_a_scene() {
    let data = data_set();
    for (episode, id, x) in [(json!(""), "4", 2.0), (json!(9), "9", 6.0), (json!("room:9"), "9", 6.0)] {
        let run = oracle_in(data.path(), json!({"episodes": "val.json", "episode": episode}));
        assert_eq!((run.metric("success"), run.poses()[0].position.x), (1.0, x));
        assert_eq!(run.host.outcome().unwrap().0, id);
        assert_eq!(run.info.unwrap().name, format!("room, episode {id}"));
    }
    assert_eq!(oracle_in(data.path(), json!({"scene": "room.glb", "seed": 3})).metric("success"), 1.0);
}

#[test]
fn bad_settings_fail_the_reset_with_their_cause() {
    let data = data_set();
    let cases = [
        (json!({"episodes": "none.json"}), "none.json: No such file"),
        (json!({"episodes": "val.json", "episode": 5}), r#"val.json: there is no episode "5""#),
        (json!({"episodes": "val.json", "scene": "room.glb"}), "either `episodes` or `scene`"),
        (json!({"scene": "val.json"}), "val.json: "),
        (json!({"episode": 5}), "`episode` is for a file"),
        (json!({"height": 0}), "each side must be"),
        (json!({"seed": -1}), "seed: "),
        (json!({"env": "CartPole-v1"}), "set `simulator` to gymnasium"),
        (json!({"simulator": "unity"}), r#"there is no simulator "unity""#),
        (json!({"simulator": "gymnasium", "env": "os:X"}), "belongs in a worker manifest"),
    ];
    for (settings, cause) in cases {
        let failure = oracle_in(data.path(), settings).failure();
        assert!(failure.starts_with("environment: ") && failure.contains(cause), "{failure}");
    }
}

#[test]
fn an_agents_graph_reads_only_its_workspace() {
    let (data, workspace) = (data_set(), tempfile::tempdir().unwrap());
    let confined = |folder: &std::path::Path, settings| {
        let place = Place { folder: folder.into(), workspace: Some(folder.into()), ..place(settings) };
        play(&example("oracle"), place)
    };
    assert_eq!(confined(data.path(), json!({"episodes": "val.json", "width": 8})).metric("success"), 1.0);
    let outside = data.path().join("room.glb");
    let listing = std::fs::read_to_string(data.path().join("val.json")).unwrap();
    std::fs::write(workspace.path().join("own.json"), listing.replace("data/room.glb", outside.to_str().unwrap()))
        .unwrap();
    std::os::unix::fs::symlink(&outside, workspace.path().join("link.glb")).unwrap();
    std::fs::write(workspace.path().join("a.stage_config.json"), json!({"render_asset": outside}).to_string()).unwrap();
    let sources = [
        ("scene", outside.to_str().unwrap()),
        ("scene", "link.glb"),
        ("scene", "a.stage_config.json"),
        ("episodes", "own.json"),
    ];
    for ((source, named), simulator) in
        sources.into_iter().flat_map(|source| [(source, "builtin"), (source, "habitat")])
    {
        let failure = confined(workspace.path(), json!({source: named, "simulator": simulator})).failure();
        assert!(failure.contains("is not a file in the workspace"), "{failure}");
    }
}

#[test]
fn an_agents_graph_starts_no_program_of_a_persons_own() {
    let home = tempfile::tempdir().unwrap();
    let (workers, started) = (home.path().join("workers"), home.path().join("workers/started"));
    std::fs::create_dir(&workers).unwrap();
    std::fs::write(workers.join("robot.toml"), "version = 1\ncommand = ['touch', 'started']").unwrap();
    let failure = |workspace| {
        let place = Place { home: home.path().into(), workspace, ..place(json!({"simulator": "robot"})) };
        play(&example("oracle"), place).failure()
    };
    assert!(failure(Some(home.path().join("workspace"))).contains("may not start the worker"));
    assert!(!started.exists());
    failure(None);
    assert!(started.exists());
}

#[test]
fn the_truth_and_the_senses_share_the_episodes_frame() {
    let nodes = json!({"truth": ["envTruth"], "end_of_way": ["pick", {"field": "points.-1"}], "all": ["recent"]});
    let wires =
        "loop.step>truth.when truth.shortest_path>end_of_way.from truth.objects>all.value truth.navmesh>all.value";
    let run = play(&repeating(json!("TURN_LEFT"), nodes, wires), place(json!({"width": 8, "step_limit": 10})));
    assert_eq!(run.metric("steps"), 10.0);
    let [pose, goal] = ["observe.pose", "observe.goal"].map(|port| run.gave(port).pop().unwrap().as_pose().unwrap());
    assert!(pose.position.length() < 1e-3 && (pose.rotation * DVec3::NEG_Z).distance(DVec3::NEG_X) < 1e-6);
    let end: DVec3 = bytes_to_place(&run.gave("end_of_way.value")[0]);
    assert!(end.distance(goal.position) < 1e-3);
    assert_eq!(run.gave("truth.true_pose")[0].as_pose(), Some(run.poses()[0]));
    assert!(run.gave("truth.objects")[0].as_list().unwrap().iter().any(|one| one.get("label") == Some(&"sofa".into())));
    assert!(run.gave("truth.navmesh")[0].as_tensor().unwrap().shape[0] > 100);
    assert!(run.texts("summary").pop().unwrap().starts_with("**Never stopped**"));
}

fn bytes_to_place(row: &Value) -> DVec3 {
    let numbers = row.as_tensor().unwrap().bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes));
    DVec3::from_slice(&numbers.collect::<Vec<_>>())
}

#[test]
fn a_graph_that_misuses_its_environment_is_told_how() {
    let small = || place(json!({"width": 8}));
    let wrong_action = play(&repeating(json!("fly"), json!({}), ""), small());
    assert!(wrong_action.failure().ends_with(r#"look_down, and not "fly""#), "{}", wrong_action.failure());
    assert!(wrong_action.texts("summary").pop().unwrap().starts_with("**Called off** 1"));

    let unsensed = play(&repeating(json!(0), json!({"it": ["pick"]}), "observe.observation>it.from"), small());
    assert_eq!(unsensed.failure(), "observe: `observation` is wired, but this episode has none");
    let twice = play(&graph(json!({"a": ["envReset"], "b": ["envReset"]}), ""), small());
    assert_eq!(twice.failure(), "b: a run plays one episode, and this one has started already");
    let unstarted = play(&graph(json!({"a": ["constant"], "b": ["envObserve"]}), "a.value>b.when"), small());
    assert!(unstarted.failure().contains("there is no episode yet"));
}

#[test]
fn moving_the_agent_is_no_step() {
    let mut run = Run::new(&example("pointnav"), Host::new(place(json!({"width": 64}))));
    run.iterate(3);
    let start = run.poses()[0];
    run.host.move_agent(|_| start).unwrap();
    assert!(run.host.move_agent(|pose| canvas_model::Pose { position: DVec3::splat(99.0), ..pose }).is_err());
    run.iterate(1);
    assert!(run.gave("observe.pose").pop().unwrap().as_pose().unwrap().position.length() < 1e-3);
    assert_eq!(run.host.now(0).step, 4);
}
