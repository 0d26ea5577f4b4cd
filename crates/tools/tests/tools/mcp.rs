use super::*;

fn open(bench: &Bench) -> Stream {
    let options = bench.options("a");
    Stream::to(|input, output| canvas_tools::serve_mcp_on(options, input, output))
}

fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn initialize(mcp: &mut Stream, version: &str) -> Value {
    let params = json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let result = mcp.ask(request(0, "initialize", params))["result"].take();
    mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    result
}

fn session(bench: &Bench) -> Stream {
    let mut mcp = open(bench);
    initialize(&mut mcp, "2025-11-25");
    mcp
}

fn call(id: u64, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

fn content(response: &Value) -> &Value {
    &response["result"]["structuredContent"]
}

#[test]
fn clients_with_initialize_are_served() {
    let bench = Bench::new();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut mcp = open(&bench);
        let info = initialize(&mut mcp, version);
        assert_eq!(info["protocolVersion"], version);
        let essentials: String = info["instructions"].as_str().unwrap().chars().take(2000).collect();
        mentions(essentials, &["view_screenshot", "clear_canvas", bench.home.workspace("a").to_str().unwrap()]);
        mentions(&info["instructions"], &["ck-card", "status-board", "```kpi"]);
        assert_eq!(mcp.ask(request(1, "tools/list", json!({})))["result"], canvas_tools::list());

        let pushed = mcp.ask(call(2, "canvas_push", metric("m", 1)));
        has(content(&pushed), json!({"component_id": "m"}));
        assert_eq!(pushed["result"]["content"][0]["text"], content(&pushed).to_string());
        let failed = mcp.ask(call(3, "canvas_push", json!({})));
        has(&failed["result"], json!({"isError": true}));
        mentions(&failed["result"]["content"][0]["text"], &["`type`"]);
        has(&mcp.ask(call(4, "no_such_tool", json!({})))["error"], json!({"code": -32602}));
        has(&mcp.ask(request(5, "tools/call", json!({"name": "list_canvases"})))["result"], json!({"isError": false}));
        assert!(mcp.finish().is_empty());
    }
    assert!(open(&bench).finish().is_empty());
}

#[test]
fn clients_without_initialize_are_served() {
    let bench = Bench::new();
    let stateless = |mut request: Value, version: &str| {
        request["params"]["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
        request
    };
    let mut mcp = open(&bench);
    let found = mcp.ask(stateless(request(1, "server/discover", json!({})), "2026-07-28"));
    mentions(&found["result"], &["2026-07-28", "canvas_push"]);
    for id in [2, 4] {
        let refused = mcp.ask(stateless(call(id, "canvas_push", metric("no", 1)), "2099-01-01"));
        has(&refused["error"], json!({"code": -32022}));
        let pushed = mcp.ask(stateless(call(id + 1, "canvas_push", metric("m", 1)), "2026-07-28"));
        has(&pushed["result"], json!({"resultType": "complete", "isError": false}));
    }
    let listed = mcp.ask(stateless(request(6, "tools/list", json!({})), "2026-07-28"));
    assert!(listed["result"]["ttlMs"].is_number() && listed["result"]["tools"].is_array());
    assert_eq!(bench.agent("a").blocks("main"), json!([metric("m", 1)]));
}

#[test]
fn pipelined_writes_are_applied_in_order_and_all_answered_after_the_input_ends() {
    let bench = Bench::new();
    let mut mcp = session(&bench);
    mcp.send(call(1, "canvas_events", json!({"wait_seconds": 3600})));
    mcp.send(call(2, "canvas_push", json!({"id": "l", "type": "log", "entries": []})));
    let lines: Vec<_> = (3..1500).map(|id| id.to_string()).collect();
    for (id, line) in (3..).zip(&lines) {
        mcp.send(call(id, "canvas_update", json!({"component_id": "l", "append": [line]})));
    }
    let responses = mcp.finish();
    assert_eq!(responses.len(), 1499);
    assert!(responses.iter().all(|response| response["result"]["isError"] == false));
    assert_eq!(bench.agent("a").blocks("main")[0]["data"]["entries"], json!(lines));
}

#[test]
fn a_bad_line_gets_an_error_and_the_stream_goes_on() {
    let bench = Bench::new();
    let mut mcp = open(&bench);
    let deep = format!(r#"{{"params":{}{},"id":7,"method":"ping"}}"#, "[".repeat(9999), "]".repeat(9999));
    let long = format!(r#"{{"params":"{}","id":8}}"#, "x".repeat(canvas_tools::LINE_BYTES));
    let cases: [(&[u8], Value, i32); 8] = [
        (long.as_bytes(), 8.into(), -32700),
        (b"{oops", Value::Null, -32700),
        (b"{\"id\":6,\"method\":\"\xff\"}", 6.into(), -32700),
        (deep.as_bytes(), 7.into(), -32700),
        (b"[]", Value::Null, -32600),
        (b"3", Value::Null, -32600),
        (br#"{"jsonrpc":"2.0","id":9}"#, 9.into(), -32600),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, Value::Null, -32600),
    ];
    for first in [0, 1] {
        for (line, id, code) in &cases[first..] {
            mcp.write(line);
            mcp.write(b"\r\n\n{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n");
            let response = mcp.receive();
            assert_eq!((response.get("id"), &response["error"]["code"]), (Some(id), &json!(code)), "{response}");
        }
        if first == 0 {
            initialize(&mut mcp, "2025-06-18");
        }
    }
    has(&mcp.ask(request(1, "tools/call", json!({"arguments": {}})))["error"], json!({"code": -32602}));
    has(content(&mcp.ask(call(2, "canvas_push", metric("m", 1)))), json!({"component_id": "m"}));
}

#[test]
fn waits_and_screenshots_block_nothing_and_a_cancelled_wait_loses_no_event() {
    let bench = Bench::new();
    bench.set_program("exec sleep 200");
    let mut mcp = session(&bench);
    mcp.ask(call(1, "canvas_push", metric("m", 1)));
    mcp.send(call(2, "view_screenshot", json!({})));
    mcp.send(call(3, "canvas_prompt", json!({"prompt_id": "q", "question": "Name?", "wait_seconds": 3600})));
    mcp.send(call(4, "canvas_events", json!({"wait_seconds": 3600})));
    for id in [3, 4] {
        mcp.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}));
    }
    has(&mcp.ask(call(5, "canvas_push", metric("m", 2))), json!({"id": 5}));
    person::photograph(&bench);
    has(&mcp.receive()["result"]["content"][1], json!({"type": "image", "mimeType": "image/png", "data": "cG5n"}));

    bench.answer("a/main", "q", "x".into());
    has(&content(&mcp.ask(call(6, "canvas_events", json!({"wait_seconds": 100}))))["events"][0], json!({"value": "x"}));
    assert!(mcp.finish().is_empty());
    assert_eq!(bench.agent("a").events(), json!([]));
}
