use canvas_model::Item;

use super::*;

pub fn open(bench: &Bench, canvas: Option<&str>) -> Stream {
    let (options, canvas) = (bench.options("a"), canvas.map(Into::into));
    Stream::to(|input, output| canvas_tools::serve_pipe_on(options, canvas, input, output))
}

#[test]
fn each_line_gets_one_reply_in_order() {
    let bench = Bench::new();
    bench.agent("a").ok("set_canvas", json!({"canvas_id": "open", "blocks": []}));
    let (_window, mut pipe) = (bench.window(Some("a/open"), false), open(&bench, None));
    pipe.write(b"\xef\xbb\xbf{\"action\":\"sync\"}\r\n\r\n{\"_rid\":3,oops\n\xff\n7\n");
    let first = json!({"id": "m", "type": "metric", "data": {"value": 1, "unit": "s"}});
    let lines = [
        json!({"action": "set", "content": [first, metric("n", 2)], "_rid": "r"}),
        json!({"action": "append", "content": [metric("o", 3)]}),
        json!({"action": "remove", "id": "n"}),
        json!({"action": "update", "id": "m", "data": {"value": 4}}),
        json!({"action": "update", "id": "gone", "data": {}, "_rid": 5}),
        json!({"action": "dance"}),
        json!({"action": "prompt", "promptId": "q", "question": "Old?", "options": ["A"]}),
        json!({"action": "prompt", "promptId": "q", "type": "radio", "question": "New?", "options": ["A"]}),
    ];
    lines.into_iter().for_each(|line| pipe.send(line));
    pipe.write(br#"{"action":"sync"}"#);

    let replies = pipe.finish();
    let actions: Vec<_> = replies.iter().map(|reply| reply["action"].as_str().unwrap()).collect();
    assert_eq!(actions.join(" "), "state error error error ack ack ack ack error error ack ack state");
    has(&replies[0], json!({"blocks": [], "prompts": []}));
    has(&replies[1], json!({"line": 3, "_rid": 3}));
    has(&replies[4], json!({"of": "set", "_rid": "r", "canvas_id": "main", "visible_to_requester": true}));
    has(&replies[8], json!({"line": 10, "_rid": 5}));
    mentions(replies[8]["error"].as_str().unwrap(), &["\"gone\"", r#"{"action":"update""#]);
    has(&replies[11], json!({"promptId": "q"}));
    let prompts = json!([{"promptId": "q", "type": "radio", "question": "New?", "options": ["A"]}]);
    has(&replies[12], json!({"blocks": [metric("m", 4), metric("o", 3)], "prompts": prompts}));
}

#[test]
fn deeds_are_written_as_they_come_but_not_an_old_close() {
    let bench = Bench::new();
    let agent = bench.agent("a");
    for canvas in ["p", "other"] {
        agent.ok("set_canvas", json!({"canvas_id": canvas, "blocks": []}));
    }
    bench.client().call(Step::Delete(Item::Board("a/p".into())).into()).unwrap();
    let_the_clock_tick();

    let (window, mut pipe) = (bench.window(None, false), open(&bench, Some("p")));
    has(
        &pipe.ask(json!({"action": "prompt", "promptId": "q", "question": "?", "options": ["A"]})),
        json!({"action": "ack"}),
    );
    bench.tell("a/other", person::click(person::tiers()[0].clone()));
    bench.answer("a/p", "q", "A".into());
    has(&pipe.receive(), json!({"action": "respond", "promptId": "q", "value": "A"}));
    person::tiers().into_iter().for_each(|dispatch| bench.tell("a/p", person::click(dispatch)));
    has(&pipe.receive(), json!({"action": "dispatch", "_tool": "read", "_rid": "r", "path": "a.rs", "_tier": null}));
    has(&pipe.receive(), json!({"_tier": "orchestrator", "_scope": "Review", "_tools": ["grep"]}));
    has(&pipe.receive(), json!({"_tier": "agent", "_assignment": "Refactor", "context": {"files": ["a.rs"]}}));
    drop(window);
    has(&pipe.receive(), json!({"action": "close", "wmClose": true}));
    assert!(pipe.finish().is_empty());

    let left = agent.events();
    assert!(left[0]["canvas_id"] == "other" && left[1].is_null(), "{left}");
}

#[test]
fn a_panel_is_a_board_of_its_own() {
    let bench = Bench::new();
    let (agent, mut pipe) = (bench.agent("a"), open(&bench, None));
    let refused = pipe.ask(json!({"type": "add_panel", "id": "side", "title": "Side", "path": "Panel.qml"}));
    mentions(&refused["error"], &["path", "QML", "content"]);
    let added = pipe.ask(json!({"type": "add_panel", "id": "side", "title": "Side", "components": [metric("m", 1)]}));
    has(&added, json!({"action": "ack", "canvas_id": "side"}));
    pipe.ask(json!({"action": "update", "canvas_id": "side", "id": "m", "data": {"value": 2}}));
    has(&agent.ok("get_canvas", json!({"canvas_id": "side"})), json!({"title": "Side", "blocks": [metric("m", 2)]}));
    bench.tell("a/side", person::click(person::tiers()[2].clone()));
    has(&pipe.receive(), json!({"canvas_id": "side", "_tier": "agent"}));
    has(&pipe.ask(json!({"action": "remove_panel", "id": "side"})), json!({"existed": true}));
    has(&agent.ok("list_canvases", json!({})), json!({"canvases": []}));
    assert!(pipe.finish().is_empty());
}
