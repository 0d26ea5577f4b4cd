//! A change to one node's setting, as a command line gives it.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};
use canvas_graph::{Catalogue, Edit, Graph, Json, NodeDef, Op};
use serde_json::json;

#[derive(Clone)]
pub struct Setting {
    node: String,
    key: String,
    value: String,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let parts = text.split_once('=').and_then(|(name, value)| Some((name.rsplit_once('.')?, value)));
        let ((node, key), value) = parts.ok_or("write it as NODE.KEY=VALUE")?;
        Ok(Self { node: node.into(), key: key.into(), value: value.into() })
    }
}

impl Setting {
    /// Returns the edits that it has made.
    pub fn apply(all: &[Self], graph: &mut Graph, catalogue: &Catalogue) -> Result<Vec<Edit>> {
        let edits = all.iter().map(|setting| setting.edit(graph, catalogue)).collect::<Result<Vec<_>>>()?;
        graph.edit(&edits, catalogue).map_err(|error| anyhow!("--set: {}", error.cause))?;
        Ok(edits)
    }

    /// The value is JSON, unless it is not or the setting takes text.
    fn edit(&self, graph: &Graph, catalogue: &Catalogue) -> Result<Edit> {
        let Self { node, key, value } = self;
        let (at, found) = find(graph, node).with_context(|| {
            let ids: Vec<_> = graph.nodes.iter().take(40).map(|node| node.id.as_str()).collect();
            format!("--set: there is no node {node}; there are {}", ids.join(", "))
        })?;
        let settings: Vec<_> =
            catalogue.get(&found.node_type).into_iter().flat_map(|known| known.each_setting()).collect();
        let schema = settings.iter().find(|(name, _)| *name == key).map(|(_, schema)| *schema);
        if schema.is_none() && !found.config.contains_key(key) {
            let names: Vec<_> = settings.iter().map(|(name, _)| name.as_str()).collect();
            bail!(
                "--set: {node} has no setting {key}; it has {}",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            );
        }
        let is_text =
            schema.is_some_and(|schema| schema["type"] == "string" || schema["type"] == json!(["string", "null"]));
        let value = serde_json::from_str(value).ok().filter(|_| !is_text).unwrap_or(Json::from(value.as_str()));
        Ok(Edit {
            at,
            op: Op::Configure { id: found.id.clone(), config: [(key.clone(), value)].into_iter().collect() },
        })
    }
}

/// By its id in the flattened graph, with the ids of the composites around it.
fn find<'a>(graph: &'a Graph, flat_id: &str) -> Option<(Vec<String>, &'a NodeDef)> {
    let inside = |outer: &'a NodeDef| {
        let (at, found) = find(outer.subgraph.as_ref()?, flat_id.strip_prefix(&outer.id)?.strip_prefix("__")?)?;
        Some(([vec![outer.id.clone()], at].concat(), found))
    };
    graph.node(flat_id).map(|found| (Vec::new(), found)).or_else(|| graph.nodes.iter().find_map(inside))
}
