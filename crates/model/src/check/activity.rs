//! Spans, and what is said to the assistant.

use super::*;
use crate::{ChatOrder, Span};

impl Span {
    pub fn check(&self) -> Checked {
        require!(self.trace.0 != 0 && self.id.0 != 0, "a span's ids must not be zero");
        require!(
            self.bytes() <= limits::SPAN_BYTES,
            "span {} holds more than {} MB",
            self.id,
            limits::SPAN_BYTES >> 20
        );
        time(self.start.max(self.end.unwrap_or(0)))
    }
}

impl ChatOrder {
    pub(super) fn check(&self) -> Checked {
        match self {
            Self::Say { text, .. } | Self::Speak(text) => {
                require!(!text.trim().is_empty(), "the message is empty");
                let most = limits::MESSAGE_BYTES;
                require!(text.len() <= most, "the message is longer than {} MB", most >> 20);
            }
            Self::Transcribe(sound) => {
                require!(sound.len() <= limits::SPEECH_BYTES, "the speech is over {} MB", limits::SPEECH_BYTES >> 20);
            }
            _ => {}
        }
        Ok(())
    }
}
