//! The language navigator, on a scripted local server that can be shut down.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    thread::JoinHandle,
};

use canvas_branch::Request;
use canvas_model::{Action, Control};
use canvas_nodes::Reuse;
use serde_json::{Value, json};

use crate::{
    Bench, Played, at,
    driving::{control, driven},
    example, graph, with,
};

const LAYERS: [&str; 3] = ["agent", "action", "agent/camera/rgb"];

struct Server {
    address: std::net::SocketAddr,
    thread: JoinHandle<Vec<String>>,
}

impl Server {
    /// It never says the same twice, and stops at its twelfth reply, or when the system prompt says so.
    fn start(bench: &Bench) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let model = format!("model = 'tiny'\nbase_url = 'http://{address}/v1'\nimages = true\nretries = 0");
        bench.write("home/assistant.toml", &format!("version = 1\n[models.local]\n{model}"));
        let thread = std::thread::spawn(move || {
            let mut heard = Vec::new();
            while let Some((mut socket, request)) = next_request(&listener) {
                heard.push(request["messages"].to_string());
                let is_done = heard.len() == 12 || request["messages"][0]["content"] == "Give up.";
                let action =
                    if is_done { "stop" } else { ["turn_left", "move_forward", "turn_right"][heard.len() % 3] };
                let text = format!("{} Reply {}.\nAction: {action}", "I see a room. ".repeat(800), heard.len());
                let event = json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]});
                let head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close";
                write!(socket, "{head}\r\n\r\ndata: {event}\n\ndata: [DONE]\n\n").unwrap();
            }
            heard
        });
        Self { address, thread }
    }

    /// Gives the messages of each request.
    fn shut_down(self) -> Vec<String> {
        drop(TcpStream::connect(self.address));
        self.thread.join().unwrap()
    }
}

fn next_request(listener: &TcpListener) -> Option<(TcpStream, Value)> {
    let mut input = BufReader::new(listener.accept().ok()?.0);
    let head: Vec<_> = (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    let request = serde_json::from_reader((&mut input).take(length)).ok()?;
    Some((input.into_inner(), request))
}

/// The server has gone by then.
fn recorded() -> (Bench, Played) {
    let bench = Bench::new();
    let server = Server::start(&bench);
    let original = bench.run(&example("language"));
    assert_eq!((server.shut_down().len(), original.steps()), (12, 12));
    (bench, original)
}

fn giving_up() -> Value {
    with(example("language"), "model", "system_prompt", json!("Give up."))
}

#[test]
fn it_reproduces_without_the_model() {
    let (bench, original) = recorded();
    let replies =
        |played: &Played| Vec::from_iter(played.texts("replay").into_iter().filter(|line| line.contains("Reply ")));
    for step in [0, 1, 5, 10, 11] {
        let branch = bench.assert_reproduces(&original, step, &LAYERS);
        assert_eq!((branch.tally.replayed, branch.tally.asked), (12, 0));
        assert!(replies(&branch) == replies(&original) && replies(&branch)[0].len() > 11_000);
        // From here on the home has no model at all.
        std::fs::remove_file(bench.path("home/assistant.toml")).ok();
    }
    let rerun = |json: &Value| {
        let mut launch = bench.launch(graph(json));
        launch.place.replies = Some(original.original().replies(Reuse::Only));
        bench.record(launch)
    };
    assert_eq!(rerun(&example("language")).whole().parting(&original), None);
    let changes = [("temperature", json!(0.5)), ("profile", json!("other")), ("image_mime", json!("image/png"))];
    let changed = changes.map(|(key, value)| with(example("language"), "model", key, value));
    for json in changed.into_iter().chain([giving_up()]) {
        let failed = rerun(&json);
        assert!(failed.status.failures[0].cause.contains("no reply to this prompt") && failed.tally.replayed == 0);
    }
}

#[test]
fn an_edited_prompt_counts_from_the_step_and_never_gets_an_old_reply() {
    let (bench, original) = recorded();
    let edited = |reuse| Request { graph: Some(graph(&giving_up())), reuse, ..at(7) };
    for (reuse, cause) in [(Reuse::Only, "no reply to this prompt"), (Reuse::WhereAlike, "")] {
        let failed = bench.branch(&original, edited(reuse));
        let failure = &failed.status.failures[0];
        assert!(failure.node.as_deref() == Some("model") && failure.cause.contains(cause), "{failure:?}");
        assert_eq!((failed.tally.replayed, failed.steps()), (7, 7));
    }

    let server = Server::start(&bench);
    let branch = bench.branch(&original, edited(Reuse::WhereAlike)).whole();
    let [asked] = &server.shut_down()[..] else { panic!("the model was not asked once") };
    assert!(asked.contains("Give up.") && asked.contains("Step 6: move_forward"), "it has the history: {asked:.900}");
    assert_eq!((branch.parting(&original), branch.steps(), branch.tally.asked), (Some(7), 8, 1));
    // Its edit is part of it.
    for step in [3, 7] {
        bench.assert_reproduces(&branch, step, &LAYERS);
    }
    let offered = |step| {
        let stock = bench.launch(graph(&giving_up())).stock;
        branch.original().offer(step, &stock).unwrap().prompts.remove(0).text
    };
    assert!(offered(6).starts_with("You steer") && offered(7) == "Give up." && offered(99) == "Give up.");
}

#[test]
fn the_model_can_be_asked_again_from_the_step() {
    let (bench, original) = recorded();
    let server = Server::start(&bench);
    let branch = bench.branch(&original, Request { reuse: Reuse::Never, ..at(4) }).whole();
    assert_eq!((server.shut_down().len(), branch.tally.replayed, branch.parting(&original)), (12, 4, Some(4)));
}

#[test]
fn a_person_drives_without_the_model() {
    let (bench, original) = recorded();
    let keys = [Action::LookDown, Action::MoveForward, Action::Stop];
    let press = |wheel: &_, _: &_| keys.into_iter().for_each(|key| control(wheel, Control::Act(key)).unwrap());
    let branch = driven(&bench, &original, 5, press).whole();
    assert_eq!(branch.texts("action")[5..], keys.map(Action::name));
    assert_eq!((branch.tally.asked, &branch.status.metrics["steps"]), (0, &json!(8.0)));
    bench.assert_reproduces(&branch, 6, &LAYERS);
}

#[test]
fn a_past_prompt_that_differs_is_told_of() {
    let (bench, original) = recorded();
    let path = original.tampered(&bench, |line| {
        if line["reply"]["text"].as_str().is_some_and(|text| text.contains("Reply 3.")) {
            line["reply"]["request"] = "another".into();
        }
    });
    let branch = bench.branch(&Played { path, status: Default::default(), tally: Default::default() }, at(6));
    assert!(branch.status.warnings[0].starts_with("At step 2 model had another prompt"), "{:?}", branch.status);
    assert_eq!(branch.parting(&original), None);
}
