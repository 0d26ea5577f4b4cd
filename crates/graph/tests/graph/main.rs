//! The graph crate, with a few small node types of its own.

mod auditing;
mod checks;
mod edits;
mod files;
mod grouping;
mod rules;
mod running;
mod state;

use std::time::Duration;

use anyhow::{Result, bail};
use canvas_graph::*;
use serde_json::json;

fn number(firing: &Firing<'_>, port: &str) -> i64 {
    firing.input(port).and_then(Value::as_int).unwrap_or(0)
}

fn setting(firing: &Firing<'_>, name: &str) -> i64 {
    firing.settings().get(name).and_then(Json::as_i64).unwrap_or(0)
}

/// Counts its own firings.
struct Tally(i64);

impl Node for Tally {
    fn fire(&mut self, firing: &mut Firing<'_>) -> Result<()> {
        self.0 += 1;
        firing.output("out", self.0);
        Ok(())
    }

    fn save(&self) -> Result<Option<Value>> {
        Ok(Some(self.0.into()))
    }

    fn restore(&mut self, saved: Value) -> Result<()> {
        self.0 = saved.as_int().unwrap();
        Ok(())
    }
}

#[derive(Default, serde::Serialize, schemars::JsonSchema)]
#[serde(default)]
struct Offset {
    #[schemars(range(max = 1000))]
    offset: i64,
}

