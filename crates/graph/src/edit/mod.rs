//! Typed edits of a graph, done whole or not at all.

mod composite;
mod fragment;
mod ids;
mod operation;
mod wiring;

use serde_json::json;

pub(crate) use self::ids::Ids;
use self::wiring::Affected;
pub use self::{operation::*, wiring::may_connect};
use crate::{
    Catalogue, Container, Grant, Graph, Json, NodeDef, Position, Settings, StateDef,
    check::level::{bad_settings, unknown_type},
    layout,
    run::check_state,
    structural::*,
};

type Refused<T = ()> = Result<T, String>;

impl Edit {
    /// Reads a list of edits, or a single one.
    pub fn list(json: &Json) -> Result<Vec<Self>, EditError> {
        let all = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
        let read = |(index, json)| {
            serde::Deserialize::deserialize(json)
                .map_err(|error: serde_json::Error| EditError { index, cause: error.to_string() })
        };
        all.iter().enumerate().map(read).collect()
    }
}

impl Graph {
    pub fn edit(&mut self, edits: &[Edit], catalogue: &Catalogue) -> Result<Edited, EditError> {
        let (mut draft, mut edited) = (self.clone(), Edited::default());
        for (index, edit) in edits.iter().enumerate() {
            let refuse = |cause| EditError { index, cause };
            edited.made.push(apply(&mut draft, edit, catalogue).map_err(refuse)?);
            if matches!(edit.op, Op::AddNode { .. } | Op::Paste { .. } | Op::Group { .. } | Op::Ungroup { .. }) {
                fragment::check_size(&draft).map_err(refuse)?;
            }
        }
        // What could not be read again must not be made.
        let unreadable =
            |error: crate::ReadError| EditError { index: edits.len().saturating_sub(1), cause: error.cause };
        Self::from_json(&draft.to_json()).map_err(unreadable)?;
        *self = draft;
        Ok(edited)
    }
}

fn level<'a>(root: &'a mut Graph, at: &[String]) -> Refused<&'a mut Graph> {
    root.at_mut(at).ok_or_else(|| format!("there is no composite {}", at.join(" › ")))
}

fn no_node(id: &str) -> String {
    format!("there is no node {id:.100}")
}

fn node_mut<'a>(graph: &'a mut Graph, id: &str) -> Refused<&'a mut NodeDef> {
    graph.nodes.iter_mut().find(|node| node.id == id).ok_or_else(|| no_node(id))
}

/// The label and the position of a node or a container.
fn thing_mut<'a>(graph: &'a mut Graph, id: &str) -> Refused<(&'a mut String, &'a mut Position)> {
    let nodes = graph.nodes.iter_mut().filter(|node| node.id == id).map(|node| (&mut node.label, &mut node.position));
    let containers = graph.containers.iter_mut().filter(|container| container.id == id);
    nodes.chain(containers.map(|found| (&mut found.label, &mut found.position))).next().ok_or_else(|| no_node(id))
}

/// Gives the ids of what it made.
fn apply(root: &mut Graph, Edit { at, op }: &Edit, catalogue: &Catalogue) -> Refused<Vec<String>> {
    let is_in_reach = |root: &Graph, id| {
        (0..=at.len()).any(|depth| root.at(&at[..depth]).is_some_and(|level| level.container(id).is_some()))
    };
    if let Op::Grant { container, .. } = op
        && !is_in_reach(root, container)
    {
        return Err(format!("there is no container {container:.100} on this level or around it"));
    }
    let graph = level(root, at)?;
    match op {
        Op::AddNode { node_type, id, label, position, config } => {
            let id = add_node(graph, catalogue, node_type, id, *position)?;
            node_mut(graph, &id)?.label = label.clone().unwrap_or_default();
            configure(graph, catalogue, &id, config)?;
            return Ok(vec![id]);
        }
        Op::Remove { ids } => {
            let affected = Affected::by(root, at, None, catalogue);
            fragment::remove(level(root, at)?, ids)?;
            affected.mend(root, catalogue);
        }
        Op::Move { id, position } => *thing_mut(graph, id)?.1 = *position,
        Op::Label { id, label } => *thing_mut(graph, id)?.0 = label.clone(),
        Op::Configure { id, config } => {
            let affected = Affected::by(root, at, Some(id), catalogue);
            configure(level(root, at)?, catalogue, id, config)?;
            affected.mend(root, catalogue);
        }
        Op::Connect { source, source_port, target, target_port } => {
            wiring::connect(graph, catalogue, [source, source_port], [target, target_port])?;
        }
        Op::Disconnect { source, source_port, target, target_port } => {
            let before = graph.edges.len();
            graph.edges.retain(|edge| !wiring::joins(edge, [source, source_port], [target, target_port]));
            if graph.edges.len() == before {
                return Err(format!("there is no wire from {source}.{source_port} to {target}.{target_port}"));
            }
        }
        Op::AddContainer { id, label, position, states } => {
            let wish = if at.is_empty() && graph.containers.is_empty() { "graph_state" } else { "state" };
            let id = Ids::of_things(graph).given_or(id, wish)?;
            let position = position.unwrap_or_else(|| layout::free_place(graph, catalogue));
            let mut container = Container {
                id: id.clone(),
                label: label.clone().unwrap_or_default(),
                position,
                ..Container::default()
            };
            states.iter().try_for_each(|(name, spec)| set_state(&mut container, name, Some(spec)))?;
            graph.containers.push(container);
            return Ok(vec![id]);
        }
        Op::SetState { container, name, state } => {
            let found = graph.containers.iter_mut().find(|known| known.id == *container);
            set_state(found.ok_or_else(|| format!("there is no container {container:.100}"))?, name, state.as_ref())?;
        }
        Op::Grant { node, container } => {
            node_mut(graph, node)?;
            if !graph.grants.iter().any(|grant| grant.node == *node && grant.container == *container) {
                let id = Ids::of_links(graph).fresh("grant");
                graph.grants.push(Grant { id, node: node.clone(), container: container.clone(), ..Grant::default() });
            }
        }
        Op::Revoke { node, container } => {
            let found = graph.grants.iter().position(|grant| grant.node == *node && grant.container == *container);
            graph.grants.remove(found.ok_or_else(|| format!("{node} is not granted {container}"))?);
        }
        Op::Group { ids, id, label } => {
            composite::rank(root);
            return composite::group(level(root, at)?, catalogue, ids, id, label).map(|id| vec![id]);
        }
        Op::Ungroup { id } => {
            composite::rank(root);
            let made = composite::ungroup(root, at, id)?;
            composite::unrank(root);
            return Ok(made);
        }
        Op::Paste { fragment, position } => {
            let fragment = Graph::from_json(fragment).map_err(|error| error.to_string())?;
            return fragment::paste(root, at, catalogue, fragment, *position);
        }
        Op::Breakpoint { id, on } => node_mut(graph, id)?.breakpoint = *on,
        Op::TimeLimit { id, seconds } => node_mut(graph, id)?.time_limit = *seconds,
        Op::SetGraph { step_budget: Some(0), .. } => return Err("the step budget must be at least 1".into()),
        Op::SetGraph { name, description, step_budget, eval_graph } => {
            graph.name = name.as_ref().unwrap_or(&graph.name).clone();
            graph.description = description.as_ref().unwrap_or(&graph.description).clone();
            graph.step_budget = step_budget.unwrap_or(graph.step_budget);
            graph.eval_graph = eval_graph.or(graph.eval_graph);
        }
        Op::Layout {} => layout::arrange(graph, catalogue),
    }
    Ok(Vec::new())
}

