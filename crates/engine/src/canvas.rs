//! The engine's state. Each change goes to the store first, then to memory, then to subscribers.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use canvas_graph::board::GRAPH_KIND;
use canvas_model::*;
use canvas_store::Store;

use crate::{
    Handle, Home, Options, closing::Closed, handle::ClientId, mail::Mail, recorder::Recorder, settings::Settings,
    studio::Studio, subscribers::Subscribers, windows::Windows,
};

pub(crate) struct Canvas {
    pub home: Home,
    pub options: Options,
    pub handle: Handle,
    pub store: Store,
    pub worlds: BTreeMap<WorldId, World>,
    pub boards: BTreeMap<String, PlacedBoard>,
    /// For each board and component that has been updated, a size that it does not exceed.
    pub component_bytes: HashMap<(String, String), usize>,
    pub settings: Settings,
    pub clients: HashSet<ClientId>,
    pub windows: Windows,
    pub mail: Mail,
    pub studio: Studio,
    pub view: Option<View>,
    pub marks: Marks,
    pub activity: Activity,
    pub traces: crate::traces::Traces,
    pub tabs: Tabs,
    pub library: crate::library::Library,
    pub refreshes: crate::refresh::Refreshes,
    pub sharing: crate::sharing::Sharing,
    pub tasks: BTreeMap<u32, Task>,
    pub chat: ChatStatus,
    /// Absent until it is first needed.
    pub assistant: Option<Box<dyn crate::Assistant>>,
    pub fields: crate::fields::Fields,
    pub graphs: crate::graphs::Graphs,
    pub comparisons: crate::comparisons::Comparisons,
    pub evals: crate::evals::Evals,
    pub search_boards: crate::evals::SearchBoards,
    pub recorders: HashMap<WorldId, Recorder>,
    pub episodes: HashMap<WorldId, crate::demo::Episode>,
    pub branches: HashMap<WorldId, crate::graphs::Branch>,
    pub manager: crate::manager::Manager,
    /// The manager scans, lists and restarts them.
    pub node_sets: canvas_nodesets::NodeSets,
    pub peers: crate::peers::Peers,
    pub subscribers: Subscribers,
    /// What can still be brought back, oldest first.
    pub closed: Vec<Closed>,
    pub stopping: bool,
}

impl Canvas {
    pub fn load(home: Home, options: Options, handle: Handle) -> Result<Self> {
        let home = Home::at(&home.path().canonicalize()?);
        let settings = Settings::read(&home)?;
        let store = Store::open(&home.store())?;
        let mut worlds = store.worlds()?;
        for world in &mut worlds {
            world.recording = home.path().join(&world.recording);
            world.recorded_bytes = std::fs::metadata(&world.recording).map_or(0, |file| file.len());
            world.driver = None;
            if world.status == WorldStatus::Live {
                world.status = WorldStatus::Stopped("the engine ended while it was recording".into());
            }
        }
        // A copy that was closed, or whose import was interrupted, belongs to no world.
        let orphans = home.imports().filter(|copy| worlds.iter().all(|world| world.recording != *copy));
        orphans.for_each(|copy| _ = std::fs::remove_file(copy));
        home.clear_unpacking();
        let (traces, activity) = crate::traces::Traces::start(&home, &options, &settings, &handle)?;
        let mut mail = Mail::default();
        store.events()?.into_iter().for_each(|(agent, event)| mail.add(agent, event));
        let mut canvas = Self {
            node_sets: canvas_nodesets::NodeSets::new(home.path(), Some(home.worker_logs())),
            component_bytes: HashMap::new(),
            settings,
            clients: HashSet::new(),
            windows: Windows::default(),
            mail,
            studio: Studio::default(),
            worlds: worlds.into_iter().map(|world| (world.id, world)).collect(),
            boards: store.boards()?.into_iter().map(|board| (board.board.id.clone(), board)).collect(),
            view: store.view()?,
            activity,
            traces,
            marks: store.document(crate::editing::MARKS_DOCUMENT)?,
            tabs: store.document(crate::tabs::DOCUMENT)?,
            library: crate::library::Library::load(&store)?,
            refreshes: Default::default(),
            sharing: Default::default(),
            home,
            options,
            handle,
            store,
            tasks: BTreeMap::new(),
            chat: ChatStatus::default(),
            assistant: None,
            fields: Default::default(),
            graphs: Default::default(),
            comparisons: Default::default(),
            evals: Default::default(),
            search_boards: Default::default(),
            recorders: HashMap::new(),
            episodes: HashMap::new(),
            branches: HashMap::new(),
            manager: Default::default(),
            peers: Default::default(),
            subscribers: Subscribers::default(),
            closed: Vec::new(),
            stopping: false,
        };
        canvas.forget_lost_tabs();
        canvas.settle_guests();
        canvas.load_graphs()?;
        canvas.load_fields()?;
        canvas.load_search_boards()?;
        Ok(canvas)
    }

