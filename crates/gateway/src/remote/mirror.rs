//! Turns a remote engine's events into those of a local one, whose recordings are the copies.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    io,
    path::PathBuf,
};

use canvas_model::{Branching, Command, Event, Item, RunOrder, Task, World, WorldId};
use canvas_recording::Scanner;

use super::{
    HISTORY_TASK,
    replica::{Folder, Piece, Replica},
};

const LAG_TASK: u32 = HISTORY_TASK - 1;
/// A live copy that is further behind than this shows as a task.
const NOTABLE_LAG: u64 = 16 << 20;
/// A recording whose description does not lie within this much is damaged, as the viewer will say.
const LONGEST_HEAD: u64 = 1 << 20;

pub(super) struct Mirrored {
    /// As the engine has it.
    pub world: World,
    pub replica: Replica,
    /// The engine's path of the scene that it names, once enough has been copied to tell.
    pub scene: Option<Option<PathBuf>>,
    /// Its length when the viewer came, or came back.
    history: u64,
    /// The next length that the engine announced, at which every layer has reached the same moment.
    milestone: u64,
    announced: u64,
}

pub(super) struct Mirror {
    pub worlds: BTreeMap<WorldId, Mirrored>,
    /// By the engine's path. A run's episodes share one.
    pub scenes: HashMap<PathBuf, Replica>,
    /// The reads that are on their way, in order, with the local path that each is for.
    pub reads: VecDeque<(PathBuf, Piece)>,
    /// For the viewer.
    pub events: Vec<Event>,
    pub reserve: u64,
    pub is_full: bool,
    pub is_connected: bool,
    engine_tasks: Vec<Task>,
    own_task: Option<Task>,
    pub folder: Folder,
}

impl Mirror {
    pub fn new(folder: Folder, reserve: u64) -> Self {
        let (worlds, scenes, reads, events, engine_tasks, own_task) = Default::default();
        Self {
            worlds,
            scenes,
            reads,
            events,
            reserve,
            is_full: false,
            is_connected: false,
            engine_tasks,
            own_task,
            folder,
        }
    }

    pub fn translate(&mut self, mut event: Event) -> io::Result<()> {
        match &mut event {
            Event::Snapshot(snapshot) => {
                self.is_connected = true;
                self.worlds.retain(|id, _| snapshot.worlds.iter().any(|world| world.id == *id));
                snapshot.worlds.iter_mut().try_for_each(|world| self.adopt(world))?;
                self.worlds.values_mut().for_each(|known| known.history = known.replica.wanted);
                (self.engine_tasks, self.own_task) = (std::mem::take(&mut snapshot.tasks), self.progress());
                snapshot.tasks = self.tasks();
            }
            Event::World(world) => self.adopt(world)?,
            Event::Recorded { world, bytes } => {
                if let Some(known) = self.worlds.get_mut(world) {
                    known.replica.is_in_doubt |= *bytes < known.replica.wanted;
                    (known.world.recorded_bytes, known.replica.wanted) = (*bytes, *bytes);
                }
                return Ok(());
            }
            Event::Closed(Item::World(id)) => _ = self.worlds.remove(id),
            Event::Tasks(tasks) => {
                self.engine_tasks = std::mem::take(tasks);
                *tasks = self.tasks();
            }
            _ => {}
        }
        if matches!(event, Event::Snapshot(_) | Event::Closed(_)) {
            self.scenes.retain(|path, _| self.worlds.values().any(|known| known.scene() == Some(path)));
        }
        self.events.push(event);
        Ok(())
    }

    /// A viewer knows a recording only by its copy.
    pub fn translate_back(&self, command: &mut Command) {
        if let Command::Run(RunOrder::Branchable { recording, .. } | RunOrder::Branch(Branching { recording, .. })) =
            command
            && let Some(known) = self.worlds.values().find(|known| known.replica.path == *recording)
        {
            recording.clone_from(&known.world.recording);
        }
    }

    /// Notes how the engine has a world, and changes it to how the viewer should.
    fn adopt(&mut self, world: &mut World) -> io::Result<()> {
        let mut known = match self.worlds.remove(&world.id) {
            Some(known) if known.world.recording == world.recording => known,
            stale => {
                self.events.extend(stale.map(|_| Event::Closed(Item::World(world.id))));
                let replica = Replica::create(self.folder.path(), &world.recording, 0)?;
                let history = world.recorded_bytes;
                Mirrored {
                    world: world.clone(),
                    replica,
                    scene: world.is_log.then_some(None),
                    history,
                    milestone: history,
                    announced: 0,
                }
            }
        };
        (known.world, known.replica.wanted, known.replica.is_in_doubt) = (world.clone(), world.recorded_bytes, true);
        (world.recording, world.recorded_bytes) = (known.replica.path.clone(), known.announced);
        self.worlds.insert(world.id, known);
        Ok(())
    }

