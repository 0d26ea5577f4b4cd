use fastrand::Rng;

use super::*;

/// Chains and fans of nodes that mind the order of their inputs, in up to three loops, with shared state.
struct Builder {
    rng: Rng,
    nodes: Vec<(String, Json)>,
    wires: Vec<String>,
    keepers: Vec<String>,
}

impl Builder {
    fn add(&mut self, node_type: &str, config: Json) -> String {
        let id = format!("n{}", self.nodes.len());
        self.nodes.push((id.clone(), json!([node_type, config])));
        id
    }

    fn wire(&mut self, sources: &[String], to: String) {
        self.wires.push(format!("{}>{to}", self.rng.choice(sources).unwrap()));
    }

    fn grow(&mut self, sources: &mut Vec<String>, depth: usize) {
        for _ in 0..self.rng.usize(1..6) {
            if depth < 2 && self.rng.u8(..5) == 0 {
                self.grow_loop(sources, depth);
                continue;
            }
            let types = ["add", "add", "both", "either", "either", "gather", "keep", "keep", "tally", "below", "fail"];
            let (node_type, limit) = (self.rng.choice(types).unwrap(), self.rng.i64(200..5000));
            let id = self.add(node_type, json!({"offset": limit % 9, "limit": limit, "from": limit * 9}));
            (0..self.rng.usize(1..3)).for_each(|_| self.wire(sources, format!("{id}.a")));
            if ["add", "both", "either"].contains(&node_type) {
                self.wire(sources, format!("{id}.b"));
            }
            self.keepers.extend((node_type == "keep").then(|| id.clone()));
            sources.push(format!("{id}.out"));
        }
    }

    fn grow_loop(&mut self, sources: &mut Vec<String>, depth: usize) {
        let (end, budget) = (format!("n{}", self.nodes.len() + 1), self.rng.u64(1..4));
        let ports = json!([{"name": "x"}, {"name": "c", "persist": true}]);
        let start = self.add("iterIn", json!({"pairedWith": end, "initPorts": ports, "step_budget": budget}));
        self.add("iterOut", json!({"pairedWith": start, "ports": [{"name": "x", "required": true}, {"name": "y"}]}));
        ["x", "c"].iter().for_each(|port| self.wire(sources, format!("{start}.init_{port}")));
        let mut body = ["init_x", "init_c", "iterout_x", "step"].map(|port| format!("{start}.{port}")).to_vec();
        self.grow(&mut body, depth + 1);
        ["x", "y"].iter().for_each(|port| self.wire(&body[3..], format!("{end}.{port}")));
        sources.push(format!("{end}.final_x"));
        sources.extend(self.rng.bool().then(|| body.pop().unwrap()));
    }
}

pub fn random_graph(seed: u64) -> Graph {
    let mut builder = Builder { rng: Rng::with_seed(seed), nodes: vec![], wires: vec![], keepers: vec![] };
    let mut sources: Vec<_> =
        (1..4).map(|value| format!("{}.out", builder.add("const", json!({"value": value})))).collect();
    builder.grow_loop(&mut sources, 0);
    builder.grow(&mut sources, 0);
    let result = builder.add("graphOut", json!({}));
    builder.wire(&sources[3..], format!("{result}.value"));
    let Builder { mut rng, mut nodes, mut wires, keepers } = builder;
    rng.shuffle(&mut nodes);
    rng.shuffle(&mut wires);
    let container = json!({"op": "add_container", "states": {"total": {"type": "counter"}}});
    let grants = keepers.iter().map(|node| json!({"op": "grant", "node": node, "container": "graph_state"}));
    edited(
        &graph(Json::Object(nodes.into_iter().collect()), &wires.join(" ")),
        [container].into_iter().chain(grants).collect(),
    )
}

fn composites(graph: &Graph) -> Vec<Vec<String>> {
    let within = |node: &NodeDef| {
        let paths = node.subgraph.iter().flat_map(|inner| composites(inner).into_iter().chain([Vec::new()]));
        paths.map(|path| [vec![node.id.clone()], path].concat()).collect::<Vec<_>>()
    };
    graph.nodes.iter().flat_map(within).collect()
}

