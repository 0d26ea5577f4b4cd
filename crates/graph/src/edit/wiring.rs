use std::collections::{HashMap, HashSet};

use super::{Ids, Refused, no_node};
use crate::{Catalogue, Edge, Graph, Port, Ports, Wire, check::level::find_port};

/// A node's id and a port's name.
type End<'a> = [&'a str; 2];

pub(super) fn joins(edge: &Edge, from: End<'_>, to: End<'_>) -> bool {
    [&*edge.source, &*edge.source_port] == from && [&*edge.target, &*edge.target_port] == to
}

/// Whether this output of a level, as `[node, port]`, may be wired to that input, or else why not.
pub fn may_connect(graph: &Graph, catalogue: &Catalogue, from: End<'_>, to: End<'_>) -> Result<(), String> {
    let wire = |[id, port]: End<'_>, is_input: bool| {
        let ports = catalogue.ports_of(graph, graph.node(id).ok_or_else(|| no_node(id))?);
        let takes_any_name = !port.is_empty() && if is_input { ports.is_open } else { ports.is_placeholder };
        match find_port(&ports, port, is_input) {
            Ok(found) => Ok(found.wire),
            Err(_) if takes_any_name => Ok(Wire::ANY),
            Err(why) => Err(format!("{id} {why}")),
        }
    };
    wire(from, false)?.feeds(wire(to, true)?)?;
    if graph.edges.iter().any(|edge| joins(edge, from, to)) {
        return Err("these ports are wired already".into());
    }
    if leads(graph, to[0], from[0]) {
        return Err("wires would go round in a circle: carry the value from a loop's end to its start".into());
    }
    Ok(())
}

/// A composite's inputs need not lead to its outputs, so a way through one is left to `check`.
fn leads(graph: &Graph, from: &str, to: &str) -> bool {
    let mut seen: HashSet<_> =
        graph.nodes.iter().filter(|node| node.subgraph.is_some()).map(|node| &*node.id).collect();
    let mut after: HashMap<&str, Vec<&str>> = HashMap::new();
    graph.edges.iter().for_each(|edge| after.entry(&edge.source).or_default().push(&edge.target));
    let mut open = vec![from];
    while let Some(node) = open.pop() {
        if seen.insert(node) {
            if node == to {
                return true;
            }
            open.extend(after.get(node).into_iter().flatten());
        }
    }
    false
}

pub(super) fn edge(id: String, [source, source_port]: End<'_>, [target, target_port]: End<'_>) -> Edge {
    let (source, source_port, target, target_port) =
        (source.into(), source_port.into(), target.into(), target_port.into());
    Edge { id, source, source_port, target, target_port, ..Edge::default() }
}

pub(super) fn connect(graph: &mut Graph, catalogue: &Catalogue, from: End<'_>, to: End<'_>) -> Refused {
    let refuse = |why| format!("{} cannot be wired to {}: {why}", from.join("."), to.join("."));
    may_connect(graph, catalogue, from, to).map_err(refuse)?;
    graph.edges.push(edge(Ids::of_links(graph).fresh("edge"), from, to));
    Ok(())
}

/// What an edit of a node can change the ports of: the node, its partner, and the composite around it.
pub(super) struct Affected(Vec<(Vec<String>, String, Ports)>);

impl Affected {
    pub fn by(root: &Graph, at: &[String], id: Option<&str>, catalogue: &Catalogue) -> Self {
        let partner = id.and_then(|id| root.at(at)?.node(id)?.paired_with());
        let beside = id.into_iter().chain(partner).map(|id| (at, id));
        let around = at.split_last().map(|(id, outer)| (outer, id.as_str()));
        let with_ports =
            |(at, id): (&[String], &str)| Some((at.to_vec(), id.into(), declared(root.at(at)?, id, catalogue)?));
        Self(beside.chain(around).filter_map(with_ports).collect())
    }

    /// A port that has made way for a new one in its place was renamed, and its wires follow. Those of a lost port go.
    pub fn mend(self, root: &mut Graph, catalogue: &Catalogue) {
        for (at, id, before) in self.0 {
            let Some(graph) = root.at_mut(&at) else { continue };
            let Some(now) = declared(graph, &id, catalogue) else { continue };
            let survives = |port: &mut String, before: &[Port], now: &[Port]| {
                let place = |ports: &[Port], name: &str| ports.iter().position(|known| *known.name == *name);
                let Some(was) = place(before, port).filter(|_| place(now, port).is_none()) else { return true };
                let new = now.get(was).filter(|new| now.len() == before.len() && place(before, &new.name).is_none());
                new.map(|new| *port = new.name.to_string()).is_some()
            };
            graph.edges.retain_mut(|edge| {
                (edge.source != id || survives(&mut edge.source_port, &before.outputs, &now.outputs))
                    && (edge.target != id || survives(&mut edge.target_port, &before.inputs, &now.inputs))
            });
        }
    }
}

/// Without the ports that only its wires give it.
fn declared(graph: &Graph, id: &str, catalogue: &Catalogue) -> Option<Ports> {
    let node = graph.node(id)?;
    Some(catalogue.declared(node, node.paired_with().and_then(|partner| graph.node(partner))))
}
