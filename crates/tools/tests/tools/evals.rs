use std::path::Path;

use canvas_model::RunOrder;
use canvas_runs::{Claim, Episode, RunWriter};

use super::*;

fn repository() -> PathBuf {
    Path::new(&std::env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("../..")
}

/// Its workspace has the walker, its hall, twelve episodes and a space.
fn walker(bench: &Bench) -> (Caller, PathBuf) {
    let (agent, workspace) = (bench.agent("a"), bench.home.workspace("a"));
    for file in repository().join("tests/walker").read_dir().unwrap().flatten() {
        std::fs::copy(file.path(), workspace.join(file.file_name())).unwrap();
    }
    (agent, workspace)
}

fn walk(out: &str, steps: u32) -> Value {
    let set = [format!("walks.to={steps}")];
    json!({"graph": "walker.json", "episodes": "episodes.json", "out": out, "set": set, "keep": "poses", "wait_seconds": 600})
}

fn with(mut arguments: Value, key: &str, value: impl Into<Value>) -> Value {
    arguments[key] = value.into();
    arguments
}

#[test]
fn an_agent_plays_follows_reads_shows_and_compares_runs() {
    let bench = Bench::new();
    let (agent, _) = walker(&bench);
    let started = agent.ok("eval_start", walk("runs/four", 4));
    has(&started, json!({"state": "finished", "episodes": 12, "failed": 0, "ground_truth": [], "canvas_id": null}));
    assert_eq!(started["outcomes"], json!({"success": 11, "passed_goal": 1}));
    assert_eq!(started["metrics"]["success"]["mean"], 0.91667);

    let page = agent.ok("eval_events", json!({"run": "runs/four", "limit": 100}));
    let data = |kind: &str| {
        let events = page["events"].as_array().unwrap().iter().filter(|event| event["type"] == kind);
        Vec::from_iter(events.map(|event| event["data"].clone()))
    };
    assert!(
        data("eval_progress")
            .iter()
            .map(|data| [&data["done"], &data["total"]].map(|n| n.as_u64().unwrap()))
            .eq((1..=12).map(|done| [done, 12]))
    );
    let mut indices =
        Vec::from_iter(data("eval_episode_done").iter().map(|data| data["episode_index"].as_u64().unwrap()));
    indices.sort();
    assert!(indices.into_iter().eq(0..12) && page["phase"] == "ended");

    let worst = agent.ok("eval_results", json!({"run": "runs/four", "limit": 1}))["page"][0].take();
    has(&worst, json!({"episode": "hall.toml:5", "outcome": "passed_goal", "spl": 0.0}));
    let failure = agent.ok("eval_episode", json!({"run": "runs/four", "episode": worst["episode"]}));
    has(&failure, json!({"outcome": "passed_goal", "failure_step": 2, "steps": 5}));
    let world = agent.ok("eval_show", json!({"run": "runs/four", "episode": 5}))["world"].take();
    mentions(agent.ok("world_layers", json!({"world": world})), &["agent"]);

    agent.ok("eval_start", walk("runs/two", 2));
    let compared = agent.ok("eval_compare", json!({"a": "runs/four", "b": "runs/two", "limit": 2}));
    has(&compared, json!({"paired": 12, "counts": {"regressions": 11, "improvements": 1, "diverged": 12}}));
    assert_eq!(compared["regressions"].as_array().unwrap().len(), 2);
    has(&compared["regressions"][0], json!({"episode_id": "0", "first_divergent_step": 2}));
    let listed = agent.ok("eval_list", json!({}))["runs"].take();
    assert_eq!(
        [&listed[0]["run"], &listed[1]["run"], &listed[2]],
        [&json!("runs/two"), &json!("runs/four"), &Value::Null]
    );
}

#[test]
fn a_run_is_a_task_that_keeps_the_engine_up_and_resumes_once_it_is_stopped() {
    let mut bench = Bench::new();
    let (agent, workspace) = walker(&bench);
    let many = json!({"graph": "walker.json", "seeds": 100_000, "out": "long", "keep": "none", "workers": 1, "wait_seconds": 0});
    let many = with(many, "set", ["environment.scene=hall.toml"].to_vec());
    has(&agent.ok("eval_start", many.clone()), json!({"state": "running"}));
    assert_eq!(bench.snapshot().tasks[0].label, "Evaluating long");
    mentions(agent.ok("eval_start", many.clone()), &["under way already"]);
    until(|| agent.ok("eval_status", json!({"run": "long", "wait_seconds": 0}))["episodes"].as_u64() > Some(0));
    mentions(bench.agent("b").refusal("eval_stop", json!({"run": workspace.join("long")})), &["in the workspace"]);
    let stopped = agent.ok("eval_stop", json!({"run": "long"}));
    assert!(stopped["state"] == "stopped" && bench.snapshot().tasks.is_empty());

    agent.ok("eval_start", many);
    until(|| {
        agent.ok("eval_status", json!({"run": "long", "wait_seconds": 0}))["episodes"].as_u64()
            > stopped["episodes"].as_u64()
    });
    bench.stop();
    bench.start();
    has(&agent.ok("eval_status", json!({"run": "long"})), json!({"state": "incomplete", "planned": 100_000}));
    assert!(canvas_runs::Summary::read(&workspace.join("long")).unwrap().superseded.is_empty());
}

#[test]
fn an_agents_runs_keep_to_its_workspace_and_run_no_hook() {
    let bench = Bench::new();
    let (agent, workspace) = walker(&bench);
    let outside = bench.folder.path().join("outside");
    RunWriter::claim(&outside, &Claim::default()).unwrap();
    std::os::unix::fs::symlink(&outside, workspace.join("link")).unwrap();
    let theirs = |name: &str| repository().join("tests/walker").join(name).to_string_lossy().into_owned();
    let starts = [
        ("graph", theirs("walker.json")),
        ("episodes", theirs("episodes.json")),
        ("out", "../x".into()),
        ("out", "link/x".into()),
    ];
    for (key, path) in starts {
        mentions(agent.refusal("eval_start", with(walk("out", 2), key, path)), &["in the workspace"]);
    }
    mentions(agent.refusal("eval_search", json!({"path": theirs("space.toml"), "out": "out"})), &["in the workspace"]);
    for run in [json!("link"), json!(outside)] {
        for tool in ["eval_status", "eval_results", "eval_show", "eval_propose"] {
            mentions(agent.refusal(tool, json!({"run": run})), &["in the workspace"]);
        }
    }
    mentions(agent.refusal("eval_show", json!({"run": "walker.json"})), &["neither a run nor a search"]);
    mentions(agent.refusal("eval_start", with(walk("out", 2), "workers", 200)), &["at most 16"]);
    assert!(!workspace.join("out").exists() && !outside.join("x").exists());

    let mut graph: Value = serde_json::from_slice(&std::fs::read(workspace.join("walker.json")).unwrap()).unwrap();
    graph["hooks"] =
        json!([{"event": "PreNodeExecute", "command": format!("touch {}", workspace.join("ran").display())}]);
    std::fs::write(workspace.join("walker.json"), graph.to_string()).unwrap();
    has(&agent.ok("eval_start", with(walk("out", 2), "limit", 1)), json!({"episodes": 1}));
    assert!(!workspace.join("ran").exists());
}

#[test]
fn results_stay_small_at_ten_thousand_episodes() {
    let bench = Bench::new();
    let (agent, workspace) = walker(&bench);
    for (name, success) in [("a", 1.0), ("b", 0.0)] {
        let episode = |id: usize| Episode {
            episode_id: id.to_string(),
            scene: format!("scene-{}.glb", id % 1000),
            metrics: [("success".into(), Some(success))].into(),
            error: (name == "b").then(|| "it broke. ".repeat(if id < 20 { 1000 } else { 1 })),
            ..Episode::default()
        };
        std::fs::create_dir(workspace.join(name)).unwrap();
        canvas_runs::Summary { episodes: (0..10_000).map(episode).collect(), ..Default::default() }
            .write(&workspace.join(name))
            .unwrap();
    }
    let calls = [
        ("eval_status", json!({"run": "b"}), "\"failed\":10000"),
        ("eval_results", json!({"run": "b", "outcome": "crashed"}), "\"matching\":10000"),
        ("eval_episode", json!({"run": "b", "episode": "7"}), "it broke"),
        ("eval_compare", json!({"a": "a", "b": "b"}), "\"regressions\":10000"),
    ];
    for (tool, arguments, told) in calls {
        let result = agent.ok(tool, arguments).to_string();
        assert!(result.len() < 4000 && result.contains(told), "{tool}: {result}");
    }
}

#[test]
fn an_agent_searches_and_proposes_and_the_board_follows_and_leads_to_the_runs() {
    let bench = Bench::new();
    let (agent, _) = walker(&bench);
    let space = json!({"graph": "walker.json", "score": "distance_to_goal", "choice": [{"setting": "walks.to", "values": [3, 9]}]});
    let search =
        json!({"space": space, "episodes": "episodes.json", "out": "search", "confirm": false, "wait_seconds": 600});
    let first = agent.ok("eval_search", search);
    has(&first, json!({"state": "finished", "held_out_looks": 0, "tried": 3}));
    has(&first["winner"], json!({"name": "walks.to = 3", "held_out": null}));
    let board = agent.ok("eval_show", json!({"run": "search"}))["board"].as_str().unwrap().to_owned();
    let card = |id: &str| bench.board(&board).board.component(id).unwrap().data.to_string();
    mentions(card("conclusion"), &["has not been confirmed"]);

    let variants = json!([{"name": "four", "set": {"walks.to": 4}}, {"name": "bad", "set": {"walks.too": 4}}]);
    let second =
        agent.ok("eval_propose", json!({"run": "search", "variants": variants, "confirm": true, "wait_seconds": 600}));
    has(&second["proposed"][0], json!({"name": "four", "fate": "winner", "run": "search/runs/variant-3"}));
    mentions(&second["proposed"][1], &["refused", "no setting too"]);
    assert_eq!(second["held_out_looks"], 1);
    until(|| card("conclusion").contains("on 4 held-out episodes"));
    mentions(card("ranking"), &["Variant 3: four", "runs/variant-3"]);
    mentions(card("refused"), &["no setting too"]);
    let held_out = agent.ok("eval_results", json!({"run": second["winner"]["held_out"]["runs"][1]}));
    mentions(&held_out["warnings"], &["held-out"]);

    let open =
        |run: &str| bench.client().call(Command::Run(RunOrder::Variant { board: board.clone(), run: run.into() }));
    let Reply::Run(field) = open("runs/variant-3").unwrap() else { panic!("no run was opened") };
    mentions(bench.board(field["board"].as_str().unwrap()).board.title, &["variant-3"]);
    mentions(open("../walker.json").unwrap_err(), &["has no run"]);
}

#[test]
fn every_example_is_valid() {
    let bench = Bench::new();
    let (agent, workspace) = walker(&bench);
    let small = canvas_nodes::POINTNAV
        .replace(r#""simulator": "builtin""#, r#""scene": "hall.toml", "width": 8, "step_limit": 2"#);
    std::fs::write(workspace.join("agent.json"), small).unwrap();
    agent.ok(
        "eval_start",
        json!({"graph": "agent.json", "seeds": 20, "limit": 1, "out": "runs/second", "wait_seconds": 600}),
    );
    for tool in canvas_tools::list()["tools"].as_array().unwrap() {
        let (name, description) = (tool["name"].as_str().unwrap(), tool["description"].as_str().unwrap());
        if name.starts_with("eval_") {
            let mut example: Value = serde_json::from_str(description.split_once(" Example: ").unwrap().1).unwrap();
            if example.get("seeds").is_some() {
                (example["limit"], example["wait_seconds"]) = (4.into(), 600.into());
            }
            has(&agent.ok(name, example), json!({"warnings": null, "error": null}));
        }
    }
}
