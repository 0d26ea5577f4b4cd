use anyhow::Result;
use canvas_graph::{Firing, NodeType, Port, Registry, Value, Wire};
use canvas_model::OrientedBox;
use glam::DVec3;

use super::{CATEGORY, Episode, observe::give, patiently};
use crate::{
    Host,
    values::{Path, table},
};

const PORTS: [(&str, Wire, &str); 7] = [
    ("shortest_path", Wire::ANY, "From the agent to the goal."),
    ("distance_to_goal", Wire::ANY, "Metres along it."),
    ("true_pose", Wire::POSE, "The agent in the scene's own frame."),
    ("objects", Wire::ANY.list(), "The label, pose and size of each."),
    ("navmesh", Wire::ANY, "The corners of its triangles, three to each."),
    ("labels", Wire::ANY, "Habitat's semantic frame, as `ids` and `classes`."),
    ("state", Wire::ANY, "Gymnasium's info."),
];

pub fn add(registry: &mut Registry) {
    let about =
        "What only the simulator knows, for oracles, metrics and viewers. An agent that acts on it is cheating.";
    let when = Port::new("when", Wire::ANY).required().about("Any value makes it look. Wire the loop's step here.");
    let node_type = NodeType::new("envTruth", "Ground truth", CATEGORY, about).input(when);
    let outputs = PORTS.into_iter().map(|(name, wire, about)| Port::new(name, wire).privileged().about(about));
    registry.add(outputs.fold(node_type, NodeType::output), |_| Ok(fire));
}

fn fire(firing: &mut Firing) -> Result<()> {
    Host::of(firing)?.with_episode(|episode| {
        let wanted: Vec<_> = PORTS.iter().map(|(name, ..)| *name).filter(|name| firing.is_wired(name)).collect();
        let truth = patiently(firing, |patience| episode.simulation.truth(&wanted, patience))?;
        let localise = |points: Vec<DVec3>| points.into_iter().map(|point| episode.localise_point(point));
        let path = |points| Value::opaque(Path { points: localise(points).collect(), room: 0.0 });
        let known = [
            ("shortest_path", truth.shortest_path.map(path)),
            ("distance_to_goal", episode.metrics.get("distance_to_goal").map(|&metres| metres.into())),
            ("true_pose", episode.senses.pose.map(Value::from)),
            ("objects", truth.objects.map(|all| all.iter().map(|one| object(one, episode)).collect())),
            ("navmesh", truth.navmesh.map(|corners| table(3, localise(corners).flat_map(|at| at.to_array())))),
            ("labels", truth.labels),
            ("state", truth.state),
        ];
        give(firing, known)
    })
}

fn object(object: &OrientedBox, episode: &Episode) -> Value {
    Value::record([
        ("label", object.label.as_str().into()),
        ("pose", episode.localise(object.center).into()),
        ("size", object.size.to_array().into_iter().map(Value::from).collect()),
    ])
}
