//! A span's token counts, brought to one meaning.

use canvas_model::Tokens;

use crate::attributes::{Attributes, count};

const INPUT: &[&str] = &[
    "gen_ai.usage.input_tokens",
    "llm.token_count.prompt",
    "gen_ai.usage.prompt_tokens",
    "llm.usage.prompt_tokens",
    "ai.usage.inputTokens",
    "ai.usage.promptTokens",
];
const OUTPUT: &[&str] = &[
    "gen_ai.usage.output_tokens",
    "llm.token_count.completion",
    "gen_ai.usage.completion_tokens",
    "llm.usage.completion_tokens",
    "ai.usage.outputTokens",
    "ai.usage.completionTokens",
];
const TOTAL: &[&str] = &["llm.token_count.total", "gen_ai.usage.total_tokens", "llm.usage.total_tokens"];
const CACHE_READ: &[&str] = &[
    "gen_ai.usage.cache_read.input_tokens",
    "llm.token_count.prompt_details.cache_read",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.input_tokens.cached",
    "gen_ai.usage.details.cache_read_tokens",
    "ai.usage.cachedInputTokens",
];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_creation.input_tokens",
    "llm.token_count.prompt_details.cache_write",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
];
const REASONING: &[&str] = &[
    "gen_ai.usage.reasoning.output_tokens",
    "llm.token_count.completion_details.reasoning",
    "gen_ai.usage.reasoning_tokens",
    "llm.usage.reasoning_tokens",
    "ai.usage.reasoningTokens",
];

/// No call has more. Beyond it a count is a mistake, and sums could overflow.
const MOST: u64 = 1 << 40;

/// Absent unless the input is known or follows from the total.
pub(crate) fn read(attributes: &Attributes, is_embedding: bool) -> Option<Tokens> {
    let count = |keys| count(attributes, keys).filter(|count| *count <= MOST);
    let total = count(TOTAL);
    let (mut input, mut output) = match (count(INPUT), count(OUTPUT), total) {
        (Some(input), Some(output), _) => (input, output),
        (Some(input), None, Some(total)) => (input, total.saturating_sub(input)),
        (None, Some(output), Some(total)) => (total.saturating_sub(output), output),
        (Some(input), None, None) => (input, 0),
        (None, None, Some(total)) if is_embedding => (total, 0),
        _ => return None,
    };
    let [cache_read, cache_write, reasoning] =
        [CACHE_READ, CACHE_WRITE, REASONING].map(|keys| count(keys).unwrap_or(0));
    // Some instrumentations pass on a provider's counts, which leave these parts out. The sums give them away.
    let cached = cache_read + cache_write;
    if cached > input || total == Some(input + cached + output) {
        input += cached;
    }
    if reasoning > output || total == Some(input + output + reasoning) {
        output += reasoning;
    }
    // Streams that report no usage are often written down as zeros.
    (input + output > 0).then_some(Tokens { input, output, cache_read, cache_write, reasoning })
}
