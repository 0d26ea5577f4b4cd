//! Runs a graph, and keeps all that it drew and said.

use canvas_graph::{Executor, Fired, FlatNode, Graph, Observer, Options, Outcome, Status, Value, Values};
use canvas_model::*;
use canvas_nodes::{Host, Place};
use serde_json::{Value as Json, json};

pub fn example(name: &str) -> Graph {
    Graph::parse(canvas_nodes::EXAMPLES.iter().find(|(known, _)| *known == name).unwrap().1).unwrap()
}

/// `nodes` is `{id: [type, settings]}`, and `wires` is `from.port>to.port` with spaces between.
pub fn graph(nodes: Json, wires: &str) -> Graph {
    let node =
        |(id, node): (&String, &Json)| json!({"id": id, "type": node[0], "config": node.get(1).unwrap_or(&json!({}))});
    let edge = |wire: &str| {
        let ends: Vec<_> = wire.split(['.', '>']).collect();
        json!({"id": wire, "source": ends[0], "sourceHandle": ends[1], "target": ends[2], "targetHandle": ends[3]})
    };
    let nodes: Vec<_> = nodes.as_object().unwrap().iter().map(node).collect();
    Graph::from_json(&json!({"nodes": nodes, "edges": Vec::from_iter(wires.split_whitespace().map(edge))})).unwrap()
}

/// With these settings over the environment's.
pub fn place(episode: Json) -> Place {
    Place { episode: episode.as_object().unwrap().clone(), ..Default::default() }
}

/// Fires one node with these inputs, which are JSON. Its id is `it`.
pub fn fire(node_type: &str, settings: Json, inputs: Json) -> Run {
    let (mut nodes, mut wires) = (json!({"it": [node_type, settings]}), String::new());
    for (port, value) in inputs.as_object().unwrap() {
        nodes[port] = json!(["constant", {"value": value.to_string()}]);
        wires += &format!("{port}.value>it.{port} ");
    }
    play(&graph(nodes, &wires), Place::default())
}

/// An episode with these nodes between `loop.step`, `observe` and `act`.
pub fn episode(mut nodes: Json, wires: &str) -> Graph {
    nodes["environment"] = json!(["envReset"]);
    nodes["loop"] = json!(["iterIn", {"pairedWith": "end", "initPorts": [{"name": "episode"}]}]);
    nodes["observe"] = json!(["envObserve"]);
    nodes["act"] = nodes.get("act").cloned().unwrap_or(json!(["envStep"]));
    nodes["end"] = json!(["iterOut", {"pairedWith": "loop", "ports": [{"name": "metrics"}]}]);
    let own = "environment.episode>loop.init_episode loop.step>observe.when act.metrics>end.metrics act.done>end.stop";
    graph(nodes, &format!("{own} {wires}"))
}

/// An episode in which each action is `action`.
pub fn repeating(action: Json, mut nodes: Json, wires: &str) -> Graph {
    nodes["policy"] = json!(["constant", {"value": action}]);
    episode(nodes, &format!("{wires} observe.instruction>policy.when policy.value>act.action"))
}

pub struct Run {
    pub host: Host,
    pub executor: Executor,
    pub heard: Heard,
    pub info: Option<WorldInfo>,
    pub rows: Vec<Row>,
    pub board: Board,
}

#[derive(Default)]
pub struct Heard {
    /// Taken in place of the graph's own, last first.
    pub forced: Vec<Action>,
    pub outputs: Vec<(String, Values)>,
    pub spans: Vec<Span>,
}

impl Observer for Heard {
    fn firing(&mut self, node: &FlatNode, _: u64, inputs: &mut Values) -> bool {
        if let Some(action) = self.forced.pop_if(|_| node.node_type == canvas_nodes::STEP) {
            inputs.set("action", action.name().into());
        }
        true
    }

    fn fired(&mut self, fired: &Fired<'_>) {
        self.outputs.push((fired.node.id.clone(), fired.outputs.clone()));
        self.spans.extend_from_slice(fired.spans);
    }
}

pub fn play(graph: &Graph, place: Place) -> Run {
    Run::new(graph, Host::new(place)).finish()
}

impl Run {
    pub fn new(graph: &Graph, host: Host) -> Self {
        let mut options = Options { time_limit: std::time::Duration::from_secs(300), ..Default::default() };
        options.services.insert(host.clone());
        let executor = Executor::new(graph, &canvas_nodes::registry(), options).unwrap();
        Self { host, executor, heard: Heard::default(), info: None, rows: Vec::new(), board: Board::default() }
    }

    pub fn iterate(&mut self, times: usize) {
        for _ in 0..times {
            self.executor.iterate(&mut self.heard);
        }
        self.take_news();
    }

    pub fn finish(mut self) -> Self {
        self.executor.play(&mut self.heard);
        self.host.end();
        self.take_news();
        self
    }

    fn take_news(&mut self) {
        let news = self.host.take_news();
        self.info = self.info.take().or(news.info);
        for entry in news.rows {
            entry.check().unwrap();
            if let Entry::Row(row) = entry {
                self.rows.push(row);
            }
        }
        if let Some(board) = news.board {
            board.check().unwrap();
            self.board = board;
        }
    }

    /// It must have ended well.
    #[track_caller]
    pub fn outcome(&self) -> &Outcome {
        let outcome = self.executor.outcome();
        assert_eq!((outcome.status, &outcome.failures[..], &outcome.stalled), (Status::Done, &[][..], &None));
        outcome
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        self.outcome().metrics()[name]
    }

    /// Its first failure's node and cause.
    #[track_caller]
    pub fn failure(&self) -> String {
        let failure = self.executor.outcome().failures.first().expect("it did not fail");
        format!("{}: {}", failure.node, failure.cause)
    }

    /// Each value that `node.port` gave.
    pub fn gave(&self, output: &str) -> Vec<Value> {
        let (node, port) = output.split_once('.').unwrap();
        self.heard.outputs.iter().filter(|(id, _)| id == node).filter_map(|(_, all)| all.get(port).cloned()).collect()
    }

    /// The one value that `it.port` gave, as JSON.
    #[track_caller]
    pub fn only(&self, port: &str) -> Json {
        self.outcome();
        let [value] = &self.gave(&format!("it.{port}"))[..] else { panic!("{port} was not given once") };
        value.to_json()
    }

    pub fn layer(&self, path: &str) -> Vec<&LayerData> {
        self.rows.iter().filter(|row| row.path == path).map(|row| &row.data).collect()
    }

    pub fn texts(&self, path: &str) -> Vec<&str> {
        let rows = self.layer(path).into_iter();
        rows.filter_map(|data| if let LayerData::Text(text) = data { Some(text.text.as_str()) } else { None }).collect()
    }

    pub fn poses(&self) -> Vec<Pose> {
        let pose = |data: &LayerData| if let LayerData::Pose(pose) = data { Some(*pose) } else { None };
        self.layer("agent").into_iter().filter_map(pose).collect()
    }

    #[track_caller]
    pub fn map(&self) -> &Occupancy {
        let Some(LayerData::Occupancy(map)) = self.layer("map").pop() else { panic!("there is no map") };
        map
    }

    /// Each card shows layers that have rows.
    #[track_caller]
    pub fn assert_board_is_fed(&self) {
        assert!(!self.board.components.is_empty());
        for card in &self.board.components {
            assert!(card.layers.iter().any(|path| !self.layer(path).is_empty()), "{}", card.id);
        }
    }
}
