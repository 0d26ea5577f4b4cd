//! Decides what the inspector is about.

use bevy::prelude::*;
use canvas_inspector::{Subject, Traces};
use canvas_link::{EngineState, Motion, Preferences, Selection, Solo, TracesOpened, Worlds};
use canvas_model::{LayerKind, TraceId, TraceSummary, WorldId};
use canvas_space::Click;

use super::{Inspector, Pick, ROOM_FOR_PROPERTIES, USUAL_WIDTH};

/// A running trace is followed until another is ahead of it by this much, so that two at once do not take turns.
const LOYALTY_NANOS: u64 = 30_000_000_000;

/// What was last seen of the active world and of the latest trace.
#[derive(Default)]
pub(crate) struct Seen {
    world: Option<(WorldId, Option<u64>)>,
    trace: Option<(TraceId, u64)>,
    prefers_world: bool,
}

pub(crate) fn aim(
    (mut inspector, mut traces, mut preferences): (ResMut<Inspector>, ResMut<Traces>, ResMut<Preferences>),
    (engine, selection, solo): (Res<EngineState>, Res<Selection>, Res<Solo>),
    (mut opened, mut clicks): (MessageReader<TracesOpened>, MessageReader<Click>),
    (worlds, window): (Worlds, Single<&Window>),
    mut seen: Local<Seen>,
) {
    let active = worlds.by_id(preferences.active_world).filter(|world| world.layers.time_range.is_some());
    // The timeline marks its model calls, whether or not the inspector is open.
    active.iter().for_each(|world| traces.want(Subject::World(world.state.id)));
    if solo.0.is_some() {
        return;
    }
    if let Some(trace) = opened.read().filter_map(|opened| opened.0.first()).last() {
        (inspector.pick, inspector.shows_properties, preferences.traces_shown) = (Pick::Trace(*trace), false, true);
        // With no world to look at, the flame graph has the best use for the room.
        inspector.is_enlarged |= worlds.all().is_empty();
    }
    for hit in clicks.read().filter(|click| !click.adding).filter_map(|click| click.hit) {
        let is_path = worlds.layer(hit.owner).is_some_and(|layer| layer.track.spec.key.kind == LayerKind::Trajectory);
        let world = worlds.get(hit.owner).filter(|world| is_path && world.playhead.motion == Motion::Paused);
        let digest = world.and_then(|world| traces.digest(Subject::World(world.state.id)));
        let has_calls = digest.is_some_and(|digest| !digest.rounds.is_empty());
        if has_calls || digest.is_some_and(|digest| !digest.items.is_empty()) && preferences.traces_shown {
            (inspector.pick, inspector.shows_properties) = (Pick::ActiveWorld, false);
            (preferences.traces_shown, traces.chosen) = (true, None);
        }
    }
    let width = preferences.traces_width.unwrap_or(USUAL_WIDTH);
    inspector.is_crowded = window.width() - width < ROOM_FOR_PROPERTIES;
    inspector.shows_properties &= inspector.is_crowded && selection.0.is_some();

    let digest = active.and_then(|world| traces.digest(Subject::World(world.state.id)));
    let (world, recent) = (active.filter(|_| digest.is_some_and(|own| !own.items.is_empty())), &engine.activity.traces);
    let is_the_worlds = |trace: &TraceSummary| {
        let is_named = world.is_some_and(|world| trace.world.as_ref() == Some(&world.state.info.name));
        is_named || digest.is_some_and(|digest| digest.traces.binary_search(&trace.id).is_ok())
    };
    let trace_now = recent.first().map(|trace| (trace.id, trace.revision));
    if std::mem::replace(&mut seen.trace, trace_now) != trace_now {
        let is_live = world.is_some_and(|world| world.is_live());
        seen.prefers_world = is_live || recent.first().is_some_and(is_the_worlds);
    }
    let world_now =
        world.map(|world| (world.state.id, Some(world.now()).filter(|_| world.playhead.motion == Motion::Paused)));
    seen.prefers_world |= std::mem::replace(&mut seen.world, world_now) != world_now;

    let latest = recent.first().map(|latest| {
        let holds = |trace: &&TraceSummary| {
            let is_near = trace.end.saturating_add(LOYALTY_NANOS) > latest.end;
            inspector.subject == Some(Subject::Trace(trace.id)) && trace.is_running && is_near
        };
        Subject::Trace(recent.iter().find(holds).unwrap_or(latest).id)
    });
    let world = world.map(|world| Subject::World(world.state.id));
    inspector.subject = match inspector.pick {
        Pick::Trace(trace) => Some(Subject::Trace(trace)),
        Pick::ActiveWorld => world.or(latest),
        Pick::Latest => world.filter(|_| seen.prefers_world).or(latest).or(world),
    };
    inspector.subject.filter(|_| preferences.traces_shown).into_iter().for_each(|subject| traces.want(subject));
}
