//! What can be read from a span without parsing its texts.

use canvas_model::{Span, Tokens, attribute};
use serde::{Deserialize, Serialize};

use crate::{
    attributes::{Attributes, amount, count, name},
    tokens,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Model,
    Embedding,
    Tool,
    Agent,
    Retrieval,
    Workflow,
    /// Of a graph's node.
    Firing,
    #[default]
    Other,
}

impl Role {
    pub fn label(self) -> &'static str {
        match self {
            Self::Model => "model call",
            Self::Embedding => "embedding",
            Self::Tool => "tool",
            Self::Agent => "agent",
            Self::Retrieval => "retrieval",
            Self::Workflow => "workflow",
            Self::Firing => "firing",
            Self::Other => "span",
        }
    }
}

/// Where in a world a span belongs, as far as it says so itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Moment {
    pub world: Option<String>,
    pub step: Option<u64>,
    pub seconds: Option<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub role: Role,
    /// The one that answered, or else the one that was asked for.
    pub model: Option<String>,
    pub provider: Option<String>,
    pub agent: Option<String>,
    pub conversation: Option<String>,
    /// As the span states them, which may repeat its children's. [`Tree::calls`](crate::Tree::calls) counts each once.
    pub tokens: Option<Tokens>,
    /// The cost that the span states.
    pub dollars: Option<f64>,
    /// In seconds from its start.
    pub first_token: Option<f64>,
    /// The provider's id for the answer.
    pub response: Option<String>,
    /// For a tool call, its name.
    pub tool: Option<String>,
    pub round: Option<u64>,
    pub max_rounds: Option<u64>,
    pub context_limit: Option<u64>,
    pub moment: Moment,
    /// For a firing, the node's id.
    pub node: Option<String>,
}

const MODEL: &[&str] = &[
    "gen_ai.response.model",
    "llm.model_name",
    "gen_ai.request.model",
    "embedding.model_name",
    "llm.response.model",
    "llm.request.model",
    "ai.model.id",
];
const PROVIDER: &[&str] = &["gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system"];
const TOOL: &[&str] = &["gen_ai.tool.name", "tool.name", "ai.toolCall.name"];
/// The attributes that say what a span is.
const KINDS: &[&str] = &["gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"];

impl Facts {
    pub fn of(span: &Span) -> Self {
        let attributes = &span.attributes;
        let model = name(attributes, MODEL);
        let role = role(attributes, model.is_some());
        let named = |wanted: Role, keys: &[&str], operation: &str| {
            let own = || span.name.strip_prefix(operation).unwrap_or(&span.name).to_owned();
            name(attributes, keys).or_else(|| (role == wanted).then(own))
        };
        Self {
            role,
            model,
            provider: name(attributes, PROVIDER),
            agent: named(Role::Agent, &["gen_ai.agent.name", "agent.name"], "invoke_agent "),
            conversation: name(attributes, &["gen_ai.conversation.id", "session.id"]),
            tokens: tokens::read(attributes, role == Role::Embedding),
            dollars: amount(attributes, &["llm.cost.total", "gen_ai.usage.cost", "operation.cost"])
                .filter(|dollars| *dollars < 1e9),
            first_token: first_token(span),
            response: name(attributes, &["gen_ai.response.id"]),
            tool: named(Role::Tool, TOOL, "execute_tool ").filter(|_| role == Role::Tool),
            round: count(attributes, &[attribute::ROUND]),
            max_rounds: count(attributes, &[attribute::MAX_ROUNDS]),
            context_limit: count(attributes, &[attribute::CONTEXT_LIMIT]),
            moment: Moment {
                world: name(attributes, &[attribute::WORLD]),
                step: count(attributes, &[attribute::STEP]),
                seconds: amount(attributes, &[attribute::SECONDS]),
            },
            node: name(attributes, &[attribute::NODE]),
        }
    }
}

fn role(attributes: &Attributes, has_model: bool) -> Role {
    let stated = KINDS.iter().find_map(|key| {
        Some(match attributes.get(*key)?.as_str()?.to_ascii_lowercase().as_str() {
            "chat" | "generate_content" | "text_completion" | "completion" | "llm" => Role::Model,
            "embeddings" | "embedding" => Role::Embedding,
            "execute_tool" | "tool" => Role::Tool,
            "invoke_agent" | "agent" => Role::Agent,
            "retrieval" | "retriever" | "reranker" | "rerank" => Role::Retrieval,
            "invoke_workflow" | "workflow" | "chain" | "task" => Role::Workflow,
            "create_agent" | "guardrail" | "evaluator" | "prompt" => Role::Other,
            _ => return None,
        })
    });
    let has = |keys: &[&str]| keys.iter().any(|key| attributes.contains_key(*key));
    match stated {
        Some(role) => role,
        None if has(&[attribute::NODE]) => Role::Firing,
        None if has(TOOL) => Role::Tool,
        None if has(&["embedding.model_name"]) => Role::Embedding,
        // A model's name alone is also copied to the spans around a call, such as its HTTP request.
        None if has_model && tokens::read(attributes, false).is_some() => Role::Model,
        None if has(&["db.query.retrieved_documents"]) => Role::Retrieval,
        None => Role::Other,
    }
}

fn first_token(span: &Span) -> Option<f64> {
    const SECONDS: &[&str] = &[
        "gen_ai.response.time_to_first_chunk",
        "gen_ai.server.time_to_first_token",
        "gen_ai.latency.time_to_first_token",
    ];
    const EVENTS: &[&str] =
        &["First Token Stream Event", "gen_ai.content.completion.chunk", "llm.content.completion.chunk", "new_token"];
    let from_events = || {
        let times = span.events.iter().filter(|event| EVENTS.contains(&event.name.as_str())).map(|event| event.time);
        Some(times.min()?.checked_sub(span.start)? as f64 / 1e9)
    };
    amount(&span.attributes, SECONDS)
        .or_else(|| Some(amount(&span.attributes, &["ai.response.msToFirstChunk"])? / 1e3))
        .or_else(from_events)
        .filter(|seconds| *seconds < 1e9)
}
