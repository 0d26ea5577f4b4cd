//! A show's connection to the engine. Only cues and orders leave by it, whatever the rest of the viewer asks for.
//!
//! It has a thread of its own, so cues pass at once, and their answers wake no frame.

use std::time::Duration;

use bevy::prelude::*;
use canvas_link::{Caller, Link, Waker};
use canvas_model::{Command, Cue, Event, Message, Presenting, Reply, Request, ShowNews, ShowOrder, TraceOrder};
use crossbeam_channel::{Receiver, Sender, select};

use crate::{Plan, Role};

const QUEUE: usize = 256;
const HEARTBEAT: Duration = Duration::from_secs(1);
const FIRST_ANSWER: Duration = Duration::from_secs(10);
/// The ids of requests.
const JOIN: u64 = 1;
const CUE: u64 = 2;
const OTHER: u64 = 3;

/// Holds the newest cue alone.
#[derive(Clone)]
struct Slot(Sender<Box<Cue>>, Receiver<Box<Cue>>);

impl Slot {
    fn new() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self(sender, receiver)
    }

    fn put(&self, cue: Box<Cue>) {
        self.1.try_recv().ok();
        self.0.try_send(cue).ok();
    }
}

#[derive(Resource)]
pub struct Line {
    given: Slot,
    heard: Slot,
    orders: Sender<ShowOrder>,
}

struct Exchange {
    show: String,
    engine: Sender<Request>,
    viewer: Sender<Message>,
    heard: Slot,
    waker: Waker,
    role: Role,
    /// A leader that is alone on its screen needs no cue back.
    wants_cues: bool,
    last_given: Option<Box<Cue>>,
    last_heard: Option<Box<Cue>>,
    is_giving: bool,
    refusal: Option<String>,
    /// A person stopped the engine, and a command would start it again.
    is_stopped: bool,
}

impl Line {
    /// Joins `show`, once `backlog` holds the engine's snapshot. Also returns the cue that the show is at, if it is running.
    /// `is_running` says whether a stopped engine has been started again.
    pub fn join(
        show: &str,
        plan: &Plan,
        (engine, messages): (Sender<Request>, Receiver<Message>),
        mut backlog: Vec<Message>,
        waker: Waker,
        is_running: impl Fn() -> bool + Send + 'static,
    ) -> Result<(Self, Link, Option<Cue>), String> {
        let ready = Command::Present(Presenting { show: show.into(), news: ShowNews::Ready });
        engine.send(Request { id: JOIN, command: ready }).ok();
        let mut current = None;
        loop {
            match messages.recv_timeout(FIRST_ANSWER).map_err(|_| "the engine did not answer")? {
                Message::Outcome { outcome, .. } => break outcome.map(drop)?,
                Message::Event { event: Event::Present(Presenting { news: ShowNews::Cue(cue), .. }), .. } => {
                    current = Some(cue);
                }
                other => backlog.push(other),
            }
        }
        let ((asks, asked), (viewer, told)) = (crossbeam_channel::bounded(QUEUE), crossbeam_channel::bounded(QUEUE));
        let (orders, ordered) = crossbeam_channel::bounded(QUEUE);
        let line = Self { given: Slot::new(), heard: Slot::new(), orders };
        let mut exchange = Exchange {
            show: show.into(),
            engine,
            viewer,
            heard: line.heard.clone(),
            waker: waker.clone(),
            role: plan.role,
            wants_cues: plan.role != Role::Leader || plan.wall.is_some(),
            last_given: None,
            last_heard: None,
            is_giving: false,
            refusal: None,
            is_stopped: false,
        };
        current.iter().for_each(|cue| exchange.take_cue(cue.clone()));
        let given = line.given.1.clone();
        std::thread::spawn(move || exchange.run(&messages, &asked, &given, &ordered, is_running));
        Ok((line, Link::new(asks, backlog.into_iter().chain(told), 0, waker, true), current.map(|cue| *cue)))
    }

