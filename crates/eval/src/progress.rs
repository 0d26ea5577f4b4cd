use std::time::Instant;

use canvas_runs::Episode;
use serde::Serialize;

/// The counts are of this request's own episodes, with those that its folder had.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Progress {
    pub total: usize,
    pub done: usize,
    /// Crashed or timed out.
    pub failed: usize,
    pub succeeded: usize,
    pub seconds_left: Option<f64>,
    /// Such as a hook that was left out. Each comes once, and stays.
    pub warnings: Vec<String>,
    /// The episode that has just ended.
    #[serde(skip)]
    pub latest: Option<Episode>,
}

impl Progress {
    pub(crate) fn count(&mut self, episode: &Episode) {
        self.done += 1;
        self.failed += usize::from(episode.error.is_some());
        self.succeeded += usize::from(episode.is_success());
    }
}

/// Tells the time left from the rate so far.
pub(crate) struct Pace {
    began: Instant,
    ended: usize,
    last_end: Instant,
}

impl Pace {
    pub fn start() -> Self {
        Self { began: Instant::now(), ended: 0, last_end: Instant::now() }
    }

    pub fn tick(&mut self) {
        (self.ended, self.last_end) = (self.ended + 1, Instant::now());
    }

    pub fn seconds_for(&self, episodes: usize) -> Option<f64> {
        let each = (self.last_end - self.began).as_secs_f64() / self.ended as f64;
        (self.ended > 0).then(|| {
            each * episodes as f64 - self.last_end.elapsed().as_secs_f64().min(each).min(each * episodes as f64)
        })
    }
}