    pub fn world(&self, id: WorldId) -> Result<&World> {
        self.worlds.get(&id).with_context(|| format!("there is no world {}", id.0))
    }

    pub fn board(&self, id: &str) -> Result<&PlacedBoard> {
        self.boards.get(id).with_context(|| format!("there is no board {id:?}"))
    }

    pub fn put_world(&mut self, world: World) -> Result<()> {
        self.store_world(&world)?;
        self.show_world(world);
        Ok(())
    }

    /// A path in the home is stored relative to it, so that a home can be moved or copied.
    pub fn store_world(&self, world: &World) -> canvas_store::Result<()> {
        let recording = world.recording.strip_prefix(self.home.path()).unwrap_or(&world.recording).into();
        self.store.put_world(&World { recording, ..world.clone() })
    }

    pub fn show_world(&mut self, world: World) {
        self.subscribers.publish(Event::World(Box::new(world.clone())));
        self.worlds.insert(world.id, world);
    }

    /// An agent's board that is replaced is kept as an earlier version.
    pub fn put_board(&mut self, mut board: PlacedBoard) -> Result<()> {
        let id = board.board.id.clone();
        let is_new = !self.boards.contains_key(&id);
        if is_new && board.created == 0 {
            board.created = crate::writes::now();
        }
        self.store.atomically(|| self.keep_previous(&id).and_then(|()| self.store.put_board(&board)))?;
        let gets_tab = is_new && board.agent.is_some();
        self.show_whole_board(board);
        self.settle_guests();
        gets_tab.then(|| self.offer_tab(&id));
        Ok(())
    }

    /// Puts a board that the engine makes, and keeps what a person has done to the one that it replaces.
    pub fn put_own_board(&mut self, board: Board, placement: Placement, world: Option<WorldId>) -> Result<()> {
        let known = self.boards.get(&board.id).cloned().unwrap_or_default();
        let columns = if known.sized_by_person { known.board.columns } else { board.columns };
        self.put_board(PlacedBoard { board: Board { columns, ..board }, placement, world, ..known })
    }

    /// For a board that is in the store.
    pub fn show_whole_board(&mut self, board: PlacedBoard) {
        let id = board.board.id.clone();
        self.component_bytes.retain(|(other, _), _| *other != id);
        self.subscribers.publish(Event::Board(Box::new(board.clone())));
        self.boards.insert(id.clone(), board);
        self.refresh_may_change(&id);
        self.graph_may_change(&id);
    }

    /// For a board that has left the store.
    pub fn forget_board(&mut self, id: &str) -> Option<PlacedBoard> {
        let placed = self.boards.remove(id)?;
        self.component_bytes.retain(|(other, _), _| other != id);
        self.subscribers.publish(Event::Closed(Item::Board(id.into())));
        self.refresh_may_change(id);
        self.graph_may_change(id);
        Some(placed)
    }

    pub fn change_board(&mut self, id: &str, changes: Vec<Change>) -> Result<()> {
        self.board(id)?;
        self.store.change_board(id, &changes)?;
        self.show_changes(id, changes);
        Ok(())
    }

    /// For changes that are in the store.
    pub fn show_changes(&mut self, id: &str, changes: Vec<Change>) {
        let Some(placed) = self.boards.get_mut(id) else { return };
        for change in &changes {
            if let Change::Put(Component { id: component, .. }) | Change::Remove(component) = change {
                self.component_bytes.remove(&(id.into(), component.clone()));
            }
            placed.apply(change.clone());
        }
        if self.store.has_many_changes(id) {
            // The changes are stored either way.
            self.store.put_board(placed).unwrap_or_else(|error| tracing::error!("{error}"));
        }
        let lent = (!placed.lent.is_empty()).then(|| changes.clone());
        let concerns_refresh = changes.iter().any(|change| matches!(change, Change::Keep(_) | Change::Updated(_)));
        if changes.iter().any(|change| change.component() == Some(GRAPH_KIND)) {
            self.graph_may_change(id);
        }
        self.subscribers.publish(Event::Edited { board: id.into(), changes });
        lent.into_iter().for_each(|changes| self.pass_to_guests(id, &changes));
        if concerns_refresh {
            self.refresh_may_change(id);
        }
    }

