//! Keeps an entity for each of the engine's worlds and boards.

use std::collections::HashMap;

use bevy::{ecs::world::World as Ecs, prelude::*};
use canvas_model::{Event, Item, Level, Message, PlacedBoard, Reply, Snapshot, World, WorldId, WorldStatus};

use crate::{EngineState, Layers, Link, Notices, Pace, Playhead, Preferences, Selection, Waker, follower::Follower};

/// A drag or a slider changes this ahead of the engine.
#[derive(Component, Deref, DerefMut)]
pub struct WorldState(pub World);

#[derive(Component, Deref, DerefMut)]
pub struct BoardState(pub PlacedBoard);

#[derive(Resource, Default)]
pub struct Directory(HashMap<Item, Entity>);

impl Directory {
    pub fn get(&self, item: &Item) -> Option<Entity> {
        self.0.get(item).copied()
    }

    pub fn world(&self, id: WorldId) -> Option<Entity> {
        self.get(&Item::World(id))
    }

    pub fn item(&self, entity: Entity) -> Option<Item> {
        self.0.iter().find(|(_, own)| **own == entity).map(|(item, _)| item.clone())
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.0.values().copied()
    }
}

/// A world that this viewer asked for now stands on the canvas.
#[derive(Message, Clone, Copy)]
pub struct Arrived(pub WorldId);

pub(crate) fn receive(ecs: &mut Ecs) {
    let messages: Vec<_> = ecs.resource::<Link>().inbox.try_iter().collect();
    for message in messages {
        match message {
            Message::Event { event, .. } => apply(ecs, event),
            Message::Outcome { id, outcome } => {
                ecs.resource_mut::<Link>().unanswered.remove(&id);
                match outcome {
                    Ok(Reply::World(id)) => {
                        ecs.resource_mut::<Preferences>().active_world = Some(id);
                        ecs.write_message(Arrived(id));
                    }
                    Ok(_) => {}
                    Err(cause) => ecs.resource_mut::<Notices>().tell(Level::Error, cause),
                }
            }
        }
    }
    if std::mem::take(&mut ecs.resource_mut::<Link>().overflowed) {
        ecs.resource_mut::<Notices>().tell(Level::Error, "The engine is not answering, so a change was not saved");
    }
    let waiting = !ecs.resource::<EngineState>().known || !ecs.resource::<Link>().unanswered.is_empty();
    ecs.resource_mut::<Pace>().waiting |= waiting;
    if ecs.resource::<Selection>().0.is_some_and(|entity| ecs.get_entity(entity).is_err()) {
        ecs.resource_mut::<Selection>().0 = None;
    }
    let directory = ecs.resource::<Directory>();
    if ecs.resource::<Preferences>().active_world.and_then(|id| directory.world(id)).is_none() {
        let newest =
            directory.0.keys().filter_map(|item| if let Item::World(id) = item { Some(*id) } else { None }).max();
        ecs.resource_mut::<Preferences>().active_world = newest;
    }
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
        Event::Board(board) => put_board(ecs, *board),
        Event::Closed(item) => close(ecs, &item),
        Event::Tasks(tasks) => ecs.resource_mut::<EngineState>().tasks = tasks,
        Event::Recordings(recordings) => ecs.resource_mut::<EngineState>().recordings = recordings,
        Event::Notice(notice) => ecs.resource_mut::<Notices>().tell(notice.level, notice.text),
        Event::Stopping => ecs.resource_mut::<EngineState>().stopped = true,
    }
}

fn replace_all(ecs: &mut Ecs, Snapshot { worlds, boards, view, tasks, recordings }: Snapshot) {
    if !ecs.resource::<EngineState>().known {
        ecs.resource_mut::<Preferences>().0 = view.unwrap_or_default();
    } else {
        // What an engine that has gone was asked will never be answered.
        ecs.resource_mut::<Link>().unanswered.clear();
    }
    ecs.insert_resource(EngineState { known: true, stopped: false, tasks, recordings });
    let is_gone = |item: &&Item| match item {
        Item::World(id) => !worlds.iter().any(|world| world.id == *id),
        Item::Board(id) => !boards.iter().any(|placed| placed.board.id == *id),
    };
    let gone: Vec<_> = ecs.resource::<Directory>().0.keys().filter(is_gone).cloned().collect();
    gone.iter().for_each(|item| close(ecs, item));
    worlds.into_iter().for_each(|world| put_world(ecs, world));
    boards.into_iter().for_each(|board| put_board(ecs, board));
}

fn put_world(ecs: &mut Ecs, world: World) {
    let entity = ecs.resource::<Directory>().world(world.id).unwrap_or_else(|| {
        let follower = Follower::start(world.recording.clone(), ecs.resource::<Waker>().clone());
        let left_at = ecs.resource::<Preferences>().playheads.get(&world.id.0).copied();
        let playhead = Playhead::new(left_at, world.status == WorldStatus::Live);
        ecs.spawn((follower, playhead, Layers::default())).id()
    });
    ecs.resource_mut::<Directory>().0.insert(Item::World(world.id), entity);
    ecs.entity_mut(entity).insert(WorldState(world));
}

fn put_board(ecs: &mut Ecs, board: PlacedBoard) {
    let item = Item::Board(board.board.id.clone());
    let entity = ecs.resource::<Directory>().get(&item).unwrap_or_else(|| ecs.spawn_empty().id());
    ecs.resource_mut::<Directory>().0.insert(item, entity);
    ecs.entity_mut(entity).insert(BoardState(board));
}

fn close(ecs: &mut Ecs, item: &Item) {
    if let Some(entity) = ecs.resource_mut::<Directory>().0.remove(item) {
        ecs.despawn(entity);
    }
}
