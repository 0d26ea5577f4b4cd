//! A node's part: it plays a few episodes into a scratch folder, from which Ray's task takes the files.

use std::{
    io::{BufRead, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use canvas_graph::Graph;
use canvas_runs::{Claim, RunWriter};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Evaluation, Keep, Request, Site};

/// What all of a run's tasks are told.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub graph: Graph,
    pub policy: Option<String>,
    pub request: Request,
    /// A node whose episodes, node sets or models differ from it plays nothing.
    pub claim: Claim,
    pub allowed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Portion {
    pub only: Vec<String>,
    pub keep: Keep,
}

fn read_line<T: DeserializeOwned>() -> Result<T> {
    let line = std::io::stdin().lock().lines().next().context("there is no task on standard input")??;
    serde_json::from_str(&line).context("the task cannot be read; is this node's agent-canvas of another version?")
}

/// Reads the order and the portion as two lines, and prints the folder as one. The folder stays until standard input
/// ends, which also stops the playing, so that a task that is killed leaves nothing behind.
pub fn serve_task(site: Site) -> Result<()> {
    let (Order { graph, policy, mut request, claim, allowed }, Portion { only, keep }) = (read_line()?, read_line()?);
    let (stop, scratch) =
        (Arc::new(AtomicBool::new(false)), tempfile::Builder::new().prefix("agent-canvas-task-").tempdir()?);
    let told = stop.clone();
    let input = std::thread::spawn(move || {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        told.store(true, Ordering::Relaxed);
    });
    (request.out, request.only, request.keep) = (scratch.path().join("run"), only, keep);
    // The file only says where the graph's own paths start, and many graphs have none.
    if policy.is_none() && !request.graph.exists() {
        request.graph = scratch.path().join(request.graph.file_name().unwrap_or_default());
        canvas_files::write(&request.graph, graph.to_text())?;
    }
    RunWriter::claim(&request.out, &claim)?;
    let site = Site { allowed, ..site };
    let evaluation = match policy {
        Some(name) => Evaluation::check_class(graph, &name, &request, &site),
        None => Evaluation::check_graph(graph, &request, &site),
    };
    let evaluation = evaluation.context("on a node")?;
    let progress = evaluation.play(&stop, &mut |_| {})?;
    ensure!(progress.done == progress.total, "the task was called off");
    drop(evaluation);
    writeln!(std::io::stdout(), "{}", serde_json::to_string(&request.out)?)?;
    input.join().ok();
    Ok(())
}
