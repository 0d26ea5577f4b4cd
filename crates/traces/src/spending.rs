//! Which of a trace's spans are calls to be paid for.
//!
//! Frameworks repeat a call's usage on the spans around it, and sum it on an agent's. So the innermost span that
//! states usage counts, and those above it do not.

use std::collections::HashMap;

use canvas_model::{Spending, Tokens};

use crate::{Node, PriceList, Role, Tree};

/// One request to a model, with what its wrappers add.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// Its span, in the tree.
    pub index: usize,
    /// In nanoseconds since 1970.
    pub start: u64,
    pub model: Option<String>,
    pub tokens: Option<Tokens>,
    /// The cost that was stated.
    pub dollars: Option<f64>,
    /// In seconds.
    pub first_token: Option<f64>,
}

impl Call {
    /// In dollars, if it is known.
    pub fn cost(&self, prices: &PriceList) -> Option<f64> {
        self.dollars.or_else(|| prices.cost(self.model.as_deref()?, self.start, &self.tokens?))
    }

    pub fn spending(&self, prices: &PriceList) -> Spending {
        let cost = self.cost(prices);
        let tokens = self.tokens.unwrap_or_default();
        Spending { calls: 1, tokens, dollars: cost.unwrap_or(0.0), unpriced: cost.is_none().into() }
    }

    fn of(index: usize, node: &Node) -> Self {
        let facts = &node.facts;
        let (tokens, dollars, first_token) = (facts.tokens, facts.dollars, facts.first_token);
        Self { index, start: node.span.start, model: facts.model.clone(), tokens, dollars, first_token }
    }

    /// Takes what another span of the same request knows, and it does not.
    fn learn(&mut self, other: &Node) {
        let facts = &other.facts;
        self.model = self.model.take().or_else(|| facts.model.clone());
        self.dollars = self.dollars.or(facts.dollars);
        self.first_token = self.first_token.or(facts.first_token);
        self.tokens = self.tokens.or(facts.tokens);
        if let (Some(own), Some(theirs)) = (&mut self.tokens, facts.tokens)
            && (own.input, own.output) == (theirs.input, theirs.output)
        {
            if own.cache_read + own.cache_write == 0 {
                (own.cache_read, own.cache_write) = (theirs.cache_read, theirs.cache_write);
            }
            own.reasoning = own.reasoning.max(theirs.reasoning);
        }
    }
}

/// The calls that lie below a span.
#[derive(Clone, Copy, Default)]
struct Below {
    /// Those that state usage.
    measured: usize,
    /// Of those, the ones that are not embeddings.
    generating: usize,
    /// Of those, the ones with no tool or agent in between, which a model's span may be a wrapper of.
    direct: usize,
    /// Whether any model's span lies directly below, with usage or without.
    has_model: bool,
    /// The place among the calls of one that is measured, and of one that is direct.
    any_call: usize,
    direct_call: usize,
}

impl Below {
    fn add(&mut self, child: Self) {
        self.measured += child.measured;
        self.generating += child.generating;
        self.direct += child.direct;
        self.has_model |= child.has_model;
        if child.measured > 0 {
            self.any_call = child.any_call;
        }
        if child.direct > 0 {
            self.direct_call = child.direct_call;
        }
    }
}

fn is_measured(node: &Node) -> bool {
    node.facts.tokens.is_some() || node.facts.dollars.is_some()
}

impl Tree {
    /// Each request once, the earliest first. It takes one pass over the tree.
    pub fn calls(&self) -> Vec<Call> {
        let order = self.walk();
        let (mut calls, bare) = self.innermost(&order);
        // A call without usage is accounted for if a span above it counts in its place.
        let mut is_covered = vec![false; self.len()];
        calls.iter().for_each(|call| is_covered[call.index] = true);
        for (index, _) in order {
            let node = &self[index];
            let is_apart = |parent: usize| self[parent].facts.role == Role::Model && is_boundary(node);
            is_covered[index] |= node.parent.is_some_and(|parent| is_covered[parent] && !is_apart(parent));
        }
        calls.extend(bare.into_iter().filter(|index| !is_covered[*index]).map(|index| Call::of(index, &self[index])));
        calls.sort_by_key(|call| (call.start, self[call.index].span.id));
        self.without_twins(calls)
    }

    pub fn spending(&self, prices: &PriceList) -> Spending {
        let mut sum = Spending::default();
        self.calls().iter().for_each(|call| sum += call.spending(prices));
        sum
    }

    /// The calls that state usage, and the spans of those that ended without.
    fn innermost(&self, order: &[(usize, usize)]) -> (Vec<Call>, Vec<usize>) {
        let (mut calls, mut bare) = (Vec::<Call>::new(), Vec::new());
        let mut below = vec![Below::default(); self.len()];
        for (index, _) in order.iter().rev().copied() {
            let (node, mut here) = (&self[index], below[index]);
            let role = node.facts.role;
            let is_request = matches!(role, Role::Model | Role::Embedding);
            let (inner, one) = match role {
                Role::Model => (here.direct, here.direct_call),
                Role::Agent if here.generating == 0 => (0, 0),
                _ => (here.measured, here.any_call),
            };
            if inner == 1 && (is_request || node.facts.tokens.is_some() && node.facts.tokens == calls[one].tokens) {
                calls[one].learn(node);
            } else if inner == 0 && is_measured(node) {
                let generating = usize::from(role != Role::Embedding);
                let (any_call, direct_call) = (calls.len(), calls.len());
                here.add(Below {
                    measured: 1,
                    generating,
                    direct: generating,
                    has_model: false,
                    any_call,
                    direct_call,
                });
                calls.push(Call::of(index, node));
            } else if inner == 0
                && is_request
                && !here.has_model
                && node.span.end.is_some()
                && node.span.error.is_none()
            {
                bare.push(index);
            }
            here.has_model |= is_request;
            if is_boundary(node) {
                (here.direct, here.has_model) = (0, false);
            }
            if let Some(parent) = node.parent {
                below[parent].add(here);
            }
        }
        (calls, bare)
    }

    /// Two instrumentations may put one request side by side. Some servers reuse ids, so the times must overlap too.
    fn without_twins(&self, calls: Vec<Call>) -> Vec<Call> {
        let (mut kept, mut by_response) = (Vec::<Call>::with_capacity(calls.len()), HashMap::new());
        for call in calls {
            let node = &self[call.index];
            if let (Some(response), Some(tokens)) = (&node.facts.response, call.tokens) {
                let place = by_response.entry((response, tokens.input, tokens.output)).or_insert(kept.len());
                if kept.get(*place).is_some_and(|twin| self[twin.index].span.end.is_some_and(|end| end > call.start)) {
                    kept[*place].learn(node);
                    continue;
                }
                *place = kept.len();
            }
            kept.push(call);
        }
        kept
    }
}

/// Some frameworks run a tool inside the span of the call that asked for it. What the tool spends is its own.
fn is_boundary(node: &Node) -> bool {
    matches!(node.facts.role, Role::Tool | Role::Agent)
}
