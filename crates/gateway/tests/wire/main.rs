//! `docs/wire.md`, between libzmq's DEALER and a real engine.

mod calls;
mod canvas;
mod once;
mod refusals;
mod worker;

use std::{
    path::{Path, PathBuf},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use canvas_engine::{Home, Options};
use canvas_gateway::{Client, Workers};
use canvas_model::*;
use canvas_recording::Recording;
use serde_json::{Value, json};
use worker::*;

const PATIENCE: Duration = Duration::from_secs(120);

struct Bench {
    home: Home,
    engine: Option<JoinHandle<()>>,
    _folder: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        Self::with(Options::default(), Workers::default())
    }

    fn with(options: Options, workers: Workers) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut bench = Self { home: Home::at(&folder.path().join("home")), engine: None, _folder: folder };
        bench.start(options, workers);
        bench
    }

    /// Also on a TCP port. Returns its address and the token.
    fn listening(options: Options, workers: Workers) -> (Self, String, String) {
        let port = std::net::TcpListener::bind(canvas_gateway::listen_address("0").unwrap()).unwrap();
        let address = format!("tcp://{}", port.local_addr().unwrap());
        let bench = Self::with(options, Workers { listen: Some(port), ..workers });
        let token = std::fs::read_to_string(bench.home.path().join("token")).unwrap();
        (bench, address, token)
    }

    fn start(&mut self, options: Options, workers: Workers) {
        let home = self.home.clone();
        self.engine = Some(std::thread::spawn(move || canvas_gateway::serve_with(&home, options, workers).unwrap()));
        until(|| canvas_gateway::is_running(&self.home));
    }

    fn stop(&mut self) {
        if let Some(engine) = self.engine.take() {
            canvas_gateway::stop(&self.home).unwrap();
            engine.join().unwrap();
        }
    }

    fn worker(&self, stream: u32) -> Dealer {
        Dealer::greeting(&self.home, stream)
    }

    fn call(&self, command: Command) -> Reply {
        Client::for_calls(&self.home, Path::new("")).unwrap().call(command).unwrap()
    }

    fn snapshot(&self) -> Snapshot {
        match Client::connect(&self.home, Path::new("")).unwrap().event().unwrap() {
            Event::Snapshot(snapshot) => *snapshot,
            other => panic!("{other:?}"),
        }
    }

    /// The only one.
    fn world(&self) -> World {
        let [world] = self.snapshot().worlds.try_into().unwrap();
        world
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        self.stop();
    }
}

fn until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn rows(recording: &Path, path: &str, kind: LayerKind) -> Vec<Row> {
    let track = Recording::open(recording).unwrap().tracks.remove(&LayerKey::new(path, kind));
    track.iter().flat_map(|track| track.rows(0, u64::MAX)).map(Result::unwrap).collect()
}

/// The steps of the scalar `x`.
fn steps(recording: &Path) -> Vec<u32> {
    rows(recording, "x", LayerKind::Scalar).iter().map(|row| row.time.step).collect()
}

fn row(path: &str, step: u32, data: Value) -> Value {
    json!({"path": path, "step": step, "nanos": step, "data": data})
}

fn scalar(step: u32) -> Value {
    row("x", step, json!({"scalar": step}))
}

fn image(path: &str, side: usize, data: Value) -> Value {
    row(path, 0, json!({"image": {"width": side, "height": side, "encoding": "rgb8", "data": data}}))
}

#[test]
fn each_form_of_entry_is_recorded_exactly() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    let recording = worker.open(7, "kitchen");
    let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(300 * 300 * 3).collect();
    let count = 50_000_u32;
    let (steps, times) = ((0..count).flat_map(u32::to_le_bytes), (0..u64::from(count)).flat_map(u64::to_le_bytes));
    let values = (0..count).flat_map(|step| (f64::from(step) / 4.0).to_le_bytes());
    let entries = json!([
        {"declare": {"key": {"path": "x", "kind": "scalar"}, "mode": "static", "style": {"unit": "m"}}},
        {"path": "x", "steps": frame(1), "times": frame(2), "values": frame(3)},
        image("noise", 300, frame(0)),
        image("dot", 1, json!({"bin": [1, 2, 3]})),
        scalar(count),
    ]);
    let frames = [noise.clone(), steps.collect(), times.collect(), values.collect()];
    worker.numbered(json!({"type": "log", "world": 7, "entries": entries}), &frames);
    assert_eq!(worker.settle(), [""; 0]);

    let world = bench.world();
    assert_eq!((&world.status, &world.recording), (&WorldStatus::Live, &recording));
    assert_eq!(world.recorded_bytes, recording.metadata().unwrap().len());
    let pixels = |path| match &rows(&recording, path, LayerKind::Image)[0].data {
        LayerData::Image(image) => image.data.to_vec(),
        other => panic!("{other:?}"),
    };
    assert!(pixels("noise") == noise && pixels("dot") == [1, 2, 3]);
    let expected = (0..=count).map(|step| {
        let value = if step == count { f64::from(step) } else { f64::from(step) / 4.0 };
        Row { path: "x".into(), time: Time { step, nanos: step.into() }, data: LayerData::Scalar(value) }
    });
    assert!(rows(&recording, "x", LayerKind::Scalar).into_iter().eq(expected));

    worker.send(&json!({"type": "bye"}), &[]);
    until(|| bench.world().status == WorldStatus::Finished);
    let recording = Recording::open(&recording).unwrap();
    assert!(recording.finished);
    assert_eq!(recording.tracks[&LayerKey::new("x", LayerKind::Scalar)].spec.mode, Mode::Static);
}

#[test]
fn workers_find_a_socket_that_was_made_again() {
    let bench = Bench::new();
    let old = bench.home.socket().unwrap();
    std::fs::remove_file(old.with_file_name("workers.sock")).unwrap();
    until(|| bench.home.socket().is_some_and(|new| new != old && new.exists()));
    assert!(bench.worker(1).open(1, "w").exists());
}

#[test]
fn a_worker_keeps_an_idle_engine_until_it_leaves() {
    let idle = Duration::from_secs(2);
    let bench = Bench::with(Options { idle_exit: Some(idle), ..Default::default() }, Workers::default());
    let mut worker = bench.worker(1);
    std::thread::sleep(idle * 3 / 2);
    worker.open(1, "w");
    worker.send(&json!({"type": "bye"}), &[]);
    until(|| bench.engine.as_ref().unwrap().is_finished());
}

#[test]
fn a_bye_with_an_error_cuts_its_worlds_short() {
    let bench = Bench::new();
    let mut worker = bench.worker(1);
    worker.open(1, "w");
    worker.send(&json!({"type": "bye", "error": "its job was killed"}), &[]);
    until(|| bench.world().status == WorldStatus::Stopped("its job was killed".into()));
}

#[test]
fn a_message_that_trickles_in_is_answered_meanwhile() {
    use std::io::{Read, Write};
    let bench = Bench::new();
    let mut line = std::os::unix::net::UnixStream::connect(&worker::ipc(&bench.home)["ipc://".len()..]).unwrap();
    let mut greeting = [0; 64];
    (greeting[0], greeting[9], greeting[10]) = (0xff, 0x7f, 3);
    greeting[12..16].copy_from_slice(b"NULL");
    // A long frame of 60,000 bytes begins.
    line.write_all(&[&greeting[..], &[2], &60_000_u64.to_be_bytes()].concat()).unwrap();
    line.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
    let mut heard = Vec::new();
    until(|| {
        line.write_all(&[0]).unwrap();
        line.read_to_end(&mut heard).ok();
        heard.windows(9).any(|word| word == b"receiving")
    });
}
