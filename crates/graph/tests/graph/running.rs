//! Steering a run, and what goes wrong in one.

use std::sync::{Arc, Barrier};

use super::*;

#[test]
fn a_run_goes_by_firings_or_iterations_and_waits_at_breakpoints() {
    let graph = edited(&counting(3, json!({}), ""), json!({"op": "breakpoint", "id": "next", "on": true}));
    let (mut executor, mut log) = (executor(&graph), Log::default());
    assert_eq!(executor.step(&mut log), Progress::Fired);
    assert_eq!(executor.play(&mut log), Progress::Breakpoint("next".into()));
    assert_eq!((log.order().as_str(), executor.next().unwrap().1.summary()), ("zero start", json!({"a": 0})));
    assert_eq!(executor.iterate(&mut log), Progress::Iterated);
    assert_eq!(executor.play(&mut log), Progress::Breakpoint("next".into()));
    executor.swap(&counting(3, json!({}), ""), &registry()).unwrap();
    assert_eq!(executor.play(&mut log), Progress::Ended(Status::Done));
    let mut names: Vec<_> = log.events.iter().map(|(name, _)| *name).filter(|name| *name != "exec_log").collect();
    names.dedup();
    assert_eq!(names, ["nav_status", "nav_step", "nav_complete", "nav_status"]);
    assert_eq!(executor.outcome().metrics(), [("x".into(), 3.0)].into());

    let mut again = Log::default();
    executor.reset("second".into());
    executor.play(&mut again);
    assert_eq!(again.firings, log.firings);
}

#[test]
fn loops_can_follow_each_other_and_a_host_can_impose_a_budget() {
    let more = json!({
        "again": ["iterIn", {"pairedWith": "enough", "initPorts": [{"name": "y"}], "step_budget": 4}],
        "more": ["add", {"offset": 10}], "sum": ["graphOut", {"portName": "sum"}],
        "enough": ["iterOut", {"pairedWith": "again", "ports": [{"name": "y"}]}],
    });
    let graph = counting(
        2,
        more,
        "end.final_x>again.init_y again.init_y>more again.iterout_y>more more>enough.y enough.final_y>sum.value",
    );
    assert_eq!(result(&run(&graph).1, "sum"), 42);
    let mut executor =
        Executor::new(&graph, &registry(), Options { step_budget: Some(1), ..Options::default() }).unwrap();
    executor.play(&mut ());
    assert_eq!(result(executor.outcome(), "sum"), 11);
}

#[test]
fn each_kind_of_failure_is_marked_with_its_cause() {
    let nodes = json!({"one": ["const", {"value": 1}], "null": ["nullSource"], "mad": ["panic"], "liar": ["image"], "picky": ["text"], "slow": ["wait"], "nosy": ["keep"]});
    let graph = graph(nodes, "one>mad one>picky one>slow one>nosy null.value>liar");
    let (_, outcome) = run(&edited(&graph, json!({"op": "time_limit", "id": "slow", "seconds": 0.02})));
    let found: Vec<_> =
        outcome.failures.iter().map(|failure| (&*failure.node, failure.kind, &*failure.cause)).collect();
    let expected = [
        ("mad", FailureKind::Panic, "it panicked: out of its mind"),
        ("picky", FailureKind::WrongValue, "input a, from one.out: expected TEXT, got the number 1"),
        ("slow", FailureKind::TimedOut, "it ran past its time limit of 0.02 s: cancelled"),
        ("nosy", FailureKind::Error, "no container that this node is granted has a state total"),
        ("liar", FailureKind::WrongValue, "output out: expected IMAGE, got text"),
    ];
    assert_eq!(found, expected);
}