    /// Starts afresh with the worlds that rest on the copy at `path`, whose original has been rewritten.
    pub fn discard(&mut self, path: &PathBuf) -> io::Result<()> {
        let scene = self.scenes.extract_if(|_, scene| scene.path == *path).next().map(|(original, _)| original);
        let is_stale =
            |known: &Mirrored| known.replica.path == *path || scene.is_some() && known.scene() == scene.as_ref();
        let stale: Vec<_> = self.worlds.extract_if(.., |_, known| is_stale(known)).collect();
        stale.into_iter().try_for_each(|(id, known)| {
            self.events.push(Event::Closed(Item::World(id)));
            self.translate(Event::World(known.world.into()))
        })
    }

    /// Finds out which scene a recording names, and puts that beside it.
    pub fn find_scene(&mut self, id: WorldId) -> io::Result<()> {
        let Some(known) = self.worlds.get_mut(&id).filter(|known| known.scene.is_none()) else { return Ok(()) };
        let beside = match Scanner::open(&known.replica.path) {
            Ok(scanner) => scanner.shared().filter(|path| !path.exists()),
            Err(_) if known.replica.copied < known.replica.wanted.clamp(1, LONGEST_HEAD) => return Ok(()),
            Err(_) => None,
        };
        known.scene = Some(None);
        let Some(beside) = beside else { return Ok(()) };
        let original = known.world.recording.with_file_name(beside.file_name().unwrap_or_default());
        if !self.scenes.contains_key(&original) {
            // Its length comes with the first piece.
            self.scenes.insert(original.clone(), Replica::create(self.folder.path(), &original, 1)?);
        }
        self.scenes.entry(original.clone()).and_modify(|scene| scene.is_in_doubt = true);
        canvas_system::files::link(&self.scenes[&original].path, beside)?;
        known.scene = Some(Some(original));
        Ok(())
    }

    /// Tells the viewer how far the copies have come.
    pub fn announce(&mut self) {
        for (id, known) in &mut self.worlds {
            let scene = known.scene().and_then(|path| self.scenes.get(path));
            if known.scene.is_none() || scene.is_some_and(|scene| scene.missing() > 0 && !scene.has_failed) {
                continue;
            }
            let Replica { copied, wanted, .. } = known.replica;
            // Between milestones a depth frame may lack its pose, and have the viewer fuse anew. So that is rare.
            let lengths = [wanted, known.milestone].into_iter().filter(|length| *length <= copied.min(wanted));
            let early = (copied / 2 >= known.announced || self.is_full).then_some(copied.min(wanted));
            // A log is read by its index, which is at its end.
            let early = early.filter(|_| !known.world.is_log);
            if let Some(bytes) = lengths.chain(early).find(|bytes| *bytes > known.announced) {
                known.announced = bytes;
                self.events.push(Event::Recorded { world: *id, bytes });
            }
            if known.milestone <= known.announced {
                known.milestone = wanted;
            }
        }
        let task = self.progress();
        if std::mem::replace(&mut self.own_task, task) != self.own_task {
            self.events.push(Event::Tasks(self.tasks()));
        }
    }

    fn progress(&self) -> Option<Task> {
        let task = |id, label: &str, end: fn(&Mirrored) -> u64, notable| {
            let recordings = self.worlds.values().map(|known| (&known.replica, end(known).min(known.replica.wanted)));
            let all = recordings.chain(self.scenes.values().map(|scene| (scene, scene.wanted)));
            let all = all.filter(|(replica, _)| !replica.has_failed);
            let (done, total) = all.fold((0, 0), |sum, (replica, end)| (sum.0 + replica.copied.min(end), sum.1 + end));
            let progress = (100 * done / total.max(1)) as f32 / 100.0;
            (total - done > notable).then(|| Task { id, label: label.into(), progress })
        };
        let history = task(HISTORY_TASK, "Copying recordings from the engine", |known| known.history, 0);
        let lag = || task(LAG_TASK, "Catching up with the engine", |_| u64::MAX, NOTABLE_LAG);
        history.or_else(lag).filter(|_| self.is_connected && !self.is_full)
    }

    fn tasks(&self) -> Vec<Task> {
        self.engine_tasks.iter().chain(&self.own_task).cloned().collect()
    }
}

impl Mirrored {
    pub fn scene(&self) -> Option<&PathBuf> {
        self.scene.as_ref()?.as_ref()
    }
}
