use bevy::prelude::*;
use canvas_model::WorldStatus;

use crate::{Layers, Pace, WorldState};

/// A live playhead glides to each new row, but never trails by more than this.
const LIVE_LAG_NANOS: u64 = 250_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Paused,
    Playing,
    /// At the newest row, wherever that is.
    Live,
}

/// The moment that a world shows.
#[derive(Component, Clone, Debug)]
pub struct Playhead {
    pub nanos: u64,
    pub motion: Motion,
    pub speed: f64,
    pub looping: bool,
    /// Where it rests once the rows have come that far, unless a person moves it first.
    awaited: Option<u64>,
}

impl Playhead {
    pub const SPEEDS: [f64; 7] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0];

    pub(crate) fn new(left_at: Option<u64>, live: bool) -> Self {
        let motion = if live && left_at.is_none() { Motion::Live } else { Motion::Paused };
        let nanos = left_at.unwrap_or(if live { 0 } else { u64::MAX });
        Self { nanos, motion, speed: 1.0, looping: false, awaited: Some(nanos) }
    }

    pub fn seek(&mut self, nanos: u64) {
        (self.nanos, self.motion, self.awaited) = (nanos, Motion::Paused, None);
    }

    /// Rests here once the rows have come that far, unless it has been given a place already.
    pub(crate) fn start_at(&mut self, nanos: u64) {
        self.awaited.iter_mut().filter(|awaited| **awaited == u64::MAX).for_each(|awaited| *awaited = nanos);
    }

    pub fn toggle(&mut self, (start, end): (u64, u64), live: bool) {
        match self.motion {
            Motion::Paused if self.nanos >= end && !live => (self.nanos, self.motion) = (start, Motion::Playing),
            Motion::Paused => self.motion = Motion::Playing,
            _ => self.motion = Motion::Paused,
        }
    }

    /// Returns whether it will move on the next frame too.
    fn advance(&mut self, seconds: f64, (start, end): (u64, u64), live: bool) -> bool {
        self.awaited = self.awaited.filter(|_| self.motion == Motion::Paused);
        let ahead = |speed: f64| self.nanos.saturating_add((seconds * speed * 1e9) as u64);
        match self.motion {
            Motion::Paused => self.nanos = self.awaited.unwrap_or(self.nanos),
            Motion::Live if !live => (self.nanos, self.motion, self.awaited) = (end, Motion::Paused, Some(u64::MAX)),
            Motion::Live => self.nanos = ahead(1.0).max(end.saturating_sub(LIVE_LAG_NANOS)),
            Motion::Playing if self.nanos < end => self.nanos = ahead(self.speed),
            Motion::Playing if self.looping && start < end => self.nanos = start,
            Motion::Playing => self.motion = if live { Motion::Live } else { Motion::Paused },
        }
        self.nanos = self.nanos.clamp(start, end);
        self.motion == Motion::Playing || (self.motion == Motion::Live && self.nanos < end)
    }
}

pub(crate) fn advance(mut worlds: Query<(&WorldState, &Layers, &mut Playhead)>, mut pace: ResMut<Pace>) {
    for (state, layers, mut playhead) in &mut worlds {
        if let Some(range) = layers.time_range {
            let growing = state.status == WorldStatus::Live || layers.reading;
            let moves = playhead.advance(pace.delta, range, growing);
            pace.animate(moves);
        }
    }
}
