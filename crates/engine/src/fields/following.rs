//! Keeps a field's board as its run's folder is, whichever process writes that.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_field::{FIELD_KIND, Field, Packer, Sheet};
use canvas_model::Change;
use canvas_runs::Follower;
use crossbeam_channel::{RecvTimeoutError, Sender};
use serde_json::json;

use crate::{Handle, graphs::ask};

const PAUSE: Duration = Duration::from_millis(400);
/// A viewer reads the whole field at each change, so a large one changes less often.
const PAUSE_PER_EPISODE: Duration = Duration::from_micros(25);
/// A pause is at least this many times as long as the look before it, up to the next.
const PAUSE_PER_WORK: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// What was read of a run is let go when that is whole, or has been still for this long.
const STILL: Duration = Duration::from_secs(60);

pub(super) struct Following {
    engine: Handle,
    pub folder: PathBuf,
    pub stamp: Option<u64>,
    reading: Option<(Follower, Packer)>,
    changed: Instant,
    /// As the board has it.
    problem: Option<String>,
}

/// Puts a run's field on the canvas unless it is there, and returns its board's id. Not for the engine's thread.
pub(crate) fn open(engine: &Handle, path: &Path) -> Result<String> {
    let whole = path.canonicalize().with_context(|| path.display().to_string())?;
    let folder = if whole.is_dir() { &whole } else { path.parent().unwrap_or(path) }.canonicalize()?;
    let mut following = Following::new(engine.clone(), folder.clone(), Some(canvas_runs::stamp(&folder)?));
    if let Some(known) = ask(engine, move |canvas| Ok(canvas.field_of(&folder)))? {
        return Ok(known);
    }
    let sheet = following.begin(Follower::open(&following.folder)?, &Field::default());
    ask(engine, move |canvas| canvas.place_field(following, &sheet))
}

impl Following {
    pub fn new(engine: Handle, folder: PathBuf, stamp: Option<u64>) -> Self {
        Self { engine, folder, stamp, reading: None, changed: Instant::now(), problem: None }
    }

    /// On a thread of its own, until what this returns is dropped.
    pub fn go_on(mut self, board: String) -> Sender<()> {
        let (sender, end) = crossbeam_channel::bounded(0);
        std::thread::spawn(move || {
            let mut pause = Duration::ZERO;
            while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                self.look(&board).unwrap_or_else(|error| self.complain(&board, &error));
                let summary = self.reading.as_ref().map(|(follower, _)| follower.summary());
                let count = summary.map_or(0, |summary| summary.episodes.len());
                pause =
                    (PAUSE + PAUSE_PER_EPISODE * count as u32).max(began.elapsed() * PAUSE_PER_WORK).min(LONGEST_PAUSE);
                let is_whole = summary.is_some_and(|summary| summary.planned == Some(summary.finished().count()));
                self.reading.take_if(|_| is_whole || self.changed.elapsed() > STILL);
            }
        });
        sender
    }

    fn begin(&mut self, follower: Follower, shown: &Field) -> Sheet {
        let name = self.folder.file_name().unwrap_or(self.folder.as_os_str()).display().to_string();
        let earlier = shown.tiles.iter().map(|tile| shown.key(tile)).collect();
        let (packer, sheet) = Packer::start(name, self.folder.display().to_string(), follower.summary(), earlier);
        self.reading = Some((follower, packer));
        sheet
    }

    fn look(&mut self, board: &str) -> Result<()> {
        let stamp = Some(canvas_runs::stamp(&self.folder)?);
        if stamp == self.stamp {
            return Ok(());
        }
        let mut changes = None;
        if let Some((follower, packer)) = &mut self.reading {
            let news = follower.poll()?;
            changes = (!news.is_fresh).then(|| packer.follow(follower.summary(), &news));
        }
        let changes = changes.map_or_else(|| self.anew(board), Ok)?;
        self.tell(board, changes, stamp)?;
        (self.stamp, self.problem, self.changed) = (stamp, None, Instant::now());
        Ok(())
    }

    /// Packs the whole run, with the tiles that are shown in their places.
    fn anew(&mut self, board: &str) -> Result<Vec<Change>> {
        let follower =
            self.reading.take().map_or_else(|| Follower::open(&self.folder), |(follower, _)| Ok(follower))?;
        let board = board.to_owned();
        let data = ask(&self.engine, move |canvas| canvas.field_data(&board))?;
        let component = self.begin(follower, &Field::read(&data).unwrap_or_default()).component();
        Ok(Vec::from_iter((component.data != data).then_some(Change::Put(component))))
    }

    fn complain(&mut self, board: &str, error: &anyhow::Error) {
        (self.stamp, self.reading) = (None, None);
        let problem = match self.folder.try_exists() {
            Ok(false) => format!("{} has been moved or deleted", self.folder.display()),
            _ => format!("{error:#}"),
        };
        if self.problem.as_ref() != Some(&problem) {
            let patch = json!({"head": {"problem": problem}}).into();
            let told = self.tell(board, vec![Change::Merge { id: FIELD_KIND.into(), patch }], None);
            self.problem = told.ok().map(|()| problem);
        }
    }

    fn tell(&self, board: &str, changes: Vec<Change>, stamp: Option<u64>) -> Result<()> {
        let board = board.to_owned();
        ask(&self.engine, move |canvas| canvas.change_field(&board, changes, stamp))
    }
}
