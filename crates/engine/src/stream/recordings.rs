//! What `open`, `log` and `close` do to a stream's recordings, and `spans` to the engine's traces.

use std::collections::BTreeMap;

use anyhow::Result;
use canvas_model::*;
use canvas_recording::WriterOptions;
use canvas_workers::wire::{self, Header, Outgoing, StreamId};

use super::{
    journal::{Checkpoint, Extent, Journal},
    live::Live,
    stalled::{Retry, Stalled},
};
use crate::{Handle, Home, STOPPED, handle::ClientId, peers::Peer};

const MOST_OPEN: usize = 256;
/// Of one message's bad entries, so many are named.
const MOST_NAMED: usize = 8;

/// Where a stream records.
pub(super) struct Place {
    pub stream: StreamId,
    pub engine: Handle,
    pub home: Home,
    pub options: WriterOptions,
    pub spans: crate::traces::SpanTap,
}

pub(super) struct Recordings {
    place: Place,
    journal: Journal,
    /// As it will be at the next commit, but for the lengths.
    state: Checkpoint,
    live: BTreeMap<u64, Live>,
    retry: Retry,
    /// For the worker.
    pub news: Vec<Outgoing>,
}

/// From the `error` of a `close` or a `bye`.
pub(super) fn ending(error: Option<String>) -> WorldStatus {
    let first_line = |error: String| error.trim().lines().next().unwrap_or_default().chars().take(500).collect();
    error.map(first_line).map_or(WorldStatus::Finished, WorldStatus::Stopped)
}

impl Recordings {
    pub fn load(place: Place) -> Result<Self> {
        let (journal, state) = Journal::open(place.home.path().join("streams").join(place.stream.to_string()))?;
        Ok(Self { place, journal, state, live: BTreeMap::new(), retry: Retry::default(), news: Vec::new() })
    }

    pub fn seq(&self) -> u64 {
        self.state.seq
    }

    pub fn number_of(&self, id: WorldId) -> Option<u64> {
        self.live.iter().find_map(|(number, live)| (live.id == id).then_some(*number))
    }

    pub fn edit_peer(&self, edit: impl FnOnce(&mut Peer) + Send + 'static) {
        let stream = self.place.stream;
        self.place.engine.report(move |canvas| {
            canvas.peers.get_mut(&stream).map(edit);
            canvas.peers_changed();
        });
    }

    /// Takes up the worlds that an earlier thread or engine left open, and says where each is recorded.
    pub fn resume(&mut self) -> Result<()> {
        // A disk that takes no journal takes no rows, and the worker had better keep them.
        self.commit()?;
        for (world, extent) in self.state.open.clone() {
            if !self.live.contains_key(&world) {
                let live = Live::resume(&self.place, &extent).or_else(|error| {
                    let error = format!("{} goes on in a new recording: {error:#}", extent.info.name);
                    self.news.push(Outgoing::error(error));
                    self.create(world, extent.info)
                });
                self.add(world, live).unwrap_or_else(|error| self.news.push(Outgoing::error(error)));
            } else {
                self.announce(world, &extent);
            }
        }
        self.commit()
    }

    /// The next message. It counts whether or not it is refused.
    pub fn take(&mut self, kind: &str, header: Result<&Header, String>, frames: &[Vec<u8>]) {
        self.state.seq += 1;
        let taken = header.and_then(|header| match kind {
            "open" => self.open(header.get("world")?, header.get("info")),
            "log" => self.log(header.get("world")?, header, frames),
            "close" => self.close(header.get("world")?, header.get("error").unwrap_or_else(Some)),
            "spans" => self.add_spans(header),
            _ => Err("there is no such type of message".into()),
        });
        let kind: String = kind.chars().take(40).collect();
        taken.unwrap_or_else(|cause| self.refuse(format!("{kind}: {cause}")));
    }

    fn refuse(&mut self, error: String) {
        self.news.push(Outgoing::Error { error, seq: Some(self.state.seq) });
    }

    fn open(&mut self, world: u64, info: Result<WorldInfo, String>) -> Result<(), String> {
        self.close(world, None).ok();
        let live = info.map_err(anyhow::Error::msg).and_then(|info| {
            info.check()?;
            anyhow::ensure!(self.live.len() < MOST_OPEN, "a worker has at most {MOST_OPEN} worlds open");
            self.create(world, info)
        });
        self.add(world, live)
    }

    fn create(&mut self, world: u64, info: WorldInfo) -> Result<Live> {
        Live::create(&self.place, info.clone())
            .inspect_err(|_| _ = self.state.stalled.insert(world, Stalled::new(info, None)))
    }

    /// Takes up the worlds that wait for room, if there is some. Returns whether any goes on, which must be committed.
    pub fn revive(&mut self) -> bool {
        if self.state.stalled.is_empty() || !self.retry.is_due(&self.place) {
            return false;
        }
        let stalled = self.state.stalled.iter().take(MOST_OPEN - self.live.len());
        let revived = Vec::from_iter(stalled.filter_map(|(world, one)| Some((*world, one.revive(&self.place).ok()?))));
        let is_any = !revived.is_empty();
        for (world, live) in revived {
            self.forget_dropped(world);
            self.add(world, Ok(live)).ok();
        }
        is_any
    }

    fn add(&mut self, world: u64, live: Result<Live>) -> Result<(), String> {
        let live = live.map_err(|error| {
            self.mark_dropped(world);
            format!("world {world} is not recorded: {error:#}")
        })?;
        self.announce(world, &live.extent);
        self.state.open.insert(world, live.extent.clone());
        self.live.insert(world, live);
        Ok(())
    }

