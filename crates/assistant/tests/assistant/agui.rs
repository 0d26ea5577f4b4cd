//! Agents at AG-UI addresses: one on the official SDK, and scripted ones.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use canvas_model::{ChatState::*, *};
use canvas_traces::{Content, Facts};
use serde_json::{Value, json};

use crate::{
    bench::{Bench, holds, lacks, last_note, tool_states, until},
    script::{Piece, status},
};

fn events(events: Value) -> Vec<Piece> {
    events.as_array().unwrap().iter().map(|event| Piece::Text(format!("data: {event}\n\n"))).collect()
}

fn started() -> Value {
    json!({"type": "RUN_STARTED", "threadId": "t", "runId": "r"})
}

fn finished(mut more: Value) -> Value {
    more.as_object_mut().unwrap().extend(
        [("type", "RUN_FINISHED"), ("threadId", "t"), ("runId", "r")].map(|(key, text)| (key.into(), text.into())),
    );
    more
}

fn run(within: Value) -> Vec<Piece> {
    [events(json!([started()])), events(within), events(json!([finished(json!({}))]))].concat()
}

fn chunk(id: &str, text: &str) -> Value {
    json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "delta": text})
}

fn call(id: &str, tool: &str, arguments: &str) -> Value {
    json!({"type": "TOOL_CALL_CHUNK", "toolCallId": id, "toolCallName": tool, "delta": arguments})
}

fn answers(lines: &[Said]) -> Vec<&str> {
    let all = lines.iter().filter_map(|said| if let Said::Answer(text) = said { Some(text.trim()) } else { None });
    all.filter(|text| !text.is_empty()).collect()
}

impl Bench {
    fn url(&self) -> String {
        format!("http://{}/agent", self.script.address)
    }

    fn talk_to(&self, url: &str, text: &str) -> ConversationId {
        let Some(ChatReply::Conversation(id)) = self.order(ChatOrder::Begin(Partner::Remote(url.into()))) else {
            panic!("no id")
        };
        self.say(id, text);
        id
    }

    #[track_caller]
    fn visit(&self, runs: impl IntoIterator<Item = Vec<Piece>>, state: ChatState) -> (ConversationId, Vec<Said>) {
        self.script.then(runs);
        let id = self.talk_to(&self.url(), "Go");
        (id, self.lines(id, state))
    }

