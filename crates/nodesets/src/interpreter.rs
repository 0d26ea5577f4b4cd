//! One Python process, and the calls to it. `agent_canvas/nodes/serving.py` is the other side.

use std::{
    io::ErrorKind,
    os::unix::net::UnixListener,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_graph::{NodeType, Settings};
use canvas_workers::{
    Process,
    wire::{Header, Link, MESSAGE_BYTES, Parcel, Reader, Socket},
};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use rmpv::Value as Packed;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Serialize, de::DeserializeOwned};

use crate::{POLL, locked, sources::Sources};

const IMPORT_PATIENCE: Duration = Duration::from_secs(120);
const INITIALISE_PATIENCE: Duration = Duration::from_secs(30 * 60);
/// For a node to give up once it is interrupted, and for a lost process's exit status.
const GRACE: Duration = Duration::from_secs(2);

macro_rules! runtime {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../python/agent_canvas/nodes/", $name)))),*]
    };
}
const RUNTIME: [(&str, &str); 6] =
    runtime!("__init__.py", "declaring.py", "describing.py", "importing.py", "packing.py", "serving.py");

#[derive(Serialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub(crate) enum Request<'a> {
    /// Each file's bytes are a frame.
    Load {
        name: &'a str,
        path: &'a Path,
        files: Vec<&'a Path>,
    },
    Initialise,
    Fire {
        instance: u64,
        node_type: &'a str,
        node: &'a str,
        execution: &'a str,
        step: u64,
        settings: &'a Settings,
        inputs: Packed,
        saved: Option<Packed>,
    },
    Save {
        instance: u64,
    },
    /// It gets no reply.
    Forget {
        instance: u64,
    },
    /// To what a firing node has asked.
    Answer {
        value: Packed,
        error: Option<String>,
    },
}

pub(crate) struct Message(Parcel);

impl Message {
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        Header::parse(&self.0.header).get(key).map_err(anyhow::Error::msg)
    }

    pub fn frames(&mut self) -> &mut [Vec<u8>] {
        &mut self.0.frames
    }
}

/// An exception in a node set's own code.
#[derive(Debug)]
pub(crate) struct Raised {
    pub summary: String,
    pub traceback: String,
}

impl std::fmt::Display for Raised {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.summary)
    }
}

impl std::error::Error for Raised {}

/// When a call is given up.
#[derive(Clone, Copy)]
pub(crate) struct Patience<'a> {
    pub deadline: Instant,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

impl<'a> Patience<'a> {
    pub fn of(time: Duration, is_cancelled: &'a dyn Fn() -> bool) -> Self {
        Self { deadline: Instant::now() + time, is_cancelled }
    }

    pub fn lasts(&self, while_doing: &str) -> Result<()> {
        ensure!(!(self.is_cancelled)() && Instant::now() < self.deadline, "gave up while {while_doing}");
        Ok(())
    }
}

/// Dropping it runs the set's shutdown hook, and ends the process.
pub(crate) struct Interpreter {
    pub id: u32,
    process: Mutex<Process>,
    link: Arc<Link>,
    messages: Receiver<Parcel>,
    /// It holds one token while no call is under way.
    turn: (Sender<()>, Receiver<()>),
    /// Why it is of no more use.
    ending: Arc<OnceLock<String>>,
}

