//! The checks that need only one level, which edits make too.

use std::collections::{HashMap, HashSet};

use super::{Problem, ProblemKind::*, nearest};
use crate::{
    Catalogue, Graph, Json, NodeDef, NodeType, Port, Ports, catalogue::schema, document::HOOKS, limits,
    run::check_state, structural::*,
};

pub(crate) fn unknown_type(catalogue: &Catalogue, id: &str) -> String {
    let meant = nearest(id, catalogue.types().map(|known| known.id.as_str()));
    format!(
        "no node type {id:.100} is installed{}",
        meant.map(|id| format!("; did you mean {id}?")).unwrap_or_default()
    )
}

pub(crate) fn find_port<'a>(ports: &'a Ports, name: &str, is_input: bool) -> Result<&'a Port, String> {
    let (side, word) = if is_input { (&ports.inputs, "input") } else { (&ports.outputs, "output") };
    side.iter().find(|port| *port.name == *name).ok_or_else(|| {
        let names: Vec<_> = side.iter().take(24).map(|port| &*port.name).collect();
        let known = if names.is_empty() { "none".into() } else { names.join(", ") };
        format!("has no {word} \"{name:.100}\" (it has {known})")
    })
}

/// Each setting that is wrong, with why. Others that the type does not know are kept, unless they look like slips.
pub(crate) fn bad_settings<'a>(node: &'a NodeDef, node_type: &'a NodeType) -> impl Iterator<Item = (&'a str, String)> {
    node.config.iter().filter(|(_, value)| !value.is_null()).filter_map(|(name, value)| {
        let cause = match node_type.settings["properties"].get(name) {
            Some(of_setting) => schema::fits(value, of_setting).err()?,
            None => {
                let unset = node_type.each_setting().map(|(known, _)| known.as_str());
                let meant = nearest(name, unset.filter(|known| known.len() > 5 && !node.config.contains_key(*known)))?;
                format!("is not known; did you mean {meant}?")
            }
        };
        Some((name.as_str(), format!("the setting {name} {cause}")))
    })
}

/// The ids of a level's containers, and of those further out.
pub(super) struct Containers<'a>(HashSet<&'a str>, Option<&'a Containers<'a>>);

pub(super) struct Level<'a> {
    pub graph: &'a Graph,
    pub catalogue: &'a Catalogue,
    pub path: &'a [String],
    pub around: Option<&'a Containers<'a>>,
}

impl Level<'_> {
    fn path_to(&self, id: &str) -> Vec<String> {
        self.path.iter().cloned().chain([id.into()]).collect()
    }

    pub fn check(&self, problems: &mut Vec<Problem>) {
        let Self { graph, catalogue, .. } = *self;
        let mut report = |kind, id: &str, port: Option<&str>, message: String| {
            problems.push(Problem::new(kind, self.path_to(id), port, message));
        };
        let ports = catalogue.ports(graph);
        let mut nodes = HashMap::new();
        for (node, ports) in graph.nodes.iter().zip(&ports) {
            if nodes.insert(node.id.as_str(), (node, ports)).is_some() {
                report(DuplicateId, &node.id, None, "two nodes have this id".into());
            }
            for why in node.hooks().filter_map(Result::err) {
                report(BadSetting, &node.id, Some(HOOKS), format!("a hook cannot be read: {why}"));
            }
        }

        for node in graph.nodes.iter().filter(|node| node.subgraph.is_none()) {
            let Some(node_type) = catalogue.get(&node.node_type) else {
                report(UnknownNodeType, &node.id, None, unknown_type(catalogue, &node.node_type));
                continue;
            };
            if node_type.subgraph.is_some() {
                report(BadSetting, &node.id, None, "a saved composite needs its own copy as \"subgraph\"".into());
            }
            bad_settings(node, node_type).for_each(|(name, why)| report(BadSetting, &node.id, Some(name), why));
            for name in
                schema::required(&node_type.settings).filter(|name| node_type.setting(&node.config, name).is_none())
            {
                report(BadSetting, &node.id, Some(name), format!("the setting {name} needs a value"));
            }
            if node.is_gate() {
                let listed = if node.is(ITER_IN) { INIT_PORTS } else { CARRIED_PORTS };
                if node.config.get(listed).and_then(Json::as_array).is_some_and(|all| all.len() > limits::PORTS) {
                    report(TooLarge, &node.id, Some(listed), format!("a gate has at most {} ports", limits::PORTS));
                }
                let other = if node.is(ITER_IN) { ITER_OUT } else { ITER_IN };
                let partner = node.paired_with().and_then(|id| nodes.get(id)).map(|(partner, _)| partner);
                if !partner.is_some_and(|partner| partner.is(other) && partner.paired_with() == Some(&node.id)) {
                    let message =
                        format!("{PAIRED_WITH} must name an {other} beside it, which names this node in turn");
                    report(UnpairedGate, &node.id, Some(PAIRED_WITH), message);
                }
            }
        }

        let mut edge_ids = HashSet::new();
        for edge in &graph.edges {
            let (from, to) = (Some(edge.source_port.as_str()), Some(edge.target_port.as_str()));
            if !edge_ids.insert(&edge.id) {
                report(DuplicateId, &edge.target, to, format!("two wires have the id {}", edge.id));
            }
            let dangling = |id| format!("the wire {} names the node {id}, which does not exist", edge.id);
            let (source, target) = match (nodes.get(&*edge.source), nodes.get(&*edge.target)) {
                (Some(source), Some(target)) => (source.1, target.1),
                (Some(_), None) => {
                    report(DanglingEdge, &edge.source, from, dangling(&edge.target));
                    continue;
                }
                (None, _) => {
                    report(DanglingEdge, &edge.target, to, dangling(&edge.source));
                    continue;
                }
            };
            let output = find_port(source, &edge.source_port, false);
            let input = find_port(target, &edge.target_port, true);
            if let (Ok(output), Ok(input)) = (&output, &input)
                && let Err(why) = output.wire.feeds(input.wire)
            {
                report(
                    TypeMismatch,
                    &edge.target,
                    to,
                    format!("wired from {}.{}: {why}", edge.source, edge.source_port),
                );
            }
            for (found, id, port) in [(output, &edge.source, from), (input, &edge.target, to)] {
                found.err().into_iter().for_each(|why| report(UnknownPort, id, port, format!("the node {why}")));
            }
        }

        let mut containers = Containers(HashSet::new(), self.around);
        for container in &graph.containers {
            if !containers.0.insert(&container.id) {
                report(DuplicateId, &container.id, None, "two containers have this id".into());
            }
            for (name, state) in &container.states {
                check_state(state).err().into_iter().for_each(|why| report(BadState, &container.id, Some(name), why));
            }
        }
        for grant in &graph.grants {
            let mut outwards = std::iter::successors(Some(&containers), |level| level.1);
            if !nodes.contains_key(&*grant.node) {
                report(BadGrant, &grant.node, None, format!("it is granted {}, but does not exist", grant.container));
            } else if !outwards.any(|level| level.0.contains(&*grant.container)) {
                report(BadGrant, &grant.node, None, format!("it is granted {}, which does not exist", grant.container));
            }
        }

        for node in &graph.nodes {
            if let Some(graph) = &node.subgraph {
                Level { graph, catalogue, path: &self.path_to(&node.id), around: Some(&containers) }.check(problems);
            }
        }
    }
}
