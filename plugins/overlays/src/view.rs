//! Stores the view once it has come to rest, and when the window closes.

use std::time::{Duration, Instant};

use bevy::{prelude::*, window::PrimaryWindow};
use canvas_link::{Directory, EngineState, Link, Motion, Pace, Preferences, Selection, Solo, Waker, Worlds};
use canvas_model::{Command, Geometry, Item, View};
use canvas_space::Rig;

pub(crate) const REST: Duration = Duration::from_millis(300);
pub(crate) const PATIENCE_AT_EXIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Kept {
    stored: Option<View>,
    seen: Option<(View, Instant)>,
}

pub(crate) fn geometry_of(window: &Window) -> Geometry {
    let position = if let WindowPosition::At(corner) = window.position { Some(corner.into()) } else { None };
    Geometry { position, size: window.size().round().as_uvec2().into() }
}

pub(crate) fn keep(
    mut kept: Local<Kept>,
    (mut preferences, mut link, mut selection): (ResMut<Preferences>, ResMut<Link>, ResMut<Selection>),
    (engine, rig, directory, waker, pace): (Res<EngineState>, Res<Rig>, Res<Directory>, Res<Waker>, Res<Pace>),
    window: Option<Single<&Window, With<PrimaryWindow>>>,
    (worlds, solo): (Worlds, Res<Solo>),
    exits: MessageReader<AppExit>,
) {
    if !engine.known || solo.0.is_some() {
        return;
    }
    if kept.seen.is_none() {
        selection.0 = preferences.selected.as_ref().and_then(|item| directory.get(item));
    }
    preferences.selected =
        selection.0.and_then(|entity| directory.item(worlds.get(entity).map_or(entity, |world| world.entity)));
    preferences.camera = rig.resting_orbit().or(preferences.camera);
    if let Some(Geometry { position, size }) = window.map(|window| geometry_of(&window)) {
        (preferences.window_position, preferences.window_size) = (position, Some(size));
    }
    if rig.resting_orbit().is_some() {
        let world = preferences
            .active_tab
            .clone()
            .filter(|item| matches!(item, Item::World(_)) && directory.get(item).is_some());
        let active = rig.faced().and_then(|board| directory.item(board)).or(world);
        if active != preferences.active_tab {
            preferences.active_tab = active;
            waker.wake();
        }
    }
    let leaving = !exits.is_empty();
    for world in worlds.all().iter().filter(|world| world.layers.loaded) {
        let at_end = world.playhead.motion == Motion::Live || (!world.is_live() && world.now() >= world.time_range().1);
        if at_end && !world.state.info.is_list {
            preferences.playheads.remove(&world.state.id.0);
        } else if world.playhead.motion == Motion::Paused || leaving {
            preferences.playheads.insert(world.state.id.0, world.now());
        }
    }
    preferences.playheads.retain(|id, _| directory.world(canvas_model::WorldId(*id)).is_some());

    kept.seen.take_if(|(seen, _)| *seen != preferences.0);
    let since = kept.seen.get_or_insert_with(|| (preferences.clone(), Instant::now())).1;
    // Looking around is no reason to start an engine that was stopped on purpose.
    if kept.stored.as_ref() == Some(&preferences.0) || (engine.stopped && !leaving) {
        if pace.is_settled() {
            trace!(target: "frames", "at rest");
        }
        return;
    }
    if leaving || since.elapsed() >= REST {
        let id = link.send(Command::SaveView(kept.stored.insert(preferences.clone()).clone()));
        if leaving {
            link.wait_for_outcome(id, PATIENCE_AT_EXIT);
        }
    } else {
        waker.wake_after(REST.saturating_sub(since.elapsed()));
    }
}
