//! The thread between the engine and the frames. It holds boards' data, applies changes to it, and reads and lays out
//! what changed. However fast changes come, that is done once for each frame that takes them.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use canvas_model::{Event, Item, Message, PlacedBoard};
use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use crate::{
    BoardState, Waker,
    held::{Desk, Held},
};

/// How long a hasty reader works on one batch: while a person waits, and on boards that nobody is looking at.
const SLICE: [Duration; 2] = [Duration::from_millis(40), Duration::from_millis(400)];
/// Fewer boards than this are always read before they are shown.
const CROWD: usize = 12;
/// With this many other messages untaken, reading stops, and the engine sends a snapshot later.
const MOST_HELD: usize = 1024;
/// A stream that never pauses still gives a batch after this many messages.
const MOST_AT_ONCE: usize = 4096;

/// All that happened since the last batch.
#[derive(Default)]
pub(crate) struct Batch {
    /// By id; `None` for a board that has gone.
    pub boards: Vec<(String, Option<BoardState>)>,
    /// All but what concerns boards. A snapshot has none.
    pub messages: Vec<Message>,
    /// Of the last event.
    pub number: u64,
    pub unread: usize,
}

/// What the frames ask of this thread.
pub(crate) enum Wish {
    /// The one board that is to be laid out in one column.
    Narrow(Option<String>),
    Preview(Option<Box<PlacedBoard>>),
    Hurry(Vec<String>),
}

#[derive(Default)]
struct Reader {
    boards: HashMap<String, Held>,
    changed: BTreeSet<String>,
    messages: Vec<Message>,
    number: u64,
    narrowed: Option<String>,
    preview: Option<Held>,
    is_hasty: bool,
    /// Boards that have been sent without their cards, and those of them that are in sight.
    unread: BTreeSet<String>,
    hurried: Vec<String>,
    desk: Desk,
}

pub(crate) fn run(
    messages: &Receiver<Message>,
    wishes: &Receiver<Wish>,
    batches: &Sender<Batch>,
    waker: &Waker,
    is_hasty: bool,
) {
    let (mut reader, mut sent_number) = (Reader { is_hasty, ..Default::default() }, 0);
    loop {
        let mut connected = true;
        for _ in 0..MOST_AT_ONCE {
            match (reader.messages.len() < MOST_HELD).then(|| messages.try_recv()) {
                Some(Ok(message)) => reader.take(message),
                ended => {
                    connected = !matches!(ended, Some(Err(TryRecvError::Disconnected)));
                    break;
                }
            }
        }
        match wishes.try_recv() {
            Ok(wish) => std::iter::once(wish).chain(wishes.try_iter()).for_each(|wish| reader.grant(wish)),
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {}
        }
        let mut has_news = !reader.changed.is_empty()
            || !reader.unread.is_empty()
            || !reader.messages.is_empty()
            || reader.number != sent_number;
        if has_news && !batches.is_full() {
            if batches.send(reader.batch()).is_err() {
                return;
            }
            (sent_number, has_news) = (reader.number, !reader.unread.is_empty());
            waker.wake();
        }
        let mut select = Select::new();
        select.recv(wishes);
        (connected && reader.messages.len() < MOST_HELD).then(|| select.recv(messages));
        has_news.then(|| select.send(batches));
        select.ready();
    }
}

impl Reader {
    fn grant(&mut self, wish: Wish) {
        match wish {
            Wish::Narrow(id) => {
                self.changed.extend(std::mem::replace(&mut self.narrowed, id.clone()).into_iter().chain(id))
            }
            Wish::Preview(version) => {
                let old = std::mem::replace(&mut self.preview, version.map(|placed| Held::of(*placed)));
                self.changed.extend(old.iter().chain(&self.preview).map(|held| held.placed.board.id.clone()));
            }
            Wish::Hurry(ids) => self.hurried = ids,
        }
    }

    fn take(&mut self, message: Message) {
        let Message::Event { number, event } = message else { return self.messages.push(message) };
        self.number = number;
        match event {
            Event::Board(placed) => self.put(*placed),
            Event::Edited { board, changes } => {
                if let Some(held) = self.boards.get_mut(&board) {
                    changes.into_iter().for_each(|change| held.apply(change));
                    self.changed.insert(board);
                }
            }
            Event::Closed(Item::Board(id)) => {
                self.boards.remove(&id);
                self.changed.insert(id);
            }
            Event::Snapshot(mut snapshot) => {
                if let Some(Item::Board(open)) = snapshot.view.as_ref().and_then(|view| view.active_tab.clone()) {
                    self.hurried.push(open);
                }
                let ids: BTreeSet<_> = snapshot.boards.iter().map(|placed| &placed.board.id).collect();
                self.changed.extend(self.boards.extract_if(|id, _| !ids.contains(id)).map(|(id, _)| id));
                std::mem::take(&mut snapshot.boards).into_iter().for_each(|placed| self.put(placed));
                self.messages.push(Message::Event { number, event: Event::Snapshot(snapshot) });
            }
            event => self.messages.push(Message::Event { number, event }),
        }
    }

    fn put(&mut self, placed: PlacedBoard) {
        self.changed.insert(placed.board.id.clone());
        self.boards.entry(placed.board.id.clone()).or_default().replace(placed);
    }

    fn batch(&mut self) -> Batch {
        let mut due: Vec<_> = std::mem::take(&mut self.hurried)
            .into_iter()
            .filter(|id| self.changed.remove(id) || self.unread.contains(id))
            .collect();
        due.extend(std::mem::take(&mut self.changed));
        let deadline = Instant::now() + SLICE[usize::from(due.is_empty())];
        let (is_crowd, mut boards) = (due.len() > CROWD, Vec::new());
        for id in due {
            let waits = self.is_hasty && is_crowd && Instant::now() > deadline;
            boards.push((id.clone(), self.state(id, waits)));
        }
        let is_idle = boards.is_empty() && self.messages.is_empty();
        // Each batch reads at least one, so that a steady stream of changes starves none.
        while let Some(id) = self.unread.pop_first() {
            boards.push((id.clone(), self.state(id, false)));
            if !is_idle || Instant::now() > deadline {
                break;
            }
        }
        Batch { boards, messages: std::mem::take(&mut self.messages), number: self.number, unread: self.unread.len() }
    }

    fn state(&mut self, id: String, waits: bool) -> Option<BoardState> {
        self.unread.remove(&id);
        let (held, narrowed) = (self.boards.get_mut(&id)?, self.narrowed.as_ref() == Some(&id));
        if let Some(preview) = self.preview.as_mut().filter(|preview| preview.placed.board.id == id) {
            preview.stand_in_for(&held.placed);
            return Some(BoardState { is_preview: true, ..preview.state(narrowed, &mut self.desk) });
        }
        if waits && !held.was_read() {
            self.unread.insert(id);
            return Some(held.outline());
        }
        Some(held.state(narrowed, &mut self.desk))
    }
}
