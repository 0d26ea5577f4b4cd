//! What is kept from one run to the next, and sent with each: messages, state and interrupts.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use json_patch::{Patch, PatchOperation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::Metadata;

/// The store reads no JSON that nests more than 128 deep.
pub(super) const DEEPEST: usize = 100;
const ROLES: [&str; 7] = ["developer", "system", "assistant", "user", "tool", "activity", "reasoning"];

#[derive(Serialize, Deserialize)]
pub(super) struct Thread {
    pub id: String,
    pub messages: Vec<Message>,
    pub state: Value,
    /// Of the last run, each with its entry for `resume` once it has one.
    pub interrupts: Vec<(Interrupt, Option<Value>)>,
    /// The person's latest words, which a retry does not say again.
    pub heard: String,
    /// The agent has named a version, so it takes images in a tool's result.
    pub takes_parts: bool,
}

impl Default for Thread {
    fn default() -> Self {
        let (messages, interrupts, heard) = Default::default();
        Self { id: new_id(), messages, state: json!({}), interrupts, heard, takes_parts: false }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    pub id: String,
    pub role: String,
    pub content: Option<Content>,
    pub name: Option<String>,
    pub tool_calls: Option<Vec<Call>>,
    pub tool_call_id: Option<String>,
    pub error: Option<String>,
    pub activity_type: Option<String>,
    pub encrypted_value: Option<String>,
    pub subagent_run_id: Option<String>,
    pub metadata: Option<Metadata>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "`content` must be text, or a list of parts")]
pub(super) enum Content {
    Text(String),
    Parts(Vec<Metadata>),
    /// An activity's.
    Fields(Metadata),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Call {
    pub id: String,
    pub function: Function,
    pub encrypted_value: Option<String>,
    pub metadata: Option<Metadata>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Function {
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Interrupt {
    pub id: String,
    pub reason: String,
    pub message: Option<String>,
    pub tool_call_id: Option<String>,
    pub response_schema: Option<Metadata>,
    pub expires_at: Option<String>,
}

/// A random UUID, which some frameworks insist on.
pub(super) fn new_id() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

/// About its bytes, and its depth.
pub(super) fn measure(value: &Value) -> (usize, usize) {
    let add = |(bytes, depth): (usize, usize), (name, inner): (usize, &Value)| {
        let (more, below) = measure(inner);
        (bytes + name + more, depth.max(below + 1))
    };
    match value {
        Value::Array(items) => items.iter().map(|item| (0, item)).fold((8, 1), add),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.len(), field)).fold((8, 1), add),
        other => (8 + other.as_str().map_or(0, str::len), 0),
    }
}

/// All or nothing. What it adds is taken from `room`, since a few copies can double a value again and again.
pub(super) fn patch(target: &mut Value, Patch(operations): &Patch, room: &mut usize) -> Result<()> {
    let mut draft = (operations.len() > 1).then(|| target.clone());
    let changed = draft.as_mut().unwrap_or(&mut *target);
    for operation in operations {
        let added = match operation {
            PatchOperation::Add(add) => Some(&add.value),
            PatchOperation::Replace(replace) => Some(&replace.value),
            PatchOperation::Copy(copy) => changed.pointer(copy.from.as_str()),
            PatchOperation::Move(moved) => changed.pointer(moved.from.as_str()),
            PatchOperation::Remove(_) | PatchOperation::Test(_) => None,
        };
        let (bytes, depth) = added.map(measure).unwrap_or_default();
        let path = operation.path();
        ensure!(path.count() + depth <= DEEPEST, "it would nest more than {DEEPEST} deep");
        let replaced = changed.pointer(path.as_str()).filter(|_| matches!(operation, PatchOperation::Replace(_)));
        let growth = bytes.saturating_sub(replaced.map_or(0, |old| measure(old).0));
        ensure!(growth <= *room, "it adds too much");
        *room -= growth;
        json_patch::patch(changed, std::slice::from_ref(operation))?;
    }
    draft.into_iter().for_each(|draft| *target = draft);
    Ok(())
}

impl Content {
    pub fn words(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Parts(parts) => parts.iter().filter_map(|part| part.get("text")?.as_str()).collect(),
            Self::Fields(fields) => json!(fields).to_string(),
        }
    }
}

impl Message {
    pub fn new(id: String, role: &str, content: Option<Content>) -> Self {
        Self { id, role: role.into(), content, ..Default::default() }
    }

    pub fn words(&self) -> String {
        self.content.as_ref().map(Content::words).unwrap_or_default()
    }

    pub fn calls(&self) -> &[Call] {
        self.tool_calls.as_deref().unwrap_or_default()
    }

