//! A folder of a few recordings opens as those worlds.

use std::path::{Path, PathBuf};

use canvas_model::{Outcome, UpAxis};

use crate::{canvas::Canvas, handle::Respond};

const MOST_WORLDS: usize = 12;

/// The recordings in a folder of a few worlds with no scores, of which a field would say nothing.
pub(super) fn worlds_of(path: &Path) -> Option<Vec<PathBuf>> {
    let is_episode = |name: &str| name.starts_with("episode-") && name.ends_with(".mcap");
    let entries = path.read_dir().ok()?.flatten().filter(|entry| is_episode(&entry.file_name().to_string_lossy()));
    let mut worlds: Vec<_> = entries.map(|entry| entry.path()).collect();
    worlds.sort();
    let is_scored = |run: canvas_runs::Summary| {
        run.planned.is_some() || run.episodes.iter().any(|episode| !episode.metrics.is_empty())
    };
    let has_field = || canvas_runs::is_run(path) && canvas_runs::Summary::read(path).map_or(true, is_scored);
    ((1..=MOST_WORLDS).contains(&worlds.len()) && !has_field()).then_some(worlds)
}

/// One after another, so that they stand in order. One that is damaged keeps no other from opening, and is the answer.
pub(super) fn open_each(canvas: &mut Canvas, mut left: Vec<PathBuf>, up: Option<UpAxis>, respond: Respond) {
    let first = left.remove(0);
    if left.is_empty() {
        return super::start(canvas, first, up, None, respond);
    }
    let engine = canvas.handle.clone();
    let go_on = move |own: Outcome| {
        engine.report(move |canvas| open_each(canvas, left, up, Box::new(move |rest| respond(own.and(rest)))));
    };
    super::start(canvas, first, up, None, Box::new(go_on));
}
