//! Moves a run along, and makes the canvas look as its stop says.

use std::{collections::BTreeMap, time::Duration};

use bevy::prelude::*;
use canvas_link::{
    EngineState, Layer, Layers, MarksState, Motion, Pace, Playhead, Preferences, Waker, WorldState, Worlds,
};
use canvas_model::{StopTime, Style, Tour};
use canvas_space::{Annotations, CameraMove, Items, Rig, Viewport};

use crate::{
    Pacing, Player, Run,
    player::Cue,
    stops::{flight_to, is_whole},
};

/// In seconds.
const FADE: f64 = 0.3;
/// In logical pixels.
const CAPTION_ROOM: f32 = 64.0;
/// How often a loop with nothing to show looks again.
const RETRY: Duration = Duration::from_secs(1);

pub(crate) fn conduct(
    (mut player, mut rig, mut pace): (ResMut<Player>, ResMut<Rig>, ResMut<Pace>),
    (mut annotations, mut viewport): (ResMut<Annotations>, ResMut<Viewport>),
    (marks, engine, waker): (Res<MarksState>, Res<EngineState>, Res<Waker>),
    (items, worlds): (Items, Worlds),
    mut moves: MessageWriter<CameraMove>,
    mut was_running: Local<bool>,
) {
    if std::mem::replace(&mut *was_running, player.run.is_some()) {
        (annotations.caption, viewport.caption_room) = (None, 0.0);
    }
    let Some(run) = player.run.as_mut().filter(|_| engine.known && !viewport.free.is_empty()) else { return };
    let Some(tour) = marks.tours.get(&run.tour) else { return };
    let is_usable = |index: usize| is_whole(&tour.stops[index], &items, &worlds);
    run.is_interrupted = run.cue.is_none() && (run.is_interrupted || rig.touched != run.cued.0);
    let mut spare = 0.0;
    if run.cue.is_none() && !run.is_interrupted {
        let flown = pace.passed.min(run.flying);
        (run.flying, run.stayed) = (run.flying - flown, run.stayed + pace.passed - flown);
        let stay = tour.stops.get(run.index).filter(|_| is_usable(run.index)).map(|stop| stop.stay);
        let is_last = run.pacing == Pacing::Once && !(run.index + 1..tour.stops.len()).any(is_usable);
        match stay {
            None => run.cue = Some(Cue::Fly),
            Some(stay) if run.pacing == Pacing::Manual || run.stayed < stay - 1e-9 => {}
            Some(_) if is_last => run.is_finished = true,
            // A film keeps to its length, whatever its frame rate.
            Some(stay) => {
                spare = if pace.is_stepped() { run.stayed - stay } else { 0.0 };
                (run.index, run.forwards, run.stayed, run.cue) = (run.index + 1, true, 0.0, Some(Cue::Fly));
            }
        }
        // The picture has another shape now.
        if run.cue.is_none() && run.cued.1 != viewport.free {
            run.cue = Some(if run.flying > 0.0 { Cue::Fly } else { Cue::Cut });
        }
    }
    if let Some(cue) = run.cue {
        let Some(index) = nearest_usable(run, tour, &is_usable) else {
            run.is_finished = run.pacing == Pacing::Once;
            return waker.wake_after(RETRY);
        };
        let stop = &tour.stops[index];
        if std::mem::replace(&mut run.index, index) != index {
            run.stayed = 0.0;
        }
        run.flying = if cue == Cue::Fly { (stop.flight - spare).max(0.0) } else { 0.0 };
        (run.cue, run.cued, rig.next_flight) = (None, (rig.touched, viewport.free), Some(run.flying));
        rig.forget_arrivals();
        moves.write_batch(flight_to(&stop.view, &items, &worlds));
        pace.moving = true;
    }
    let Some(stop) = run.stop(&marks).filter(|_| !run.is_interrupted) else { return };
    let left = if run.pacing == Pacing::Manual || run.is_finished { f64::MAX } else { stop.stay - run.stayed };
    let is_first_picture = pace.is_stepped() && run.flying == 0.0 && run.index == 0;
    let opacity = (if is_first_picture { left } else { run.stayed.min(left) } / FADE).clamp(0.0, 1.0);
    annotations.caption = (opacity > 0.0 && !stop.caption.is_empty()).then(|| (stop.caption.clone(), opacity as f32));
    viewport.caption_room = if stop.caption.is_empty() { 0.0 } else { CAPTION_ROOM };
    let plays = run.stayed < stop.stay && stop.clocks.iter().any(|(_, time)| matches!(time, StopTime::Range(..)));
    pace.animate(opacity < 1.0 || plays);
    if left < f64::MAX {
        waker.wake_after(Duration::from_secs_f64((left - FADE).max(0.0)));
    }
}

