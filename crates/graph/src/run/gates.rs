//! What happens at a loop's start and end.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Event, Executor, Fired, Observer, signal};
use crate::{Settings, Value, Values, flat::Role, limits, structural::*};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Phase {
    #[default]
    Unentered,
    Running,
    Ended,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Looping {
    pub phase: Phase,
    pub count: u64,
    /// What its end last fired with.
    pub last: Values,
}

/// An iteration has ended, and queued nodes may still fire before the loop goes on.
#[derive(Clone, Debug)]
pub(super) struct Settling {
    pub of: usize,
    pub left: usize,
}

fn says_stop(inputs: &Values) -> bool {
    inputs.get(STOP).and_then(Value::as_bool) == Some(true)
}

fn prefixed<'a>(values: &'a Values, prefix: &'a str) -> impl Iterator<Item = (String, Value)> + 'a {
    values.iter().filter(|(name, _)| *name != STOP).map(move |(name, value)| ([prefix, name].concat(), value.clone()))
}

impl Executor {
    /// Gives the start's outputs.
    pub(super) fn start_iteration(&mut self, at: usize, slots: &Values) -> Values {
        let (of, looping) = (&self.plan.loops.all[at], &mut self.loops[at]);
        if looping.phase != Phase::Running {
            *looping = Looping { phase: Phase::Running, ..Looping::default() };
        }
        self.course.is_priming = false;
        self.state.signal(signal::STEP_START);
        let kept = slots.0.iter().filter(|(name, _)| of.persistent.contains(name));
        self.waiting[of.start].inputs = Values(kept.cloned().collect());
        let mut outputs = Values(slots.0.iter().filter(|(_, value)| !value.is_null()).cloned().collect());
        outputs.set(STEP, Value::Int(looping.count as i64));
        outputs
    }

    pub(super) fn end_iteration(&mut self, at: usize, inputs: &Values) {
        self.loops[at] = Looping { phase: Phase::Running, count: self.loops[at].count + 1, last: inputs.clone() };
        self.settling = Some(Settling { of: at, left: limits::DRAIN });
        self.state.signal(signal::STEP_END);
        if self.plan.loops.all[at].parent.is_none() {
            self.outcome.step += 1;
            if self.checkpoints.len() == limits::CHECKPOINTS {
                self.checkpoints.pop_front();
            }
            self.checkpoints.push_back((self.outcome.step, self.state.checkpoint()));
        }
    }

    pub(super) fn announce_step(&self, at: usize, observer: &mut dyn Observer) {
        if self.plan.loops.all[at].parent.is_none() {
            let (step, done) = (self.outcome.step, says_stop(&self.loops[at].last));
            observer.event(&Event::NavStep { step, done, latest: &self.outcome.latest, state: &self.state });
        }
    }

    /// Ends the loop that has settled, or refills its start. True if it is an outermost one.
    pub(super) fn conclude_iteration(&mut self, observer: &mut dyn Observer) -> bool {
        let Some(Settling { of: at, .. }) = self.settling.take() else { return false };
        let plan = self.plan.clone();
        let (of, looping) = (&plan.loops.all[at], &self.loops[at]);
        // What came too late for this iteration must not end the next one early. Only a stop still counts.
        let late = std::mem::take(&mut self.waiting[of.end].inputs);
        if says_stop(&looping.last) || says_stop(&late) || looping.count >= of.budget {
            self.end_loop(at, observer);
        } else {
            prefixed(&looping.last, CARRIED).for_each(|(name, value)| self.waiting[of.start].inputs.set(name, value));
            self.queue.push(of.start);
        }
        of.parent.is_none()
    }

    /// Ends an outermost loop that has nothing left to fire, if there is one.
    pub(super) fn end_a_dry_loop(&mut self, observer: &mut dyn Observer) -> bool {
        let is_dry = |at: &usize| self.loops[*at].phase == Phase::Running && self.plan.loops.all[*at].parent.is_none();
        let Some(at) = (0..self.loops.len()).find(is_dry) else { return false };
        if self.outcome.failures.is_empty() && !self.course.is_winding_down {
            self.outcome.stalled = Some(self.why_dry(at));
        }
        self.end_loop(at, observer);
        true
    }

    fn why_dry(&self, at: usize) -> String {
        let nodes = &self.plan.flat.nodes;
        let waits = |node: usize| {
            let has = &self.waiting[node].inputs;
            let lacks = nodes[node].ports.inputs.iter().find(|port| port.required && has.get(&port.name).is_none())?;
            let is_in_body = self.plan.loops.of_node[node].is_some() && nodes[node].role != Role::Start;
            (is_in_body && !has.is_empty())
                .then(|| format!("{} was waiting for its input {}", nodes[node].id, lacks.name))
        };
        let of_role = |role| (0..nodes.len()).filter(move |node| nodes[*node].role == role);
        let why = of_role(Role::Work).chain(of_role(Role::End)).find_map(waits);
        let why = why.unwrap_or_else(|| format!("nothing reached {}", nodes[self.plan.loops.all[at].end].id));
        format!("the loop ran dry after {} iterations: {why}", self.loops[at].count)
    }

    fn end_loop(&mut self, at: usize, observer: &mut dyn Observer) {
        let plan = self.plan.clone();
        let of = &plan.loops.all[at];
        self.loops[at].phase = Phase::Ended;
        // Otherwise a nested loop would begin again where it left off.
        self.waiting[of.start].inputs.0.retain(|(name, _)| !name.starts_with(CARRIED));
        let last = std::mem::take(&mut self.loops[at].last);
        let mut finals = Values(prefixed(&last, FINAL).map(|(name, value)| (name.into(), value)).collect());
        finals.set(FINAL_STOP, true.into());
        observer.fired(&Fired {
            node: &plan.flat.nodes[of.end],
            step: self.outcome.step,
            started: Instant::now(),
            took: Duration::ZERO,
            inputs: &Values::default(),
            outputs: &finals,
            state: &self.state,
            spans: &[],
            attributes: &Settings::new(),
            failure: None,
        });
        let held: Vec<_> = of.latches.iter().map(|latch| std::mem::take(&mut self.waiting[*latch].inputs)).collect();
        of.latches.iter().zip(held).for_each(|(latch, value)| self.send(&plan, *latch, &value));
        self.send(&plan, of.end, &finals);
    }
}
