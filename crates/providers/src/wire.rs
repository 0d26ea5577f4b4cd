//! Our messages to the library's, and its answer to ours.

use canvas_model::Tokens;
use genai::chat::{
    self, CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, StopReason, StreamEnd, Tool,
    ToolResponse, Usage,
};
use serde_json::{Value, json};

use crate::{Answer, Image, Message, Model, Provider, Request, Sealed, ToolCall, Utterance};

pub(crate) fn request(request: &Request, model: &Model) -> ChatRequest {
    let with_images = |text: &str, images: &[Image]| {
        let images =
            images.iter().map(|image| ContentPart::from_binary_base64(&image.mime, image.base64.as_str(), None));
        let text = (!text.is_empty()).then(|| ContentPart::from_text(text));
        ChatMessage::user(MessageContent::from_parts(text.into_iter().chain(images).collect::<Vec<_>>()))
    };
    let mut messages = Vec::new();
    // The results of one round go together. Not every provider takes an image in one, so those follow.
    for group in request.messages.chunk_by(|a, b| matches!((a, b), (Message::Tool { .. }, Message::Tool { .. }))) {
        let (mut results, mut shown) = (Vec::new(), Vec::new());
        for message in group {
            match message {
                Message::Person { text, images } => messages.push(with_images(text, images)),
                Message::Model(said) => messages.extend(utterance(said, model)),
                Message::Tool { id, name, text, images } => {
                    results.push(ContentPart::ToolResponse(ToolResponse::new(id, text).with_fn_name(name)));
                    shown.extend_from_slice(images);
                }
            }
        }
        if !results.is_empty() {
            messages.push(ChatMessage::tool(MessageContent::from_parts(results)));
        }
        if !shown.is_empty() {
            messages.push(with_images("The tool returned this image.", &shown));
        }
    }
    // The others cache unasked. With tools, a next round is likely.
    if model.provider == Provider::Anthropic && !request.tools.is_empty() {
        let last = messages.pop().map(|last| last.with_options(CacheControl::Ephemeral));
        messages.extend(last);
    }
    let tools = (request.tools.iter())
        .map(|tool| Tool::new(tool.name.as_str()).with_description(&tool.description).with_schema(tool.schema.clone()));
    ChatRequest {
        system: (!request.system.is_empty()).then(|| request.system.clone()),
        tools: (!request.tools.is_empty()).then(|| tools.collect()),
        ..ChatRequest::new(messages)
    }
}

fn utterance(said: &Utterance, model: &Model) -> Option<ChatMessage> {
    if said.text.trim().is_empty() && said.calls.is_empty() {
        return None;
    }
    let sealed = said.sealed.as_ref().filter(|sealed| sealed.model == model.model);
    let mut parts: Vec<ContentPart> =
        sealed.and_then(|sealed| serde_json::from_value(sealed.parts.clone()).ok()).unwrap_or_default();
    // Servers that send reasoning in the clear want it back while tools are being called.
    if model.provider == Provider::OpenAi && sealed.is_some() && !said.calls.is_empty() && !said.thinking.is_empty() {
        parts.push(ContentPart::ReasoningContent(said.thinking.clone()));
    }
    if !said.text.trim().is_empty() {
        parts.push(ContentPart::from_text(&said.text));
    }
    parts.extend(said.calls.iter().enumerate().map(|(index, call)| {
        ContentPart::ToolCall(chat::ToolCall {
            call_id: call.id.clone(),
            fn_name: if call.name.is_empty() { "unnamed".into() } else { call.name.clone() },
            // A history that holds malformed arguments would be refused.
            fn_arguments: if call.arguments.is_object() { call.arguments.clone() } else { json!({}) },
            thought_signatures: sealed.and_then(|sealed| sealed.signatures.get(index)?.clone()),
        })
    }));
    Some(ChatMessage::assistant(MessageContent::from_parts(parts)))
}

pub(crate) fn answer(end: StreamEnd, model: &Model, request: &Request) -> Answer {
    let mut said = Utterance { thinking: end.captured_reasoning_content.unwrap_or_default(), ..Default::default() };
    let (mut parts, mut signatures) = (Vec::new(), Vec::new());
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => said.text.push_str(&text),
            ContentPart::ToolCall(call) => {
                let arguments = match call.fn_arguments {
                    Value::Null => json!({}),
                    Value::String(text) if text.trim().is_empty() => json!({}),
                    arguments => arguments,
                };
                let id = usable_id(call.call_id, &request.messages, &said.calls);
                said.calls.push(ToolCall { id, name: call.fn_name, arguments });
                signatures.push(call.thought_signatures);
            }
            other => parts.push(other),
        }
    }
    said.sealed = Some(Sealed { model: model.model.clone(), parts: json!(parts), signatures });
    Answer {
        said,
        tokens: end.captured_usage.and_then(tokens),
        first_token: None,
        is_cut_off: matches!(end.captured_stop_reason, Some(StopReason::MaxTokens(_))),
        finish_reason: end.captured_stop_reason.map(|reason| reason.raw().to_owned()),
    }
}

/// Some servers give no ids, or the same in each round. Others refuse such a history.
fn usable_id(given: String, history: &[Message], siblings: &[ToolCall]) -> String {
    let earlier = history.iter().filter_map(|message| match message {
        Message::Model(said) => Some(&said.calls),
        _ => None,
    });
    let is_plain = given.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    match is_plain && !given.is_empty() && earlier.flatten().chain(siblings).all(|call| call.id != given) {
        true => given,
        false => format!("call_{:x}_{}", jiff::Timestamp::now().as_microsecond(), siblings.len()),
    }
}

/// The library already counts cached tokens among the input, and reasoning among the output.
fn tokens(usage: Usage) -> Option<Tokens> {
    let count = |count: Option<i32>| count.unwrap_or(0).max(0) as u64;
    let cached = usage.prompt_tokens_details.unwrap_or_default();
    usage.prompt_tokens.or(usage.completion_tokens).map(|_| Tokens {
        input: count(usage.prompt_tokens),
        output: count(usage.completion_tokens),
        cache_read: count(cached.cached_tokens),
        cache_write: count(cached.cache_creation_tokens),
        reasoning: count(usage.completion_tokens_details.and_then(|details| details.reasoning_tokens)),
    })
}
