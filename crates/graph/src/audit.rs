//! Which privileged outputs can reach the action, and by what way.
//!
//! All that carries a value or a decision is a place in one network, which is searched once from the actions
//! backwards and once from the privileged outputs forwards.

mod network;

use std::collections::{BTreeMap, HashSet, VecDeque};

use serde::Serialize;

use self::network::{Network, Place};
use crate::{Catalogue, Flat, FlatEdge, Graph, flat::Role, flat_id, structural::PORT_NAME};

/// Of a longer way, only the first are named.
const STOPS_NAMED: usize = 24;

/// A privileged output that can reach the action.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Leak {
    /// `node.port`, with the node's flat id.
    pub output: String,
    /// The ids of the composites around that node, and then its own.
    pub path: Vec<String>,
    /// The inputs and containers on its shortest way, the action last.
    pub way: Vec<String>,
}

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} → {}", self.output, self.way.join(" → "))
    }
}

/// A node's flat id and a port, as one level of the graph shows them.
pub type WireEnd = (String, String);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Audit {
    pub leaks: Vec<Leak>,
    /// What the audit cannot see into. Each is a sentence.
    pub doubts: Vec<String>,
    /// Every wire on any way from a leak to the action.
    pub wires: HashSet<[WireEnd; 2]>,
    /// The flat ids of the nodes and containers on those ways, and of the composites around them.
    pub blocks: HashSet<String>,
}

impl Audit {
    /// The privileged outputs that reach the action, each as `node.port`.
    pub fn ground_truth(&self) -> Vec<String> {
        self.leaks.iter().map(|leak| leak.output.clone()).collect()
    }
}

/// The graph need not have passed `check`. One that is too large to run has no findings.
pub fn audit(graph: &Graph, catalogue: &Catalogue) -> Audit {
    let flat = Flat::with_boundaries(graph, catalogue).unwrap_or_default();
    let network = Network::of(&flat, catalogue);
    let onward = search(&network.before, network.actions.iter().copied());
    let from_truth = search(&network.after, network.privileged.iter().map(|(place, ..)| *place));
    let is_on_a_way = |place: Place| onward[place].is_some() && from_truth[place].is_some();

    let mut audit = Audit::default();
    for &(place, node, output) in network.privileged.iter().filter(|(place, ..)| onward[*place].is_some()) {
        let node = &flat.nodes[node];
        let output = format!("{}.{}", node.id, node.ports.outputs[output].name);
        audit.leaks.push(Leak { output, path: node.path.clone(), way: way(&network, &onward, place) });
        audit.blocks.insert(node.id.clone());
    }
    for (edge, _) in network.wires().filter(|(_, places)| places.iter().any(|place| is_on_a_way(*place))) {
        audit.wires.insert(ends(&flat, edge));
        audit.blocks.extend([edge.source, edge.target].map(|node| flat.nodes[node].id.clone()));
    }
    for (_, node) in flat.nodes.iter().enumerate().filter(|(at, _)| network.firing(*at).into_iter().any(is_on_a_way)) {
        audit.blocks.extend((1..=node.path.len()).map(|depth| flat_id(&node.path[..depth])));
    }
    let containers = flat.containers.iter().enumerate().filter(|(at, _)| is_on_a_way(network.container(*at)));
    audit.blocks.extend(containers.map(|(_, container)| container.id.clone()));

    let firing = |found: &[Option<Place>], node: usize| found[network.firing(node)[0]].is_some();
    audit.doubts = shared_memory(&flat, catalogue, |node| [&from_truth, &onward].map(|found| firing(found, node)));
    let unknown = flat.nodes.iter().find(|node| node.ports.is_placeholder);
    audit.doubts.extend(unknown.map(|node| {
        format!("it is not known what {} gives or does, as its type {} is not installed", node.id, node.node_type)
    }));
    audit
}

/// `standing` says of a node whether ground truth reaches it, and whether it leads to the action.
fn shared_memory(flat: &Flat, catalogue: &Catalogue, standing: impl Fn(usize) -> [bool; 2]) -> Vec<String> {
    let mut processes = BTreeMap::<_, [Option<&str>; 2]>::new();
    for (at, node) in flat.nodes.iter().enumerate() {
        let process = catalogue.get(&node.node_type).and_then(|known| known.conduct.process.as_ref());
        let [is_reached, leads] = standing(at);
        let knows = is_reached || node.ports.outputs.iter().any(|port| port.privileged);
        if let Some(process) = process.filter(|_| knows != leads) {
            processes.entry(process).or_default()[usize::from(leads)].get_or_insert(&node.id);
        }
    }
    let doubt = |(process, [knowing, leading]): (&String, [Option<&str>; 2])| {
        let (knowing, leading) = (knowing?, leading?);
        Some(format!(
            "{knowing} has ground truth, and shares the memory of the node set {process} with {leading}, which leads to the action"
        ))
    };
    processes.into_iter().filter_map(doubt).collect()
}

/// For each place that is reached, the one from which it first was. A start is reached from itself.
fn search(next: &[Vec<Place>], starts: impl Iterator<Item = Place>) -> Vec<Option<Place>> {
    let (mut reached, mut open) = (vec![None; next.len()], VecDeque::from_iter(starts));
    open.iter().for_each(|start| reached[*start] = Some(*start));
    while let Some(place) = open.pop_front() {
        for &found in &next[place] {
            if reached[found].is_none() {
                reached[found] = Some(place);
                open.push_back(found);
            }
        }
    }
    reached
}

fn way(network: &Network<'_>, onward: &[Option<Place>], from: Place) -> Vec<String> {
    let mut places = std::iter::successors(Some(from), |place| onward[*place].filter(|next| next != place));
    // A named stop has at most a few unnamed places around it, except at composites' boundaries.
    let mut way: Vec<_> = places.by_ref().take(8 * STOPS_NAMED).filter_map(|place| network.name(place)).collect();
    if places.next().is_some() || way.len() > STOPS_NAMED {
        way.truncate(STOPS_NAMED);
        way.push("…".into());
    }
    way
}

/// A wire to or from the outside of a boundary is drawn at its composite.
fn ends(flat: &Flat, edge: &FlatEdge) -> [WireEnd; 2] {
    [(edge.source, edge.output, false), (edge.target, edge.input, true)].map(|(node, port, is_input)| {
        let node = &flat.nodes[node];
        let ports = if is_input { &node.ports.inputs } else { &node.ports.outputs };
        match ports.get(port).filter(|_| is_input || node.role != Role::Latch) {
            Some(port) => (node.id.clone(), port.name.to_string()),
            None => {
                let name = node.settings.get(PORT_NAME).and_then(|name| name.as_str());
                (flat_id(&node.path[..node.path.len() - 1]), name.unwrap_or_default().into())
            }
        }
    })
}
