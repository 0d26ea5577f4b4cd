//! Starting an engine, its loop, and the handle that other threads talk to it through.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_model::{Command, Message, Outcome, Request};
use crossbeam_channel::{Receiver, Sender, TrySendError, select_biased};

use crate::{Delivery, Home, canvas::Canvas, subscribers::Sink};

const QUEUE: usize = 256;
const TICK: Duration = Duration::from_millis(200);

pub(crate) type Respond = Box<dyn FnOnce(Outcome) + Send>;
/// A change that a background thread asks the engine's thread to make.
pub(crate) type Report = Box<dyn FnOnce(&mut Canvas) + Send>;

#[derive(Clone, Debug)]
pub struct Options {
    /// Leave after this long with no client, live world or task.
    pub idle_exit: Option<Duration>,
    /// Recording stops when fewer bytes than this are free.
    pub disk_reserve: u64,
}

impl Options {
    pub fn from_environment() -> Result<Self> {
        let disk_reserve = match std::env::var("AGENT_CANVAS_DISK_RESERVE_MB") {
            Ok(text) => {
                let megabytes: u32 =
                    text.trim().parse().context("AGENT_CANVAS_DISK_RESERVE_MB is not a whole number")?;
                u64::from(megabytes) << 20
            }
            Err(_) => canvas_recording::DEFAULT_DISK_RESERVE,
        };
        Ok(Self { idle_exit: None, disk_reserve })
    }
}

/// A viewer's two channels, to an engine in this process or in another.
pub struct Connection {
    pub requests: Sender<Request>,
    pub messages: Receiver<Message>,
}

#[derive(Clone)]
pub struct Handle {
    commands: Sender<(Command, Respond)>,
    /// Unbounded, so that a thread which the engine waits for never waits for the engine.
    /// Each report answers a command, so the command queue bounds it too.
    reports: Sender<Report>,
}

/// Ends a subscription when dropped.
pub struct Subscription(Handle, u64);

impl Drop for Subscription {
    fn drop(&mut self) {
        let id = self.1;
        self.0.report(move |canvas| canvas.unsubscribe(id));
    }
}

impl Handle {
    /// Waits while the queue is full. `respond` is called on one of the engine's threads, and must not block.
    pub fn submit(&self, command: Command, respond: impl FnOnce(Outcome) + Send + 'static) {
        if let Err(refusal) = command.check() {
            respond(Err(refusal.0));
        } else if let Err(unsent) = self.commands.send((command, Box::new(respond))) {
            (unsent.0.1)(Err(STOPPED.into()));
        }
    }

    pub fn call(&self, command: Command) -> Outcome {
        let (sender, outcome) = crossbeam_channel::bounded(1);
        self.submit(command, move |outcome| drop(sender.send(outcome)));
        outcome.recv().unwrap_or_else(|_| Err(STOPPED.into()))
    }

    /// `sink` gets a snapshot, then each event. It must not block.
    pub fn subscribe(&self, sink: impl FnMut(Message) -> Delivery + Send + 'static) -> Subscription {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (id, sink): (u64, Sink) = (NEXT.fetch_add(1, Ordering::Relaxed), Box::new(sink));
        self.report(move |canvas| canvas.subscribers.add(id, sink));
        Subscription(self.clone(), id)
    }

    pub fn connect(&self) -> Connection {
        let (requests, incoming) = crossbeam_channel::bounded::<Request>(QUEUE);
        let (outgoing, messages) = crossbeam_channel::bounded(QUEUE);
        let events = outgoing.clone();
        let subscription = self.subscribe(move |message| match events.try_send(message) {
            Ok(()) => Delivery::Sent,
            Err(TrySendError::Full(_)) => Delivery::Full,
            Err(TrySendError::Disconnected(_)) => Delivery::Gone,
        });
        std::thread::spawn(move || {
            for Request { id, command } in incoming {
                outgoing.send(Message::Outcome { id, outcome: subscription.0.call(command) }).ok();
            }
        });
        Connection { requests, messages }
    }

    pub(crate) fn report(&self, change: impl FnOnce(&mut Canvas) + Send + 'static) {
        self.reports.send(Box::new(change)).ok();
    }
}

const STOPPED: &str = "the engine has stopped";

pub struct Engine {
    pub handle: Handle,
    thread: JoinHandle<()>,
    /// Held until the engine is dropped, so that its owner can tidy up before the next one starts.
    lock: std::fs::File,
}

impl Engine {
    pub fn start(home: &Home, options: Options) -> Result<Self> {
        // A client that looks whether an engine is running holds the lock for an instant.
        let attempts = (0..5).map(|attempt| {
            std::thread::sleep(Duration::from_millis(10 * attempt));
            home.try_lock()
        });
        let lock = attempts.filter_map(Result::transpose).next().transpose()?;
        let lock = lock.with_context(|| format!("an engine already serves {}", home.path().display()))?;
        let (commands, command_queue) = crossbeam_channel::bounded(QUEUE);
        let (reports, report_queue) = crossbeam_channel::unbounded();
        let handle = Handle { commands, reports };
        let canvas = Canvas::load(home.clone(), options, handle.clone())?;
        let thread = std::thread::Builder::new().name("engine".into());
        let thread = thread.spawn(move || run(canvas, &command_queue, &report_queue))?;
        Ok(Self { handle, thread, lock })
    }

    /// Waits until the engine has stopped and its recordings are finished. Returns the home's lock.
    pub fn wait(self) -> Result<std::fs::File> {
        self.thread.join().map_err(|_| anyhow::anyhow!("the engine failed"))?;
        Ok(self.lock)
    }

    pub fn stop(self) -> Result<()> {
        self.handle.call(Command::Stop).ok();
        self.wait().map(drop)
    }
}

fn run(mut canvas: Canvas, commands: &Receiver<(Command, Respond)>, reports: &Receiver<Report>) {
    let mut last_needed = Instant::now();
    while !canvas.stopping {
        select_biased! {
            recv(reports) -> report => report.into_iter().for_each(|report| report(&mut canvas)),
            recv(commands) -> next => if let Ok((command, respond)) = next {
                last_needed = Instant::now();
                canvas.apply(command, respond);
            },
            default(TICK) => {}
        }
        canvas.catch_up_subscribers();
        if canvas.is_needed() {
            last_needed = Instant::now();
        }
        canvas.stopping |= canvas.options.idle_exit.is_some_and(|patience| last_needed.elapsed() > patience);
    }
    canvas.finish_recordings();
    reports.try_iter().for_each(|report| report(&mut canvas));
    canvas.forget_closed(0);
    canvas.subscribers.publish(canvas_model::Event::Stopping);
    commands.try_iter().for_each(|(_, respond)| respond(Err(STOPPED.into())));
}
