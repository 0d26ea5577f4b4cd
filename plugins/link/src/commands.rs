use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use canvas_model::{Command, Message, Request};
use crossbeam_channel::{Receiver, Sender};

use crate::Waker;

const QUEUE: usize = 1024;
const UNDO_STEPS: usize = 200;

/// A person's change, and the command that takes it back.
#[derive(Clone)]
pub struct Edit {
    pub apply: Command,
    pub revert: Command,
}

#[derive(Resource)]
pub struct Link {
    requests: Sender<Request>,
    pub(crate) inbox: Receiver<Message>,
    next_id: u64,
    pub(crate) unanswered: HashSet<u64>,
    /// A command was dropped because the engine takes none.
    pub(crate) overflowed: bool,
    done: Vec<Edit>,
    undone: Vec<Edit>,
}

impl Link {
    /// `messages` may wait for each one. `sent` is the number of the last request that was made before this link.
    pub fn new(
        requests: Sender<Request>,
        messages: impl Iterator<Item = Message> + Send + 'static,
        sent: u64,
        waker: Waker,
    ) -> Self {
        let (deliver, inbox) = crossbeam_channel::bounded(QUEUE);
        std::thread::spawn(move || {
            for message in messages {
                if deliver.send(message).is_err() {
                    return;
                }
                waker.wake();
            }
        });
        let (done, undone) = default();
        Self { requests, inbox, next_id: sent, unanswered: (1..=sent).collect(), overflowed: false, done, undone }
    }

    /// Never waits. A refusal becomes a notice.
    pub fn send(&mut self, command: Command) -> u64 {
        self.next_id += 1;
        match self.requests.try_send(Request { id: self.next_id, command }) {
            Ok(()) => drop(self.unanswered.insert(self.next_id)),
            Err(_) => self.overflowed = true,
        }
        self.next_id
    }

    pub fn edit(&mut self, edit: Edit) {
        self.send(edit.apply.clone());
        self.undone.clear();
        self.done.push(edit);
        self.done.drain(..self.done.len().saturating_sub(UNDO_STEPS));
    }

    pub fn undo(&mut self) {
        if let Some(edit) = self.done.pop() {
            self.send(edit.revert.clone());
            self.undone.push(edit);
        }
    }

    pub fn redo(&mut self) {
        if let Some(edit) = self.undone.pop() {
            self.send(edit.apply.clone());
            self.done.push(edit);
        }
    }

    /// For a window that is closing: gives the last commands a moment to reach the store.
    pub fn wait_for_outcome(&mut self, id: u64, patience: Duration) {
        let deadline = Instant::now() + patience;
        while let Ok(message) = self.inbox.recv_deadline(deadline) {
            if matches!(message, Message::Outcome { id: answered, .. } if answered == id) {
                return;
            }
        }
    }
}
