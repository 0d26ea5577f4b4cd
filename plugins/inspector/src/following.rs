//! Passes what is new to each subject's thread, one batch at a time, and takes its digests.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::{Duration, Instant},
};

use bevy::prelude::*;
use canvas_digest::Digest;
use canvas_feeds::Gathering;
use canvas_link::{Caller, EngineState, Link, Pace, Waker, WorldRef, Worlds};
use canvas_model::{Activity, Contrast, LayerData, LayerKey, LayerKind, Mode, TraceId, TraceSummary, World, WorldId};
use canvas_recording::{Sample, Track};
use crossbeam_channel::{Receiver, Sender, TryRecvError};

use crate::{Subject, Traces};

/// Of those that nothing shows now, so that going back to one is instant.
const KEPT_UNWANTED: usize = 3;
/// A thread rests after each digest, for three times as long as it took and within these.
const REST: [Duration; 2] = [Duration::from_millis(60), Duration::from_secs(2)];

#[derive(Default)]
pub(crate) struct Followed {
    pub is_wanted: bool,
    last_wanted: u64,
    /// It is dropped before `line`, so that the thread is the one to free it.
    pub gathered: Option<Arc<Gathered>>,
    pub world: Option<WorldId>,
    line: Option<Line>,
}

pub(crate) struct Gathered {
    pub digest: Digest,
    pub summary: Option<TraceSummary>,
    needs_steps: bool,
}

struct Line {
    news: Sender<News>,
    results: Receiver<Arc<Gathered>>,
    is_busy: bool,
    /// Of each layer: how many rows have been sent, and its reorderings then.
    sent: HashMap<LayerKey, (usize, u32)>,
    thinned: usize,
    /// A hash of what the engine last said that may concern it.
    heard: Option<u64>,
}

struct News {
    rows: Vec<Sample>,
    activity: Activity,
    /// Looking is no reason to start an engine that was stopped on purpose.
    may_ask: bool,
}

impl Line {
    fn start(trace: Option<TraceId>, world: Option<World>, thinned: usize, caller: Caller, waker: Waker) -> Self {
        let ((news, heard), (done, results)) = (crossbeam_channel::bounded::<News>(1), crossbeam_channel::bounded(1));
        std::thread::spawn(move || {
            let mut gathering = Gathering::new(trace, world.as_ref());
            // The frames may still be drawing the one before the last.
            let mut lent = [None, None];
            for News { rows, activity, may_ask } in heard {
                gathering.add_rows(&rows);
                may_ask.then(|| gathering.read_stored(&|command| caller.call(command), &activity.traces));
                let (began, summary) = (Instant::now(), gathering.summary.clone());
                let digest = gathering.digest(&activity.prices);
                let gathered = Arc::new(Gathered { digest, summary, needs_steps: gathering.needs_steps() });
                done.send(gathered.clone()).ok();
                waker.wake();
                lent = [Some(gathered), lent[0].take()];
                std::thread::sleep((3 * began.elapsed()).clamp(REST[0], REST[1]));
            }
        });
        Self { news, results, is_busy: false, sent: HashMap::new(), thinned, heard: None }
    }

    fn unsent<'a>(&mut self, track: &'a Track) -> &'a [Sample] {
        let now = (track.samples().len(), track.reorderings());
        let sent = self.sent.insert(track.spec.key.clone(), now).filter(|(_, reorderings)| *reorderings == now.1);
        track.samples().get(sent.map_or(0, |(count, _)| count)..).unwrap_or(track.samples())
    }
}

fn span_tracks<'a>(world: &WorldRef<'a>) -> impl Iterator<Item = &'a Track> + use<'a> {
    world.tracks().map(|(_, track)| track).filter(|track| track.spec.key.kind == LayerKind::Span)
}

/// The world whose rows begin or end with this trace, or else the newest that it names.
fn world_of<'a>(trace: TraceId, summary: Option<&TraceSummary>, worlds: &'a Worlds) -> Option<WorldRef<'a>> {
    let is_own = |row: Option<&Sample>| matches!(row.and_then(Sample::loaded), Some(LayerData::Span(span)) if span.trace == trace);
    let holds = |world: &&WorldRef| {
        span_tracks(world).any(|track| is_own(track.samples().first()) || is_own(track.samples().last()))
    };
    let is_named =
        |world: &&WorldRef| summary.is_some_and(|summary| summary.world.as_ref() == Some(&world.state.info.name));
    let all = worlds.all();
    all.iter().rfind(holds).or(all.iter().rfind(is_named)).copied()
}