/// All that can be seen of a run, but for where its nodes live.
fn behaviour(graph: &Graph) -> (Vec<(String, Json, Json)>, Status, u64, Values, Json) {
    let (mut executor, mut log) = (executor(graph), Log::default());
    executor.play(&mut log);
    let outcome = executor.outcome().clone();
    (log.firings, outcome.status, outcome.step, outcome.results, executor.state().summary())
}

#[test]
fn grouping_and_ungrouping_never_change_a_run() {
    let (mut with_results, mut deepest) = (0, 0);
    for seed in 0..200 {
        let (mut graph, mut rng) = (random_graph(seed), Rng::with_seed(!seed));
        let (original, expected) = (graph.clone(), behaviour(&graph));
        with_results += usize::from(!expected.3.is_empty() && expected.2 > 1);
        for _ in 0..4 {
            let at = rng.choice([composites(&graph), vec![Vec::new()]].concat()).unwrap();
            let nodes = graph.at(&at).unwrap().nodes.iter().filter(|node| !node.is_boundary());
            let chosen = nodes.clone().filter(|_| rng.bool()).chain(nodes.take(1));
            let ids: Vec<_> = chosen.flat_map(|node| [Some(node.id.as_str()), node.paired_with()]).flatten().collect();
            graph = Graph::parse(edited(&graph, json!({"op": "group", "at": at, "ids": ids})).to_text()).unwrap();
            assert_eq!(behaviour(&graph), expected, "seed {seed}");
        }
        deepest = deepest.max(composites(&graph).iter().map(Vec::len).max().unwrap());
        while let Some(mut at) = rng.choice(composites(&graph)) {
            let id = at.pop();
            graph = edited(&graph, json!({"op": "ungroup", "at": at, "id": id}));
            assert_eq!(behaviour(&graph), expected, "seed {seed}");
        }
        let ends = |graph: &Graph| {
            graph
                .edges
                .iter()
                .map(|e| format!("{}.{}>{}.{}", e.source, e.source_port, e.target, e.target_port))
                .collect::<Vec<_>>()
        };
        assert_eq!(ends(&graph), ends(&original), "seed {seed}");
    }
    assert!(with_results > 60 && deepest == 4, "the graphs are too tame: {with_results}, {deepest}");
}

#[test]
fn a_composite_that_loops_gives_only_its_last_value() {
    let with = |hold: Json| {
        let more = json!({"zero": ["graphIn", {"portName": "from"}], "result": ["graphOut", {"portName": "each", "hold": hold}]});
        let mut inner = counting(500, more, "next>result.value");
        inner.edges.retain(|edge| edge.source != "end");
        inner.edges[0].source_port = "value".into();
        let nodes = json!({"five": ["const", {"value": 5}], "count": ["compositeNode", {}, inner], "seen": ["add"]});
        Graph { step_budget: 3, ..graph(nodes, "five>count.from count.each>seen") }
    };
    assert_eq!(run(&with(Json::Null)).0.inputs("seen"), json!([{"a": 8}]));
    assert_eq!(run(&with(json!(false))).0.inputs("seen"), json!([{"a": 6}, {"a": 7}, {"a": 8}]));
    assert!(executor(&with(Json::Null)).flat().nodes.iter().any(|node| node.id == "count__next"));
}

#[test]
fn composites_nest_to_the_limit_and_no_deeper() {
    let (mut graph, mut id) = (counting(2, json!({}), ""), "next".to_owned());
    for depth in 0..limits::DEPTH {
        graph = edited(&graph, json!({"op": "group", "ids": [id], "id": format!("g{depth}")}));
        id = format!("g{depth}");
    }
    assert_eq!(result(&run(&Graph::parse(graph.to_text()).unwrap()).1, "x"), 2);
    let error = graph.edit(&Edit::list(&json!({"op": "group", "ids": [id]})).unwrap(), &catalogue()).unwrap_err();
    assert!(error.cause.contains("at most 32 levels"), "{error}");
}
