//! What sets a variant apart, and how it becomes edits of the graph.

use std::{collections::HashMap, path::PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use canvas_graph::{Catalogue, Edit, Graph, NodeDef, Op, Settings, structural::COMPOSITE};
use canvas_runner::{find_node, setting_edit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::space::check_name;

/// Its parts are made in this order: `replace`, `edits`, `set`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Change {
    pub name: String,
    /// Only for a proposal: the number of the variant to change. Left out: the unchanged graph.
    pub from: Option<usize>,
    /// Settings, by NODE.KEY.
    pub set: Settings,
    /// A node's id. A node of `type`, or the `subgraph`, takes its place and its wires.
    pub replace: Option<String>,
    #[serde(rename = "type")]
    pub node_type: Option<String>,
    /// A saved composite's JSON file.
    pub subgraph: Option<PathBuf>,
    /// As graph_edit takes them.
    #[schemars(with = "Vec<Settings>")]
    pub edits: Vec<Edit>,
}

/// The files that changes name, each read once.
pub(crate) type Subgraphs = HashMap<PathBuf, Graph>;

fn edit(graph: &mut Graph, edits: &[Edit], catalogue: &Catalogue) -> Result<()> {
    graph.edit(edits, catalogue).map(drop).map_err(|error| anyhow!(error.cause))
}

impl Change {
    pub(crate) fn check(&self) -> Result<()> {
        check_name(&self.name)?;
        let successors = usize::from(self.node_type.is_some()) + usize::from(self.subgraph.is_some());
        ensure!(successors == usize::from(self.replace.is_some()), "`replace` goes with either `type` or `subgraph`");
        Ok(())
    }

    pub(crate) fn make(&self, graph: &mut Graph, catalogue: &Catalogue, subgraphs: &Subgraphs) -> Result<()> {
        if let Some(id) = &self.replace {
            self.put_in_place_of(id, graph, catalogue, subgraphs).with_context(|| format!("replace {id}"))?;
        }
        if !self.edits.is_empty() {
            graph.edit(&self.edits, catalogue)?;
        }
        let mut edits = Vec::new();
        for (name, value) in &self.set {
            // TOML reads `follow.stop_within = 1` as a table in a table.
            let inner = value.as_object().filter(|_| !name.contains('.'));
            let dotted = inner.into_iter().flatten().map(|(key, value)| (format!("{name}.{key}"), value));
            for (name, value) in dotted.chain(inner.is_none().then(|| (name.clone(), value))) {
                let (node, key) = name.rsplit_once('.').with_context(|| format!("write {name} as NODE.KEY"))?;
                edits.push(setting_edit(graph, catalogue, node, key, |_| value.clone())?);
            }
        }
        edit(graph, &edits, catalogue)
    }

    /// The new node gets each of the old one's wires by its port's name. It may do without inputs, but not outputs.
    fn put_in_place_of(&self, id: &str, graph: &mut Graph, catalogue: &Catalogue, subgraphs: &Subgraphs) -> Result<()> {
        let (at, old) = find_node(graph, id).context("there is no such node")?;
        let (id, position) = (old.id.clone(), Some(old.position));
        let level = graph.at(&at).context("there is no such node")?.clone();
        let here = |op| Edit { at: at.clone(), op };
        let added = match self.subgraph.as_ref().and_then(|file| subgraphs.get(file)) {
            Some(inside) => {
                let node = NodeDef { subgraph: Some(inside.clone().into()), ..NodeDef::new(&id, COMPOSITE) };
                Op::Paste { fragment: Graph { nodes: vec![node], ..Graph::default() }.to_json(), position }
            }
            None => Op::AddNode {
                node_type: self.node_type.clone().unwrap_or_default(),
                id: Some(id.clone()),
                label: None,
                position,
                config: Settings::new(),
            },
        };
        edit(graph, &[here(Op::Remove { ids: vec![id.clone()] }), here(added)], catalogue)?;

        let now = graph.at(&at).and_then(|level| Some(catalogue.ports_of(level, level.node(&id)?)));
        let takes = |port: &str| now.as_ref().is_some_and(|ports| ports.is_open || ports.input(port).is_some());
        let wires =
            level.edges.into_iter().filter(|edge| edge.source == id || edge.target == id && takes(&edge.target_port));
        let wires = wires.map(|edge| Op::Connect {
            source: edge.source,
            source_port: edge.source_port,
            target: edge.target,
            target_port: edge.target_port,
        });
        let grants = level.grants.into_iter().filter(|grant| grant.node == id);
        let grants = grants.map(|grant| Op::Grant { node: grant.node, container: grant.container });
        edit(graph, &wires.chain(grants).map(here).collect::<Vec<_>>(), catalogue)
    }
}
