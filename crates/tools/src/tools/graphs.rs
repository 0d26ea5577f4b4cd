//! Tools that build graphs.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canvas_graph::{Catalogue, Graph, NodeType, Op, Port};
use canvas_model::{Act, Body, GraphOrder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Tool;
use crate::{
    block::without_nulls,
    call::{Call, unpack},
    schema,
};

impl Call {
    pub(super) fn graph_act(&self, order: GraphOrder) -> Act {
        Act::Graph { order, workspace: self.link.workspace.clone() }
    }

    pub(super) fn read_graph(&mut self, order: GraphOrder) -> Result<Value> {
        unpack!(self.read(self.graph_act(order))?, Body::Graph(answer));
        Ok(answer)
    }

    pub(super) fn change_graph(&mut self, order: GraphOrder) -> Result<Value> {
        unpack!(self.write(self.graph_act(order))?, Body::Graph(answer));
        Ok(answer)
    }
}

/// Those of an answer's fields that say something. No problems is news.
pub(super) fn picked(answer: &Value, names: &[&str]) -> Value {
    let is_told = |name: &&&str| **name == "problems" || answer[**name].as_array().is_none_or(|all| !all.is_empty());
    without_nulls(names.iter().filter(is_told).map(|name| (name.to_string(), answer[*name].clone())).collect())
}

fn overview(answer: &Value, more: &[&str]) -> Value {
    let usual = ["name", "nodes", "edges", "problems", "ground_truth", "file", "saved", "hooks_awaiting"];
    let mut result = picked(answer, &[&usual, more].concat());
    for problem in result["problems"].as_array_mut().into_iter().flatten() {
        *problem = picked(problem, &["kind", "node", "port", "message"]);
    }
    if answer["conflict"] == true {
        result["conflict"] =
            "The file has changed too. graph_open takes the file's graph; graph_save with overwrite keeps this one."
                .into();
    }
    result
}

/// Such as `rgb: IMAGE (required)`.
fn signature(ports: &[Port]) -> String {
    let one = |port: &Port| {
        let mark = if port.required {
            " (required)"
        } else if port.privileged {
            " (ground truth)"
        } else {
            ""
        };
        format!("{}: {}{mark}", port.name, port.wire)
    };
    ports.iter().map(one).collect::<Vec<_>>().join(", ")
}

/// Lists the node types for graphs, a line each. Name some in `types` for their ports and settings in full.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NodeTypes {
    /// Words that must all be in a type's id, title, category, description or ports.
    search: Option<String>,
    /// Ids of types to describe in full.
    types: Option<Vec<String>>,
}

impl Tool for NodeTypes {
    const EXAMPLE: &str = r#"{"types":["iterIn","iterOut"]}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let answer = call.read_graph(GraphOrder::NodeTypes)?;
        call.canvas = None;
        let catalogue = Catalogue::deserialize(&answer["types"])?;
        let words = self.search.unwrap_or_default().to_lowercase();
        let line = |found: &NodeType| {
            let NodeType { id, title, category, about, inputs, outputs, .. } = found;
            let settings: Vec<_> = found.each_setting().map(|(name, _)| name.as_str()).collect();
            let parts = [("In", signature(inputs)), ("Out", signature(outputs)), ("Settings", settings.join(", "))];
            let parts =
                parts.iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!(" {what}: {list}."));
            format!("{id} ({category}: {title}). {about}{}", String::from_iter(parts))
        };
        let whole = |id: &String| {
            let found = catalogue.get(id).with_context(|| format!("types: there is no {id:?}; try `search`"))?;
            let mut described = json!(found);
            described["settings"] = found.settings["properties"].clone();
            Ok(picked(&described, &["id", "title", "about", "inputs", "outputs", "rules", "settings", "time_limit"]))
        };
        let is_wanted = |line: &String| words.split_whitespace().all(|word| line.to_lowercase().contains(word));
        let types: Value = match self.types.filter(|ids| !ids.is_empty()) {
            Some(ids) => ids.iter().map(whole).collect::<Result<_>>()?,
            None => catalogue.types().map(line).filter(is_wanted).collect(),
        };
        let mut result = picked(&answer, &["faults"]);
        result["types"] = types;
        Ok(result)
    }
}

