//! What a person adds to the canvas to find their way: groups, arrows, bookmarks and tours.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Item, Orbit, Tour, WorldId};

/// Each by an id of the window's choice. They outlast the items that they name, which may be brought back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    pub groups: BTreeMap<String, Group>,
    pub arrows: BTreeMap<String, Arrow>,
    pub bookmarks: BTreeMap<String, Bookmark>,
    pub tours: BTreeMap<String, Tour>,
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
    /// The id of the tour that a person means by `name`, in any letter case. With no name, the only one.
    pub fn find_tour(&self, name: Option<&str>) -> Result<&str, String> {
        let is_meant = |(id, tour): &(&String, &Tour)| {
            name.is_none_or(|name| *id == name || tour.name.to_lowercase() == name.trim().to_lowercase())
        };
        let meant: Vec<_> = self.tours.iter().filter(is_meant).collect();
        let listed = |all: &mut dyn Iterator<Item = &String>| {
            all.take(20).map(|one| format!("{one:?}")).collect::<Vec<_>>().join(", ")
        };
        match (&meant[..], name) {
            ([(id, _)], _) => Ok(id),
            _ if self.tours.is_empty() => Err("this canvas has no tour; press K in the window to add a stop".into()),
            ([], Some(name)) => Err(format!(
                "there is no tour {name:?}; there are {}",
                listed(&mut self.tours.values().map(|tour| &tour.name))
            )),
            (_, None) => Err(format!(
                "name a tour with --tour; there are {}",
                listed(&mut self.tours.values().map(|tour| &tour.name))
            )),
            (several, _) => Err(format!(
                "several tours have that name, so give an id: {}",
                listed(&mut several.iter().map(|(id, _)| *id))
            )),
        }
    }

    /// Gives each item the name that `new` has for it.
    pub fn rename(&mut self, new: &dyn Fn(&Item) -> Item) {
        let world = |id: &mut WorldId| {
            if let Item::World(renamed) = new(&Item::World(*id)) {
                *id = renamed;
            }
        };
        self.groups.values_mut().flat_map(|group| &mut group.members).for_each(|item| *item = new(item));
        self.bookmarks.values_mut().filter_map(|mark| mark.viewpoint.moment.as_mut()).for_each(|(id, _)| world(id));
        self.tours.values_mut().flat_map(|tour| &mut tour.stops).for_each(|stop| stop.rename(new));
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
