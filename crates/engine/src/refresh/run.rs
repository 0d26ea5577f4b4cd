//! One refresh of one board.

use canvas_workers::Process;
use crossbeam_channel::Receiver;

pub(super) const BY_SCHEDULE: &str = "schedule";
const MINUTE: i64 = 60_000;
pub(super) const MINUTES_TO_READ: i64 = 2;
pub(super) const MINUTES_TO_WRITE: i64 = 15;

#[derive(Default)]
pub(super) struct Ask {
    /// In place of the board's own.
    pub prompt: Option<String>,
    /// What set it off, as the agent is told.
    pub cause: String,
}

impl Ask {
    pub fn because(cause: impl Into<String>) -> Self {
        Self { prompt: None, cause: cause.into() }
    }

    /// Triggers collapse into the latest, which keeps a prompt that came with an earlier one.
    pub fn absorb(&mut self, later: Self) {
        *self = Self { prompt: later.prompt.or(self.prompt.take()), ..later };
    }
}

pub(super) struct Run {
    pub since: i64,
    pub stage: Stage,
    /// When the stage began.
    pub began: i64,
    pub is_scheduled: bool,
    /// All that has set the board off since the agent got its prompt.
    pub again: Option<Ask>,
}

pub(super) enum Stage {
    Queued(Ask),
    /// `gone` is disconnected once the process and its descendants have ended.
    Command {
        process: Process,
        minutes: u32,
        gone: Receiver<()>,
    },
    /// The assistant has it, and bounds it itself.
    Errand,
    Unread,
    /// With what the board's `updated` was then.
    Read(i64),
}

impl Run {
    pub fn deadline(&self) -> Option<i64> {
        let minutes = match &self.stage {
            Stage::Command { process, minutes, .. } if !process.is_stopping() => i64::from(*minutes),
            Stage::Unread => MINUTES_TO_READ,
            Stage::Read(_) => MINUTES_TO_WRITE,
            _ => return None,
        };
        Some(self.began + minutes * MINUTE)
    }

    /// Whether one more trigger would add a run.
    pub fn would_repeat(&self) -> bool {
        self.has_reached_agent() && self.again.is_none()
    }

    pub fn may_be_in_a_loop(&self) -> bool {
        !self.is_scheduled && !matches!(self.stage, Stage::Unread)
    }

    pub fn has_reached_agent(&self) -> bool {
        self.is_command() || matches!(self.stage, Stage::Read(_) | Stage::Errand)
    }

    pub fn is_command(&self) -> bool {
        matches!(self.stage, Stage::Command { .. })
    }
}

/// The agent, and its name for the board.
pub(super) fn parts(board: &str) -> (&str, &str) {
    board.split_once('/').unwrap_or_default()
}
