//! All that decides a run's results, in a form in which a change has a name.

use std::path::Path;

use anyhow::{Context, Result};
use canvas_graph::{Graph, Json, NodeDef, Settings};
use canvas_nodes::RESET;
use canvas_runner::Stock;
use canvas_workers::Manifest;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Request,
    episodes::{EpisodeSet, SOURCES},
    hex,
};

pub(crate) fn of(request: &Request, graph: &Graph, set: &EpisodeSet, stock: &Stock, home: &Path) -> Result<Settings> {
    let mut settings = set.identity.clone();
    let mut note = |name: &str, value: Json| {
        if !value.is_null() && value != json!({}) {
            settings.insert(name.into(), value);
        }
    };
    note("simulator", json!(set.simulator));
    note("seed", json!(request.seed));
    note("time_limit", json!(request.time_limit));
    if let Some(Ok(manifest)) = Manifest::read_all(&home.join("workers")).remove(&set.simulator) {
        note("worker", json!(manifest.settings));
    }
    let sets = stock.node_sets.iter().flat_map(|sets| sets.digests());
    note("node_sets", sets.map(|(name, digest)| (name, hex(&digest))).collect());
    let mut models = Settings::new();
    for node in nodes_of(graph) {
        let model = canvas_nodes::model_of(node, home).with_context(|| format!("node {}", node.id))?;
        models.extend(model.map(|model| (node.id.clone(), model.into())));
    }
    note("models", models.into());
    note("graph", workings(graph));
    Ok(settings)
}

pub(crate) fn nodes_of(graph: &Graph) -> impl Iterator<Item = &NodeDef> {
    graph.levels().into_iter().flat_map(|level| &level.nodes)
}

/// Without what only a person sees, so that tidying a graph in the editor stops no run from resuming.
fn workings(graph: &Graph) -> Json {
    let node = |node: &NodeDef| {
        let mut config = node.config.clone();
        config.retain(|name, _| !node.is(RESET) || !SOURCES.contains(&name.as_str()));
        let mut fields = json!({"type": node.node_type, "config": config});
        node.time_limit.iter().for_each(|seconds| fields["time_limit"] = json!(seconds));
        node.subgraph.iter().for_each(|inside| fields["subgraph"] = workings(inside));
        (node.id.clone(), fields)
    };
    let wires = graph.edges.iter().map(|edge| {
        (format!("{}.{} → {}.{}", edge.source, edge.source_port, edge.target, edge.target_port), edge.order)
    });
    let (wires, whole): (Vec<_>, _) = (wires.collect(), graph.to_json());
    let ranks: Vec<_> = graph.nodes.iter().map(|node| (&node.id, node.order)).collect();
    let mut workings = json!({
        "nodes": Settings::from_iter(graph.nodes.iter().map(node)),
        "wires": Settings::from_iter(wires.iter().map(|(wire, _)| (wire.clone(), "wired".into()))),
        "step_budget": graph.step_budget,
        "firing_order": hex(&Sha256::digest(json!([ranks, wires]).to_string())),
    });
    for list in ["containers", "access_grants", "hooks"] {
        let Some(mut items) = whole[list].as_array().filter(|items| !items.is_empty()).cloned() else { continue };
        for item in items.iter_mut().filter_map(Json::as_object_mut) {
            item.retain(|key, _| !["position", "label"].contains(&key.as_str()));
        }
        workings[list] = items.into();
    }
    workings
}

/// The graph that plays this one episode wherever it is opened, which is what its recording holds.
pub(crate) fn playing(graph: &Graph, source: &Settings) -> Graph {
    fn point(graph: &mut Graph, source: &Settings) {
        for node in &mut graph.nodes {
            if node.is(RESET) {
                node.config.retain(|name, _| !SOURCES.contains(&name.as_str()));
                node.config.extend(source.clone());
            }
            node.subgraph.iter_mut().for_each(|inside| point(inside, source));
        }
    }
    let mut graph = graph.clone();
    point(&mut graph, source);
    graph
}
