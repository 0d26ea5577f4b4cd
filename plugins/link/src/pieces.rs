//! The thread that reads a world's recording, a piece at a time.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use canvas_model::LayerKey;
use canvas_recording::{Growth, RecordingError, Scanner};
use crossbeam_channel::{Receiver, Sender};

use crate::Waker;

/// A log is read for this long between frames, which would otherwise take the processor from it.
const STINT: Duration = Duration::from_millis(200);

pub(crate) enum Request {
    /// On, as far as the recording is whole, with these fields newly wanted.
    Read {
        limit: u64,
        wanted: Vec<LayerKey>,
    },
    Glimpse(u64),
}

pub(crate) enum Found {
    Piece(Piece),
    Glimpse(Growth),
}

#[derive(Default)]
pub(crate) struct Piece {
    pub growth: Growth,
    /// It takes the place of all before it, since the recording has been rewritten.
    pub is_first: bool,
    pub is_more: bool,
    /// Of a whole log, if its index tells.
    pub time_range: Option<(u64, u64)>,
    pub read_until: Option<u64>,
    pub warnings: Vec<String>,
}

/// It answers each request once.
pub(crate) fn start(recording: PathBuf, waker: Waker) -> (Sender<Request>, Receiver<Result<Found, RecordingError>>) {
    let (requests, queue) = crossbeam_channel::bounded(1);
    let (report, found) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        let mut scanner = None;
        for request in queue {
            let answer = match request {
                Request::Read { limit, wanted } => read(&mut scanner, &recording, limit, &wanted).map(Found::Piece),
                Request::Glimpse(nanos) => {
                    Ok(Found::Glimpse(scanner.as_mut().map(|open| open.glimpse(nanos)).unwrap_or_default()))
                }
            };
            report.send(answer).ok();
            waker.wake();
        }
    });
    (requests, found)
}

fn read(
    scanner: &mut Option<Scanner>,
    recording: &Path,
    limit: u64,
    wanted: &[LayerKey],
) -> Result<Piece, RecordingError> {
    // The copy of a remote recording starts empty.
    if limit == 0 && recording.is_file() {
        return Ok(Piece::default());
    }
    let (known, start) = (scanner.take().filter(|known| !known.is_outdated(limit)), Instant::now());
    let is_first = known.is_none();
    let scanner = scanner.insert(known.map_or_else(|| Scanner::open(recording), Ok)?);
    wanted.iter().for_each(|key| scanner.ask_for(key));
    let (mut growth, mut is_more) = scanner.advance_a_piece(limit)?;
    while !is_first && scanner.read_until().is_some() && start.elapsed() < STINT {
        let more;
        (more, is_more) = scanner.advance_a_piece(limit)?;
        more.into_iter().for_each(|(key, (spec, rows))| growth.entry(key).or_insert((spec, Vec::new())).1.extend(rows));
    }
    let warnings = std::mem::take(&mut scanner.warnings);
    Ok(Piece {
        growth,
        is_first,
        is_more,
        time_range: scanner.time_range(),
        read_until: scanner.read_until(),
        warnings,
    })
}
