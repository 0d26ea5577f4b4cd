//! What the executor adds to a firing, and what a Python node adds to a bare ZMQ round trip.

use std::{process::Command, time::Instant};

use canvas_graph::{Executor, Firing, Graph, Json, NodeType, Options, Port, Progress, Registry, Status, Wire};
use canvas_model::{Depth, Image, ImageEncoding};
use canvas_nodesets::NodeSets;
use serde_json::json;

/// A loop around a chain of nodes, each of which takes and gives the ports `rgb` and `depth`.
fn chain(node_type: &str, length: usize, iterations: u64, registry: &Registry) -> Executor {
    let ports = |persist| json!([{"name": "rgb", "wire_type": "IMAGE", "persist": persist, "required": true}, {"name": "depth", "wire_type": "DEPTH", "persist": persist, "required": true}]);
    let mut nodes = vec![
        json!({"id": "start", "type": "iterIn", "config": {"pairedWith": "end", "initPorts": ports(true)}}),
        json!({"id": "end", "type": "iterOut", "config": {"pairedWith": "start", "ports": ports(false)}}),
    ];
    let ids: Vec<_> = (0..length).map(|at| format!("node{at}")).chain(["end".into()]).collect();
    nodes.extend(ids[..length].iter().map(|id| json!({"id": id, "type": node_type})));
    let mut edges: Vec<Json> = Vec::new();
    for port in ["rgb", "depth"] {
        let slot = format!("init_{port}");
        let wire = |from: &str, output: &str, to: &str, input: &str| json!({"source": from, "sourceHandle": output, "target": to, "targetHandle": input});
        nodes.push(json!({"id": port, "type": "graphIn", "config": {"portName": port}}));
        edges.extend([wire(port, "value", "start", &slot), wire("start", &slot, &ids[0], port)]);
        edges.extend(ids.windows(2).map(|pair| wire(&pair[0], port, &pair[1], port)));
    }
    let graph = Graph::from_json(&json!({"nodes": nodes, "edges": edges, "step_budget": iterations})).unwrap();
    let (width, height, mut options) = (640, 480, Options::default());
    let (data, metres) = (vec![1; 640 * 480 * 3].into(), vec![1.0; 640 * 480].into());
    options.inputs.set("rgb", Image { width, height, encoding: ImageEncoding::Rgb8, data }.into());
    options.inputs.set("depth", Depth { width, height, metres }.into());
    Executor::new(&graph, registry, options).unwrap()
}

pub fn firing() {
    fn pass_on(firing: &mut Firing<'_>) -> anyhow::Result<()> {
        ["rgb", "depth"]
            .into_iter()
            .try_for_each(|port| firing.need(port).map(|value| firing.output(port, value.clone())))
    }
    let (mut registry, mut node_type) = (Registry::default(), NodeType::new("pass", "", "", ""));
    for port in [Port::new("rgb", Wire::IMAGE), Port::new("depth", Wire::DEPTH)] {
        node_type = node_type.input(port.clone().required()).output(port);
    }
    registry.add(node_type, |_| Ok(pass_on));
    for length in [1, 20, 500] {
        let mut executor = chain("pass", length, 1_000_000 / (length as u64 + 2), &registry);
        let start = Instant::now();
        assert_eq!(executor.play(&mut ()), Progress::Ended(Status::Done));
        let firings = executor.outcome().firings;
        let micros = start.elapsed().as_secs_f64() * 1e6 / firings as f64;
        println!("a loop of {length} nodes that pass on RGB-D, unrecorded, {firings} firings: {micros:.2} µs each");
    }
}

pub fn node_set() {
    const ROUNDS: u64 = 1000;
    let python = std::env::var("AGENT_CANVAS_BENCH_PYTHON").expect("run it with scripts/bench");
    let home = tempfile::tempdir().unwrap();
    let file = canvas_nodesets::folder(home.path()).join("echo.py");
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::write(&file, format!("#!{python}\n{}", include_str!("echo.py"))).unwrap();
    let (sets, mut registry) = (NodeSets::new(home.path(), None), Registry::default());
    sets.scan();
    sets.settle();
    sets.add_to(&mut registry);
    for _ in 0..3 {
        let bare = Command::new(&python).arg(&file).arg(ROUNDS.to_string()).output().unwrap();
        let bare: f64 = String::from_utf8(bare.stdout).unwrap().trim().parse().unwrap();
        let mut executor = chain("echo__echo", 1, ROUNDS, &registry);
        let timed = |_| {
            let start = Instant::now();
            executor.iterate(&mut ());
            start.elapsed().as_secs_f64()
        };
        let node = crate::median((0..ROUNDS).map(timed));
        assert_eq!(executor.outcome().status, Status::Done);
        let (node_ms, bare_ms, ratio) = (node * 1e3, bare * 1e3, node / bare);
        println!(
            "640×480 RGB-D, median of {ROUNDS}: Python node {node_ms:.2} ms, bare pyzmq {bare_ms:.2} ms, {ratio:.2}×"
        );
    }
}