    fn announce(&mut self, world: u64, extent: &Extent) {
        let recording = self.place.home.path().join(&extent.recording).to_string_lossy().into();
        self.news.push(Outgoing::Opened { world, recording });
    }

    fn log(&mut self, world: u64, header: &Header, frames: &[Vec<u8>]) -> Result<(), String> {
        let logged = self.append(world, header, frames);
        self.state.stalled.get_mut(&world).into_iter().for_each(|stalled| stalled.keep_declarations(header, frames));
        logged
    }

    fn append(&mut self, world: u64, header: &Header, frames: &[Vec<u8>]) -> Result<(), String> {
        let Some(live) = self.live.get_mut(&world) else { return self.require_dropped(world) };
        let (mut named, mut unnamed) = (Vec::new(), 0);
        let written = wire::entries(header, frames)?.try_for_each(|entry| {
            match entry.map_or_else(|refusal| Ok(Some(refusal)), |entry| live.append(entry))? {
                Some(refusal) if named.len() < MOST_NAMED => named.push(refusal),
                refusal => unnamed += usize::from(refusal.is_some()),
            }
            Ok(())
        });
        named.extend((unnamed > 0).then(|| format!("{unnamed} more entries were refused")));
        named.into_iter().for_each(|refusal| self.refuse(refusal));
        written.unwrap_or_else(|error: canvas_recording::RecordingError| self.stall(world, error.cause));
        Ok(())
    }

    /// Waits until they are stored. A message that comes again after a crash only repeats them, which changes nothing.
    fn add_spans(&mut self, header: &Header) -> Result<(), String> {
        let (mut good, mut refusals) = (Vec::new(), Vec::new());
        wire::spans(header)?.for_each(|span| span.map_or_else(|cause| refusals.push(cause), |span| good.push(span)));
        refusals.into_iter().take(MOST_NAMED).for_each(|refusal| self.refuse(refusal));
        // Not as a command: an engine that is stopping takes no more of those, and waits for this stream.
        let (sender, outcome) = crossbeam_channel::bounded::<Outcome>(1);
        let respond = Box::new(move |outcome| drop(sender.send(outcome)));
        self.place.engine.report(|canvas| canvas.apply(ClientId::MAX, Command::Traces(TraceOrder::Add(good)), respond));
        outcome.recv().unwrap_or_else(|_| Err(STOPPED.into())).map(drop)
    }

    fn close(&mut self, world: u64, error: Option<String>) -> Result<(), String> {
        let Some(live) = self.live.remove(&world) else {
            return self.require_dropped(world).map(|()| self.forget_dropped(world));
        };
        self.state.open.remove(&world);
        live.end(&self.place, ending(error))
    }

    fn require_dropped(&self, world: u64) -> Result<(), String> {
        self.state.dropped.contains(&world).then_some(()).ok_or_else(|| format!("world {world} is not open"))
    }

    pub fn release(&mut self, id: WorldId) {
        self.number_of(id).into_iter().for_each(|world| self.drop_world(world, "it was taken off the canvas".into()));
    }

    fn stall(&mut self, world: u64, cause: String) {
        let Some(Live { extent, .. }) = self.live.get(&world) else { return };
        self.state.stalled.insert(world, Stalled::new(extent.info.clone(), Some(extent.recording.clone())));
        self.drop_world(world, cause);
    }

    /// Ends a world that the worker still logs to, and tells it once.
    fn drop_world(&mut self, world: u64, cause: String) {
        let Some(live) = self.live.remove(&world) else { return };
        self.news.push(Outgoing::error(format!("{} is no longer recorded: {cause}", live.extent.info.name)));
        live.end(&self.place, WorldStatus::Stopped(cause)).ok();
        self.mark_dropped(world);
    }

    fn mark_dropped(&mut self, world: u64) {
        self.state.open.remove(&world);
        if let Some(&oldest) = self.state.dropped.first().filter(|_| self.state.dropped.len() >= MOST_OPEN) {
            self.forget_dropped(oldest);
        }
        self.state.dropped.insert(world);
    }

    fn forget_dropped(&mut self, world: u64) {
        self.state.dropped.remove(&world);
        self.state.stalled.remove(&world);
    }

    /// After this, all that was taken would survive the engine being killed.
    pub fn commit(&mut self) -> Result<()> {
        let failed = self.live.iter_mut().filter_map(|(world, live)| Some((*world, live.flush(&self.place).err()?)));
        failed.collect::<Vec<_>>().into_iter().for_each(|(world, error)| self.stall(world, error.cause));
        for (world, live) in &self.live {
            self.state.open.entry(*world).and_modify(|extent| extent.bytes = live.extent.bytes);
        }
        if self.state.seq == 0 { Ok(()) } else { self.journal.write(&self.state) }
    }

    /// For a stream that ends, once all of it is committed. Each death of a worker leaves a journal.
    pub fn shorten_journal(&mut self) {
        if self.state.seq > 0 {
            self.journal.compact(&self.state).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }

    /// Gives each open recording its index. Those that are cut short can be resumed.
    pub fn suspend(&mut self, status: &WorldStatus) {
        std::mem::take(&mut self.live).into_values().for_each(|live| _ = live.end(&self.place, status.clone()));
        if *status == WorldStatus::Finished && self.state.seq > 0 {
            self.state = Checkpoint { seq: self.state.seq, ..Default::default() };
            self.journal.compact(&self.state).unwrap_or_else(|error| tracing::error!("{error:#}"));
        }
    }
}
