//! Starting an engine, its loop, and the handle that other threads talk to it through.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use canvas_model::{Command, Message, Outcome, Request};
use crossbeam_channel::{Receiver, Sender, TrySendError, select_biased};

use crate::{Claim, Delivery, Home, budget::Budget, canvas::Canvas, subscribers::Sink};

const QUEUE: usize = 256;
/// How many of a client's logs, and orders about traces, may wait for the disk.
const WAITING_LOGS: usize = 32;
const TICK: Duration = Duration::from_millis(200);

pub(crate) type ClientId = u64;
pub type Respond = Box<dyn FnOnce(Outcome) + Send>;
/// A change that a background thread asks the engine's thread to make.
pub(crate) type Report = Box<dyn FnOnce(&mut Canvas) + Send>;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leave after this long with no client, live world, worker or task.
    pub idle_exit: Option<Duration>,
    /// Recording stops when fewer bytes than this are free.
    pub disk_reserve: u64,
    /// This program, which takes screenshots when run as `photographer`.
    pub program: Option<std::path::PathBuf>,
    /// An agent's first write may open a window.
    pub opens_windows: bool,
    /// OTLP is taken here for as long as the engine runs.
    pub otlp: Option<std::sync::Arc<std::net::TcpListener>>,
    pub assistance: Option<crate::Assistance>,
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
        Ok(Self { disk_reserve, program: std::env::current_exe().ok(), ..Self::default() })
    }
}

/// A viewer's two channels, to an engine in this process or in another.
pub struct Connection {
    pub requests: Sender<Request>,
    pub messages: Receiver<Message>,
}

#[derive(Clone)]
pub struct Handle {
    commands: Sender<(ClientId, Command, Respond)>,
    /// Unbounded, so that a thread which the engine waits for never waits for the engine.
    /// Each report answers a command, so the command queue bounds it too.
    reports: Sender<Report>,
}

/// One client. It keeps the engine running, and what it waits for or has borrowed is let go when it is dropped.
pub struct Session {
    engine: Handle,
    id: ClientId,
    logs: std::sync::Arc<Budget>,
}

impl Drop for Session {
    fn drop(&mut self) {
        let id = self.id;
        self.engine.report(move |canvas| canvas.forget_client(id));
    }
}

impl Session {
    /// Waits while the queue is full. `respond` is called on one of the engine's threads, and must not block.
    pub fn submit(&self, command: Command, respond: impl FnOnce(Outcome) + Send + 'static) {
        let permit = matches!(command, Command::Log { .. } | Command::Traces(_)).then(|| self.logs.take(1));
        let respond = move |outcome| {
            drop(permit);
            respond(outcome);
        };
        if let Err(refusal) = command.check() {
            respond(Err(refusal.0));
        } else if let Err(unsent) = self.engine.commands.send((self.id, command, Box::new(respond))) {
            (unsent.0.2)(Err(STOPPED.into()));
        }
    }

    /// Whether [`Self::submit`] is likely to wait.
    pub fn is_backed_up(&self) -> bool {
        self.engine.commands.len() > QUEUE / 2 || self.logs.is_spent()
    }

    pub fn call(&self, command: Command) -> Outcome {
        let (sender, outcome) = crossbeam_channel::bounded(1);
        self.submit(command, move |outcome| drop(sender.send(outcome)));
        outcome.recv().unwrap_or_else(|_| Err(STOPPED.into()))
    }

    /// `sink` gets a snapshot, then each event. It must not block.
    pub fn subscribe(&self, sink: impl FnMut(Message) -> Delivery + Send + 'static) {
        let (id, sink): (ClientId, Sink) = (self.id, Box::new(sink));
        self.engine.report(move |canvas| canvas.subscribers.add(id, sink));
    }
}

impl Handle {
    pub fn session(&self) -> Session {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        self.report(move |canvas| _ = canvas.clients.insert(id));
        Session { engine: self.clone(), id, logs: Budget::new(WAITING_LOGS) }
    }

    pub fn call(&self, command: Command) -> Outcome {
        self.session().call(command)
    }

