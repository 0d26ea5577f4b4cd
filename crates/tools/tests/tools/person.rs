use canvas_model::{Dispatch, Item, Photo, Reply, Sight, Step, Theme};

use super::*;

pub fn click(dispatch: Dispatch) -> Deed {
    Deed::Clicked { component: "c".into(), label: "Go".into(), dispatch }
}

pub fn tiers() -> [Dispatch; 3] {
    let context = json!({"files": ["a.rs"]});
    [
        Dispatch::Tool {
            tool: "read".into(),
            args: json!({"path": "a.rs", "action": 1}),
            request_id: Some("r".into()),
        },
        Dispatch::Orchestrator { scope: "Review".into(), tools: Some(vec!["grep".into()]), context: context.clone() },
        Dispatch::Agent { assignment: "Refactor".into(), context },
    ]
}

#[test]
fn a_prompt_waits_for_its_answer_or_a_close() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    let question =
        json!({"promptId": "q", "type": "checkbox", "question": "Which?", "options": [1, 2], "timeout": "100"});
    std::thread::scope(|scope| {
        let asked = scope.spawn(|| agent.ok("canvas_prompt", question.clone()));
        bench.answer("a/main", "q", json!(["2"]));
        has(&asked.join().unwrap(), json!({"prompt_id": "q", "status": "answered", "value": ["2"]}));
        assert_eq!(agent.events(), json!([]));

        let asked = scope.spawn(|| agent.ok("canvas_prompt", question.clone()));
        until(|| (drop(bench.window(None, false)), asked.is_finished()).1);
        has(&asked.join().unwrap(), json!({"status": "closed", "wmClose": true}));
    });
    // The engine may have yet to notice that the loop's last window went, and that would close the next question.
    until(|| agent.ok("list_canvases", json!({}))["visible_to_requester"] == false);
    let_the_clock_tick();
    has(&agent.ok("get_canvas", json!({}))["prompts"][0], json!({"prompt_id": "q", "options": ["1", "2"]}));
    has(&agent.ok("canvas_prompt", json!({"prompt_id": "q", "withdraw": true})), json!({"existed": true}));
    has(&agent.ok("canvas_prompt", json!({"question": "Name?", "wait_seconds": 0.01})), json!({"status": "open"}));
    has(&agent.ok("get_canvas", json!({}))["prompts"][0], json!({"type": "text"}));
}

#[test]
fn events_keep_until_they_are_delivered_and_across_a_restart() {
    let mut bench = Bench::new();
    let (agent, other) = (bench.agent("a"), bench.agent("b"));
    agent.ok("canvas_prompt", json!({"prompt_id": "q", "question": "Go?", "options": ["Yes"]}));
    bench.answer("a/main", "q", "Yes".into());
    let values = json!({"name": "x"}).as_object().unwrap().clone();
    bench.tell("a/main", Deed::Submitted { component: "f".into(), values, dispatch: None });
    tiers().into_iter().for_each(|dispatch| bench.tell("a/main", click(dispatch)));
    bench.client().call(Step::Delete(Item::Board("a/main".into())).into()).unwrap();

    assert_eq!(other.events(), json!([]));
    assert_eq!(agent.ok("canvas_events", json!({"canvas_id": "other"}))["events"], json!([]));
    assert!(agent.0.call("canvas_events", json!({}), |_| Err(std::io::ErrorKind::BrokenPipe.into())).is_err());
    let events = agent.0.call("canvas_events", json!({"wait_seconds": 100}), |output| {
        assert_eq!(output.json["events"].as_array().unwrap().len(), 6);
        Err(std::io::ErrorKind::BrokenPipe.into())
    });
    assert!(events.is_err());
    bench.stop();
    bench.start();

    let events = agent.events();
    has(&events[0], json!({"action": "respond", "canvas_id": "main", "prompt_id": "q", "value": "Yes"}));
    has(&events[1], json!({"action": "submit", "component_id": "f", "values": {"name": "x"}}));
    has(&events[2], json!({"action": "dispatch", "tier": "tool", "tool": "read", "request_id": "r", "label": "Go"}));
    has(&events[3], json!({"tier": "orchestrator", "scope": "Review", "tools": ["grep"]}));
    has(&events[4], json!({"tier": "agent", "assignment": "Refactor", "context": {"files": ["a.rs"]}}));
    has(&events[5], json!({"action": "close", "wmClose": false}));
    bench.stop();
    bench.start();
    assert_eq!(agent.events(), json!([]));
}

