//! A worker's stream, from its messages to its recordings.
//!
//! Each stream has a thread, which decodes, checks and writes, so a slow disk or a hostile message delays only its
//! own worker. It outlasts a connection. Between threads, and between engines, the stream is its [`journal`].

mod journal;
mod live;
mod recordings;
mod showing;
mod stalled;
mod thread;

use std::sync::Arc;

use canvas_model::WorldId;
use canvas_workers::wire::{Hello, Link, Parcel, WINDOW_BYTES, WINDOW_MESSAGES};
use crossbeam_channel::{Receiver, Sender};

use crate::{
    Handle,
    budget::{Budget, Permit},
    canvas::Canvas,
    handle::Respond,
    peers::{Liveness, Peer},
};

/// What a message is charged beyond its bytes, so that small ones are bounded too.
const POSTAGE: usize = 4096;

pub(crate) enum Job {
    Attach(Hello, Attachment),
    Detach(Attachment),
    Message(Parcel, Permit),
    /// Runs once all before it is recorded.
    Then(Box<dyn FnOnce() + Send>),
    Command {
        world: Option<WorldId>,
        name: String,
        argument: serde_json::Value,
        respond: Respond,
    },
    /// A person took this world off the canvas.
    Release(WorldId),
    CutShort(String),
    Stop,
}

/// A connection, from one `hello` to the next.
#[derive(Clone)]
pub(crate) struct Attachment {
    link: Arc<Link>,
    budget: Arc<Budget>,
}

/// A connection's way into its stream. Dropping it says that the connection has gone.
pub struct Inlet {
    jobs: Sender<Job>,
    attachment: Attachment,
}

impl Inlet {
    /// Takes `open`, `log`, `close`, `spans`, `result` and `bye`. Waits only if the worker has overstepped its window.
    pub fn pass(&self, parcel: Parcel) {
        let permit = self.attachment.budget.take(parcel.bytes() + POSTAGE);
        self.jobs.send(Job::Message(parcel, permit)).ok();
    }

    /// `work` runs once all that was passed before it is recorded, and must not block.
    pub fn then(&self, work: impl FnOnce() + Send + 'static) {
        self.jobs.send(Job::Then(Box::new(work))).ok();
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.jobs.send(Job::Detach(self.attachment.clone())).ok();
    }
}

impl Handle {
    /// Joins a connection to its stream, which answers `welcome`. `None` if the engine is stopping.
    pub fn attach(&self, hello: Hello, link: Arc<Link>) -> Option<Inlet> {
        let attachment = Attachment { link, budget: Budget::new(WINDOW_BYTES + 2 * WINDOW_MESSAGES * POSTAGE) };
        self.ask(move |canvas| {
            let jobs = match canvas.peers.get(&hello.stream) {
                _ if canvas.stopping => return None,
                Some(peer) => peer.jobs.clone(),
                None => canvas.start_stream(&hello, crossbeam_channel::unbounded()),
            };
            jobs.send(Job::Attach(hello, attachment.clone())).ok()?;
            Some(Inlet { jobs, attachment })
        })?
    }

    /// Waits for the engine's thread, which never waits for a stream's. `None` if it has stopped.
    fn ask<T: Send + 'static>(&self, question: impl FnOnce(&mut Canvas) -> T + Send + 'static) -> Option<T> {
        let (sender, answer) = crossbeam_channel::bounded(1);
        self.report(move |canvas| drop(sender.send(question(canvas))));
        answer.recv().ok()
    }
}

impl Canvas {
    fn start_stream(&mut self, hello: &Hello, (jobs, queue): (Sender<Job>, Receiver<Job>)) -> Sender<Job> {
        let Hello { stream, name, controls } = hello.clone();
        self.peers
            .insert(stream, Peer { name, controls, liveness: Liveness::Heard, worlds: Vec::new(), jobs: jobs.clone() });
        let place = recordings::Place {
            stream,
            engine: self.handle.clone(),
            home: self.home.clone(),
            options: self.writer_options(),
            spans: self.traces.tap.clone(),
        };
        std::thread::spawn(move || {
            let engine = place.engine.clone();
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| thread::run(place, &queue))).ok();
            engine.report(move |canvas| canvas.stream_ended(stream, queue));
        });
        jobs
    }

    fn stream_ended(&mut self, stream: canvas_workers::wire::StreamId, queue: Receiver<Job>) {
        let Some(peer) = self.peers.remove(&stream) else { return };
        for world in peer.worlds {
            self.recording_ended(world, canvas_model::WorldStatus::Stopped("the engine failed on its stream".into()));
        }
        // What the thread left was never acknowledged, and comes again. Only a new `hello` would be lost.
        let mut last_hello = None;
        for job in queue.try_iter() {
            match job {
                Job::Attach(hello, attachment) => last_hello = Some((hello, attachment)),
                Job::Detach(gone) => drop(last_hello.take_if(|(_, newest)| newest.is(&gone))),
                Job::Command { respond, .. } => respond(Err(format!("{} has gone", peer.name))),
                _ => {}
            }
        }
        if let Some((hello, attachment)) = last_hello.filter(|_| !self.stopping) {
            self.start_stream(&hello, (peer.jobs, queue)).send(Job::Attach(hello, attachment)).ok();
        }
        self.peers_changed();
    }

    /// Each stream finishes its recordings, and then leaves `peers`.
    pub fn stop_streams(&self) {
        self.peers.values().for_each(|peer| drop(peer.jobs.send(Job::Stop)));
    }
}

impl Attachment {
    fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.budget, &other.budget)
    }
}
