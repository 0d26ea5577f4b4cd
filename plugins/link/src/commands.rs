use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use canvas_model::{Command, Message, Request, Sight};
use crossbeam_channel::{Receiver, Sender};

use crate::{
    Waker,
    reader::{self, Batch},
};

const QUEUE: usize = 1024;
const UNDO_STEPS: usize = 200;

/// A person's change, and the command that takes it back.
#[derive(Clone)]
pub struct Edit {
    pub apply: Command,
    pub revert: Command,
}

/// What follows a command's outcome.
pub enum Sequel {
    /// A refusal is only a passing hint.
    Hint,
    Say(String),
    Show(Sight),
    /// The world that comes of it takes the place of one that was in sight, and is selected.
    Select,
    /// The same, but it starts at this time and is not selected.
    StartAt(u64),
}

#[derive(Resource)]
pub struct Link {
    requests: Sender<Request>,
    pub(crate) inbox: Receiver<Batch>,
    /// While this is set, the entities stay as they are, but for a board that narrows.
    pub paused: bool,
    narrowings: Sender<Option<String>>,
    pub(crate) narrowed: Option<String>,
    next_id: u64,
    pub(crate) unanswered: HashMap<u64, Option<Sequel>>,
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
        let (forward, arrivals) = crossbeam_channel::bounded(QUEUE);
        std::thread::spawn(move || messages.into_iter().try_for_each(|message| forward.send(message).map_err(drop)));
        let ((batches, inbox), (narrowings, wishes)) = (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
        std::thread::spawn(move || reader::run(&arrivals, &wishes, &batches, &waker));
        let (done, undone, narrowed) = default();
        let unanswered = (1..=sent).map(|id| (id, None)).collect();
        Self {
            requests,
            inbox,
            paused: false,
            narrowings,
            narrowed,
            next_id: sent,
            unanswered,
            overflowed: false,
            done,
            undone,
        }
    }

    /// Never waits. A refusal becomes a notice.
    pub fn send(&mut self, command: Command) -> u64 {
        self.next_id += 1;
        match self.requests.try_send(Request { id: self.next_id, command }) {
            Ok(()) => drop(self.unanswered.insert(self.next_id, None)),
            Err(_) => self.overflowed = true,
        }
        self.next_id
    }

    pub fn send_then(&mut self, command: Command, sequel: Option<Sequel>) {
        let id = self.send(command);
        self.unanswered.entry(id).and_modify(|known| *known = sequel);
    }

    /// Has this board, and no other, laid out in one column.
    pub fn narrow(&mut self, board: Option<&str>) {
        if self.narrowed.as_deref() != board {
            self.narrowed = board.map(Into::into);
            self.narrowings.send(self.narrowed.clone()).ok();
        }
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
        while let Ok(batch) = self.inbox.recv_deadline(deadline) {
            if batch
                .messages
                .iter()
                .any(|message| matches!(message, Message::Outcome { id: answered, .. } if *answered == id))
            {
                return;
            }
        }
    }
}
