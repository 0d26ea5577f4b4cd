use super::{Checked, Refusal, agent::id};
use crate::{Refresh, RefreshOrder, Schedule};

/// At four bytes each, a prompt still fits in one argument of a command.
const PROMPT_CHARACTERS: usize = 16_000;

impl RefreshOrder {
    pub(super) fn check(&self) -> Checked {
        match self {
            Self::Now(_) => Ok(()),
            Self::Event { name, .. } => id("event", name),
        }
    }
}

impl Refresh {
    pub fn check(&self) -> Checked {
        let most = PROMPT_CHARACTERS;
        require!(self.prompt.chars().count() <= most, "prompt: it must be at most {most} characters");
        require!(!self.prompt.contains('\0'), "prompt: it holds a null character");
        self.event.iter().try_for_each(|name| id("event", name))?;
        self.schedule.iter().try_for_each(|text| Schedule::parse(text).map(drop))
    }
}
