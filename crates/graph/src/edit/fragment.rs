//! Copying, pasting and removing parts of a level.

use std::collections::{HashMap, HashSet};

use super::{Ids, Refused, composite, level, no_node};
use crate::{Catalogue, Graph, Position, layout, limits, structural::PAIRED_WITH};

impl Graph {
    /// These nodes and containers of this level, with the wires between them and their grants. `Op::Paste` takes its JSON.
    pub fn copy(&self, ids: &[String]) -> Self {
        let ids: HashSet<_> = ids.iter().collect();
        Self {
            nodes: self.nodes.iter().filter(|node| ids.contains(&node.id)).cloned().collect(),
            edges: self
                .edges
                .iter()
                .filter(|edge| ids.contains(&edge.source) && ids.contains(&edge.target))
                .cloned()
                .collect(),
            containers: self.containers.iter().filter(|container| ids.contains(&container.id)).cloned().collect(),
            grants: self.grants.iter().filter(|grant| ids.contains(&grant.node)).cloned().collect(),
            ..Self::default()
        }
    }

    /// The composite at this path as a graph of its own, to save. It takes along the outer containers that it uses.
    pub fn extract(&self, path: &[String]) -> Option<Self> {
        let mut inner = Self { is_node: true, ..self.at(path).filter(|_| !path.is_empty())?.clone() };
        let mut used = Vec::new();
        each_outer_grant(&mut inner, &mut |container| {
            used.push(container.clone());
            true
        });
        for id in used {
            let found = (0..path.len()).rev().find_map(|depth| self.at(&path[..depth])?.container(&id));
            inner.containers.extend(found.filter(|_| inner.container(&id).is_none()).cloned());
        }
        Some(inner)
    }

    pub(super) fn shift(&mut self, to: Position) {
        let from = layout::top_left(self);
        let all = self.nodes.iter_mut().map(|node| &mut node.position);
        for position in all.chain(self.containers.iter_mut().map(|container| &mut container.position)) {
            *position = Position { x: position.x + to.x - from.x, y: position.y + to.y - from.y };
        }
    }
}

/// The container's id in each grant, at any depth, that reaches beyond `graph`. With false the grant goes.
fn each_outer_grant(graph: &mut Graph, visit: &mut dyn FnMut(&mut String) -> bool) {
    let own: HashSet<_> = graph.containers.iter().map(|container| container.id.clone()).collect();
    each_reaching_grant(graph, &mut |container| own.contains(container) || visit(container));
}

/// As `each_outer_grant`, but also those to `graph`'s own containers.
fn each_reaching_grant(graph: &mut Graph, visit: &mut dyn FnMut(&mut String) -> bool) {
    graph.grants.retain_mut(|grant| visit(&mut grant.container));
    graph
        .nodes
        .iter_mut()
        .filter_map(|node| node.subgraph.as_deref_mut())
        .for_each(|inner| each_outer_grant(inner, visit));
}

pub(super) fn check_size(root: &Graph) -> Refused {
    fn depth(graph: &Graph) -> usize {
        graph.nodes.iter().filter_map(|node| node.subgraph.as_deref()).map(|inner| depth(inner) + 1).max().unwrap_or(0)
    }
    let levels = root.levels();
    let nodes: usize = levels.iter().map(|level| level.nodes.len()).sum();
    let edges: usize = levels.iter().map(|level| level.edges.len()).sum();
    let sizes = [
        (nodes, limits::NODES, "nodes"),
        (edges, limits::EDGES, "edges"),
        (depth(root), limits::DEPTH, "levels of composites"),
    ];
    let over = sizes.into_iter().find(|(size, most, _)| size > most);
    over.map_or(Ok(()), |(_, most, what)| Err(format!("a graph may have at most {most} {what}")))
}

