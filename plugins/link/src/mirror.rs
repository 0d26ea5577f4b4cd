//! Keeps an entity for each of the engine's worlds and boards.

use std::collections::BTreeMap;

use bevy::{
    ecs::{entity::EntityHashMap, world::World as Ecs},
    prelude::*,
};

use canvas_model::{
    Event, Invitation, Item, Level, Message, Outcome, Reply, Sight, Snapshot, TraceReply, World, WorldId, WorldStatus,
};

use crate::{
    BoardState, EngineState, Layers, Link, MarksState, Notices, Pace, Playhead, Preferences, Selection, Sequel, Solo,
    TabsState, Waker, follower::Follower, history::Way, reader::Batch,
};

/// A drag or a slider changes this ahead of the engine.
#[derive(Component, Deref, DerefMut)]
pub struct WorldState(pub World);

#[derive(Resource, Default)]
pub struct Directory(BTreeMap<Item, Entity>, EntityHashMap<Item>);

impl Directory {
    pub fn get(&self, item: &Item) -> Option<Entity> {
        self.0.get(item).copied()
    }

    pub fn world(&self, id: WorldId) -> Option<Entity> {
        self.get(&Item::World(id))
    }

    pub fn item(&self, entity: Entity) -> Option<Item> {
        self.1.get(&entity).cloned()
    }

    fn insert(&mut self, item: Item, entity: Entity) {
        self.1.insert(entity, item.clone());
        self.0.insert(item, entity);
    }

    /// In the order of their ids.
    pub fn boards(&self) -> impl Iterator<Item = Entity> + '_ {
        self.0.range(Item::Board(String::new())..).map(|(_, entity)| *entity)
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.0.values().copied()
    }
}

/// A world that this viewer asked for now stands on the canvas.
#[derive(Message, Clone, Copy)]
pub struct Arrived(pub WorldId);

#[derive(Message, Clone)]
pub struct Invited(pub Invitation);

#[derive(Message, Clone)]
pub struct Presented(pub canvas_model::Presenting);

/// The traces of a file that this viewer opened.
#[derive(Message, Clone)]
pub struct TracesOpened(pub Vec<canvas_model::TraceId>);

impl Invited {
    pub fn by_the_person(sight: Sight) -> Self {
        Self(Invitation { agent: String::new(), sight, unasked: false })
    }
}

pub(crate) fn receive(ecs: &mut Ecs) {
    let link = ecs.resource::<Link>();
    let narrowing = link.narrowed.clone().and_then(|id| ecs.resource::<Directory>().get(&Item::Board(id)));
    let mut boards = ecs.query::<(Entity, &BoardState)>();
    let link = ecs.resource::<Link>();
    let is_held = link.paused && boards.iter(ecs).all(|(entity, board)| board.narrowed == (narrowing == Some(entity)));
    let EngineState { number, unread, .. } = *ecs.resource::<EngineState>();
    let Batch { boards, messages, number, unread } =
        (!is_held).then(|| link.inbox.try_recv().ok()).flatten().unwrap_or(Batch { number, unread, ..default() });
    boards.into_iter().for_each(|(id, board)| put_board(ecs, Item::Board(id), board));
    let mut engine = ecs.resource_mut::<EngineState>();
    (engine.number, engine.unread) = (number, unread);
    for message in messages {
        match message {
            Message::Event { event, .. } => apply(ecs, event),
            Message::Outcome { id, outcome } => conclude(ecs, id, outcome),
        }
    }
    if std::mem::take(&mut ecs.resource_mut::<Link>().overflowed) {
        ecs.resource_mut::<Notices>().tell(Level::Error, "The engine is not answering, so a change was not saved");
    }
    ecs.resource_mut::<Link>().travel();
    let waiting = unread > 0 || !ecs.resource::<EngineState>().known || !ecs.resource::<Link>().unanswered.is_empty();
    ecs.resource_mut::<Pace>().waiting |= waiting;
    let mut selected = ecs.resource::<Selection>().all();
    selected.retain(|entity| ecs.get_entity(*entity).is_ok());
    ecs.resource_mut::<Selection>().set(selected);
}

