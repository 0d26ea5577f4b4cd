use std::path::{Path, PathBuf};

use anyhow::Result;
use canvas_recording::{FORMAT_VERSION, Overview};
use serde_json::{Value, json};

use super::{printable, progress_bar, results, say, say_field, warn_of};

#[derive(clap::Args)]
pub struct Info {
    file: PathBuf,
    /// How to read it, as for `open`
    #[arg(long = "as", value_name = "READING")]
    reading: Option<String>,
    /// Print one JSON value
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(self) -> Result<()> {
        let bar = progress_bar(format!("Reading {}", self.file.display()));
        if canvas_runs::is_run(&self.file) {
            let run = canvas_runs::Summary::read(&self.file)?;
            drop(bar);
            run.warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
            if self.json {
                say(run.describe())
            } else {
                say_field("kind", "run");
                results::say_run(&run)
            }
            return Ok(());
        }
        let (summary, warnings) = if canvas_model::is_canvas_file(&self.file) {
            (canvas_engine::Engine::describe_canvas_file(&self.file)?, Vec::new())
        } else if canvas_otlp::is_trace_file(&self.file) {
            let mut file = canvas_otlp::TraceFile::read(&self.file)?;
            let warnings = std::mem::take(&mut file.warnings);
            (file.describe(&canvas_engine::Home::locate()?.prices()?), warnings)
        } else if canvas_recording::is_foreign(&self.file) {
            canvas_recording::describe(&self.file).map(|(summary, warnings)| (summary.into(), warnings))?
        } else if canvas_formats::is_recording(&self.file) {
            recording(&self.file)?
        } else if canvas_runner::is_graph_file(&self.file) {
            (graph(&self.file)?, Vec::new())
        } else {
            let only_counted = canvas_formats::Overflow::new(None, canvas_recording::DEFAULT_DISK_RESERVE);
            let contents =
                canvas_formats::read_bounded(&self.file, self.reading.as_deref(), &only_counted, &mut |_| {})?;
            (Value::Object(contents.summary), contents.warnings)
        };
        drop(bar);
        warn_of(&self.file, &warnings);
        if self.json {
            say(summary);
            return Ok(());
        }
        for (name, value) in summary.as_object().into_iter().flatten() {
            match value {
                Value::String(text) => say_field(name, text),
                Value::Object(parts) => {
                    say(name);
                    parts.iter().for_each(|(part, value)| say_field(&format!("  {part:<34}"), value));
                }
                other => say_field(name, other),
            }
        }
        Ok(())
    }
}

/// It loads no node set, so it runs nothing.
fn graph(path: &Path) -> Result<Value> {
    let graph = canvas_runner::read_graph(path)?;
    let mut types = std::collections::BTreeMap::<_, u32>::new();
    graph
        .levels()
        .iter()
        .flat_map(|level| &level.nodes)
        .for_each(|node| *types.entry(&node.node_type).or_default() += 1);
    Ok(json!({
        "kind": "graph",
        "name": graph.name,
        "nodes": graph.nodes.len(),
        "edges": graph.edges.len(),
        "containers": graph.containers.len(),
        "step_budget": graph.step_budget,
        "hooks": canvas_runner::hook_commands(&graph),
        "node_types": types,
    }))
}

fn recording(path: &Path) -> Result<(Value, Vec<String>)> {
    let recording = Overview::read(path, true)?;
    let topics = recording.layers.iter().map(|(key, layer)| (key.to_string(), layer.rows.into()));
    let summary = json!({
        "kind": "recording",
        "name": recording.info.name,
        "messages": recording.messages(),
        "duration_s": recording.duration_nanos() as f64 / 1e9,
        "finished": recording.finished,
        "format_version": FORMAT_VERSION,
        "topics": serde_json::Map::from_iter(topics),
    });
    Ok((summary, recording.warnings))
}
