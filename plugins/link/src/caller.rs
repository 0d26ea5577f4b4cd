//! Commands from threads that may wait. Their answers never pass through a frame, however large they are.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use canvas_model::{Command, Event, Message, Outcome, Request};
use crossbeam_channel::Sender;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Open {
    count: u64,
    by_id: HashMap<u64, Sender<Outcome>>,
}

/// The calls that have yet to be answered.
#[derive(Clone, Default)]
pub(crate) struct Calls(Arc<Mutex<Open>>);

impl Calls {
    fn open(&self) -> MutexGuard<'_, Open> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps a message that answers a call, and gives any other back.
    pub fn take(&self, message: Message) -> Option<Message> {
        match message {
            Message::Outcome { id, outcome } if id >= Caller::FIRST_ID => {
                self.open().by_id.remove(&id)?.send(outcome).ok();
                return None;
            }
            // What an engine that has gone was asked will never be answered.
            Message::Event { event: Event::Snapshot(_), .. } => self.open().by_id.clear(),
            _ => {}
        }
        Some(message)
    }
}

#[derive(Clone)]
pub struct Caller {
    pub(crate) requests: Sender<Request>,
    pub(crate) calls: Calls,
}

impl Caller {
    /// The requests of frames have lower ones.
    pub const FIRST_ID: u64 = 1 << 48;

    pub fn call(&self, command: Command) -> Outcome {
        let (sender, answer) = crossbeam_channel::bounded(1);
        let id = {
            let mut open = self.calls.open();
            let id = Self::FIRST_ID + open.count;
            open.count += 1;
            open.by_id.insert(id, sender);
            id
        };
        let sent = self.requests.send_timeout(Request { id, command }, PATIENCE).ok();
        let outcome = sent.and_then(|()| answer.recv_timeout(PATIENCE).ok());
        self.calls.open().by_id.remove(&id);
        outcome.unwrap_or_else(|| Err("The engine did not answer".into()))
    }
}
