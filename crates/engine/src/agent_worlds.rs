//! The worlds that agents open with tools.
//!
//! They do not keep the engine running. One whose recording ended with an engine is resumed by its next rows.

use anyhow::{Result, ensure};
use canvas_model::*;
use canvas_recording::Writer;

use crate::{agents::Caller, canvas::Canvas, handle::Respond, layer_board, recorder::Recorder};

/// For each agent.
const MOST_OPEN: usize = 64;

impl Canvas {
    pub fn serve_world(&mut self, caller: Caller, act: WorldAct, respond: Respond) {
        let found = |world: &World| Body::World(world.clone().into());
        let agent = &caller.agent;
        let body = match act {
            WorldAct::List => Ok(Body::Worlds(self.worlds.values().cloned().collect())),
            WorldAct::Find(name) => self.world_named(&name).map(found),
            WorldAct::FindOwn(name) => self.own_world(agent, &name).map(found),
            WorldAct::Open(info) => self.open_own_world(agent, info).map(found),
            WorldAct::Log { world, entries } => match self.resume_own_world(agent, &world) {
                Ok(world) => {
                    self.measure_first_rows(world, &entries);
                    return self.recorders[&world].log(entries, self.answer_later(caller, respond));
                }
                Err(error) => Err(error),
            },
            WorldAct::Close(name) => match self.release_own_world(agent, &name) {
                Ok(world) => return self.recorders[&world].finish_then(self.answer_later(caller, respond)),
                Err(error) => Err(error),
            },
        };
        self.answer(caller, body, respond);
    }

    fn answer_later(&self, caller: Caller, respond: Respond) -> Respond {
        let engine = self.handle.clone();
        Box::new(move |outcome| {
            let body = outcome.map(|_| Body::Done).map_err(anyhow::Error::msg);
            engine.report(move |canvas| canvas.answer(caller, body, respond));
        })
    }

    fn worlds_of<'a>(&'a self, agent: &str) -> impl Iterator<Item = &'a World> {
        self.worlds.values().filter(move |world| world.writer.as_deref() == Some(agent))
    }

    /// Another's newer world of the same name does not hide it.
    fn own_world(&self, agent: &str, name: &str) -> Result<&World> {
        let own = self.worlds_of(agent).filter(|world| world.info.name == name).last();
        let world = own.map_or_else(|| self.world_named(name), Ok)?;
        let is_own = world.writer.as_deref() == Some(agent);
        ensure!(is_own, "world: {name:?} is closed, or is not this agent's; world_open makes one to write to");
        Ok(world)
    }

    fn open_own_world(&mut self, agent: &str, info: WorldInfo) -> Result<&World> {
        let earlier = self.worlds_of(agent).find(|world| world.info.name == info.name).cloned();
        let has_room = earlier.is_some() || self.worlds_of(agent).count() < MOST_OPEN;
        ensure!(has_room, "this agent has {MOST_OPEN} worlds open; end one with world_close");
        let id = self.open_world(info, None)?;
        self.edit_world(id, |world| world.writer = Some(agent.into()))?;
        if let Some(earlier) = earlier {
            self.supersede(earlier.id, id)?;
            self.edit_world(id, |world| {
                world.placed_by_person = earlier.placed_by_person;
                (world.placement, world.look, world.reach) = (earlier.placement, earlier.look, earlier.reach)
            })?;
        }
        self.world(id)
    }

    /// It is resumed first, so that a recording which a killed engine left gets its index.
    fn release_own_world(&mut self, agent: &str, name: &str) -> Result<WorldId> {
        let (id, resumed) = (self.own_world(agent, name)?.id, self.resume_own_world(agent, name));
        self.edit_world(id, |world| world.writer = None).and(resumed)
    }

    fn resume_own_world(&mut self, agent: &str, name: &str) -> Result<WorldId> {
        let id = self.own_world(agent, name)?.id;
        if !self.recorders.contains_key(&id) {
            let mut writer = Writer::reopen(&self.world(id)?.recording, &self.writer_options())?;
            let bytes = writer.flush()?;
            self.edit_world(id, |world| (world.status, world.recorded_bytes) = (WorldStatus::Live, bytes))?;
            let spans = self.traces.tap.of_world(&self.world(id)?.info.name);
            self.recorders.insert(id, Recorder::start(id, writer, spans, self.handle.clone()));
        }
        Ok(id)
    }

    /// Gives an agent's world a board for its pictures, scalars and text. The first `known` layers are not new.
    pub fn show_agent_layers(&mut self, id: WorldId, layers: &[LayerSpec], known: usize) {
        let world = self.worlds.get(&id).filter(|world| world.writer.is_some());
        if let Some(board) = world.and_then(|world| layer_board::of(&world.info.name, layers)) {
            self.show_world_board(id, 0, board, layer_board::of("", &layers[..known]).is_none(), None);
        }
    }

    pub fn is_recording_for_others(&self) -> bool {
        self.recorders.keys().any(|id| self.worlds.get(id).is_none_or(|world| world.writer.is_none()))
    }
}
