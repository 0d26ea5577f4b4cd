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
        let edits =
            all.iter().map(|setting| setting.edit(graph, catalogue)).collect::<Result<Vec<_>>>().context("--set")?;
        graph.edit(&edits, catalogue).map_err(|error| anyhow!("--set: {}", error.cause))?;
        Ok(edits)
    }

    /// The value is JSON, unless it is not or the setting takes text.
    fn edit(&self, graph: &Graph, catalogue: &Catalogue) -> Result<Edit> {
        setting_edit(graph, catalogue, &self.node, &self.key, |schema| {
            let is_text = schema["type"] == "string" || schema["type"] == json!(["string", "null"]);
            serde_json::from_str(&self.value).ok().filter(|_| !is_text).unwrap_or(Json::from(self.value.as_str()))
        })
    }
}

/// Refuses a node or a setting that is not there. `value` is given the setting's schema, or null if it has none.
pub fn setting_edit(
    graph: &Graph,
    catalogue: &Catalogue,
    node: &str,
    key: &str,
    value: impl FnOnce(&Json) -> Json,
) -> Result<Edit> {
    let (at, found) = find_node(graph, node).with_context(|| {
        let ids: Vec<_> = graph.nodes.iter().take(40).map(|node| node.id.as_str()).collect();
        format!("there is no node {node}; there are {}", ids.join(", "))
    })?;
    let settings: Vec<_> = catalogue.get(&found.node_type).into_iter().flat_map(|known| known.each_setting()).collect();
    let schema = settings.iter().find(|(name, _)| *name == key).map(|(_, schema)| *schema);
    if schema.is_none() && !found.config.contains_key(key) {
        let names: Vec<_> = settings.iter().map(|(name, _)| name.as_str()).collect();
        bail!(
            "{node} has no setting {key}; it has {}",
            if names.is_empty() { "none".into() } else { names.join(", ") }
        );
    }
    let config = [(key.into(), value(schema.unwrap_or(&Json::Null)))].into_iter().collect();
    Ok(Edit { at, op: Op::Configure { id: found.id.clone(), config } })
}

/// By its id in the flattened graph, with the ids of the composites around it.
pub fn find_node<'a>(graph: &'a Graph, flat_id: &str) -> Option<(Vec<String>, &'a NodeDef)> {
    let inside = |outer: &'a NodeDef| {
        let (at, found) = find_node(outer.subgraph.as_ref()?, flat_id.strip_prefix(&outer.id)?.strip_prefix("__")?)?;
        Some(([vec![outer.id.clone()], at].concat(), found))
    };
    graph.node(flat_id).map(|found| (Vec::new(), found)).or_else(|| graph.nodes.iter().find_map(inside))
}
