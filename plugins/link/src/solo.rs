//! A window that shows one board or world is told of little else, so it reads nothing that it does not show.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::Resource;
use canvas_model::{Change, Event, Item, Message, PlacedBoard, PopOut, Tabs, View, World, WorldId};

/// The id of the [`PopOut`] that this window is, if it is one.
#[derive(Resource, Default, Clone, Copy)]
pub struct Solo(pub Option<u32>);

impl Solo {
    pub fn window(self, tabs: &Tabs) -> Option<&PopOut> {
        tabs.windows.iter().find(|window| Some(window.id) == self.0)
    }
}

#[derive(Default)]
struct Sieve {
    solo: Solo,
    item: Option<Item>,
    /// Those that the window has not been told of.
    withheld: BTreeMap<WorldId, World>,
    wanted: BTreeSet<WorldId>,
}

pub fn only_for_window(solo: Solo, messages: impl Iterator<Item = Message>) -> impl Iterator<Item = Message> {
    let mut sieve = Sieve { solo, ..Default::default() };
    messages.flat_map(move |message| match message {
        Message::Event { number, event } => {
            let passed = sieve.pass(event);
            let due: Vec<_> = sieve.wanted.iter().filter_map(|id| sieve.withheld.remove(id)).collect();
            let due = due.into_iter().map(|world| Event::World(world.into()));
            passed.into_iter().chain(due).map(|event| Message::Event { number, event }).collect()
        }
        outcome => vec![outcome],
    })
}

impl Sieve {
    fn pass(&mut self, mut event: Event) -> Option<Event> {
        let is_ours = match &mut event {
            Event::Snapshot(snapshot) => {
                self.follow(&snapshot.tabs);
                snapshot.marks = Default::default();
                snapshot.view = snapshot.view.take().map(|view| View {
                    theme: view.theme,
                    playheads: view.playheads,
                    ..Default::default()
                });
                snapshot.boards.retain(|placed| self.admit(placed));
                let others = snapshot.worlds.extract_if(.., |world| !self.wanted.contains(&world.id));
                self.withheld = others.map(|world| (world.id, world)).collect();
                true
            }
            Event::Tabs(tabs) => {
                self.follow(tabs);
                true
            }
            Event::Board(placed) => self.admit(placed),
            Event::Edited { board, changes } if self.shows(board) => {
                let guests =
                    changes.iter().filter_map(|change| if let Change::Guests(all) = change { Some(all) } else { None });
                self.wanted.extend(guests.flatten().filter_map(|guest| guest.world));
                true
            }
            Event::World(world) if !self.wanted.contains(&world.id) => {
                self.withheld.insert(world.id, World::clone(world));
                false
            }
            Event::Recorded { world, bytes } => {
                self.withheld.get_mut(world).map(|world| world.recorded_bytes = *bytes).is_none()
            }
            Event::Closed(Item::World(id)) => self.withheld.remove(id).is_none(),
            Event::Edited { .. } | Event::Marks(_) | Event::Invited(_) | Event::Notice(_) | Event::Tasks(_) => false,
            _ => true,
        };
        is_ours.then_some(event)
    }

    fn follow(&mut self, tabs: &Tabs) {
        self.item = self.solo.window(tabs).map(|window| window.item.clone());
        if let Some(Item::World(id)) = self.item {
            self.wanted.insert(id);
        }
    }

    fn shows(&self, board: &str) -> bool {
        matches!(&self.item, Some(Item::Board(id)) if id == board)
    }

    fn admit(&mut self, placed: &PlacedBoard) -> bool {
        let is_shown = self.shows(&placed.board.id);
        let worlds = placed.guests.iter().filter_map(|guest| guest.world).chain(placed.world);
        self.wanted.extend(worlds.filter(|_| is_shown));
        is_shown
    }
}
