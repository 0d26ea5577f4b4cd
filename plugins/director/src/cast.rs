//! The worlds and boards on the canvas, as subjects for the editor.

use std::collections::BTreeMap;

use bevy::{ecs::entity::EntityHashMap, math::DAffine3, prelude::*};
use canvas_link::{Motion, WorldRef, Worlds};
use canvas_model::{LayerKind, Worker, WorldId, WorldStatus};
use canvas_space::Items;

use crate::{
    editor::{Framing, Subject},
    losses::Losses,
    news::{self, News},
};

/// In seconds: how long an agent counts as moving after it has moved, and as live after its episode has ended.
const STIR: f64 = 2.0;
const ENCORE: f64 = 8.0;

/// What stands behind a [`Subject`].
pub(crate) struct Role {
    pub name: String,
    pub world: Option<WorldId>,
    pub board: Option<Entity>,
    pub is_replay: bool,
}

#[derive(Default)]
struct Watch {
    /// How many of each layer's rows have been read for news.
    rows: EntityHashMap<usize>,
    pose: Option<DAffine3>,
    moved: Option<f64>,
    /// When it was last seen live.
    live: Option<f64>,
    has_ended: bool,
}

#[derive(Default)]
pub(crate) struct Cast {
    watches: BTreeMap<WorldId, Watch>,
    /// The newest world when the watching began. Later ones are news.
    newest: Option<WorldId>,
    pub roles: BTreeMap<String, Role>,
}

impl Cast {
    pub fn subjects(&mut self, now: f64, worlds: &Worlds, items: &Items, losses: &Losses) -> Vec<Subject> {
        let (all, mut subjects) = (worlds.all(), Vec::new());
        let newest = *self.newest.get_or_insert(all.last().map_or(WorldId(0), |world| world.state.id));
        self.watches.retain(|id, _| worlds.by_id(Some(*id)).is_some());
        self.roles.clear();
        let mut names = BTreeMap::new();
        all.iter().for_each(|world| *names.entry(&world.state.info.name).or_insert(0) += 1);
        for world in all.iter().filter(|world| world.layers.problem.is_none()) {
            let (id, name) = (world.state.id, &world.state.info.name);
            let is_new = !self.watches.contains_key(&id) && id > newest && world.is_live();
            let (watch, is_lost) = (self.watches.entry(id).or_default(), losses.awaited.contains_key(&id));
            let news = watch.read(now, world).into_iter().chain(is_new.then(|| News::new(0.5, "A new episode")));
            let is_live = !is_lost && watch.live.is_some_and(|live| now - live < ENCORE);
            let board = items.boards_of(id).next();
            // A new episode keeps its shot while its first rows are read.
            let has_agent = world.agent().is_some()
                || world.state.info.agent.is_some() && world.layers.time_range.is_none() && is_live;
            let has_eye = world.agent().is_some_and(|agent| {
                world.layers.by_key.keys().any(|key| key.kind == LayerKind::Camera && key.path.starts_with(agent))
            });
            let framings = [
                has_agent.then_some(Framing::Chase),
                Some(Framing::Overview),
                // Without a mesh, an eye sees only scattered points.
                (has_eye && !is_lost && world.layers.by_key.keys().any(|key| key.kind == LayerKind::Mesh))
                    .then_some(Framing::Eye),
                board.map(|_| Framing::Board),
            ];
            // An episode stands where the one before it stood.
            let key = if names[name] > 1 {
                format!("world {name} {}", world.state.placement.position)
            } else {
                format!("world {name}")
            };
            let is_replay = !is_live && !is_lost && world.time_range().0 < world.time_range().1;
            self.roles.insert(key.clone(), Role { name: name.clone(), world: Some(id), board, is_replay });
            subjects.push(Subject {
                key,
                is_live,
                is_moving: is_replay || watch.moved.is_some_and(|moved| now - moved < STIR),
                framings: framings.into_iter().flatten().collect(),
                news: News::weightiest(news),
            });
        }
        // A worker's log is not for visitors.
        let logs = Worker::board_id("");
        let is_log = |board: &canvas_link::BoardState| board.agent.is_none() && board.board.id.starts_with(&logs);
        for (entity, board) in items.boards().filter(|(_, board)| board.world.is_none() && !is_log(board)) {
            let (key, name) = (format!("board {}", board.board.id), board.board.title.clone());
            self.roles.insert(key.clone(), Role { name, world: None, board: Some(entity), is_replay: false });
            subjects.push(Subject {
                key,
                is_live: false,
                is_moving: false,
                framings: vec![Framing::Board],
                news: None,
            });
        }
        subjects
    }
}

impl Watch {
    fn read(&mut self, now: f64, world: &WorldRef) -> Option<News> {
        let pose = world.agent().map(|agent| world.pose(agent, world.now()));
        // A world without an agent is busy whenever rows come.
        let mut has_moved = self.pose.zip(pose).is_some_and(|(last, pose)| !last.abs_diff_eq(pose, 0.01));
        if has_moved || self.pose.is_none() {
            self.pose = pose;
        }
        let mut all = Vec::new();
        let is_running = world.playhead.motion != Motion::Paused || self.live.is_some_and(|live| now - live < ENCORE);
        for (entity, track) in world.tracks().filter(|_| world.layers.loaded && is_running) {
            let rows = track.until(world.now()).len();
            // What was there at the first look is old, but a layer that comes later is new.
            let read = self.rows.insert(entity, rows).unwrap_or(if self.moved.is_some() { 0 } else { rows });
            all.extend((rows > read).then(|| news::in_rows(track, read, rows)).flatten());
            has_moved |= pose.is_none() && rows > read;
        }
        self.moved = has_moved.then_some(now).or(self.moved);
        self.live = world.is_live().then_some(now).or(self.live);
        if self.live.is_some()
            && world.state.status == WorldStatus::Finished
            && !std::mem::replace(&mut self.has_ended, true)
        {
            all.push(News::new(0.4, "The episode is over"));
        }
        News::weightiest(all)
    }
}