fn until_firing(watch: &Watch, id: &str) {
    while watch.current().is_none_or(|current| current.node.id != id) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_stop_cancels_a_firing_without_a_failure() {
    let mut executor = executor(&counting(5, json!({"slow": ["wait"]}), "next>slow"));
    let watch = executor.watch();
    let run = std::thread::spawn(move || executor.play(&mut ()));
    until_firing(&watch, "slow");
    watch.stop();
    assert_eq!(run.join().unwrap(), Progress::Ended(Status::Stopped));
}

#[test]
fn a_hung_node_is_seen_and_abandoned_from_another_thread() {
    let (mut registry, release) = (registry(), Arc::new(Barrier::new(2)));
    let held = release.clone();
    registry.add(NodeType::new("hang", "", "", "").input(Port::new("a", Wire::ANY)), move |_| {
        held.wait();
        Ok(Tally(0))
    });
    let mut executor =
        Executor::new(&counting(5, json!({"stuck": ["hang"]}), "next>stuck"), &registry, Options::default()).unwrap();
    let watch = executor.watch();
    let run = std::thread::spawn(move || {
        let mut log = Log::default();
        (executor.play(&mut log), log.order())
    });
    until_firing(&watch, "stuck");
    assert!(watch.abandon_if(|_| false).is_none());
    assert_eq!(
        watch.abandon_if(|_| true).unwrap().timed_out().to_string(),
        "stuck failed at step 0: it ran past its time limit of 30 s"
    );
    release.wait();
    assert_eq!(run.join().unwrap(), (Progress::Abandoned, "zero start next".into()));
}

#[test]
fn an_edit_between_iterations_keeps_unchanged_nodes_and_renews_constants() {
    let start = json!(["iterIn", {"pairedWith": "end", "initPorts": [{"name": "x"}, {"name": "by", "persist": true}]}]);
    let more =
        json!({"start": start, "by": ["const", {"value": 0}], "via": ["add"], "kept": ["tally"], "changed": ["tally"]});
    let mut graph = counting(4, more, "by>via via>start.init_by start.init_by>next.b next>kept next>changed");
    graph.nodes.rotate_right(4);
    let (mut executor, mut log) = (executor(&graph), Log::default());
    (0..2).for_each(|_| assert_eq!(executor.iterate(&mut log), Progress::Iterated));
    assert!(executor.swap(&edited(&graph, json!({"op": "remove", "ids": ["end"]})), &registry()).is_err());
    let configure = |id, value| json!({"op": "configure", "id": id, "config": {"value": value}});
    let edits = json!([configure("by", 10), configure("zero", 500), configure("changed", 1), {"op": "group", "ids": ["kept", "next"]}]);
    executor.swap(&edited(&graph, edits), &registry()).unwrap();
    executor.play(&mut log);
    assert_eq!(log.outputs("next", "out"), json!([1, 2, 13, 24]));
    assert_eq!([log.outputs("kept", "out"), log.outputs("changed", "out")], [json!([1, 2, 3, 4]), json!([1, 2, 1, 2])]);
}

#[test]
fn a_run_resumed_from_a_snapshot_after_any_firing_goes_on_alike() {
    for seed in 0..25 {
        let graph = grouping::random_graph(seed);
        let (expected, outcome) = run(&graph);
        let (mut current, mut log) = (executor(&graph), Log::default());
        while !matches!(current.step(&mut log), Progress::Ended(_)) {
            let bytes = rmp_serde::to_vec_named(&current.snapshot().unwrap()).unwrap();
            current = executor(&graph);
            current.resume(&rmp_serde::from_slice(&bytes).unwrap()).unwrap();
        }
        assert_eq!((log.firings, current.outcome()), (expected.firings, &outcome), "seed {seed}");
    }
}

#[derive(Debug, PartialEq)]
struct Map(i64);

impl Opaque for Map {
    fn summary(&self) -> String {
        format!("map of {} cells", self.0)
    }

    fn to_plain(&self) -> Value {
        self.0.into()
    }

    fn from_plain(plain: &Value) -> Result<Self> {
        plain.as_int().map(Self).ok_or_else(|| anyhow::anyhow!("no map"))
    }
}

#[test]
fn values_are_shared_checked_and_summarised() {
    let map = Value::opaque(Map(9));
    assert!(Arc::ptr_eq(&map.to_opaque::<Map>().unwrap(), &map.clone().to_opaque().unwrap()));
    let restored: Value = rmp_serde::from_slice(&rmp_serde::to_vec(&map).unwrap()).unwrap();
    assert_eq!((restored.describe(), &*restored.to_opaque::<Map>().unwrap()), ("map of 9 cells".into(), &Map(9)));

    let conformed =
        |json: Json, wire: &str| Value::from(json).conform(wire.parse().unwrap()).map(|value| value.to_json());
    let pose = json!({"position": [1.0, 2.0, 3.0], "orientation": [0.0, 0.0, 0.0, 1.0]});
    assert_eq!(conformed(pose.clone(), "LIST[POSE]"), Ok(json!([pose])));
    assert_eq!(conformed(json!({"success": true}), "METRICS"), Ok(json!({"success": 1.0})));
    for (json, wire, cause) in [
        (json!({"position": [0, 0, 0], "orientation": [0, 0, 0, 0]}), "POSE", "orientation not zero"),
        (json!({"pos": [0, 0, 0], "rot": [0, 0, 0], "gripper": 2}), "CONTROL", "from −1 to 1"),
        (json!(["a", 1]), "LIST[TEXT]", "item 1: expected TEXT"),
        (json!(1.5), "action", "expected DISCRETE_ACTION"),
    ] {
        assert!(conformed(json, wire).unwrap_err().contains(cause), "{wire}");
    }

    let vast = (0..60).fold(Value::from("é".repeat(50_000)), |inner, _| vec![inner.clone(), inner].into());
    assert!(!vast.is_within_limits() && vast.summary().to_string().len() < 200_000);
}
