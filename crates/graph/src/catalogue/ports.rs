//! The ports that a node has, given its settings, its partner or its inside.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Catalogue, NodeType, Port, PortRule, structural::*};
use crate::{Graph, Json, NodeDef, Wire, limits};

/// A port that a setting declares.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListedPort {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wire_type: Option<Wire>,
    /// Whether the node waits for it.
    #[serde(default)]
    pub required: bool,
    /// Whether a loop keeps the value for later iterations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub persist: Option<bool>,
}

impl ListedPort {
    /// What is wrong with a setting is left to `check`, so that a port outlasts a slip in its type.
    pub(crate) fn all(setting: Option<&Json>) -> impl Iterator<Item = Self> {
        let listed = |json: &Json| {
            Some(Self {
                name: json.get("name")?.as_str().filter(|name| !name.is_empty())?.into(),
                wire_type: json.get("wire_type").and_then(Json::as_str).map(|name| name.parse().unwrap_or_default()),
                required: json.get("required").is_some_and(|required| required == true),
                persist: json.get("persist").and_then(Json::as_bool),
            })
        };
        setting.and_then(Json::as_array).into_iter().flatten().take(limits::PORTS).filter_map(listed)
    }

    fn port(&self, prefix: &str, wire: Wire, may_wait: bool) -> Port {
        let port = Port::new(format!("{prefix}{}", self.name), self.wire_type.unwrap_or(wire));
        Port { required: self.required && may_wait, ..port }
    }
}

/// The name in each `{name}` of a template, with the range of the whole. `{{` is a plain brace.
pub fn placeholders(template: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &str)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let open = from + template[from..].find('{')?;
            let rest = &template[open + 1..];
            let length = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_')?;
            from = open + if rest.starts_with('{') { 2 } else { 1 };
            if length > 0 && rest[length..].starts_with('}') && !rest.starts_with(|first: char| first.is_numeric()) {
                from = open + length + 2;
                return Some((open..from, &rest[..length]));
            }
        }
    })
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ports {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Its type is not installed, so its ports are those that its wires name.
    pub is_placeholder: bool,
    /// A wire to a new name makes a new input.
    pub is_open: bool,
}

fn add(ports: &mut Vec<Port>, port: Port) {
    if ports.len() < limits::PORTS && ports.iter().all(|known| known.name != port.name) {
        ports.push(port);
    }
}

impl Ports {
    pub fn input(&self, name: &str) -> Option<&Port> {
        self.inputs.iter().find(|port| *port.name == *name)
    }

    pub fn output(&self, name: &str) -> Option<&Port> {
        self.outputs.iter().find(|port| *port.name == *name)
    }

    pub(super) fn of_composite(inner: &Graph) -> Self {
        let mut ports = Self::default();
        for (node, name) in inner.nodes.iter().filter_map(|node| Some((node, node.boundary_port()?))) {
            let wire = node.text_setting(WIRE_TYPE).and_then(|name| name.parse().ok()).unwrap_or_default();
            add(if node.is(GRAPH_IN) { &mut ports.inputs } else { &mut ports.outputs }, Port::new(name, wire));
        }
        ports
    }

    fn of_type(node_type: &NodeType, node: &NodeDef) -> Self {
        let mut ports =
            Self { inputs: node_type.inputs.clone(), outputs: node_type.outputs.clone(), ..Self::default() };
        let text = |setting: &str| node_type.setting(&node.config, setting).and_then(Json::as_str).unwrap_or_default();
        for rule in &node_type.rules {
            match rule {
                PortRule::ListedInputs { setting, wire } => {
                    for listed in ListedPort::all(node_type.setting(&node.config, setting)) {
                        let port = listed.port("", *wire, true);
                        match ports.inputs.iter_mut().find(|known| known.name == port.name) {
                            Some(known) => (known.wire, known.required) = (port.wire, port.required),
                            None => add(&mut ports.inputs, port),
                        }
                    }
                }
                PortRule::TemplateInputs { setting, required, except } => {
                    for (_, name) in placeholders(text(setting)).filter(|(_, name)| except.iter().all(|x| x != name)) {
                        add(&mut ports.inputs, Port { required: *required, ..Port::new(name, Wire::ANY) });
                    }
                }
                PortRule::Typed { setting, port } => {
                    let named = ports.inputs.iter_mut().chain(&mut ports.outputs).filter(|known| *known.name == **port);
                    named.for_each(|known| known.wire = text(setting).parse().unwrap_or(known.wire));
                }
                PortRule::WiredInputs => ports.is_open = true,
            }
        }
        ports
    }