    /// What is absent is left out, and is never null.
    fn written(&self) -> Value {
        let without_nulls = |mut value: Value| {
            value.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
            value
        };
        let mut message = json!(self);
        for call in message["toolCalls"].as_array_mut().into_iter().flatten() {
            call["type"] = "function".into();
            *call = without_nulls(call.take());
        }
        without_nulls(message)
    }
}

impl Thread {
    pub fn message(&mut self, id: &str) -> Option<&mut Message> {
        self.messages.iter_mut().rfind(|message| message.id == id)
    }

    pub fn call(&mut self, id: &str) -> Option<&mut Call> {
        self.messages
            .iter_mut()
            .rev()
            .find_map(|message| message.tool_calls.as_mut()?.iter_mut().find(|call| call.id == id))
    }

    pub fn result_of(&self, call: &str) -> Option<&Message> {
        self.messages.iter().rfind(|message| message.tool_call_id.as_deref() == Some(call))
    }

    /// Providers want it right after its call, whatever has been said since.
    pub fn add_result(&mut self, result: Message) {
        let is_its_call = |call: &Call| Some(&call.id) == result.tool_call_id.as_ref();
        let call = self.messages.iter().rposition(|message| message.calls().iter().any(is_its_call));
        let after = call.map_or(self.messages.len(), |place| place + 1);
        let earlier = self.messages[after..].iter().take_while(|message| message.role == "tool").count();
        self.messages.insert(after + earlier, result);
    }

    pub fn answer(&mut self, call: &str, content: Content, is_error: bool) {
        let (tool_call_id, error) = (Some(call.into()), is_error.then(|| content.words()));
        self.add_result(Message { tool_call_id, error, ..Message::new(new_id(), "tool", Some(content)) });
    }

    /// Most models refuse a history with a call that has no result. One that an interrupt names is the agent's to answer.
    pub fn answer_the_rest(&mut self) {
        let interrupted = self.interrupts.iter().map(|(interrupt, _)| &interrupt.tool_call_id);
        let answered: HashSet<_> =
            self.messages.iter().map(|message| &message.tool_call_id).chain(interrupted).flatten().collect();
        let calls = self.messages.iter().flat_map(Message::calls).map(|call| &call.id);
        let left: Vec<_> = calls.filter(|id| !answered.contains(id)).cloned().collect();
        left.iter().for_each(|id| self.answer(id, Content::Text("It was not run.".into()), true));
    }

    /// Arguments that were cut off are no JSON, and would have every later run refused.
    pub fn remove_call(&mut self, id: &str) {
        self.messages.retain_mut(|message| {
            message.tool_calls.iter_mut().for_each(|calls| calls.retain(|call| call.id != id));
            message.tool_calls.take_if(|calls| calls.is_empty()).is_none() || message.content.is_some()
        });
    }

    /// Takes a snapshot of the messages. Returns the answers in it that are new, and follow the person's last words.
    pub fn restate(&mut self, mut stated: Vec<Message>) -> Vec<String> {
        stated.retain(|message| ROLES.contains(&message.role.as_str()));
        // Ids can differ between a stream and a snapshot.
        let known: HashSet<_> = self.messages.iter().map(|message| message.words().trim().to_owned()).collect();
        let latest = stated.rsplit(|message| message.role == "user").next().unwrap_or_default();
        let answers = latest.iter().filter(|message| message.role == "assistant").map(Message::words);
        let news = answers.filter(|words| !words.trim().is_empty() && !known.contains(words.trim())).collect();

        let is_ours = ["activity", "reasoning"].map(|role| stated.iter().all(|one| one.role != role).then_some(role));
        let places: HashMap<_, _> = stated.iter().enumerate().map(|(place, one)| (one.id.clone(), place)).collect();
        let mut stated: Vec<_> = stated.into_iter().map(Some).collect();
        let kept = std::mem::take(&mut self.messages).into_iter().filter_map(|own| match places.get(&own.id) {
            Some(place) => stated[*place].take(),
            None => is_ours.contains(&Some(own.role.as_str())).then_some(own),
        });
        self.messages = kept.collect();
        self.messages.extend(stated.into_iter().flatten());
        news
    }

    /// A `RunAgentInput`. Activities never go back.
    pub fn input(&self, tools: &[Value], context: &[Value]) -> Value {
        let messages: Vec<_> =
            self.messages.iter().filter(|one| one.role != "activity").map(Message::written).collect();
        let mut input = json!({
            "threadId": self.id, "runId": new_id(), "protocolVersion": "1.0",
            "messages": messages, "tools": tools, "context": context, "forwardedProps": {},
        });
        if !self.state.is_null() {
            input["state"] = self.state.clone();
        }
        if !self.interrupts.is_empty() {
            input["resume"] = self.interrupts.iter().filter_map(|(_, entry)| entry.clone()).collect();
        }
        input
    }
}
