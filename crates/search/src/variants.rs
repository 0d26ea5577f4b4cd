//! Makes variants' graphs, and checks them.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use canvas_eval::Site;
use canvas_graph::{
    Catalogue, Graph,
    structural::{FINAL, GRAPH_OUT, ITER_OUT, VALUE},
};
use canvas_nodesets::NodeSets;
use canvas_runner::{Shelf, read_graph};

use crate::{Change, Space, UNCHANGED, Variant, change::Subgraphs};

pub(crate) struct Workshop {
    shelf: Shelf,
    subgraphs: Subgraphs,
    allows_ground_truth: bool,
    /// The numbers of the variants so far, by what they do.
    known: HashMap<String, usize>,
}

/// A variant that could not be made has no graph.
pub(crate) type Made = (Variant, Option<Graph>);

/// Each of a graph's results, with the type and the port of what gives it. A variant must not mark its own work.
fn reporters(graph: &Graph) -> BTreeSet<[&str; 3]> {
    let outs = graph.nodes.iter().filter(|node| node.is(GRAPH_OUT));
    let mut open: Vec<_> = outs.map(|out| (out.boundary_port().unwrap_or_default(), &*out.id, VALUE)).collect();
    let mut found = BTreeSet::new();
    // It has been checked, so its wires go round in no circle.
    while let Some((result, node, port)) = open.pop() {
        for edge in graph.edges.iter().filter(|edge| edge.target == node && edge.target_port == port) {
            let Some(source) = graph.node(&edge.source) else { continue };
            match edge.source_port.strip_prefix(FINAL).filter(|_| source.is(ITER_OUT)) {
                Some(carried) => open.push((result, &source.id, carried)),
                None => _ = found.insert([result, &source.node_type, &edge.source_port]),
            }
        }
    }
    found
}

impl Workshop {
    /// With every node set of the home, since a change may bring in any. The changes' files are read from `folder`.
    pub fn open<'a>(
        space: &Space,
        changes: impl Iterator<Item = &'a Change>,
        folder: &Path,
        site: &Site,
    ) -> Result<Self> {
        let mut subgraphs = Subgraphs::new();
        for file in changes.filter_map(|change| change.subgraph.as_ref()) {
            if !subgraphs.contains_key(file) {
                subgraphs.insert(file.clone(), read_graph(&site.reach(&folder.join(file))?)?);
            }
        }
        let node_sets = NodeSets::new(&site.home, None);
        node_sets.scan();
        node_sets.settle();
        let shelf = Shelf::open(&site.home, node_sets);
        Ok(Self { shelf, subgraphs, allows_ground_truth: space.allow_ground_truth, known: HashMap::new() })
    }

    fn catalogue(&self) -> &Catalogue {
        self.shelf.stock().registry.catalogue()
    }

    /// Gives the number of an earlier variant that is the same, but for its name and the defaults that it spells out.
    pub fn note(&mut self, number: usize, graph: &Graph) -> Option<usize> {
        let mut plain = Graph { name: String::new(), ..graph.clone() };
        for node in &mut plain.nodes {
            if let Some(node_type) = self.catalogue().get(&node.node_type) {
                node.config = node_type.filled(&node.config);
                node.config.retain(|_, value| !value.is_null());
                node.config.sort_keys();
            }
        }
        Some(*self.known.entry(plain.to_text()).or_insert(number)).filter(|first| *first != number)
    }

    /// Each change comes with what to call it in a refusal.
    fn changed(&self, base: &Graph, changes: &[(String, Change)]) -> Result<Graph> {
        let mut graph = base.clone();
        for (name, change) in changes {
            change.make(&mut graph, self.catalogue(), &self.subgraphs).with_context(|| name.clone())?;
        }
        let problems: Vec<_> =
            canvas_graph::check(&graph, self.catalogue()).iter().take(3).map(ToString::to_string).collect();
        ensure!(problems.is_empty(), "{}", problems.join("; "));
        ensure!(reporters(&graph) == reporters(base), "it changes where the graph's results come from");
        Ok(graph)
    }

    /// Also gives the number of an earlier variant that is the same.
    pub fn make(&mut self, number: usize, base: &Graph, changes: &[(String, Change)]) -> (Made, Option<usize>) {
        let graph = match self.changed(base, changes) {
            Ok(graph) => graph,
            Err(cause) => {
                let refusal = Some(format!("{:.400}", format!("{cause:#}")));
                return ((Variant { refusal, ..Variant::default() }, None), None);
            }
        };
        let ground_truth = canvas_graph::audit(&graph, self.catalogue()).ground_truth();
        let leak = (!ground_truth.is_empty() && !self.allows_ground_truth)
            .then(|| format!("ground truth reaches the action: {}", ground_truth.join(", ")));
        let twin = self.note(number, &graph);
        let refusal = leak.or(twin.map(|twin| format!("it is the same as variant {twin}")));
        ((Variant { refusal, ground_truth, ..Variant::default() }, Some(graph)), twin)
    }

    /// The unchanged graph, and then the space's combinations.
    pub fn make_all(&mut self, space: &Space, base: &Graph) -> Vec<Made> {
        let mut made = vec![self.make(UNCHANGED, base, &[]).0];
        for combination in space.combinations() {
            let changes =
                space.choices.iter().zip(combination).map(|(choice, option)| (choice.name(), choice.option(option)));
            let changes: Vec<_> =
                changes.map(|(choice, change)| (format!("{choice} = {}", change.name), change)).collect();
            let options = changes.iter().map(|(_, change)| change.name.clone()).collect();
            match self.make(made.len(), base, &changes) {
                (_, Some(UNCHANGED)) => made[UNCHANGED].0.options = options,
                ((variant, graph), _) => made.push((Variant { options, ..variant }, graph)),
            }
        }
        made
    }
}
