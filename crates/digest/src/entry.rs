//! What is read from one span, once.

use std::sync::{Arc, OnceLock};

use canvas_model::{Span, attribute};
use canvas_traces::{Content, Document, Facts, Message, Part, Role, ToolDefinition};

use crate::{Context, Detail, Key, values};

/// The detail of a span with more bytes than this would hold up a frame, so it is made at once.
const HEAVY: usize = 32 << 10;

pub struct Entry {
    pub span: Arc<Span>,
    pub role: Role,
    /// The name of its tool or agent, or else its own.
    pub title: String,
    /// The type of a firing's node, or a call's model.
    pub kind: String,
    /// What it was given and what it gave, each as a short line. A model gives its words, or the tools that it calls.
    pub given: String,
    pub gave: String,
    pub thinking: String,
    pub memories: Vec<Document>,
    pub offered: Vec<ToolDefinition>,
    pub context: Option<Box<Context>>,
    /// What a search looks through, in lower case.
    pub words: String,
    detail: OnceLock<Box<Detail>>,
}

impl Entry {
    pub(crate) fn read(span: Arc<Span>, facts: &Facts) -> Self {
        let content = Content(&span);
        let title = match facts.role {
            Role::Tool => facts.tool.as_ref(),
            Role::Agent => facts.agent.as_ref(),
            _ => None,
        };
        let title = values::line(title.unwrap_or(&span.name));
        let node_type = span.attributes.get(attribute::NODE_TYPE).and_then(|name| name.as_str());
        let kind = values::line(node_type.or(facts.model.as_deref()).unwrap_or_default());
        let is_call = facts.role == Role::Model || facts.role == Role::Other && facts.tokens.is_some();
        let ports = |key| span.attributes.get(key).map(values::ports).unwrap_or_default();
        let brief = |text: Option<String>| values::brief(&text.unwrap_or_default());
        let (given, gave) = match facts.role {
            Role::Firing => (ports(attribute::INPUTS), ports(attribute::OUTPUTS)),
            Role::Tool | Role::Agent | Role::Retrieval => (brief(content.input()), brief(content.output())),
            _ if is_call => match answer(&content.output_messages()) {
                answer if answer.is_empty() => (String::new(), brief(content.output())),
                answer => (String::new(), answer),
            },
            _ => Default::default(),
        };
        let has_thinking = is_call || span.attributes.contains_key(attribute::THINKING);
        let error = values::line(span.error.as_deref().unwrap_or_default());
        let failed = if span.error.is_some() { "error" } else { "" };
        let words = [&title, &values::line(&span.name), &kind, failed, &error, &given, &gave].join(" ").to_lowercase();
        let entry = Self {
            role: facts.role,
            thinking: has_thinking.then(|| content.thinking()).flatten().unwrap_or_default(),
            memories: if facts.role == Role::Retrieval { content.documents() } else { Vec::new() },
            offered: if is_call { content.tools() } else { Vec::new() },
            context: is_call.then(|| Context::of(&span, facts)).flatten().map(Box::new),
            span: span.clone(),
            title,
            kind,
            given,
            gave,
            words,
            detail: OnceLock::new(),
        };
        if span.bytes() > HEAVY {
            entry.detail();
        }
        entry
    }

    pub fn key(&self) -> Key {
        (self.span.trace, self.span.id)
    }

    pub fn detail(&self) -> &Detail {
        self.detail.get_or_init(|| Detail::of(self).into())
    }

    /// Absent while it runs.
    pub fn seconds(&self) -> Option<f64> {
        Some(self.span.end?.saturating_sub(self.span.start) as f64 / 1e9)
    }

    /// A short line for a callout: what it thought, or else what it said.
    pub fn thought(&self) -> String {
        if self.thinking.is_empty() { self.gave.clone() } else { values::line(&self.thinking) }
    }
}

fn answer(messages: &[Message]) -> String {
    let said = |part: &Part| match part {
        Part::Text(text) => Some(values::line(text)),
        Part::ToolCall { name, arguments, .. } => Some(format!("{}({})", values::line(name), values::brief(arguments))),
        _ => None,
    };
    let parts = messages.iter().flat_map(|message| &message.parts).filter_map(said).take(8);
    values::line(&parts.collect::<Vec<_>>().join("  "))
}
