//! How a run succeeds or fails.

use std::{io, process::ExitStatus, time::Duration};

use canvas_model::{ASSISTANT, AgentRun};
use canvas_workers::log_tail;

use super::run::{MINUTES_TO_READ, MINUTES_TO_WRITE, Run, Stage, parts};
use crate::canvas::Canvas;

const LONGEST_CAUSE: usize = 300;
/// Longer than it takes to end a command that ignores being asked to.
const STOPPING: Duration = Duration::from_secs(10);

impl Canvas {
    /// After a change to the board. An agent may clear a board in order to write it anew, so its run goes on.
    pub(super) fn follow_run(&mut self, board: &str) {
        match (self.boards.get(board), self.refreshes.runs.get(board)) {
            (Some(placed), Some(Run { stage: Stage::Read(updated), .. })) if placed.updated != *updated => {
                self.end_run(board, Ok(()));
            }
            (None, run) if !run.is_some_and(Run::has_reached_agent) => {
                self.refreshes.runs.remove(board);
                self.withdraw_refresh(board).unwrap_or_else(|error| tracing::error!("{error:#}"));
            }
            _ => {}
        }
    }

    pub(super) fn end_late_runs(&mut self, now: i64) {
        let mut failures = Vec::new();
        for (board, run) in self.refreshes.runs.iter_mut().filter(|(_, run)| run.deadline().is_some_and(|at| at <= now))
        {
            let agent = parts(board).0;
            let cause = match &mut run.stage {
                Stage::Command { process, .. } => {
                    process.stop();
                    continue;
                }
                Stage::Read(_) => format!(
                    "{agent} read the request, and did not write the board within {MINUTES_TO_WRITE} minutes; ask it why"
                ),
                _ if agent == ASSISTANT => "the assistant has no model; see `agent-canvas model --help`".into(),
                _ => format!(
                    "{agent} did not read the request within {MINUTES_TO_READ} minutes; have it call canvas_events, \
                     or set a command with `agent-canvas refresh command {agent} -- PROGRAM`"
                ),
            };
            failures.push((board.clone(), cause));
        }
        failures.into_iter().for_each(|(board, cause)| self.end_run(&board, Err(cause)));
    }

    pub(super) fn command_ended(&mut self, board: &str, status: io::Result<ExitStatus>) {
        let Some(Run { stage: Stage::Command { process, minutes, .. }, .. }) = self.refreshes.runs.get(board) else {
            return;
        };
        let ending = match status {
            _ if process.is_stopping() => Err(format!("the command was ended at its time limit of {minutes} min")),
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                let status = status.to_string().replace(':', "");
                Err(match log_tail(&self.home.refresh_log(board), 1).pop() {
                    Some(line) => format!("{} ({status})", String::from_iter(line.trim().chars().take(LONGEST_CAUSE))),
                    None => format!("the command ended with {status}"),
                })
            }
            Err(error) => Err(error.to_string()),
        };
        self.end_run(board, ending);
    }

    pub(super) fn end_run(&mut self, board: &str, ending: Result<(), String>) {
        let Some(run) = self.refreshes.runs.remove(board) else { return };
        if run.has_reached_agent() {
            let finished = self.refreshes.now();
            self.agent_ran(parts(board).0, AgentRun { started: run.began, finished });
            (!run.is_scheduled).then(|| self.refreshes.loops.run_ended(&run, finished));
        }
        self.show_refresh(board, Some(ending));
        if let Some(ask) = run.again.filter(|_| !self.stopping && self.boards.contains_key(board)) {
            self.trigger(board, ask);
        }
    }

    /// The engine is stopping. Returns once the commands have gone.
    pub fn end_refreshes(&mut self) {
        let mut ending = Vec::new();
        for (board, run) in std::mem::take(&mut self.refreshes.runs) {
            // Dropping a process stops it.
            if let Stage::Command { gone, .. } = run.stage {
                ending.push(gone);
            }
            self.show_refresh(&board, Some(Err("the engine was stopped during the refresh".into())));
        }
        ending.iter().for_each(|gone| _ = gone.recv_timeout(STOPPING));
    }
}
