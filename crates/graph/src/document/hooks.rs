//! All the hooks of a file: the graph's, its composites' and its nodes' own.

use super::{Graph, Hook, NodeDef, read};
use crate::{FlatNode, flat_id};

/// The setting that holds a node's own.
pub(crate) const HOOKS: &str = "hooks";

/// A hook, with the part of the graph that it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct ScopedHook {
    pub hook: Hook,
    /// The node or composite that has it. Empty for the graph.
    pub path: Vec<String>,
    /// Its level has no node of the id that it names, as when that has been grouped.
    looks_inside: bool,
}

impl ScopedHook {
    /// With no node, whether it is for the events of the whole run.
    pub fn matches(&self, node: Option<&FlatNode>) -> bool {
        let Hook { match_node_id: id, match_node_type: pattern, .. } = &self.hook;
        let Some(node) = node else { return id.is_none() && pattern == "*" };
        let Some(within) = node.path.strip_prefix(&self.path[..]) else { return false };
        match (id, pattern.strip_suffix('*')) {
            (Some(_), _) if within.is_empty() => true,
            (Some(id), _) => within[0] == *id || flat_id(within) == *id || self.looks_inside && within.contains(id),
            (None, Some(start)) => node.node_type.starts_with(start),
            (None, None) => node.node_type == *pattern,
        }
    }
}

impl NodeDef {
    /// Each hook among its settings, or why it cannot be read.
    pub(crate) fn hooks(&self) -> impl Iterator<Item = Result<Hook, String>> {
        let listed = self.config.get(HOOKS).and_then(|listed| listed.as_array()).into_iter().flatten();
        listed.filter(|one| one.get("command").is_some()).map(|one| read::hook(one).map_err(|fault| fault.cause))
    }
}

impl Graph {
    /// Outer ones first, so that the innermost has the last word on a value.
    pub fn all_hooks(&self) -> Vec<ScopedHook> {
        let mut all = Vec::new();
        self.gather_hooks(&mut Vec::new(), &mut all);
        all
    }

    fn gather_hooks(&self, path: &mut Vec<String>, all: &mut Vec<ScopedHook>) {
        let ids: std::collections::HashSet<_> = self.nodes.iter().map(|node| &node.id).collect();
        all.extend(self.hooks.iter().map(|hook| {
            let looks_inside = hook.match_node_id.as_ref().is_some_and(|id| !ids.contains(id));
            ScopedHook { hook: hook.clone(), path: path.clone(), looks_inside }
        }));
        for node in &self.nodes {
            path.push(node.id.clone());
            all.extend(node.hooks().flatten().map(|hook| {
                // All that a composite holds, or else the node alone.
                let match_node_id = node.subgraph.is_none().then(|| node.id.clone());
                let hook = Hook { match_node_id, match_node_type: "*".into(), ..hook };
                ScopedHook { hook, path: path.clone(), looks_inside: false }
            }));
            node.subgraph.iter().for_each(|inner| inner.gather_hooks(path, all));
            path.pop();
        }
    }
}
