//! Which nodes each loop holds, and how loops nest. The graph has passed `check`.

use std::{cmp::Reverse, sync::Arc};

use crate::{Flat, ListedPort, flat::Role, structural::*};

pub(crate) struct Loop {
    pub start: usize,
    pub end: usize,
    pub parent: Option<usize>,
    pub budget: u64,
    /// The start's outputs that outlast its firing.
    pub persistent: Vec<Arc<str>>,
    pub latches: Vec<usize>,
}

pub(crate) struct Loops {
    pub all: Vec<Loop>,
    /// For each node, the innermost loop on a way from whose start to whose end it lies. For a latch, the one it waits for.
    pub of_node: Vec<Option<usize>>,
}

/// The nodes that can be reached from `from`, without going on from those that are `last`.
pub(crate) fn reach(next: &[Vec<usize>], from: usize, is_last: impl Fn(usize) -> bool) -> Vec<bool> {
    let (mut seen, mut open) = (vec![false; next.len()], vec![from]);
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut seen[node], true) && !is_last(node) {
            open.extend(&next[node]);
        }
    }
    seen
}

impl Loops {
    /// `budget` is the graph's, and `imposed` overrides that of each outermost loop.
    pub fn of(flat: &Flat, budget: u64, imposed: Option<u64>) -> Self {
        let (count, index) = (flat.nodes.len(), flat.index());
        let (mut after, mut before) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for edge in flat.edges() {
            after[edge.source].push(edge.target);
            before[edge.target].push(edge.source);
        }
        let starts = (0..count).filter(|at| flat.nodes[*at].role == Role::Start);
        let pairs: Vec<_> =
            starts.filter_map(|start| Some((start, *index.get(&*flat.nodes[start].paired_with()?)?))).collect();
        let holds = |start: usize, latch: usize| {
            let latch = &flat.nodes[latch];
            latch.role == Role::Latch && flat.nodes[start].path.starts_with(&latch.path[..latch.path.len() - 1])
        };
        let driven: Vec<_> =
            pairs.iter().map(|&(start, end)| reach(&after, start, |node| node == end || holds(start, node))).collect();
        let body = |(&(start, end), driven): (&(usize, usize), &Vec<bool>)| {
            let leads_on = reach(&before, end, |node| node == start);
            (0..count).map(|at| at == start || at == end || driven[at] && leads_on[at]).collect::<Vec<_>>()
        };
        let bodies: Vec<_> = pairs.iter().zip(&driven).map(body).collect();
        let sizes =
            |sets: &[Vec<bool>]| sets.iter().map(|set| set.iter().filter(|is| **is).count()).collect::<Vec<_>>();
        let (body_sizes, driven_sizes) = (sizes(&bodies), sizes(&driven));

        let every = || 0..pairs.len();
        let mut of_node: Vec<_> =
            (0..count).map(|node| every().filter(|at| bodies[*at][node]).min_by_key(|at| body_sizes[*at])).collect();
        let mut all = Vec::new();
        for (own, &(start, end)) in pairs.iter().enumerate() {
            (of_node[start], of_node[end]) = (Some(own), Some(own));
            let around = every().filter(|at| *at != own && driven[*at][start]);
            let parent = around.min_by_key(|at| (!bodies[*at][start], driven_sizes[*at]));
            let kept = |gate: usize, setting, prefix: &'static str, usually| {
                let listed = ListedPort::all(flat.nodes[gate].settings.get(setting));
                listed
                    .filter(move |port| port.persist.unwrap_or(usually))
                    .map(move |port| format!("{prefix}{}", port.name).into())
            };
            let persistent =
                kept(start, INIT_PORTS, INIT, false).chain(kept(end, CARRIED_PORTS, CARRIED, true)).collect();
            all.push(Loop { start, end, parent, budget: 0, persistent, latches: Vec::new() });
        }
        for latch in (0..count).filter(|at| flat.nodes[*at].role == Role::Latch) {
            let holding = every().filter(|at| driven[*at][latch] && holds(pairs[*at].0, latch));
            of_node[latch] = holding.min_by_key(|at| Reverse(driven_sizes[*at]));
            of_node[latch].into_iter().for_each(|at| all[at].latches.push(latch));
        }
        let mut loops = Self { all, of_node };
        for own in every() {
            let written = |of: &Loop| flat.nodes[of.start].settings.get("step_budget")?.as_u64();
            let found = loops.outwards(own).find_map(|of| imposed.filter(|_| of.parent.is_none()).or(written(of)));
            loops.all[own].budget = found.unwrap_or(budget).max(1);
        }
        loops
    }

    /// This loop, and then those around it.
    fn outwards(&self, from: usize) -> impl Iterator<Item = &Loop> {
        std::iter::successors(Some(&self.all[from]), |inner| Some(&self.all[inner.parent?]))
    }

    /// The most iterations that the budgets allow, of all loops together.
    pub fn iterations(&self) -> u64 {
        let of_loop = |at| self.outwards(at).map(|of| of.budget).fold(1, u64::saturating_mul);
        (0..self.all.len()).map(of_loop).fold(0, u64::saturating_add)
    }
}
