//! What can influence what, in a graph that still has its boundaries.
//!
//! Each firing, output and wire is two places: what its value is, and whether it comes at all. A gate keeps its
//! values apart, so that metrics may go round a loop beside the agent's memory, but one that is withheld stops them all.

use crate::{Catalogue, Conduct, Flat, FlatEdge, Lifetime, StateUse, WireKind, flat::Role, structural::*};

pub type Place = usize;
/// A value, and whether it comes.
type Pair = [Place; 2];

fn pair(index: usize) -> Pair {
    [2 * index, 2 * index + 1]
}

/// Pairs are numbered: firings, containers, wires, the signals, and then outputs.
pub struct Network<'a> {
    flat: &'a Flat,
    edges: Vec<FlatEdge>,
    first_outputs: Vec<usize>,
    pub after: Vec<Vec<Place>>,
    pub before: Vec<Vec<Place>>,
    pub actions: Vec<Place>,
    /// Each with its node and its port.
    pub privileged: Vec<(Place, usize, usize)>,
}

impl<'a> Network<'a> {
    pub fn of(flat: &'a Flat, catalogue: &Catalogue) -> Self {
        let edges: Vec<_> = flat.edges().copied().collect();
        let signals = flat.nodes.len() + flat.containers.len() + edges.len();
        let (mut first_outputs, mut pairs) = (Vec::new(), signals + 1);
        for node in &flat.nodes {
            first_outputs.push(pairs);
            // A boundary has no port on its outside.
            pairs += node.ports.outputs.len().max(1);
        }
        let (after, before) = (vec![Vec::new(); 2 * pairs], vec![Vec::new(); 2 * pairs]);
        let mut network = Self { flat, edges, first_outputs, after, before, actions: vec![], privileged: vec![] };

        let unknown = Conduct { state: StateUse::Writes, ..Conduct::default() };
        let conduct = |at: usize| catalogue.get(&flat.nodes[at].node_type).map_or(&unknown, |known| &known.conduct);
        let (index, signals) = (flat.index(), pair(signals)[0]);
        (0..flat.nodes.len()).for_each(|at| network.add_node(at, conduct(at), signals));
        for (at, container) in flat.containers.iter().enumerate() {
            if container.states.iter().any(|(_, state)| state.lifetime == Lifetime::Custom) {
                network.link(signals, network.container(at));
            }
        }
        for at in 0..network.edges.len() {
            let target = network.edges[at].target;
            let partner = flat.nodes[target].paired_with().and_then(|id| index.get(&*id).copied());
            network.add_wire(at, partner);
        }
        network
    }

    pub fn firing(&self, node: usize) -> Pair {
        pair(node)
    }

    pub fn container(&self, at: usize) -> Place {
        pair(self.flat.nodes.len() + at)[0]
    }

    pub fn wires(&self) -> impl Iterator<Item = (&FlatEdge, Pair)> {
        self.edges.iter().enumerate().map(|(at, edge)| (edge, self.wire(at)))
    }

    /// What a person is told of a place: a container's id, or the input at which a wire ends.
    pub fn name(&self, place: Place) -> Option<String> {
        let at = (place / 2).checked_sub(self.flat.nodes.len())?;
        let Some(wire) = at.checked_sub(self.flat.containers.len()) else {
            return Some(format!("state {}", self.flat.containers[at].id));
        };
        let edge = self.edges.get(wire)?;
        let node =
            Some(&self.flat.nodes[edge.target]).filter(|node| !matches!(node.role, Role::Splice | Role::Latch))?;
        Some(format!("{}.{}", node.id, node.ports.inputs.get(edge.input)?.name))
    }

    fn wire(&self, at: usize) -> Pair {
        pair(self.flat.nodes.len() + self.flat.containers.len() + at)
    }

    fn output(&self, node: usize, port: usize) -> Pair {
        pair(self.first_outputs[node] + port)
    }

    fn link(&mut self, from: Place, to: Place) {
        self.after[from].push(to);
        self.before[to].push(from);
    }

    fn pass(&mut self, from: Pair, to: Pair) {
        from.into_iter().zip(to).for_each(|(from, to)| self.link(from, to));
    }

    fn add_node(&mut self, at: usize, conduct: &Conduct, signals: Place) {
        let (node, firing @ [value, whether]) = (&self.flat.nodes[at], self.firing(at));
        self.link(whether, value);
        if conduct.withholds {
            self.link(value, whether);
        }
        // A way ends at the action, or it would go on round the loop and take in the whole agent.
        if !conduct.acts {
            (0..node.ports.outputs.len().max(1)).for_each(|port| self.pass(firing, self.output(at, port)));
        }
        for (port, _) in node.ports.outputs.iter().enumerate().filter(|(_, port)| port.privileged) {
            self.privileged.push((self.output(at, port)[0], at, port));
        }
        for (_, container) in &node.grants {
            if conduct.state >= StateUse::Reads {
                self.link(self.container(*container), value);
            }
            if conduct.state >= StateUse::Writes {
                self.link(value, self.container(*container));
            }
        }
        if conduct.state == StateUse::Signals {
            self.link(value, signals);
        }
        if conduct.acts {
            self.actions.push(value);
        }
    }

    fn add_wire(&mut self, at: usize, partner: Option<usize>) {
        let (FlatEdge { source, output, target, input }, wire) = (self.edges[at], self.wire(at));
        let node = &self.flat.nodes[target];
        self.pass(self.output(source, output), wire);
        let port = node.ports.inputs.get(input);
        let name = port.map_or("", |port| &port.name);
        let mut hand_on = |gate: usize, prefix: &str| {
            let outputs = &self.flat.nodes[gate].ports.outputs;
            let found = outputs.iter().position(|port| port.name.strip_prefix(prefix) == Some(name));
            found.into_iter().for_each(|port| self.pass(wire, self.output(gate, port)));
        };
        match node.role {
            Role::End if name == STOP => {
                [Some(target), partner].into_iter().flatten().for_each(|gate| self.link(wire[0], self.firing(gate)[1]));
            }
            Role::End => {
                hand_on(target, FINAL);
                partner.into_iter().for_each(|start| hand_on(start, CARRIED));
                self.link(wire[1], self.firing(target)[1]);
            }
            Role::Start => {
                hand_on(target, "");
                self.link(wire[1], self.firing(target)[1]);
            }
            _ => self.pass(wire, self.firing(target)),
        }
        self.link(wire[1], wire[0]);
        let is_an_action = || {
            let kind = port.map(|port| port.wire.kind);
            node.settings.get(PORT_NAME).is_some_and(|name| name == "action")
                || matches!(kind, Some(WireKind::DiscreteAction | WireKind::Control))
        };
        if node.role == Role::Output && is_an_action() {
            self.actions.push(wire[0]);
        }
    }
}
