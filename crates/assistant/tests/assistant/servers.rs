//! Against a real MCP server, on the Python SDK.

use std::net::{TcpListener, TcpStream};

use canvas_model::{ChatState::*, *};
use serde_json::json;

use crate::{bench::*, script::*};

fn command() -> Option<[String; 2]> {
    let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
        eprintln!("SKIPPED: AGENT_CANVAS_TEST_PYTHON names no interpreter with the mcp package; scripts/test sets it");
        return None;
    };
    Some([python, std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/tests/assistant/mcp_server.py"])
}

fn add() -> Vec<Piece> {
    call("lab__add", json!({"a": 40, "b": 2}))
}

#[test]
fn an_outside_tool_asks_unless_it_is_allowed() {
    let Some(command) = command() else { return };
    let bench = Bench::with(&format!("[mcp.lab]\ncommand = {command:?}"), "");
    bench.script.then([
        call("request_tools", json!({"query": "add numbers"})),
        add(),
        add(),
        add(),
        add(),
        text("42."),
    ]);
    let (id, _) = bench.ask("Add them", Blocked);
    holds(bench.offered(1).join(" "), "lab__add");
    for verdict in [Verdict::Decline, Verdict::Once, Verdict::Always] {
        bench.decide(id, verdict);
    }
    let sum = ToolState::Done("42".into());
    assert_eq!(tool_states(&bench.lines(id, Idle))[1..], [ToolState::Declined, sum.clone(), sum.clone(), sum]);

    bench.tool(ASSISTANT, "canvas_push", crate::turns::metric(1));
    bench.script.then([add(), text("I may not.")]);
    let scoped =
        Dispatch::Orchestrator { scope: "Add".into(), tools: Some(vec!["lab__photo".into()]), context: json!({}) };
    let lines = bench.lines(bench.click("assistant/main", scoped).unwrap(), Idle);
    assert!(matches!(&tool_states(&lines)[..], [ToolState::Failed(why)] if why.contains("outside your scope")));

    bench.order(ChatOrder::Disallow("lab__add".into()));
    bench.script.then([add()]);
    bench.ask("Again", Blocked);
}

#[test]
fn a_server_gets_only_the_keys_that_it_asks_for_and_can_be_stopped_or_crash() {
    let Some(command) = command() else { return };
    let top = format!("allowed_tools = [\"lab__*\"]\n[mcp.lab]\ncommand = {command:?}\npass_env = [\"LAB_TOKEN\"]");
    let bench = Bench::with(&top, "key_env = \"LAB_MODEL_KEY\"");
    bench.order(ChatOrder::Lend(Secrets(
        ["LAB_TOKEN", "LAB_MODEL_KEY"].map(|name| (name.into(), format!("secret-{}", name.len()))).into(),
    )));
    let mark = bench.folder.path().join("mark");
    bench.script.then([call("lab__environment", json!({})), call("lab__linger", json!({"mark": mark}))]);
    let id = bench.begin();
    bench.say(id, "Look around");
    let marked = |word| until(|| std::fs::read_to_string(&mark).ok().filter(|text| text == word));
    marked("began");
    holds(bench.request(1), "LAB_TOKEN=[LAB_TOKEN]");
    for unwanted in ["LAB_MODEL_KEY", "CARGO_MANIFEST_DIR=", "secret-"] {
        lacks(bench.request(1), unwanted);
    }
    bench.order(ChatOrder::Stop(None));
    marked("cancelled");

    bench.script.then([call("lab__crash", json!({})), add(), text("42.")]);
    let states = tool_states(&bench.ask("Break it", Idle).1);
    assert!(matches!(&states[..], [ToolState::Failed(_), ToolState::Done(sum)] if sum == "42"), "{states:?}");
}

#[test]
fn over_http_a_tools_image_reaches_each_model_that_takes_images() {
    let Some([python, file]) = command() else { return };
    struct Server(std::process::Child);
    impl Drop for Server {
        fn drop(&mut self) {
            self.0.kill().and_then(|()| self.0.wait()).ok();
        }
    }
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let quiet = std::process::Stdio::null;
    let server = std::process::Command::new(python)
        .args([file, address.port().to_string()])
        .stdout(quiet())
        .stderr(quiet())
        .spawn();
    let _server = Server(server.unwrap());
    until(|| TcpStream::connect(address).ok());
    for (provider, images) in PROVIDERS.map(|provider| (provider, true)).into_iter().chain([("openai", false)]) {
        let top = format!("allowed_tools = [\"lab__photo\"]\n[mcp.lab]\nurl = \"http://{address}/mcp\"");
        let bench = Bench::with(&top, &format!("provider = {provider:?}\nimages = {images}"));
        bench.script.then([call("lab__photo", json!({})), text("Nice.")]);
        bench.ask("Look", Idle);
        assert_eq!(bench.request(1).to_string().contains("cGl4ZWxz"), images, "{}", bench.request(1));
    }
}

#[test]
fn a_server_that_refuses_the_older_greeting_gets_the_newer() {
    let Some([python, file]) = command() else { return };
    let filter =
        r#"read -r first; case $first in *initialize*) exit;; esac; { printf '%s\n' "$first"; cat; } | "$0" "$1""#;
    let command = ["sh", "-c", filter, &python, &file];
    let bench = Bench::with(&format!("allowed_tools = [\"lab__add\"]\n[mcp.lab]\ncommand = {command:?}"), "");
    bench.script.then([add(), text("42.")]);
    assert_eq!(tool_states(&bench.ask("Add them", Idle).1), [ToolState::Done("42".into())]);
}

#[test]
fn a_server_that_does_not_start_says_why() {
    let servers =
        "[mcp.gone]\ncommand = [\"no-such-program\"]\n[mcp.sad]\ncommand = [\"sh\", \"-c\", \"echo No licence >&2\"]";
    let bench = Bench::with(servers, "");
    bench.script.then([call("request_tools", json!({"query": "world_list"})), text("Sorry.")]);
    bench.ask("Try", Idle);
    for said in ["could not start no-such-program", "it ended with: No licence", "You can now call: world_list"] {
        holds(bench.request(1), said);
    }
}
