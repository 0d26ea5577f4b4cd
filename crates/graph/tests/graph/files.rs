use super::*;

const VERSION_1: &str = include_str!("../released/1.json");

#[test]
fn a_file_is_written_back_as_it_was() {
    let graph = Graph::parse(VERSION_1).unwrap();
    let written = |text: &str| serde_json::from_str::<Json>(text).unwrap().to_string();
    assert_eq!(written(&graph.to_text()), written(VERSION_1));
    assert_eq!(
        (graph.step_budget, graph.hooks[0].timeout_ms, graph.containers[0].states[0].1.reducer),
        (1000, 1000, Reducer::Counter)
    );
    assert_eq!(result(&run(&graph).1, "sum"), 5);

    let moved = edited(&graph, json!({"op": "move", "id": "two", "position": {"x": 7, "y": 20}}));
    assert_eq!(written(&moved.to_text()), written(&VERSION_1.replace(r#""x": 10.5"#, r#""x": 7"#)));
    assert_eq!(Graph::parse(r#"{"nodes": []}"#).unwrap().to_json(), json!({"nodes": [], "agent_canvas_version": 1}));
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let windows = format!("\u{feff}\r\n{}\r\n", VERSION_1.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &wide] {
        assert_eq!(Graph::parse(bytes), Graph::parse(VERSION_1));
    }
}

#[test]
fn whole_numbers_may_have_a_point() {
    let mut json = counting(3, json!({"next": ["add", {"offset": 2.0}]}), "").to_json();
    json["step_budget"] = 4.0.into();
    assert_eq!(result(&run(&Graph::from_json(&json).unwrap()).1, "x"), 8);
}

#[test]
fn an_error_names_the_place_and_the_cause() {
    let node = |fields: &str| format!("{{\"nodes\": [\n{{\"id\": \"a\", \"type\": \"t\"}},\n{{{fields}}}]}}");
    let nested = |depth| {
        (0..depth).fold("{\"nodes\": []}".to_owned(), |inner, _| {
            node(&format!(r#""id": "c", "type": "c", "subgraph": {inner}"#))
        })
    };
    let cases = [
        (
            node(r#""id": "b", "type": 5"#),
            "line 3, column 21, at nodes[1].type: invalid type: integer `5`, expected a string",
        ),
        (node(r#""id": "b""#), "at nodes[1]: \"type\" is missing"),
        (node(r#""id": "b", "config": {"a": }"#), "line 3, column 29, at nodes[1].config.a: expected value"),
        (
            node(r#""id": "b", "type": "t", "position": {"x": 1e30, "y": 0}"#),
            "at nodes[1].position: a position must be within",
        ),
        (r#"{"nodes": 3, "agent_canvas_version": 2}"#.into(), "has version 2, and this program reads up to 1"),
        (node(r#""id": "b", "config": {"a\nb": }"#), "at nodes[1].config.a\u{fffd}b: expected value"),
        (r#"{"episodes": []}"#.into(), "this is not a graph"),
        (String::new(), "line 1, column 1: EOF"),
        (nested(limits::DEPTH + 1), "nested at most 32 deep"),
        ("[".repeat(1_000_000), "nested too deeply"),
        (" ".repeat(limits::FILE_BYTES + 1), "at most 32 MB"),
        (json!({"nodes": vec![json!({"id": "a", "type": "t"}); limits::NODES + 1]}).to_string(), "at most 20000 nodes"),
    ];
    for (text, cause) in cases {
        let error = Graph::parse(&text).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains('\n'), "{error}");
    }
    assert_eq!(
        Graph::parse(b"{\n\"name\": \"caf\xe9\"}").unwrap_err().to_string(),
        "line 2, column 13: the text is not UTF-8"
    );
}

#[test]
fn the_longest_chain_is_checked_arranged_and_run() {
    let nodes =
        (0..limits::NODES).map(|at| (format!("n{at}"), json!([if at == 0 { "const" } else { "add" }, {"offset": 1}])));
    let wires: String = (1..limits::NODES).map(|at| format!("n{}>n{at} ", at - 1)).collect();
    let mut executor = executor(&edited(&graph(Json::Object(nodes.collect()), &wires), json!({"op": "layout"})));
    assert_eq!(
        (executor.play(&mut ()), executor.outcome().firings),
        (Progress::Ended(Status::Done), limits::NODES as u64)
    );
}
