//! What the nodes of one run share: where it runs, its world and its episode.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU32, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use canvas_graph::{Firing, Metrics, Settings, Value};
use canvas_model::{Level, Pose, Time};
use canvas_sim::Simulator;
use canvas_workers::Patience;

use crate::{
    News, Replies, Simulators,
    environment::{Episode, Stand},
    script::{By, Line, Source},
    world::World,
};

#[derive(Clone, Default)]
pub struct Place {
    /// It holds the worker manifests and the models' settings.
    pub home: PathBuf,
    /// Paths in settings start here.
    pub folder: PathBuf,
    /// If there is one, the graph reads no file outside it.
    pub workspace: Option<PathBuf>,
    /// The most that its nodes may make, together.
    pub model_calls: Option<u32>,
    /// Laid over the settings of the node that resets the environment.
    pub episode: Settings,
    pub simulators: Simulators,
    /// They stand in for the models.
    pub replies: Option<Replies>,
    pub lent: Option<Lent>,
}

/// All that a run may use whose settings came with a recording.
#[derive(Clone, Default)]
pub struct Lent {
    /// By the names that its settings have for them.
    pub files: HashMap<String, PathBuf>,
    /// One that it may start, besides our own simulators.
    pub worker: Option<String>,
}

/// The one service that the built-in nodes need. Clones are handles to the same run.
#[derive(Clone)]
pub struct Host(Arc<Shared>);

struct Shared {
    place: Place,
    /// It is never held while a node waits.
    world: Mutex<World>,
    /// A step that hangs holds it for good, so the host's own calls leave it alone.
    stand: Mutex<Stand>,
    model_calls: AtomicU32,
}

impl Host {
    pub fn new(place: Place) -> Self {
        Self(Arc::new(Shared { place, world: Mutex::default(), stand: Mutex::default(), model_calls: 0.into() }))
    }

    /// Has the reset play this, whatever its settings say.
    pub fn playing(self, simulator: Simulator) -> Self {
        *self.stand() = Stand::Given(Box::new(simulator));
        self
    }

    /// What has been drawn since the last call.
    pub fn take_news(&self) -> News {
        self.world().take_news()
    }

    /// The world's moment. `iterations` makes the clock of a run that has no environment.
    pub fn now(&self, iterations: u64) -> Time {
        self.world().now(iterations)
    }

    /// The episode's id, and its latest metrics.
    pub fn outcome(&self) -> Option<(String, Metrics)> {
        self.world().progress.as_ref().map(|progress| (progress.id.clone(), progress.metrics.clone()))
    }

    /// Says so if the episode was not over, and lets its simulator go.
    pub fn end(&self) {
        self.world().call_off();
        if let Ok(mut stand) = self.0.stand.try_lock() {
            *stand = Stand::Empty;
        }
    }

    /// The nodes' remarks are kept out of the log while their choices are not the ones taken.
    pub fn hush(&self, is_hushed: bool) {
        self.world().is_hushed = is_hushed;
    }

    /// Adds a line to the episode's log.
    pub fn announce(&self, text: &str) {
        self.world().say(0, Level::Info, text.into());
    }

    /// Moves the built-in simulator's agent to the pose that `to` makes of its present one.
    pub fn move_agent(&self, to: impl FnOnce(Pose) -> Pose) -> Result<()> {
        self.with_episode(|episode| episode.move_agent(to, self))
    }

    /// The next action is a person's, in place of the graph's.
    pub fn overrule(&self) {
        self.world().next_turn.by = By::Person;
    }

    /// Takes an action without the graph.
    pub fn act_alone(&self, action: Option<&Value>, patience: Patience) -> Result<()> {
        self.world().next_turn.by = By::Alone;
        self.with_episode(|episode| episode.step(action, patience, self))
    }

    /// The simulator's state as a turn holds it, and whether the episode is over.
    pub fn standing(&self) -> Option<(Vec<f64>, bool)> {
        self.world().progress.as_ref().map(|progress| (progress.state.clone(), progress.is_over))
    }

    /// Adds to what the recording holds for playing the run again.
    pub fn note(&self, iterations: u64, line: &Line) {
        self.world().note(iterations, line);
    }

    pub(crate) fn of<'a>(firing: &Firing<'a>) -> Result<&'a Self> {
        firing.services.need()
    }

    pub(crate) fn place(&self) -> &Place {
        &self.0.place
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn stand(&self) -> MutexGuard<'_, Stand> {
        self.0.stand.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn with_episode<T>(&self, work: impl FnOnce(&mut Episode) -> Result<T>) -> Result<T> {
        match &mut *self.stand() {
            Stand::Playing(episode) => work(episode),
            _ => anyhow::bail!("there is no episode yet: an Environment node must fire first"),
        }
    }

    pub(crate) fn admit_model_call(&self) -> Result<()> {
        let Some(most) = self.0.place.model_calls else { return Ok(()) };
        let made = self.0.model_calls.fetch_add(1, Ordering::Relaxed);
        let advice = "a person can run its file with no limit";
        ensure!(made < most, "this run has made the {most} model calls that it may; {advice}");
        Ok(())
    }

    /// A line for the log, if a node has one.
    pub(crate) fn remark(&self, firing: &Firing, text: Option<impl Into<String>>) {
        let mut world = self.world();
        if let Some(text) = text.filter(|_| !world.is_hushed) {
            world.say(firing.step, Level::Info, text.into());
        }
    }

    /// The file that a setting or a value names.
    pub(crate) fn file(&self, named: &str) -> Result<PathBuf> {
        let path = match &self.0.place.lent {
            Some(lent) => lent.files.get(named).cloned().with_context(|| {
                format!("{named} is not read: a branch reads only the files that its recording's run did, unchanged")
            })?,
            None => self.reach(named)?,
        };
        Ok(self.note_source(named, path))
    }

    /// A folder in which scenes are looked for.
    pub(crate) fn folder(&self, named: &str) -> Result<PathBuf> {
        self.reach(named).map(|path| self.note_source(named, path))
    }

    fn note_source(&self, named: &str, path: PathBuf) -> PathBuf {
        if self.world().sources.insert(named.into()) {
            self.note(0, &Line::File(Source::of(named, &path)));
        }
        path
    }

    pub(crate) fn reach(&self, named: &str) -> Result<PathBuf> {
        self.0.place.file(named)
    }
}

impl Place {
    /// Where a name leads, if something is there and the workspace allows it.
    pub fn file(&self, named: &str) -> Result<PathBuf> {
        let path = self.folder.join(canvas_workers::expand(named));
        let Some(workspace) = &self.workspace else {
            path.metadata().with_context(|| path.display().to_string())?;
            return Ok(std::path::absolute(path)?);
        };
        // Whether a file outside exists is not the agent's to know.
        let is_inside = |real: &Path| workspace.canonicalize().is_ok_and(|workspace| real.starts_with(workspace));
        let real = path.canonicalize().unwrap_or_default();
        ensure!(is_inside(&real), "{named} is not a file in the workspace, {}", workspace.display());
        Ok(real)
    }
}
