//! The node types that the executor itself carries out.

use schemars::JsonSchema;
use serde::Serialize;

use super::{ListedPort, NodeType, Port, PortRule};
use crate::Wire;

pub const ITER_IN: &str = "iterIn";
pub const ITER_OUT: &str = "iterOut";
pub const GRAPH_IN: &str = "graphIn";
pub const GRAPH_OUT: &str = "graphOut";
pub const NULL_SOURCE: &str = "nullSource";
pub const NOTE: &str = "note";
pub const COMPOSITE: &str = "compositeNode";

pub const PAIRED_WITH: &str = "pairedWith";
pub const INIT_PORTS: &str = "initPorts";
pub const CARRIED_PORTS: &str = "ports";
pub const PORT_NAME: &str = "portName";
pub const WIRE_TYPE: &str = "wireType";
pub const HOLD: &str = "hold";

/// The only port of a boundary node or a null source.
pub const VALUE: &str = "value";
pub const STEP: &str = "step";
pub const STOP: &str = "stop";
pub const FINAL_STOP: &str = "final_stop";
/// What the names of the gates' ports start with.
pub const INIT: &str = "init_";
pub const CARRIED: &str = "iterout_";
pub const FINAL: &str = "final_";

#[derive(Default, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct IterIn {
    /// The id of the loop's end.
    paired_with: String,
    /// What the loop starts with. A constant needs `persist`.
    init_ports: Vec<ListedPort>,
    /// The most iterations. Without it, the budget of the loop or graph around.
    #[serde(rename = "step_budget")]
    #[schemars(range(min = 1))]
    step_budget: Option<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct IterOut {
    /// The id of the loop's start.
    paired_with: String,
    /// What is carried to the next iteration.
    ports: Vec<ListedPort>,
}

#[derive(Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct GraphIn {
    /// The name of the composite's input.
    port_name: String,
    wire_type: Wire,
}

impl Default for GraphIn {
    fn default() -> Self {
        Self { port_name: "input".into(), wire_type: Wire::ANY }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct GraphOut {
    /// The name of the composite's output, or of the graph's result.
    port_name: String,
    wire_type: Wire,
    /// In a composite that loops, pass on only the last value, when the loop ends.
    hold: bool,
}

impl Default for GraphOut {
    fn default() -> Self {
        Self { port_name: "output".into(), wire_type: Wire::ANY, hold: true }
    }
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(default)]
struct NullSource {
    wire_type: Wire,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(default)]
struct Note {
    #[schemars(extend("format" = "multiline"))]
    markdown: String,
}

pub(super) fn types() -> Vec<NodeType> {
    let typed = |setting: &str| PortRule::Typed { setting: setting.into(), port: VALUE.into() };
    let value = || Port::new(VALUE, Wire::ANY);
    vec![
        NodeType::new(ITER_IN, "Loop start", "Loop", "Starts each iteration with the first values, or the last one's.")
            .output(Port::new(STEP, Wire::ANY).about("How many iterations of this loop have ended."))
            .settings::<IterIn>(),
        NodeType::new(ITER_OUT, "Loop end", "Loop", "Ends an iteration, and carries values to the next.")
            .input(Port::new(STOP, Wire::BOOL).about("True ends the loop."))
            .output(Port::new(FINAL_STOP, Wire::BOOL).about("True, once, when the loop has ended."))
            .settings::<IterOut>(),
        NodeType::new(GRAPH_IN, "Input", "Composite", "An input of the composite that it is in.")
            .output(value())
            .rule(typed(WIRE_TYPE))
            .settings::<GraphIn>(),
        NodeType::new(GRAPH_OUT, "Output", "Composite", "A result of the graph, or an output of its composite.")
            .input(value())
            .rule(typed(WIRE_TYPE))
            .settings::<GraphOut>(),
        NodeType::new(COMPOSITE, "Composite", "Composite", "A graph within a node."),
        NodeType::new(NULL_SOURCE, "Nothing", "Basics", "Gives an empty value once, for an input that has no source.")
            .output(value())
            .rule(typed("wire_type"))
            .settings::<NullSource>(),
        NodeType::new(NOTE, "Note", "Basics", "A remark in Markdown. It never fires.").settings::<Note>(),
    ]
}