#[test]
fn the_open_board_is_the_default_and_a_busy_person_keeps_the_camera() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    agent.ok("set_canvas", json!({"canvas_id": "ci", "blocks": []}));
    has(&agent.ok("view_fly_to", json!({"canvas_id": "ci"})), json!({"flight": "no_window"}));
    let _busy = bench.window(Some("a/ci"), true);
    let seen = json!({"canvas_id": "ci", "visible_to_requester": true, "visibility_note": null});
    has(&agent.ok("canvas_push", metric("m", 1)), seen);
    has(&bench.agent("b").ok("canvas_push", metric("m", 1)), json!({"canvas_id": "main"}));
    has(&agent.ok("view_fly_to", json!({"component_id": "m"})), json!({"flight": "offered", "canvas_id": "ci"}));
    let _idle = bench.window(None, false);
    has(&agent.ok("view_fly_to", json!({"everything": true})), json!({"flight": "flown", "canvas_id": null}));
}

#[test]
fn the_first_write_opens_a_window_and_waits_for_it() {
    let bench = Bench::new();
    bench.set_program(
        r#"echo "$@" >> "$AGENT_CANVAS_HOME/started"; while [ -d "$AGENT_CANVAS_HOME" ]; do sleep 0.1; done"#,
    );
    let started = || std::fs::read_to_string(bench.home.path().join("started")).unwrap_or_default();
    let agent = || Caller(Agent::new(Options { has_display: true, ..bench.options("a") }).unwrap());
    let first = agent();
    first.ok("list_canvases", json!({}));
    first.refusal("canvas_remove", json!({"component_id": "m"}));
    std::thread::scope(|scope| {
        let write = scope.spawn(|| first.ok("set_canvas", json!({"canvas_id": "ci", "blocks": []})));
        until(|| !started().is_empty());
        let _window = bench.window(None, false);
        has(&write.join().unwrap(), json!({"visible_to_requester": true}));
    });
    // The person closed it, and each `call` is a new process.
    until(|| agent().ok("canvas_push", metric("m", 1))["visible_to_requester"] == false);
    assert_eq!(started(), "open --canvas a/ci\n");
}

#[test]
fn a_window_that_fails_does_not_fail_the_write() {
    let bench = Bench::new();
    bench.set_program("echo no adapter >&2; exit 1");
    let agent = Caller(Agent::new(Options { has_display: true, ..bench.options("a") }).unwrap());
    let result = agent.ok("canvas_push", metric("m", 1));
    has(&result, json!({"visible_to_requester": false}));
    mentions(&result["warnings"], &["No window opened", "engine.log"]);
    mentions(std::fs::read_to_string(bench.home.log_file()).unwrap(), &["no adapter"]);
}

/// Plays the windowless viewer, once the engine has started one.
pub fn photograph(bench: &Bench) -> canvas_model::Assignment {
    let (mut viewer, mut reply) = (bench.client(), None);
    until(|| (reply = viewer.call(Command::NextShot).ok(), reply.is_some()).1);
    viewer.call(Command::Developed(Ok(Photo { size: [640, 480], whole_height: 0, png: b"png".into() }))).unwrap();
    let Some(Reply::Shot(assignment)) = reply else { panic!() };
    assignment
}

#[test]
fn a_screenshot_comes_back_with_no_window() {
    let bench = Bench::new();
    bench.set_program("exec sleep 200");
    let agent = bench.agent("a");
    agent.ok("canvas_push", metric("m", 1));
    std::thread::scope(|scope| {
        let arguments = json!({"component_id": "m", "width": "640", "theme": "light"});
        let shot = scope.spawn(|| agent.output("view_screenshot", arguments).unwrap());
        let job = photograph(&bench);
        let sight = Sight::Board { id: "a/main".into(), component: Some("m".into()) };
        assert_eq!((job.sight, job.width, job.theme), (sight, Some(640), Theme::Light));
        let Output { json, png } = shot.join().unwrap();
        has(&json, json!({"canvas_id": "main", "width": 640, "height": 480}));
        assert_eq!(png.unwrap(), b"png");
    });
}
