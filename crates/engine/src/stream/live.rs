//! One world that is being streamed, on its stream's thread.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_model::*;
use canvas_recording::{RecordingError, Writer};
use canvas_workers::wire::Logged;

use super::{journal::Extent, recordings::Place};
use crate::{STOPPED, layer_board, reach::Reach, traces::SpanTap};

/// Further board layers are recorded, and not shown.
const MOST_BOARDS: usize = 16;

/// A world without bounds is measured for this long, from its first row that has a place.
const MEASURED_FOR: Duration = Duration::from_secs(5);

pub(super) struct Live {
    pub id: WorldId,
    /// As of the last flush.
    pub extent: Extent,
    writer: Writer,
    spans: SpanTap,
    /// How many layers there were when the board was last made from them.
    layers_seen: usize,
    /// The worker's own boards that have changed since the last flush, by their place among its board layers.
    own_boards: BTreeMap<usize, Board>,
    /// One that has been shown and is gone was closed by a person, and stays so.
    shown: BTreeSet<usize>,
    /// Where the boards of the world that this one replaced stood.
    inherited: BTreeMap<usize, Placement>,
    reach: Reach,
    /// When that first row came, and the reach that the engine last heard of.
    measured: Option<(Instant, Bounds)>,
}

impl Live {
    pub fn create(place: &Place, info: WorldInfo) -> Result<Self> {
        loop {
            let path = place.home.new_recording(&info.name);
            match Writer::create(&path, &info, &place.options) {
                // Another stream took the name in the same instant.
                Err(error) if error.cause.starts_with("the file exists") && path.exists() => {}
                writer => return Self::show(place, info, &path, writer?),
            }
        }
    }

    pub fn resume(place: &Place, extent: &Extent) -> Result<Self> {
        let path = place.home.path().join(&extent.recording);
        Self::show(place, extent.info.clone(), &path, Writer::resume(&path, extent.bytes, &place.options)?)
    }

    pub fn reopen(place: &Place, info: &WorldInfo, recording: &Path) -> Result<Self> {
        let path = place.home.path().join(recording);
        Self::show(place, info.clone(), &path, Writer::reopen(&path, &place.options)?)
    }

    fn show(place: &Place, info: WorldInfo, path: &Path, mut writer: Writer) -> Result<Self> {
        let recording = path.strip_prefix(place.home.path()).unwrap_or(path).into();
        let extent = Extent { info, recording, bytes: writer.flush()? };
        let (stream, shown) = (place.stream, extent.clone());
        let (id, inherited) =
            place.engine.ask(move |canvas| canvas.show_streamed(stream, shown)).context(STOPPED)??;
        Ok(Self {
            id,
            spans: place.spans.of_world(&extent.info.name),
            extent,
            writer,
            layers_seen: 0,
            own_boards: BTreeMap::new(),
            shown: BTreeSet::new(),
            inherited,
            reach: Reach::default(),
            measured: None,
        })
    }

    /// Returns why the entry was refused, if it was. An error is the disk's.
    pub fn append(&mut self, logged: Logged) -> Result<Option<String>, RecordingError> {
        let entry = match logged {
            Logged::Entry(entry) => [entry],
            Logged::Scalars(scalars) => {
                return match self.writer.excess(&scalars.path, LayerKind::Scalar) {
                    None => self.writer.append_scalars(&scalars.path, scalars.rows()).map(|()| None),
                    refusal => Ok(refusal),
                };
            }
        };
        if let refusal @ Some(_) = self.writer.conflict(&entry) {
            return Ok(refusal);
        }
        self.writer.append(&entry)?;
        self.spans.pass(&entry);
        if let [Entry::Row(row)] = &entry
            && self.extent.info.bounds.is_none()
            && self.measured.is_none_or(|(since, _)| since.elapsed() < MEASURED_FOR)
        {
            self.reach.add(&row.path, &row.data);
        }
        if let [Entry::Row(Row { path, data: LayerData::Board(board), .. })] = entry {
            let index = self.board_layers().take(MOST_BOARDS).position(|key| key.path == path);
            self.own_boards.extend(index.map(|index| (index, *board)));
        }
        Ok(None)
    }

    fn board_layers(&self) -> impl Iterator<Item = &LayerKey> {
        self.writer.layers().iter().map(|spec| &spec.key).filter(|key| key.kind == LayerKind::Board)
    }

    pub fn flush(&mut self, place: &Place) -> Result<(), RecordingError> {
        let (id, bytes) = (self.id, self.writer.flush()?);
        if let Some(reach) =
            self.reach.bounds(self.extent.info.up).filter(|reach| self.measured.is_none_or(|(_, told)| told != *reach))
        {
            self.measured = Some((self.measured.map_or_else(Instant::now, |(since, _)| since), reach));
            place.engine.report(move |canvas| canvas.make_room(id, reach));
        }
        if std::mem::replace(&mut self.extent.bytes, bytes) != bytes {
            place.engine.report(move |canvas| canvas.recording_grew(id, bytes));
        }
        let (mut boards, layers) = (std::mem::take(&mut self.own_boards), self.writer.layers());
        if std::mem::replace(&mut self.layers_seen, layers.len()) != layers.len()
            && self.board_layers().next().is_none()
        {
            boards.extend(layer_board::of(&self.extent.info.name, layers).map(|board| (0, board)));
        }
        for (index, board) in boards {
            let (is_new, placement) = (self.shown.insert(index), self.inherited.get(&index).copied());
            // Waiting keeps a worker that rewrites its board from filling the engine's queue.
            place.engine.ask(move |canvas| canvas.show_world_board(id, index, board, is_new, placement));
        }
        Ok(())
    }

    /// Finishes the recording. The error is for the worker.
    pub fn end(mut self, place: &Place, status: WorldStatus) -> Result<(), String> {
        let (id, stream, flushed) = (self.id, place.stream, self.flush(place));
        let finished = self.writer.finish();
        let (bytes, failure) = (finished.as_ref().ok().copied(), flushed.err().or(finished.err()));
        let status = failure.as_ref().map_or(status, |error| WorldStatus::Stopped(error.cause.clone()));
        let is_whole = failure.is_none();
        place.engine.report(move |canvas| {
            // To end when told to is no failure.
            let status = if is_whole && canvas.is_called_off(stream) { WorldStatus::Finished } else { status };
            canvas.peers.entry(stream).and_modify(|peer| peer.worlds.retain(|world| *world != id));
            bytes.into_iter().for_each(|bytes| canvas.recording_grew(id, bytes));
            canvas.recording_ended(id, status);
            canvas.peers_changed();
        });
        failure.map_or(Ok(()), |error| Err(error.to_string()))
    }
}
