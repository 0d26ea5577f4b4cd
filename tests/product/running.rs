//! `run`, with no engine.

use std::process::Stdio;

use canvas_recording::Recording;
use serde_json::{Value, json};

use crate::{desktop::wait_for, repository, run_json, sandbox};

fn pointnav() -> Value {
    serde_json::from_slice(&std::fs::read(repository().join("examples/graphs/pointnav.json")).unwrap()).unwrap()
}

#[test]
fn a_graph_runs_with_its_settings_changed_and_its_allowed_hook() {
    let (sandbox, mut graph) = (sandbox(), pointnav());
    let hook = |command| json!({"event": "GraphComplete", "command": command, "timeout_ms": 60_000});
    graph["hooks"] = json!([hook("cat > heard"), hook("touch unasked")]);
    std::fs::write(sandbox.path("agent.json"), graph.to_string()).unwrap();
    let arguments =
        ["run", "agent.json", "--set", "environment.step_limit=3", "--record", "a.mcap", "--allow-hook", "cat > heard"];
    let ran = run_json(&sandbox, &arguments);
    assert_eq!(
        (&ran["verdict"], &ran["steps"], &ran["metrics"]["success"]),
        (&json!("completed"), &json!(3), &json!(0.0))
    );
    assert!(sandbox.path("heard").exists() && !sandbox.path("unasked").exists() && !sandbox.home().store().exists());
    assert_eq!(run_json(&sandbox, &["info", "a.mcap"])["topics"]["agent/camera/depth:depth"], 4);
    let info = run_json(&sandbox, &["info", "agent.json"]);
    assert_eq!((&info["kind"], &info["hooks"][1]), (&json!("graph"), &json!("touch unasked")));

    let failures = [
        (["--record", "a.mcap"], "the file exists"),
        (["--set", "environment.sead=1"], "it has simulator, seed"),
        (["--set", "environment.scene=absent.glb"], "environment failed at step 0"),
    ];
    for (options, cause) in failures {
        let output = sandbox.command(&["run", "agent.json"]).args(options).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains(cause), "{said}");
    }
}

#[test]
fn an_interrupted_run_leaves_a_whole_recording() {
    let (sandbox, mut graph) = (sandbox(), pointnav());
    let hold = "touch held; sleep 600";
    graph["hooks"] =
        json!([{"event": "PreNodeExecute", "command": hold, "match_node_id": "act", "timeout_ms": 600_000}]);
    std::fs::write(sandbox.path("agent.json"), graph.to_string()).unwrap();
    let mut command = sandbox.command(&["run", "agent.json", "--json", "--allow-hook", hold]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_for("the first action", || sandbox.path("held").exists().then_some(()));
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    let ran: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &ran["verdict"]), (Some(1), &json!("stopped")));
    assert_eq!(ran["metrics"]["steps"], 0.0, "the action that the hook held was not taken");
    assert!(Recording::open(ran["recording"].as_str().unwrap().as_ref()).unwrap().finished);
}
