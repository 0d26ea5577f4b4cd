//! Node sets in real interpreters.

mod describing;
mod lifecycle;
mod values;

use std::path::PathBuf;

use canvas_graph::*;
use canvas_model::{Health, Worker};
use canvas_nodesets::NodeSets;
use serde_json::json;

struct Bench {
    sets: NodeSets,
    python: String,
    home: tempfile::TempDir,
}

/// Or else it ends the test as skipped.
macro_rules! bench {
    () => {{
        let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
            let test = std::thread::current();
            return eprintln!(
                "SKIPPED {}: it needs the Python that scripts/test makes",
                test.name().unwrap_or_default()
            );
        };
        let home = tempfile::tempdir().unwrap();
        Bench { sets: NodeSets::new(home.path(), Some(home.path().into())), python, home }
    }};
}
use bench;

impl Bench {
    fn path(&self, file: &str) -> PathBuf {
        canvas_nodesets::folder(self.home.path()).join(file)
    }

    fn write(&self, file: &str, text: &str) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), text).unwrap();
    }

    /// Writes a file whose code starts in line 3, and waits for the reload.
    fn save(&self, file: &str, code: &str) {
        let imports = "import os, time, numpy as np; from typing import *; from agent_canvas.nodes import *";
        self.write(file, &format!("#!{}\n{imports}\n{}", self.python, code.trim_start()));
        self.load();
    }

    fn load(&self) {
        self.sets.scan();
        self.sets.settle();
    }

    fn registry(&self) -> Registry {
        let mut registry = Registry::default();
        self.sets.add_to(&mut registry);
        registry
    }

    fn worker(&self) -> Worker {
        self.sets.workers().remove(0)
    }

    #[track_caller]
    fn failure(&self) -> String {
        let Health::Failed(cause) = self.worker().health else { panic!("{:?}", self.worker()) };
        cause
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.worker().log.unwrap()).unwrap()
    }

    /// A run of one node, with these inputs. Each of its outputs is a result.
    #[track_caller]
    fn once(&self, node: Json, inputs: &[(&str, Value)]) -> Executor {
        let (registry, mut node, mut options) = (self.registry(), node, Options::default());
        let described = registry
            .catalogue()
            .get(node["type"].as_str().unwrap())
            .unwrap_or_else(|| panic!("{:?}", self.sets.flaws()));
        node["id"] = "it".into();
        let (mut nodes, mut edges) = (vec![node], Vec::new());
        for (port, value) in inputs {
            options.inputs.set(*port, value.clone());
            nodes.push(json!({"id": format!("in {port}"), "type": "graphIn", "config": {"portName": port}}));
            edges.push(wire([&format!("in {port}"), "value", "it", port]));
        }
        for Port { name, .. } in &described.outputs {
            nodes.push(json!({"id": name, "type": "graphOut", "config": {"portName": name}}));
            edges.push(wire(["it", name, name, "value"]));
        }
        let containers =
            json!([{"id": "graph_state", "states": {"seen": {"type": "accumulator", "lifetime": "episode"}}}]);
        let grants = json!([{"node_id": "it", "container_id": "graph_state"}]);
        let graph = json!({"nodes": nodes, "edges": edges, "containers": containers, "access_grants": grants});
        Executor::new(&Graph::from_json(&graph).unwrap(), &registry, options).unwrap()
    }

    /// Its results, or the cause of its failure.
    #[track_caller]
    fn fire(&self, node_type: &str, inputs: &[(&str, Value)]) -> Result<Values, String> {
        finish(self.once(json!({"type": node_type}), inputs))
    }

    #[track_caller]
    fn result(&self, node_type: &str) -> Json {
        self.fire(node_type, &[]).unwrap().summary()["result"].take()
    }

    /// A loop in which the node gets `step`, and gives `result`.
    fn looping(&self, node_type: &str) -> Executor {
        let nodes = json!([
            {"id": "null", "type": "nullSource"},
            {"id": "start", "type": "iterIn", "config": {"pairedWith": "end"}},
            {"id": "it", "type": node_type},
            {"id": "out", "type": "graphOut", "config": {"portName": "result"}},
            {"id": "end", "type": "iterOut", "config": {"pairedWith": "start", "ports": [{"name": "x"}]}},
        ]);
        let edges = [
            ["null", "value", "start", "init_x"],
            ["start", "step", "it", "step"],
            ["it", "result", "out", "value"],
            ["it", "result", "end", "x"],
        ];
        let graph = Graph::from_json(&json!({"nodes": nodes, "edges": edges.map(wire)})).unwrap();
        Executor::new(&graph, &self.registry(), Options::default()).unwrap()
    }
}

fn wire([source, output, target, input]: [&str; 4]) -> Json {
    json!({"source": source, "sourceHandle": output, "target": target, "targetHandle": input})
}

fn finish(mut executor: Executor) -> Result<Values, String> {
    executor.play(&mut ());
    let outcome = executor.outcome();
    outcome.failures.first().map_or(Ok(outcome.results.clone()), |failure| Err(failure.cause.clone()))
}

#[track_caller]
fn iterate(executor: &mut Executor) -> Json {
    assert_eq!(executor.iterate(&mut ()), Progress::Iterated, "{:?}", executor.outcome().failures);
    executor.outcome().results.summary()["result"].take()
}

#[track_caller]
fn until(is_so: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
    while !is_so() {
        assert!(std::time::Instant::now() < deadline, "it never came about");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
