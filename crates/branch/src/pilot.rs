//! Takes a run through a recording's past, and then leaves it to the graph or a person.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use canvas_graph::{Graph, Json, Value};
use canvas_model::{Control, Driver};
use canvas_nodes::{
    Host, Replies, Reuse,
    episode_log::read_action,
    script::{By, plain_action},
};
use canvas_runner::{Cue, Pilot};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use serde_json::json;

use crate::{
    Gauge,
    original::{Beat, PRESSED_KEY, is_same_action, is_same_state},
    wheel::Order,
};

/// How long it waits for a key, before the run looks at its other orders.
const GLANCE: Duration = Duration::from_millis(50);

/// What happens once the past has been played.
#[derive(Default)]
pub(crate) struct Onward {
    pub step: u32,
    pub edit: Option<Box<Graph>>,
    pub pauses: bool,
    pub reuse: Reuse,
    /// A person's, which come first.
    pub actions: VecDeque<Json>,
    pub has_graph: bool,
    /// The graph does not fire while a person acts.
    pub rests: bool,
    pub is_navigation: bool,
}

pub(crate) struct Retracer {
    /// Those of the original that are yet to come. After the past, they last until anything goes otherwise.
    beats: VecDeque<Beat>,
    past: usize,
    onward: Onward,
    driver: Driver,
    orders: Receiver<Order>,
    gauge: Arc<Gauge>,
    replies: Replies,
    /// It waits for a loop's start.
    edit: Option<Box<Graph>>,
    /// A person's step, which waits for its turn.
    waiting: Option<Order>,
    /// Where the last action led in the original.
    expected: Option<(u32, Vec<f64>)>,
    pub warning: Option<String>,
    has_strayed: bool,
}

impl Retracer {
    pub fn new(
        (beats, past): (Vec<Beat>, usize),
        onward: Onward,
        driver: Driver,
        (orders, gauge): (Receiver<Order>, Arc<Gauge>),
        replies: Replies,
    ) -> Self {
        let (beats, (edit, waiting, expected, warning, has_strayed)) = (beats.into(), Default::default());
        Self { beats, past, onward, driver, orders, gauge, replies, edit, waiting, expected, warning, has_strayed }
    }

    fn check(&mut self, state: &[f64]) -> Result<()> {
        match self.expected.take().filter(|(_, expected)| !is_same_state(expected, state)) {
            Some((step, _)) if !self.gauge.is_restored() => bail!(
                "at step {step} the simulator is not where the recording has it, although it got the same actions: \
                 its version, its settings or its scene differ, or it leaves something to chance"
            ),
            Some(_) => self.beats.clear(),
            None => {}
        }
        Ok(())
    }

    /// Only the first counts, since the rest follow from it.
    fn stray(&mut self, how: String) {
        if !std::mem::replace(&mut self.has_strayed, true) {
            let cause = "A node leaves something to chance, or has changed, so the graph's state may differ from the original's";
            self.warning = Some(format!("{how}. {cause}."));
        }
    }

    /// Does what the original did next.
    fn retrace(&mut self, wish: Option<&Value>, host: &Host) -> Result<Cue> {
        if let (Some(Beat::Turn(_, turn)), None) = (self.beats.front(), wish)
            && turn.by != By::Alone
        {
            host.hush(turn.by == By::Person);
            return Ok(Cue::Fire);
        }
        let is_past = self.past > 0;
        self.past = self.past.saturating_sub(1);
        let (time, turn) = match self.beats.pop_front() {
            Some(Beat::Turn(time, turn)) => (time, turn),
            Some(Beat::Edit(graph)) => {
                self.edit = Some(graph);
                return Ok(Cue::Wait);
            }
            None => return Ok(Cue::Wait),
        };
        turn.placed.map(|pose| host.move_agent(|_| pose)).transpose()?;
        self.expected = Some((time.step, turn.state));
        let wish = wish.map(plain_action).unwrap_or_default();
        Ok(match turn.by {
            By::Alone => Cue::ActAlone(turn.action.into()),
            By::Graph if is_same_action(&wish, &turn.action) => Cue::Fire,
            By::Graph if !is_past => {
                self.beats.clear();
                Cue::Fire
            }
            By::Graph => {
                let (step, was, now) = (host.now(0).step, turn.action.to_string(), wish.to_string());
                self.stray(format!("At step {step} the graph chose {now:.60}, and was held to the recorded {was:.60}"));
                Cue::Overrule(turn.action.into())
            }
            By::Person => Cue::Overrule(turn.action.into()),
        })
    }

    fn arrive(&mut self, host: &Host) {
        self.replies.set_reuse(self.onward.reuse);
        self.edit = self.onward.edit.take().or(self.edit.take());
        if self.edit.is_some() && self.beats.is_empty() {
            host.announce("The graph was edited");
        }
        host.hush(self.driver == Driver::Person);
        self.gauge.is_restored.store(true, Relaxed);
    }

