//! The workers' ROUTER: who may speak, and where each message goes. Each connection has a thread.

use std::{
    io,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use canvas_engine::{Handle, Inlet};
use canvas_workers::wire::{
    Call, Header, Hello, Link, MESSAGE_BYTES, Outgoing, Parcel, Reader, Socket, VERSION, token::Token,
};

use crate::{
    calls::{Calls, RunTool},
    viewers,
};

/// Of connections that have not said `hello`: how many there may be, for how long, and how much of a message is kept.
const MOST_STRANGERS: usize = 128;
const STRANGER_PATIENCE: Duration = Duration::from_secs(30);
const STRANGER_BYTES: usize = 64 << 10;

pub(crate) struct Router {
    engine: Handle,
    token: Option<Token>,
    run_tool: Option<RunTool>,
    /// Each open connection, oldest first, and since when it has been a stranger.
    links: Mutex<Vec<(Arc<Link>, Option<Instant>)>>,
}

impl Router {
    pub fn new(engine: Handle, token: Option<Token>, run_tool: Option<RunTool>) -> Arc<Self> {
        Arc::new(Self { engine, token, run_tool, links: Mutex::default() })
    }

    pub fn accept(self: &Arc<Self>, socket: io::Result<Socket>) {
        let Ok(link) = socket.and_then(Link::new) else { return };
        self.with_links(|links| {
            // The oldest gives way, so that idle connections to the port cannot lock a worker out.
            let strangers = || links.iter().filter(|(other, since)| since.is_some() && other.is_ipc() == link.is_ipc());
            strangers().take((strangers().count() + 1).saturating_sub(MOST_STRANGERS)).for_each(|(old, _)| old.close());
            links.push((link.clone(), Some(Instant::now())));
        });
        let peer = Peer { router: self.clone(), link, inlet: None, calls: Calls::default() };
        if let Err(error) = std::thread::Builder::new().name("worker".into()).spawn(move || peer.converse().ok()) {
            tracing::warn!("a worker was turned away: {error}");
        }
    }

    pub fn dismiss_strangers(&self) {
        self.close_where(|since| since.is_some_and(|since| since.elapsed() > STRANGER_PATIENCE));
    }

    pub fn close(&self) {
        self.close_where(|_| true);
    }

    fn close_where(&self, is_meant: impl Fn(Option<Instant>) -> bool) {
        self.with_links(|links| links.iter().filter(|(_, since)| is_meant(*since)).for_each(|(link, _)| link.close()));
    }

    fn with_links(&self, work: impl FnOnce(&mut Vec<(Arc<Link>, Option<Instant>)>)) {
        work(&mut self.links.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

struct Peer {
    router: Arc<Router>,
    link: Arc<Link>,
    /// From `hello` to `bye`.
    inlet: Option<Inlet>,
    calls: Calls,
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.link.close();
        self.router.with_links(|links| links.retain(|(link, _)| !Arc::ptr_eq(link, &self.link)));
    }
}

impl Peer {
    fn converse(mut self) -> io::Result<()> {
        let mut reader = Reader::greet(&self.link)?;
        loop {
            let parcel = reader.receive(if self.inlet.is_some() { MESSAGE_BYTES } else { STRANGER_BYTES })?;
            match self.route(parcel) {
                Ok(None) => {}
                Ok(Some(hello)) => return viewers::serve(&self.router.engine, &self.link, reader, &hello),
                Err(reply) => self.link.tell(&reply),
            }
        }
    }

    /// Gives back a viewer's `hello`. The error is the reply.
    fn route(&mut self, parcel: Parcel) -> Result<Option<Parcel>, Outgoing> {
        let header = Header::parse(&parcel.header);
        let flaw = match header.flaw {
            _ if parcel.oversized => Some("the message is too large".into()),
            flaw => flaw.map(|flaw| format!("the header is malformed: {flaw}")),
        };
        match (header.get::<u64>("v"), &flaw) {
            (Ok(version), _) if version == u64::from(VERSION) => {}
            (Ok(other), _) => {
                return Err(Outgoing::fatal(format!("the engine speaks version {VERSION} of the wire, not {other}")));
            }
            (Err(_), Some(flaw)) => return Err(Outgoing::error(flaw)),
            (Err(cause), None) => return Err(Outgoing::error(cause)),
        }
        let kind: String = header.get("type").map_err(|cause| Outgoing::error(flaw.clone().unwrap_or(cause)))?;
        let is_numbered = matches!(kind.as_str(), "open" | "log" | "close" | "spans");
        match (kind.as_str(), &self.inlet, flaw) {
            ("hello", _, None) => return Ok(self.greet(&header)?.then_some(parcel)),
            (kind, None, _) if kind != "hello" => {
                return Err(Outgoing::Unknown { error: "send hello first".into(), hello: true });
            }
            // Its stream refuses a flawed one, and counts it, so that the next is no gap.
            (_, Some(inlet), _) if is_numbered => inlet.pass(parcel),
            ("call", Some(inlet), flaw) => {
                let call = flaw.map_or_else(|| Call::read(&header, self.link.is_ipc()), Err);
                let id = header.get("id").map_err(Outgoing::error)?;
                self.calls.start(id, call, self.router.run_tool.clone(), inlet, self.link.clone())?;
            }
            (.., Some(flaw)) => return Err(Outgoing::error(flaw)),
            ("ping", ..) => self.link.tell(&Outgoing::Pong),
            ("result", Some(inlet), _) => inlet.pass(parcel),
            ("bye", Some(inlet), _) => {
                inlet.pass(parcel);
                self.inlet = None;
                self.set_stranger(Some(Instant::now()));
            }
            (kind, ..) => return Err(Outgoing::error(format!("there is no message of type {:?}", short(kind)))),
        }
        Ok(None)
    }

    /// Returns whether it is a viewer.
    fn greet(&mut self, header: &Header) -> Result<bool, Outgoing> {
        if !self.link.is_ipc() {
            let offered: String = header.get("token").unwrap_or_default();
            if !self.router.token.as_ref().is_some_and(|token| token.matches(&offered)) {
                let fault = if offered.is_empty() { "missing" } else { "wrong" };
                return Err(Outgoing::fatal(format!(
                    "the token is {fault}; it is in the file `token` in the engine's home"
                )));
            }
        }
        let is_viewer = header.get("viewer") == Ok(true);
        self.inlet = match is_viewer {
            true => None,
            false => {
                let hello = Hello::read(header).map_err(|cause| Outgoing::error(format!("hello: {cause}")))?;
                let inlet = self.router.engine.attach(hello, self.link.clone());
                Some(inlet.ok_or_else(|| Outgoing::error(canvas_engine::STOPPED))?)
            }
        };
        self.set_stranger(None);
        Ok(is_viewer)
    }

    fn set_stranger(&self, since: Option<Instant>) {
        self.router.with_links(|links| {
            links.iter_mut().filter(|(link, _)| Arc::ptr_eq(link, &self.link)).for_each(|entry| entry.1 = since);
        });
    }
}

fn short(text: &str) -> String {
    text.chars().take(40).collect()
}
