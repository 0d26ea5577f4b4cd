//! What is wrong with a graph, before it runs.

mod flow;
pub(crate) mod level;

use serde::{Deserialize, Serialize};

use crate::{Catalogue, Flat, Graph, flat_id, structural::GRAPH_OUT};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    TypeMismatch,
    MissingInput,
    UnknownNodeType,
    UnknownPort,
    BadSetting,
    CycleWithoutGates,
    UnpairedGate,
    DanglingEdge,
    DuplicateId,
    BadGrant,
    BadState,
    MissingOutput,
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The flat id of a node or a container. Empty for the graph as a whole.
    pub node: String,
    /// The ids of the composites around it, and then its own.
    pub path: Vec<String>,
    /// Or the name of a setting or a state.
    pub port: Option<String>,
    pub message: String,
}

impl Problem {
    fn new(kind: ProblemKind, path: Vec<String>, port: Option<&str>, message: String) -> Self {
        Self { kind, node: flat_id(&path), path, port: port.map(Into::into), message }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.port {
            _ if self.node.is_empty() => f.write_str(&self.message),
            Some(port) => write!(f, "{}.{port}: {}", self.node, self.message),
            None => write!(f, "{}: {}", self.node, self.message),
        }
    }
}

/// A graph runs only if there are none.
pub fn check(graph: &Graph, catalogue: &Catalogue) -> Vec<Problem> {
    flatten(graph, catalogue).err().unwrap_or_default()
}

pub(crate) fn flatten(graph: &Graph, catalogue: &Catalogue) -> Result<Flat, Vec<Problem>> {
    let mut problems = Vec::new();
    level::Level { graph, catalogue, path: &[], around: None }.check(&mut problems);
    if graph.eval_graph == Some(true) && !graph.is_node && !graph.nodes.iter().any(|node| node.is(GRAPH_OUT)) {
        let message = "eval_graph is true, but no graphOut node gives a result".into();
        problems.push(Problem::new(ProblemKind::MissingOutput, Vec::new(), None, message));
    }
    match Flat::of(graph, catalogue) {
        Ok(flat) => {
            flow::check(&flat, &mut problems);
            if problems.is_empty() {
                return Ok(flat);
            }
        }
        Err(message) => problems.push(Problem::new(ProblemKind::TooLarge, Vec::new(), None, message)),
    }
    Err(problems)
}

/// The name that was probably meant.
pub(crate) fn nearest<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = written.to_lowercase();
    let slips = (written.len() / 4).min(2);
    let alike = names.filter(|name| name.len().abs_diff(written.len()) <= slips);
    let scored = alike.map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name));
    scored.min().filter(|(distance, _)| *distance <= slips).map(|(_, name)| name)
}
