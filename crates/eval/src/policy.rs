//! A person's own Python class as the agent, in a small graph that is made for it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canvas_graph::{Graph, Json};
use canvas_nodesets::POLICY_SET;
use canvas_sim::Task;
use serde_json::json;

use crate::Request;

/// The environment ends an episode long before.
const STEP_BUDGET: u32 = 100_000;

/// What `FILE.py:NAME` names. Without a name, it is the file's one class that acts.
pub(crate) struct Policy {
    pub file: PathBuf,
    pub name: String,
}

impl Policy {
    pub fn named(given: &Path) -> Option<Self> {
        let is_python = |file: &str| file.to_lowercase().ends_with(".py");
        let given = given.to_str()?;
        let (file, name) = given.rsplit_once(':').filter(|(file, _)| is_python(file)).unwrap_or((given, ""));
        is_python(file).then(|| Self { file: file.into(), name: name.into() })
    }

    pub fn is_for_gymnasium(request: &Request) -> bool {
        let names_env = request.set.iter().any(|setting| setting.starts_with("environment.env="));
        names_env || request.simulator.as_deref() == Some("gymnasium")
    }

    /// Without a `task`, it is for Gymnasium.
    pub fn graph(&self, task: Option<Task>) -> Result<Graph> {
        let (node, senses, action) = match task {
            None => ("control", &["observation"][..], "ANY"),
            Some(Task::PointNav) => {
                ("navigate", &["rgb", "depth", "pose", "instruction", "goal"][..], "DISCRETE_ACTION")
            }
            Some(_) => ("navigate", &["rgb", "depth", "pose", "instruction"][..], "DISCRETE_ACTION"),
        };
        // The benchmarks' own cameras.
        let (camera, depth) = match task {
            None => (json!({}), json!({})),
            Some(Task::PointNav | Task::R2r) => (json!({"width": 256, "height": 256}), json!({})),
            Some(_) => (json!({"width": 640, "height": 480}), json!({"min_depth": 0.5, "max_depth": 5.0})),
        };
        let metrics = json!([{"name": "metrics", "wire_type": "METRICS", "required": true}]);
        let nodes = [
            ("environment", "envReset", camera),
            (
                "loop",
                "iterIn",
                json!({"pairedWith": "loop_end", "initPorts": [{"name": "episode", "wire_type": "TEXT"}]}),
            ),
            ("observe", "envObserve", json!({})),
            ("policy", &format!("{POLICY_SET}__{node}"), depth),
            ("act", "envStep", json!({"action_type": action})),
            ("loop_end", "iterOut", json!({"pairedWith": "loop", "ports": metrics})),
            ("result", "graphOut", json!({"portName": "metrics", "wireType": "METRICS"})),
        ];
        let nodes = nodes.iter().enumerate().map(|(column, (id, node_type, config))| {
            json!({"id": id, "type": node_type, "position": {"x": 280 * column, "y": 0}, "config": config})
        });
        let wires = [
            ["environment", "episode", "loop", "init_episode"],
            ["loop", "step", "observe", "when"],
            ["policy", "result", "act", "action"],
            ["act", "metrics", "loop_end", "metrics"],
            ["act", "done", "loop_end", "stop"],
            ["loop_end", "final_metrics", "result", "value"],
        ];
        let wires = wires.into_iter().chain(senses.iter().map(|sense| ["observe", sense, "policy", sense]));
        let edges = wires.map(|wire @ [source, output, target, input]| {
            json!({"id": wire.join("-"), "source": source, "sourceHandle": output, "target": target, "targetHandle": input})
        });
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Graph::from_json(&json!({
            "name": if self.name.is_empty() { &*stem } else { &self.name },
            "step_budget": STEP_BUDGET,
            "nodes": nodes.collect::<Json>(),
            "edges": edges.collect::<Json>(),
        }))?)
    }
}
