//! Accumulates a layer's rows into a growing cloud, on a thread.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use canvas_link::{Waker, WorldRef};
use canvas_model::Mode;
use canvas_reading::{Sweep, frames, optics, voxel_metres};
use canvas_recording::Track;
use canvas_spatial::{
    cloud::Cloud,
    growing::{Addition, Growing, Joiner},
    voxels::Accumulator,
};
use crossbeam_channel::{Receiver, Sender};

const QUEUE: usize = 256;
/// How often a cloud grows while a backlog is fused. Each step draws all of it again, which a seek would wait behind.
const GROWTH_STEP: Duration = Duration::from_secs(1);

struct Shown {
    playhead: u64,
    /// The time of the last row that is in the cloud.
    reach: u64,
    since: Instant,
}

pub(crate) struct Fusion {
    frames: Sender<Sweep>,
    results: Receiver<(u64, Result<Option<Addition>, String>)>,
    /// What the rows added, in the world's frame.
    added: Growing,
    shown: Option<Shown>,
    /// These count the rows that the track has been thinned of, so thinning what was fused undoes nothing.
    sent: usize,
    done: usize,
    /// The time of the last row that was sent, and how many rows then bore on the cloud up to it.
    basis: (u64, usize),
}

impl Fusion {
    pub fn new(world: &WorldRef, waker: Waker) -> Self {
        let mut accumulator = Accumulator::new(voxel_metres(&world.state.info));
        let (frames, queue) = crossbeam_channel::bounded::<Sweep>(QUEUE);
        let (done, results) = crossbeam_channel::unbounded();
        std::thread::spawn(move || {
            // Drawing in software needs the same cores, and a seek should not wait for this.
            canvas_system::processes::let_other_threads_go_first();
            let mut joiner = Joiner::default();
            for frame in &queue {
                let cloud = frame.points().map(|points| joiner.take(accumulator.add(&points, &frame.pose)));
                if done.send((frame.row.nanos, cloud)).is_err() {
                    return;
                }
                // Working through a backlog, frames would only compete for the processor.
                if queue.len() % (QUEUE / 2) == 0 {
                    waker.wake();
                }
            }
        });
        Self { frames, results, added: Growing::default(), shown: None, sent: 0, done: 0, basis: (0, 0) }
    }

    pub fn is_busy(&self) -> bool {
        self.done < self.sent
    }

    /// How many of the track's rows have been fused.
    pub fn rows(&self, track: &Track) -> usize {
        self.done.saturating_sub(track.thinned())
    }

    pub fn until(&mut self, playhead: u64, has_backlog: bool) -> &[Arc<Cloud>] {
        self.shown.take_if(|shown| !has_backlog || shown.playhead != playhead || shown.since.elapsed() > GROWTH_STEP);
        let reach = playhead.min(self.added.end());
        self.added.until(self.shown.get_or_insert(Shown { playhead, reach, since: Instant::now() }).reach)
    }

    /// Takes in what is done, and sends on new rows. Returns a failure, if there was one.
    pub fn update(&mut self, world: &WorldRef, track: &Track, waker: &Waker) -> Option<String> {
        let (camera, image) = optics(*world, track);

        let sources: Vec<_> = frames::carriers(*world, &track.spec.key.path).into_iter().chain(image).collect();
        let rows_until = |nanos| -> usize {
            sources.iter().chain(&camera).chain([&track]).map(|one| one.until(nanos).len() + one.thinned()).sum()
        };
        if self.basis.1 > 0 && rows_until(self.basis.0) != self.basis.1 {
            // A row came late, and changes what was already fused.
            *self = Self::new(world, waker.clone());
        }
        let mut failure = None;
        for (nanos, result) in self.results.try_iter() {
            self.done += 1;
            match result {
                Ok(addition) => addition.into_iter().for_each(|addition| self.added.add(nanos, addition)),
                Err(cause) => failure = Some(cause),
            }
        }
        if world.layers.partial {
            return failure;
        }
        if self.basis.1 == 0 {
            (self.sent, self.done) = (track.thinned(), track.thinned());
        }
        // In a live world, the newest row waits for the pose and the image of its own moment.
        let has_reached = |one: &&Track, nanos| {
            one.spec.mode == Mode::Static || one.time_range().is_some_and(|(_, end)| end >= nanos)
        };
        let is_complete = |nanos| {
            !world.is_live() || world.time_range().1 > nanos || sources.iter().all(|one| has_reached(one, nanos))
        };
        let fresh = track.samples().get(self.sent.saturating_sub(track.thinned())..).unwrap_or_default();
        for row in fresh.iter().take_while(|row| is_complete(row.nanos)) {
            if self.frames.try_send(Sweep::new(*world, track, row)).is_err() {
                break;
            }
            (self.sent, self.basis) = (self.sent + 1, (row.nanos, rows_until(row.nanos)));
        }
        failure
    }
}
