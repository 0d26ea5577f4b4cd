//! Shells that tidy up when this program ends, even by SIGKILL: their input ends with it.

use std::{
    io::{self, PipeWriter, Write},
    os::unix::process::CommandExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};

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

/// It tries twice, since a child that outlives this program may still create its file.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r _; rm -rf -- "$1"; sleep 2; rm -rf -- "$1""#;

fn shell(script: &str, name: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, name]).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    shell
}

/// Kills a process and all that it started, when it is dropped or this program ends.
pub struct Watchdog {
    shell: Child,
    orders: PipeWriter,
}

impl Watchdog {
    /// `mark` is in the environment of the process, and of no other.
    pub fn start(mark: &str) -> io::Result<Self> {
        let (input, orders) = io::pipe()?;
        Ok(Self { shell: shell(WATCHDOG, "canvas-worker-watchdog").arg(mark).stdin(input).spawn()?, orders })
    }

    pub fn spawn(&mut self, command: &mut Command) -> io::Result<Child> {
        let child = command.process_group(self.shell.id() as i32).spawn()?;
        writeln!(self.orders, "{}", child.id()).ok();
        Ok(child)
    }

    pub fn ask_to_end(&mut self) {
        self.order(Signal::TERM);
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

/// Removes a path if this program ends before it is dropped.
pub struct Janitor(Child);

impl Janitor {
    pub fn over(path: &Path) -> io::Result<Self> {
        shell(JANITOR, "canvas-draft-watchdog").arg(path).stdin(Stdio::piped()).spawn().map(Self)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
