//! AG-UI 1.0's events. What is unknown is left out, and what is known but malformed is an error.

use anyhow::{Context, Result, anyhow, ensure};
use json_patch::Patch;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::thread::{self, Interrupt, Message};

pub(super) type Metadata = Map<String, Value>;

/// The three things that stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Text,
    Reasoning,
    Call,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Item {
    pub kind: Kind,
    pub id: String,
}

/// What describes an item.
#[derive(Clone, Debug, Default)]
pub(super) struct Head {
    pub role: Option<String>,
    /// The author's, or the tool's.
    pub name: Option<String>,
    /// A call's message.
    pub parent: Option<String>,
}

pub(super) struct Event {
    pub name: String,
    /// The subagent's invocation.
    pub owner: Option<String>,
    pub metadata: Option<Metadata>,
    pub body: Body,
}

pub(super) enum Body {
    Start(Item, Head),
    Content(Item, String),
    End(Item),
    Chunk { kind: Kind, id: Option<String>, head: Head, delta: String },
    Whole(Box<Whole>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
pub(super) enum Whole {
    RunStarted {
        thread_id: String,
        run_id: String,
        protocol_version: Option<String>,
    },
    RunFinished {
        thread_id: String,
        run_id: String,
        result: Option<Value>,
        outcome: Option<Outcome>,
        usage: Option<Vec<Usage>>,
    },
    RunError {
        message: String,
        code: Option<String>,
        usage: Option<Vec<Usage>>,
    },
    StepStarted {
        step_name: String,
    },
    StepFinished {
        step_name: String,
    },
    ToolCallResult {
        message_id: String,
        tool_call_id: String,
        content: thread::Content,
    },
    ReasoningStart {
        message_id: String,
    },
    ReasoningEnd {
        message_id: String,
    },
    ReasoningEncryptedValue {
        subtype: String,
        entity_id: String,
        encrypted_value: String,
    },
    StateSnapshot {
        snapshot: Value,
    },
    StateDelta {
        delta: Patch,
    },
    MessagesSnapshot {
        messages: Vec<Message>,
    },
    ActivitySnapshot {
        message_id: String,
        activity_type: String,
        content: Metadata,
        replace: Option<bool>,
    },
    ActivityDelta {
        message_id: String,
        activity_type: String,
        patch: Patch,
    },
    SubagentStarted {
        subagent_run_id: String,
        name: String,
        description: Option<String>,
        parent_subagent_run_id: Option<String>,
        parent_tool_call_id: Option<String>,
    },
    SubagentFinished {
        subagent_run_id: String,
        result: Option<Value>,
    },
    SubagentError {
        subagent_run_id: String,
        message: String,
    },
    Raw {
        event: Value,
    },
    Custom {
        name: String,
        value: Value,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Default, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Outcome {
    Interrupt {
        interrupts: Vec<Interrupt>,
    },
    Cancelled,
    /// So is any that a later version names.
    #[default]
    #[serde(other)]
    Success,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub reasoning_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
}

/// Gives ids to the retired `THINKING_*` events, which had none.
#[derive(Default)]
pub(super) struct Reader {
    thought: String,
}

impl Reader {
    pub fn read(&mut self, data: &[u8]) -> Result<Event> {
        let mut value: Value =
            serde_json::from_slice(data).map_err(|error| anyhow!("an event is not JSON: {error}"))?;
        let name = value["type"].as_str().context("an event has no `type`")?.chars().take(64).collect::<String>();
        // It is the provider's own event, often larger than all the rest.
        value.as_object_mut().map(|fields| fields.shift_remove("rawEvent"));
        if let Some(retired) = name.strip_prefix("THINKING_") {
            if retired == "TEXT_MESSAGE_START" {
                self.thought = thread::new_id();
            }
            value["messageId"] = if retired.starts_with("TEXT_") { self.thought.as_str() } else { "thinking" }.into();
            value["type"] = format!("REASONING_{}", retired.trim_start_matches("TEXT_")).into();
        }
        read(&name, &value).with_context(|| name)
    }
}

fn field<'a, T: Deserialize<'a>>(event: &'a Value, key: &str) -> Result<Option<T>> {
    Option::deserialize(&event[key]).with_context(|| format!("`{key}`"))
}

fn read(name: &str, event: &Value) -> Result<Event> {
    ensure!(thread::measure(event).1 <= thread::DEEPEST, "it nests more than {} deep", thread::DEEPEST);
    let (family, phase) = event["type"].as_str().and_then(|name| name.rsplit_once('_')).unwrap_or_default();
    let body = match (family, phase) {
        ("TEXT_MESSAGE", "START" | "CONTENT" | "END" | "CHUNK") => streamed(Kind::Text, phase, event)?,
        ("REASONING_MESSAGE", "START" | "CONTENT" | "END" | "CHUNK") => streamed(Kind::Reasoning, phase, event)?,
        ("TOOL_CALL", "START" | "ARGS" | "END" | "CHUNK") => streamed(Kind::Call, phase, event)?,
        _ => match Whole::deserialize(event)? {
            Whole::Unknown => {
                return Ok(Event {
                    name: name.into(),
                    owner: None,
                    metadata: None,
                    body: Body::Whole(Whole::Unknown.into()),
                });
            }
            whole => Body::Whole(whole.into()),
        },
    };
    field::<i64>(event, "timestamp")?;
    Ok(Event { name: name.into(), owner: field(event, "subagentRunId")?, metadata: field(event, "metadata")?, body })
}

fn streamed(kind: Kind, phase: &str, event: &Value) -> Result<Body> {
    let required = |key| field::<String>(event, key)?.with_context(|| format!("`{key}` is missing"));
    let id_key = if kind == Kind::Call { "toolCallId" } else { "messageId" };
    let head = || -> Result<Head> {
        let role: Option<String> = field(event, "role")?;
        let role = role.filter(|role| ["developer", "system", "assistant", "user"].contains(&role.as_str()));
        Ok(match kind {
            Kind::Text => Head { role, name: field(event, "name")?, parent: None },
            Kind::Reasoning => Head::default(),
            Kind::Call => {
                Head { role: None, name: field(event, "toolCallName")?, parent: field(event, "parentMessageId")? }
            }
        })
    };
    let item = || anyhow::Ok(Item { kind, id: required(id_key)? });
    Ok(match phase {
        "START" => Body::Start(item()?, head()?),
        "END" => Body::End(item()?),
        "CHUNK" => {
            let delta = field(event, "delta")?.unwrap_or_default();
            Body::Chunk { kind, id: field(event, id_key)?, head: head()?, delta }
        }
        _ => Body::Content(item()?, required("delta")?),
    })
}