    /// The messages of the latest request.
    fn sent(&self) -> Vec<Value> {
        self.script.heard().pop().unwrap().body["messages"].as_array().unwrap().clone()
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn an_agent_on_the_official_sdk_draws_and_is_traced() {
    let Ok(python) = std::env::var("AGENT_CANVAS_TEST_PYTHON") else {
        return eprintln!(
            "SKIPPED: AGENT_CANVAS_TEST_PYTHON names no interpreter with ag-ui-protocol; scripts/test sets it"
        );
    };
    let example = std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/../../examples/agui_agent.py";
    let mut command = std::process::Command::new(python);
    let mut server =
        Server(command.args([&example, "0"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut bench = Bench::with(&format!("[agents.Counter]\nurl = '{url}'"), "");

    let id = bench.talk_to(&url, "a banana");
    let lines = bench.lines(id, Idle);
    assert_eq!(answers(&lines), ["The chart is on the canvas. You have said **2** words so far."]);
    assert!(matches!(&lines[1], Said::Thinking(text) if text.starts_with("Words and letters")));
    holds(format!("{lines:?}"), r#"name: "Plan", arguments: "{\"count\":\"done\",\"draw\":\"next\"}""#);
    assert!(tool_states(&lines).iter().all(|state| matches!(state, ToolState::Done(_))), "{lines:#?}");
    assert_eq!(bench.board("agui-counter/main").board.components[0].data["labels"], json!(["a", "n", "b"]));

    let spans = bench.spans(id);
    let path = |name: &str| {
        let first = spans.iter().find(|span| span.name == name);
        let line = std::iter::successors(first, |span| spans.iter().find(|above| Some(above.id) == span.parent));
        line.skip(1).map(|span| span.name.as_str()).collect::<Vec<_>>()
    };
    let root = "invoke_agent agui-counter";
    assert_eq!(path("execute_tool count_words"), ["invoke_agent words counter", "count", "run 1", root]);
    assert_eq!(path("reasoning"), ["plan", "run 1", root]);
    assert_eq!((path("execute_tool canvas_push"), path("message")), (vec![root], vec!["run 2", root]));
    let first = spans.iter().find(|span| span.name == "run 1").unwrap();
    assert!(
        Content(first).tools().iter().any(|tool| tool.name == "canvas_push") && Content(first).thinking().is_some()
    );

    bench.stop();
    bench.start();
    bench.say(id, "three more words");
    holds(answers(&bench.lines(id, Idle))[1], "**5** words");
    for (verdict, answer) in
        [(Verdict::Decline, "The count stays at **5**."), (Verdict::Once, "The count starts again.")]
    {
        bench.say(id, "Forget it");
        bench.decide(id, verdict);
        assert_eq!(answers(&bench.lines(id, Idle)).last(), Some(&answer));
    }
}

#[test]
fn a_stream_that_breaks_the_rules_fails_by_name() {
    let (bench, start) = (Bench::new(), json!({"type": "TEXT_MESSAGE_START", "messageId": "m"}));
    let theirs = |id: &str| json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "subagentRunId": id});
    let deep = (0..110).fold(json!(1), |inner, _| json!([inner]));
    let cases = [
        (events(json!([start])), "must begin with RUN_STARTED"),
        (run(json!([started()])), "a run is still active"),
        (run(json!([start])), "\"m\" is still open"),
        (run(json!([start, start])), "is open already"),
        (run(json!([{"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": "x"}])), "is not open"),
        (run(json!([{"type": "TEXT_MESSAGE_START", "messageId": 7}])), "TEXT_MESSAGE_START: `messageId`"),
        (run(json!([start, {"type": "TEXT_MESSAGE_END", "messageId": "m", "subagentRunId": "s"}])), "another agent's"),
        (run(json!([{"type": "TEXT_MESSAGE_CHUNK", "delta": "x"}])), "needs an id"),
        (run(json!([{"type": "TOOL_CALL_CHUNK", "toolCallId": "c"}])), "`toolCallName` is missing"),
        (run(json!([call("c", "a", ""), call("c", "b", "")])), "contradicts"),
        (run(json!([theirs("a"), theirs("b"), {"type": "TEXT_MESSAGE_CHUNK", "delta": "x"}])), "which of several"),
        (run(json!([{"type": "STEP_FINISHED", "stepName": "s"}])), "\"s\" is not open"),
        (run(json!([{"type": "SUBAGENT_STARTED", "subagentRunId": "s", "name": "n"}])), "\"s\" is still open"),
        (run(json!([{"type": "STATE_DELTA", "delta": [{"op": "swap"}]}])), "STATE_DELTA"),
        (run(json!([{"type": "STATE_SNAPSHOT", "snapshot": deep}])), "nests more than"),
        ([run(json!([])), events(json!([start]))].concat(), "after RUN_FINISHED"),
        (
            [run(json!([])), events(json!([{"type": "RUN_ERROR", "message": "late", "code": "E1"}]))].concat(),
            "the agent failed: late (E1)",
        ),
        (vec![Piece::Text("data: {\n\n".into())], "not JSON"),
        (vec![Piece::Text(format!("data: {}", "x".repeat(17 << 20)))], "larger than 16 MB"),
        (status(401, "Who are you?"), "401 Unauthorized: Who are you?. Give its `url` and `key_env`"),
    ];
    for (pieces, why) in cases {
        holds(last_note(&bench.visit([pieces], Interrupted).1), why);
    }
    let begin = |url: &str| bench.command(Command::Chat(ChatOrder::Begin(Partner::Remote(url.into())))).unwrap_err();
    lacks(begin("http://me:hunter2@127.0.0.1/agent"), "hunter2");
    holds(begin("agent.py"), "looks like http://");
}

#[test]
fn what_is_unknown_retired_or_does_not_apply_is_survived() {
    let bench = Bench::new();
    let doubling: Vec<_> = (0..60).map(|n| json!({"op": "copy", "from": "", "path": format!("/{n}")})).collect();
    let within = json!([
        {"type": "STATE_SNAPSHOT", "snapshot": {"kept": null, "text": "x".repeat(100_000)}},
        {"type": "STATE_DELTA", "delta": [{"op": "remove", "path": "/text"}, {"op": "remove", "path": "/absent"}]},
        {"type": "STATE_DELTA", "delta": doubling},
        {"type": "THINKING_START"}, {"type": "THINKING_TEXT_MESSAGE_START"},
        {"type": "THINKING_TEXT_MESSAGE_CONTENT", "delta": "Hm"}, {"type": "THINKING_TEXT_MESSAGE_END"}, {"type": "THINKING_END"},
        {"type": "ACTIVITY_SNAPSHOT", "messageId": "a", "activityType": "Plan", "content": {"n": 1}},
        {"type": "ACTIVITY_SNAPSHOT", "messageId": "a", "activityType": "Plan", "content": {"n": 2}, "replace": false},
        chunk("m", "Gr"), {"type": "TELEPATHY", "subagentRunId": 1}, {"type": "RAW", "event": 1},
        {"type": "TEXT_MESSAGE_CHUNK", "delta": "üße", "metadata": {"k": 1}, "novel": true},
        {"type": "REASONING_ENCRYPTED_VALUE", "subtype": "message", "entityId": "m", "encryptedValue": "SEAL"},
        {"type": "CUSTOM", "name": "ping", "value": null},
    ]);
    let text = |piece| if let Piece::Text(text) = piece { text } else { String::new() };
    let saved = run(within).into_iter().map(text).collect::<Vec<_>>().join(": alive\nevent: x\n").replace('\n', "\r\n");
    let (id, lines) = bench.visit([vec![Piece::Text(format!("\u{feff}{saved}"))], run(json!([]))], Idle);
    assert_eq!(answers(&lines), ["Grüße"]);
    let all = format!("{lines:?}");
    ["Thinking(\"Hm\")", "/absent", "adds too much", "TELEPATHY is no event", r#"{\"n\":1}"#]
        .into_iter()
        .for_each(|part| holds(&all, part));

    bench.say(id, "More");
    bench.lines(id, Idle);
    let (first, second, sent) = (bench.request(0), bench.request(1), bench.sent());
    assert!(first["threadId"] == second["threadId"] && first["runId"] != second["runId"]);
    assert_eq!(second["state"], json!({"kept": null, "text": "x".repeat(100_000)}));
    assert_eq!(
        Value::from_iter(sent.iter().map(|one| one["role"].clone())),
        json!(["user", "reasoning", "assistant", "user"])
    );
    assert_eq!(
        sent[2],
        json!({"id": "m", "role": "assistant", "content": "Grüße", "encryptedValue": "SEAL", "metadata": {"k": 1}})
    );
}

#[test]
fn a_broken_or_stopped_stream_loses_nothing_and_is_retried() {
    let bench = Bench::new();
    let cut_off = events(json!([started(), chunk("m", "Half"), call("c", "canvas_push", "{\"ty")]));
    let (id, lines) = bench.visit([[cut_off, vec![Piece::Break]].concat()], Interrupted);
    holds(last_note(&lines), "broke off");
    assert_eq!(answers(&lines), ["Half"]);

    bench.script.then([
        [events(json!([started(), chunk("n", "More")])), vec![Piece::Stall]].concat(),
        run(json!([chunk("o", "All")])),
    ]);
    bench.order(ChatOrder::Retry(id));
    until(|| (answers(&bench.read(id).0).len() == 2).then_some(()));
    bench.order(ChatOrder::Stop(Some(id)));
    bench.lines(id, Interrupted);
    until(|| (bench.script.hung_up() == 1).then_some(()));
    bench.order(ChatOrder::Retry(id));
    assert_eq!(answers(&bench.lines(id, Idle)), ["Half", "More", "All"]);
    assert_eq!(Value::from_iter(bench.sent().iter().map(|one| one["content"].clone())), json!(["Go", "Half", "More"]));
}

#[test]
fn every_call_is_answered_and_runs_are_bounded() {
    let bench = Bench::new();
    let settings = "tools = ['list_canvases', 'canvas_push']\nkey_env = 'AGUI_TEST_TOKEN'\n[budget]\nrounds = 2";
    bench.set_up(&format!("[agents.a]\nurl = '{}'\n{settings}", bench.url()), "");
    bench.order(ChatOrder::Lend(Secrets([("AGUI_TEST_TOKEN".into(), "token-5f2c9d71".into())].into())));
    let calls = [("c1", "list_canvases", ""), ("c2", "canvas_push", "{oops"), ("c3", "clear_canvas", "{}")];
    let first = calls.map(|(id, tool, arguments)| call(id, tool, arguments));
    let second = json!([chunk("m", "I have token-5f2c9d71"), call("c4", "list_canvases", "{}")]);
    let (_, lines) = bench.visit([run(json!(first)), run(second)], Interrupted);
    holds(last_note(&lines), "limit of 2 runs");
    assert_eq!(answers(&lines), ["I have [AGUI_TEST_TOKEN]"]);
    holds(&bench.script.heard()[0].head, "authorization: Bearer token-5f2c9d71");
    assert_eq!(bench.request(0)["tools"].as_array().unwrap().len(), 2);
    let sent = bench.sent();
    let results: Vec<_> = sent[1..]
        .chunks(2)
        .inspect(|pair| assert_eq!(pair[0]["toolCalls"][0]["id"], pair[1]["toolCallId"]))
        .map(|pair| &pair[1])
        .collect();
    holds(results[0]["content"].as_str().unwrap(), "\"canvases\":[]");
    assert_eq!(results[0].get("error"), None);
    holds(&results[1]["error"], "not JSON");
    holds(&results[2]["error"], "not run");
}

#[test]
fn a_person_s_worlds_are_withheld_unless_the_settings_offer_them() {
    let bench = Bench::new();
    bench.visit([run(json!([chunk("m", "Hello")]))], Idle);
    let offered = bench.request(0)["tools"].as_array().unwrap().clone();
    let is_offered = |name: &str| offered.iter().any(|tool| tool["name"] == name);
    assert!(is_offered("canvas_push"));
    assert!(!["view_screenshot", "world_query", "graph_run"].into_iter().any(is_offered));
}

#[test]
fn a_snapshot_restates_the_messages_and_usage_is_priced() {
    let bench = Bench::new();
    let messages = json!([
        {"id": "u", "role": "user", "content": "Go"},
        {"id": "other", "role": "assistant", "content": "Streamed", "toolCalls": [{"id": "c", "type": "function", "function": {"name": "search", "arguments": "{}"}}]},
        {"id": "t", "role": "tool", "toolCallId": "c", "content": [{"type": "text", "text": "Found"}]},
        {"id": "n", "role": "assistant", "content": "Only stated"},
    ]);
    let usage = json!([{"provider": "openai", "model": "gpt-4o", "inputTokens": 1000, "outputTokens": 100}, {"model": "own", "inputTokens": 5, "outputTokens": 1}]);
    let first = json!([started(), chunk("m", "Streamed"), call("c", "search", "{}"), {"type": "MESSAGES_SNAPSHOT", "messages": messages}, finished(json!({"usage": usage}))]);
    let cancelled =
        json!([started(), call("d", "list_canvases", ""), finished(json!({"outcome": {"type": "cancelled"}}))]);
    let (id, lines) = bench.visit([events(first), events(cancelled)], Idle);
    assert_eq!(
        (answers(&lines), tool_states(&lines)),
        (vec!["Streamed", "Only stated"], vec![ToolState::Done("Found".into())])
    );
    let spending = bench.read(id).1.spending;
    assert!(spending.tokens.total() == 1106 && spending.dollars > 0.0 && spending.unpriced == 1, "{spending:?}");
    assert_eq!(
        bench.spans(id).iter().filter_map(|span| Facts::of(span).tokens).map(|tokens| tokens.total()).sum::<u64>(),
        1106
    );

    bench.say(id, "Again");
    assert_eq!(last_note(&bench.lines(id, Idle)), "The agent stopped its run.");
    assert_eq!((&bench.sent()[..4], bench.script.heard().len()), (&messages.as_array().unwrap()[..], 2));
}

#[test]
fn every_interrupt_is_answered_or_abandoned() {
    let bench = Bench::new();
    let count = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    let asking = |interrupts: Value| finished(json!({"outcome": {"type": "interrupt", "interrupts": interrupts}}));
    let interrupts = json!([
        {"id": "a", "reason": "tool_call", "toolCallId": "c"},
        {"id": "b", "reason": "input_required", "message": "How many?", "responseSchema": count},
        {"id": "c", "reason": "input_required", "message": "Too late?", "expiresAt": "2001-01-01T00:00:00Z"},
    ]);
    let result = json!({"type": "TOOL_CALL_RESULT", "messageId": "t", "toolCallId": "c", "content": "Paid"});
    let again = json!([started(), result, asking(json!([{"id": "d", "reason": "confirmation"}]))]);
    let (id, lines) = bench.visit(
        [
            events(json!([started(), call("c", "pay", "{\"sum\":5}"), asking(interrupts)])),
            events(again),
            run(json!([])),
        ],
        Blocked,
    );
    assert_eq!(
        lines.last(),
        Some(&Said::Tool { name: "pay".into(), arguments: "{\"sum\":5}".into(), state: ToolState::Asking })
    );
    bench.decide(id, Verdict::Once);
    assert_eq!(answers(&bench.lines(id, Idle)), ["How many?"]);
    bench.say(id, "3");
    bench.lines(id, Idle);
    bench.say(id, "No");
    bench.lines(id, Blocked);
    let resolved = |id, payload| json!({"interruptId": id, "status": "resolved", "payload": payload});
    let cancelled = |id| json!({"interruptId": id, "status": "cancelled"});
    assert_eq!(
        bench.request(1)["resume"],
        json!([resolved("a", json!({"approved": true})), resolved("b", json!({"count": 3})), cancelled("c")])
    );
    assert_eq!(bench.sent().len(), 2);

    bench.order(ChatOrder::Stop(Some(id)));
    bench.lines(id, Interrupted);
    bench.say(id, "Something else");
    bench.lines(id, Idle);
    assert_eq!(
        (&bench.request(2)["resume"], &bench.sent()[3]["content"]),
        (&json!([cancelled("d")]), &json!("Something else"))
    );
}
