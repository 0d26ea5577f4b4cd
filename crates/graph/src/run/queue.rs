//! Which node fires next, and how values reach their inputs.

use std::{collections::VecDeque, sync::Arc};

use super::{Executor, Failure, FailureKind, Observer, gates::Phase};
use crate::{FlatEdge, Value, Values, flat::Role, limits, structural::STOP};

/// First in, first out, and no node twice.
pub(super) struct Queue {
    order: VecDeque<usize>,
    is_in: Vec<bool>,
}

impl Queue {
    pub fn of(count: usize, nodes: impl Iterator<Item = usize>) -> Self {
        let mut queue = Self { order: VecDeque::new(), is_in: vec![false; count] };
        nodes.for_each(|node| queue.push(node));
        queue
    }

    pub fn push(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_in[node], true) {
            self.order.push_back(node);
        }
    }

    pub fn at(&self, place: usize) -> usize {
        self.order[place]
    }

    pub fn take(&mut self, place: usize) -> usize {
        let node = self.at(place);
        self.order.remove(place);
        self.is_in[node] = false;
        node
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied()
    }
}

impl Executor {
    pub(super) fn next_place(&self) -> Option<usize> {
        let role = |node: usize| self.plan.flat.nodes[node].role;
        if let Some(settling) = &self.settling {
            let is_outermost = self.plan.loops.all[settling.of].parent.is_none();
            let belongs = |node: usize| self.plan.loops.of_node[node].map_or(is_outermost, |of| of == settling.of);
            let drains = |node| !matches!(role(node), Role::Start | Role::End) && belongs(node);
            return if settling.left > 0 { self.queue.iter().position(drains) } else { None };
        }
        let primer = self.course.is_priming.then(|| self.queue.iter().position(|node| role(node) != Role::Start));
        primer.flatten().or(self.queue.iter().next().map(|_| 0))
    }

    /// Does all that lies between two firings. True if an iteration of an outermost loop was completed.
    pub(super) fn tidy(&mut self, observer: &mut dyn Observer) -> bool {
        if self.watch.take_stop() {
            self.wind_down(observer);
        }
        let mut has_iterated = false;
        loop {
            match self.next_place() {
                Some(place) if self.is_spent(self.queue.at(place)) => {
                    let node = self.queue.take(place);
                    self.waiting[node].inputs = Values::default();
                }
                Some(place) if self.outcome.firings >= self.plan.firing_cap && !self.course.is_winding_down => {
                    let node = self.plan.flat.nodes[self.queue.at(place)].id.clone();
                    let cause = format!("the run reached its cap of {} firings", self.plan.firing_cap);
                    self.fail(
                        &Failure { node, step: self.outcome.step, kind: FailureKind::FiringCap, cause },
                        observer,
                    );
                    self.wind_down(observer);
                }
                Some(_) => return has_iterated,
                None if self.settling.is_some() => has_iterated |= self.conclude_iteration(observer),
                None if self.end_a_dry_loop(observer) => {}
                None => return has_iterated,
            }
        }
    }

    fn wind_down(&mut self, observer: &mut dyn Observer) {
        self.course.is_winding_down = true;
        self.settling = None;
        self.queue = Queue::of(self.waiting.len(), std::iter::empty());
        while self.end_a_dry_loop(observer) {}
    }

    /// Whether its loop is over. Only the start of a nested loop brings that back.
    fn is_spent(&self, node: usize) -> bool {
        self.plan.loops.of_node[node].is_some_and(|at| {
            let of = &self.plan.loops.all[at];
            let enters_again = of.start == node && of.parent.is_some();
            self.course.is_winding_down || self.loops[at].phase == Phase::Ended && !enters_again
        })
    }

    /// Sends along each wire of `source`, in order. Each value already fits its output.
    pub(super) fn send(&mut self, plan: &super::Plan, source: usize, outputs: &Values) {
        let ports = &plan.flat.nodes[source].ports;
        // A stack, since a latch that does not hold passes a value straight on.
        let mut onward = Vec::new();
        for edge in &plan.flat.outgoing[source] {
            let mut next = outputs.get(&ports.outputs[edge.output].name).map(|value| (edge, value));
            while let Some((edge, value)) = next {
                let is_held = plan.loops.of_node[edge.target].is_some_and(|of| self.loops[of].phase == Phase::Running);
                if plan.flat.nodes[edge.target].role == Role::Latch && !is_held {
                    onward.extend(plan.flat.outgoing[edge.target].iter().rev().map(|edge| (edge, value)));
                } else {
                    self.deliver(plan, edge, value.clone());
                }
                next = onward.pop();
            }
        }
    }

    fn deliver(&mut self, plan: &super::Plan, edge: &FlatEdge, value: Value) {
        let (source, target) = (&plan.flat.nodes[edge.source], &plan.flat.nodes[edge.target]);
        let (output, input) = (&source.ports.outputs[edge.output], &target.ports.inputs[edge.input]);
        let waiting = &mut self.waiting[edge.target];
        let fitted = if output.wire == input.wire { Ok(value) } else { value.conform(input.wire) };
        let gathers = input.wire.is_list && !matches!(target.role, Role::Start | Role::Latch);
        match (fitted, waiting.inputs.0.iter_mut().find(|(name, _)| *name == input.name)) {
            (Ok(Value::List(more)), Some((_, Value::List(items)))) if gathers => {
                if items.len() + more.len() > limits::VALUE_ITEMS {
                    waiting.misfit = Some(format!("input {} gathers over {} items", input.name, limits::VALUE_ITEMS));
                } else {
                    Arc::make_mut(items).extend(more.iter().cloned());
                }
            }
            (Ok(Value::Null), Some(_)) if gathers => {}
            (Ok(value), Some((_, old))) => *old = value,
            (Ok(value), None) => waiting.inputs.0.push((input.name.clone(), value)),
            (Err(why), _) => {
                waiting.misfit = Some(format!("input {}, from {}.{}: {why}", input.name, source.id, output.name))
            }
        }
        if self.is_ready(edge.target) {
            self.queue.push(edge.target);
        }
    }

    pub(super) fn is_ready(&self, at: usize) -> bool {
        let (node, waiting) = (&self.plan.flat.nodes[at], &self.waiting[at]);
        let of = self.plan.loops.of_node[at];
        let has_required =
            || node.ports.inputs.iter().all(|port| !port.required || waiting.inputs.get(&port.name).is_some());
        match node.role {
            _ if waiting.misfit.is_some() => true,
            _ if waiting.inputs.is_empty() => false,
            Role::Latch => false,
            Role::Start => of.is_some_and(|of| self.loops[of].phase == Phase::Running) || has_required(),
            Role::End => {
                let has_just_fired = self.settling.as_ref().is_some_and(|settling| Some(settling.of) == of);
                !has_just_fired && waiting.inputs.iter().any(|(name, _)| name != STOP) && has_required()
            }
            _ => has_required(),
        }
    }
}
