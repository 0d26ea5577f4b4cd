//! Frames are drawn on demand: for input, for news from another thread, or while something moves.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use bevy::{prelude::*, window::RequestRedraw};
use crossbeam_channel::{RecvTimeoutError, Sender};

use crate::RowCache;

type Wake = Box<dyn Fn() + Send + Sync>;

/// Asks for a frame, from any thread.
#[derive(Resource, Clone)]
pub struct Waker {
    wake: Arc<OnceLock<Wake>>,
    alarms: Sender<Instant>,
}

impl Default for Waker {
    fn default() -> Self {
        let wake: Arc<OnceLock<Wake>> = Arc::default();
        let (alarms, requests) = crossbeam_channel::unbounded::<Instant>();
        let ring = wake.clone();
        std::thread::spawn(move || {
            let mut next: Option<Instant> = None;
            loop {
                match next.map_or_else(|| Ok(requests.recv()?), |time| requests.recv_deadline(time)) {
                    Ok(time) => next = Some(next.map_or(time, |next| next.min(time))),
                    Err(RecvTimeoutError::Timeout) => {
                        next = None;
                        ring.get().into_iter().for_each(|wake| wake());
                    }
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        });
        Self { wake, alarms }
    }
}

impl Waker {
    pub fn connect(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.wake.set(Box::new(wake)).ok();
    }

    pub fn wake(&self) {
        self.wake.get().into_iter().for_each(|wake| wake());
    }

    /// Only the earliest alarm is kept, so ask again on each frame until the time has come.
    pub fn wake_after(&self, delay: Duration) {
        self.alarms.send(Instant::now() + delay).ok();
    }
}

#[derive(Resource)]
pub struct Pace {
    /// Seconds since the last frame, not counting sleep.
    pub delta: f64,
    /// Set to get another frame at once.
    pub moving: bool,
    /// Set when the picture lacks something that another thread is making.
    pub waiting: bool,
    pub frames: u64,
    /// As `delta`, but counting sleep.
    pub passed: f64,
    /// For a film, whose clock moves only by these: the seconds that the next frame is to take.
    step: Option<f64>,
    last_frame: Instant,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            delta: 0.0,
            moving: false,
            waiting: false,
            frames: 0,
            passed: 0.0,
            step: None,
            last_frame: Instant::now(),
        }
    }
}

impl Pace {
    /// From now on, time passes only when this is called: the next frame takes `seconds`, and those after it none.
    pub fn step(&mut self, seconds: f64) {
        self.step = Some(seconds);
    }

    pub fn is_stepped(&self) -> bool {
        self.step.is_some()
    }

    /// Says whether something moves with time. A film's frame settles all the same.
    pub fn animate(&mut self, moves: bool) {
        self.moving |= moves && !self.is_stepped();
    }

    /// The frame that just ended showed everything.
    pub fn is_settled(&self) -> bool {
        !self.moving && !self.waiting
    }
}

pub(crate) fn begin_frame(mut pace: ResMut<Pace>) {
    let longest = if pace.moving { 0.5 } else { 1.0 / 60.0 };
    let passed = pace.step.unwrap_or(pace.last_frame.elapsed().as_secs_f64());
    let (delta, step) = (pace.step.unwrap_or(passed.min(longest)), pace.step.map(|_| 0.0));
    *pace = Pace { delta, passed, step, frames: pace.frames + 1, ..default() };
    bevy::log::trace!(target: "frames", "frame {}", pace.frames);
}

pub(crate) fn end_frame(mut pace: ResMut<Pace>, cache: Res<RowCache>, mut redraw: MessageWriter<RequestRedraw>) {
    pace.waiting |= cache.is_busy();
    if pace.moving {
        redraw.write(RequestRedraw);
    }
}
