use super::*;

fn audited(graph: &Graph) -> Audit {
    let mut catalogue = catalogue();
    let any = |name| Port::new(name, Wire::ANY);
    let unary = |id| NodeType::new(id, id, "Test", "").input(any("a")).output(any("out"));
    let python = Conduct { process: Some("mine".into()), ..Conduct::default() };
    let types = [
        unary("truth").output(any("secret").privileged()),
        unary("act").acts(),
        unary("route").withholds(),
        unary("reader").uses_state(StateUse::Reads),
        unary("writer").uses_state(StateUse::Writes),
        unary("signaller").uses_state(StateUse::Signals),
        NodeType { conduct: python, ..unary("python") },
    ];
    types.into_iter().for_each(|node_type| catalogue.add(node_type));
    audit(graph, &catalogue)
}

fn ways(graph: &Graph) -> Vec<String> {
    audited(graph).leaks.iter().map(|leak| leak.way.join(" ")).collect()
}

/// With `truth` and `act`.
fn agent(more: Json, wires: &str) -> Graph {
    let mut nodes = json!({"truth": ["truth"], "act": ["act"]});
    nodes.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    graph(nodes, wires)
}

#[test]
fn only_ways_that_end_in_the_action_count() {
    let nodes =
        json!({"think": ["add"], "show": ["add"], "score": ["graphOut"], "go": ["graphOut", {"portName": "action"}]});
    let with = |wires| agent(nodes.clone(), &format!("truth>think think>act truth.secret>show {wires}"));
    assert_eq!(audited(&with("show>score.value")), Audit::default());
    assert_eq!(ways(&with("show>go.value")), ["show.a go.value"]);
    let audit = audited(&with("show>think.b show>score.value"));
    assert_eq!(audit.leaks[0].to_string(), "truth.secret → show.a → think.b → act.a");
    assert_eq!(audit.blocks, ["truth", "show", "think", "act"].map(String::from).into());
    assert_eq!(audit.wires.len(), 3);
}

#[test]
fn gates_keep_values_apart_but_obey_stop_and_what_is_withheld() {
    let ports = json!([{"name": "x"}, {"name": "y"}]);
    let nodes = json!({
        "start": ["iterIn", {"pairedWith": "end", "initPorts": ports}],
        "end": ["iterOut", {"pairedWith": "start", "ports": ports}],
        "route": ["route"],
    });
    for (wires, expected) in [
        ("truth.secret>end.x start.iterout_x>act", Some("end.x act.a")),
        ("truth.secret>end.x start.iterout_y>act start.step>act start.init_x>act end.final_y>act", None),
        ("truth.secret>end.x end.final_x>act", Some("end.x act.a")),
        ("truth.secret>start.init_x start.init_x>act", Some("start.init_x act.a")),
        ("truth.secret>start.init_x start.init_y>act start.step>act", None),
        ("truth.secret>end.stop start.step>act", Some("end.stop act.a")),
        ("truth.secret>end.stop end.final_stop>act", Some("end.stop act.a")),
        ("truth.secret>route route>start.init_x start.step>act", Some("route.a start.init_x act.a")),
        ("truth.secret>route route>end.x end.final_stop>act", Some("route.a end.x act.a")),
        ("truth.secret>route route>end.x start.step>act", None),
    ] {
        assert_eq!(ways(&agent(nodes.clone(), wires)), Vec::from_iter(expected), "{wires}");
    }
}

#[test]
fn composites_are_followed_port_by_port_and_their_wires_marked_at_each_level() {
    let passing = |middle: Json| {
        let [p, q] = ["p", "q"].map(|name| json!({"portName": name}));
        let nodes = json!({"p": ["graphIn", p], "q": ["graphIn", q], "mid": middle, "po": ["graphOut", p], "qo": ["graphOut", q]});
        let [into, from] = if middle[2].is_null() { ["mid", "mid"] } else { ["mid.p", "mid.p"] };
        let inner = graph(nodes, &format!("p.value>{into} {from}>po.value q.value>qo.value"));
        json!(["compositeNode", {}, inner.to_json()])
    };
    let nodes = json!({"box": passing(passing(json!(["add"])))});
    assert_eq!(ways(&agent(nodes.clone(), "truth.secret>box.q box.p>act")), [""; 0]);
    let audit = audited(&agent(nodes, "truth.secret>box.p box.p>act box.q>act"));
    assert_eq!(audit.leaks[0].way, ["box__mid__mid.a", "act.a"]);
    let mut wires: Vec<_> =
        audit.wires.iter().map(|[from, to]| format!("{}.{}>{}.{}", from.0, from.1, to.0, to.1)).collect();
    wires.sort();
    let expected = "box.p>act.a box__mid.p>box__po.value box__mid__mid.out>box__mid__po.value \
        box__mid__p.value>box__mid__mid.a box__p.value>box__mid.p truth.secret>box.p";
    assert_eq!(wires.join(" "), expected);
    assert!(audit.blocks.contains("box") && audit.blocks.contains("box__mid") && !audit.blocks.contains("box__q"));
}

#[test]
fn state_leaks_from_a_granted_writer_to_a_granted_reader() {
    let with = |first: &str, second: &str, granted: &[&str], lifetime| {
        let mut graph = agent(json!({"first": [first], "second": [second]}), "truth.secret>first second>act");
        let states = vec![("seen".into(), StateDef { lifetime, ..StateDef::default() })];
        graph.containers.push(Container { id: "memory".into(), states, ..Container::default() });
        let grant = |node: &&str| Grant { node: (*node).into(), container: "memory".into(), ..Grant::default() };
        graph.grants = granted.iter().map(grant).collect();
        ways(&graph)
    };
    let (both, leak) = (["first", "second"], ["first.a state memory act.a"]);
    assert_eq!(with("writer", "reader", &both, Lifetime::Run), leak);
    assert_eq!(with("signaller", "reader", &["second"], Lifetime::Custom), leak);
    for clean in [
        with("reader", "reader", &both, Lifetime::Run),
        with("writer", "add", &both, Lifetime::Run),
        with("writer", "reader", &["first"], Lifetime::Run),
        with("signaller", "reader", &["second"], Lifetime::Run),
    ] {
        assert_eq!(clean, [""; 0]);
    }
}

#[test]
fn shared_memory_and_unknown_types_are_doubts_and_not_leaks() {
    let audit = audited(&agent(json!({"score": ["python"], "policy": ["python"]}), "truth.secret>score policy>act"));
    assert!(audit.leaks.is_empty());
    assert!(matches!(&audit.doubts[..], [one] if one.starts_with("score has") && one.contains("mine with policy")));
    assert!(audited(&agent(json!({"theirs": ["env_habitat__step"]}), "")).doubts[0].contains("not installed"));
}

#[test]
fn a_long_chain_of_privileged_outputs_is_told_briefly() {
    let count = 10_000;
    let nodes: Settings = (0..count).map(|at| (format!("n{at}"), json!(["truth"]))).collect();
    let wires: String = (1..count).map(|at| format!("n{at}.secret>n{} ", at - 1)).collect();
    let leaks = audited(&agent(nodes.into(), &format!("{wires} n0.secret>act"))).leaks;
    assert_eq!(leaks.len(), count);
    assert!(leaks.iter().all(|leak| leak.way.len() <= 25));
}
