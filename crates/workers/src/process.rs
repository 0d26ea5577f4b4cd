//! A worker's process, which ends with all that it started when this program does, however that ends.

use std::{
    io::{self, PipeWriter, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use crossbeam_channel::{RecvTimeoutError, Sender};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{output::Log, secrets::Secrets};

/// From SIGTERM to SIGKILL, for a worker that is stopped and for what one that ended has left running.
const GRACE: Duration = Duration::from_secs(5);
const LEFTOVERS_GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(40);

/// It leads the worker's process group. Its input is the worker's id, a line for SIGTERM and a line for SIGKILL,
/// and ends early if this program is killed. Strays are descendants that have left the group. They are known by
/// their parents or, once those have ended, by the mark in their environment, which is `$1`.
const WATCHDOG: &str = r#"trap '' HUP INT TERM
read -r worker; read -r _
marked() {
    if [ -d /proc/self ]; then grep -lF "$1" /proc/[0-9]*/environ | cut -d/ -f3
    else ps -AEww -o pid= -o command= | awk -v mark="$1" 'index($0, "=" mark) { print $1 }'; fi
}
strays=$({ marked "$1"; ps -A -o pid= -o ppid= -o pgid=; } | awk -v own=$$ -v worker="${worker:-$$}" '
    NF == 1 { is_ours[$1] = 1; next }
    $3 == own || $3 == worker { is_ours[$1] = 1; next }
    { parent[$1] = $2 }
    END { for (id in parent) {
        for (up = id; (up in parent) && up + 0 > 1 && !(up in is_ours);) up = parent[up]
        if (up in is_ours) print id
    } }')
kill -s TERM -- $strays ${worker:+-$worker} 0
read -r _ || sleep 2
kill -s KILL -- $strays ${worker:+-$worker} 0"#;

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
        let mut watchdog = Watchdog::start(&mark).context("could not start /bin/sh")?;
        let (output, input) = io::pipe()?;
        command.stdin(stdin).stdout(input.try_clone()?).stderr(input).process_group(watchdog.shell.id() as i32);
        let mut worker =
            command.spawn().with_context(|| format!("could not start {}", command.get_program().display()))?;
        writeln!(watchdog.orders, "{}", worker.id()).ok();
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
    watchdog.order(Signal::TERM);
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

struct Watchdog {
    shell: Child,
    orders: PipeWriter,
}

impl Watchdog {
    fn start(mark: &str) -> io::Result<Self> {
        let (input, orders) = io::pipe()?;
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", WATCHDOG, "canvas-worker-watchdog", mark])
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Ok(Self { shell: shell.process_group(0).spawn()?, orders })
    }

    /// If somebody has killed the shell, its group is signalled from here.
    fn order(&mut self, signal: Signal) {
        if self.orders.write_all(b"\n").is_err() {
            _ = kill_process_group(Pid::from_child(&self.shell), signal);
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // As many lines as it can still be waiting for.
        (0..3).for_each(|_| self.order(Signal::KILL));
        _ = self.shell.wait();
    }
}
