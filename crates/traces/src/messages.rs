//! What was said to a model and by it, from the shapes that conventions and providers give a message.

use serde_json::{Value, json};

use crate::attributes::{as_text, items, member, member_text, structured, unwrapped};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// `system`, `user`, `assistant` or `tool`, as a rule.
    pub role: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Reasoning(String),
    /// `arguments` is JSON, as a rule. An id that was not given is empty.
    ToolCall {
        id: String,
        name: String,
        arguments: String,
    },
    ToolResult {
        id: String,
        result: String,
    },
    Image {
        mime: String,
        base64: String,
    },
    /// What the span names and does not hold, such as an image's URL, or what cannot be shown, such as `audio`.
    Attachment(String),
}

impl Message {
    pub fn text(role: &str, text: impl Into<String>) -> Self {
        Self { role: role.into(), parts: vec![Part::Text(text.into())] }
    }

    /// Its `Text` parts, a line apart.
    pub fn words(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None });
        texts.collect::<Vec<_>>().join("\n")
    }

    /// `role` is for one that states none.
    pub(crate) fn read(value: &Value, role: &str) -> Self {
        let value = structured(value);
        let value = unwrapped(&value, "message");
        if !value.is_object() {
            return Self::text(role, as_text(value));
        }
        let role = match value["role"].as_str().unwrap_or(role) {
            "human" => "user",
            "ai" | "model" => "assistant",
            other => other,
        };
        let mut parts =
            Vec::from_iter(member(value, &["reasoning_content"]).map(|text| Part::Reasoning(as_text(text))));
        match (member(value, &["parts", "contents"]), &value["content"]) {
            (Some(listed), _) => parts.extend(items(listed).iter().map(Part::read)),
            (None, Value::Null) => {}
            (None, content) if role == "tool" => {
                parts.push(Part::ToolResult {
                    id: member_text(value, &["tool_call_id", "id"]),
                    result: as_text(content),
                });
            }
            (None, content) => parts.extend(content_parts(content)),
        }
        let calls = member(value, &["tool_calls", "function_call"]).map(items).unwrap_or_default();
        parts.extend(calls.iter().map(tool_call));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Self { role: role.into(), parts }
    }

    /// As the GenAI conventions have it.
    pub(crate) fn written(&self) -> Value {
        json!({ "role": self.role, "parts": Vec::from_iter(self.parts.iter().map(Part::written)) })
    }
}

/// Text that happens to be JSON stays text, unless it is a list of the parts that providers know.
fn content_parts(content: &Value) -> Vec<Part> {
    const KNOWN: &[&str] = &[
        "text",
        "input_text",
        "output_text",
        "image",
        "image_url",
        "input_image",
        "thinking",
        "tool_use",
        "tool_result",
    ];
    let is_part = |part: &Value| part["type"].as_str().is_some_and(|kind| KNOWN.contains(&kind));
    match &*structured(content) {
        Value::Array(parts) if content.is_array() || parts.iter().any(is_part) => {
            parts.iter().map(Part::read).collect()
        }
        _ => vec![Part::Text(as_text(content))],
    }
}

fn tool_call(value: &Value) -> Part {
    let call = unwrapped(value, "tool_call");
    let function = unwrapped(call, "function");
    Part::ToolCall {
        id: member_text(call, &["id", "call_id", "toolCallId"]),
        name: member_text(function, &["name", "toolName"]),
        arguments: member_text(function, &["arguments", "input", "args"]),
    }
}

impl Part {
    pub(crate) fn read(value: &Value) -> Self {
        let value = unwrapped(value, "message_content");
        match value["type"].as_str().unwrap_or("text") {
            "reasoning" | "thinking" => Self::Reasoning(member_text(value, &["content", "thinking", "text"])),
            "tool_call" | "tool_use" | "tool-call" | "server_tool_call" => tool_call(value),
            "tool_call_response" | "tool_result" | "tool-result" | "server_tool_call_response" => Self::ToolResult {
                id: member_text(value, &["id", "tool_use_id", "toolCallId"]),
                result: member_text(value, &["response", "result", "content", "output"]),
            },
            kind @ ("blob" | "uri" | "file" | "image" | "image_url" | "input_image") => Self::medium(value, kind),
            "text" | "input_text" | "output_text" => {
                Self::Text(as_text(member(value, &["content", "text"]).unwrap_or(value)))
            }
            other => member(value, &["content", "text"])
                .map_or(Self::Attachment(other.into()), |text| Self::Text(as_text(text))),
        }
    }

    fn medium(value: &Value, kind: &str) -> Self {
        const PLACES: &[&str] =
            &["/content", "/uri", "/image/image/url", "/image_url/url", "/image_url", "/source/data", "/source/url"];
        let held = PLACES.iter().find_map(|place| value.pointer(place)?.as_str()).unwrap_or_default();
        let stated = ["/mime_type", "/source/media_type"].iter().find_map(|place| value.pointer(place)?.as_str());
        let (mime, base64) = match held.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some(inline) => inline,
            None if kind == "blob" || value.pointer("/source/data").is_some() => (stated.unwrap_or_default(), held),
            None => return Self::Attachment(if held.is_empty() { kind } else { held }.into()),
        };
        if mime.starts_with("image/") || value["modality"] == "image" {
            Self::Image { mime: mime.into(), base64: base64.into() }
        } else {
            Self::Attachment(value["modality"].as_str().unwrap_or(mime).into())
        }
    }

    fn written(&self) -> Value {
        match self {
            Self::Text(text) => json!({ "type": "text", "content": text }),
            Self::Reasoning(text) => json!({ "type": "reasoning", "content": text }),
            Self::ToolCall { id, name, arguments } => {
                json!({ "type": "tool_call", "id": id, "name": name, "arguments": arguments })
            }
            Self::ToolResult { id, result } => json!({ "type": "tool_call_response", "id": id, "response": result }),
            Self::Image { mime, base64 } => {
                json!({ "type": "blob", "modality": "image", "mime_type": mime, "content": base64 })
            }
            Self::Attachment(uri) => json!({ "type": "uri", "uri": uri }),
        }
    }
}
