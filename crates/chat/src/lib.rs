//! A window's side of a conversation. A frame calls a [`Session`], which does all that may wait on other threads.

mod session;
mod transcript;
pub mod voice;

use std::{path::PathBuf, sync::Arc};

use canvas_model::{ChatOrder, ChatReply, Command, Outcome, Reply};

pub use session::{Circumstances, Memory, Session};
pub use transcript::{Entry, Transcript};

/// What a session's threads have of their window.
#[derive(Clone)]
pub struct Services {
    /// Waits for the engine's answer.
    pub call: Arc<dyn Fn(Command) -> Outcome + Send + Sync>,
    /// Asks for a frame.
    pub wake: Arc<dyn Fn() + Send + Sync>,
    /// This machine's, whose settings name the programs for sound.
    pub home: PathBuf,
    /// The engine is that home's, and so may be lent keys.
    pub is_local: bool,
}

impl Services {
    fn order(&self, order: ChatOrder) -> Result<Option<ChatReply>, String> {
        Ok(if let Reply::Chat(reply) = (self.call)(Command::Chat(order))? { Some(*reply) } else { None })
    }

    /// Before whatever may need a key, since the engine may be new, or the settings name another.
    fn lend_keys(&self) {
        let lending = self.is_local.then(|| canvas_providers::lending(&self.home)).flatten();
        lending.map(|order| self.order(order));
    }
}

const UNEXPECTED: &str = "The engine gave an unexpected answer";
