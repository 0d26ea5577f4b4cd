use std::path::PathBuf;

use anyhow::{Result, ensure};
use canvas_engine::Home;
use canvas_runner::{Shelf, read_graph};
use canvas_widgets::text::counted;
use serde_json::json;

use super::{Told, printable, say};

#[derive(clap::Args)]
pub struct Check {
    /// A graph's JSON file
    graph: PathBuf,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let graph = read_graph(&self.graph)?;
        let shelf = Shelf::for_graph(Home::locate()?.path(), &graph);
        for fault in &shelf.stock().faults {
            let cause = fault.cause.lines().last().unwrap_or_default();
            tracing::warn!("{}", printable(&format!("{} cannot be loaded: {cause}", fault.name)));
        }
        let problems = canvas_graph::check(&graph, shelf.stock().registry.catalogue());
        let audit = canvas_graph::audit(&graph, shelf.stock().registry.catalogue());
        audit.doubts.iter().for_each(|doubt| tracing::warn!("{}", printable(doubt)));
        let (nodes, edges) = (graph.nodes.len(), graph.edges.len());
        if self.json {
            say(json!({"nodes": nodes, "edges": edges, "problems": problems,
                "ground_truth": audit.ground_truth(), "ground_truth_ways": audit.leaks, "doubts": audit.doubts}));
        } else {
            problems.iter().for_each(|problem| say(printable(&problem.to_string())));
            audit.leaks.iter().for_each(|leak| say(printable(&format!("ground truth reaches the action: {leak}"))));
            let found = if problems.is_empty() { "no problems".into() } else { counted(problems.len(), "problem") };
            say(printable(&format!(
                "{}: {}, {}, {found}",
                self.graph.display(),
                counted(nodes, "node"),
                counted(edges, "wire")
            )));
        }
        ensure!(problems.is_empty(), Told);
        Ok(())
    }
}
