//! A graph as Markdown.

use canvas_graph::{Graph, board::GraphBoard};

use super::look;
use crate::cards::{escaped, fenced, markdown_table};

pub fn markdown(board: &GraphBoard) -> String {
    let mut parts = vec![escaped(&board.graph.description), format!("**{}**", look::standing(board).0)];
    let failures = board
        .run
        .failures
        .iter()
        .map(|one| format!("{} failed: {}", one.node.as_deref().unwrap_or("The run"), one.cause));
    let faults = board.problems.iter().map(ToString::to_string).chain(failures);
    parts.push(faults.map(|fault| format!("- {}\n", escaped(&fault))).collect());
    level(&board.graph, "", board, &mut parts);
    for hook in board.graph.all_hooks().into_iter().map(|scoped| scoped.hook) {
        parts.extend([format!("Hook on {}:", escaped(&hook.event)), fenced("sh", &hook.command)]);
    }
    Vec::from_iter(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty())).join("\n\n")
}

fn level(graph: &Graph, prefix: &str, board: &GraphBoard, parts: &mut Vec<String>) {
    let nodes = graph.nodes.iter().map(|node| {
        let settings = node.config.iter().map(|(name, value)| format!("{name} = {value}"));
        [
            node.id.clone(),
            board.catalogue.title(node).into(),
            node.node_type.clone(),
            Vec::from_iter(settings).join(", "),
        ]
    });
    parts.extend((nodes.len() > 0).then(|| markdown_table(&["Node", "Title", "Type", "Settings"], nodes)));
    let wires = graph.edges.iter();
    let wires = wires
        .map(|edge| [format!("{}.{}", edge.source, edge.source_port), format!("{}.{}", edge.target, edge.target_port)]);
    parts.extend((wires.len() > 0).then(|| markdown_table(&["From", "To"], wires)));
    let containers = graph.containers.iter().map(|container| {
        let states = container.states.iter().map(|(name, _)| name.as_str());
        let nodes =
            graph.grants.iter().filter(|grant| grant.container == container.id).map(|grant| grant.node.as_str());
        [container.id.clone(), Vec::from_iter(states).join(", "), Vec::from_iter(nodes).join(", ")]
    });
    parts.extend((containers.len() > 0).then(|| markdown_table(&["Container", "States", "Granted to"], containers)));
    for (node, inner) in graph.nodes.iter().filter_map(|node| Some((node, node.subgraph.as_deref()?))) {
        let path = format!("{prefix}{}", node.id);
        parts.push(format!("### Inside {}", escaped(&path)));
        level(inner, &format!("{path} › "), board, parts);
    }
}
