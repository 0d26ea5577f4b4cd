//! Opening a trace file, on the thread that was started to read it.

use std::{collections::HashSet, path::Path};

use anyhow::{Error, Result, anyhow};
use canvas_model::{Level, TraceId};
use canvas_otlp::TraceFile;

use super::keeper::Job;
use crate::{Handle, STOPPED, handle::Respond};

/// So many spans are stored at a time, between others' requests.
const CHUNK: usize = 4096;

/// Gives its traces in the file's order, once viewers have heard of them.
pub(crate) fn open(engine: &Handle, path: &Path, name: &str, progress: &mut dyn FnMut(f32)) -> Result<Vec<TraceId>> {
    let TraceFile { spans, warnings, .. } = TraceFile::read(path)?;
    let mut seen = HashSet::new();
    let traces = spans.iter().map(|span| span.trace).filter(|trace| seen.insert(*trace)).collect();
    let (count, mut rest) = (spans.len(), spans.into_iter());
    while rest.len() > 0 {
        let (spans, file) = (rest.by_ref().take(CHUNK).collect(), Some(name.to_owned()));
        wait(engine, |respond| Job::Add { spans, file, respond })?;
        progress(1.0 - rest.len() as f32 / count as f32);
    }
    wait(engine, Job::Publish)?;
    let warnings: Vec<_> = warnings.iter().map(|warning| format!("{name}: {warning}")).collect();
    engine.report(|canvas| warnings.into_iter().for_each(|warning| canvas.notify(Level::Warning, warning)));
    Ok(traces)
}

fn wait(engine: &Handle, job: impl FnOnce(Respond) -> Job) -> Result<()> {
    let (sender, outcome) = crossbeam_channel::bounded(1);
    let job = job(Box::new(move |outcome| drop(sender.send(outcome))));
    engine.report(|canvas| canvas.traces.send(job));
    outcome.recv().map_err(|_| anyhow!(STOPPED))?.map(drop).map_err(Error::msg)
}
