//! Doing as a run's pilot says.

use std::time::Duration;

use anyhow::Result;
use canvas_graph::{Registry, Status, Value};
use canvas_nodes::Host;
use canvas_workers::Patience;

use super::{Driver, Gait};
use crate::{Cue, Pilot, run::lock};

pub(super) const ACTION: &str = "action";
const STEP_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Cockpit {
    /// With the node types for its edits.
    pilot: Option<(Box<dyn Pilot>, Registry)>,
    /// Since the graph's last iteration.
    pub has_acted_alone: bool,
    has_ended_episode: bool,
}

impl Cockpit {
    pub fn is_hurried(&self) -> bool {
        self.pilot.as_ref().is_some_and(|(pilot, _)| pilot.is_hurried())
    }
}

impl Driver {
    pub fn with(mut self, pilot: Option<Box<dyn Pilot>>, registry: Registry) -> Self {
        self.cockpit.pilot = pilot.map(|pilot| (pilot, registry));
        self
    }

    /// Whether the next node is to fire now.
    pub(super) fn ask_pilot(&mut self) -> bool {
        let is_at_start = self.is_at_a_loops_start();
        let Some((pilot, _)) = self.cockpit.pilot.as_mut().filter(|_| self.gait != Gait::Stopping) else { return true };
        let acting = self.executor.next().filter(|(node, _)| node.node_type == canvas_nodes::STEP);
        let wish = acting.map(|(_, inputs)| inputs.get(ACTION).cloned().unwrap_or_default());
        if wish.is_none() && !is_at_start {
            return true;
        }
        let host = lock(&self.witness.scribe).host.clone();
        let cue = pilot.cue(wish.as_ref(), &host);
        self.is_between_iterations |= is_at_start;
        let fires = cue.and_then(|cue| self.follow(cue, &host)).unwrap_or_else(|error| {
            if !self.witness.watch.is_stopping() {
                lock(&self.witness.scribe).fail(None, "pilot", format!("{error:#}"));
            }
            self.witness.watch.stop();
            false
        });
        if !fires && !lock(&self.witness.scribe).flush() {
            self.witness.watch.stop();
        }
        fires
    }

    fn follow(&mut self, cue: Cue, host: &Host) -> Result<bool> {
        match cue {
            Cue::Fire => return Ok(true),
            Cue::Overrule(action) => {
                host.overrule();
                self.witness.overruling = Some(action);
                return Ok(true);
            }
            Cue::ActAlone(action) => self.act_alone(&action, host)?,
            Cue::Edit(graph) => {
                self.edit = self.cockpit.pilot.as_ref().map(|(_, registry)| (graph, registry.clone(), false));
            }
            Cue::Warn(text) => lock(&self.witness.scribe).warn("pilot", text),
            Cue::Wait => {}
            Cue::Pause => self.pause(false),
            Cue::Stop => self.witness.watch.stop(),
        }
        Ok(false)
    }

    fn act_alone(&mut self, action: &Value, host: &Host) -> Result<()> {
        let watch = self.witness.watch.clone();
        let is_cancelled = || watch.is_stopping();
        host.act_alone(Some(action).filter(|action| !action.is_null()), Patience::of(STEP_PATIENCE, &is_cancelled))?;
        self.cockpit.has_acted_alone = true;
        self.cockpit.has_ended_episode = host.standing().is_some_and(|(_, is_over)| is_over);
        if self.cockpit.has_ended_episode {
            // The graph would act again before it heard of that.
            self.witness.was_told_to_stop = true;
            watch.stop();
        }
        if !lock(&self.witness.scribe).flush() {
            watch.stop();
        }
        self.keep_pace(host.now(0).nanos);
        Ok(())
    }

    /// Gives the status that counts.
    pub(super) fn land_pilot(&mut self, status: Status) -> Status {
        let status = if status == Status::Stopped && self.cockpit.has_ended_episode { Status::Done } else { status };
        let mut scribe = lock(&self.witness.scribe);
        if let (Some((pilot, _)), Status::Done) = (&mut self.cockpit.pilot, status)
            && let Err(error) = pilot.land(&scribe.host)
        {
            scribe.fail(None, "pilot", format!("{error:#}"));
        }
        status
    }
}
