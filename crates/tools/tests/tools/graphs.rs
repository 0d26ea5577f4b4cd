//! Graphs in the engine, as an agent and a person use them.

use canvas_graph::board::{GraphBoard, Phase, Verdict};
use canvas_model::{Event, GraphOrder, Item, SaveCanvas, Transport};

use super::*;

fn counter(steps: u64) -> Value {
    let wire = |source, from, target, to| json!({"source": source, "sourceHandle": from, "target": target, "targetHandle": to});
    json!({
        "name": "Counter",
        "step_budget": steps,
        "theirs": {"kept": [null]},
        "nodes": [
            {"id": "seed", "type": "constant", "config": {"value": 0}},
            {"id": "start", "type": "iterIn", "config": {"pairedWith": "end", "initPorts": [{"name": "seed"}]}},
            {"id": "work", "type": "constant", "config": {"value": 1}},
            {"id": "end", "type": "iterOut", "config": {"pairedWith": "start", "ports": [{"name": "value", "required": true}]}},
            {"id": "out", "type": "graphOut", "config": {"portName": "last"}},
        ],
        "edges": [
            wire("seed", "value", "start", "init_seed"),
            wire("start", "step", "work", "when"),
            wire("work", "value", "end", "value"),
            wire("end", "final_value", "out", "value"),
        ],
    })
}

fn configure(value: i64) -> Value {
    json!([{"op": "configure", "id": "work", "config": {"value": value}}])
}

/// A graph that reads the scene at this path.
fn reading(scene: &std::path::Path) -> Value {
    json!({"nodes": [{"id": "environment", "type": "envReset", "config": {"scene": scene}}], "edges": []})
}

impl Bench {
    fn file(&self, name: &str, graph: &Value) -> PathBuf {
        let path = self.folder.path().canonicalize().unwrap().join(name);
        std::fs::write(&path, graph.to_string()).unwrap();
        path
    }

    fn open(&self, path: &std::path::Path) -> String {
        let opened = self.client().call(Command::OpenFile { path: path.into(), up: None, reading: None });
        let Ok(Reply::Graph(answer)) = opened else { panic!("{opened:?}") };
        answer["board"].as_str().unwrap().into()
    }

    fn order(&self, board: &str, order: GraphOrder) -> Result<Reply> {
        self.client().call(Command::Graph { board: Some(board.into()), order })
    }

    fn graph(&self, board: &str) -> GraphBoard {
        GraphBoard::read(&self.board(board).board.components[0].data).unwrap()
    }

    #[track_caller]
    fn steer(&self, board: &str, transport: Transport) -> GraphBoard {
        self.order(board, GraphOrder::Steer(transport)).unwrap();
        until(|| self.graph(board).run.phase != Phase::Running);
        self.graph(board)
    }
}

fn value_of(board: &GraphBoard) -> &Value {
    &board.graph.node("work").unwrap().config["value"]
}

