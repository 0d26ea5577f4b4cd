//! The ten firing rules of docs/graphs.md.

use super::*;

#[test]
fn rule_1_one_queue_in_order_with_no_node_twice() {
    let nodes = json!({"late": ["either"], "second": ["const", {"value": 2}], "lone": ["either"], "first": ["const", {"value": 1}], "p": ["add"], "q": ["add"]});
    let (log, _) = run(&graph(nodes, "first>late.b second>q second>late second>p"));
    assert_eq!(log.order(), "second lone first q late p");
    assert_eq!(log.inputs("late"), json!([{"a": 2, "b": 1}]));
}

#[test]
fn rule_2_required_inputs_are_awaited_and_optional_ones_are_not() {
    let nodes = json!({"one": ["const", {"value": 1}], "slow": ["add"], "slower": ["add"], "waits": ["both"], "hasty": ["add"], "any": ["either"]});
    let (log, _) = run(&graph(
        nodes,
        "one>waits one>hasty one>any one>slow slow>slower slower>waits.b slower>hasty.b slower>any.b",
    ));
    assert_eq!(log.inputs("waits"), json!([{"a": 1, "b": 1}]));
    assert_eq!(log.inputs("hasty"), json!([{"a": 1}]));
    assert_eq!(log.inputs("any"), json!([{"a": 1}, {"b": 1}]));
}

#[test]
fn rule_3_inputs_are_consumed_overwritten_or_gathered() {
    let nodes = json!({
        "one": ["const", {"value": 1}], "pair": ["const", {"value": [2, 3]}], "four": ["const", {"value": 4}],
        "last": ["add"], "all": ["gather"], "silent": ["below", {"limit": 0}], "starved": ["either"],
    });
    let (log, _) = run(&graph(nodes, "one>last four>last one>all pair>all four>all one>silent silent>starved"));
    assert_eq!(log.inputs("last"), json!([{"a": 4}]));
    assert_eq!(log.inputs("all"), json!([{"a": [1, 2, 3, 4]}]));
    assert_eq!(log.inputs("starved"), json!([]));

    let (log, _) = run(&counting(3, json!({"once": ["both"]}), "zero>once next>once.b"));
    assert_eq!(log.inputs("once"), json!([{"a": 0, "b": 1}]));
}

#[test]
fn rule_4_the_gates_ports_come_from_their_settings() {
    let graph = counting(3, json!({}), "");
    let names = |ports: &[Port]| ports.iter().map(|port| port.name.to_string()).collect::<Vec<_>>();
    let [start, end] = ["start", "end"].map(|id| catalogue().ports_of(&graph, graph.node(id).unwrap()));
    assert_eq!([names(&start.inputs), names(&start.outputs)], [vec!["init_x"], vec!["init_x", "iterout_x", "step"]]);
    assert_eq!([names(&end.inputs), names(&end.outputs)], [["x", "stop"], ["final_x", "final_stop"]]);
    assert_eq!(run(&graph).0.inputs("next"), json!([{"a": 0}, {"a": 1}, {"a": 2}]));
}

#[test]
fn rule_5_a_start_gives_its_slots_and_keeps_only_the_persistent() {
    let init = json!([{"name": "x"}, {"name": "kept", "persist": true}, {"name": "empty", "persist": true}]);
    let carried = json!([{"name": "x", "required": true}, {"name": "sticky"}, {"name": "brief", "persist": false}]);
    let more = json!({
        "seven": ["const", {"value": 7}], "null": ["nullSource"], "early": ["below", {"limit": 2}], "slow": ["add"],
        "start": ["iterIn", {"pairedWith": "end", "initPorts": init}], "end": ["iterOut", {"pairedWith": "start", "ports": carried}],
    });
    let wires = "seven>start.init_kept null.value>start.init_empty next>early early>end.sticky early>end.brief next>slow slow>end.x";
    let (log, _) = run(&counting(3, more, wires));
    let given: Json =
        log.firings.iter().filter(|(id, ..)| id == "start").map(|(.., outputs)| outputs.clone()).collect();
    let expected = json!([
        {"init_x": 0, "init_kept": 7, "step": 0},
        {"init_kept": 7, "iterout_sticky": 1, "iterout_brief": 1, "iterout_x": 1, "step": 1},
        {"init_kept": 7, "iterout_sticky": 1, "iterout_x": 2, "step": 2},
    ]);
    assert_eq!(given, expected);
}

#[test]
fn rule_6_stop_alone_never_fires_an_end() {
    let more = json!({
        "end": ["iterOut", {"pairedWith": "start", "ports": [{"name": "x"}, {"name": "unwired"}]}],
        "done": ["reached", {"limit": 99}], "some": ["below", {"limit": 3}],
    });
    let (log, outcome) = run(&counting(9, more, "next>done done>end.stop next>some some>end.x"));
    assert_eq!((log.outputs("done", "out").as_array().unwrap().len(), outcome.step), (3, 2));
    assert!(outcome.stalled.unwrap().contains("after 2 iterations"));
}

