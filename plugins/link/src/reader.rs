//! The thread between the engine and the frames. It holds boards' data, applies changes to it, and reads and lays out
//! what changed. However fast changes come, that is done once for each frame that takes them.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use canvas_model::{Board, BoardLayout, Change, Component, Event, Item, Message, NARROW_COLUMNS, PlacedBoard, Sizes};
use canvas_widgets::cards::{Card, Ruler};
use crossbeam_channel::{Receiver, Select, Sender, TryRecvError};

use crate::{BoardState, CardEntry, Waker};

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
}

struct Reading {
    card: Arc<Card>,
    revision: u64,
    /// The heights that it would like, by the bits of a width.
    heights: HashMap<u32, f32>,
}

#[derive(Default)]
struct Held {
    placed: PlacedBoard,
    /// By whether it is a prompt, and its id.
    readings: HashMap<(bool, String), Reading>,
}

#[derive(Default)]
struct Reader {
    boards: HashMap<String, Held>,
    changed: BTreeSet<String>,
    messages: Vec<Message>,
    number: u64,
    narrowed: Option<String>,
    revisions: u64,
    ruler: Ruler,
}

/// `narrowings` names the one board that is to be laid out in one column.
pub(crate) fn run(
    messages: &Receiver<Message>,
    narrowings: &Receiver<Option<String>>,
    batches: &Sender<Batch>,
    waker: &Waker,
) {
    let (mut reader, mut sent_number) = (Reader::default(), 0);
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
        match narrowings.try_recv() {
            Ok(id) => reader.changed.extend(std::mem::replace(&mut reader.narrowed, id.clone()).into_iter().chain(id)),
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {}
        }
        let mut has_news = !reader.changed.is_empty() || !reader.messages.is_empty() || reader.number != sent_number;
        if has_news && !batches.is_full() {
            if batches.send(reader.batch()).is_err() {
                return;
            }
            (sent_number, has_news) = (reader.number, false);
            waker.wake();
        }
        let mut select = Select::new();
        select.recv(narrowings);
        (connected && reader.messages.len() < MOST_HELD).then(|| select.recv(messages));
        has_news.then(|| select.send(batches));
        select.ready();
    }
}

impl Reader {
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
                let ids: BTreeSet<_> = snapshot.boards.iter().map(|placed| &placed.board.id).collect();
                self.changed.extend(self.boards.extract_if(|id, _| !ids.contains(id)).map(|(id, _)| id));
                std::mem::take(&mut snapshot.boards).into_iter().for_each(|placed| self.put(placed));
                self.messages.push(Message::Event { number, event: Event::Snapshot(snapshot) });
            }
            event => self.messages.push(Message::Event { number, event }),
        }
    }

    /// What is the same as before is not read or painted again.
    fn put(&mut self, placed: PlacedBoard) {
        self.changed.insert(placed.board.id.clone());
        let Held { placed: old, readings } = self.boards.entry(placed.board.id.clone()).or_default();
        readings.retain(|(is_prompt, id), _| match is_prompt {
            true => old.prompts == placed.prompts,
            false => old.board.component(id) == placed.board.component(id),
        });
        *old = placed;
    }

    fn batch(&mut self) -> Batch {
        let Self { boards, narrowed, revisions, ruler, .. } = self;
        let state = |id: String| {
            let state = boards.get_mut(&id).map(|held| held.state(narrowed.as_ref() == Some(&id), revisions, ruler));
            (id, state)
        };
        let boards = std::mem::take(&mut self.changed).into_iter().map(state).collect();
        Batch { boards, messages: std::mem::take(&mut self.messages), number: self.number }
    }
}

impl Held {
    fn apply(&mut self, change: Change) {
        let outdated = match &change {
            Change::Ask(canvas_model::Prompt { id, .. }) | Change::Withdraw(id) => Some((true, id.clone())),
            other => other.component().map(|id| (false, id.into())),
        };
        outdated.map(|key| self.readings.remove(&key));
        self.placed.apply(change);
    }

    fn state(&mut self, narrowed: bool, revisions: &mut u64, ruler: &Ruler) -> BoardState {
        let Self { placed, readings } = self;
        let mut entry = |component: Component, is_prompt, read: &dyn Fn() -> Card| {
            let reading = readings.entry((is_prompt, component.id.clone())).or_insert_with(|| {
                *revisions += 1;
                Reading { card: Arc::new(read()), revision: *revisions, heights: HashMap::new() }
            });
            CardEntry { component, is_prompt, card: reading.card.clone(), revision: reading.revision }
        };
        let mut cards = Vec::new();
        for prompt in &placed.prompts {
            cards.push(entry(Component { id: prompt.id.clone(), ..Default::default() }, true, &|| {
                Card::of_prompt(prompt)
            }));
        }
        for component in &placed.board.components {
            cards.push(entry(component.without_content(), false, &|| Card::read(component)));
        }
        let Board { id, title, columns, template, .. } = &placed.board;
        let components: Vec<_> = cards.iter().map(|entry| entry.component.clone()).collect();
        let shown_columns = if narrowed { NARROW_COLUMNS.min(*columns) } else { *columns };
        let sizes = &mut Measured { cards: &cards, readings, ruler };
        let layout = BoardLayout::of(&components, placed.prompts.len(), shown_columns, *template, sizes);
        let board = Board {
            id: id.clone(),
            title: title.clone(),
            columns: *columns,
            template: *template,
            components: Vec::new(),
        };
        let placed = PlacedBoard { board, ..placed.clone() };
        BoardState {
            stored_placement: placed.placement,
            placed,
            cards,
            layout,
            narrowed,
            in_view: false,
            watched: false,
        }
    }
}

struct Measured<'a> {
    cards: &'a [CardEntry],
    readings: &'a mut HashMap<(bool, String), Reading>,
    ruler: &'a Ruler,
}

impl Sizes for Measured<'_> {
    fn columns(&self, card: usize) -> u32 {
        self.cards[card].card.columns()
    }

    fn height(&mut self, card: usize, width: f32) -> f32 {
        let entry = &self.cards[card];
        let Some(reading) = self.readings.get_mut(&(entry.is_prompt, entry.component.id.clone())) else { return 0.0 };
        *reading.heights.entry(width.to_bits()).or_insert_with(|| self.ruler.height(&entry.card, width))
    }
}
