//! Duplicates of boards and worlds.

use anyhow::{Context, Result, ensure};
use canvas_model::*;

use super::{draft::Draft, fresh};
use crate::writes::json_bytes;

impl Draft<'_> {
    /// The copy is saved and has the same agent, but no pin, schedule or question. It may be of a deleted board.
    pub(super) fn duplicate_board(&mut self, id: &str, placement: Placement) -> Result<Step> {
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
        let id = (1..).map(named).find(|id| self.board(id).is_err()).unwrap_or_default();
        let title: String =
            source.title().trim_end_matches(" copy").chars().take(limits::TITLE_CHARACTERS - 5).collect();
        let name = if source.form == Form::Board { format!("{title} copy") } else { source.title().into() };
        let follow = |world: Option<WorldId>| world.map(|id| self.copied_worlds.get(&id).copied().unwrap_or(id));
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

    /// Both show one recording, each with its own playhead and look.
    pub(super) fn duplicate_world(&mut self, source: WorldId, placement: Placement) -> Result<Step> {
        let world = self.canvas.world(source)?;
        ensure!(world.status != WorldStatus::Live, "{} can be copied once it has finished recording", world.info.name);
        let id = self.canvas.store.next_world_id()?;
        let mut copy = World { id, placement, writer: None, placed_by_person: true, ..world.clone() };
        if world.imported_from.is_some() {
            // Our copy of a file goes with its world, so each needs a name for it.
            copy.recording = self.canvas.home.import(id);
            std::fs::hard_link(&world.recording, &copy.recording)
                .or_else(|_| std::fs::copy(&world.recording, &copy.recording).map(drop))
                .with_context(|| copy.recording.display().to_string())?;
        }
        self.worlds.insert(id, copy);
        self.copied_worlds.insert(source, id);
        self.made.push(Item::World(id));
        Ok(Step::Delete(Item::World(id)))
    }
}
