//! Python's nodes and simulators, whose state nothing here can save.

use std::path::Path;

use canvas_branch::Request;
use canvas_model::{Action, Control};
use canvas_runner::Launch;
use serde_json::{Value, json};

use crate::{
    Bench, at,
    driving::{control, driven},
    example, graph,
};

const POLICIES: &str = r#"
import random
from typing import Any
from agent_canvas.nodes import Action

class Dance:
    """A generator cannot be saved."""
    def __init__(self) -> None:
        draws = random.Random(3)
        self.moves = (draws.choice([1, 2, 3]) if count < 14 else 0 for count in range(99))
    def __call__(self, seen: Any) -> Action:
        return next(self.moves)

class Fickle:
    """It goes by a file."""
    def __call__(self, seen: Any) -> Action:
        return open("mood").read()

def wander(seen: Any) -> Action:
    return random.choice([1, 2, 3])

def balance(seen: Any) -> Action:
    return int(seen[2] + seen[3] > 0)

def push(seen: Any) -> Any:
    return -seen[2:] * 0.1
"#;

/// With the policies, and a manifest for a worker of this checkout's package.
fn bench(variable: &str, worker: &str, settings: &str) -> Option<Bench> {
    let Some(python) = std::env::var(variable).ok().filter(|python| !python.is_empty()) else {
        eprintln!("SKIPPED {}: {variable} names no interpreter", std::thread::current().name().unwrap_or_default());
        return None;
    };
    let (bench, root) = (Bench::new(), std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/../..");
    bench.write("home/node-sets/policies.py", &format!("#!{python}{POLICIES}"));
    let module = format!("interpreter = {python:?}\ncommand = ['-m', 'agent_canvas.{worker}']");
    let surroundings = format!("[env]\nDISPLAY = ''\nPYTHONPATH = {:?}", bench.folder.path());
    bench.write(
        &format!("home/workers/{worker}.toml"),
        &format!("version = 1\n{module}\n{surroundings}\n[settings]\n{settings}"),
    );
    std::fs::create_dir(bench.path("agent_canvas")).unwrap();
    for part in
        ["python/agent_canvas", "envs"].iter().flat_map(|folder| Path::new(&root).join(folder).read_dir().unwrap())
    {
        let part = part.unwrap();
        std::os::unix::fs::symlink(part.path(), bench.path("agent_canvas").join(part.file_name())).ok();
    }
    Some(bench)
}

fn gymnasium() -> Option<Bench> {
    bench("AGENT_CANVAS_TEST_PYTHON", "gymnasium", "frames = false")
}

/// The example's loop, around one node of the set.
fn policy(name: &str, sense: &str) -> Value {
    let (mut json, gone) = (example("pointnav"), ["map", "plan", "follow", "show_map", "show_path"].map(Value::from));
    let nodes = json["nodes"].as_array_mut().unwrap();
    nodes.retain(|node| !gone.contains(&node["id"]));
    nodes.push(json!({"id": "policy", "type": format!("policies__{name}")}));
    let edges = json["edges"].as_array_mut().unwrap();
    edges.retain(|edge| !gone.contains(&edge["source"]) && !gone.contains(&edge["target"]));
    for [source, output, target, input] in [["observe", sense, "policy", "seen"], ["policy", "result", "act", "action"]]
    {
        edges.push(
            json!({"id": input, "source": source, "sourceHandle": output, "target": target, "targetHandle": input}),
        );
    }
    json
}

#[test]
fn a_python_node_has_its_state_again() {
    let Some(bench) = gymnasium() else { return };
    let original = bench.run(&policy("Dance", "pose"));
    assert_eq!(original.steps(), 15);
    for step in [0, 6, 14] {
        bench.assert_reproduces(&original, step, &["agent", "action"]);
    }

    let seeded = Launch { seed: Some(5), ..bench.launch(graph(&policy("wander", "pose"))) };
    bench.assert_reproduces(&bench.record(seeded).whole(), 30, &["action"]);

    std::fs::remove_file(bench.path("home/node-sets/policies.py")).unwrap();
    assert!(bench.refusal(&original.path, at(6)).contains("policies__Dance"));
    let alone = driven(&bench, &original, 6, |wheel, _| {
        assert!(control(wheel, Control::HandBack).unwrap_err().to_string().contains("no graph"));
        control(wheel, Control::Act(Action::Stop)).unwrap();
    });
    assert!(alone.status.warnings[0].contains("graph takes no part") && alone.parting(&original) == Some(6));
    assert!(alone.original().graph_at(0).is_none() && alone.rows("boards/graph").is_empty());
    bench.assert_reproduces(&alone, 2, &["agent", "action"]);
}

#[test]
fn a_node_that_chooses_otherwise_is_held_to_the_past_and_told_of() {
    let Some(bench) = gymnasium() else { return };
    bench.write("home/node-sets/mood", "turn_left");
    let original = bench.run(&policy("Fickle", "pose"));
    bench.write("home/node-sets/mood", "stop");
    let branch = bench.branch(&original, at(5));
    let warning = r#"At step 0 the graph chose "stop", and was held to the recorded "turn_left""#;
    assert!(matches!(&branch.status.warnings[..], [only] if only.starts_with(warning)), "{:?}", branch.status);
    assert_eq!((branch.parting(&original), branch.steps()), (Some(5), 6));
}

#[test]
fn gymnasium_is_restored_although_it_was_given_no_seed() {
    let Some(bench) = gymnasium() else { return };
    let record = |json: &Value, env| {
        bench
            .record(bench.launch_in(graph(json), json!({"simulator": "gymnasium", "env": env, "step_limit": 20})))
            .whole()
    };
    let pole = record(&policy("balance", "observation"), "CartPole-v1");
    bench.assert_reproduces(&pole, 11, &["action"]);
    let branch = driven(&bench, &pole, 11, |wheel, _| {
        let keys = [Action::MoveForward, Action::TurnLeft, Action::TurnLeft, Action::Stop];
        keys.into_iter().for_each(|key| control(wheel, Control::Act(key)).unwrap());
    });
    assert_eq!(branch.whole().steps(), 13, "a key with no action is no step");

    let reseeded =
        pole.tampered(&bench, |line| _ = line.pointer_mut("/environment/seed").map(|seed| *seed = json!(1_u64 << 40)));
    assert!(bench.refusal(&reseeded, at(11)).starts_with("at step 1 the simulator is not where"));

    let pushing = crate::with(policy("push", "observation"), "act", "action_type", json!("ANY"));
    let pendulum = record(&pushing, "Pendulum-v1");
    let unrelated = serde_json::from_str(&pushing.to_string().replace(r#""loop""#, r#""round""#)).unwrap();
    // Its past is then played from the recorded arrays.
    let branch = bench.branch(&pendulum, Request { graph: Some(graph(&unrelated)), ..at(12) }).whole();
    assert_eq!((branch.parting(&pendulum), &branch.status.metrics), (None, &pendulum.status.metrics));
}

#[test]
fn habitat_is_restored() {
    let Some(bench) = bench("AGENT_CANVAS_HABITAT_PYTHON", "habitat", "") else { return };
    let episode = json!({"simulator": "habitat", "episodes": "data/episodes.json", "width": 64, "step_limit": 60});
    let original = bench.record(bench.launch_in(graph(&example("pointnav")), episode)).whole();
    assert!(original.steps() > 15);
    for step in [0, 9, original.steps() - 1] {
        bench.assert_reproduces(&original, step, &["agent", "action", "agent/camera/depth"]);
    }
    let branch = bench.branch(&original, Request { actions: vec![json!("look_up"), json!("look_down")], ..at(9) });
    assert_eq!(branch.whole().parting(&original), Some(9));
}
