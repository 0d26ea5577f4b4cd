//! A process of our own that answers one request at a time over ZMQ: a node set, or a graph's simulator.
//!
//! It needs no engine. `docs/wire.md` has the messages.

use std::{
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        mpsc::{Receiver, RecvTimeoutError, sync_channel},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use canvas_system::{Plea, processes, sockets};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::TempDir;

use crate::{
    Process,
    wire::{Header, Link, MESSAGE_BYTES, Parcel, Reader, Socket},
};

const POLL: Duration = Duration::from_millis(10);
/// For a call to give up once it is interrupted, and for a lost process's exit status.
const GRACE: Duration = Duration::from_secs(2);

pub struct Message(Parcel);

impl Message {
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        Header::parse(&self.0.header).get(key).map_err(anyhow::Error::msg)
    }

    pub fn parcel(&self) -> &Parcel {
        &self.0
    }

    pub fn frames(&mut self) -> &mut [Vec<u8>] {
        &mut self.0.frames
    }
}

/// An exception in the callee's own code.
#[derive(Debug)]
pub struct Raised {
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
pub struct Patience<'a> {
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

/// Dropping it ends the process.
pub struct Callee {
    pub id: u32,
    process: Mutex<Process>,
    link: Arc<Link>,
    /// Not crossbeam's, which yields before it sleeps: on a busy machine that can cost a time slice.
    messages: Mutex<Receiver<Parcel>>,
    /// It holds one token while no call is under way.
    turn: (crossbeam_channel::Sender<()>, crossbeam_channel::Receiver<()>),
    /// Why it is of no more use.
    ending: Arc<OnceLock<String>>,
}

impl Callee {
    /// A private folder for one, and the socket in it to which that one is to connect.
    pub fn folder() -> Result<(TempDir, PathBuf)> {
        let folder = sockets::folder()?;
        let socket = folder.path().join("socket");
        Ok((folder, socket))
    }

    /// Waits until it has connected to `AGENT_CANVAS_CALLER`. `log` is as for [`Process::start_beside`], and `explain` says why it has ended.
    pub fn start(
        mut command: Command,
        socket: &Path,
        log: Option<&Path>,
        patience: Patience<'_>,
        explain: impl FnOnce(io::Result<ExitStatus>) -> String + Send + 'static,
    ) -> Result<Self> {
        let listener = sockets::bind(socket).with_context(|| socket.display().to_string())?;
        command.env("AGENT_CANVAS_CALLER", sockets::endpoint(socket)?);
        let ending = Arc::new(OnceLock::new());
        let told = ending.clone();
        let process = Process::start_beside(command, log, move |status| _ = told.set(explain(status)))?;
        let stream = loop {
            match sockets::accept(&listener) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(POLL),
                accepted => break accepted?,
            }
            ending.get().map_or(Ok(()), |cause| Err(anyhow!("{cause}")))?;
            patience.lasts("its interpreter was starting")?;
        };
        let link = Link::new(Socket::Ipc(stream))?;
        let (mut reader, (heard, messages)) = (Reader::greet(&link)?, sync_channel(1));
        std::thread::spawn(
            move || while reader.receive(MESSAGE_BYTES).is_ok_and(|parcel| heard.send(parcel).is_ok()) {},
        );
        let turn = crossbeam_channel::bounded(1);
        turn.0.send(())?;
        Ok(Self { id: process.id(), process: Mutex::new(process), link, messages: Mutex::new(messages), turn, ending })
    }

    pub fn ending(&self) -> Option<&String> {
        self.ending.get()
    }

    /// Its `ending`, for those who outlast it. That is empty text if it was only dropped.
    pub fn loss(&self) -> Arc<OnceLock<String>> {
        self.ending.clone()
    }

    pub fn end(&self, cause: &str) -> anyhow::Error {
        let cause = self.ending.get_or_init(|| cause.into());
        self.process.lock().unwrap_or_else(PoisonError::into_inner).stop();
        self.link.close();
        anyhow!("{cause}")
    }

    pub fn send(&self, request: &impl Serialize, frames: &[&[u8]]) -> Result<()> {
        self.link.send(request, frames).map_err(|_| self.lost())
    }

    /// Waits for its turn, and then for the reply. `asked` answers what it asks meanwhile.
    pub fn call(
        &self,
        request: &impl Serialize,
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
        let messages = self.messages.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut deadline, mut is_interrupted) = (patience.deadline, false);
        loop {
            if Instant::now() >= deadline {
                // It prints where it is stuck.
                self.ask(Plea::SayWhere);
                return Err(self.end("its worker did not answer, and was ended"));
            }
            if !is_interrupted && (patience.is_cancelled)() {
                self.ask(Plea::Interrupt);
                (deadline, is_interrupted) = (deadline.min(Instant::now() + GRACE), true);
            }
            let message = match messages.recv_timeout(POLL) {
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

    fn ask(&self, plea: Plea) {
        if self.ending().is_none() {
            processes::ask(self.id, plea);
        }
    }
}

impl Drop for Callee {
    fn drop(&mut self) {
        self.end("");
    }
}