fn conclude(ecs: &mut Ecs, id: u64, outcome: Outcome) {
    let sequel = ecs.resource_mut::<Link>().unanswered.remove(&id).flatten();
    match (outcome, sequel) {
        (outcome, Some(Sequel::Keep)) => _ = ecs.resource_mut::<Link>().answers.insert(id, outcome),
        (Ok(Reply::Arranged(arranged)), Some(Sequel::Remember(way))) => {
            ecs.resource_mut::<Link>().history.remember(way, arranged.undo);
            let made: Vec<_> = arranged.made.iter().filter_map(|item| ecs.resource::<Directory>().get(item)).collect();
            // In front of a board, Properties would open over it.
            if way == Way::Done
                && !made.is_empty()
                && !matches!(ecs.resource::<Preferences>().active_tab, Some(Item::Board(_)))
            {
                ecs.resource_mut::<Selection>().set(made);
            }
        }
        (Ok(Reply::World(id)), sequel) => {
            ecs.resource_mut::<Preferences>().active_world = Some(id);
            match (sequel, ecs.resource::<Directory>().world(id)) {
                (Some(Sequel::Select), world) => ecs.resource_mut::<Selection>().set(world),
                (Some(Sequel::StartAt(nanos)), Some(world)) => {
                    ecs.entity_mut(world).insert(Playhead::new(Some(nanos), false));
                }
                _ if ecs.resource_mut::<Link>().visited.extract_if(.., |visited| *visited == id).count() > 0 => {}
                _ => _ = ecs.write_message(Arrived(id)),
            }
        }
        (Ok(Reply::Traces(TraceReply::Opened(traces))), _) => _ = ecs.write_message(TracesOpened(traces)),
        (Ok(_), Some(Sequel::Say(words))) => ecs.resource_mut::<Notices>().tell(Level::Success, words),
        (Ok(_), Some(Sequel::Show(sight))) => _ = ecs.write_message(Invited::by_the_person(sight)),
        (Ok(_), _) => {}
        (Err(cause), sequel) => {
            let level = if matches!(sequel, Some(Sequel::Hint)) { Level::Info } else { Level::Error };
            ecs.resource_mut::<Notices>().tell(level, cause);
            if let Some(Sequel::Remember(_)) = sequel {
                // A move that was not stored must not look as if it had been.
                for mut board in ecs.query::<&mut BoardState>().iter_mut(ecs) {
                    board.placement = board.stored_placement;
                }
            }
        }
    }
}

/// When the world on the timeline goes, its next episode takes over, or until then the newest world.
pub(crate) fn keep_a_world_active(
    worlds: Query<&WorldState>,
    mut preferences: ResMut<Preferences>,
    mut chosen: Local<(String, Option<WorldId>)>,
) {
    let (name, stand_in) = &mut *chosen;
    let active = worlds.iter().find(|world| Some(world.id) == preferences.active_world);
    if let Some(world) = active.filter(|world| Some(world.id) != *stand_in) {
        name.clone_from(&world.info.name);
        *stand_in = None;
        return;
    }
    let successor = worlds.iter().filter(|world| world.info.name == *name).map(|world| world.id).max();
    let other = active.map(|world| world.id).or(worlds.iter().map(|world| world.id).max());
    (preferences.active_world, *stand_in) = (successor.or(other), other.filter(|_| successor.is_none()));
}

