//! Reads each world's recording on a thread, as far as the engine says it is whole.

use std::path::PathBuf;

use bevy::prelude::*;
use canvas_model::Level;
use canvas_recording::{Growth, RecordingError, Scanner, Track};
use crossbeam_channel::{Receiver, Sender};

use crate::{Layer, Layers, Notices, Pace, Waker, WorldState};

#[derive(Component)]
pub(crate) struct Follower {
    limits: Sender<u64>,
    found: Receiver<Result<Growth, RecordingError>>,
    asked: Option<u64>,
    busy: bool,
}

impl Follower {
    pub fn start(recording: PathBuf, waker: Waker) -> Self {
        let (limits, requests) = crossbeam_channel::bounded(1);
        let (report, found) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            let mut scanner = None;
            for limit in requests {
                let opened = scanner.take().map_or_else(|| Scanner::open(&recording), Ok);
                report.send(opened.and_then(|opened| scanner.insert(opened).advance(limit))).ok();
                waker.wake();
            }
        });
        Self { limits, found, asked: None, busy: false }
    }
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
            Ok(Ok(growth)) => {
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
                known.loaded = true;
            }
            Ok(Err(error)) => {
                notices.tell(Level::Error, error.to_string());
                (known.problem, known.loaded) = (Some(error.to_string()), true);
            }
            Err(_) => {}
        }
        if !follower.busy && follower.asked != Some(state.recorded_bytes) && known.problem.is_none() {
            follower.asked = Some(state.recorded_bytes);
            follower.busy = follower.limits.try_send(state.recorded_bytes).is_ok();
        }
        known.reading = follower.busy;
        pace.waiting |= follower.busy;
    }
}
