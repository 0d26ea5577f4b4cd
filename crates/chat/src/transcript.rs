//! The lines of the conversation that is open, ready to be drawn.

use std::sync::{Arc, OnceLock};

use canvas_model::{ChatState, Component, Conversation, ConversationId, Line, Partner, Said};
use canvas_widgets::cards::Card;
use serde_json::Value;

use crate::voice::sentences;

pub struct Entry {
    /// A tool's JSON is indented.
    pub said: Said,
    /// Of an answer or a thought.
    pub card: Option<Card>,
    /// Of the conversation, when this last changed.
    pub revision: u64,
    /// Of an answer that is to be spoken.
    pub(crate) sentences: Vec<String>,
}

impl Entry {
    pub(crate) fn read(Line { number, mut said }: Line, revision: u64, is_spoken: bool) -> (usize, Self) {
        let (mut card, mut spoken) = (None, Vec::new());
        if let Said::Answer(text) | Said::Thinking(text) = &said {
            let data = Value::from(text.as_str()).into();
            card = Some(Card::read(&Component { kind: "markdown".into(), data, ..Default::default() }));
        }
        match &mut said {
            Said::Answer(text) if is_spoken => spoken = sentences(text),
            Said::Tool { arguments, state, .. } => {
                indent(arguments);
                if let canvas_model::ToolState::Done(result) = state {
                    indent(result);
                }
            }
            _ => {}
        }
        (number as usize, Self { said, card, revision, sentences: spoken })
    }
}

fn indent(text: &mut String) {
    if let Ok(value @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        *text = format!("{value:#}");
    }
}

#[derive(Default)]
pub struct Transcript {
    pub partner: Partner,
    /// By line.
    pub entries: Vec<Entry>,
    /// As of the entries. A new one has none until something has been said.
    pub conversation: Option<Conversation>,
    /// Whoever first says something in a new conversation begins it, and sets this.
    pub(crate) id: Arc<OnceLock<ConversationId>>,
    /// The revision that was last asked for, and whether the answer is still to come.
    pub(crate) asked: u64,
    pub(crate) is_reading: bool,
    /// The engine's list has had it.
    pub(crate) was_listed: bool,
}

impl Transcript {
    pub fn id(&self) -> Option<ConversationId> {
        self.id.get().copied()
    }

    pub fn state(&self) -> ChatState {
        self.conversation.as_ref().map_or(ChatState::Idle, |conversation| conversation.state)
    }

    pub fn is_at_work(&self) -> bool {
        matches!(self.state(), ChatState::Busy | ChatState::Blocked)
    }

    pub(crate) fn revision(&self) -> u64 {
        self.conversation.as_ref().map_or(0, |conversation| conversation.revision)
    }

    /// After an engine was killed, a line's number can be used again.
    pub(crate) fn take(&mut self, entries: Vec<(usize, Entry)>, conversation: Conversation) {
        for (number, entry) in entries {
            match self.entries.get_mut(number) {
                Some(known) => *known = entry,
                None => self.entries.push(entry),
            }
        }
        self.conversation = Some(conversation);
    }
}
