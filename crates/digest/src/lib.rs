//! Spans made ready for the inspector.
//!
//! A [`Collector`] reads each span once, as it comes, and makes [`Digest`]s, which never change. All that a frame
//! then asks of one is a binary search away: a [`Glance`] is a digest at a playhead.

mod collector;
mod context;
mod detail;
mod entry;
mod flame;
mod glance;
mod placing;
mod team;
mod values;

use std::{ops::Range, sync::Arc};

use canvas_model::{SpanId, Spending, Time, TraceId};
use rustc_hash::FxHashMap;

pub use collector::Collector;
pub use context::Context;
pub use detail::{Block, Detail, Group, Seen};
pub use entry::Entry;
pub use flame::{Bar, Flame};
pub use glance::{Clock, Glance};
pub use placing::Stage;
pub use team::{Delegation, Member, Phase, Team};

const STALE_NANOS: u64 = 600_000_000_000;

pub type Key = (TraceId, SpanId);

/// The lists hold indices of `items`, in rising order.
#[derive(Default)]
pub struct Digest {
    /// No other digest has had this number.
    pub version: u64,
    /// By their moments, and then by their starts. So those up to a playhead are the first so many.
    pub items: Vec<Item>,
    by_key: FxHashMap<Key, usize>,
    /// In order.
    pub traces: Vec<TraceId>,
    /// From the first start to the last time that a span mentions, in nanoseconds since 1970.
    pub extent: [u64; 2],
    pub is_running: bool,
    /// Spans that came after it was full.
    pub left_out: usize,
    pub rounds: Vec<Round>,
    /// What had been spent, embeddings included, after each of these items.
    spent: Vec<(usize, Spending)>,
    pub tools: Vec<usize>,
    pub firings: Vec<usize>,
    pub thoughts: Vec<usize>,
    pub recalls: Vec<usize>,
    pub failures: Vec<usize>,
    /// By a tool's name, the number of the round in which it was first offered, and its first call.
    pub loaded: FxHashMap<String, (u64, Option<usize>)>,
    pub beats: Vec<Beat>,
    pub flame: Flame,
    pub team: Team,
}

pub struct Item {
    pub entry: Arc<Entry>,
    pub parent: Option<usize>,
    /// On its world's clock.
    pub moment: Option<Time>,
}

/// One call to a model.
pub struct Round {
    pub item: usize,
    /// From 1, among its agent's.
    pub number: u64,
    pub most: Option<u64>,
    pub model: Option<String>,
    /// Absent until the call has ended well.
    pub spending: Option<Spending>,
    /// In seconds.
    pub first_token: Option<f64>,
    /// In tokens.
    pub limit: Option<u64>,
}

/// The items that share a moment.
pub struct Beat {
    pub moment: Time,
    pub items: Range<usize>,
    /// In nanoseconds since 1970, without the spans that go on into later beats.
    pub extent: [u64; 2],
}

impl Digest {
    /// Some span runs, and there was news not long before `now`. After that, its program has probably gone.
    pub fn is_live_at(&self, now: u64) -> bool {
        self.is_running && (self.extent[1]..self.extent[1].saturating_add(STALE_NANOS)).contains(&now)
    }

    pub fn find(&self, key: Key) -> Option<usize> {
        self.by_key.get(&key).copied()
    }

    pub fn round_of(&self, item: usize) -> Option<&Round> {
        self.rounds.binary_search_by_key(&item, |round| round.item).ok().map(|place| &self.rounds[place])
    }
}

/// The last of some running sums that lies before an item.
fn spent_before(sums: &[(usize, Spending)], item: usize) -> Spending {
    sums[..sums.partition_point(|(own, _)| *own < item)].last().map(|(_, sum)| *sum).unwrap_or_default()
}

fn add_to(sums: &mut Vec<(usize, Spending)>, item: usize, mut spending: Spending) {
    spending += sums.last().map(|(_, sum)| *sum).unwrap_or_default();
    sums.push((item, spending));
}
