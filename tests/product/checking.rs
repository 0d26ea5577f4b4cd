//! `check`, and a node set with no engine.

use serde_json::{Value, json};

use crate::{repository, run_json, sandbox, skip};

#[test]
fn check_passes_an_example_and_names_each_problem() {
    let sandbox = sandbox();
    let example = repository().join("examples/graphs/pointnav.json");
    let mut graph: Value = serde_json::from_slice(&std::fs::read(&example).unwrap()).unwrap();
    let [nodes, edges] = ["nodes", "edges"].map(|key| graph[key].as_array().unwrap().len());
    assert_eq!(
        run_json(&sandbox, &["check", example.to_str().unwrap()]),
        json!({"nodes": nodes, "edges": edges, "problems": [], "ground_truth": [], "ground_truth_ways": [], "doubts": []})
    );
    let oracle = run_json(&sandbox, &["check", example.with_file_name("oracle.json").to_str().unwrap()]);
    assert_eq!(oracle["ground_truth"], json!(["truth.shortest_path"]));
    assert_eq!(oracle["ground_truth_ways"][0]["way"], json!(["follow.path", "act.action"]));

    let file = sandbox.path("broken.json");
    let check = |text: String| {
        std::fs::write(&file, text).unwrap();
        let output = sandbox.command(&["check", file.to_str().unwrap(), "--json"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        output
    };
    graph["edges"][0]["targetHandle"] = "nowhere".into();
    graph["edges"][0]["target"] = "extra".into();
    graph["nodes"].as_array_mut().unwrap().push(json!({"id": "extra", "type": "graphOut"}));
    let report: Value = serde_json::from_slice(&check(graph.to_string()).stdout).unwrap();
    let problem = &report["problems"][0];
    assert_eq!([&problem["kind"], &problem["node"], &problem["port"]], ["unknown_port", "extra", "nowhere"]);

    let unreadable = String::from_utf8(check("{\"nodes\": [\n{\"id\": 1}]}".into()).stderr).unwrap();
    assert!(unreadable.contains("broken.json: line 2, column 8, at nodes[0].id"), "{unreadable}");
    assert!(sandbox.home().socket().is_none());
}

#[test]
fn a_python_node_is_checked_and_run_without_an_engine() {
    let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
        return skip("it needs the Python environment that scripts/test makes");
    };
    let sandbox = sandbox();
    let folder = canvas_nodesets::folder(sandbox.home().path());
    std::fs::create_dir_all(&folder).unwrap();
    let code = "def initialise(): open('up', 'w')\ndef shutdown(): open('down', 'w')\ndef answer(*, half: int) -> int: return 2 * half";
    std::fs::write(folder.join("mine.py"), format!("#!{python}\n{code}")).unwrap();
    let nodes = json!([{"id": "a", "type": "mine__answer", "config": {"half": 21}}, {"id": "b", "type": "graphOut"}]);
    let edges = json!([{"source": "a", "sourceHandle": "result", "target": "b", "targetHandle": "value"}]);
    let file = sandbox.path("mine.json");
    std::fs::write(&file, json!({"nodes": nodes, "edges": edges}).to_string()).unwrap();
    let hooks = || ["up", "down"].map(|name| folder.join(name).exists());

    assert_eq!(run_json(&sandbox, &["check", file.to_str().unwrap()])["problems"], json!([]));
    assert_eq!(hooks(), [false, false]);
    assert_eq!(run_json(&sandbox, &["run", file.to_str().unwrap()])["metrics"]["output"], 42.0);
    assert_eq!(hooks(), [true, true]);
}
