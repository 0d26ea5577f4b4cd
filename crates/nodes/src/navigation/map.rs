use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use canvas_sim::navigator::Mapper;

use super::{CATEGORY, Camera, depth_port, pose_port};
use crate::{Host, memory::remembering, values::Map};

pub fn add(registry: &mut Registry) {
    let about =
        "Fuses depth into an occupancy map of 5 cm cells, one for each storey. It also marks what it bumps into.";
    let node_type = NodeType::new("occupancyMap", "Map", CATEGORY, about)
        .input(depth_port())
        .input(pose_port())
        .input(Port::new("goal", Wire::POSE).about("If it is a few steps up or down, those steps count as floor."))
        .output(Port::new("map", Wire::ANY).about("All that is known so far, with the agent on it."))
        .settings::<Camera>();
    registry.add(node_type, |setup| {
        let camera: Camera = setup.settings()?;
        Ok(remembering(move |mapper: &mut Mapper, firing| {
            let (depth, pose) = (firing.need_as("depth", Value::as_depth)?, firing.need_as("pose", Value::as_pose)?);
            let goal = firing.input("goal").and_then(Value::as_pose).map(|goal| goal.position);
            let (map, remark) = mapper.add(depth, &pose, &camera.body_for(firing, depth)?, goal);
            Host::of(firing)?.remark(firing, remark);
            firing.output("map", Value::opaque(Map(map)));
            Ok(())
        }))
    });
}
