//! Grouping and ungrouping, which leave the flattened graph as it was.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::{Ids, Refused, fragment, level, no_node, wiring::edge};
use crate::{Catalogue, Edge, Grant, Graph, NodeDef, Position, flat::has_loop, layout, limits, structural::*};

/// Each node's and each edge's order, as flattening meets them.
fn orders<'a>(graph: &'a mut Graph, nodes: &mut Vec<&'a mut Option<u64>>, edges: &mut Vec<&'a mut Option<u64>>) {
    edges.extend(graph.edges.iter_mut().map(|edge| &mut edge.order));
    for node in &mut graph.nodes {
        nodes.push(&mut node.order);
        node.subgraph.iter_mut().for_each(|inner| orders(inner, nodes, edges));
    }
}

/// Numbers the graphs' nodes and edges in their order of firing, one graph after the other.
fn rank_all(graphs: &mut [&mut Graph]) {
    let mut next = [0.., 0..];
    for graph in graphs {
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        orders(graph, &mut nodes, &mut edges);
        for (mut all, next) in [nodes, edges].into_iter().zip(&mut next) {
            all.sort_by_key(|order| order.unwrap_or(u64::MAX));
            all.into_iter().for_each(|order| *order = next.next());
        }
    }
}

pub(super) fn rank(root: &mut Graph) {
    rank_all(&mut [root]);
}

pub(super) fn rank_after(root: &mut Graph, part: &mut Graph) {
    rank_all(&mut [root, part]);
}

/// Without composites, the order in the file says it all.
pub(super) fn unrank(root: &mut Graph) {
    if root.nodes.iter().all(|node| node.subgraph.is_none()) {
        root.nodes.sort_by_key(|node| node.order);
        root.edges.sort_by_key(|edge| edge.order);
        root.nodes.iter_mut().for_each(|node| node.order = None);
        root.edges.iter_mut().for_each(|edge| edge.order = None);
    }
}

/// Gives the composite's id. The level's own boundary nodes stay where they are.
pub(super) fn group(
    graph: &mut Graph,
    catalogue: &Catalogue,
    ids: &[String],
    id: &Option<String>,
    label: &Option<String>,
) -> Refused<String> {
    let all: HashMap<_, _> = graph
        .nodes
        .iter()
        .zip(catalogue.ports(graph))
        .map(|(node, ports)| (node.id.clone(), (node.is_boundary(), ports)))
        .collect();
    if let Some(id) = ids.iter().find(|id| !all.contains_key(*id) && graph.container(id).is_none()) {
        return Err(no_node(id));
    }
    let chosen: HashSet<_> =
        ids.iter().filter(|id| all.get(*id).is_some_and(|(is_boundary, _)| !is_boundary)).cloned().collect();
    if chosen.is_empty() {
        return Err("choose at least one node, besides inputs, outputs and containers".into());
    }
    for gate in graph.nodes.iter().filter(|node| chosen.contains(&node.id)) {
        if let Some(partner) =
            gate.paired_with().filter(|partner| all.contains_key(*partner) && !chosen.contains(*partner))
        {
            return Err(format!(
                "a loop's start and end stay together: choose both {} and {partner}, or neither",
                gate.id
            ));
        }
    }
    let id = Ids::of_things(graph).given_or(id, "group")?;
    let mut links = Ids::of_links(graph);
    let mut inner = Graph { name: label.clone().unwrap_or_default(), ..Graph::default() };
    inner.nodes = graph.nodes.extract_if(.., |node| chosen.contains(&node.id)).collect();
    inner.grants = graph.grants.extract_if(.., |grant| chosen.contains(&grant.node)).collect();
    let (corner, far_corner, loops) =
        (layout::top_left(&inner), layout::bottom_right(&inner, catalogue), has_loop(&inner));

    // One port for each output whose wires cross. Each wire keeps its own last segment, and with it its rank.
    let (mut things, mut names) = (Ids::of_things(&inner), [Ids::default(), Ids::default()]);
    let (mut boundaries, mut counts) = (HashMap::new(), [0, 0]);
    for wire in std::mem::take(&mut graph.edges) {
        let is_input = chosen.contains(&wire.target);
        if chosen.contains(&wire.source) == is_input {
            if is_input { &mut inner.edges } else { &mut graph.edges }.push(wire);
            continue;
        }
        let from = [&*wire.source, &*wire.source_port];
        let (boundary, port) = boundaries.entry(from.map(String::from)).or_insert_with(|| {
            let side = usize::from(is_input);
            let port = names[side].fresh(if wire.source_port.is_empty() { VALUE } else { &wire.source_port });
            let (node_type, prefix) = if is_input { (GRAPH_IN, "in") } else { (GRAPH_OUT, "out") };
            let mut node = NodeDef::new(things.fresh(&format!("{prefix}_{port:.100}")), node_type);
            let carried = all.get(from[0]).and_then(|(_, ports)| ports.output(from[1])).map(|output| output.wire);
            node.config
                .extend([(PORT_NAME.into(), json!(port)), (WIRE_TYPE.into(), json!(carried.unwrap_or_default()))]);
            node.config.extend((loops && !is_input).then(|| (HOLD.into(), json!(false))));
            let x = if is_input {
                corner.x - layout::NODE_WIDTH - layout::COLUMN_GAP
            } else {
                far_corner.x + layout::COLUMN_GAP
            };
            node.position = Position { x, y: corner.y + counts[side] as f64 * layout::BOUNDARY_PITCH };
            counts[side] += 1;
            match is_input {
                true => graph.edges.push(edge(links.fresh("edge"), from, [&id, &port])),
                false => inner.edges.push(edge(links.fresh("edge"), from, [&node.id, VALUE])),
            }
            let made = (node.id.clone(), port);
            inner.nodes.push(node);
            made
        });
        match is_input {
            true => inner.edges.push(Edge { source: boundary.clone(), source_port: VALUE.into(), ..wire }),
            false => graph.edges.push(Edge { source: id.clone(), source_port: port.clone(), ..wire }),
        }
    }
    if counts.iter().any(|count| *count > limits::PORTS) {
        return Err(format!("the composite would have more than {} ports on a side", limits::PORTS));
    }
    let label = label.clone().unwrap_or_default();
    graph.nodes.push(NodeDef {
        label,
        position: corner,
        subgraph: Some(Box::new(inner)),
        ..NodeDef::new(&id, COMPOSITE)
    });
    Ok(id)
}

