use super::*;

#[track_caller]
fn assert_problems(graph: &Graph, expected: &[(ProblemKind, &str)]) {
    let problems = check(graph, &catalogue());
    let fits = |(problem, (kind, start)): (&Problem, &(_, &str))| {
        problem.kind == *kind && problem.to_string().starts_with(start)
    };
    assert!(problems.len() == expected.len() && problems.iter().zip(expected).all(fits), "{problems:#?}");
}

#[test]
fn wires_join_by_type() {
    let feeds = |from: &str, to: &str| from.parse::<Wire>().unwrap().feeds(to.parse().unwrap());
    for (from, to) in [
        ("TEXT", "LIST[TEXT]"),
        ("ANY", "POSE"),
        ("LIST[IMAGE]", "ANY"),
        ("ACTION", "DISCRETE_ACTION"),
        ("BOOL", "LIST[ANY]"),
    ] {
        assert_eq!(feeds(from, to), Ok(()));
    }
    assert_eq!(
        feeds("LIST[TEXT]", "TEXT").unwrap_err(),
        "the output gives LIST[TEXT], but the input takes a single TEXT"
    );
    assert_eq!(feeds("DEPTH", "LIST[IMAGE]").unwrap_err(), "the output gives DEPTH, but the input takes LIST[IMAGE]");
}

#[test]
fn each_problem_names_its_node_and_port() {
    use ProblemKind::*;
    let with = |more, wires| counting(3, more, wires);
    assert_problems(&with(json!({}), ""), &[]);
    assert_problems(
        &with(json!({"i": ["image"], "t": ["text"]}), "zero>i i>t"),
        &[(TypeMismatch, "t.a: wired from i.out: the output gives IMAGE")],
    );
    assert_problems(&with(json!({"b": ["both"]}), "zero>b"), &[(MissingInput, "b.b: ")]);
    assert_problems(
        &with(json!({"x": ["talyl"], "b": ["add"]}), "zero>x.p x.q>b"),
        &[(UnknownNodeType, "x: no node type talyl is installed; did you mean tally?")],
    );
    assert_problems(
        &with(json!({"b": ["add"]}), "zero.nope>b"),
        &[(UnknownPort, "zero.nope: "), (MissingInput, "b.a: ")],
    );
    assert_problems(
        &with(json!({"next": ["add", {"offset": "1"}]}), ""),
        &[(BadSetting, "next.offset: the setting offset must be a whole number")],
    );
    assert_problems(
        &with(json!({"next": ["add", {"ofset": 1, "theirs": 2}]}), ""),
        &[(BadSetting, "next.ofset: the setting ofset is not known; did you mean offset?")],
    );
    assert_problems(&with(json!({"n": ["nullSource", {"wire_type": "IMG"}]}), ""), &[(BadSetting, "n.wire_type: ")]);
    assert_problems(
        &with(json!({"p": ["add"], "q": ["add"]}), "p>q q>p"),
        &[(CycleWithoutGates, "p.a: wires go round without gates (p → q → p)")],
    );
    assert_problems(
        &with(json!({"lone": ["iterIn", {"pairedWith": "end"}]}), "zero>lone.init_x"),
        &[(UnpairedGate, "lone.pairedWith: ")],
    );
    assert_problems(&with(json!({}), "next>gone"), &[(DanglingEdge, "next.out: ")]);
    assert_problems(&Graph { eval_graph: Some(true), ..Graph::default() }, &[(MissingOutput, "eval_graph")]);

    let mut graph = with(json!({}), "");
    graph.nodes.push(NodeDef::new("zero", "const"));
    graph.grants.push(Grant { node: "next".into(), container: "graph_state".into(), ..Grant::default() });
    let states = vec![("frames".into(), StateDef { value_type: "IMAGE".into(), ..StateDef::default() })];
    graph.containers.push(Container { id: "box".into(), states, ..Container::default() });
    assert_problems(&graph, &[(DuplicateId, "zero: "), (BadState, "box.frames: "), (BadGrant, "next: ")]);
}

#[test]
fn checks_follow_wires_through_composites() {
    let inner = graph(json!({"in": ["graphIn"], "t": ["text"]}), "in.value>t");
    let outer =
        |wires| graph(json!({"n": ["nullSource", {"wire_type": "IMAGE"}], "c": ["compositeNode", {}, inner]}), wires);
    assert_problems(&outer("n.value>c.input"), &[(ProblemKind::TypeMismatch, "c__t.a: wired from n.value")]);
    assert_problems(&outer(""), &[(ProblemKind::MissingInput, "c__t.a")]);

    let through = graph(json!({"in": ["graphIn"], "out": ["graphOut"]}), "in.value>out.value in.value>out.value");
    let nodes = (0..60)
        .map(|at| (format!("c{at}"), json!(["compositeNode", {}, through])))
        .chain([("n".into(), json!(["const"]))]);
    let doubling: String = (1..60).map(|at| format!("c{}.output>c{at}.input ", at - 1)).collect();
    assert_problems(
        &graph(Json::Object(nodes.collect()), &format!("n>c0.input {doubling}")),
        &[(ProblemKind::TooLarge, "")],
    );
}

#[test]
fn ports_come_from_the_serialised_catalogue_alone() {
    let prompt = NodeType::new("prompt", "", "", "").input(Port::new("rgb", Wire::IMAGE));
    let listed = PortRule::ListedInputs { setting: "ports".into(), wire: Wire::TEXT };
    let template = PortRule::TemplateInputs { setting: "template".into(), required: true, except: vec!["step".into()] };
    let mut catalogue = catalogue();
    catalogue.add(prompt.rule(listed).rule(template));
    let sent: Catalogue = serde_json::from_value(json!(catalogue)).unwrap();
    assert_eq!(sent, catalogue);
    let config = json!({"ports": [{"name": "rgb", "wire_type": "LIST[IMAGE]"}, {"name": "goal"}], "template": "{goal} {{no}} {\"a\": 1} {step} {plan}{"});
    let inputs = &sent.ports(&graph(json!({"p": ["prompt", config]}), ""))[0].inputs;
    assert_eq!(
        *inputs,
        [Port::new("rgb", Wire::IMAGE.list()), Port::new("goal", Wire::TEXT), Port::new("plan", Wire::ANY).required()]
    );
}