    pub fn show_marks(&mut self, marks: Marks) {
        self.subscribers.publish(Event::Marks(marks.clone()));
        self.marks = marks;
    }

    pub fn recording_grew(&mut self, id: WorldId, bytes: u64) {
        if let Some(world) = self.worlds.get_mut(&id) {
            world.recorded_bytes = bytes;
            self.subscribers.publish(Event::Recorded { world: id, bytes });
        }
    }

    pub fn recording_ended(&mut self, id: WorldId, status: WorldStatus) {
        self.recorders.remove(&id);
        let was_playing = self.episodes.remove(&id).is_some() | self.branches.remove(&id).is_some();
        let interrupted = was_playing && self.stopping && status == WorldStatus::Finished;
        let status =
            if interrupted { WorldStatus::Stopped("the engine was stopped during the episode".into()) } else { status };
        let Some(world) = self.worlds.get(&id) else { return };
        let world = World { status, driver: None, ..world.clone() };
        if let WorldStatus::Stopped(cause) = &world.status {
            self.notify(Level::Error, format!("Recording of {} stopped: {cause}", world.info.name));
        }
        // Viewers must hear of the end even when a full disk keeps it out of the store.
        self.store_world(&world).unwrap_or_else(|error| tracing::error!("{error}"));
        self.show_world(world);
        self.workers_changed();
    }

    pub fn finish_recordings(&mut self) {
        self.recorders.drain().for_each(|(_, recorder)| recorder.finish());
    }

    pub fn notify(&mut self, level: Level, text: String) {
        tracing::warn!("{text}");
        self.subscribers.publish(Event::Notice(Notice { level, text }));
    }

    pub fn begin_task(&mut self, label: String) -> u32 {
        let id = self.tasks.last_key_value().map_or(0, |(id, _)| id + 1);
        self.edit_tasks(|tasks| drop(tasks.insert(id, Task { id, label, progress: 0.0 })));
        id
    }

    pub fn end_task(&mut self, id: u32) {
        self.edit_tasks(|tasks| drop(tasks.remove(&id)));
    }

    pub fn edit_tasks(&mut self, edit: impl FnOnce(&mut BTreeMap<u32, Task>)) {
        edit(&mut self.tasks);
        self.subscribers.publish(Event::Tasks(self.tasks.values().cloned().collect()));
    }

    pub fn forget_client(&mut self, id: ClientId) {
        self.clients.remove(&id);
        self.mail.forget_client(id);
        self.end_session(id);
        self.close_receiver(id);
        self.forget_window(id).unwrap_or_else(|error| tracing::error!("{error}"));
        self.subscribers.remove(id);
        if self.subscribers.is_empty() {
            self.hand_back_unwatched();
        }
    }

    pub fn catch_up_subscribers(&mut self) {
        if self.subscribers.any_due() {
            let workers = self.current_workers();
            self.subscribers.catch_up(Snapshot {
                worlds: self.worlds.values().cloned().collect(),
                boards: self.boards.values().cloned().collect(),
                view: self.view.clone(),
                activity: self.activity.clone(),
                tasks: self.tasks.values().cloned().collect(),
                recordings: self.home.latest_recordings(),
                workers,
                marks: self.marks.clone(),
                chat: self.chat.clone(),
                tabs: self.tabs.clone(),
                runs: self.library.runs.clone(),
                boards_per_agent: self.settings.limits.boards_per_agent,
            });
        }
    }

    pub fn is_needed(&self) -> bool {
        !(self.clients.is_empty() && self.tasks.is_empty() && self.peers.is_empty())
            || self.is_recording_for_others()
            || self.assistant.as_ref().is_some_and(|assistant| assistant.is_working())
            || self.manager.has_processes()
            || self.evals.is_busy()
            || self.has_refreshes()
    }
}
