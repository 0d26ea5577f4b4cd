//! A managed worker's process, from its start to its end.

use std::{collections::BTreeSet, process::ExitStatus};

use anyhow::{Result, bail, ensure};
use canvas_model::{Level, Sight, Worker};
use canvas_workers::{Manifest, Process, cause_of_exit, wire::StreamId};

use crate::{STOPPED, canvas::Canvas};

#[derive(Default)]
pub(super) struct Run {
    pub process: Option<Process>,
    pub failure: Option<String>,
    /// Streams that had its name before it started, and so are not its own.
    strangers: BTreeSet<StreamId>,
    has_connected: bool,
    /// Another starts when it has ended.
    is_restarting: bool,
}

impl Run {
    pub fn stop(&mut self) {
        (self.is_restarting, self.failure) = (false, None);
        self.process.iter_mut().for_each(Process::stop);
    }

    pub fn is_starting(&self) -> bool {
        self.is_restarting || !self.has_connected
    }
}

impl Canvas {
    pub(super) fn start_worker(&mut self, name: &str, again: bool) -> Result<()> {
        ensure!(!self.stopping, STOPPED);
        if let Some(process) = self.manager.runs.get(name).and_then(|run| run.process.as_ref()) {
            if again || process.is_stopping() {
                // A worker that runs is not given up for one that cannot start.
                self.manifest(name)?.launcher(name, &self.home.workers(), self.home.path())?;
                let run = self.manager.runs.entry(name.into()).or_default();
                run.stop();
                run.is_restarting = true;
            }
            return Ok(());
        }
        let command = self.manifest(name)?.launcher(name, &self.home.workers(), self.home.path());
        let (engine, instance) = (self.handle.clone(), name.to_owned());
        let ended = move |status| engine.report(move |canvas| canvas.worker_ended(&instance, status));
        let mut run = Run { strangers: self.streams_named(name).collect(), ..Run::default() };
        let started = command.and_then(|command| Process::start(command, &self.home.worker_log(name), ended));
        run.failure = started.as_ref().err().map(|error| format!("{error:#}"));
        let result = started.map(|process| run.process = Some(process));
        self.manager.runs.insert(name.into(), run);
        result
    }

    fn manifest(&self, name: &str) -> Result<&Manifest> {
        match self.manager.manifest(name) {
            Some(Err(flaw)) => bail!("{flaw}"),
            Some(Ok(manifest)) if self.manager.startable().any(|known| known == name) => Ok(manifest),
            _ => bail!("no manifest in {} names {name} any longer", self.home.workers().display()),
        }
    }

    /// A person has told this stream's worker to stop.
    pub fn is_called_off(&self, stream: StreamId) -> bool {
        let run = self.peers.get(&stream).and_then(|peer| self.manager.runs.get(&peer.name));
        run.and_then(|run| run.process.as_ref()).is_some_and(Process::is_stopping) && !self.stopping
    }

    fn streams_named(&self, name: &str) -> impl Iterator<Item = StreamId> {
        self.peers.iter().filter(move |(_, peer)| peer.name == name).map(|(stream, _)| *stream)
    }

    fn worker_ended(&mut self, name: &str, status: std::io::Result<ExitStatus>) {
        let Some(run) = self.manager.runs.remove(name) else { return };
        let was_stopped = run.process.as_ref().is_some_and(Process::is_stopping);
        let failure = match status {
            _ if was_stopped => None,
            Ok(status) if status.success() => None,
            Ok(status) => Some(cause_of_exit(status, &self.home.worker_log(name))),
            Err(error) => Some(error.to_string()),
        };
        let ending = match &failure {
            Some(cause) => format!("{name} crashed: {cause}"),
            None if was_stopped => format!("{name} was stopped"),
            None => format!("{name} ended without finishing it"),
        };
        let own: Vec<_> = self.streams_named(name).filter(|stream| !run.strangers.contains(stream)).collect();
        own.iter().for_each(|stream| self.peers[stream].cut_short(&ending));
        self.manager.orphans.extend(own);
        self.manager.runs.insert(name.into(), Run { failure: failure.clone(), ..Run::default() });
        let restarted = if run.is_restarting { self.start_worker(name, false) } else { Ok(()) };
        self.workers_changed();
        if let Err(error) = restarted {
            self.notify(Level::Error, format!("{name} did not start again: {error:#}"));
        }
        if !was_stopped {
            self.manager.keeper.ended(name);
        }
        if failure.is_some() && self.manager.keeper.keeps(name) {
            // A board would come between the visitors and the show.
            self.notify(Level::Warning, format!("{ending}. It will start again."));
        } else if failure.is_some() {
            self.show_worker_board(name).unwrap_or_else(|error| tracing::error!("{error:#}"));
            self.notify(Level::Error, ending);
            self.invite(name, Sight::Board { id: Worker::board_id(name), component: None }, true);
        }
    }

    pub(super) fn follow_streams(&mut self) {
        for (stream, peer) in &self.peers {
            if let Some(run) = self.manager.runs.get_mut(&peer.name) {
                run.has_connected |= !run.strangers.contains(stream);
            }
        }
        self.manager.orphans.retain(|stream| self.peers.contains_key(stream));
    }
}
