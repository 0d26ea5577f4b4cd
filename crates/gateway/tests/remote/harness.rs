//! A real engine on a loopback port, and a viewer that holds what it is told.

use std::{
    collections::BTreeMap,
    net::{Shutdown, TcpListener, TcpStream},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use canvas_engine::{Connection, Home, Options};
use canvas_gateway::{Client, Workers};
use canvas_model::*;
use canvas_recording::Overview;

const PATIENCE: Duration = Duration::from_secs(90);

pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A scalar, and an image of noise, which is 48 KB on disk.
pub fn step(step: u32) -> Vec<Entry> {
    let (time, mut random) = (Time { step, nanos: u64::from(step) * 1000 }, fastrand::Rng::new());
    let mut data = vec![0; 128 * 128 * 3];
    random.fill(&mut data);
    let image = Image { width: 128, height: 128, encoding: ImageEncoding::Rgb8, data: data.into() };
    vec![Entry::row("reward", time, LayerData::Scalar(step.into())), Entry::row("rgb", time, LayerData::Image(image))]
}

pub struct Server {
    pub folder: tempfile::TempDir,
    port: TcpListener,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    pub fn new() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let mut server = Self { folder, port, thread: None };
        server.start();
        server
    }

    pub fn start(&mut self) {
        let (home, workers) = (self.home(), Workers { listen: self.port.try_clone().ok(), ..Default::default() });
        self.thread =
            Some(std::thread::spawn(move || canvas_gateway::serve_with(&home, Options::default(), workers).unwrap()));
        wait_until(|| canvas_gateway::is_running(&self.home()));
    }

    pub fn stop(&mut self) {
        canvas_gateway::stop(&self.home()).unwrap();
        self.thread.take().map(JoinHandle::join);
    }

    fn home(&self) -> Home {
        Home::at(&self.folder.path().join("home"))
    }

    pub fn address(&self) -> String {
        self.port.local_addr().unwrap().to_string()
    }

    pub fn token(&self) -> String {
        std::fs::read_to_string(self.home().path().join("token")).unwrap()
    }

    pub fn client(&self) -> Client {
        Client::for_calls(&self.home(), Path::new("unused")).unwrap()
    }

    pub fn call(&self, command: Command) -> Reply {
        self.client().call(command).unwrap()
    }

    pub fn open(&self, command: Command) -> WorldId {
        let Reply::World(id) = self.call(command) else { panic!("no world") };
        id
    }

    /// A live world with this many steps, and its recording.
    pub fn world(&self, name: &str, steps: u32) -> (WorldId, PathBuf) {
        let path = self.folder.path().join(format!("{name}.mcap"));
        let info = WorldInfo { name: name.into(), ..Default::default() };
        let world = self.open(Command::OpenWorld { info, record_to: Some(path.clone()) });
        self.call(Command::Log { world, entries: (0..steps).flat_map(step).collect() });
        (world, path)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Forwards a port, as `ssh -L` does.
pub struct Tunnel {
    pub address: String,
    streams: Arc<Mutex<Vec<TcpStream>>>,
}

impl Tunnel {
    pub fn to(far_end: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tunnel = Self { address: listener.local_addr().unwrap().to_string(), streams: Arc::default() };
        let streams = tunnel.streams.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(&far_end) else { return };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                }
                streams.lock().unwrap().extend([near, far]);
            }
        });
        tunnel
    }

    pub fn cut(&self) {
        self.streams.lock().unwrap().drain(..).for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}

pub struct Window {
    pub connection: Connection,
    pub copies: tempfile::TempDir,
    pub worlds: BTreeMap<WorldId, World>,
    pub tasks: Vec<Task>,
    pub events: Vec<Event>,
    outcome: Option<Outcome>,
}

impl Window {
    pub fn attach(address: &str, token: &str, reserve: u64) -> Self {
        let copies = tempfile::tempdir().unwrap();
        let connection = canvas_gateway::attach_remote_in(address, token, copies.path(), reserve).unwrap();
        let (worlds, tasks, events, outcome) = Default::default();
        let mut window = Self { connection, copies, worlds, tasks, events, outcome };
        window.until(|window| !window.events.is_empty());
        assert!(matches!(window.events[0], Event::Snapshot(_)));
        window
    }

    pub fn on(server: &Server) -> Self {
        Self::attach(&server.address(), &server.token(), 0)
    }

    pub fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            match self.connection.messages.recv_timeout(PATIENCE).expect("it never happened") {
                Message::Outcome { outcome, .. } => self.outcome = Some(outcome),
                Message::Event { event, .. } => self.apply(event),
            }
        }
    }

    fn apply(&mut self, event: Event) {
        match event.clone() {
            Event::Snapshot(snapshot) => {
                self.worlds = snapshot.worlds.into_iter().map(|world| (world.id, world)).collect();
                self.tasks = snapshot.tasks;
            }
            Event::World(world) => _ = self.worlds.insert(world.id, *world),
            Event::Recorded { world, bytes } => {
                let world = self.worlds.get_mut(&world).unwrap();
                assert!(
                    bytes > world.recorded_bytes && world.recording.metadata().map_or(true, |file| file.len() >= bytes)
                );
                world.recorded_bytes = bytes;
            }
            Event::Closed(Item::World(id)) => _ = self.worlds.remove(&id),
            Event::Tasks(tasks) => self.tasks = tasks,
            _ => {}
        }
        self.events.push(event);
    }

    pub fn call(&mut self, command: Command) -> Outcome {
        self.connection.requests.send(Request { id: 1, command }).unwrap();
        self.until(|window| window.outcome.is_some());
        self.outcome.take().unwrap()
    }

    /// Waits until all of `original` has been announced, and returns the copy, which must equal it.
    pub fn copy_of(&mut self, id: WorldId, original: &Path) -> PathBuf {
        let bytes = std::fs::read(original).unwrap();
        // Of a file that was opened, the engine announces the rows and not the index after them.
        let ends = [bytes.len() as u64, Overview::read(original, false).unwrap().bytes];
        self.until(|window| window.worlds.get(&id).is_some_and(|world| ends.contains(&world.recorded_bytes)));
        let World { recording: copy, recorded_bytes, .. } = self.worlds[&id].clone();
        assert!(
            copy.starts_with(self.copies.path()) && std::fs::read(&copy).unwrap() == bytes[..recorded_bytes as usize]
        );
        copy
    }

    pub fn notices(&self, words: &str) -> usize {
        self.events.iter().filter(|event| matches!(event, Event::Notice(notice) if notice.text.contains(words))).count()
    }
}
