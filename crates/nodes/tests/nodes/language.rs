//! Prompts and parsers, and models on a scripted local server.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use canvas_graph::Graph;
use canvas_model::{LayerData, attribute};
use canvas_nodes::{Host, Place};
use serde_json::{Value, json};

use crate::{
    houses::{room, scene, start},
    playing::{Run, example, fire, graph, place, play, repeating},
};

/// An OpenAI-compatible server, and a home that names it.
struct Scripted {
    home: tempfile::TempDir,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Scripted {
    /// `reply` answers the text of the last message, or else the request is refused.
    fn start(takes_images: bool, reply: impl Fn(&str) -> Option<String> + Send + 'static) -> Self {
        let (listener, home) = (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
        let address = listener.local_addr().unwrap();
        let model = format!("model = 'tiny'\nbase_url = 'http://{address}/v1'\nimages = {takes_images}");
        std::fs::write(home.path().join("assistant.toml"), format!("version = 1\n[models.local]\n{model}")).unwrap();
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let heard = requests.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let mut input = BufReader::new(&socket);
                let head = (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let length = head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.last().unwrap()];
                input.read_exact(&mut body).unwrap();
                let request: Value = serde_json::from_slice(&body).unwrap();
                let answer = reply(&last_words(&request)).map_or_else(refusal, |text| stream(&text));
                heard.lock().unwrap().push(request);
                _ = (&socket).write_all(answer.as_bytes());
            }
        });
        Self { home, requests }
    }

    fn place(&self, episode: Value) -> Place {
        Place { home: self.home.path().into(), ..place(episode) }
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

fn last_words(request: &Value) -> String {
    let content = &request["messages"].as_array().unwrap().last().unwrap()["content"];
    content.as_str().or(content[0]["text"].as_str()).unwrap_or_default().into()
}

fn refusal() -> String {
    "HTTP/1.1 401 Unauthorized\r\nConnection: close\r\n\r\n{\"error\": \"no such key\"}".into()
}

fn stream(text: &str) -> String {
    let events = [
        json!({"choices": [{"delta": {"reasoning_content": "Let me see."}}]}),
        json!({"choices": [{"delta": {"content": text}}]}),
        json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": {"prompt_tokens": 120, "completion_tokens": 9}}),
    ];
    let events = events.map(|event| format!("data: {event}\n\n")).concat();
    format!("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n{events}data: [DONE]\n\n")
}

/// It goes by the prompt's words alone.
fn steer(prompt: &str) -> Option<String> {
    let words: Vec<_> = prompt.split([' ', '°']).collect();
    let (metres, degrees) = (words[3].parse::<f64>().ok()?, words[6].parse::<f64>().unwrap_or_default());
    let action = match words[10] {
        _ if metres < 0.2 => "stop",
        _ if degrees <= 6.0 => "move forward",
        "left." => "turn left",
        _ => "turn right",
    };
    Some(format!("I should not stop or look up by mistake.\n**Action:** {action}"))
}

#[test]
fn the_language_navigator_reaches_a_goal_on_what_it_is_told() {
    let server = Scripted::start(true, steer);
    let simulator = start(&scene(&room(2.6)), [6.0, 0.0, 4.0], 0.0, [4.0, 0.0, 2.0]);
    let run = Run::new(&example("language"), Host::new(server.place(json!({}))).playing(simulator)).finish();
    assert_eq!(run.metric("success"), 1.0);
    run.assert_board_is_fed();

    let requests = server.requests();
    assert_eq!(requests.len() as f64, run.metric("steps"));
    let first =
        "The goal is 2.83 m away, 45° to your left. Open floor: 4.0 m ahead, 4.5 m to your left, 3.7 m to your right.";
    assert!(last_words(&requests[0]).starts_with(first), "{}", last_words(&requests[0]));
    assert!(last_words(&requests[2]).contains("Step 0: turn_left\nStep 1: turn_left\n\n"));
    assert!(last_words(&requests[12]).contains("(...4 earlier steps omitted)\nStep 4: "));
    let (system, picture) =
        (&requests[0]["messages"][0], &requests[0]["messages"][1]["content"][1]["image_url"]["url"]);
    assert!(system["content"].as_str().unwrap().starts_with("You steer") && requests[0]["temperature"] == 0.0);
    assert!(picture.as_str().unwrap().starts_with("data:image/jpeg;base64,/9j/"));

    let span = &run.heard.spans[0];
    assert_eq!((span.name.as_str(), run.heard.spans.len()), ("chat tiny", requests.len()));
    assert_eq!(span.attributes[attribute::IMAGES], json!(["agent/camera/rgb"]));
    assert_eq!(span.attributes["gen_ai.usage.input_tokens"], 120);
    let said = ["gen_ai.input.messages", "gen_ai.output.messages"].map(|key| span.attributes[key].to_string());
    assert!(said[0].contains("45° to your left") && said[1].contains("Let me see.") && said[1].contains("turn left"));
}

#[test]
fn an_image_that_is_not_the_present_frame_is_recorded_for_its_span() {
    let server = Scripted::start(true, |_| Some("ok".into()));
    let nodes = json!({"past": ["recent", {"count": 2}], "names": ["constant", {"value": ["before", "now"]}], "model": ["llmCall", {"template": "Step {step}, heading {heading}", "ports": [{"name": "rgb", "wire_type": "LIST[IMAGE]", "required": true}]}]});
    let wires = "observe.rgb>past.value past.values>model.rgb observe.pose>model.pose loop.step>names.when names.value>model.image_labels";
    let run = play(&repeating(json!("turn_left"), nodes, wires), server.place(json!({"width": 8, "step_limit": 2})));
    run.outcome();
    assert_eq!(last_words(&server.requests()[1]), "Image 1: before\nImage 2: now\nStep 1, heading 10.0");
    assert_eq!(run.heard.spans[1].attributes[attribute::IMAGES], json!(["shown/1", "agent/camera/rgb"]));
    assert!(
        matches!(run.layer("shown/1")[..], [shown @ LayerData::Image(_)] if shown == run.layer("agent/camera/rgb")[0])
    );
}

#[test]
fn a_conversation_and_a_reply_are_kept_in_granted_state() {
    let server = Scripted::start(false, |asked| Some(format!("Heard {asked} END and more")));
    let ask = |template| json!(["llmCall", {"template": template, "mode": "conversation", "stop": [" END"], "write_to_state": "last", "temperature": "", "max_tokens": "64"}]);
    let mut file = graph(json!({"a": ask("one"), "b": ask("two, {last}, {absent}")}), "a.response>b.after").to_json();
    file["containers"] =
        json!([{"id": "graph_state", "states": {"messages": {"type": "accumulator"}, "last": {"type": "lastWrite"}}}]);
    file["access_grants"] = ["a", "b"].map(|id| json!({"id": id, "node_id": id, "container_id": "graph_state"})).into();
    play(&Graph::from_json(&file).unwrap(), server.place(json!({}))).outcome();
    let second = &server.requests()[1];
    let said: Vec<_> = second["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} {}", one["role"], one["content"]))
        .collect();
    assert_eq!(said, [r#""user" "one""#, r#""assistant" "Heard one""#, r#""user" "two, Heard one, (no absent)""#]);
    assert_eq!((&second["max_tokens"], second.get("temperature")), (&json!(64), None));

    let several = play(&graph(json!({"it": ["llmCall", {"template": "x", "n": 3}]}), ""), server.place(json!({})));
    assert_eq!((several.only("responses").as_array().unwrap().len(), several.heard.spans.len()), (3, 3));
}

#[test]
fn a_run_makes_no_more_calls_than_its_place_allows() {
    let server = Scripted::start(false, |_| Some("yes".into()));
    let place = Place { model_calls: Some(2), ..server.place(json!({})) };
    let run = play(&graph(json!({"it": ["llmCall", {"template": "x", "n": 3}]}), ""), place);
    assert!(run.failure().contains("the 2 model calls") && run.heard.spans.len() == 2);
}

#[test]
fn a_call_that_cannot_be_made_fails_its_node_with_the_cause() {
    let (server, empty) = (Scripted::start(false, |_| None), tempfile::tempdir().unwrap());
    let ask = |settings, place| play(&graph(json!({"it": ["llmCall", settings]}), ""), place);
    let refused = ask(json!({"template": "x"}), server.place(json!({})));
    assert!(refused.failure().contains("401 Unauthorized: no such key") && refused.heard.spans[0].error.is_some());
    assert!(ask(json!({}), server.place(json!({}))).failure().contains("nothing to ask"));
    assert!(ask(json!({"profile": "gpt-9"}), server.place(json!({}))).failure().contains("gpt-9"));
    assert!(
        ask(json!({}), Place { home: empty.path().into(), ..Default::default() })
            .failure()
            .contains("No model is set up")
    );
    assert!(play(&example("language"), server.place(json!({"width": 8}))).failure().contains("`images = true`"));
}

#[test]
fn a_template_is_filled_once_and_leaves_json_alone() {
    let template = r#"{step}: {a}; {b}; {{a}} {"k": {"n": 1}}"#;
    let run = fire("promptTemplate", json!({"template": template}), json!({"a": "{b}", "b": ["x", "y"]}));
    assert_eq!(run.only("text"), "0: {b}; x\ny; {a} {\"k\": {\"n\": 1}}");
}

#[test]
fn text_is_parsed_by_choice_pattern_or_field() {
    let cases = [
        (json!({}), "I could stop.\r\nGo left\r\n", json!(["LEFT", 2, "I could stop.\r\nGo"])),
        (json!({"scan": "full_text"}), "I could stop.\nGo left", json!(["STOP", 0, "I could .\nGo left"])),
        (json!({"default": "FORWARD"}), "İ é", json!(["FORWARD", 1, "İ é"])),
        (json!({}), "hm", json!(["", -1, "hm"])),
        (json!({"mode": "regex", "pattern": r"answer:\s*(.+)"}), "So. Answer: B\nsure", json!(["B\nsure", -1, "So."])),
        (json!({"mode": "regex", "pattern": r"\d+"}), "a 12", json!(["12", -1, "a"])),
        (
            json!({"mode": "json_field", "json_key": "a.b"}),
            r#"{x} {"a": {"b": 2}} }"#,
            json!(["2", -1, r#"{x} {"a": {"b": 2}} }"#]),
        ),
        (json!({"mode": "json_field", "json_key": "a", "default": "no"}), "{", json!(["no", -1, "{"])),
    ];
    for (settings, text, expected) in cases {
        let run = fire("textParse", settings, json!({"text": text}));
        assert_eq!(json!(["value", "index", "rest"].map(|port| run.only(port))), expected);
    }
    let failure = fire("textParse", json!({"mode": "regex", "pattern": "(a"}), json!({"text": ""})).failure();
    assert_eq!(failure, "it: setting pattern: error: unclosed group");
}

#[test]
fn an_action_is_read_from_a_reply() {
    let cases = [
        ("Left is blocked, so I go FORWARD.", "move_forward"),
        ("Action: turn-right, since left is a wall", "turn_right"),
        (r#"{"action": "look_down", "why": "I cannot stop"}"#, "look_down"),
        ("Action: stop?\nNo. Action = Turn Left", "turn_left"),
    ];
    for (text, action) in cases {
        assert_eq!(fire("parseAction", json!({"otherwise": ""}), json!({"text": text})).only("action"), action);
    }
    let lost = fire("parseAction", json!({}), json!({"text": "An unstoppable, bright light"}));
    assert_eq!((lost.only("name"), lost.only("understood")), (json!("turn_left"), json!(false)));
    assert!(
        fire("parseAction", json!({"otherwise": ""}), json!({"text": "hm"})).failure().contains("no action is named")
    );
    let own = json!({"actions": "push left\r\n\r\npush right, →", "as_number": true});
    assert_eq!(fire("parseAction", own, json!({"text": "So: →"})).only("action"), 1);
}
