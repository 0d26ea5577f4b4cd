//! Keeping boards current, and keeping a whole canvas in a file.

mod bad_files;
mod canvas_files;
mod commands;
mod comparisons;
mod fields;
mod recordings;
mod refreshes;
mod schedules;
mod services;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use canvas_engine::{Engine, Home, Options, Session};
use canvas_model::*;
use jiff::{SignedDuration, Zoned};
use serde_json::{Value, json};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const MINUTE: i64 = 60_000;

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An engine in a home of its own, with a clock that moves only when it is told to.
struct Machine {
    running: Option<(Engine, Session)>,
    clock: Arc<Mutex<Zoned>>,
    folder: tempfile::TempDir,
}

impl Machine {
    fn new() -> Self {
        let clock = Arc::new(Mutex::new("2020-06-01T06:00:00[UTC]".parse::<Zoned>().unwrap()));
        let mut machine = Self { running: None, clock: clock.clone(), folder: tempfile::tempdir().unwrap() };
        machine.restart(Options::default());
        machine.engine().handle.set_clock(move || clock.lock().unwrap().clone());
        machine
    }

    /// The new engine follows the real clock.
    fn restart(&mut self, options: Options) {
        self.stop();
        let engine = Engine::start(&self.home(), options).unwrap();
        let session = engine.handle.session();
        self.running = Some((engine, session));
        self.settle();
    }

    fn stop(&mut self) {
        self.running.take().into_iter().for_each(|(engine, _)| engine.stop().unwrap());
    }

    fn engine(&self) -> &Engine {
        &self.running.as_ref().unwrap().0
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    fn home(&self) -> Home {
        Home::at(&self.path("home"))
    }

    fn call(&self, command: impl Into<Command>) -> Outcome {
        self.running.as_ref().unwrap().1.call(command.into())
    }

    fn does(&self, command: impl Into<Command>) -> Reply {
        self.call(command).unwrap()
    }

    /// The engine reads its clock after each command, and before the next.
    fn settle(&self) {
        (0..2).for_each(|_| _ = self.does(Command::Saw { board: String::new(), updated: 0 }));
    }

    fn now(&self) -> i64 {
        self.clock.lock().unwrap().timestamp().as_millisecond()
    }

    fn passes(&self, minutes: i64) {
        *self.clock.lock().unwrap() += SignedDuration::from_mins(minutes);
        self.settle();
    }

    fn snapshot(&self) -> Snapshot {
        match self.engine().handle.connect().messages.recv().unwrap() {
            Message::Event { event: Event::Snapshot(snapshot), .. } => *snapshot,
            other => panic!("the first message was {other:?}"),
        }
    }

    fn board(&self, id: &str) -> PlacedBoard {
        let Reply::Board(placed) = self.does(Command::FindBoard { name: id.into(), agent: String::new() }) else {
            panic!("no board")
        };
        *placed
    }

    fn state(&self, id: &str) -> RefreshState {
        self.board(id).refreshed
    }

    /// As the agent of the board with this id.
    fn acts(&self, id: &str, act: Act) -> Body {
        let (agent, canvas) = id.split_once('/').unwrap();
        let call = AgentCall { agent: agent.into(), canvas: Some(canvas.into()), act };
        let Reply::Agent(reply) = self.does(Command::Agent(call)) else { panic!("no reply") };
        reply.body
    }

    fn puts(&self, id: &str, component: Component) {
        // A write is told from the one before by its millisecond.
        std::thread::sleep(Duration::from_millis(2));
        self.acts(id, Act::Add { board_title: None, components: vec![component] });
    }

    fn writes(&self, id: &str) {
        self.puts(id, card("m", "metric", json!({"value": 1})));
    }

    /// Reads the board's mail, and gives the prompt and the cause of each refresh in it.
    fn reads(&self, id: &str) -> Vec<(String, String)> {
        let Body::Events(events) = self.acts(id, Act::Events { wait_ms: 0, prompt: None }) else { panic!("no events") };
        self.acts(id, Act::Acknowledge(events.iter().map(|event| event.id).collect()));
        let asked = |deed| if let Deed::Refresh { prompt, cause } = deed { Some((prompt, cause)) } else { None };
        events.into_iter().filter_map(|event| asked(event.deed)).collect()
    }

    /// Makes a board, and sets its refresh.
    fn keeps(&self, id: &str, refresh: Value) {
        self.writes(id);
        self.does(Step::Schedule { board: id.into(), refresh: serde_json::from_value(refresh).unwrap() });
    }

    fn refreshes(&self, id: &str) {
        assert_eq!(self.does(Command::Refresh(RefreshOrder::Now(id.into()))), Reply::Refreshing(vec![id.into()]));
    }

    fn saves(&self, name: &str, with_prompts: bool) -> PathBuf {
        self.does(Command::SaveCanvas(SaveCanvas { path: self.path(name), with_prompts }));
        self.path(name)
    }

    fn open(&self, path: &std::path::Path) -> Outcome {
        self.call(Command::OpenFile { path: path.into(), up: None, reading: None })
    }

    /// Starts a live world with one row.
    fn records(&self, name: &str) -> WorldId {
        let info = WorldInfo { name: name.into(), ..Default::default() };
        let Reply::World(world) = self.does(Command::OpenWorld { info, record_to: None }) else { panic!("no world") };
        self.does(Command::Log { world, entries: vec![reward(0.5)] });
        world
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.stop();
    }
}

fn card(id: &str, kind: &str, data: Value) -> Component {
    Component { id: id.into(), kind: kind.into(), data: data.into(), ..Default::default() }
}

fn reward(value: f64) -> Entry {
    Entry::row("reward", Time::default(), LayerData::Scalar(value))
}

fn holds(file: &std::path::Path, text: &str) -> bool {
    String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(text)
}

#[track_caller]
fn assert_says(said: &str, part: &str) {
    assert!(said.contains(part) && !said.contains('\n'), "{said:?} lacks {part:?}");
}