fn add_node(
    graph: &mut Graph,
    catalogue: &Catalogue,
    type_id: &str,
    id: &Option<String>,
    position: Option<Position>,
) -> Refused<String> {
    let node_type = catalogue.get(type_id).ok_or_else(|| unknown_type(catalogue, type_id))?;
    let id =
        Ids::of_things(graph).given_or(id, type_id.rsplit("__").find(|part| !part.is_empty()).unwrap_or("node"))?;
    let position = position.unwrap_or_else(|| layout::free_place(graph, catalogue));
    let mut node = NodeDef { position, ..NodeDef::new(&id, type_id) };
    if node_type.subgraph.is_some() || type_id == COMPOSITE {
        node.node_type = COMPOSITE.into();
        node.subgraph = Some(Box::new(node_type.subgraph.clone().unwrap_or_default()));
    }
    if node.is_gate() {
        let is_single = |gate: &NodeDef| gate.paired_with().is_none_or(|partner| graph.node(partner).is_none());
        let single = graph.nodes.iter().rposition(|gate| gate.is_gate() && !gate.is(type_id) && is_single(gate));
        if let Some(partner) = single.map(|at| &mut graph.nodes[at]) {
            partner.config.insert(PAIRED_WITH.into(), json!(id));
            node.config.insert(PAIRED_WITH.into(), json!(partner.id));
        }
    }
    if let Some(usual) = node.boundary_port() {
        let mut ports = Ids::default();
        graph.nodes.iter().filter_map(NodeDef::boundary_port).for_each(|taken| drop(ports.fresh(taken)));
        node.config.insert(PORT_NAME.into(), json!(ports.fresh(usual)));
    }
    graph.nodes.push(node);
    Ok(id)
}

fn configure(graph: &mut Graph, catalogue: &Catalogue, id: &str, changes: &Settings) -> Refused {
    let node = node_mut(graph, id)?;
    for (name, value) in changes {
        if value.is_null() {
            node.config.shift_remove(name)
        } else {
            node.config.insert(name.clone(), value.clone())
        };
    }
    let node_type = catalogue.get(&node.node_type).filter(|_| node.subgraph.is_none());
    let mut wrong = node_type.into_iter().flat_map(|node_type| bad_settings(node, node_type));
    wrong.find(|(name, _)| changes.contains_key(*name)).map_or(Ok(()), |(_, why)| Err(why))
}

fn set_state(container: &mut Container, name: &str, spec: Option<&StateSpec>) -> Refused {
    let found = container.states.iter().position(|(known, _)| known == name);
    let Some(spec) = spec else {
        container.states.remove(found.ok_or_else(|| format!("{} has no state {name:.100}", container.id))?);
        return Ok(());
    };
    if name.is_empty() {
        return Err("a state needs a name".into());
    }
    let at = found.unwrap_or_else(|| {
        container.states.push((name.into(), StateDef::default()));
        container.states.len() - 1
    });
    let state = &mut container.states[at].1;
    (state.reducer, state.lifetime, state.reset_on) = (spec.reducer, spec.lifetime, spec.reset_on.clone());
    state.value_type = spec.value_type.clone().unwrap_or_else(|| "ANY".into());
    for (key, value) in [("initial_value", spec.initial_value.clone()), ("max_size", spec.max_size.map(Json::from))] {
        match value {
            Some(value) => state.config.insert(key.into(), value),
            None => state.config.shift_remove(key),
        };
    }
    check_state(state).map_err(|why| format!("state {name}: {why}"))
}

impl From<&StateDef> for StateSpec {
    fn from(def: &StateDef) -> Self {
        Self {
            reducer: def.reducer,
            value_type: Some(def.value_type.clone()),
            initial_value: def.config.get("initial_value").cloned(),
            max_size: def.config.get("max_size").and_then(Json::as_u64),
            lifetime: def.lifetime,
            reset_on: def.reset_on.clone(),
        }
    }
}
