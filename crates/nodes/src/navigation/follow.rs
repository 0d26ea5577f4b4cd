use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use canvas_sim::navigator::{ARRIVED, Follower};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, Camera, pose_port};
use crate::{memory::remembering, values::Path};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// Metres from the path's end. Under half a step, the agent may circle it.
    #[schemars(range(min = 0))]
    stop_within: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stop_within: ARRIVED }
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Turns and steps along a path, and stops at its end. After a bump it looks down.";
    let node_type = NodeType::new("followPath", "Follow path", CATEGORY, about)
        .input(Port::new("path", Wire::ANY).required().about("From a planner, or N×3 points."))
        .input(pose_port())
        .output(Port::new("action", Wire::DISCRETE_ACTION).about("By name."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { stop_within } = setup.settings()?;
        Ok(remembering(move |follower: &mut Follower, firing| {
            let (path, pose) = (firing.need("path")?.to_opaque::<Path>()?, firing.need_as("pose", Value::as_pose)?);
            let action = follower.act(&path.points, path.room, stop_within, &pose, &Camera::default().body(firing)?);
            firing.output("action", action.name());
            Ok(())
        }))
    });
}
