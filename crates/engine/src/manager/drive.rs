//! A person's controls, for the built-in simulator and for workers alike.

use anyhow::{Context, Result, anyhow, ensure};
use canvas_model::*;
use canvas_workers::wire::StreamId;
use serde_json::{Value, json};

use crate::{canvas::Canvas, commands::outcome, demo, handle::Respond};

/// One step under way, and one waiting.
const STEPS_AHEAD: usize = 2;

/// Something with a policy of its own. A stream keeps its seat from one episode to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Seat {
    Episode(WorldId),
    Branch(WorldId),
    Stream(StreamId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pause {
    WhileWatched,
    UntilResumed,
}

impl Canvas {
    pub fn drive(&mut self, id: WorldId, control: Control, respond: Respond) {
        let seat = self.world(id).and_then(|world| {
            let stream = self.living_peers().find(|(_, peer)| peer.worlds.contains(&id));
            let episode = self.episodes.contains_key(&id).then_some(Seat::Episode(id));
            let branch = self.branches.contains_key(&id).then_some(Seat::Branch(id));
            let seat = stream.map(|(stream, _)| Seat::Stream(*stream)).or(episode).or(branch);
            seat.with_context(|| format!("{} has no running episode to drive", world.info.name))
        });
        match seat {
            Ok(seat) => self.control(seat, Some(id), control, Pause::WhileWatched, respond),
            Err(error) => respond(outcome(Err(error))),
        }
    }

    pub fn steer(&mut self, name: &str, control: Control, respond: Respond) {
        if let (BUILT_IN_WORKER, Control::Reset(options)) = (name, &control) {
            return demo::reset(self, None, options, respond);
        }
        match self.seats(name) {
            Ok(seats) => self.control_each(seats, control, respond),
            Err(error) => respond(outcome(Err(error))),
        }
    }

    fn seats(&mut self, name: &str) -> Result<Vec<Seat>> {
        let workers = self.workers_named(name)?;
        let streams = self.living_peers().filter(|(_, peer)| workers.iter().any(|worker| worker.name == peer.name));
        let seats: Vec<_> = match name {
            BUILT_IN_WORKER => self.episodes.keys().max().copied().map(Seat::Episode).into_iter().collect(),
            _ => streams.map(|(stream, _)| Seat::Stream(*stream)).collect(),
        };
        ensure!(!seats.is_empty(), "{name} is not running, or has not yet connected");
        Ok(seats)
    }

    /// Answers when all have, with the first failure if there is one.
    fn control_each(&mut self, seats: Vec<Seat>, control: Control, respond: Respond) {
        let (sender, outcomes) = crossbeam_channel::unbounded();
        for seat in seats {
            let sender = sender.clone();
            self.control(seat, None, control.clone(), Pause::UntilResumed, Box::new(move |one| drop(sender.send(one))));
        }
        std::thread::spawn(move || respond(outcomes.iter().fold(Ok(Reply::Done), Result::and)));
    }

    fn control(&mut self, seat: Seat, world: Option<WorldId>, control: Control, pause: Pause, respond: Respond) {
        let before = self.manager.pauses.get(&seat).copied();
        let paused = before.max(Some(pause));
        match control {
            Control::TakeOver => self.change_driver(seat, world, paused, respond),
            Control::HandBack => self.change_driver(seat, world, None, respond),
            Control::Act(_) | Control::Step(_) if self.takes(seat, "step") => {
                if before != paused {
                    self.change_driver(seat, world, paused, Box::new(drop));
                }
                self.step(seat, world, control, respond);
            }
            _ => self.pass_on(seat, world, control, respond),
        }
    }

    fn change_driver(&mut self, seat: Seat, world: Option<WorldId>, pause: Option<Pause>, respond: Respond) {
        let before = self.set_pause(seat, pause);
        // A worker with no policy has nothing to pause.
        if self.takes(seat, "step") && !self.takes(seat, "pause") {
            return respond(Ok(Reply::Done));
        }
        let engine = self.handle.clone();
        let answer = move |outcome: Outcome| {
            if outcome.is_err() {
                engine.report(move |canvas| _ = canvas.set_pause(seat, before));
            }
            respond(outcome);
        };
        let control = if pause.is_some() { Control::TakeOver } else { Control::HandBack };
        self.pass_on(seat, world, control, Box::new(answer));
    }

    fn set_pause(&mut self, seat: Seat, pause: Option<Pause>) -> Option<Pause> {
        let before = self.manager.pauses.remove(&seat);
        self.manager.pauses.extend(pause.map(|pause| (seat, pause)));
        self.show_drivers();
        before
    }

    fn step(&mut self, seat: Seat, world: Option<WorldId>, control: Control, respond: Respond) {
        let ahead = self.manager.steps.entry(seat).or_default();
        // Keys that come faster than steps are dropped, so the agent stops when the person does.
        if *ahead >= STEPS_AHEAD && matches!(control, Control::Act(action) if action != Action::Stop) {
            return respond(Ok(Reply::Done));
        }
        *ahead += 1;
        let engine = self.handle.clone();
        let answer = move |outcome| {
            engine.report(move |canvas| {
                canvas.manager.steps.entry(seat).and_modify(|ahead| *ahead -= 1);
                canvas.manager.steps.retain(|_, ahead| *ahead > 0);
            });
            respond(outcome);
        };
        self.pass_on(seat, world, control, Box::new(answer));
    }

    fn takes(&self, seat: Seat, command: &str) -> bool {
        let Seat::Stream(stream) = seat else { return true };
        self.peers.get(&stream).is_some_and(|peer| peer.controls.iter().any(|control| control == command))
    }

    fn pass_on(&mut self, seat: Seat, world: Option<WorldId>, control: Control, respond: Respond) {
        let stream = match seat {
            Seat::Episode(world) => return demo::control(self, world, control, respond),
            Seat::Branch(world) => return self.control_branch(world, control, respond),
            Seat::Stream(stream) => stream,
        };
        let (name, argument) = match control {
            Control::TakeOver => ("pause", Value::Null),
            Control::HandBack => ("resume", Value::Null),
            Control::Act(action) => ("step", json!({"key": action.name()})),
            Control::Step(Value::Null) => ("step", Value::Null),
            Control::Step(action) => ("step", json!({"action": action})),
            Control::Reset(options) => ("reset", options),
            Control::SetState(state) => ("set_state", state),
        };
        match self.peers.get(&stream) {
            Some(peer) => peer.command(world, name, argument, respond),
            None => respond(outcome(Err(anyhow!("the worker has gone")))),
        }
    }

    /// Nobody is left to drive, and an episode that waits would keep the engine for ever.
    pub fn hand_back_unwatched(&mut self) {
        let unwatched = self.manager.pauses.extract_if(.., |_, pause| *pause == Pause::WhileWatched);
        for (seat, _) in unwatched.collect::<Vec<_>>() {
            match seat {
                // It may have no graph, or one that nobody has asked to spend money.
                Seat::Branch(world) => _ = self.branches.remove(&world),
                _ => self.change_driver(seat, None, None, Box::new(drop)),
            }
        }
    }

    pub(super) fn show_drivers(&mut self) {
        let last_demo = self.manager.last_demo.as_ref().map(|(world, _)| world);
        self.manager.pauses.retain(|seat, _| match seat {
            Seat::Episode(world) => self.episodes.contains_key(world) || Some(world) == last_demo,
            Seat::Branch(world) => self.branches.contains_key(world),
            Seat::Stream(stream) => self.peers.contains_key(stream),
        });
        let streams = self.peers.iter().map(|(stream, peer)| (Seat::Stream(*stream), peer));
        let streamed = streams.flat_map(|(seat, peer)| peer.worlds.iter().map(move |world| (seat, *world)));
        let episodes = self.episodes.keys().map(|world| (Seat::Episode(*world), *world));
        let own = episodes.chain(self.branches.keys().map(|world| (Seat::Branch(*world), *world)));
        let driven: Vec<_> = streamed.filter(|(seat, _)| self.takes(*seat, "step")).chain(own).collect();
        for (seat, id) in driven {
            let driver = Some(if self.manager.pauses.contains_key(&seat) { Driver::Person } else { Driver::Agent });
            if self.world(id).is_ok_and(|world| world.status == WorldStatus::Live && world.driver != driver) {
                self.edit_world(id, |world| world.driver = driver).unwrap_or_else(|error| tracing::error!("{error:#}"));
            }
        }
    }
}
