//! Talking to the assistant, or to an agent at an AG-UI address.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Level, Spending, TraceId, WorldId};

/// The agent whose boards the assistant writes.
pub const ASSISTANT: &str = "assistant";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ConversationId(pub u64);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Partner {
    #[default]
    Assistant,
    /// An AG-UI agent's URL.
    Remote(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ChatOrder {
    /// Gives `Conversation`.
    Begin(Partner),
    /// Answered once it is stored. If the conversation is busy, it waits its turn.
    Say {
        conversation: ConversationId,
        text: String,
        about: About,
        is_spoken: bool,
    },
    /// Gives `Lines`: those that came or changed after this revision, as soon as there are any or after the wait.
    Read {
        conversation: ConversationId,
        after: u64,
        wait_ms: u64,
    },
    /// Goes on from where an error or a stop left it.
    Retry(ConversationId),
    /// Without one, all that runs or waits.
    Stop(Option<ConversationId>),
    /// For a line whose tool is [`ToolState::Asking`].
    Decide {
        conversation: ConversationId,
        line: u32,
        verdict: Verdict,
    },
    Forget(ConversationId),
    /// The conversation goes on with this model of the settings, and not the default.
    Choose {
        conversation: ConversationId,
        model: String,
    },
    /// Gives `Memory`.
    Memory,
    ForgetNote(u64),
    /// Takes back a [`Verdict::Always`] for the tool of this name.
    Disallow(String),
    /// Gives `Status`, with the settings read anew.
    Status,
    /// The engine may have been started without the keys that a client's environment has.
    Lend(Secrets),
    /// A WAV file. Gives `Heard`.
    Transcribe(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Gives `Speech`.
    Speak(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ChatReply {
    Conversation(ConversationId),
    Lines {
        lines: Vec<Line>,
        conversation: Conversation,
    },
    Status(ChatStatus),
    /// The notes, newest first, and the tools that a person has allowed for good.
    Memory {
        notes: Vec<MemoryNote>,
        allowed: Vec<String>,
    },
    Heard(String),
    /// A WAV file.
    Speech(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// Environment variables, by name. They stay in memory, and are never printed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Secrets(pub BTreeMap<String, String>);

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// What the assistant keeps from one conversation to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryNote {
    pub id: u64,
    pub text: String,
    /// It is recalled whatever is said, as a preference must be.
    pub is_standing: bool,
    /// When it was last written or recalled, in milliseconds since 1970.
    pub used: i64,
}

/// What "this" means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// The id of the board that is selected or open.
    pub board: Option<String>,
    pub component: Option<String>,
    pub world: Option<WorldId>,
    pub layer: Option<String>,
    /// The playhead, in seconds from the world's start.
    pub seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Once,
    Always,
    Decline,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Its place in the conversation, from 0.
    pub number: u32,
    pub said: Said,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Said {
    Person(String),
    /// Markdown.
    Answer(String),
    Thinking(String),
    Tool {
        name: String,
        arguments: String,
        state: ToolState,
    },
    /// Such as an error, a retry or a limit that was reached.
    Note(Level, String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToolState {
    Asking,
    Running,
    Done(String),
    Failed(String),
    Declined,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChatState {
    #[default]
    Idle,
    Busy,
    /// It waits for a person's verdict.
    Blocked,
    /// Its last turn failed or was stopped, and can be retried.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: ConversationId,
    pub title: String,
    pub partner: Partner,
    /// A refresh, a setup or a card's action began it, and not a person's words.
    pub is_errand: bool,
    pub state: ChatState,
    /// Rises with each change to its lines or its state.
    pub revision: u64,
    /// In milliseconds since 1970.
    pub updated: i64,
    /// Of its latest turn.
    pub trace: Option<TraceId>,
    pub spending: Spending,
}

/// What every viewer knows of conversations. It asks for their lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChatStatus {
    /// Absent if none is set up.
    pub model: Option<String>,
    /// What is wrong with the settings, or which key is missing.
    pub problem: Option<String>,
    /// The file that holds the settings, on the engine's machine.
    pub settings: String,
    pub can_hear: bool,
    pub can_speak: bool,
    pub state: ChatState,
    /// Turns that wait, by priority: a person's words, cards' actions and setups, and refreshes.
    pub queue: [u32; 3],
    /// The scope of each that runs.
    pub orchestrators: Vec<String>,
    /// Since the engine started.
    pub spending: Spending,
    /// The latest first.
    pub conversations: Vec<Conversation>,
}
