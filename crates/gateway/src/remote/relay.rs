//! The thread between a viewer's channels and a remote engine. It waits for neither, so the heartbeat never stops.

use std::{
    collections::{HashMap, VecDeque},
    net::SocketAddr,
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Error, Result};
use canvas_engine::Connection;
use canvas_model::{Command, Event, Level, Message, Outcome, Reply, Request};
use crossbeam_channel::{Receiver, Sender, TryRecvError, TrySendError};

use super::{
    line::{Arrival, Line, Refused},
    messages::{FromViewer, HEARTBEAT, MOST_UNANSWERED},
    mirror::Mirror,
};

const QUEUE: usize = 256;
/// The longest that a request waits to be noticed.
const POLL: Duration = Duration::from_millis(15);

pub(super) struct Relay {
    address: String,
    endpoint: SocketAddr,
    token: String,
    line: Option<Line>,
    mirror: Mirror,
    /// Messages for which the viewer has no room yet.
    outbox: VecDeque<Message>,
    /// Of the engine's last event. Those that are made here repeat it.
    number: u64,
    /// By request, with the file that it opens.
    unanswered: HashMap<u64, Option<PathBuf>>,
    retried: Instant,
    /// What the person was last told of being cut off.
    trouble: Option<String>,
}

impl Relay {
    /// Returns once the engine has sent its snapshot.
    pub fn start(address: &str, endpoint: SocketAddr, token: &str, mirror: Mirror) -> Result<Connection> {
        let mut relay = Self {
            address: address.into(),
            endpoint,
            token: token.into(),
            line: Some(Line::open(endpoint, token)?),
            mirror,
            outbox: VecDeque::new(),
            number: 0,
            unanswered: HashMap::new(),
            retried: Instant::now(),
            trouble: None,
        };
        while relay.outbox.is_empty() {
            relay.exchange()?;
        }
        let ((requests, asked), (inbox, messages)) =
            (crossbeam_channel::bounded(QUEUE), crossbeam_channel::bounded(QUEUE));
        std::thread::spawn(move || {
            while relay.take_requests(&asked) && relay.deliver(&inbox) {
                relay.turn();
            }
            relay.line.take().map(Line::close)
        });
        Ok(Connection { requests, messages })
    }

    fn turn(&mut self) {
        if self.retried.elapsed() > HEARTBEAT {
            self.retried = Instant::now();
            self.mirror.retry();
            self.line = self.line.take().or_else(|| Line::open(self.endpoint, &self.token).ok());
        }
        self.exchange().unwrap_or_else(|error| self.lose(&error));
        if self.outbox.is_empty() {
            self.mirror.announce();
        }
        self.queue_events();
    }

    fn exchange(&mut self) -> Result<()> {
        let Some(line) = &mut self.line else {
            std::thread::sleep(POLL);
            return Ok(());
        };
        line.beat(self.outbox.is_empty())?;
        while self.mirror.is_connected
            && let Some(range) = self.mirror.next_read()
        {
            line.send(FromViewer::Read(range), None)?;
        }
        match line.receive(POLL)? {
            Some(Arrival::Messages(messages)) => messages.into_iter().try_for_each(|message| self.pass_on(message))?,
            Some(Arrival::Bytes(answer)) => self.mirror.take_bytes(answer)?,
            None => {}
        }
        Ok(())
    }

    fn pass_on(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Event { number, event } => {
                let is_back = matches!(event, Event::Snapshot(_)) && self.trouble.take().is_some();
                let is_stopping = matches!(event, Event::Stopping);
                self.number = number;
                self.mirror.translate(event)?;
                if is_back {
                    self.mirror.tell(Level::Success, format!("Attached to the engine at {} again", self.address));
                } else if is_stopping {
                    self.lose(&Error::msg("it was stopped"));
                }
                self.queue_events();
            }
            Message::Outcome { id, mut outcome } => {
                let whose = format!("paths are those of the engine's machine ({}), not this one's", self.address);
                match (self.unanswered.remove(&id).flatten(), &mut outcome) {
                    (Some(_), Err(cause)) => *cause = format!("{cause}; {whose}"),
                    (Some(path), Ok(_)) if path.exists() => {
                        self.mirror.tell(Level::Info, format!("Opened the engine's {}: {whose}", path.display()));
                    }
                    _ => {}
                }
                self.answer(id, outcome);
            }
        }
        Ok(())
    }

    fn lose(&mut self, cause: &Error) {
        self.line = None;
        self.mirror.disconnect();
        for id in std::mem::take(&mut self.unanswered).into_keys() {
            self.answer(
                id,
                Err("the engine was lost before it answered; the command may have been carried out".into()),
            );
        }
        let text = format!("Lost the engine at {}: {cause:#}. Trying again.", self.address);
        if self.trouble.is_none() || cause.is::<Refused>() && self.trouble.as_ref() != Some(&text) {
            self.mirror.tell(Level::Error, text.clone());
            self.trouble = Some(text);
        }
    }

    /// Returns whether the viewer is still there.
    fn take_requests(&mut self, requests: &Receiver<Request>) -> bool {
        while self.unanswered.len() < MOST_UNANSWERED && (self.mirror.is_connected || self.outbox.len() < QUEUE) {
            match requests.try_recv() {
                Ok(mut request) => {
                    self.mirror.translate_back(&mut request.command);
                    self.forward(&request);
                }
                Err(error) => return error == TryRecvError::Empty,
            }
        }
        true
    }

    fn forward(&mut self, request: &Request) {
        let sent = self
            .line
            .as_ref()
            .filter(|_| self.mirror.is_connected)
            .map(|line| line.send(FromViewer::Request, Some(rmp_serde::to_vec_named(request)?)));
        match (sent, &request.command) {
            (Some(Ok(())), Command::OpenFile { path, .. }) => {
                _ = self.unanswered.insert(request.id, Some(path.clone()))
            }
            (Some(Ok(())), _) => _ = self.unanswered.insert(request.id, None),
            (Some(Err(error)), _) => self.answer(request.id, Err(format!("{error:#}"))),
            // A window sends these by itself, again and again.
            (None, Command::SaveView(_) | Command::Attend(_) | Command::Saw { .. }) => {
                self.answer(request.id, Ok(Reply::Done));
            }
            // Keeping it for later would replay a person's keys when they no longer expect it.
            (None, _) => self.answer(request.id, Err(format!("the engine at {} is out of reach", self.address))),
        }
    }

    fn answer(&mut self, id: u64, outcome: Outcome) {
        self.outbox.push_back(Message::Outcome { id, outcome });
    }

    fn queue_events(&mut self) {
        self.outbox.extend(self.mirror.events.drain(..).map(|event| Message::Event { number: self.number, event }));
    }

    /// Returns whether the viewer is still there.
    fn deliver(&mut self, inbox: &Sender<Message>) -> bool {
        while let Some(message) = self.outbox.pop_front() {
            match inbox.try_send(message) {
                Ok(()) => {}
                Err(TrySendError::Disconnected(_)) => return false,
                Err(TrySendError::Full(message)) => {
                    self.outbox.push_front(message);
                    break;
                }
            }
        }
        true
    }
}