impl Interpreter {
    /// Starts it, and imports the set. `living` is dropped when the process has ended.
    pub fn start(
        sources: &Sources,
        log: Option<&Path>,
        living: Arc<()>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(Self, Vec<NodeType>)> {
        let folder = tempfile::Builder::new()
            .prefix("agent-canvas-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()?;
        std::fs::create_dir(folder.path().join("nodes"))?;
        RUNTIME.iter().try_for_each(|(name, code)| std::fs::write(folder.path().join("nodes").join(name), code))?;
        std::fs::write(folder.path().join("start.py"), include_str!("start.py"))?;
        let listener =
            UnixListener::bind(folder.path().join("socket")).with_context(|| folder.path().display().to_string())?;
        listener.set_nonblocking(true)?;

        let mut command = sources.interpreter();
        command.arg(folder.path().join("start.py")).envs([("PYTHONUNBUFFERED", "1"), ("PYTHONFAULTHANDLER", "1")]);
        command.current_dir(sources.path.parent().unwrap_or(&sources.path));
        let ending = Arc::new(OnceLock::new());
        let told = ending.clone();
        let process = Process::start_beside(command, log, move |status| {
            let status = status.map_or_else(|error| error.to_string(), |status| status.to_string().replace(':', ""));
            let complaint = std::fs::read_to_string(folder.path().join("complaint"));
            told.get_or_init(|| complaint.unwrap_or_else(|_| format!("its worker ended with {status}")));
            drop((folder, living));
        })?;

        let patience = Patience::of(IMPORT_PATIENCE, is_cancelled);
        let stream = loop {
            match listener.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(POLL),
                accepted => break accepted?.0,
            }
            ending.get().map_or(Ok(()), |cause| Err(anyhow!("{cause}")))?;
            patience.lasts("its interpreter was starting")?;
        };
        let link = Link::new(Socket::Ipc(stream))?;
        let (mut reader, (heard, messages)) = (Reader::greet(&link)?, crossbeam_channel::bounded(1));
        std::thread::spawn(
            move || while reader.receive(MESSAGE_BYTES).is_ok_and(|parcel| heard.send(parcel).is_ok()) {},
        );
        let turn = crossbeam_channel::bounded(1);
        turn.0.send(())?;
        let interpreter = Self { id: process.id(), process: Mutex::new(process), link, messages, turn, ending };

        let (files, frames): (_, Vec<_>) = sources.files.iter().map(|(path, bytes)| (&**path, &**bytes)).unzip();
        let load = Request::Load { name: &sources.name, path: &sources.path, files };
        let types = interpreter.call(&load, &frames, patience, &mut |_| Ok(()))?.get("value")?;
        Ok((interpreter, types))
    }

    /// Runs the set's hook, unless it has run.
    pub fn initialise(&self, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
        self.call(&Request::Initialise, &[], Patience::of(INITIALISE_PATIENCE, is_cancelled), &mut |_| Ok(())).map(drop)
    }

    pub fn ending(&self) -> Option<&String> {
        self.ending.get()
    }

    /// Its `ending`, for those who outlast it. That is empty text if it only made way for a newer version.
    pub fn loss(&self) -> Arc<OnceLock<String>> {
        self.ending.clone()
    }

    pub fn end(&self, cause: &str) -> anyhow::Error {
        let cause = self.ending.get_or_init(|| cause.into());
        locked(&self.process).stop();
        self.link.close();
        anyhow!("{cause}")
    }

    pub fn send(&self, request: &Request<'_>, frames: &[&[u8]]) -> Result<()> {
        self.link.send(request, frames).map_err(|_| self.lost())
    }

    /// Waits for its turn, and then for the reply. `asked` answers what a node asks meanwhile.
    pub fn call(
        &self,
        request: &Request<'_>,
        frames: &[&[u8]],
        patience: Patience<'_>,
        asked: &mut dyn FnMut(Message) -> Result<()>,
    ) -> Result<Message> {
        while self.turn.1.recv_timeout(POLL).is_err() {
            patience.lasts("its worker was busy with another run")?;
        }
        let reply = self.send(request, frames).and_then(|()| self.reply(patience, asked));
        self.turn.0.send(())?;
        reply
    }

    fn reply(&self, patience: Patience<'_>, asked: &mut dyn FnMut(Message) -> Result<()>) -> Result<Message> {
        let (mut deadline, mut is_interrupted) = (patience.deadline, false);
        loop {
            if Instant::now() >= deadline {
                // It prints where it is stuck.
                self.signal(Signal::USR1);
                return Err(self.end("its worker did not answer, and was ended"));
            }
            if !is_interrupted && (patience.is_cancelled)() {
                self.signal(Signal::INT);
                (deadline, is_interrupted) = (deadline.min(Instant::now() + GRACE), true);
            }
            let message = match self.messages.recv_timeout(POLL) {
                Ok(parcel) if parcel.oversized => {
                    return Err(self.end(&format!("it sent more than {} MB at once", MESSAGE_BYTES >> 20)));
                }
                Ok(parcel) => Message(parcel),
                Err(RecvTimeoutError::Timeout) if self.ending().is_none() => continue,
                Err(_) => return Err(self.lost()),
            };
            let unreadable =
                |error: anyhow::Error| self.end(&format!("its worker sent something unreadable: {error:#}"));
            match message.get::<String>("is").map_err(unreadable)?.as_str() {
                "done" => return Ok(message),
                "failed" => bail!(Raised { summary: message.get("summary")?, traceback: message.get("traceback")? }),
                _ => asked(message).map_err(unreadable)?,
            }
        }
    }

    fn lost(&self) -> anyhow::Error {
        let deadline = Instant::now() + GRACE;
        while self.ending().is_none() && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        self.end("its worker's connection was lost")
    }

    fn signal(&self, signal: Signal) {
        if let Some(process) = Pid::from_raw(self.id as i32).filter(|_| self.ending().is_none()) {
            kill_process(process, signal).ok();
        }
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        self.end("");
    }
}
