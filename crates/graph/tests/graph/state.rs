use super::*;

/// Three iterations write 1, 2 and 3 to a state.
fn writing(state: Json, more: Json, wires: &str) -> Graph {
    let mut more = more.as_object().unwrap().clone();
    more.insert("write".into(), json!(["keep"]));
    let edits = json!([{"op": "add_container", "states": {"total": state}}, {"op": "grant", "node": "write", "container": "graph_state"}]);
    edited(&counting(3, more.into(), &format!("{wires} next>write")), edits)
}

fn reads(state: Json) -> Json {
    run(&writing(state, json!({}), "")).0.outputs("write", "out")
}

#[test]
fn reducers_append_replace_or_sum() {
    assert_eq!(
        reads(json!({"type": "accumulator", "max_size": 2, "initial_value": [0]})),
        json!([[0, 1], [1, 2], [2, 3]])
    );
    assert_eq!(reads(json!({})), json!([1, 2, 3]));
    assert_eq!(reads(json!({"type": "counter", "initial_value": 0.5})), json!([1.5, 3.5, 6.5]));
    let (_, outcome) = run(&writing(json!({"value_type": "TEXT"}), json!({}), ""));
    assert_eq!(outcome.failures[0].cause, "state total: expected TEXT, got the number 1");
}

#[test]
fn a_lifetime_ends_with_its_signal() {
    let with = |lifetime: &str, signal: &str| {
        let state = json!({"type": "counter", "lifetime": lifetime, "reset_on": ["mine"]});
        let more = json!({"raise": ["signal", {"name": signal}]});
        let (mut executor, mut log) = (executor(&writing(state, more, "next>raise")), Log::default());
        executor.play(&mut log);
        (log.outputs("write", "out"), executor.state().summary()["graph_state"]["total"].clone())
    };
    assert_eq!(with("forever", "episode_reset"), (json!([1, 3, 6]), json!(6)));
    assert_eq!(with("run", "episode_reset"), (json!([1, 3, 6]), json!(0)));
    assert_eq!(with("step", "other"), (json!([1, 2, 3]), json!(0)));
    assert_eq!(with("episode", "episode_reset"), (json!([1, 2, 3]), json!(3)));
    assert_eq!(with("episode", "mine"), (json!([1, 3, 6]), json!(6)));
    assert_eq!(with("custom", "mine"), (json!([1, 2, 3]), json!(3)));
}

#[test]
fn graph_state_needs_a_grant_which_a_composite_passes_on() {
    let graph = writing(json!({"type": "counter"}), json!({}), "");
    let revoked = edited(
        &graph,
        json!([{"op": "revoke", "node": "write", "container": "graph_state"}, {"op": "group", "ids": ["write"]}]),
    );
    assert_eq!(run(&revoked).1.status, Status::Error);
    let granted = edited(&revoked, json!({"op": "grant", "node": "group", "container": "graph_state"}));
    for graph in [edited(&granted, json!({"op": "ungroup", "id": "group"})), granted] {
        assert_eq!(run(&graph).0.outputs("write", "out"), json!([1, 3, 6]));
    }
}

#[test]
fn writes_are_seen_by_the_observer_and_undone_by_a_checkpoint() {
    struct Writers(Vec<String>);
    impl Observer for Writers {
        fn fired(&mut self, fired: &Fired<'_>) {
            self.0.extend(
                fired.state.changed().map(|(_, values)| format!("{} {}", fired.node.id, values.summary()["total"])),
            );
        }
    }
    let (mut executor, mut writers) = (executor(&writing(json!({"type": "counter"}), json!({}), "")), Writers(vec![]));
    (0..2).for_each(|_| drop(executor.iterate(&mut writers)));
    let first = executor.checkpoints().next().unwrap().1.clone();
    executor.restore(&first);
    executor.play(&mut writers);
    assert_eq!(writers.0, ["zero 0", "write 1", "write 3", "start 1", "write 4"]);
}