    fn add_gate(&mut self, gate: &NodeDef, partner: Option<&NodeDef>) {
        if gate.is(ITER_IN) {
            for listed in ListedPort::all(gate.config.get(INIT_PORTS)) {
                add(&mut self.inputs, listed.port(INIT, Wire::ANY, true));
                add(&mut self.outputs, listed.port(INIT, Wire::ANY, false));
            }
            let end = partner.filter(|partner| partner.is(ITER_OUT));
            for listed in ListedPort::all(end.and_then(|end| end.config.get(CARRIED_PORTS))) {
                add(&mut self.outputs, listed.port(CARRIED, Wire::ANY, false));
            }
        } else {
            for listed in ListedPort::all(gate.config.get(CARRIED_PORTS)) {
                add(&mut self.inputs, listed.port("", Wire::ANY, true));
                add(&mut self.outputs, listed.port(FINAL, Wire::ANY, false));
            }
            self.inputs.rotate_left(1);
        }
        // The ports that every gate has go last.
        self.outputs.rotate_left(1);
    }

    fn add_wired(&mut self, node: &NodeDef, name: &str, is_input: bool) {
        let port = || Port::new(name, Wire::ANY);
        if is_input && self.is_open {
            add(&mut self.inputs, port());
        }
        if if is_input { node.is(ITER_IN) } else { self.is_placeholder } {
            add(&mut self.outputs, port());
        }
    }
}

impl Catalogue {
    /// The ports of each node of this level, in the nodes' order.
    pub fn ports(&self, graph: &Graph) -> Vec<Ports> {
        let index: HashMap<_, _> = graph.nodes.iter().enumerate().rev().map(|(at, node)| (&*node.id, at)).collect();
        let partner = |node: &NodeDef| Some(&graph.nodes[*index.get(node.paired_with()?)?]);
        let mut all: Vec<_> = graph.nodes.iter().map(|node| self.declared(node, partner(node))).collect();
        for edge in &graph.edges {
            for (id, port, is_input) in
                [(&edge.target, &edge.target_port, true), (&edge.source, &edge.source_port, false)]
            {
                if let Some(&at) = index.get(id.as_str()) {
                    all[at].add_wired(&graph.nodes[at], port, is_input);
                }
            }
        }
        all
    }

    /// The ports of one node of this level. It takes as long as the level is large.
    pub fn ports_of(&self, graph: &Graph, node: &NodeDef) -> Ports {
        let mut ports = self.declared(node, node.paired_with().and_then(|id| graph.node(id)));
        for edge in &graph.edges {
            if edge.target == node.id {
                ports.add_wired(node, &edge.target_port, true);
            }
            if edge.source == node.id {
                ports.add_wired(node, &edge.source_port, false);
            }
        }
        ports
    }

    /// Ground truth keeps its mark as it leaves a composite.
    fn of_inside(&self, inner: &Graph) -> Ports {
        let nodes: HashMap<_, _> = inner.nodes.iter().map(|node| (&node.id, node)).collect();
        let (mut ports, mut sources) = (Ports::of_composite(inner), HashMap::new());
        for edge in &inner.edges {
            let (Some(source), Some(target)) = (nodes.get(&edge.source), nodes.get(&edge.target)) else { continue };
            let Some(name) = target.boundary_port().filter(|_| target.is(GRAPH_OUT)) else { continue };
            let given = sources.entry(&edge.source).or_insert_with(|| self.declared(source, None));
            if given.output(&edge.source_port).is_some_and(|port| port.privileged) {
                ports.outputs.iter_mut().filter(|port| *port.name == *name).for_each(|port| port.privileged = true);
            }
        }
        ports
    }

    pub(crate) fn declared(&self, node: &NodeDef, partner: Option<&NodeDef>) -> Ports {
        if let Some(inner) = &node.subgraph {
            return self.of_inside(inner);
        }
        let Some(node_type) = self.get(&node.node_type) else {
            return Ports { is_placeholder: true, is_open: true, ..Ports::default() };
        };
        let mut ports = Ports::of_type(node_type, node);
        if node.is_gate() {
            ports.add_gate(node, partner);
            ports.is_open = node.is(ITER_IN);
        }
        ports
    }
}