fn apply(ecs: &mut Ecs, event: Event) {
    match event {
        Event::Snapshot(snapshot) => replace_all(ecs, *snapshot),
        Event::World(world) => put_world(ecs, *world),
        Event::Recorded { world, bytes } => {
            if let Some(mut state) = ecs.resource::<Directory>().world(world).and_then(|e| ecs.get_mut::<WorldState>(e))
            {
                state.recorded_bytes = bytes;
            }
        }
        // These stay with the reader.
        Event::Board(_) | Event::Edited { .. } => {}
        Event::Marks(marks) => ecs.resource_mut::<MarksState>().0 = marks,
        Event::Tabs(tabs) => ecs.resource_mut::<TabsState>().0 = tabs,
        Event::Theme(theme) if ecs.resource::<Solo>().0.is_some() => ecs.resource_mut::<Preferences>().theme = theme,
        Event::Theme(_) => {}
        Event::Activity(activity) => ecs.resource_mut::<EngineState>().activity = *activity,
        Event::Chat(status) => ecs.resource_mut::<EngineState>().chat = *status,
        Event::Present(news) => _ = ecs.write_message(Presented(news)),
        Event::Ran { agent, run } => _ = ecs.resource_mut::<EngineState>().runs.insert(agent, run),
        Event::Invited(invitation) => _ = ecs.write_message(Invited(invitation)),
        Event::Closed(item) => close(ecs, &item),
        Event::Tasks(tasks) => ecs.resource_mut::<EngineState>().tasks = tasks,
        Event::Recordings(recordings) => ecs.resource_mut::<EngineState>().recordings = recordings,
        Event::Workers(workers) => ecs.resource_mut::<EngineState>().workers = workers,
        Event::Notice(notice) => ecs.resource_mut::<Notices>().tell(notice.level, notice.text),
        Event::Stopping => ecs.resource_mut::<EngineState>().stopped = true,
    }
}

fn replace_all(ecs: &mut Ecs, snapshot: Snapshot) {
    let Snapshot {
        worlds, view, tasks, recordings, workers, marks, tabs, runs, boards_per_agent, activity, chat, ..
    } = snapshot;
    ecs.insert_resource(MarksState(marks));
    ecs.insert_resource(TabsState(tabs));
    if !ecs.resource::<EngineState>().known {
        ecs.resource_mut::<Preferences>().0 = view.unwrap_or_default();
    } else {
        // What an engine that has gone was asked will never be answered.
        ecs.resource_mut::<Link>().unanswered.clear();
    }
    let mut engine = ecs.resource_mut::<EngineState>();
    *engine = EngineState {
        known: true,
        snapshots: engine.snapshots + 1,
        number: engine.number,
        stopped: false,
        is_first_launch: engine.is_first_launch,
        workers,
        tasks,
        recordings,
        runs,
        boards_per_agent,
        activity,
        chat,
        unread: engine.unread,
    };
    let is_gone = |item: &&Item| match item {
        Item::World(id) => !worlds.iter().any(|world| world.id == *id),
        Item::Board(_) => false,
    };
    let gone: Vec<_> = ecs.resource::<Directory>().0.keys().filter(is_gone).cloned().collect();
    gone.iter().for_each(|item| close(ecs, item));
    worlds.into_iter().for_each(|world| put_world(ecs, world));
}

fn put_world(ecs: &mut Ecs, world: World) {
    let entity = ecs.resource::<Directory>().world(world.id).unwrap_or_else(|| {
        // A window that awaits an answer is most likely the one that is opening the file.
        if world.is_sketch && !ecs.resource::<Link>().is_idle() {
            ecs.resource_mut::<Link>().visited.push(world.id);
            ecs.write_message(Arrived(world.id));
        }
        let follower = Follower::start(world.recording.clone(), ecs.resource::<Waker>().clone());
        let left_at =
            ecs.resource::<Preferences>().playheads.get(&world.id.0).copied().or(world.info.is_list.then_some(0));
        let playhead = Playhead::new(left_at, world.status == WorldStatus::Live);
        ecs.spawn((follower, playhead, Layers::default())).id()
    });
    ecs.resource_mut::<Directory>().insert(Item::World(world.id), entity);
    ecs.entity_mut(entity).insert(WorldState(world));
}

fn put_board(ecs: &mut Ecs, item: Item, board: Option<BoardState>) {
    let Some(board) = board else { return close(ecs, &item) };
    match ecs.resource::<Directory>().get(&item).and_then(|entity| ecs.get_mut::<BoardState>(entity)) {
        Some(mut known) => known.succeed(board),
        None => {
            let entity = ecs.spawn(board).id();
            ecs.resource_mut::<Directory>().insert(item, entity);
        }
    }
}

fn close(ecs: &mut Ecs, item: &Item) {
    if let Some(entity) = ecs.resource_mut::<Directory>().0.remove(item) {
        ecs.resource_mut::<Directory>().1.remove(&entity);
        ecs.despawn(entity);
    }
}