    pub fn connect(&self) -> Connection {
        let (requests, incoming) = crossbeam_channel::bounded::<Request>(QUEUE);
        let (outgoing, messages) = crossbeam_channel::bounded(QUEUE);
        let (events, session) = (outgoing.clone(), self.session());
        session.subscribe(move |message| match events.try_send(message) {
            Ok(()) => Delivery::Sent,
            Err(TrySendError::Full(_)) => Delivery::Full,
            Err(TrySendError::Disconnected(_)) => Delivery::Gone,
        });
        std::thread::spawn(move || {
            for Request { id, command } in incoming {
                outgoing.send(Message::Outcome { id, outcome: session.call(command) }).ok();
            }
        });
        Connection { requests, messages }
    }

    pub(crate) fn report(&self, change: impl FnOnce(&mut Canvas) + Send + 'static) {
        self.reports.send(Box::new(change)).ok();
    }
}

/// The outcome of a command that a stopping engine did not carry out.
pub const STOPPED: &str = "the engine has stopped";

pub struct Engine {
    pub handle: Handle,
    thread: JoinHandle<()>,
    /// Held until the engine is dropped, so that its owner can tidy up before the next one starts.
    claim: Claim,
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
        let claim = Claim::make(home, lock)?;
        let (commands, command_queue) = crossbeam_channel::bounded(QUEUE);
        let (reports, report_queue) = crossbeam_channel::unbounded();
        let handle = Handle { commands, reports };
        let mut canvas = Canvas::load(home.clone(), options, handle.clone())?;
        if let Some(socket) = canvas.options.otlp.take() {
            canvas.take_otlp(None, socket.try_clone()?)?;
        }
        let thread = std::thread::Builder::new().name("engine".into());
        let thread = thread.spawn(move || run(canvas, &command_queue, &report_queue))?;
        Ok(Self { handle, thread, claim })
    }

    /// Waits until the engine has stopped and its recordings are finished. Returns its claim on the home.
    pub fn wait(self) -> Result<Claim> {
        self.thread.join().map_err(|_| anyhow::anyhow!("the engine failed"))?;
        Ok(self.claim)
    }

    pub fn stop(self) -> Result<()> {
        self.handle.call(Command::Stop).ok();
        self.wait().map(drop)
    }
}

fn run(mut canvas: Canvas, commands: &Receiver<(ClientId, Command, Respond)>, reports: &Receiver<Report>) {
    let (mut last_needed, mut is_resting) = (Instant::now(), false);
    // Workers that are being stopped can still deliver their last rows.
    while !canvas.stopping
        || canvas.manager.has_processes()
        || canvas.assistant_is_winding_up()
        || canvas.graphs.is_open()
        || canvas.evals.is_busy()
    {
        let was_resting = std::mem::take(&mut is_resting);
        select_biased! {
            recv(reports) -> report => report.into_iter().for_each(|report| report(&mut canvas)),
            recv(commands) -> next => if let Ok((client, command, respond)) = next {
                last_needed = Instant::now();
                canvas.apply(client, command, respond);
            },
            default(TICK) => is_resting = true,
        }
        if is_resting && !was_resting {
            canvas_system::memory::give_back_the_rest();
        }
        canvas.catch_up_subscribers();
        canvas.serve_waiters();
        canvas.run_studio();
        canvas.tend_workers();
        canvas.tend_refreshes();
        canvas.tend_tabs();
        canvas.tend_fields();
        canvas.tend_traces();
        if canvas.is_needed() {
            last_needed = Instant::now();
        }
        canvas.stopping |= canvas.options.idle_exit.is_some_and(|patience| last_needed.elapsed() > patience);
        canvas.tend_graphs();
        canvas.tend_evals();
    }
    canvas.end_refreshes();
    canvas.stop_streams();
    canvas.finish_recordings();
    while !canvas.peers.is_empty() {
        reports.recv().into_iter().for_each(|report| report(&mut canvas));
    }
    canvas.traces.finish();
    reports.try_iter().for_each(|report| report(&mut canvas));
    canvas.forget_closed(0);
    canvas.subscribers.publish(canvas_model::Event::Stopping);
    commands.try_iter().for_each(|(.., respond)| respond(Err(STOPPED.into())));
}
