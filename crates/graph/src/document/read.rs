use std::fmt;

use super::{
    kept::{Fault, Reader},
    locate::{locate, written},
    *,
};
use crate::{edit::Ids, limits};

/// Why something is not a graph. Whoever knows the file's name puts it in front.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// The line and the column, from 1.
    pub place: Option<(usize, usize)>,
    /// Such as `nodes[3].position`.
    pub path: String,
    pub cause: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.place.map(|(line, column)| format!("line {line}, column {column}"));
        let path = (!self.path.is_empty()).then(|| format!("at {}", self.path));
        let parts: Vec<_> = place.into_iter().chain(path).collect();
        let words = if parts.is_empty() { self.cause.clone() } else { format!("{}: {}", parts.join(", "), self.cause) };
        // Both quote the file.
        f.write_str(&words.replace(char::is_control, "\u{fffd}"))
    }
}

impl std::error::Error for ReadError {}

impl Graph {
    /// Reads a file's bytes.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        let bytes = bytes.as_ref();
        let refuse = |place, cause: String| ReadError { place, path: String::new(), cause };
        if bytes.len() > limits::FILE_BYTES {
            return Err(refuse(None, format!("a graph may have at most {} MB", limits::FILE_BYTES >> 20)));
        }
        let (encoding, mark) = encoding_rs::Encoding::for_bom(bytes).unwrap_or((encoding_rs::UTF_8, 0));
        let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) else {
            let good = &bytes[..encoding_rs::Encoding::utf8_valid_up_to(bytes)];
            let lines = good.split(|byte| *byte == b'\n');
            let place = lines.enumerate().last().map(|(line, start)| (line + 1, start.len() + 1));
            return Err(refuse(place, format!("the text is not {}", encoding.name())));
        };
        let misread = |error: &serde_json::Error, path: String| {
            let whole = error.to_string();
            let cause = whole.rsplit_once(" at line ").map_or(&*whole, |(cause, _)| cause);
            let cause = cause.replace("recursion limit exceeded", "the JSON is nested too deeply");
            let path = format!("{:.200}", path.trim_end_matches(['.', '?']));
            ReadError { place: Some((error.line(), error.column().max(1))), path, cause }
        };
        let mut parser = serde_json::Deserializer::from_str(&text);
        let json: Json = serde_path_to_error::deserialize(&mut parser)
            .map_err(|error| misread(error.inner(), error.path().to_string()))?;
        parser.end().map_err(|error| misread(&error, String::new()))?;
        whole(&json, Some(&text))
    }

    pub fn from_json(json: &Json) -> Result<Self, ReadError> {
        whole(json, None)
    }
}

fn nests_within(json: &Json, depth: usize) -> bool {
    match json {
        Json::Array(items) => depth > 0 && items.iter().all(|item| nests_within(item, depth - 1)),
        Json::Object(fields) => depth > 0 && fields.values().all(|field| nests_within(field, depth - 1)),
        _ => true,
    }
}

fn whole(json: &Json, text: Option<&str>) -> Result<Graph, ReadError> {
    let read = if !nests_within(json, limits::JSON_DEPTH) {
        Err(Fault::new("the JSON is nested too deeply"))
    } else if json.is_object() && json.get("nodes").is_none() && json.get(VERSION_KEY).is_none() {
        Err(Fault::new("this is not a graph: it has no \"nodes\""))
    } else {
        Count::default().graph(json, 0)
    };
    read.map_err(|Fault { mut path, cause }| {
        path.reverse();
        ReadError { place: text.and_then(|text| locate(text, &path)), path: written(&path), cause }
    })
}

#[derive(Default)]
struct Count {
    nodes: usize,
    edges: usize,
}

fn count(so_far: &mut usize, most: usize, what: &str) -> Result<(), Fault> {
    *so_far += 1;
    if *so_far > most { Err(Fault::new(format!("a graph may have at most {most} {what}"))) } else { Ok(()) }
}

impl Count {
    fn graph(&mut self, json: &Json, depth: usize) -> Result<Graph, Fault> {
        if depth > limits::DEPTH {
            return Err(Fault::new(format!("composites may be nested at most {} deep", limits::DEPTH)));
        }
        let mut fields = Reader::new(json, "a graph")?;
        if let Some(version) = fields.get::<u64>(VERSION_KEY)?.filter(|version| *version > VERSION) {
            let cause = format!("the graph has version {version}, and this program reads up to {VERSION}: update it");
            return Err(Fault::new(cause).under(VERSION_KEY));
        }
        let step_budget = match (json.get("step_budget"), fields.get("step_budget")?) {
            (_, Some(budget)) => budget,
            (Some(_), None) => NULL_BUDGET,
            (None, None) => json.get("maxIterations").and_then(Json::as_u64).unwrap_or(ABSENT_BUDGET),
        };
        let mut graph = Graph {
            name: fields.or_default("name")?,
            description: fields.or_default("description")?,
            nodes: fields.list("nodes", |json| self.node(json, depth))?,
            edges: fields.list("edges", |json| self.edge(json))?,
            containers: fields.list("containers", |json| self.container(json))?,
            grants: fields.list("access_grants", |json| self.grant(json))?,
            hooks: fields.list("hooks", hook)?,
            step_budget,
            eval_graph: fields.get("eval_graph")?,
            is_node: fields.or_default::<String>("kind")? == "node",
            group: fields.or_default("group")?,
            kept: fields.kept(),
        };
        let mut ids = Ids::of_links(&graph);
        graph.edges.iter_mut().filter(|edge| edge.id.is_empty()).for_each(|edge| edge.id = ids.fresh("edge"));
        graph.grants.iter_mut().filter(|grant| grant.id.is_empty()).for_each(|grant| grant.id = ids.fresh("grant"));
        Ok(graph)
    }

