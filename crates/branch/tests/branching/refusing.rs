//! A recording is data from anywhere.

use canvas_branch::{Request, edit_graph};
use canvas_graph::Edit;
use serde_json::{Value, json};

use crate::{Bench, Played, at, example, graph, houses};

fn short(bench: &Bench, json: &Value) -> Played {
    let episode = json!({"episodes": "data/episodes.json", "width": 16, "step_limit": 4});
    bench.record(bench.launch_in(graph(json), episode))
}

fn set(pointer: &str, value: Value) -> impl Fn(&mut Value) {
    move |line| _ = line.pointer_mut(pointer).map(|place| *place = value.clone())
}

#[test]
fn what_cannot_be_branched_says_why() {
    let bench = Bench::new();
    let original = short(&bench, &example("pointnav")).whole();
    let says = |refusal: String, cause: &str| assert!(refusal.contains(cause), "{refusal}");
    says(bench.refusal(&original.path, at(5)), "0.mcap: it has no step 5: its last is 4");
    says(bench.refusal(&original.path, at(4)), "over at step 4: the last that can go on is 3");
    says(bench.refusal(&original.path, Request { actions: vec![json!("fly")], ..at(1) }), "an action is 0 to 5");
    says(bench.refusal(&bench.path("project/data/room.glb"), at(0)), "room.glb");
    says(bench.refusal(&bench.path("project"), at(0)), "does not say how its episode was made");
    let lone = json!({"nodes": [{"id": "a", "type": "constant"}], "edges": []});
    says(bench.refusal(&bench.run(&lone).path, at(0)), "its run reset no environment");
    says(bench.refusal(&original.path, Request { graph: Some(graph(&lone)), ..at(1) }), "no Environment node");

    let damages = [
        (set("/version", json!(2)), "version 2, which needs a newer"),
        (set("/turn", json!(7)), "of its layer replay is damaged"),
        (set("/graph", json!("{")), "row 2 of its layer replay is damaged"),
        (set("/turn/state/0", json!(0.5)), "at step 1 the simulator is not where the recording has it"),
        (set("/turn/action", json!("fly")), "an action is 0 to 5"),
        (set("/environment/width", json!(1 << 20)), "each side must be"),
    ];
    for (damage, cause) in damages {
        says(bench.refusal(&original.tampered(&bench, damage), at(2)), cause);
    }

    let edits = Edit::list(&json!([{"op": "configure", "id": "environment", "config": {"seed": 3}}])).unwrap();
    let refusal = edit_graph(&graph(&example("pointnav")), &edits, canvas_nodes::registry().catalogue()).unwrap_err();
    says(refusal.to_string(), "cannot be changed");
}

#[test]
fn it_runs_no_hook_and_starts_no_worker_that_the_person_has_not_named() {
    let (bench, mut hooked) = (Bench::new(), example("pointnav"));
    let (marker, started) = (bench.path("marker"), bench.path("started"));
    hooked["hooks"] = json!([{"event": "GraphStart", "command": format!("touch {}", marker.display())}]);
    let original = short(&bench, &hooked);
    let branch = bench.branch(&original, at(2));
    assert!(branch.status.warnings[0].contains("no person has allowed it") && !marker.exists());

    bench.write("home/workers/robot.toml", &format!("version = 1\ncommand = ['/usr/bin/touch', {started:?}]"));
    let robot = original.tampered(&bench, set("/environment/simulator", json!("robot")));
    assert!(bench.refusal(&robot, at(2)).contains("may not start the worker \"robot\"") && !started.exists());
    bench.refusal(&robot, Request { worker: Some("robot".into()), ..at(2) });
    assert!(started.exists());
}

#[test]
fn it_takes_no_file_that_the_recording_cannot_vouch_for() {
    let bench = Bench::new();
    let original = short(&bench, &example("pointnav")).whole();
    let private = bench.path("private.glb");
    houses::write_glb(&private, &houses::two_storeys(), |at| glam::vec3(at.x, -at.z, at.y));
    let named = original.tampered(&bench, |line| {
        set("/environment/episodes", json!(""))(line);
        set("/environment/scene", json!(private))(line);
    });
    assert!(bench.refusal(&named, at(0)).contains("private.glb has gone or changed"));

    let mut viewing = example("pointnav");
    let viewer = [
        json!({"id": "file", "type": "constant", "config": {"value": private}}),
        json!({"id": "show", "type": "pointCloudViewer"}),
    ];
    viewing["nodes"].as_array_mut().unwrap().extend(viewer);
    let wire = json!({"id": "w", "source": "file", "sourceHandle": "value", "target": "show", "targetHandle": "cloud"});
    viewing["edges"].as_array_mut().unwrap().push(wire);
    let refusal = bench.refusal(&original.tampered(&bench, set("/graph", json!(viewing.to_string()))), at(0));
    assert!(refusal.contains("private.glb is not read"), "{refusal}");

    // The episode file is the same, and leads to another scene.
    std::fs::rename(private, bench.path("project/data/room.glb")).unwrap();
    let branch = bench.branch(&original, at(0));
    assert!(branch.status.failures[0].cause.contains("not the recording's") && !branch.path.exists());
}
