//! What fills a model's context.

use canvas_model::Span;
use canvas_traces::{Content, Facts, Part};

const BYTES_PER_TOKEN: f64 = 4.0;
/// Providers charge from about a hundred to over a thousand.
const TOKENS_PER_IMAGE: f64 = 600.0;
const MOST_PARTS: usize = 12;
const DEFINITIONS: [&str; 4] = ["gen_ai.tool.definitions", "llm.tools", "llm.request.functions", "ai.prompt.tools"];

pub struct Context {
    /// In tokens, as are the parts.
    pub total: u64,
    pub parts: Vec<(String, u64)>,
    /// The span does not state these, so they come from the lengths of its messages.
    pub is_total_estimated: bool,
    pub are_parts_estimated: bool,
}

impl Context {
    pub(crate) fn of(span: &Span, facts: &Facts) -> Option<Self> {
        let stated = facts.tokens.map(|tokens| tokens.input).filter(|input| *input > 0);
        let mut parts = Content(span).context_parts();
        parts.truncate(MOST_PARTS);
        let is_guess = parts.is_empty();
        if is_guess {
            let guessed = guess(span);
            let sum: f64 = guessed.iter().map(|(_, tokens)| tokens).sum();
            let scale = stated.map_or(1.0, |total| total as f64 / sum);
            parts = guessed.into_iter().map(|(name, tokens)| (name.into(), (tokens * scale).round() as u64)).collect();
        }
        parts.retain(|(_, tokens)| *tokens > 0);
        let sum = parts.iter().fold(0, |sum: u64, (_, tokens)| sum.saturating_add(*tokens));
        let total = stated.unwrap_or(sum);
        if !is_guess && sum < total {
            parts.push(("other".into(), total - sum));
        }
        let (is_total_estimated, are_parts_estimated) = (is_guess && stated.is_none(), is_guess && !parts.is_empty());
        (total > 0).then_some(Self { total, parts, is_total_estimated, are_parts_estimated })
    }
}

fn guess(span: &Span) -> [(&'static str, f64); 6] {
    let messages = Content(span).input_messages();
    let latest = messages.iter().rposition(|message| message.role == "user");
    let [mut system, mut history, mut prompt, mut results, mut images] = [0.0; 5];
    for (place, message) in messages.iter().enumerate() {
        for part in &message.parts {
            let bytes = match part {
                Part::Text(text) | Part::Reasoning(text) | Part::Attachment(text) => text.len(),
                Part::ToolCall { name, arguments, .. } => name.len() + arguments.len(),
                Part::ToolResult { result, .. } => result.len(),
                Part::Image { .. } => {
                    images += TOKENS_PER_IMAGE;
                    continue;
                }
            };
            *match message.role.as_str() {
                "system" | "developer" => &mut system,
                role if role == "tool" || matches!(part, Part::ToolResult { .. }) => &mut results,
                _ if Some(place) == latest => &mut prompt,
                _ => &mut history,
            } += bytes as f64 / BYTES_PER_TOKEN;
        }
    }
    let definitions = span.attributes.iter().filter(|(key, _)| DEFINITIONS.iter().any(|start| key.starts_with(start)));
    // With no messages, the tools alone would be taken for the whole.
    let bytes = definitions.filter(|_| !messages.is_empty()).map(|(_, value)| value.to_string().len());
    let tools = bytes.sum::<usize>() as f64 / BYTES_PER_TOKEN;
    [
        ("system", system),
        ("tools", tools),
        ("history", history),
        ("tool results", results),
        ("prompt", prompt),
        ("images", images),
    ]
}
