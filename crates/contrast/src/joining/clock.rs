//! Puts a recording's times on a clock that counts actions, whatever its own steps and seconds were.

use std::collections::BTreeMap;

use canvas_model::{Contrast, LayerKey, LayerKind, Mode, Time};
use canvas_recording::{Content, Recording, Sample, Track};
use canvas_runs::Episode;

/// For each number of actions taken, when that began. It ascends.
pub struct Clock(Vec<u64>);

impl Clock {
    pub fn of(recording: &Recording, episode: &Episode) -> Self {
        let timed = || recording.tracks.values().filter(|track| track.spec.mode != Mode::Static);
        let times = |path: &str, kind, count: usize| {
            let rows = recording.tracks.get(&LayerKey::new(path, kind))?.samples();
            let times: Vec<_> = rows.iter().map(|row| row.nanos).collect();
            (times.len() == count && times.is_sorted_by(|a, b| a < b)).then_some(times)
        };
        let by_actions = || {
            let kinds = [LayerKind::Text, LayerKind::Scalar];
            let mut times = kinds.into_iter().find_map(|kind| times("action", kind, episode.actions.len()))?;
            let (start, last) = (Track::time_range_of(timed())?.0, *times.last()?);
            if times[0] > start {
                // Each was logged with what came of it.
                times.insert(0, start);
            } else {
                let later = timed().filter_map(|track| track.samples().get(track.until(last).len()));
                times.extend(later.map(|row| row.nanos).min());
            }
            Some(times)
        };
        let by_poses = || times(recording.info.agent.as_ref()?, LayerKind::Pose, episode.steps() + 1);
        let by_steps = || {
            let mut began = BTreeMap::new();
            for row in timed().flat_map(Track::samples) {
                if let Content::Loaded { step, .. } = row.content {
                    began.entry(step).and_modify(|nanos: &mut u64| *nanos = row.nanos.min(*nanos)).or_insert(row.nanos);
                }
            }
            let mut times: Vec<_> = began.into_values().collect();
            times.sort();
            times.dedup();
            times
        };
        Self(by_actions().or_else(by_poses).unwrap_or_else(by_steps))
    }

    /// Rows go to the start of their step, so that all that led to an action shows when the playhead stops before it.
    /// Poses, and a step's frames after its first, keep their place in it.
    pub fn times(&self, track: &Track) -> Vec<Time> {
        let (kind, mut last) = (track.spec.key.kind, None);
        let time = |row: &Sample| {
            let start = self.step(row.nanos);
            let is_later = last.replace(start) == Some(start);
            if kind == LayerKind::Pose || kind.is_bulky() && is_later { self.within(row.nanos) } else { start }
        };
        track.samples().iter().map(time).collect()
    }

    fn step(&self, nanos: u64) -> Time {
        Contrast::time(self.0.partition_point(|began| *began <= nanos).saturating_sub(1) as u32)
    }

    /// As far through its step as it was, so that motion between two actions keeps its shape.
    pub fn within(&self, nanos: u64) -> Time {
        let time = self.step(nanos);
        let Some(&[from, to]) = self.0.get(time.step as usize..).and_then(|rest| rest.first_chunk()) else {
            return time;
        };
        let share = nanos.saturating_sub(from) as f64 / (to - from) as f64;
        Time { nanos: time.nanos + (share * Time::STEP_NANOS as f64) as u64, ..time }
    }
}