#[test]
fn an_agent_builds_checks_steps_edits_and_finishes_a_run() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    mentions(agent.refusal("graph_run", json!({})), &["no graph yet"]);
    mentions(
        agent.ok("graph_node_types", json!({"search": "sensors DEPTH"}))["types"].to_string(),
        &["envObserve", "depth: DEPTH"],
    );
    has(
        &agent.ok("graph_open", json!({"graph": counter(4)})),
        json!({"canvas_id": "graph", "nodes": 5, "problems": []}),
    );
    let broken = agent.ok("graph_edit", json!({"edits": [{"op": "add_node", "type": "envStep", "id": "act"}]}));
    has(&broken["problems"][0], json!({"kind": "missing_input", "node": "act", "port": "action"}));
    mentions(agent.refusal("graph_run", json!({})), &["act.action"]);
    has(&agent.ok("graph_edit", json!({"undo": true})), json!({"problems": []}));
    mentions(
        agent.refusal("graph_edit", json!({"edits": [configure(5)[0], {"op": "remove", "ids": ["nobody"]}]})),
        &["edit 2"],
    );
    mentions(agent.ok("graph_get", json!({}))["graph"].to_string(), &["start.step -> work.when", r#"{"value":1}"#]);

    let control = |action| agent.ok("graph_control", json!({"action": action, "wait_seconds": 120}));
    has(&control("step_iteration"), json!({"phase": "paused", "step": 1, "next": "start"}));
    mentions(agent.refusal("graph_run", json!({})), &["still paused"]);
    agent.ok("graph_edit", json!({"edits": configure(7)}));
    let end = control("play");
    has(&end, json!({"phase": "ended", "verdict": "out_of_steps", "step": 4, "metrics": {"last": 7.0}}));
    assert_eq!(control("play"), end);
    let page = agent.ok("graph_events", json!({"types": ["nav_step"], "execution_id": end["execution_id"]}));
    assert_eq!((page["events"].as_array().unwrap().len(), &page["phase"]), (4, &json!("ended")));
    assert!(canvas_recording::Recording::open(end["recording"].as_str().unwrap().as_ref()).unwrap().finished);

    let again = agent.ok("graph_run", json!({"wait_seconds": 120}));
    assert_ne!(again["execution_id"], end["execution_id"]);
    has(
        &agent.ok("graph_events", json!({"execution_id": end["execution_id"]})),
        json!({"execution_id": end["execution_id"]}),
    );
    mentions(bench.agent("b").refusal("graph_get", json!({"canvas_id": "graph"})), &["no graph"]);
}

#[test]
fn a_file_is_saved_whole_followed_and_never_silently_overwritten() {
    let mut bench = Bench::new();
    let path = bench.file("counter.json", &counter(2));
    let id = &bench.open(&path);
    assert_eq!((&bench.open(&path), bench.snapshot().worlds.len()), (id, 0));
    let on_disk = || serde_json::from_slice::<Value>(&std::fs::read(&path).unwrap()).unwrap();
    let write = |value: i64| {
        let mut graph = on_disk();
        graph["nodes"][2]["config"]["value"] = value.into();
        canvas_runner::write_whole(&path, graph.to_string()).unwrap();
    };

    bench.order(id, GraphOrder::Edit(configure(2))).unwrap();
    bench.order(id, GraphOrder::Edit(json!([{"op": "nonsense"}]))).unwrap_err();
    bench.order(id, GraphOrder::Undo).unwrap();
    assert!(matches!(bench.graph(id), GraphBoard { revision: 3, saved: true, can_undo: false, can_redo: true, .. }));
    bench.order(id, GraphOrder::Redo).unwrap();
    bench.stop();
    bench.start();
    assert!(!bench.graph(id).saved && value_of(&bench.graph(id)) == 2);
    bench.order(id, GraphOrder::Save(None)).unwrap();
    assert_eq!((&on_disk()["nodes"][2]["config"]["value"], &on_disk()["theirs"]), (&json!(2), &counter(2)["theirs"]));

    write(30);
    until(|| value_of(&bench.graph(id)) == 30);
    bench.order(id, GraphOrder::Edit(configure(4))).unwrap();
    write(500);
    mentions(bench.order(id, GraphOrder::Save(None)).unwrap_err().to_string(), &["changed outside"]);
    assert!(bench.graph(id).conflict && on_disk()["nodes"][2]["config"]["value"] == 500);
    bench.order(id, GraphOrder::Reload).unwrap();
    assert_eq!(value_of(&bench.graph(id)), 500);
    bench.order(id, GraphOrder::Undo).unwrap();
    write(6000);
    bench.order(id, GraphOrder::Overwrite).unwrap();
    assert!(bench.graph(id).saved && on_disk()["nodes"][2]["config"]["value"] == 4);

    std::fs::write(&path, "{\"nodes\": [").unwrap();
    until(|| bench.graph(id).conflict);
    assert_eq!(value_of(&bench.graph(id)), 4);
}

#[test]
fn a_runs_world_follows_the_last_and_its_steps_leave_the_board_alone() {
    let bench = Bench::new();
    let id = &bench.open(&bench.file("counter.json", &counter(40)));
    bench.steer(id, Transport::Play);
    let first = bench.snapshot().worlds.remove(0);
    let mut viewer = Client::connect(&bench.home, &bench.program()).unwrap();
    viewer.event().unwrap();
    assert_eq!(bench.steer(id, Transport::Play).run.step, 40);
    let [second] = &bench.snapshot().worlds[..] else { panic!("one world takes the other's place") };
    assert_eq!((second.placement, bench.board(id).world), (first.placement, Some(second.id)));
    assert!(
        second.id != first.id
            && first.recording.exists()
            && first.placement.position.x > bench.board(id).placement.position.x
    );

    bench.step(Step::Delete(Item::World(second.id)));
    assert_eq!(bench.board(id).world, None, "the graph outlasts its world");
    let events = std::iter::repeat_with(|| viewer.event().unwrap());
    let events = events.take_while(|event| *event != Event::Closed(Item::World(second.id)));
    let edits: Vec<_> = events
        .filter_map(|event| if let Event::Edited { changes, .. } = event { Some(json!(changes)) } else { None })
        .collect();
    assert!((2..6).contains(&edits.len()) && json!(edits).to_string().len() < 2000, "{edits:?}");

    bench.client().call(Command::OpenFile { path: first.recording, up: None, reading: None }).unwrap();
    let replay = bench.snapshot().boards.into_iter().find(|placed| placed.world.is_some()).unwrap().board.id;
    assert!(bench.graph(&replay).read_only && bench.order(&replay, GraphOrder::Steer(Transport::Play)).is_err());
}

#[test]
fn no_board_claims_a_run_that_has_gone() {
    let mut bench = Bench::new();
    let id = &bench.open(&bench.file("counter.json", &counter(9)));
    assert_eq!(bench.steer(id, Transport::StepIteration).run.phase, Phase::Paused);
    // The store as a killed engine would leave it.
    let mut killed = Bench::new();
    killed.stop();
    for name in ["store.sqlite", "store.sqlite-wal"] {
        std::fs::copy(bench.home.path().join(name), killed.home.path().join(name)).unwrap();
    }
    killed.start();
    assert_eq!(killed.graph(id).run.verdict, Some(Verdict::Error));

    bench.stop();
    bench.start();
    assert_eq!(bench.graph(id).run.verdict, Some(Verdict::Stopped));
    assert!(canvas_recording::Recording::open(&bench.snapshot().worlds[0].recording).unwrap().finished);
    assert_eq!(bench.steer(id, Transport::Reset).run.phase, Phase::Idle);
}

#[test]
fn hooks_wait_for_a_person_and_the_allowance_travels_nowhere() {
    let (mut bench, mut graph) = (Bench::new(), counter(1));
    let command = format!("echo >> {}", bench.folder.path().join("ran").display());
    graph["hooks"] = json!([{"event": "GraphStart", "command": command, "timeout_ms": 60_000}]);
    let runs = |bench: &Bench| std::fs::read(bench.folder.path().join("ran")).map_or(0, |lines| lines.len());
    let agent = bench.agent("a");
    agent.ok("graph_open", json!({ "graph": graph }));
    mentions(agent.ok("graph_run", json!({"wait_seconds": 120}))["warnings"].to_string(), &["no person has allowed"]);
    let act = canvas_model::Act::Graph { order: GraphOrder::AllowHooks(vec![command.clone()]), workspace: "/".into() };
    let call = canvas_model::AgentCall { agent: "a".into(), canvas: None, act };
    mentions(bench.client().call(Command::Agent(call)).unwrap_err().to_string(), &["only a person"]);

    let id = &bench.open(&bench.file("hooked.json", &graph));
    assert_eq!(bench.steer(id, Transport::Play).hooks_awaiting, std::slice::from_ref(&command));
    bench.order(id, GraphOrder::AllowHooks(vec!["echo".into()])).unwrap_err();
    assert_eq!(runs(&bench), 0);
    bench.order(id, GraphOrder::AllowHooks(vec![command.clone()])).unwrap();
    bench.stop();
    bench.start();
    assert!(bench.steer(id, Transport::Play).hooks_awaiting.is_empty() && runs(&bench) == 1);

    let packed = bench.folder.path().join("all.canvas");
    bench.client().call(Command::SaveCanvas(SaveCanvas { path: packed.clone(), with_prompts: true })).unwrap();
    let other = Bench::new();
    other.client().call(Command::OpenFile { path: packed, up: None, reading: None }).unwrap();
    let brought = other.steer(id, Transport::Play);
    assert_eq!((brought.hooks_awaiting, brought.file, runs(&bench)), (vec![command], None, 1));
}

#[test]
fn an_agents_graph_keeps_to_its_workspace() {
    let bench = Bench::new();
    let (agent, workspace) = (bench.agent("a"), bench.home.workspace("a"));
    let outside = bench.file("outside.json", &counter(1));
    std::os::unix::fs::symlink(&outside, workspace.join("link.json")).unwrap();
    std::os::unix::fs::symlink(bench.folder.path(), workspace.join("way")).unwrap();
    agent.ok("graph_open", json!({"graph": reading(&outside)}));
    for path in [outside.to_str().unwrap(), "../../../outside.json", "link.json", "way/outside.json"] {
        mentions(agent.refusal("graph_open", json!({ "path": path })), &["workspace"]);
        mentions(agent.refusal("graph_save", json!({ "path": path })), &["workspace"]);
    }
    mentions(agent.refusal("graph_save", json!({"path": "way/new.json"})), &["workspace"]);
    mentions(
        agent.ok("graph_run", json!({"wait_seconds": 120}))["failures"].to_string(),
        &["not a file in the workspace"],
    );

    std::fs::write(workspace.join("notes.json"), "[]").unwrap();
    mentions(agent.refusal("graph_save", json!({"path": "notes.json"})), &["exists"]);
    has(&agent.ok("graph_save", json!({"path": "own.json"})), json!({"saved": true}));
    std::fs::remove_file(workspace.join("own.json")).unwrap();
    std::os::unix::fs::symlink(&outside, workspace.join("own.json")).unwrap();
    mentions(bench.order("a/graph", GraphOrder::Overwrite).unwrap_err().to_string(), &["workspace"]);
    assert_eq!(std::fs::read_to_string(&outside).unwrap(), counter(1).to_string());
}

#[test]
fn a_board_that_only_says_it_has_a_file_has_none() {
    let bench = Bench::new();
    let (agent, outside) = (bench.agent("a"), bench.file("outside.json", &counter(1)));
    let data = json!({"graph": reading(&outside).to_string(), "file": outside, "run": {"phase": "running"}});
    agent.ok("canvas_push", json!({"canvas_id": "pushed", "id": "graph", "type": "graph", "data": data}));
    agent.ok("graph_open", json!({"canvas_id": "patched"}));
    agent.ok("canvas_update", json!({"canvas_id": "patched", "component_id": "graph", "data": data}));
    for id in ["a/pushed", "a/patched"] {
        for order in [GraphOrder::Save(None), GraphOrder::Overwrite, GraphOrder::Reload] {
            mentions(bench.order(id, order).unwrap_err().to_string(), &["no file yet"]);
        }
        assert_eq!((bench.graph(id).file, bench.graph(id).run.phase), (None, Phase::Ended));
        mentions(&bench.steer(id, Transport::Play).run.failures[0].cause, &["not a file in the workspace"]);
    }
}

#[test]
fn a_persons_example_reads_any_file_and_a_copy_only_once_it_is_saved() {
    let bench = Bench::new();
    let outside = bench.file("outside.glb", &json!(0));
    let new = |graph| match bench.client().call(Command::Graph { board: None, order: GraphOrder::New(Some(graph)) }) {
        Ok(Reply::Graph(answer)) => answer["board"].as_str().unwrap().to_owned(),
        other => panic!("{other:?}"),
    };
    let is_confined = |id: &str| bench.steer(id, Transport::Play).run.failures[0].cause.contains("workspace");
    let example = &new(serde_json::from_str(canvas_nodes::POINTNAV).unwrap());
    let edit = json!({"op": "configure", "id": "environment", "config": {"scene": outside}});
    bench.order(example, GraphOrder::Edit(edit)).unwrap();
    let copy = &new(reading(&outside));
    assert!(!is_confined(example) && is_confined(copy));
    bench.order(copy, GraphOrder::Save(Some(outside.with_extension("json")))).unwrap();
    assert!(!is_confined(copy));
}

#[test]
fn a_graphs_board_is_read_without_its_catalogue_and_can_be_set_again() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("graph_open", json!({"graph": counter(1)}));
    let blocks = agent.ok("get_canvas", json!({"canvas_id": "graph"}))["blocks"].take();
    assert!(blocks.to_string().len() < 4000, "{blocks}");
    agent.ok("set_canvas", json!({"canvas_id": "copy", "blocks": blocks}));
    until(|| bench.graph("a/copy").catalogue.get("constant").is_some());
}

#[test]
fn a_saved_composite_brings_the_containers_that_it_uses() {
    let (bench, mut graph) = (Bench::new(), counter(1));
    graph["containers"] = json!([{"id": "memory"}]);
    graph["access_grants"] = json!([{"node_id": "work", "container_id": "memory"}]);
    let id = &bench.open(&bench.file("counter.json", &graph));
    bench.order(id, GraphOrder::Edit(json!([{"op": "group", "ids": ["work"], "id": "part"}]))).unwrap();
    bench.order(id, GraphOrder::SaveNode { node: vec!["part".into()], name: "Part".into() }).unwrap();
    let saved = canvas_runner::read_graph(&bench.home.path().join("graph-nodes/part.json")).unwrap();
    assert!(saved.container("memory").is_some() && saved.grants.len() == 1, "{saved:?}");
}
