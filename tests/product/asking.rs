//! `ask`, `model` and `memory`, against a scripted model.

#[expect(dead_code, reason = "the assistant's own tests use the rest")]
#[path = "../../crates/assistant/tests/assistant/script.rs"]
pub mod script;

use std::{
    io::Read,
    path::Path,
    process::{Output, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use self::script::{Piece, Script, call, status, text};
use crate::{
    desktop::{Process, Sandbox, wait_for},
    run, run_json, sandbox,
};

const KEY: &str = "sk-test-7f3a9c1e5b2d4086";

pub fn with_model(more: &[&str]) -> (Sandbox, Script) {
    let (sandbox, script) = (sandbox(), Script::new());
    run(&sandbox, &[&["model", "add", "scripted", "--url", &format!("http://{}/v1", script.address)], more].concat());
    (sandbox, script)
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

fn engine(sandbox: &Sandbox, log: Stdio) -> Process {
    let engine =
        Process(sandbox.command(&["serve", "--headless"]).env("RUST_LOG", "trace").stderr(log).spawn().unwrap());
    wait_for("the engine", || canvas_gateway::is_running(&sandbox.home()).then_some(()));
    engine
}

#[test]
fn with_no_model_it_says_how_to_get_one() {
    let output = sandbox().command(&["ask", "Hello"]).output().unwrap();
    assert!(output.status.code() == Some(1) && printed(&output).contains("agent-canvas model add"));
}

#[test]
fn it_answers_shows_a_card_and_goes_on() {
    let (sandbox, script) = with_model(&[]);
    let card = json!({"type": "metric", "data": {"value": 87}});
    script.then([
        [call("canvas_push", card), call("remember", json!({"note": "SPL matters"}))].concat(),
        text("It is \u{1b}87%."),
    ]);
    assert_eq!(run(&sandbox, &["ask", "Show", "the", "rate"]), "It is 87%.\n");
    assert_eq!(sandbox.snapshot().boards[0].board.id, "assistant/main");
    assert_eq!(run_json(&sandbox, &["memory"])["notes"][0]["text"], "SPL matters");

    run(&sandbox, &["model", "add", "other", "--url", &format!("http://{}/v1", script.address)]);
    script.then([text("Yes.")]);
    let report = run_json(&sandbox, &["ask", "--continue", "--model", "scripted", "--board", "main", "Is this good?"]);
    assert_eq!(
        (&report["answer"], &report["input_tokens"], &report["dollars"]),
        (&json!("Yes."), &json!(1000), &Value::Null)
    );
    let request = script.heard().pop().unwrap().body;
    assert!(request["model"] == "scripted" && request.to_string().contains("Show the rate"));
}

#[test]
fn ctrl_c_stops_a_turn_and_a_killed_engine_loses_no_conversation() {
    let (sandbox, script) = with_model(&[]);
    let engine = engine(&sandbox, Stdio::null());
    let wait = [text("Asking"), call("canvas_prompt", json!({"question": "Well?", "wait_seconds": 3000}))].concat();
    script.then([vec![Piece::Text("Thinking".into()), Piece::Stall], wait, text("Back.")]);
    let mut ask =
        Process(sandbox.command(&["ask", "First"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    ask.0.stdout.as_mut().unwrap().read_exact(&mut [0; 8]).unwrap();
    kill_process(Pid::from_child(&ask.0), Signal::INT).unwrap();
    assert_eq!(ask.0.wait().unwrap().code(), Some(1));
    wait_for("the stream's end", || (script.hung_up() == 1).then_some(()));

    let mut ask =
        Process(sandbox.command(&["ask", "-c", "Second"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_for("the question", || sandbox.snapshot().boards.pop());
    drop(engine);
    assert_eq!(ask.0.wait().unwrap().code(), Some(1));
    assert_eq!(run(&sandbox, &["ask", "-c", "Third"]), "Back.\n");
    let request = script.heard().pop().unwrap().body.to_string();
    assert!(["First", "Second", "Asking", "was interrupted"].iter().all(|kept| request.contains(kept)), "{request}");
}

fn assert_keyless(path: &Path) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| assert_keyless(&entry.unwrap().path()));
    }
    assert!(!String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(KEY), "the key is in {}", path.display());
}

#[test]
fn a_key_reaches_its_server_and_nothing_else() {
    for provider in script::PROVIDERS {
        let (sandbox, script) = with_model(&["--provider", provider, "--key-env", "TEST_KEY"]);
        // It is started without the key, and logs all that it can.
        let _engine = engine(&sandbox, std::fs::File::create(sandbox.path("log")).unwrap().into());
        let said = format!("The key is {KEY}");
        let leaks = [
            text(&said),
            call("canvas_push", json!({"type": "markdown", "data": {"markdown": said}})),
            call("remember", json!({"note": said})),
        ];
        script.then([status(500, &said), vec![Piece::Fault(said.clone())], leaks.concat(), status(401, &said)]);
        let output = sandbox.command(&["ask", &said]).env("TEST_KEY", KEY).output().unwrap();
        assert!(
            output.status.code() == Some(1) && printed(&output).contains("Unauthorized: The key is [TEST_KEY]"),
            "{output:?}"
        );
        assert!(script.heard().iter().all(|heard| heard.head.contains(KEY) && !heard.body.to_string().contains(KEY)));
        std::fs::write(sandbox.path("printed"), printed(&output)).unwrap();
        assert!(run(&sandbox, &["call", "get_canvas", "--agent", "assistant"]).contains("[TEST_KEY]"));
        run(&sandbox, &["export", "assistant/main", "-o", "board.json"]);
        assert_keyless(&sandbox.path(""));
    }
}
