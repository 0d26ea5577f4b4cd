use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use canvas_sim::navigator::{Plan, Planner};

use super::{CATEGORY, map_port};
use crate::{
    Host,
    memory::remembering,
    values::{Map, Path},
};

pub fn add(registry: &mut Registry) {
    let about = "Finds a way to the goal with A*, through unseen ground too, and keeps to it until it is blocked.";
    let node_type = NodeType::new("planPath", "Plan path", CATEGORY, about)
        .input(map_port())
        .input(Port::new("goal", Wire::POSE).required().about("Where to go. With none, the path is empty."))
        .output(Port::new("path", Wire::ANY).about("From the agent. It is empty at the goal, or if there is no way."));
    registry.add(node_type, |_| {
        Ok(remembering(|planner: &mut Planner, firing| {
            let map = firing.need("map")?.to_opaque::<Map>()?;
            let goal = firing.input("goal").and_then(Value::as_pose);
            let Plan { corners, room, remark } =
                goal.map(|goal| planner.plan(&map.0, goal.position)).unwrap_or_default();
            Host::of(firing)?.remark(firing, remark);
            firing.output("path", Value::opaque(Path { points: corners, room }));
            Ok(())
        }))
    });
}
