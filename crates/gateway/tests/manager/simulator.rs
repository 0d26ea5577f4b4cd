//! A worker that records each command it gets, as a line of the layer `commands`.

use std::{path::Path, time::Duration};

use canvas_engine::Home;
use serde_json::{Value, json};

struct Simulator {
    socket: zmq::Socket,
    seq: u64,
    episode: u64,
}

impl Simulator {
    fn send(&self, mut message: Value) {
        message["v"] = 1.into();
        self.socket.send(rmp_serde::to_vec_named(&message).unwrap(), 0).unwrap();
    }

    fn stream(&mut self, mut message: Value) {
        self.seq += 1;
        (message["seq"], message["world"]) = (self.seq.into(), self.episode.into());
        self.send(message);
    }

    fn begin(&mut self, name: &str) {
        self.episode += 1;
        self.stream(
            json!({"type": "open", "info": {"name": format!("{name} {} {}", std::process::id(), self.episode)}}),
        );
    }

    fn obey(&mut self, name: &str, command: &Value) {
        let text =
            json!({"text": format!("{} {}", command["name"].as_str().unwrap(), command["argument"]), "level": "info"});
        let row = json!({"path": "commands", "step": self.seq, "nanos": self.seq, "data": {"text": text}});
        self.stream(json!({"type": "log", "entries": [row]}));
        while Path::new("gate").exists() {
            self.send(json!({"type": "ping"}));
            std::thread::sleep(Duration::from_millis(20));
        }
        if command["argument"] == "crash" {
            eprintln!("Traceback (most recent call last):\n  File \"sim.py\", line 7\nValueError: no such scene");
            std::process::exit(3);
        }
        if command["name"] == "reset" {
            self.stream(json!({"type": "close"}));
            self.begin(name);
        }
        let error = (command["argument"]["action"] == "fly").then_some("it cannot fly");
        self.send(json!({"type": "result", "id": command["id"], "error": error}));
    }
}

#[test]
#[ignore = "a process that other tests start"]
fn program() {
    let Ok(name) = std::env::var("AGENT_CANVAS_WORKER") else { return };
    let settings: Value = serde_json::from_str(&std::env::var("AGENT_CANVAS_SETTINGS").unwrap()).unwrap();
    let address = Home::locate().unwrap().socket().unwrap().with_file_name("workers.sock");
    let socket = zmq::Context::new().socket(zmq::DEALER).unwrap();
    socket.set_rcvtimeo(500).unwrap();
    socket.connect(&format!("ipc://{}", address.display())).unwrap();
    let mut simulator = Simulator { socket, seq: 0, episode: 0 };
    let all = json!(["pause", "resume", "step", "reset", "set_state"]);
    let (stream, controls) = (format!("{:032x}", fastrand::u128(..)), settings.get("controls").unwrap_or(&all));
    simulator.send(json!({"type": "hello", "stream": stream, "name": name, "controls": controls}));
    simulator.begin(&name);
    while address.exists() {
        match simulator.socket.recv_bytes(0).map(|bytes| rmp_serde::from_slice::<Value>(&bytes).unwrap()) {
            Ok(message) if message["type"] == "command" => simulator.obey(&name, &message),
            Ok(_) => {}
            Err(_) => simulator.send(json!({"type": "ping"})),
        }
    }
}
