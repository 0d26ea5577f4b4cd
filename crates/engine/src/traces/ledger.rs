//! The trace store, with the traces that are taking spans. Spans are stored at once, and reckoned a little later.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    path::Path,
};

use anyhow::{Context, Result};
use canvas_model::{Span, TraceId, TraceReply, TraceSummary};
use canvas_store::traces::{Kept, Listing, Order, TraceStore};
use canvas_traces::{PriceList, now};

use super::reckoning::{BATCH_BYTES, OpenTrace};

/// A program that dies leaves its spans unended. After this many nanoseconds its trace no longer counts as running.
const GIVEN_UP: u64 = 3_600_000_000_000;

/// Spans, and the name of the file that they are from.
pub(super) type Parcel = (Vec<Span>, Option<String>);

pub(super) struct Ledger {
    pub store: TraceStore,
    open: HashMap<TraceId, OpenTrace>,
    unreckoned: HashSet<TraceId>,
    bytes: u64,
    most_bytes: u64,
    /// Orders the traces by their changes, even if the clock is set back.
    last_change: u64,
}

impl Ledger {
    pub fn open(path: &Path, most_bytes: u64) -> Result<Self> {
        let store = TraceStore::open(path)?;
        let (unreckoned, bytes) = (store.unreckoned()?.into_iter().collect(), store.bytes()?);
        Ok(Self { store, open: HashMap::new(), unreckoned, bytes, most_bytes, last_change: 0 })
    }

    /// Stores all or none.
    pub fn add(&mut self, parcels: &[Parcel]) -> Result<()> {
        let Self { store, open, last_change, .. } = self;
        let (mut changed, mut ended, mut added) = (Vec::new(), Vec::new(), 0);
        let stored = store.atomically(|| {
            for (id, file, spans) in by_trace(parcels) {
                let trace = opened(open, store, id, file)?;
                // A trace is this home's own once any of it has come live.
                trace.kept.file.take_if(|_| file.is_none());
                let before = trace.kept.bytes;
                *last_change = now().max(*last_change + 1);
                ended.extend(trace.add(store, &spans, *last_change)?);
                added += trace.kept.bytes - before;
                changed.push(id);
            }
            Ok(())
        });
        self.checked(stored)?;
        self.unreckoned.extend(changed);
        self.bytes += added;
        ended.into_iter().for_each(canvas_otlp::export::offer);
        Ok(())
    }

    /// What is in memory may be ahead of a transaction that failed.
    fn checked(&mut self, stored: canvas_store::Result<()>) -> Result<()> {
        Ok(stored.inspect_err(|_| self.open.clear())?)
    }

    /// Makes summaries and usage follow from all the spans, and lets the stalest traces go if there are too many.
    pub fn reckon(&mut self, prices: &PriceList) -> Result<()> {
        let Self { store, open, unreckoned, .. } = self;
        if !unreckoned.is_empty() {
            let reckon = |id: &TraceId| opened(open, store, *id, None)?.reckon(store, prices);
            let stored = store.atomically(|| unreckoned.iter().try_for_each(reckon));
            self.checked(stored)?;
            self.unreckoned.clear();
        }
        if self.bytes > self.most_bytes { self.make_room() } else { Ok(()) }
    }

    /// In one transaction, since a full store lets a trace go for each that comes.
    fn make_room(&mut self) -> Result<()> {
        let Self { store, open, bytes, most_bytes, .. } = self;
        *bytes = store.atomically(|| {
            let mut left = *bytes;
            while left > *most_bytes
                && let Some(id) = store.stalest()?
                && let Some(kept) = store.find(id)?
            {
                store.let_go(kept.key)?;
                open.remove(&id);
                left -= kept.bytes;
            }
            Ok(left)
        })?;
        Ok(())
    }

    pub fn close_idle(&mut self) {
        self.open.retain(|id, trace| !trace.is_idle() || self.unreckoned.contains(id));
    }

    /// Its usage stays, so it must have been reckoned.
    pub fn let_go(&mut self, id: TraceId) -> Result<()> {
        let kept = self.kept(id)?;
        self.store.let_go(kept.key)?;
        self.open.remove(&id);
        self.bytes -= kept.bytes;
        Ok(())
    }

    pub fn read(&self, id: TraceId, after: u64) -> Result<TraceReply> {
        let kept = self.kept(id)?;
        let (mut spans, revision) = self.store.spans(kept.key, after.min(kept.revision), 2 * BATCH_BYTES)?;
        let last: HashMap<_, _> = spans.iter().enumerate().map(|(place, span)| (span.id, place)).collect();
        let mut places = 0..;
        spans.retain(|span| places.next() == last.get(&span.id).copied());
        Ok(TraceReply::Spans { spans, revision })
    }

    pub fn list(&self, order: Order, count: u32) -> Result<Vec<TraceSummary>> {
        Ok(self.store.list(Listing { order, count, stale: now().saturating_sub(GIVEN_UP) })?)
    }

    fn kept(&self, id: TraceId) -> Result<Kept> {
        self.store.find(id)?.filter(|kept| kept.bytes > 0).with_context(|| format!("there is no trace {id}"))
    }
}

fn opened<'a>(
    open: &'a mut HashMap<TraceId, OpenTrace>,
    store: &TraceStore,
    id: TraceId,
    file: Option<&String>,
) -> canvas_store::Result<&'a mut OpenTrace> {
    Ok(match open.entry(id) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => place.insert(match store.find(id)? {
            Some(kept) => OpenTrace::load(store, kept)?,
            None => OpenTrace::new(store.begin(id, file.cloned())?),
        }),
    })
}

/// In the order in which the traces first come.
fn by_trace(parcels: &[Parcel]) -> Vec<(TraceId, Option<&String>, Vec<&Span>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (spans, file) in parcels {
        for span in spans {
            let place = *places.entry((span.trace, file)).or_insert(groups.len());
            if place == groups.len() {
                groups.push((span.trace, file.as_ref(), Vec::new()));
            }
            groups[place].2.push(span);
        }
    }
    groups
}
