//! From what a person asks to the run that does it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use canvas_graph::{Catalogue, Edit, Graph, Json, NodeDef, structural::ITER_IN};
use canvas_model::Driver;
use canvas_nodes::{Place, Replies, Reuse, episode_log::read_action, script::By};
use canvas_nodesets::NodeSets;
use canvas_runner::{Launch, Output, Shelf, Stock, refusal_of};
use serde_json::json;

use crate::{
    Moved, Original, Wheel,
    fork::Fork,
    original::Beat,
    pilot::{Onward, Retracer},
};

/// The recording may be a stranger's, and the money is the person's.
const MODEL_CALLS: u32 = 2000;

#[derive(Default)]
pub struct Request {
    pub step: u32,
    /// From that step on, in place of the recorded one.
    pub graph: Option<Graph>,
    /// A person takes these first.
    pub actions: Vec<Json>,
    /// It then waits for a person's keys.
    pub by_keyboard: bool,
    /// It pauses at the step, and at its graph's breakpoints.
    pub pauses: bool,
    /// From that step on.
    pub reuse: Reuse,
    pub moved: Moved,
    /// One that it may start, besides our own simulators.
    pub worker: Option<String>,
}

pub struct Branch {
    pub launch: Launch,
    pub wheel: Wheel,
    pub replies: Replies,
    /// With which it goes on, if it has one.
    pub graph: Option<Graph>,
}

/// It resets the environment, and then rests for good.
pub(crate) fn keyboard_graph() -> Graph {
    let wire = |[source, output, target, input]: [&str; 4]| json!({"id": input, "source": source, "sourceHandle": output, "target": target, "targetHandle": input});
    let graph = json!({
        "name": "Keyboard",
        "nodes": [
            {"id": "environment", "type": canvas_nodes::RESET},
            {"id": "loop", "type": ITER_IN, "config": {"pairedWith": "end", "initPorts": [{"name": "episode"}]}},
            {"id": "end", "type": "iterOut", "config": {"pairedWith": "loop", "ports": [{"name": "count"}]}},
        ],
        "edges": [wire(["environment", "episode", "loop", "init_episode"]), wire(["loop", "step", "end", "count"])],
    });
    Graph::from_json(&graph).unwrap_or_default()
}

fn nodes_of<'a>(graph: &'a Graph, node_type: &'a str) -> impl Iterator<Item = &'a NodeDef> {
    graph.levels().into_iter().flat_map(|level| &level.nodes).filter(move |node| node.is(node_type))
}

/// Refuses an edit that would silently count for nothing.
pub fn edit_graph(graph: &Graph, edits: &[Edit], catalogue: &Catalogue) -> Result<Graph> {
    let mut edited = graph.clone();
    edited.edit(edits, catalogue).map_err(|error| anyhow!(error.cause))?;
    let [old, new] = [graph, &edited].map(|graph| nodes_of(graph, canvas_nodes::RESET).map(|node| &node.config));
    ensure!(old.eq(new), "the episode is the recording's, so the environment's settings cannot be changed");
    Ok(edited)
}

fn check(graph: &Graph, stock: &Stock) -> Result<()> {
    let problems = canvas_graph::check(graph, stock.registry.catalogue());
    ensure!(problems.is_empty(), refusal_of(&problems));
    ensure!(canvas_nodes::has_environment(graph), "the graph has no Environment node");
    Ok(())
}

impl Original {
    /// The home's node types, once the sets that its graphs and `also` use have loaded.
    pub fn stock(&self, home: &Path, node_sets: NodeSets, also: Option<&Graph>) -> Stock {
        self.graphs().chain(also).for_each(|graph| node_sets.load_for(graph));
        Shelf::open(home, node_sets).stock().clone()
    }

    pub(crate) fn check_graphs(&self, stock: &Stock) -> Result<()> {
        self.graphs().try_for_each(|graph| check(graph, stock))
    }