#[test]
fn rule_7_what_follows_an_end() {
    let chain = (0..70).map(|at| (format!("n{at}"), json!(["add"])));
    let wires: String = (1..70).map(|at| format!("n{}>n{at} ", at - 1)).collect();
    let graph = counting(2, Json::Object(chain.collect()), &format!("next>end.x next>n0 {wires}"));
    let (log, _) = run(&graph);
    let drained: Vec<_> = (0..64).map(|at| format!("n{at}")).collect();
    assert!(
        log.order().starts_with(&format!("zero start next end {} n64 start ", drained.join(" "))),
        "{}",
        log.order()
    );
    let announced = log.events.iter().position(|(name, _)| *name == "nav_step").unwrap();
    assert_eq!([&log.events[announced - 1].1["node_id"], &log.events[announced + 1].1["node_id"]], ["end", "n0"]);
    assert_eq!([&log.events[announced].1["step"], &log.events[announced + 1].1["step"]], [1, 1]);

    let stopping = |budget, wires| run(&counting(budget, json!({"done": ["reached", {"limit": 4}]}), wires)).1.step;
    assert_eq!(stopping(9, "next>done done>end.stop"), 4);
    assert_eq!(stopping(3, "next>done done>end.stop"), 3);
    assert_eq!(stopping(9, "next>end.x next>done done>end.stop"), 4, "a stop that comes while the queue drains");

    let states = json!({"total": {"type": "counter"}, "brief": {"type": "counter", "lifetime": "step"}});
    let graph = counting(120, json!({"a": ["keep"], "b": ["keep", {"state": "brief"}]}), "next>a next>b");
    let grant = |node| json!({"op": "grant", "node": node, "container": "graph_state"});
    let mut executor =
        executor(&edited(&graph, json!([{"op": "add_container", "states": states}, grant("a"), grant("b")])));
    executor.play(&mut ());
    assert!(executor.checkpoints().map(|(step, _)| *step).eq(21..=120));
    assert_eq!(executor.checkpoints().next().unwrap().1.0[0].1.summary(), json!({"brief": 0, "total": 21 * 22 / 2}));
}

#[test]
fn rule_8_finals_fire_once_also_after_an_error_or_a_stop() {
    let after = |more: Json, wires: &str| {
        let mut more = more.as_object().unwrap().clone();
        more.insert("after".into(), json!(["either"]));
        counting(5, more.into(), &format!("end.final_x>after end.final_stop>after.b {wires}"))
    };
    assert_eq!(run(&after(json!({}), "")).0.inputs("after"), json!([{"a": 5, "b": true}]));

    let (log, outcome) = run(&after(json!({"weak": ["fail", {"from": 3}]}), "next>weak weak>end.x"));
    assert_eq!((log.inputs("after"), outcome.status), (json!([{"a": 2, "b": true}]), Status::Error));

    let (mut executor, mut log) = (executor(&after(json!({}), "")), Log::default());
    assert_eq!(executor.iterate(&mut log), Progress::Iterated);
    executor.step(&mut log);
    executor.watch().stop();
    assert_eq!(executor.play(&mut log), Progress::Ended(Status::Stopped));
    assert_eq!(log.inputs("after"), json!([{"a": 1, "b": true}]));
}

#[test]
fn rule_9_a_nested_loop_has_its_own_counter_and_budget() {
    let inner = |budget: Json| {
        json!({
            "again": ["iterIn", {"pairedWith": "enough", "initPorts": [{"name": "y"}], "step_budget": budget}],
            "more": ["add", {"offset": 10}],
            "enough": ["iterOut", {"pairedWith": "again", "ports": [{"name": "y"}]}],
        })
    };
    let wires = "next>again.init_y again.init_y>more again.iterout_y>more more>enough.y enough.final_y>end.x";
    let (log, outcome) = run(&counting(2, inner(json!(3)), wires));
    assert_eq!(log.outputs("again", "step"), json!([0, 1, 2, 0, 1, 2]));
    assert_eq!((outcome.step, result(&outcome, "x")), (2, json!(62)));
    assert_eq!(result(&run(&counting(2, inner(Json::Null), wires)).1, "x"), 42, "the budget around it");
    assert_eq!(result(&run(&counting(2, inner(json!(400)), wires)).1, "x"), 8002, "the cap allows for its budget");
}

#[test]
fn rule_10_a_failure_starves_its_consumers_and_firings_are_capped() {
    let nodes =
        json!({"one": ["const", {"value": 1}], "bad": ["fail"], "starved": ["add"], "fine": ["add"], "on": ["add"]});
    let (log, outcome) = run(&graph(nodes, "one>bad bad>starved one>fine fine>on"));
    assert_eq!((log.order().as_str(), outcome.status), ("one bad fine on", Status::Error));
    assert_eq!(outcome.failures[0].to_string(), "bad failed at step 0: no luck");
    assert!(log.events.iter().any(|(name, data)| *name == "error_event" && data["scope"]["node_id"] == "bad"));

    // Each link of the first chain sets the whole second chain off again.
    let nodes = (0..20).flat_map(|at| [(format!("a{at}"), json!(["either"])), (format!("b{at}"), json!(["either"]))]);
    let wires: String = (1..20).map(|at| format!("b{0}>b{at} a{0}>a{at} a{at}>b0 ", at - 1)).collect();
    let (_, outcome) = run(&Graph { step_budget: 1, ..graph(Json::Object(nodes.collect()), &wires) });
    assert_eq!((outcome.firings, outcome.failures[0].kind), (40 * 3, FailureKind::FiringCap));
}