impl Followed {
    fn send_news(&mut self, subject: Subject, worlds: &Worlds, engine: &EngineState, link: &Link, waker: &Waker) {
        let (gathered, recent) = (self.gathered.as_deref(), &engine.activity.traces);
        let (trace, world) = match subject {
            Subject::World(id) | Subject::Rival(id, _) => (None, worlds.by_id(Some(id))),
            Subject::Trace(id) => {
                let summary =
                    recent.iter().find(|summary| summary.id == id).or(gathered.and_then(|own| own.summary.as_ref()));
                (Some(id), world_of(id, summary, worlds))
            }
        };
        // What the window has thinned out to stay within its budget is let go here too.
        let (id, thinned) =
            (world.map(|world| world.state.id), world.iter().flat_map(span_tracks).map(Track::thinned).sum());
        self.line.take_if(|line| self.world != id || line.thinned != thinned);
        self.world = id;
        let start =
            || Line::start(trace, world.map(|world| world.state.clone()), thinned, link.caller(), waker.clone());
        let line = self.line.get_or_insert_with(start);

        let needs_steps = gathered.is_some_and(|own| own.needs_steps) && world.is_some_and(|world| !world.state.is_log);
        let prefix = if let Subject::Rival(_, side) = subject { Contrast::PREFIXES[side] } else { "" };
        let is_needed = |track: &&Track| match track.spec.key.kind {
            LayerKind::Span => track.spec.key.path.starts_with(prefix),
            kind => needs_steps && !kind.is_bulky() && track.spec.mode != Mode::Static,
        };
        let tracks = world.iter().flat_map(WorldRef::tracks).map(|(_, track)| track).filter(is_needed);
        let rows: Vec<_> = tracks.flat_map(|track| line.unsent(track)).cloned().collect();

        let concerns = |summary: &&TraceSummary| match trace {
            Some(id) => summary.id == id,
            None => {
                let is_named = world.is_some_and(|world| summary.world.as_ref() == Some(&world.state.info.name));
                is_named || gathered.is_some_and(|own| own.digest.traces.binary_search(&summary.id).is_ok())
            }
        };
        let mut hasher = DefaultHasher::new();
        recent.iter().filter(concerns).for_each(|summary| (summary.id, summary.revision).hash(&mut hasher));
        (engine.snapshots, &engine.activity.prices.dated, engine.activity.prices.models.len()).hash(&mut hasher);
        engine.activity.prices.models.iter().for_each(|price| (price.input + price.output).to_bits().hash(&mut hasher));
        if line.heard.replace(hasher.finish()) != Some(hasher.finish()) || !rows.is_empty() {
            let news = News { rows, activity: engine.activity.clone(), may_ask: !engine.stopped };
            line.is_busy = line.news.try_send(news).is_ok();
        }
    }
}

pub(crate) fn tend(
    (mut traces, mut pace): (ResMut<Traces>, ResMut<Pace>),
    (engine, link, waker): (Res<EngineState>, Res<Link>, Res<Waker>),
    worlds: Worlds,
) {
    let mut idle = Vec::new();
    for (subject, followed) in &mut traces.followed {
        if let Some(line) = &mut followed.line {
            let result = line.results.try_recv();
            line.is_busy &= matches!(result, Err(TryRecvError::Empty));
            if let Ok(gathered) = result {
                (followed.gathered, pace.moving) = (Some(gathered), true);
            }
        }
        if !std::mem::take(&mut followed.is_wanted) {
            idle.push((followed.last_wanted, *subject));
            continue;
        }
        followed.last_wanted = pace.frames;
        if followed.line.as_ref().is_none_or(|line| !line.is_busy) {
            followed.send_news(*subject, &worlds, &engine, &link, &waker);
        }
        pace.waiting |= followed.line.as_ref().is_some_and(|line| line.is_busy);
    }
    idle.sort_by_key(|(frame, _)| std::cmp::Reverse(*frame));
    for (_, subject) in idle.iter().skip(KEPT_UNWANTED) {
        traces.followed.remove(subject);
    }
}
