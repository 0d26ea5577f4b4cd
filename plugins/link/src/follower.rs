//! Has each world's recording read as far as the engine says it is whole, and keeps its rows within a budget.

use std::path::PathBuf;

use bevy::prelude::*;
use canvas_model::{ColorBy, LayerKey, LayerKind, Level, World};
use canvas_recording::{GLIMPSE_NANOS, Growth, RecordingError, Track, WORLD_BUDGET, next_to_thin, thin};
use crossbeam_channel::{Receiver, Sender};

use crate::{
    Layer, Layers, Notices, Pace, Playhead, Selection, Waker, WorldState,
    pieces::{self, Found, Piece, Request},
};

/// A log of more bytes takes a while to read, so it opens near its start, where there is something to show at once.
const LARGE_LOG: u64 = 256 << 20;

#[derive(Component)]
pub(crate) struct Follower {
    requests: Sender<Request>,
    found: Receiver<Result<Found, RecordingError>>,
    asked: Option<u64>,
    /// A log's numeric fields, whose rows are read only once they are to be shown.
    offered: Vec<Entity>,
    wanted: Vec<LayerKey>,
    /// Fields came in the last piece, and have yet to be looked at.
    has_new_offers: bool,
    /// The moment of the last glimpse.
    glimpsed: Option<u64>,
    was_glimpse: bool,
    busy: bool,
    has_thinned: bool,
}

impl Follower {
    pub fn start(recording: PathBuf, waker: Waker) -> Self {
        let (requests, found) = pieces::start(recording, waker);
        let (asked, offered, wanted, has_new_offers, glimpsed, was_glimpse, busy, has_thinned) = default();
        Self { requests, found, asked, offered, wanted, has_new_offers, glimpsed, was_glimpse, busy, has_thinned }
    }

    /// Glimpses and pieces take turns, so that playing ahead of the reading does not stop it.
    fn next_request(&mut self, known: &Layers, limit: u64, now: u64) -> Option<Request> {
        let is_seen = self.glimpsed.is_some_and(|at| (at..=at.saturating_add(GLIMPSE_NANOS)).contains(&now));
        self.was_glimpse = known.read_until.is_some_and(|read| now > read) && !is_seen && !self.was_glimpse;
        if self.was_glimpse {
            return Some(Request::Glimpse(*self.glimpsed.insert(now)));
        }
        let is_behind = self.asked.replace(limit) != Some(limit) || known.partial || !self.wanted.is_empty();
        is_behind.then(|| Request::Read { limit, wanted: std::mem::take(&mut self.wanted) })
    }

    /// Asks for the fields that are selected, are not hidden, or colour a line.
    fn want_shown(&mut self, world: &World, selected: Option<Entity>, layers: &Query<&mut Layer>) {
        self.offered.retain(|&entity| {
            let Ok(Layer { track, .. }) = layers.get(entity) else { return false };
            let by_it = ColorBy::Scalar(track.spec.key.path.clone());
            let colors = world.look.styles.values().any(|style| style.color_by == by_it);
            let is_shown = selected == Some(entity) || !world.style(&track.spec).hidden || colors;
            self.wanted.extend(is_shown.then(|| track.spec.key.clone()));
            !is_shown
        });
    }
}

