//! What node types there are, as plain data that can be sent to an editor.

mod ports;
mod registry;
pub(crate) mod schema;
pub mod structural;

use std::{collections::BTreeMap, sync::Arc};

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::{
    ports::{ListedPort, Ports, placeholders},
    registry::{Maker, Registry, Setup},
};
use crate::{Graph, Json, NodeDef, Settings, Wire};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Port {
    pub name: Arc<str>,
    #[serde(rename = "type")]
    pub wire: Wire,
    /// An input that its node waits for.
    #[serde(default)]
    pub required: bool,
    /// An output that comes from a simulator's ground truth.
    #[serde(default)]
    pub privileged: bool,
    #[serde(default)]
    pub about: String,
}

impl Port {
    /// An output, or an optional input.
    pub fn new(name: impl Into<Arc<str>>, wire: Wire) -> Self {
        Self { name: name.into(), wire, required: false, privileged: false, about: String::new() }
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn privileged(self) -> Self {
        Self { privileged: true, ..self }
    }

    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }
}

/// How a node's settings change its ports. The rules apply in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PortRule {
    /// The setting is a list of `ListedPort`, of this type unless they name one. Each replaces an input of its name.
    ListedInputs { setting: String, wire: Wire },
    /// Each `{name}` in the setting's text is an input of any type, unless it is one already or is excepted.
    TemplateInputs { setting: String, required: bool, except: Vec<String> },
    /// The setting names the type of the ports with this name.
    Typed { setting: String, port: String },
    /// Whatever else is wired to it is an optional input of any type.
    WiredInputs,
}

/// What a node may do with the containers that it is granted. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateUse {
    #[default]
    None,
    Reads,
    Writes,
    /// It may raise any signal, and so clear states that it is not granted.
    Signals,
}

/// What the audit must know of a node's code, besides that any input may decide any output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conduct {
    /// What it is given is the agent's action.
    pub acts: bool,
    /// Its inputs decide whether an output is sent at all.
    pub withholds: bool,
    pub state: StateUse,
    /// The name of the process whose memory it shares with other nodes.
    pub process: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeType {
    pub id: String,
    pub title: String,
    pub category: String,
    pub about: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub rules: Vec<PortRule>,
    /// The JSON Schema of an object, with no references. Text with the format `multiline` wants a tall field.
    pub settings: Json,
    /// In seconds, for one firing, in place of the run's.
    pub time_limit: Option<f64>,
    /// Of a saved composite. A node of this type gets a copy of it.
    pub subgraph: Option<Graph>,
    pub conduct: Conduct,
}

impl NodeType {
    pub fn new(id: &str, title: &str, category: &str, about: &str) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            category: category.into(),
            about: about.into(),
            settings: json!({"type": "object", "properties": {}}),
            ..Self::default()
        }
    }

    /// A saved composite.
    pub fn saved(id: &str, graph: Graph) -> Self {
        let title = if graph.name.is_empty() { id } else { &graph.name };
        let Ports { inputs, outputs, .. } = Ports::of_composite(&graph);
        let described = Self::new(id, title, "Saved", &graph.description);
        Self { inputs, outputs, subgraph: Some(graph), ..described }
    }

    pub fn input(mut self, port: Port) -> Self {
        self.inputs.push(port);
        self
    }

    pub fn output(mut self, port: Port) -> Self {
        self.outputs.push(port);
        self
    }

    pub fn rule(mut self, rule: PortRule) -> Self {
        self.rules.push(rule);
        self
    }

    pub fn time_limit(self, seconds: f64) -> Self {
        Self { time_limit: Some(seconds), ..self }
    }

    pub fn acts(self) -> Self {
        Self { conduct: Conduct { acts: true, ..self.conduct }, ..self }
    }

    pub fn withholds(self) -> Self {
        Self { conduct: Conduct { withholds: true, ..self.conduct }, ..self }
    }

    pub fn uses_state(self, state: StateUse) -> Self {
        Self { conduct: Conduct { state, ..self.conduct }, ..self }
    }

    /// With `#[serde(default)]` and `Serialize`, the type's defaults are in the schema.
    pub fn settings<T: JsonSchema>(self) -> Self {
        let inline = SchemaSettings::default().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = inline.into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        schema.remove("description");
        Self { settings: schema.to_value(), ..self }
    }

    /// Each setting's name and schema, in order.
    pub fn each_setting(&self) -> impl Iterator<Item = (&String, &Json)> {
        self.settings.get("properties").and_then(Json::as_object).into_iter().flatten()
    }

    /// What a node has set, or else the default.
    pub fn setting<'a>(&'a self, config: &'a Settings, name: &str) -> Option<&'a Json> {
        let default = || self.settings.get("properties")?.get(name)?.get("default");
        config.get(name).filter(|value| !value.is_null()).or_else(default)
    }

    /// A node's settings, with the default of each that is absent or null.
    pub fn filled(&self, config: &Settings) -> Settings {
        let defaults = self.each_setting().filter_map(|(name, schema)| Some((name, schema.get("default")?)));
        let given = config.iter().filter(|(_, value)| !value.is_null());
        let tidied =
            |(name, value): (&String, _)| (name.clone(), schema::tidied(value, &self.settings["properties"][name]));
        defaults.chain(given).map(tidied).collect()
    }
}

/// It always has the structural types. It serialises as a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<NodeType>", into = "Vec<NodeType>")]
pub struct Catalogue(BTreeMap<String, Arc<NodeType>>);

impl Catalogue {
    pub fn get(&self, id: &str) -> Option<&NodeType> {
        self.0.get(id).map(|found| &**found)
    }

    /// In the order of their ids.
    pub fn types(&self) -> impl Iterator<Item = &NodeType> {
        self.0.values().map(|found| &**found)
    }

    /// It replaces one of the same id.
    pub fn add(&mut self, node_type: NodeType) {
        self.0.insert(node_type.id.clone(), Arc::new(node_type));
    }

    /// What to call a node: its label, its boundary port, or its type's title.
    pub fn title<'a>(&'a self, node: &'a NodeDef) -> &'a str {
        let inner = node.subgraph.as_ref().map(|inner| inner.name.as_str());
        let of_type = self.get(&node.node_type).map(|found| found.title.as_str());
        let names = [Some(node.label.as_str()), node.boundary_port(), inner, of_type];
        names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or(&node.node_type)
    }
}

impl Default for Catalogue {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<NodeType>> for Catalogue {
    fn from(types: Vec<NodeType>) -> Self {
        let all = types.into_iter().chain(structural::types());
        Self(all.map(|node_type| (node_type.id.clone(), Arc::new(node_type))).collect())
    }
}

impl From<Catalogue> for Vec<NodeType> {
    fn from(catalogue: Catalogue) -> Self {
        catalogue.types().cloned().collect()
    }
}
