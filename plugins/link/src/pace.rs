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
    last_frame: Instant,
}

impl Default for Pace {
    fn default() -> Self {
        Self { delta: 0.0, moving: false, waiting: false, frames: 0, last_frame: Instant::now() }
    }
}

impl Pace {
    /// The frame that just ended showed everything.
    pub fn is_settled(&self) -> bool {
        !self.moving && !self.waiting
    }
}

pub(crate) fn begin_frame(mut pace: ResMut<Pace>) {
    let longest = if pace.moving { 0.5 } else { 1.0 / 60.0 };
    let delta = pace.last_frame.elapsed().as_secs_f64().min(longest);
    *pace = Pace { delta, frames: pace.frames + 1, ..default() };
    bevy::log::trace!(target: "frames", "frame {}", pace.frames);
}

pub(crate) fn end_frame(mut pace: ResMut<Pace>, cache: Res<RowCache>, mut redraw: MessageWriter<RequestRedraw>) {
    pace.waiting |= cache.is_busy();
    if pace.moving {
        redraw.write(RequestRedraw);
    }
}
