//! The tools against a real engine, in a home of its own.

mod arguments;
mod boards;
mod dashboards;
mod engine;
mod evals;
mod graphs;
mod mcp;
mod person;
mod pipe;
mod templates;
mod versions;
mod worlds;

use std::{
    io::{BufRead, BufReader, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::PathBuf,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::Result;
use canvas_engine::Home;
use canvas_gateway::Client;
use canvas_model::{Command, Deed, LibraryOrder, LibraryReply, PlacedBoard, Presence, Reply, Step};
use canvas_tools::{Agent, Options, Output};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(120);

struct Bench {
    home: Home,
    engine: Option<JoinHandle<()>>,
    folder: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::with_settings("")
    }

    fn with_settings(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut bench = Self { home: Home::at(&folder.path().join("home")), engine: None, folder };
        bench.home.create().unwrap();
        std::fs::write(bench.home.settings(), settings).unwrap();
        bench.start();
        bench
    }

    fn start(&mut self) {
        let home = self.home.clone();
        let options =
            canvas_engine::Options { program: Some(self.program()), opens_windows: true, ..Default::default() };
        self.engine = Some(std::thread::spawn(move || canvas_gateway::serve(&home, options).unwrap()));
        until(|| canvas_gateway::is_running(&self.home));
    }

    fn stop(&mut self) {
        if let Some(engine) = self.engine.take() {
            canvas_gateway::stop(&self.home).unwrap();
            engine.join().unwrap();
        }
    }

    fn program(&self) -> PathBuf {
        self.folder.path().join("program")
    }

    /// A shell writes it, because a file that this process has open for writing cannot be run.
    fn set_program(&self, script: &str) {
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
        let status = std::process::Command::new("sh").args(["-c", write]).arg(self.program()).arg(script).status();
        assert!(status.unwrap().success());
    }

    fn options(&self, agent: &str) -> Options {
        let (home, agent) = (self.home.clone(), Some(agent.into()));
        Options { home, program: self.program(), agent, workspace: None, has_display: false }
    }

    fn agent(&self, name: &str) -> Caller {
        Caller(Agent::new(self.options(name)).unwrap())
    }

    fn client(&self) -> Client {
        Client::for_calls(&self.home, &self.program()).unwrap()
    }

    /// It is open until it is dropped.
    fn window(&self, open_board: Option<&str>, busy: bool) -> Client {
        let mut window = self.client();
        window
            .call(Command::Attend(Presence { open_board: open_board.map(Into::into), busy, ..Default::default() }))
            .unwrap();
        window
    }

    fn tell(&self, board: &str, deed: Deed) {
        self.client().call(Command::Tell { board: board.into(), deed }).unwrap();
    }

    #[track_caller]
    fn step(&self, step: Step) {
        self.client().call(step.into()).unwrap();
    }

    #[track_caller]
    fn board(&self, id: &str) -> PlacedBoard {
        match self.client().call(Command::FindBoard { name: id.into(), agent: String::new() }).unwrap() {
            Reply::Board(placed) => *placed,
            other => panic!("{other:?}"),
        }
    }

    fn library(&self, order: LibraryOrder) -> Result<Option<LibraryReply>> {
        let reply = self.client().call(Command::Library(order))?;
        Ok(if let Reply::Library(reply) = reply { Some(reply) } else { None })
    }

    fn snapshot(&self) -> canvas_model::Snapshot {
        match Client::connect(&self.home, &self.program()).unwrap().event().unwrap() {
            canvas_model::Event::Snapshot(snapshot) => *snapshot,
            other => panic!("{other:?}"),
        }
    }

    /// As soon as the question is there.
    fn answer(&self, board: &str, prompt: &str, value: Value) {
        let tell = Command::Tell { board: board.into(), deed: Deed::Answered { prompt: prompt.into(), value } };
        until(|| self.client().call(tell.clone()).is_ok());
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Caller(Agent);

impl Caller {
    fn output(&self, tool: &str, arguments: Value) -> Result<Output> {
        let mut result = None;
        self.0.call(tool, arguments, |output| {
            result = Some(output.clone());
            Ok(())
        })?;
        Ok(result.unwrap())
    }

    #[track_caller]
    fn ok(&self, tool: &str, arguments: Value) -> Value {
        self.output(tool, arguments).unwrap().json
    }

    #[track_caller]
    fn refusal(&self, tool: &str, arguments: Value) -> String {
        format!("{:#}", self.output(tool, arguments).unwrap_err())
    }

    #[track_caller]
    fn blocks(&self, canvas: &str) -> Value {
        self.ok("get_canvas", json!({"canvas_id": canvas}))["blocks"].take()
    }

    fn events(&self) -> Value {
        self.ok("canvas_events", json!({}))["events"].take()
    }
}

/// The client's end of `mcp` or `pipe`.
struct Stream {
    socket: BufReader<UnixStream>,
    server: JoinHandle<Result<()>>,
}

impl Stream {
    fn to(serve: impl FnOnce(UnixStream, UnixStream) -> Result<()> + Send + 'static) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(PATIENCE)).unwrap();
        let server = std::thread::spawn(move || serve(theirs.try_clone().unwrap(), theirs));
        Self { socket: BufReader::new(ours), server }
    }

    fn write(&mut self, bytes: &[u8]) {
        self.socket.get_mut().write_all(bytes).unwrap();
    }

    fn send(&mut self, line: Value) {
        self.write(format!("{line}\n").as_bytes());
    }

    #[track_caller]
    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.socket.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    fn ask(&mut self, line: Value) -> Value {
        self.send(line);
        self.receive()
    }

    /// Ends the input, and returns what is still written before the server ends.
    fn finish(self) -> Vec<Value> {
        self.socket.get_ref().shutdown(Shutdown::Write).unwrap();
        let rest = self.socket.lines().map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        self.server.join().unwrap().unwrap();
        rest
    }
}

#[track_caller]
fn until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Times are in milliseconds, so this tells what follows from what went before.
fn let_the_clock_tick() {
    let now = || jiff::Timestamp::now().as_millisecond();
    let before = now();
    until(|| now() > before);
}

fn metric(id: &str, value: i64) -> Value {
    json!({"id": id, "type": "metric", "title": "", "data": {"value": value}})
}

/// `actual` has the fields of `expected`, and perhaps more. A null stands for a field that is absent.
#[track_caller]
fn has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(actual[key], *value, "{key} of {actual}");
    }
}

#[track_caller]
fn mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in {text}");
}
