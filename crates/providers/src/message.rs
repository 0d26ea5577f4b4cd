//! What is said to a model and by it, whoever provides it. Conversations are stored in this form.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use canvas_model::Tokens;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// It may be empty.
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    pub temperature: Option<f64>,
    /// In tokens. Without it, as the model's settings have it.
    pub max_output: Option<u32>,
    /// A JSON Schema that the answer must follow.
    pub schema: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    Person { text: String, images: Vec<Image> },
    Model(Utterance),
    Tool { id: String, name: String, text: String, images: Vec<Image> },
}

impl Message {
    pub fn person(text: impl Into<String>) -> Self {
        Self::Person { text: text.into(), images: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Utterance {
    pub text: String,
    pub thinking: String,
    pub calls: Vec<ToolCall>,
    /// Signed reasoning, which the model that wrote it needs back, and no other takes.
    pub sealed: Option<Sealed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sealed {
    pub(crate) model: String,
    pub(crate) parts: Value,
    /// For each call.
    pub(crate) signatures: Vec<Option<Vec<String>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// A string, if what the model wrote is not JSON.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Such as `image/png`.
    pub mime: String,
    pub base64: String,
}

impl Image {
    pub fn new(mime: &str, bytes: &[u8]) -> Self {
        Self { mime: mime.into(), base64: BASE64_STANDARD.encode(bytes) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub said: Utterance,
    /// Absent if the server did not count them.
    pub tokens: Option<Tokens>,
    /// From the start of the attempt that succeeded.
    pub first_token: Option<Duration>,
    /// In the provider's own word.
    pub finish_reason: Option<String>,
    /// It ran into the limit on its length.
    pub is_cut_off: bool,
}
