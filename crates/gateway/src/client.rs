use std::{
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, bail, ensure};
use canvas_engine::{Connection, Home};
use canvas_model::{Command, Event, Level, Message, Notice, PROTOCOL_VERSION, Reply, Request};
use canvas_system::{
    files::have_one_owner,
    processes::Apart,
    sockets::{self, Stream},
};
use crossbeam_channel::{Receiver, Sender, select};

use crate::wire::{self, Purpose};

const PATIENCE: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(15);
const QUEUE: usize = 1024;
const LARGEST_LOG: u64 = 4 << 20;

/// A blocking connection to a home's engine.
pub struct Client {
    stream: BufReader<Stream>,
    /// Events that arrived while [`Self::call`] waited.
    events: std::collections::VecDeque<Event>,
}

impl Client {
    /// Connects to the home's engine, starting `program serve` if there is none.
    pub fn connect(home: &Home, program: &Path) -> Result<Self> {
        Self::open(home, program, Purpose::Talk)
    }

    /// As [`Self::connect`], for one that wants no events.
    pub fn for_calls(home: &Home, program: &Path) -> Result<Self> {
        Self::open(home, program, Purpose::Call)
    }

    /// A function that ends this connection from another thread, and with it a call that waits.
    pub fn breaker(&self) -> Result<impl Fn() + Send + Sync + use<>> {
        let stream = self.stream.get_ref().try_clone()?;
        Ok(move || _ = stream.shutdown(std::net::Shutdown::Both))
    }

    fn open(home: &Home, program: &Path, purpose: Purpose) -> Result<Self> {
        let deadline = Instant::now() + PATIENCE;
        let (mut child, mut logged): (Option<Child>, _) = (None, 0);
        loop {
            if let Some((stream, version)) = greet(home, purpose) {
                ensure!(
                    version == PROTOCOL_VERSION,
                    "the running engine speaks version {version} and this program {PROTOCOL_VERSION}; \
                     run `agent-canvas stop`, then try again"
                );
                child.into_iter().for_each(|mut child| drop(std::thread::spawn(move || child.wait())));
                return Ok(Self { stream, events: Default::default() });
            }
            ensure!(Instant::now() < deadline, "the engine does not answer; see {}", home.log_file().display());
            home.require_within_reach()?;
            if let Some(status) = child.as_mut().map(Child::try_wait).transpose()?.flatten() {
                let last = last_words(home, logged).unwrap_or_else(|| {
                    format!("it ended with {status}, and wrote nothing to its log; is the disk full?")
                });
                // Losing the race for the lock is no failure: the winner is about to answer.
                let raced = last.contains("already serves") || home.try_lock()?.is_none();
                ensure!(raced, "the engine did not start: {last}");
                child = None;
            } else if child.is_none() && home.try_lock()?.is_some() {
                logged = trim_log(home);
                child = Some(spawn_engine(home, program)?);
            }
            std::thread::sleep(POLL);
        }
    }

    /// Sends a command and waits for its outcome.
    pub fn call(&mut self, command: Command) -> Result<Reply> {
        self.send(&Request { id: 0, command })?;
        loop {
            match self.receive()? {
                Message::Outcome { outcome, .. } => return outcome.map_err(Error::msg),
                Message::Event { event, .. } => self.events.push_back(event),
            }
        }
    }

    /// Waits for the next event. The first is a snapshot.
    pub fn event(&mut self) -> Result<Event> {
        match self.events.pop_front() {
            Some(event) => Ok(event),
            None => match self.receive()? {
                Message::Event { event, .. } => Ok(event),
                Message::Outcome { .. } => bail!("the engine answered a command that was not sent"),
            },
        }
    }

    fn send(&mut self, request: &Request) -> Result<()> {
        self.stream.get_mut().write_all(&wire::frame(request)?).map_err(|_| Gone::BeforeSending.into())
    }

    fn receive(&mut self) -> Result<Message> {
        let (mut length, mut bytes) = ([0; 4], Vec::new());
        self.stream.read_exact(&mut length).map_err(|_| Gone::BeforeAnswering)?;
        let length = wire::checked_length(u32::from_le_bytes(length) as usize)?;
        let read = (&mut self.stream).take(length).read_to_end(&mut bytes);
        ensure!(read.is_ok_and(|read| read as u64 == length), Gone::BeforeAnswering);
        Ok(rmp_serde::from_slice(&bytes)?)
    }
}

/// The connection broke.
#[derive(Debug, PartialEq, Eq)]
pub enum Gone {
    /// The command was not carried out.
    BeforeSending,
    /// It may have been.
    BeforeAnswering,
}

impl std::fmt::Display for Gone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the engine has gone")
    }
}

impl std::error::Error for Gone {}

fn greet(home: &Home, purpose: Purpose) -> Option<(BufReader<Stream>, u32)> {
    let socket = home.socket()?;
    // After a crash, another user could make a socket of the same name in the shared temporary folder.
    if !have_one_owner(socket.parent()?, &home.address_file()) {
        return None;
    }
    let mut stream = sockets::connect(&socket).ok()?;
    stream.set_read_timeout(Some(PATIENCE)).ok()?;
    stream.write_all(wire::greeting(purpose).as_bytes()).ok()?;
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    (&mut stream).take(wire::LONGEST_GREETING).read_line(&mut line).ok()?;
    // macOS refuses this on a socket that the engine has already closed.
    stream.get_ref().set_read_timeout(None).ok();
    Some((stream, wire::parse_greeting(&line)?.0))
}

