//! Adding what a canvas file brought to this canvas, whole or not at all, with nothing overwritten or armed.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use canvas_model::*;
use glam::DVec3;

use super::{manifest::Manifest, reading::Unpacked};
use crate::{
    arrange,
    canvas::Canvas,
    editing::MARKS_DOCUMENT,
    layer_board,
    writes::{json_bytes, now},
};

impl Canvas {
    pub(super) fn admit_canvas(&mut self, file: &str, Unpacked { mut manifest, folder }: Unpacked) -> Result<()> {
        let (name, occupied) = (file.rsplit_once('.').map_or(file, |(stem, _)| stem), self.occupied());
        self.require_room_for_boards(&manifest.boards)?;
        manifest.forget_absent();
        let new_ids = manifest.worlds.iter().map(|packed| Ok((packed.world.id, self.store.next_world_id()?)));
        let worlds = new_ids.collect::<Result<HashMap<_, _>>>()?;
        manifest.rename(&worlds, &self.free_board_ids(&manifest.boards, &worlds));
        let footprint = arrange::occupied(manifest.worlds.iter().map(|packed| &packed.world), &manifest.boards);
        manifest.shift(arrange::after(occupied, footprint).position);
        manifest.boards.iter_mut().for_each(disarm);
        manifest.check()?;

        let kept = self.home.new_opened_folder(name);
        manifest.worlds.iter_mut().for_each(|packed| packed.world.recording = kept.join(&packed.world.recording));
        let marks = self.marks_with(&manifest, name);
        marks.check()?;
        let mut tabs = self.tabs.clone();
        manifest.tabs.iter().for_each(|item| tabs.apply(TabOrder::Open(item.clone())));
        let view = manifest.view.clone().map(|theirs| self.view_with(theirs, occupied.is_none()));
        if !manifest.worlds.is_empty() {
            kept.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::rename(folder.path(), &kept)?;
        }
        let stored = self.store.atomically(|| {
            manifest.worlds.iter().try_for_each(|packed| self.store_world(&packed.world))?;
            manifest.boards.iter().try_for_each(|placed| self.store.put_board(placed))?;
            view.iter().try_for_each(|view| self.store.put_view(view))?;
            self.store.put_document(MARKS_DOCUMENT, &marks)?;
            self.store.put_document(crate::tabs::DOCUMENT, &tabs)
        });
        stored.inspect_err(|_| _ = std::fs::remove_dir_all(&kept))?;

        let active = manifest.view.as_ref().and_then(|view| view.active_tab.clone());
        let sight = match active.or_else(|| manifest.items().next().filter(|_| occupied.is_some())) {
            Some(Item::Board(id)) => Sight::Board { id, component: None },
            Some(Item::World(id)) => Sight::World(id),
            None => Sight::Everything,
        };
        let offers = manifest.boards.iter().filter(|placed| placed.refreshed.offered.is_some()).count();
        manifest.worlds.into_iter().for_each(|packed| self.show_world(packed.world));
        manifest.boards.into_iter().for_each(|placed| self.show_whole_board(placed));
        self.settle_guests();
        self.show_marks(marks);
        (self.tabs, self.view) = (tabs.clone(), view.or(self.view.take()));
        self.subscribers.publish(Event::Tabs(tabs));
        self.subscribers.publish(Event::Recordings(self.home.latest_recordings()));
        if offers > 0 {
            let text =
                format!("{file}: its schedules and prompts are off; `agent-canvas refresh list` names the boards");
            self.notify(Level::Info, text);
        }
        self.invite("", sight, false);
        Ok(())
    }

    fn require_room_for_boards(&self, boards: &[PlacedBoard]) -> Result<()> {
        let mut counts = BTreeMap::new();
        boards
            .iter()
            .filter_map(|placed| placed.agent.as_ref())
            .for_each(|agent| *counts.entry(agent).or_insert(0) += 1);
        let most = self.settings.limits.boards_per_agent;
        for (agent, brought) in counts {
            let count = brought + self.boards_of(agent).count();
            ensure!(
                count <= most,
                "{agent} would have {count} boards; the limit is {most} (boards_per_agent in settings.toml)"
            );
        }
        self.has_room_for(json_bytes(&boards))
    }

