//! Saving a layer, or a chart's data, to a file that a person names.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use bevy::prelude::{In, Res, ResMut, Resource};
use canvas_link::{CardEntry, Link, Notices, Sequel, Waker, WorldRef};
use canvas_model::{Command, LayerKey, Level, UpAxis};
use canvas_reading::{Output, Shelf};
use canvas_recording::Track;
use canvas_widgets::cards::Card;
use crossbeam_channel::Receiver;

use crate::{actions::Action, files::TOO_QUICK};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Saving {
    /// What the file is offered as, without its ending.
    name: String,
    output: Output,
    subject: Subject,
}

#[derive(Clone, Debug, PartialEq)]
enum Subject {
    Layer { recording: PathBuf, key: LayerKey, nanos: u64, up: UpAxis },
    Series { recording: PathBuf, paths: Vec<String> },
    Chart(Chart),
}

#[derive(Clone)]
struct Chart(Arc<Card>);

impl PartialEq for Chart {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Chart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.title)
    }
}

impl Saving {
    pub fn layer(world: &WorldRef, track: &Track, output: Output) -> Action {
        let (state, key) = (world.state, track.spec.key.clone());
        let name = format!("{}-{}", Path::new(&state.info.name).with_extension("").display(), key.path);
        let subject = Subject::Layer { recording: state.recording.clone(), key, nanos: world.now(), up: state.up() };
        Action::Save(Self { name, output, subject }.into())
    }

    pub fn chart(name: &str, CardEntry { component, card, .. }: &CardEntry, world: Option<WorldRef>) -> Action {
        let subject = match world.filter(|_| !component.layers.is_empty()) {
            Some(world) => {
                Subject::Series { recording: world.state.recording.clone(), paths: component.layers.clone() }
            }
            None => Subject::Chart(Chart(card.clone())),
        };

        Action::Save(Self { name: name.into(), output: Output::Csv, subject }.into())
    }

    fn write(&self, out: &Path) -> Result<()> {
        match &self.subject {
            Subject::Layer { recording, key, nanos, up } => {
                canvas_reading::save(&Shelf::open(recording, None)?, key, *nanos, *up, out)
            }
            Subject::Series { recording, paths } => canvas_reading::save_series(recording, paths, out),
            Subject::Chart(Chart(card)) => {
                let table = card.tabulation().context("the chart has no data")?;
                canvas_files::write(out, table.csv())
            }
        }
    }
}

/// A file that a person is to name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Destination {
    /// What it is offered as, without its ending.
    pub name: String,
    pub format: &'static str,
    pub ending: &'static str,
}

impl Destination {
    /// `None` if the person cancels. With no dialog to be had, it is a new file in the current folder.
    fn ask(&self) -> Result<Option<PathBuf>> {
        let plain = |letter: char| if letter.is_alphanumeric() || letter == '_' { letter } else { '-' };
        let stem: String = self.name.chars().take(60).map(plain).collect();
        let (ending, opened) = (self.ending, Instant::now());
        let is_known = |path: &Path| {
            let is_layer = Output::of_name(Path::new(&format!("any.{ending}"))).is_ok();
            is_layer && Output::of_name(path).is_ok()
                || path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
        };
        let dialog = rfd::FileDialog::new().set_title(format!("Save as {}", self.format));
        match dialog.set_file_name(format!("{stem}.{ending}")).add_filter(self.format, &[ending]).save_file() {
            Some(path) if is_known(&path) => Ok(Some(path)),
            Some(path) => {
                let path = path.with_added_extension(ending);
                ensure!(!path.exists(), "{} exists; to replace it, choose it by that name", path.display());
                Ok(Some(path))
            }
            None if opened.elapsed() > TOO_QUICK => Ok(None),
            None => {
                let numbered = (2..).map(|number| format!("{stem}-{number}.{ending}"));
                let free =
                    [format!("{stem}.{ending}")].into_iter().chain(numbered).find(|name| !Path::new(name).exists());
                Ok(free.map(std::path::absolute).transpose()?)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Cancelled;

impl std::fmt::Display for Cancelled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("it was cancelled")
    }
}

/// Where it was saved, and the command that writes it if that is the engine's to do.
type Saved = Option<(PathBuf, Option<Command>)>;

#[derive(Resource, Default)]
pub(crate) struct Saves(Vec<Receiver<Result<Saved>>>);

impl Saves {
    pub fn begin(In(saving): In<Saving>, mut saves: ResMut<Self>, waker: Res<Waker>) {
        let to =
            Destination { name: saving.name.clone(), format: saving.output.name(), ending: saving.output.extension() };
        saves.start(to, &waker, move |out| saving.write(out).map(|()| None));
    }

    pub fn start(
        &mut self,
        to: Destination,
        waker: &Waker,
        write: impl FnOnce(&Path) -> Result<Option<Command>> + Send + 'static,
    ) {
        let write = |out: PathBuf| write(&out).map(|command| (out, command));
        self.spawn(waker, move || to.ask().and_then(|out| out.map(write).transpose()).context("Not saved"));
    }

    /// For work that saves nothing, and is heard of only if it fails.
    pub fn watch(&mut self, waker: &Waker, work: impl FnOnce() -> Result<()> + Send + 'static) {
        self.spawn(waker, move || work().map(|()| None));
    }

    fn spawn(&mut self, waker: &Waker, work: impl FnOnce() -> Result<Saved> + Send + 'static) {
        let ((done, outcome), waker) = (crossbeam_channel::bounded(1), waker.clone());
        self.0.push(outcome);
        std::thread::spawn(move || {
            done.send(work()).ok();
            waker.wake();
        });
    }
}

pub(crate) fn report(mut saves: ResMut<Saves>, mut notices: ResMut<Notices>, mut link: ResMut<Link>) {
    saves.0.retain(|outcome| {
        match outcome.try_recv() {
            Ok(Ok(None)) => {}
            Ok(Ok(Some((path, command)))) => {
                let words = format!("Saved {}", path.display());
                match command {
                    Some(command) => link.send_then(command, Some(Sequel::Say(words))),
                    None => notices.tell(Level::Info, words),
                }
            }
            Ok(Err(error)) if error.is::<Cancelled>() => {}
            Ok(Err(error)) => notices.tell(Level::Error, format!("{error:#}")),
            Err(error) => return error.is_empty(),
        }
        false
    });
}
