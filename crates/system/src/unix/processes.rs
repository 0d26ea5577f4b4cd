use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};

use crate::Plea;

pub const PYTHON: &str = "python3";

pub trait Apart {
    /// In a group of its own, which Ctrl+C in this terminal does not reach.
    fn apart(&mut self) -> &mut Self;
}

impl Apart for Command {
    fn apart(&mut self) -> &mut Self {
        self.process_group(0)
    }
}

pub fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "--", script]);
    shell
}

/// For one that was started [apart](Apart).
pub fn kill_with_children(child: &Child) {
    kill_process_group(Pid::from_child(child), Signal::KILL).ok();
}

pub fn ask(process: u32, plea: Plea) {
    let signal = match plea {
        Plea::Interrupt => Signal::INT,
        Plea::SayWhere => Signal::USR1,
        Plea::End => Signal::TERM,
    };
    Pid::from_raw(process as i32).map(|process| kill_process(process, signal));
}

pub fn is_gone(process: u32) -> bool {
    Pid::from_raw(process as i32).map(test_kill_process) == Some(Err(rustix::io::Errno::SRCH))
}

/// Runs the command in this process's place. It returns only if it cannot.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}

pub fn user() -> u32 {
    rustix::process::getuid().as_raw()
}

/// Lowers the calling thread's priority. Only Linux keeps one for each thread.
pub fn let_other_threads_go_first() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(6).ok();
    }
}
