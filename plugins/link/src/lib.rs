//! The viewer's side of the engine: events become entities, and commands go back.
//!
//! It also holds what is the viewer's own: playheads, the selection, and when to draw again.

mod board_state;
mod caller;
mod commands;
mod follower;
mod held;
mod history;
mod mirror;
mod pace;
mod pieces;
mod playhead;
mod reader;
mod selection;
mod solo;
pub mod words;
mod worlds;

use bevy::prelude::*;
use canvas_model::{AgentRun, Level, Marks, Notice, Tabs, Task, View};
use canvas_recording::Cache;
use canvas_widgets::theme::Palette;

pub use board_state::{BoardState, CardEntry};
pub use caller::Caller;
pub use commands::{Link, Sequel};
pub use mirror::{Arrived, Directory, Invited, Presented, TracesOpened, WorldState};
pub use pace::{Pace, Waker};
pub use playhead::{Motion, Playhead};
pub use selection::Selection;
pub use solo::{Solo, only_for_window};
pub use worlds::{Layer, Layers, WorldRef, Worlds};

const CACHE_BYTES: usize = 512 << 20;
const KEPT_NOTICES: usize = 50;

/// Needs a [`Link`] and a [`Waker`]. When `PreUpdate` ends, the entities are as the engine last said.
pub struct LinkPlugin;

impl Plugin for LinkPlugin {
    fn build(&self, app: &mut App) {
        let waker = app.world().resource::<Waker>().clone();
        app.insert_resource(RowCache(Cache::new(CACHE_BYTES, std::sync::Arc::new(move || waker.wake()))))
            .init_resource::<Directory>()
            .init_resource::<EngineState>()
            .init_resource::<Notices>()
            .init_resource::<Pace>()
            .init_resource::<Preferences>()
            .init_resource::<Selection>()
            .init_resource::<MarksState>()
            .init_resource::<TabsState>()
            .init_resource::<Solo>()
            .add_message::<Arrived>()
            .add_message::<Invited>()
            .add_message::<Presented>()
            .add_message::<TracesOpened>()
            .add_systems(First, pace::begin_frame)
            .add_systems(
                PreUpdate,
                (mirror::receive, mirror::keep_a_world_active, follower::follow, collect_rows, playhead::advance)
                    .chain(),
            )
            .add_systems(Last, pace::end_frame);
    }
}

#[derive(Resource, Deref, DerefMut)]
pub struct RowCache(Cache);

#[derive(Resource, Default)]
pub struct EngineState {
    /// The first snapshot has come.
    pub known: bool,
    /// How many have come. After one, the engine may be a new one.
    pub snapshots: u64,
    /// Of the last event that the entities reflect.
    pub number: u64,
    pub stopped: bool,
    /// This home had no window before, and nothing on its canvas.
    pub is_first_launch: bool,
    pub tasks: Vec<Task>,
    pub workers: Vec<canvas_model::Worker>,
    pub recordings: Vec<std::path::PathBuf>,
    /// By agent.
    pub runs: std::collections::BTreeMap<String, AgentRun>,
    pub boards_per_agent: usize,
    pub activity: canvas_model::Activity,
    pub chat: canvas_model::ChatStatus,
    /// How many boards are shown only by their titles so far.
    pub unread: usize,
}

/// The view that will be stored.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct Preferences(pub View);

impl Preferences {
    pub fn palette(&self) -> &'static Palette {
        Palette::of(self.theme)
    }
}

#[derive(Resource, Default, Deref, DerefMut)]
pub struct MarksState(pub Marks);

/// A tab that is dragged or closed changes this ahead of the engine.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct TabsState(pub Tabs);

/// What the person has yet to be told, oldest first.
#[derive(Resource, Default)]
pub struct Notices(pub Vec<Notice>);

impl Notices {
    pub fn tell(&mut self, level: Level, text: impl Into<String>) {
        let notice = Notice { level, text: text.into() };
        if !self.0.contains(&notice) && self.0.len() < KEPT_NOTICES {
            self.0.push(notice);
        }
    }
}

fn collect_rows(mut cache: ResMut<RowCache>, mut notices: ResMut<Notices>) {
    cache.collect().into_iter().for_each(|failure| notices.tell(Level::Error, failure));
}
