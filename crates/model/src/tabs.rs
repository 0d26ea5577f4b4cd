//! The tab bar, and what is popped out into windows of its own.

use serde::{Deserialize, Serialize};

use crate::Item;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tabs {
    pub open: Vec<Tab>,
    /// Each item that has ever been popped out.
    pub windows: Vec<PopOut>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    pub item: Item,
    /// A person opened or moved it. Otherwise an ephemeral board's tab goes with its writer.
    pub is_kept: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PopOut {
    /// It stays when the item gives way to another, as a world does to its next episode.
    pub id: u32,
    pub item: Item,
    pub is_out: bool,
    pub geometry: Option<Geometry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Geometry {
    /// On the desktop, in pixels. Wayland does not tell.
    pub position: Option<[i32; 2]>,
    /// In logical pixels.
    pub size: [u32; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TabOrder {
    Open(Item),
    Close(Vec<Item>),
    /// To before another tab, or to the end.
    Move {
        item: Item,
        before: Option<Item>,
    },
    PopOut(Item),
    /// Its window has closed, so it is a tab again.
    PopIn(Item),
    Remember(Item, Geometry),
}

impl Tabs {
    pub fn has(&self, item: &Item) -> bool {
        self.open.iter().any(|tab| tab.item == *item)
    }

    pub fn window(&self, item: &Item) -> Option<&PopOut> {
        self.windows.iter().find(|window| window.item == *item)
    }

    pub fn is_out(&self, item: &Item) -> bool {
        self.window(item).is_some_and(|window| window.is_out)
    }

    pub fn apply(&mut self, order: TabOrder) {
        match order {
            TabOrder::Open(item) => match self.open.iter_mut().find(|tab| tab.item == item) {
                Some(tab) => tab.is_kept = true,
                None => self.open.push(Tab { item, is_kept: true }),
            },
            TabOrder::Close(items) => self.open.retain(|tab| !items.contains(&tab.item)),
            TabOrder::Move { item, before } if before.as_ref() != Some(&item) => {
                self.open.retain(|tab| tab.item != item);
                let place = self.open.iter().position(|tab| Some(&tab.item) == before.as_ref());
                self.open.insert(place.unwrap_or(self.open.len()), Tab { item, is_kept: true });
                // An order that a person has made is theirs.
                self.open.iter_mut().for_each(|tab| tab.is_kept = true);
            }
            TabOrder::Move { .. } => {}
            TabOrder::PopOut(item) => {
                self.open.retain(|tab| tab.item != item);
                self.window_mut(item).is_out = true;
            }
            TabOrder::PopIn(item) => {
                self.window_mut(item.clone()).is_out = false;
                self.apply(TabOrder::Open(item));
            }
            TabOrder::Remember(item, geometry) => self.window_mut(item).geometry = Some(geometry),
        }
    }

    /// Gives each item the name that `new` has for it.
    pub fn rename(&mut self, new: &dyn Fn(&Item) -> Item) {
        self.open.iter_mut().for_each(|tab| tab.item = new(&tab.item));
        self.windows.iter_mut().for_each(|window| window.item = new(&window.item));
    }

    fn window_mut(&mut self, item: Item) -> &mut PopOut {
        let place = self.windows.iter().position(|window| window.item == item).unwrap_or_else(|| {
            let id = self.windows.iter().map(|window| window.id.wrapping_add(1)).max().unwrap_or(0);
            self.windows.push(PopOut { id, item, is_out: false, geometry: None });
            self.windows.len() - 1
        });
        &mut self.windows[place]
    }
}
