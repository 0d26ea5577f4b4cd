//! All that one span holds, as groups of labelled texts.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
};

use canvas_model::attribute;
use canvas_traces::{Content, Message, Part, Role, word_seconds};
use serde_json::{Map, Value};

use crate::{Entry, values};

/// Of a conversation with more, the latest.
const MOST_IMAGES: usize = 4;
/// In bytes. The long ones are messages, which have a group of their own.
const LONGEST_ATTRIBUTE: usize = 2000;

pub struct Detail {
    pub images: Vec<Seen>,
    pub groups: Vec<Group>,
}

pub enum Seen {
    /// A `data:` address, and its hash.
    Inline(Arc<str>, u64),
    /// A layer's path, in the span's world and at its moment.
    Layer(String),
}

pub struct Group {
    pub title: &'static str,
    pub blocks: Vec<Block>,
    /// It starts folded.
    pub is_minor: bool,
}

pub struct Block {
    pub label: String,
    pub text: String,
    pub is_code: bool,
}

impl Block {
    fn new(label: &str, text: String) -> Self {
        let (text, is_code) = values::pretty(text);
        Self { label: values::line(label), text: text.trim().into(), is_code }
    }
}

impl Detail {
    pub(crate) fn of(entry: &Entry) -> Self {
        let (span, mut images) = (&*entry.span, Vec::new());
        let content = Content(span);
        let (heard, said) = (blocks(content.input_messages(), &mut images), content.output_messages());
        let mut said = blocks(said, &mut Vec::new());
        if !entry.thinking.is_empty() && !said.iter().any(|block| block.label == "thinking") {
            said.insert(0, Block::new("thinking", entry.thinking.clone()));
        }
        if images.is_empty() {
            images.extend(content.image_layers().into_iter().map(Seen::Layer));
        }
        let mut ports = |key| {
            let value = values::unpacked(span.attributes.get(key).unwrap_or(&Value::Null));
            let ports = value.as_object().into_iter().flatten();
            ports.map(|(name, value)| port(name, value, &mut images)).collect::<Vec<_>>()
        };
        let plain = |text: Option<String>| Vec::from_iter(text.map(|text| Block::new("", text)));
        let (given, gave, state) = match entry.role {
            Role::Firing => (ports(attribute::INPUTS), ports(attribute::OUTPUTS), ports(attribute::STATE)),
            _ => (
                plain(content.input().filter(|_| heard.is_empty())),
                plain(content.output().filter(|_| said.is_empty() && entry.memories.is_empty())),
                Vec::new(),
            ),
        };
        let found = entry.memories.iter().map(|memory| {
            Block::new(&memory.score.map(|score| format!("score {score:.2}")).unwrap_or_default(), memory.text.clone())
        });
        let events = span.events.iter().map(|event| {
            let after = word_seconds(event.time.saturating_sub(span.start) as f64 / 1e9);
            let fields = attributes(&event.attributes).map(|field| format!("{}: {}", field.label, field.text));
            Block::new(&format!("{}, after {after}", event.name), fields.collect::<Vec<_>>().join("\n"))
        });
        let ids = [("service", span.service.clone()), ("trace", span.trace.to_string()), ("span", span.id.to_string())];
        let ids = ids.into_iter().filter(|(_, text)| !text.is_empty());
        let ids = ids.map(|(label, text)| Block { label: label.into(), text, is_code: true });
        let [takes, gives] = match entry.role {
            Role::Tool => ["Arguments", "Result"],
            Role::Firing => ["Inputs", "Outputs"],
            _ => ["Input", "Output"],
        };
        let groups = [
            ("Answer", said, false),
            (takes, given, false),
            (gives, gave, false),
            ("Found", found.collect(), false),
            ("Messages", heard, true),
            ("State", state, true),
            ("Events", events.collect(), true),
            ("Attributes", attributes(&span.attributes).chain(ids).collect(), true),
        ];
        let groups = groups.into_iter().filter(|(_, blocks, _)| !blocks.is_empty());
        images.drain(..images.len().saturating_sub(MOST_IMAGES));
        Self { images, groups: groups.map(|(title, blocks, is_minor)| Group { title, blocks, is_minor }).collect() }
    }
}

fn blocks(messages: Vec<Message>, images: &mut Vec<Seen>) -> Vec<Block> {
    let mut blocks = Vec::new();
    for Message { role, parts } in messages {
        blocks.extend(parts.into_iter().map(|part| match part {
            Part::Text(text) => Block::new(&role, text),
            Part::Reasoning(text) => Block::new("thinking", text),
            Part::ToolCall { name, arguments, .. } => Block::new(&format!("calls {name}"), arguments),
            Part::ToolResult { result, .. } => Block::new("tool result", result),
            Part::Attachment(name) => Block::new(&role, format!("Attachment: {name}")),
            Part::Image { mime, base64 } => {
                let address = format!("data:{mime};base64,{base64}");
                let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&address);
                images.push(Seen::Inline(address.into(), hash));
                Block::new(&role, "An image".into())
            }
        }));
    }
    blocks
}

fn port(name: &str, value: &Value, images: &mut Vec<Seen>) -> Block {
    let listed = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    for path in listed.iter().filter_map(values::layer).take(MOST_IMAGES) {
        if !images.iter().any(|seen| matches!(seen, Seen::Layer(known) if known == path)) {
            images.push(Seen::Layer(path.into()));
        }
    }
    match (value, values::ports(value)) {
        (Value::String(text), _) => Block::new(name, text.clone()),
        (_, line) if line.contains('…') => Block::new(name, value.to_string()),
        (_, text) => Block { label: values::line(name), text, is_code: true },
    }
}

fn attributes(attributes: &Map<String, Value>) -> impl Iterator<Item = Block> {
    attributes.iter().map(|(key, value)| {
        let text = match value {
            Value::String(text) => values::clipped(text, LONGEST_ATTRIBUTE),
            other => values::clipped(&other.to_string(), LONGEST_ATTRIBUTE),
        };
        Block { label: values::line(key), text, is_code: true }
    })
}