/// Puts an agent's dataflow graph on a board of its own, and runs nothing. Give `path`, `example` or `graph`, or none of
/// them for an empty one. It replaces your graph of that canvas_id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Open {
    /// A name for its board. Left out: the file's or the example's, else `graph`.
    canvas_id: Option<String>,
    /// A graph's JSON file in your workspace. Later changes to it are followed.
    path: Option<PathBuf>,
    /// pointnav, oracle, explore or language: a working navigator to start from.
    example: Option<String>,
    /// A whole graph, as in a file.
    #[serde(default)]
    #[schemars(schema_with = "schema::data")]
    graph: Option<Map<String, Value>>,
}

impl Tool for Open {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","graph":{"name":"My agent","nodes":[{"id":"one","type":"constant","config":{"value":1}}],"edges":[]}}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let given = [self.path.is_some(), self.example.is_some(), self.graph.is_some()];
        ensure!(
            given.into_iter().filter(|is_given| *is_given).count() <= 1,
            "give only one of path, example and graph"
        );
        let stem = self.path.as_ref().and_then(|path| Some(path.file_stem()?.to_str()?.to_owned()));
        let name = self.canvas_id.or(stem).or(self.example.clone()).unwrap_or("graph".into());
        let order = match (self.path, self.example) {
            (Some(path), _) => GraphOrder::Open(path),
            (_, Some(wanted)) => {
                let examples = canvas_nodes::EXAMPLES;
                let found = examples.iter().find(|(name, _)| *name == wanted);
                let (_, text) = found
                    .with_context(|| format!("example: there are {}", examples.map(|(name, _)| name).join(", ")))?;
                GraphOrder::New(Some(serde_json::from_str(text)?))
            }
            _ => GraphOrder::New(self.graph.map(Into::into)),
        };
        Ok(overview(&call.aim(Some(name)).change_graph(order)?, &[]))
    }
}

/// Reads one of your graphs: each node with its settings and ports, each wire, and how its run stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Get {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    /// The ids of the composites to look into, from the outside.
    at: Option<Vec<String>>,
    /// Gives the file's JSON instead.
    raw: Option<bool>,
}

impl Tool for Get {
    const EXAMPLE: &str = r#"{"canvas_id":"agent"}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let answer = call.aim(self.canvas_id).read_graph(GraphOrder::Get)?;
        let whole = Graph::parse(answer["graph"].as_str().unwrap_or_default())?;
        let graph = whole.at(&self.at.unwrap_or_default()).context("at: there is no such composite")?;
        let mut result = overview(&answer, &[]);
        result["run"] = super::graph_runs::standing(&answer);
        result["graph"] = match self.raw {
            Some(true) => graph.to_json(),
            _ => outline(graph, &Catalogue::deserialize(&call.read_graph(GraphOrder::NodeTypes)?["types"])?),
        };
        Ok(result)
    }
}

fn outline(graph: &Graph, catalogue: &Catalogue) -> Value {
    let filled = |text: String| (!text.is_empty()).then_some(text);
    let nodes = graph.nodes.iter().zip(catalogue.ports(graph)).map(|(node, ports)| {
        without_nulls(json!({
            "id": node.id,
            "type": node.node_type,
            "label": filled(node.label.clone()),
            "config": (!node.config.is_empty()).then_some(&node.config),
            "in": filled(signature(&ports.inputs)),
            "out": filled(signature(&ports.outputs)),
            "nodes_inside": node.subgraph.as_ref().map(|inside| inside.nodes.len()),
            "breakpoint": node.breakpoint.then_some(true),
            "time_limit": node.time_limit,
        }))
    });
    let wires = graph
        .edges
        .iter()
        .map(|edge| format!("{}.{} -> {}.{}", edge.source, edge.source_port, edge.target, edge.target_port));
    let mut all = graph.to_json();
    (all["nodes"], all["wires"], all["step_budget"]) = (nodes.collect(), wires.collect(), graph.step_budget.into());
    picked(&all, &["description", "step_budget", "nodes", "wires", "containers", "access_grants", "hooks"])
}

