//! Making our own spans, by the GenAI conventions.
//!
//! A span is plain data: send a clone of it while it runs, and send it again when it has finished.

use std::time::{SystemTime, UNIX_EPOCH};

use canvas_model::{Span, SpanId, Tokens, TraceId};
use serde_json::{Value, json};

use crate::{Document, Message, ToolDefinition};

pub const SERVICE: &str = "agent-canvas";
/// Marks the spans made here. The engine exports them when they have finished, if the environment asks.
pub const OWN: &str = "agent_canvas.own";

/// In nanoseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

fn new_id() -> u64 {
    getrandom::u64().expect("the system gives random numbers").max(1)
}

pub trait Writing: Sized {
    /// Starts now. Without a parent, it begins a trace.
    fn begin(parent: Option<&Self>, name: impl Into<String>) -> Self;
    fn agent_turn(parent: Option<&Self>, agent: &str, conversation: &str) -> Self;
    fn model_call(parent: Option<&Self>, provider: &str, model: &str) -> Self;
    fn tool_call(parent: Option<&Self>, tool: &str, call_id: &str, arguments: &str) -> Self;
    fn retrieval(parent: Option<&Self>, source: &str, query: &str) -> Self;

    fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self;
    /// With the system's instructions among them.
    fn set_input(&mut self, messages: &[Message]) -> &mut Self;
    fn set_output(&mut self, messages: &[Message]) -> &mut Self;
    fn set_tools(&mut self, tools: &[ToolDefinition]) -> &mut Self;
    /// For a model call only: a turn's sums follow from its calls.
    fn set_tokens(&mut self, tokens: Tokens) -> &mut Self;
    fn set_result(&mut self, result: &str) -> &mut Self;
    fn set_documents(&mut self, documents: &[Document]) -> &mut Self;
    /// Only the first time counts.
    fn mark_first_token(&mut self) -> &mut Self;

    fn finish(&mut self) -> &mut Self;
    /// Finishes it too.
    fn fail(&mut self, why: impl Into<String>) -> &mut Self;
}

fn operation(parent: Option<&Span>, operation: &str, subject: &str, attributes: &[(&str, &str)]) -> Span {
    let mut span = Span::begin(parent, format!("{operation} {subject}"));
    span.set("gen_ai.operation.name", operation);
    for (key, value) in attributes.iter().filter(|(_, value)| !value.is_empty()) {
        span.set(key, *value);
    }
    span
}

impl Writing for Span {
    fn begin(parent: Option<&Self>, name: impl Into<String>) -> Self {
        let new_trace = || TraceId(u128::from(new_id()) << 64 | u128::from(new_id()));
        Self {
            trace: parent.map_or_else(new_trace, |parent| parent.trace),
            id: SpanId(new_id()),
            parent: parent.map(|parent| parent.id),
            name: name.into(),
            service: parent.map_or(SERVICE, |parent| &parent.service).into(),
            start: now(),
            attributes: [(OWN.to_owned(), true.into())].into_iter().collect(),
            ..Self::default()
        }
    }

    fn agent_turn(parent: Option<&Self>, agent: &str, conversation: &str) -> Self {
        let attributes = [("gen_ai.agent.name", agent), ("gen_ai.conversation.id", conversation)];
        operation(parent, "invoke_agent", agent, &attributes)
    }

    fn model_call(parent: Option<&Self>, provider: &str, model: &str) -> Self {
        operation(parent, "chat", model, &[("gen_ai.provider.name", provider), ("gen_ai.request.model", model)])
    }

    fn tool_call(parent: Option<&Self>, tool: &str, call_id: &str, arguments: &str) -> Self {
        let attributes =
            [("gen_ai.tool.name", tool), ("gen_ai.tool.call.id", call_id), ("gen_ai.tool.call.arguments", arguments)];
        operation(parent, "execute_tool", tool, &attributes)
    }

    fn retrieval(parent: Option<&Self>, source: &str, query: &str) -> Self {
        let attributes = [("gen_ai.data_source.id", source), ("gen_ai.retrieval.query.text", query)];
        operation(parent, "retrieval", source, &attributes)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.attributes.insert(key.into(), value.into());
        self
    }

    fn set_input(&mut self, messages: &[Message]) -> &mut Self {
        self.set("gen_ai.input.messages", Value::from_iter(messages.iter().map(Message::written)))
    }

    fn set_output(&mut self, messages: &[Message]) -> &mut Self {
        self.set("gen_ai.output.messages", Value::from_iter(messages.iter().map(Message::written)))
    }

    fn set_tools(&mut self, tools: &[ToolDefinition]) -> &mut Self {
        let written =
            |tool: &ToolDefinition| json!({ "type": "function", "name": tool.name, "description": tool.description });
        self.set("gen_ai.tool.definitions", Value::from_iter(tools.iter().map(written)))
    }

    fn set_tokens(&mut self, tokens: Tokens) -> &mut Self {
        let parts = [
            ("gen_ai.usage.cache_read.input_tokens", tokens.cache_read),
            ("gen_ai.usage.cache_creation.input_tokens", tokens.cache_write),
            ("gen_ai.usage.reasoning.output_tokens", tokens.reasoning),
        ];
        for (key, count) in parts.into_iter().filter(|(_, count)| *count > 0) {
            self.set(key, count);
        }
        self.set("gen_ai.usage.input_tokens", tokens.input).set("gen_ai.usage.output_tokens", tokens.output)
    }

    fn set_result(&mut self, result: &str) -> &mut Self {
        self.set("gen_ai.tool.call.result", result)
    }

    fn set_documents(&mut self, documents: &[Document]) -> &mut Self {
        let written = |found: &Document| json!({ "id": found.id, "score": found.score, "content": found.text });
        self.set("gen_ai.retrieval.documents", Value::from_iter(documents.iter().map(written)))
    }

    fn mark_first_token(&mut self) -> &mut Self {
        let seconds = now().saturating_sub(self.start) as f64 / 1e9;
        self.attributes.entry("gen_ai.response.time_to_first_chunk").or_insert(seconds.into());
        self
    }

    fn finish(&mut self) -> &mut Self {
        self.end = Some(now().max(self.start));
        self
    }

    fn fail(&mut self, why: impl Into<String>) -> &mut Self {
        self.error = Some(why.into());
        self.finish()
    }
}
