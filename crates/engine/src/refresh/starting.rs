//! Handing a prompt to a board's agent: through its command, or to the assistant in its place, or else in its mail.

use anyhow::{Context, Result};
use canvas_model::Deed;
use canvas_workers::{Process, RefreshCommand, RefreshCommands};

use super::run::{Ask, BY_SCHEDULE, Run, Stage, parts};
use crate::canvas::Canvas;

const COMMANDS_AT_ONCE: usize = 4;

impl Canvas {
    pub(super) fn trigger(&mut self, board: &str, ask: Ask) {
        match self.refreshes.runs.get_mut(board) {
            Some(Run { stage: Stage::Queued(waiting), .. } | Run { again: Some(waiting), .. }) => waiting.absorb(ask),
            Some(run) if run.has_reached_agent() => run.again = Some(ask),
            _ => return self.begin(board, ask, false),
        }
        self.show_refresh(board, None);
    }

    /// A command starts only when it `has_turn`, and is queued otherwise.
    fn begin(&mut self, board: &str, ask: Ask, has_turn: bool) {
        let (now, is_scheduled) = (self.refreshes.now(), ask.cause == BY_SCHEDULE);
        let earlier = self.refreshes.runs.remove(board);
        let stage = RefreshCommands::read(&self.home.refresh_commands()).and_then(|mut commands| {
            match commands.agents.remove(parts(board).0) {
                Some(command) if has_turn => self.launch(board, &command, ask).context("the command did not start"),
                Some(_) => Ok(Stage::Queued(ask)),
                None if self.is_assisted(board) => self.hand_to_assistant(board, ask).map(|()| Stage::Errand),
                None => self.post(board, ask).map(|()| Stage::Unread),
            }
        });
        let stage = match stage {
            Ok(stage) => stage,
            Err(error) => return self.show_refresh(board, Some(Err(format!("{error:#}")))),
        };
        // A schedule shorter than the time to read must not put off the failure for ever.
        let began = match (&earlier, &stage) {
            (Some(Run { stage: Stage::Unread, began, .. }), Stage::Unread) => *began,
            _ => now,
        };
        self.refreshes.queue.extend(matches!(stage, Stage::Queued(_)).then(|| board.into()));
        self.put_run(
            board,
            Run { since: earlier.map_or(now, |run| run.since), stage, began, is_scheduled, again: None },
        );
    }

    fn put_run(&mut self, board: &str, run: Run) {
        self.refreshes.wake_at(run.deadline().unwrap_or(i64::MAX));
        self.refreshes.runs.insert(board.into(), run);
        self.show_refresh(board, None);
    }

    pub(super) fn start_queued(&mut self) {
        while !self.refreshes.queue.is_empty()
            && self.refreshes.runs.values().filter(|run| run.is_command()).count() < COMMANDS_AT_ONCE
            && let Some(board) = self.refreshes.queue.pop_front()
        {
            if let Some(Run { stage: Stage::Queued(ask), .. }) = self.refreshes.runs.get_mut(&board) {
                let ask = std::mem::take(ask);
                self.begin(&board, ask, true);
            }
        }
    }

    /// The first there is: the one given, the board's own, one that is still unread, or a plain request.
    fn prompt_for(&self, board: &str, given: Option<String>) -> String {
        let (agent, canvas) = parts(board);
        let own = self.boards.get(board).and_then(|placed| Some(placed.keeping.refresh.as_ref()?.prompt.as_str()));
        let prompts = [given.as_deref(), own, self.unread_refresh(agent, canvas)];
        let first = prompts.into_iter().flatten().find(|prompt| !prompt.trim().is_empty());
        first.map_or_else(|| format!("Bring the board with the canvas_id {canvas:?} up to date."), Into::into)
    }

    fn post(&mut self, board: &str, ask: Ask) -> Result<()> {
        self.tell_of_refresh(board, self.prompt_for(board, ask.prompt), ask.cause)
    }

    fn hand_to_assistant(&mut self, board: &str, ask: Ask) -> Result<()> {
        let deed = Deed::Refresh { prompt: self.prompt_for(board, ask.prompt), cause: ask.cause };
        self.withdraw_refresh(board)?;
        let (engine, id) = (self.handle.clone(), board.to_owned());
        let ended =
            move |outcome: canvas_model::Outcome| engine.report(move |canvas| canvas.end_run(&id, outcome.map(drop)));
        self.send_on_errand(board.into(), deed, Box::new(ended));
        Ok(())
    }

    fn launch(&mut self, board: &str, set: &RefreshCommand, ask: Ask) -> Result<Stage> {
        let ((agent, canvas), cause) = (parts(board), ask.cause);
        let (mut command, input) = set.launcher(&self.prompt_for(board, ask.prompt), self.home.path())?;
        command.env("AGENT_CANVAS_HOME", self.home.path()).env_remove("AGENT_CANVAS_ADDRESS");
        command.env("AGENT_CANVAS_AGENT", agent).env("AGENT_CANVAS_BOARD", canvas).env("AGENT_CANVAS_CAUSE", cause);
        let ((alive, gone), engine, id) = (crossbeam_channel::bounded(0), self.handle.clone(), board.to_owned());
        let process = Process::start_reading(command, input, &self.home.refresh_log(board), move |status| {
            engine.report(move |canvas| canvas.command_ended(&id, status));
            drop(alive);
        })?;
        self.withdraw_refresh(board).unwrap_or_else(|error| tracing::error!("{error:#}"));
        Ok(Stage::Command { process, minutes: set.minutes, gone })
    }

    /// A refresh stays in the mail when its run has failed, so reading it can also start a run.
    pub fn refresh_was_read(&mut self, board: &str) {
        let (now, run) = (self.refreshes.now(), self.refreshes.runs.get(board));
        if let Some(placed) = self.boards.get(board)
            && run.is_none_or(|run| matches!(run.stage, Stage::Unread))
        {
            let (since, is_scheduled) = run.map_or((now, false), |run| (run.since, run.is_scheduled));
            self.put_run(
                board,
                Run { since, stage: Stage::Read(placed.updated), began: now, is_scheduled, again: None },
            );
        }
    }
}
