use super::*;

fn with_hooks(mut graph: Json, hooks: Json) -> Json {
    graph["hooks"] = hooks;
    graph
}

fn allowing_all(launch: &mut Launch) {
    launch.allowed = canvas_runner::hook_commands(&launch.graph);
}

#[test]
fn only_an_allowed_command_runs_and_it_gets_its_event_as_data() {
    let hooks = json!([
        {"event": "GraphStart", "command": "cat > allowed"},
        {"event": "GraphStart", "command": "cat > allowed-not"},
        {"event": "GraphError", "command": "cat > allowed"},
    ]);
    let (bench, mut graph) = (Bench::new(), with_hooks(looping("times", json!({}), 1), hooks));
    graph["name"] = "$(touch spliced) `touch spliced` '; touch spliced".into();
    let end = bench.start_with(&graph, |launch| launch.allowed = vec!["cat > allowed".into()]).steer(Transport::Play);
    let heard: Json = serde_json::from_slice(&std::fs::read(bench.folder.path().join("allowed")).unwrap()).unwrap();
    assert_eq!((&heard["event"], &heard["name"]), (&json!("GraphStart"), &graph["name"]));
    assert!(["allowed-not", "spliced"].iter().all(|name| !bench.folder.path().join(name).exists()));
    assert!(matches!(&end.warnings[..], [only] if only.contains("allowed-not")), "{end:?}");
}

#[test]
fn a_hook_changes_or_blocks_the_nodes_that_it_names() {
    let bench = Bench::new();
    let play = |event, answer: Json| {
        let hook = json!({"event": event, "command": format!("echo '{answer}'"), "match_node_id": "work", "timeout_ms": 60_000});
        bench
            .start_with(&with_hooks(looping("times", json!({"by": 2}), 2), json!([hook])), allowing_all)
            .steer(Transport::Play)
    };
    assert_eq!(
        play("PreNodeExecute", json!({"action": "modify", "modified_data": {"step": 21}})).metrics["last"],
        42.0
    );
    assert_eq!(
        play("PostNodeExecute", json!({"action": "modify", "modified_data": {"value": 7}})).metrics["last"],
        7.0
    );
    let blocked = play("PreNodeExecute", json!({"action": "block"}));
    assert!(blocked.step == 0 && blocked.warnings[0].contains("ran dry"), "{blocked:?}");
}

#[test]
fn a_hook_that_fails_hangs_or_babbles_is_passed_over() {
    let hook = |command, timeout_ms| json!({"event": "GraphComplete", "command": command, "timeout_ms": timeout_ms});
    let hooks =
        json!([hook("exit 3", 60_000), hook("sleep 1000", 50), hook("echo nonsense", 60_000), hook("yes", 60_000)]);
    let end = Bench::new()
        .start_with(&with_hooks(looping("times", json!({}), 1), hooks), allowing_all)
        .steer(Transport::Play);
    assert_eq!((end.verdict, end.warnings.len()), (Some(Verdict::OutOfSteps), 4));
    for (warning, cause) in end.warnings.iter().zip(["status: 3", "50 ms", "not an answer", "more than 1 MB"]) {
        assert!(warning.contains(cause), "{warning}");
    }
}

#[test]
fn the_hooks_of_nodes_and_composites_run_once_allowed_and_outlast_grouping() {
    let bench = Bench::new();
    let answer = json!({"action": "modify", "modified_data": {"value": 7}});
    let hook = json!({"event": "PostNodeExecute", "command": format!("echo '{answer}'"), "timeout_ms": 60_000});
    let edited = |graph: &Json, edit: Json| {
        let (mut graph, edits) = (Graph::from_json(graph).unwrap(), canvas_graph::Edit::list(&edit).unwrap());
        graph.edit(&edits, bench.stock.registry.catalogue()).ok().map(|_| graph.to_json())
    };
    let grouped = |graph: &Json| edited(graph, json!({"op": "group", "ids": ["work"], "id": "part"})).unwrap();
    let plain = looping("times", json!({}), 2);
    let own = looping("times", json!({"hooks": [hook]}), 2);
    let mut named = with_hooks(plain.clone(), json!([hook]));
    named["hooks"][0]["match_node_id"] = "work".into();
    let mut inner = grouped(&plain);
    inner["nodes"][4]["subgraph"]["hooks"] = json!([hook]);
    assert_eq!(edited(&inner, json!({"op": "ungroup", "id": "part"})), None);
    for graph in [grouped(&own), own, grouped(&named), inner] {
        let end = bench.start(&graph).steer(Transport::Play);
        assert!(end.metrics["last"] == 1.0 && end.warnings[0].contains("no person has allowed"), "{end:?}");
        let end = bench.start_with(&graph, allowing_all).steer(Transport::Play);
        assert!(end.metrics["last"] == 7.0 && end.warnings.is_empty(), "{end:?}");
    }
}

#[test]
fn a_hook_that_could_never_run_is_told_of() {
    let bench = Bench::new();
    let hooks = json!([
        {"event": "PreNodeExecut", "command": "true"},
        {"event": "PreNodeExecute", "command": "false", "match_node_id": "nobody"},
    ]);
    let end = bench.start_with(&with_hooks(looping("times", json!({}), 1), hooks), allowing_all).steer(Transport::Play);
    assert_eq!(end.warnings.iter().filter(|warning| warning.contains("nothing that it matches")).count(), 2);

    let eventless = Graph::from_json(&looping("times", json!({"hooks": [{"command": "true"}]}), 1)).unwrap();
    let problems = canvas_graph::check(&eventless, bench.stock.registry.catalogue());
    assert_eq!(problems[0].to_string(), r#"work.hooks: a hook cannot be read: "event" is missing"#);
}