/// Changes one of your graphs, all or nothing, and gives the problems that are left. A run that is under way takes the
/// change between iterations.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edit {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    /// Each has an `op`, and that operation's fields.
    #[serde(default)]
    #[schemars(schema_with = "schema::objects")]
    edits: Vec<Map<String, Value>>,
    /// Takes back the last change instead.
    undo: Option<bool>,
}

impl Tool for Edit {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","edits":[{"op":"add_node","type":"graphOut","id":"out","config":{"portName":"score"}},{"op":"connect","source":"one","source_port":"value","target":"out","target_port":"value"},{"op":"layout"}]}"#;

    fn guide() -> Option<String> {
        let schema = schema::of::<Op>();
        let operation = |one: &Value| {
            let is_required = |name: &String| one["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let names =
                one["properties"].as_object().into_iter().flatten().map(|(name, _)| name).filter(|name| *name != "op");
            let fields: Vec<_> =
                names.map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" })).collect();
            let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
            format!(
                "\n- {}({}) {}",
                text(&one["properties"]["op"]["const"]),
                fields.join(", "),
                text(&one["description"])
            )
            .trim_end()
            .to_owned()
        };
        let operations: String = schema["oneOf"].as_array().into_iter().flatten().map(operation).collect();
        Some(format!(
            "A loop is an iterIn and an iterOut. iterIn's initPorts setting [{{name, wire_type, persist}}] gives it ports \
            init_NAME. iterOut's ports setting gives it inputs NAME, which come back out of iterIn as iterout_NAME, and out of \
            iterOut as final_NAME at the end. Wire init_X and iterout_X to the same input, and a BOOL to iterOut's stop. A state \
            is {{type: accumulator|lastWrite|counter, value_type?, initial_value?, max_size?, lifetime?}}. Any operation takes \
            `at`, the ids of the composites to go into. The operations (? is optional):{operations}"
        ))
    }

    fn run(self, call: &mut Call) -> Result<Value> {
        let undoes = self.undo == Some(true);
        ensure!(undoes == self.edits.is_empty(), "give either `edits` or `undo`");
        let order = if undoes { GraphOrder::Undo } else { GraphOrder::Edit(self.edits.into()) };
        Ok(overview(&call.aim(self.canvas_id).change_graph(order)?, &["made"]))
    }
}

/// Says what keeps one of your graphs from running. Each problem names its node and port. ground_truth lists the
/// privileged outputs that reach the action. To check a file that you have written, graph_open it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Check {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
}

impl Tool for Check {
    const EXAMPLE: &str = r#"{"canvas_id":"agent"}"#;
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &mut Call) -> Result<Value> {
        let answer = call.aim(self.canvas_id).read_graph(GraphOrder::Get)?;
        let mut result = overview(&answer, &["ground_truth_ways", "doubts"]);
        result["ground_truth"] = answer["ground_truth"].clone();
        Ok(result)
    }
}

/// Writes one of your graphs to its file, or to a new one in your workspace. Its board keeps it either way.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Save {
    /// Left out: the graph that the person has open, else the one that you changed last.
    canvas_id: Option<String>,
    /// It must end in .json. Left out: the graph's own file.
    path: Option<PathBuf>,
    /// Replaces the graph's own file although it was changed outside.
    overwrite: Option<bool>,
}

impl Tool for Save {
    const EXAMPLE: &str = r#"{"canvas_id":"agent","path":"agent.json"}"#;

    fn run(self, call: &mut Call) -> Result<Value> {
        let overwrites = self.overwrite == Some(true);
        ensure!(!overwrites || self.path.is_none(), "overwrite is only for the graph's own file, so leave out `path`");
        let order = if overwrites { GraphOrder::Overwrite } else { GraphOrder::Save(self.path) };
        Ok(picked(&call.aim(self.canvas_id).read_graph(order)?, &["file", "saved"]))
    }
}