    pub(crate) fn give(&self, cue: Cue) {
        self.given.put(cue.into());
    }

    pub(crate) fn hear(&self) -> Option<Cue> {
        self.heard.1.try_recv().ok().map(|cue| *cue)
    }

    pub(crate) fn order(&self, order: ShowOrder) {
        self.orders.try_send(order).ok();
    }
}

impl Exchange {
    /// Until the viewer or the connection has gone.
    fn run(
        mut self,
        messages: &Receiver<Message>,
        asked: &Receiver<Request>,
        given: &Receiver<Box<Cue>>,
        ordered: &Receiver<ShowOrder>,
        is_running: impl Fn() -> bool,
    ) -> Option<()> {
        let (beats, none) = (crossbeam_channel::tick(HEARTBEAT), crossbeam_channel::never());
        loop {
            select! {
                recv(messages) -> message => self.receive(message.ok()?)?,
                recv(asked) -> request => {
                    let Request { id, command } = request.ok()?;
                    let only_reads = matches!(command, Command::Traces(TraceOrder::List { .. } | TraceOrder::Read { .. }));
                    if only_reads && id >= Caller::FIRST_ID && !self.is_stopped {
                        self.engine.send(Request { id, command }).ok()?;
                        continue;
                    }
                    let is_routine = matches!(command, Command::Saw { .. });
                    let outcome = if is_routine { Ok(Reply::Done) } else { Err("a show cannot change the canvas".into()) };
                    self.viewer.send(Message::Outcome { id, outcome }).ok()?;
                }
                recv(if self.is_giving { &none } else { given }) -> cue => {
                    self.last_given = Some(cue.ok()?);
                    self.give();
                }
                recv(ordered) -> order => {
                    self.send(OTHER, ShowNews::Order(order.ok()?));
                }
                recv(beats) -> _ => {
                    self.is_stopped = self.is_stopped && !is_running();
                    // A connection that broke comes back for a command.
                    self.send(OTHER, ShowNews::Ready);
                    if self.refusal.is_some() && !self.is_giving {
                        self.give();
                    }
                }
            }
        }
    }

    fn send(&self, id: u64, news: ShowNews) -> bool {
        let command = Command::Present(Presenting { show: self.show.clone(), news });
        !self.is_stopped && self.engine.try_send(Request { id, command }).is_ok()
    }

    fn give(&mut self) {
        self.is_giving = self.last_given.clone().is_some_and(|cue| self.send(CUE, ShowNews::Cue(cue)));
    }

    fn take_cue(&mut self, cue: Box<Cue>) {
        if !self.wants_cues {
            return;
        }
        self.send(OTHER, ShowNews::Ready);
        if self.role != Role::Notes || self.last_heard.as_ref().is_none_or(|last| last.standing != cue.standing) {
            self.heard.put(cue.clone());
            self.waker.wake();
        }
        self.last_heard = Some(cue);
    }

    fn receive(&mut self, message: Message) -> Option<()> {
        match message {
            Message::Outcome { id: CUE, outcome } => {
                let refusal = outcome.err();
                refusal.iter().filter(|_| refusal != self.refusal).for_each(|cause| warn!("{cause}"));
                (self.refusal, self.is_giving) = (refusal, false);
            }
            Message::Outcome { id: Caller::FIRST_ID.., .. } => self.viewer.send(message).ok()?,
            Message::Outcome { .. } | Message::Event { event: Event::Invited(_), .. } => {}
            Message::Event { event: Event::Present(Presenting { news: ShowNews::Cue(cue), .. }), .. } => {
                self.take_cue(cue)
            }
            Message::Event { ref event, .. } => {
                self.is_stopped |= matches!(event, Event::Stopping);
                // The engine may be a new one, which knows nothing of the show.
                if matches!(event, Event::Snapshot(_)) {
                    self.is_stopped = false;
                    self.send(OTHER, ShowNews::Ready);
                    self.give();
                }
                self.viewer.send(message).ok()?;
            }
        }
        Some(())
    }
}
