mod options;

use std::{cell::Cell, path::Path};

use anyhow::{Error, Result, bail, ensure};
use canvas_engine::{Connection, Engine, Home, Options};
use canvas_model::{Command, Event, Message, SHOWCASE, Sight};
use indicatif::{ProgressBar, ProgressStyle};
pub use options::Render;
pub(super) use options::seconds;

use super::{Remote, open::Open, printable, progress_bar, say};
use crate::app::capture::{Scratch, Shot, Viewer};

/// Progress is told in this many steps.
const STEPS: u64 = 1000;

impl Render {
    pub fn run(self) -> Result<()> {
        if let Some(conflict) = self.conflict() {
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, conflict + "\n").exit();
        }
        ensure!(
            self.remote.engine.is_none() || self.open.files.is_empty(),
            "--engine draws that engine's canvas, and takes no files"
        );
        let (film, mut shot, output) = (self.film()?, self.shot(), &self.output.0);
        let board = self.canvas.as_ref().map(|name| self.remote.find_board(name)).transpose()?;
        shot.sight = board.map(|id| Sight::Board { id, component: None });
        let meter = Meter::new(output, self.report_progress);
        // It is not done until the file has its name.
        let progress = |share: f64| meter.show((share * (STEPS - 1) as f64) as u64);
        let draw = |connection| {
            let mut viewer = Viewer::for_shot(connection, &shot)?;
            match &film {
                Some(film) => viewer.save_film(&shot, film, output, &progress),
                None => viewer.save_png(&shot, output, &progress),
            }
        };
        let means_showcase = shot.tour.as_ref().is_some_and(|(name, _)| name.eq_ignore_ascii_case(SHOWCASE));
        if !self.open.files.is_empty() {
            on_private_engine(self.open.commands()?, draw)?;
        } else if self.showcase || means_showcase && !has_showcase(&self.remote)? {
            on_private_engine(vec![Command::Showcase], draw)?;
        } else {
            draw(self.remote.attach()?)?;
        }
        meter.show(STEPS);
        Ok(())
    }
}

fn has_showcase(remote: &Remote) -> Result<bool> {
    let Message::Event { event: Event::Snapshot(snapshot), .. } = remote.attach()?.messages.recv()? else {
        bail!("the engine sent no snapshot")
    };
    Ok(snapshot.marks.tours.iter().any(|(id, tour)| id == SHOWCASE || tour.name.eq_ignore_ascii_case(SHOWCASE)))
}

/// A spinner while things are read, and then a bar.
struct Meter {
    bar: ProgressBar,
    prints: bool,
    shown: Cell<Option<u64>>,
}

impl Meter {
    fn new(output: &Path, prints: bool) -> Self {
        let name = printable(&output.file_name().unwrap_or_default().to_string_lossy());
        Self { bar: progress_bar(format!("Drawing {name}")), prints, shown: Cell::new(None) }
    }

    fn show(&self, step: u64) {
        let before = self.shown.replace(Some(step));
        if before.is_none()
            && let Ok(style) = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")
        {
            self.bar.set_length(STEPS);
            self.bar.set_style(style);
            self.bar.reset_eta();
        }
        self.bar.set_position(step);
        if self.prints && before != Some(step) {
            say(step as f64 / STEPS as f64);
        }
    }
}

pub(super) fn default_shot() -> Shot {
    Shot { width: Some(1920), height: Some(1080), ..Shot::default() }
}

pub(super) fn draw_home(shot: &Shot, output: &Path) -> Result<()> {
    draw(Remote::default().attach()?, shot, output)
}

pub(super) fn draw_files(files: &Open, shot: &Shot, output: &Path) -> Result<()> {
    on_private_engine(files.commands()?, |connection| draw(connection, shot, output))
}

/// Gives `work` an engine of its own that has done `commands`. It is in this process and a temporary home, so it is
/// safe beside any other.
pub(super) fn on_private_engine<T>(commands: Vec<Command>, work: impl FnOnce(Connection) -> Result<T>) -> Result<T> {
    let home = Scratch::new()?;
    let engine = Engine::start(&Home::at(home.path()), Options::default())?;
    let opened = commands.into_iter().try_for_each(|command| engine.handle.call(command).map(drop));
    let (done, stopped) = (opened.map_err(Error::msg).and_then(|()| work(engine.handle.connect())), engine.stop());
    done.and_then(|result| stopped.map(|()| result))
}

fn draw(connection: Connection, shot: &Shot, output: &Path) -> Result<()> {
    Viewer::for_shot(connection, shot)?.save_png(shot, output, &|_| {})
}
