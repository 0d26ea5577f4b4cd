//! Keeps a viewer running for each item that is popped out. Each leaves when its standard input is closed.

use std::{
    collections::HashMap,
    ffi::OsString,
    io::{BufRead, BufReader},
    process::{ChildStdin, Stdio},
};

use bevy::prelude::*;
use canvas_link::{Directory, Link, Notices, Solo, TabsState, Waker};
use canvas_model::{Command, Level, TabOrder};
use crossbeam_channel::Receiver;

/// The command line of such a viewer, but for the window's id, which comes last.
#[derive(Resource, Clone)]
pub struct PopOutCommand(pub Vec<OsString>);

impl PopOutCommand {
    /// Another command of the same program, which may be `on_the_engine` that this window shows.
    pub(crate) fn subcommand(&self, name: &str, on_the_engine: bool) -> std::process::Command {
        let mut command = std::process::Command::new(&self.0[0]);
        command.arg(name).args(self.0[2..].iter().filter(|_| on_the_engine));
        command
    }
}

pub(crate) struct Viewer {
    _lifeline: Option<ChildStdin>,
    /// Gives why it failed, if it does.
    failure: Receiver<String>,
}

fn start(command: &PopOutCommand, id: u32, waker: Waker) -> Viewer {
    let (failed, failure) = crossbeam_channel::bounded(1);
    let mut process = std::process::Command::new(&command.0[0]);
    process.args(&command.0[1..]).arg(id.to_string());
    let mut child = process.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let lifeline = child.as_mut().ok().and_then(|child| child.stdin.take());
    std::thread::spawn(move || {
        let cause = child.map_or_else(
            |error| Some(error.to_string()),
            |mut child| {
                let said = child.stderr.take().and_then(|log| BufReader::new(log).lines().map_while(Result::ok).last());
                child.wait().ok().filter(|status| !status.success()).map(|status| said.unwrap_or(status.to_string()))
            },
        );
        cause.map(|cause| failed.send(cause));
        waker.wake();
    });
    Viewer { _lifeline: lifeline, failure }
}

pub(crate) fn tend(
    (tabs, directory, solo): (Res<TabsState>, Res<Directory>, Res<Solo>),
    (command, waker): (Res<PopOutCommand>, Res<Waker>),
    (mut link, mut notices): (ResMut<Link>, ResMut<Notices>),
    mut viewers: Local<HashMap<u32, Viewer>>,
) {
    if solo.0.is_some() {
        return;
    }
    let out = || tabs.windows.iter().filter(|window| window.is_out && directory.get(&window.item).is_some());
    viewers.retain(|id, _| out().any(|window| window.id == *id));
    for window in out() {
        // The new viewer asks the engine which item is its own, so the engine must know by then.
        if !viewers.contains_key(&window.id) && link.is_idle() {
            viewers.insert(window.id, start(&command, window.id, waker.clone()));
        }
        if let Some(cause) = viewers.get(&window.id).and_then(|viewer| viewer.failure.try_recv().ok()) {
            notices.tell(Level::Error, format!("A popped-out window failed, and is a tab again: {cause}"));
            link.send(Command::Tabs(TabOrder::PopIn(window.item.clone())));
        }
    }
}