/// From the run's index on, the way that it is going; or else the other way, or for a loop from the start.
fn nearest_usable(run: &Run, tour: &Tour, is_usable: &dyn Fn(usize) -> bool) -> Option<usize> {
    let count = tour.stops.len();
    let onwards = |from: usize| (from..count).find(|index| is_usable(*index));
    let back = || (0..count.min(run.index + 1)).rfind(|index| is_usable(*index));
    match (run.forwards, run.pacing) {
        (true, Pacing::Loop) => onwards(run.index).or_else(|| onwards(0)),
        (true, _) => onwards(run.index).or_else(back),
        (false, _) => back().or_else(|| onwards(0)),
    }
}

/// Sets playheads and layers. Nothing of it is stored.
pub(crate) fn dress(
    (player, marks): (Res<Player>, Res<MarksState>),
    mut worlds: Query<(&mut WorldState, &Layers, &mut Playhead)>,
    layers: Query<&Layer>,
    mut preferences: ResMut<Preferences>,
) {
    let shown = player.run.as_ref().and_then(|run| Some((run, run.stop(&marks)?)));
    // A person who has taken over may change what they like.
    if shown.is_some_and(|(run, _)| run.is_interrupted) {
        return;
    }
    let id_of =
        |name: &canvas_model::WorldName| name.find(worlds.iter().map(|(world, ..)| &world.0)).map(|world| world.id);
    let stop = shown.map(|(_, stop)| stop);
    let clocks: Vec<_> =
        stop.iter().flat_map(|stop| &stop.clocks).filter_map(|(name, time)| Some((id_of(name)?, *time))).collect();
    let wanted: Vec<_> =
        stop.iter().flat_map(|stop| &stop.layers).filter_map(|(name, shown)| Some((id_of(name)?, shown))).collect();
    preferences.active_world = clocks.first().map(|(id, _)| *id).or(preferences.active_world);
    for (mut world, own, mut playhead) in &mut worlds {
        let share = shown.map_or(0.0, |(run, stop)| (run.stayed / stop.stay).min(1.0));
        match clocks.iter().find(|(id, _)| *id == world.id).map(|(_, time)| *time) {
            Some(StopTime::At(seconds)) => playhead.seek(own.nanos(seconds).min(own.time_range.unwrap_or_default().1)),
            Some(StopTime::Range(from, to)) => {
                playhead.seek(own.nanos(from + (to - from) * share).min(own.time_range.unwrap_or_default().1));
            }
            Some(StopTime::Live) => playhead.motion = Motion::Live,
            None => {}
        }
        let mut styles = BTreeMap::new();
        for (_, shown) in wanted.iter().filter(|(id, _)| *id == world.id) {
            for spec in own.by_key.values().filter_map(|layer| Some(&layers.get(*layer).ok()?.track.spec)) {
                let key = spec.key.to_string();
                let usual = world.look.styles.get(&key).unwrap_or(&spec.style);
                let hidden = shown.get(&key).or(shown.get(&spec.key.path)).map_or(usual.hidden, |is_shown| !is_shown);
                styles.extend((hidden != usual.hidden).then(|| (key, Style { hidden, ..usual.clone() })));
            }
        }
        if world.borrowed_styles != styles {
            world.borrowed_styles = styles;
        }
    }
}
