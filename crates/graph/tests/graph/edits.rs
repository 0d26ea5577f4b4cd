use super::*;

#[test]
fn a_loop_is_built_from_nothing() {
    let connect = |from: [&str; 2], to: [&str; 2]| json!({"op": "connect", "source": from[0], "source_port": from[1], "target": to[0], "target_port": to[1]});
    let edits = json!([
        {"op": "add_node", "type": "const", "config": {"value": 1}},
        {"op": "add_node", "type": "iterIn", "config": {"initPorts": [{"name": "x"}]}},
        {"op": "add_node", "type": "add", "id": "next", "config": {"offset": 2}},
        {"op": "add_node", "type": "iterOut", "config": {"ports": [{"name": "x"}]}},
        {"op": "add_node", "type": "graphOut"},
        connect(["const", "out"], ["iterIn", "init_x"]),
        connect(["iterIn", "init_x"], ["next", "a"]),
        connect(["iterIn", "iterout_x"], ["next", "a"]),
        connect(["next", "out"], ["iterOut", "x"]),
        connect(["iterOut", "final_x"], ["graphOut", "value"]),
        {"op": "set_graph", "step_budget": 4},
    ]);
    assert_eq!(result(&run(&edited(&Graph::default(), edits)).1, "output"), 9);
}

#[test]
fn a_refused_edit_says_why_and_changes_nothing() {
    let original = counting(3, json!({"i": ["image"], "t": ["text"]}), "");
    let connect = |from, port, to| json!({"op": "connect", "source": from, "source_port": port, "target": to, "target_port": "a"});
    let cases = [
        (connect("i", "out", "t"), "i.out cannot be wired to t.a: the output gives IMAGE, but the input takes TEXT"),
        (connect("i", "rgb", "t"), "i has no output \"rgb\" (it has out)"),
        (connect("start", "init_x", "next"), "wired already"),
        (connect("end", "final_x", "next"), "round in a circle"),
        (json!({"op": "add_node", "type": "add", "id": "next"}), "the id next is taken"),
        (json!({"op": "configure", "id": "next", "config": {"offset": 1001}}), "offset must be at most 1000"),
        (json!({"op": "group", "ids": ["start", "next"]}), "start and end stay together"),
        (json!({"op": "grant", "node": "next", "container": "none"}), "no container none"),
        (json!({"op": "add_container", "states": {"s": {"value_type": "DEPTH"}}}), "cannot be of type DEPTH"),
        (json!({"op": "label", "at": ["next"], "id": "a", "label": ""}), "no composite next"),
        (json!({"op": "move", "id": "next", "position": {"x": 1e99, "y": 0}}), "must be within"),
        (json!({"op": "remove", "id": "next"}), "unknown field `id`"),
    ];
    for (edit, cause) in cases {
        let mut graph = original.clone();
        let edits = Edit::list(&json!([{"op": "remove", "ids": ["zero"]}, edit]));
        let error = edits.and_then(|edits| graph.edit(&edits, &catalogue())).unwrap_err().to_string();
        assert!(error.starts_with("edit 2: ") && error.contains(cause) && graph == original, "{error}");
    }
}

#[test]
fn a_pasted_copy_has_its_own_ids_gates_and_state() {
    let edits = json!([
        {"op": "add_container", "states": {"total": {"type": "counter"}}},
        {"op": "grant", "node": "write", "container": "graph_state"},
        {"op": "group", "ids": ["write"]},
    ]);
    let graph = edited(&counting(3, json!({"write": ["keep"]}), "next>write"), edits);
    let ids: Vec<_> = graph.nodes.iter().map(|node| node.id.clone()).chain(["graph_state".into()]).collect();
    let twice = edited(&graph, json!({"op": "paste", "fragment": graph.copy(&ids)}));
    assert_eq!(twice.node("start_2").unwrap().paired_with(), Some("end_2"));
    let mut executor = executor(&twice);
    executor.play(&mut ());
    assert_eq!(executor.state().summary(), json!({"graph_state": {"total": 6}, "graph_state_2": {"total": 6}}));
    assert_eq!(check(&edited(&twice, json!({"op": "remove", "ids": ["graph_state", "group_2"]})), &catalogue()), []);

    let mut registry = registry();
    registry.add_saved("saved", graph.extract(&["group".into()]).unwrap());
    let mut host = self::graph(json!({"one": ["const", {"value": 4}]}), "");
    let edits = json!([{"op": "add_node", "type": "saved"}, {"op": "connect", "source": "one", "source_port": "out", "target": "saved", "target_port": "out"}]);
    host.edit(&Edit::list(&edits).unwrap(), registry.catalogue()).unwrap();
    assert_eq!(run(&host).0.outputs("write", "out"), json!([4]));
}

#[test]
fn wires_follow_a_renamed_port_and_go_with_a_removed_one() {
    let grouped = edited(&counting(3, json!({}), ""), json!({"op": "group", "ids": ["next"]}));
    let renamed =
        edited(&grouped, json!({"op": "configure", "at": ["group"], "id": "out_out", "config": {"portName": "sum"}}));
    assert_eq!(result(&run(&renamed).1, "x"), 3);
    let removed = edited(&renamed, json!({"op": "remove", "at": ["group"], "ids": ["out_out"]}));
    assert_eq!(removed.edges.len(), renamed.edges.len() - 1);

    let carried = |ports| {
        edited(&counting(3, json!({}), ""), json!({"op": "configure", "id": "end", "config": {"ports": ports}}))
    };
    assert_eq!(result(&run(&carried(json!([{"name": "y"}]))).1, "x"), 3);
    assert_eq!(carried(json!([])).edges.len(), 2);
}

#[test]
fn a_layout_flows_to_the_right_without_overlaps() {
    for seed in 0..40 {
        let graph =
            edited(&grouping::random_graph(seed), json!([{"op": "add_node", "type": "note"}, {"op": "layout"}]));
        let nodes = graph
            .nodes
            .iter()
            .zip(catalogue().ports(&graph))
            .map(|(node, ports)| (node.position, layout::node_size(node, &ports)));
        let boxes: Vec<_> =
            nodes.chain(graph.containers.iter().map(|one| (one.position, layout::container_size(one)))).collect();
        for (at, (a, size)) in boxes.iter().enumerate() {
            let is_apart = |(b, other): &(Position, [f64; 2])| {
                a.x + size[0] < b.x || b.x + other[0] < a.x || a.y + size[1] < b.y || b.y + other[1] < a.y
            };
            assert!(boxes[..at].iter().all(is_apart), "seed {seed}");
        }
        let x = |id| graph.node(id).unwrap().position.x;
        assert!(graph.edges.iter().all(|edge| x(&edge.source) < x(&edge.target)), "seed {seed}");
    }

    let nodes = json!({"a": ["const"], "b": ["const"], "c": ["const"], "z": ["add"], "y": ["add"], "x": ["add"]});
    let untangled = edited(&graph(nodes, "a>x b>y c>z"), json!({"op": "layout"}));
    let y = |id| untangled.node(id).unwrap().position.y;
    assert_eq!(
        [y("a") < y("b"), y("b") < y("c"), y("a") < y("c")],
        [y("x") < y("y"), y("y") < y("z"), y("x") < y("z")]
    );
}