    /// Whether the branch goes on.
    fn take_orders(&mut self, patience: Duration, host: &Host) -> bool {
        let mut order = match self.orders.recv_timeout(patience) {
            Ok(order) => order,
            Err(end) => return end == RecvTimeoutError::Timeout,
        };
        let (was, is_restored) = (self.driver, self.gauge.is_restored());
        match &order.control {
            Control::TakeOver => self.driver = Driver::Person,
            Control::HandBack | Control::Step(Json::Null) if !self.onward.has_graph => {
                order.answer(Err(anyhow!("this branch has no graph to choose its actions")));
            }
            Control::HandBack => self.driver = Driver::Agent,
            Control::Act(_) | Control::Step(_) if !is_restored => {
                order.answer(Err(anyhow!("the branch has yet to reach step {}", self.onward.step)));
            }
            Control::Step(action) if self.onward.is_navigation && !action.is_null() && read_action(action).is_err() => {
                let refusal = read_action(action).map(drop);
                order.answer(refusal);
            }
            Control::Act(_) | Control::Step(_) => {
                self.waiting = Some(order);
                return true;
            }
            Control::Reset(_) | Control::SetState(_) => {
                order.answer(Err(anyhow!("a branch only goes on: to go back, branch again from an earlier step")));
            }
        }
        order.answer(Ok(()));
        if self.driver != was && is_restored {
            host.announce(if was == Driver::Agent { "A person took over" } else { "The graph took over" });
            host.hush(was == Driver::Agent);
        }
        true
    }

    fn go_on(&mut self, wish: Option<&Value>, host: &Host) -> Result<Cue> {
        let lets_graph = self.waiting.as_ref().is_some_and(|order| order.control == Control::Step(Json::Null));
        let is_persons = self.driver == Driver::Person || self.waiting.is_some() || !self.onward.actions.is_empty();
        if !is_persons {
            host.hush(false);
            return match () {
                () if !self.beats.is_empty() => self.retrace(wish, host),
                () if self.onward.has_graph => Ok(Cue::Fire),
                () => {
                    self.gauge.has_run_out.store(true, Relaxed);
                    Ok(Cue::Stop)
                }
            };
        }
        if wish.is_none() && (lets_graph || !self.onward.rests) {
            host.hush(!lets_graph);
            return Ok(Cue::Fire);
        }
        let Some(action) = self.onward.actions.pop_front().or_else(|| self.take_step()) else {
            return Ok(if self.take_orders(GLANCE, host) { Cue::Wait } else { Cue::Stop });
        };
        self.beats.clear();
        Ok(match wish {
            _ if action.is_null() => Cue::Fire,
            Some(_) => Cue::Overrule(action.into()),
            None => Cue::ActAlone(action.into()),
        })
    }

    /// Null leaves the choice to the graph.
    fn take_step(&mut self) -> Option<Json> {
        let mut order = self.waiting.take()?;
        order.answer(Ok(()));
        match &order.control {
            Control::Act(key) if self.onward.is_navigation => Some(key.name().into()),
            Control::Act(key) => Some(json!({ PRESSED_KEY: key.name() })),
            Control::Step(action) => Some(action.clone()),
            _ => None,
        }
    }
}

impl Pilot for Retracer {
    fn cue(&mut self, wish: Option<&Value>, host: &Host) -> Result<Cue> {
        let Some((state, _)) = host.standing() else { return Ok(Cue::Fire) };
        self.gauge.step.store(host.now(0).step, Relaxed);
        self.check(&state)?;
        if let Some((node, step)) = self.replies.tally().unlike {
            self.stray(format!(
                "At step {step} {node} had another prompt than the recorded one, and was held to that one's reply"
            ));
        }
        if self.waiting.is_none() && !self.take_orders(Duration::ZERO, host) {
            return Ok(Cue::Stop);
        }
        if self.past == 0 && !self.gauge.is_restored() {
            self.arrive(host);
        }
        if let Some(warning) = self.warning.take() {
            Ok(Cue::Warn(warning))
        } else if let Some(graph) = self.edit.take_if(|_| wish.is_none()) {
            Ok(Cue::Edit(graph))
        } else if self.past > 0 {
            self.retrace(wish, host)
        } else if std::mem::take(&mut self.onward.pauses) {
            Ok(Cue::Pause)
        } else {
            self.go_on(wish, host)
        }
    }

    fn is_hurried(&self) -> bool {
        !self.gauge.is_restored()
    }

    fn land(&mut self, host: &Host) -> Result<()> {
        self.check(&host.standing().unwrap_or_default().0)?;
        let (step, wanted) = (host.now(0).step, self.onward.step);
        self.gauge.step.store(step, Relaxed);
        anyhow::ensure!(
            self.gauge.is_restored(),
            "the graph ended at step {step}, so nothing goes on from step {wanted}"
        );
        Ok(())
    }
}
