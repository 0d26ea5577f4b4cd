//! Duplicates of boards and worlds.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::{draft::Draft, fresh};
use crate::writes::json_bytes;

impl Draft<'_> {
    /// The copy is saved and has the same agent, but no pin, schedule or question. It may be of a deleted board.
    pub(super) fn duplicate_board(&mut self, id: &str, name: Option<String>, placement: Placement) -> Result<Step> {
        let source = match self.board(id) {
            Ok(standing) => standing.clone(),
            Err(error) => self.canvas.store.version(id, None)?.ok_or(error)?,
        };
        if let Some(agent) = &source.agent {
            let prefix = Board::id_of(agent, "");
            let made = self.made.iter().filter(|item| matches!(item, Item::Board(id) if id.starts_with(&prefix)));
            let most = self.canvas.settings.limits.boards_per_agent;
            let count = self.canvas.boards_of(agent).count() + made.count();
            ensure!(count < most, "{agent} already has {most} boards, which is the limit; delete some in Manage");
        }
        let stem = source.name().split("-copy").next().unwrap_or_default();
        let stem = &stem[..stem.floor_char_boundary(limits::ID_BYTES - 16)];
        let stem =
            source.agent.as_ref().map_or(format!("my-{}", stem.trim_start_matches("my-")), |a| Board::id_of(a, stem));
        let named = |number| if number == 1 { format!("{stem}-copy") } else { format!("{stem}-copy-{number}") };
        let chosen = source.agent.as_ref().zip(name).map(|(agent, name)| Board::id_of(agent, &name));
        let id = chosen.or_else(|| (1..).map(named).find(|id| self.board(id).is_err())).unwrap_or_default();
        let title: String =
            source.title().trim_end_matches(" copy").chars().take(limits::TITLE_CHARACTERS - 5).collect();
        let name = if source.form == Form::Board { format!("{title} copy") } else { source.title().into() };
        self.copies.insert(Item::Board(source.board.id.clone()), Item::Board(id.clone()));
        // Copied along with its world, it follows the copy.
        let follow = |world: Option<WorldId>| match self.copies.get(&Item::World(world?)) {
            Some(Item::World(copy)) => Some(*copy),
            _ => world,
        };
        let guests = source.guests.iter().filter(|guest| !guest.is_absent);
        let mut board = Board { id, ..source.board.clone() };
        board.components.retain(|component| !source.lent.contains(&component.id));
        let copy = fresh(PlacedBoard {
            board,
            placement,
            world: follow(source.world),
            guests: guests.map(|guest| Guest { origin: None, world: follow(guest.world), ..guest.clone() }).collect(),
            keeping: Keeping {
                saved: Some(Saved { name, ..source.keeping.saved.unwrap_or_default() }),
                ..Default::default()
            },
            agent: source.agent,
            form: source.form,
            seating: source.seating,
            sized_by_person: source.sized_by_person,
            ..Default::default()
        });
        self.added_bytes += json_bytes(&copy);
        self.add_board(copy)
    }

    /// Of groups and arrows among what was copied.
    pub(super) fn duplicate_marks(&mut self) {
        if self.copies.is_empty() {
            return;
        }
        let mut new = Marks {
            groups: self.canvas.marks.groups.clone(),
            arrows: self.canvas.marks.arrows.clone(),
            ..Default::default()
        };
        let is_copied = |item: &Item| self.copies.contains_key(item);
        new.groups.retain(|_, group| {
            group.members.retain(|member| self.canvas.has(member));
            !group.members.is_empty() && group.members.iter().all(is_copied)
        });
        new.arrows.retain(|_, arrow| arrow.ends.iter().all(|end| end.item().as_ref().is_some_and(is_copied)));
        new.rename(&|item| self.copies.get(item).unwrap_or(item).clone());
        let mut ids = (0..).map(|number| format!("copy-{}-{number}", crate::writes::now()));
        for (group, id) in new.groups.into_values().zip(&mut ids) {
            self.marks_mut().groups.insert(id.clone(), group);
            self.undo.push(Step::Group(id, None));
        }
        for (arrow, id) in new.arrows.into_values().zip(ids) {
            self.marks_mut().arrows.insert(id.clone(), arrow);
            self.undo.push(Step::Arrow(id, None));
        }
    }

    /// Both show one recording, each with its own playhead and look.
    pub(super) fn duplicate_world(&mut self, source: WorldId, placement: Placement) -> Result<Step> {
        let world = self.canvas.world(source)?;
        ensure!(world.status != WorldStatus::Live, "{} can be copied once it has finished recording", world.info.name);
        let id = self.canvas.store.next_world_id()?;
        let mut copy = World { id, placement, writer: None, placed_by_person: true, ..world.clone() };
        if crate::home::has_own_copy(world) {
            // Our copy of a file goes with its world, so each needs a name for it.
            copy.recording = self.canvas.home.import(id);
            std::fs::hard_link(&world.recording, &copy.recording)
                .or_else(|_| std::fs::copy(&world.recording, &copy.recording).map(drop))
                .with_context(|| copy.recording.display().to_string())?;
        }
        self.worlds.insert(id, copy);
        self.copies.insert(Item::World(source), Item::World(id));
        self.made.push(Item::World(id));
        Ok(Step::Delete(Item::World(id)))
    }
}
