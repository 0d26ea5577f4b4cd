//! The inspector: what an agent thinks, calls and costs. `canvas-widgets` draws its sections.

mod aim;
mod head;
mod panel;
mod picker;

use bevy::{ecs::world::World as Ecs, prelude::*};
use canvas_digest::Key;
use canvas_inspector::{Subject, Traces};
use canvas_link::{Link, Preferences, Sequel};
use canvas_model::{Command, TraceId, TraceOrder, WorldId};

pub(crate) use self::{aim::aim, panel::Panels};
use crate::{Shell, actions::Action};

const USUAL_WIDTH: f32 = 380.0;
/// Properties stands beside the inspector if this much is left for it, the outline and the canvas.
const ROOM_FOR_PROPERTIES: f32 = 1040.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Inspecting {
    Toggle,
    ToggleThoughts,
    ToggleEnlarged,
    Pick(Pick),
    Choose(Option<Key>),
    /// Among two agents' spans. To choose one again lets it go.
    ChooseOfRival(WorldId, Option<Key>),
    Forget(TraceId),
    Resize(f32),
    /// Where the two share one place.
    ShowProperties(bool),
}

impl From<Inspecting> for Action {
    fn from(wish: Inspecting) -> Self {
        Self::Inspector(wish)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Pick {
    /// The latest activity, or the active world.
    #[default]
    Latest,
    ActiveWorld,
    Trace(TraceId),
}

#[derive(Resource, Default)]
pub(crate) struct Inspector {
    pick: Pick,
    subject: Option<Subject>,
    is_enlarged: bool,
    /// The window has no room for Properties beside it.
    pub is_crowded: bool,
    shows_properties: bool,
}

impl Shell<'_, '_> {
    /// Properties is a tab of the inspector, and no panel of its own.
    pub(crate) fn inspector_has_properties(&self) -> bool {
        self.preferences.traces_shown && self.inspector.is_crowded
    }
}

pub(crate) fn open_on(ecs: &mut Ecs, trace: TraceId) {
    act(ecs, Inspecting::Pick(Pick::Trace(trace)));
    ecs.resource_mut::<Preferences>().traces_shown = true;
}

pub(crate) fn toggle_properties(ecs: &mut Ecs) {
    let Inspector { is_crowded, shows_properties, .. } = *ecs.resource::<Inspector>();
    let mut preferences = ecs.resource_mut::<Preferences>();
    if preferences.traces_shown && is_crowded {
        act(ecs, Inspecting::ShowProperties(!shows_properties));
    } else {
        preferences.inspector_hidden ^= true;
    }
}

/// Returns what is to follow.
pub(crate) fn act(ecs: &mut Ecs, wish: Inspecting) -> Option<Action> {
    let mut inspector = ecs.resource_mut::<Inspector>();
    match wish {
        Inspecting::Toggle => {
            inspector.shows_properties = false;
            ecs.resource_mut::<Preferences>().traces_shown ^= true;
        }
        Inspecting::ToggleThoughts => ecs.resource_mut::<Preferences>().thoughts_shown ^= true,
        Inspecting::ToggleEnlarged => inspector.is_enlarged ^= true,
        Inspecting::ShowProperties(shown) => inspector.shows_properties = shown,
        Inspecting::Resize(width) => ecs.resource_mut::<Preferences>().traces_width = Some(width),
        Inspecting::Pick(pick) => {
            (inspector.pick, inspector.shows_properties) = (pick, false);
            ecs.resource_mut::<Traces>().chosen = None;
        }
        Inspecting::Choose(span) => {
            // What a person is reading is not taken away by newer activity.
            let subject = inspector.subject?;
            inspector.pick = if let Subject::Trace(trace) = subject { Pick::Trace(trace) } else { Pick::ActiveWorld };
            let (world, nanos) = ecs.resource_mut::<Traces>().choose(subject, span)?;
            return Some(Action::SeekIn(world, nanos));
        }
        Inspecting::ChooseOfRival(world, span) => {
            let mut traces = ecs.resource_mut::<Traces>();
            let span = span.filter(|span| traces.chosen != Some(*span));
            let (world, nanos) = (0..2).find_map(|side| traces.choose(Subject::Rival(world, side), span))?;
            return Some(Action::SeekIn(world, nanos));
        }
        Inspecting::Forget(trace) => {
            if inspector.pick == Pick::Trace(trace) {
                inspector.pick = Pick::Latest;
            }
            let forget = Command::Traces(TraceOrder::Forget(trace));
            ecs.resource_mut::<Link>().send_then(forget, Some(Sequel::Say("The trace is forgotten".into())));
            ecs.resource_mut::<Traces>().start_over();
        }
    }
    None
}
