//! A tour: a list of stops, to be talked through, looped or filmed.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::{Item, Orbit, World, WorldId};

/// The name of the tour that shows the product.
pub const SHOWCASE: &str = "showcase";
/// In seconds.
pub const USUAL_FLIGHT: f64 = 2.0;
pub const USUAL_STAY: f64 = 5.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tour {
    pub name: String,
    pub stops: Vec<Stop>,
    /// The agent that wrote it, until a person changes it.
    pub author: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub view: StopView,
    pub clocks: Vec<(WorldName, StopTime)>,
    /// Whether each layer is shown, by its path or by the text of its key. Others stay as they are.
    pub layers: Vec<(WorldName, BTreeMap<String, bool>)>,
    pub caption: String,
    /// For the presenter alone.
    pub notes: String,
    /// Seconds to get there, and to stay when the tour runs by itself. A time range is played over the stay.
    pub flight: f64,
    pub stay: f64,
}

/// That very world while it is on the canvas, and else the newest of its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorldName {
    pub id: Option<WorldId>,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StopView {
    /// What the camera sees in a picture whose width is `aspect` times its height. Any other shows at least that.
    Camera {
        orbit: Orbit,
        aspect: f32,
        is_plan: bool,
    },
    Board {
        id: String,
        component: Option<String>,
    },
    World(WorldName),
    /// An eye and its target, in the world's own frame.
    Look(WorldName, [DVec3; 2]),
    /// With the orbit's turn, tilt and distance, if there is one.
    Follow(WorldName, Option<Orbit>),
    Eye(WorldName),
    Everything,
}

/// In seconds from the world's start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StopTime {
    At(f64),
    Range(f64, f64),
    /// The newest row, wherever that is.
    Live,
}

impl WorldName {
    pub fn of(world: &World) -> Self {
        Self { id: Some(world.id), name: world.info.name.clone() }
    }

    pub fn find<'a>(&self, worlds: impl IntoIterator<Item = &'a World>) -> Option<&'a World> {
        let fitting = worlds.into_iter().filter(|world| Some(world.id) == self.id || world.info.name == self.name);
        fitting.max_by_key(|world| (Some(world.id) == self.id, world.id))
    }
}

impl StopView {
    pub fn world(&self) -> Option<&WorldName> {
        match self {
            Self::World(world) | Self::Look(world, _) | Self::Follow(world, _) | Self::Eye(world) => Some(world),
            Self::Camera { .. } | Self::Board { .. } | Self::Everything => None,
        }
    }
}

impl Stop {
    pub fn new(view: StopView) -> Self {
        let (clocks, layers, caption, notes) = Default::default();
        Self { view, clocks, layers, caption, notes, flight: USUAL_FLIGHT, stay: USUAL_STAY }
    }

    pub fn worlds_mut(&mut self) -> impl Iterator<Item = &mut WorldName> {
        let viewed = match &mut self.view {
            StopView::World(world) | StopView::Look(world, _) | StopView::Follow(world, _) | StopView::Eye(world) => {
                Some(world)
            }
            _ => None,
        };
        let (timed, styled) =
            (self.clocks.iter_mut().map(|(world, _)| world), self.layers.iter_mut().map(|(world, _)| world));
        viewed.into_iter().chain(timed).chain(styled)
    }

    /// Gives each item the name that `new` has for it.
    pub fn rename(&mut self, new: &dyn Fn(&Item) -> Item) {
        if let StopView::Board { id, .. } = &mut self.view
            && let Item::Board(renamed) = new(&Item::Board(id.clone()))
        {
            *id = renamed;
        }
        for id in self.worlds_mut().filter_map(|world| world.id.as_mut()) {
            if let Item::World(renamed) = new(&Item::World(*id)) {
                *id = renamed;
            }
        }
    }
}

/// An agent's. Its tours are named among its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TourAct {
    /// A board in a stop is named by a `canvas_id`, or by a whole id. Gives `Tours` with that one.
    Set(Tour),
    /// Gives `Tours`: all on the canvas.
    List,
    /// Gives `Existed`.
    Delete(String),
}