    fn check_step(&self, step: u32) -> Result<()> {
        let last = self.last_open_step();
        ensure!(step <= self.steps(), "it has no step {step}: its last is {}", self.steps());
        ensure!(step <= last, "its episode is over at step {step}: the last that can go on is {last}");
        Ok(())
    }
}

impl Branch {
    /// Nothing has been started or written yet. The launch is at full speed.
    pub fn plan(
        original: &Original,
        request: Request,
        stock: Stock,
        home: &Path,
        output: Box<dyn Output>,
    ) -> Result<Self> {
        let place =
            Place { home: home.into(), folder: home.into(), model_calls: Some(MODEL_CALLS), ..Place::default() };
        let place = original.lend(place, &request.moved, request.worker.clone())?;
        Self::arrange(original, request, stock, place, output).with_context(|| original.path.display().to_string())
    }

    fn arrange(
        original: &Original,
        request: Request,
        stock: Stock,
        place: Place,
        output: Box<dyn Output>,
    ) -> Result<Self> {
        let Request { step, graph: given, actions, by_keyboard, pauses, reuse, .. } = request;
        original.check_step(step)?;
        ensure!(!actions.iter().any(Json::is_null), "an action cannot be null");
        actions.iter().filter(|_| original.is_navigation()).try_for_each(|action| read_action(action).map(drop))?;
        given.iter().try_for_each(|graph| check(graph, &stock))?;
        let (recorded, warning) = match original.check_graphs(&stock) {
            Ok(()) => (original.graph_at(step), None),
            Err(why) if given.is_some() || by_keyboard || !actions.is_empty() => {
                (None, Some(format!("The recording's graph takes no part, as {why:#}")))
            }
            Err(why) => return Err(why),
        };

        let edit = given.filter(|given| Some(given) != recorded);
        let shares_a_loop =
            |old: &Graph, new| nodes_of(old, ITER_IN).any(|old| nodes_of(new, ITER_IN).any(|new| new.id == old.id));
        let takes_part = recorded.is_some_and(|old| edit.as_ref().is_none_or(|new| shares_a_loop(old, new)));
        let graph = edit.as_ref().or(recorded).cloned();
        ensure!(graph.is_some() || !pauses, "it has no graph to edit");
        let (mut beats, mut past) = (original.beats.clone(), original.past(step));
        if edit.is_some() || pauses {
            beats.truncate(past);
        }
        if !takes_part {
            // Any other graph starts afresh at the step.
            past -= beats[..past].iter().filter(|beat| matches!(beat, Beat::Edit(_))).count();
            beats.retain_mut(|beat| {
                if let Beat::Turn(_, turn) = beat {
                    turn.by = By::Alone;
                    true
                } else {
                    false
                }
            });
        }
        let first = if takes_part { original.graph.clone() } else { graph.clone() }.unwrap_or_else(keyboard_graph);

        let onward = Onward {
            step,
            edit: edit.filter(|_| takes_part).map(Box::new),
            pauses,
            reuse,
            actions: actions.into(),
            has_graph: graph.is_some(),
            // A key must not wait for a model, nor cost a call. And a graph that failed here would fail again.
            rests: graph.as_ref().is_none_or(|graph| nodes_of(graph, canvas_nodes::MODEL).next().is_some())
                || step == original.steps()
                    && original.track(canvas_runner::TROUBLE_PATH, canvas_model::LayerKind::Text).is_some(),
            is_navigation: original.is_navigation(),
        };
        let (replies, (wheel, orders)) = (original.replies(Reuse::AsThen), Wheel::new());
        let driver = if by_keyboard { Driver::Person } else { Driver::Agent };
        let mut pilot = Retracer::new((beats, past), onward, driver, (orders, wheel.gauge()), replies.clone());
        pilot.warning = warning;
        let launch = Launch {
            breakpoints: pauses,
            seed: original.seed,
            output: Some(Box::new(Fork::new(original, step, graph.is_some(), output))),
            pilot: Some(Box::new(pilot)),
            ..Launch::new(first, stock, Place { replies: Some(replies.clone()), ..place })
        };
        Ok(Self { launch, wheel, replies, graph })
    }
}