/// Returns the log's length.
fn trim_log(home: &Home) -> usize {
    let path = home.log_file();
    let length = path.metadata().map_or(0, |log| log.len());
    if length > LARGEST_LOG && std::fs::rename(&path, path.with_extension("old.log")).is_ok() {
        0
    } else {
        length as usize
    }
}

/// The last line that the log has gained since it had this length.
fn last_words(home: &Home, length: usize) -> Option<String> {
    let log = std::fs::read(home.log_file()).ok()?;
    Some(String::from_utf8_lossy(log.get(length..)?).lines().last()?.trim_start_matches("error: ").into())
}

fn spawn_engine(home: &Home, program: &Path) -> Result<Child> {
    let path = home.log_file();
    let log = std::fs::File::options().create(true).append(true).open(&path);
    std::process::Command::new(program)
        .args(["serve", "--exit-when-idle"])
        .env("AGENT_CANVAS_HOME", home.path())
        .current_dir(home.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log.with_context(|| path.display().to_string())?)
        // Ctrl+C in the terminal that opened a window must not end a recording.
        .apart()
        .spawn()
        .with_context(|| format!("could not start {}", program.display()))
}

pub fn is_running(home: &Home) -> bool {
    greet(home, Purpose::Call).is_some()
}

/// Stops the home's engine, of any version, and waits until it has gone. Returns whether there was one.
pub fn stop(home: &Home) -> Result<bool> {
    let deadline = Instant::now() + PATIENCE;
    while greet(home, Purpose::Stop).is_none() {
        home.require_within_reach()?;
        if !home.path().exists() || home.try_lock()?.is_some() {
            return Ok(false);
        }
        // It is starting, or putting back a socket that was removed.
        ensure!(Instant::now() < deadline, "the engine does not answer; see {}", home.log_file().display());
        std::thread::sleep(POLL);
    }
    while home.address_file().exists() || home.try_lock()?.is_none() && !is_running(home) {
        ensure!(Instant::now() < deadline, "the engine is still running; see {}", home.log_file().display());
        std::thread::sleep(POLL);
    }
    Ok(true)
}

/// A viewer's connection. It comes back at once after a crash, and at the next command after a stop.
pub fn attach(home: &Home, program: &Path) -> Result<Connection> {
    let mut client = Client::connect(home, program)?;
    let (requests, request_queue) = crossbeam_channel::bounded(QUEUE);
    let (inbox, messages) = crossbeam_channel::bounded(QUEUE);
    let (home, program) = (home.clone(), program.to_owned());
    std::thread::spawn(move || {
        let tell = |level, text: String| {
            inbox.send(Message::Event { number: 0, event: Event::Notice(Notice { level, text }) }).ok();
        };
        let mut held = None;
        while let Some(stopped) = relay(client, held.take(), &request_queue, &inbox) {
            if !stopped {
                tell(Level::Warning, "The engine ended unexpectedly, and is starting again".into());
                std::thread::sleep(Duration::from_millis(500));
            }
            let mut wait_for_command = stopped;
            client = loop {
                if wait_for_command {
                    let Ok(request) = request_queue.recv() else { return };
                    held = Some(request);
                }
                match Client::connect(&home, &program) {
                    Ok(client) => break client,
                    Err(error) => tell(Level::Error, format!("{error:#}")),
                }
                wait_for_command = true;
            };
        }
    });
    Ok(Connection { requests, messages })
}

/// Carries messages both ways until the engine goes, and returns whether it was stopped on purpose.
/// Returns `None` when it is the viewer that went.
fn relay(
    mut client: Client,
    held: Option<Request>,
    requests: &Receiver<Request>,
    inbox: &Sender<Message>,
) -> Option<bool> {
    let mut stream = client.stream.get_ref().try_clone().ok()?;
    let (end, ended) = crossbeam_channel::bounded(1);
    let incoming = inbox.clone();
    std::thread::spawn(move || {
        let mut stopped = false;
        while let Ok(message) = client.receive() {
            stopped |= matches!(message, Message::Event { event: Event::Stopping, .. });
            incoming.send(message).ok();
        }
        end.send(stopped).ok();
    });
    let mut send = |request: Request| {
        let sent = wire::frame(&request).and_then(|bytes| stream.write_all(&bytes).context(Gone::BeforeSending));
        if let Err(error) = sent {
            inbox.send(Message::Outcome { id: request.id, outcome: Err(error.to_string()) }).ok();
        }
    };
    held.into_iter().for_each(&mut send);
    loop {
        select! {
            recv(ended) -> stopped => return stopped.ok(),
            recv(requests) -> request => match request {
                Ok(request) => send(request),
                Err(_) => break,
            },
        }
    }
    stream.shutdown(std::net::Shutdown::Write).ok();
    None
}
