//! A world whose rows the disk does not take. They are dropped, so that its worker goes on, until there is room.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use canvas_model::{Entry, LayerSpec, Level, WorldInfo};
use canvas_workers::wire::{self, Header, Logged, WINDOW_BYTES};
use serde::{Deserialize, Serialize};

use super::{live::Live, recordings::Place};

/// Each is in every line of the journal.
const MOST_DECLARED: usize = 1024;
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub(super) struct Stalled {
    info: WorldInfo,
    /// Relative to the home, if it got as far as having one.
    recording: Option<PathBuf>,
    /// A layer's mode and style are sent only once.
    declared: Vec<LayerSpec>,
}

impl Stalled {
    pub fn new(info: WorldInfo, recording: Option<PathBuf>) -> Self {
        Self { info, recording, declared: Vec::new() }
    }

    pub fn keep_declarations(&mut self, header: &Header, frames: &[Vec<u8>]) {
        for logged in wire::entries(header, frames).into_iter().flatten().flatten() {
            if let Logged::Entry(Entry::Declare(spec)) = logged
                && self.declared.len() < MOST_DECLARED
                && self.declared.iter().all(|known| known.key != spec.key)
            {
                self.declared.push(spec);
            }
        }
    }

    /// In its own recording, unless that was deleted to make room.
    pub fn revive(&self, place: &Place) -> Result<Live> {
        let own = self.recording.as_ref().and_then(|recording| Live::reopen(place, &self.info, recording).ok());
        let mut live = own.map_or_else(|| Live::create(place, self.info.clone()), Ok)?;
        // If the disk refuses these, it refuses the next row too.
        self.declared.iter().for_each(|spec| _ = live.append(Logged::Entry(Entry::Declare(spec.clone()))));
        let text = format!("Recording of {} goes on, without what came meanwhile", self.info.name);
        place.engine.notify(Level::Info, text);
        Ok(live)
    }
}

/// When to try again. A quota or a failing disk shows no lack of room, so each try makes the next wait longer.
pub(super) struct Retry {
    pause: Duration,
    not_before: Instant,
}

impl Default for Retry {
    fn default() -> Self {
        Self { pause: SHORTEST_PAUSE, not_before: Instant::now() }
    }
}

impl Retry {
    pub fn is_due(&mut self, place: &Place) -> bool {
        let needed = place.options.disk_reserve + WINDOW_BYTES as u64;
        let has_room = || fs4::available_space(place.home.path()).is_ok_and(|free| free >= needed);
        let is_due = self.not_before <= Instant::now() && has_room();
        if is_due {
            *self = Self { pause: LONGEST_PAUSE.min(2 * self.pause), not_before: Instant::now() + self.pause };
        }
        is_due
    }
}
