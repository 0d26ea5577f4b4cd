//! Managed workers, as real processes under a real engine.

mod driving;
mod node_sets;
mod processes;
mod simulator;

use std::{
    path::Path,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use canvas_engine::{Home, Options};
use canvas_gateway::Client;
use canvas_model::*;

struct Bench {
    home: Home,
    engine: Option<JoinHandle<()>>,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn without_engine() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(&folder.path().canonicalize().unwrap());
        std::fs::create_dir(home.workers()).unwrap();
        Self { home, engine: None, _folder: folder }
    }

    fn new() -> Self {
        let mut bench = Self::without_engine();
        let home = bench.home.clone();
        bench.engine = Some(std::thread::spawn(move || canvas_gateway::serve(&home, Options::default()).unwrap()));
        until(|| canvas_gateway::is_running(&bench.home).then_some(()));
        bench
    }

    fn write(&self, name: &str, manifest: &str) {
        std::fs::write(self.home.workers().join(format!("{name}.toml")), format!("version = 1\n{manifest}")).unwrap();
    }

    fn add_script(&self, name: &str, script: &str) {
        self.write(name, &format!("interpreter = 'sh'\ncommand = ['-c', '''{script}''']"));
    }

    fn add_simulator(&self, name: &str, more: &str) {
        let program = again("simulator::program");
        let command = Vec::from_iter(std::iter::once(program.get_program()).chain(program.get_args()));
        self.write(name, &format!("command = {command:?}\n{more}"));
    }

    fn call(&self, command: Command) -> Result<Reply, String> {
        Client::for_calls(&self.home, Path::new("false")).unwrap().call(command).map_err(|error| error.to_string())
    }

    fn order(&self, name: &str, order: WorkerOrder) -> Result<Reply, String> {
        self.call(Command::Worker { name: name.into(), order })
    }

    fn steer(&self, name: &str, control: Control) -> Result<Reply, String> {
        self.call(Command::Steer { name: name.into(), control })
    }

    fn window(&self) -> Client {
        Client::connect(&self.home, Path::new("false")).unwrap()
    }

    fn snapshot(&self) -> Snapshot {
        let Event::Snapshot(snapshot) = self.window().event().unwrap() else { panic!("no snapshot") };
        *snapshot
    }

    #[track_caller]
    fn worker(&self, name: &str, is_ready: impl Fn(&Worker) -> bool) -> Worker {
        until(|| self.snapshot().workers.into_iter().find(|worker| worker.name == name && is_ready(worker)))
    }

    #[track_caller]
    fn world(&self, id: WorldId, is_ready: impl Fn(&World) -> bool) -> World {
        until(|| self.snapshot().worlds.into_iter().find(|world| world.id == id && is_ready(world)))
    }

    /// Its first world.
    fn start(&self, name: &str) -> WorldId {
        self.order(name, WorkerOrder::Start).unwrap();
        self.worker(name, |worker| !worker.worlds.is_empty()).worlds[0]
    }

    fn log(&self, name: &str) -> String {
        std::fs::read_to_string(self.home.worker_log(name)).unwrap_or_default()
    }

    fn rows(&self, world: WorldId, path: &str, kind: LayerKind) -> Vec<LayerData> {
        match self.call(Command::Query { world, layer: LayerKey::new(path, kind), from: 0, to: u64::MAX }) {
            Ok(Reply::Rows(rows)) => rows.into_iter().map(|row| row.data).collect(),
            _ => Vec::new(),
        }
    }

    fn texts(&self, world: WorldId, path: &str) -> Vec<String> {
        let text = |data| if let LayerData::Text(text) = data { Some(text.text) } else { None };
        self.rows(world, path, LayerKind::Text).into_iter().filter_map(text).collect()
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        canvas_gateway::stop(&self.home).unwrap();
        self.engine.take().map(JoinHandle::join);
    }
}

/// This test program, running one of its ignored functions.
fn again(function: &str) -> std::process::Command {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args([function, "--exact", "--ignored", "--nocapture"]).stdout(std::process::Stdio::null());
    command
}

#[track_caller]
fn until<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
fn mentions(text: impl std::fmt::Debug, parts: &[&str]) {
    let text = format!("{text:?}");
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in {text}");
}
