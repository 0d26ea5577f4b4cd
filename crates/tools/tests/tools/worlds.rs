use base64::prelude::{BASE64_STANDARD, Engine};
use canvas_model::{Act, AgentCall, Sight, WorldAct, WorldId, WorldInfo};
use canvas_recording::Recording;

use super::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

fn with_world(bench: &Bench, name: &str) -> Caller {
    let agent = bench.agent(name);
    has(&agent.ok("world_open", json!({"world": "w", "up": "z"})), json!({"status": "live", "canvas_id": null}));
    agent
}

fn loss(step: u32, value: f64) -> Value {
    json!({"path": "loss", "type": "scalar", "step": step, "value": value})
}

fn column(result: &Value, field: &str) -> Value {
    result["rows"].as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

#[test]
fn each_type_is_logged_and_read_back() {
    let bench = Bench::new();
    let agent = with_world(&bench, "a");
    std::fs::write(bench.home.workspace("a").join("a.png"), BASE64_STANDARD.decode(PNG).unwrap()).unwrap();
    let far = [[5e6, 0.0, 0.0], [5_000_000.25, 1.0, 2.0]];
    let cases = [
        (
            json!({"type": "points", "positions": far, "colors": [[1, 2, 3], [4, 5, 6]]}),
            json!({"count": 2, "bounds": far}),
        ),
        (
            json!({"type": "trajectory", "positions": [[0, 0, 0], [3, 4, 0]], "color": [9, 9, 9]}),
            json!({"length": 5.0}),
        ),
        (json!({"type": "pose", "position": {"x": 1, "y": 2, "z": 3}}), json!({"position": [1.0, 2.0, 3.0]})),
        (json!({"type": "camera", "hfov": 90, "width": 64, "height": 48}), json!({"fx": 32.0, "cy": 24.0})),
        (json!({"type": "boxes", "boxes": [{"center": [0, 0, 0], "size": [1, 1, 1]}]}), json!({"count": 1})),
        (json!({"type": "text", "text": "Hi", "level": "warn"}), json!({"text": "Hi", "level": "warning"})),
        (json!({"type": "image", "file": "a.png"}), json!({"width": 1, "encoding": "png"})),
        (
            json!({"type": "occupancy", "grid": [[0, 1, 1], [2, 1, null]], "resolution": 0.1}),
            json!({"columns": 3, "resolution": 0.1, "cells": {"unknown": 2, "free": 3, "occupied": 1}}),
        ),
        (json!({"type": "value_map", "grid": [[null, 1], [3, 2]], "resolution": 2}), json!({"rows": 2})),
    ];
    let mut last = Value::Null;
    for (mut row, expected) in cases {
        row["path"] = "one/path".into();
        agent.ok("world_log", json!({"world": "w", "seconds": 1.5, "step": 7, "rows": [row]}));
        let result = agent.ok("world_query", json!({"world": "w", "path": "one/path", "type": row["type"]}));
        has(&result["rows"][0], json!({"step": 7, "seconds": 1.5}));
        last = result["rows"][0]["value"].clone();
        has(&last, expected);
    }
    has(&last["values"], json!({"min": 1.0, "max": 3.0, "mean": 2.0, "not_finite": 1}));
    let peak: glam::DVec3 = serde_json::from_value(last["values"]["max_at"].clone()).unwrap();
    assert!(peak.distance([1.0, 3.0, 0.0].into()) < 1e-9, "a map lies level when z is up: {peak}");
    mentions(agent.refusal("world_query", json!({"world": "w", "path": "one/path"})), &["pose and camera"]);
    mentions(agent.refusal("world_query", json!({"world": "w", "path": "two"})), &["one/path:pose"]);
    let id = agent.ok("world_list", json!({}))["worlds"][0]["id"].as_str().unwrap().to_owned();
    let board = Command::FindBoard { name: format!("world-{}-board-0", &id[1..]), agent: "a".into() };
    mentions(format!("{:?}", bench.client().call(board)), &["image-0", "log-0"]);
    let layers = agent.ok("world_layers", json!({"world": "w"}))["layers"].take();
    assert_eq!(layers.as_array().unwrap().len(), 9);
    has(&layers[0], json!({"type": "points", "rows": 1, "steps": [7, 7], "seconds": [1.5, 1.5]}));
}

#[test]
fn a_query_is_thinned_and_keeps_the_extremes() {
    let bench = Bench::new();
    let agent = with_world(&bench, "a");
    let value = |step| [(333, 1001.0), (334, -499.0)].iter().find(|spike| spike.0 == step).map_or(1.0, |spike| spike.1);
    let mut rows: Vec<_> = (0..1000).rev().map(|step| loss(step, value(step))).collect();
    rows.extend((0..40).map(|step| json!({"path": "scan", "type": "points", "step": step, "positions": []})));
    agent.ok("world_log", json!({"world": "w", "rows": rows}));
    let other = bench.agent("b");
    let all = other.ok("world_query", json!({"world": "w", "path": "loss", "most": 4}));
    has(&all, json!({"count": 1000, "thinned": true, "min": -499.0, "max": 1001.0, "mean": 1.5, "last": 1.0}));
    assert_eq!(column(&all, "step"), json!([0, 333, 334, 999]));
    let some = other.ok("world_query", json!({"world": "w", "path": "loss", "from_seconds": 1, "to_step": 10}));
    assert_eq!((column(&some, "seconds"), &some["thinned"]), (json!([1.0, 1.125, 1.25]), &json!(false)));
    let none = other.ok("world_query", json!({"world": "w", "path": "loss", "from_step": 5000}));
    has(&none, json!({"count": 0, "rows": [], "mean": null}));
    let scans = other.ok("world_query", json!({"world": "w", "path": "scan", "from_step": 10, "to_step": 30}));
    assert_eq!((column(&scans, "step"), &scans["count"]), (json!([10, 15, 20, 25, 30]), &json!(21)));
}

#[test]
fn a_bad_row_is_named_and_nothing_is_written() {
    let bench = Bench::new();
    let agent = with_world(&bench, "a");
    let outside = bench.folder.path().join("outside.png");
    std::fs::write(&outside, BASE64_STANDARD.decode(PNG).unwrap()).unwrap();
    let cases = [
        (json!({"type": "pose"}), "missing field `position`"),
        (json!({"type": "pose", "position": [0, 0, 0], "rotation": [0, 0, 0, 0]}), "quaternion"),
        (json!({"type": "scalar", "value": 1, "text": "x"}), "a scalar row takes no `text`"),
        (json!({"type": "scalar", "value": 1, "seconds": -1}), "0 or more"),
        (json!({"type": "scalar", "value": 1, "seconds": 1e30}), "past the limit"),
        (json!({"type": "points", "positions": [[0, 0]]}), "positions[0]"),
        (json!({"type": "points", "positions": [], "colors": [[0, 0, 0]]}), "1 colours for 0 positions"),
        (json!({"type": "occupancy", "grid": [[1], [1, 1]], "resolution": 1}), "grid[1] has 2 cells"),
        (json!({"type": "occupancy", "grid": [[255]], "resolution": 1}), "2 (occupied)"),
        (json!({"type": "image", "file": outside}), "not a readable file in the workspace"),
    ];
    for (mut row, cause) in cases {
        row["path"] = "p".into();
        mentions(agent.refusal("world_log", json!({"world": "w", "rows": [loss(0, 1.0), row]})), &["rows[1]", cause]);
    }
    has(&agent.ok("world_layers", json!({"world": "w"})), json!({"layers": []}));
}

#[test]
fn an_agent_writes_only_its_own_open_worlds_also_after_a_restart() {
    let mut bench = Bench::new();
    let log = |step| json!({"world": "w", "rows": [loss(step, 1.0)]});
    with_world(&bench, "a").ok("world_log", log(1));
    mentions(bench.agent("b").refusal("world_log", log(2)), &["not this agent's"]);
    mentions(bench.agent("b").refusal("world_close", json!({"world": "w"})), &["not this agent's"]);
    let other = with_world(&bench, "b");
    bench.stop();
    bench.start();
    let agent = bench.agent("a");
    agent.ok("world_log", log(3));
    let closed = agent.ok("world_close", json!({"world": "w"}));
    has(&closed, json!({"status": "finished", "writable": false}));
    assert!(Recording::open(closed["recording"].as_str().unwrap().as_ref()).unwrap().finished);
    assert_eq!(column(&agent.ok("world_query", json!({"world": closed["id"], "path": "loss"})), "step"), json!([1, 3]));
    mentions(agent.refusal("world_log", log(4)), &["is closed"]);
    other.ok("world_open", json!({"world": "w"}));
    let worlds = other.ok("world_list", json!({}))["worlds"].take();
    assert!(worlds.as_array().unwrap().iter().map(|world| world["writable"] == true).eq([false, true]));
}

#[test]
fn an_open_world_does_not_keep_the_engine() {
    let folder = tempfile::tempdir().unwrap();
    let options = canvas_engine::Options { idle_exit: Some(Duration::from_secs(2)), ..Default::default() };
    let engine = canvas_engine::Engine::start(&Home::at(folder.path()), options).unwrap();
    let act = Act::World(WorldAct::Open(WorldInfo { name: "w".into(), ..Default::default() }));
    engine.handle.call(Command::Agent(AgentCall { agent: "a".into(), canvas: None, act })).unwrap();
    let leaving = std::thread::spawn(move || engine.wait());
    until(|| leaving.is_finished());
}

#[test]
fn a_screenshot_of_a_world_takes_an_eye_and_a_time() {
    let bench = Bench::new();
    bench.set_program("exec sleep 200");
    let agent = with_world(&bench, "a");
    let refusals = [
        (json!({"world": "w", "eye": [1, 1, 1]}), "both eye and target"),
        (json!({"world": "w", "eye": [1, 1, 1], "target": [1, 1, 1]}), "must differ"),
        (json!({"everything": true, "seconds": 1}), "only with `world`"),
    ];
    refusals.into_iter().for_each(|(given, cause)| mentions(agent.refusal("view_screenshot", given), &[cause]));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            agent.ok("view_screenshot", json!({"world": "w", "eye": [1, 1, 1], "target": [0, 0, 0], "seconds": 2}))
        });
        let job = person::photograph(&bench);
        assert!(matches!(job.sight, Sight::World(WorldId(_))));
        assert_eq!((job.look, job.at), (Some([glam::DVec3::ONE, glam::DVec3::ZERO]), Some(2.0)));
    });
}
