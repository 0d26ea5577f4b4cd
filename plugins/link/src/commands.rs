use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use canvas_model::{Actor, Command, Message, Outcome, Request, Sight, Step};
use crossbeam_channel::{Receiver, Sender};

use crate::{
    Caller, Waker,
    caller::Calls,
    history::{History, Way},
    reader::{self, Batch, Wish},
};

const QUEUE: usize = 1024;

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
    /// What comes of a person's edit goes into the history, and what it made is selected.
    Remember(Way),
    /// The outcome waits for [`Link::answer`].
    Keep,
}

#[derive(Resource)]
pub struct Link {
    requests: Sender<Request>,
    calls: Calls,
    pub(crate) inbox: Receiver<Batch>,
    /// While this is set, the entities stay as they are, but for a board that narrows.
    pub paused: bool,
    wishes: Sender<Wish>,
    pub(crate) narrowed: Option<String>,
    next_id: u64,
    pub(crate) unanswered: HashMap<u64, Option<Sequel>>,
    /// A command was dropped because the engine takes none.
    pub(crate) overflowed: bool,
    /// The camera has gone to their sketches, and stays where it is when they have been read.
    pub(crate) visited: Vec<canvas_model::WorldId>,
    pub(crate) history: History,
    pub(crate) answers: HashMap<u64, Outcome>,
}

impl Link {
    /// `messages` may wait for each one. `sent` is the number of the last request that was made before this link.
    /// If `is_hasty`, many boards that come at once are shown by their titles until they have been read.
    pub fn new(
        requests: Sender<Request>,
        messages: impl Iterator<Item = Message> + Send + 'static,
        sent: u64,
        waker: Waker,
        is_hasty: bool,
    ) -> Self {
        let (forward, arrivals) = crossbeam_channel::bounded(QUEUE);
        let calls = Calls::default();
        let answered = calls.clone();
        let mut messages = messages.filter_map(move |message| answered.take(message));
        std::thread::spawn(move || messages.try_for_each(|message| forward.send(message).map_err(drop)));
        let ((batches, inbox), (wishes, wished)) = (crossbeam_channel::bounded(1), crossbeam_channel::unbounded());
        std::thread::spawn(move || reader::run(&arrivals, &wished, &batches, &waker, is_hasty));
        let (history, answers, narrowed) = default();
        let unanswered = (1..=sent).map(|id| (id, None)).collect();
        Self {
            requests,
            calls,
            inbox,
            paused: false,
            wishes,
            narrowed,
            next_id: sent,
            unanswered,
            overflowed: false,
            visited: Vec::new(),
            history,
            answers,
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
            self.wishes.send(Wish::Narrow(self.narrowed.clone())).ok();
        }
    }

    /// Shows an earlier version in its board's place, until `None` is given.
    pub fn preview(&mut self, version: Option<Box<canvas_model::PlacedBoard>>) {
        self.wishes.send(Wish::Preview(version)).ok();
    }

    /// Has these boards read before the others that wait.
    pub fn hurry(&self, boards: Vec<String>) {
        self.wishes.send(Wish::Hurry(boards)).ok();
    }

    /// Every command has been answered.
    pub fn is_idle(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// The command that [`Self::send`] gave this number has not been answered.
    pub fn awaits(&self, id: u64) -> bool {
        self.unanswered.contains_key(&id)
    }

    /// Returns the ticket for [`Self::answer`].
    pub fn ask(&mut self, command: Command) -> u64 {
        self.send_then(command, Some(Sequel::Keep));
        self.next_id
    }

    pub fn caller(&self) -> Caller {
        Caller { requests: self.requests.clone(), calls: self.calls.clone() }
    }

    /// It is given once.
    pub fn answer(&mut self, ticket: u64) -> Option<Outcome> {
        let is_lost = || !self.unanswered.contains_key(&ticket);
        self.answers.remove(&ticket).or_else(|| is_lost().then(|| Err("The engine did not answer".into())))
    }

    /// A person's change, which one undo takes back.
    pub fn edit(&mut self, steps: impl IntoIterator<Item = Step>) {
        let steps: Vec<_> = steps.into_iter().collect();
        if !steps.is_empty() {
            self.arrange(steps, Way::Done);
        }
    }

    pub fn undo(&mut self) {
        self.history.wish(Way::Undone);
        self.travel();
    }

    pub fn redo(&mut self) {
        self.history.wish(Way::Redone);
        self.travel();
    }

    /// Undoing waits for the engine to say how.
    pub(crate) fn travel(&mut self) {
        if !self.unanswered.values().any(|sequel| matches!(sequel, Some(Sequel::Remember(_))))
            && let Some((way, steps)) = self.history.next()
        {
            self.arrange(steps, way);
        }
    }

    fn arrange(&mut self, steps: Vec<Step>, way: Way) {
        self.send_then(Command::Arrange { steps, by: Actor::Owner }, Some(Sequel::Remember(way)));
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
