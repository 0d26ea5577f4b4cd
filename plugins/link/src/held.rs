//! One board's data, and what has been made of its cards. What is the same as before is not read or measured again.

use std::{collections::HashMap, sync::Arc};

use canvas_model::{Board, BoardLayout, Change, Component, Form, NARROW_COLUMNS, PlacedBoard, Sizes};
use canvas_widgets::cards::{Card, Ruler};

use crate::{BoardState, CardEntry, words};

#[derive(Default)]
pub(crate) struct Desk {
    revisions: u64,
    ruler: Ruler,
}

struct Reading {
    card: Arc<Card>,
    words: Arc<str>,
    revision: u64,
    /// The heights that it would like, by the bits of a width.
    heights: HashMap<u32, f32>,
}

#[derive(Default)]
pub(crate) struct Held {
    pub placed: PlacedBoard,
    /// By whether it is a prompt, and its id.
    readings: HashMap<(bool, String), Reading>,
}

fn card_of<'a>(placed: &'a PlacedBoard, id: &str) -> Option<&'a Component> {
    placed.board.component(id).or(placed.guest(id).map(|guest| &guest.component))
}

impl Held {
    pub fn of(placed: PlacedBoard) -> Self {
        Self { placed, readings: HashMap::new() }
    }

    pub fn was_read(&self) -> bool {
        !self.readings.is_empty()
    }

    pub fn replace(&mut self, placed: PlacedBoard) {
        self.readings.retain(|(is_prompt, id), _| match is_prompt {
            true => self.placed.prompts == placed.prompts,
            false => card_of(&self.placed, id) == card_of(&placed, id),
        });
        self.placed = placed;
    }

    pub fn apply(&mut self, change: Change) {
        match &change {
            Change::Ask(canvas_model::Prompt { id, .. }) | Change::Withdraw(id) => {
                _ = self.readings.remove(&(true, id.clone()))
            }
            Change::Guests(new) => {
                for old in self.placed.guests.iter().filter(|old| !new.contains(old)) {
                    self.readings.remove(&(false, old.component.id.clone()));
                }
            }
            other => _ = other.component().map(|id| self.readings.remove(&(false, id.into()))),
        }
        self.placed.apply(change);
    }

    /// Makes an earlier version look as the board would if that were restored.
    pub fn stand_in_for(&mut self, present: &PlacedBoard) {
        let board = Board { columns: present.board.columns, ..std::mem::take(&mut self.placed.board) };
        let updated = self.placed.updated;
        let PlacedBoard { guests, seating, .. } = if present.agent.is_none() { &self.placed } else { present }.clone();
        self.replace(PlacedBoard {
            board,
            guests,
            seating,
            updated,
            seen: i64::MAX,
            prompts: Vec::new(),
            ..present.clone()
        });
    }

    /// Without reading any card.
    pub fn outline(&self) -> BoardState {
        let words =
            self.placed.shown().into_iter().map(|shown| (shown.component.id.clone(), words::of(&shown.component)));
        let layout = BoardLayout { size: BoardLayout::rough_size(&self.placed.board), ..Default::default() };
        BoardState { is_read: false, words: words.collect(), ..self.emptied(layout) }
    }

    pub fn state(&mut self, narrowed: bool, Desk { revisions, ruler }: &mut Desk) -> BoardState {
        let Self { placed, readings } = self;
        let mut words = Vec::new();
        let mut entry = |whole: &Component, is_prompt, read: &dyn Fn() -> Card| {
            let reading = readings.entry((is_prompt, whole.id.clone())).or_insert_with(|| {
                *revisions += 1;
                Reading {
                    card: Arc::new(read()),
                    words: words::of(whole),
                    revision: *revisions,
                    heights: HashMap::new(),
                }
            });
            words.push((whole.id.clone(), reading.words.clone()));
            CardEntry {
                component: if placed.form == Form::Note { whole.clone() } else { whole.without_content() },
                is_prompt,
                world: None,
                is_guest: !is_prompt && placed.guest(&whole.id).is_some(),
                origin: None,
                card: reading.card.clone(),
                revision: reading.revision,
            }
        };
        let mut cards = Vec::new();
        for prompt in &placed.prompts {
            cards.push(entry(&Component { id: prompt.id.clone(), ..Default::default() }, true, &|| {
                Card::of_prompt(prompt)
            }));
        }
        for shown in placed.shown() {
            let read = entry(&shown.component, false, &|| Card::read(&shown.component));
            cards.push(CardEntry { world: shown.world, origin: shown.origin.cloned(), ..read });
        }
        let components: Vec<_> = cards.iter().map(|entry| entry.component.clone()).collect();
        let columns = if narrowed { NARROW_COLUMNS.min(placed.board.columns) } else { placed.board.columns };
        let sizes = &mut Measured { cards: &cards, readings, ruler };
        let layout = placed.lay_out(&components, placed.prompts.len(), columns, sizes);
        BoardState { cards, words, narrowed, ..self.emptied(layout) }
    }

    /// It shares no data, so that what is held here can still be changed in place.
    fn emptied(&self, layout: BoardLayout) -> BoardState {
        let mut placed = self.placed.clone();
        (placed.board.components, placed.guests) = (Vec::new(), Vec::new());
        BoardState {
            stored_placement: placed.placement,
            placed,
            cards: Vec::new(),
            layout,
            is_read: true,
            is_preview: false,
            words: Vec::new(),
            narrowed: false,
            in_view: false,
            watched: false,
            closed_layout: None,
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