pub(super) fn remove(graph: &mut Graph, ids: &[String]) -> Refused {
    let nodes: HashSet<_> = graph.nodes.iter().map(|node| node.id.clone()).collect();
    let containers: HashSet<_> = graph.containers.iter().map(|container| container.id.clone()).collect();
    if let Some(id) = ids.iter().find(|id| !nodes.contains(*id) && !containers.contains(*id)) {
        return Err(no_node(id));
    }
    let gone: HashSet<_> = ids.iter().collect();
    graph.nodes.retain(|node| !gone.contains(&node.id));
    graph.containers.retain(|container| !gone.contains(&container.id));
    graph.edges.retain(|edge| !gone.contains(&edge.source) && !gone.contains(&edge.target));
    graph.grants.retain(|grant| !gone.contains(&grant.node));
    each_reaching_grant(graph, &mut |container| !(gone.contains(container) && containers.contains(container)));
    Ok(())
}

/// The ids of the containers that the level at this path can be granted.
pub(super) fn containers_in_reach(root: &Graph, at: &[String]) -> HashSet<String> {
    let levels = (0..=at.len()).filter_map(|depth| root.at(&at[..depth]));
    levels.flat_map(|level| level.containers.iter().map(|container| container.id.clone())).collect()
}

/// Gives `part` ids that are free in `graph`, and hide no container in reach. Returns its nodes' new ids by their old.
pub(super) fn rename_for(graph: &Graph, in_reach: &HashSet<String>, part: &mut Graph) -> HashMap<String, String> {
    let (mut things, mut links) = (Ids::of_things(graph), Ids::of_links(graph));
    in_reach.iter().filter(|id| graph.container(id).is_none()).for_each(|id| drop(things.fresh(id)));
    let mut renew = |id: &mut String| {
        (id.clone(), {
            *id = things.fresh(id);
            id.clone()
        })
    };
    let nodes: HashMap<_, _> = part.nodes.iter_mut().map(|node| renew(&mut node.id)).collect();
    let containers: HashMap<_, _> = part.containers.iter_mut().map(|container| renew(&mut container.id)).collect();
    for gate in part.nodes.iter_mut().filter(|node| node.is_gate()) {
        match gate.paired_with().and_then(|partner| nodes.get(partner)) {
            Some(partner) => gate.config.insert(PAIRED_WITH.into(), partner.as_str().into()),
            None => gate.config.shift_remove(PAIRED_WITH),
        };
    }
    let follow = |id: &mut String| nodes.get(id).map(|new| id.clone_from(new)).is_some();
    part.edges.retain_mut(|edge| follow(&mut edge.source) && follow(&mut edge.target));
    part.grants.retain_mut(|grant| follow(&mut grant.node));
    each_reaching_grant(part, &mut |id| {
        containers.get(id).map(|new| id.clone_from(new)).is_some() || in_reach.contains(id)
    });
    let link_ids =
        part.edges.iter_mut().map(|edge| &mut edge.id).chain(part.grants.iter_mut().map(|grant| &mut grant.id));
    link_ids.for_each(|id| *id = links.fresh(id));
    nodes
}

/// Gives the ids of its nodes and containers.
pub(super) fn absorb(graph: &mut Graph, part: Graph) -> Vec<String> {
    let ids = part.nodes.iter().map(|node| &node.id).chain(part.containers.iter().map(|container| &container.id));
    let made = ids.cloned().collect();
    graph.nodes.extend(part.nodes);
    graph.edges.extend(part.edges);
    graph.containers.extend(part.containers);
    graph.grants.extend(part.grants);
    made
}

pub(super) fn paste(
    root: &mut Graph,
    at: &[String],
    catalogue: &Catalogue,
    mut part: Graph,
    position: Option<Position>,
) -> Refused<Vec<String>> {
    composite::rank_after(root, &mut part);
    let in_reach = containers_in_reach(root, at);
    let graph = level(root, at)?;
    part.shift(position.unwrap_or_else(|| layout::free_place(graph, catalogue)));
    rename_for(graph, &in_reach, &mut part);
    let made = absorb(graph, part);
    composite::unrank(root);
    Ok(made)
}