pub(crate) fn follow(
    mut commands: Commands,
    mut worlds: Query<(Entity, Ref<WorldState>, &mut Follower, &mut Layers, &mut Playhead)>,
    mut layers: Query<&mut Layer>,
    selection: Res<Selection>,
    mut notices: ResMut<Notices>,
    mut pace: ResMut<Pace>,
) {
    for (world, state, mut follower, mut known, mut playhead) in &mut worlds {
        if std::mem::take(&mut follower.has_new_offers) || selection.is_changed() || state.is_changed() {
            follower.want_shown(&state, selection.0, &layers);
        }
        let name = &state.info.name;
        match follower.found.try_recv().inspect(|_| follower.busy = false) {
            Ok(Ok(Found::Glimpse(growth))) => show_glimpse(growth, &known, &mut layers),
            Ok(Ok(Found::Piece(Piece { growth, is_first, is_more, time_range, read_until, warnings }))) => {
                if is_first {
                    for layer in std::mem::take(&mut known.by_key).into_values() {
                        commands.entity(layer).despawn();
                    }
                    (known.time_range, known.by_path, known.frames, known.warnings) = default();
                }
                take_in(growth, world, (&mut known, &mut follower), &mut layers, &mut commands);
                match read_until {
                    Some(nanos) if is_first && state.recorded_bytes > LARGE_LOG => playhead.start_at(nanos),
                    None if follower.glimpsed.take().is_some() => show_glimpse(Growth::new(), &known, &mut layers),
                    _ => {}
                }
                known.read_until = read_until;
                known.cover(time_range);
                if keep_to_budget(&known, &mut layers) && !std::mem::replace(&mut follower.has_thinned, true) {
                    let text = format!("{name} is long, so only some of its older rows show. The recording has all.");
                    notices.tell(Level::Info, text);
                }
                warnings.iter().for_each(|warning| notices.tell(Level::Warning, format!("{name}: {warning}")));
                known.warnings.extend(warnings);
                known.partial = is_more;
                known.loaded |= !is_more;
            }
            Ok(Err(error)) => {
                notices.tell(Level::Error, error.to_string());
                known.problem = Some(error.to_string());
                known.loaded = true;
                (known.partial, known.read_until) = (false, None);
            }
            Err(_) => {}
        }
        if !follower.busy && known.problem.is_none() {
            let request = follower.next_request(
                &known,
                state.recorded_bytes,
                playhead.nanos.min(known.time_range.unwrap_or_default().1),
            );
            follower.busy = request.is_some_and(|request| follower.requests.try_send(request).is_ok());
        }
        known.reading = follower.busy || follower.has_new_offers;
        pace.waiting |= follower.busy;
        pace.moving |= follower.has_new_offers;
    }
}

fn show_glimpse(mut growth: Growth, known: &Layers, layers: &mut Query<&mut Layer>) {
    for (key, entity) in &known.by_key {
        let rows = growth.remove(key).map(|(_, rows)| rows).unwrap_or_default();
        if let Some(mut layer) =
            layers.get_mut(*entity).ok().filter(|layer| layer.track.has_glimpse() || !rows.is_empty())
        {
            layer.track.glimpse(rows);
        }
    }
}

fn take_in(
    growth: Growth,
    world: Entity,
    (known, follower): (&mut Layers, &mut Follower),
    layers: &mut Query<&mut Layer>,
    commands: &mut Commands,
) {
    for (key, (spec, samples)) in growth {
        if let Some(mut layer) = known.by_key.get(&key).and_then(|entity| layers.get_mut(*entity).ok()) {
            layer.track.extend(samples);
            known.cover(layer.track.time_range());
            continue;
        }
        let is_offer = samples.is_empty() && key.kind == LayerKind::Scalar;
        known.frames.extend(spec.frame.clone().map(|frame| (key.path.clone(), frame)));
        let mut track = Track::new(spec);
        track.extend(samples);
        known.cover(track.time_range());
        let entity = commands.spawn((Layer { world, track }, ChildOf(world))).id();
        known.by_path.entry(key.path.clone()).or_default().push((key.kind, entity));
        known.by_key.insert(key, entity);
        follower.offered.extend(is_offer.then_some(entity));
        follower.has_new_offers |= is_offer;
    }
}

/// Returns whether it had to leave rows out.
fn keep_to_budget(known: &Layers, layers: &mut Query<&mut Layer>) -> bool {
    let mut dropped = Vec::new();
    loop {
        let tracks = known.by_key.values().filter_map(|&entity| Some((entity, &layers.get(entity).ok()?.track)));
        let Some(entity) = next_to_thin(tracks, WORLD_BUDGET) else { break };
        match layers.get_mut(entity).map(|mut layer| thin(&mut layer.track)) {
            Ok(rows) if !rows.is_empty() => dropped.push(rows),
            _ => break,
        }
    }
    let has_thinned = !dropped.is_empty();
    if has_thinned {
        std::thread::spawn(move || drop(dropped));
    }
    has_thinned
}
