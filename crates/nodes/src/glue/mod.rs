//! Small nodes that join others.

pub mod choose;
pub mod compare;
pub mod constant;
pub mod pick;
pub mod recent;
pub mod route;

use canvas_graph::{NodeType, PortRule, Wire};
use schemars::JsonSchema;
use serde::Serialize;

const CATEGORY: &str = "Basics";

#[derive(Default, Serialize, JsonSchema)]
#[serde(default)]
struct OnlyType {
    /// Of the values.
    wire_type: Wire,
}

/// The setting `wire_type` gives these ports their type.
fn typed(node_type: NodeType, ports: &[&str]) -> NodeType {
    let rule = |port: &&str| PortRule::Typed { setting: "wire_type".into(), port: (*port).into() };
    ports.iter().map(rule).fold(node_type, NodeType::rule)
}
