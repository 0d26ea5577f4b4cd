//! A run's events, for any number of followers. The run never waits for one.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use canvas_graph::{Json, Latest, Value, board::Phase};
use canvas_model::Following;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::pictures;

pub const EVENT_TYPES: [&str; 8] = [
    "nav_status",
    "nav_step",
    "nav_complete",
    "exec_log",
    "viewer_data",
    "error_event",
    "eval_progress",
    "eval_episode_done",
];

/// The backlog, as JSON. Steps lose their pictures sooner.
const TEXT_BYTES: usize = 16 << 20;
const PICTURE_BYTES: usize = 64 << 20;
/// Of one page.
const PAGE_BYTES: usize = 4 << 20;

struct Kept {
    kind: &'static str,
    seconds: f64,
    data: Arc<str>,
}

#[derive(Default)]
struct Backlog {
    phase: Phase,
    /// How many have been dropped from its front.
    dropped: u64,
    events: VecDeque<Kept>,
    text_bytes: usize,
    /// An image and a depth frame, by their event's number.
    pictures: VecDeque<(u64, [Value; 2])>,
    picture_bytes: usize,
}

pub struct Events {
    execution: String,
    backlog: Mutex<Backlog>,
    news: Condvar,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    pub execution_id: String,
    /// How the run stands. It is not `ended` while events are left.
    pub phase: Phase,
    /// How many events had left the backlog before they were asked for.
    pub skipped: u64,
    /// What to give as `after` next.
    pub after: u64,
    pub events: Vec<Json>,
}

fn weigh(pictures: &[Value; 2]) -> usize {
    let [image, depth] = pictures;
    image.as_image().map_or(0, |image| image.data.len()) + depth.as_depth().map_or(0, |depth| 4 * depth.metres.len())
}

impl Events {
    pub fn new(execution: &str) -> Self {
        Self { execution: execution.into(), backlog: Mutex::default(), news: Condvar::new() }
    }

    pub fn execution(&self) -> &str {
        &self.execution
    }

    pub fn push(&self, kind: &'static str, data: &Json, seen: Option<&Latest>) {
        let kept = Kept { kind, seconds: canvas_traces::now() as f64 / 1e9, data: data.to_string().into() };
        let backlog = &mut *self.backlog();
        backlog.text_bytes += size_of::<Kept>() + kept.data.len();
        backlog.events.push_back(kept);
        while backlog.text_bytes > TEXT_BYTES
            && let Some(old) = backlog.events.pop_front()
        {
            backlog.text_bytes -= size_of::<Kept>() + old.data.len();
            backlog.dropped += 1;
        }
        if let Some(pictures) = seen.map(|seen| [seen.image.clone(), seen.depth.clone()]).filter(|both| weigh(both) > 0)
        {
            backlog.picture_bytes += weigh(&pictures);
            backlog.pictures.push_back((backlog.dropped + backlog.events.len() as u64, pictures));
        }
        while backlog.picture_bytes > PICTURE_BYTES
            && let Some((_, old)) = backlog.pictures.pop_front()
        {
            backlog.picture_bytes -= weigh(&old);
        }
        self.news.notify_all();
    }

    pub fn set_phase(&self, phase: Phase) {
        let mut backlog = self.backlog();
        if backlog.phase != Phase::Ended {
            backlog.phase = phase;
        }
        self.news.notify_all();
    }

    /// Waits for a wanted event, or until the run pauses or ends.
    pub fn follow(&self, asked: &Following) -> Page {
        let is_wanted = |kept: &Kept| asked.types.is_empty() || asked.types.iter().any(|kind| kind == kept.kind);
        let backlog = self.backlog();
        let (phase, mut passed) = (backlog.phase, asked.after);
        let is_quiet = |backlog: &mut Backlog| {
            let first = (passed.saturating_sub(backlog.dropped) as usize).min(backlog.events.len());
            passed = passed.max(backlog.dropped + backlog.events.len() as u64);
            backlog.phase == phase && phase != Phase::Ended && !backlog.events.range(first..).any(is_wanted)
        };
        let waited = self.news.wait_timeout_while(backlog, Duration::from_millis(asked.wait_ms), is_quiet);
        let backlog = waited.unwrap_or_else(PoisonError::into_inner).0;

        let last = backlog.dropped + backlog.events.len() as u64;
        let (mut after, mut bytes, mut taken) = (asked.after.clamp(backlog.dropped, last), 0, Vec::new());
        for kept in backlog.events.range((after - backlog.dropped) as usize..) {
            if is_wanted(kept) && (taken.len() >= asked.most.max(1) || bytes > PAGE_BYTES) {
                break;
            }
            after += 1;
            if is_wanted(kept) {
                let found = backlog.pictures.binary_search_by_key(&after, |(number, _)| *number).ok();
                let pictures = found.filter(|_| asked.with_pictures).map(|at| backlog.pictures[at].1.clone());
                bytes += kept.data.len() + pictures.as_ref().map_or(0, weigh);
                taken.push((after, kept.kind, kept.seconds, kept.data.clone(), pictures.unwrap_or_default()));
            }
        }
        let phase = if backlog.phase == Phase::Ended && after < last { Phase::Running } else { backlog.phase };
        let skipped = backlog.dropped.saturating_sub(asked.after);
        drop(backlog);

        let envelope = |(number, kind, seconds, data, [image, depth]): (u64, &str, f64, Arc<str>, [Value; 2])| {
            let mut data: Json = serde_json::from_str(&data).unwrap_or_default();
            if kind == "nav_step" && asked.with_pictures {
                data["rgb_base64"] = image.as_image().and_then(|image| pictures::whole_image(image)).into();
                data["depth_base64"] = depth.as_depth().and_then(|depth| pictures::whole_depth(depth)).into();
            }
            let execution = &self.execution;
            json!({"number": number, "type": kind, "data": data, "timestamp": seconds, "execution_id": execution, "source": "graph"})
        };
        let events = taken.into_iter().map(envelope).collect();
        Page { execution_id: self.execution.clone(), phase, skipped, after, events }
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.backlog.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
