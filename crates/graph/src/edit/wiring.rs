use std::collections::{HashMap, HashSet};

use super::{Ids, Refused, no_node};
use crate::{Catalogue, Edge, Graph, Wire, check::level::find_port, structural::GRAPH_IN};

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

/// After the boundaries of the composite at this path have changed, its wires follow a renamed port or go with a lost one.
///
/// `renamed` is a boundary node's id, and the name that its port had.
pub(super) fn drop_lost_wires(root: &mut Graph, at: &[String], catalogue: &Catalogue, renamed: Option<(&str, &str)>) {
    let Some((id, outer)) = at.split_last().and_then(|(id, outer)| Some((id, root.at_mut(outer)?))) else { return };
    let Some(composite) = outer.node(id) else { return };
    let ports = catalogue.ports_of(outer, composite);
    let renamed = renamed.and_then(|(boundary, before)| {
        let boundary = composite.subgraph.as_ref()?.node(boundary)?;
        Some((boundary.is(GRAPH_IN), before, boundary.boundary_port()?.to_owned()))
    });
    let survives = |node: &String, port: &mut String, is_input: bool| {
        if node != id || find_port(&ports, port, is_input).is_ok() {
            return true;
        }
        let now = renamed.as_ref().filter(|(side, before, _)| *side == is_input && before == port);
        now.map(|(_, _, now)| port.clone_from(now)).is_some()
    };
    outer.edges.retain_mut(|edge| {
        survives(&edge.source, &mut edge.source_port, false) && survives(&edge.target, &mut edge.target_port, true)
    });
}
