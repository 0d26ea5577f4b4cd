//! Keeps the port lists of a loop's gates, so that a person need not.

use std::collections::{BTreeSet, HashSet};

use canvas_graph::{Edge, Graph, Json, NodeDef, Op, Settings, Wire, structural::*};
use serde_json::json;

use super::wiring::{connect, disconnect, fresh};

fn list_name(gate: &NodeDef) -> &'static str {
    if gate.is(ITER_IN) { INIT_PORTS } else { CARRIED_PORTS }
}

fn listed(gate: &NodeDef) -> Vec<Json> {
    gate.config.get(list_name(gate)).and_then(Json::as_array).cloned().unwrap_or_default()
}

fn relist(gate: &NodeDef, ports: Vec<Json>) -> Op {
    Op::Configure { id: gate.id.clone(), config: Settings::from_iter([(list_name(gate).into(), ports.into())]) }
}

fn set_persist(start: &NodeDef, name: &str, persists: bool) -> Op {
    let mut ports = listed(start);
    ports.iter_mut().filter(|port| port["name"] == name).for_each(|port| port["persist"] = persists.into());
    relist(start, ports)
}

fn partner<'a>(level: &'a Graph, gate: &NodeDef) -> Option<&'a NodeDef> {
    level.node(gate.paired_with()?).filter(|other| other.is_gate() && other.node_type != gate.node_type)
}

fn leaving<'a>(level: &'a Graph, node: &'a str, port: String) -> impl Iterator<Item = &'a Edge> {
    level.edges.iter().filter(move |edge| edge.source == node && edge.source_port == port)
}

/// The edits that give `gate` another input, and that input's name.
///
/// A value that only starts a loop is kept for every iteration. Once one of its name is carried too, that follows it
/// to the same inputs.
pub fn new_port(level: &Graph, gate: &NodeDef, wish: &str, wire: Wire) -> (Vec<Op>, String) {
    let (mut ports, other, is_start) = (listed(gate), partner(level, gate), gate.is(ITER_IN));
    let theirs = other.map(listed).unwrap_or_default();
    let clashes = |port: &Json| {
        port["wire_type"].as_str().and_then(|name| name.parse::<Wire>().ok()).is_some_and(|own| own != wire)
    };
    let name = fresh(wish, |name| {
        name == STOP || ports.iter().chain(theirs.iter().filter(|port| clashes(port))).any(|port| port["name"] == name)
    });
    let twin = other.filter(|_| theirs.iter().any(|port| port["name"] == name));
    ports.push(json!({"name": name, "wire_type": wire, "required": true, "persist": !is_start || twin.is_none()}));
    let mut ops = vec![relist(gate, ports)];
    if let Some(other) = twin {
        let (start, known, new) = if is_start { (gate, CARRIED, INIT) } else { (other, INIT, CARRIED) };
        ops.extend((!is_start).then(|| set_persist(start, &name, false)));
        let followed = leaving(level, &start.id, format!("{known}{name}"));
        ops.extend(
            followed.map(|edge| connect([&start.id, &format!("{new}{name}")], [&edge.target, &edge.target_port])),
        );
    }
    (ops, if is_start { format!("{INIT}{name}") } else { name })
}

/// Each gate's id, with each input of it that has a wire.
pub fn fed_ports(level: &Graph) -> BTreeSet<(String, String)> {
    let gates: HashSet<_> = level.nodes.iter().filter(|node| node.is_gate()).map(|node| &node.id).collect();
    let into_gates = level.edges.iter().filter(|edge| gates.contains(&edge.target));
    into_gates.map(|edge| (edge.target.clone(), edge.target_port.clone())).collect()
}

/// Takes a port off a gate's list, unless some node would then be left without its value.
pub fn drop_port(level: &Graph, gate: &str, input: &str) -> Vec<Op> {
    let Some(gate) = level.node(gate) else { return Vec::new() };
    let (is_start, other) = (gate.is(ITER_IN), partner(level, gate));
    let name = if is_start { input.strip_prefix(INIT).unwrap_or(input) } else { input };
    let start = if is_start { Some(gate) } else { other };
    let fed = |prefix: &str| -> BTreeSet<_> {
        let edges = start.into_iter().flat_map(|start| leaving(level, &start.id, format!("{prefix}{name}")));
        edges.map(|edge| [&*edge.source, &edge.target, &edge.target_port]).collect()
    };
    let (own, twin) = if is_start { (INIT, CARRIED) } else { (CARRIED, INIT) };
    // Without a first value, the inputs that a carried one feeds would never be reached.
    let is_needed = !fed(own).is_empty() && (is_start || !fed(own).is_subset(&fed(twin)));
    let (gone, kept): (Vec<_>, Vec<_>) = listed(gate).into_iter().partition(|port| port["name"] == name);
    if gone.is_empty() || is_needed || leaving(level, &gate.id, format!("{FINAL}{name}")).next().is_some() {
        return Vec::new();
    }
    let cuts =
        fed(own).into_iter().map(|[start, node, port]| disconnect([start, &format!("{own}{name}")], [node, port]));
    let constant = start.filter(|start| !is_start && listed(start).iter().any(|port| port["name"] == name));
    cuts.chain([relist(gate, kept)]).chain(constant.map(|start| set_persist(start, name, true))).collect()
}

/// Changes settings. Wires follow a port that this renames, and go with one that it takes away.
pub fn configure(level: &Graph, catalogue: &canvas_graph::Catalogue, node: &NodeDef, config: Settings) -> Vec<Op> {
    let nodes = std::iter::once(node).chain(partner(level, node)).cloned().collect();
    let mut alone = Graph { nodes, ..Graph::default() };
    let before = catalogue.ports(&alone);
    alone.nodes[0].config.extend(config.clone());
    let (after, mut cuts, mut joins) = (catalogue.ports(&alone), Vec::new(), Vec::new());
    let renamed = |id: &str, name: &str, is_input: bool| {
        let at = alone.nodes.iter().position(|node| node.id == id)?;
        let [old, new] = [&before[at], &after[at]].map(|ports| if is_input { &ports.inputs } else { &ports.outputs });
        let has = |ports: &[canvas_graph::Port], name: &str| ports.iter().position(|port| *port.name == *name);
        let row = has(old, name).filter(|_| has(new, name).is_none())?;
        Some(
            new.get(row)
                .filter(|port| old.len() == new.len() && has(old, &port.name).is_none())
                .map(|port| port.name.to_string()),
        )
    };
    for edge in &level.edges {
        let changes = [renamed(&edge.source, &edge.source_port, false), renamed(&edge.target, &edge.target_port, true)];
        if changes != [None, None] {
            cuts.push(disconnect([&edge.source, &edge.source_port], [&edge.target, &edge.target_port]));
            let [from, to] = changes;
            let ends = from.unwrap_or(Some(edge.source_port.clone())).zip(to.unwrap_or(Some(edge.target_port.clone())));
            joins.extend(ends.map(|(from, to)| connect([&edge.source, &from], [&edge.target, &to])));
        }
    }
    cuts.into_iter().chain([Op::Configure { id: node.id.clone(), config }]).chain(joins).collect()
}
