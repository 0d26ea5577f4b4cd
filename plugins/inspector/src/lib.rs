//! Keeps a digest of each trace and world that a panel, a card or a callout shows. Threads gather and digest the spans.

mod following;
mod thoughts;

use std::{
    collections::HashMap,
    hash::{Hash, Hasher},
};

use bevy::prelude::*;
use canvas_digest::{Clock, Digest, Glance, Key};
use canvas_feeds::Cameras;
use canvas_link::{BoardState, Directory, EngineState, TabsState, Worlds};
use canvas_model::{TraceId, TraceSummary, WorldId};
use canvas_render::SceneSystems;
use canvas_widgets::inspector::{Assistant, Inspected, Inspection, Section};

use crate::following::Followed;

pub struct InspectorPlugin;

impl Plugin for InspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Traces>()
            .init_resource::<thoughts::Callouts>()
            .add_systems(Update, (list_open_boards, thoughts::seek_to_click))
            .add_systems(PostUpdate, thoughts::draw.after(SceneSystems::Worlds).before(SceneSystems::Boards))
            .add_systems(PostUpdate, following::tend.after(SceneSystems::Labels).before(SceneSystems::Done));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Trace(TraceId),
    /// Its rows, and the stored traces that name it or share an id with them.
    World(WorldId),
    /// The rows of one of its two agents.
    Rival(WorldId, usize),
}

impl Subject {
    /// Of a card that follows `world`.
    pub fn of_card(inspection: Inspection, world: Option<WorldId>) -> Option<Self> {
        let subject = inspection.trace.map(Self::Trace).or(world.map(Self::World));
        subject.filter(|_| inspection.section != Section::Assistant)
    }
}

#[derive(Resource, Default)]
pub struct Traces {
    followed: HashMap<Subject, Followed>,
    /// The panel and every card agree on it.
    pub chosen: Option<Key>,
    open_boards: Vec<String>,
}

impl Traces {
    /// Keeps it current for this frame.
    pub fn want(&mut self, subject: Subject) {
        self.followed.entry(subject).or_default().is_wanted = true;
    }

    /// Absent until it has been read.
    pub fn digest(&self, subject: Subject) -> Option<&Digest> {
        Some(&self.followed.get(&subject)?.gathered.as_ref()?.digest)
    }

    pub fn summary(&self, trace: TraceId) -> Option<&TraceSummary> {
        self.followed.get(&Subject::Trace(trace))?.gathered.as_ref()?.summary.as_ref()
    }

    /// The world whose clock it has joined.
    pub fn world(&self, subject: Subject) -> Option<WorldId> {
        self.followed.get(&subject)?.world.filter(|_| self.digest(subject).is_some_and(|own| !own.beats.is_empty()))
    }

    /// Returns the moment to go to.
    pub fn choose(&mut self, subject: Subject, span: Option<Key>) -> Option<(WorldId, u64)> {
        self.chosen = span;
        let digest = self.digest(subject)?;
        Some((self.world(subject)?, digest.items[digest.find(span?)?].moment?.nanos))
    }

    /// Everything is read anew, as it must be once a trace has been forgotten.
    pub fn start_over(&mut self) {
        self.followed.clear();
    }

    /// At its world's playhead.
    pub fn view<'a>(&'a self, subject: Option<Subject>, worlds: &'a Worlds, engine: &'a EngineState) -> Viewed<'a> {
        let world = worlds.by_id(subject.and_then(|subject| self.world(subject)));
        let clock = world.map(|world| Clock { now: world.now(), range: world.time_range() });
        Viewed {
            glance: subject.and_then(|subject| self.digest(subject)).map(|digest| digest.at(clock, self.chosen)),
            cameras: world.map(|world| {
                let all = Cameras::new(world.state, world.tracks().map(|(_, track)| track));
                match (subject, &world.state.contrast) {
                    (Some(Subject::Rival(_, side)), Some(contrast)) => all.of_rival(contrast, side),
                    _ => all,
                }
            }),
            assistant: Assistant { status: &engine.chat, open_boards: Some(&self.open_boards) },
        }
    }
}

pub struct Viewed<'a> {
    pub glance: Option<Glance<'a>>,
    cameras: Option<Cameras<'a>>,
    assistant: Assistant<'a>,
}

impl Viewed<'_> {
    pub fn inspected(&self) -> Inspected<'_> {
        let sights = self.cameras.as_ref().map(|cameras| cameras as _);
        Inspected { glance: self.glance, sights, assistant: Some(self.assistant) }
    }

    /// Changes whenever the section has something else to show.
    pub fn fingerprint(&self, section: Section, hasher: &mut impl Hasher) {
        self.glance.map(|glance| (glance.digest.version, glance.begun, glance.chosen)).hash(hasher);
        if section == Section::Assistant {
            let Assistant { status, open_boards } = self.assistant;
            (status.state as u8, status.queue, &status.model, &status.orchestrators, open_boards).hash(hasher);
            (status.spending.calls, status.spending.tokens.total()).hash(hasher);
        }
    }
}

fn list_open_boards(
    tabs: Res<TabsState>,
    directory: Res<Directory>,
    boards: Query<&BoardState>,
    mut traces: ResMut<Traces>,
) {
    let titles = || tabs.open.iter().filter_map(|tab| Some(boards.get(directory.get(&tab.item)?).ok()?.title()));
    if !titles().eq(&traces.open_boards) {
        traces.open_boards = titles().map(Into::into).collect();
    }
}
