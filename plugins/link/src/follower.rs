//! Reads each world's recording on a thread, as far as the engine says it is whole, and keeps its rows within a budget.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use canvas_model::{ColorBy, LayerKey, LayerKind, Level, World};
use canvas_recording::{Growth, RecordingError, Scanner, Track, WORLD_BUDGET, next_to_thin, thin};
use crossbeam_channel::{Receiver, Sender};

use crate::{Layer, Layers, Notices, Pace, Playhead, Selection, Waker, WorldState};

/// A log of more bytes takes a while to read, so it opens near its start, where there is something to show at once.
const LARGE_LOG: u64 = 256 << 20;

#[derive(Default)]
struct Piece {
    growth: Growth,
    /// It takes the place of all before it, since the recording has been rewritten.
    is_first: bool,
    is_more: bool,
    /// Of the whole log, if its index tells.
    time_range: Option<(u64, u64)>,
    warnings: Vec<String>,
}

#[derive(Component)]
pub(crate) struct Follower {
    /// How far the recording is whole, and the fields that are newly wanted.
    requests: Sender<(u64, Vec<LayerKey>)>,
    found: Receiver<Result<Piece, RecordingError>>,
    asked: Option<u64>,
    /// A log's numeric fields, whose rows are read only once they are to be shown.
    offered: Vec<Entity>,
    wanted: Vec<LayerKey>,
    /// Fields came in the last piece, and have yet to be looked at.
    has_new_offers: bool,
    busy: bool,
    has_thinned: bool,
}

impl Follower {
    pub fn start(recording: PathBuf, waker: Waker) -> Self {
        let (requests, queue) = crossbeam_channel::bounded::<(u64, Vec<LayerKey>)>(1);
        let (report, found) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            let mut scanner = None;
            for (limit, wanted) in queue {
                report.send(read_piece(&mut scanner, &recording, limit, &wanted)).ok();
                waker.wake();
            }
        });
        let (offered, wanted, has_new_offers) = default();
        Self { requests, found, asked: None, offered, wanted, has_new_offers, busy: false, has_thinned: false }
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

fn read_piece(
    scanner: &mut Option<Scanner>,
    recording: &Path,
    limit: u64,
    wanted: &[LayerKey],
) -> Result<Piece, RecordingError> {
    // The copy of a remote recording starts empty.
    if limit == 0 && recording.is_file() {
        return Ok(Piece::default());
    }
    let known = scanner.take().filter(|known| !known.is_outdated(limit));
    let is_first = known.is_none();
    let scanner = scanner.insert(known.map_or_else(|| Scanner::open(recording), Ok)?);
    wanted.iter().for_each(|key| scanner.ask_for(key));
    let (growth, is_more) = scanner.advance_a_piece(limit)?;
    let warnings = std::mem::take(&mut scanner.warnings);
    Ok(Piece { growth, is_first, is_more, time_range: scanner.time_range(), warnings })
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
            Ok(Ok(Piece { growth, is_first, is_more, time_range, warnings })) => {
                if is_first {
                    for layer in std::mem::take(&mut known.by_key).into_values() {
                        commands.entity(layer).despawn();
                    }
                    (known.time_range, known.frames) = default();
                }
                take_in(growth, world, (&mut known, &mut follower), &mut layers, &mut commands);
                if is_first && is_more && time_range.is_some() && state.recorded_bytes > LARGE_LOG {
                    known.time_range.into_iter().for_each(|(_, read_until)| playhead.start_at(read_until));
                }
                known.cover(time_range);
                if keep_to_budget(&known, &mut layers) && !std::mem::replace(&mut follower.has_thinned, true) {
                    let text = format!("{name} is long, so only some of its older rows show. The recording has all.");
                    notices.tell(Level::Info, text);
                }
                warnings.into_iter().for_each(|warning| notices.tell(Level::Warning, format!("{name}: {warning}")));
                known.partial = is_more;
                known.loaded |= !is_more;
            }
            Ok(Err(error)) => {
                notices.tell(Level::Error, error.to_string());
                known.problem = Some(error.to_string());
                known.loaded = true;
                known.partial = false;
            }
            Err(_) => {}
        }
        let is_behind = known.partial || follower.asked != Some(state.recorded_bytes) || !follower.wanted.is_empty();
        if !follower.busy && is_behind && known.problem.is_none() {
            follower.asked = Some(state.recorded_bytes);
            let request = (state.recorded_bytes, std::mem::take(&mut follower.wanted));
            follower.busy = follower.requests.try_send(request).is_ok();
        }
        known.reading = follower.busy || follower.has_new_offers;
        pace.waiting |= follower.busy;
        pace.moving |= follower.has_new_offers;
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