    /// By the ids in the file. A world's board is named after its world, and the engine's other names stay free.
    fn free_board_ids(&self, boards: &[PlacedBoard], worlds: &HashMap<WorldId, WorldId>) -> HashMap<String, String> {
        let mut taken: HashSet<_> = boards.iter().map(|placed| placed.board.id.clone()).collect();
        let mut renamed = HashMap::new();
        for placed in boards {
            let id = &placed.board.id;
            let of_world =
                placed.world.and_then(|old| Some(layer_board::id(worlds[&old], layer_board::index(old, id)?)));
            let is_reserved = placed.agent.is_none() && (id.starts_with("world-") || id.starts_with("worker-"));
            let new = match of_world {
                Some(new) if !self.boards.contains_key(&new) => new,
                _ if is_reserved || self.boards.contains_key(id) => {
                    let owner = placed.agent.as_ref().map_or("my-".into(), |agent| Board::id_of(agent, ""));
                    let name = placed.name().trim_start_matches("my-");
                    let free = unused(name, |name| {
                        let id = format!("{owner}{name}");
                        self.boards.contains_key(&id) || taken.contains(&id)
                    });
                    format!("{owner}{free}")
                }
                _ => continue,
            };
            taken.insert(new.clone());
            renamed.insert(id.clone(), new);
        }
        renamed
    }

    /// The file's view is one more bookmark, since a window that is open keeps its own.
    fn marks_with(&self, Manifest { marks: theirs, view, .. }: &Manifest, name: &str) -> Marks {
        let mut marks = self.marks.clone();
        theirs.groups.iter().for_each(|(id, group)| add(&mut marks.groups, id, group));
        theirs.tours.iter().for_each(|(id, tour)| add(&mut marks.tours, id, tour));
        theirs.arrows.iter().for_each(|(id, arrow)| add(&mut marks.arrows, id, arrow));
        theirs.bookmarks.iter().for_each(|(id, bookmark)| add(&mut marks.bookmarks, id, bookmark));
        if let Some(view @ View { camera: Some(camera), .. }) = view {
            let moment = view.active_world.and_then(|id| Some((id, *view.playheads.get(&id.0)?)));
            let bookmark =
                Bookmark { name: format!("{name}, as saved"), viewpoint: Viewpoint { camera: *camera, moment } };
            add(&mut marks.bookmarks, "as-saved", &bookmark);
        }
        marks
    }

    fn view_with(&self, View { camera, active_tab, active_world, playheads, .. }: View, was_empty: bool) -> View {
        let mut view = self.view.clone().unwrap_or_default();
        view.playheads.extend(playheads);
        if was_empty { View { camera, active_tab, active_world, ..view } } else { view }
    }
}

fn add<T: Clone>(all: &mut BTreeMap<String, T>, id: &str, mark: &T) {
    all.insert(unused(id, |id| all.contains_key(id)), mark.clone());
}

/// `name`, or else `name-2`, `name-3` and so on.
fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = &name[..name.floor_char_boundary(limits::ID_BYTES - 8)];
    let numbered = (2..).map(|number| format!("{stem}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// An agent here may have the same name as the board's. Nothing reaches it, or other people, until a person says so.
fn disarm(placed: &mut PlacedBoard) {
    let (now, keeping) = (now(), &mut placed.keeping);
    let offered = keeping.refresh.take().filter(|_| placed.agent.is_some()).map(Box::new);
    if placed.agent.is_some() {
        keeping.pin_suggested = std::mem::take(&mut keeping.pinned);
        keeping.saved.get_or_insert_default();
    }
    let succeeded = placed.refreshed.succeeded.map(|time| time.clamp(0, now));
    placed.refreshed = RefreshState { succeeded, offered, ..RefreshState::default() };
    placed.updated = placed.updated.clamp(0, now);
    (placed.created, placed.seen, placed.audience) = (now, placed.updated, Audience::default());
    placed.prompts.clear();
}

impl Manifest {
    fn shift(&mut self, by: DVec3) {
        let placements = self.worlds.iter_mut().map(|packed| &mut packed.world.placement);
        let placements = placements.chain(self.boards.iter_mut().map(|placed| &mut placed.placement));
        let ends = self.marks.arrows.values_mut().flat_map(|arrow| &mut arrow.ends);
        let stops = self.marks.tours.values_mut().flat_map(|tour| &mut tour.stops);
        let framed = stops
            .filter_map(|stop| if let StopView::Camera { orbit, .. } = &mut stop.view { Some(orbit) } else { None });
        let cameras = self.marks.bookmarks.values_mut().map(|bookmark| &mut bookmark.viewpoint.camera).chain(framed);
        placements
            .map(|placement| &mut placement.position)
            .chain(ends.filter_map(|end| if let End::At(point) = end { Some(point) } else { None }))
            .chain(
                cameras.chain(self.view.iter_mut().flat_map(|view| &mut view.camera)).map(|camera| &mut camera.focus),
            )
            .for_each(|point| *point += by);
    }
}
