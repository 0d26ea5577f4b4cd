//! A worker's process, which ends with all that it started when this program does, however that ends.

use std::{
    io,
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use canvas_system::Watchdog;
use crossbeam_channel::{RecvTimeoutError, Sender};

use crate::{output::Log, secrets::Secrets};

/// From SIGTERM to SIGKILL, for a worker that is stopped and for what one that ended has left running.
const GRACE: Duration = Duration::from_secs(5);
const LEFTOVERS_GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(40);

/// Dropping it stops the worker.
pub struct Process {
    id: u32,
    keep_running: Option<Sender<()>>,
}

impl Process {
    /// `ended` is called on another thread, once the worker and its descendants have gone and the log is whole.
    pub fn start(
        command: Command,
        log: &Path,
        ended: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> Result<Self> {
        Self::start_reading(command, Stdio::null(), log, ended)
    }

    /// As [`Self::start`], with a standard input.
    pub fn start_reading(
        command: Command,
        stdin: Stdio,
        log: &Path,
        ended: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> Result<Self> {
        let log = Log::create(log).with_context(|| log.display().to_string())?;
        Self::launch(command, stdin, log, ended)
    }

    /// As [`Self::start`], but it adds to a log that others may still write. Without one, it prints as this program does.
    pub fn start_beside(
        command: Command,
        log: Option<&Path>,
        ended: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> Result<Self> {
        let log = match log {
            Some(log) => Log::append_to(log).with_context(|| log.display().to_string())?,
            None => Log::standard_error()?,
        };
        Self::launch(command, Stdio::null(), log, ended)
    }

    fn launch(
        mut command: Command,
        stdin: Stdio,
        log: Log,
        ended: impl FnOnce(io::Result<ExitStatus>) + Send + 'static,
    ) -> Result<Self> {
        let mark = format!("run-{:016x}", getrandom::u64().map_err(|error| anyhow!("{error}"))?);
        command.env("AGENT_CANVAS_RUN", &mark);
        // It comes first, so that there is no moment at which the worker is unwatched.
        let mut watchdog = Watchdog::start(&mark).context("could not start a watchdog")?;
        let (output, input) = io::pipe()?;
        command.stdin(stdin).stdout(input.try_clone()?).stderr(input);
        let mut worker = watchdog
            .spawn(&mut command)
            .with_context(|| format!("could not start {}", command.get_program().display()))?;
        let output = Secrets::of(&command).hide_in(output);
        let copier = std::thread::spawn(move || log.copy(output));
        let (id, (keep_running, wish)) = (worker.id(), crossbeam_channel::bounded(0));
        std::thread::spawn(move || {
            while is_running(&mut worker) && wish.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {}
            ended(finish(worker, watchdog, &copier));
        });
        Ok(Self { id, keep_running: Some(keep_running) })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// Returns at once.
    pub fn stop(&mut self) {
        self.keep_running = None;
    }

    pub fn is_stopping(&self) -> bool {
        self.keep_running.is_none()
    }
}

fn is_running(worker: &mut Child) -> bool {
    matches!(worker.try_wait(), Ok(None))
}

/// Descendants share the worker's output, so its end says that they have gone.
fn finish(mut worker: Child, mut watchdog: Watchdog, copier: &JoinHandle<()>) -> io::Result<ExitStatus> {
    let grace = if is_running(&mut worker) { GRACE } else { LEFTOVERS_GRACE };
    watchdog.ask_to_end();
    wait(grace, || !is_running(&mut worker) && copier.is_finished());
    drop(watchdog);
    worker.kill().ok();
    wait(LEFTOVERS_GRACE, || copier.is_finished());
    worker.wait()
}

fn wait(patience: Duration, mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + patience;
    while !is_done() && Instant::now() < deadline {
        std::thread::sleep(POLL / 4);
    }
}
