//! A span's texts, parsed only when they are asked for.

use canvas_model::{Span, SpanEvent, attribute};
use serde_json::Value;

use crate::{
    Message, Part,
    attributes::{as_number, as_text, first, items, list, member, member_text, structured, text, unwrapped},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub id: String,
    pub text: String,
    pub score: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Content<'a>(pub &'a Span);

impl Content<'_> {
    /// With the system's instructions first.
    pub fn input_messages(self) -> Vec<Message> {
        let instructions = self.listed(&["gen_ai.system_instructions"]);
        let system = Message { role: "system".into(), parts: instructions.iter().map(Part::read).collect() };
        let keys =
            ["gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "ai.prompt.messages", "llm.prompts"];
        let said = self.messages(&keys, "user", |event| {
            let role = event.strip_prefix("gen_ai.")?.strip_suffix(".message")?;
            Some(role)
        });
        Some(system).filter(|system| !system.parts.is_empty()).into_iter().chain(said).collect()
    }

    pub fn output_messages(self) -> Vec<Message> {
        let keys = ["gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "ai.response.text"];
        self.messages(&keys, "assistant", |event| (event == "gen_ai.choice").then_some("assistant"))
    }

    /// What any kind of span was given: a tool's arguments, a retrieval's query, a chain's input.
    pub fn input(self) -> Option<String> {
        self.text(&[
            "gen_ai.tool.call.arguments",
            "gen_ai.retrieval.query.text",
            "input.value",
            "traceloop.entity.input",
            "gcp.vertex.agent.tool_call_args",
            "ai.toolCall.args",
            "tool_arguments",
            attribute::INPUTS,
        ])
    }

    /// What any kind of span gave: a tool's result, a chain's output.
    pub fn output(self) -> Option<String> {
        self.text(&[
            "gen_ai.tool.call.result",
            "output.value",
            "traceloop.entity.output",
            "gcp.vertex.agent.tool_response",
            "ai.toolCall.result",
            "tool_response",
            attribute::OUTPUTS,
        ])
    }

    /// Of a tool's span: the id that the model gave the call.
    pub fn tool_call_id(self) -> Option<String> {
        self.text(&["gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"])
    }

    /// Our own attribute, or else the reasoning in what the model said.
    pub fn thinking(self) -> Option<String> {
        let from_messages = || {
            let parts = self.output_messages().into_iter().flat_map(|message| message.parts);
            let thoughts = parts.filter_map(|part| if let Part::Reasoning(text) = part { Some(text) } else { None });
            thoughts.collect::<Vec<_>>().join("\n\n")
        };
        Some(self.text(&[attribute::THINKING]).unwrap_or_else(from_messages)).filter(|text| !text.is_empty())
    }

    /// The tools that a model was offered.
    pub fn tools(self) -> Vec<ToolDefinition> {
        let read = |listed: &Value| {
            let tool = unwrapped(listed, "tool");
            let tool = structured(tool.get("json_schema").unwrap_or(tool));
            let function = unwrapped(&tool, "function");
            let name = function.as_str().map_or_else(|| member_text(function, &["name", "type"]), str::to_owned);
            ToolDefinition { name, description: member_text(function, &["description"]) }
        };
        let listed = self.listed(&["gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools"]);
        listed.iter().map(read).filter(|tool| !tool.name.is_empty()).collect()
    }

    /// What a retrieval found, in its order.
    pub fn documents(self) -> Vec<Document> {
        let read = |listed: &Value| {
            let document = unwrapped(listed, "document");
            let text = member(document, &["content", "text", "document.content"]);
            Document {
                id: member_text(document, &["id", "document.id"]),
                text: text.or(Some(document).filter(|bare| bare.is_string())).map(as_text).unwrap_or_default(),
                score: member(document, &["score", "document.score"]).and_then(as_number),
            }
        };
        let keys = [
            "gen_ai.retrieval.documents",
            "retrieval.documents",
            "reranker.output_documents",
            "db.query.retrieved_documents",
        ];
        self.listed(&keys).iter().map(read).collect()
    }

    /// The tokens of each part of a model's context, where the span states them.
    pub fn context_parts(self) -> Vec<(String, u64)> {
        let part = |(key, value): (&String, &Value)| {
            Some((key.strip_prefix(attribute::CONTEXT_PART)?.to_owned(), as_number(value)? as u64))
        };
        self.0.attributes.iter().filter_map(part).collect()
    }

    /// The paths of the image layers that a model was shown.
    pub fn image_layers(self) -> Vec<String> {
        self.listed(&[attribute::IMAGES]).iter().map(as_text).collect()
    }

    fn text(self, keys: &[&str]) -> Option<String> {
        text(&self.0.attributes, keys)
    }

    /// Older conventions, and the event for an operation's details, put the same attributes on events.
    fn listed(self, keys: &[&str]) -> Vec<Value> {
        let holders = std::iter::once(&self.0.attributes).chain(self.0.events.iter().map(|event| &event.attributes));
        holders.map(|holder| list(holder, keys)).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn messages(self, keys: &[&str], role: &str, role_of_event: fn(&str) -> Option<&str>) -> Vec<Message> {
        let listed = self.listed(keys);
        if !listed.is_empty() {
            return listed.iter().map(|message| Message::read(message, role)).collect();
        }
        let read = |event: &SpanEvent| role_of_event(&event.name).map(|role| Message::read(&body(event), role));
        self.0.events.iter().filter_map(read).collect()
    }
}

/// The message that an event carries, whole in one attribute or spread over several.
fn body(event: &SpanEvent) -> Value {
    match first(&event.attributes, &["gen_ai.event.content", "message"]).map(items) {
        Some(mut whole)
            if whole.len() == 1 && member(&whole[0], &["role", "content", "message", "tool_calls"]).is_some() =>
        {
            whole.remove(0)
        }
        Some(parts) => serde_json::json!({ "content": parts }),
        None => Value::Object(event.attributes.clone()),
    }
}
