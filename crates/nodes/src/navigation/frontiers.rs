use canvas_graph::{NodeType, Port, Registry, Value, Wire};
use canvas_model::Pose;
use canvas_sim::navigator::{Explorer, Frontiers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CATEGORY, map_port};
use crate::{
    Host,
    memory::remembering,
    values::{Cloud, Map},
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// A frontier of fewer metres is not worth the walk.
    #[schemars(range(min = 0))]
    shortest: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { shortest: 0.4 }
    }
}

pub fn add(registry: &mut Registry) {
    let about = "Finds the edges of the known floor, and chooses the one that is easiest to reach.";
    let node_type = NodeType::new("frontiers", "Frontiers", CATEGORY, about)
        .input(map_port())
        .output(Port::new("goal", Wire::POSE).about("Where to go next. It is empty when nothing is left."))
        .output(Port::new("frontiers", Wire::ANY).about("Their cells, as points."))
        .output(Port::new("area", Wire::ANY).about("Square metres of floor that have been seen."))
        .settings::<Settings>();
    registry.add(node_type, |setup| {
        let Settings { shortest } = setup.settings()?;
        Ok(remembering(move |explorer: &mut Explorer, firing| {
            let map = firing.need("map")?.to_opaque::<Map>()?;
            let Frontiers { cells, goal, area, remark } = explorer.look(&map.0, shortest as f32);
            Host::of(firing)?.remark(firing, remark);
            firing.output("goal", goal.map_or(Value::Null, |goal| Pose::at(goal).into()));
            firing.output("frontiers", Value::opaque(Cloud::of(cells)));
            firing.output("area", area);
            Ok(())
        }))
    });
}
