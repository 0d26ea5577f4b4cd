//! Chooses how much detail a moving picture can afford. It knows only what frames cost.

use std::collections::VecDeque;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail {
    /// The share of the pixels along each side that is drawn.
    pub resolution: f32,
    /// Points that crowd a pixel are thinned until they are up to this many drawn pixels apart.
    pub point_gap: Option<f32>,
}

impl Detail {
    pub const FULL: Self = Self { resolution: 1.0, point_gap: None };

    /// From the finest to the floor. Points go first, since that hardly shows.
    pub const LEVELS: [Self; 6] = [
        Self::FULL,
        Self { resolution: 1.0, point_gap: Some(1.5) },
        Self { resolution: 0.84, point_gap: Some(2.0) },
        Self { resolution: 0.7, point_gap: Some(2.0) },
        Self { resolution: 0.6, point_gap: Some(2.0) },
        Self { resolution: 0.5, point_gap: Some(2.0) },
    ];
}

impl Default for Detail {
    fn default() -> Self {
        Self::FULL
    }
}

/// This many slow frames in a row lower the detail, so that a shader being compiled does not.
const SLOW_FRAMES: usize = 3;
/// And this many quick ones raise it.
const QUICK_FRAMES: usize = 30;
/// The share of the budget under which a frame is quick.
const QUICK: f64 = 0.75;
/// A cost that changes by this factor means that the view has changed, and what was learned no longer holds.
const CHANGE: f64 = 1.6;
/// A coarser level must be quicker by this factor to be worth its blur.
const WORTHWHILE: f64 = 1.25;

pub struct Governor {
    /// The seconds that a frame may take.
    budget: f64,
    level: usize,
    /// The latest costs at this level, newest first.
    recent: VecDeque<f64>,
    /// What each level has cost in this view. One that was too slow is not tried again, so the picture does not pump.
    known: [Option<f64>; Detail::LEVELS.len()],
}

impl Governor {
    pub fn new(budget: f64) -> Self {
        Self { budget, level: 0, recent: VecDeque::new(), known: Default::default() }
    }

    pub fn detail(&self) -> Detail {
        Detail::LEVELS[self.level]
    }

    /// Hears that a frame with this detail took `seconds`.
    pub fn observe(&mut self, detail: Detail, seconds: f64) {
        if detail != self.detail() {
            // The frame that refined a resting picture shows that nothing need be left out.
            if detail == Detail::FULL && seconds < self.budget * QUICK {
                *self = Self::new(self.budget);
            }
            return;
        }
        self.recent.push_front(seconds);
        self.recent.truncate(QUICK_FRAMES);
        if self.recent.len() < SLOW_FRAMES {
            return;
        }
        let cost = self.recent.iter().take(SLOW_FRAMES).copied().fold(f64::MAX, f64::min);
        let worst = Some(self.recent.iter().copied().fold(0.0, f64::max)).filter(|_| self.recent.len() == QUICK_FRAMES);
        let has_changed = |before: f64| cost > before * CHANGE || worst.is_some_and(|worst| worst < before / CHANGE);
        if self.known[self.level].is_some_and(has_changed) {
            self.known = Default::default();
        }
        // Once it is over the budget it stands, or noise would swing the choice between levels.
        let known = self.known[self.level].get_or_insert(cost);
        if *known <= self.budget {
            *known = known.max(cost);
        }

        let finer = self.level.checked_sub(1).filter(|finer| self.known[*finer].is_none_or(|cost| cost <= self.budget));
        let level = match finer {
            _ if cost > self.budget => self.relief(),
            Some(finer) if worst.is_some_and(|worst| worst < self.budget * QUICK) => finer,
            _ => self.level,
        };
        if std::mem::replace(&mut self.level, level) != level {
            self.recent.clear();
        }
    }

    /// The next level that may be quick enough or, if none is, the finest that is about as quick as any.
    fn relief(&self) -> usize {
        let is_hopeful = |level: &usize| self.known[*level].is_none_or(|cost| cost <= self.budget);
        let least = self.known.iter().flatten().copied().fold(f64::MAX, f64::min);
        let finest = self.known.iter().position(|cost| cost.is_some_and(|cost| cost <= least * WORTHWHILE));
        (self.level + 1..self.known.len()).find(is_hopeful).or(finest).unwrap_or(self.level)
    }
}