fn registry() -> Registry {
    let mut registry = Registry::default();
    let any = |name| Port::new(name, Wire::ANY);
    let plain = |id| NodeType::new(id, id, "Test", "").output(any("out"));
    let unary = |id| plain(id).input(any("a").required());
    let mut add = |node_type, fire: fn(&mut Firing<'_>) -> Result<()>| registry.add(node_type, move |_| Ok(fire));
    fn give(firing: &mut Firing<'_>, value: impl Into<Value>) -> Result<()> {
        firing.output("out", value);
        Ok(())
    }
    add(plain("const"), |f| give(f, f.settings().get("value").unwrap_or(&Json::Null)));
    add(unary("add").input(any("b")).settings::<Offset>(), |f| {
        give(f, number(f, "a").wrapping_add(number(f, "b")).wrapping_add(setting(f, "offset")))
    });
    add(unary("both").input(any("b").required()), |f| {
        give(f, number(f, "a").wrapping_mul(31).wrapping_add(number(f, "b")))
    });
    add(plain("either").input(any("a")).input(any("b")), |f| give(f, number(f, "a").wrapping_mul(7) ^ number(f, "b")));
    add(plain("gather").input(Port::new("a", Wire::ANY.list()).required()), |f| {
        let items = f.need_as("a", Value::as_list)?.iter().filter_map(Value::as_int);
        give(f, items.fold(0, |all: i64, item| all.wrapping_mul(10).wrapping_add(item)))
    });
    add(unary("reached"), |f| give(f, number(f, "a") >= setting(f, "limit")));
    add(unary("below"), |f| if number(f, "a") < setting(f, "limit") { give(f, number(f, "a")) } else { Ok(()) });
    add(
        unary("fail"),
        |f| if number(f, "a") < setting(f, "from") { give(f, number(f, "a")) } else { bail!("no luck") },
    );
    add(unary("panic"), |_| panic!("out of its mind"));
    add(unary("wait"), |f| {
        while !f.is_cancelled() {
            std::thread::sleep(Duration::from_millis(1));
        }
        bail!("cancelled")
    });
    add(unary("keep"), |f| {
        let name = f.settings().get("state").and_then(Json::as_str).unwrap_or("total");
        f.write_state(name, f.need("a")?.clone())?;
        give(f, f.read_state(name)?)
    });
    add(unary("signal"), |f| {
        f.signal(f.settings()["name"].as_str().unwrap());
        give(f, number(f, "a"))
    });
    let typed = |id, wire| {
        NodeType::new(id, id, "Test", "").input(Port::new("a", wire).required()).output(Port::new("out", wire))
    };
    add(typed("image", Wire::IMAGE), |f| give(f, "not a picture"));
    add(typed("text", Wire::TEXT), |f| give(f, f.need("a")?.clone()));
    registry.add(unary("tally"), |_| Ok(Tally(0)));
    registry
}

fn catalogue() -> Catalogue {
    registry().catalogue().clone()
}

/// Nodes as `{"id": ["type", config]}`, and wires as `a.out>b.a`. A port left out is `out` or `a`.
fn graph(nodes: Json, wires: &str) -> Graph {
    let node =
        |(id, spec): (&String, &Json)| json!({"id": id, "type": spec[0], "config": spec[1], "subgraph": spec[2]});
    let wire = |wire: &str| {
        let (from, to) = wire.split_once('>').unwrap();
        let (from, to) = (from.split_once('.').unwrap_or((from, "out")), to.split_once('.').unwrap_or((to, "a")));
        json!({"source": from.0, "sourceHandle": from.1, "target": to.0, "targetHandle": to.1})
    };
    let nodes: Json = nodes.as_object().unwrap().iter().map(node).collect();
    Graph::from_json(&json!({"nodes": nodes, "edges": wires.split_whitespace().map(wire).collect::<Json>()})).unwrap()
}

/// A loop that counts `x` up from 0 in `next`, and gives the last as its result, with more nodes and wires.
fn counting(budget: u64, more: Json, wires: &str) -> Graph {
    let mut nodes = json!({
        "zero": ["const", {"value": 0}],
        "start": ["iterIn", {"pairedWith": "end", "initPorts": [{"name": "x"}]}],
        "next": ["add", {"offset": 1}],
        "end": ["iterOut", {"pairedWith": "start", "ports": [{"name": "x", "required": true}]}],
        "result": ["graphOut", {"portName": "x"}],
    });
    nodes.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let carry = if wires.contains(">end.x") { "" } else { "next>end.x" };
    let wires =
        format!("zero>start.init_x start.init_x>next start.iterout_x>next end.final_x>result.value {wires} {carry}");
    Graph { step_budget: budget, ..graph(nodes, &wires) }
}

#[track_caller]
fn edited(graph: &Graph, edits: Json) -> Graph {
    let mut graph = graph.clone();
    graph.edit(&Edit::list(&edits).unwrap(), &catalogue()).unwrap();
    graph
}

#[derive(Debug, Default, PartialEq)]
struct Log {
    /// Each node's own id, with its inputs and outputs.
    firings: Vec<(String, Json, Json)>,
    events: Vec<(&'static str, Json)>,
}

impl Observer for Log {
    fn fired(&mut self, fired: &Fired<'_>) {
        self.firings.push((fired.node.path.last().unwrap().clone(), fired.inputs.summary(), fired.outputs.summary()));
    }

    fn event(&mut self, event: &Event<'_>) {
        self.events.push((event.name(), event.data()));
    }
}

impl Log {
    fn order(&self) -> String {
        self.firings.iter().map(|(id, ..)| id.as_str()).collect::<Vec<_>>().join(" ")
    }

    fn inputs(&self, node: &str) -> Json {
        self.firings.iter().filter(|(id, ..)| id == node).map(|(_, inputs, _)| inputs.clone()).collect()
    }

    fn outputs(&self, node: &str, port: &str) -> Json {
        self.firings.iter().filter(|(id, ..)| id == node).map(|(.., outputs)| outputs[port].clone()).collect()
    }
}

#[track_caller]
fn executor(graph: &Graph) -> Executor {
    Executor::new(graph, &registry(), Options::default()).unwrap()
}

#[track_caller]
fn run(graph: &Graph) -> (Log, Outcome) {
    let (mut executor, mut log) = (executor(graph), Log::default());
    assert!(matches!(executor.play(&mut log), Progress::Ended(_)));
    (log, executor.outcome().clone())
}

fn result(outcome: &Outcome, port: &str) -> Json {
    outcome.results.get(port).map(Value::to_json).unwrap_or_default()
}
