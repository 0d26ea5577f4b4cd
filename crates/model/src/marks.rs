//! What a person adds to the canvas to find their way: groups, arrows and bookmarks.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Item, Orbit, WorldId};

/// Each by an id of the window's choice. They outlast the items that they name, which may be brought back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub groups: BTreeMap<String, Group>,
    pub arrows: BTreeMap<String, Arrow>,
    pub bookmarks: BTreeMap<String, Bookmark>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub members: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub ends: [End; 2],
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    /// On the canvas.
    At(DVec3),
    /// The edge of a board or a world.
    Edge(Item),
    /// In the world's own frame.
    In(WorldId, DVec3),
}

impl Marks {
    /// Gives each item the name that `new` has for it.
    pub fn rename(&mut self, new: &dyn Fn(&Item) -> Item) {
        let world = |id: &mut WorldId| {
            if let Item::World(renamed) = new(&Item::World(*id)) {
                *id = renamed;
            }
        };
        self.groups.values_mut().flat_map(|group| &mut group.members).for_each(|item| *item = new(item));
        self.bookmarks.values_mut().filter_map(|mark| mark.viewpoint.moment.as_mut()).for_each(|(id, _)| world(id));
        for end in self.arrows.values_mut().flat_map(|arrow| &mut arrow.ends) {
            match end {
                End::At(_) => {}
                End::Edge(item) => *item = new(item),
                End::In(id, _) => world(id),
            }
        }
    }
}

impl End {
    pub fn item(&self) -> Option<Item> {
        match self {
            Self::At(_) => None,
            Self::Edge(item) => Some(item.clone()),
            Self::In(world, _) => Some(Item::World(*world)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub name: String,
    pub viewpoint: Viewpoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewpoint {
    pub camera: Orbit,
    /// A world, and nanoseconds on its clock.
    pub moment: Option<(WorldId, u64)>,
}
