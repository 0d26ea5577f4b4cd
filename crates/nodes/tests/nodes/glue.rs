use canvas_nodes::Place;
use serde_json::json;

use crate::playing::{fire, graph, place, play, repeating};

#[test]
fn every_type_says_what_it_is_and_its_defaults_pass_its_own_schema() {
    let registry = canvas_nodes::registry();
    for node_type in registry.catalogue().types() {
        assert!(node_type.about.ends_with('.') && !node_type.title.is_empty(), "{}", node_type.id);
        let lone = graph(json!({"it": [node_type.id, node_type.filled(&Default::default())]}), "");
        let problems = canvas_graph::check(&lone, registry.catalogue());
        assert!(problems.iter().all(|problem| problem.kind != canvas_graph::ProblemKind::BadSetting), "{problems:?}");
    }
}

#[test]
fn the_manual_lists_every_type() {
    let manual = include_str!("../../../../docs/nodes.md");
    let structural = canvas_graph::Catalogue::default();
    for node_type in canvas_nodes::registry().catalogue().types().filter(|one| structural.get(&one.id).is_none()) {
        assert!(manual.contains(&format!("{}, `{}`", node_type.title, node_type.id)), "{}", node_type.id);
    }
}

#[test]
fn a_constant_is_json_unless_it_is_text() {
    let given = |settings| fire("constant", settings, json!({})).only("value");
    assert_eq!(given(json!({"value": "[1, 2.5]"})), json!([1, 2.5]));
    assert_eq!(given(json!({"value": "a, b"})), "a, b");
    assert_eq!(given(json!({"value": "12", "wire_type": "TEXT"})), "12");
    assert!(
        fire("constant", json!({"value": "a", "wire_type": "POSE"}), json!({})).failure().contains("expected POSE")
    );
}

#[test]
fn values_are_compared_with_a_setting_or_with_each_other() {
    let cases = [
        (json!(1), "==", json!(1.0), true),
        (json!("stop"), "!=", json!("stop"), false),
        (json!("3"), "==", json!(3), true),
        (json!(0.1), "<", json!(0.2), true),
        (json!(2), "<=", json!(2), true),
        (json!(2), ">", json!(2), false),
        (json!([3]), ">=", json!(2), true),
        (json!("Turn LEFT"), "contains", json!("left"), true),
        (json!([1, 2]), "contains", json!(12), false),
        (json!(true), "and", json!(false), false),
        (json!(true), "or", json!(false), true),
    ];
    for (a, test, b, expected) in cases {
        assert_eq!(
            fire("compare", json!({"test": test, "to": b}), json!({"a": a})).only("result"),
            expected,
            "{a} {test}"
        );
        assert_eq!(
            fire("compare", json!({"test": test}), json!({"a": a, "b": b})).only("result"),
            expected,
            "{a} {test}"
        );
    }
    assert_eq!(
        fire("compare", json!({"test": "<", "to": 1}), json!({"a": "x"})).failure(),
        "it: input a: expected numbers, got text"
    );
}

#[test]
fn a_comparison_waits_for_an_input_that_comes_later() {
    let nodes = json!({"a": ["constant", {"value": 1}], "b": ["pick"], "c": ["pick"], "it": ["compare"]});
    let run = play(&graph(nodes, "a.value>it.a a.value>b.from b.value>c.from c.value>it.b"), Place::default());
    assert_eq!(run.only("result"), true);
}

#[test]
fn a_condition_chooses_a_value_or_a_way() {
    let chosen = fire("choose", json!({}), json!({"condition": false, "if_true": "a", "if_false": "b"}));
    assert_eq!(chosen.only("value"), "b");
    let routed = fire("route", json!({}), json!({"condition": true, "value": 7}));
    assert_eq!((routed.only("if_true"), routed.gave("it.if_false")), (json!(7), vec![]));
}

#[test]
fn a_field_is_picked_by_names_and_indices() {
    let picked =
        |field| fire("pick", json!({"field": field}), json!({"from": {"plan": [{"go": "left"}, {"go": "up"}]}}));
    assert_eq!(["plan.0.go", "plan.-1.go"].map(|field| picked(field).only("value")), ["left", "up"]);
    assert_eq!(picked("plan.2").failure(), r#"it: there is no "2" in a list of 2"#);
    assert_eq!(picked("plan.-3").failure(), r#"it: there is no "-3" in a list of 2"#);
}

#[test]
fn poses_metrics_and_maps_have_fields_and_recent_values_are_kept() {
    let nodes = json!({
        "z": ["pick", {"field": "position.2"}], "steps": ["pick", {"field": "steps"}], "last": ["recent", {"count": 2}],
        "map": ["occupancyMap"], "cell": ["pick", {"field": "cells.0.0"}],
    });
    let wires = "observe.pose>z.from act.metrics>steps.from steps.value>last.value \
                 observe.pose>map.pose observe.depth>map.depth map.map>cell.from";
    let run = play(&repeating(json!(1), nodes, wires), place(json!({"width": 16, "step_limit": 3})));
    run.outcome();
    assert!((run.gave("z.value")[1].as_number().unwrap() + 0.25).abs() < 1e-4);
    assert_eq!(run.gave("last.values").pop().unwrap().to_json(), json!([2.0, 3.0]));
    assert!((0..=2).contains(&run.gave("cell.value")[0].as_int().unwrap()));
}

#[test]
fn ground_truth_keeps_its_mark_through_composites() {
    let nodes =
        json!({"truth": ["envTruth", {}], "seen": ["envObserve", {}], "one": ["recent", {}], "two": ["recent", {}]});
    let mut graph = crate::playing::graph(nodes, "truth.true_pose>one.value seen.pose>two.value");
    let edits = json!([
        {"op": "group", "ids": ["truth", "seen"], "id": "inner"},
        {"op": "group", "ids": ["inner"], "id": "outer"},
    ]);
    let registry = canvas_nodes::registry();
    graph.edit(&canvas_graph::Edit::list(&edits).unwrap(), registry.catalogue()).unwrap();
    let ports = registry.catalogue().ports_of(&graph, graph.node("outer").unwrap());
    assert_eq!(["true_pose", "pose"].map(|name| ports.output(name).unwrap().privileged), [true, false]);
}
