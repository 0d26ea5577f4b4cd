//! How the things in a canvas file name each other.

use std::collections::{HashMap, HashSet};

use canvas_model::*;

use super::manifest::Manifest;

/// A board's own, and its guests.
pub(super) fn components(placed: &mut PlacedBoard) -> impl Iterator<Item = &mut Component> {
    placed.board.components.iter_mut().chain(placed.guests.iter_mut().map(|guest| &mut guest.component))
}

impl Manifest {
    /// A name for something that the file lacks would come to mean whatever has that name where it is opened.
    pub fn forget_absent(&mut self) {
        let items: HashSet<_> = self.items().collect();
        let lacks = |id: &mut WorldId| !items.contains(&Item::World(*id));
        for placed in &mut self.boards {
            placed.world.take_if(lacks);
            for guest in &mut placed.guests {
                guest.world.take_if(lacks);
                let is_lost = |origin: &mut CardId| {
                    origin.board == placed.board.id || !items.contains(&Item::Board(origin.board.clone()))
                };
                guest.origin.take_if(is_lost);
            }
        }
        let Marks { groups, arrows, bookmarks, tours } = &mut self.marks;
        for tour in tours.values_mut() {
            tour.author = None;
            tour.stops.retain(
                |stop| !matches!(&stop.view, StopView::Board { id, .. } if !items.contains(&Item::Board(id.clone()))),
            );
            tour.stops.iter_mut().flat_map(Stop::worlds_mut).for_each(|world| _ = world.id.take_if(lacks));
        }
        groups.values_mut().for_each(|group| group.members.retain(|item| items.contains(item)));
        groups.retain(|_, group| !group.members.is_empty());
        arrows.retain(|_, arrow| arrow.ends.iter().filter_map(End::item).all(|item| items.contains(&item)));
        bookmarks.values_mut().for_each(|mark| _ = mark.viewpoint.moment.take_if(|(id, _)| lacks(id)));
        let mut tabbed = HashSet::new();
        self.tabs.retain(|item| items.contains(item) && tabbed.insert(item.clone()));
        if let Some(view) = &mut self.view {
            view.active_tab.take_if(|item| !items.contains(item));
            view.active_world.take_if(lacks);
            view.playheads.retain(|id, _| !lacks(&mut WorldId(*id)));
            let View { camera, active_tab, active_world, playheads, .. } = std::mem::take(view);
            *view = View { camera, active_tab, active_world, playheads, ..View::default() };
        }
    }

    /// What is not listed keeps its name.
    pub fn rename(&mut self, worlds: &HashMap<WorldId, WorldId>, boards: &HashMap<String, String>) {
        let world = |id: WorldId| worlds.get(&id).copied().unwrap_or(id);
        let board = |id: &String| boards.get(id).unwrap_or(id).clone();
        let item = |item: &Item| match item {
            Item::World(id) => Item::World(world(*id)),
            Item::Board(id) => Item::Board(board(id)),
        };
        self.worlds.iter_mut().for_each(|packed| packed.world.id = world(packed.world.id));
        for placed in &mut self.boards {
            (placed.board.id, placed.world) = (board(&placed.board.id), placed.world.map(world));
            for guest in &mut placed.guests {
                guest.world = guest.world.map(world);
                guest.origin.iter_mut().for_each(|origin| origin.board = board(&origin.board));
            }
            for anchor in components(placed).filter_map(|component| component.anchor.as_mut()) {
                if let Some(id) = anchor.world.strip_prefix('#').and_then(|number| number.parse().ok()) {
                    anchor.world = format!("#{}", world(WorldId(id)).0);
                }
            }
        }
        self.marks.rename(&item);
        self.tabs = self.tabs.iter().map(item).collect();
        if let Some(view) = &mut self.view {
            (view.active_tab, view.active_world) = (view.active_tab.as_ref().map(item), view.active_world.map(world));
            view.playheads = view.playheads.iter().map(|(id, nanos)| (world(WorldId(*id)).0, *nanos)).collect();
        }
    }
}
