//! A live world's writing thread. It flushes whenever its queue runs dry, and only then acknowledges.

use std::{
    thread::JoinHandle,
    time::{Duration, Instant},
};

use canvas_model::{Entry, Reply, WorldId, WorldStatus};
use canvas_recording::{RecordingError, Writer};
use crossbeam_channel::{Receiver, Sender};

use crate::{Handle, handle::Respond, traces::SpanTap};

/// Under a stream that never pauses, flushes still come this often.
const LONGEST_BATCH: Duration = Duration::from_millis(250);

enum Job {
    Log(Vec<Entry>, Respond),
    Finish(Respond),
}

pub(crate) struct Recorder {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl Recorder {
    pub fn start(world: WorldId, writer: Writer, spans: SpanTap, engine: Handle) -> Self {
        // The engine's thread must not wait for a disk. Each client's session bounds what it has in here.
        let (jobs, queue) = crossbeam_channel::unbounded();
        Self { jobs, thread: std::thread::spawn(move || record(world, writer, &spans, queue, &engine)) }
    }

    pub fn log(&self, entries: Vec<Entry>, respond: Respond) {
        self.send(Job::Log(entries, respond));
    }

    pub fn finish_then(&self, respond: Respond) {
        self.send(Job::Finish(respond));
    }

    /// Waits until the file has its index.
    pub fn finish(self) {
        drop(self.jobs);
        self.thread.join().ok();
    }

    fn send(&self, job: Job) {
        if let Err(unsent) = self.jobs.send(job) {
            refuse(unsent.0);
        }
    }
}

fn refuse(job: Job) {
    let (Job::Log(_, respond) | Job::Finish(respond)) = job;
    respond(Err("the recording has ended".into()));
}

fn record(world: WorldId, mut writer: Writer, spans: &SpanTap, queue: Receiver<Job>, engine: &Handle) {
    let mut waiting = Vec::new();
    let written = write_batches(world, &mut writer, spans, &queue, engine, &mut waiting);
    let finished = writer.finish();
    let late: Vec<_> = queue.try_iter().collect();
    drop(queue);
    engine.report(move |canvas| {
        if let Ok(bytes) = finished {
            canvas.recording_grew(world, bytes);
        }
        let result = written.and(finished);
        let status = result.as_ref().map_or_else(|e| WorldStatus::Stopped(e.cause.clone()), |_| WorldStatus::Finished);
        canvas.recording_ended(world, status);
        let outcome = result.map(|_| Reply::Done).map_err(|error| format!("recording stopped: {error}"));
        waiting.into_iter().for_each(|respond| respond(outcome.clone()));
        late.into_iter().for_each(refuse);
    });
}

fn write_batches(
    world: WorldId,
    writer: &mut Writer,
    spans: &SpanTap,
    queue: &Receiver<Job>,
    engine: &Handle,
    waiting: &mut Vec<Respond>,
) -> Result<(), RecordingError> {
    let (mut batch_start, mut layers_seen) = (Instant::now(), writer.layers().len());
    for job in queue {
        if waiting.is_empty() {
            batch_start = Instant::now();
        }
        match job {
            Job::Finish(respond) => {
                waiting.push(respond);
                break;
            }
            Job::Log(entries, respond) => match writer.conflict(&entries) {
                Some(refusal) => respond(Err(refusal)),
                None => {
                    waiting.push(respond);
                    writer.append(&entries)?;
                    spans.pass(&entries);
                }
            },
        }
        if queue.is_empty() || batch_start.elapsed() > LONGEST_BATCH {
            let (bytes, acknowledged) = (writer.flush()?, std::mem::take(waiting));
            let known = std::mem::replace(&mut layers_seen, writer.layers().len());
            let layers = (known < layers_seen).then(|| writer.layers().to_vec());
            engine.report(move |canvas| {
                canvas.recording_grew(world, bytes);
                layers.inspect(|layers| canvas.show_agent_layers(world, layers, known));
                acknowledged.into_iter().for_each(|respond| respond(Ok(Reply::Done)));
            });
        }
    }
    Ok(())
}
