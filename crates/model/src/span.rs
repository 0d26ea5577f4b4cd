//! One piece of an agent's work, as OpenTelemetry has it. `canvas-traces` knows what its attributes mean.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

macro_rules! hex_id {
    ($name:ident, $number:ty, $digits:literal) => {
        #[doc = concat!("Written as ", $digits, " hex digits.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:01$x}", self.0, $digits)
            }
        }

        impl FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let is_hex = text.len() == $digits && text.bytes().all(|digit| digit.is_ascii_hexdigit());
                let number = <$number>::from_str_radix(text, 16).ok().filter(|_| is_hex);
                number.map(Self).ok_or(concat!("the id is not ", $digits, " hex digits"))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    };
}

hex_id!(TraceId, u128, 32);
hex_id!(SpanId, u64, 16);

/// A span may be sent while it runs and again when it has ended. Of those with the same ids, an ended one counts.
///
/// As a row of a world's layer, it belongs to that row's moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub trace: TraceId,
    pub id: SpanId,
    #[serde(default)]
    pub parent: Option<SpanId>,
    pub name: String,
    /// The program that made it.
    #[serde(default)]
    pub service: String,
    /// In nanoseconds since 1970.
    pub start: u64,
    /// Absent while it runs.
    #[serde(default)]
    pub end: Option<u64>,
    /// Why it failed, if it did. It may be empty.
    #[serde(default)]
    pub error: Option<String>,
    #[serde(default)]
    pub attributes: Map<String, Value>,
    #[serde(default)]
    pub events: Vec<SpanEvent>,
}

impl Span {
    /// About what it holds in memory.
    pub fn bytes(&self) -> usize {
        let events =
            self.events.iter().map(|event| size_of::<SpanEvent>() + event.name.len() + weigh(&event.attributes));
        let names = self.name.len() + self.service.len() + self.error.as_ref().map_or(0, String::len);
        size_of::<Self>() + names + weigh(&self.attributes) + events.sum::<usize>()
    }
}

fn weigh(attributes: &Map<String, Value>) -> usize {
    fn of(value: &Value) -> usize {
        size_of::<Value>()
            + match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(of).sum(),
                Value::Object(fields) => weigh(fields),
                _ => 0,
            }
    }
    attributes.iter().map(|(key, value)| size_of::<String>() + key.len() + of(value)).sum()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpanEvent {
    /// In nanoseconds since 1970.
    pub time: u64,
    pub name: String,
    #[serde(default)]
    pub attributes: Map<String, Value>,
}

/// The layer that a world's spans go to.
pub const SPANS_PATH: &str = "spans";

/// Our own attributes, for what neither OpenTelemetry's GenAI conventions nor OpenInference names.
pub mod attribute {
    /// For a span that is no row: the name of its world, and its moment there. Its descendants inherit them.
    pub const WORLD: &str = "agent_canvas.world";
    pub const STEP: &str = "agent_canvas.step";
    pub const SECONDS: &str = "agent_canvas.seconds";
    /// The paths of the image layers that a model was shown at that moment.
    pub const IMAGES: &str = "agent_canvas.images";
    /// From 1.
    pub const ROUND: &str = "agent_canvas.round";
    pub const MAX_ROUNDS: &str = "agent_canvas.max_rounds";
    /// In tokens.
    pub const CONTEXT_LIMIT: &str = "agent_canvas.context_limit";
    /// Followed by a part's name, such as `system`, `history`, `tools` or `recall`. In tokens.
    pub const CONTEXT_PART: &str = "agent_canvas.context.";
    /// Reasoning, where the messages do not hold it.
    pub const THINKING: &str = "agent_canvas.thinking";

    /// Of a graph's firing: the run, the node's id in the flattened graph, and its type.
    pub const EXECUTION: &str = "agent_canvas.graph.execution";
    pub const NODE: &str = "agent_canvas.graph.node";
    pub const NODE_TYPE: &str = "agent_canvas.graph.type";
    /// Objects by port.
    pub const INPUTS: &str = "agent_canvas.graph.inputs";
    pub const OUTPUTS: &str = "agent_canvas.graph.outputs";
    /// The containers that it wrote, as they were afterwards.
    pub const STATE: &str = "agent_canvas.graph.state";
}