/// Gives the ids of what came out.
pub(super) fn ungroup(root: &mut Graph, at: &[String], id: &str) -> Refused<Vec<String>> {
    let in_reach = fragment::containers_in_reach(root, at);
    let graph = level(root, at)?;
    let place = graph.nodes.iter().position(|node| node.id == id).ok_or_else(|| no_node(id))?;
    let composite = graph.nodes.remove(place);
    let has_hooks = composite.hooks().next().is_some();
    let mut inner = *composite.subgraph.ok_or_else(|| format!("{id} is no composite"))?;
    if has_hooks || !inner.hooks.is_empty() {
        return Err(format!(
            "{id} has hooks of its own, which would be lost: move them to its nodes in the file first"
        ));
    }
    // The composite's id stays taken while wires still name it.
    let in_reach = in_reach.into_iter().chain([id.into()]).collect();
    fragment::rename_for(graph, &in_reach, &mut inner);
    let boundaries: Vec<_> = inner.nodes.extract_if(.., |node| node.is_boundary()).collect();
    inner.shift(composite.position);
    let mut links = Ids::of_links(graph);
    inner
        .edges
        .iter()
        .map(|edge| &edge.id)
        .chain(inner.grants.iter().map(|grant| &grant.id))
        .for_each(|id| drop(links.fresh(id)));
    let inherited: Vec<_> = graph.grants.extract_if(.., |grant| grant.node == id).collect();
    for node in &mut inner.nodes {
        node.time_limit = node.time_limit.or(composite.time_limit);
        let own = |grant: &Grant| Grant { id: links.fresh("grant"), node: node.id.clone(), ..grant.clone() };
        inner.grants.extend(inherited.iter().map(own));
    }
    let ports: HashMap<_, _> =
        boundaries.iter().filter_map(|node| Some((&*node.id, (node.boundary_port()?, node.is(GRAPH_IN))))).collect();
    inner.grants.retain(|grant| !ports.contains_key(&*grant.node));
    let made = fragment::absorb(graph, inner);

    // The port that an end of a wire stands for, whether seen from outside or from inside.
    let crossing = |node: &str, port: &str, is_target: bool| match ports.get(node) {
        Some((name, is_input)) => Some((name.to_string(), *is_input)),
        None => (node == id).then(|| (port.to_owned(), is_target)),
    };
    let mut into: HashMap<_, Vec<Edge>> = HashMap::new();
    for wire in std::mem::take(&mut graph.edges) {
        match crossing(&wire.target, &wire.target_port, true) {
            Some(port) => into.entry(port).or_default().push(wire),
            None => graph.edges.push(wire),
        }
    }
    let mut steps = 0;
    for last in std::mem::take(&mut graph.edges) {
        let (mut open, mut is_first) = (vec![&last], true);
        while let Some(segment) = open.pop() {
            if let Some(port) = crossing(&segment.source, &segment.source_port, false) {
                open.extend(into.get(&port).into_iter().flatten().rev());
            } else {
                let id = if std::mem::take(&mut is_first) { last.id.clone() } else { links.fresh(&last.id) };
                graph.edges.push(Edge {
                    id,
                    source: segment.source.clone(),
                    source_port: segment.source_port.clone(),
                    ..last.clone()
                });
            }
            steps += 1;
            if steps + open.len() > 4 * limits::EDGES {
                return Err("its wires are too many, or lead in a circle".into());
            }
        }
    }
    Ok(made)
}
