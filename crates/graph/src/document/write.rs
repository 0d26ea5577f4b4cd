use serde_json::json;

use super::{kept::Writer, *};

impl Graph {
    pub fn to_json(&self) -> Json {
        let mut out = graph(self);
        out.always(VERSION_KEY, VERSION);
        out.object.into()
    }

    /// What its file holds.
    pub fn to_text(&self) -> String {
        format!("{:#}\n", self.to_json())
    }
}

fn list<T>(items: &[T], write: fn(&T) -> Writer) -> Json {
    items.iter().map(|item| Json::from(write(item).object)).collect()
}

fn graph(graph: &Graph) -> Writer {
    let mut out = graph.kept.writer();
    out.usually(graph.name.is_empty(), "name", &*graph.name);
    out.usually(graph.description.is_empty(), "description", &*graph.description);
    out.always("nodes", list(&graph.nodes, node));
    out.usually(graph.edges.is_empty(), "edges", list(&graph.edges, edge));
    out.unless(graph.containers.is_empty(), "containers", list(&graph.containers, container));
    out.unless(graph.grants.is_empty(), "access_grants", list(&graph.grants, grant));
    out.unless(graph.hooks.is_empty(), "hooks", list(&graph.hooks, hook));
    let implied = match out.object.get("step_budget") {
        Some(_) => NULL_BUDGET,
        None => out.object.get("maxIterations").and_then(Json::as_u64).unwrap_or(ABSENT_BUDGET),
    };
    out.unless(graph.step_budget == implied, "step_budget", graph.step_budget);
    out.optional("eval_graph", graph.eval_graph);
    if graph.is_node != out.object.get("kind").is_some_and(|kind| kind == "node") {
        out.always("kind", if graph.is_node { "node" } else { "graph" });
    }
    out.unless(graph.group.is_empty(), "group", &*graph.group);
    out
}

/// The number as it was written, if it is still the same. A new one that is whole has no fraction.
fn number(old: Option<&Json>, new: f64) -> Json {
    match old {
        Some(old) if old.as_f64() == Some(new) => old.clone(),
        _ if new.fract() == 0.0 => json!(new as i64),
        _ => json!(new),
    }
}

fn position(out: &mut Writer, position: Position) {
    let mut object = out.object.get("position").and_then(Json::as_object).cloned().unwrap_or_default();
    for (key, value) in [("x", position.x), ("y", position.y)] {
        object.insert(key.into(), number(object.get(key), value));
    }
    out.usually(position == Position::default(), "position", object);
}

fn node(node: &NodeDef) -> Writer {
    let mut out = node.kept.writer();
    out.always("id", &*node.id);
    out.always("type", &*node.node_type);
    out.unless(node.label.is_empty(), "label", &*node.label);
    position(&mut out, node.position);
    out.usually(node.config.is_empty(), "config", node.config.clone());
    if let Some(inner) = &node.subgraph {
        out.always("subgraph", graph(inner).object);
    }
    if node.breakpoint != out.object.get("breakpoint").is_some_and(|old| old == true) {
        out.optional("breakpoint", node.breakpoint.then_some(true));
    }
    out.optional("time_limit", node.time_limit.map(|seconds| number(out.object.get("time_limit"), seconds)));
    out.optional("firing_order", node.order);
    out
}

fn edge(edge: &Edge) -> Writer {
    let mut out = edge.kept.writer();
    out.always("id", &*edge.id);
    out.always("source", &*edge.source);
    out.always("target", &*edge.target);
    out.usually(edge.source_port.is_empty(), "sourceHandle", &*edge.source_port);
    out.usually(edge.target_port.is_empty(), "targetHandle", &*edge.target_port);
    out.optional("firing_order", edge.order);
    out
}

fn container(container: &Container) -> Writer {
    let mut out = container.kept.writer();
    out.always("id", &*container.id);
    out.usually(container.label.is_empty(), "label", &*container.label);
    position(&mut out, container.position);
    let states: Settings =
        container.states.iter().map(|(name, def)| (name.clone(), state(def).object.into())).collect();
    out.usually(states.is_empty(), "states", states);
    out
}

fn state(state: &StateDef) -> Writer {
    let mut out = state.kept.writer();
    out.usually(state.reducer == Reducer::default(), "type", json!(state.reducer));
    out.usually(state.value_type == "ANY", "value_type", &*state.value_type);
    out.unless(state.config.is_empty(), "config", state.config.clone());
    out.unless(state.lifetime == Lifetime::default(), "lifetime", json!(state.lifetime));
    out.unless(state.reset_on.is_empty(), "reset_on", state.reset_on.clone());
    out
}

fn grant(grant: &Grant) -> Writer {
    let mut out = grant.kept.writer();
    out.always("id", &*grant.id);
    out.always("node_id", &*grant.node);
    out.always("container_id", &*grant.container);
    out
}

fn hook(hook: &Hook) -> Writer {
    let mut out = hook.kept.writer();
    out.always("event", &*hook.event);
    out.always("command", &*hook.command);
    out.unless(hook.match_node_type == "*", "match_node_type", &*hook.match_node_type);
    out.optional("match_node_id", hook.match_node_id.clone());
    out.unless(hook.timeout_ms == 1000, "timeout_ms", hook.timeout_ms);
    out.unless(hook.enabled, "enabled", hook.enabled);
    out
}