    fn node(&mut self, json: &Json, depth: usize) -> Result<NodeDef, Fault> {
        count(&mut self.nodes, limits::NODES, "nodes")?;
        let mut fields = Reader::new(json, "a node")?;
        let is_blank = json.get("subgraph").and_then(Json::as_object).is_some_and(Settings::is_empty);
        let time_limit = fields.get::<f64>("time_limit")?;
        if time_limit.is_some_and(|seconds| !(seconds > 0.0 && seconds <= 1e6)) {
            return Err(Fault::new("a time limit must be above 0 and at most a million seconds").under("time_limit"));
        }
        Ok(NodeDef {
            id: id(&mut fields)?,
            node_type: fields.need("type")?,
            label: fields.or_default("label")?,
            position: position(&mut fields)?,
            config: fields.settings("config")?,
            subgraph: match is_blank {
                true => None,
                false => fields.part("subgraph", |json| self.graph(json, depth + 1))?.map(Box::new),
            },
            breakpoint: fields.or_default("breakpoint")?,
            time_limit,
            order: order(&mut fields)?,
            kept: fields.kept(),
        })
    }

    fn edge(&mut self, json: &Json) -> Result<Edge, Fault> {
        count(&mut self.edges, limits::EDGES, "edges")?;
        let mut fields = Reader::new(json, "an edge")?;
        Ok(Edge {
            id: fields.or_default("id")?,
            source: fields.need("source")?,
            target: fields.need("target")?,
            source_port: fields.or_default("sourceHandle")?,
            target_port: fields.or_default("targetHandle")?,
            order: order(&mut fields)?,
            kept: fields.kept(),
        })
    }

    fn container(&mut self, json: &Json) -> Result<Container, Fault> {
        count(&mut self.nodes, limits::NODES, "nodes")?;
        let mut fields = Reader::new(json, "a container")?;
        Ok(Container {
            id: id(&mut fields)?,
            label: fields.or_default("label")?,
            position: position(&mut fields)?,
            states: fields.part("states", states)?.unwrap_or_default(),
            kept: fields.kept(),
        })
    }

    fn grant(&mut self, json: &Json) -> Result<Grant, Fault> {
        count(&mut self.edges, limits::EDGES, "edges")?;
        let mut fields = Reader::new(json, "a grant")?;
        Ok(Grant {
            id: fields.or_default("id")?,
            node: fields.need("node_id")?,
            container: fields.need("container_id")?,
            kept: fields.kept(),
        })
    }
}

fn id(fields: &mut Reader<'_>) -> Result<String, Fault> {
    let id: String = fields.need("id")?;
    if id.is_empty() || id.len() > limits::ID_BYTES {
        return Err(Fault::new(format!("an id must have 1 to {} bytes", limits::ID_BYTES)).under("id"));
    }
    Ok(id)
}

fn order(fields: &mut Reader<'_>) -> Result<Option<u64>, Fault> {
    Ok(fields.get::<u32>("firing_order")?.map(u64::from))
}

fn position(fields: &mut Reader<'_>) -> Result<Position, Fault> {
    let position: Position = fields.or_default("position")?;
    if position.x.abs().max(position.y.abs()) > limits::REACH {
        return Err(Fault::new(format!("a position must be within {} of the origin", limits::REACH)).under("position"));
    }
    Ok(position)
}

fn states(json: &Json) -> Result<Vec<(String, StateDef)>, Fault> {
    let named = json.as_object().ok_or_else(|| Fault::new("the states must be an object, by name"))?;
    if named.len() > limits::PORTS {
        return Err(Fault::new(format!("a container may have at most {} states", limits::PORTS)));
    }
    named.iter().map(|(name, json)| Ok((name.clone(), state(json).map_err(|fault| fault.under(name))?))).collect()
}

fn state(json: &Json) -> Result<StateDef, Fault> {
    let mut fields = Reader::new(json, "a state")?;
    Ok(StateDef {
        reducer: fields.or_default("type")?,
        value_type: fields.get("value_type")?.unwrap_or_else(|| "ANY".into()),
        config: fields.settings("config")?,
        lifetime: fields.or_default("lifetime")?,
        reset_on: fields.or_default("reset_on")?,
        kept: fields.kept(),
    })
}

pub(super) fn hook(json: &Json) -> Result<Hook, Fault> {
    let mut fields = Reader::new(json, "a hook")?;
    Ok(Hook {
        event: fields.need("event")?,
        command: fields.need("command")?,
        match_node_type: fields.get("match_node_type")?.unwrap_or_else(|| "*".into()),
        match_node_id: fields.get("match_node_id")?,
        timeout_ms: fields.get("timeout_ms")?.unwrap_or(1000),
        enabled: fields.get("enabled")?.unwrap_or(true),
        kept: fields.kept(),
    })
}
