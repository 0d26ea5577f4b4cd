//! The spans of one trace or of one world, from the world's rows and from the engine's store. It may wait for both.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::Path,
    time::UNIX_EPOCH,
};

use canvas_digest::{Collector, Digest, Stage};
use canvas_model::{
    Command, LayerData, Outcome, Prices, Reply, Time, TraceId, TraceOrder, TraceReply, TraceSummary, World,
};
use canvas_recording::{Content, Sample};
use canvas_traces::PriceList;

/// Of the traces in a world's rows, this many are looked for in the store by their ids.
const MOST_LOOKED_UP: usize = 16;
/// What a recording's name starts with: `2026-12-31-235959-`.
const STAMP: usize = 18;

/// Carries out a command, and waits for its outcome.
pub type Engine<'a> = &'a (dyn Fn(Command) -> Outcome + Send + Sync);

pub struct Gathering {
    trace: Option<TraceId>,
    world: Option<Setting>,
    collector: Collector,
    has_rows: bool,
    /// When each step began.
    steps: BTreeMap<u32, u64>,
    /// The revision up to which each stored trace has been read.
    read: HashMap<TraceId, u64>,
    listed: HashSet<TraceId>,
    looked_up: HashSet<TraceId>,
    /// Of its one trace.
    pub summary: Option<TraceSummary>,
}

struct Setting {
    name: String,
    /// While its name meant this recording, in nanoseconds since 1970.
    turn: (u64, u64),
}

impl Setting {
    fn is_named_by(&self, trace: &TraceSummary) -> bool {
        let is_in_turn = trace.end >= self.turn.0 && trace.start < self.turn.1;
        trace.world.as_ref() == Some(&self.name) && (is_in_turn || trace.file.is_some())
    }
}

/// From its making to that of the next recording of its name. The first also has all time before it.
fn turn(recording: &Path) -> Option<(u64, u64)> {
    let made = |path: &Path| {
        let file = path.metadata().ok()?;
        Some(file.created().or(file.modified()).ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos() as u64)
    };
    let name = |path: &Path| Some(path.file_stem()?.to_str()?.get(STAMP..)?.to_owned());
    let (own, began) = (name(recording)?, made(recording)?);
    let beside = recording.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
    let namesakes =
        beside.filter(|path| path.extension() == recording.extension() && name(path).as_ref() == Some(&own));
    let others: Vec<_> = namesakes.filter_map(|path| made(&path)).collect();
    let next = others.iter().copied().filter(|other| *other > began).min();
    Some((if others.iter().any(|other| *other < began) { began } else { 0 }, next.unwrap_or(u64::MAX)))
}

fn list(engine: Engine, search: String, before: Option<u64>) -> Vec<TraceSummary> {
    match engine(Command::Traces(TraceOrder::List { search, before })) {
        Ok(Reply::Traces(TraceReply::Traces(traces))) => traces,
        _ => Vec::new(),
    }
}

impl Gathering {
    /// Without a trace, it gathers all of the world's.
    pub fn new(trace: Option<TraceId>, world: Option<&World>) -> Self {
        let setting = |world: &World| Setting {
            name: world.info.name.clone(),
            turn: turn(&world.recording).unwrap_or((0, u64::MAX)),
        };
        let (collector, has_rows, steps, read, listed, looked_up, summary) = Default::default();
        Self { trace, world: world.map(setting), collector, has_rows, steps, read, listed, looked_up, summary }
    }

    /// Rows of any layer tell when the steps began. One that comes again changes nothing.
    pub fn add_rows(&mut self, rows: &[Sample]) {
        for Sample { nanos, content } in rows {
            let Content::Loaded { step, data } = content else { continue };
            self.steps.entry(*step).and_modify(|began| *began = (*began).min(*nanos)).or_insert(*nanos);
            if let LayerData::Span(span) = &**data
                && self.trace.is_none_or(|trace| trace == span.trace)
            {
                self.collector.add(span, Some(Time { step: *step, nanos: *nanos }));
                self.has_rows = true;
            }
        }
    }

    /// Stored spans may name steps, and then the world's other layers are needed.
    pub fn needs_steps(&self) -> bool {
        self.world.is_some() && !self.read.is_empty()
    }

    /// Reads what is new in the store. `recent` are the traces that changed last.
    pub fn read_stored(&mut self, engine: Engine, recent: &[TraceSummary]) {
        if let Some(trace) = self.trace {
            let is_own = |summary: &TraceSummary| summary.id == trace;
            let listed = || list(engine, trace.to_string(), None).into_iter().find(is_own);
            self.summary = recent.iter().find(|summary| is_own(summary)).cloned().or_else(listed);
            return self.summary.clone().into_iter().for_each(|summary| self.read_trace(engine, &summary));
        }
        let Some(name) = self.world.as_ref().map(|world| world.name.clone()) else { return };
        let (mut found, mut before) = (recent.to_vec(), None);
        let is_new = |trace: &TraceSummary| trace.world.as_ref() == Some(&name) && !self.listed.contains(&trace.id);
        let mut has_more = self.listed.is_empty() && self.looked_up.is_empty() || recent.iter().any(is_new);
        while has_more {
            let page = list(engine, name.clone(), before);
            before = page.last().map(|oldest| oldest.start);
            has_more = page.iter().filter(|trace| self.listed.insert(trace.id)).count() > 0;
            found.extend(page);
        }
        for trace in self.collector.traces().take(MOST_LOOKED_UP) {
            if self.looked_up.len() < MOST_LOOKED_UP && self.looked_up.insert(trace) {
                found.extend(list(engine, trace.to_string(), None));
            }
        }
        for trace in found {
            let known = self.collector.count(trace.id) as u64;
            let is_named = self.world.as_ref().is_some_and(|world| world.is_named_by(&trace));
            // The engine keeps a world's rows too.
            let is_all_rows = known >= trace.spans && !self.read.contains_key(&trace.id);
            if (known > 0 || is_named) && !is_all_rows {
                self.read_trace(engine, &trace);
            }
        }
    }

    fn read_trace(&mut self, engine: Engine, summary: &TraceSummary) {
        let after = self.read.entry(summary.id).or_default();
        while *after < summary.revision
            && let Ok(Reply::Traces(TraceReply::Spans { spans, revision })) =
                engine(Command::Traces(TraceOrder::Read { trace: summary.id, after: *after }))
            && revision > *after
        {
            spans.iter().for_each(|span| self.collector.add(span, None));
            *after = revision;
        }
    }

    pub fn digest(&self, prices: &Prices) -> Digest {
        // A trace may be of an earlier episode of the same name.
        let is_its_own = |world: &&Setting| {
            self.has_rows || self.trace.is_none() || self.summary.as_ref().is_some_and(|trace| world.is_named_by(trace))
        };
        let stage = self.world.as_ref().filter(is_its_own).map(|world| Stage {
            name: world.name.clone(),
            steps: self.steps.iter().map(|(step, nanos)| Time { step: *step, nanos: *nanos }).collect(),
        });
        self.collector.digest(&PriceList::new(prices), stage.as_ref())
    }
}
