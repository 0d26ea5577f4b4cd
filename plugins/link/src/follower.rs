//! Reads each world's recording on a thread, as far as the engine says it is whole, and keeps its rows within a budget.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use canvas_model::Level;
use canvas_recording::{Growth, RecordingError, Scanner, Track, WORLD_BUDGET, next_to_thin, thin};
use crossbeam_channel::{Receiver, Sender};

use crate::{Layer, Layers, Notices, Pace, Waker, WorldState};

#[derive(Default)]
struct Piece {
    growth: Growth,
    /// It takes the place of all before it, since the recording has been rewritten.
    is_first: bool,
    is_more: bool,
}

#[derive(Component)]
pub(crate) struct Follower {
    limits: Sender<u64>,
    found: Receiver<Result<Piece, RecordingError>>,
    asked: Option<u64>,
    busy: bool,
    has_thinned: bool,
}

impl Follower {
    pub fn start(recording: PathBuf, waker: Waker) -> Self {
        let (limits, requests) = crossbeam_channel::bounded(1);
        let (report, found) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            let mut scanner = None;
            for limit in requests {
                report.send(read_piece(&mut scanner, &recording, limit)).ok();
                waker.wake();
            }
        });
        Self { limits, found, asked: None, busy: false, has_thinned: false }
    }
}

fn read_piece(scanner: &mut Option<Scanner>, recording: &Path, limit: u64) -> Result<Piece, RecordingError> {
    // The copy of a remote recording starts empty.
    if limit == 0 && recording.exists() {
        return Ok(Piece::default());
    }
    let known = scanner.take().filter(|known| !known.is_outdated(limit));
    let is_first = known.is_none();
    let opened = known.map_or_else(|| Scanner::open(recording), Ok)?;
    let (growth, is_more) = scanner.insert(opened).advance_a_piece(limit)?;
    Ok(Piece { growth, is_first, is_more })
}

pub(crate) fn follow(
    mut commands: Commands,
    mut worlds: Query<(Entity, &WorldState, &mut Follower, &mut Layers)>,
    mut layers: Query<&mut Layer>,
    mut notices: ResMut<Notices>,
    mut pace: ResMut<Pace>,
) {
    for (world, state, mut follower, mut known) in &mut worlds {
        match follower.found.try_recv().inspect(|_| follower.busy = false) {
            Ok(Ok(Piece { growth, is_first, is_more })) => {
                if is_first {
                    for layer in std::mem::take(&mut known.by_key).into_values() {
                        commands.entity(layer).despawn();
                    }
                    known.time_range = None;
                }
                for (key, (spec, samples)) in growth {
                    if let Some(mut layer) = known.by_key.get(&key).and_then(|entity| layers.get_mut(*entity).ok()) {
                        layer.track.extend(samples);
                        known.cover(&layer.track);
                    } else {
                        let mut track = Track::new(spec);
                        track.extend(samples);
                        known.cover(&track);
                        known.by_key.insert(key, commands.spawn((Layer { world, track }, ChildOf(world))).id());
                    }
                }
                if keep_to_budget(&known, &mut layers) && !std::mem::replace(&mut follower.has_thinned, true) {
                    let name = &state.info.name;
                    let text = format!("{name} is long, so only some of its older rows show. The recording has all.");
                    notices.tell(Level::Info, text);
                }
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
        let is_behind = known.partial || follower.asked != Some(state.recorded_bytes);
        if !follower.busy && is_behind && known.problem.is_none() {
            follower.asked = Some(state.recorded_bytes);
            follower.busy = follower.limits.try_send(state.recorded_bytes).is_ok();
        }
        known.reading = follower.busy;
        pace.waiting |= follower.busy;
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
